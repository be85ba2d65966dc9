package perf

import "time"

// Workloads with many users, who are ordered by their usage over time or, to compare, by fair.

func usageWorkloads() []Workload {
	return []Workload{
		{Name: "users/fair", run: func(r *run) Figures { return manyUsers(r, "fair") }, PeerWindow: time.Minute},
		{Name: "users/usage", run: func(r *run) Figures { return manyUsers(r, "usage") }, PeerWindow: time.Minute},
	}
}

// manyUsers has 10,000 queues and 100,000 users, each with an application of four asks. Every
// placement moves its queue and its user in their orders.
func manyUsers(r *run, policy string) Figures {
	queues := r.scaled(10_000)
	r.register(queue{Properties: map[string]string{"queue.sort.policy": policy, "application.sort.policy": policy}, Queues: leaves(queues, queue{})})
	r.addNodes(r.planNodes(r.scaled(5000), standardNode()))
	size := r.planSize(podOf(100, 100*megabytes))
	var pods []podID
	for user := range 10 * queues {
		pods = append(pods, r.planPods(r.planApp(leafPath(user%queues), userName(user)), 4, size)...)
	}
	return r.burst(pods, len(pods))
}
