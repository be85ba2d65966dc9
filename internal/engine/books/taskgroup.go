package books

import (
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/msg"
)

// TaskGroup matches an application's real asks with the placeholders that keep room for
// them. While it has a live placeholder, its real asks wait for a swap.
type TaskGroup struct {
	*TaskGroupRecord
	App *App
	// Ready are placed placeholders and Reals the asks waiting for one, oldest first.
	// Both may hold asks that have since moved on.
	Ready, Reals collections.FIFO[*Ask]
	// Due says that it is in SwapsDue.
	Due bool
	// live counts the placeholders, pending or placed, not yet told to stop.
	live int
	// members counts its real asks, so that a first placeholder need not look for them.
	members int
}

// TaskGroup returns the group of an ask that names one.
func (a *Ask) TaskGroup() *TaskGroup { return a.App.Gang.groups[a.Spec.TaskGroup] }

// IsReadyPlaceholder reports whether a placeholder can still be replaced.
func (a *Ask) IsReadyPlaceholder() bool { return a.State == Allocated && !a.Dismissed }

// FirstReady returns the oldest placeholder that can be replaced, or nil.
func (g *TaskGroup) FirstReady() *Ask {
	for len(g.Ready) > 0 && !g.Ready[0].IsReadyPlaceholder() {
		g.Ready.Pop()
	}
	if len(g.Ready) == 0 {
		return nil
	}
	return g.Ready[0]
}

// Join counts a new ask in the task group that it names.
func (s *Gangs) Join(a *Ask) {
	app, name := a.App, a.Spec.TaskGroup
	if app.Gang == nil {
		app.Gang = &Gang{Timeout: DefaultGangTimeout}
	}
	if app.Gang.groups == nil {
		app.Gang.groups = map[string]*TaskGroup{}
	}
	group := app.Gang.groups[name]
	if group == nil {
		group = &TaskGroup{TaskGroupRecord: &TaskGroupRecord{Name: name}, App: app}
		app.Gang.groups[name] = group
	}
	if !a.Spec.Placeholder {
		group.members++
		return
	}
	if group.Count++; group.Count == 1 {
		group.Size, app.TaskGroups = a.Size.Vector, append(app.TaskGroups, group.TaskGroupRecord)
	}
	app.Gang.breakSilence()
	s.unform(a) // one that runs already may complete the gang too
	if group.live++; group.live == 1 {
		s.rerouteReals(group)
	}
}

// Leave follows the end of any ask of an application that has a Gang.
func (s *Gangs) Leave(a *Ask) {
	switch {
	case a.Spec.TaskGroup == "":
	case !a.Spec.Placeholder:
		a.TaskGroup().members--
	case !a.Dismissed:
		if a.BoundAt == 0 {
			a.App.Gang.breakSilence()
		}
		s.retirePlaceholder(a)
	}
	// The timeout of a gang that waits whole runs on while its members come and go.
	if g := a.App.Gang; a.Spec.Placeholder && g.placed == 0 && (a.BoundAt != 0 || !g.hasPlaceholders()) {
		if g.Timer.Stop(); g.Lead() != nil {
			s.AtFront.Add(a.App)
		}
	}
}

func (g *Gang) hasPlaceholders() bool {
	for _, group := range g.groups {
		if group.live > 0 {
			return true
		}
	}
	return false
}

func (g *Gang) breakSilence() {
	g.Silent = false
	g.Silence.Stop()
}

func (s *Gangs) placeholderAllocated(a *Ask) {
	a.App.Gang.placed++
	group := a.TaskGroup()
	group.Ready.Push(a)
	s.wakeSwaps(group)
}

// memberStarted follows the allocation of a real member. One that is recovered can make the
// members in line a remainder.
func (s *Gangs) memberStarted(a *Ask) {
	g := a.App.Gang
	if g.started++; g.started == 1 && g.placed == 0 && g.Lead() != nil && g.Lead().IsRemainder() {
		s.unform(a)
	}
}

func (s *Gangs) placeholderDismissed(a *Ask) {
	if a.Dismissal == msg.TimedOut {
		a.TaskGroup().TimedOut++
	}
	s.retirePlaceholder(a)
}

func (s *Gangs) retirePlaceholder(a *Ask) {
	group := a.TaskGroup()
	if group.live--; group.live == 0 {
		group.Ready, group.Reals = nil, nil
		s.rerouteReals(group)
	}
}

// rerouteReals follows a group's first placeholder, and the end of its last.
func (s *Gangs) rerouteReals(group *TaskGroup) {
	if group.members == 0 || group.App.Waiting == 0 {
		return
	}
	for _, a := range group.App.AsksInOrder() {
		if a.IsPending() && a.State != Loose && !a.Spec.Placeholder && a.Spec.TaskGroup == group.Name {
			s.books.Backlog.ForgetVeto(a)
			s.books.Backlog.Requeue(a)
		}
	}
}

// DivertToSwap sets a real ask aside if its task group has placeholders, and reports
// whether it did.
func (s *Gangs) DivertToSwap(a *Ask) bool {
	group := a.TaskGroup()
	if a.Spec.Placeholder || group.live == 0 {
		return false
	}
	s.books.Backlog.ForgetVeto(a)
	s.books.Backlog.SetAside(a, AwaitingSwap)
	s.books.Classes.leave(a)
	group.Reals.Push(a)
	s.wakeSwaps(group)
	return true
}

func (s *Gangs) wakeSwaps(group *TaskGroup) {
	if !group.Due && len(group.Ready) > 0 && len(group.Reals) > 0 {
		group.Due = true
		s.SwapsDue.Push(group)
	}
}

// BeginSwap ties a real ask to the placeholder that it will replace. If it is to run on
// another node than the placeholder's, it takes its room there at once.
func (s *Gangs) BeginSwap(swap Swap) {
	b, a := s.books, swap.Real
	if n := swap.Elsewhere; n != nil {
		n.attach(a)
		b.Bookings.nodeChanged(n)
		b.Nodes.Index.Take(&n.Node, nodes.Allocated, a.Size.Vector)
	}
	b.Backlog.Drop(a)
	a.State, a.Edit().Partner, swap.Placeholder.Edit().Partner = Swapping, swap.Placeholder, a
	a.extra.AskedAt = b.Env.Stats.Allocations
	a.App.Swaps++
}

// EndSwap leaves the real ask loose. The placeholder has been told to stop, and goes
// all the same.
func (s *Gangs) EndSwap(a *Ask) {
	s.books.preserveAsk(a)
	if n := a.Node; n != nil {
		n.detach(a)
		s.books.Nodes.Index.Give(&n.Node, nodes.Allocated, a.Size.Vector)
		s.books.Holds.wakeOn(n)
		s.books.Bookings.nodeChanged(n)
	}
	a.extra.Partner.extra.Partner, a.extra.Partner, a.State = nil, nil, Loose
	a.App.Swaps--
	s.books.Changes.Note(AsksChanged)
}
