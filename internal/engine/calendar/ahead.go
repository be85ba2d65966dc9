package calendar

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
)

// BookAhead runs when no decision is left. It books for the rest of a gang that is partly
// placed, for an ask that overrides the owner of a booking in its way, and for the first
// gang of each node pool or limit. It reports whether the books have changed.
func (c *Calendar) BookAhead() bool {
	b := c.books
	challenges := b.Bookings.Owned.Len() > 0 && !b.Backlog.IsOfOneRank()
	if !c.mayBookAhead || !challenges && !b.Bookings.AreMadeAhead() {
		return false
	}
	s := scan{Calendar: c}
	if s.tryRemainders() {
		return true
	}
	if challenges && s.search(b.Queues.Root, s.hasQuota, false) || s.mayBookNodes(challenges) && s.search(b.Queues.Root, s.hasNodesOfItsOwn, false) {
		return true
	}
	for c.queuesToBook.Len() > 0 {
		q := c.queuesToBook.Items[c.queuesToBook.Len()-1]
		if !q.Pruned && s.search(q, s.couldRun, false) {
			return true
		}
		c.queuesToBook.Remove(q)
	}
	s.line.Flush()
	for limited := &b.Changes.Limited; limited.Len() > 0; {
		app := limited.Items[limited.Len()-1]
		if limited.Remove(app); slices.ContainsFunc(s.appendFirstAsks(nil, app), s.try) {
			return true
		}
	}
	c.mayBookAhead = false
	return false
}

func (s *scan) tryRemainders() bool {
	return slices.ContainsFunc(slices.Collect(s.remainders), func(lead *books.Ask) bool {
		return lead != s.next && lead.Booking() == nil && s.try(lead)
	})
}

// fewSizes is how many sizes of gangs are looked at one by one, to spare a search.
const fewSizes = 64

// mayBookNodes reports whether a search of the whole line could book anything. While no work
// is overdue and no booking is challenged, only a gang is booked ahead.
func (s *scan) mayBookNodes(challenges bool) bool {
	sizes := s.books.Gangs.Sizes
	if s.books.Running.Overdue.Len() > 0 || len(sizes) > fewSizes || challenges && len(sizes) > 0 {
		return true
	}
	for size := range sizes {
		if !s.isShadowed(size) {
			return true
		}
	}
	return false
}

func (s *scan) isShadowed(size *demand.Size) bool {
	return slices.ContainsFunc(s.books.Bookings.OnNodes.Items, func(k *books.Booking) bool { return k.Exclusive && shadows(k.Owner.Shape.Size, size) })
}

func (s *scan) hasNodesOfItsOwn(q *books.Queue, d demand.Demand) bool {
	return !s.isShadowed(d.Size) && s.hasQuota(q, d)
}
