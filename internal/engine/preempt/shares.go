package preempt

import (
	"cmp"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A queue's level is its share of the cluster over its weight. Levels are compared only
// among siblings.

// exceeds compares levels. Those that are equal but for rounding are equal.
func exceeds(level, other float64) bool { return level > other*(1+1e-9) }

// holdings is what q will hold once what is leaving has left and its claims are met.
func holdings(q *books.Queue) resource.Vector {
	var sum resource.Sum
	sum.AddSum(q.Consumption())
	sum.AddSum(&q.Claimed)
	sum.SubSum(&q.Leaving)
	return sum.Vector()
}

// gauge measures shares of the cluster as one queue does, which may leave resources out.
type gauge struct {
	books *books.Books
	queue *books.Queue
}

func (g gauge) share(id resource.ID, amount int64) float64 {
	total, excluded := g.books.Nodes.Index.Total.Get(id), g.queue.Policy.DRFExclude
	if total <= 0 || amount <= 0 || len(excluded) > 0 && slices.Contains(excluded, g.books.Env.Names.Name(id)) {
		return 0
	}
	return float64(amount) / float64(total)
}

// dominant returns the largest share in some amounts, and its resource.
func (g gauge) dominant(amounts resource.Vector) (largest float64, of resource.ID) {
	for _, e := range amounts {
		if share := g.share(e.ID, e.Amount); share > largest {
			largest, of = share, e.ID
		}
	}
	return largest, of
}

func (g gauge) largest(amounts resource.Vector) float64 {
	share, _ := g.dominant(amounts)
	return share
}

// families sums up the children of each parent, on demand. That costs a look at each child,
// so a summary serves for a while although the books change. It spares searches that could
// not succeed and steers the others, but never decides that a victim may be taken.
type families struct {
	books *books.Books
	known map[*books.Queue]*family
	// The summaries date from this time and count of changes, or later.
	since   books.Instant
	changes uint64
}

type family struct {
	// richest has the highest level, and second is the highest level of the others.
	richest         *books.Queue
	highest, second float64
	// fair is the level that all would have, or less if they want less, if the parent's own
	// fair share were divided among them. Asks that can never run make it too low.
	fair float64
}

// refresh forgets the summaries if the books have changed since, unless they are fresh.
func (f *families) refresh(changes uint64) {
	if now := f.books.Env.Now; len(f.known) == 0 || f.isStale(changes) && now.Since(f.since) >= freshness {
		f.known, f.since, f.changes = nil, now, changes
	}
}

func (f *families) isStale(changes uint64) bool { return len(f.known) > 0 && changes != f.changes }

// highestBeside returns the highest level among the siblings of q.
func (f *families) highestBeside(q *books.Queue) float64 {
	siblings := f.of(q.Above)
	if siblings.richest == q {
		return siblings.second
	}
	return siblings.highest
}

// fairShare is the part of the cluster beyond which q takes from a sibling that wants it.
func (f *families) fairShare(q *books.Queue) float64 { return f.of(q.Above).fair * q.Policy.Weight }

// appetite is the share of the cluster that a queue would have if all its asks ran.
type appetite struct{ share, weight float64 }

func (f *families) appetiteOf(q *books.Queue) appetite {
	wanted := q.Consumption().Vector().Plus(q.Pending.Vector())
	for i, e := range wanted {
		if most, limited := q.Max.Lookup(e.ID); limited {
			wanted[i].Amount = min(e.Amount, most)
		}
	}
	return appetite{gauge{f.books, q}.largest(wanted), q.Policy.Weight}
}

func (f *families) of(parent *books.Queue) *family {
	if known := f.known[parent]; known != nil {
		return known
	}
	f.books.Env.Stats.NodeChecks += uint64(parent.Children.Len())
	summary := &family{}
	var appetites []appetite
	var pie float64
	for _, child := range parent.Children.Items {
		if child.Consumption().IsZero() && child.Pending.IsZero() {
			continue
		}
		share := gauge{f.books, child}.largest(holdings(child))
		appetites, pie = append(appetites, f.appetiteOf(child)), pie+share
		if child.Policy.PreemptionDisabled && child.Children.Len() == 0 {
			continue
		}
		level := share / child.Policy.Weight
		if summary.second = max(summary.second, min(level, summary.highest)); level > summary.highest {
			summary.richest, summary.highest = child, level
		}
	}
	if parent.Above != nil {
		pie += min(f.appetiteOf(parent).share, f.fairShare(parent)) - gauge{f.books, parent}.largest(holdings(parent))
	}
	if summary.fair = divide(pie, appetites); f.known == nil {
		f.known = map[*books.Queue]*family{}
	}
	f.known[parent] = summary
	return summary
}

// divide returns the level at which a pie is used up if each takes that much for its weight,
// or all that it wants if that is less. It is infinite if there is enough for all.
func divide(pie float64, appetites []appetite) float64 {
	slices.SortFunc(appetites, func(a, b appetite) int { return cmp.Compare(a.share/a.weight, b.share/b.weight) })
	var weights float64
	for _, a := range appetites {
		weights += a.weight
	}
	for _, a := range appetites {
		if level := max(0, pie) / weights; exceeds(a.share/a.weight, level) {
			return level
		}
		pie, weights = pie-a.share, weights-a.weight
	}
	return math.Inf(1)
}
