package perf

import (
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// StartFloor returns a core without policy: it reads each ask, calls the
// predicate and answers with the next node. Its rate is the cost of the
// interface and the mock shim, which no real core can beat. It serves one
// resource manager, and only workloads in which everything fits.
func StartFloor() api.SchedulerAPI {
	return &floor{wake: make(chan struct{}, 1), apps: map[string]bool{}}
}

type floor struct {
	mu    sync.Mutex
	inbox []floorRequest
	wake  chan struct{}
	loop  sync.WaitGroup

	shim  api.ResourceManagerCallback
	apps  map[string]bool
	nodes []string
	next  int
}

// floorRequest has one field set.
type floorRequest struct {
	nodes *si.NodeRequest
	apps  *si.ApplicationRequest
	asks  *si.AllocationRequest
}

func (f *floor) RegisterResourceManager(
	_ *si.RegisterResourceManagerRequest, shim api.ResourceManagerCallback,
) (*si.RegisterResourceManagerResponse, error) {
	f.shim = shim
	f.loop.Go(f.serve)
	return &si.RegisterResourceManagerResponse{}, nil
}

func (f *floor) UpdateNode(r *si.NodeRequest) error { return f.enqueue(floorRequest{nodes: r}) }

func (f *floor) UpdateApplication(r *si.ApplicationRequest) error {
	return f.enqueue(floorRequest{apps: r})
}

func (f *floor) UpdateAllocation(r *si.AllocationRequest) error {
	return f.enqueue(floorRequest{asks: r})
}

func (*floor) UpdateConfiguration(*si.UpdateConfigurationRequest) error { return nil }

func (f *floor) Stop() {
	close(f.wake)
	f.loop.Wait()
}

func (f *floor) enqueue(request floorRequest) error {
	f.mu.Lock()
	f.inbox = append(f.inbox, request)
	f.mu.Unlock()
	select {
	case f.wake <- struct{}{}:
	default:
	}
	return nil
}

// serve ignores the callbacks' errors: a core can only log them.
func (f *floor) serve() {
	var batch []floorRequest
	for range f.wake {
		f.mu.Lock()
		batch, f.inbox = f.inbox, batch[:0]
		f.mu.Unlock()
		for _, request := range batch {
			for _, n := range request.nodes.GetNodes() {
				f.nodes = append(f.nodes, n.NodeID)
				_ = f.shim.UpdateNode(&si.NodeResponse{Accepted: []*si.AcceptedNode{{NodeID: n.NodeID}}})
			}
			for _, a := range request.apps.GetNew() {
				f.apps[a.ApplicationID] = true
				_ = f.shim.UpdateApplication(&si.ApplicationResponse{
					Accepted: []*si.AcceptedApplication{{ApplicationID: a.ApplicationID}},
				})
			}
			for _, ask := range request.asks.GetAllocations() {
				_ = f.shim.UpdateAllocation(f.answer(ask))
			}
		}
		clear(batch)
	}
}

func (f *floor) answer(ask *si.Allocation) *si.AllocationResponse {
	valid := f.apps[ask.ApplicationID]
	for _, quantity := range ask.ResourcePerAlloc.GetResources() {
		valid = valid && quantity.Value >= 0
	}
	for tries := 0; valid && tries < len(f.nodes); tries++ {
		node := f.nodes[f.next%len(f.nodes)]
		f.next++
		if f.shim.Predicates(&si.PredicatesArgs{AllocationKey: ask.AllocationKey, NodeID: node, Allocate: true}) == nil {
			return &si.AllocationResponse{New: []*si.Allocation{{
				AllocationKey: ask.AllocationKey, ApplicationID: ask.ApplicationID,
				NodeID: node, ResourcePerAlloc: ask.ResourcePerAlloc,
			}}}
		}
	}
	return &si.AllocationResponse{RejectedAllocations: []*si.RejectedAllocation{{
		AllocationKey: ask.AllocationKey, ApplicationID: ask.ApplicationID, Reason: "the floor cannot place it",
	}}}
}
