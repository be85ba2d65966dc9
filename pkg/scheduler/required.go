package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// placeOnRequiredNode decides on an ask that can run on one node only, drained or
// not. If the node is short of room, the ask holds it and preempts at once.
func (p *partition) placeOnRequiredNode(a *ask) {
	n := p.nodes[a.spec.RequiredNode]
	if n == nil || !n.couldHostFor(a) {
		p.awaitNode(a)
		return
	}
	t := trial{partition: p, ask: a}
	hasRoom := n.hasRoomFor(a.size.Vector, n.reservedFor(a.app.queue))
	switch {
	case !t.asks(n, hasRoom):
		p.refuse(&t)
	case hasRoom:
		p.place(a, n)
	default:
		p.displaceStarving(n)
		p.forgetRefusal(a)
		p.wakeHold(p.startHold(a, n, required))
	}
}

// couldHostFor is CouldHost, counting the room that is reserved for the ask.
func (n *node) couldHostFor(a *ask) bool {
	return a.size.FitsIn(n.Capacity) && n.CouldHost(a.size.Minus(n.reservedFor(a.app.queue)))
}

func (p *partition) awaitNode(a *ask) {
	p.forgetRefusal(a)
	p.setAside(a, awaitingNode)
	waiters := p.awaitingNode[a.spec.RequiredNode]
	if waiters == nil {
		waiters = &roster[*ask]{}
		p.awaitingNode[a.spec.RequiredNode] = waiters
	}
	waiters.add(a)
}

func (p *partition) stopAwaitingNode(a *ask) {
	waiters := p.awaitingNode[a.spec.RequiredNode]
	if waiters.remove(a); len(waiters.items) == 0 {
		delete(p.awaitingNode, a.spec.RequiredNode)
	}
}

func (p *partition) wakeRequiring(nodeID string) {
	for len(p.awaitingNode) > 0 && p.awaitingNode[nodeID] != nil {
		p.requeue(p.awaitingNode[nodeID].items[0])
	}
}

// keepRequiredHold runs when a required ask could not be placed on its held node.
func (p *partition) keepRequiredHold(h *hold, t *trial, fits bool) {
	a := h.ask
	switch {
	case fits && h.refusedSince == 0:
		h.refusedSince = p.now
		fallthrough
	case fits && a.extra.preempted && p.now.since(h.refusedSince) < claimPatience:
		p.restHold(h, t)
	case fits:
		a.extra.wastedRounds++
		p.refuse(t)
	case a.extra.wastedRounds < maxWastedRounds && p.preemptForRequired(h, t):
		p.restHold(h, t)
	}
}

// preemptForRequired evicts what the node is short of once all that is leaving has
// left, whatever guarantees and fences say. It reports whether a predicate stood
// in the way, which only the clock can lift.
func (p *partition) preemptForRequired(h *hold, t *trial) (refused bool) {
	a, n := h.ask, h.node
	lack := n.lackOnceClear(a.size.Minus(n.reservedFor(a.app.queue)), h.ahead())
	if len(lack) == 0 {
		return false
	}
	var candidates []*ask
	for _, other := range n.asks {
		if other.canBeVictim() && other.spec.Priority <= a.spec.Priority && other.size.Overlaps(a.size.Vector) {
			candidates = append(candidates, other)
		}
	}
	slices.SortFunc(candidates, evictionOrder)
	victims, covered := fewestVictims(candidates, lack, evictionRank, func(*ask, []*ask) bool { return true })
	if !covered {
		return false
	}
	victims, passed := t.confirmVictims(n, victims, without(candidates, victims))
	if !passed {
		return true
	}
	p.evictFor(h, victims, fmt.Sprintf("Preempted by %s from application %s in %s, which requires this node", a.spec.Key, a.app.id, a.app.queue.Path))
	return false
}

// evictionRank puts ordinary work first, then work that opted out, then originators.
func evictionRank(a *ask) int {
	switch {
	case a.spec.Originator:
		return 2
	case !a.spec.Preemptible:
		return 1
	}
	return 0
}

// evictionOrder serves required-node and quota preemption.
func evictionOrder(a, b *ask) int {
	return cmp.Or(
		cmp.Compare(evictionRank(a), evictionRank(b)),
		cmp.Compare(a.spec.Priority, b.spec.Priority),
		cmp.Compare(b.created, a.created),
		slices.CompareFunc(a.size.Vector, b.size.Vector, func(x, y resource.Entry) int {
			return cmp.Or(cmp.Compare(y.ID, x.ID), cmp.Compare(x.Amount, y.Amount))
		}),
		cmp.Compare(b.seq, a.seq),
	)
}
