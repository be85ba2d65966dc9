package preempt

import (
	"cmp"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// grade says how much it hurts to take an allocation. Lower grades are taken first.
type grade struct {
	// breaksBudget depends on the other victims, so it is set only on those that are chosen.
	breaksBudget bool
	// protection starts at 1, so that the zero grade is below all others.
	protection int
	// needed says that its leaf has no more than a fair share, and so may reclaim the loss from a third.
	needed bool
	// margin is its priority less that of the ask which would take it, as their queues'
	// common ancestor sees the two.
	margin int64
	// priority is its own, which still tells work behind one priority fence apart.
	priority int32
}

// lostAnyway is the margin of a member whose gang has already lost another.
const lostAnyway = math.MinInt64

var topGrade = grade{breaksBudget: true, protection: math.MaxInt}

func (g grade) compare(other grade) int {
	switch {
	case g.breaksBudget != other.breaksBudget:
		return lastIf(g.breaksBudget)
	case g.protection != other.protection:
		return cmp.Compare(g.protection, other.protection)
	case g.needed != other.needed:
		return lastIf(g.needed)
	case g.margin != other.margin:
		return cmp.Compare(g.margin, other.margin)
	}
	return cmp.Compare(g.priority, other.priority)
}

func lastIf(last bool) int {
	if last {
		return 1
	}
	return -1
}

// victim is what can be evicted in one piece: an allocation, or all the placeholders of a gang.
type victim struct {
	// sighting is of the allocation, or of any one of the placeholders.
	sighting
	// placeholders is filled in once they are chosen.
	placeholders []sighting
	// size is what its queue loses, and frees the part of that which is of use to the chooser.
	size, frees resource.Vector
	grade       grade
	budgets     []*msg.DisruptionBudget
	// forfeit is set only where shares are weighed.
	forfeit forfeit
	// loss counts the allocations whose work is lost with it. It exceeds 1 for a member of
	// a gang that is still whole.
	loss int
	// weight is what each of them counts for: 1, or where shares are weighed its run time so far.
	weight int
	// help is how much of what is lacking it would cover, for each allocation lost.
	help float64
}

func (v *victim) waste() int { return v.loss * v.weight }

// sighting is an allocation as a search found it. A plan may outlast it.
type sighting struct {
	ask   *books.Ask
	node  *books.Node
	ranAs *demand.Size
}

func sight(a *books.Ask) sighting { return sighting{a, a.Node, a.Size} }

// piece identifies a victim.
type piece struct {
	ask            *books.Ask
	placeholdersOf *books.App
}

func pieceOf(a *books.Ask) piece {
	if a.Spec.Placeholder {
		return piece{placeholdersOf: a.App}
	}
	return piece{ask: a}
}

// allocations yields those that a chosen victim stands for.
func (v *victim) allocations(yield func(sighting) bool) {
	if v.placeholders == nil {
		yield(v.sighting)
	}
	for _, found := range v.placeholders {
		if !yield(found) {
			return
		}
	}
}

// isAsFound reports whether a chosen victim could still be taken, and would free the same.
func (v *victim) isAsFound() bool {
	for found := range v.allocations {
		if !found.ask.CanBeVictim() || found.ask.Size != found.ranAs {
			return false
		}
	}
	return v.placeholders == nil || len(v.placeholders) == v.ask.App.Gang.Placed()
}

func appendAsks(asks []*books.Ask, victims []victim) []*books.Ask {
	for i := range victims {
		for found := range victims[i].allocations {
			asks = append(asks, found.ask)
		}
	}
	return asks
}

func includes(victims []victim, a *books.Ask) bool {
	wanted := pieceOf(a)
	return slices.ContainsFunc(victims, func(v victim) bool { return pieceOf(v.ask) == wanted })
}

// byPreference puts first the lowest grade, then the least loss, then the newest. The
// members of a gang stay together, so that one gang is used up before another is broken.
func byPreference(a, b victim) int {
	if order := a.grade.compare(b.grade); order != 0 {
		return order
	}
	if a.waste() != b.waste() {
		return cmp.Compare(a.waste(), b.waste())
	}
	if a.loss > 1 && a.ask.App != b.ask.App {
		return cmp.Compare(b.ask.App.Seq, a.ask.App.Seq)
	}
	if a.ask.Created != b.ask.Created {
		return cmp.Compare(b.ask.Created, a.ask.Created)
	}
	return cmp.Compare(b.ask.Seq, a.ask.Seq)
}

// smallerFirst is byPreference, but takes the smaller of two that are as new as each other.
func smallerFirst(a, b victim) int {
	if a.grade != b.grade || a.loss != 1 || b.loss != 1 || a.ask.Created != b.ask.Created {
		return byPreference(a, b)
	}
	return cmp.Or(slices.CompareFunc(a.size, b.size, func(x, y resource.Entry) int {
		return cmp.Or(cmp.Compare(y.ID, x.ID), cmp.Compare(x.Amount, y.Amount))
	}), byPreference(a, b))
}

// toll measures a set of victims: by those that break a budget, then by its worst grade, then
// by the allocations lost at that grade, and then by all that are lost. The zero value is
// that of no victim.
type toll struct {
	breaches        int
	worst           grade
	lostWorst, lost int
}

func tollOf(sets ...[]victim) (t toll) {
	var counted map[*books.App]bool
	for _, victims := range sets {
		for i := range victims {
			v := &victims[i]
			loss := v.waste()
			if v.grade.breaksBudget {
				t.breaches++
			}
			if v.loss > 1 {
				if counted == nil {
					counted = map[*books.App]bool{}
				}
				if counted[v.ask.App] {
					loss = 0
				}
				counted[v.ask.App] = true
			}
			switch t.lost += loss; v.grade.compare(t.worst) {
			case 1:
				t.worst, t.lostWorst = v.grade, v.waste()
			case 0:
				t.lostWorst += loss
			}
		}
	}
	return t
}

func (t toll) compare(other toll) int {
	return cmp.Or(cmp.Compare(t.breaches, other.breaches), t.worst.compare(other.worst), cmp.Compare(t.lostWorst, other.lostWorst), cmp.Compare(t.lost, other.lost))
}

func (t toll) lessThan(other toll) bool { return t.compare(other) < 0 }
