package scheduler

import (
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/nodes"
)

// placeNext decides on the first ask, in policy order, that has quota and room.
func (p *partition) placeNext() bool {
	began := p.meter.begin(inspect.Decision)
	s := p.first(p.root, goal{})
	if s == nil {
		return false
	}
	p.decide(s.head, p.search.passedOver)
	p.meter.end(inspect.Decision, began)
	return true
}

// decide places an ask that a search has found, or takes it or one that it would
// starve out of line. passedOver says that an earlier ask may lack only room.
func (p *partition) decide(a *ask, passedOver bool) {
	if !p.admitGang(a) {
		return
	}
	if a.spec.RequiredNode != "" {
		p.placeOnRequiredNode(a)
		return
	}
	t := trial{partition: p, ask: a}
	began := p.meter.begin(inspect.SearchNodes)
	n := t.findNode()
	p.meter.end(inspect.SearchNodes, began)
	switch {
	case n == nil:
		p.refuse(&t)
	case p.backOffBefore(a), p.holdForStarving(a, n, passedOver):
	default:
		p.place(a, n)
	}
}

// trial is one attempt to find a node for an ask.
type trial struct {
	*partition
	ask   *ask
	hints *hints
	// asked counts the predicate calls, and messages the refusals.
	asked    int
	messages map[string]int
}

// findNode tries reserved room, and then shared room if the quota allows.
func (t *trial) findNode() *node {
	if t.activePools > 0 {
		if n := t.findReservedNode(); n != nil {
			return n
		}
		if d, offered := t.ask.demand(); !offered || !t.quotaAdmits(t.ask.app.queue, d) {
			return nil
		}
	}
	return t.findSharedNode()
}

// findSharedNode returns the first node, in policy order, with room and a passing
// predicate. Nodes that refused an ask like this one come last, and those that
// refused this very ask are skipped unless they have gained room since.
func (t *trial) findSharedNode() *node {
	a := t.ask
	t.hints = t.hintsFor(a, false)
	if r := a.peek().refusal; r != nil && r.triedAt != 0 {
		for _, n := range t.index.GainedSince(r.triedAt, a.size.Vector) {
			if t.passes(t.bySlot[n.Slot]) {
				return t.bySlot[n.Slot]
			}
		}
		return nil
	}
	var doubtful nodes.Set
	if t.hints != nil {
		doubtful = append(t.doubtful[:0], t.hints.refusers...)
		t.doubtful = doubtful
	}
	n := t.firstPassing(doubtful, false)
	if n == nil && doubtful != nil {
		n = t.firstPassing(doubtful, true)
	}
	return n
}

func (t *trial) firstPassing(among nodes.Set, only bool) (found *node) {
	candidates := &t.candidates
	candidates.Start(t.index, t.ask.size.Vector, among, only)
	for n := candidates.Next(); n != nil; n = candidates.Next() {
		if t.passes(t.bySlot[n.Slot]) {
			found = t.bySlot[n.Slot]
			break
		}
	}
	t.stats.NodeChecks, candidates.Looked = t.stats.NodeChecks+uint64(candidates.Looked), 0
	return found
}

// mayRun reports whether an ask that is out of line passes all that a search would
// test, but for node room.
func (p *partition) mayRun(a *ask) bool {
	p.flush()
	d, offered := a.demand()
	if !offered || !a.app.isSchedulable() || !a.accountAdmits() {
		return false
	}
	return (p.quotaAdmits(a.app.queue, d) || p.hasReservedRoom(a)) &&
		(d.Needs&demand.GangStart == 0 || p.gangFits(a))
}
