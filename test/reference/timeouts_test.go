package reference

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

var (
	placeholderTooSmall = newMilestone("placeholder dismissed as too small")
	timedOutWhole       = newMilestone("gang timed out while it waited whole")
)

// timeoutChecks require that gangs time out when they are due, and only then. The lists
// hold the timeouts that fall within the call that is under way.
type timeoutChecks struct {
	m        *model
	log      *journal
	edit     *editor
	quota    *quotaRules
	room     *roomRules
	backfill *backfillRules

	timedOut []*app
	// mustGiveUp have yet to become Failing or Resuming, and mustGo to be told to stop.
	mustGiveUp []*app
	mustGo     []*ask
}

func (c *timeoutChecks) expireGangs() {
	for _, p := range c.m.apps {
		if !c.m.paused && !p.deadline.IsZero() && !p.deadline.After(c.m.now) {
			c.expire(p)
		}
	}
}

func (c *timeoutChecks) expire(p *app) {
	p.deadline, p.roomSince, p.settled = time.Time{}, time.Time{}, true
	asks := c.m.asksOf(p)
	c.timedOut = append(c.timedOut, p)
	c.mustGo = append(c.mustGo, filter(asks, func(a *ask) bool { return a.Placeholder })...)
	if p.state == msg.Accepted && find(asks, func(a *ask) bool { return a.stage == swapping }) == nil {
		c.mustGiveUp = append(c.mustGiveUp, p)
	}
}

// noteWaitingGangs runs around every call. The timeout of a gang that waits whole begins
// when it is first in line and some member has room. The model follows only the second.
func (c *timeoutChecks) noteWaitingGangs() {
	if find(c.m.asks, func(a *ask) bool { return a.Placeholder }) == nil && find(c.m.apps, func(p *app) bool { return !p.roomSince.IsZero() }) == nil {
		return
	}
	c.m.tally()
	c.edit.noteKnown()
	for _, p := range c.m.apps {
		if len(p.members) == 0 {
			p.roomSince = time.Time{}
		} else if p.roomSince.IsZero() && find(p.members, c.memberHasRoom) != nil {
			p.roomSince = c.m.now
		}
	}
}

func (c *timeoutChecks) memberHasRoom(a *ask) bool {
	return find(c.m.nodes, func(n *node) bool { return hasSharedRoom(a, n) }) != nil && c.quota.hasQuota(a, nil, false)
}

// expireIfWaiting follows the first sign of a timeout.
func (c *timeoutChecks) expireIfWaiting(p *app) {
	if !slices.Contains(c.timedOut, p) && !c.m.paused && !p.roomSince.IsZero() && c.m.now.Sub(p.roomSince) >= p.timeout {
		c.log.reach(timedOutWhole)
		c.expire(p)
	}
}

// checkTimeoutAtRest requires that the timeout of a gang with a booking has run.
func (c *timeoutChecks) checkTimeoutAtRest(a *ask) {
	if p := a.app; a.Placeholder && p.timeout < min(quietTime, c.m.now.Sub(c.m.rebookedAt)) && c.m.bookingOf(a) != nil && c.quota.hasQuota(a, nil, false) {
		expect(find(c.m.nodes, func(n *node) bool { return c.backfill.hasUnbookedRoom(a, n) && c.room.passes(a, n) }) == nil, "the gang of %s is first in line, but never times out", p.id)
	}
}

func (c *timeoutChecks) checkGivingUp(p *app, state msg.AppState) {
	c.expireIfWaiting(p)
	expect(slices.Contains(c.mustGiveUp, p) && p.hard == (state == msg.Failing), "%s became %s without such a timeout", p.id, state)
	c.mustGiveUp = without(c.mustGiveUp, p)
}

func (c *timeoutChecks) checkTimeout(a *ask) {
	p := a.app
	tooSmall := find(c.m.asks, func(b *ask) bool {
		return b.stage == pending && slices.Contains(c.m.placeholdersFor(b), a) && !b.size.fitsIn(a.size)
	}) != nil
	if c.log.reachIf(tooSmall, placeholderTooSmall); a.Placeholder && (a.stage == pending || !tooSmall && p.state != msg.Completing) {
		c.expireIfWaiting(p)
	}
	gaveUp := slices.Contains(c.timedOut, p) && (a.Placeholder || a.stage == pending && (p.state == msg.Failing || p.state == msg.Resuming))
	expect(gaveUp || a.Placeholder && a.stage == allocated && (tooSmall || p.state == msg.Completing), "%s timed out for no reason", a.Key)
}

func (c *timeoutChecks) checkTimeoutsCame() {
	for _, a := range c.mustGo {
		expect(a.leaving != msg.Stopped, "placeholder %s outlives its gang's timeout", a.Key)
	}
	for _, p := range c.mustGiveUp {
		failf("the gang of %s timed out, but it neither fails nor resumes", p.id)
	}
	c.timedOut, c.mustGiveUp, c.mustGo = nil, nil, nil
}

// checkCompleted runs at rest, when only unconfirmed releases can delay an application's end.
func (c *timeoutChecks) checkCompleted(p *app) {
	if p.state == msg.Completing {
		staying := find(c.m.asksOf(p), func(a *ask) bool { return a.leaving == msg.Stopped })
		expect(p.asks > 0 && staying == nil, "%s stays Completing", p.id)
	}
}
