//go:build bench

package bench

import (
	"slices"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

// bind is a pod that has a node, and when that was seen.
type bind struct {
	*v1.Pod
	seen time.Time
}

// bindLog is safe for concurrent use.
type bindLog struct {
	mu    sync.Mutex
	binds []bind
}

func (l *bindLog) add(pod *v1.Pod) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.binds = append(l.binds, bind{pod, time.Now()})
}

func (l *bindLog) soFar() []bind {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.binds)
}

// await returns the binds once there are so many, in the order in which they were seen.
func (l *bindLog) await(t testing.TB, count int) []bind {
	t.Helper()
	for deadline := time.Now().Add(*patience); len(l.soFar()) < count; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d of %d pods are bound after %s", len(l.soFar()), count, *patience)
		}
	}
	return l.soFar()
}

// watchBinds logs the pods of the default namespace that have a node, now or later.
func watchBinds(t testing.TB, c *Cluster) *bindLog {
	log := &bindLog{}
	factory := informers.NewSharedInformerFactoryWithOptions(c.Client, 0, informers.WithNamespace(metav1.NamespaceDefault),
		informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.FieldSelector = "spec.nodeName!=" }))
	handler, err := factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) { log.add(obj.(*v1.Pod)) }})
	Must(t, err)
	factory.Start(t.Context().Done())
	cache.WaitForCacheSync(t.Context().Done(), handler.HasSynced)
	return log
}

// rate counts from the first bind to the last.
func rate(binds []bind) float64 {
	return float64(len(binds)-1) / binds[len(binds)-1].seen.Sub(binds[0].seen).Seconds()
}

// checkRoom fails unless just so many pods are bound, to nodes that exist and have room.
func checkRoom(t testing.TB, log *bindLog, pods, nodes int) {
	t.Helper()
	room := map[string]int{}
	for i := range nodes {
		room[nodeName(i)] = podsPerNode
	}
	binds := log.soFar()
	if len(binds) != pods {
		t.Fatalf("%d pods are bound, want %d", len(binds), pods)
	}
	for _, pod := range binds {
		if room[pod.Spec.NodeName]--; room[pod.Spec.NodeName] < 0 {
			t.Fatalf("%s is on %s, which has no room for it", pod.Name, pod.Spec.NodeName)
		}
	}
}

func byApplication(binds []bind) map[string][]bind {
	apps := map[string][]bind{}
	for _, pod := range binds {
		apps[pod.Labels["applicationId"]] = append(apps[pod.Labels["applicationId"]], pod)
	}
	return apps
}
