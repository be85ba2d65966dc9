package plugins

import (
	"fmt"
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

// Excludes returns why the rules exclude a node, in kube-scheduler's words, or "".
func (r *NodeRules) Excludes(node *v1.Node) string {
	if node.Spec.Unschedulable && !helpers.TolerationsTolerateTaint(r.tolerations, &cordon) {
		return "node(s) were unschedulable"
	}
	for i := range node.Spec.Taints {
		if taint := &node.Spec.Taints[i]; !isSoft(*taint) && !helpers.TolerationsTolerateTaint(r.tolerations, taint) {
			return fmt.Sprintf("node(s) had untolerated taint {%s: %s}", taint.Key, taint.Value)
		}
	}
	if matches, _ := r.affinity.Match(node); !matches { // a term that cannot be parsed matches nothing
		return "node(s) didn't match Pod's node affinity/selector"
	}
	return ""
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
