package perf

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Workloads on a full cluster, with much work waiting.

// Backlogs lists the numbers of waiting asks at which the rate is measured.
func Backlogs() []int { return []int{1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000} }

// BacklogName names the workload for one of Backlogs.
func BacklogName(asks int) string { return fmt.Sprintf("backlog/%d", asks) }

func backlogWorkloads() []Workload {
	workloads := []Workload{
		{Name: "full/refill", run: refill},
		{Name: "full/rest", run: rest},
		{Name: "full/heap", run: heapPerAsk},
	}
	for _, asks := range Backlogs() {
		workloads = append(workloads, Workload{
			Name:       BacklogName(asks),
			PeerWindow: 20 * time.Second,
			run:        func(r *run) Figures { return rateUnderBacklog(r, asks/1000) },
		})
	}
	return workloads
}

const (
	slotsPerNode  = 4
	runningPerApp = 20
	cappedPrefix  = "capped-"
	// settleTime lets a core finish its first look at a new backlog.
	settleTime = 3 * time.Second
)

func quarterNodePod() quantities { return podOf(4*cores, 4*gigabytes) }

// fillCluster fills every node with four equal pods, which belong to 1,000
// applications of 200 users in 100 queues. The older half of the applications
// belong to users who are at their limit, and have cappedAsks more asks each;
// the others have freeAsks. It returns the others' running pods, shuffled.
func (r *run) fillCluster(cappedAsks, freeAsks int) []podID {
	const appsPerUser = 5
	queues := r.scaled(100)
	capped := limit{MaxResources: quarterNodePod().times(appsPerUser * runningPerApp)}
	for i := range queues {
		capped.Users = append(capped.Users, cappedPrefix+userName(i))
	}
	r.register(queue{Queues: leaves(queues, queue{}), Limits: []limit{capped}})

	size := r.planSize(quarterNodePod())
	plan := func(prefix string, asks int) (started, pending []podID) {
		for i := range appsPerUser * queues {
			owner := r.planApp(leafPath(i%queues), prefix+userName(i/appsPerUser))
			started = append(started, r.planPods(owner, runningPerApp, size)...)
			pending = append(pending, r.planPods(owner, asks, size)...)
		}
		return started, pending
	}
	cappedStarted, cappedPending := plan(cappedPrefix, cappedAsks)
	started, pending := plan("", freeAsks)

	nodes := r.planNodes(2*len(started)/slotsPerNode, standardNode())
	r.addNodes(nodes)
	r.addAllApps()
	r.restore(slices.Concat(cappedStarted, started), nodes)
	r.submit(slices.Concat(cappedPending, pending))
	time.Sleep(settleTime)

	seeded().Shuffle(len(started), func(i, j int) { started[i], started[j] = started[j], started[i] })
	return started
}

// expectLimitsKept checks that no user who was at the limit got more.
func (r *run) expectLimitsKept() {
	for n := r.placedAhead; n < r.count(placed); n++ {
		if _, p := r.placement(n); strings.HasPrefix(r.apps[p.app].user, cappedPrefix) {
			r.failf("%s went over the limit", r.apps[p.app].user)
		}
	}
}

// refill ends 1,000 pods one at a time while 100,000 asks wait, and measures from
// each release to the allocation that takes its room.
func refill(r *run) Figures {
	ending := r.fillCluster(100, 100)[:r.scaled(1000)]
	var times []time.Duration
	r.begin()
	for i, id := range ending {
		time.Sleep(2 * time.Millisecond) // a release finds the core as it is between events
		released := r.now()
		r.complete(id)
		if r.await(placed, r.placedAhead+i+1); r.fault() != nil {
			break
		}
		_, successor := r.placement(r.placedAhead + i)
		times = append(times, successor.placedAt-released)
	}
	r.end()
	r.expectPlaced(len(ending))
	r.expectLimitsKept()
	return Figures{
		Allocations:  float64(len(times)),
		MedianRefill: percentile(times, 50),
		TailRefill:   percentile(times, 99),
	}
}

// rest measures the processor time used while nothing happens to that cluster.
func rest(r *run) Figures { return restFor(r, 10*time.Second) }

func restFor(r *run, span time.Duration) Figures {
	r.fillCluster(100, 100)
	r.begin()
	before := r.cpuTime()
	time.Sleep(span)
	used, elapsed := r.cpuTime()-before, r.now()-r.began
	r.end()
	r.expectPlaced(0)
	return Figures{RestingCPU: used.Seconds() / elapsed.Seconds()}
}

// rateUnderBacklog ends 10,000 pods at once and measures from the first release
// to the last successor. Each of the 1,000 applications has, on average,
// waitingPerApp asks that are still waiting then.
func rateUnderBacklog(r *run, waitingPerApp int) Figures {
	ending := r.fillCluster(waitingPerApp, waitingPerApp+runningPerApp)
	r.begin()
	r.complete(ending...)
	figures := r.finish(len(ending))
	r.expectLimitsKept()
	return figures
}

// heapPerAsk measures what 200,000 waiting asks in 2,000 applications add to the
// live heap. That includes their keys, their two tags and the events they cause.
func heapPerAsk(r *run) Figures {
	queues := r.scaled(100)
	r.register(queue{Queues: leaves(queues, queue{})})
	nodes := r.addStandardNodes()
	filler := r.planPods(r.planApp(leafPath(0), "nobody"), len(nodes), r.planSize(wholeNodePod()))
	sizes := r.planMixedSizes()
	var pods []podID
	for i := range r.scaled(2000) {
		pods = append(pods, r.planPods(r.planApp(leafPath(i%queues), userName(i%200)), 100, sizes[i%len(sizes)])...)
	}
	r.addAllApps()
	r.restore(filler, nodes)
	time.Sleep(settleTime)

	r.begin()
	before := liveHeap()
	r.submit(pods)
	time.Sleep(settleTime)
	grown := liveHeap() - before
	r.end()
	r.expectPlaced(0)
	// Collecting the list between the two readings would hide part of the growth.
	runtime.KeepAlive(pods)
	return Figures{HeapPerAsk: grown / float64(len(pods))}
}
