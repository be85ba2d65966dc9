package reference

import (
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

var (
	evicted            = newMilestone("work evicted")
	evictedForQueue    = newMilestone("work evicted for another queue")
	evictedForPriority = newMilestone("work evicted for a higher priority in its own queue")
	evictedForNode     = newMilestone("work evicted for an ask that requires its node")
	evictedForMax      = newMilestone("work evicted from a queue over its max")
	evictedWithGang    = newMilestone("placeholder evicted with the others of its gang")
	owedOnlyContended  = newMilestone("work evicted for a queue that is over its guarantee in another resource")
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
	// members are all the pending placeholders, if a gang of several preempts.
	members []*ask
	// rivals are other sets of victims that would have done.
	rivals [][]*ask
}

func guarantorOf(q *queue) *queue {
	for q != nil && !q.guaranteed.isSet() {
		q = q.parent
	}
	return q
}

// mayPreempt tests what does not depend on the node or the victims.
func (m *model) mayPreempt(a *ask) bool {
	leaf := a.app.queue
	return m.config.Preemption && a.MayPreempt && a.RequiredNode == "" && m.now.Sub(a.created) >= leaf.policy.PreemptionDelay &&
		(leaf.policy.PreemptWithin || guarantorOf(leaf) != nil) && m.withinLimits(a, false)
}

func (m *model) huntFor(a *ask, n *node) *hunt {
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

// withholds reports whether a withheld guarantee may add to what is contended, which the
// model does not work out.
func (m *model) withholds() bool {
	return find(m.queues, func(q *queue) bool { return q.policy.Withhold && q.guaranteed.isSet() }) != nil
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

func (w *world) openHunt(a *ask, n *node) {
	w.expect(w.hunt != nil || w.mayPreempt(a) || slices.ContainsFunc(w.fellowMembers(a), w.mayPreempt), "%s may not preempt", a.Key)
	w.expect(!n.drained && a.size.fitsIn(n.attainable()), "%s claims %s, which cannot host it", a.Key, n.id)
	a.preemptions++
	a.app.hasPreempted = a.app.hasPreempted || a.Placeholder
	if w.hunt != nil {
		w.expect(slices.Contains(w.hunt.members, a), "%s preempted for only part of its gang", w.hunt.ask.Key)
		return
	}
	if members := w.fellowMembers(a); len(members) > 1 {
		w.hunt = w.gangHuntFor(members)
		return
	}
	w.hunt = w.huntFor(a, n)
	w.hunt.rivals = w.rivalsOf(w.hunt)
	w.reachIf(len(w.nodes) > huntWindow, preemptedAmongMany)
}

// closeHunt requires that the victims were enough, and that none was needless.
func (w *world) closeHunt() {
	w.checkGangsWentWhole()
	h := w.hunt
	if h == nil {
		return
	}
	if slices.ContainsFunc(h.members, func(a *ask) bool { return a.hold != claim }) {
		w.expect(w.deciding && len(h.victims) == 0, "%s preempted for only part of its gang", h.ask.Key)
		return // the other claims follow
	}
	w.hunt = nil
	defer func() {
		for _, victim := range h.victims {
			victim.app.broken = victim.app.broken || victim.TaskGroup != ""
		}
	}()
	if h.members != nil {
		w.checkGangHunt(h)
		return
	}
	a, n := h.ask, h.node
	a.hold, a.held = noHold, nil
	defer func() { a.hold, a.held = claim, n }()
	w.tally()
	w.expect(w.huntFor(a, n).short.isZero(), "%s still lacks %v after its preemption on %s", a.Key, w.huntFor(a, n).short, n.id)
	w.expect(w.passes(a, n, filter(w.asks, (*ask).freesRoom)...), "%s preempted on %s, which predicates refuse", a.Key, n.id)
	if a.loner || w.withholds() {
		return // victims may also serve the predicate, or what is withheld
	}
	w.checkNoneNeedless(h, func() bool { return !w.huntFor(a, n).short.isZero() })
	w.checkPreference(h)
}

func (w *world) checkNoneNeedless(h *hunt, isShort func() bool) {
	for _, victim := range h.victims {
		piece := filter(h.victims, func(b *ask) bool { return b == victim || b.Placeholder && victim.Placeholder && b.app == victim.app })
		setLeaving(piece, msg.Stopped)
		w.tally()
		w.expect(isShort(), "%s would run without evicting %s", h.ask.Key, victim.Key)
		setLeaving(piece, msg.Preempted)
	}
}

func setLeaving(asks []*ask, why msg.Termination) {
	for _, a := range asks {
		a.leaving = why
	}
}

// checkGangsWentWhole requires that no placeholder was evicted without the others.
func (w *world) checkGangsWentWhole() {
	for _, p := range w.lostPlaceholders {
		left := find(w.asks, func(a *ask) bool {
			return a.app == p && a.Placeholder && a.stage == allocated && a.leaving == msg.Stopped
		})
		if left != nil {
			failf("a placeholder of %s was evicted without %s", p.id, left.Key)
		}
	}
	w.lostPlaceholders = nil
}

func canBeVictim(a *ask) bool {
	return a.app != nil && a.stage == allocated && a.leaving == msg.Stopped && a.RequiredNode == "" && a.draws == nil
}

func canGoAlone(a *ask) bool { return canBeVictim(a) && !a.Placeholder }

// objection returns the rule that keeps a hunt from taking victim, or "".
func (m *model) objection(h *hunt, victim *ask) string {
	leaf := victim.app.queue
	switch {
	case leaf.policy.PreemptionDisabled:
		return "its queue has preemption disabled"
	case m.now.Sub(victim.boundAt) < leaf.policy.MinRuntime:
		return "it is too young"
	case !victim.size.overlaps(h.size) && !victim.Placeholder:
		return "it has nothing that is asked for"
	case leaf != h.ask.app.queue:
		return m.objectionBetweenQueues(h, victim)
	case !leaf.policy.PreemptWithin || victim.Priority >= h.ask.Priority:
		return "it is in the same queue, and not outranked there"
	case victim.app == h.ask.app && victim.TaskGroup != "" && h.ask.TaskGroup != "":
		return "it is in the same gang"
	}
	return ""
}

func (m *model) objectionBetweenQueues(h *hunt, victim *ask) string {
	leaf := victim.app.queue
	switch {
	case h.guarantor == nil || !h.owed && !m.withholds():
		return "the asker is not owed what it is short of"
	case leaf.within(h.guarantor) || !leaf.within(h.scope):
		return "it is out of scope"
	case outranks(victim, h.ask):
		return "it has higher priority"
	}
	strict := victim.preemptions > 0 || victim.TaskGroup != "" && victim.app.hasPreempted ||
		!h.short.overlaps(h.guarantor.guaranteed.amounts) && !m.withholds() && h.members == nil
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

func (w *world) checkEviction(victim *ask, message string) {
	w.reach(evicted)
	w.expect(canBeVictim(victim) && !w.paused, "%s can never be a victim", victim.Key)
	wasLosing := slices.Contains(w.lostPlaceholders, victim.app) && victim.Placeholder
	if w.reachIf(wasLosing, evictedWithGang); victim.Placeholder {
		w.lostPlaceholders = append(w.lostPlaceholders, victim.app)
	}
	defer func() { victim.app.broken = victim.app.broken || victim.TaskGroup != "" && w.hunt == nil }()
	if path, byQuota := strings.CutPrefix(message, "Preempted by quota change enforcement in "); byQuota {
		w.checkQuotaEviction(victim, w.queue(path))
		return
	}
	a := w.ask(strings.Fields(message)[2])
	if w.proxy != nil {
		a.app.hasPreempted = a.app.hasPreempted || a.Placeholder
		w.expect((a.RequiredNode == victim.node.id || a.RequiredNode != "" && victim.Placeholder) && victim.Priority <= a.Priority || a.MayPreempt && !outranks(victim, a), "%s may never evict %s", a.Key, victim.Key)
		return
	}
	if a.hold == required {
		w.reach(evictedForNode)
		n := a.held
		w.expect((victim.node == n || victim.Placeholder) && victim.Priority <= a.Priority, "%s may not evict %s", a.Key, victim.Key)
		if victim.Placeholder {
			return // it may go for the sake of another of its gang
		}
		lack := lackOn(n, a.size.beyond(w.reservedFor(a.app.queue, n)), n.claimed.minus(a.size))
		w.expect(a.loner || len(w.lostPlaceholders) > 0 || victim.size.overlaps(lack), "%s has no need to evict %s", a.Key, victim.Key)
		w.checkRequiredPreference(a, victim, lack)
		return
	}
	h := w.hunt
	w.expect(h != nil && (h.ask == a || slices.Contains(h.members, a)), "%s evicted %s without a claim", a.Key, victim.Key)
	if rule := w.objection(h, victim); rule != "" {
		failf("%s may not evict %s: "+rule, a.Key, victim.Key)
	}
	ownQueue := victim.app.queue == a.app.queue
	w.reachIf(ownQueue, evictedForPriority)
	w.reachIf(!ownQueue, evictedForQueue)
	w.reachIf(!ownQueue && h.owed && !h.owedAll, owedOnlyContended)
	h.victims = append(h.victims, victim)
}

func (w *world) checkQuotaEviction(victim *ask, over *queue) {
	w.expect(w.config.QuotaPreemption && !over.dynamic && over.policy.QuotaPreemptionDelay > 0 && victim.app.queue.within(over),
		"%s may not shed %s", over.path, victim.Key)
	w.reach(evictedForMax)
	w.expect(!over.overSince.IsZero() && w.now.Sub(over.overSince) >= over.policy.QuotaPreemptionDelay, "%s shed %s before its delay", over.path, victim.Key)
	if victim.Placeholder {
		return // it may go for the sake of another of its gang
	}
	w.checkShedPreference(victim)
	// A victim must be right for one of the exceeded resources that it holds.
	w.expect(slices.ContainsFunc([]int{0, 1, 2, 3}, func(r int) bool {
		for q := victim.app.queue; q != nil; q = q.parent {
			if q.remains()[r]-victim.size[r] < q.guaranteed.amounts[r] {
				return false
			}
		}
		return victim.size[r] > 0 && over.max.names[r] && over.remains()[r] > over.max.amounts[r]
	}), "%s shed %s, which is not in excess or is within a guarantee", over.path, victim.Key)
}

// couldClear reports whether an ask could evict enough on the node that it requires.
func (m *model) couldClear(a *ask) bool {
	n := m.node(a.RequiredNode)
	if n == nil || !n.leaving.isZero() || a.refused || !m.mayStart(a) || !m.hasQuota(a, nil, a.hold == required) || !m.passes(a, n) {
		return false
	}
	kept := n.claimed
	if a.held == n {
		kept = kept.minus(a.size)
	}
	lack := lackOn(n, a.size, kept)
	for _, victim := range m.asks {
		if victim.node == n && canGoAlone(victim) && victim.Priority <= a.Priority {
			kept = kept.minus(victim.size)
		}
	}
	return !lack.overlaps(n.reserved) && !lack.isZero() && lackOn(n, a.size, kept).isZero()
}

// couldShed returns work that a queue over its max could give up.
func (m *model) couldShed(over *queue) *ask {
	if !m.config.QuotaPreemption || over.dynamic || over.policy.QuotaPreemptionDelay == 0 {
		return nil
	}
	var excess bounds
	for r, amount := range over.remains().beyond(over.max.amounts) {
		if over.max.names[r] && amount > 0 {
			excess.amounts[r], excess.names[r] = amount, true
		}
	}
	return find(m.asks, func(victim *ask) bool {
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

func (q *queue) isOverMax() bool { return !q.max.admits(q.remains(), amounts{}) }

// noteExcess follows every step. Only a rest is sure to show the scheduler that an
// excess has ended, so that is where overSince is reset.
func (m *model) noteExcess(stepBegan time.Time) {
	for _, q := range m.queues {
		if q.overSince.IsZero() && q.isOverMax() {
			q.overSince = stepBegan
		}
	}
}

// shouldHoldRequired reports whether an ask lacks only room on the node that it requires.
func (m *model) shouldHoldRequired(a *ask) bool {
	n := m.node(a.RequiredNode)
	return n != nil && !a.refused && a.size.fitsIn(n.attainable().minus(n.drawn)) && m.mayStart(a) && m.hasQuota(a, nil, false) && m.passes(a, n)
}
