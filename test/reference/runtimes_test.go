package reference

import (
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

const runtimeTag = "allot-scheduler/runtime"

var (
	runtimeMalformed = newMilestone("rejected: malformed run time")
	runtimeOverMax   = newMilestone("rejected: run time over the queue's runtime.max")
	cutShort         = newMilestone("work evicted for outliving its run time in a booking's way")
	cutOff           = newMilestone("work evicted for outliving runtime.max")
)

// declaredBy returns the run time in a line, and why a leaf must refuse it.
func declaredBy(l line, leaf *queue) (time.Duration, milestone) {
	switch declared := l.duration("runtime"); {
	case l.get("runtime") == "":
		return 0, ""
	case declared <= 0:
		return 0, runtimeMalformed
	case leaf.policy.MaxRuntime > 0 && declared > leaf.policy.MaxRuntime:
		return declared, runtimeOverMax
	default:
		return declared, ""
	}
}

// overrunChecks judge the eviction of work that outlives its run time.
type overrunChecks struct {
	engine    engine
	m         *model
	log       *journal
	quota     *quotaRules
	bookings  *bookingChecks
	evictions *evictionChecks

	cut cut
}

// checkOverrun reports whether an eviction is one for outliving a run time, and checks it if so.
func (c *overrunChecks) checkOverrun(victim *ask, message string) bool {
	cause, isOverrun := strings.CutPrefix(message, "Preempted for outliving ")
	if victim.overran = isOverrun; !isOverrun {
		return false
	}
	c.evictions.closeHunt()
	_, owner, isInTheWay := strings.Cut(cause, "in the way of ")
	if !isInTheWay {
		c.log.reach(cutOff)
		expect(!c.m.paused && c.m.outlives(victim, victim.app.queue.policy.MaxRuntime), "%s was evicted within runtime.max", victim.Key)
		return true
	}
	c.log.reach(cutShort)
	expect(!c.m.paused && c.m.isOverdue(victim), "%s was evicted, but has outlived no declared run time that may be cut short", victim.Key)
	if !c.m.isProxied {
		a := c.m.ask(strings.Fields(owner)[0])
		if c.cut.owner != a {
			c.closeCut()
		}
		c.bookings.readBookings(c.engine.bookings())
		expect(a != nil && c.m.bookingOf(a) != nil, "%s was evicted for work without a booking", victim.Key)
		c.cut = cut{a, c.m.bookingOf(a), append(c.cut.victims, victim)}
	}
	return true
}

// cut is an eviction of overdue work, up to its last victim.
type cut struct {
	owner   *ask
	booking *booking
	victims []*ask
}

// closeCut requires that the owner can run once all that is leaving has left, and could not before.
func (c *overrunChecks) closeCut() {
	done := c.cut
	if c.cut = (cut{}); done.owner == nil {
		return
	}
	c.m.tally()
	a := done.owner
	expect((a.Originator || c.quota.mayStart(a)) && c.runsOnceClear(done.booking, nil), "%s was evicted for %s, which then cannot run", keys(done.victims), a.Key)
	expect(c.m.withholds() || a.Originator || len(c.m.reservations) > 0 || !c.runsOnceClear(done.booking, done.victims), "%s would run without evicting %s", a.Key, keys(done.victims))
}

// runsOnceClear reports whether a booking is met when all that is leaving has left, but for staying.
func (c *overrunChecks) runsOnceClear(k *booking, staying []*ask) bool {
	a := k.owner
	leaving := filter(c.m.asks, func(b *ask) bool { return b.freesRoom() && find(staying, func(c *ask) bool { return c == b }) == nil })
	for n, need := range k.needs {
		freed := sizeOf(filter(leaving, func(b *ask) bool { return b.node == n }))
		if !need.beyond(c.m.reservedFor(a.app.queue, n)).fitsIn(n.room().plus(freed)) {
			return false
		}
	}
	for _, b := range c.quota.boundsOn(a.app) {
		if !b.max.admits(c.quota.charge(a, b), b.used.minus(sizeOf(filter(leaving, func(work *ask) bool { return b.covers(work.app) })))) {
			return false
		}
	}
	return len(k.needs) > 0
}

// checkCutOffAtRest allows the second in which the scheduler notices.
func (c *overrunChecks) checkCutOffAtRest(a *ask) {
	if most := a.app.queue.policy.MaxRuntime; most > 0 && !c.m.paused && a.leaving == msg.Stopped {
		expect(!c.m.outlives(a, most+2*time.Second), "%s outlives runtime.max", a.Key)
	}
}
