package calendar

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

const (
	// starvingAge is how long a plain ask waits before it is booked against work of its own
	// priority, unless it declares a run time. A burst of short tasks then books nothing.
	starvingAge = 2 * time.Second
	// A search for an ask to book ends after lookahead that might have been, or maxLooks in all.
	lookahead = 8
	maxLooks  = 128
)

// limitsOfAmounts are the rules that the end of other work can lift.
const limitsOfAmounts = books.Max | books.Withholding | books.Originators

// mayBook reports whether only room and quota keep an ask that is in line from running.
func (c *Calendar) mayBook(a *books.Ask) bool {
	request := a.Request()
	request.Waived |= limitsOfAmounts
	reach := a.Reach()
	return request.Needs&demand.NodeRoom != 0 && reach.IsPlannable() && !a.App.IsHalted() && !c.books.Gate.Check(&request).Refused() &&
		c.books.CouldEverRun(a.App, request.Size) && !a.Clashes()
}

// scan is one pass over the line in search of an ask to book.
type scan struct {
	*Calendar
	// next is about to be placed on nodes. It is nil when no decision is left.
	next  *books.Ask
	nodes []books.Placement
	// ahead have been passed, and keep later gangs from booking their nodes.
	ahead        []*books.Ask
	tried, looks int
	// older says that the rivals come after next in the line, but have waited longer.
	older bool
}

// Protect books for an ask that the placement of next would overtake, and reports whether
// the books have changed, so that next must be found again. passedOver says that an
// earlier ask may lack only room.
//
// A plain ask is booked only now, when later work is about to take what it needs. So a
// backlog in which nobody is overtaken books nothing, and follows its policy exactly.
func (c *Calendar) Protect(next *books.Ask, nodes []books.Placement, passedOver bool) bool {
	b := c.books
	if b.Gangs.InLine.Len() == 0 && b.Bookings.Owned.Len() == 0 && (b.Classes.All.Len() == 0 && b.Backlog.Largest.FitsIn(next.Size.Vector) ||
		b.Env.Now.Since(b.Backlog.Oldest) < starvingAge && b.Backlog.Declaring == 0 && b.Backlog.IsOfOneRank()) {
		return false
	}
	s := &c.protecting
	*s = scan{Calendar: c, next: next, nodes: append(s.nodes[:0], nodes...)}
	defer func() { *s = scan{nodes: slices.Delete(s.nodes, 0, len(s.nodes))} }()
	if b.Gangs.InLine.Len() > 0 && s.tryRemainders() {
		return true
	}
	leaf, size := next.App.Queue, next.Shape.Size.Vector
	contested := b.Gangs.InLine.Len() > 0 || slices.ContainsFunc(nodes, func(p books.Placement) bool { return leavesShort(p, b.Backlog.Largest) }) && !c.hasRoomForAllBeside(nodes[0].Node)
	if contested && passedOver && s.search(b.Queues.Root, s.couldUseNodes, false) {
		return true
	}
	inFIFO := mayPassOlderAsks(next)
	if contested && inFIFO && s.search(leaf, s.couldUseNodes, true) {
		return true
	}
	for bound := range next.Bounds() {
		switch {
		case books.FitsBeside(b.Backlog.Largest, size.Get, bound.Room):
		case bound.Limit != nil && s.searchBehind(bound.Limit):
			return true
		case bound.Queue != nil && (s.search(bound.Queue, s.couldRun, false) || inFIFO && s.search(leaf, s.couldRun, true)):
			return true
		}
	}
	return false
}

// mayPassOlderAsks reports whether an ask owes its place in line to its application's age.
// In a FIFO queue, an early application's endless new asks would starve a later one's old
// ask. So they would among one user's applications under the usage order. And where a reload
// has left a queue both applications and children, the applications always come first.
func mayPassOlderAsks(a *books.Ask) bool {
	leaf := a.App.Queue
	order := leaf.Policy.AppOrder
	return (order == config.FIFO || order == config.Usage) && leaf.Apps.Len() > 1 && a.Created > a.App.Submitted || leaf.Children.Len() > 0
}

// isPassedBy reports whether an ask has waited longer than next, in a leaf whose order puts
// it behind next only for the age of their applications, or below that leaf.
func isPassedBy(a, next *books.Ask) bool {
	return a.OlderThan(next) && (next.App.Queue.Policy.AppOrder == config.FIFO || a.App.User == next.App.User || a.App.Queue != next.App.Queue)
}

// hasRoomForAllBeside reports whether some other node surely has room for any plain ask that waits.
func (c *Calendar) hasRoomForAllBeside(n *books.Node) bool {
	b := c.books
	if !c.largest.Equal(b.Backlog.Largest) {
		c.largest = demand.Size{Vector: b.Backlog.Largest}
	}
	if b.Classes.All.Len() > 0 || !b.Nodes.HasRoom(&c.largest) {
		return false
	}
	other := b.Nodes.BySlot[c.largest.Witness]
	return other != n && other.Stakes == nil
}

// leavesShort reports whether a placement uses a resource that size may then lack on that node.
func leavesShort(p books.Placement, size resource.Vector) bool {
	return p.Node.Stakes != nil || slices.ContainsFunc(p.Ask.Size.Vector, func(e resource.Entry) bool {
		wanted := size.Get(e.ID)
		return wanted > 0 && wanted > resource.Sub(p.Node.Room(e.ID), e.Amount)
	})
}

func (s *scan) passes(q *books.Queue, d demand.Demand, waived books.Rules) bool {
	return !s.books.Gate.Check(&books.Request{Demand: d, Queue: q, Waived: waived}).Refused() && books.EverRunnable{Queue: q}.AdmitsSize(d.Size)
}

func (s *scan) couldRun(q *books.Queue, d demand.Demand) bool { return s.passes(q, d, limitsOfAmounts) }

func (s *scan) hasQuota(q *books.Queue, d demand.Demand) bool { return s.passes(q, d, books.Booked) }

func (s *scan) couldUseNodes(q *books.Queue, d demand.Demand) bool {
	return slices.ContainsFunc(s.nodes, func(p books.Placement) bool { return p.Node.CouldUse(d.Size) || p.Node.HasPools() }) && s.hasQuota(q, d)
}

// search tries the rivals in a subtree. The line must stand still while they are gathered.
func (s *scan) search(q *books.Queue, admits func(*books.Queue, demand.Demand) bool, older bool) bool {
	s.older = older
	defer func() { s.older = false }()
	return slices.ContainsFunc(s.rivals(q, admits, older), func(a *books.Ask) bool { return s.tryOlderThan(a) || s.try(a) })
}

// tryOlderThan guards the room of overdue work. An ask booked at rest takes that room by
// eviction, which overtakes older and larger asks just as a placement would.
func (s *scan) tryOlderThan(a *books.Ask) bool {
	if s.next != nil || a.Spec.Placeholder || s.books.Running.Overdue.Len() == 0 {
		return false
	}
	behind := scan{Calendar: s.Calendar, next: a}
	var rivals []*books.Ask
	if mayPassOlderAsks(a) {
		rivals = behind.rivals(a.App.Queue, behind.couldRun, true)
	}
	for bound := range a.Bounds() {
		if bound.Limit != nil {
			rivals = append(rivals, behind.rivalsBehind(bound.Limit)...)
		} else if !books.FitsBeside(s.books.Backlog.Largest, a.Shape.Size.Get, bound.Room) {
			rivals = append(rivals, behind.rivals(bound.Queue, behind.couldRun, false)...)
		}
	}
	return slices.ContainsFunc(rivals, func(older *books.Ask) bool {
		return !older.Shape.Size.FitsIn(a.Shape.Size.Vector) && s.deservesBefore(older, a) && s.try(older)
	})
}

// rivals goes through a subtree in policy order, up to next or, for older asks, past it.
func (s *scan) rivals(q *books.Queue, admits func(*books.Queue, demand.Demand) bool, older bool) (rivals []*books.Ask) {
	s.tried, s.looks = 0, 0
	s.line.First(q, line.Goal{Admits: admits, Accepts: func(shape *books.Shape) bool {
		a := s.firstUnbooked(shape)
		reached := s.next != nil && shape == s.next.Shape
		if a != nil && !reached && (!older || isPassedBy(a, s.next)) {
			rivals = append(rivals, a)
		}
		s.looks++
		return reached && !older || s.tried >= lookahead || s.looks >= maxLooks
	}})
	return rivals
}

func (s *scan) firstUnbooked(shape *books.Shape) *books.Ask {
	a := shape.Head
	for a != nil && a.Booking() != nil {
		a = a.Next
	}
	if a == nil || a.Extra().Unbookable.Alone && s.hasJustFailed(a) {
		return nil
	}
	s.tried++
	return a
}

func (s *scan) hasJustFailed(a *books.Ask) bool {
	failed := a.Extra().Unbookable
	return failed.Epoch == s.epoch() || s.credit < failed.Cost
}

// searchBehind tries the asks that a user or group limit hides from the line.
func (s *scan) searchBehind(limit *ugm.Usage) bool {
	s.older = true
	defer func() { s.older = false }()
	return slices.ContainsFunc(s.rivalsBehind(limit), s.try)
}

// rivalsBehind returns those of them that have the better claim than next, best first.
func (s *scan) rivalsBehind(limit *ugm.Usage) (rivals []*books.Ask) {
	s.line.Flush()
	for app := range s.line.Behind(s.next.App, limit) {
		rivals = s.appendFirstAsks(rivals, app)
	}
	// A handicap under shortest counts only against the work of the same queue.
	rivals = slices.DeleteFunc(rivals, func(a *books.Ask) bool {
		return !a.Precedes(s.next) && (a.App.Queue == s.next.App.Queue || s.next.OlderThan(a))
	})
	slices.SortStableFunc(rivals, byPrecedence)
	return rivals
}

func byPrecedence(a, b *books.Ask) int {
	switch {
	case a.Precedes(b):
		return -1
	case b.Precedes(a):
		return 1
	}
	return 0
}

func (s *scan) appendFirstAsks(asks []*books.Ask, app *books.App) []*books.Ask {
	s.tried = 0
	app.Shapes.Each(books.EverRunnable{Account: app.Account, Queue: app.Queue}, func(e *sorter.Entry[*books.Shape]) bool {
		if a := s.firstUnbooked(e.Client); a != nil && app.IsSchedulable() {
			asks = append(asks, a)
		}
		return s.tried < lookahead/2
	})
	return asks
}

// try books for an ask if it should have a booking, and reports whether the books have changed.
func (s *scan) try(a *books.Ask) (changed bool) {
	b, atRest := s.books, s.next == nil
	if !atRest && !s.isOvertaken(a) || slices.Contains(s.ahead, a) || !s.mayBook(a) {
		return false
	}
	// One that could run is booked too, if smaller asks would take its room each time it is free.
	if b.CanRun(a) && (!s.older || a.Shape.Size.FitsIn(s.next.Shape.Size.Vector)) {
		return false
	}
	challenges := !b.Backlog.IsOfOneRank() && s.overridesAnOwner(a)
	r := request{Calendar: s.Calendar, ask: a, exclusive: a.Spec.Placeholder || atRest && !challenges, ahead: s.ahead}
	hasQuota := hasQuotaButForBookings(b, a)
	switch {
	case atRest && !a.Spec.Placeholder && !challenges && b.Running.Overdue.Len() == 0:
	case !atRest && r.exclusive && hasQuota && !s.confirmFirstOnNodes(&r):
		return true
	case s.hasJustFailed(a) || !s.churn.allows(b.Env, a):
	case r.exclusive || challenges || !hasQuota || s.hasPlaceForPlain():
		changed = r.run()
	}
	// One that no plan could place, even with no other booking in its way, keeps no node from others.
	if !changed && hasQuota && r.exclusive && !a.Extra().Unbookable.Alone {
		s.ahead = append(s.ahead, a)
	}
	return changed
}

func hasQuotaButForBookings(b *books.Books, a *books.Ask) bool {
	if reach := a.Reach(); reach.IsConfined() { // the gate would count its reserved room twice
		for bound := range a.Bounds() {
			if charge := bound.Charge(a); len(lackUnder(bound, charge, charge)) > 0 {
				return false
			}
		}
		return true
	}
	request := a.Request()
	request.Waived |= books.Booked
	return !b.Gate.Check(&request).Refused()
}

// deservesBefore reports whether a waiting ask has earned a booking against next.
func (c *Calendar) deservesBefore(a, next *books.Ask) bool {
	return !next.Overrides(a) && (a.Overrides(next) || next.Booking() == nil && !next.IsRemainder() &&
		(a.Spec.Placeholder || a.Declared > 0 || c.books.Env.Now.Since(a.Created) >= starvingAge))
}

// isOvertaken reports whether next would take room or quota that a is waiting for.
func (s *scan) isOvertaken(a *books.Ask) bool {
	next := s.next
	if !s.deservesBefore(a, next) {
		return false
	}
	size, taken := a.Shape.Size, next.Shape.Size.Vector
	hasQuota := true
	for bound := range a.Bounds() {
		charge := bound.Charge(a)
		if books.FitsBeside(charge, taken.Get, bound.Room) {
			continue
		}
		if bound.Counts(next) && charge.Overlaps(taken) {
			return true
		}
		hasQuota = hasQuota && len(lackUnder(bound, charge, charge)) == 0
	}
	reach := a.Reach()
	return hasQuota && slices.ContainsFunc(s.nodes, func(p books.Placement) bool {
		return p.Node.CouldServe(a) && p.Ask.Size.Overlaps(size.Vector) && (size.Parts != nil || leavesShort(p, size.Vector) || reach.IsConfined() && p.Node.HasPools())
	})
}

func (s *scan) overridesAnOwner(a *books.Ask) bool {
	for bound := range a.Bounds() {
		if k := s.books.Bookings.KeeperOf(bound, a); k != nil && takesOver(a, k.Owner) {
			return true
		}
	}
	return slices.ContainsFunc(s.books.Bookings.OnNodes.Items, func(k *books.Booking) bool {
		return takesOver(a, k.Owner) &&
			slices.ContainsFunc(k.Stakes.Items, func(stake *books.Stake) bool { return stake.Node.CouldUse(a.Shape.Size) })
	})
}

// confirmFirstOnNodes makes sure that the owners who keep a gang from booking could
// themselves use the node that next is about to take. They may never have been tried there.
func (s *scan) confirmFirstOnNodes(r *request) bool {
	n := s.nodes[0].Node
	for _, owner := range r.firstOnNodes() {
		k := owner.Booking()
		if k == nil || k.Upkeep.Accepted.Has(n.Slot) {
			continue
		}
		for _, part := range owner.Shape.Size.EachPart {
			if n.CouldUse(part.Size) && !s.accepts(owner, part, n) {
				return false
			}
		}
		k.Upkeep.Accepted.Add(n.Slot)
	}
	return true
}
