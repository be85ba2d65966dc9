package perf

// Node pools: 20 applications of 250 asks, whose predicate passes on one node in
// fifty. The core is told nothing of the pools, as it is told nothing of labels.

const asksPerPoolApp = 250

func poolWorkloads() []Workload {
	return []Workload{
		{Name: "pools/shared", run: func(r *run) Figures { return nodePools(r, 1) }},
		{Name: "pools/separate", run: func(r *run) Figures { return nodePools(r, 20) }},
	}
}

// nodePools deals the applications to as many pools as it is told to use.
func nodePools(r *run, pools int) Figures {
	r.admits = func(p podID, n nodeID) bool { return int(n)%50 == int(p)/asksPerPoolApp%pools }
	r.register(queue{Queues: leaves(1, queue{})})
	apps := r.scaled(20)
	r.addNodes(r.planNodes(250*apps, standardNode()))
	size := r.planSize(tinyPod())
	var pods []podID
	for range apps {
		pods = append(pods, r.planPods(r.planApp(leafPath(0), "nobody"), asksPerPoolApp, size)...)
	}
	figures := r.burst(pods, len(pods))
	figures[PredicateCalls] = float64(r.predicateCalls.Load()) / float64(len(pods))
	return figures
}
