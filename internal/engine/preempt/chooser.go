package preempt

import (
	"cmp"
	"iter"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/resource"
)

// warrant is a reason to evict. It says who may be taken for that reason.
type warrant interface {
	// grade returns false for an allocation that the warrant does not cover.
	grade(a *books.Ask) (grade, bool)
	// spares reports whether the guarantees allow v to be taken on top of earlier losses,
	// for the sake of the contended resources.
	spares(v *victim, contended resource.Vector, earlier *losses) bool
}

// chooser picks victims under a warrant, beside those that its plan has already.
type chooser struct {
	*common
	warrant warrant
	// reclaim is set if the warrant weighs shares.
	reclaim *reclaim
	// prefer orders the candidates.
	prefer func(a, b victim) int
	plan   plan
	// immovable are the gangs whose placeholders have turned out not all to be evictable.
	immovable map[*books.App]bool
}

// victimOf returns the victim that an allocation is, or is part of, and false if it may
// not be taken.
func (c *chooser) victimOf(a *books.Ask) (victim, bool) {
	if !a.CanBeVictim() || c.plan.takes(a) || a.Spec.Placeholder && c.immovable[a.App] {
		return victim{}, false
	}
	g, covered := c.warrant.grade(a)
	if !covered {
		return victim{}, false
	}
	v := victim{sighting: sight(a), size: a.Size.Vector, grade: g, loss: 1, weight: 1}
	if a.Spec.Placeholder {
		v.size = a.App.PlaceholderUsed.Vector()
	}
	switch v.frees = v.size; {
	case !isMember(a):
	case c.plan.breaks(a.App) || c.broken.has(a.App):
		v.grade.margin, v.grade.needed = lostAnyway, false
	default:
		v.loss = a.App.Allocations + a.App.Gang.Placed()
	}
	if c.disruptor != nil {
		v.budgets = c.disruptor.BudgetsOf(a.Spec)
	}
	if c.reclaim != nil {
		v.forfeit = c.reclaim.forfeitOf(&v)
		if v.grade.margin != lostAnyway {
			v.weight = c.reclaim.weightOf(a)
		}
	}
	return v, true
}

// candidatesOn returns, in order of preference, the work on n that has some of wanted and
// could be taken by itself. The list is valid until the next call.
func (c *chooser) candidatesOn(n *books.Node, wanted, contended resource.Vector) []victim {
	c.books.Env.Stats.NodeChecks += uint64(len(n.Work))
	found := c.scratch[:0]
	for _, a := range n.Work {
		if !a.Size.Overlaps(wanted) {
			continue
		}
		v, allowed := c.victimOf(a)
		if !allowed {
			continue
		}
		// It is judged in the list, since a pointer to v would put each one on the heap.
		last := len(found)
		if found = append(found, v); !c.warrant.spares(&found[last], contended, &c.plan.losses) {
			found = found[:last]
		} else if a.Spec.Placeholder {
			found[last].frees = a.Size.Vector
			if i := slices.IndexFunc(found[:last], func(other victim) bool { return pieceOf(other.ask) == pieceOf(a) }); i >= 0 {
				found[i].frees, found = found[i].frees.Plus(a.Size.Vector), found[:last]
			}
		}
	}
	slices.SortFunc(found, c.prefer)
	c.scratch = found
	return found
}

// cover picks victims that free lack from candidates, which come in order of preference.
// The set with the least toll is hard to find, so it takes the best of a few greedy ones.
func (c *chooser) cover(candidates []victim, lack, contended resource.Vector) (best []victim, covered bool) {
	if len(lack) == 0 {
		return nil, true
	}
	best, covered = c.coverInOrder(candidates, lack, contended)
	if !covered && !addUpTo(candidates, lack) {
		return nil, false
	}
	// In any order, another may use up what a guarantee or a budget spares before one that
	// would do alone.
	if !covered || best[0].ask != candidates[0].ask || len(best) > 1 {
		if one := c.firstSufficient(candidates, lack, contended); one != nil && (!covered || !tollOf(best).lessThan(tollOf(one))) {
			best, covered = one, true
		}
	}
	least := tollOf(best)
	if covered && least.lost == 1 && least.breaches == 0 {
		return best, covered
	}
	if covered {
		for candidates[len(candidates)-1].grade.compare(least.worst) > 0 {
			candidates = candidates[:len(candidates)-1]
		}
	}
	measureHelp(candidates, lack)
	for i, order := range otherOrders {
		if covered && i >= ordersForToll || covered && i == 0 && candidates[0].grade == least.worst {
			continue // with one grade, the first two orders are the same
		}
		c.books.Env.Stats.NodeChecks += uint64(len(candidates))
		c.reordered = append(c.reordered[:0], candidates...)
		slices.SortStableFunc(c.reordered, order)
		if victims, ok := c.coverInOrder(c.reordered, lack, contended); ok && (!covered || tollOf(victims).lessThan(least)) {
			best, least, covered = victims, tollOf(victims), true
		}
	}
	return best, covered
}

// firstSufficient returns the first candidate that frees lack by itself, or nil.
func (c *chooser) firstSufficient(candidates []victim, lack, contended resource.Vector) []victim {
	for v := range c.breachesLast(candidates) {
		if lack.FitsIn(v.frees) && c.warrant.spares(v, contended, &c.plan.losses) {
			return c.markBreaches([]victim{*v})
		}
	}
	return nil
}

// otherOrders are tried after the order of preference. The first ordersForToll may lower
// the toll. The rest are for when large victims use up what a guarantee spares too early.
var otherOrders = [...]func(a, b victim) int{
	func(a, b victim) int { return cmp.Or(a.grade.compare(b.grade), cmp.Compare(b.help, a.help)) },
	func(a, b victim) int { return cmp.Compare(b.help, a.help) },
	func(a, b victim) int { return cmp.Or(a.grade.compare(b.grade), cmp.Compare(a.help, b.help)) },
	func(a, b victim) int { return cmp.Compare(a.help, b.help) },
}

const ordersForToll = 2

func addUpTo(victims []victim, lack resource.Vector) bool {
	var sum resource.Sum
	for i := range victims {
		sum.Add(victims[i].frees)
	}
	return sum.Covers(lack)
}

// measureHelp gives neighbours that are members of one gang the help of them all, since
// they are lost together.
func measureHelp(candidates []victim, lack resource.Vector) {
	for len(candidates) > 0 {
		first, count := &candidates[0], 1
		for first.loss > 1 && count < len(candidates) && candidates[count].loss > 1 && candidates[count].ask.App == first.ask.App {
			count++
		}
		var help float64
		for _, e := range lack {
			var freed int64
			for i := range count {
				freed = resource.Add(freed, candidates[i].frees.Get(e.ID))
			}
			help += float64(min(freed, e.Amount)) / float64(e.Amount)
		}
		for i := range count {
			candidates[i].help = help / float64(first.waste())
		}
		candidates = candidates[count:]
	}
}

// coverInOrder takes candidates while they help, and then gives back each one that the
// others make needless.
func (c *chooser) coverInOrder(candidates []victim, lack, contended resource.Vector) (victims []victim, covered bool) {
	var freed resource.Sum
	for v := range c.breachesLast(candidates) {
		if !helps(v, &freed, lack) || !c.warrant.spares(v, contended, &c.plan.losses) {
			continue
		}
		victims = append(victims, *v)
		c.plan.losses.add(v)
		if freed.Add(v.frees); freed.Covers(lack) {
			break
		}
	}
	if c.plan.losses.removeAll(victims); !freed.Covers(lack) {
		return nil, false
	}
	for i := len(victims) - 2; i >= 0; i-- {
		if freed.Sub(victims[i].frees); freed.Covers(lack) {
			victims = slices.Delete(victims, i, i+1)
		} else {
			freed.Add(victims[i].frees)
		}
	}
	return c.markBreaches(victims), true
}

// breachesLast yields candidates in order, but puts off those that would break a budget on
// top of the losses at their turn.
func (c *chooser) breachesLast(candidates []victim) iter.Seq[*victim] {
	return func(yield func(*victim) bool) {
		var putOff []*victim
		for i := range candidates {
			if v := &candidates[i]; c.plan.losses.breaksBudget(v) {
				putOff = append(putOff, v)
			} else if !yield(v) {
				return
			}
		}
		for _, v := range putOff {
			if !yield(v) {
				return
			}
		}
	}
}

// markBreaches completes the grades of victims that are chosen.
func (c *chooser) markBreaches(victims []victim) []victim {
	if c.disruptor == nil {
		return victims
	}
	for i := range victims {
		victims[i].grade.breaksBudget = c.plan.losses.breaksBudget(&victims[i])
		c.plan.losses.add(&victims[i])
	}
	c.plan.losses.removeAll(victims)
	return victims
}

func helps(v *victim, freed *resource.Sum, lack resource.Vector) bool {
	return slices.ContainsFunc(lack, func(e resource.Entry) bool { return freed.Get(e.ID) < e.Amount && v.frees.Get(e.ID) > 0 })
}

// confirm asks the predicates whether the trial's ask could run on n without the victims.
// If it takes more, they are added from the node's other candidates, in order.
func (c *chooser) confirm(t *fit.Trial, n *books.Node, victims, candidates []victim, contended resource.Vector) (confirmed []victim, passed bool) {
	offered := append(c.reordered[:0], victims...)
	c.plan.losses.addAll(victims)
	for v := range c.breachesLast(candidates) {
		if !includes(victims, v.ask) && c.warrant.spares(v, contended, &c.plan.losses) {
			offered = append(offered, *v)
			c.plan.losses.add(v)
		}
	}
	c.plan.losses.removeAll(offered)
	c.reordered = offered
	work := appendWork(append(c.work[:0], c.plan.takenOn(n)...), n, victims)
	needed := len(work)
	c.work = appendWork(work, n, offered[len(victims):])
	gone, passed := t.ConfirmVictims(n, c.work, needed)
	if !passed {
		return nil, false
	}
	if gone == needed {
		return victims, true
	}
	count := len(victims)
	for _, extra := range c.work[needed:gone] {
		if !includes(offered[:count], extra) {
			count++
		}
	}
	return c.markBreaches(slices.Clone(offered[:count])), true
}

// appendWork appends the allocations that victims found on n have there.
func appendWork(asks []*books.Ask, n *books.Node, victims []victim) []*books.Ask {
	for i := range victims {
		a := victims[i].ask
		if !a.Spec.Placeholder {
			asks = append(asks, a)
			continue
		}
		for _, other := range n.Work {
			if pieceOf(other) == pieceOf(a) {
				asks = append(asks, other)
			}
		}
	}
	return asks
}

// listPlaceholders completes the victims that are placeholders. It reports false if one
// of a gang's cannot be taken; that gang's are then left out of later choices. This costs
// the size of the gang, which is why it waits until the victims are chosen.
func (c *chooser) listPlaceholders(victims []victim) bool {
	for i := range victims {
		v := &victims[i]
		if !v.ask.Spec.Placeholder {
			continue
		}
		app := v.ask.App
		c.books.Env.Stats.NodeChecks += uint64(len(app.Asks))
		v.placeholders = nil
		for _, a := range app.AsksInOrder() {
			if !a.Spec.Placeholder || a.State != books.Allocated {
				continue
			}
			if _, covered := c.warrant.grade(a); !covered || !a.CanBeVictim() {
				if c.immovable == nil {
					c.immovable = map[*books.App]bool{}
				}
				c.immovable[app] = true
				return false
			}
			v.placeholders = append(v.placeholders, sight(a))
		}
	}
	return true
}
