package plugins

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// Signature is the same for pods to which the plugins give the same answer. It is zero for a
// pod that needs no plugin, and holds for as long as Epoch stays the same.
type Signature struct {
	spec      *workload.Spec
	namespace string
	// labels has only those that a selector reads, so that pods with an index in a label are equal.
	labels string
	uid    types.UID
	// repelled says that the anti-affinity of some placed pod selects this one.
	repelled bool
}

// term is a selector of pods.
type term struct {
	selector labels.Selector
	// namespaces is nil if it may be any.
	namespaces []string
}

func affinityTerm(t v1.PodAffinityTerm, namespace string) term {
	switch {
	case t.NamespaceSelector != nil:
		return newTerm(t.LabelSelector)
	case len(t.Namespaces) > 0:
		return newTerm(t.LabelSelector, t.Namespaces...)
	}
	return newTerm(t.LabelSelector, namespace)
}

func newTerm(from *metav1.LabelSelector, namespaces ...string) term {
	selector, err := metav1.LabelSelectorAsSelector(from)
	if err != nil {
		selector = labels.Nothing()
	}
	return term{selector, namespaces}
}

func (t term) maySelect(pod *workload.Meta) bool {
	return (t.namespaces == nil || slices.Contains(t.namespaces, pod.Namespace)) && t.selector.Matches(labels.Set(pod.Labels))
}

func (t term) appendKeys(keys []string) []string {
	requirements, _ := t.selector.Requirements()
	for i := range requirements {
		keys = append(keys, requirements[i].Key())
	}
	return keys
}

// termsOf returns the selectors by which a pod's own place depends on other pods.
func termsOf(pod *workload.Pod) (terms []term) {
	for _, t := range slices.Concat(pod.Affinity(), pod.AntiAffinity()) {
		terms = append(terms, affinityTerm(t, pod.Namespace))
	}
	for _, c := range pod.Trimmed.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == v1.DoNotSchedule {
			terms = append(terms, newTerm(c.LabelSelector, pod.Namespace))
		}
	}
	return terms
}

// repellers are the distinct terms of required anti-affinity among placed pods. They can
// refuse a pod that has no constraint itself.
type repellers struct {
	byKey map[string]*repeller
	// unused counts those of no placed pod. A few are kept, since pods come and go.
	unused int
	// epoch rises with each change of byKey.
	epoch uint32
	// signatures holds those of the present epoch.
	signatures map[residentKey]Signature
}

type repeller struct {
	term
	pods int
}

const maxUnusedRepellers = 64

// count reports whether the pod has brought a new term.
func (r *repellers) count(pod *workload.Pod, delta int) (changed bool) {
	for _, t := range pod.AntiAffinity() {
		encoded, _ := t.Marshal() // these types always marshal
		key := pod.Namespace + "/" + string(encoded)
		if r.byKey[key] == nil {
			if r.unused > maxUnusedRepellers {
				maps.DeleteFunc(r.byKey, func(_ string, old *repeller) bool { return old.pods == 0 })
				r.unused = 0
			}
			r.byKey[key], changed = &repeller{term: affinityTerm(t, pod.Namespace)}, true
			r.unused, r.epoch, r.signatures = r.unused+1, r.epoch+1, nil
		}
		known := r.byKey[key]
		if known.pods == 0 {
			r.unused--
		}
		if known.pods += delta; known.pods == 0 {
			r.unused++
		}
	}
	return changed
}

// Epoch changes when signatures may have.
func (j *Judge) Epoch() uint32 { return j.repels.epoch }

// Signature returns that of a waiting pod.
func (j *Judge) Signature(pod *workload.Pod) Signature {
	r, constrained := &j.repels, pod.HostPorts || pod.Affine || pod.Spreads || pod.HasClaims()
	if !constrained && len(r.byKey) == 0 {
		return Signature{}
	}
	key := keyOf(pod)
	s, known := r.signatures[key]
	if known {
		return s
	}
	var keys []string
	for _, other := range r.byKey {
		if other.maySelect(pod.Meta) {
			keys, s.repelled = other.appendKeys(keys), true
		}
	}
	if constrained || s.repelled {
		for _, t := range termsOf(pod) {
			keys = t.appendKeys(keys)
		}
		for _, c := range pod.Trimmed.Spec.TopologySpreadConstraints {
			keys = append(keys, c.MatchLabelKeys...)
		}
		s.spec, s.namespace, s.labels, s.uid = pod.Spec, pod.Namespace, project(pod.Labels, keys), key.uid
		// A pod's own anti-affinity becomes a repeller when the first of its kind is placed.
		s.repelled = s.repelled || pod.Affine
	}
	if r.signatures == nil || len(r.signatures) >= maxJournal {
		r.signatures = map[residentKey]Signature{}
	}
	r.signatures[key] = s
	return s
}

func project(all map[string]string, keys []string) string {
	slices.Sort(keys)
	var text strings.Builder
	for _, key := range slices.Compact(keys) {
		text.WriteString(key)
		if value, has := all[key]; has {
			text.WriteString("=" + value)
		}
		text.WriteByte(',')
	}
	return text.String()
}

// Neighbors tells which other pods can change the answer for a waiting one.
type Neighbors struct {
	pod   *workload.Meta
	terms []term
	// PerNode says that a pod changes the answer only for its own node.
	PerNode bool
	// OnePerNode says that no two such pods can share a node.
	OnePerNode bool
}

// NeighborsOf serves for all pods with the signature of the given one.
func NeighborsOf(pod *workload.Pod) Neighbors {
	n := Neighbors{pod: pod.Meta, terms: termsOf(pod), PerNode: !pod.Spreads && len(pod.Affinity()) == 0, OnePerNode: pod.HostPorts}
	for _, t := range pod.AntiAffinity() {
		byHost := t.TopologyKey == v1.LabelHostname
		n.PerNode = n.PerNode && byHost
		n.OnePerNode = n.OnePerNode || byHost && t.NamespaceSelector == nil && affinityTerm(t, pod.Namespace).maySelect(pod.Meta)
	}
	return n
}

// Selects reports whether the waiting pod's affinity or spreading may count another pod.
func (n *Neighbors) Selects(other *workload.Pod) bool {
	return slices.ContainsFunc(n.terms, func(t term) bool { return t.maySelect(other.Meta) })
}

// RepelledBy reports whether another pod's anti-affinity may select the waiting one, and
// whether that reaches beyond the other's node.
func (n *Neighbors) RepelledBy(other *workload.Pod) (repelled, widely bool) {
	for _, t := range other.AntiAffinity() {
		if affinityTerm(t, other.Namespace).maySelect(n.pod) {
			repelled, widely = true, widely || t.TopologyKey != v1.LabelHostname
		}
	}
	return repelled, widely
}
