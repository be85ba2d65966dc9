package reference

import (
	"cmp"
	"slices"
)

// bound is a queue's max, or a user's or group's limit.
type bound struct {
	max    bounds
	used   amounts
	covers func(*app) bool
	// isFirstFor reports whether it is an application's narrowest bound.
	isFirstFor func(*app) bool
	queue      *queue // nil for a limit
}

// quotaRules say whether the limits of queues, users and groups let work start.
type quotaRules struct {
	m *model
}

func (rs *quotaRules) boundsOn(p *app) (all []bound) {
	for q := p.queue; q != nil; q = q.parent {
		if q.max.isSet() {
			all = append(all, bound{q.max, q.consumed().plus(q.claimed), func(p *app) bool { return p.queue.within(q) }, func(p *app) bool {
				below := p.queue
				for below != q && !below.max.isSet() {
					below = below.parent
				}
				return below == q && len(p.limits) == 0
			}, q})
		}
	}
	for _, l := range p.limits {
		if u := rs.usageOf(l); l.max.isSet() {
			all = append(all, bound{l.max, u.used.plus(u.claimed), l.covers, func(p *app) bool { return len(p.limits) == 1 }, nil})
		}
	}
	return all
}

// confinement returns an ask's total in the resources of which reservations leave too little
// of some max, and the narrowest queue with such a max.
func (rs *quotaRules) confinement(a *ask) (confined amounts, by *queue) {
	size := a.whole().size
	for q := a.app.queue; q != nil && len(rs.m.reservations) > 0; q = q.parent {
		var reserved amounts
		for _, r := range rs.m.reservations {
			if r.node != nil && r.queue.within(q) && (r.parent == nil || !r.parent.queue.within(q)) {
				reserved = reserved.plus(r.amount)
			}
		}
		for i := range size {
			if q.max.names[i] && size[i] > 0 && reserved[i] > 0 && size[i]+reserved[i] > q.max.amounts[i] {
				confined[i], by = size[i], cmp.Or(by, q)
			}
		}
	}
	return confined, by
}

// charge is what an ask takes of a bound, which leaves out what it must find in reserved room.
func (rs *quotaRules) charge(a *ask, b bound) amounts {
	if confined, by := rs.confinement(a); by != nil && b.queue != nil && by.within(b.queue) {
		return a.whole().size.beyond(confined)
	}
	return a.whole().size
}

// fitTogether reports whether every max, limit and slot above a would admit it
// after all the others.
func (rs *quotaRules) fitTogether(a *ask, others []*ask) bool {
	admits := func(limit bounds, used amounts, running, maxApps int, covers func(*app) bool) bool {
		var starting []*app
		for _, b := range others {
			if b == a || !covers(b.app) {
				continue
			}
			if used = used.plus(b.size); b.app != a.app && !b.app.hasSlot() && !slices.Contains(starting, b.app) {
				starting = append(starting, b.app)
			}
		}
		return limit.admits(a.size, used) && (a.app.hasSlot() || !isFull(running+len(starting), maxApps))
	}
	for q := a.app.queue; q != nil; q = q.parent {
		if !admits(q.max, q.consumed().plus(q.claimed), q.running, q.maxApps, func(p *app) bool { return p.queue.within(q) }) {
			return false
		}
	}
	return !slices.ContainsFunc(a.app.limits, func(l *limit) bool {
		u := rs.usageOf(l)
		return !admits(l.max, u.used.plus(u.claimed), u.running, l.maxApps, l.covers)
	})
}

// allFit is fitTogether for every member of a gang that is known.
func (rs *quotaRules) allFit(a *ask, others []*ask) bool {
	return (!a.Placeholder || a.app.isKnown()) && find(a.members(), func(b *ask) bool { return !rs.fitTogether(b, others) }) == nil
}

// load is what counts against a limit.
type load struct {
	used, claimed amounts
	running       int
}

func (rs *quotaRules) usageOf(l *limit) (u load) {
	for _, p := range rs.m.apps {
		if !l.covers(p) {
			continue
		}
		if u.used, u.claimed = u.used.plus(p.used()), u.claimed.plus(p.claimed); p.hasSlot() {
			u.running++
		}
	}
	return u
}

func isFull(running, maxApps int) bool { return maxApps > 0 && running >= maxApps }

func (rs *quotaRules) canHaveSlot(p *app) bool {
	if p.hasSlot() {
		return true
	}
	for q := p.queue; q != nil; q = q.parent {
		if isFull(q.running, q.maxApps) {
			return false
		}
	}
	return !slices.ContainsFunc(p.limits, func(l *limit) bool { return isFull(rs.usageOf(l).running, l.maxApps) })
}

// withinLimits tests user and group limits. Claims count unless the ask has one.
func (rs *quotaRules) withinLimits(a *ask, hasClaim bool) bool {
	return !slices.ContainsFunc(a.app.limits, func(l *limit) bool {
		u := rs.usageOf(l)
		if !hasClaim {
			u.used = u.used.plus(u.claimed)
		}
		return !l.max.admits(a.size, u.used)
	})
}

// queueBlocking returns the first queue whose max, or else what it withholds,
// refuses the ask. On a node, what the ask would draw from a queue's reservation
// is counted already from that queue up. With no node, nothing is drawn.
func (rs *quotaRules) queueBlocking(a *ask, n *node, hasClaim bool) (blocking *queue, byMax bool) {
	size, charge := a.size, a.size
	for q := a.app.queue; q != nil; q = q.parent {
		if r := rs.m.reservationOf(q, n); r != nil {
			size, charge = size.beyond(r.idle), charge.beyond(r.idle)
		}
		counted := q.consumed()
		if !hasClaim {
			counted = counted.plus(q.claimed)
		}
		if !q.max.admits(size, counted) {
			return q, true
		}
		charge = charge.beyond(q.withheld.minus(q.childrenWithhold))
		for r, withheld := range q.withheld {
			room, limited := q.max.amounts[r]-counted[r], q.max.names[r]
			if q.parent == nil {
				room, limited = rs.m.spare[r], a.RequiredNode == ""
			}
			if blocking == nil && !hasClaim && limited && withheld > 0 && charge[r] > max(0, room-withheld) {
				blocking = q
			}
		}
	}
	return blocking, false
}

func (rs *quotaRules) hasQuota(a *ask, n *node, hasClaim bool) bool {
	q, _ := rs.queueBlocking(a, n, hasClaim)
	return q == nil && rs.withinLimits(a, hasClaim)
}

// mayStart tests all but quota and nodes.
func (rs *quotaRules) mayStart(a *ask) bool {
	return !rs.m.isHalted(a.app) && !rs.m.awaitsSwap(a) && rs.canHaveSlot(a.app) && rs.originatorsFull(a) == nil && rs.withinBudgets(a)
}

// originatorsFull returns a queue whose originators would exceed their share with this one.
func (rs *quotaRules) originatorsFull(a *ask) *queue {
	for q := a.app.queue; q != nil && a.Originator && !a.Placeholder && a.hold == noHold; q = q.parent {
		for r, whole := range rs.m.total {
			for above := q; above != nil; above = above.parent {
				if above.max.names[r] {
					whole = min(whole, above.max.amounts[r])
				}
			}
			if share := q.policy.OriginatorShare; share < 1 && q.originators > 0 && a.size[r] > 0 && float64(q.originated[r]+a.size[r]) > share*float64(whole) {
				return q
			}
		}
	}
	return nil
}
