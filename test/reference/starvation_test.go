package reference

import (
	"time"
)

const (
	// starvingAge is how long an ask may be overtaken by work of its own priority.
	starvingAge = 2 * time.Second
	// lookahead is how many waiting asks the scheduler is sure to look at before a placement.
	lookahead = 8
	manyNodes = 128
)

// starvationChecks say when a booking is due.
type starvationChecks struct {
	m        *model
	room     *roomRules
	backfill *backfillRules
	ranks    *rankRules
}

// checkNobodyStarves runs before next is placed on n in its turn. It must not take room
// from an ask or gang that was due the first booking.
func (c *starvationChecks) checkNobodyStarves(next *ask, n *node) {
	if len(c.m.bookings) > 0 || next.RequiredNode != "" || next.isRemainder() || next.size.overlaps(c.m.reservedFor(next.app.queue, n)) {
		return
	}
	rivals := filter(c.m.asks, func(a *ask) bool {
		return a.stage == pending && a == a.lead() && a != next.lead() && a.hold == noHold && !c.m.isHalted(a.app)
	})
	for _, a := range rivals {
		if len(rivals) < lookahead && c.wouldStarve(a, next, n) && !c.m.mayBeAside(a) && c.ranks.hasRightOfWay(a, next.lead()) {
			failf("%s took room on %s that should be booked for %s, which starves", next.Key, n.id, a.Key)
		}
	}
}

func (c *starvationChecks) wouldStarve(a, next *ask, n *node) bool {
	isOwed := outranks(a, next.lead()) || !mayOverride(next.lead(), a) && (a.Placeholder || a.declared > 0 || c.m.now.Sub(a.created) >= starvingAge)
	return isOwed && !a.runsLast() && a.size.fitsIn(n.attainable()) && c.room.passes(a, n) && !a.mayBeBarred(n) &&
		a.size.beyond(n.room().minus(next.size)).atMost(a.size).overlaps(next.size) && c.backfill.lacksOnlyRoom(a)
}
