package calendar

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/line"
)

// maxPatience spaces the looks at a booking whose time has come, and whose room has not.
const maxPatience = 24 * time.Hour

// Revise plans one booking again whose ground has shifted, and reports whether there was one.
func (c *Calendar) Revise() bool {
	bookings := &c.books.Bookings
	if c.credit, c.earned = min(c.credit+c.earned, maxCredit), 0; bookings.Owned.Len() == 0 {
		return false
	}
	if bookings.AnyStirred() {
		c.followWork()
	}
	if k := takeLast(&bookings.Due); k != nil {
		c.revise(k)
		return true
	}
	if k := takeLast(&bookings.Loosened); k != nil {
		if !c.mayBook(k.Owner) || k.ReachHasChanged() || k.Stakes.Len() == 0 && (c.credit >= k.Upkeep.Cost || c.books.Gate.Admits(k.Owner)) {
			c.revise(k)
		}
		return true
	}
	// Any work that ends may let a gang start sooner on other nodes. A plain ask takes
	// such room when it comes, and is revised only when its own node changes.
	for c.stale = min(c.stale, bookings.OnNodes.Len()); c.stale > 0; {
		k := bookings.OnNodes.Items[c.turn%bookings.OnNodes.Len()]
		revisable := c.mayBook(k.Owner)
		if slices.ContainsFunc(k.Upkeep.Unsampled, k.Crowds) {
			c.stale, c.turn = c.stale-1, c.turn+1 // what will end under that limit matters now
			c.revise(k)
			return true
		}
		if revisable && c.isSteady(k) {
			c.stale, c.turn = c.stale-1, c.turn+1
			continue
		}
		if revisable && k.Exclusive && (c.credit < k.Upkeep.Cost || !c.planMatters(k)) {
			break
		}
		if c.stale, c.turn = c.stale-1, c.turn+1; k.Exclusive || !revisable {
			c.revise(k)
			return true
		}
	}
	return false
}

// planMatters reports whether a better plan could change a decision: some work could run
// if nobody had a booking, or some could be evicted.
func (c *Calendar) planMatters(k *books.Booking) bool {
	b := c.books
	for bound := range k.Owner.Bounds() {
		if k.Crowds(bound) {
			return true // its part of that limit may hide work from the search below
		}
	}
	// Nor does that search find work that reserved room serves, or that a spent budget sends last.
	return b.Running.Overdue.Len() > 0 || b.Pools.Count > 0 || b.Budgets.RunningLast > 0 || nil != c.line.First(b.Queues.Root, line.Goal{Admits: func(q *books.Queue, d demand.Demand) bool {
		return !b.Gate.Check(&books.Request{Demand: d, Queue: q, Waived: books.Booked}).Refused() && b.Nodes.HasRoom(d.Size)
	}})
}

func takeLast(bookings *collections.Roster[*books.Booking]) (k *books.Booking) {
	if last := bookings.Len() - 1; last >= 0 {
		k = bookings.Items[last]
		bookings.Remove(k)
	}
	return k
}

func (c *Calendar) revise(k *books.Booking) {
	a := k.Owner
	r := request{Calendar: c, ask: a, exclusive: k.Exclusive, upgrade: k.Stakes.Len() == 0}
	if !c.mayBook(a) {
		c.books.Bookings.End(k)
	} else if !r.run() && a.Booking() == k {
		// Without the mark it would be tried again at once. But what is withheld changes with
		// any work that begins or ends, and no epoch tells of that.
		if c.books.Bookings.End(k); !r.hopeless {
			a.Edit().Unbookable.Epoch = c.epoch()
		}
	}
}

// keep follows a plan that has been committed.
func (c *Calendar) keep(k *books.Booking, isNew bool, cost int) {
	b, upkeep := c.books, &k.Upkeep
	upkeep.Cost, c.mayBeReady = cost, true
	for _, stake := range k.Stakes.Items {
		upkeep.Accepted.Add(stake.Node.Slot)
	}
	if isNew {
		upkeep.LookedAt = b.Env.Now
		c.churn.note(b.Env, k.Owner)
	}
	c.wakeBehind(k)
	if isNew && k.Owner.Spec.Placeholder {
		b.Gangs.AtFront.Add(k.Owner.App)
	}
	// By a second after the start, what was to end has ended or is overdue.
	switch {
	case k.Start > b.Env.Now+1:
		upkeep.Patience = time.Second
	case upkeep.Timer.Armed() && upkeep.Timer.At <= b.Env.Now.Add(upkeep.Patience):
		return
	default:
		upkeep.Patience = max(time.Second, min(2*upkeep.Patience, maxPatience))
	}
	b.Env.Timeouts.Arm(&upkeep.Timer, max(k.Start, b.Env.Now).Add(upkeep.Patience), func() { b.Bookings.Due.Add(k) })
}

// wakeBehind follows a new plan, which may keep less of a limit from the owners that wait for it.
func (c *Calendar) wakeBehind(k *books.Booking) {
	bookings := &c.books.Bookings
	for bound := range k.Owner.Bounds() {
		for other := range bookings.Under(bound) {
			if other != k && other.Stakes.Len() == 0 && c.books.CanRun(other.Owner) {
				bookings.Loosened.Add(other)
			}
		}
	}
}

// Ready returns the owner of a booking that has its room and quota now, or nil.
func (c *Calendar) Ready() (ready *books.Ask) {
	b := c.books
	c.revisesFirst = c.revisesFirst && b.Bookings.Due.Len() > 0
	if b.Bookings.Owned.Len() == 0 || c.revisesFirst || !c.mayBeReady && c.readyAt == b.Nodes.Index.Gains {
		return nil
	}
	for _, bookings := range [...][]*books.Booking{b.Bookings.OnNodes.Items, b.Bookings.Loosened.Items} {
		for _, k := range bookings {
			if a := k.Owner; (ready == nil || a.Precedes(ready)) && !a.App.IsHalted() && b.CanRun(a) {
				ready = a
			}
		}
	}
	c.mayBeReady, c.readyAt = ready != nil, b.Nodes.Index.Gains
	return ready
}
