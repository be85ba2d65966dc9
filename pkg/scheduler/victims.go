package scheduler

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// maxWastedRounds ends preemption for an ask that predicates keep refusing once
// the room is free.
const maxWastedRounds = 2

// canBeVictim holds for every kind of preemption. Work in reserved room is safe:
// its end would free nothing for others.
func (a *ask) canBeVictim() bool {
	return a.state == allocated && a.app != nil && a.leaving == msg.Stopped && a.spec.RequiredNode == "" && len(a.peek().draws) == 0
}

// lackOnceClear is what n will be short of for size when all that is leaving has
// left, with kept set aside.
func (n *node) lackOnceClear(size, kept resource.Vector) (lack resource.Vector) {
	for _, e := range size {
		room := resource.Sub(resource.Add(n.Shared(e.ID), n.leaving.Get(e.ID)), kept.Get(e.ID))
		if e.Amount > room {
			lack = append(lack, resource.Entry{ID: e.ID, Amount: resource.Sub(e.Amount, room)})
		}
	}
	return lack
}

// toll measures a set of victims: by the most protected of them, then by number.
type toll struct{ rank, count int }

func tollOf(victims []*ask, rank func(*ask) int) toll {
	t := toll{count: len(victims)}
	for _, victim := range victims {
		t.rank = max(t.rank, rank(victim))
	}
	return t
}

func (t toll) lessThan(other toll) bool {
	return t.rank < other.rank || t.rank == other.rank && t.count < other.count
}

// fewestVictims covers lack from candidates, which come in order of preference.
// The least set is hard to find, so it takes the best of three greedy ones: by
// preference, by the most helpful first and by the least. spares says whether one
// more may be taken after those already chosen.
func fewestVictims(candidates []*ask, lack resource.Vector, rank func(*ask) int, spares func(next *ask, chosen []*ask) bool) (best []*ask, covered bool) {
	if best, covered = coverGreedily(candidates, lack, spares); covered && len(best) <= 1 {
		return best, true
	}
	help := func(a *ask) (fraction float64) {
		for _, e := range lack {
			fraction += float64(min(e.Amount, a.size.Get(e.ID))) / float64(e.Amount)
		}
		return fraction
	}
	for _, direction := range [...]int{-1, 1} {
		if covered && direction > 0 {
			break
		}
		reordered := slices.Clone(candidates)
		slices.SortStableFunc(reordered, func(a, b *ask) int {
			return cmp.Or(cmp.Compare(rank(a), rank(b)), direction*cmp.Compare(help(a), help(b)))
		})
		if victims, ok := coverGreedily(reordered, lack, spares); ok && (!covered || tollOf(victims, rank).lessThan(tollOf(best, rank))) {
			best, covered = victims, true
		}
	}
	if !covered && slices.ContainsFunc(candidates, func(a *ask) bool { return rank(a) > 0 }) {
		// Ordinary work can use up what a guarantee spares without covering the lack.
		return fewestVictims(candidates, lack, func(*ask) int { return 0 }, spares)
	}
	return best, covered
}

// coverGreedily takes candidates in order while they help, and then gives back each
// one that the others make needless.
func coverGreedily(candidates []*ask, lack resource.Vector, spares func(*ask, []*ask) bool) (victims []*ask, covered bool) {
	var surplus resource.Sum
	surplus.Sub(lack)
	helps := func(a *ask) bool {
		return slices.ContainsFunc(lack, func(e resource.Entry) bool { return surplus.Get(e.ID) < 0 && a.size.Get(e.ID) > 0 })
	}
	short := func() bool {
		return slices.ContainsFunc(lack, func(e resource.Entry) bool { return surplus.Get(e.ID) < 0 })
	}
	for _, a := range candidates {
		if !short() {
			break
		}
		if helps(a) && spares(a, victims) {
			victims = append(victims, a)
			surplus.Add(a.size.Vector)
		}
	}
	if short() {
		return nil, false
	}
	for i := len(victims) - 2; i >= 0; i-- {
		if surplus.Sub(victims[i].size.Vector); short() {
			surplus.Add(victims[i].size.Vector)
		} else {
			victims = slices.Delete(victims, i, i+1)
		}
	}
	return victims, true
}

func without(asks, unwanted []*ask) []*ask {
	return slices.DeleteFunc(slices.Clone(asks), func(a *ask) bool { return slices.Contains(unwanted, a) })
}

// confirmVictims asks the predicates whether the ask could run on n without the
// victims, and adds as many of the extras, in order, as they say it takes. What is
// leaving already heads the list, because the predicates still see it.
func (t *trial) confirmVictims(n *node, victims, extras []*ask) (confirmed []*ask, passed bool) {
	var keys []string
	if !n.leaving.IsZero() {
		for _, a := range n.asks {
			if a.freesRoom() {
				keys = append(keys, a.spec.Key)
			}
		}
	}
	leaving := len(keys)
	if leaving+len(victims) == 0 {
		if passed = t.asks(n, true); passed || len(extras) == 0 {
			return nil, passed
		}
	}
	offered := slices.Concat(victims, extras)
	for _, a := range offered {
		keys = append(keys, a.spec.Key)
	}
	start := max(0, leaving+len(victims)-1)
	t.asked++
	t.stats.PredicateCalls++
	index, passed := t.shim.PreemptionPredicate(t.ask.spec.Key, n.ID, keys, start)
	if !passed || index < 0 || index >= len(keys) {
		return nil, false
	}
	return offered[:max(index, start)+1-leaving], true
}

// evictFor tells victims to stop, on behalf of the ask that has hold h.
func (p *partition) evictFor(h *hold, victims []*ask, message string) {
	h.ask.extra.preempted = true
	h.victims = append(h.victims, victims...)
	for _, victim := range victims {
		victim.more().claimants = append(victim.peek().claimants, h.ask)
		p.evict(victim, message)
	}
}

func (p *partition) evict(victim *ask, message string) {
	p.stats.Preemptions++
	p.record(events.Event{Type: events.Request, Object: victim.spec.Key, Reference: victim.app.id, Message: message, Resource: victim.size.Vector})
	p.dismiss(victim, msg.Preempted, message)
}

func (p *partition) wakeClaimants(victim *ask) {
	for _, a := range victim.peek().claimants {
		if h := a.extra.hold; h != nil {
			p.wakeHold(h)
		}
	}
}

// remains returns what q will consume of a resource once all that is leaving, and
// the given victims, are gone.
func (q *queue) remains(id resource.ID, victims ...[]*ask) int64 {
	amount := resource.Sub(q.Consumed(id), q.Leaving.Get(id))
	for _, set := range victims {
		for _, victim := range set {
			if victim.app.queue.within(q) {
				amount = resource.Sub(amount, victim.size.Get(id))
			}
		}
	}
	return amount
}
