package books

import (
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Backlog counts a partition's pending asks, and files each where it waits.
type Backlog struct {
	books   *Books
	Waiting int
	// Largest covers the size of every ask since the backlog was last empty, and the
	// others bound their ages and priorities. They let rare checks be skipped at once.
	Largest         resource.Vector
	Oldest          Instant
	Lowest, Highest int32
	// Declaring counts those that declare a run time.
	Declaring int

	awaitingNode map[string]*collections.Roster[*Ask] // by the node they require
}

// IsOfOneRank reports whether it is sure that no pending ask overrides another.
func (s *Backlog) IsOfOneRank() bool { return s.isOfOnePriority() && !s.books.Queues.useShortest }

func (s *Backlog) isOfOnePriority() bool { return s.Lowest == s.Highest && !s.books.Queues.useOffsets }

// Add counts a loose ask as pending and sends it to wait.
func (s *Backlog) Add(a *Ask) {
	b, app, size, priority := s.books, a.App, a.Size.Vector, a.Spec.Priority
	app.Waiting++
	app.Pending.Add(size)
	app.Priorities.Add(priority, 1)
	for q := app.Queue; q != nil; q = q.Above {
		q.Pending.Add(size)
	}
	if s.Waiting++; s.Waiting == 1 {
		s.Largest, s.Oldest, s.Lowest, s.Highest = size, a.Created, priority, priority
	} else if !size.FitsIn(s.Largest) {
		s.Largest = s.Largest.Max(size)
	}
	s.Oldest, s.Lowest, s.Highest = min(s.Oldest, a.Created), min(s.Lowest, priority), max(s.Highest, priority)
	if a.Signalled {
		app.Signalled++
	}
	if a.Declared > 0 {
		s.Declaring++
	}
	app.reestimate()
	if !app.asking && b.Env.Events != nil {
		b.Changes.addAsking(app, len(b.Apps.ByID))
	}
	s.Requeue(a)
}

// Drop leaves a pending ask loose and no longer counted.
func (s *Backlog) Drop(a *Ask) {
	s.unfile(a)
	if a.extra != nil {
		s.ForgetVeto(a)
		s.books.Classes.leave(a)
		a.extra.Refusals = nil
		a.forgetFailures()
	}
	if a.Declared > 0 {
		s.Declaring--
	}
	app, size := a.App, a.Size.Vector
	app.Waiting--
	app.Pending.Sub(size)
	app.Priorities.Add(a.Spec.Priority, -1)
	for q := app.Queue; q != nil; q = q.Above {
		q.Pending.Sub(size)
	}
	s.Waiting--
	if a.Signalled {
		app.Signalled--
	}
}

// Requeue puts a pending ask back in line, unless it is a placeholder, which goes with
// its gang, or a placeholder is waiting for it.
func (s *Backlog) Requeue(a *Ask) {
	switch {
	case a.Spec.Placeholder:
		s.books.Classes.enterScope(a)
		s.SetAside(a, Gathered)
	case a.Spec.TaskGroup != "" && s.books.Gangs.DivertToSwap(a):
	default:
		s.unfile(a)
		s.books.Classes.enterScope(a)
		s.enterLine(a)
	}
}

func (s *Backlog) enterLine(a *Ask) {
	b, q := s.books, a.App.Queue
	joinShape(a)
	if a.Spec.MayPreempt && b.MayPreemptFor(q) {
		b.Changes.addAsker(Asker{q, a.Created.Add(q.Policy.PreemptionDelay)})
	}
	s.noteUnplaced(a.App)
}

func (s *Backlog) noteUnplaced(app *App) {
	if app.Queue.Policy.BackoffAsks > 0 {
		s.books.Changes.Unplaced.Add(app)
	}
}

// SetAside takes a pending ask out of line until what its state names happens.
func (s *Backlog) SetAside(a *Ask, state AskState) {
	if a.State != state {
		s.unfile(a)
		a.State = state
		a.App.Aside.push(a)
	}
}

// unfile takes a pending ask out of wherever it waits.
func (s *Backlog) unfile(a *Ask) {
	b, app := s.books, a.App
	b.preserveAsk(a)
	b.Changes.TouchApp(app)
	b.Changes.Note(AsksChanged)
	switch a.State {
	case InLine:
		if k := a.Booking(); k != nil {
			b.Bookings.End(k)
		}
		a.Shape.take(a)
	case Holding:
		b.Holds.end(a.extra.Hold)
	case AwaitingNode:
		waiters := s.awaitingNode[a.Spec.RequiredNode]
		if waiters.Remove(a); waiters.Len() == 0 {
			delete(s.awaitingNode, a.Spec.RequiredNode)
		}
	}
	if a.State != InLine && a.State != Loose {
		app.Aside.remove(a)
	}
	if a.State = Loose; a.Spec.Placeholder {
		b.Gangs.unform(a)
	}
}

// AwaitNode sets an ask aside until the node that it requires joins, or has more that it could use.
func (s *Backlog) AwaitNode(a *Ask) {
	s.ForgetVeto(a)
	s.SetAside(a, AwaitingNode)
	waiters := s.awaitingNode[a.Spec.RequiredNode]
	if waiters == nil {
		waiters = &collections.Roster[*Ask]{}
		s.awaitingNode[a.Spec.RequiredNode] = waiters
	}
	waiters.Add(a)
}

func (s *Backlog) wakeRequiring(nodeID string) {
	for len(s.awaitingNode) > 0 && s.awaitingNode[nodeID] != nil {
		s.Requeue(s.awaitingNode[nodeID].Items[0])
	}
}
