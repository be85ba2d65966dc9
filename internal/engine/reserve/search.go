package reserve

import (
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/line"
)

// owners are the queues that have both a pool and waiting work.
type owners struct {
	queues collections.Roster[*books.Queue]
	next   int
	// The search for work that a spent budget has run last sleeps apart from the usual one.
	usual, leftovers sleep
}

// sleep says that no work could use its pools, and nothing has changed since.
type sleep struct {
	asleep bool
	// These are the counts at that time. An ask with a hold is bound by fewer limits.
	gains, holds uint64
}

func (o *owners) wake() { o.usual.asleep, o.leftovers.asleep = false, false }

// Wake tells of changes in the books. The start or arrival of other queues' work lets
// none of the owners' run.
func (t *Table) Wake(kinds books.Kinds) {
	if kinds&^(books.AsksChanged|books.WorkStarted) != 0 {
		t.owners.wake()
	}
}

// WatchOwner follows a queue whose demand may have changed.
func (t *Table) WatchOwner(q *books.Queue) {
	if q.Pools.Len() > 0 && t.line.HasOffer(q) {
		t.owners.queues.Add(q)
		t.owners.wake()
	} else {
		t.owners.queues.Remove(q)
	}
}

// Next returns an ask that only reserved room lets run, or nil. The others are found by
// the search of the whole tree, and go to reserved room first too.
func (t *Table) Next() *books.Ask {
	b, o := t.books, &t.owners
	search := &o.usual
	if b.Gate.TakesLeftovers {
		search = &o.leftovers
	}
	present := sleep{true, b.Nodes.Index.Gains, b.Holds.Begun}
	if b.Pools.Count == 0 || *search == present {
		return nil
	}
	for _, h := range b.Holds.All.Items {
		if h.Kind != books.Required && !h.Ask.Spec.Placeholder && h.Ask.Extra().Veto == nil && b.Pools.HaveRoom(h.Ask) {
			return h.Ask
		}
	}
	// The quota that a booking keeps can hide its own owner from the line.
	for _, k := range b.Bookings.Owned.Items {
		if a := k.Owner; k.Stakes.Len() == 0 && b.Pools.HaveRoom(a) && !a.App.IsHalted() && b.CanRun(a) {
			return a
		}
	}
	for range o.queues.Items {
		o.next %= o.queues.Len()
		if a := t.firstFor(o.queues.Items[o.next]); a != nil {
			return a
		}
		o.next++
	}
	*search = present
	return nil
}

func (t *Table) firstFor(owner *books.Queue) (first *books.Ask) {
	pools := &t.books.Pools
	mayServe := func(most *books.Roomiest) bool {
		return t.line.First(owner, line.Goal{Admits: anyPart(func(r books.Request) bool { return most.MayAdmit(&r) })}) != nil
	}
	pools.FirstIdle(owner, mayServe, func(pool *books.Pool) bool {
		if s := t.line.First(owner, line.Goal{
			Admits: anyPart(func(r books.Request) bool { return pools.AdmitOn(pool.Node, r) }),
			Accepts: func(s *books.Shape) bool {
				a := firstOn(pool.Node, s)
				return a != nil && (s.Gang || pool.Serves(a)) && t.books.CanRun(a)
			},
		}); s != nil {
			first = firstOn(pool.Node, s)
		}
		return first != nil
	})
	return first
}

// anyPart makes a goal of a test for one ask, or one member of a gang.
func anyPart(admits func(books.Request) bool) func(*books.Queue, demand.Demand) bool {
	return func(q *books.Queue, d demand.Demand) bool {
		for _, part := range d.Size.EachPart {
			if d.Size = part.Size; admits(books.Request{Demand: d, Queue: q}) {
				return true
			}
		}
		return false
	}
}

// firstOn returns the first of a shape's asks that requires no other node than n, or nil.
func firstOn(n *books.Node, s *books.Shape) *books.Ask {
	a := s.Head
	for !s.Gang && a != nil && a.Spec.RequiredNode != "" && a.Spec.RequiredNode != n.ID {
		a = a.Next
	}
	return a
}
