package reference

import (
	"fmt"
)

// contestWriter writes work that fills the cluster, and work that may preempt it.
type contestWriter struct {
	m   *model
	pen *pen
}

// flood fills the cluster with the small asks of one application.
func (g *contestWriter) flood() {
	p := anyOf(g.pen, g.m.apps)
	if p != nil && guarantorOf(p.queue) != nil {
		p = anyOf(g.pen, g.m.apps)
	}
	if p != nil && len(g.m.asks)-g.pen.filler < g.pen.scaled(36, 20) {
		fields := fmt.Sprintf("app=%s size=%s%s", p.id, g.pen.pick("v1", "v2", "v1,m1", "v2,m3", "v1,m2"), g.pen.traits(p.id))
		for range 3 + g.pen.IntN(6) {
			g.pen.say("ask %s %s%s", g.pen.fresh("k"), fields, g.pen.sometimes(preemption, 4, "optout", "originator"))
		}
		g.pen.say("schedule")
	}
}

// reclaim asks for room in a queue that is under its guarantee or its share, long enough ago.
func (g *contestWriter) reclaim() {
	g.m.tally()
	q := anyOf(g.pen, filter(g.m.queues, func(q *queue) bool {
		guarantor := guarantorOf(q)
		return q.leaf && (q.policy.ReclaimShare && q.used[0] < 2 || guarantor != nil && guarantor.guaranteed.admits(amounts{1}, guarantor.consumed()))
	}))
	if q == nil {
		return
	}
	id := g.pen.fresh("a")
	if p := anyOf(g.pen, filter(g.m.apps, func(p *app) bool { return p.queue == q })); p != nil {
		id = p.id
	} else {
		g.pen.say("app %s queue=%s", id, q.path)
	}
	size := g.pen.askSize().atLeast(amounts{1})
	if g.pen.oneIn(2) {
		size = amounts{1 + g.pen.Int64N(3), g.pen.Int64N(2)}
	}
	for range 1 + g.pen.IntN(2) {
		g.pen.say("ask %s app=%s size=%v age=40s preempts%s", g.pen.fresh("k"), id, size, g.pen.traits(id))
	}
	g.pen.say("schedule")
	g.pen.say("retry")
	if g.pen.oneIn(2) {
		// Once the asks have run and ended, the queue is under its guarantee again.
		g.pen.say("%s", g.pen.pick("rest", "rest", "rest deaf", "retry", "retry"))
		g.pen.say("clear %s", id)
	}
}

// crowd fills the nodes with running work of mixed priorities, some of it in gangs, so
// that a preemption has a choice to make.
func (g *contestWriter) crowd() {
	if len(g.m.asks)-g.pen.filler >= g.pen.scaled(36, 20) || len(g.m.apps) == 0 {
		return
	}
	size := amounts{1 + g.pen.Int64N(2), g.pen.Int64N(3), 0, g.pen.Int64N(4) / 3}
	for range 3 {
		p := anyOf(g.pen, g.m.apps)
		fields := fmt.Sprintf("app=%s size=%v%s%s", p.id, size, g.pen.sometimes(preemption, 2, "priority=-1", "priority=-2", "priority=1"),
			g.pen.sometimes(gangs, 2, "group=w"))
		for range 2 + g.pen.IntN(4) {
			g.m.tally()
			if n := anyOf(g.pen, filter(g.m.nodes, func(n *node) bool { return size.fitsIn(n.room()) })); n != nil {
				g.pen.say("ask %s %s on=%s%s%s", g.pen.fresh("k"), fields, n.id, g.pen.sometimes(preemption, 2, "preempts"), g.pen.covered())
			}
		}
	}
	switch {
	case g.pen.with(gangs) && g.pen.oneIn(2):
		g.preemptAsGang()
	case g.pen.oneIn(2):
		g.reclaim()
	default:
		g.outrank()
	}
}

// preemptAsGang submits a small gang, old enough to preempt, to a queue that may.
func (g *contestWriter) preemptAsGang() {
	q := anyOf(g.pen, filter(g.m.queues, func(q *queue) bool {
		return q.leaf && (q.policy.PreemptWithin || q.policy.ReclaimShare || guarantorOf(q) != nil)
	}))
	if q == nil {
		return
	}
	id, size, members := g.pen.fresh("a"), amounts{1 + g.pen.Int64N(3)/2, g.pen.Int64N(2)}, 2+g.pen.Int64N(2)
	g.pen.say("app %s queue=%s gang=%v%s", id, q.path, size.times(members), g.pen.topology(1))
	traits := fmt.Sprintf("priority=%d%s", g.pen.IntN(3), g.pen.class(id))
	for ; members > 0 && g.m.app(id) != nil; members-- {
		g.pen.say("ask %s app=%s size=%v group=t placeholder age=40s preempts %s", g.pen.fresh("p"), id, size, traits)
	}
	g.pen.say("schedule")
	g.pen.say("retry")
}

// outrank asks for room at a high priority, long enough ago, in a queue that allows
// preemption within it.
func (g *contestWriter) outrank() {
	if p := anyOf(g.pen, filter(g.m.apps, func(p *app) bool { return p.queue.policy.PreemptWithin })); p != nil {
		for range 1 + g.pen.IntN(2) {
			g.pen.say("ask %s app=%s size=%v priority=%d age=40s preempts%s", g.pen.fresh("k"), p.id, g.pen.askSize(), g.pen.IntN(3), g.pen.class(p.id))
		}
		g.pen.say("schedule")
		g.pen.say("retry")
	}
}
