package whatif

import (
	"fmt"

	"github.com/allot-scheduler/allot/internal/inspect"
)

// newlyPreemptible finds the allocations that the asks waiting now would evict,
// and then the applications that would lose their protection from later asks.
func newlyPreemptible(before, after *Trial) map[string]*tally {
	exposed := beyond(after.evicted, before.evicted)
	was, is := before.exposedQueues(), after.exposedQueues()
	for id, app := range after.apps {
		if cause := is[app.Queue]; cause != "" && was[app.Queue] == "" && app.Allocations > 0 && exposed[id] == nil {
			exposed[id] = wholeOf(app.Allocations, app.Allocated, cause)
		}
	}
	return exposed
}

// exposedQueues says of each queue whose work could be preempted why it could.
// Priorities, fences and which resources would be contended are left out, since they depend on the ask.
func (t *Trial) exposedQueues() map[string]string {
	if t.config == nil || !t.config.Preemption {
		return nil
	}
	// Only a leaf with a guarantee on its path, or one that reclaims its share, may preempt in other queues.
	claimants, sharers := 0, 0
	for _, q := range t.queues {
		if q.Leaf && t.guarantor(q) != nil {
			claimants++
		}
		if q.Leaf && q.Policy.ReclaimShare {
			sharers++
		}
	}
	exposed := map[string]string{}
	for path, q := range t.queues {
		switch guarantor := t.guarantor(q); {
		case q.Policy.PreemptionDisabled:
		case q.Leaf && q.Policy.PreemptWithin:
			exposed[path] = fmt.Sprintf("%s would let higher priorities preempt within it", path)
		case q.Leaf && sharers > 0 && (sharers > 1 || !q.Policy.ReclaimShare) && (guarantor == nil || !guarantor.Allocated.Within(guarantor.Guaranteed)):
			exposed[path] = fmt.Sprintf("another queue could reclaim its weighted share from %s", path)
		case guarantor == nil && claimants > 0:
			exposed[path] = fmt.Sprintf("%s would have no guarantee, while another queue has one", path)
		case guarantor != nil && claimants > 1 && !guarantor.Allocated.Within(guarantor.Guaranteed):
			exposed[path] = fmt.Sprintf("%s would be over its guarantee: %s", guarantor.Path,
				t.over(guarantor.Allocated, t.names.Map(guarantor.Guaranteed), 0, 0))
		}
	}
	return exposed
}

// guarantor returns the nearest queue from q up that has a guarantee, or nil.
func (t *Trial) guarantor(q *inspect.Queue) *inspect.Queue {
	for q != nil && len(q.Guaranteed) == 0 {
		q = t.queues[q.Parent]
	}
	return q
}
