package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// ground is what gives an ask the right to preempt.
type ground uint8

// The grounds, in the order in which they are tried.
const (
	// byGuarantee takes from other queues, for the nearest queue that has a guarantee.
	byGuarantee ground = iota
	// byShare takes from queues that have more than the ask's would, for their weight.
	byShare
	// byPriority takes work of lower priority from the ask's own leaf.
	byPriority
	grounds
)

// admits reports whether the ground could apply to a demand from leaf, and only other
// work could be in its way. What it admits, it admits in every smaller size.
func (g ground) admits(c *common, leaf *books.Queue, d demand.Demand) bool {
	b, request := c.books, books.Request{Demand: d, Queue: leaf, Waived: books.Withholding | books.Booked}
	switch g {
	case byPriority:
		request.Waived |= books.Max
		return leaf.Policy.PreemptWithin && !b.Gate.Check(&request).Refused()
	case byShare:
		request.Waived |= books.Max
		return leaf.Policy.ReclaimShare && !b.Gate.Check(&request).Refused() && c.mayReclaim(leaf, d.Size.Vector)
	}
	request.Top = leaf.Guarantor()
	return request.Top != nil && !b.Gate.Check(&request).Refused() && slices.ContainsFunc(request.Top.Guaranteed, func(e resource.Entry) bool {
		return max(1, d.Size.Get(e.ID)) <= owed(request.Top, e)
	})
}

// applies is the exact form of admits, for a pending ask and its demand.
func (g ground) applies(c *common, a *books.Ask, d demand.Demand) bool {
	leaf := a.App.Queue
	switch {
	case !g.admits(c, leaf, d):
		return false
	case g == byShare:
		return true
	case g == byPriority:
		return mayOutrank(leaf, a.Spec.Priority)
	}
	guarantor := leaf.Guarantor()
	return slices.ContainsFunc(guarantor.Guaranteed, func(e resource.Entry) bool {
		return d.Size.Get(e.ID) > 0 && d.Size.Get(e.ID) <= owed(guarantor, e)
	})
}

// mayOutrank reports whether leaf has work below a priority, or room that is being freed.
func mayOutrank(leaf *books.Queue, priority int32) bool {
	_, found := lowestStanding(leaf, func(s books.Standing) bool { return s.Priority() < priority })
	return found || !leaf.Leaving.IsZero()
}

// lowestStanding returns the lowest standing in a leaf that passes a test of its priority.
func lowestStanding(leaf *books.Queue, lowEnough func(books.Standing) bool) (books.Standing, bool) {
	for lowest := leaf.Standings.LowestFrom(0); lowest.Cast; lowest = leaf.Standings.LowestFrom(lowest.Value.NextProtection()) {
		if lowEnough(lowest.Value) {
			return lowest.Value, true
		}
	}
	return 0, false
}

// owed is what q has yet to get, or be promised, of one resource that it is guaranteed.
func owed(q *books.Queue, guarantee resource.Entry) int64 {
	return resource.Sub(guarantee.Amount, resource.Add(remains(q, guarantee.ID), q.Claimed.Get(guarantee.ID)))
}

// right is the warrant of a waiting ask or gang.
//
// Guarantees are judged in the contended resources: those that the ask is short of. The
// asker must stay within its own there, and the victim's queues at or above theirs, so
// neither can take the same room back. Two cases are left in which queues could still
// evict one another in a ring, each for another resource, and spares is stricter in both.
type right struct {
	books  *books.Books
	ground ground
	// reclaim is set if the ground is byShare.
	reclaim *reclaim
	// lowest is the ask, or the gang's member of lowest priority, and size that of all members.
	lowest *books.Ask
	size   *demand.Size
	// retryAt is when time alone could bring a victim within reach.
	retryAt books.Instant

	// The rest holds for one turn. scope has all the possible victims: it is the nearest
	// fence, or queue at its max.
	guarantor, scope *books.Queue
	// quotaLack is what victims must free within the scope, on whichever node. quotaAwaited
	// names what is short now, although work that is leaving may free it.
	quotaLack, quotaAwaited resource.Vector
	prey                    map[*books.Queue]bool
}

// refresh reads the books, at the start of a turn.
func (r *right) refresh() {
	leaf := r.lowest.App.Queue
	r.guarantor, r.scope, r.quotaLack, r.quotaAwaited = leaf.Guarantor(), nil, nil, nil
	if r.ground == byPriority {
		r.scope = leaf
	}
	for q, lack := range r.books.Gate.Lacks(leaf, r.size) {
		r.quotaLack = r.quotaLack.Max(lack)
		if r.scope == nil && (len(lack) > 0 || q.Policy.PreemptionFence || q.Above == nil) {
			r.scope = q
		}
		for _, e := range r.size.Vector {
			if room, limited := q.Room(e.ID); limited && e.Amount > room {
				r.quotaAwaited = r.quotaAwaited.Max(resource.Vector{e})
			}
		}
	}
	if clear(r.prey); r.reclaim != nil {
		r.reclaim.refresh()
	}
}

// entitles reports whether the asker may contend for these resources. If its guarantee
// names none of them, it must be within all that it does name.
func (r *right) entitles(contended resource.Vector) bool {
	if r.ground != byGuarantee {
		return len(contended) > 0
	}
	named := contended.Overlaps(r.guarantor.Guaranteed)
	return !slices.ContainsFunc(r.guarantor.Guaranteed, func(e resource.Entry) bool {
		return (!named || contended.Get(e.ID) > 0) && r.size.Get(e.ID) > max(0, owed(r.guarantor, e))
	})
}

// dependsOnNode reports whether the guarantee names nothing that the quota lacks. That is the
// strict case, unless a node also lacks something that it does name.
func (r *right) dependsOnNode() bool {
	return r.ground == byGuarantee && !r.quotaLack.Overlaps(r.guarantor.Guaranteed)
}

// isPrey reports whether any work of a leaf could be taken.
func (r *right) isPrey(leaf *books.Queue) bool {
	if leaf.Standings.IsEmpty() || leaf.Policy.PreemptionDisabled || !leaf.Within(r.scope) {
		return false
	}
	switch r.ground {
	case byPriority:
		return leaf == r.scope
	case byShare:
		return r.reclaim.rivalOf(leaf) != nil
	}
	is, known := r.prey[leaf]
	if !known {
		is = !leaf.Within(r.guarantor)
		for q := leaf; is && !r.guarantor.Within(q); q = q.Above {
			is = q.Guaranteed == nil || r.isOverGuarantee(q)
		}
		r.prey[leaf] = is
	}
	return is
}

// isOverGuarantee reports whether q has more than it is guaranteed of something that the
// ask uses, and that one of the two sides has a guarantee of.
func (r *right) isOverGuarantee(q *books.Queue) bool {
	return slices.ContainsFunc(r.size.Vector, func(e resource.Entry) bool {
		guaranteed, named := q.Guaranteed.Lookup(e.ID)
		return (named || r.guarantor.Guaranteed.Get(e.ID) > 0) && remains(q, e.ID) > guaranteed
	})
}

// gradeIn grades work of some standing in a leaf, and reports whether its priority is low enough.
func (r *right) gradeIn(leaf *books.Queue, s books.Standing) (grade, bool) {
	own := r.lowest.App.Queue
	common := own.CommonAncestor(leaf.Queue)
	raise := func(priority int32, q *books.Queue) int64 {
		raised := int64(priority)
		for ; q.Queue != common; q = q.Above {
			raised = q.Raise(raised)
		}
		return raised
	}
	margin := raise(s.Priority(), leaf) - raise(r.lowest.Spec.Priority, own)
	g := grade{protection: 1 + s.Protection(), margin: margin, priority: s.Priority()}
	g.needed = r.reclaim != nil && r.reclaim.rivalOf(leaf).hasFairShareAtMost
	return g, margin < 0 || margin == 0 && r.ground != byPriority
}

// lowestIn returns the lowest grade that a victim in a leaf could have.
func (r *right) lowestIn(leaf *books.Queue) (lowest grade, found bool) {
	if r.isPrey(leaf) {
		lowestStanding(leaf, func(s books.Standing) bool {
			lowest, found = r.gradeIn(leaf, s)
			return found
		})
	}
	return lowest, found
}

func (r *right) grade(a *books.Ask) (grade, bool) {
	leaf := a.App.Queue
	if !r.isPrey(leaf) || a.App == r.lowest.App && isMember(a) && isMember(r.lowest) {
		return grade{}, false
	}
	g, lowEnough := r.gradeIn(leaf, a.Standing())
	if safeUntil := a.BoundAt.Add(leaf.Policy.MinRuntime); lowEnough && safeUntil > r.books.Env.Now {
		r.retryAt = min(r.retryAt, safeUntil)
		return g, false
	}
	return g, lowEnough
}

// spares tests each queue on the victim's side. The two stricter cases are an asker with no
// guarantee of anything contended, and a victim that won its own room by preemption. The
// queue must then also keep its guarantee in some resource that both use.
func (r *right) spares(v *victim, contended resource.Vector, earlier *losses) bool {
	switch r.ground {
	case byPriority:
		return true
	case byShare:
		return r.reclaim.spares(v, earlier)
	}
	for q := v.ask.App.Queue; !r.guarantor.Within(q); q = q.Above {
		if !v.size.Overlaps(q.Guaranteed) {
			continue
		}
		if !earlier.keepsAll(q, contended, v) {
			return false
		}
		strict := hasPreempted(v.ask) || !contended.Overlaps(r.guarantor.Guaranteed)
		if strict && !slices.ContainsFunc(q.Guaranteed, func(e resource.Entry) bool {
			return v.size.Get(e.ID) > 0 && r.size.Get(e.ID) > 0 && earlier.keeps(q, e, v)
		}) {
			return false
		}
	}
	return true
}

func hasPreempted(a *books.Ask) bool {
	return a.Extra().HasPreempted || isMember(a) && a.App.Gang.HasPreempted
}
