package demo

import (
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// reply holds one response of the scheduler; the other fields are nil.
type reply struct {
	allocations  *si.AllocationResponse
	applications *si.ApplicationResponse
	nodes        *si.NodeResponse
}

// mailbox is the scheduler's callback. It keeps responses, in order, for the next tick.
type mailbox struct {
	mu      sync.Mutex
	replies []reply
}

func (m *mailbox) put(r reply) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = append(m.replies, r)
	return nil
}

func (m *mailbox) take() []reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	replies := m.replies
	m.replies = nil
	return replies
}

func (m *mailbox) UpdateAllocation(r *si.AllocationResponse) error {
	return m.put(reply{allocations: r})
}

func (m *mailbox) UpdateApplication(r *si.ApplicationResponse) error {
	return m.put(reply{applications: r})
}

func (m *mailbox) UpdateNode(r *si.NodeResponse) error { return m.put(reply{nodes: r}) }

func (*mailbox) Predicates(args *si.PredicatesArgs) error { return filter(args.AllocationKey) }

func (*mailbox) PreemptionPredicates(args *si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	if filter(args.AllocationKey) != nil {
		return &si.PreemptionPredicatesResponse{Index: -1}
	}
	return &si.PreemptionPredicatesResponse{Success: true, Index: args.StartIndex}
}

func (*mailbox) SendEvent([]*si.EventRecord) {}

func (*mailbox) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}
