package calendar

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/resource"
)

// request is one attempt to book for an ask that is in line.
type request struct {
	*Calendar
	ask       *books.Ask
	exclusive bool
	// ahead are asks without a booking whose nodes an exclusive one must leave alone.
	ahead []*books.Ask
	// upgrade says that it has waited for its quota with a booking, and now needs nodes.
	upgrade bool
	// hopeless is set by run, if withheld guarantees leave the ask too little.
	hopeless bool
}

// mayDisplace reports whether the ask has the better claim to another's booking. Against
// another queue, to be due sooner under shortest is not enough: new short work always is.
func (r *request) mayDisplace(k *books.Booking) bool {
	a, owner := r.ask, k.Owner
	return owner != a && a.Precedes(owner) && (a.IsRemainder() || a.Overrides(owner) || r.upgrade || r.exclusive && !k.Exclusive && a.OlderThan(owner))
}

// takesOver reports whether an ask would take another's booking, whatever kind either had.
func takesOver(a, other *books.Ask) bool { return a.Overrides(other) && a.Precedes(other) }

// firstOnNodes returns the asks whose nodes an exclusive booking must leave alone. One
// booking to a node pool keeps the most room open to backfill.
func (r *request) firstOnNodes() (first []*books.Ask) {
	if !r.exclusive {
		return nil
	}
	for _, k := range r.books.Bookings.OnNodes.Items {
		if k.Exclusive && k.Owner != r.ask && !r.mayDisplace(k) {
			first = append(first, k.Owner)
		}
	}
	for _, other := range r.ahead {
		if !takesOver(r.ask, other) {
			first = append(first, other)
		}
	}
	return first
}

// shadows reports whether work of one size could use every node that another could.
func shadows(first, later *demand.Size) bool {
	for _, part := range later.EachPart {
		shadowed := false
		for _, own := range first.EachPart {
			shadowed = shadowed || (own.Size.Class == nil || own.Size.Class == part.Size.Class) && own.Size.FitsIn(part.Size.Vector)
		}
		if !shadowed {
			return false
		}
	}
	return true
}

// run plans the booking and proposes it. It reports false if the ask can have none. If
// predicates refuse a node, the ask gets a class in place of a booking, and run reports
// true: the next attempt will know better.
func (r *request) run() bool {
	b, a, k := r.books, r.ask, r.ask.Booking()
	limits := measureLimits(b, a, r.mayDisplace)
	plan := &books.Promise{Start: limits.start, Exclusive: r.exclusive}
	r.planner.cost, r.credit = 0, max(0, r.credit-limits.cost())
	hadNodes := k != nil && k.Stakes.Len() > 0
	switch {
	case limits.hopeless:
		r.hopeless, a.Edit().Unbookable = true, books.Unbookable{Cost: limits.cost(), Alone: true}
		if a.Spec.Placeholder {
			b.Gangs.AtFront.Add(a.App)
		}
		return false
	case limits.start > b.Env.Now && !hadNodes:
		// The nodes stay open to other queues until it has the quota to use them.
		if k == nil && limits.taken {
			return false
		} else if k == nil && !r.anyNodeAccepts() {
			return true
		}
	case !r.planNodes(plan):
		// If it has waited for its quota, only bookings that precede it can be in the way. Its
		// turn will come, and the quota is not left idle until then.
		return false
	case hadNodes && len(a.Shape.Size.Parts) > 1 && plan.Start > k.Start && limits.start <= k.Start && r.stillHolds(k):
		plan.Start, plan.Needs = k.Start, nil
		for _, stake := range k.Stakes.Items {
			plan.Needs = append(plan.Needs, books.NodeNeed{Node: stake.Node, Need: stake.Need, Members: stake.Members})
		}
	case !r.confirm(plan):
		return true
	}
	plan.Quotas = limits.needsBy(plan.Start)
	plan.Firm = k != nil && losesTrust(b, k, plan)
	proposal := books.Proposal{Book: books.Book{Owner: a, Promise: plan, Displaced: r.displaced(plan, limits)}}
	if plan.Start <= b.Env.Now && len(plan.Needs) > 0 && b.Running.Overdue.Len() > 0 {
		r.cutShort(&proposal)
	}
	if !r.commit(proposal) {
		return false
	}
	a.Booking().Upkeep.Unsampled = limits.unsampled
	r.keep(a.Booking(), k == nil, r.planner.cost+limits.cost())
	r.noteSteady(a.Booking(), len(limits.short) > 0)
	return true
}

func (r *request) planNodes(plan *books.Promise) (found bool) {
	a, size := r.ask, r.ask.Shape.Size
	first, alone := r.firstOnNodes(), true
	if k := a.Booking(); (k == nil || k.Stakes.Len() == 0) && slices.ContainsFunc(first, func(other *books.Ask) bool { return shadows(other.Shape.Size, size) }) {
		alone = false
	} else {
		plan.Start, found = r.planner.planNodes(a, plan.Start, func(n *books.Node) bool {
			stake := n.Booked()
			open := stake != nil && stake.Booking.Owner == a || (stake == nil || r.mayDisplace(stake.Booking)) &&
				!slices.ContainsFunc(first, func(other *books.Ask) bool { return n.CouldUse(other.Shape.Size) })
			alone = alone && open
			return open
		})
	}
	r.credit = max(0, r.credit-r.planner.cost)
	if found {
		plan.Needs, a.Edit().Unbookable = r.planner.needs(), books.Unbookable{}
		return true
	}
	// Others can get out of the way at any time, so only credit spaces the next attempts then.
	if a.Edit().Unbookable = (books.Unbookable{Cost: r.planner.cost, Alone: alone}); alone {
		a.Edit().Unbookable.Epoch = r.epoch()
	}
	if alone && a.Spec.Placeholder {
		r.books.Gangs.AtFront.Add(a.App)
	}
	return false
}

// confirm asks the predicates about the nodes that are new to the booking.
func (r *request) confirm(plan *books.Promise) bool {
	k := r.ask.Booking()
	for _, need := range plan.Needs {
		if k != nil && k.Upkeep.Accepted.Has(need.Node.Slot) {
			continue
		}
		for i, part := range r.ask.Shape.Size.EachPart {
			if need.Members[i] > 0 && !r.accepts(r.ask, part, need.Node) {
				return false
			}
		}
	}
	return true
}

// anyNodeAccepts keeps an ask that every node refuses from booking its quota.
func (r *request) anyNodeAccepts() bool {
	for _, part := range r.ask.Shape.Size.EachPart {
		i := slices.IndexFunc(r.books.Nodes.BySlot, func(n *books.Node) bool { return n != nil && n.CouldUse(part.Size) })
		if i >= 0 && !r.accepts(r.ask, part, r.books.Nodes.BySlot[i]) {
			return false
		}
	}
	return true
}

// accepts asks whether one part of an ask or gang could run on a node, however full. A
// refusal bars its class from the node, and ends its booking: the plan behind that is outdated.
func (c *Calendar) accepts(lead *books.Ask, part demand.Part, n *books.Node) bool {
	t := c.finder.Try(lead.MemberOf(part))
	passed := t.Passes(n, false)
	if !passed {
		t.ClassifyGroup(lead.Members())
		if k := lead.Booking(); k != nil {
			c.books.Bookings.End(k)
		}
	}
	return passed
}

// stillHolds reports whether a booking on nodes can be met as it stands. The packing of
// several parts is greedy, and need not find again what it found before.
func (r *request) stillHolds(k *books.Booking) bool {
	var total resource.Sum
	leaf, reach := k.Owner.App.Queue, k.Owner.Reach()
	for _, stake := range k.Stakes.Items {
		n := stake.Node
		lack := reach.LackOn(n, stake.Need.Minus(n.ReservedFor(leaf)))
		for _, a := range n.Work {
			if r.books.ExpectedEnd(a) <= k.Start {
				lack = lack.Minus(reach.FreedBy(a))
			}
		}
		for i, part := range k.Owner.Shape.Size.EachPart {
			if stake.Members[i] > 0 && k.Owner.MemberOf(part).IsBarredFrom(n) {
				return false
			}
		}
		if total.Add(stake.Need); len(n.Stakes) > 1 || !n.CouldServe(k.Owner) || len(lack) > 0 || !k.Owner.MayShare(n, k.Stakes.Items[0].Node) {
			return false
		}
	}
	return k.Start > r.books.Env.Now && total.Covers(k.Owner.Shape.Size.Vector)
}

// displaced returns the bookings that must end for the plan to stand.
func (r *request) displaced(plan *books.Promise, limits *limits) []*books.Booking {
	b, a := r.books, r.ask
	var ended collections.Roster[*books.Booking]
	for _, need := range plan.Needs {
		if stake := need.Node.Booked(); stake != nil && stake.Booking.Owner != a {
			ended.Add(stake.Booking)
		}
	}
	for _, k := range b.Bookings.OnNodes.Items {
		if r.exclusive && k.Exclusive && r.mayDisplace(k) &&
			slices.ContainsFunc(plan.Needs, func(need books.NodeNeed) bool { return need.Node.CouldUse(k.Owner.Shape.Size) }) {
			ended.Add(k)
		}
	}
	for _, under := range limits.bounds {
		for k := range b.Bookings.Under(under.Bound) {
			if takesOver(a, k.Owner) && (slices.Contains(limits.short, under.Bound) || b.Bookings.KeeperOf(under.Bound, a) != nil) {
				ended.Add(k)
			}
		}
	}
	if a.Booking() == nil && !r.exclusive && len(plan.Needs) > 0 && ended.Len() == 0 && !r.hasPlaceForPlain() {
		if i := slices.IndexFunc(b.Bookings.OnNodes.Items, func(k *books.Booking) bool { return !k.Exclusive && r.mayDisplace(k) }); i >= 0 {
			ended.Add(b.Bookings.OnNodes.Items[i])
		}
	}
	return ended.Items
}

func (c *Calendar) hasPlaceForPlain() bool {
	plain := 0
	for _, k := range c.books.Bookings.OnNodes.Items {
		if !k.Exclusive {
			plain++
		}
	}
	return plain < min(max(1, len(c.books.Nodes.ByID)/nodesPerBooking), maxPlainBookings)
}
