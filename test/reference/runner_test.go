package reference

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	// usualRuntime is how long work runs that says nothing else, and the most under a flow.
	usualRuntime = 20 * time.Second
	// A flow keeps flowBacklog asks waiting, and submits at most flowPerTurn at one time.
	flowBacklog, flowPerTurn = 2, 64
)

// runner lets time pass while work runs to its end, and can keep small work coming for ever.
type runner struct {
	engine   engine
	m        *model
	log      *journal
	quota    *quotaRules
	room     *roomRules
	backfill *backfillRules
	ranks    *rankRules
	outcomes *outcomeChecks
	manager  *manager

	flowed int // counts the asks of the flow
}

func (rn *runner) endOf(a *ask) time.Time {
	lasts := cmp.Or(a.line.duration("lasts"), a.declared, usualRuntime)
	if rn.outcomes.flow != nil {
		lasts = min(lasts, usualRuntime)
	}
	return a.boundAt.Add(lasts)
}

// runUntil lets time pass, until the deadline or until done.
func (rn *runner) runUntil(deadline time.Time, done func() bool) {
	for rn.takeTurn(); rn.m.now.Before(deadline) && !done(); rn.takeTurn() {
		next := deadline
		if at, armed := nextDeadline(rn.engine); armed && at.Before(next) {
			next = at
		}
		for _, a := range rn.m.asks {
			if a.app != nil && a.stage == allocated && rn.endOf(a).Before(next) {
				next = rn.endOf(a)
			}
		}
		rn.engine.wait(max(time.Second, next.Sub(rn.m.now).Truncate(time.Second)))
	}
}

// takeTurn does all that the resource manager would at one moment: it ends work, confirms
// releases, sends real asks for placeholders, and keeps the flow going.
func (rn *runner) takeTurn() {
	last := rn.flowed + flowPerTurn
	for round, before := 0, -1; rn.log.progress != before; round++ {
		expect(round < maxRounds, "the scheduler never comes to rest")
		before = rn.log.progress
		for _, a := range slices.Clone(rn.m.asks) {
			switch {
			case rn.m.ask(a.Key) != a || a.app == nil || a.stage != allocated:
			case a.leaving != msg.Stopped:
				rn.manager.confirm(a, false)
			case !rn.m.now.Before(rn.endOf(a)):
				rn.manager.end(a.App, a.Key, msg.Stopped)
			case a.Placeholder && !a.succeeded:
				a.succeeded = true
				rn.manager.playAsk(slices.Concat(line{"ask", "r-" + a.Key, "size=" + a.size.String()}, slices.DeleteFunc(slices.Clone(a.line[2:]), func(field string) bool {
					return field == "placeholder" || field == "on="+a.Node
				})))
			}
		}
		rn.feedFlow(last)
		rn.manager.runAll()
	}
	checkStates(rn.m)
	for _, k := range rn.m.bookings {
		expect(!k.promised || k.start.After(rn.m.now) || len(k.needs) == 0, "%s is late, although all run times are exact", k.owner.Key)
	}
}

// feedFlow varies the run times, so that the small asks never all end together.
func (rn *runner) feedFlow(last int) {
	p := rn.m.app(rn.outcomes.flow.name())
	for p != nil && rn.flowed < last && len(filter(rn.m.pendingAsks(), func(a *ask) bool { return a.app == p })) < flowBacklog {
		rn.flowed++
		lasts := rn.outcomes.flow.duration("lasts") + time.Duration(rn.flowed*3%7)*time.Second
		rn.manager.playAsk(slices.Concat(line{"ask", fmt.Sprint("s", rn.flowed), "app=" + p.id, "lasts=" + lasts.String()}, rn.outcomes.flow[2:]))
	}
}

// await requires that an ask runs in spite of the flow, if it could ever run. Each ask
// that is there already may take its turn first.
func (rn *runner) await(a *ask) {
	if rn.takeTurn(); a.stage != pending || rn.m.ask(a.Key) != a || !rn.isOwedATurn(a) {
		return
	}
	p, isGang, limited := rn.m.app(rn.outcomes.flow.name()), len(a.members()) > 1, !rn.quota.hasQuota(a.whole(), nil, false)
	confined, _ := rn.quota.confinement(a)
	bound := time.Duration(8+len(rn.m.pendingAsks())) * 2 * usualRuntime
	rn.outcomes.awaited, rn.outcomes.choseFlow = a, 0
	defer func() { rn.outcomes.awaited = nil }()
	isOver := func() bool {
		return rn.outcomes.choseFlow > 3 ||
			rn.m.ask(a.Key) != a || a.stage != pending || rn.m.app(p.id) != p || !rn.isOwedATurn(a)
	}
	rn.runUntil(rn.m.now.Add(bound), isOver)
	expect(isOver(), "%s starves: it has not run in %v", a.Key, bound)
	if a.stage == allocated {
		rn.log.reach(outlastedFlow)
		rn.log.reachIf(isGang, gangOutlasted)
		rn.log.reachIf(limited, limitOutlasted)
		rn.log.reachIf(!confined.isZero(), confinedOutlasted)
	}
}

// hasUsedMore reports whether an order by usage may put the flow before an application, until
// it has used as much. That can take longer than any run.
func (rn *runner) hasUsedMore(p, flow *app) bool {
	if q := p.queue; q == flow.queue {
		return q.policy.AppOrder == config.Usage && p.user != flow.user && slices.Compare(rn.ranks.appRank(flow, earliest), rn.ranks.appRank(p, latest)) < 0
	}
	if p.queue.within(flow.queue) || flow.queue.within(p.queue) {
		return false
	}
	own, other := sideOf(p.queue, flow.queue), sideOf(flow.queue, p.queue)
	return own.parent.policy.QueueOrder == config.Usage &&
		slices.Compare(rn.ranks.queueRank(other, flow.queue, earliest), rn.ranks.queueRank(own, p.queue, latest)) < 0
}

// isOwedATurn reports whether an ask could run if all other work ended, and no rule puts
// the flow before it for good.
func (rn *runner) isOwedATurn(a *ask) bool {
	rn.m.tally()
	p, flow := a.app, rn.m.app(rn.outcomes.flow.name())
	if flow == nil || rn.m.paused || !rn.quota.mayStart(a) || rn.m.mayBackOff(p) || a.Originator || a.RequiredNode != "" ||
		!flow.queue.leaf || !p.queue.leaf || mayOverride(&ask{Ask: &msg.Ask{Priority: int32(rn.outcomes.flow.number("priority"))}, app: flow}, a.lead()) {
		return false
	}
	// An application or queue has the highest priority that waits in it, even of work that cannot run.
	if find(rn.m.pendingAsks(), func(b *ask) bool {
		return outranks(b, a.lead()) && !rn.backfill.canRun(b, false) && rn.m.bookingOf(b) == nil
	}) != nil {
		return false
	}
	if rn.hasUsedMore(p, flow) {
		return false
	}
	// Reserved room counts towards a queue's share.
	for q := p.queue; q != nil; q = q.parent {
		if q.parent != nil && !flow.queue.within(q) && rn.m.hasReservation(q) {
			return false
		}
	}
	// What it can have only in reserved room needs none of a max, and no shared room.
	confined, by := rn.quota.confinement(a)
	var reserved amounts
	for _, r := range rn.m.reservations {
		if reserved = reserved.plus(r.amount); by != nil && r.node != nil && p.queue.within(r.queue) && !r.queue.within(by) {
			return false
		}
	}
	shared := a.whole().size.beyond(confined)
	var withheld, open amounts
	for _, q := range rn.m.queues {
		if q.policy.Withhold {
			withheld = withheld.plus(q.guaranteed.amounts)
		}
	}
	for _, n := range filter(rn.m.nodes, func(n *node) bool { return !n.drained }) {
		open = open.plus(n.attainable().minus(n.drawn).atLeast(amounts{}))
	}
	return shared.fitsIn(open.minus(withheld)) && rn.backfill.mayEverRun(a) && (by == nil || withheld.isZero()) &&
		!slices.ContainsFunc(rn.quota.boundsOn(p), func(b bound) bool { return !b.max.admits(rn.quota.charge(a, b), reserved.plus(withheld)) }) &&
		rn.room.plainPlaces(a, func(n *node, size amounts) int64 {
			if n.drained {
				return 0
			}
			room := n.attainable().minus(n.drawn)
			if !confined.isZero() && room != room.atLeast(amounts{}) {
				return 0 // the node has less than is reserved
			}
			return size.copiesIn(room.minus(room.only(confined)).plus(rn.m.reservedInAll(p.queue, n).only(confined)))
		}) >= int64(len(a.members()))
}
