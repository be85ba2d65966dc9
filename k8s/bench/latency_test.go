//go:build bench

package bench

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/allot-scheduler/allot/k8s/internal/leader"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

var runningCount = flag.Int("running", 10000, "pods that have nodes when the lease is taken")

// BenchmarkLatency creates one pod at a time, each a new application, on an idle cluster. It
// times from just before the request to the watch event that shows the node.
func BenchmarkLatency(b *testing.B) {
	const warmUp, samples = 20, 200
	for _, scheduler := range rivals {
		b.Run(scheduler, func(b *testing.B) {
			c := newCluster(b)
			log := watchBinds(b, c)
			awaitRest(b, shipped(b, c, scheduler).start(b, c))
			var milliseconds []float64
			for i := range warmUp + samples {
				pod := newPod("free", i*podsPerApp)
				began := time.Now()
				_, err := c.Client.CoreV1().Pods(pod.Namespace).Create(b.Context(), pod, metav1.CreateOptions{})
				Must(b, err)
				milliseconds = append(milliseconds, log.await(b, i+1)[i].seen.Sub(began).Seconds()*1000)
				time.Sleep(20 * time.Millisecond) // for its event
			}
			checkRoom(b, log, warmUp+samples, *nodeCount)
			milliseconds = slices.Sorted(slices.Values(milliseconds[warmUp:]))
			report(b, median(milliseconds), "median-ms")
			report(b, milliseconds[samples*95/100], "p95-ms")
		})
	}
}

// BenchmarkTakeover gives the lease to a standby while one pod waits. It times from the watch
// event that shows the new holder to the one that shows the node.
func BenchmarkTakeover(b *testing.B) {
	const rounds = 3
	var (
		c   = newCluster(b)
		log = watchBinds(b, c)
	)
	createPods(b, c, *runningCount+1, func(i int) *v1.Pod {
		pod := newPod("running", i)
		pod.Spec.NodeName = nodeName(i % *nodeCount)
		if i == *runningCount {
			pod.Namespace, pod.Name, pod.Spec.SchedulerName, pod.Spec.Containers[0].Resources = Namespace, replicaName, "", v1.ResourceRequirements{}
		}
		return pod
	})
	bound := len(log.await(b, *runningCount))
	standingBy := map[string]string{Native: "\tstanding by", kubeScheduler: "attempting to acquire leader lease"}

	for _, scheduler := range rivals {
		b.Run(scheduler, func(b *testing.B) {
			var seconds []float64
			for range rounds {
				setHolder(b, c, "former")
				l := shipped(b, c, scheduler)
				l.elect = true
				process := l.start(b, c)
				Eventually(b, func() error { return process.Logged(standingBy[scheduler]) })
				createPods(b, c, 1, func(int) *v1.Pod { return newPod("free", bound*podsPerApp) })
				awaitRest(b, process)
				checkRoom(b, log, bound, *nodeCount) // a standby binds nothing

				taken := awaitHolder(b, c, setHolder(b, c, ""))
				seconds = append(seconds, log.await(b, bound+1)[bound].seen.Sub(taken).Seconds())
				bound++
				checkRoom(b, log, bound, *nodeCount)
				process.Stop(syscall.SIGKILL)
			}
			report(b, median(seconds), "s-to-first-bind")
		})
	}
}

// setHolder gives the lease away for an hour, and returns its resource version.
func setHolder(t testing.TB, c *Cluster, holder string) string {
	leases := c.Client.CoordinationV1().Leases(Namespace)
	lease, err := leases.Get(t.Context(), leader.LeaseName, metav1.GetOptions{})
	if err != nil {
		lease.Name = leader.LeaseName
	}
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro())}
	lease, err = leases.Update(t.Context(), lease, metav1.UpdateOptions{}) // creates it too
	Must(t, err)
	return lease.ResourceVersion
}

// awaitHolder returns when the lease was seen to change after a resource version.
func awaitHolder(t testing.TB, c *Cluster, version string) (seen time.Time) {
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	defer cancel()
	_, err := watchtools.Until(ctx, version, &cache.ListWatch{WatchFuncWithContext: c.Client.CoordinationV1().Leases(Namespace).Watch},
		func(event watch.Event) (bool, error) {
			seen = time.Now()
			if lease, ok := event.Object.(*coordinationv1.Lease); !ok || *lease.Spec.HolderIdentity == "" {
				return false, fmt.Errorf("the lease has no new holder: %v", event.Object)
			}
			return true, nil
		})
	Must(t, err)
	return seen
}
