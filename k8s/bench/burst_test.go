//go:build bench

package bench

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

var (
	heldCount = flag.Int("held", 10000, "pods held by a user limit in the backlog case")
	settle    = flag.Duration("settle", 4*time.Minute, "longest wait for a scheduler's statuses and events after its last bind")
)

// BenchmarkBind starts each scheduler on a fresh control plane where all pods already
// wait, so that creating them is no part of the measurement.
func BenchmarkBind(b *testing.B) {
	schedulers := slices.Concat(rivals, strings.FieldsFunc(*also, func(r rune) bool { return r == ',' }))
	b.Run("burst/"+bareClient, func(b *testing.B) {
		c := newCluster(b)
		createPods(b, c, *podCount, func(i int) *v1.Pod { return newPod("free", i) })
		log := watchBinds(b, c)
		bindBare(b, c)
		report(b, rate(log.await(b, *podCount)), "pods/s")
		checkRoom(b, log, *podCount, *nodeCount)
	})
	for _, scheduler := range schedulers {
		b.Run("burst/"+scheduler, func(b *testing.B) { measureBurst(b, scheduler, 0) })
	}
	for _, scheduler := range schedulers {
		b.Run("backlog/"+scheduler, func(b *testing.B) { measureBurst(b, scheduler, *heldCount) })
	}
}

// bindBare deals the pods of the user "free" out to the nodes, and does nothing else.
func bindBare(b *testing.B, c *Cluster) {
	config, err := clientcmd.BuildConfigFromFlags("", c.Credentials(b, Account))
	Must(b, err)
	config.QPS, config.Burst, config.ContentType = clientRate, clientRate, runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	Must(b, err)
	inParallel(b, *podCount, func(ctx context.Context, i int) error {
		return client.CoreV1().Pods(metav1.NamespaceDefault).Bind(ctx, Binding(fmt.Sprint("free-", i), nodeName(i%*nodeCount)), metav1.CreateOptions{})
	})
}

func measureBurst(b *testing.B, scheduler string, held int) {
	c := newCluster(b)
	createPods(b, c, held, func(i int) *v1.Pod {
		pod := newPod("held", i)
		if scheduler == kubeScheduler {
			// It has no user limits; quota systems built on it hold pods with a gate.
			pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "held"}}
		}
		return pod
	})
	createPods(b, c, *podCount, func(i int) *v1.Pod { return newPod("free", i) })

	log := watchBinds(b, c)
	l := shipped(b, c, scheduler)
	began := time.Now()
	process := l.start(b, c)
	finishProfile := profile(b, scheduler)
	binds := log.await(b, *podCount)
	report(b, rate(binds), "pods/s")
	report(b, binds[len(binds)-1].seen.Sub(began).Seconds(), "s-to-last-bind")
	cpuSeconds, _, err := process.Usage()
	Must(b, err)
	report(b, cpuSeconds, "cpu-s-to-last-bind")
	report(b, float64(awaitWrites(b, c)), "writes")
	reportUsage(b, process) // before the checks below add to it
	finishProfile()

	checkRoom(b, log, *podCount, *nodeCount)
	if i := slices.IndexFunc(binds, func(pod bind) bool { return strings.HasPrefix(pod.Name, "held") }); i >= 0 {
		b.Errorf("%s is bound in spite of its limit", binds[i].Name)
	}
	if scheduler != kubeScheduler {
		Eventually(b, func() error { return c.CheckLedgers(b.Context(), restAddr) })
	}
}

// awaitWrites returns once the scheduler has written nothing to pods and events for longer
// than a core takes between two batches, so that it is charged for all that it writes. It
// returns how many such writes there were, binds aside.
func awaitWrites(t testing.TB, c *Cluster) (count int) {
	deadline := time.Now().Add(*settle)
	for before := -1; count != before; count = countWrites(t, c) {
		if time.Now().After(deadline) {
			t.Logf("still writing %s after the last bind; the figures are those so far", *settle)
			break
		}
		before = count
		time.Sleep(2500 * time.Millisecond)
	}
	return count
}

// countWrites reads the API server's own count of requests.
func countWrites(t testing.TB, c *Cluster) (count int) {
	metrics, err := c.Client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	Must(t, err)
	for line := range strings.Lines(string(metrics)) {
		series, value, _ := strings.Cut(line, "} ")
		has := func(text string) bool { return strings.Contains(series, text) }
		if has("apiserver_request_total{") && (has(`verb="POST"`) || has(`verb="PATCH"`) || has(`verb="PUT"`)) &&
			(has(`resource="events"`) || has(`resource="pods"`) && has(`subresource="status"`)) {
			var requests float64
			_, err := fmt.Sscan(value, &requests)
			Must(t, err)
			count += int(requests)
		}
	}
	return count
}
