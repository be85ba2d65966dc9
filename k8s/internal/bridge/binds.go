package bridge

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/apache/yunikorn-k8shim/pkg/cache"
	"github.com/apache/yunikorn-k8shim/pkg/common/events"
	"github.com/apache/yunikorn-k8shim/pkg/dispatcher"
	"github.com/apache/yunikorn-k8shim/pkg/shim"
)

// maxBinds, with the shim's watches, stays within the 100 streams that an API server allows
// on one connection.
const maxBinds = 64

// bindWindow bounds the binds in flight. The shim starts each as soon as the core decides,
// and the core decides far faster than an API server binds. Every request past the stream
// limit then opens a TLS connection of its own, and past the server's queues binds fail,
// which the shim never retries.
//
// The window delays only the task event that starts a bind. The pod is already assumed on
// its node, so predicates see it. All methods run on the dispatcher's goroutine.
type bindWindow struct {
	size    int
	deliver func(events.TaskEvent)
	// exempt says that a bind may wait for minutes, and so must not take a place.
	exempt func(events.TaskEvent) bool
	// binding says that a delivered event did start a bind: its pod may have gone.
	binding func(events.TaskEvent) bool

	waiting  []events.TaskEvent
	inFlight map[string]bool // by task ID
}

// limitBinds puts a window in front of the shim's handler of task events.
func limitBinds(state *cache.Context) {
	task := func(event events.TaskEvent) *cache.Task {
		if app := state.GetApplication(event.GetApplicationID()); app != nil {
			return app.GetTask(event.GetTaskID())
		}
		return nil
	}
	handler := state.TaskEventHandler()
	window := &bindWindow{
		size:     maxBinds,
		inFlight: map[string]bool{},
		deliver:  func(event events.TaskEvent) { handler(event) },
		exempt: func(event events.TaskEvent) bool {
			t := task(event)
			return t != nil && slices.ContainsFunc(t.GetTaskPod().Spec.Volumes, isClaim)
		},
		binding: func(event events.TaskEvent) bool {
			t := task(event)
			return t != nil && t.GetTaskState() == cache.TaskStates().Allocated
		},
	}
	dispatcher.RegisterEventHandler(shim.TaskHandler, dispatcher.EventTypeTask, func(event any) {
		window.handle(event.(events.TaskEvent))
	})
}

func isClaim(volume v1.Volume) bool {
	return volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil
}

func (w *bindWindow) handle(event events.TaskEvent) {
	switch kind := event.GetEvent(); {
	case kind == cache.TaskAllocated.String() && !w.exempt(event):
		w.waiting = append(w.waiting, event)
	case kind == cache.TaskBound.String() || kind == cache.TaskFail.String(): // every bind ends in one of these
		delete(w.inFlight, event.GetTaskID())
		w.deliver(event)
	default:
		w.deliver(event)
	}
	for len(w.waiting) > 0 && len(w.inFlight) < w.size {
		next := w.waiting[0]
		w.waiting[0], w.waiting = nil, w.waiting[1:]
		w.deliver(next)
		if w.binding(next) {
			w.inFlight[next.GetTaskID()] = true
		}
	}
}
