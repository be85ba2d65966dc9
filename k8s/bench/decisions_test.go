//go:build bench

package bench

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	clienttesting "k8s.io/client-go/testing"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

var (
	fakeNodeCount = flag.Int("fake-nodes", 5000, "nodes on the faked API server")
	fakePodCount  = flag.Int("fake-pods", 8000, "pods to bind on the faked API server; a quarter as many with constraints")
)

const zones = 10

func zoneName(i int) string { return fmt.Sprint("zone-", i%zones) }

func zoneOf(pod bind) string {
	i, _ := strconv.Atoi(strings.TrimPrefix(pod.Spec.NodeName, "node-")) // checkRoom has checked the name
	return zoneName(i)
}

func ownApp(pod *v1.Pod) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"applicationId": pod.Labels["applicationId"]}}
}

// constraint is what the pods of each application ask of their nodes.
type constraint struct {
	name string
	// share divides -fake-pods.
	share int
	apply func(pod *v1.Pod, app int)
	// holds checks one application's pods.
	holds func([]bind) bool
}

var constraints = []constraint{
	{"plain", 1, func(*v1.Pod, int) {}, func([]bind) bool { return true }},
	{"selectors", 4, func(pod *v1.Pod, app int) {
		pod.Spec.NodeSelector = map[string]string{v1.LabelTopologyZone: zoneName(app)}
	}, func(pods []bind) bool {
		return !slices.ContainsFunc(pods, func(pod bind) bool { return zoneOf(pod) != pod.Spec.NodeSelector[v1.LabelTopologyZone] })
	}},
	{"spreading", 4, func(pod *v1.Pod, _ int) {
		pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: ownApp(pod)},
		}
	}, func(pods []bind) bool {
		inZone := map[string]int{}
		for i := range zones {
			inZone[zoneName(i)] = 0
		}
		for _, pod := range pods {
			inZone[zoneOf(pod)]++
		}
		counts := slices.Collect(maps.Values(inZone))
		return slices.Max(counts)-slices.Min(counts) <= 1
	}},
	{"anti-affinity", 4, func(pod *v1.Pod, _ int) {
		pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: v1.LabelHostname, LabelSelector: ownApp(pod)}},
		}}
	}, func(pods []bind) bool {
		nodes := map[string]bool{}
		for _, pod := range pods {
			nodes[pod.Spec.NodeName] = true
		}
		return len(nodes) == len(pods)
	}},
}

// BenchmarkDecisions runs each scheduler in this process, on client-go's fake client, since
// HTTP alone would cost more than a decision. Once a first pod is bound the others are
// created, and the time runs from there until the last is bound.
func BenchmarkDecisions(b *testing.B) {
	for _, constraint := range constraints {
		for _, scheduler := range rivals {
			b.Run(constraint.name+"/"+scheduler, func(b *testing.B) { measureDecisions(b, scheduler, constraint) })
		}
	}
}

func measureDecisions(b *testing.B, scheduler string, constraint constraint) {
	log := &bindLog{}
	client := newFakeClient(b, log)
	create := func(pod *v1.Pod) {
		pod.UID, pod.CreationTimestamp, pod.Status.Phase = types.UID(pod.Name), metav1.Now(), v1.PodPending
		if scheduler == kubeScheduler {
			pod.Spec.SchedulerName = v1.DefaultSchedulerName
		}
		Must(b, client.Tracker().Add(pod))
	}
	pods := make([]*v1.Pod, *fakePodCount/constraint.share)
	for i := range pods {
		pods[i] = newPod("free", i)
		constraint.apply(pods[i], i/podsPerApp)
	}
	map[string]func(*testing.B, kubernetes.Interface){Native: embedAllot, kubeScheduler: embedKubeScheduler}[scheduler](b, client)
	// A fake watch does not show what came between the list and itself.
	Eventually(b, func() error {
		if !slices.ContainsFunc(client.Actions(), func(a clienttesting.Action) bool { return a.Matches("watch", "pods") }) {
			return errors.New("the scheduler does not watch pods")
		}
		return nil
	})
	create(newPod("first", 0))
	log.await(b, 1)
	runtime.GC()

	began := time.Now()
	for _, pod := range pods {
		create(pod)
	}
	binds := log.await(b, 1+len(pods))[1:]
	report(b, float64(len(pods))/binds[len(pods)-1].seen.Sub(began).Seconds(), "pods/s")

	checkRoom(b, log, 1+len(pods), *fakeNodeCount)
	for app, pods := range byApplication(binds) {
		if !constraint.holds(pods) {
			b.Errorf("the pods of %s break their constraint", app)
		}
	}
}
