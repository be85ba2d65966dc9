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
	// A pass ends after this many failures or successes, to let other queues have a turn.
	failuresPerPass  = 10
	successesPerPass = 16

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
	lastPrey   *queue
}

type askerState struct {
	timer    timer
	dormant  bool
	lastPass instant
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
		p.considerAsker(q, q.asker.lastPass.add(passInterval))
	}
	p.dormantAskers = nil
}

// isEntitled reports whether size fits what is left of the guarantee, in all of
// its resources that the guarantee names. That each preemption brings a queue
// nearer to its guarantee, and takes none below, is why evictions come to an end.
func (q *queue) isEntitled(size resource.Vector) bool {
	return !slices.ContainsFunc(size, func(e resource.Entry) bool {
		guaranteed, named := q.Guaranteed.Lookup(e.ID)
		return named && e.Amount > resource.Sub(guaranteed, resource.Add(q.remains(e.ID), q.Claimed.Get(e.ID)))
	})
}

// pass is one queue's round of preemption.
type pass struct {
	*partition
	queue, guarantor *queue
	// next is the earliest time at which waiting alone could change the outcome.
	next                instant
	failures, successes int
}

func (p *partition) preemptFor(q *queue) {
	ps := pass{partition: p, queue: q, guarantor: q.guarantor(), next: never}
	if ps.guarantor == nil || !p.config.Preemption || q.pending.IsZero() {
		return
	}
	for _, a := range ps.candidatesAside() {
		if a.isPending() && !ps.isOver() {
			ps.try(a)
		}
	}
	for !ps.isOver() {
		p.flush()
		s := p.first(q, goal{admits: ps.admits, accepts: func(s *shape) bool { return ps.firstEligible(s) != nil }})
		if s == nil {
			break
		}
		ps.try(ps.firstEligible(s))
	}

	switch {
	case ps.successes >= successesPerPass:
		ps.next = p.now
	case ps.failures >= failuresPerPass:
		ps.next = p.now.add(passInterval)
	}
	if ps.next != never {
		p.considerAsker(q, ps.next)
	}
	if q.asker.lastPass = p.now; !q.asker.dormant {
		if len(p.dormantAskers) == 0 {
			p.dormantSince = p.changes
		}
		q.asker.dormant, p.dormantAskers = true, append(p.dormantAskers, q)
	}
}

func (ps *pass) isOver() bool {
	return ps.failures >= failuresPerPass || ps.successes >= successesPerPass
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
	return ps.guarantor.isEntitled(d.Size.Vector)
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
	return slices.DeleteFunc(asks, func(a *ask) bool { return !ps.isEligible(a) })
}

func (ps *pass) firstEligible(s *shape) *ask {
	if !s.mayPreempt || s.needs&demand.NodeRoom == 0 || !ps.hasCome(s.noPreemptionUntil) {
		return nil
	}
	for a := range s.all() {
		if ps.isEligible(a) {
			return a
		}
		if a.peek().noPreemptionUntil <= ps.now && a.peek().wastedRounds < maxWastedRounds {
			break // those behind it are younger, or fail in the same way
		}
	}
	return nil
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
		ps.hasCome(a.created.add(ps.queue.Policy.PreemptionDelay)) && ps.hasCome(a.peek().noPreemptionUntil)
}

func (ps *pass) try(a *ask) {
	defer ps.meter.end(inspect.Preemption, ps.meter.begin(inspect.Preemption))
	ps.flush()
	d, _ := a.demand()
	h := hunt{trial: trial{partition: ps.partition, ask: a}, guarantor: ps.guarantor, retryAt: never}
	switch {
	case !a.app.isSchedulable() || !a.accountAdmits() || !ps.admits(ps.queue, d):
		// It was out of line, and a limit of its own stops it.
		return
	case a.state == inLine && ps.hasRoom(a.size) && ps.mayRun(a):
		// The next run will place it, or find that predicates refuse it.
		h.retryAt = ps.now.add(passInterval)
	case ps.gangMayPreempt(a, d) && h.run():
		ps.successes++
		return
	}
	ps.failures++
	until := ps.now.add(preemptionCooldown)
	if h.asked > 0 || a.state != inLine {
		a.more().noPreemptionUntil = until
	} else {
		a.shape.noPreemptionUntil = until
	}
	if h.asked > 0 {
		h.retryAt = until
	}
	ps.next = min(ps.next, max(h.retryAt, until))
}

// gangMayPreempt lets a gang start by preemption if it is admitted anyway, or if
// its guarantee covers all of it.
func (ps *pass) gangMayPreempt(a *ask, d demand.Demand) bool {
	return d.Needs&demand.GangStart == 0 || ps.gangFits(a) ||
		ps.guarantor.isEntitled(a.app.gang.total.Plus(ps.guarantor.gangNeed.Vector()))
}
