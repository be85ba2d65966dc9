package reference

import (
	"slices"
	"strings"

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

// evictionChecks require that each victim may be taken, is needed, and is well chosen.
type evictionChecks struct {
	m        *model
	log      *journal
	room     *roomRules
	victims  *victimRules
	reclaims *reclaimChecks

	hunt             *hunt
	lostPlaceholders []*app // to preemption
}

func (c *evictionChecks) openHunt(a *ask, n *node) {
	expect(c.hunt != nil || c.victims.mayPreempt(a) || slices.ContainsFunc(c.m.fellowMembers(a), c.victims.mayPreempt), "%s may not preempt", a.Key)
	expect(!n.drained && a.size.fitsIn(n.attainable()), "%s claims %s, which cannot host it", a.Key, n.id)
	a.preemptions++
	a.app.hasPreempted = a.app.hasPreempted || a.Placeholder
	if c.hunt != nil {
		expect(slices.Contains(c.hunt.members, a), "%s preempted for only part of its gang", c.hunt.ask.Key)
		return
	}
	if members := c.m.fellowMembers(a); len(members) > 1 {
		c.hunt = c.victims.gangHuntFor(members)
		return
	}
	c.hunt = c.victims.huntFor(a, n)
	c.hunt.rivals, c.hunt.allowed = c.victims.rivalsOf(c.hunt), allowances(c.m.asks)
	c.log.reachIf(len(c.m.nodes) > huntWindow, preemptedAmongMany)
}

// closeHunt requires that the victims were enough, and that none was needless.
func (c *evictionChecks) closeHunt() {
	c.checkGangsWentWhole()
	h := c.hunt
	if h == nil {
		return
	}
	if slices.ContainsFunc(h.members, func(a *ask) bool { return a.hold != claim }) {
		expect(c.m.deciding && len(h.victims) == 0, "%s preempted for only part of its gang", h.ask.Key)
		return // the other claims follow
	}
	c.hunt = nil
	c.reclaims.checkHunt(h)
	defer func() {
		for _, victim := range h.victims {
			victim.app.broken = victim.app.broken || victim.TaskGroup != ""
		}
	}()
	if h.members != nil {
		c.checkGangHunt(h)
		return
	}
	a, n := h.ask, h.node
	a.hold, a.held = noHold, nil
	defer func() { a.hold, a.held = claim, n }()
	c.m.tally()
	expect(c.victims.huntFor(a, n).short.isZero(), "%s still lacks %v after its preemption on %s", a.Key, c.victims.huntFor(a, n).short, n.id)
	expect(c.room.passes(a, n, filter(c.m.asks, (*ask).freesRoom)...), "%s preempted on %s, which predicates refuse", a.Key, n.id)
	if a.loner || c.m.withholds() {
		return // victims may also serve the predicate, or what is withheld
	}
	c.checkNoneNeedless(h, func() bool { return !c.victims.huntFor(a, n).short.isZero() })
	c.checkPreference(h)
}

func (c *evictionChecks) checkNoneNeedless(h *hunt, isShort func() bool) {
	for _, victim := range h.victims {
		piece := filter(h.victims, func(b *ask) bool { return b == victim || b.Placeholder && victim.Placeholder && b.app == victim.app })
		setLeaving(piece, msg.Stopped)
		c.m.tally()
		expect(isShort(), "%s would run without evicting %s", h.ask.Key, victim.Key)
		setLeaving(piece, msg.Preempted)
	}
}

func setLeaving(asks []*ask, why msg.Termination) {
	for _, a := range asks {
		a.leaving = why
	}
}

// checkGangsWentWhole requires that no placeholder was evicted without the others.
func (c *evictionChecks) checkGangsWentWhole() {
	for _, p := range c.lostPlaceholders {
		left := find(c.m.asks, func(a *ask) bool {
			return a.app == p && a.Placeholder && a.stage == allocated && a.leaving == msg.Stopped
		})
		if left != nil {
			failf("a placeholder of %s was evicted without %s", p.id, left.Key)
		}
	}
	c.lostPlaceholders = nil
}

func (c *evictionChecks) checkEviction(victim *ask, message string) {
	c.log.reach(evicted)
	expect(canBeVictim(victim) && !c.m.paused, "%s can never be a victim", victim.Key)
	wasLosing := slices.Contains(c.lostPlaceholders, victim.app) && victim.Placeholder
	if c.log.reachIf(wasLosing, evictedWithGang); victim.Placeholder {
		c.lostPlaceholders = append(c.lostPlaceholders, victim.app)
	}
	defer func() { victim.app.broken = victim.app.broken || victim.TaskGroup != "" && c.hunt == nil }()
	if path, byQuota := strings.CutPrefix(message, "Preempted by quota change enforcement in "); byQuota {
		c.checkQuotaEviction(victim, c.m.queue(path))
		return
	}
	a := c.m.ask(strings.Fields(message)[2])
	if c.m.isProxied {
		victim.app.queue.hasYielded = true
		a.app.hasPreempted = a.app.hasPreempted || a.Placeholder
		expect((a.RequiredNode == victim.node.id || a.RequiredNode != "" && victim.Placeholder) && victim.Priority <= a.Priority || a.MayPreempt && !outranks(victim, a), "%s may never evict %s", a.Key, victim.Key)
		return
	}
	if a.hold == required {
		c.log.reach(evictedForNode)
		n := a.held
		expect((victim.node == n || victim.Placeholder) && victim.Priority <= a.Priority, "%s may not evict %s", a.Key, victim.Key)
		if victim.Placeholder {
			return // it may go for the sake of another of its gang
		}
		lack := lackOn(n, a.size.beyond(c.m.reservedFor(a.app.queue, n)), n.claimed.minus(a.size))
		expect(a.loner || len(c.lostPlaceholders) > 0 || victim.size.overlaps(lack), "%s has no need to evict %s", a.Key, victim.Key)
		c.checkRequiredPreference(a, victim, lack)
		return
	}
	h := c.hunt
	expect(h != nil && (h.ask == a || slices.Contains(h.members, a)), "%s evicted %s without a claim", a.Key, victim.Key)
	rule := c.victims.objection(h, victim)
	if rule != "" && a.app.queue.policy.ReclaimShare && victim.app.queue != a.app.queue {
		h.byShare, rule = true, c.victims.objectionOnAnyGround(h, victim)
	}
	if rule != "" {
		failf("%s may not evict %s: "+rule, a.Key, victim.Key)
	}
	ownQueue := victim.app.queue == a.app.queue
	c.log.reachIf(ownQueue, evictedForPriority)
	c.log.reachIf(!ownQueue && !h.byShare, evictedForQueue)
	c.log.reachIf(!ownQueue && !h.byShare && h.owed && !h.owedAll, owedOnlyContended)
	h.victims = append(h.victims, victim)
}

func (c *evictionChecks) checkQuotaEviction(victim *ask, over *queue) {
	expect(c.m.config.QuotaPreemption && !over.dynamic && over.policy.QuotaPreemptionDelay > 0 && victim.app.queue.within(over),
		"%s may not shed %s", over.path, victim.Key)
	c.log.reach(evictedForMax)
	expect(!over.overSince.IsZero() && c.m.now.Sub(over.overSince) >= over.policy.QuotaPreemptionDelay, "%s shed %s before its delay", over.path, victim.Key)
	if victim.Placeholder {
		return // it may go for the sake of another of its gang
	}
	c.checkShedPreference(victim)
	// A victim must be right for one of the exceeded resources that it holds.
	expect(slices.ContainsFunc([]int{0, 1, 2, 3}, func(r int) bool {
		for q := victim.app.queue; q != nil; q = q.parent {
			if q.remains()[r]-victim.size[r] < q.guaranteed.amounts[r] {
				return false
			}
		}
		return victim.size[r] > 0 && over.max.names[r] && over.remains()[r] > over.max.amounts[r]
	}), "%s shed %s, which is not in excess or is within a guarantee", over.path, victim.Key)
}

func (q *queue) isOverMax() bool { return !q.max.admits(q.remains(), amounts{}) }
