package plugins

import (
	"math"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// maxShared bounds the states that are kept. Each can have an entry for every node.
const maxShared = 256

// Cause is the kind of thing that has refused a pod, and so what can lift the refusal.
type Cause uint8

// The causes.
const (
	// ByPorts is lifted when a pod leaves the node.
	ByPorts Cause = iota
	// ByNeighbors is lifted when other pods come or go, or nodes or namespaces change.
	ByNeighbors
	// ByClaims is lifted by changes of volumes and devices, and when a pod that has any leaves.
	ByClaims
	Causes // the number of causes
)

// Refusal says why a pod cannot run on a node.
type Refusal struct {
	Cause   Cause
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// cycle is what some plugins have worked out for a pod before they look at single nodes.
type cycle struct {
	pod     *v1.Pod
	state   fwk.CycleState
	filters []filter
	// refusal, if set, holds for every node.
	refusal *Refusal
}

// sharedState is the cycle of ports, affinity and spreading for all pods of a signature.
type sharedState struct {
	cycle
	// seen is the number of the first change in the journal that it lacks.
	seen int
	// wantsAffinity says that the plugin must be asked again if it had nothing to do.
	wantsAffinity bool
}

func (j *Judge) causeOf(plugin filter) Cause {
	switch plugin {
	case j.ports:
		return ByPorts
	case j.affinity, j.spread:
		return ByNeighbors
	}
	return ByClaims
}

func (j *Judge) begin(pod *workload.Pod, plugins []filter) cycle {
	c := cycle{pod: pod.Object(), state: framework.NewCycleState()}
	for _, plugin := range plugins {
		switch _, status := plugin.PreFilter(j.ctx, c.state, c.pod, j.view.all()); {
		case status.IsSuccess():
			c.filters = append(c.filters, plugin)
		case !status.IsSkip():
			c.refusal = &Refusal{j.causeOf(plugin), status.Message()}
			return c
		}
	}
	return c
}

// Filter returns why a pod, whose signature is given, cannot run on a node, or nil. It
// judges neither NodeRules nor room.
func (j *Judge) Filter(pod *workload.Pod, signature Signature, node string) *Refusal {
	j.Build()
	info := j.view.infos[node]
	if pod.HostPorts || pod.Spreads || signature.repelled {
		s := j.sharedFor(pod, signature)
		if s.refusal != nil {
			return s.refusal
		}
		for _, plugin := range s.filters {
			if status := plugin.Filter(j.ctx, s.state, s.pod, info); !status.IsSuccess() {
				return &Refusal{j.causeOf(plugin), status.Message()}
			}
		}
	}
	if pod.HasClaims() {
		return j.filterClaims(j.claimsOf(pod), info)
	}
	return nil
}

func (j *Judge) sharedFor(pod *workload.Pod, signature Signature) *sharedState {
	s := j.shared[signature]
	if s == nil || !j.catchUp(s) {
		plugins := []filter{j.ports, j.spread}
		if signature.repelled {
			plugins = append(plugins, j.affinity)
		}
		if len(j.shared) >= maxShared {
			clear(j.shared)
		}
		s = &sharedState{cycle: j.begin(pod, plugins), wantsAffinity: signature.repelled}
		j.shared[signature] = s
	}
	s.seen = j.view.forgotten + len(j.view.journal)
	return s
}

// catchUp tells the plugins of each pod that has come or gone, as kube-scheduler does for
// the victims of a preemption. It reports false if the state must be made afresh.
func (j *Judge) catchUp(s *sharedState) bool {
	if s.seen < j.view.forgotten {
		return false
	}
	changes := j.view.journal[s.seen-j.view.forgotten:]
	if len(changes) == 0 {
		return true
	}
	spreads, affine := slices.Contains(s.filters, j.spread), slices.Contains(s.filters, j.affinity)
	if s.refusal != nil || spreads && selectsAll(s.pod) {
		return false
	}
	for _, c := range changes {
		if affine {
			j.tell(j.affinity, s, c)
		} else if s.wantsAffinity && len(c.pod.RequiredAntiAffinityTerms) > 0 {
			return false
		}
		if spreads && c.pod.Pod.DeletionTimestamp == nil { // spreading leaves out pods that are ending
			j.tell(j.spread, s, c)
		}
	}
	if spreads {
		findLeastDomains(s.state)
	}
	return true
}

// selectsAll finds an empty selector. Spreading counts no pod for one, except in an update.
func selectsAll(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c v1.TopologySpreadConstraint) bool {
		return c.LabelSelector != nil && len(c.LabelSelector.MatchLabels)+len(c.LabelSelector.MatchExpressions) == 0
	})
}

func (j *Judge) tell(plugin filter, s *sharedState, c change) {
	if extensions := plugin.PreFilterExtensions(); c.added { // both fail only without a state
		extensions.AddPod(j.ctx, s.state, s.pod, c.pod, c.node)
	} else {
		extensions.RemovePod(j.ctx, s.state, s.pod, c.pod, c.node)
	}
}

// findLeastDomains corrects the least count of each constraint from the plugin's own counts.
// The plugin follows only the two emptiest domains, which is exact only for changes on one
// node. Its state has exported fields, but its type has no exported name.
func findLeastDomains(state fwk.CycleState) {
	data, _ := state.Read("PreFilter" + podtopologyspread.Name) // the plugin has written it
	fields := reflect.ValueOf(data).Elem()
	for i, counts := range fields.FieldByName("TpValueToMatchNum").Interface().([]map[string]int) {
		least := math.MaxInt32
		for _, count := range counts {
			if least = min(least, count); least == 0 {
				break
			}
		}
		fields.FieldByName("CriticalPaths").Index(i).Elem().Index(0).FieldByName("MatchNum").SetInt(int64(least))
	}
}

// Choose returns the index of the node that suits a pod's preferences best, and of equals the first.
func (j *Judge) Choose(pod *workload.Pod, nodes []string) int {
	j.Build()
	object, state := pod.Object(), framework.NewCycleState()
	infos, totals, scores := make([]fwk.NodeInfo, len(nodes)), make([]int64, len(nodes)), make(framework.NodeScoreList, len(nodes))
	for i, name := range nodes {
		infos[i] = j.view.infos[name]
	}
	for _, plugin := range j.scorers {
		if !plugin.PreScore(j.ctx, state, object, infos).IsSuccess() {
			continue
		}
		for i, info := range infos {
			scores[i].Name = nodes[i]
			scores[i].Score, _ = plugin.Score(j.ctx, state, object, info) // a preference that fails counts for nothing
		}
		if plugin.ScoreExtensions().NormalizeScore(j.ctx, state, object, scores).IsSuccess() {
			for i := range scores {
				totals[i] += plugin.weight * scores[i].Score
			}
		}
	}
	return slices.Index(totals, slices.Max(totals))
}
