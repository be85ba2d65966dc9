package reference

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

const (
	// quietTime is longer than movingTime and any delay in a transcript, but for a lasting gang's.
	quietTime = 70 * time.Second
	maxRounds = 2000
)

var rested = newMilestone("scheduler checked at rest")

// restChecks let the scheduler do all that it will, and require that nothing due is left undone.
type restChecks struct {
	engine     engine
	m          *model
	log        *journal
	backfill   *backfillRules
	victims    *victimRules
	shares     *shareRules
	bookings   *bookingChecks
	swaps      *swapChecks
	timeouts   *timeoutChecks
	overruns   *overrunChecks
	reasons    *reasonChecks
	autoscaler *autoscalerChecks
	ledger     *ledgerChecks
	manager    *manager
	shim       *shim
}

// runUntilQuiet follows the deadlines until there has been no progress for
// quietTime. Unless the resource manager is deaf, it confirms every release and
// submits each victim again.
func (c *restChecks) runUntilQuiet(deaf bool) {
	quietAt, mostEvictions := c.m.now.Add(quietTime), c.log.reached[evicted]+20+5*len(c.m.asks)
	mostRounds := maxRounds + 20*len(c.m.asks) // each may run alone up to runtime.max, while others are retried
	for round, progressAt := 0, c.m.now; ; round++ {
		expect(round < mostRounds, "the scheduler never comes to rest")
		before := c.log.progress
		c.manager.runAll()
		if !deaf {
			for _, a := range filter(c.m.asks, func(a *ask) bool { return a.leaving != msg.Stopped }) {
				c.manager.confirm(a, true)
			}
		}
		expect(c.log.reached[evicted] <= mostEvictions, "evictions do not come to an end")
		if c.log.progress == before {
			// The end of a window can start a gang's timeout, so it counts as progress too.
			for _, k := range c.m.windows {
				if !k.until.After(c.m.now) && quietAt.Before(k.until.Add(quietTime)) {
					quietAt = k.until.Add(quietTime)
				}
			}
			if reported := c.m.spentAt.Add(2 * time.Second); quietAt.Before(reported) {
				quietAt = reported
			}
			if !c.m.now.Before(quietAt) {
				if !c.awaitsProbe(progressAt) {
					return
				}
				quietAt, round, c.shim.predicateCalls = c.m.now.Add(quietTime), 0, 0
			}
			c.engine.idle(quietAt)
		}
		if c.log.progress != before {
			quietAt, progressAt = c.m.now.Add(quietTime), c.m.now
		}
	}
}

// awaitsProbe reports whether a refusal has lapsed that probes may not have reached since a
// time. With many refused asks, each pair of an ask and a node has its turn, 8 to a round.
func (c *restChecks) awaitsProbe(since time.Time) bool {
	refused := filter(c.m.asks, func(a *ask) bool { return a.refused && a.stage == pending })
	if len(refused) <= fewRefused || c.m.now.Sub(since) > longestRetryDelay*time.Duration(len(refused)*len(c.m.nodes)/8) {
		return false
	}
	c.m.tally()
	room, quota := c.backfill.room, c.backfill.quota
	return slices.ContainsFunc(refused, func(a *ask) bool {
		return slices.ContainsFunc(a.refusers, func(n *node) bool {
			return room.hasRoom(a, n) && room.passes(a, n) && quota.hasQuota(a, n, false)
		})
	})
}

// checkAtRest lets the scheduler do all that it will, and checks what it leaves.
func (c *restChecks) checkAtRest(deaf bool) {
	c.runUntilQuiet(deaf)
	defer c.engine.showHolds()()
	c.m.tally()
	c.log.reach(rested)
	waiting, mayTick := c.m.pendingAsks(), len(c.m.bookings)+len(c.m.windowsOn(nil)) > 0 || c.m.hadBudgets
	for _, p := range c.m.apps {
		p.silent = !c.m.paused
	}
	for _, k := range c.m.bookings {
		if !c.m.paused {
			c.bookings.checkBooking(k)
			expect(!k.owner.runsLast(), "%s has spent its budget, but keeps its booking", k.owner.Key)
		}
	}
	for _, a := range c.m.asks {
		if a.app == nil {
			continue
		}
		backedOff := c.reasons.checkReason(a) == msg.Backoff
		mayTick = mayTick || a.declared > 0 || a.app.queue.policy.MaxRuntime > 0
		if c.overruns.checkCutOffAtRest(a); a.stage != pending || c.m.paused {
			continue
		}
		mayTick = mayTick || a.refused || a.RequiredNode != "" && a.Class != nil || c.m.awaitsSwap(a) && c.swaps.mayAwaitRetry(a) || c.m.mayBackOff(a.app) || a.hold == required || a.hold != noHold && deaf
		if backedOff {
			continue
		}
		end := c.m.withLeftovers()
		expect(a.Placeholder && a.hold != noHold || !c.backfill.canRun(a, false), "%s waits, but could run", a.Key)
		end()
		expect(c.m.isHalted(a.app) || !c.swaps.canSwap(a), "%s waits, but could replace a placeholder", a.Key)
		if c.m.mayBackOff(a.app) {
			continue
		}
		_, keeper := c.backfill.quotaKept(a)
		if victims := c.victims.missedVictims(a); victims != nil && keeper == nil && len(c.m.windowsOn(nil)) == 0 {
			failf("%s waits, but could evict %s", a.Key, keys(victims))
		}
		if victim := c.shares.missedVictim(a); victim != nil && keeper == nil && len(c.m.windowsOn(nil)) == 0 {
			failf("%s waits, but could evict %s for its queue's share", a.Key, victim.Key)
		}
		expect(!c.victims.couldClear(a), "%s waits, but could clear the node it requires", a.Key)
		c.autoscaler.checkNeedAtRest(a, waiting)
		expect(a.hold == required || !c.victims.shouldHoldRequired(a), "%s does not hold the node it requires", a.Key)
		expect(a.hold == noHold || !c.m.isHalted(a.app), "%s is suspended, but keeps its hold", a.Key)
		if len(c.m.bookings) == 0 && find(waiting, func(b *ask) bool { return !b.Placeholder || b.hold != noHold }) == nil {
			expect(!c.backfill.lacksOnlyRoom(a), "the gang of %s lacks only room, but nothing is booked", a.App)
		}
		c.timeouts.checkTimeoutAtRest(a)
	}
	for _, p := range c.m.apps {
		c.timeouts.checkCompleted(p)
	}
	for _, q := range c.m.queues {
		if victim := c.victims.couldShed(q); victim != nil && !c.m.paused {
			failf("%s stays over its max, but could shed %s", q.path, victim.Key)
		}
		// Time alone changes an order by usage, and so may give shedding or a reclaim another look.
		for above := q.parent; above != nil; above = above.parent {
			mayTick = mayTick || above.policy.QueueOrder == config.Usage && (q.isOverMax() || q.policy.ReclaimShare && !q.pending.isZero())
		}
		if !q.isOverMax() {
			q.overSince = time.Time{}
		}
	}
	if at, armed := nextDeadline(c.engine); armed && !mayTick {
		expect(at.Sub(c.m.now) > time.Minute, "the clock ticks on with nothing to retry")
	}
	c.checkReservations()
	c.ledger.checkAtRest()
}

func (c *restChecks) checkReservations() {
	var listed []msg.ReservationStatus
	c.engine.operate(func(s *scheduler.Scheduler) { listed, _ = s.Reservations("") })
	listed = slices.DeleteFunc(listed, func(status msg.ReservationStatus) bool { return status.IsMaintenance() })
	expect(len(listed) == len(c.m.reservations), "there are %d reservations, not %d", len(listed), len(c.m.reservations))
	for _, status := range listed {
		r := c.m.reservation(status.ID)
		expect(r != nil && boundsOf(status.Idle).amounts == r.idle && (status.Inactive == "") == (r.node != nil), "reservation %s is wrong: %+v", status.ID, status)
	}
}
