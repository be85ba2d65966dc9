package core_test

import (
	"fmt"
	"log"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/pkg/core"
)

const guaranteedQueues = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: batch
          - name: research
            resources: {guaranteed: {vcore: 4}}
            properties: {preemption.delay: 10ms}
`

// lab is the resource manager "lab". It queues what becomes of its asks.
type lab struct {
	core.NopCallback
	core       *core.Core
	placements chan *si.Allocation
	released   chan *si.AllocationRelease
}

func (l *lab) UpdateAllocation(response *si.AllocationResponse) error {
	for _, release := range response.Released {
		l.released <- release
	}
	for _, allocation := range response.New {
		l.placements <- allocation
	}
	return nil
}

// startLab returns a cluster that has node-1, with four cores.
func startLab() *lab {
	c, err := core.Start(core.Options{Config: guaranteedQueues})
	must(err)
	l := &lab{core: c, placements: make(chan *si.Allocation, 16), released: make(chan *si.AllocationRelease, 16)}
	_, err = c.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "lab"}, l)
	must(err)
	l.updateNode(&si.NodeInfo{NodeID: "node-1", Action: si.NodeInfo_CREATE, SchedulableResource: cores(4)})
	return l
}

func (l *lab) updateNode(node *si.NodeInfo) {
	must(l.core.UpdateNode(&si.NodeRequest{RmID: "lab", Nodes: []*si.NodeInfo{node}}))
}

func (l *lab) submit(app *si.AddApplicationRequest) {
	app.Ugi = &si.UserGroupInformation{User: "ann"}
	must(l.core.UpdateApplication(&si.ApplicationRequest{RmID: "lab", New: []*si.AddApplicationRequest{app}}))
}

func (l *lab) ask(asks ...*si.Allocation) {
	must(l.core.UpdateAllocation(&si.AllocationRequest{RmID: "lab", Allocations: asks}))
}

func (l *lab) release(releases ...*si.AllocationRelease) {
	must(l.core.UpdateAllocation(&si.AllocationRequest{RmID: "lab", Releases: &si.AllocationReleasesRequest{AllocationsToRelease: releases}}))
}

// awaitPlacement prints the next allocation.
func (l *lab) awaitPlacement() {
	allocation := <-l.placements
	fmt.Println(allocation.AllocationKey, "runs on", allocation.NodeID)
}

func cores(n int64) *si.Resource {
	return &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: n * 1000}}}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Keep room for a gang of two with placeholders, and swap a real task in for one.
func Example_gang() {
	rm := startLab()
	defer rm.core.Stop()

	rm.submit(&si.AddApplicationRequest{
		ApplicationID: "train", QueueName: "root.research",
		PlaceholderAsk: cores(4), GangSchedulingStyle: "Hard", ExecutionTimeoutMilliSeconds: 600_000,
	})
	rm.ask(
		&si.Allocation{ApplicationID: "train", AllocationKey: "seat-0", TaskGroupName: "workers", Placeholder: true, ResourcePerAlloc: cores(2)},
		&si.Allocation{ApplicationID: "train", AllocationKey: "seat-1", TaskGroupName: "workers", Placeholder: true, ResourcePerAlloc: cores(2)},
	)
	<-rm.placements
	<-rm.placements // the gang has its room

	rm.ask(&si.Allocation{ApplicationID: "train", AllocationKey: "worker-0", TaskGroupName: "workers", ResourcePerAlloc: cores(2)})
	seat := <-rm.released
	fmt.Println(seat.TerminationType)
	rm.release(seat) // once the placeholder has stopped
	rm.awaitPlacement()
	// Output:
	// PLACEHOLDER_REPLACED
	// worker-0 runs on node-1
}

// A queue takes its guarantee back, and the shim confirms that the victim has stopped.
func Example_preemption() {
	rm := startLab()
	defer rm.core.Stop()
	rm.submit(&si.AddApplicationRequest{ApplicationID: "etl", QueueName: "root.batch"})
	rm.ask(&si.Allocation{ApplicationID: "etl", AllocationKey: "etl-0", ResourcePerAlloc: cores(4)})
	rm.awaitPlacement()

	rm.submit(&si.AddApplicationRequest{ApplicationID: "eval", QueueName: "root.research"})
	rm.ask(&si.Allocation{
		ApplicationID: "eval", AllocationKey: "eval-0", ResourcePerAlloc: cores(2),
		PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptOther: true},
	})
	victim := <-rm.released
	fmt.Println(victim.AllocationKey, victim.TerminationType)
	rm.release(victim) // once the task has stopped
	rm.awaitPlacement()
	// Output:
	// etl-0 runs on node-1
	// etl-0 PREEMPTED_BY_SCHEDULER
	// eval-0 runs on node-1
}

// Close a node to new work, and then remove it.
func Example_drain() {
	rm := startLab()
	defer rm.core.Stop()
	rm.submit(&si.AddApplicationRequest{ApplicationID: "etl", QueueName: "root.batch"})
	rm.ask(&si.Allocation{ApplicationID: "etl", AllocationKey: "etl-0", ResourcePerAlloc: cores(1)})
	rm.awaitPlacement()

	rm.updateNode(&si.NodeInfo{NodeID: "node-1", Action: si.NodeInfo_DRAIN_NODE})
	rm.ask(&si.Allocation{ApplicationID: "etl", AllocationKey: "etl-1", ResourcePerAlloc: cores(1)})
	rm.updateNode(&si.NodeInfo{NodeID: "node-2", Action: si.NodeInfo_CREATE, SchedulableResource: cores(4)})
	rm.awaitPlacement() // on node-2, although node-1 has room

	rm.updateNode(&si.NodeInfo{NodeID: "node-1", Action: si.NodeInfo_DECOMISSION})
	lost := <-rm.released
	fmt.Println(lost.AllocationKey, lost.TerminationType)
	// Output:
	// etl-0 runs on node-1
	// etl-1 runs on node-2
	// etl-0 STOPPED_BY_RM
}
