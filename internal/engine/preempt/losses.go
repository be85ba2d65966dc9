package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// losses sums what some victims take from queues and from disruption budgets. The zero
// value is empty.
type losses struct {
	// queues has those with a guarantee and, for a victim with a forfeit, all above it.
	queues  map[*books.Queue]*queueLoss
	budgets map[*msg.DisruptionBudget]int
	// gangs are those that are forfeited whole, which counts once however many are taken.
	gangs map[*books.App]gangLoss
}

type queueLoss struct {
	resource.Sum
	// dominants tallies those of the forfeits.
	dominants collections.Tally[resource.ID]
}

type gangLoss struct {
	size    resource.Vector
	victims int
}

func newLosses() losses {
	return losses{map[*books.Queue]*queueLoss{}, map[*msg.DisruptionBudget]int{}, map[*books.App]gangLoss{}}
}

func (l *losses) add(v *victim) {
	size := l.costOf(v)
	for q := v.ask.App.Queue; q != nil; q = q.Above {
		if q.Guaranteed != nil || v.forfeit.size != nil {
			lost := l.enter(q)
			if lost.Add(size); v.forfeit.size != nil {
				lost.dominants.Add(v.forfeit.dominant, 1)
			}
		}
	}
	for _, budget := range v.budgets {
		l.open()
		l.budgets[budget]++
	}
	if app := v.ask.App; v.forfeitsGang() {
		gang := l.gangs[app]
		if gang.victims++; gang.victims == 1 {
			gang.size = size
		}
		l.gangs[app] = gang
	}
}

func (l *losses) remove(v *victim) {
	size := v.size
	if app := v.ask.App; v.forfeitsGang() {
		gang := l.gangs[app]
		if gang.victims--; gang.victims == 0 {
			size = gang.size
			delete(l.gangs, app)
		} else {
			size, l.gangs[app] = nil, gang
		}
	}
	for q := v.ask.App.Queue; q != nil; q = q.Above {
		// A reload since the victim was added may have given the queue its guarantee.
		if lost := l.queues[q]; lost != nil && (q.Guaranteed != nil || v.forfeit.size != nil) {
			if lost.Sub(size); v.forfeit.size != nil {
				lost.dominants.Add(v.forfeit.dominant, -1)
			}
		}
	}
	for _, budget := range v.budgets {
		if l.budgets[budget]--; l.budgets[budget] == 0 {
			delete(l.budgets, budget)
		}
	}
}

func (l *losses) open() {
	if l.queues == nil {
		*l = newLosses()
	}
}

func (l *losses) enter(q *books.Queue) *queueLoss {
	if l.open(); l.queues[q] == nil {
		l.queues[q] = &queueLoss{}
	}
	return l.queues[q]
}

func (l *losses) addAll(victims []victim) {
	for i := range victims {
		l.add(&victims[i])
	}
}

func (l *losses) removeAll(victims []victim) {
	for i := range victims {
		l.remove(&victims[i])
	}
}

// costOf is what v would add to the losses of its queues.
func (l *losses) costOf(v *victim) resource.Vector {
	switch {
	case !v.forfeitsGang():
		return v.size
	case l.gangs[v.ask.App].victims > 0:
		return nil
	}
	return v.forfeit.size
}

// from returns, for reading only, what q loses.
func (l *losses) from(q *books.Queue) *queueLoss {
	if lost := l.queues[q]; lost != nil {
		return lost
	}
	return &noLoss
}

var noLoss queueLoss

// breaksBudget reports whether one of v's disruption budgets has nothing left for it.
func (l *losses) breaksBudget(v *victim) bool {
	return slices.ContainsFunc(v.budgets, func(budget *msg.DisruptionBudget) bool { return l.budgets[budget] >= budget.Allowed })
}

// keeps reports whether q would still have its guarantee of one resource if it lost v too.
func (l *losses) keeps(q *books.Queue, guarantee resource.Entry, v *victim) bool {
	id := guarantee.ID
	return resource.Sub(resource.Sub(remains(q, id), l.costOf(v).Get(id)), l.from(q).Get(id)) >= guarantee.Amount
}

// keepsAll reports whether it would in each contended resource that v holds.
func (l *losses) keepsAll(q *books.Queue, contended resource.Vector, v *victim) bool {
	return !slices.ContainsFunc(q.Guaranteed, func(e resource.Entry) bool {
		return contended.Get(e.ID) > 0 && v.size.Get(e.ID) > 0 && !l.keeps(q, e, v)
	})
}

// remains returns what q will consume of a resource once all that is leaving has left.
func remains(q *books.Queue, id resource.ID) int64 {
	return resource.Sub(q.Consumed(id), q.Leaving.Get(id))
}
