package replay

import (
	"fmt"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// shim passes the engine's effects on to a run.
type shim struct {
	lenient
	run *run
}

// Allocated implements msg.Shim.
func (s shim) Allocated(request *msg.Ask, _ resource.Vector, node string) {
	a := s.run.asks[request.Key]
	if a == nil {
		return // it crossed the release
	}
	a.node, a.since, s.run.lastChange = node, s.run.now, s.run.now
	app := a.task.job.application
	if a.Placeholder {
		s.run.gangs.placeholderPlaced(app)
		return
	}
	s.run.running++
	if app.together() {
		s.run.gangs.memberPlaced(app)
	} else {
		s.run.began(a.task)
	}
}

// Released implements msg.Shim. The echo of a release of ours finds no ask.
func (s shim) Released(request *msg.Ask, why msg.Termination, message string) {
	if a := s.run.asks[request.Key]; a != nil {
		s.run.later(func() { s.run.evict(a, why, message) })
	}
}

// AskRejected implements msg.Shim.
func (s shim) AskRejected(_, key, text string) {
	a := s.run.asks[key]
	if a == nil {
		return
	}
	s.run.later(func() { s.run.failWithGang(a.task.job, msg.Reason{Blocker: Rejected, Text: text}) })
}

// AppRejected implements msg.Shim.
func (s shim) AppRejected(_, reason string) { s.run.rejection = reason }

// AppUpdated implements msg.Shim.
func (s shim) AppUpdated(id string, state msg.AppState, _ string) {
	if state != msg.Resuming && state != msg.Completed {
		return // nearly every update, which saves the lookup
	}
	switch app := s.run.apps[id]; {
	case app == nil:
	case state == msg.Resuming:
		s.run.later(app.during(func() { s.run.gangs.fallApart(app) }))
	case state == msg.Completed: // all its tasks were set aside
		app.live = false
	}
}

// NodeRejected implements msg.Shim.
func (s shim) NodeRejected(id, reason string) {
	s.run.err = fmt.Errorf("node %q was rejected: %s", id, reason)
}

// lenient is a shim that lets everything run everywhere and ignores all effects.
type lenient struct{}

func (lenient) NodeAccepted(string)                         {}
func (lenient) NodeRejected(_, _ string)                    {}
func (lenient) AppAccepted(string)                          {}
func (lenient) AppRejected(_, _ string)                     {}
func (lenient) AppUpdated(string, msg.AppState, string)     {}
func (lenient) Allocated(*msg.Ask, resource.Vector, string) {}
func (lenient) Released(*msg.Ask, msg.Termination, string)  {}
func (lenient) AskRejected(_, _, _ string)                  {}
func (lenient) NeedsNodes(_, _ string)                      {}
func (lenient) Predicate(_, _ string, _ bool) error         { return nil }

func (lenient) PreemptionPredicate(_, _ string, _ []string, start int) (int, bool) {
	return start, true
}
