package core_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/pkg/core"
)

const exampleQueues = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: research
`

// placements is a shim's callback. This one only passes on where each ask is to run.
type placements struct {
	core.NopCallback
	placed chan *si.Allocation
}

func (p placements) UpdateAllocation(response *si.AllocationResponse) error {
	for _, allocation := range response.New {
		p.placed <- allocation
	}
	return nil
}

// Start a core, reserve part of a node for a queue, and run a task in that room.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	millicores := func(n int64) *si.Resource {
		return &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: n}}}
	}

	c, err := core.Start(core.Options{Config: exampleQueues})
	check(err)
	defer c.Stop()

	placed := make(chan *si.Allocation, 1)
	_, err = c.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "lab"}, placements{placed: placed})
	check(err)
	check(c.UpdateNode(&si.NodeRequest{RmID: "lab", Nodes: []*si.NodeInfo{
		{NodeID: "node-1", Action: si.NodeInfo_CREATE, SchedulableResource: millicores(8000)},
	}}))

	ctx := context.Background()
	check(c.Reserve(ctx, core.Partition{}, core.Reservation{
		ID: "deadline", Node: "node-1", Queue: "root.research", Resources: map[string]int64{"vcore": 6000},
	}))

	check(c.UpdateApplication(&si.ApplicationRequest{RmID: "lab", New: []*si.AddApplicationRequest{
		{ApplicationID: "train", QueueName: "root.research", Ugi: &si.UserGroupInformation{User: "ann"}},
	}}))
	check(c.UpdateAllocation(&si.AllocationRequest{RmID: "lab", Allocations: []*si.Allocation{
		{AllocationKey: "train-0", ApplicationID: "train", ResourcePerAlloc: millicores(4000)},
	}}))
	allocation := <-placed
	fmt.Println(allocation.AllocationKey, "runs on", allocation.NodeID)

	reservations, err := c.Reservations(ctx, core.Partition{})
	check(err)
	fmt.Println("used", reservations[0].Used, "idle", reservations[0].Idle)
	// Output:
	// train-0 runs on node-1
	// used map[vcore:4000] idle map[vcore:2000]
}
