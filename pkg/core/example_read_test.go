package core_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/pkg/core"
)

const cappedQueues = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: research
            resources: {max: {vcore: 4}}
`

// Ask a core why work waits, and what a larger max would do about it.
func ExampleCore_Why() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	millicores := func(n int64) *si.Resource {
		return &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: n}}}
	}
	c, err := core.Start(core.Options{Config: cappedQueues})
	check(err)
	defer c.Stop()
	_, err = c.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "lab"}, core.NopCallback{})
	check(err)
	check(c.UpdateNode(&si.NodeRequest{RmID: "lab", Nodes: []*si.NodeInfo{
		{NodeID: "node-1", Action: si.NodeInfo_CREATE, SchedulableResource: millicores(8000)},
	}}))
	check(c.UpdateApplication(&si.ApplicationRequest{RmID: "lab", New: []*si.AddApplicationRequest{
		{ApplicationID: "train", QueueName: "root.research", Ugi: &si.UserGroupInformation{User: "ann"}},
	}}))
	check(c.UpdateAllocation(&si.AllocationRequest{RmID: "lab", Allocations: []*si.Allocation{
		{AllocationKey: "train-0", ApplicationID: "train", ResourcePerAlloc: millicores(3000)},
		{AllocationKey: "train-1", ApplicationID: "train", ResourcePerAlloc: millicores(3000)},
	}}))

	ctx, here := context.Background(), core.Partition{}
	apps, err := c.Applications(ctx, here, core.ApplicationFilter{User: "ann"})
	check(err)
	fmt.Println(apps[0].ID, "holds", apps[0].Allocated, "and waits for", apps[0].Pending)

	reason, err := c.Why(ctx, here, "train", "")
	check(err)
	fmt.Println(reason.Blocker, "of", reason.Queue)

	plans, err := c.Plan(ctx, "", strings.Replace(cappedQueues, "vcore: 4", "vcore: 6", 1))
	check(err)
	fmt.Println(plans[0].Queues[0].Settings, "would start", plans[0].Starts[0].Count, "ask")
	// Output:
	// train holds map[vcore:3000] and waits for map[vcore:3000]
	// queue-max of root.research
	// [{max 4 vcore 6 vcore}] would start 1 ask
}

func ExampleValidate() {
	for _, problem := range core.Validate(strings.Replace(cappedQueues, "vcore: 4", "vcore: four", 1)) {
		fmt.Println("line", problem.Line, problem.Text)
	}
	// Output:
	// line 9 queue root.research: vcore: "four" is not a quantity: write digits and an optional suffix, such as 2 or 4Gi
}
