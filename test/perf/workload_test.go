package perf

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// runSmall runs a workload at its least scale on a virtual clock, on which its
// times mean nothing but all of its checks hold.
func runSmall(t *testing.T, w Workload, start func() (api.SchedulerAPI, error)) (figures Figures, err error) {
	t.Helper()
	run := func(t *testing.T) {
		core, startErr := start()
		if startErr != nil {
			t.Fatal(startErr)
		}
		defer core.Stop()
		figures, err = w.Run(Settings{Core: core, Scale: MinScale, Patience: time.Minute})
	}
	if w.Network {
		run(t)
	} else {
		synctest.Test(t, run)
	}
	return figures, err
}

func TestEveryWorkloadPassesItsChecks(t *testing.T) {
	for _, w := range Workloads() {
		t.Run(w.Name, func(t *testing.T) {
			t.Parallel()
			figures, err := runSmall(t, w, StartAllot)
			if err != nil {
				t.Fatal(err)
			}
			if len(figures) == 0 {
				t.Error("the run measured nothing")
			}
		})
	}
}

func TestFloorPlacesEveryAsk(t *testing.T) {
	figures, err := runSmall(t, Workload{run: noLimitHit}, func() (api.SchedulerAPI, error) { return StartFloor(), nil })
	if err != nil || figures[Allocations] != 1250 {
		t.Errorf("got %v allocations and error %v, want 1250", figures[Allocations], err)
	}
}

// tampered is the floor, with each of its allocations passed through a function.
type tampered struct {
	api.SchedulerAPI
	tamper func(*si.Allocation) []*si.Allocation
}

type tamperedCallback struct {
	api.ResourceManagerCallback
	tamper func(*si.Allocation) []*si.Allocation
}

func (c tampered) RegisterResourceManager(
	request *si.RegisterResourceManagerRequest, shim api.ResourceManagerCallback,
) (*si.RegisterResourceManagerResponse, error) {
	return c.SchedulerAPI.RegisterResourceManager(request, tamperedCallback{shim, c.tamper})
}

func (c tamperedCallback) UpdateAllocation(response *si.AllocationResponse) error {
	if len(response.New) == 1 {
		response.New = c.tamper(response.New[0])
	}
	return c.ResourceManagerCallback.UpdateAllocation(response)
}

func TestWrongAnswersFailTheRun(t *testing.T) {
	moveTo := func(node string) func(*si.Allocation) []*si.Allocation {
		return func(a *si.Allocation) []*si.Allocation {
			a.NodeID = node
			return []*si.Allocation{a}
		}
	}
	tests := []struct {
		name   string
		run    func(*run) Figures
		tamper func(*si.Allocation) []*si.Allocation
		want   string
	}{
		{"overfull node", noLimitHit, moveTo("node-0000000"), "overfills the pods of node-0000000"},
		{"unknown node", noLimitHit, moveTo("elsewhere"), "unknown allocation"},
		{"refused node", func(r *run) Figures { return nodePools(r, 1) }, moveTo("node-0000001"), "against its predicate"},
		{"repeated", noLimitHit, func(a *si.Allocation) []*si.Allocation { return []*si.Allocation{a, a} }, "allocated twice"},
		{"lost", noLimitHit, func(*si.Allocation) []*si.Allocation { return nil }, "stuck at 0 of 1250 allocations"},
		{"limit ignored", resourceLimitHit, func(a *si.Allocation) []*si.Allocation { return []*si.Allocation{a} }, "made 1250 allocations, want 1025"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			_, err := runSmall(t, Workload{run: test.run}, func() (api.SchedulerAPI, error) {
				return tampered{StartFloor(), test.tamper}, nil
			})
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got error %v, want one with %q", err, test.want)
			}
		})
	}
}
