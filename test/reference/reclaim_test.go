package reference

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

var (
	reclaimed           = newMilestone("work evicted for a queue's share")
	reclaimedAcrossTree = newMilestone("work evicted for the share of a queue under another parent")
	reclaimedForGang    = newMilestone("work evicted for a gang, up to its queue's share")
	reclaimedFromOwed   = newMilestone("work evicted for a share, from a queue that has a guarantee")
)

// shareRules say what an ask may take under preemption.reclaim: share. An ask and a victim
// each have a side, which is the child of their leaves' common ancestor above it. A side's
// level is its dominant share over its weight.
//
// Between sibling leaves the rule is exact. A parent is given the benefit of the doubt: as
// the victim's side it has its highest level in any resource, and as the ask's only the leaf counts.
type shareRules struct {
	m       *model
	quota   *quotaRules
	room    *roomRules
	ranks   *rankRules
	victims *victimRules
}

func sideOf(leaf, other *queue) *queue {
	for !other.within(leaf.parent) {
		leaf = leaf.parent
	}
	return leaf
}

func (q *queue) holdings() amounts { return q.remains().plus(q.claimed) }

// exceeds compares levels that may be equal but for rounding.
func exceeds(level, other float64) bool { return level > other*(1+1e-9) }

// forfeit is what a queue loses with some victims. A member costs all that its application runs.
func (rs *shareRules) forfeit(q *queue, victims []*ask) amounts {
	return sizeOf(filter(rs.m.asks, func(a *ask) bool {
		return a.app != nil && a.app.queue.within(q) && a.stage == allocated && !a.freesRoom() && slices.ContainsFunc(victims, func(victim *ask) bool {
			return victim == a || victim.app == a.app && victim.TaskGroup != "" && !victim.app.broken
		})
	}))
}

// objection returns the rule that keeps size in a leaf from taking victims, or "". The
// model must not yet count the claim, nor the victims as leaving.
func (rs *shareRules) objection(leaf *queue, size amounts, victims []*ask) string {
	for _, victim := range victims {
		other := victim.app.queue
		if other.within(leaf) || leaf.within(other) {
			return "it is in the same queue"
		}
		own, side := sideOf(leaf, other), sideOf(other, leaf)
		for q := other; q != side.parent; q = q.parent {
			if q.guaranteed.beyond(q.remains().minus(rs.forfeit(q, victims))).overlaps(victim.size) {
				return "that takes a guarantee"
			}
		}
		before, _ := rs.ranks.dominantShare(leaf, leaf.holdings())
		after, _ := rs.ranks.dominantShare(leaf, leaf.holdings().plus(size))
		left, _ := rs.ranks.dominantShare(other, side.holdings().minus(rs.forfeit(side, victims)))
		if left /= side.policy.Weight; exceeds(after/own.policy.Weight, left) || !exceeds(left, before/own.policy.Weight) {
			return "that leaves the victim's side the poorer"
		}
	}
	return ""
}

// missedVictim returns work in a sibling leaf that alone would let a waiting ask run.
func (rs *shareRules) missedVictim(a *ask) *ask {
	leaf := a.app.queue
	if !leaf.policy.ReclaimShare || leaf.hasYielded || leaf.children > 0 || leaf.parent.policy.QueueOrder == config.Usage || rs.m.withholds() ||
		a.hold != noHold || a.preemptions > 1 || a.Placeholder || !rs.victims.mayPreempt(a) || !rs.quota.mayStart(a) {
		return nil
	}
	return find(rs.m.asks, func(victim *ask) bool {
		if !canGoAlone(victim) || victim.TaskGroup != "" || victim.app.queue.parent != leaf.parent || victim.app.queue.children > 0 {
			return false
		}
		// An ask searches only while a sibling has more than it would reach.
		other, n := victim.app.queue, victim.node
		reached, _ := rs.ranks.dominantShare(leaf, leaf.holdings().plus(a.size))
		if held, _ := rs.ranks.dominantShare(other, other.holdings()); !exceeds(held/other.policy.Weight, reached/leaf.policy.Weight) {
			return false
		}
		h := rs.victims.huntFor(a, n)
		return !n.drained && n.claimed.isZero() && rs.room.passes(a, n) && rs.victims.mayClaimRackOf(a, n) && !h.short.isZero() && h.short.fitsIn(victim.size) &&
			rs.victims.objectionOnAnyGround(h, victim) == "" && rs.objection(leaf, a.size, []*ask{victim}) == ""
	})
}

// reclaimChecks require that a share takes no guarantee, and that no two queues trade victims.
type reclaimChecks struct {
	m      *model
	log    *journal
	shares *shareRules

	// taken lists who has reclaimed from whom, since anything else last happened.
	taken [][2]*queue
}

func (c *reclaimChecks) forget() { c.taken = nil }

// checkHunt runs when all the victims are known.
func (c *reclaimChecks) checkHunt(h *hunt) {
	leaf := h.ask.app.queue
	for _, victim := range h.victims {
		victim.app.queue.hasYielded = victim.app.queue.hasYielded || victim.app.queue != leaf
	}
	if !h.byShare {
		if len(h.victims) > 0 {
			c.forget()
		}
		return
	}
	if rule := c.objectionBefore(h); rule != "" {
		failf("%s may not evict %s for its share: "+rule, h.ask.Key, keys(h.victims))
	}
	for _, victim := range h.victims {
		other := victim.app.queue
		expect(!slices.Contains(c.taken, [2]*queue{other, leaf}), "%s and %s trade victims", leaf.path, other.path)
		c.taken = append(c.taken, [2]*queue{leaf, other})
		c.log.reach(reclaimed)
		c.log.reachIf(other.parent != leaf.parent, reclaimedAcrossTree)
		c.log.reachIf(h.members != nil, reclaimedForGang)
		c.log.reachIf(other.guaranteed.isSet(), reclaimedFromOwed)
	}
}

// objectionBefore takes the model back to before the hunt.
func (c *reclaimChecks) objectionBefore(h *hunt) string {
	askers := h.members
	if askers == nil {
		askers = []*ask{h.ask}
	}
	set := func(kind holdKind, why msg.Termination) {
		for _, a := range askers {
			a.hold = kind
		}
		setLeaving(h.victims, why)
		c.m.tally()
	}
	set(noHold, msg.Stopped)
	defer set(claim, msg.Preempted)
	return c.shares.objection(h.ask.app.queue, h.size, h.victims)
}
