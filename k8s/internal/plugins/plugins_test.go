package plugins

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeports"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// world is a small random cluster, and a Judge that follows it.
type world struct {
	*testing.T
	random *rand.Rand
	reader *workload.Reader
	judge  *Judge
	nodes  map[string]*v1.Node
	placed []*v1.Pod
	// records are by UID.
	records map[types.UID]*workload.Pod
}

func newWorld(t *testing.T, seed uint64) *world {
	client := fake.NewSimpleClientset()
	judge, err := New(t.Context(), Options{Client: client, Factory: informers.NewSharedInformerFactory(client, 0)})
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t, rand.New(rand.NewPCG(seed, 0)), workload.NewReader(false), judge, map[string]*v1.Node{}, nil, map[types.UID]*workload.Pod{}}
	judge.Serve(w)
	return w
}

func (w *world) Later(func())              {}
func (w *world) Matched(types.UID, string) {}

func (w *world) Placed() iter.Seq2[*workload.Pod, string] {
	return func(yield func(*workload.Pod, string) bool) {
		for _, pod := range w.placed {
			if !yield(w.records[pod.UID], pod.Spec.NodeName) {
				return
			}
		}
	}
}

func pick[T any](w *world, from ...T) T { return from[w.random.IntN(len(from))] }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

const nodeCount = 8

func (w *world) nodeName() string { return fmt.Sprint("n", w.random.IntN(nodeCount)) }

func (w *world) setNode(name string) {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, "pool": pick(w, "a", "a", "b")}}}
	if !w.oneIn(8) {
		node.Labels["zone"] = pick(w, "x", "y", "z", "w")
	}
	if node.Spec.Unschedulable = w.oneIn(10); w.oneIn(5) {
		node.Spec.Taints = []v1.Taint{{Key: "gpu", Effect: pick(w, v1.TaintEffectNoSchedule, v1.TaintEffectNoExecute, v1.TaintEffectPreferNoSchedule)}}
	}
	w.nodes[name] = node
	w.judge.SetNode(name, node)
}

func (w *world) selector() *metav1.LabelSelector {
	switch w.random.IntN(10) {
	case 0:
		return pick(w, nil, &metav1.LabelSelector{})
	case 1:
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "index", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"0"}}}}
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(w, "a", "b")}}
}

func (w *world) terms() []v1.PodAffinityTerm {
	term := v1.PodAffinityTerm{LabelSelector: w.selector(), TopologyKey: pick(w, "zone", v1.LabelHostname)}
	if w.oneIn(5) {
		term.Namespaces = []string{"one", "two"}
	} else if w.oneIn(5) {
		term.NamespaceSelector = &metav1.LabelSelector{}
	}
	return []v1.PodAffinityTerm{term}
}

func (w *world) spec() (spec v1.PodSpec) {
	spec.SchedulerName, spec.Containers, spec.Affinity = workload.SchedulerName, []v1.Container{{Name: "main"}}, &v1.Affinity{}
	if w.oneIn(4) {
		spec.NodeSelector = map[string]string{"pool": "a"}
	}
	if w.oneIn(5) {
		spec.Affinity.NodeAffinity = &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{
			{MatchExpressions: []v1.NodeSelectorRequirement{{Key: "zone", Operator: pick(w, v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn), Values: []string{"x", "y"}}}},
		}}}
	}
	if w.oneIn(3) {
		spec.Tolerations = []v1.Toleration{{Key: pick(w, "", "gpu", v1.TaintNodeUnschedulable), Operator: v1.TolerationOpExists, Effect: pick(w, "", v1.TaintEffectNoSchedule)}}
	}
	if w.oneIn(6) {
		spec.Containers[0].Ports = []v1.ContainerPort{{HostPort: pick[int32](w, 80, 81)}}
	}
	if w.oneIn(5) {
		spec.Affinity.PodAntiAffinity = &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: w.terms()}
	}
	if w.oneIn(6) {
		spec.Affinity.PodAffinity = &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: w.terms()}
	}
	if w.oneIn(2) {
		spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
			MaxSkew: pick[int32](w, 1, 1, 2), TopologyKey: pick(w, "zone", v1.LabelHostname), WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: w.selector(),
			MinDomains: pick(w, nil, nil, new(int32(4))), NodeTaintsPolicy: pick(w, nil, new(v1.NodeInclusionPolicyHonor)),
		}}
	}
	return spec
}

func (w *world) newPod(spec v1.PodSpec) *v1.Pod {
	name := fmt.Sprint("p", len(w.records))
	return w.read(&v1.Pod{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Name: name, UID: types.UID(name), Namespace: pick(w, "one", "one", "one", "two"),
		Labels: map[string]string{"app": pick(w, "a", "a", "b"), "index": pick(w, "0", "1", "2")},
	}})
}

func (w *world) read(pod *v1.Pod) *v1.Pod {
	record, _ := w.reader.Read(pod)
	w.records[pod.UID] = &record
	return pod
}

func (w *world) place(pod *v1.Pod, node string) {
	pod.Spec.NodeName = node
	w.placed = append(w.placed, w.read(pod))
	w.judge.Add(w.records[pod.UID], node)
}

func (w *world) remove(i int) *v1.Pod {
	pod := w.placed[i]
	w.placed = slices.Delete(w.placed, i, i+1)
	w.judge.Remove(w.records[pod.UID], pod.Spec.NodeName)
	return pod
}

// answers are the fast path's, by node.
func (w *world) answers(pod *v1.Pod) map[string]string {
	record, answers := w.records[pod.UID], map[string]string{}
	rules, signature := NewNodeRules(record.Spec), w.judge.Signature(record)
	for name, node := range w.nodes {
		if answers[name] = rules.Excludes(node).String(); answers[name] == "" && signature != (Signature{}) {
			if refusal := w.judge.Filter(record, signature, name); refusal != nil {
				answers[name] = refusal.Message
			}
		}
	}
	return answers
}

type freshHandle struct {
	*handle
	snapshot *schedulercache.Snapshot
}

func (h freshHandle) SnapshotSharedLister() framework.SharedLister { return h.snapshot }

// reference is what kube-scheduler's plugins answer, in its order, from whole pods and a new snapshot.
func (w *world) reference(pod *v1.Pod) map[string]string {
	onNodes := slices.DeleteFunc(slices.Clone(w.placed), func(other *v1.Pod) bool { return w.nodes[other.Spec.NodeName] == nil })
	h := freshHandle{&handle{options: w.judge.options}, schedulercache.NewSnapshot(onNodes, slices.Collect(maps.Values(w.nodes)))}
	ctx, state, answers := context.Background(), framework.NewCycleState(), map[string]string{}
	nodes, _ := h.snapshot.List()
	run := func(plugin framework.Plugin, err error) {
		if err != nil {
			w.Fatal(err)
		}
		if early, has := plugin.(framework.PreFilterPlugin); has {
			if _, status := early.PreFilter(ctx, state, pod, nodes); status.IsSkip() {
				return
			}
		}
		for _, node := range nodes {
			if name := node.Node().Name; answers[name] == "" {
				answers[name] = plugin.(framework.FilterPlugin).Filter(ctx, state, pod, node).Message()
			}
		}
	}
	run(nodeunschedulable.New(ctx, nil, h, features))
	run(tainttoleration.New(ctx, nil, h, features))
	run(nodeaffinity.New(ctx, &config.NodeAffinityArgs{}, h, features))
	run(nodeports.New(ctx, nil, h, features))
	run(podtopologyspread.New(ctx, &config.PodTopologySpreadArgs{DefaultingType: config.ListDefaulting}, h, features))
	run(interpodaffinity.New(ctx, &config.InterPodAffinityArgs{}, h, features))
	return answers
}

// step changes the cluster. It returns the pod that has come or gone, if that is all.
func (w *world) step(specs []v1.PodSpec) *v1.Pod {
	switch name := w.nodeName(); {
	case w.oneIn(40):
		delete(w.nodes, name)
		w.judge.SetNode(name, nil)
	case w.oneIn(20):
		w.setNode(name)
	case len(w.placed) > 0 && w.oneIn(8):
		ending := w.remove(w.random.IntN(len(w.placed)))
		ending.DeletionTimestamp = &metav1.Time{}
		w.place(ending, ending.Spec.NodeName)
		return ending
	case w.random.IntN(40) < len(w.placed):
		return w.remove(w.random.IntN(len(w.placed)))
	default:
		pod := w.newPod(pick(w, specs...))
		// The plugin loses count of a port that two pods on one node have, which no scheduler allows.
		if len(pod.Spec.Containers[0].Ports) > 0 && slices.ContainsFunc(w.placed, func(other *v1.Pod) bool {
			return other.Spec.NodeName == name && len(other.Spec.Containers[0].Ports) > 0
		}) {
			return nil
		}
		w.place(pod, name)
		return pod
	}
	return nil
}

// The fast path must agree with the plugins, and Neighbors must name each pod that lifts a refusal.
func TestAgreesWithKubeSchedulersPlugins(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(20) {
		w := newWorld(t, seed)
		for i := range nodeCount {
			w.setNode(fmt.Sprint("n", i))
		}
		specs := []v1.PodSpec{w.spec(), w.spec(), w.spec(), w.spec()}
		var waiting []*v1.Pod
		for range 6 {
			waiting = append(waiting, w.newPod(pick(w, specs...)))
		}
		before := map[*v1.Pod]map[string]string{}
		for step := range 100 {
			changed := w.step(specs)
			for _, pod := range waiting {
				if w.oneIn(3) { // so that some states have several changes to catch up on
					delete(before, pod)
					continue
				}
				got, want := w.answers(pod), w.reference(pod)
				if !maps.Equal(got, want) {
					t.Fatalf("seed %d, step %d: %s gets\n%q, want\n%q", seed, step, pod.Name, got, want)
				}
				for node, answer := range got {
					if seen[answer]++; changed != nil && answer == "" && before[pod][node] != "" && !w.wakes(changed, pod, node) {
						t.Fatalf("seed %d, step %d: %s has lifted %q for %s on %s unseen", seed, step, changed.Name, before[pod][node], pod.Name, node)
					}
				}
				before[pod] = got
			}
		}
	}
	if len(seen) < 10 {
		t.Errorf("the runs have met only these answers: %v", seen)
	}
}

func (w *world) wakes(changed, waiting *v1.Pod, node string) bool {
	other, neighbors := w.records[changed.UID], NeighborsOf(w.records[waiting.UID])
	repelled, widely := neighbors.RepelledBy(other)
	selected := neighbors.Selects(other)
	return widely || selected && !neighbors.PerNode || node == changed.Spec.NodeName && (repelled || selected || other.HostPorts)
}

func TestPlainPodsBuildNoView(t *testing.T) {
	w := newWorld(t, 0)
	w.setNode("n0")
	plain := v1.PodSpec{SchedulerName: workload.SchedulerName, NodeSelector: map[string]string{"pool": "a"}}
	w.place(w.newPod(plain), "n0")
	if w.answers(w.newPod(plain)); w.judge.view.infos != nil {
		t.Error("the view is built")
	}
}
