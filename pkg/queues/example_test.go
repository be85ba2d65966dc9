package queues_test

import (
	"fmt"
	"log"

	"github.com/allot-scheduler/allot/pkg/queues"
)

const queueFile = `
partitions:
  - name: default
    placementrules:
      - {name: user, create: true, parent: {name: fixed, value: root.lab}}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: lab
            parent: true
            maxapplications: 1
            resources: {max: {vcore: 8, nvidia.com/gpu: 2}}
`

// Place an application, charge its task, and see what its parent queue has left.
func ExampleLoad() {
	tree, err := queues.Load(queueFile, "default")
	if err != nil {
		log.Fatal(err)
	}
	q, err := tree.Place(&queues.Application{User: "ann"}, false)
	if err != nil {
		log.Fatal(err)
	}
	var task queues.Size
	if task, err = tree.Size(map[string]int64{"vcore": 6000, "nvidia.com/gpu": 1}); err != nil {
		log.Fatal(err)
	}

	q.CountApps(1)
	q.Charge(queues.Used, task)
	fmt.Println(q.Path, "has", tree.Amounts(q.Headroom()))
	fmt.Println("a second task is refused by", q.Refuser(task, false).Path)
	fmt.Println("a second application may run:", q.Parent.CanRunApp())

	q.Release(queues.Used, task)
	q.CountApps(-1)
	fmt.Println("after the release it may:", q.Refuser(task, true) == nil)
	// Output:
	// root.lab.ann has map[nvidia.com/gpu:1 vcore:2000]
	// a second task is refused by root.lab
	// a second application may run: false
	// after the release it may: true
}
