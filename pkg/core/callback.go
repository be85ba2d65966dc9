package core

import (
	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// NopCallback is a resource manager's callback that does nothing, and lets any ask run on
// any node. Embed it, and write only the methods that you need. It confirms no release, so
// work that is preempted or replaced keeps its room until the program releases it.
type NopCallback struct{}

var _ api.ResourceManagerCallback = NopCallback{}

// UpdateAllocation ignores placements, releases and rejected asks.
func (NopCallback) UpdateAllocation(*si.AllocationResponse) error { return nil }

// UpdateApplication ignores what becomes of applications.
func (NopCallback) UpdateApplication(*si.ApplicationResponse) error { return nil }

// UpdateNode ignores whether nodes were accepted.
func (NopCallback) UpdateNode(*si.NodeResponse) error { return nil }

// Predicates passes every node.
func (NopCallback) Predicates(*si.PredicatesArgs) error { return nil }

// PreemptionPredicates accepts the fewest victims that make room.
func (NopCallback) PreemptionPredicates(args *si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return &si.PreemptionPredicatesResponse{Success: true, Index: args.GetStartIndex()}
}

// SendEvent ignores events.
func (NopCallback) SendEvent([]*si.EventRecord) {}

// UpdateContainerSchedulingState ignores that more nodes would help an ask.
func (NopCallback) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}
