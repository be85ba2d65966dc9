package scheduler

import (
	"context"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Audit is the part of Check that can be done in slices, and so on a live loop.
func (r *reader) Audit(ctx context.Context) (inspect.Audit, error) {
	var result inspect.Audit
	names, err := r.partitionNames(ctx)
	for i := 0; err == nil && i < len(names); i++ {
		_, err = collect(ctx, r, names[i], func(t *tour[struct{}]) {
			t.auditTotals(&result)
			for n := range t.eachNode() {
				t.auditNode(n, &result)
				t.spend(2 * len(n.asks))
			}
			for _, app := range t.apps {
				for _, a := range app.asks {
					if a.state == allocated && !t.isOnItsNode(a) {
						result.OrphansOnApps = append(result.OrphansOnApps, a.spec.Key)
					}
					t.spend(1)
				}
				t.spend(1)
			}
		})
	}
	return result, err
}

func (p *partition) auditTotals(result *inspect.Audit) {
	if hasNegative(&p.index.Total) || hasNegative(&p.root.Used) || hasNegative(&p.root.pending) {
		result.NegativePartitions = append(result.NegativePartitions, p.name)
	}
	var capacity resource.Vector
	for kind, count := range p.capacity.nodes {
		capacity = capacity.Plus(kind.Times(int64(count)))
	}
	if !capacity.Equal(p.index.Total.Vector()) {
		result.InconsistentPartitions = append(result.InconsistentPartitions, p.name)
	}
	result.HoldRatios = append(result.HoldRatios, float64(len(p.holds.items))/float64(max(1, len(p.nodes))))
}

func (p *partition) auditNode(n *node, result *inspect.Audit) {
	var own, foreign resource.Sum
	for _, a := range n.asks {
		if a.app == nil {
			foreign.Add(a.size.Vector)
			continue
		}
		if own.Add(a.size.Vector); p.apps[a.app.id] != a.app || a.app.asks[a.spec.Key] != a {
			result.OrphansOnNodes = append(result.OrphansOnNodes, a.spec.Key)
		}
	}
	if !own.Equal(n.Taken(nodes.Allocated)) || !foreign.Equal(n.Taken(nodes.Foreign)) {
		result.InconsistentNodes = append(result.InconsistentNodes, n.ID)
	}
	if own.AddSum(&foreign); !own.Vector().FitsIn(n.Capacity) {
		result.NegativeNodes = append(result.NegativeNodes, n.ID)
	}
}

func (p *partition) isOnItsNode(a *ask) bool {
	n := a.node
	return n != nil && p.nodes[n.ID] == n && int(a.nodeIndex) < len(n.asks) && n.asks[a.nodeIndex] == a
}

func hasNegative(sum *resource.Sum) bool {
	for _, amount := range sum.All() {
		if amount < 0 {
			return true
		}
	}
	return false
}
