package perf

import "time"

func stormWorkloads() []Workload {
	return []Workload{
		{Name: "storm/500", run: func(r *run) Figures { return preemptionStorm(r, 500) }},
		{Name: "storm/5000", run: func(r *run) Figures { return preemptionStorm(r, 5000) }},
	}
}

// preemptionStorm fills the nodes with the pods of 50 queues, which hold twice
// their guarantee. Then 50 other queues ask for theirs: one ask per node, each
// already past the preemption delay. Every ask needs exactly one victim, and the
// shim ends a victim at once.
func preemptionStorm(r *run, nodeCount int) Figures {
	side, asksPerQueue := r.scaled(50), nodeCount/50
	root := queue{Queues: leaves(2*side, queue{})}
	size := r.planSize(quarterNodePod())
	var borrowed, owed []podID
	for i := range side {
		borrower, owner := 2*i, 2*i+1
		root.Queues[borrower].Resources.Guaranteed = quarterNodePod().times(slotsPerNode * asksPerQueue / 2)
		root.Queues[owner].Resources.Guaranteed = quarterNodePod().times(asksPerQueue)
		for range asksPerQueue / 10 {
			borrowed = append(borrowed, r.planPods(r.planApp(leafPath(borrower), userName(borrower)), 10*slotsPerNode, size)...)
			owed = append(owed, r.planPods(r.planApp(leafPath(owner), userName(owner)), 10, size)...)
		}
	}
	r.register(root)
	nodes := r.planNodes(len(owed), standardNode())
	r.addNodes(nodes)
	r.addAllApps()
	r.restore(borrowed, nodes)

	asks := r.draft(owed)
	backdate(asks, time.Minute)
	r.begin()
	r.send(asks)
	figures := r.finish(len(owed))
	if victims := r.count(preempted); victims != len(owed) {
		r.failf("the core took %d victims, want %d", victims, len(owed))
	}
	figures[PreemptionCost] = 1 / figures[Rate]
	return figures
}
