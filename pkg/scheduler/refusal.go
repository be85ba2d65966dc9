package scheduler

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/nodes"
)

const (
	firstRetryDelay = 100 * time.Millisecond
	lastRetryDelay  = 1600 * time.Millisecond
	// While this few asks are refused, each node that gains room is offered to them
	// in policy order. Beyond it they wait for their retries and for new nodes.
	fewRefused = 32
	// Once asks of one kind have cost this many predicate calls in a row, the others
	// in line are tried only when nothing else is to be done.
	wastedCallsLimit = 2048

	hintLifetime    = time.Minute
	maxHintsPerApp  = 16
	maxMessages     = 8
	maxMessageBytes = 256
	otherMessages   = "other reasons"
)

// refusals tracks the asks that predicates have turned down. Nothing says when a
// predicate may change its mind, so they are retried by the clock.
type refusals struct {
	refused   roster[*ask]
	seenGains uint64
	seenJoins uint64
	// Both are tried when the partition is idle.
	forNewNodes, deferredAsks fifo[*ask]

	candidates nodes.Search
	doubtful   nodes.Set
}

// refusal is what is known of an ask that could not be placed although it was tried.
type refusal struct {
	retry timer
	delay time.Duration
	// triedAt is the index's count of gains when every node with room had refused;
	// 0 if all are to be asked again.
	triedAt  uint64
	messages map[string]int
	at       instant
}

// hints are the nodes that refused asks of one application, size and priority.
// Such asks can still differ, so a hint only moves a node to the back.
type hints struct {
	size     *demand.Size
	priority int32
	refusers nodes.Set
	expires  instant
	// failures and wasted count the asks refused everywhere since one was placed,
	// and their predicate calls.
	failures, wasted int
}

func (p *partition) hintsFor(a *ask, create bool) *hints {
	app := a.app
	if len(app.hints) > 0 {
		app.hints = slices.DeleteFunc(app.hints, func(h *hints) bool { return h.expires <= p.now })
	}
	for _, h := range app.hints {
		if h.priority == a.spec.Priority && (h.size == a.size || h.size.Equal(a.size.Vector)) {
			return h
		}
	}
	if !create {
		return nil
	}
	if len(app.hints) == maxHintsPerApp {
		app.hints = slices.Delete(app.hints, 0, 1)
	}
	h := &hints{size: a.size, priority: a.spec.Priority, expires: p.now.add(hintLifetime)}
	app.hints = append(app.hints, h)
	return h
}

// passes asks the predicate whether the ask may be placed on n now.
func (t *trial) passes(n *node) bool {
	passed := t.asks(n, true)
	if t.hints == nil && !passed {
		t.hints = t.hintsFor(t.ask, true)
	}
	switch {
	case !passed:
		t.hints.refusers.Add(n.Slot)
	case t.hints != nil:
		if t.hints.failures > 0 && t.hints.refusers.Has(n.Slot) {
			// Every node had refused, so the cause lay with the asks and has passed.
			t.hints.refusers = nil
		}
		t.hints.refusers.Remove(n.Slot)
		t.hints.failures, t.hints.wasted = 0, 0
	}
	return passed
}

func (t *trial) asks(n *node, allocate bool) bool {
	t.asked++
	t.stats.PredicateCalls++
	began := t.meter.begin(inspect.TryNode)
	err := t.shim.Predicate(t.ask.spec.Key, n.ID, allocate)
	if err == nil {
		t.meter.end(inspect.TryNode, began)
		return true
	}
	message := err.Error()
	message = message[:min(len(message), maxMessageBytes)]
	if t.messages == nil {
		t.messages = map[string]int{}
	} else if len(t.messages) >= maxMessages && t.messages[message] == 0 {
		message = otherMessages
	}
	t.messages[message]++
	return false
}

// refuse sets an ask aside after a trial that found no node.
func (p *partition) refuse(t *trial) {
	a := t.ask
	if s := a.shape; s != nil && t.hints != nil && a.peek().refusal == nil {
		t.hints.failures++
		if t.hints.wasted += t.asked; t.hints.failures > 1 && t.hints.wasted >= wastedCallsLimit {
			p.deferBehind(a)
		}
	}
	p.setAside(a, refused)
	p.refused.add(a)
	p.noteRefusal(t)
	p.noteForBackoff(a.app)
}

func (p *partition) deferBehind(a *ask) {
	for a.next != nil {
		other := a.next
		p.setAside(other, deferred)
		p.deferredAsks.push(other)
	}
}

// noteRefusal records a failed trial and makes sure that a retry is coming.
func (p *partition) noteRefusal(t *trial) {
	a := t.ask
	r := a.more().refusal
	if r == nil {
		r = &refusal{}
		a.extra.refusal = r
	}
	if t.messages != nil && (r.triedAt == 0 || r.messages == nil) {
		r.messages, r.at = t.messages, p.now
	}
	r.triedAt = p.index.Gains
	if !r.retry.armed() {
		r.delay = min(max(2*r.delay, firstRetryDelay), lastRetryDelay)
		p.retries.arm(&r.retry, p.now.add(r.delay), func() { p.retry(a) })
	}
}

func (p *partition) forgetRefusal(a *ask) {
	if r := a.peek().refusal; r != nil {
		r.retry.stop()
		a.extra.refusal = nil
		p.refused.remove(a)
	}
}

// retry asks every node again.
func (p *partition) retry(a *ask) {
	a.extra.refusal.triedAt = 0
	switch a.state {
	case held:
		p.tryHold(a.extra.hold)
	case awaitingSwap:
		p.trySwap(a)
	case refused:
		p.tryOutOfLine(a, len(p.refused.items) <= fewRefused)
	default:
		p.forgetRefusal(a)
	}
}

// tryOutOfLine tries an ask that is set aside. If something other than a predicate
// now stops it, it goes back in line. With inTurn, a node that passes is offered
// to all refused asks, so that the policy chooses among them.
func (p *partition) tryOutOfLine(a *ask, inTurn bool) {
	if !p.mayRun(a) {
		p.forgetRefusal(a)
		p.requeue(a)
		return
	}
	if a.spec.RequiredNode != "" {
		p.placeOnRequiredNode(a)
		return
	}
	fullTrial := a.peek().refusal == nil || a.extra.refusal.triedAt == 0
	t := trial{partition: p, ask: a}
	switch n := t.findNode(); {
	case n != nil && inTurn:
		p.index.Touch(&n.Node)
		p.requeue(a)
		p.noteRefusal(&t)
		a.extra.refusal.triedAt = 0
	case n != nil:
		p.place(a, n)
	case fullTrial && t.asked == 0:
		p.forgetRefusal(a)
		p.requeue(a)
	default:
		retried := a.state == refused && fullTrial
		p.refuse(&t)
		if d, _ := a.demand(); retried && p.isStarving(a) && p.quotaAdmits(a.app.queue, d) {
			p.holdBestNode(a, nil)
		}
	}
}

func (p *partition) wakeRefused() {
	if len(p.refused.items) == 0 || len(p.refused.items) > fewRefused || p.seenGains == p.index.Gains {
		return
	}
	p.seenGains, p.seenJoins = p.index.Gains, p.joins
	for _, a := range p.refused.items {
		if r := a.extra.refusal; a.state != refused || a.spec.RequiredNode != "" {
			continue
		} else if len(p.index.GainedSince(r.triedAt, a.size.Vector)) > 0 {
			p.requeue(a)
		} else {
			r.triedAt = p.index.Gains
		}
	}
}

// tryPostponed gives one refused ask the nodes that have joined, or one deferred
// ask its first trial.
func (p *partition) tryPostponed() bool {
	if len(p.forNewNodes) == 0 && p.seenJoins != p.joins {
		p.seenJoins, p.forNewNodes = p.joins, slices.Clone(p.refused.items)
	}
	for len(p.forNewNodes) > 0 {
		if a := p.forNewNodes.pop(); a.state == refused && a.spec.RequiredNode == "" {
			p.tryOutOfLine(a, false)
			return true
		}
	}
	for len(p.deferredAsks) > 0 {
		if a := p.deferredAsks.pop(); a.state == deferred {
			p.tryOutOfLine(a, false)
			return true
		}
	}
	return false
}
