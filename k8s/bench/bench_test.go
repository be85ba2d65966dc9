//go:build bench

// Package bench measures allot-k8s beside kube-scheduler and Volcano, with default settings
// and equal client rates. Run it with "make bench".
package bench

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/k8s/internal/leader"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

var (
	nodeCount = flag.Int("nodes", 200, "nodes on the real API server")
	podCount  = flag.Int("pods", 3000, "pods to bind on the real API server")
	patience  = flag.Duration("patience", 2*time.Minute, "time that a scheduler gets to bind them all")
	also      = flag.String("also", "", "more schedulers for BenchmarkBind, from "+Shim+" and yunikorn, with commas")
	profiles  = flag.String("profiles", "", "folder for a CPU and a heap profile of allot-k8s in each case")
)

const (
	kubeScheduler = "kube-scheduler"
	// bareClient only binds, to nodes that it need not choose.
	bareClient = "bare-client"

	// clientRate is every scheduler's requests a second, and its burst: that of the manifests.
	clientRate = 1000
	podsPerApp = 100
	// The user "held" may run less than any one pod asks for.
	queues = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: batch
            limits:
              - {limit: held, users: [held], maxresources: {vcore: 1m}}
`
	kubeSchedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: %t, resourceNamespace: %s, resourceName: %s}
clientConnection: {kubeconfig: %q, qps: %[5]d, burst: %[5]d}
profiles: [{schedulerName: yunikorn}]
`
	// Allot and YuniKorn serve REST here.
	restAddr = "127.0.0.1:9080"
	// replicaName is the pod of a scheduler that takes part in an election.
	replicaName = "replica"
)

var (
	rivals            = []string{Native, kubeScheduler}
	nodeSize, podSize = Size{CPU: "64", Memory: "256Gi"}, Size{CPU: "1", Memory: "1Gi"}
)

// podsPerNode is how many of podSize fit nodeSize.
const podsPerNode = 64

func TestMain(m *testing.M) {
	status := Isolated(m)
	printComparison()
	os.Exit(status)
}

// launch says how to run a scheduler.
type launch struct {
	program, kubeconfig string
	elect               bool
}

// shipped runs a scheduler under the manifests' service account and client rate.
func shipped(t testing.TB, c *Cluster, program string) launch {
	return launch{program: program, kubeconfig: c.Credentials(t, Account)}
}

func (l launch) start(t testing.TB, c *Cluster) *Process {
	if l.program == kubeScheduler {
		config := fmt.Sprintf(kubeSchedulerConfig, l.elect, Namespace, leader.LeaseName, l.kubeconfig, clientRate)
		return c.Run(t, l.program, nil, l.program, "--secure-port=0", "--config="+c.WriteFile(t, "kube-scheduler.yaml", config))
	}
	env, args := []string{"NAMESPACE=" + Namespace, "KUBECONFIG=" + l.kubeconfig}, []string{}
	if l.elect {
		env, args = append(env, "POD_NAME="+replicaName), append(args, "--leader-elect")
	}
	if l.program == Native && *profiles != "" {
		args = append(args, "--profiling")
	}
	return c.Run(t, l.program, env, Built(l.program), args...)
}

// profile samples the next five seconds, if -profiles is set. The function that it returns
// waits for that, and adds the heap.
func profile(b *testing.B, program string) (finish func()) {
	if program != Native || *profiles == "" {
		return func() {}
	}
	save := func(route, suffix string) error {
		response, err := http.Get("http://" + restAddr + "/debug/pprof/" + route)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		samples, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s, %w", route, response.Status, err)
		}
		return os.WriteFile(filepath.Join(*profiles, strings.ReplaceAll(caseName(b), "/", "-")+suffix), samples, 0o644)
	}
	Eventually(b, func() error { return save("heap", ".heap") }) // until it listens
	sampled := make(chan error, 1)
	go func() { sampled <- save("profile?seconds=5", ".cpu") }()
	return func() {
		Must(b, <-sampled)
		Must(b, save("heap", ".heap"))
	}
}

// newCluster returns a fresh control plane with the manifests, the queues and the nodes.
func newCluster(b *testing.B) *Cluster {
	c := Start(b)
	c.Install(b)
	c.SetQueues(b, queues)
	for _, key := range []string{"qps", "burst"} {
		if got := c.Kubectl(b, "get", "configmap/yunikorn-defaults", `--output=jsonpath={.data.kubernetes\.`+key+"}"); got != fmt.Sprint(clientRate) {
			b.Fatalf("the manifests set kubernetes.%s to %s, and the rivals get %d", key, got, clientRate)
		}
	}
	inParallel(b, *nodeCount, func(ctx context.Context, i int) error {
		_, err := c.Client.CoreV1().Nodes().Create(ctx, Node(nodeName(i), nodeSize), metav1.CreateOptions{})
		return err
	})
	return c
}

func nodeName(i int) string { return fmt.Sprint("node-", i) }

// newPod returns a user's i-th pod.
func newPod(user string, i int) *v1.Pod {
	pod := Workload{App: fmt.Sprint(user, "-", i/podsPerApp), Queue: "root.batch", User: user, Size: podSize}.Pod(metav1.NamespaceDefault)
	pod.GenerateName, pod.Name = "", fmt.Sprint(user, "-", i)
	return pod
}

func createPods(t testing.TB, c *Cluster, count int, pod func(i int) *v1.Pod) {
	inParallel(t, count, func(ctx context.Context, i int) error {
		pod := pod(i)
		_, err := c.Client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
}

func inParallel(t testing.TB, count int, one func(context.Context, int) error) {
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(64)
	for i := range count {
		group.Go(func() error { return one(ctx, i) })
	}
	Must(t, group.Wait())
}

// awaitRest returns once a process has used next to no CPU for a second.
func awaitRest(t testing.TB, p *Process) {
	before := -1.0
	Within(t, *patience, func() error {
		time.Sleep(time.Second)
		now, _, err := p.Usage()
		if used := now - before; err == nil && used > 0.03 {
			err = fmt.Errorf("the scheduler still uses %.2f cores", used)
		}
		before = now
		return err
	})
}

func reportUsage(b *testing.B, p *Process) {
	cpuSeconds, peakBytes, err := p.Usage()
	Must(b, err)
	report(b, cpuSeconds, "cpu-s")
	report(b, float64(peakBytes)/(1<<20), "peak-MiB")
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
