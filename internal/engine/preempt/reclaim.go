package preempt

import (
	"math/bits"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// looksPerHalfLife is how often an ask that only past usage keeps from reclaiming tries again.
const looksPerHalfLife = 128

// reclaim is the part of a right that weighs shares, under preemption.reclaim: share.
//
// An ask and a victim meet at the common ancestor of their leaves, and each has a side: the
// child of that ancestor above it. The ask may take the victim if the victim's side is left
// with at least the level that the ask's side reaches, and with more than that side had. So
// the poorer side gains, and neither ends up where the poorer was.
//
// For example, with asks of one size and equal weights, 7:1 becomes 4:4. But 4:3 stays, and
// so does 8:0 if the 8 are one gang.
//
// A side that is a parent is measured in the dominant resource of the leaf in question, as in
// the drf order. Otherwise one leaf's CPUs would cost its sibling all its GPUs.
//
// Under the usage order, the ask's side must also have used less. Otherwise it would evict
// what the order has just placed on purpose.
type reclaim struct {
	*common
	leaf *books.Queue
	size resource.Vector
	// losses are those of the hunt's plan, and retryAt is its right's.
	losses  *losses
	retryAt *books.Instant

	// The rest holds for one turn. from and to are the leaf's dominant resources before and
	// after it has the ask, and share is its share then.
	from, to resource.ID
	share    float64
	rivals   map[*books.Queue]*rival
}

// rival is another leaf that has a higher level than the ask would reach.
type rival struct {
	gauge
	side               *books.Queue
	held, heldBySide   resource.Vector
	dominant           resource.ID
	before, after      float64 // the levels of the ask's side
	hasFairShareAtMost bool
}

// forfeit is what a victim costs its queues when shares are weighed.
type forfeit struct {
	// size is its own or, for a member of a gang, all that its application runs. A queue that
	// kept the other members would only have them in name.
	size resource.Vector
	// dominant is the resource in which its side is measured.
	dominant resource.ID
}

func (v *victim) forfeitsGang() bool { return v.forfeit.size != nil && isMember(v.ask) }

// dominantOf returns the resource that a leaf holds most of or, with none, wants most of.
func dominantOf(g gauge, held resource.Vector) resource.ID {
	share, id := g.dominant(held)
	if share == 0 {
		_, id = g.dominant(g.queue.Pending.Vector())
	}
	return id
}

// mayReclaim reports whether some queue from leaf up would, with size, still be below
// one of its siblings. What it admits, it admits in every smaller size.
func (c *common) mayReclaim(leaf *books.Queue, size resource.Vector) bool {
	c.families.refresh(c.changes)
	g, held := gauge{c.books, leaf}, holdings(leaf)
	id, least := dominantOf(g, held), g.largest(held.Plus(size))
	for side, top := leaf, c.yielded.depthOf(c.books, leaf); side.Depth > top && !side.Policy.PreemptionFence && fitsOnceClear(side, size); side = side.Above {
		share := max(least, g.share(id, resource.Add(holdings(side).Get(id), size.Get(id))))
		if exceeds(c.families.highestBeside(side), share/side.Policy.Weight) {
			return true
		}
	}
	return false
}

// fitsOnceClear reports whether the max of q has room for size once all that is leaving has left.
func fitsOnceClear(q *books.Queue, size resource.Vector) bool {
	return books.FitsBeside(size, func(id resource.ID) int64 { return -q.Leaving.Get(id) }, q.Room)
}

// refresh reads the books, at the start of a turn.
func (r *reclaim) refresh() {
	r.families.refresh(r.changes)
	g, held := gauge{r.books, r.leaf}, holdings(r.leaf)
	r.from, r.rivals = dominantOf(g, held), map[*books.Queue]*rival{}
	r.share, r.to = g.dominant(held.Plus(r.size))
}

// dueAt is when an ask may reclaim. One that would take its leaf beyond a fair share lets
// the poorer queues go first, or they would evict what it has just won.
func (r *reclaim) dueAt(a *books.Ask) books.Instant {
	if !exceeds(r.share, r.families.fairShare(r.leaf)) {
		return 0
	}
	return a.Created.Add(r.leaf.Policy.PreemptionDelay).Add(cooldown)
}

// rivalOf returns nil for a leaf that cannot lose anything to the ask.
func (r *reclaim) rivalOf(leaf *books.Queue) *rival {
	found, known := r.rivals[leaf]
	if !known {
		found = r.compare(leaf)
		r.rivals[leaf] = found
	}
	return found
}

func (r *reclaim) compare(leaf *books.Queue) *rival {
	if leaf.Within(r.leaf) || r.leaf.Within(leaf) || r.yielded.bars(r.books, r.leaf, leaf) {
		return nil
	}
	own, side := sideOf(r.leaf, leaf), sideOf(leaf, r.leaf)
	g, held := gauge{r.books, r.leaf}, holdings(own)
	levelWith := func(id resource.ID, more int64) float64 {
		return g.share(id, resource.Add(held.Get(id), more)) / own.Policy.Weight
	}
	other := rival{
		gauge: gauge{r.books, leaf}, side: side, held: holdings(leaf), heldBySide: holdings(side),
		before: levelWith(r.from, 0), after: max(levelWith(r.from, r.size.Get(r.from)), levelWith(r.to, r.size.Get(r.to))),
	}
	if _, other.dominant = other.gauge.dominant(other.held); !other.staysAhead(&losses{}, nil) {
		return nil
	}
	if policy := &own.Above.Policy; policy.QueueOrder == config.Usage && r.books.Usage.QueueRank(own) >= r.books.Usage.QueueRank(side) {
		*r.retryAt = min(*r.retryAt, r.books.Env.Now.Add(policy.HalfLife/looksPerHalfLife))
		return nil
	}
	other.hasFairShareAtMost = !exceeds(other.largest(other.held.Minus(r.losses.from(leaf).Vector())), r.families.fairShare(leaf))
	return &other
}

// sideOf returns the highest queue from leaf up that does not hold other.
func sideOf(leaf, other *books.Queue) *books.Queue {
	for !other.Within(leaf.Above) {
		leaf = leaf.Above
	}
	return leaf
}

// staysAhead reports whether the rival's side would keep a high enough level if it lost cost
// on top of earlier losses. A parent must, for each of its leaves that loses something.
func (r *rival) staysAhead(earlier *losses, cost resource.Vector) bool {
	lost := earlier.from(r.side)
	isAheadIn := func(id resource.ID) bool {
		level := r.share(id, resource.Sub(resource.Sub(r.heldBySide.Get(id), lost.Get(id)), cost.Get(id))) / r.side.Policy.Weight
		return !exceeds(r.after, level) && exceeds(level, r.before)
	}
	if r.side == r.queue {
		return slices.ContainsFunc(r.held, func(e resource.Entry) bool { return isAheadIn(e.ID) })
	}
	for dominant := range lost.dominants.All {
		if !isAheadIn(dominant) {
			return false
		}
	}
	return isAheadIn(r.dominant)
}

// forfeitOf is for a victim in a rival.
func (r *reclaim) forfeitOf(v *victim) forfeit {
	app := v.ask.App
	f := forfeit{v.size, r.rivalOf(app.Queue).dominant}
	if isMember(v.ask) {
		f.size = r.stillRuns(app)
	}
	return f
}

// weightOf is the minutes that an allocation has run, rounded up to a power of two so that a
// toll stays the same from one turn to the next.
func (r *reclaim) weightOf(a *books.Ask) int {
	return 1 << bits.Len64(uint64(max(0, r.books.Env.Now.Since(a.BoundAt)/time.Minute)))
}

// noteYields comes just before the victims in some seats are evicted.
func (r *reclaim) noteYields(seats []*seat) {
	if len(seats) == 1 { // such a plan keeps no ledgers
		r.losses.addAll(seats[0].victims)
		defer r.losses.removeAll(seats[0].victims)
	}
	var last *books.Queue
	for _, s := range seats {
		for i := range s.victims {
			if leaf := s.victims[i].ask.App.Queue; leaf != last {
				last = leaf
				r.yielded.noteReclaim(r.books, leaf, sideOf(leaf, r.leaf), r.leftIn(leaf))
			}
		}
	}
}

// leftIn is what a leaf will hold after the plan's losses, once its broken gangs have stopped too.
func (r *reclaim) leftIn(leaf *books.Queue) resource.Vector {
	left := holdings(leaf).Minus(r.losses.from(leaf).Vector())
	for _, g := range r.broken {
		if g.app.Queue == leaf && r.losses.gangs[g.app].victims == 0 {
			left = left.Minus(r.stillRuns(g.app))
		}
	}
	return left
}

// stillRuns is what an application holds, but for the members that have been evicted.
func (r *reclaim) stillRuns(app *books.App) resource.Vector {
	return app.Used.Vector().Plus(app.PlaceholderUsed.Vector()).Minus(r.broken.leavingOf(app, r.changes))
}

// spares is stricter about guarantees than a guarantee is: they are kept in every resource
// that is forfeited, contended or not.
func (r *reclaim) spares(v *victim, earlier *losses) bool {
	other := r.rivalOf(v.ask.App.Queue)
	if other == nil || !other.staysAhead(earlier, earlier.costOf(v)) {
		return false
	}
	for q := other.queue; q != other.side.Above; q = q.Above {
		if slices.ContainsFunc(q.Guaranteed, func(e resource.Entry) bool { return v.forfeit.size.Get(e.ID) > 0 && !earlier.keeps(q, e, v) }) {
			return false
		}
	}
	return true
}
