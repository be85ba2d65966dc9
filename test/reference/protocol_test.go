package reference

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/common"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Inputs are turned into the scheduler interface's messages, and its callbacks back
// into the world's.

var wireTerminations = []si.TerminationType{
	msg.Stopped: si.TerminationType_STOPPED_BY_RM, msg.TimedOut: si.TerminationType_TIMEOUT,
	msg.Preempted: si.TerminationType_PREEMPTED_BY_SCHEDULER, msg.Replaced: si.TerminationType_PLACEHOLDER_REPLACED,
}

func send(to api.SchedulerAPI, input msg.Input) error {
	node := func(id string, action si.NodeInfo_ActionFromRM, capacity *si.Resource) error {
		return to.UpdateNode(&si.NodeRequest{RmID: rmID, Nodes: []*si.NodeInfo{{NodeID: id, Action: action, SchedulableResource: capacity}}})
	}
	switch in := input.(type) {
	case *msg.AddNode:
		added := &si.NodeInfo{NodeID: in.ID, Action: si.NodeInfo_CREATE, SchedulableResource: wireResource(in.Capacity), Attributes: in.Attributes}
		if in.Drained {
			added.Action = si.NodeInfo_CREATE_DRAIN
		}
		return to.UpdateNode(&si.NodeRequest{RmID: rmID, Nodes: []*si.NodeInfo{added}})
	case *msg.ResizeNode:
		return node(in.ID, si.NodeInfo_UPDATE, wireResource(in.Capacity))
	case *msg.DrainNode:
		if in.Drained {
			return node(in.ID, si.NodeInfo_DRAIN_NODE, nil)
		}
		return node(in.ID, si.NodeInfo_DRAIN_TO_SCHEDULABLE, nil)
	case *msg.RelabelNode:
		return to.UpdateNode(&si.NodeRequest{RmID: rmID, Nodes: []*si.NodeInfo{{NodeID: in.ID, Action: si.NodeInfo_UPDATE, Attributes: in.Attributes}}})
	case *msg.RemoveNode:
		return node(in.ID, si.NodeInfo_DECOMISSION, nil)
	case *msg.AddApp:
		return to.UpdateApplication(&si.ApplicationRequest{RmID: rmID, New: []*si.AddApplicationRequest{wireApp(in)}})
	case *msg.RemoveApp:
		return to.UpdateApplication(&si.ApplicationRequest{RmID: rmID, Remove: []*si.RemoveApplicationRequest{{ApplicationID: in.ID}}})
	case *msg.Ask:
		return to.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Allocations: []*si.Allocation{wireAsk(in)}})
	case *msg.Release:
		return to.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Releases: &si.AllocationReleasesRequest{
			AllocationsToRelease: []*si.AllocationRelease{{ApplicationID: in.App, AllocationKey: in.Key, TerminationType: wireTerminations[in.Why]}},
		}})
	}
	return fmt.Errorf("the interface has no message for %T", input)
}

func wireResource(v resource.Vector) *si.Resource {
	wire := &si.Resource{Resources: map[string]*si.Quantity{}}
	for _, e := range v {
		wire.Resources[resourceNames[e.ID]] = &si.Quantity{Value: e.Amount}
	}
	return wire
}

func wireApp(in *msg.AddApp) *si.AddApplicationRequest {
	app := &si.AddApplicationRequest{
		ApplicationID: in.ID, QueueName: in.Queue, PartitionName: "[" + rmID + "]default", Tags: in.Tags,
		Ugi:            &si.UserGroupInformation{User: in.User, Groups: in.Groups},
		PlaceholderAsk: wireResource(in.Gang), GangSchedulingStyle: "Soft", ExecutionTimeoutMilliSeconds: in.GangTimeout.Milliseconds(),
	}
	if in.HardGang {
		app.GangSchedulingStyle = "Hard"
	}
	return app
}

func wireAsk(in *msg.Ask) *si.Allocation {
	tags := map[string]string{}
	for _, tag := range in.Tags {
		tags[tag.Key] = tag.Value
	}
	if in.Created != 0 {
		tags[common.CreationTime] = strconv.FormatInt(time.Unix(0, in.Created).Unix(), 10)
	}
	if in.RequiredNode != "" {
		tags[common.DomainYuniKorn+common.KeyRequiredNode] = in.RequiredNode
	}
	if in.Foreign {
		tags[common.Foreign] = common.AllocTypeDefault
	}
	return &si.Allocation{
		ApplicationID: in.App, AllocationKey: in.Key, NodeID: in.Node, ResourcePerAlloc: wireResource(in.Size), AllocationTags: tags,
		Priority: in.Priority, TaskGroupName: in.TaskGroup, Placeholder: in.Placeholder, Originator: in.Originator,
		PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptSelf: in.Preemptible, AllowPreemptOther: in.MayPreempt},
	}
}

type callbacks struct{ *proxied }

func (c callbacks) UpdateNode(response *si.NodeResponse) error {
	c.hear(func(w *world) {
		for _, n := range response.Accepted {
			w.shim.NodeAccepted(n.NodeID)
		}
		for _, n := range response.Rejected {
			w.shim.NodeRejected(n.NodeID, n.Reason)
		}
	})
	return nil
}

func (c callbacks) UpdateApplication(response *si.ApplicationResponse) error {
	c.hear(func(w *world) {
		for _, p := range response.Accepted {
			w.shim.AppAccepted(p.ApplicationID)
		}
		for _, p := range response.Rejected {
			w.shim.AppRejected(p.ApplicationID, p.Reason)
		}
		for _, p := range response.Updated {
			state := msg.New
			for state.String() != p.State {
				state++
			}
			w.shim.AppUpdated(p.ApplicationID, state, p.Message)
		}
	})
	return nil
}

func (c callbacks) UpdateAllocation(response *si.AllocationResponse) error {
	c.hear(func(w *world) {
		for _, placed := range response.New {
			var size amounts
			for name, quantity := range placed.ResourcePerAlloc.Resources {
				size[slices.Index(resourceNames[:], name)] = quantity.Value
			}
			a := w.m.ask(placed.AllocationKey)
			expect(a != nil && a.App == placed.ApplicationID && a.Placeholder == placed.Placeholder && a.TaskGroup == placed.TaskGroupName,
				"%s came back as another ask", placed.AllocationKey)
			w.shim.Allocated(a.Ask, size.vector(), placed.NodeID)
		}
		for _, r := range response.Released {
			w.shim.Released(&msg.Ask{Key: r.AllocationKey}, msg.Termination(slices.Index(wireTerminations, r.TerminationType)), r.Message)
		}
		for _, r := range response.RejectedAllocations {
			w.shim.AskRejected(r.ApplicationID, r.AllocationKey, r.Reason)
		}
	})
	return nil
}

func (c callbacks) Predicates(args *si.PredicatesArgs) error {
	err := errRefused
	c.hear(func(w *world) { err = w.shim.Predicate(args.AllocationKey, args.NodeID, args.Allocate) })
	return err
}

func (c callbacks) PreemptionPredicates(args *si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	response := &si.PreemptionPredicatesResponse{}
	c.hear(func(w *world) {
		index, ok := w.shim.PreemptionPredicate(args.AllocationKey, args.NodeID, args.PreemptAllocationKeys, int(args.StartIndex))
		response.Index, response.Success = int32(index), ok
	})
	return response
}

// UpdateContainerSchedulingState comes off the loop, so the ask may have moved on.
func (c callbacks) UpdateContainerSchedulingState(request *si.UpdateContainerSchedulingStateRequest) {
	c.hear(func(w *world) {
		if a := w.m.ask(request.AllocationKey); a != nil {
			a.signalled = request.State == si.UpdateContainerSchedulingStateRequest_FAILED
			w.log.reachIf(a.signalled, signalled)
		}
	})
}

func (c callbacks) SendEvent(records []*si.EventRecord) {
	c.hear(func(w *world) {
		for _, e := range records {
			if e.EventChangeDetail != si.EventRecord_NODE_RESERVATION {
				continue
			}
			if delete(c.holds, e.ReferenceID); e.EventChangeType != si.EventRecord_ADD || isBooking(e.Message) {
				continue
			}
			c.holds[e.ReferenceID] = e
			if a := w.m.ask(e.ReferenceID); a != nil && kindOfHold(a) == claim {
				a.preemptions++
				a.app.hasPreempted = a.app.hasPreempted || a.Placeholder
			}
		}
	})
}
