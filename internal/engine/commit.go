package engine

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/calendar"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/engine/gang"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
)

// committer carries decisions out: it changes the books, moves the application on, and
// last of all tells the shim.
type committer struct {
	books    *books.Books
	finder   *fit.Finder
	gangs    *gang.Gangs
	calendar *calendar.Calendar
	life     *lifecycle
}

// commit implements books.Commit.
func (c *committer) commit(p books.Proposal) bool {
	if !p.IsSound() {
		return false
	}
	b := c.books
	if p.Place.Ask != nil {
		c.place(p.Place.Ask, p.Place.Node)
	}
	if p.Book.Owner != nil {
		for _, k := range p.Book.Displaced {
			b.Bookings.End(k)
		}
		b.Bookings.Book(p.Book.Owner, p.Book.Promise)
	}
	for i, keep := range p.Holds {
		h := keep.Ask.Extra().Hold
		if h == nil || h.Node != keep.Node || h.Kind != keep.Kind {
			b.Backlog.ForgetVeto(keep.Ask)
			h = b.Holds.Start(keep.Ask, keep.Node, keep.Kind)
		}
		// A gang starts only when all its holds are met, so one waits for all the victims.
		if p.Why == msg.Preempted && i == 0 {
			h.Await(p.Evict)
		}
	}
	if swap := p.Swap; swap.Real != nil {
		b.Gangs.BeginSwap(swap)
		c.dismiss(swap.Placeholder, msg.Replaced, "replaced by "+swap.Real.Spec.Key)
	}
	c.evict(&p)
	return true
}

// dismiss tells the resource manager to stop an allocation.
func (c *committer) dismiss(a *books.Ask, why msg.Termination, message string) {
	c.books.Running.Dismiss(a, why)
	c.books.Env.Shim.Released(a.Spec, why, message)
}

// place turns a pending ask into an allocation. It is a plain ask's direct path, which
// needs no proposal.
func (c *committer) place(a *books.Ask, n *books.Node) {
	env := c.books.Env
	c.finder.NotePlacement(a)
	c.books.Backlog.Drop(a)
	env.Meter.NoteWait(a, env.Now)
	c.allocate(a, n, env.Now)
}

// allocate books a loose ask on a node and announces it.
func (c *committer) allocate(a *books.Ask, n *books.Node, since books.Instant) {
	env, app := c.books.Env, a.App
	c.books.Running.Add(a, n, since)
	if a.Declared > 0 || app.Queue.Policy.MaxRuntime > 0 {
		c.calendar.Watch(a)
	}
	c.life.noteAllocation(a)
	c.books.Apps.SyncSlot(app)
	env.Stats.Allocations++
	env.Record(events.Event{Type: events.App, Change: events.Add, Detail: events.AppAlloc, Object: app.ID, Reference: a.Spec.Key, Resource: a.Size.Vector})
	env.Record(events.Event{Type: events.Node, Change: events.Add, Detail: events.NodeAlloc, Object: n.ID, Reference: a.Spec.Key, Resource: a.Size.Vector})
	env.Shim.Allocated(a.Spec, a.Size.Vector, n.ID)
}

var releaseDetails = [...]events.Detail{
	msg.Stopped: events.AllocCancel, msg.TimedOut: events.AllocTimeout,
	msg.Preempted: events.AllocPreempt, msg.Replaced: events.AllocReplaced,
}

// releaseFor ends an ask. Only an allocation that was stopped is echoed: the other kinds
// of release confirm one that the engine started.
func (c *committer) releaseFor(a *books.Ask, why msg.Termination, message string) {
	if a.State == books.Allocated && why == msg.Stopped {
		c.books.Env.Shim.Released(a.Spec, msg.Stopped, message)
	}
	c.release(a, releaseDetails[why])
}

// releaseAll ends an application's allocations and, unless they timed out, its asks. Asks
// go first, so that no swap completes on the way. After a timeout swaps complete last, when
// all the reserved room that they could draw on is idle.
func (c *committer) releaseAll(app *books.App, why msg.Termination, message string) {
	var allocations []*books.Ask
	for _, a := range app.AsksInOrder() {
		if a.State == books.Allocated {
			allocations = append(allocations, a)
		} else if why != msg.TimedOut {
			c.releaseFor(a, why, message)
		}
	}
	var swaps []departure
	for _, a := range allocations {
		if a.Extra().Partner == nil {
			c.releaseFor(a, why, message)
		} else {
			swaps = append(swaps, c.takeOut(a, releaseDetails[why]))
		}
	}
	for _, d := range swaps {
		c.follow(d)
	}
}

// departure is an ask that has left the ledgers, with the node that it has vacated and the
// real ask that is to replace it. Either may be nil.
type departure struct {
	ask, successor *books.Ask
	vacated        *books.Node
}

// release is the one way out for an application's ask, whatever its state.
func (c *committer) release(a *books.Ask, detail events.Detail) { c.follow(c.takeOut(a, detail)) }

func (c *committer) takeOut(a *books.Ask, detail events.Detail) departure {
	b, app, vacated := c.books, a.App, a.Node
	var successor *books.Ask
	switch a.State {
	case books.Allocated:
		successor = a.Extra().Partner
		b.Running.Remove(a)
		b.Env.Record(events.Event{Type: events.App, Change: events.Remove, Detail: detail, Object: app.ID, Reference: a.Spec.Key, Resource: a.Size.Vector})
		b.Env.Record(events.Event{Type: events.Node, Change: events.Remove, Detail: events.NodeAlloc, Object: vacated.ID, Reference: a.Spec.Key, Resource: a.Size.Vector})
	case books.Swapping:
		b.Gangs.EndSwap(a)
	default:
		b.Backlog.Drop(a)
		b.Env.Record(events.Event{Type: events.App, Change: events.Remove, Detail: events.RequestCancel, Object: app.ID, Reference: a.Spec.Key, Resource: a.Size.Vector})
	}
	b.Apps.ForgetAsk(a)
	return departure{a, successor, vacated}
}

func (c *committer) follow(d departure) {
	b, app := c.books, d.ask.App
	if d.successor != nil {
		c.completeSwap(d.successor, d.vacated)
	}
	if app.Gang != nil {
		b.Gangs.Leave(d.ask)
	}
	b.Apps.SyncSlot(app)
}

// completeSwap allocates the real ask once its placeholder has left vacated.
func (c *committer) completeSwap(a *books.Ask, vacated *books.Node) {
	env, n := c.books.Env, c.gangs.Destination(a, vacated)
	if n == nil {
		c.undoSwap(a)
		return
	}
	placeholder := a.Extra().Partner
	a.Edit().Replaced, a.Declared = placeholder.Created, cmp.Or(a.Declared, placeholder.Declared)
	a.TaskGroup().Replaced++
	c.books.Gangs.EndSwap(a)
	env.Meter.NoteWait(a, env.Now)
	c.allocate(a, n, env.Now)
}

// undoSwap makes a real ask pending again.
func (c *committer) undoSwap(a *books.Ask) {
	c.books.Gangs.EndSwap(a)
	c.books.Backlog.Add(a)
}
