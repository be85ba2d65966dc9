package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// starvingAge is how long an ask waits before it may hold a node.
	starvingAge = 2 * time.Second
	// At most one node in nodesPerHold is held for starving asks, and at least one.
	nodesPerHold = 10
	// holdWindow is how many nodes are compared when choosing one to hold.
	holdWindow = 128
	// starvingLookahead bounds the shapes examined before one placement.
	starvingLookahead = 8
)

// starvation tracks the holds of starving asks. An ask takes one only at the
// moment that a smaller ask is about to use room it needs, so a backlog that
// starves nobody holds nothing and follows its policy exactly.
type starvation struct {
	starvingHolds roster[*hold]
	// heldCapacity covers every node held since there was last none.
	heldCapacity resource.Vector
	holdCursor   int
	// lastChallenge is the last ask that could take over no hold; it is not tried
	// again until the holds or the nodes change.
	lastChallenge challenge
}

type challenge struct {
	seq, gains uint64
}

func (p *partition) countStarving(h *hold, step int) {
	p.lastChallenge = challenge{}
	if step > 0 {
		p.starvingHolds.add(h)
		if !h.node.Capacity.FitsIn(p.heldCapacity) {
			p.heldCapacity = p.heldCapacity.Max(h.node.Capacity)
		}
	} else if p.starvingHolds.remove(h); len(p.starvingHolds.items) == 0 {
		p.heldCapacity = nil
	}
}

func (p *partition) mayHoldMore() bool {
	return len(p.starvingHolds.items) < max(1, len(p.nodes)/nodesPerHold)
}

func (p *partition) isStarving(a *ask) bool {
	return p.now.since(a.created) >= starvingAge && a.peek().noHoldUntil <= p.now && p.mayHoldMore()
}

// holdForStarving gives a hold to an ask that placing next on n would starve, and
// reports whether it did. That is one ahead of next in policy order or, in a FIFO
// queue, one that is older.
func (p *partition) holdForStarving(next *ask, n *node, passedOver bool) bool {
	q := next.app.queue
	inFIFO := q.Policy.AppOrder == config.FIFO && len(q.apps.items) > 1
	if !passedOver && !inFIFO || p.now.since(p.oldest) < starvingAge || !n.leavesShort(next, p.largest) || n.Fits(p.largest) || !p.mayHoldMore() {
		return false
	}
	var starved *ask
	var looked int
	var reachedNext bool
	wanted := goal{
		admits: func(q *queue, d demand.Demand) bool { return n.CouldHost(d.Size.Vector) && p.quotaAdmits(q, d) },
		accepts: func(s *shape) bool {
			a := s.head
			reachedNext = reachedNext || a == next
			if (!reachedNext || a.olderThan(next)) && p.isStarvedBy(a, next, n) {
				starved = a
			}
			looked++
			return starved != nil || looked >= starvingLookahead || a == next && passedOver
		},
	}
	if passedOver {
		p.first(p.root, wanted)
	}
	if starved == nil && inFIFO {
		looked, reachedNext, passedOver = 0, true, false
		p.first(q, wanted)
	}
	return starved != nil && p.holdBestNode(starved, n)
}

// leavesShort reports whether next would use, on n, a resource that size then lacks.
func (n *node) leavesShort(next *ask, size resource.Vector) bool {
	return slices.ContainsFunc(next.size.Vector, func(e resource.Entry) bool {
		wanted := size.Get(e.ID)
		return wanted > 0 && wanted > resource.Sub(n.Room(e.ID), e.Amount)
	})
}

func (p *partition) isStarvedBy(a, next *ask, n *node) bool {
	return n.leavesShort(next, a.size.Vector) && a.spec.RequiredNode == "" && p.isStarving(a) && !p.hasRoom(a.size) && !outranks(next, a) && !p.hasReservedRoom(a) &&
		(!a.spec.Placeholder || !a.app.gang.needsAdmission() || p.gangFits(a))
}

// holdBestNode holds, of the nodes that could host a and that predicates pass, the
// one with the least shortfall. In a large cluster it compares a moving window of
// nodes, and also the given one.
func (p *partition) holdBestNode(a *ask, also *node) bool {
	var candidates []*node
	consider := func(n *node) {
		if n != nil && n.Schedulable && len(n.holds) == 0 && !n.Fits(a.size.Vector) && n.CouldHost(a.size.Vector) {
			candidates = append(candidates, n)
		}
	}
	consider(also)
	for range min(len(p.bySlot), holdWindow) {
		p.holdCursor = (p.holdCursor + 1) % len(p.bySlot)
		if n := p.bySlot[p.holdCursor]; n != also {
			consider(n)
		}
	}
	p.stats.NodeChecks += holdWindow
	if n := p.leastShortPassing(a, candidates); n != nil {
		p.startHold(a, n, starving)
		return true
	}
	if len(candidates) > 0 {
		a.more().noHoldUntil = p.now.add(starvingAge)
	}
	return false
}

func (p *partition) leastShortPassing(a *ask, candidates []*node) *node {
	shortfalls := make([]float64, len(candidates))
	for i, n := range candidates {
		for _, e := range a.size.Vector {
			shortfalls[i] += float64(max(0, resource.Sub(e.Amount, n.Shared(e.ID)))) / float64(e.Amount)
		}
	}
	t := trial{partition: p, ask: a}
	for len(candidates) > 0 {
		best := 0
		for i, n := range candidates {
			if shortfalls[i] <= shortfalls[best] && cmp.Or(cmp.Compare(shortfalls[i], shortfalls[best]), cmp.Compare(n.ID, candidates[best].ID)) < 0 {
				best = i
			}
		}
		if t.asks(candidates[best], false) {
			return candidates[best]
		}
		candidates, shortfalls = slices.Delete(candidates, best, best+1), slices.Delete(shortfalls, best, best+1)
	}
	return nil
}

// priorityAgainst returns an ask's priority as it counts against work in another
// queue: with the offsets and fences below their common ancestor.
func priorityAgainst(priority int32, own, other *queue) int64 {
	raised := int64(priority)
	for q, common := own, own.CommonAncestor(other.Queue); q.Queue != common; q = q.parent {
		raised = q.raise(raised)
	}
	return raised
}

func outranks(a, b *ask) bool {
	return priorityAgainst(a.spec.Priority, a.app.queue, b.app.queue) > priorityAgainst(b.spec.Priority, b.app.queue, a.app.queue)
}

// takeOverHold hands a starving hold to the first ask in line, if that outranks the
// holder and has room nowhere.
func (p *partition) takeOverHold() bool {
	if len(p.starvingHolds.items) == 0 || p.lowest == p.highest && !p.usesOffsets {
		return false
	}
	s := p.first(p.root, goal{admits: func(q *queue, d demand.Demand) bool {
		return d.Size.FitsIn(p.heldCapacity) && p.quotaAdmits(q, d)
	}})
	if s == nil || p.lastChallenge == (challenge{s.head.seq, p.index.Gains}) {
		return false
	}
	a := s.head
	p.lastChallenge = challenge{a.seq, p.index.Gains}
	if a.spec.RequiredNode != "" || p.hasRoom(a.size) || a.peek().noHoldUntil > p.now || p.hasReservedRoom(a) ||
		a.spec.Placeholder && a.app.gang.needsAdmission() && !p.gangFits(a) {
		return false
	}
	var candidates []*node
	for _, h := range p.starvingHolds.items {
		if outranks(a, h.ask) && h.node.Schedulable && h.node.CouldHost(a.size.Vector) {
			candidates = append(candidates, h.node)
		}
	}
	n := p.leastShortPassing(a, candidates)
	if n == nil {
		if len(candidates) > 0 {
			a.more().noHoldUntil = p.now.add(starvingAge)
		}
		return false
	}
	p.displaceStarving(n)
	p.wakeHold(p.startHold(a, n, starving))
	return true
}

func (p *partition) displaceStarving(n *node) {
	if len(n.holds) > 0 && n.holds[0].kind == starving {
		p.requeue(n.holds[0].ask)
	}
}

// dropHoldsWithoutQuota ends the starving holds whose asks could not use the room.
func (p *partition) dropHoldsWithoutQuota() (dropped bool) {
	if !p.holdsMayLackQuota {
		return false
	}
	p.holdsMayLackQuota = false
	for i := len(p.starvingHolds.items) - 1; i >= 0; i-- {
		if h := p.starvingHolds.items[i]; !p.holdHasQuota(h) {
			p.requeue(h.ask)
			dropped = true
		}
	}
	return dropped
}
