package reference

import (
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

var (
	placed           = newMilestone("ask placed")
	placedExactly    = newMilestone("ask placed when it was the only right one")
	placedAmongMany  = newMilestone("ask placed among more than 128 nodes")
	placedInReserved = newMilestone("ask placed in reserved room")
	placedAsRequired = newMilestone("ask placed on the node that it requires")
	preemptorPlaced  = newMilestone("ask placed after it preempted")
	queueByUsage     = newMilestone("ask placed before an older one of its size, as its queue has used less")
	userByUsage      = newMilestone("ask placed before an older one of its size, as its user has used less")
	swapped          = newMilestone("placeholder replaced")
	swappedElsewhere = newMilestone("placeholder replaced on another node")
)

var shorterWaited = newMilestone("shorter work placed before longer work that came first")

// placementChecks require that each placement is allowed, and is the model's own.
type placementChecks struct {
	m          *model
	log        *journal
	quota      *quotaRules
	room       *roomRules
	backfill   *backfillRules
	ranks      *rankRules
	turns      *turnRules
	predicates *predicateChecks
	windows    *windowChecks
	outcomes   *outcomeChecks
	bookings   *bookingChecks
	starvation *starvationChecks
	gangs      *gangChecks
	swaps      *swapChecks
	topology   *topologyChecks
}

func (c *placementChecks) countPlacement(a *ask, n *node) {
	c.log.reach(placed)
	c.log.reachIf(a.Class != nil && a.class >= firstPool, placedInClass)
	c.log.reachIf(a.Class != nil && slices.Contains(a.refusers, n), placedOnRecheck)
	c.log.reachIf(len(c.m.nodes) > manyNodes, placedAmongMany)
	c.log.reachIf(a.size.overlaps(c.m.reservedFor(a.app.queue, n)), placedInReserved)
	c.log.reachIf(a.RequiredNode != "", placedAsRequired)
	c.log.reachIf(c.m.bookingOf(a) != nil, ownerPlaced)
	c.log.reachIf(a.hold == claim, preemptorPlaced)
	c.log.reachIf(slices.Contains(a.refusers, n), placedOnRetry)
	c.log.reachIf(a.doubted && a.class >= firstPool, placedInPool)
}

// checkPlacement requires that a placement is allowed, and is the model's own.
func (c *placementChecks) checkPlacement(a *ask, n *node) {
	c.m.tally()
	c.countPlacement(a, n)
	expect(slices.Contains(c.predicates.passed, verdict{a, n, true}), "%s was placed on %s without a passing predicate", a.Key, n.id)
	isFirst := true
	if a.Placeholder {
		isFirst = c.gangs.checkMember(a)
	} else {
		c.gangs.closeAnnouncement()
	}
	if inOneRack := c.topology.checkRack(a, n, isFirst); inOneRack {
		c.gangs.announcing.rack = n.rack
	}
	expect(c.gangs.announcing.rack == "" || c.gangs.announcing.rack == n.rack, "%s left the rack that would hold all of its gang", a.Key)
	if c.m.isProxied {
		expect(!c.m.isHalted(a.app) && !c.m.awaitsSwap(a) && c.quota.hasQuota(a, n, true) && c.room.hasRoom(a, n), "%s may not run on %s, whatever is held", a.Key, n.id)
		return
	}
	if isFirst {
		c.checkBudget(a, n)
	}
	if a.runsLast() {
		defer c.m.withLeftovers()()
	}
	c.windows.checkOpen(a, n)
	expect(!isFirst || c.quota.mayStart(a), "%s was placed, but may not start", a.Key)
	expect(c.quota.hasQuota(a, n, a.hold != noHold), "%s was placed on %s without quota", a.Key, n.id)
	if a.held == n {
		// Holders on one node share what is freed in any order.
		need := a.size.beyond(c.m.reservedFor(a.app.queue, n))
		expect(need.fitsIn(n.shared()) && a.size.fitsIn(n.free()) && (!n.drained || a.hold == required), "holder %s was placed on %s without room", a.Key, n.id)
		return
	}
	expect(c.room.hasRoom(a, n), "%s was placed on %s without room", a.Key, n.id)
	if c.outcomes.notePromises(a, n); a.hold != noHold {
		return
	}
	if c.bookings.checkBackfill(a, n); !isFirst {
		return
	}
	if k, _ := c.backfill.quotaKept(a); k != nil && len(c.m.reservations) == 0 {
		failf("%s took quota that is booked for %s", a.Key, k.owner.Key)
	}
	// Work that runs last has its reserved room at any time.
	if isOutOfTurn := a.runsLast() && a.size.overlaps(c.m.reservedFor(a.app.queue, n)); !isOutOfTurn && !isRetried(a) {
		c.checkTurn(a.lead())
		c.checkNode(a, n)
		c.starvation.checkNobodyStarves(a, n)
	}
}

// checkTurn wants swaps first, then the rest of a gang, then the owner of a booking unless
// it is outranked, and then the policy's order.
func (c *placementChecks) checkTurn(a *ask) {
	isPromised := a.isRemainder() || c.m.bookingOf(a) != nil
	for _, b := range c.m.asks {
		if b.stage != pending || b.lead() == a || b.hold != noHold || c.m.isHalted(b.app) {
			continue
		}
		if !c.swaps.mayAwaitRetry(b) && c.swaps.canSwap(b) {
			failf("%s went before the swap of %s", a.Key, b.Key)
		}
		if b.isRemainder() && !a.isRemainder() && c.backfill.canRun(b, true) {
			failf("%s went before %s, whose gang is partly placed", a.Key, b.Key)
		}
		if k := c.m.bookingOf(b); k != nil && len(k.needs) > 0 && !isPromised && !c.mayPassOwner(a, b) && c.backfill.canRun(b, true) {
			failf("%s went before %s, which has a booking", a.Key, b.Key)
		}
	}
	if isPromised {
		return
	}
	c.checkShortestFirst(a)
	next := c.turns.nextIn(c.m.queues[0])
	isExact := len(filter(next.asks, c.turns.isInLine)) == 1
	c.log.reachIf(isExact, placedExactly)
	for _, b := range c.m.asks {
		if isExact && b.stage == pending && b.app.queue.parent == a.app.queue.parent && b.app.priority == a.app.priority && isOlder(b, a) && b.size == a.size {
			c.log.reachIf(b.app.queue != a.app.queue && a.app.queue.parent.policy.QueueOrder == config.Usage, queueByUsage)
			c.log.reachIf(b.app.queue == a.app.queue && b.app.user != a.app.user && a.app.queue.policy.AppOrder == config.Usage, userByUsage)
		}
	}
	c.log.reachIf(isExact && a.refused && find(c.m.nodes, func(n *node) bool { return hasSharedRoom(a, n) && !c.room.passes(a, n) }) != nil, placedInOrder)
	// What only reserved room lets run comes after all else.
	if c.turns.isInLine(a) && !slices.Contains(next.asks, a) && !c.m.hasReservedRoom(a) || !slices.Contains(next.asks, a) && next.sure && !c.turns.sharedRoomRefuses(a) {
		failf("%s was placed, but it is the turn of %s", a.Key, keys(next.asks))
	}
}

// mayPassOwner reports whether a overrides the owner of a booking, or another owner that could
// run and may go before that one.
func (c *placementChecks) mayPassOwner(a, owner *ask) bool {
	return mayOverride(a, owner) || find(c.m.bookings, func(k *booking) bool {
		return mayOverride(a, k.owner) && !outranks(owner, k.owner) && c.turns.isInLine(k.owner)
	}) != nil
}

func (c *placementChecks) checkNode(a *ask, n *node) {
	isReserved := func(n *node) bool { return a.size.overlaps(c.m.reservedFor(a.app.queue, n)) }
	if a.RequiredNode != "" || isReserved(n) || !a.isUniform() || a.hasTopology() && (a.Placeholder || a.app.topology.preferred) {
		return
	}
	if a.chosen == n {
		c.log.reach(placedByChoice)
		return
	}
	for _, other := range c.m.nodes {
		if _, kept := c.backfill.keptOn(a, other); !c.room.hasRoom(a, other) || !c.room.passes(a, other) || a.mayBeBarred(other) || kept.overlaps(a.size) {
			continue
		}
		if _, keeper := c.backfill.quotaKept(a); isReserved(other) && keeper == nil && c.quota.hasQuota(a, other, false) {
			failf("%s went to %s, but has reserved room on %s", a.Key, n.id, other.id)
		}
		if hasSharedRoom(a, other) && c.ranks.nodeOrder(other, n) < 0 && !a.app.mayDoubt(other) {
			failf("%s went to %s, but %s comes first", a.Key, n.id, other.id)
		}
	}
}

// checkStates runs after every step.
func checkStates(m *model) {
	m.tally()
	for _, a := range m.asks {
		if a.unannounced {
			failf("%s was never announced", a.Key)
		}
	}
	for _, p := range m.apps {
		var right bool
		switch p.state {
		case msg.New:
			right = p.asks == 0
		case msg.Accepted:
			right = p.real.isZero()
		case msg.Running:
			right = p.asks > 0
		case msg.Completing:
			right = p.asks == p.placed
		case msg.Resuming:
			right = p.placed > 0
		case msg.Failing:
			right = p.allocations > 0
		}
		if !right {
			failf("%s is %s with %d asks, of which %d are placed placeholders", p.id, p.state, p.asks, p.placed)
		}
	}
}

func keys(asks []*ask) string {
	var all []string
	for _, a := range asks {
		all = append(all, a.Key)
	}
	return strings.Join(all, ", ")
}

// checkShortestFirst knows no formula. An application goes before another if all its asks
// declare at most half as long, and came less than a minute later.
func (c *placementChecks) checkShortestFirst(a *ask) {
	p := a.app
	if p.queue.policy.AppOrder != config.Shortest || c.m.misdeclared {
		return
	}
	isMuchShorter := func(p, other *app) bool {
		pending := c.m.pendingAsks()
		return p.priority == other.priority && find(pending, func(short *ask) bool {
			return short.app == p && find(pending, func(long *ask) bool {
				return long.app == other && (short.declared == 0 || 2*short.declared > long.declared || short.created.Sub(long.created) >= time.Minute)
			}) != nil
		}) == nil
	}
	for _, b := range c.m.pendingAsks() {
		if b.app != p && b.app.queue == p.queue && b.hold == noHold && !c.m.mayBeAside(b) && c.m.bookingOf(b) == nil && c.backfill.canRun(b, true) {
			expect(!isMuchShorter(b.app, p), "%s went before %s, which is much shorter", a.Key, b.Key)
			c.log.reachIf(b.app.seq < p.seq && isMuchShorter(p, b.app), shorterWaited)
		}
	}
}
