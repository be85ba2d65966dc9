package cli

import (
	"strings"
	"testing"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/pkg/core"
)

func TestWhyJoinsTheLinesOfAMessage(t *testing.T) {
	var s screen
	showWhy(&s, view.Why{Reason: view.Reason{
		Text:     "lookup failed:\r\n\tno such user\n",
		Refusals: map[string]int{"failed plugin: 'Taints'\nnode has a taint": 2},
	}})
	if got, want := s.text.String(), "lookup failed: no such user\n  2 nodes: failed plugin: 'Taints' node has a taint\n"; !strings.HasPrefix(got, want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestWhyTakesAPod(t *testing.T) {
	c := useCore(t, core.Options{})
	m := testcluster.Register(t, c, "rm", clusterQueues)
	m.Submit(testcluster.Job{ID: "spark-1", Queue: "root.batch", User: "ada"})
	m.Submit(testcluster.Job{ID: "lab/job", Queue: "root.batch", User: "ada"})
	if err := c.UpdateAllocation(&si.AllocationRequest{RmID: "rm", Allocations: []*si.Allocation{{
		ApplicationID: "spark-1", AllocationKey: "uid-7", ResourcePerAlloc: &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: 1}}},
		AllocationTags: map[string]string{"kubernetes.io/meta/namespace": "lab", "kubernetes.io/meta/podName": "driver"},
	}}}); err != nil {
		t.Fatal(err)
	}
	awaitOutput(t, "why lab/driver", "Application spark-1 Ask uid-7 Blocker no-nodes")
	expect(t, "why lab/job", 0, "Application lab/job Blocker none")
	expect(t, "why other/driver", 1, `no pod "driver" of namespace "other"`, `there is no application "other/driver"`)
}

func TestWhyOfAPodThatTheEngineDoesNotKnow(t *testing.T) {
	var s screen
	showWhy(&s, view.Why{Application: view.Application{ID: "job"}, Reason: view.Reason{Blocker: "held-back", Text: "its run time is malformed"}})
	if got, want := s.text.String(), "its run time is malformed\n\nApplication  job\nBlocker      held-back\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
