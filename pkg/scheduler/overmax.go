package scheduler

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// excess is how far q will be over its max once all that is leaving has left.
func (q *queue) excess() (over resource.Vector) {
	for _, e := range q.Max {
		if amount := resource.Sub(q.remains(e.ID), e.Amount); amount > 0 {
			over = append(over, resource.Entry{ID: e.ID, Amount: amount})
		}
	}
	return over
}

// watchMax keeps the timer for quota preemption. It runs from when the queue went
// over its max, however it got there, so a new delay shifts the deadline.
func (p *partition) watchMax(q *queue) {
	delay := q.Policy.QuotaPreemptionDelay
	if delay <= 0 || !p.config.QuotaPreemption || q.Dynamic || len(q.excess()) == 0 {
		q.overMax.stop()
		return
	}
	if !q.overMax.armed() {
		q.overSince = p.now
	} else if q.overMax.at == q.overSince.add(delay) {
		return
	}
	p.timeouts.arm(&q.overMax, q.overSince.add(delay), func() { p.enforceMax(q) })
}

// enforceMax evicts the excess of q, after that of any ancestor that is due too.
func (p *partition) enforceMax(q *queue) {
	for above := q.parent; above != nil; above = above.parent {
		if above.overMax.armed() && above.overMax.at <= p.now {
			above.overMax.stop()
			p.enforceMax(above)
		}
	}
	whole := q.excess()
	p.shed(q, whole, q)
	// Shares too small for any victim leave some of the excess; any leaf may give it.
	p.evictExcess(q, q.excess(), q)
	if len(p.stillOver.items) == 0 {
		p.stillOverSince = p.changes
	}
	p.stillOver.add(q)
}

// rewatchMax gives queues that could not shed enough another turn after any change:
// work elsewhere can lift the guarantee of an ancestor that stood in the way.
func (p *partition) rewatchMax() {
	if len(p.stillOver.items) > 0 && p.stillOverSince != p.changes {
		for _, q := range p.stillOver.items {
			p.watchMax(q)
		}
		p.stillOver = roster[*queue]{}
	}
}

// shed splits an excess among the children, in proportion to what each has beyond
// its guarantee.
func (p *partition) shed(q *queue, excess resource.Vector, over *queue) {
	if len(q.children.items) == 0 {
		p.evictExcess(q, excess, over)
		return
	}
	shares := make([]resource.Vector, len(q.children.items))
	for _, e := range excess {
		beyond := func(child *queue) float64 {
			return float64(max(0, resource.Sub(child.remains(e.ID), child.Guaranteed.Get(e.ID))))
		}
		var total float64
		for _, child := range q.children.items {
			total += beyond(child)
		}
		for i, child := range q.children.items {
			if share := float64(e.Amount) * beyond(child) / total; share >= 1 {
				shares[i] = append(shares[i], resource.Entry{ID: e.ID, Amount: int64(min(share, 1<<62))})
			}
		}
	}
	for i, child := range q.children.items {
		p.shed(child, shares[i], over)
	}
}

// evictExcess takes victims from the subtree of q until they cover excess. It skips
// one that is larger than all of it, or whose loss would break a guarantee.
func (p *partition) evictExcess(q *queue, excess resource.Vector, over *queue) {
	if len(excess) == 0 {
		return
	}
	var candidates []*ask
	q.walk(func(leaf *queue) {
		for a := range leaf.running.all() {
			if a.canBeVictim() && a.size.Within(excess) {
				candidates = append(candidates, a)
			}
		}
	})
	slices.SortFunc(candidates, evictionOrder)
	message := "Preempted by quota change enforcement in " + over.Path
	for _, victim := range candidates {
		if victim.size.Overlaps(excess) && victim.size.Overlaps(over.excess()) && keepsGuarantees(victim, excess) {
			excess = excess.Minus(victim.size.Vector)
			p.evict(victim, message)
		}
	}
}

func keepsGuarantees(victim *ask, exceeded resource.Vector) bool {
	for q := victim.app.queue; q != nil; q = q.parent {
		for _, e := range exceeded {
			if taken := victim.size.Get(e.ID); taken > 0 && resource.Sub(q.remains(e.ID), taken) < q.Guaranteed.Get(e.ID) {
				return false
			}
		}
	}
	return true
}
