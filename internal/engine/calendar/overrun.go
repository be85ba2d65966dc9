package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Watch follows the start of an allocation, and a change of its queue's runtime.max. It
// arms the timer for when the allocation outlives that max or its declared run time.
func (c *Calendar) Watch(a *books.Ask) {
	b := c.books
	declared, cutoff := a.DeclaredEnd(), books.Never
	if most := a.App.Queue.Policy.MaxRuntime; most > 0 {
		cutoff = a.BoundAt.Add(most)
	}
	if declared < b.Env.Now {
		if declared = books.Never; b.IsOverdue(a) {
			b.Running.Overdue.Add(a)
			c.Wake(books.WorkEnded)
		}
	}
	timer := a.Extra().Cutoff
	if timer == nil {
		timer = &books.Timer{}
		a.Edit().Cutoff = timer
	}
	if timer.Stop(); a.Spec.Placeholder || a.Dismissed || min(declared, cutoff) == books.Never {
		return
	}
	// Work may run to the very end of its time, so this fires in the next second.
	b.Env.Timeouts.Arm(timer, min(declared, cutoff).Add(time.Second), func() {
		if cutoff >= b.Env.Now {
			c.Watch(a)
			return
		}
		c.commit(books.Proposal{Evict: []*books.Ask{a}, Why: msg.Preempted,
			Message: fmt.Sprintf("Preempted for outliving the runtime.max of queue %s, %s", a.App.Queue.Path, a.App.Queue.Policy.MaxRuntime)})
	})
}

// cutShort adds to a booking whose time has come the overdue work that stands in its way,
// if the owner is then sure to run.
func (r *request) cutShort(proposal *books.Proposal) {
	b, a, plan := r.books, r.ask, proposal.Book.Promise
	var victims collections.Roster[*books.Ask]
	enough := true
	take := func(work []*books.Ask, lack resource.Vector, frees func(*books.Ask) resource.Vector) {
		var overdue []*books.Ask
		for _, other := range work {
			if other.IsLeaving() || victims.Has(other) {
				lack = lack.Minus(frees(other))
			} else if b.IsOverdue(other) {
				overdue = append(overdue, other)
			}
		}
		slices.SortFunc(overdue, func(x, y *books.Ask) int {
			return cmp.Or(cmp.Compare(x.DeclaredEnd(), y.DeclaredEnd()), books.BySeq(x, y))
		})
		for _, other := range overdue {
			if frees(other).Overlaps(lack) {
				lack = lack.Minus(frees(other))
				victims.Add(other)
			}
		}
		enough = enough && len(lack) == 0
	}
	reach := a.Reach()
	for _, need := range plan.Needs {
		n := need.Node
		lack := reach.LackOn(n, need.Need.Minus(n.ReservedFor(a.App.Queue)).Plus(n.KeptByWindows(a)))
		take(n.Work, lack, reach.FreedBy)
	}
	for _, need := range plan.Quotas {
		size := need.Bound.Charge(a)
		if lack := lackUnder(need.Bound, size, size); len(lack) > 0 {
			take(r.withAllLeaving(need), lack, func(other *books.Ask) resource.Vector { return need.Bound.FreedBy(other, a.App.Queue) })
		}
	}
	if victims.Len() > 0 && enough {
		proposal.Evict, proposal.Why = victims.Items, msg.Preempted
		proposal.Message = fmt.Sprintf("Preempted for outliving its declared run time, in the way of %s from application %s in %s", a.Spec.Key, a.App.ID, a.App.Queue.Path)
	}
}

// withAllLeaving returns the work that a booking counts on under a bound, which is a sample,
// and the rest of what is leaving there.
func (r *request) withAllLeaving(need books.QuotaNeed) []*books.Ask {
	work := slices.DeleteFunc(slices.Clone(need.Ending), (*books.Ask).IsLeaving)
	for _, a := range r.books.Running.Leaving.Items {
		if need.Bound.Counts(a) {
			work = append(work, a)
		}
	}
	return work
}
