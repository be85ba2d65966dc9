package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// Once a node will do, at most this many more are compared with it. That keeps
	// the cost of a preemption apart from the size of the cluster.
	huntWindow = 64
	// quotaSample is how many candidates beyond the need are weighed when victims
	// may come from any node.
	quotaSample = 128
	maxClearing = 16
)

// hunt is one search for the victims that would let an ask run.
type hunt struct {
	trial
	guarantor *queue
	// scope holds all possible victims: it is the nearest fence or queue at its max.
	scope *queue
	// quotaLack is what the victims must free within the scope, on whichever node.
	quotaLack resource.Vector
	prey      map[*queue]bool
	anywhere  []*ask
	// retryAt is when a victim that is still too young could be taken.
	retryAt instant
}

// plan is a node for the ask and the victims that it takes.
type plan struct {
	node              *node
	onNode, elsewhere []*ask
	toll              toll
}

// preemptionRank puts work that opted out last, and originators last but for that.
func preemptionRank(a *ask) int {
	rank := 0
	if !a.spec.Preemptible {
		rank += 2
	}
	if a.spec.Originator {
		rank++
	}
	return rank
}

func preemptionOrder(a, b *ask) int {
	return cmp.Or(cmp.Compare(preemptionRank(a), preemptionRank(b)), cmp.Compare(b.created, a.created), cmp.Compare(b.seq, a.seq))
}

// noteClearing remembers a node that may soon have room which nobody has claimed.
func (p *partition) noteClearing(n *node) {
	if !slices.Contains(p.clearing, n) {
		if len(p.clearing) == maxClearing {
			p.clearing = slices.Delete(p.clearing, 0, 1)
		}
		p.clearing = append(p.clearing, n)
	}
}

// run evicts victims and claims their room, or changes nothing.
func (h *hunt) run() bool {
	a := h.ask
	if !h.capacity.anyFits(a.size.Vector) {
		return false
	}
	h.measureQuota()
	best := h.bestPlan()
	if best == nil {
		return false
	}
	h.displaceStarving(best.node)
	h.forgetRefusal(a)
	claimed := h.startHold(a, best.node, claim)
	h.evictFor(claimed, slices.Concat(best.onNode, best.elsewhere),
		fmt.Sprintf("Preempted by %s from application %s in %s", a.spec.Key, a.app.id, a.app.queue.Path))
	h.wakeHold(claimed)
	return true
}

func (h *hunt) measureQuota() {
	d := demand.Demand{Size: h.ask.size}
	for q := h.ask.app.queue; q != nil; q = q.parent {
		onceClear := func(id resource.ID) (int64, bool) {
			room, limited := q.Room(id)
			if q.parent == nil {
				room, limited = resource.Sub(h.index.Spare.Get(id), q.Claimed.Get(id)), q.withheld.Get(id) > 0
			}
			return resource.Add(room, q.Leaving.Get(id)), limited
		}
		if q.withheld != nil {
			d = q.credit(d)
		}
		lack := q.lacksBesideWithheld(d, onceClear)
		for _, e := range d.Size.Vector {
			if room, limited := onceClear(e.ID); limited && q.parent != nil && e.Amount > room {
				lack = lack.Max(resource.Vector{{ID: e.ID, Amount: resource.Sub(e.Amount, room)}})
			}
		}
		h.quotaLack = h.quotaLack.Max(lack)
		if h.scope == nil && (len(lack) > 0 || q.Policy.PreemptionFence || q.parent == nil) {
			h.scope = q
		}
	}
}

func (h *hunt) bestPlan() (best *plan) {
	h.prey = map[*queue]bool{}
	improve := func(n *node) {
		if found := h.planFor(n, best); found != nil {
			best = found
		}
	}
	h.clearing = slices.DeleteFunc(h.clearing, func(n *node) bool { return n.leaving.IsZero() })
	for _, n := range h.clearing {
		if len(n.lackOnceClear(h.ask.size.Vector, n.claimed())) == 0 && (best == nil || best.toll.count > 0) {
			improve(n)
		}
	}
	if !h.anyPrey() {
		// Room that is merely held for a starving ask costs no victim.
		for _, hold := range h.starvingHolds.items {
			if best == nil {
				improve(hold.node)
			}
		}
		return best
	}
	start, compared := h.huntCursor, 0
	for i := 0; i < len(h.bySlot) && compared < huntWindow && (best == nil || (toll{count: 1}).lessThan(best.toll)); i++ {
		before := best
		if n := h.bySlot[(start+i)%len(h.bySlot)]; n != nil {
			improve(n)
		}
		if best != before {
			h.huntCursor = int(best.node.Slot)
		}
		if best != nil {
			compared++
		}
	}
	return best
}

// claimed is the room that holds keep even from a preemptor.
func (n *node) claimed() (sum resource.Vector) {
	for _, h := range n.holds {
		if h.kind != starving {
			sum = sum.Plus(h.ask.size.Vector)
		}
	}
	return sum
}

// planFor returns a plan for n that predicates pass and that beats rival, or nil.
func (h *hunt) planFor(n *node, rival *plan) *plan {
	h.stats.NodeChecks += uint64(1 + len(n.asks))
	size := h.ask.size.Vector
	if !n.Schedulable || !n.CouldHost(size) || slices.ContainsFunc(n.holds, func(other *hold) bool { return other.kind == required }) {
		return nil
	}
	var candidates []*ask
	for _, other := range n.asks {
		if h.mayTake(other) {
			candidates = append(candidates, other)
		}
	}
	lack := n.lackOnceClear(size, n.claimed())
	if len(lack) > 0 && len(candidates) == 0 {
		return nil
	}
	slices.SortFunc(candidates, preemptionOrder)
	contended := lack.Max(h.quotaLack)
	spares := func(next *ask, chosen []*ask) bool { return h.spares(next, contended, chosen, nil) }
	beats := func(pl *plan) bool { return pl != nil && (rival == nil || pl.toll.lessThan(rival.toll)) }

	onNode, covered := fewestVictims(candidates, lack, preemptionRank, spares)
	if !covered {
		return nil
	}
	draft := h.complete(n, onNode, contended)
	if len(lack) > 0 && !h.quotaLack.FitsIn(lack) {
		if onNode, covered = fewestVictims(candidates, contended, preemptionRank, spares); covered {
			if local := h.complete(n, onNode, contended); draft == nil || !draft.toll.lessThan(local.toll) {
				draft = local
			}
		}
	}
	if !beats(draft) {
		return nil
	}
	offered := slices.Clone(draft.onNode)
	for _, extra := range without(candidates, draft.onNode) {
		if spares(extra, offered) {
			offered = append(offered, extra)
		}
	}
	onNode, passed := h.confirmVictims(n, draft.onNode, offered[len(draft.onNode):])
	if !passed {
		return nil
	}
	if len(onNode) > len(draft.onNode) {
		draft = h.complete(n, onNode, contended)
	}
	if !beats(draft) {
		return nil
	}
	return draft
}

// complete adds to the victims on a node those that the quota still calls for.
func (h *hunt) complete(n *node, onNode []*ask, contended resource.Vector) *plan {
	pl := &plan{node: n, onNode: onNode}
	lack := h.quotaLack
	for _, victim := range onNode {
		lack = lack.Minus(victim.size.Vector)
	}
	if len(lack) > 0 {
		var covered bool
		pl.elsewhere, covered = fewestVictims(without(h.sample(), onNode), lack, preemptionRank, func(next *ask, chosen []*ask) bool {
			return h.spares(next, contended, chosen, onNode)
		})
		if !covered {
			return nil
		}
	}
	pl.toll = tollOf(slices.Concat(pl.onNode, pl.elsewhere), preemptionRank)
	return pl
}

// sample returns the newest possible victims in the scope, in order of preference.
func (h *hunt) sample() []*ask {
	if h.anywhere != nil {
		return h.anywhere
	}
	h.anywhere = []*ask{}
	var found resource.Sum
	beyondNeed := 0
	h.scope.walk(func(q *queue) {
		for a := q.running.tail; a != nil && beyondNeed < quotaSample && h.isPrey(q); a = a.prev {
			h.stats.NodeChecks++
			if h.mayTake(a) && a.size.Overlaps(h.quotaLack) && h.spares(a, h.quotaLack, nil, nil) {
				if found.Covers(h.quotaLack) {
					beyondNeed++
				}
				found.Add(a.size.Vector)
				h.anywhere = append(h.anywhere, a)
			}
		}
	})
	slices.SortFunc(h.anywhere, preemptionOrder)
	return h.anywhere
}

// anyPrey saves a walk over the nodes when no queue has anything to give.
func (h *hunt) anyPrey() (found bool) {
	if h.lastPrey != nil && h.isPrey(h.lastPrey) {
		return true
	}
	h.scope.walk(func(q *queue) {
		if h.stats.NodeChecks++; !found && q.running.length > 0 && h.judgePrey(q) {
			h.lastPrey, found = q, true
		}
	})
	return found
}

func (h *hunt) isPrey(q *queue) bool {
	is, known := h.prey[q]
	if !known {
		is = h.judgePrey(q)
		h.prey[q] = is
	}
	return is
}

// judgePrey reports whether a leaf is open to this ask and, at every level that
// has a guarantee, over it in a resource that the ask uses.
func (h *hunt) judgePrey(leaf *queue) bool {
	if leaf.running.length == 0 || leaf.Policy.PreemptionDisabled || !leaf.within(h.scope) || leaf.within(h.guarantor) {
		return false
	}
	for q := leaf; !h.guarantor.within(q); q = q.parent {
		if q.Guaranteed != nil && !slices.ContainsFunc(q.Guaranteed, func(e resource.Entry) bool {
			return h.ask.size.Get(e.ID) > 0 && q.remains(e.ID) > e.Amount
		}) {
			return false
		}
	}
	return true
}

func (h *hunt) mayTake(victim *ask) bool {
	if !victim.canBeVictim() || !h.isPrey(victim.app.queue) || !victim.size.Overlaps(h.ask.size.Vector) || outranks(victim, h.ask) {
		return false
	}
	safeUntil := victim.boundAt.add(victim.app.queue.Policy.MinRuntime)
	if safeUntil > h.now {
		h.retryAt = min(h.retryAt, safeUntil)
	}
	return safeUntil <= h.now
}

// spares reports whether every guarantee on the victim's side survives its loss.
// A queue must keep its guarantee in each contended resource that the victim
// holds, and in at least one that both the victim and the ask use: it then has no
// claim to win the victim's room back.
func (h *hunt) spares(victim *ask, contended resource.Vector, chosen, alsoChosen []*ask) bool {
	for q := victim.app.queue; !h.guarantor.within(q); q = q.parent {
		kept := !victim.size.Overlaps(q.Guaranteed)
		for _, e := range q.Guaranteed {
			taken := victim.size.Get(e.ID)
			if taken == 0 {
				continue
			}
			keeps := resource.Sub(q.remains(e.ID, chosen, alsoChosen), taken) >= e.Amount
			if !keeps && contended.Get(e.ID) > 0 {
				return false
			}
			kept = kept || keeps && h.ask.size.Get(e.ID) > 0
		}
		if !kept {
			return false
		}
	}
	return true
}
