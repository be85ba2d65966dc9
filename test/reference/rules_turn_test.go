package reference

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
)

// firstOfEachUser leaves of each application the asks that no other of its user's is sure to beat.
func firstOfEachUser(apps []contender) (kept []contender) {
	for _, c := range apps {
		if len(c.asks) > 0 && !slices.ContainsFunc(apps, func(other contender) bool {
			return other.sure && other.asks[0].app.user == c.asks[0].app.user && slices.Compare(fifoRank(other.asks[0].app), fifoRank(c.asks[0].app)) < 0
		}) {
			kept = append(kept, c)
		}
	}
	return kept
}

// turnRules say whose turn it is.
type turnRules struct {
	m        *model
	quota    *quotaRules
	room     *roomRules
	backfill *backfillRules
	ranks    *rankRules
}

// sharedRoomRefuses reports whether an ask had its turn for shared room, which
// predicates refuse.
func (rs *turnRules) sharedRoomRefuses(a *ask) bool {
	return !rs.isInLine(a) && rs.quota.hasQuota(a, nil, false) && find(rs.m.nodes, func(n *node) bool { return hasSharedRoom(a, n) }) != nil
}

// choice is what a part of the tree could put forward. If it is not sure, it may
// also put forward nothing.
type choice struct {
	asks []*ask
	sure bool
}

// contender is an application's or a queue's choice, and its rank for each ask.
type contender struct {
	choice
	rank func(*ask, edge) rank
}

// contest keeps the asks that no sibling is sure to beat.
func contest(contenders []contender) (winners choice) {
	var bar rank
	for _, c := range contenders {
		if !c.sure {
			continue
		}
		var worst rank
		for _, a := range c.asks {
			if r := c.rank(a, latest); slices.Compare(r, worst) > 0 {
				worst = r
			}
		}
		if !winners.sure || slices.Compare(worst, bar) < 0 {
			winners.sure, bar = true, worst
		}
	}
	for _, c := range contenders {
		for _, a := range c.asks {
			if !winners.sure || slices.Compare(c.rank(a, earliest), bar) <= 0 {
				winners.asks = append(winners.asks, a)
			}
		}
	}
	return winners
}

// nextIn returns the asks that the next decision in q may take. It is a single one
// unless an order is random or the rules leave open whether some ask is in line.
func (rs *turnRules) nextIn(q *queue) choice {
	if q.pending.isZero() {
		return choice{}
	}
	var apps, children []contender
	for _, p := range rs.m.apps {
		if p.queue == q && p.waiting > 0 {
			apps = append(apps, contender{rs.nextOf(p), func(_ *ask, at edge) rank { return rs.ranks.appRank(p, at) }})
		}
	}
	if q.policy.AppOrder == config.Usage {
		apps = firstOfEachUser(apps)
	}
	own := contest(apps)
	if own.sure {
		return own
	}
	for _, child := range rs.m.queues {
		if child.parent == q {
			children = append(children, contender{rs.nextIn(child), func(a *ask, at edge) rank { return rs.ranks.queueRank(child, a.app.queue, at) }})
		}
	}
	below := contest(children)
	return choice{append(own.asks, below.asks...), below.sure}
}

func (rs *turnRules) nextOf(p *app) (c choice) {
	asks := filter(rs.m.asks, func(a *ask) bool { return a.app == p && a.stage == pending && a.hold == noHold && a == a.lead() })
	slices.SortFunc(asks, askOrder)
	for _, a := range asks {
		if rs.isInLine(a) {
			if c.asks, c.sure = append(c.asks, a), !rs.m.mayBeAside(a) && rs.m.bookingOf(a) == nil && rs.backfill.canRun(a, true); c.sure {
				break
			}
		} else if rs.looksInLine(a) {
			c.asks = append(c.asks, a)
		}
	}
	return c
}

// looksInLine reports whether only a trial shows that an ask cannot run. Until then
// its leaf may be the one by which DRF ranks a parent.
func (rs *turnRules) looksInLine(a *ask) bool {
	return (a.RequiredNode != "" || find(rs.m.nodes, func(n *node) bool { return hasSharedRoom(a, n) }) != nil) &&
		!rs.m.isHalted(a.app) && !rs.m.awaitsSwap(a) && rs.quota.canHaveSlot(a.app) && rs.quota.hasQuota(a, nil, false)
}

// isInLine reports whether an ask or gang may be able to run without the help of a
// reservation, if no booking is in its way.
func (rs *turnRules) isInLine(a *ask) bool {
	return rs.quota.hasQuota(a.whole(), nil, false) && rs.quota.mayStart(a) && rs.room.mayFit(a, func(b *ask, n *node) int64 {
		switch {
		case !rs.room.hasRoom(b, n) || !rs.room.passes(b, n):
			return 0
		case b.RequiredNode != "":
			return rs.room.placesFor(b, n)
		}
		return b.size.copiesIn(n.room())
	})
}
