package perf

import (
	"errors"
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Three benchmarks of the Apache Mesos allocator, with queues for its roles,
// applications for its frameworks, and a plain count of ports.

func mesosWorkloads() []Workload {
	var workloads []Workload
	add := func(name string, run func(*run) Figures) {
		workloads = append(workloads, Workload{Name: "mesos/" + name, run: run})
	}
	for queues := 50; queues <= 1600; queues *= 2 {
		add(fmt.Sprintf("reserve/%d", queues), func(r *run) Figures { return updateAllocation(r, r.scaled(queues)) })
	}
	for _, nodes := range []int{1000, 5000, 50_000} {
		for _, apps := range []int{1, 1000, 6000} {
			add(fmt.Sprintf("backlog/%dx%d", nodes, apps), func(r *run) Figures {
				return allocatorBacklog(r, r.scaled(nodes), r.scaled(apps))
			})
		}
	}
	for _, policy := range []string{"fair", "drf", "random"} {
		for _, queues := range []int{30, 300, 3000} {
			add(fmt.Sprintf("quota/%s/%d", policy, queues), func(r *run) Figures {
				return largeAndSmallQuota(r, policy, 6*r.scaled(queues/6))
			})
		}
	}
	return workloads
}

func sortedBy(policy string) map[string]string {
	return map[string]string{"queue.sort.policy": policy, "application.sort.policy": policy}
}

// updateAllocation divides one node among the queues, in labelled reservations.
// All queues but the first run a pod in theirs; the first gives its own up and
// takes it again, with an allocation run after each step.
func updateAllocation(r *run, queues int) Figures {
	d := r.newDirect(queue{Properties: sortedBy("drf"), Queues: leaves(queues, queue{})})
	if d == nil {
		return nil
	}
	slice := quantities{"vcore": 100 * cores, "memory": 100 * megabytes, "disk": 100 * megabytes, "ports": 10}
	d.apply(d.nodeInputs(1, slice.times(queues)))
	reservation := func(i int) config.Reservation {
		return config.Reservation{
			ID: fmt.Sprintf("slice-%d", i), Node: nodeID(0).name(), Queue: leafPath(i),
			Resources: config.Quantities(slice), Labels: map[string]string{"owner": podID(i).key()},
		}
	}
	size := d.planSize(slice)
	for i := range queues {
		d.check(d.engine.Reserve(d.epoch, partition, reservation(i)))
		d.apply(d.appInputs(leafPath(i), min(i, 1), size))
	}
	d.schedule()

	first, pairs := reservation(0), r.scaled(50_000)
	r.begin()
	elapsed := timed(func() {
		for range pairs {
			d.check(d.engine.Unreserve(d.epoch, partition, first.ID, nil))
			d.schedule()
			d.check(d.engine.Reserve(d.epoch, partition, first))
			d.schedule()
		}
	})
	r.end()

	first.ID = "one-too-many"
	if err := d.engine.Reserve(d.epoch, partition, first); !errors.Is(err, msg.ErrConflict) {
		r.failf("reserving on a wholly reserved node gave %v, want a conflict", err)
	}
	r.verify(d, queues-1)
	return Figures{PairCost: elapsed.Seconds() / float64(pairs)}
}

// allocatorBacklog adds applications that want more whole nodes than there will
// be, adds the nodes, and then resumes every application on the full cluster.
// Each phase is a burst that is already queued.
func allocatorBacklog(r *run, nodeCount, appCount int) Figures {
	d := r.newDirect(queue{Properties: sortedBy("drf"), Queues: leaves(1, queue{})})
	if d == nil {
		return nil
	}
	agent := quantities{"vcore": 24 * cores, "memory": 4096 * megabytes, "disk": 4096 * megabytes, "ports": 1001}
	size := d.planSize(agent)
	var apps []msg.Input
	for range appCount {
		apps = append(apps, d.appInputs(leafPath(0), nodeCount/appCount+2, size)...)
	}
	nodes := d.nodeInputs(nodeCount, agent)

	phase := func(burst func()) (seconds, runs float64) {
		before := d.engine.Stats().Runs
		elapsed := timed(func() { burst(); d.schedule() })
		return elapsed.Seconds(), float64(d.engine.Stats().Runs - before)
	}
	suspendAll := func(suspended bool) {
		for _, a := range d.apps {
			d.check(d.engine.Suspend(d.epoch, msg.Suspension{App: a.name}, suspended))
		}
	}
	figures := Figures{}
	r.begin()
	figures[AddAppsTime], figures[AddAppsRuns] = phase(func() { d.apply(apps) })
	figures[AddNodesTime], figures[AddNodesRuns] = phase(func() { d.apply(nodes) })
	// One round of resuming a few applications is too short to time.
	rounds := max(1, r.scaled(60_000)/appCount)
	for range rounds {
		phase(func() { suspendAll(true) })
		seconds, runs := phase(func() { suspendAll(false) })
		figures[ResumeTime] += seconds / float64(rounds)
		figures[ResumeRuns] = max(figures[ResumeRuns], runs)
	}
	r.end()

	r.verify(d, nodeCount)
	figures[Allocations] = float64(d.count(placed))
	figures[AddAppsCost] = figures[AddAppsTime] / float64(len(apps))
	figures[AddNodesCost] = figures[AddNodesTime] / float64(nodeCount)
	figures[ResumeCost] = figures[ResumeTime] / float64(appCount)
	return figures
}

// largeAndSmallQuota has as many two-slot nodes as queues. Five queues in six are
// guaranteed, and limited to, one slot, and the sixth four; each asks for twice
// that. One run must fill every quota, and a second must find nothing to do.
// Small clusters are built more often, so that every size is timed as long.
func largeAndSmallQuota(r *run, policy string, queues int) Figures {
	slot := quantities{"vcore": 1 * cores, "memory": 1024 * megabytes, "disk": 1024 * megabytes}
	root, quota := queue{Properties: sortedBy(policy), Queues: leaves(queues, queue{})}, 0
	for i := range root.Queues {
		amounts := slot.times(quotaSlots(i))
		root.Queues[i].Resources = queueResources{Guaranteed: amounts, Max: amounts}
		quota += quotaSlots(i)
	}

	rounds := max(1, r.scaled(15_000)/queues)
	var addNodes, addApps, fill, empty []time.Duration
	visits := 0.0
	r.begin()
	defer r.end()
	for range rounds {
		d := r.newDirect(root)
		if d == nil {
			return nil
		}
		nodes, size := d.nodeInputs(queues, slot.times(2)), d.planSize(slot)
		var apps []msg.Input
		for i := range queues {
			apps = append(apps, d.appInputs(leafPath(i), 2*quotaSlots(i), size)...)
		}
		addNodes = append(addNodes, timed(func() { d.apply(nodes) }))
		addApps = append(addApps, timed(func() { d.apply(apps) }))
		d.storeEvents()
		fill = append(fill, timed(d.schedule))
		before := d.engine.Stats().QueueVisits
		empty = append(empty, timed(d.schedule))
		visits = max(visits, float64(d.engine.Stats().QueueVisits-before))

		r.verify(d, quota)
		held := make([]int, queues)
		for _, id := range d.placements {
			held[d.pods[id].app]++
		}
		for i, slots := range held {
			if slots != quotaSlots(i) {
				r.failf("%s holds %d slots, want %d", leafPath(i), slots, quotaSlots(i))
			}
		}
	}
	return Figures{
		Allocations:    float64(quota),
		AddNodesTime:   percentile(addNodes, 50),
		AddAppsTime:    percentile(addApps, 50),
		AllocationCost: percentile(fill, 50) / float64(quota),
		EmptyRunTime:   percentile(empty, 50),
		EmptyRunVisits: visits,
	}
}
