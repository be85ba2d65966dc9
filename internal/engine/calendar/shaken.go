package calendar

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Most work that begins or ends has no bearing on a gang's booking: its node is not booked,
// and would not have room for a member by the booked start anyway. Planning again then
// finds the same plan, at the cost of a look at all the work in reach.

// noteSteady follows a plan, and says until when time alone cannot outdate it. A plan that
// waits for a limit, or counts on an estimate, is never taken to stand.
func (c *Calendar) noteSteady(k *books.Booking, waitsForLimit bool) {
	b, upkeep := c.books, &k.Upkeep
	upkeep.SteadyUntil, upkeep.Epoch = 0, c.epoch()
	if !k.Exclusive || waitsForLimit || b.Pools.Count > 0 {
		return
	}
	until := k.Start
	for _, stake := range k.Stakes.Items {
		for _, a := range stake.Node.Work {
			if end := b.ExpectedEnd(a); end > k.Start {
				continue
			} else if until = min(until, end); !b.EndIsSure(a) {
				return
			}
		}
	}
	upkeep.SteadyUntil = until
}

// isSteady reports whether planning a booking again would change nothing.
func (c *Calendar) isSteady(k *books.Booking) bool {
	return c.books.Env.Now < k.Upkeep.SteadyUntil && k.Upkeep.Epoch == c.epoch()
}

// followWork unsteadies the bookings on which the work that has begun or ended bears.
func (c *Calendar) followWork() {
	bookings := &c.books.Bookings
	stirred, all := bookings.TakeStirred()
	for _, k := range bookings.OnNodes.Items {
		if k.Upkeep.SteadyUntil > 0 && (!all || slices.ContainsFunc(stirred, func(n *books.Node) bool { return c.bearsOn(k, n) })) {
			k.Upkeep.SteadyUntil = 0
		}
	}
}

func (c *Calendar) bearsOn(k *books.Booking, n *books.Node) bool {
	if stake := n.Booked(); stake != nil && stake.Booking == k {
		return true
	}
	if !n.CouldUse(k.Owner.Shape.Size) {
		return false
	}
	var freed resource.Sum
	for _, a := range n.Work {
		if c.books.ExpectedEnd(a) <= k.Start {
			freed.Add(a.Size.Vector)
		}
	}
	c.books.Env.Stats.NodeChecks += uint64(len(n.Work))
	for _, part := range k.Owner.Shape.Size.EachPart {
		if !slices.ContainsFunc(part.Size.Vector, func(e resource.Entry) bool { return e.Amount > resource.Add(n.Room(e.ID), freed.Get(e.ID)) }) {
			return true
		}
	}
	return false
}
