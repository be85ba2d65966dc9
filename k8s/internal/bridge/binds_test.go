package bridge

import (
	"strings"
	"testing"

	"github.com/apache/yunikorn-k8shim/pkg/cache"
	"github.com/apache/yunikorn-k8shim/pkg/common/events"
)

func TestBindWindow(t *testing.T) {
	var delivered []string
	window := &bindWindow{
		size:     2,
		inFlight: map[string]bool{},
		deliver:  func(e events.TaskEvent) { delivered = append(delivered, e.GetEvent()+" "+e.GetTaskID()) },
		exempt:   func(e events.TaskEvent) bool { return e.GetTaskID() == "volume" },
		binding:  func(e events.TaskEvent) bool { return e.GetTaskID() != "deleted" },
	}
	for _, step := range []struct {
		kind       cache.TaskEventType
		task, want string
	}{
		{cache.TaskAllocated, "a", "TaskAllocated a"},
		{cache.TaskAllocated, "b", "TaskAllocated b"},
		{cache.TaskAllocated, "deleted", ""},
		{cache.TaskAllocated, "c", ""},
		{cache.TaskAllocated, "d", ""},
		{cache.TaskAllocated, "volume", "TaskAllocated volume"},
		{cache.TaskBound, "volume", "TaskBound volume"},
		{cache.CompleteTask, "deleted", "CompleteTask deleted"},
		{cache.TaskBound, "b", "TaskBound b, TaskAllocated deleted, TaskAllocated c"},
		{cache.TaskFail, "a", "TaskFail a, TaskAllocated d"},
	} {
		delivered = nil
		window.handle(cache.NewSimpleTaskEvent("app", step.task, step.kind))
		if got := strings.Join(delivered, ", "); got != step.want {
			t.Errorf("%s %s delivered %q, want %q", step.kind, step.task, got, step.want)
		}
	}
}
