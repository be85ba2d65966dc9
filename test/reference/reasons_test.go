package reference

import (
	"fmt"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

var (
	withdrawn  = newMilestone("need of nodes withdrawn")
	signalled  = newMilestone("autoscaler told of an ask")
	gaveReason = func() map[msg.Blocker]milestone {
		all := map[msg.Blocker]milestone{}
		for _, blocker := range []msg.Blocker{
			msg.Paused, msg.Suspended, msg.AwaitsSwap, msg.AwaitsVictims, msg.QueueApps, msg.UserApps, msg.GroupApps, msg.UserLimit, msg.GroupLimit, msg.QueueMax,
			msg.RequiredNode, msg.NoNodes, msg.TooLarge, msg.Predicates, msg.NodeRoom, msg.Withheld, msg.GangAdmission, msg.Backoff, msg.NothingPending,
			msg.Booked, msg.Originators, msg.QueueBudget, msg.UserBudget, msg.GroupBudget,
		} {
			all[blocker] = newMilestone("reason given: " + string(blocker))
		}
		return all
	}()
)

// reasonChecks require that what the scheduler says of a waiting ask is true.
type reasonChecks struct {
	engine   engine
	m        *model
	log      *journal
	quota    *quotaRules
	room     *roomRules
	backfill *backfillRules
	turns    *turnRules
}

// checkReason requires that the scheduler's reason for an ask is true.
func (c *reasonChecks) checkReason(a *ask) msg.Blocker {
	var reason msg.Reason
	var known bool
	now := c.m.now
	c.engine.operate(func(s *scheduler.Scheduler) { reason, known = s.Why(now, "", a.App, a.Key) })
	expect(known, "there is no reason for %s", a.Key)
	c.log.note(a.Key, "why:", reason.Text)
	holds, phrase := c.judge(a, reason)
	if !holds || !strings.Contains(reason.Text, phrase) {
		failf("the reason "+string(reason.Blocker)+" is false of %s: %q should say %q", a.Key, reason.Text, phrase)
	}
	// Withheld guarantees may have come to leave an owner no room at all.
	if c.m.bookingOf(a) != nil && !c.m.withholds() && a.isUniform() && !c.m.paused && c.m.queues[0].claimed.isZero() && reason.Blocker != msg.Backoff && reason.Blocker != msg.Originators {
		expect(!reason.ExpectedStart.Before(now), "%s has a booking, but is told of no start to come", a.Key)
	}
	if owner := c.m.ask(reason.Booking); reason.Blocker == msg.Booked {
		c.log.reachIf(owner == nil, keptByWindow)
		c.log.reachIf(owner != nil && outranks(owner, a) && strings.Contains(reason.Text, "only if it declares"), estimateDoubted)
	}
	c.log.reach(gaveReason[reason.Blocker])
	return reason.Blocker
}

// judge returns whether a blocker holds at rest, and what its sentence must say.
func (c *reasonChecks) judge(a *ask, reason msg.Reason) (holds bool, phrase string) {
	p, q := a.app, c.m.queue(reason.Queue)
	if reason.Queue != "" && (q == nil || !p.queue.within(q)) {
		return false, ""
	}
	roomy, whole := filter(c.m.nodes, func(n *node) bool { return c.room.hasRoom(a, n) }), a.whole()
	switch reason.Blocker {
	case msg.NothingPending:
		return a.stage == allocated, "`" + a.node.id + "`"
	case msg.Paused:
		return c.m.paused, ""
	case msg.Suspended:
		return q == nil && c.m.suspended[p.id] || q != nil && c.m.suspended[q.path], reason.Queue
	case msg.AwaitsSwap:
		return a.stage == swapping || c.m.awaitsSwap(a), ""
	case msg.AwaitsVictims:
		return a.hold != noHold && find(c.m.asks, (*ask).freesRoom) != nil, "`" + a.held.id + "`"
	case msg.QueueApps:
		return !p.hasSlot() && isFull(q.running, q.maxApps), fmt.Sprintf("`%s` is at its maxapplications: %d of %d running", q.path, q.running, q.maxApps)
	case msg.UserApps, msg.GroupApps, msg.UserLimit, msg.GroupLimit:
		return c.judgeLimit(whole, q, reason.Blocker)
	case msg.QueueMax:
		holds, phrase = judgeUsage(whole.size, q.max, q.consumed().plus(q.claimed))
		return holds, "`" + q.path + "` is at its max: " + phrase
	case msg.RequiredNode:
		// A swap onto another node uses no reserved room.
		return a.RequiredNode != "" && (len(roomy) == 0 || c.m.awaitsSwap(a) && !c.backfill.hasUnbookedRoom(a, roomy[0])), "`" + a.RequiredNode + "`"
	case msg.NoNodes:
		return len(c.m.nodes) == 0, ""
	case msg.TooLarge:
		return find(c.m.nodes, func(n *node) bool { return a.size.fitsIn(n.capacity) }) == nil, ""
	case msg.Predicates:
		if c.mayClash(a) && !c.judgePredicates(a, roomy) {
			return true, "beside each other"
		} else if a.requiresRack() {
			return c.judgePredicates(a, roomy), ""
		}
		return c.judgePredicates(a, roomy), errRefused.Error()
	case msg.NodeRoom:
		return !a.isUniform() || !c.room.mayFit(a, c.room.placesFor) || c.onlyRefusersHaveRoom(a), c.freeRoomPhrase(a)
	case msg.Withheld:
		blocking, byMax := c.quota.queueBlocking(whole, nil, false)
		return blocking == q && !byMax, "`" + q.path + "`"
	case msg.Booked:
		if k := find(c.m.windows, func(k *window) bool { return k.id == reason.Booking }); k != nil {
			return c.judgeWindow(a, k)
		}
		return c.judgeBooked(a, c.m.ask(reason.Booking), q != nil)
	case msg.QueueBudget, msg.UserBudget, msg.GroupBudget:
		return judgeBudget(a, reason)
	case msg.Originators:
		return c.quota.originatorsFull(a) == q, "`" + q.path + "`"
	case msg.GangAdmission:
		return p.state == msg.Failing || a.Placeholder && !p.isKnown(), ""
	case msg.Backoff:
		return c.m.mayBackOff(p), ""
	}
	return false, "what blocks it"
}

// mayClash reports whether predicates can see members of a gang refuse each other.
func (c *reasonChecks) mayClash(a *ask) bool {
	return c.m.rehearses && len(filter(a.members(), func(b *ask) bool { return b.loner })) > 1
}

func (c *reasonChecks) judgePredicates(a *ask, roomy []*node) bool {
	if len(a.members()) > 1 {
		return find(a.members(), func(b *ask) bool {
			return find(c.m.nodes, func(n *node) bool { return c.room.hasRoom(b, n) && !c.room.passes(b, n) }) != nil
		}) != nil
	}
	return (a.refused || a.app.calls >= manyCalls || a.Class != nil || a.requiresRack()) && find(roomy, func(n *node) bool {
		return c.room.passes(a, n) && !c.m.awaitsSwap(a) && c.quota.hasQuota(a, n, a.hold != noHold)
	}) == nil
}

// onlyRefusersHaveRoom allows a gang that also lacks room to be told so.
func (c *reasonChecks) onlyRefusersHaveRoom(a *ask) bool {
	return len(a.members()) > 1 && !c.turns.isInLine(a)
}

func (c *reasonChecks) judgeBooked(a, owner *ask, ofQuota bool) (holds bool, phrase string) {
	if owner == nil || c.m.bookingOf(owner) == nil {
		return false, "whose booking"
	}
	k := c.m.bookingOf(owner)
	if _, holds = c.backfill.yields(a, k); ofQuota {
		_, keeper := c.backfill.quotaKept(a)
		holds = holds && keeper != nil
	} else {
		holds = holds && find(c.m.nodes, func(n *node) bool {
			_, kept := c.backfill.keptOn(a, n)
			return !k.needs[n].isZero() && find(a.members(), func(b *ask) bool { return c.room.hasRoom(b, n) && kept.overlaps(b.size) }) != nil
		}) != nil
	}
	return holds, "application `" + owner.App + "` from " + k.start.UTC().Format(time.RFC3339)
}

func (c *reasonChecks) judgeLimit(a *ask, q *queue, blocker msg.Blocker) (bool, string) {
	isGroup := blocker == msg.GroupApps || blocker == msg.GroupLimit
	l := find(a.app.limits, func(l *limit) bool { return l.queue == q && l.isGroup == isGroup })
	if l == nil {
		return false, ""
	}
	u := c.quota.usageOf(l)
	if blocker == msg.UserApps || blocker == msg.GroupApps {
		return !a.app.hasSlot() && isFull(u.running, l.maxApps),
			fmt.Sprintf("`%s` is at its maxapplications on `%s`: %d of %d running", l.name, q.path, u.running, l.maxApps)
	}
	holds, phrase := judgeUsage(a.size, l.max, u.used.plus(u.claimed))
	return holds, fmt.Sprintf("`%s` is at its limit on `%s`: %s", l.name, q.path, phrase)
}

// judgeUsage names a resource that could never fit before one that does not fit now.
func judgeUsage(size amounts, limit bounds, used amounts) (bool, string) {
	r := limit.exceededBy(size, amounts{})
	if r < 0 {
		r = limit.exceededBy(size, used)
	}
	if r < 0 {
		return false, ""
	}
	return true, fmt.Sprintf("%s of %s %s in use, this needs %s", amount(r, used), amount(r, limit.amounts), resourceNames[r], amount(r, size))
}

func (c *reasonChecks) freeRoomPhrase(a *ask) string {
	if a.hold != noHold {
		return "`" + a.held.id + "` is held for it"
	}
	if len(a.members()) > 1 {
		return fmt.Sprint("its gang of ", len(a.members()))
	}
	for r := range a.size {
		if a.size[r] > c.m.spare[r] {
			return fmt.Sprintf("%s of %s %s is free", amount(r, c.m.spare), amount(r, c.m.total), resourceNames[r])
		}
	}
	return "smaller pieces"
}

func amount(r int, of amounts) string { return resource.FormatAmount(resourceNames[r], of[r]) }

func (c *reasonChecks) judgeWindow(a *ask, k *window) (holds bool, phrase string) {
	_, holds = c.room.closes(k, a)
	return holds && k.until.After(c.m.now), "maintenance window `" + k.id + "` from " + k.from.UTC().Format(time.RFC3339)
}
