package reference

import (
	"slices"
)

// The rules for a gang that preempts. Which resources are contended differs from node to
// node, so only what is short under a max is sure to be.

var gangPreempted = newMilestone("work evicted for a gang of several")

func (rs *victimRules) gangHuntFor(members []*ask) *hunt {
	// The member of lowest priority sets the bar for victims.
	lowest := slices.MinFunc(members, func(a, b *ask) int { return int(a.Priority - b.Priority) })
	h := &hunt{ask: lowest, members: members, size: sizeOf(members), guarantor: guarantorOf(lowest.app.queue)}
	for q := lowest.app.queue; q != nil; q = q.parent {
		lack := lackIn(q, h.size)
		if h.short = h.short.atLeast(lack); h.scope == nil && (!lack.isZero() || q.policy.PreemptionFence || q.parent == nil) {
			h.scope = q
		}
	}
	for r := range h.size {
		contended := h.short
		contended[r] = max(contended[r], h.size[r])
		h.owed = h.owed || h.size[r] > 0 && isOwed(h.guarantor, h.size, contended)
	}
	h.owedAll = isOwed(h.guarantor, h.size, amounts{})
	return h
}

// checkGangHunt requires that every member can run once the victims have gone.
func (c *evictionChecks) checkGangHunt(h *hunt) {
	c.m.tally()
	c.log.reachIf(len(h.victims) > 0, gangPreempted)
	if h.ask.requiresRack() {
		c.log.reachIf(len(h.victims) > 0, preemptedForRack)
		expect(find(h.members, func(a *ask) bool { return a.held.rack != h.ask.held.rack }) == nil, "the gang of %s preempted in more than one rack", h.ask.Key)
	}
	isShort := func() bool {
		for q := h.ask.app.queue; q != nil; q = q.parent {
			if q.remains().plus(q.claimed).beyond(q.max.amounts).overlaps(namedPart(h.size, q.max)) {
				return true
			}
		}
		return slices.ContainsFunc(h.members, func(a *ask) bool { return !lackOn(a.held, a.size, a.held.claimed.minus(a.size)).isZero() })
	}
	expect(!isShort(), "the gang of %s still lacks room or quota after its preemption", h.ask.Key)
	for _, a := range h.members {
		expect(c.room.passes(a, a.held, filter(c.m.asks, (*ask).freesRoom)...), "%s preempted on %s, which predicates refuse", a.Key, a.held.id)
	}
	// A victim for one member's room can be made needless by one for the quota, or by
	// placeholders that go for another member's.
	if h.short.isZero() && !c.m.withholds() && !slices.ContainsFunc(slices.Concat(h.members, h.victims), func(a *ask) bool {
		return a.loner || a.Placeholder && a.stage == allocated
	}) {
		c.checkNoneNeedless(h, isShort)
	}
}

func namedPart(size amounts, limit bounds) (part amounts) {
	for r, named := range limit.names {
		if named {
			part[r] = size[r]
		}
	}
	return part
}
