//go:build bench

package bench

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

var (
	volcanoProgram     = flag.String("volcano", "", "path of Volcano's scheduler, to run it beside Allot in BenchmarkGangs")
	volcanoDefinitions = flag.String("volcano-crds", "", "with -volcano: the folder of its CustomResourceDefinitions")
	volcanoConfig      = flag.String("volcano-conf", "", "with -volcano: its configuration file, if not the built-in one")
)

const (
	volcano  = "volcano"
	gangSize = 10

	volcanoQueues = `---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: root}, spec: {weight: 1}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {weight: 1, parent: root}}
`
)

// BenchmarkGangs gives each scheduler the same PodGroups of Volcano's. First a burst waits
// for the scheduler to start. Then single gangs come to the idle cluster, each timed from
// before the request for its PodGroup to its last bind.
func BenchmarkGangs(b *testing.B) {
	b.Run(Native, func(b *testing.B) { measureGangs(b, Native) })
	b.Run(volcano, func(b *testing.B) {
		if *volcanoProgram == "" || *volcanoDefinitions == "" {
			b.Skip("needs -volcano and -volcano-crds")
		}
		measureGangs(b, volcano)
	})
}

func measureGangs(b *testing.B, scheduler string) {
	const singles = 15
	c := newCluster(b)
	if *volcanoDefinitions == "" {
		c.Define(b, VolcanoPodGroup)
	} else {
		c.Kubectl(b, "create", "--filename", *volcanoDefinitions)
		c.Kubectl(b, "wait", "--for=condition=Established", "customresourcedefinitions", "--all")
	}
	gangs := *podCount / gangSize
	// The first gang lacks a member, and must stay unbound.
	submitGangs(b, c, 0, 1, gangSize-1)
	submitGangs(b, c, 1, gangs, gangSize)

	log := watchBinds(b, c)
	var process *Process
	if scheduler == volcano {
		process = startVolcano(b, c)
	} else {
		process = shipped(b, c, scheduler).start(b, c)
	}
	began := time.Now()
	finishProfile := profile(b, scheduler)
	binds := log.await(b, gangs*gangSize)
	report(b, rate(binds), "pods/s")
	report(b, binds[len(binds)-1].seen.Sub(began).Seconds(), "s-to-last-bind")
	time.Sleep(10 * time.Second) // for statuses and events; Volcano never comes to rest
	reportUsage(b, process)
	finishProfile()

	var milliseconds []float64
	for i := range singles {
		// The pauses differ, so that the gangs meet a periodic scheduler at every phase.
		time.Sleep(100*time.Millisecond + time.Duration(i)*time.Second/singles)
		began := time.Now()
		gangs++
		submitGangs(b, c, gangs, 1, gangSize)
		binds = log.await(b, gangs*gangSize)
		milliseconds = append(milliseconds, binds[len(binds)-1].seen.Sub(began).Seconds()*1000)
	}
	report(b, median(milliseconds), "median-ms")

	checkRoom(b, log, gangs*gangSize, *nodeCount)
	for gang, members := range byApplication(binds) {
		if len(members) != gangSize {
			b.Errorf("%s has %d of %d members bound", gang, len(members), gangSize)
		}
	}
}

// startVolcano gives it an account with every right, which is still subject to flow control.
func startVolcano(b *testing.B, c *Cluster) *Process {
	c.Kubectl(b, "create", "serviceaccount", volcano)
	c.Kubectl(b, "create", "clusterrolebinding", volcano, "--clusterrole=cluster-admin", "--serviceaccount="+Namespace+":"+volcano)
	// Volcano's controller, which does not run here, would open the queues.
	c.Apply(b, volcanoQueues)
	c.Kubectl(b, "patch", "queue/root", "queue/default", "--subresource=status", "--type=merge", `--patch={"status":{"state":"Open"}}`)
	return c.Run(b, volcano, nil, *volcanoProgram, "--kubeconfig="+c.Credentials(b, volcano), "--scheduler-name=yunikorn", "--leader-elect=false",
		"--scheduler-conf="+*volcanoConfig, fmt.Sprint("--kube-api-qps=", clientRate), fmt.Sprint("--kube-api-burst=", clientRate))
}

// submitGangs creates the PodGroups numbered from first, and so many pods of each.
func submitGangs(b *testing.B, c *Cluster, first, count, members int) {
	name := func(gang int) string { return fmt.Sprint("gang-", first+gang) }
	groups := c.Dynamic.Resource(VolcanoPodGroup.GroupVersion().WithResource("podgroups")).Namespace(metav1.NamespaceDefault)
	inParallel(b, count, func(ctx context.Context, i int) error {
		group := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"minMember": int64(gangSize), "queue": "default"}}}
		group.SetGroupVersionKind(VolcanoPodGroup)
		group.SetName(name(i))
		_, err := groups.Create(ctx, group, metav1.CreateOptions{})
		return err
	})
	createPods(b, c, count*members, func(i int) *v1.Pod {
		pod := newPod("free", first*gangSize+i)
		pod.Labels["applicationId"], pod.Annotations["scheduling.k8s.io/group-name"] = name(i/members), name(i/members)
		return pod
	})
}
