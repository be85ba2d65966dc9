package books

import (
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/pkg/queues"
)

// Running charges allocations to the ledgers, and takes them out again.
type Running struct {
	books *Books
	// Overdue have outlived their declared run time. The calendar adds them.
	Overdue collections.Roster[*Ask]
	// Leaving has been told to stop, and has no successor.
	Leaving collections.Roster[*Ask]
}

// Add books a loose ask on a node. It checks nothing and tells nobody.
func (s *Running) Add(a *Ask, n *Node, since Instant) {
	b, app := s.books, a.App
	a.State, a.BoundAt = Allocated, since
	n.attach(a)
	app.Queue.Running.push(a)
	s.tallyStanding(a, 1)
	s.charge(a)
	if b.Bookings.AnyStakes() {
		b.Bookings.workChanged(n)
	}
	app.Grants++
	for q := app.Queue; q != nil; q = q.Above {
		q.Grants++
	}
	if a.Spec.Placeholder {
		b.Gangs.placeholderAllocated(a)
	} else {
		app.Allocations++
	}
	if app.Gang != nil {
		if a.Spec.TaskGroup != "" && !a.Spec.Placeholder {
			b.Gangs.memberStarted(a)
		}
		b.Gangs.Sync(app)
	}
	if app.Topology != nil {
		b.Levels.count(a, n, 1)
	}
}

// Remove undoes Add.
func (s *Running) Remove(a *Ask) {
	b, app, n := s.books, a.App, a.Node
	b.preserveAsk(a)
	staked := b.Bookings.AnyStakes()
	for i := 0; staked && i < len(n.Stakes); i++ {
		n.Stakes[i].Booking.settleBet(a)
	}
	if a.Declared > 0 && !a.Spec.Placeholder && !a.Dismissed {
		app.judgeDeclared(a)
	}
	s.uncharge(a)
	n.detach(a)
	if staked {
		b.Bookings.workChanged(n)
	}
	if cutoff := a.Extra().Cutoff; cutoff != nil {
		cutoff.Stop()
		s.Overdue.Remove(a)
	}
	if !a.Spec.Placeholder && !a.Dismissed && n.Schedulable {
		app.learn(b.Env.Now.Since(a.BoundAt))
	}
	if b.Classes.All.Len() > 0 {
		b.Changes.addVacated(n)
	}
	app.Queue.Running.remove(a)
	s.tallyStanding(a, -1)
	b.Env.Meter.Released++
	b.Headcount.Released++
	app.Queue.Headcount.Released++
	if a.Spec.Placeholder {
		app.Gang.placed--
	} else if app.Allocations--; a.Spec.TaskGroup != "" {
		app.Gang.started--
	}
	if app.Topology != nil {
		b.Levels.count(a, n, -1)
	}
	app.addHistory(a, n.instanceType, b.Env.Now.Since(a.BoundAt))
	for _, claimant := range a.Extra().claimants {
		if h := claimant.extra.Hold; h != nil {
			b.Holds.Wake(h)
		}
	}
}

// charge adds an allocation to every ledger, and uncharge takes it out of the same
// ones. Nothing else changes them, which is what keeps them exact.
func (s *Running) charge(a *Ask) {
	b, app, size := s.books, a.App, a.Size.Vector
	b.Nodes.Index.Take(&a.Node.Node, nodes.Allocated, size)
	b.Pools.draw(a)
	b.Usage.settle(app)
	app.Queue.Charge(queues.Used, size)
	app.Account.Charge(size)
	app.Usage.Held.Add(size)
	for _, k := range app.budgets {
		k.watch()
	}
	if a.Spec.Placeholder {
		app.PlaceholderUsed.Add(size)
	} else {
		app.Used.Add(size)
		app.grown = true
	}
	if a.IsLeaving() {
		s.chargeLeaving(a)
	}
	b.Changes.TouchApp(app)
	b.Changes.Note(WorkStarted)
	if a.Spec.Originator {
		chargeOriginator(a, 1)
	}
	if b.Bookings.Owned.Len() > 0 {
		b.Bookings.charged(a)
	}
}

func (s *Running) uncharge(a *Ask) {
	b, app, size := s.books, a.App, a.Size.Vector
	b.Pools.undraw(a)
	b.Nodes.Index.Give(&a.Node.Node, nodes.Allocated, size)
	b.Usage.settle(app)
	app.Queue.Release(queues.Used, size)
	app.Account.Release(size)
	app.Usage.Release(size)
	if a.Spec.Placeholder {
		app.PlaceholderUsed.Sub(size)
	} else {
		if app.grown {
			app.Peak, app.grown = app.PeakUsage(), false
		}
		app.Used.Sub(size)
	}
	if a.IsLeaving() {
		s.Leaving.Remove(a)
		a.Node.Leaving.Sub(size)
		app.Queue.Release(queues.Leaving, size)
	}
	b.Changes.TouchApp(app)
	b.Changes.loosened(app.Account)
	b.Changes.Note(WorkEnded)
	b.Holds.wakeOn(a.Node)
	if a.Spec.Originator {
		chargeOriginator(a, -1)
	}
	if b.Bookings.Owned.Len() > 0 {
		b.Bookings.uncharged(a)
	}
}

func (s *Running) chargeLeaving(a *Ask) {
	s.Leaving.Add(a)
	a.Node.Leaving.Add(a.Size.Vector)
	a.App.Queue.Charge(queues.Leaving, a.Size.Vector)
}

// Dismiss records that an allocation is being told to stop. It keeps its room until the
// resource manager confirms its end.
func (s *Running) Dismiss(a *Ask, why msg.Termination) {
	b := s.books
	b.preserveAsk(a)
	s.tallyStanding(a, -1)
	if a.Dismissed, a.Dismissal = true, why; a.IsLeaving() {
		s.chargeLeaving(a)
	}
	if b.Bookings.AnyStakes() {
		b.Bookings.stir(a.Node)
	}
	if a.FreesRoom() {
		b.Changes.addClearing(a.Node)
	}
	if a.Spec.Placeholder {
		b.Gangs.placeholderDismissed(a)
	}
	b.Changes.TouchQueue(a.App.Queue)
	b.Changes.Note(WorkEnded)
}
