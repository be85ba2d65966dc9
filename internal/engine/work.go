package engine

import (
	"cmp"
	"fmt"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/calendar"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

const releasedMessage = "released by the resource manager"

// work takes in asks, reports of running work, and releases.
type work struct {
	books     *books.Books
	life      *lifecycle
	committer *committer
}

func (w *work) updateAsk(in *msg.Ask) {
	if problem := w.takeAsk(in); problem != "" {
		w.books.Env.Shim.AskRejected(in.App, in.Key, problem)
	}
}

// takeAsk returns why it could not, or "".
func (w *work) takeAsk(in *msg.Ask) (problem string) {
	b := w.books
	app := b.Apps.ByID[in.App]
	var n *books.Node
	if in.Node != "" {
		n = b.Nodes.ByID[in.Node]
	}
	switch {
	case in.Key == "":
		return "the allocation has no key"
	case in.Foreign && in.Node == "":
		return "a foreign allocation needs a node"
	case !in.Foreign && app == nil:
		return fmt.Sprintf("application %q is not known", in.App)
	case in.Node != "" && n == nil:
		return fmt.Sprintf("node %q is not registered", in.Node)
	case in.Foreign:
		w.updateForeign(in, n)
	case len(in.Size) == 0:
		return "the allocation asks for no resources"
	case in.Placeholder && in.TaskGroup == "":
		return "a placeholder needs a task group"
	case app.Asks[in.Key] != nil:
		w.changeAsk(app.Asks[in.Key], in.Size, n)
	default:
		return w.takeNewAsk(in, app, n)
	}
	return ""
}

// takeNewAsk takes in work that runs already whatever its tags say.
func (w *work) takeNewAsk(in *msg.Ask, app *books.App, n *books.Node) (problem string) {
	b := w.books
	tags := in.Declared()
	if !tags.HasRuntime && tags.Topology == (msg.Topology{}) {
		w.addAsk(b.Apps.NewAsk(in, app), n, app.Declared)
		return ""
	}
	declared, err := calendar.Runtime(&tags, app.Queue)
	conflict := app.Conflict(tags.Topology)
	if err = cmp.Or(err, conflict); err != nil && n == nil {
		return err.Error()
	}
	a := b.Apps.NewAsk(in, app)
	if tags.Topology != (msg.Topology{}) && conflict == nil {
		b.Levels.Declare(app, a, tags.Topology)
	}
	w.addAsk(a, n, cmp.Or(declared, app.Declared))
	return ""
}

// addAsk queues a new ask or, if it names a node, records it as running there.
func (w *work) addAsk(a *books.Ask, n *books.Node, declared uint32) {
	b, app := w.books, a.App
	a.Declared = declared
	w.life.noteAsk(app)
	if a.Spec.TaskGroup != "" {
		b.Gangs.Join(a)
	}
	if app.Diversion != "" {
		b.Env.Notify(a, app.Diversion)
		app.Diversion = ""
	}
	if n != nil {
		w.committer.allocate(a, n, min(a.Created, b.Env.Now))
		b.Usage.ChargeRecovered(a)
		return
	}
	b.Env.Record(events.Event{Type: events.App, Change: events.Add, Detail: events.AppRequest, Object: app.ID, Reference: a.Spec.Key, Resource: a.Size.Vector})
	b.Backlog.Add(a)
}

// changeAsk resizes a known ask, and places a pending one that names a node. The resource
// manager has done either already, so neither is checked.
func (w *work) changeAsk(a *books.Ask, size resource.Vector, n *books.Node) {
	if !size.Equal(a.Size.Vector) {
		w.books.Apps.Resize(a, size)
	}
	if n != nil && a.State == books.Swapping {
		w.committer.undoSwap(a)
	}
	if n != nil && a.IsPending() {
		w.committer.place(a, n)
	}
}

func (w *work) updateForeign(in *msg.Ask, n *books.Node) {
	b := w.books
	if known := b.Nodes.Foreign[in.Key]; known != nil {
		if known.Size.Equal(in.Size) {
			return
		}
		n, in = known.Node, withSize(known.Spec, in.Size)
		b.Nodes.RemoveForeign(known)
	}
	b.Nodes.AddForeign(in, n)
	b.Env.Record(events.Event{Type: events.Node, Change: events.Set, Detail: events.NodeOccupied, Object: n.ID, Reference: in.Key, Resource: in.Size})
}

func withSize(spec *msg.Ask, size resource.Vector) *msg.Ask {
	resized := *spec
	resized.Size = size
	return &resized
}

func (w *work) applyRelease(in *msg.Release) {
	b := w.books
	switch app := b.Apps.ByID[in.App]; {
	case in.App == "":
		if a := b.Nodes.Foreign[in.Key]; a != nil {
			b.Nodes.RemoveForeign(a)
		}
	case app == nil:
	case in.Key == "" && len(app.Asks) > 0:
		w.committer.releaseAll(app, in.Why, releasedMessage)
		w.life.noteRelease(app, false)
	default:
		if a := app.Asks[in.Key]; a != nil {
			realEnded := a.State == books.Allocated && !a.Spec.Placeholder
			w.committer.releaseFor(a, in.Why, releasedMessage)
			w.life.noteRelease(app, realEnded)
		}
	}
}
