package perf

import (
	"errors"
	"fmt"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// This file is the shim's api.ResourceManagerCallback.

var errWrongPool = errors.New("node(s) didn't match Pod's node affinity/selector")

func (s *shim) UpdateAllocation(response *si.AllocationResponse) error {
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range response.New {
		s.bindLocked(a.AllocationKey, a.NodeID, now)
	}
	for _, release := range response.Released {
		if release.TerminationType == si.TerminationType_PREEMPTED_BY_SCHEDULER {
			s.evicted = append(s.evicted, podID(numberIn(release.AllocationKey)))
			s.bumpLocked(preempted)
			s.signal()
		}
	}
	for _, rejected := range response.RejectedAllocations {
		if rejected.ApplicationID == barrierApp {
			s.bumpLocked(barriersPassed)
		} else {
			s.failLocked(fmt.Errorf("ask %s was rejected: %s", rejected.AllocationKey, rejected.Reason))
		}
	}
	return nil
}

func (s *shim) UpdateApplication(response *si.ApplicationResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range response.Accepted {
		s.bumpLocked(appsAccepted)
	}
	for _, update := range response.Updated {
		if update.State == "Completed" {
			s.bumpLocked(appsCompleted)
		}
	}
	for _, rejected := range response.Rejected {
		s.failLocked(fmt.Errorf("%s was rejected: %s", rejected.ApplicationID, rejected.Reason))
	}
	return nil
}

func (s *shim) UpdateNode(response *si.NodeResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range response.Accepted {
		s.bumpLocked(nodesAccepted)
	}
	for _, rejected := range response.Rejected {
		s.failLocked(fmt.Errorf("%s was rejected: %s", rejected.NodeID, rejected.Reason))
	}
	return nil
}

func (s *shim) Predicates(args *si.PredicatesArgs) error {
	s.predicateCalls.Add(1)
	if s.admits != nil && !s.admits(podID(numberIn(args.AllocationKey)), nodeID(numberIn(args.NodeID))) {
		return errWrongPool
	}
	return nil
}

func (s *shim) PreemptionPredicates(args *si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	if s.Predicates(&si.PredicatesArgs{AllocationKey: args.AllocationKey, NodeID: args.NodeID}) != nil {
		return &si.PreemptionPredicatesResponse{Index: -1}
	}
	return &si.PreemptionPredicatesResponse{Success: true, Index: args.StartIndex}
}

func (*shim) SendEvent([]*si.EventRecord) {}

func (*shim) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}
