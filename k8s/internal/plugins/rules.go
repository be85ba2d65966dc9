package plugins

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// NodeRules are what a pod asks of a node itself: cordon, taints, selector and node affinity.
type NodeRules struct {
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []v1.Toleration
}

// NewNodeRules returns the rules of all pods with the spec's NodeRules.
func NewNodeRules(spec *workload.Spec) *NodeRules {
	return &NodeRules{nodeaffinity.GetRequiredNodeAffinity(spec.Trimmed), spec.Trimmed.Spec.Tolerations}
}

var cordon = v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}

// Exclusion is the rule that a node breaks.
type Exclusion uint8

// The exclusions, in the order in which they are tested.
const (
	NotExcluded Exclusion = iota
	Cordoned
	Tainted
	NotSelected
)

// String is in kube-scheduler's words, and empty for NotExcluded.
func (e Exclusion) String() string {
	return [...]string{"", "node(s) were unschedulable", "node(s) had untolerated taint(s)", "node(s) didn't match Pod's node affinity/selector"}[e]
}

// Excludes returns the first rule that a node breaks.
func (r *NodeRules) Excludes(node *v1.Node) Exclusion {
	if node.Spec.Unschedulable && !helpers.TolerationsTolerateTaint(r.tolerations, &cordon) {
		return Cordoned
	}
	for i := range node.Spec.Taints {
		if taint := &node.Spec.Taints[i]; !isSoft(*taint) && !helpers.TolerationsTolerateTaint(r.tolerations, taint) {
			return Tainted
		}
	}
	if matches, _ := r.affinity.Match(node); !matches { // a term that cannot be parsed matches nothing
		return NotSelected
	}
	return NotExcluded
}

// Shuns reports whether a node has a taint PreferNoSchedule that the rules do not tolerate.
func (r *NodeRules) Shuns(node *v1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint v1.Taint) bool {
		return isSoft(taint) && !helpers.TolerationsTolerateTaint(r.tolerations, &taint)
	})
}

// HasSoftTaint reports whether any rules could shun the node, which may be nil.
func HasSoftTaint(node *v1.Node) bool {
	return node != nil && slices.ContainsFunc(node.Spec.Taints, isSoft)
}

func isSoft(taint v1.Taint) bool { return taint.Effect == v1.TaintEffectPreferNoSchedule }
