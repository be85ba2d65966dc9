package line

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Line is the orders of one partition. The books only list what a change touches; Flush
// then re-keys each touched path once, however many changes there were.
type Line struct {
	books *books.Books
	// branches and places are indexed by the Index of a queue and of an application.
	branches []*branch
	places   []*place
	// laneWaiters lists, under each limit, the lanes whose offer it has cut.
	laneWaiters map[*ugm.Usage][]*lane
	ranks       ranks
	ticks       ticks

	// flowing says that the last search found work without passing any over.
	flowing bool
	search  search
	key     sorter.Key
	front   demand.Front
}

// branch is a queue's part of the line.
type branch struct {
	*books.Queue
	parent *branch
	// entry is in the parent's order while the queue has something to offer.
	entry      sorter.Entry[*branch]
	childOrder sorter.Order[*branch]
	laneOrder  sorter.Order[*lane]
	lanes      map[ugm.Account]*lane
	// priorities holds those of its applications and children; priority is its own in
	// the parent's, offset included.
	priorities collections.Tally[int32]
	priority   collections.Vote[int32]

	dirty, floating, floatsIfShrunk bool
	// full says that its max refuses all of its own applications' asks, until it is re-keyed.
	// A front that has merged demands can fail to show that.
	full bool
	// searchesInOrder says which way last got through its applications, and lastLooks about
	// how many looks that takes.
	searchesInOrder bool
	lastLooks       int
	dirtyChildren   []*branch
	dirtyLanes      []*lane
	drf             drfState
	usage           usageState
}

// place is an application's part of the line.
type place struct {
	entry    sorter.Entry[*place]
	app      *books.App
	branch   *branch
	priority collections.Vote[int32] // in its queue's tally
	lane     *lane                   // nil while it has nothing to offer
	// limitedBy holds the parts of the account that have refused it, and so names its lane.
	limitedBy ugm.Account
	floating  bool
	restless  bool  // see maxReordered
	grants    int64 // as last seen, under usage
}

// New returns the line for books that may not be configured yet.
func New(b *books.Books) *Line {
	l := &Line{books: b, laneWaiters: map[*ugm.Usage][]*lane{}, ranks: ranks{books: b}}
	l.search.line, l.search.books = l, b
	return l
}

func slotIn[T any](table *[]*T, index int32) **T {
	for int(index) >= len(*table) {
		*table = append(*table, nil)
	}
	return &(*table)[index]
}

func (l *Line) branchOf(q *books.Queue) *branch {
	if int(q.Index) < len(l.branches) {
		if br := l.branches[q.Index]; br != nil && br.Queue == q {
			return br
		}
	}
	br := &branch{Queue: q}
	if br.entry.Client = br; q.Above != nil {
		br.parent = l.branchOf(q.Above)
	}
	*slotIn(&l.branches, q.Index) = br
	l.applyPolicy(br)
	return br
}

func (l *Line) placeOf(app *books.App) *place {
	slot := slotIn(&l.places, app.Index)
	if *slot == nil || (*slot).app != app {
		*slot = &place{app: app, branch: l.branchOf(app.Queue)}
		(*slot).entry.Client = *slot
	}
	return *slot
}

// HasOffer reports whether anything below q passes the limits below q.
func (l *Line) HasOffer(q *books.Queue) bool {
	br := l.branchOf(q)
	return br.laneOrder.Len()+br.childOrder.Len() > 0
}

// Priority returns the highest priority that waits in q, as its siblings see it.
func (l *Line) Priority(q *books.Queue) collections.Vote[int32] {
	return l.branchOf(q).offsetPriority()
}

func (br *branch) offsetPriority() collections.Vote[int32] {
	priority := br.priorities.Highest()
	if !priority.Cast || br.Suspended {
		return collections.Vote[int32]{}
	}
	priority.Value = int32(min(max(br.Raise(int64(priority.Value)), math.MinInt32), math.MaxInt32))
	return priority
}

// AppKey appends the key of an application, whether or not it is blocked.
func (l *Line) AppKey(key sorter.Key, app *books.App) sorter.Key {
	l.catchUp()
	start := len(key)
	if key = l.ranks.appKey(key, l.placeOf(app)); app.Queue.Policy.AppOrder == config.Usage {
		key = slices.Insert(key, start+rankPosition(app.Queue), rankWord(l.ranks.standingOfUser(app)))
	}
	return key
}

// QueueKey appends the key of a queue other than the root, whether or not it is blocked.
func (l *Line) QueueKey(key sorter.Key, q *books.Queue) sorter.Key {
	l.catchUp()
	return l.ranks.queueKey(key, l.branchOf(q))
}

// applyPolicy sets up the empty orders of a queue.
func (l *Line) applyPolicy(br *branch) {
	br.childOrder.Randomize(l.sourceFor(br.Policy.QueueOrder))
	br.laneOrder.Randomize(l.sourceFor(br.Policy.AppOrder))
	br.drf = drfState{}
	l.ranks.usesDRF = l.ranks.usesDRF || br.Policy.QueueOrder == config.DRF
	if br.Policy.AppOrder == config.Shortest || br.Policy.OriginatorShare < 1 {
		if l.ranks.eager = true; l.ranks.stale {
			l.touchFloating()
		}
	}
	br.touch()
}

func (l *Line) sourceFor(order config.Order) *rand.Rand {
	if order == config.Random {
		return l.books.Env.Random
	}
	return nil
}

// Reset empties the orders above the shapes, for Flush to fill them again under new settings.
func (l *Line) Reset() {
	l.readLimits()
	clear(l.laneWaiters)
	l.ranks.usesDRF, l.ranks.eager = false, false
	l.books.Queues.Root.Walk(func(q *books.Queue) {
		br := l.branchOf(q)
		for _, child := range q.Children.Items {
			l.branchOf(child).entry.Remove()
		}
		for _, app := range q.Apps.Items {
			pl := l.placeOf(app)
			pl.entry.Remove()
			pl.lane, pl.limitedBy = nil, ugm.Account{}
			l.books.Changes.TouchApp(app)
		}
		for _, ln := range br.lanes {
			ln.entry.Remove()
		}
		br.lanes, br.usage.lanes = nil, nil
		l.applyPolicy(br)
	})
}
