package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// world is a scheduler and the shim that writes down what it says.
type world struct {
	t         *testing.T
	now       time.Time
	skew      time.Duration // how far now is ahead of the wall clock
	names     *resource.Names
	events    events.Batch
	scheduler *scheduler.Scheduler
	output    []string
	shown     map[string]bool

	partitionKeys, rootKeys []string
	askCounts               map[string]int
	asks                    []*msg.Ask
	stopping                []*msg.Release
	refusals                []refusal
	classes                 map[string]*msg.Class
	labels                  map[string]map[string]string // of each node
	placed                  map[string]string            // the node of each key
	apart                   map[string]bool              // applications, or some of their asks, that may not share a node
}

type refusal struct{ who, node, unlessGone string }

var terminationNames = []string{msg.Stopped: "stopped", msg.TimedOut: "timeout", msg.Preempted: "preempted", msg.Replaced: "replaced"}

func newWorld(t *testing.T) *world {
	w := &world{
		t: t, now: time.Unix(1_000_000, 0), names: resource.NewNames(),
		shown: map[string]bool{}, askCounts: map[string]int{}, placed: map[string]string{}, apart: map[string]bool{},
		classes: map[string]*msg.Class{}, labels: map[string]map[string]string{},
	}
	w.scheduler = scheduler.New(scheduler.Options{Names: w.names, Shim: w, Events: &w.events})
	return w
}

func (w *world) say(format string, args ...any) {
	w.sayEvents()
	w.output = append(w.output, fmt.Sprintf(format, args...))
}

func (w *world) sayEvents() {
	for _, e := range w.events.Events {
		switch {
		case e.Detail == events.NodeReservation && e.Change == events.Add:
			w.output = append(w.output, e.Reference+" holds "+e.Object)
		case w.shown["events"] && e.Type == events.Request:
			w.output = append(w.output, "event for "+e.Object+": "+e.Message)
		case w.shown["events"] && e.Type == events.Queue && e.Change == events.Remove && e.Reference == "":
			w.output = append(w.output, "queue "+e.Object+" deleted")
		}
	}
	w.events.Reset()
}

func (w *world) takeOutput() []string {
	w.sayEvents()
	output := w.output
	w.output = nil
	return output
}

func (w *world) NodeAccepted(string)            {}
func (w *world) NodeRejected(id, reason string) { w.say("node %s rejected: %s", id, reason) }
func (w *world) AppAccepted(string)             {}
func (w *world) AppRejected(id, reason string)  { w.say("app %s rejected: %s", id, reason) }

func (w *world) AppUpdated(id string, state msg.AppState, message string) {
	if w.shown["states"] {
		w.say("app %s is %s (%s)", id, state, message)
	}
}

func (w *world) Allocated(ask *msg.Ask, _ resource.Vector, node string) {
	w.placed[ask.Key] = node
	if ask.Node == "" {
		w.say("%s -> %s", ask.Key, node)
	}
}

func (w *world) Released(ask *msg.Ask, why msg.Termination, _ string) {
	w.say("%s %s", ask.Key, terminationNames[why])
	if why != msg.Stopped {
		w.stopping = append(w.stopping, &msg.Release{App: ask.App, Key: ask.Key, Why: why})
	}
}

func (w *world) AskRejected(_, key, reason string) { w.say("%s rejected: %s", key, reason) }

func (w *world) NeedsNodes(_, key string) {
	if w.shown["needs"] {
		w.say("%s needs nodes", key)
	}
}

func (w *world) NeedsNoNodes(_, key, reason string) {
	if w.shown["needs"] {
		w.say("%s needs no nodes: %s", key, reason)
	}
}

func (w *world) refuses(key, node string, gone []string) bool {
	return slices.ContainsFunc(w.refusals, func(r refusal) bool {
		lifted := r.unlessGone != "" && (w.placed[r.unlessGone] == "" || slices.Contains(gone, r.unlessGone))
		return (r.who == key || strings.HasPrefix(key, r.who+"/")) && (r.node == "*" || r.node == node) && !lifted
	})
}

func (w *world) Predicate(key, node string, _ bool) error {
	if w.refuses(key, node, nil) {
		return errors.New("untolerated taint")
	}
	for other, on := range w.placed {
		if (w.apart[appOf(key)] || w.apart[key] && w.apart[other]) && appOf(other) == appOf(key) && on == node {
			return errors.New("anti-affinity")
		}
	}
	return nil
}

func (w *world) PreemptionPredicate(key, node string, victims []string, start int) (int, bool) {
	for index := start; index < len(victims); index++ {
		if !w.refuses(key, node, victims[:index+1]) {
			return index, true
		}
	}
	return -1, false
}

// settle runs until nothing is due at this instant.
func (w *world) settle() {
	for range 10_000 {
		more := w.scheduler.Schedule(w.now, 100)
		if at, timed := w.scheduler.NextDeadline(); !more && (!timed || at.After(w.now)) {
			return
		}
		if !more {
			w.scheduler.Retry(w.now, 100)
		}
	}
	w.t.Fatal("the scheduler does not come to rest")
}

func (w *world) wait(d time.Duration) {
	end := w.now.Add(d)
	for w.settle(); w.now.Before(end); w.settle() {
		if at, timed := w.scheduler.NextDeadline(); timed && at.Before(end) {
			w.now = at
		} else {
			w.now = end
		}
	}
}

// sayParked lists the pending asks, with runs of one application and blocker on one line.
func (w *world) sayParked() {
	var first, last *msg.Ask
	var blocker string
	end := func() {
		if first != nil && first == last {
			w.say("%s parked: %s", first.Key, blocker)
		} else if first != nil {
			w.say("%s..%s parked: %s", first.Key, last.Key, blocker)
		}
		first = nil
	}
	for _, ask := range w.asks {
		reason, known := w.scheduler.Why(w.now, "", ask.App, ask.Key)
		if !known || reason.Blocker == msg.NothingPending {
			end()
			continue
		}
		if this := strings.TrimSpace(string(reason.Blocker) + " " + reason.Queue); first == nil || first.App != ask.App || this != blocker {
			end()
			first, blocker = ask, this
		}
		last = ask
	}
	end()
}
