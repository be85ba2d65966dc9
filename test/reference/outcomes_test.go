package reference

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
)

var (
	promiseKept       = newMilestone("with exact run times, an owner started on time after backfill")
	gangPromiseKept   = newMilestone("with exact run times, a gang started on time after backfill")
	outlastedFlow     = newMilestone("large ask ran under an endless flow of small work")
	gangOutlasted     = newMilestone("gang ran under an endless flow of small work")
	limitOutlasted    = newMilestone("ask or gang ran under an endless flow that filled its limit")
	confinedOutlasted = newMilestone("ask or gang that only reserved room could hold ran under an endless flow")
	becameDistrustful = newMilestone("booking stopped trusting estimates")
)

// outcomeChecks judge the scheduler by what comes of its decisions: bookings are kept,
// and nothing starves.
type outcomeChecks struct {
	m     *model
	log   *journal
	quota *quotaRules
	turns *turnRules

	// inexact says that something has happened that no calendar could foresee.
	inexact bool
	// flow describes the small asks that keep coming.
	flow line
	// choseFlow counts the times that the policy chose the flow, although awaited could run too.
	awaited   *ask
	choseFlow int
}

// noteLine runs before a line of the transcript is played.
func (c *outcomeChecks) noteLine(l line) {
	switch l[0] {
	case "run", "app", "queue", "partition":
	case "reload", "node", "reserve", "close":
		c.inexact = c.inexact || len(c.m.asks) > 0
	case "ask":
		c.inexact = c.inexact || l.get("runtime") == "" || c.m.ask(l.name()) != nil ||
			cmp.Or(l.get("lasts"), l.get("on"), l.get("requires")) != "" || l.has("loner") || l.has("preempts")
	default:
		c.inexact = true
	}
}

// followPromise compares a booking with what it was. With exact run times only work that
// has the better claim may put it off.
func (c *outcomeChecks) followPromise(old, k *booking) {
	a := k.owner
	c.log.reachIf(k.firm && old != nil && !old.firm, becameDistrustful)
	k.promised = !c.inexact && find(c.m.bookings, func(other *booking) bool {
		return other != k && !outranks(a, other.owner) && (isOlder(other.owner, a) || mayOverride(other.owner, a) || other.owner.app.queue.policy.AppOrder == config.Shortest || a.app.queue.policy.AppOrder == config.Shortest) &&
			slices.ContainsFunc(c.quota.boundsOn(a.app), func(b bound) bool { return b.covers(other.owner.app) })
	}) == nil
	if old == nil || len(old.needs) == 0 && (len(k.needs) > 0 || !old.start.After(c.m.now)) {
		return
	}
	k.promised, k.backfilled = k.promised && old.promised, old.backfilled
	expect(!k.promised || !k.start.After(old.start), "the booking of %s was put off, although all run times are exact", a.Key)
}

// notePromises runs before an ask is placed.
func (c *outcomeChecks) notePromises(a *ask, n *node) {
	if b := c.awaited; b != nil && b.stage == pending && a.App == c.flow.name() && c.m.bookingOf(b) == nil &&
		(c.turns.isInLine(b) || b.whole().size.fitsIn(c.m.reservedFor(b.app.queue, n))) {
		// Only first in, first out sets its order aside, for an older ask that is larger.
		order := b.app.queue.policy.AppOrder
		if isFIFO := order == config.FIFO || order == config.Usage && b.app.user == a.app.user; b.app.queue != a.app.queue || !isFIFO || b.whole().size.fitsIn(a.size) {
			c.choseFlow++
		}
	}
	for _, k := range c.m.bookings {
		switch {
		case k == c.m.bookingOf(a):
			c.log.reachIf(k.promised && k.backfilled, promiseKept)
			c.log.reachIf(k.promised && k.backfilled && len(a.members()) > 1, gangPromiseKept)
		case mayOverride(a, k.owner) && !k.start.After(c.m.now):
			k.promised = false
		case !k.needs[n].isZero():
			k.backfilled = true
		}
	}
}
