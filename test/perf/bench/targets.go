package bench

import (
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/test/perf"
)

// figure is one metric of one trial.
type figure struct {
	trial
	metric perf.Metric
}

// target bounds one of Allot's figures, or its ratio to a base.
type target struct {
	label   string
	subject figure
	base    *figure
	bound   bound
}

// bound is a limit from one side. The zero value reports a figure without judging it.
type bound struct {
	relation string
	limit    float64
}

func atLeast(limit float64) bound { return bound{"≥", limit} }
func atMost(limit float64) bound  { return bound{"≤", limit} }

func (b bound) admits(value float64) bool {
	if b.relation == "≥" {
		return value >= b.limit
	}
	return value <= b.limit
}

func absolute(label, workload string, metric perf.Metric, b bound) target {
	return target{label, figure{trial{allot, workload}, metric}, nil, b}
}

// against compares a workload with the same metric of another trial.
func against(base trial, label, workload string, metric perf.Metric, b bound) target {
	t := absolute(label, workload, metric, b)
	t.base = &figure{base, metric}
	return t
}

func againstPeer(label, workload string, metric perf.Metric, b bound) target {
	return against(trial{peer, workload}, label, workload, metric, b)
}

// headlineTargets are those of the comparison with the peer.
func headlineTargets() []target {
	const (
		noLimit   = "YUNIKORN-2201, no limit hit"
		appLimit  = "the same, `maxapplications` hit"
		sizeLimit = "the same, `maxresources` hit"
		oneApp    = "one application, 50,000 asks"
		million   = "ten times the nodes, queues and applications: a million asks"
		pools     = "node pools: predicate calls per allocation"
	)
	unlimited := trial{allot, "limits/none"}
	return []target{
		againstPeer(noLimit, "limits/none", perf.Rate, atLeast(70)),
		against(trial{floor, "limits/none"}, noLimit, "limits/none", perf.Rate, atLeast(0.4)),
		against(unlimited, "the same over loopback gRPC", "grpc/limits-none", perf.Rate, atLeast(0.5)),
		against(trial{peer, "limits/none"}, "the same over loopback gRPC, against the peer in process", "grpc/limits-none", perf.Rate, atLeast(5)),
		againstPeer(appLimit, "limits/applications", perf.Rate, atLeast(50)),
		against(unlimited, appLimit, "limits/applications", perf.Rate, atLeast(0.7)),
		againstPeer(sizeLimit, "limits/resources", perf.Rate, atLeast(600)),
		against(unlimited, sizeLimit, "limits/resources", perf.Rate, atLeast(0.7)),
		againstPeer(oneApp, "limits/one-application", perf.Rate, bound{}),
		against(unlimited, oneApp, "limits/one-application", perf.Rate, atLeast(0.8)),
		againstPeer("3,000 guaranteed queues, nodes joining", "join/guarantees", perf.Rate, atLeast(2000)),
		againstPeer("6,000 applications in a `fair` queue, nodes joining", "join/fair", perf.Rate, atLeast(200)),
		againstPeer("100 `fair` queues, 100,000 asks in 25 sizes", "mixed/small", perf.Rate, bound{}),
		againstPeer(million, "mixed/large", perf.Rate, bound{}),
		against(trial{allot, "mixed/small"}, million, "mixed/large", perf.Rate, atLeast(0.6)),
		againstPeer(pools, "pools/shared", perf.PredicateCalls, bound{}),
		absolute(pools, "pools/shared", perf.PredicateCalls, atMost(5)),
		againstPeer("full cluster, 100,000 waiting: release to successor, median", "full/refill", perf.MedianRefill, atMost(0.1)),
		againstPeer("the same, 99th percentile", "full/refill", perf.TailRefill, atMost(0.1)),
		againstPeer("that cluster at rest: CPU", "full/rest", perf.RestingCPU, atMost(1.0/30)),
		againstPeer("live heap per waiting ask", "full/heap", perf.HeapPerAsk, atMost(0.5)),
	}
}

// otherTargets need no peer.
func otherTargets() []target {
	return slices.Concat([]target{
		absolute("a node pool per application: predicate calls per allocation", "pools/separate", perf.PredicateCalls, atMost(25)),
		against(trial{allot, "storm/500"}, "preemption storm, 5,000 nodes", "storm/5000", perf.PreemptionCost, atMost(2)),
		against(trial{allot, "gangs/waiting/500"}, "a pod's end with 5,000 gangs waiting", "gangs/waiting/5000", perf.EndCost, atMost(2)),
		against(trial{allot, "users/fair"}, "100,000 users in 10,000 queues, by `usage`", "users/usage", perf.Rate, atLeast(0.5)),
		absolute("a gang of 1,000 on 5,000 nodes", "gangs/large", perf.GangTime, atMost(0.01)),
		absolute("longest pause while a client fetches all nodes in a loop", "rest/nodes", perf.Pause, atMost(0.05)),
		absolute("the same, all applications", "rest/applications", perf.Pause, atMost(0.05)),
		absolute("the same, one application with 100,000 allocations", "rest/one-application", perf.Pause, atMost(0.05)),
		against(trial{allot, "rest/control"}, "median wait beside 30 stalled clients", "rest/stalled", perf.MedianWait, atMost(2)),
	}, mesosTargets(), cliffTargets(), growthTargets())
}

func growthTargets() (targets []target) {
	for _, g := range perf.Growths() {
		targets = append(targets, against(trial{allot, g.Workload(1)}, "ten times "+g.Title, g.Workload(10), perf.EndCost, atMost(2)))
	}
	return targets
}

func mesosTargets() []target {
	const (
		reserve = "UpdateAllocation, 1,600 queues: unreserve and reserve"
		largest = "mesos/backlog/50000x6000"
		// Near linear: an event costs at most this many times more in the larger burst.
		nearLinear = 3
		handful    = 5
	)
	fewNodes, fewApps := trial{allot, "mesos/backlog/1000x6000"}, trial{allot, "mesos/backlog/1000x1000"}
	targets := []target{
		against(trial{allot, "mesos/reserve/50"}, reserve, "mesos/reserve/1600", perf.PairCost, atMost(2)),
		absolute(reserve, "mesos/reserve/1600", perf.PairCost, atMost(50e-6)),
		against(fewApps, "AllocatorBacklog: per application or ask", largest, perf.AddAppsCost, atMost(nearLinear)),
		against(fewNodes, "AllocatorBacklog: per node", largest, perf.AddNodesCost, atMost(nearLinear)),
		against(fewApps, "AllocatorBacklog: per resume, more applications", fewNodes.workload, perf.ResumeCost, atMost(nearLinear)),
		against(fewNodes, "AllocatorBacklog: per resume, more nodes", largest, perf.ResumeCost, atMost(2)),
	}
	for _, runs := range []perf.Metric{perf.AddAppsRuns, perf.AddNodesRuns, perf.ResumeRuns} {
		targets = append(targets, absolute("AllocatorBacklog: "+string(runs), "mesos/backlog/5000x1000", runs, atMost(handful)))
	}
	for _, policy := range []string{"fair", "drf", "random"} {
		label, name := fmt.Sprintf("LargeAndSmallQuota, 3,000 `%s` queues: ", policy), "mesos/quota/"+policy
		targets = append(targets,
			against(trial{allot, name + "/30"}, label+"per allocation", name+"/3000", perf.AllocationCost, atMost(3)),
			absolute(label+"visited by the empty run", name+"/3000", perf.EmptyRunVisits, atMost(0)))
	}
	return targets
}

// cliffTargets call it a cliff when a workload keeps less than a quarter of its control's rate.
func cliffTargets() []target {
	cliff := func(label, workload, control string) target {
		return against(trial{allot, control}, label, workload, perf.Rate, atLeast(0.25))
	}
	const short = "cliff/short-applications"
	return []target{
		cliff("every ask a different size", "cliff/sizes", "limits/none"),
		cliff("opposed sizes waiting for nodes", "cliff/turnover-sizes", "cliff/turnover-control"),
		cliff("opposed sizes waiting for quota", "cliff/turnover-sizes-quota", "cliff/turnover-control"),
		cliff("just behind 10,000 asks refused everywhere", "cliff/refused-new", "limits/none"),
		cliff("beside 10,000 asks being retried", "cliff/refused-old", "limits/none"),
		cliff("nodes full in different resources", "cliff/lopsided-nodes", "limits/none"),
		cliff("300 resource names on every node", "cliff/names-everywhere", "limits/none"),
		cliff("300 resource names, scattered", "cliff/names-scattered", "limits/none"),
		cliff("10,000 users under a wildcard limit", "cliff/wildcard-users", "limits/none"),
		cliff("reloading 10,000 queues under load", "cliff/reload", "cliff/reload-control"),
		{
			label:   "a million short applications: heap at the end, against halfway",
			subject: figure{trial{allot, short}, perf.HeapAtEnd},
			base:    &figure{trial{allot, short}, perf.HeapHalfway},
			bound:   atMost(1.1),
		},
	}
}
