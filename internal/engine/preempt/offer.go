package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// offer is what it would take to seat a hunt's next member on one node. It holds until
// the plan or the books change, or another node is priced.
type offer struct {
	node *books.Node
	// onNode make the room, and elsewhere free the rest of the quota.
	onNode, elsewhere []victim
	// candidates are all that could be taken on the node, unless it is roomy.
	candidates []victim
	toll       toll
	contended  resource.Vector
	// roomy says that the node needs no victim. awaits says that the member would wait for
	// work that is leaving already.
	roomy, awaits bool
}

// price returns the cheapest offer that it finds on n, or nil. Predicates are not asked.
func (h *hunt) price(n *books.Node) *offer {
	h.books.Env.Stats.NodeChecks++
	a, r := h.member(), &h.right
	if !h.mayUse(n, a) || h.survey.refused.Has(n.Slot) {
		return nil
	}
	lack := h.plan.lackOn(n, a, true)
	contended := lack.Max(r.quotaLack)
	if len(contended) == 0 {
		awaited := h.plan.lackOn(n, a, false).Max(r.quotaAwaited)
		booked := len(h.members) == 1 && n.KeeperOf(a.Size.Vector, nil, a.Term()) != nil
		if (len(awaited) > 0 || booked) && !r.entitles(awaited) {
			h.foundRoom = true
			return nil
		}
		return &offer{node: n, roomy: true, awaits: len(awaited) > 0}
	}
	if !r.entitles(contended) {
		return nil
	}
	if len(lack) == 0 {
		o := h.withQuota(n, nil, contended)
		if o != nil {
			o.roomy = true
		}
		return o
	}
	candidates := h.candidatesOn(n, a.Size.Vector, contended)
	victims, covered := h.cover(candidates, lack, contended)
	if !covered {
		return nil
	}
	best := h.withQuota(n, victims, contended)
	// The node's own work may free the quota too, for less.
	if quota := h.quotaToFree(); !quota.FitsIn(lack) {
		if victims, covered = h.cover(candidates, lack.Max(quota), contended); covered {
			if local := h.withQuota(n, victims, contended); best == nil || !best.toll.lessThan(local.toll) {
				best = local
			}
		}
	}
	if best != nil {
		best = h.reuseQuotaVictims(best, candidates, lack)
		best.candidates = candidates
	}
	return best
}

// reuseQuotaVictims returns an offer in which those that o takes for the quota make the room
// as well, if that costs less, and else o.
func (h *hunt) reuseQuotaVictims(o *offer, candidates []victim, lack resource.Vector) *offer {
	if len(o.elsewhere) == 0 {
		return o
	}
	takenAnyway := slices.DeleteFunc(slices.Clone(candidates), func(v victim) bool { return !includes(o.elsewhere, v.ask) })
	if victims, covered := h.cover(takenAnyway, lack, o.contended); covered {
		if other := h.withQuota(o.node, victims, o.contended); other != nil && other.toll.lessThan(o.toll) {
			return other
		}
	}
	return o
}

// mayUse reports whether a member could be seated on n, if victims made the room.
func (h *hunt) mayUse(n *books.Node, a *books.Ask) bool {
	size := a.ClassedSize()
	return h.books.Nodes.BySlot[n.Slot] == n && n.Schedulable && n.CouldHost(a.Size.Vector) && !a.IsExcludedFrom(n) && h.site.has(n, a.Topology()) &&
		!slices.ContainsFunc(n.Holds, func(other *books.Hold) bool { return other.Kind == books.Required }) &&
		(size.Cap(2) > 1 || !slices.ContainsFunc(h.plan.seatsOn(n), func(s *seat) bool { return s.ask != a && s.ask.ClassedSize() == size }))
}

// quotaToFree is the quota that the next member's victims must free. That is left to the
// last member, since the victims of the others count towards it.
func (h *hunt) quotaToFree() resource.Vector {
	if len(h.unseated) > 1 || len(h.right.quotaLack) == 0 {
		return nil
	}
	return h.right.quotaLack.Minus(h.plan.freed.Vector())
}

// withQuota adds to the victims on a node those that the quota still calls for.
func (h *hunt) withQuota(n *books.Node, onNode []victim, contended resource.Vector) *offer {
	o, lack := &offer{node: n, onNode: onNode, contended: contended}, h.quotaToFree()
	for i := 0; i < len(onNode) && len(lack) > 0; i++ {
		lack = lack.Minus(onNode[i].size)
	}
	if len(lack) > 0 {
		others := slices.DeleteFunc(slices.Clone(h.quotaCandidates), func(v victim) bool { return includes(onNode, v.ask) })
		h.books.Env.Stats.NodeChecks += uint64(len(others))
		var covered bool
		h.plan.losses.addAll(onNode)
		o.elsewhere, covered = h.cover(others, lack, contended)
		if h.plan.losses.removeAll(onNode); !covered {
			return nil
		}
	}
	o.toll = tollOf(o.onNode, o.elsewhere)
	return o
}

// askPredicates returns the offer with the victims that predicates add to it, or nil if
// they refuse it.
func (h *hunt) askPredicates(o *offer) *offer {
	a := h.member()
	t := h.finder.Try(a)
	if o.roomy {
		o.candidates = h.candidatesOn(o.node, a.Size.Vector, o.contended)
	}
	forget := h.rehearse(o.node)
	victims, passed := h.confirm(&t, o.node, o.onNode, o.candidates, o.contended)
	forget()
	switch {
	case !passed:
		return nil
	case len(victims) == len(o.onNode):
		return o
	case h.right.ground == byGuarantee && !h.right.entitles(o.contended):
		return nil // only a predicate is in the way, and no guarantee speaks of that
	}
	return h.withQuota(o.node, victims, o.contended)
}

// maxRehearsed bounds the seats on other nodes that are shown to predicates, which is done
// anew for each question.
const maxRehearsed = 32

// rehearse shows predicates the members that are seated already, if the shim allows that: all
// of a few, and else those on n.
func (h *hunt) rehearse(n *books.Node) (forget func()) {
	rehearser, can := h.books.Env.Shim.(msg.Rehearser)
	seats := h.plan.seats
	switch {
	case !can || len(seats) == 0:
		return func() {}
	case len(seats) > maxRehearsed:
		seats = h.plan.seatsOn(n)
	}
	h.books.Env.Stats.NodeChecks += uint64(len(seats))
	for _, s := range seats {
		rehearser.Assume(s.ask.Spec.Key, s.node.ID)
	}
	return func() {
		for _, s := range slices.Backward(seats) {
			rehearser.Forget(s.ask.Spec.Key, s.node.ID)
		}
	}
}
