//go:build e2e

// Package soak kills the leader again and again under a mixed load. Run it with "make soak".
package soak

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/k8s/internal/leader"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

var (
	kills  = flag.Int("kills", 50, "how often to kill the leader")
	seed   = flag.Uint64("seed", 1, "seed of the load and of the pauses between kills; timing still varies")
	expire = flag.Bool("expire", false, "let each dead leader's lease run out, instead of clearing it after a second")
)

const (
	namespace = "load"
	// Every pod of the load asks for one core.
	workNodes, coresPerNode = 6, 4
	gangsMax, aliceMax      = 12, 3
	queues                  = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: borrower
          - name: owner
            properties: {preemption.delay: 1s}
            resources:
              guaranteed: {vcore: 10, memory: 10Gi}
          - name: gangs
            resources:
              max: {vcore: %d}
          - name: limited
            limits:
              - {limit: alice, users: [alice], maxresources: {vcore: %d}}
`
	// refusedBinds is the share of binds that the API server refuses.
	refusedBinds = 0.1
)

func TestMain(m *testing.M) { os.Exit(Isolated(m)) }

func TestKillingTheLeader(t *testing.T) {
	c := Start(t)
	c.Define(t, PluginsPodGroup)
	c.Define(t, VolcanoPodGroup)
	c.Install(t)
	c.SetQueues(t, fmt.Sprintf(queues, gangsMax, aliceMax))
	c.Kubectl(t, "create", "namespace", namespace)
	for i := range 1 + workNodes {
		node := Node(fmt.Sprint("node-", i), Size{CPU: fmt.Sprint(coresPerNode), Memory: "64Gi"})
		node.Labels[poolLabel] = map[bool]string{true: "control", false: "work"}[i == 0]
		_, err := c.Client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
		Must(t, err)
	}
	kubelet := c.StartKubelet(t, Built(Native))
	c.StartControllers(t, "deployment", "replicaset", "job", "garbagecollector", "podgc", "disruption", "resourcequota")
	c.StartDefaultScheduler(t)
	c.Kubectl(t, "patch", "deployment/allot-scheduler", `--patch={"spec":{"replicas":2,"template":{"spec":{"nodeSelector":{"pool":"control"}}}}}`)

	var refusals atomic.Int64
	gangBinds := make(chan struct{})
	c.JudgeBinds(t, namespace, func(pod string) error {
		if strings.HasPrefix(pod, gangPrefix) {
			select {
			case gangBinds <- struct{}{}:
			default:
			}
		}
		time.Sleep(rand.N(100 * time.Millisecond)) // so that a kill finds binds in flight
		if rand.Float64() < refusedBinds {
			refusals.Add(1)
			return errors.New("refused at random")
		}
		return nil
	})

	watch := newWatcher(t, kubelet.Informer)
	load := startLoad(t, c, kubelet.Informer.GetStore())
	random := rand.New(rand.NewPCG(*seed, 0))
	current := awaitLeader(t, c, kubelet, nil)
	for range *kills {
		// A third of the kills come while the leader recovers, and a third as it binds a gang.
		switch random.IntN(3) {
		case 0:
			time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		case 1:
			time.Sleep(time.Duration(random.IntN(8000)) * time.Millisecond)
		default:
			select {
			case <-gangBinds:
				time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
			case <-time.After(8 * time.Second):
			}
		}
		if state := current.State(); state != nil {
			t.Errorf("the leader ended by itself: %v", state)
		}
		current.Stop(syscall.SIGKILL)
		if !*expire {
			time.Sleep(time.Second)
			_, err := c.Client.CoordinationV1().Leases(Namespace).Patch(t.Context(), leader.LeaseName, types.MergePatchType, []byte(`{"spec":{"holderIdentity":""}}`), metav1.PatchOptions{})
			Must(t, err)
		}
		current = awaitLeader(t, c, kubelet, current)
	}

	load.stopSubmitting()
	Within(t, 3*time.Minute, load.done)
	Eventually(t, func() error { return c.CheckLedgers(t.Context(), current.Addr) })
	watch.report(refusals.Load())
}

// awaitLeader returns the replica that holds the lease, once that is not former.
func awaitLeader(t *testing.T, c *Cluster, kubelet *Kubelet, former *Container) (current *Container) {
	t.Helper()
	Eventually(t, func() error {
		lease, err := c.Client.CoordinationV1().Leases(Namespace).Get(t.Context(), leader.LeaseName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		holder := *lease.Spec.HolderIdentity
		name, _, _ := strings.Cut(holder, "_")
		pod, found, _ := kubelet.Informer.GetStore().GetByKey(Namespace + "/" + name)
		if !found {
			return fmt.Errorf("the lease's holder is %q", holder)
		}
		if current = kubelet.Container(pod.(*v1.Pod)); current == nil || current == former {
			return errors.New("the dead leader still holds the lease")
		}
		return current.Logged(holder) // not a new container in the dead leader's pod
	})
	return current
}
