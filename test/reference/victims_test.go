package reference

import (
	"math"
	"slices"
)

// The rules for the choice among possible victims. The best set is hard to find, so
// the model names sets that plainly would do, and none of them may be better.

// huntWindow is how many nodes are compared for a preemption.
const huntWindow = 64

var (
	preemptedAmongMany = newMilestone("preemption among more than 64 nodes")
	severalVictims     = newMilestone("preemption with several victims")
	protectedSpared    = newMilestone("preemption that spared protected work which would have done")
	protectedEvicted   = newMilestone("preemption that had to take protected work")
	higherSpared       = newMilestone("preemption that spared work of higher priority on another node")
	gangSpared         = newMilestone("preemption that spared a gang which would have done")
	olderSpared        = newMilestone("preemption that spared older work which would have done")
)

// protection is 0 for ordinary work, and higher for what is to be taken later.
func protection(victims ...*ask) (highest int) {
	for _, a := range victims {
		rank := 0
		if !a.Preemptible {
			rank += 2
		}
		if a.Originator {
			rank++
		}
		highest = max(highest, rank)
	}
	return highest
}

// toll measures the victims of an ask: their worst protection, margin of priority and own
// priority, then the allocations lost at that grade, and then all that are lost. The model
// does not follow when a gang is whole again. With hopeful, one that was ever broken still is.
func toll(a *ask, victims []*ask, hopeful bool) []int64 {
	worst, lostWorst, lost := []int64{-1, 0, 0}, int64(0), int64(0)
	var gangs []*app
	for _, v := range victims {
		grade, loss := []int64{int64(protection(v)), priorityAgainst(v, a) - priorityAgainst(a, v), int64(v.Priority)}, int64(1)
		switch {
		case v.TaskGroup == "":
		case hopeful && v.app.broken:
			grade[1] = math.MinInt64
		case hopeful && slices.Contains(gangs, v.app):
			loss = 0
		default:
			loss, gangs = int64(v.app.allocations), append(gangs, v.app)
		}
		switch lost += loss; slices.Compare(grade, worst) {
		case 1:
			worst, lostWorst = grade, loss
		case 0:
			lostWorst += loss
		}
	}
	return append(worst, lostWorst, lost)
}

// isBetter reports whether a rival set of victims is surely better than the chosen one.
func isBetter(a *ask, rival, chosen []*ask) bool {
	order := slices.Compare(toll(a, rival, false), toll(a, chosen, true))
	if order != 0 || len(rival) != 1 || len(chosen) != 1 || rival[0].node != chosen[0].node || rival[0].TaskGroup+chosen[0].TaskGroup != "" {
		return order < 0
	}
	return rival[0] != chosen[0] && isOlder(chosen[0], rival[0])
}

// prefers puts disruption budgets before all else. Among sets that break one, it makes no claim.
func (h *hunt) prefers(rival []*ask) bool {
	return h.breaches(rival) == 0 && (h.breaches(h.victims) > 0 || isBetter(h.ask, rival, h.victims))
}

// mayClaimRackOf keeps the claims of asks that must share a rack in one.
func (rs *victimRules) mayClaimRackOf(a *ask, n *node) bool {
	return !a.requiresRack() || find(rs.m.asksOf(a.app), func(b *ask) bool { return b.hold == claim && b.requiresRack() && b.held.rack != n.rack }) == nil
}

// plainVictims lists sets of work on n whose room would let a run: each single victim,
// and the best of all that no guarantee covers. They are from its own queue, or else from others.
func (rs *victimRules) plainVictims(a *ask, n *node, ownQueue bool) (sets [][]*ask) {
	if n.drained || !n.claimed.isZero() || !rs.room.passes(a, n) || !rs.mayClaimRackOf(a, n) || rs.m.withholds() {
		return nil
	}
	h := rs.huntFor(a, n)
	if h.short.isZero() || !ownQueue && !h.owed {
		return nil
	}
	for q := a.app.queue; !ownQueue && q.within(h.guarantor); q = q.parent {
		if !q.max.admits(a.size, q.consumed().plus(q.claimed)) {
			return nil
		}
	}
	var unguarded []*ask
	for _, victim := range rs.m.asks {
		if victim.node != n || !canGoAlone(victim) || (victim.app.queue == a.app.queue) != ownQueue || rs.objection(h, victim) != "" {
			continue
		}
		guarded, isOver := false, true
		for q := victim.app.queue; !ownQueue && !h.guarantor.within(q); q = q.parent {
			if q.guaranteed.isSet() {
				// Only a resource that one side is guaranteed can show that the queue is over.
				named := q.guaranteed.atLeast(h.guarantor.guaranteed.amounts)
				guarded, isOver = true, isOver && q.remains().beyond(q.guaranteed.amounts).atMost(named).overlaps(a.size)
			}
		}
		if isOver && h.short.fitsIn(victim.size) {
			sets = append(sets, []*ask{victim})
		} else if !guarded {
			unguarded = append(unguarded, victim)
		}
	}
	slices.SortStableFunc(unguarded, func(x, y *ask) int { return slices.Compare(toll(a, []*ask{x}, false), toll(a, []*ask{y}, false)) })
	for count := range len(unguarded) + 1 {
		if !h.short.fitsIn(sizeOf(unguarded[:count])) {
			continue
		}
		// Any of the same grade as the last might have been taken in its place.
		worst := toll(a, unguarded[:count], false)[:3]
		return append(sets, filter(unguarded, func(v *ask) bool { return slices.Compare(toll(a, []*ask{v}, false)[:3], worst) <= 0 }))
	}
	return sets
}

func sizeOf(asks []*ask) (sum amounts) {
	for _, a := range asks {
		sum = sum.plus(a.size)
	}
	return sum
}

// missedVictims returns work whose room would let a waiting ask run.
func (rs *victimRules) missedVictims(a *ask) []*ask {
	if a.hold != noHold || a.preemptions > 1 || a.Placeholder || !rs.mayPreempt(a) || !rs.quota.mayStart(a) {
		return nil
	}
	for _, n := range rs.m.nodes {
		if sets := slices.Concat(rs.plainVictims(a, n, false), rs.plainVictims(a, n, true)); sets != nil {
			return sets[0]
		}
	}
	return nil
}

// rivalsOf runs before the first victim is named. It leaves out a hunt for quota,
// whose victims come from a sample of all nodes.
func (rs *victimRules) rivalsOf(h *hunt) (sets [][]*ask) {
	for q := h.ask.app.queue; q != nil; q = q.parent {
		if !lackIn(q, h.ask.size).isZero() {
			return nil
		}
	}
	for _, n := range rs.m.nodes {
		// A hunt that predicates hold up, or that has many nodes to see, outlasts changes.
		if n == h.node || rs.m.mostNodes <= huntWindow && !h.ask.doubted {
			sets = slices.Concat(sets, rs.plainVictims(h.ask, n, false), rs.plainVictims(h.ask, n, true))
		}
	}
	return sets
}

func (c *evictionChecks) checkPreference(h *hunt) {
	a := h.ask
	if len(h.victims) == 0 || slices.ContainsFunc(h.victims, func(v *ask) bool { return v.Placeholder }) {
		return
	}
	c.log.reachIf(len(h.victims) > 1, severalVictims)
	c.log.reachIf(protection(h.victims...) > 0, protectedEvicted)
	first := h.victims[0]
	for _, rival := range h.rivals {
		// Other queues give back what is guaranteed before the ask's own gives anything.
		switch isOwn := func(v *ask) bool { return v.app.queue == a.app.queue }; {
		case isOwn(rival[0]) && !isOwn(first):
			continue
		case isOwn(first) && !isOwn(rival[0]) && !a.doubted, isOwn(first) == isOwn(rival[0]) && h.prefers(rival):
			failf("%s evicted %s, but should prefer %s", a.Key, keys(h.victims), keys(rival))
		}
		c.log.reachIf(h.breaches(rival) > h.breaches(h.victims) && isBetter(a, rival, h.victims), budgetSpared)
		c.log.reachIf(protection(rival...) > protection(h.victims...), protectedSpared)
		if len(rival) == 1 && len(h.victims) == 1 && rival[0] != first && protection(rival...) == protection(first) {
			c.log.reachIf(rival[0].node == h.node && rival[0].Priority == first.Priority, olderSpared)
			c.log.reachIf(rival[0].node != h.node && rival[0].Priority > first.Priority, higherSpared)
			c.log.reachIf(rival[0].TaskGroup != "" && first.TaskGroup == "", gangSpared)
		}
	}
}

func (c *evictionChecks) checkRequiredPreference(a, victim *ask, lack amounts) {
	ordinary := filter(c.m.asks, func(b *ask) bool {
		return b.node == victim.node && canGoAlone(b) && b.Priority <= a.Priority && protection(b) == 0 && b.budgets == nil
	})
	expect(a.loner || protection(victim) == 0 && !victim.breached || !lack.fitsIn(sizeOf(ordinary)), "%s evicted %s, but ordinary work would clear its node", a.Key, victim.Key)
}

func (c *evictionChecks) checkShedPreference(victim *ask) {
	ordinary := find(c.m.asks, func(b *ask) bool {
		return canGoAlone(b) && b.app.queue == victim.app.queue && b.size == victim.size && protection(b) == 0 && b.budgets == nil
	})
	expect(ordinary == nil || protection(victim) == 0 && !victim.breached, "%s was shed before ordinary work of its size", victim.Key)
}
