package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/view"
)

const (
	storyEvents = 50
	// A story is looked for in this many of the core's latest events, a part at a time.
	storyReach, storyPart = 200_000, 1024
)

// story is what the event ring knows of the last application with some ID.
type story struct {
	events             []view.Event // newest first
	queue              string
	submitted, removed time.Time
}

// storyOf reads the ring backwards, until the application's submission. The ring serves
// the whole core, so the events of other resource managers are told by their table of names.
func (api *allotAPI) storyOf(t target, id string) story {
	s := story{events: []view.Event{}}
	others := slices.DeleteFunc(api.directory.backend(), func(m inspect.Manager) bool { return m.ID == t.ID })
	low, end := api.events.Bounds()
	for low = max(low, end-min(end, storyReach)); end > low; {
		start := end - min(end-low, storyPart)
		records := api.events.Read(start, int(end-start))
		for i := len(records) - 1; i >= 0; i-- {
			r := &records[i]
			if subjectOf(r) != id || slices.ContainsFunc(others, func(m inspect.Manager) bool { return m.Names == r.Names }) {
				continue
			}
			if s.add(r); !s.submitted.IsZero() {
				return s
			}
		}
		end = start
	}
	return s
}

// subjectOf returns the application that an event is about, if any.
func subjectOf(r *events.Record) string {
	switch {
	case r.Type == events.App:
		return r.Object
	case r.Type == events.Request, r.Type == events.Queue && r.Detail == events.QueueApp:
		return r.Reference
	}
	return ""
}

var eventTexts = map[events.Detail]string{
	events.AppRequest: "asked for room", events.AppAlloc: "placed", events.RequestCancel: "withdrawn", events.RequestTimeout: "timed out waiting",
	events.AllocCancel: "ended", events.AllocPreempt: "preempted", events.AllocTimeout: "timed out",
	events.AllocReplaced: "placeholder replaced", events.AllocNodeRemoved: "lost with its node",
	events.AppNew: "submitted", events.AppReject: "rejected", events.AppAccepted: "accepted", events.AppRunning: "running",
	events.AppCompleting: "completing", events.AppCompleted: "completed", events.AppFailing: "failing", events.AppFailed: "failed",
	events.AppResuming: "going on without its gang", events.AppExpired: "expired",
}

// add takes in the event before those that it has. A run of asks with one fate becomes one event.
func (s *story) add(r *events.Record) {
	event := view.Event{Time: instant(r.Time), Text: cmp.Or(r.Message, eventTexts[r.Detail]), Ask: r.Reference}
	switch {
	case r.Type == events.Queue:
		s.queue = r.Object
		return
	case r.Type == events.Request:
		event.Ask = r.Object
	case r.Change == events.Add && r.Detail == events.AppNew:
		s.submitted = event.Time
	case r.Change == events.Remove && r.Detail == events.NoDetail:
		s.removed, event.Text = event.Time, "removed by its resource manager"
	}
	if event.Ask != "" {
		event.Asks = 1
	}
	switch last := len(s.events) - 1; {
	case event.Text == "":
	case last >= 0 && s.events[last].Text == event.Text && s.events[last].Time.Sub(event.Time) < time.Second:
		s.events[last].Asks += event.Asks
	case len(s.events) < storyEvents:
		s.events = append(s.events, event)
	}
}
