package reference

import (
	"github.com/allot-scheduler/allot/internal/msg"
)

// hunt is a preemption for a waiting ask, from its claim to its last victim.
type hunt struct {
	ask              *ask
	node             *node
	guarantor, scope *queue
	// short is what the ask lacked of size, on the node or under a max.
	size, short amounts
	// owed says that its guarantee let it contend for that, and owedAll for anything.
	owed, owedAll bool
	victims       []*ask
	// byShare says that only the queue's share can account for some victim.
	byShare bool
	// members are all the pending placeholders, if a gang of several preempts.
	members []*ask
	// rivals are other sets of victims that would have done.
	rivals [][]*ask
	// allowed is what each disruption budget allowed before the first victim.
	allowed map[*msg.DisruptionBudget]int
}

func guarantorOf(q *queue) *queue {
	for q != nil && !q.guaranteed.isSet() {
		q = q.parent
	}
	return q
}

// victimRules say who may evict whom, and find victims that plainly would do.
type victimRules struct {
	m     *model
	quota *quotaRules
	room  *roomRules
}

// mayPreempt tests what does not depend on the node or the victims.
func (rs *victimRules) mayPreempt(a *ask) bool {
	leaf := a.app.queue
	return rs.m.config.Preemption && a.MayPreempt && a.RequiredNode == "" && rs.m.now.Sub(a.created) >= leaf.policy.PreemptionDelay &&
		(leaf.policy.PreemptWithin || leaf.policy.ReclaimShare || guarantorOf(leaf) != nil) && rs.quota.withinLimits(a, false) && (rs.quota.withinBudgets(a) || rs.m.scheduledAt.Before(rs.m.now))
}

func (rs *victimRules) huntFor(a *ask, n *node) *hunt {
	h := &hunt{ask: a, node: n, size: a.size, guarantor: guarantorOf(a.app.queue), short: lackOn(n, a.size, n.claimed)}
	for q := a.app.queue; q != nil; q = q.parent {
		lack := lackIn(q, a.size)
		if h.short = h.short.atLeast(lack); h.scope == nil && (!lack.isZero() || q.policy.PreemptionFence || q.parent == nil) {
			h.scope = q
		}
	}
	h.owed, h.owedAll = isOwed(h.guarantor, a.size, h.short), isOwed(h.guarantor, a.size, amounts{})
	return h
}

// isOwed reports whether size is within what is left of a guarantee: in the contended
// resources or, if it names none of them, in all.
func isOwed(g *queue, size, contended amounts) bool {
	if g == nil || !size.overlaps(g.guaranteed.amounts) {
		return false
	}
	for r := range size {
		if contended[r] == 0 && contended.overlaps(g.guaranteed.amounts) {
			size[r] = 0
		}
	}
	return g.guaranteed.admits(size, g.remains().plus(g.claimed))
}

// lackOn and lackIn are what size will lack once all that is leaving has left.
func lackOn(n *node, size, kept amounts) (lack amounts) {
	for r, room := range n.shared().plus(n.leaving).minus(kept) {
		if size[r] > 0 {
			lack[r] = max(0, size[r]-room)
		}
	}
	return lack
}

func lackIn(q *queue, size amounts) (lack amounts) {
	for r, counted := range q.remains().plus(q.claimed) {
		if size[r] > 0 && q.max.names[r] {
			lack[r] = max(0, counted+size[r]-q.max.amounts[r])
		}
	}
	return lack
}

func canBeVictim(a *ask) bool {
	return a.app != nil && a.stage == allocated && a.leaving == msg.Stopped && a.RequiredNode == "" && a.draws == nil
}

func canGoAlone(a *ask) bool { return canBeVictim(a) && !a.Placeholder }

// objectionOnAnyGround returns a rule that keeps a hunt from taking victim whatever its ground, or "".
func (rs *victimRules) objectionOnAnyGround(h *hunt, victim *ask) string {
	leaf := victim.app.queue
	switch {
	case leaf.policy.PreemptionDisabled:
		return "its queue has preemption disabled"
	case rs.m.now.Sub(victim.boundAt) < leaf.policy.MinRuntime:
		return "it is too young"
	case !victim.size.overlaps(h.size) && !victim.Placeholder:
		return "it has nothing that is asked for"
	case leaf != h.ask.app.queue && !leaf.within(h.scope):
		return "it is out of scope"
	case outranks(victim, h.ask):
		return "it has higher priority"
	}
	return ""
}

// objection returns the rule that keeps a hunt from taking victim for a guarantee or a priority, or "".
func (rs *victimRules) objection(h *hunt, victim *ask) string {
	switch leaf, rule := victim.app.queue, rs.objectionOnAnyGround(h, victim); {
	case rule != "":
		return rule
	case leaf != h.ask.app.queue:
		return rs.objectionBetweenQueues(h, victim)
	case !leaf.policy.PreemptWithin || victim.Priority >= h.ask.Priority:
		return "it is in the same queue, and not outranked there"
	case victim.app == h.ask.app && victim.TaskGroup != "" && h.ask.TaskGroup != "":
		return "it is in the same gang"
	}
	return ""
}

func (rs *victimRules) objectionBetweenQueues(h *hunt, victim *ask) string {
	leaf := victim.app.queue
	switch {
	case h.guarantor == nil || !h.owed && !rs.m.withholds():
		return "the asker is not owed what it is short of"
	case leaf.within(h.guarantor):
		return "it has the same guarantor"
	}
	strict := victim.preemptions > 0 || victim.TaskGroup != "" && victim.app.hasPreempted ||
		!h.short.overlaps(h.guarantor.guaranteed.amounts) && !rs.m.withholds() && h.members == nil
	for q := leaf; !h.guarantor.within(q); q = q.parent {
		guaranteed, keepsOne := false, false
		for r, left := range q.remains().minus(victim.size) {
			if !q.guaranteed.names[r] || victim.size[r] == 0 {
				continue
			}
			keeps := left >= q.guaranteed.amounts[r]
			if !keeps && h.short[r] > 0 {
				return "it is within a guarantee"
			}
			guaranteed, keepsOne = guaranteed || q.guaranteed.amounts[r] > 0, keepsOne || keeps && h.size[r] > 0
		}
		// Placeholders are judged together, and the others may be what keeps the guarantee.
		if strict && guaranteed && !keepsOne && !victim.Placeholder {
			return "it could win its room back"
		}
	}
	return ""
}

// couldClear reports whether an ask could evict enough on the node that it requires.
func (rs *victimRules) couldClear(a *ask) bool {
	n := rs.m.node(a.RequiredNode)
	if n == nil || !n.leaving.isZero() || a.refused || !rs.quota.mayStart(a) || !rs.quota.hasQuota(a, nil, a.hold == required) || !rs.room.passes(a, n) {
		return false
	}
	kept := n.claimed
	if a.held == n {
		kept = kept.minus(a.size)
	}
	lack := lackOn(n, a.size, kept)
	for _, victim := range rs.m.asks {
		if victim.node == n && canGoAlone(victim) && victim.Priority <= a.Priority {
			kept = kept.minus(victim.size)
		}
	}
	return !lack.overlaps(n.reserved) && !lack.isZero() && lackOn(n, a.size, kept).isZero()
}

// couldShed returns work that a queue over its max could give up.
func (rs *victimRules) couldShed(over *queue) *ask {
	if !rs.m.config.QuotaPreemption || over.dynamic || over.policy.QuotaPreemptionDelay == 0 {
		return nil
	}
	var excess bounds
	for r, amount := range over.remains().beyond(over.max.amounts) {
		if over.max.names[r] && amount > 0 {
			excess.amounts[r], excess.names[r] = amount, true
		}
	}
	return find(rs.m.asks, func(victim *ask) bool {
		if !canGoAlone(victim) || !victim.app.queue.within(over) || !victim.size.overlaps(excess.amounts) || !excess.admits(victim.size, amounts{}) {
			return false
		}
		for q := victim.app.queue; q != nil; q = q.parent {
			if q.guaranteed.beyond(q.remains().minus(victim.size)).overlaps(victim.size.atMost(excess.amounts)) {
				return false
			}
		}
		return true
	})
}

// shouldHoldRequired reports whether an ask lacks only room on the node that it requires.
func (rs *victimRules) shouldHoldRequired(a *ask) bool {
	n := rs.m.node(a.RequiredNode)
	return n != nil && !a.refused && a.size.fitsIn(n.attainable().minus(n.drawn)) && rs.quota.mayStart(a) && rs.quota.hasQuota(a, nil, false) && rs.room.passes(a, n)
}
