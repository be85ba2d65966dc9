package perf

import (
	"strconv"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/common"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// Like the Kubernetes shim, this file builds a fresh message for each
// application, ask and release, and shares nothing but strings between them.

const (
	rmID         = "perf"
	partition    = "default"
	namespaceTag = common.DomainK8s + common.GroupMeta + common.KeyNamespace
	podNameTag   = common.DomainK8s + common.GroupMeta + common.KeyPodName
	barrierApp   = "no-such-application"
)

func (s *shim) register(root queue) {
	_, err := s.core.RegisterResourceManager(&si.RegisterResourceManagerRequest{
		RmID: rmID, PolicyGroup: "queues", Version: "1", Config: s.queueFile(root),
	}, s)
	s.check(err)
}

func (s *shim) resource(size sizeID) *si.Resource {
	amounts := make(map[string]*si.Quantity)
	for _, a := range s.sizes[size] {
		amounts[a.name] = &si.Quantity{Value: a.value}
	}
	return &si.Resource{Resources: amounts}
}

func (s *shim) sendNode(id nodeID) {
	name := id.name()
	s.check(s.core.UpdateNode(&si.NodeRequest{RmID: rmID, Nodes: []*si.NodeInfo{{
		NodeID:              name,
		Action:              si.NodeInfo_CREATE,
		Attributes:          map[string]string{"si.io/hostname": name, "si.io/rackname": "/rack-default"},
		SchedulableResource: s.resource(s.nodes[id].capacity),
	}}}))
}

// addNodes sends nodes and waits until all are accepted.
func (s *shim) addNodes(ids []nodeID) {
	want := s.count(nodesAccepted) + len(ids)
	for _, id := range ids {
		s.sendNode(id)
	}
	s.await(nodesAccepted, want)
}

// addApps sends the next count planned applications and waits until all are
// accepted, as the real shim does before it sends their asks.
func (s *shim) addApps(count int) {
	first := s.count(appsAccepted)
	for _, a := range s.apps[first : first+count] {
		s.check(s.core.UpdateApplication(&si.ApplicationRequest{RmID: rmID, New: []*si.AddApplicationRequest{{
			ApplicationID: a.name,
			QueueName:     a.queue,
			PartitionName: partition,
			Ugi:           &si.UserGroupInformation{User: a.user, Groups: []string{"staff"}},
			Tags:          map[string]string{"namespace": "default"},
		}}}))
	}
	s.await(appsAccepted, first+count)
}

func (s *shim) addAllApps() { s.addApps(len(s.apps) - s.count(appsAccepted)) }

func (s *shim) askFor(id podID) *si.AllocationRequest {
	p := &s.pods[id]
	return &si.AllocationRequest{RmID: rmID, Allocations: []*si.Allocation{{
		AllocationKey:    id.key(),
		ApplicationID:    s.apps[p.app].name,
		ResourcePerAlloc: s.resource(p.size),
		AllocationTags:   map[string]string{namespaceTag: "default", podNameTag: id.name()},
		PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptSelf: true, AllowPreemptOther: true},
	}}}
}

// draft is an ask that is built but not yet sent. Building one costs more than
// the floor takes to place it, so it happens ahead of the measured part: a
// workload would otherwise measure its own sender.
type draft struct {
	pod     podID
	request *si.AllocationRequest
}

func (s *shim) draft(ids []podID) []draft {
	drafts := make([]draft, len(ids))
	for i, id := range ids {
		drafts[i] = draft{id, s.askFor(id)}
	}
	return drafts
}

// send hands over the drafts one by one, and keeps none of them alive.
func (s *shim) send(drafts []draft) {
	for i, d := range drafts {
		drafts[i].request = nil
		s.pods[d.pod].sentAt = s.now()
		s.check(s.core.UpdateAllocation(d.request))
	}
}

// ask builds each ask as it sends it.
func (s *shim) ask(ids []podID) {
	for _, id := range ids {
		s.send([]draft{{id, s.askFor(id)}})
	}
}

// backdate makes it seem that the asks have already waited for age.
func backdate(drafts []draft, age time.Duration) {
	created := strconv.FormatInt(time.Now().Add(-age).Unix(), 10)
	for _, d := range drafts {
		d.request.Allocations[0].AllocationTags[common.CreationTime] = created
	}
}

// restore reports pods as already running, dealt to the nodes in turn, and waits
// for the core's answers. It fills a cluster the same way for every core.
func (s *shim) restore(ids []podID, nodes []nodeID) {
	want := s.count(placed) + len(ids)
	drafts := s.draft(ids)
	for i, d := range drafts {
		d.request.Allocations[0].NodeID = nodes[i%len(nodes)].name()
	}
	s.send(drafts)
	s.await(placed, want)
}

func (s *shim) release(id podID, why si.TerminationType) {
	s.unbind(id)
	s.check(s.core.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Releases: &si.AllocationReleasesRequest{
		AllocationsToRelease: []*si.AllocationRelease{{
			ApplicationID:   s.apps[s.pods[id].app].name,
			AllocationKey:   id.key(),
			PartitionName:   partition,
			TerminationType: why,
			Message:         "task completed",
		}},
	}}))
}

func (s *shim) complete(ids ...podID) {
	for _, id := range ids {
		s.release(id, si.TerminationType_STOPPED_BY_RM)
	}
}

func (s *shim) confirmPreemptions(ids []podID) {
	for _, id := range ids {
		s.release(id, si.TerminationType_PREEMPTED_BY_SCHEDULER)
	}
}

// barrier returns once the core has read every ask and release sent so far.
// Those are not acknowledged, so it sends an ask that must be rejected.
func (s *shim) barrier() {
	want := s.count(barriersPassed) + 1
	s.check(s.core.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Allocations: []*si.Allocation{
		{AllocationKey: "barrier", ApplicationID: barrierApp, ResourcePerAlloc: s.resource(0)},
	}}))
	s.await(barriersPassed, want)
}
