package books

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/queues"
)

// Snapshot is a partition as it stood at one instant.
//
// Queues and nodes are copied at that instant. Applications and asks are too many for
// that, so Fill copies them a few at a time while the engine goes on, and the books
// copy any that is about to change before Fill has reached it. The first copy of each
// is therefore the one from the instant.
type Snapshot struct {
	At          Instant
	Config      *config.Partition
	Suspensions []msg.Suspension
	// Unlisted are the dynamic and draining queues, parents first.
	Unlisted []queues.Queue
	Nodes    []*msg.AddNode
	// Apps and Asks are in order of arrival, once Sort has been called.
	Apps []AppCopy
	Asks []AskCopy

	books   *Books
	lastSeq uint64 // what has a later number is younger than the snapshot
}

// AppCopy is an application in a snapshot.
type AppCopy struct {
	Seq    uint64
	Record Record
	// HasGang says whether the next two apply.
	HasGang, GangSettled bool
	GangTotal            resource.Vector
}

// AskCopy is an ask, an allocation or foreign work in a snapshot.
type AskCopy struct {
	Seq              uint64
	Spec             *msg.Ask
	Size             resource.Vector
	Node             string // empty unless it is allocated
	Created, BoundAt Instant
	Declared         uint32
	// Leaving has been told to stop, and has no successor. Vetoed is refused by predicates.
	Leaving, Vetoed bool
}

// Snapshot begins one. The caller must End it, filled or not.
func (b *Books) Snapshot() *Snapshot {
	s := &Snapshot{At: b.Env.Now, Config: b.Config, Suspensions: b.Suspensions.List(), books: b, lastSeq: b.Env.seq}
	b.Queues.Root.Walk(func(q *Queue) {
		if q.Dynamic || q.Draining {
			s.Unlisted = append(s.Unlisted, *q.Queue)
		}
	})
	for _, n := range b.Nodes.BySlot {
		if n != nil {
			s.Nodes = append(s.Nodes, &msg.AddNode{ID: n.ID, Capacity: n.Capacity, Attributes: n.Attributes, Drained: !n.Schedulable})
		}
	}
	b.snapshots = append(b.snapshots, s)
	return s
}

// Fill copies the applications and asks. It calls pause after each, and the books may
// change during that call.
func (s *Snapshot) Fill(pause func()) {
	for _, a := range s.books.Nodes.Foreign {
		s.copyAsk(a)
		pause()
	}
	for _, app := range s.books.Apps.ByID {
		s.copyApp(app)
		for _, a := range app.Asks {
			s.copyAsk(a)
			pause()
		}
		pause()
	}
}

// End parts the snapshot from the books.
func (s *Snapshot) End() {
	s.books.snapshots = slices.DeleteFunc(s.books.snapshots, func(other *Snapshot) bool { return other == s })
}

// Sort keeps the first copy of everything. It may run on any goroutine, after End.
func (s *Snapshot) Sort() {
	s.Apps = firstCopies(s.Apps, func(c *AppCopy) uint64 { return c.Seq })
	s.Asks = firstCopies(s.Asks, func(c *AskCopy) uint64 { return c.Seq })
}

func firstCopies[T any](copies []T, seq func(*T) uint64) []T {
	order := make([]int, len(copies))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(seq(&copies[i]), seq(&copies[j])), i-j) })
	order = slices.CompactFunc(order, func(i, j int) bool { return seq(&copies[i]) == seq(&copies[j]) })
	kept := make([]T, len(order))
	for i, at := range order {
		kept[i] = copies[at]
	}
	return kept
}

func (b *Books) preserveApp(app *App) {
	for _, s := range b.snapshots {
		s.copyApp(app)
	}
}

func (b *Books) preserveAsk(a *Ask) {
	for _, s := range b.snapshots {
		s.copyAsk(a)
	}
}

func (s *Snapshot) copyApp(app *App) {
	if app.Seq > s.lastSeq {
		return
	}
	c := AppCopy{Seq: app.Seq, Record: Record{ID: app.ID, QueuePath: app.QueuePath, User: app.User, Groups: app.Groups, State: app.State, Submitted: app.Submitted}}
	if g := app.Gang; g != nil {
		c.HasGang, c.GangTotal, c.GangSettled = true, g.Total, g.Settled
	}
	s.Apps = append(s.Apps, c)
}

func (s *Snapshot) copyAsk(a *Ask) {
	if a.Seq > s.lastSeq {
		return
	}
	c := AskCopy{
		Seq: a.Seq, Spec: a.Spec, Size: a.Size.Vector, Created: a.Created, BoundAt: a.BoundAt,
		Leaving: a.Dismissed && a.Extra().Partner == nil, Vetoed: a.State == Vetoed || a.Class() != nil && (!a.Class().HasScope() || a.Class().scoped.refusals != nil), Declared: a.Declared,
	}
	if a.State == Allocated {
		c.Node = a.Node.ID
	}
	s.Asks = append(s.Asks, c)
}
