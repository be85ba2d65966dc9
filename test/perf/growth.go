package perf

import (
	"fmt"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Each of these times one change at a size, and at ten times that size, in a state that
// could make its cost follow what is waiting.

// Growth is a pair of workloads, named growth/NAME/1 and growth/NAME/10.
type Growth struct {
	Name, Title string
	size        int
	setUp       func(r *run, size int) (d *direct, change func())
}

// Growths lists the pairs.
func Growths() []Growth {
	return []Growth{
		{"sizes", "10,000 waiting sizes that trade cores, memory and GPUs", 10_000, tradedSizes},
		{"group", "1,000 users under a wildcard limit, whose one group is full", 1000, fullGroup},
		{"drf-queues", "500 drf queues, every GPU in use", 500, func(r *run, size int) (*direct, func()) { return exhaustedGPUs(r, size, size) }},
		{"drf-applications", "500 drf applications, every GPU in use", 500, func(r *run, size int) (*direct, func()) { return exhaustedGPUs(r, 1, size) }},
		{"random", "random order, past 1,000 applications that fit nowhere", 1000, randomPastMisfits},
		{"priorities", "10,000 applications, each at its own priority", 10_000, ownPriorities},
		{"reservations", "a full reservation on each of 500 nodes", 500, fullReservations},
		{"node-busy", "a node leaves and returns, 2,000 busy queues", 2000, func(r *run, size int) (*direct, func()) { return returningNode(r, size, size) }},
		{"node-idle", "a node leaves and returns, 2,000 idle queues", 2000, func(r *run, size int) (*direct, func()) { return returningNode(r, size, 1) }},
	}
}

// Workload returns the name of the one that is so many times the first size.
func (g Growth) Workload(times int) string { return fmt.Sprintf("growth/%s/%d", g.Name, times) }

func growthWorkloads() (workloads []Workload) {
	for _, g := range Growths() {
		for _, times := range [...]int{1, 10} {
			workloads = append(workloads, Workload{Name: g.Workload(times), run: func(r *run) Figures { return g.measure(r, times) }})
		}
	}
	return workloads
}

// measure makes the change as many times unmeasured as measured, so that it meets the
// backlog that is left when all that fits easily has run.
func (g Growth) measure(r *run, times int) Figures {
	d, change := g.setUp(r, times*r.scaled(g.size))
	if d == nil {
		return nil
	}
	changes := r.scaled(2000)
	repeat := func() {
		for i := 0; i < changes && d.fault() == nil; i++ {
			change()
		}
	}
	d.schedule()
	repeat()
	placedBefore, endedBefore, steps := d.count(placed), d.ended, d.steps()
	r.begin()
	d.busy = 0
	repeat()
	r.end()
	if started, ended := d.count(placed)-placedBefore, d.ended-endedBefore; started < ended/2 {
		r.failf("%d ends let only %d pods start", ended, started)
	}
	r.verify(d, d.count(placed))
	return Figures{EndCost: d.busy.Seconds() / float64(changes), Steps: float64(d.steps()-steps) / float64(changes)}
}

func (d *direct) steps() uint64 {
	s := d.engine.Stats()
	return s.QueueVisits + s.AppVisits + s.Rekeys + s.DemandChecks + s.NodeChecks + s.PredicateCalls
}

// replaceOldest ends the pod that has run longest, and takes in what keeps the backlog as it was.
func (d *direct) replaceOldest(replacement func(ended pod) []msg.Input) func() {
	return func() {
		if d.ended == d.count(placed) {
			d.failf("nothing runs after %d ends", d.ended)
			return
		}
		_, oldest := d.placement(d.ended)
		inputs := replacement(oldest)
		d.busy += timed(func() { d.endOldest(d.ended); d.apply(inputs); d.schedule() })
		d.ended++
	}
}

// askAgain is the replacement by the same application.
func (d *direct) askAgain(ended pod) []msg.Input { return d.askInputs(ended.app, 1, ended.size) }

func gpuNode() quantities {
	capacity := podOf(64*cores, 64*gigabytes)
	capacity["pods"], capacity["gpu"] = 110, 8
	return capacity
}

func tradedSizes(r *run, asks int) (*direct, func()) {
	d := r.newDirect(queue{Queues: leaves(1, queue{})})
	if d == nil {
		return nil, nil
	}
	d.apply(d.nodeInputs(max(4, r.scaled(100)), gpuNode()))
	random := seeded()
	submit := func(pod) []msg.Input {
		gpus, position := random.Int64N(5), random.Float64()
		whole := float64(32 - 6*gpus)
		size := podOf(int64((1+whole*position)*cores), int64((1+whole*(1-position))*gigabytes))
		if gpus > 0 {
			size["gpu"] = gpus
		}
		return d.appInputs(leafPath(0), 1, d.planSize(size))
	}
	for range asks {
		d.apply(submit(pod{}))
	}
	return d, d.replaceOldest(submit)
}

func fullGroup(r *run, users int) (*direct, func()) {
	d := r.newDirect(queue{Properties: sortedBy("drf"), Queues: leaves(1, queue{Limits: []limit{
		{Groups: []string{"staff"}, MaxResources: tinyPod().times(users / 2)},
		{Users: []string{"*"}, MaxResources: tinyPod().times(1)},
	}})})
	if d == nil {
		return nil, nil
	}
	d.apply(d.nodeInputs(users/100+1, standardNode()))
	size := d.planSize(tinyPod())
	for i := range users {
		owner := d.planApp(leafPath(0), userName(i))
		d.apply([]msg.Input{&msg.AddApp{ID: d.apps[owner].name, Queue: leafPath(0), User: userName(i), Groups: []string{"staff"}}})
		d.apply(d.askInputs(owner, 3, size))
	}
	// In turn, every user meets both limits.
	change := d.replaceOldest(d.askAgain)
	d.schedule()
	for range users {
		change()
	}
	return d, change
}

// exhaustedGPUs has twice as many GPUs as applications, each of which wants four.
func exhaustedGPUs(r *run, queues, apps int) (*direct, func()) {
	d := r.newDirect(queue{Properties: sortedBy("drf"), Queues: leaves(queues, queue{})})
	if d == nil {
		return nil, nil
	}
	d.apply(d.nodeInputs(apps/4, gpuNode()))
	size := podOf(1*cores, 1*gigabytes)
	size["gpu"] = 1
	oneGPU := d.planSize(size)
	for i := range apps {
		d.apply(d.appInputs(leafPath(i%queues), 4, oneGPU))
	}
	return d, d.replaceOldest(d.askAgain)
}

func randomPastMisfits(r *run, misfits int) (*direct, func()) {
	d := r.newDirect(queue{Properties: sortedBy("random"), Queues: leaves(1, queue{})})
	if d == nil {
		return nil, nil
	}
	d.apply(d.nodeInputs(10, standardNode()))
	tooLarge := d.planSize(wholeNodePod().times(2))
	for range misfits {
		d.apply(d.appInputs(leafPath(0), 1, tooLarge))
	}
	d.apply(d.appInputs(leafPath(0), 20*slotsPerNode, d.planSize(quarterNodePod())))
	return d, d.replaceOldest(d.askAgain)
}

func ownPriorities(r *run, apps int) (*direct, func()) {
	d := r.newDirect(queue{Queues: leaves(1, queue{})})
	if d == nil {
		return nil, nil
	}
	d.apply(d.nodeInputs(apps/40+1, standardNode()))
	size, random := d.planSize(quarterNodePod()), seeded()
	submit := func(pod) []msg.Input {
		inputs := d.appInputs(leafPath(0), 1, size)
		inputs[1].(*msg.Ask).Priority = random.Int32()
		return inputs
	}
	for range apps {
		d.apply(submit(pod{}))
	}
	return d, d.replaceOldest(submit)
}

// fullReservations keeps one place on each node for a queue that wants more than there are.
func fullReservations(r *run, nodes int) (*direct, func()) {
	d := r.newDirect(queue{Queues: leaves(1, queue{})})
	if d == nil {
		return nil, nil
	}
	d.apply(d.nodeInputs(nodes, standardNode()))
	for i := range nodeID(nodes) {
		d.check(d.engine.Reserve(d.epoch, partition, config.Reservation{ID: i.name(), Node: i.name(), Queue: leafPath(0), Resources: config.Quantities(quarterNodePod())}))
	}
	size := d.planSize(quarterNodePod())
	d.apply(d.appInputs(leafPath(0), nodes*slotsPerNode+10, size))
	// The reserved places are filled first, and the ends that are timed free shared ones.
	d.schedule()
	d.ended = nodes
	return d, d.replaceOldest(d.askAgain)
}

// returningNode removes and adds a node too small for any ask. Each busy queue runs one
// pod and waits for another.
func returningNode(r *run, queues, busy int) (*direct, func()) {
	d := r.newDirect(queue{Queues: leaves(queues, queue{})})
	if d == nil {
		return nil, nil
	}
	d.apply(d.nodeInputs(busy, standardNode()))
	size := d.planSize(wholeNodePod())
	for i := range busy {
		d.apply(d.appInputs(leafPath(i), 2, size))
	}
	small := d.nodeInputs(1, quarterNodePod())
	d.apply(small)
	leave := []msg.Input{&msg.RemoveNode{ID: small[0].(*msg.AddNode).ID}}
	return d, func() {
		d.busy += timed(func() { d.apply(leave); d.schedule(); d.apply(small); d.schedule() })
	}
}
