package books

import (
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// ShapeKey holds all that a search reads of an ask, so one test answers for all asks
// that share it.
type ShapeKey struct {
	Size       *demand.Size
	Priority   int32
	Seconds    uint32 // the declared run time
	Needs      demand.Needs
	MayPreempt bool
	Gang       bool
}

func (key ShapeKey) demand() demand.Demand {
	return demand.Demand{Size: key.Size, Needs: key.Needs, Seconds: key.Seconds}
}

// Demand returns what it takes to run the first of its asks.
func (s *Shape) Demand() demand.Demand { return s.App.Complete(s.demand()) }

// Shape is a run of one application's pending asks with the same key, oldest first.
// A job of a thousand equal tasks is one shape, and costs a search one look.
type Shape struct {
	// The entry comes first, so that a walk through the order reads the fewest cache lines.
	entry sorter.Entry[*Shape]
	ShapeKey
	AskList
	App *App
	pin *demand.Pin[*Shape] // in its queue's BySize
	// Setback follows a search for victims that no ask of it could pass. Preemption keeps it.
	Setback *Setback
	// Signalled counts its asks that the autoscaler has heard of.
	Signalled int
}

// maxBacktrack bounds the search for the place of an ask that arrives out of order.
// One that is older still starts another shape, which the order merges in.
const maxBacktrack = 16

func shapeKeyOf(a *Ask) ShapeKey {
	key := ShapeKey{Size: a.ClassedSize(), Priority: a.Spec.Priority, Seconds: a.Declared, MayPreempt: a.Spec.MayPreempt, Gang: a.Spec.Placeholder}
	guessed := key.Seconds == 0
	if a.leads() {
		g := a.App.Gang
		key.Size, key.Seconds, guessed = g.size, g.declared, g.guessed
	}
	if guessed {
		key.Needs |= demand.Guess
	}
	if a.Spec.RequiredNode == "" || key.Gang {
		key.Needs |= demand.NodeRoom
	}
	if a.Spec.Originator && !key.Gang {
		key.Needs |= demand.OriginatorRoom
	}
	return key
}

// joinShape puts a loose ask in line.
func joinShape(a *Ask) {
	app, key := a.App, shapeKeyOf(a)
	s := app.openShape(key)
	var after *Ask
	if s != nil && !a.OlderThan(s.Head) {
		after = s.Tail
		for steps := 0; a.OlderThan(after); steps++ {
			if after = after.Prev; steps == maxBacktrack {
				s, after = nil, nil
				break
			}
		}
	}
	if s == nil {
		s = &Shape{ShapeKey: key, App: app}
		s.entry.Client, app.lastShape = s, s
		if !app.Queue.BySize.IsEmpty() {
			s.pinBySize()
		}
	}
	if a.State, a.Shape = InLine, s; a.Signalled {
		s.Signalled++
	}
	if s.insertAfter(after, a); after == nil {
		s.rekey()
	}
}

// openShape returns the shape that takes new asks with this key, or nil, and leaves it
// in lastShape. An application with one shape never makes the map.
func (app *App) openShape(key ShapeKey) *Shape {
	if last := app.lastShape; last != nil && last.ShapeKey == key {
		return last
	} else if last != nil {
		if app.openShapes == nil {
			app.openShapes = map[ShapeKey]*Shape{}
		}
		app.openShapes[last.ShapeKey] = last
	}
	app.lastShape = app.openShapes[key]
	return app.lastShape
}

func (s *Shape) pinBySize() { s.pin = s.App.Queue.BySize.Add(s, s.demand()) }

// IndexBySize fills an empty BySize. It then follows the shapes until none is left.
func (q *Queue) IndexBySize() {
	for _, app := range q.Apps.Items {
		app.Shapes.Each(nil, func(e *sorter.Entry[*Shape]) bool {
			e.Client.pinBySize()
			return true
		})
	}
}

// ReorderBySize tells a BySize that is not empty that the application's place in line has changed.
func (app *App) ReorderBySize() {
	app.Shapes.Each(nil, func(e *sorter.Entry[*Shape]) bool {
		e.Client.pin.Reorder()
		return true
	})
}

// Key returns the shape's place among those of its application.
func (s *Shape) Key() sorter.Key { return s.entry.Key() }

func (s *Shape) rekey() {
	key := [...]int64{-int64(s.Priority), int64(s.Head.Created), int64(s.Head.Seq)}
	front := [...]demand.Demand{s.demand()}
	s.App.Shapes.Put(&s.entry, key[:], front[:], 0)
}

func (s *Shape) take(a *Ask) {
	wasHead := s.Head == a
	s.remove(a)
	if a.Shape = nil; a.Signalled {
		s.Signalled--
	}
	switch app := s.App; {
	case s.Head == nil:
		if s.entry.Remove(); s.pin != nil {
			app.Queue.BySize.Remove(s.pin)
		}
		if app.lastShape == s {
			app.lastShape = nil
		}
		if app.openShapes[s.ShapeKey] == s {
			delete(app.openShapes, s.ShapeKey)
		}
	case wasHead:
		s.Head.Prefetch()
		s.rekey()
	}
}

// SetSignalled records that the autoscaler has been told of a pending ask, or told to forget it.
func (a *Ask) SetSignalled(signalled bool) {
	step := -1
	if a.Signalled = signalled; signalled {
		step = 1
	}
	if a.App.Signalled += step; a.Shape != nil {
		a.Shape.Signalled += step
	}
}
