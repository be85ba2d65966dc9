package scheduler

import (
	"math"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// preemptionCooldown follows a search that found no victims.
	preemptionCooldown = 15 * time.Second
	// passInterval spaces the passes over a queue that is waiting for a change.
	passInterval = time.Second
	// huntsPerPass ends a pass, to let other queues have a turn.
	huntsPerPass = 16

	never = instant(math.MaxInt64)
)

// preemption decides when a queue under its guarantee looks for victims. A queue
// makes a pass when an ask comes of age, and again only if something has changed.
type preemption struct {
	dormantAskers []*queue
	dormantSince  uint64 // the count of changes when the first of them went dormant
	// clearing are the nodes on which something was last told to stop.
	clearing   []*node
	huntCursor int
	// stillOver have had quota preemption since changes stood at stillOverSince.
	stillOver      roster[*queue]
	stillOverSince uint64
	lastPrey       *queue
}

type askerState struct {
	timer    timer
	dormant  bool
	lastPass instant
	// coolsAt is when the cooldown of its last failed hunt ends.
	coolsAt instant
	// hopeless are asks that found no victims. Until something changes they answer for
	// those that need more.
	hopeless []*ask
}

// guarantor is the nearest queue, from q up, that has a guarantee.
func (q *queue) guarantor() *queue {
	for q != nil && q.Guaranteed == nil {
		q = q.parent
	}
	return q
}

// considerAsker makes sure that q has a pass no later than at.
func (p *partition) considerAsker(q *queue, at instant) {
	at = max(at, p.now)
	if q.asker.timer.armed() && q.asker.timer.at <= at || len(q.apps.items) == 0 || !p.config.Preemption || q.guarantor() == nil {
		return
	}
	p.hunts.arm(&q.asker.timer, at, func() { p.preemptFor(q) })
}

func (p *partition) wakeDormantAskers() {
	if len(p.dormantAskers) == 0 || p.dormantSince == p.changes {
		return
	}
	for _, q := range p.dormantAskers {
		q.asker.dormant = false
		p.considerAsker(q, max(q.asker.lastPass.add(passInterval), q.asker.coolsAt))
	}
	p.dormantAskers = nil
}

// entitlement is what is left of the guarantee, as a limit. An ask must be within
// it: that each preemption brings a queue nearer to its guarantee, and takes none
// below, is why evictions come to an end.
func (q *queue) entitlement() resource.Vector {
	left := slices.Clone(q.Guaranteed)
	for i, e := range left {
		left[i].Amount = resource.Sub(e.Amount, resource.Add(q.remains(e.ID), q.Claimed.Get(e.ID)))
	}
	return left
}

// setback records a failed hunt. The next comes after a cooldown, and only if
// something has changed or the clock alone may have mended it.
type setback struct {
	until, mendedAt instant
	changes         uint64
}

// pass is one queue's round of preemption.
type pass struct {
	*partition
	queue, guarantor *queue
	// next is the earliest time at which waiting alone could change the outcome.
	next        instant
	entitlement resource.Vector
}

func (p *partition) preemptFor(q *queue) {
	ps := pass{partition: p, queue: q, guarantor: q.guarantor(), next: never}
	if ps.guarantor == nil || !p.config.Preemption || q.pending.IsZero() {
		return
	}
	p.flush()
	changesBefore := p.changes
	ps.entitlement = ps.guarantor.entitlement()
	q.asker.hopeless = slices.DeleteFunc(q.asker.hopeless, func(a *ask) bool {
		return a.extra.setback.changes != p.changes || a.extra.setback.until <= p.now
	})
	candidates := ps.candidatesAside()
	p.first(q, goal{admits: ps.admits, accepts: func(s *shape) bool {
		candidates = ps.appendEligible(candidates, s)
		return len(candidates) >= huntsPerPass
	}})
	for _, a := range candidates[:min(len(candidates), huntsPerPass)] {
		ps.try(a)
	}
	if len(candidates) >= huntsPerPass {
		ps.next = p.now
	}
	if ps.next != never {
		p.considerAsker(q, ps.next)
	}
	if q.asker.lastPass = p.now; !q.asker.dormant {
		if len(p.dormantAskers) == 0 {
			p.dormantSince = changesBefore
		}
		q.asker.dormant, p.dormantAskers = true, append(p.dormantAskers, q)
	}
}

// admits passes a demand that is within the guarantee and whose only obstacles
// could be other queues' work.
func (ps *pass) admits(leaf *queue, d demand.Demand) bool {
	inside := true
	for q := leaf; q != nil; q = q.parent {
		if q.suspended || d.Needs&demand.AppSlot != 0 && !q.CanRunApp() || inside && !q.Admits(d.Size.Vector) {
			return false
		}
		inside = inside && q != ps.guarantor
	}
	return d.Size.Within(ps.entitlement)
}

// candidatesAside returns the queue's asks that hold a node or were refused.
func (ps *pass) candidatesAside() (asks []*ask) {
	for _, h := range ps.starvingHolds.items {
		if h.ask.app.queue == ps.queue {
			asks = append(asks, h.ask)
		}
	}
	for _, a := range ps.refused.items {
		if a.state == refused && a.app.queue == ps.queue {
			asks = append(asks, a)
		}
	}
	return slices.DeleteFunc(asks, func(a *ask) bool { return !ps.isEligible(a) || !ps.isWithinLimits(a) })
}

func (ps *pass) appendEligible(candidates []*ask, s *shape) []*ask {
	// A queue that a reload has made a parent asks for its own applications only.
	if s.app.queue != ps.queue || !s.mayPreempt || s.needs&demand.NodeRoom == 0 || !ps.isOver(s.setback) {
		return candidates
	}
	if easier := ps.hopelessBeside(s.head); easier != nil {
		s.setback = easier.extra.setback
		ps.isOver(s.setback)
		return candidates
	}
	for a := s.head; a != nil && len(candidates) < huntsPerPass; a = a.next {
		if ps.isEligible(a) {
			candidates = append(candidates, a)
		} else if a.peek().setback == nil && a.peek().wastedRounds < maxWastedRounds {
			break // those behind it are younger, or fail in the same way
		}
	}
	return candidates
}

func (ps *pass) isOver(last *setback) bool {
	if last == nil {
		return true
	}
	if last.changes == ps.changes {
		return ps.hasCome(max(last.until, last.mendedAt))
	}
	return ps.hasCome(last.until)
}

func (ps *pass) hasCome(at instant) bool {
	if at > ps.now {
		ps.next = min(ps.next, at)
	}
	return at <= ps.now
}

func (ps *pass) isEligible(a *ask) bool {
	return a.spec.MayPreempt && a.spec.RequiredNode == "" && a.size.Overlaps(ps.guarantor.Guaranteed) &&
		a.peek().wastedRounds < maxWastedRounds &&
		ps.hasCome(a.created.add(ps.queue.Policy.PreemptionDelay)) && ps.isOver(a.peek().setback)
}

func (ps *pass) isWithinLimits(a *ask) bool {
	d, _ := a.demand()
	return a.app.isSchedulable() && a.accountAdmits() && ps.admits(ps.queue, d)
}

func (ps *pass) try(a *ask) {
	defer ps.meter.end(inspect.Preemption, ps.meter.begin(inspect.Preemption))
	if ps.flush(); !ps.isWithinLimits(a) || a.shape != nil && !ps.isOver(a.shape.setback) {
		return
	}
	d, _ := a.demand()
	h := hunt{trial: trial{partition: ps.partition, ask: a}, guarantor: ps.guarantor, retryAt: never}
	switch easier := ps.hopelessBeside(a); {
	case a.state == inLine && ps.hasRoom(a.size) && ps.mayRun(a):
		// The next run will place it, or find that predicates refuse it.
	case easier != nil:
		h.retryAt = easier.extra.setback.mendedAt
	case !ps.gangMayPreempt(a, d):
	case h.run():
		ps.entitlement = ps.guarantor.entitlement()
		return
	case h.asked == 0:
		ps.queue.asker.hopeless = append(ps.queue.asker.hopeless, a)
	}
	failed := &setback{until: ps.now.add(preemptionCooldown), mendedAt: h.retryAt, changes: ps.changes}
	if a.more().setback = failed; h.asked > 0 {
		failed.mendedAt = failed.until
	} else if a.shape != nil {
		a.shape.setback = failed
	}
	ps.queue.asker.coolsAt = failed.until
	ps.isOver(failed)
}

// hopelessBeside returns an ask that has just failed although it needs less of the
// same resources, and has no lower priority.
func (ps *pass) hopelessBeside(a *ask) *ask {
	for _, failed := range ps.queue.asker.hopeless {
		if failed.spec.Priority >= a.spec.Priority && len(failed.size.Vector) == len(a.size.Vector) && failed.size.FitsIn(a.size.Vector) {
			return failed
		}
	}
	return nil
}

// gangMayPreempt lets a gang start by preemption if it is admitted anyway, or if
// its guarantee covers all of it.
func (ps *pass) gangMayPreempt(a *ask, d demand.Demand) bool {
	return d.Needs&demand.GangStart == 0 || ps.gangFits(a) ||
		a.app.gang.total.Plus(ps.guarantor.gangNeed.Vector()).Within(ps.entitlement)
}
