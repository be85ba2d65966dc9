package rmproxy

import (
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// answerKind is one list of one kind of response. Answers of a kind that follow
// each other share a response; any other ends it, so the order is never in doubt.
type answerKind uint8

const (
	noAnswer answerKind = iota
	nodeAnswer
	appAccepted
	appRejected
	appUpdated
	allocationNew
	allocationReleased
	allocationRejected
)

// responder turns the engine's effects into callbacks, on the loop.
type responder struct {
	manager  *loop.Manager
	id       string
	callback api.ResourceManagerCallback
	remote   bool
	// lastAskSize is the one field that is not the loop's: converters share it.
	lastAskSize atomic.Pointer[numbered]

	open        answerKind
	nodes       *si.NodeResponse
	apps        *si.ApplicationResponse
	allocations *si.AllocationResponse

	announcements slab[announcement]
	questions     slab[si.PredicatesArgs]
	// Responses share the wire form of recent sizes, and of the last policy.
	policy *si.PreemptionPolicy
	sizes  [1 << sizeHashBits]wireSize
}

var _ msg.NeedWithdrawer = (*responder)(nil)

// sizeHashBits makes it unlikely that two of a few dozen sizes keep displacing each other.
const sizeHashBits = 10

type wireSize struct {
	size numbered
	wire *si.Resource
}

// begin opens a response for a kind of answer.
func (r *responder) begin(kind answerKind) {
	if r.open == kind {
		return
	}
	r.Flush()
	switch r.open = kind; {
	case kind == nodeAnswer:
		r.nodes = &si.NodeResponse{}
	case kind < allocationNew:
		r.apps = &si.ApplicationResponse{}
	default:
		r.allocations = &si.AllocationResponse{}
	}
}

// Flush sends the open response, if there is one.
func (r *responder) Flush() {
	switch {
	case r.open == noAnswer:
		return
	case r.open == nodeAnswer:
		r.manager.Doing(loop.InUpdateNode)
		r.logFailure(r.callback.UpdateNode(r.nodes))
	case r.open < allocationNew:
		r.manager.Doing(loop.InUpdateApplication)
		r.logFailure(r.callback.UpdateApplication(r.apps))
	default:
		r.manager.Doing(loop.InUpdateAllocation)
		r.logFailure(r.callback.UpdateAllocation(r.allocations))
	}
	r.open, r.nodes, r.apps, r.allocations = noAnswer, nil, nil, nil
}

// logFailure is all that can be done: a shim that fails an allocation releases it.
func (r *responder) logFailure(err error) {
	r.manager.Doing(loop.Working)
	if err != nil {
		r.manager.Log().Warn("callback failed", zap.Error(err))
	}
}

func (r *responder) NodeAccepted(id string) {
	if r.open == nodeAnswer && len(r.nodes.Rejected) > 0 {
		r.Flush()
	}
	r.begin(nodeAnswer)
	r.nodes.Accepted = append(r.nodes.Accepted, &si.AcceptedNode{NodeID: id})
}

func (r *responder) NodeRejected(id, reason string) {
	r.manager.Log().Warn("node rejected", zap.String("node", id), zap.String("reason", reason))
	r.begin(nodeAnswer)
	r.nodes.Rejected = append(r.nodes.Rejected, &si.RejectedNode{NodeID: id, Reason: reason})
}

func (r *responder) AppAccepted(id string) {
	r.begin(appAccepted)
	r.apps.Accepted = append(r.apps.Accepted, &si.AcceptedApplication{ApplicationID: id})
}

// withoutColons keeps a rejection whole in a pod's status, where Apache's shim puts only
// the text before the first colon. Within a name, such as system:serviceaccount:lab:ci,
// a full-width colon stands in.
var withoutColons = strings.NewReplacer(": ", " - ", ":", "\uff1a")

func (r *responder) AppRejected(id, reason string) {
	r.manager.Log().Info("application rejected", zap.String("application", id), zap.String("reason", reason))
	if !r.remote {
		reason = withoutColons.Replace(reason)
	}
	r.begin(appRejected)
	r.apps.Rejected = append(r.apps.Rejected, &si.RejectedApplication{ApplicationID: id, Reason: reason})
}

func (r *responder) AppUpdated(id string, state msg.AppState, message string) {
	r.begin(appUpdated)
	r.apps.Updated = append(r.apps.Updated, &si.UpdatedApplication{
		ApplicationID: id, State: state.String(), StateTransitionTimestamp: r.manager.Timestamp(), Message: message,
	})
}

// announcement is a response with one allocation, laid out as a single object.
type announcement struct {
	response   si.AllocationResponse
	list       [1]*si.Allocation
	allocation si.Allocation
}

// Allocated tells a shim in process at once and alone: it must have assumed this
// pod before it judges the next, and it skips the rest of a response that fails.
func (r *responder) Allocated(ask *msg.Ask, size resource.Vector, node string) {
	one := r.announcements.take()
	if r.policy == nil || r.policy.AllowPreemptSelf != ask.Preemptible || r.policy.AllowPreemptOther != ask.MayPreempt {
		r.policy = &si.PreemptionPolicy{AllowPreemptSelf: ask.Preemptible, AllowPreemptOther: ask.MayPreempt}
	}
	a := &one.allocation
	a.AllocationKey, a.ApplicationID, a.NodeID, a.ResourcePerAlloc = ask.Key, ask.App, node, r.sharedResource(size)
	a.TaskGroupName, a.Placeholder, a.Originator, a.PreemptionPolicy = ask.TaskGroup, ask.Placeholder, ask.Originator, r.policy
	if r.remote {
		r.begin(allocationNew)
		r.allocations.New = append(r.allocations.New, a)
		return
	}
	r.Flush()
	one.list[0], one.response.New = a, one.list[:]
	r.manager.Doing(loop.InUpdateAllocation)
	r.logFailure(r.callback.UpdateAllocation(&one.response))
}

func (r *responder) sharedResource(size resource.Vector) *si.Resource {
	var hash uint64
	for _, e := range size {
		hash = (hash + uint64(e.Amount)) * 0x9e3779b97f4a7c15
	}
	cached := &r.sizes[hash>>(64-sizeHashBits)]
	if names := r.manager.Names(); cached.size.names != names || !cached.size.vector.Equal(size) {
		*cached = wireSize{numbered{size, names}, wireResource(names, size)}
	}
	return cached.wire
}

func (r *responder) Released(ask *msg.Ask, why msg.Termination, message string) {
	r.begin(allocationReleased)
	r.allocations.Released = append(r.allocations.Released, &si.AllocationRelease{
		PartitionName:   "[" + r.id + "]" + cmp.Or(ask.Partition, "default"),
		ApplicationID:   ask.App,
		AllocationKey:   ask.Key,
		TerminationType: terminations[why],
		Message:         message,
	})
}

func (r *responder) AskRejected(app, key, reason string) {
	r.manager.Log().Warn("allocation rejected", zap.String("application", app), zap.String("key", key), zap.String("reason", reason))
	r.manager.CountRejectedAsk()
	r.begin(allocationRejected)
	r.allocations.RejectedAllocations = append(r.allocations.RejectedAllocations,
		&si.RejectedAllocation{ApplicationID: app, AllocationKey: key, Reason: reason})
}

func (r *responder) Predicate(key, node string, allocate bool) error {
	if r.remote {
		return nil
	}
	r.Flush()
	args := r.questions.take()
	args.AllocationKey, args.NodeID, args.Allocate = key, node, allocate
	r.manager.Doing(loop.InPredicates)
	err := r.callback.Predicates(args)
	r.manager.Doing(loop.Working)
	return err
}

func (r *responder) PreemptionPredicate(key, node string, victims []string, start int) (index int, ok bool) {
	if r.remote {
		return start, true
	}
	r.Flush()
	r.manager.Doing(loop.InPreemptionPredicates)
	defer r.manager.Doing(loop.Working)
	response := r.callback.PreemptionPredicates(&si.PreemptionPredicatesArgs{
		AllocationKey: key, NodeID: node, PreemptAllocationKeys: victims, StartIndex: int32(start),
	})
	if response == nil {
		// A shim that has no opinion on victims may still have one on the node.
		return start, r.Predicate(key, node, false) == nil
	}
	return int(response.Index), response.Success
}

func (r *responder) NeedsNodes(app, key string) {
	r.manager.Report(loop.Need{App: app, Key: key})
}

func (r *responder) NeedsNoNodes(app, key, reason string) {
	r.manager.Report(loop.Need{App: app, Key: key, Withdrawn: reason})
}
