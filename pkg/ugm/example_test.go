package ugm_test

import (
	"fmt"
	"log"

	"github.com/allot-scheduler/allot/pkg/ugm"
)

const queueFile = `
partitions:
  - name: default
    queues:
      - name: root
        queues:
          - name: lab
            limits:
              - {limit: each user, users: ["*"], maxapplications: 1, maxresources: {vcore: 8}}
              - {limit: the class, groups: [students], maxresources: {nvidia.com/gpu: 4}}
`

// Two students share their group's GPUs, and each has a limit of their own.
func ExampleLoad() {
	limits, tree, err := ugm.Load(queueFile, "default")
	if err != nil {
		log.Fatal(err)
	}
	task, err := tree.Size(map[string]int64{"vcore": 2000, "nvidia.com/gpu": 3})
	if err != nil {
		log.Fatal(err)
	}
	ann := limits.Open("root.lab", "ann", []string{"students"})
	defer limits.Close(ann)
	bob := limits.Open("root.lab", "bob", []string{"students"})
	defer limits.Close(bob)

	ann.CountApps(1)
	ann.Charge(task)
	fmt.Println("ann:", ann.CanRunApp(), tree.Amounts(ann.Headroom()))
	fmt.Println("bob:", bob.CanRunApp(), tree.Amounts(bob.Headroom()))
	fmt.Println("bob's task is refused by", bob.Refuser(task, true).Name)

	ann.Release(task)
	ann.CountApps(-1)
	fmt.Println("bob:", bob.CanRunApp(), tree.Amounts(bob.Headroom()))
	// Output:
	// ann: false map[nvidia.com/gpu:1 vcore:6000]
	// bob: true map[nvidia.com/gpu:1 vcore:8000]
	// bob's task is refused by students
	// bob: true map[nvidia.com/gpu:4 vcore:8000]
}
