package perf

import (
	"math/rand/v2"
	"time"
)

// Workloads in which many queues or applications share the cluster, so that
// their order changes with every allocation.

func sharingWorkloads() []Workload {
	return []Workload{
		{Name: "join/guarantees", run: func(r *run) Figures { return r.joinInBurst(planGuarantees(r)) }},
		{Name: "join/fair", run: func(r *run) Figures { return r.joinInBurst(planWholeNodes(r)) }},
		{Name: "join/guarantees-in-step", run: func(r *run) Figures { return r.joinInStep(planGuarantees(r)) }},
		{Name: "join/fair-in-step", run: func(r *run) Figures { return r.joinInStep(planWholeNodes(r)) }},
		{Name: "mixed/small", run: func(r *run) Figures { return mixed(r, 1) }},
		{Name: "mixed/large", run: func(r *run) Figures { return mixed(r, 10) }, PeerWindow: time.Minute},
	}
}

// shortage is more work than the nodes that have yet to join can hold.
type shortage struct {
	pods        []podID
	nodes       []nodeID
	podsPerNode int
}

// planGuarantees has 2,500 queues guaranteed one slot and 500 guaranteed four.
// Each asks for twice that, and 3,000 nodes have two slots each.
func planGuarantees(r *run) shortage {
	slot := podOf(1*cores, 1*gigabytes)
	size := r.planSize(slot)
	root := queue{Queues: leaves(6*r.scaled(500), queue{})}
	var pods []podID
	for i := range root.Queues {
		slots := quotaSlots(i)
		root.Queues[i].Resources.Guaranteed = slot.times(slots)
		pods = append(pods, r.planPods(r.planApp(leafPath(i), "nobody"), 2*slots, size)...)
	}
	r.register(root)
	capacity := slot.times(2)
	capacity["pods"] = 110
	return shortage{pods, r.planNodes(len(root.Queues), capacity), 2}
}

// quotaSlots gives every sixth queue a large quota.
func quotaSlots(queueNumber int) int {
	if queueNumber%6 == 5 {
		return 4
	}
	return 1
}

// planWholeNodes has 6,000 applications in one fair queue, each asking for a whole node.
func planWholeNodes(r *run) shortage {
	r.register(queue{Queues: leaves(1, fairQueue())})
	size := r.planSize(wholeNodePod())
	var pods []podID
	for range r.standardNodes() * 6 / 5 {
		pods = append(pods, r.planPods(r.planApp(leafPath(0), "nobody"), 1, size)...)
	}
	return shortage{pods, r.planNodes(r.standardNodes(), standardNode()), 1}
}

func wholeNodePod() quantities { return podOf(16*cores, 16*gigabytes) }

// submit sends all planned applications and the asks, and waits until the core has read them.
func (r *run) submit(pods []podID) {
	r.addAllApps()
	r.ask(pods)
	r.barrier()
}

// joinInBurst sends one message per node and does not wait in between. It
// measures from the first node to the last allocation.
func (r *run) joinInBurst(s shortage) Figures {
	r.submit(s.pods)
	r.begin()
	for _, id := range s.nodes {
		r.sendNode(id)
	}
	return r.finish(len(s.nodes) * s.podsPerNode)
}

// joinInStep sends a node only when the one before is full, so the cluster's
// totals change between any two allocation runs.
func (r *run) joinInStep(s shortage) Figures {
	r.submit(s.pods)
	r.begin()
	for i, id := range s.nodes {
		r.await(placed, i*s.podsPerNode)
		r.sendNode(id)
	}
	return r.finish(len(s.nodes) * s.podsPerNode)
}

// mixed has 100 fair queues, 200 users and 1,000 applications of 100 asks, each
// of one of 25 sizes; together they take two thirds of the cluster. The factor
// multiplies nodes, queues and applications.
func mixed(r *run, factor int) Figures {
	queues := r.scaled(100 * factor)
	r.register(queue{Queues: leaves(queues, fairQueue())})
	r.addNodes(r.planNodes(50*queues, standardNode()))
	sizes, random := r.planMixedSizes(), seeded()
	var pods []podID
	for i := range 10 * queues {
		owner := r.planApp(leafPath(i%queues), userName(random.IntN(200)))
		for range 100 {
			pods = append(pods, r.planPods(owner, 1, sizes[random.IntN(len(sizes))])...)
		}
	}
	return r.burst(pods, len(pods))
}

func (r *run) planMixedSizes() []sizeID {
	steps := []int64{100, 250, 500, 750, 1000}
	var sizes []sizeID
	for _, vcore := range steps {
		for _, memory := range steps {
			sizes = append(sizes, r.planSize(podOf(vcore, memory*megabytes)))
		}
	}
	return sizes
}

// seeded gives every run, on every core, the same numbers.
func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
