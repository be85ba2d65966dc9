package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// newFullCluster runs two asks of one priority on each node, in a queue with the given
// keys. It returns an application of another queue, which is far under its guarantee.
func newFullCluster(t *testing.T, nodes int, hogKeys string, priority int32) (r *rig, owed string) {
	r = newRig(t, "{name: hog, "+hogKeys+"}, {name: owed, resources: {guaranteed: {vcore: 10000}}}", nodes, cores(2))
	r.submit(2*nodes, msg.Ask{App: r.addApp("hog", 0), Size: cores(1), Priority: priority})
	r.run()
	return r, r.addApp("owed", 0)
}

const tooYoung = "properties: {preemption.min.runtime: 1h}"

// failedSearch is the cost of a minute in which nobody may be evicted.
func (r *rig) failedSearch() int {
	r.t.Helper()
	r.run()
	work := r.work(0, func() { r.wait(time.Minute) })
	if len(r.stopping) > 0 {
		r.t.Fatalf("%d were evicted", len(r.stopping))
	}
	return work
}

func TestASearchWithNoQueueToTakeFromVisitsNoNode(t *testing.T) {
	bound{fixed: 50}.holds(t, func(nodes int) int {
		r, owed := newFullCluster(t, nodes, "properties: {preemption.policy: disabled}", 0)
		r.submit(1, msg.Ask{App: owed, Size: cores(1), MayPreempt: true})
		return r.failedSearch()
	})
}

func TestLikeAsksShareOneFailedSearch(t *testing.T) {
	bound{fixed: 150}.holds(t, func(waiting int) int {
		r, owed := newFullCluster(t, 20, tooYoung, 0)
		r.submit(waiting, msg.Ask{App: owed, Size: cores(1), MayPreempt: true})
		return r.failedSearch()
	})
}

func TestAFailedSearchIsNotRepeatedUntilAChange(t *testing.T) {
	bound{fixed: 10}.holds(t, func(nodes int) int {
		r, owed := newFullCluster(t, nodes, tooYoung, 0)
		r.submit(1, msg.Ask{App: owed, Size: cores(1), MayPreempt: true})
		r.failedSearch()
		return r.failedSearch()
	})
}

func TestASearchAmongHigherPrioritiesVisitsNoNode(t *testing.T) {
	bound{fixed: 50}.holds(t, func(nodes int) int {
		r, owed := newFullCluster(t, nodes, "", 1)
		r.submit(1, msg.Ask{App: owed, Size: cores(1), MayPreempt: true})
		return r.failedSearch()
	})
}

// This cost grows with the cluster: only a look at every allocation shows that all are too young.
func TestAFailedSearchLooksAtEachAllocationOnce(t *testing.T) {
	bound{fixed: 50, each: 3}.holds(t, func(nodes int) int {
		r, owed := newFullCluster(t, nodes, tooYoung, 0)
		r.submit(1, msg.Ask{App: owed, Size: cores(1), MayPreempt: true})
		return r.failedSearch()
	})
}

// This cost grows with the backlog times the cluster: each ask that predicates refuse
// has a search of its own, over all 20 nodes and their 40 allocations.
func TestEachRefusedAskSearchesEveryNode(t *testing.T) {
	bound{fixed: 50, each: 100}.holds(t, func(waiting int) int {
		r, owed := newFullCluster(t, 20, "", 0)
		r.unwanted = owed
		r.submit(waiting, msg.Ask{App: owed, Size: cores(1), MayPreempt: true})
		return r.failedSearch()
	})
}

func TestLikeGangsShareOneFailedSearch(t *testing.T) {
	bound{fixed: 200, each: 10}.holds(t, func(gangs int) int {
		r, _ := newFullCluster(t, 100, tooYoung, 0)
		for range gangs {
			r.submit(2, msg.Ask{App: r.addApp("owed", 2), Size: cores(1), MayPreempt: true, TaskGroup: "w", Placeholder: true})
		}
		r.wait(10 * time.Second)
		before := r.Stats().NodeChecks
		r.failedSearch()
		return int(r.Stats().NodeChecks - before)
	})
}

func TestABacklogThatOutranksNothingIsNotWalked(t *testing.T) {
	bound{fixed: 50}.holds(t, func(apps int) int {
		r, _ := newFullCluster(t, 20, "properties: {preemption.within: priority}", 0)
		for range apps {
			r.submit(1, msg.Ask{App: r.addApp("hog", 0), Size: cores(1), MayPreempt: true})
		}
		r.wait(10 * time.Second)
		r.clock = r.clock.Add(time.Minute)
		r.run()
		return r.work(0, func() { r.Retry(r.clock, 1000) })
	})
}

// The loop gives Retry this budget. A call may overrun it by one turn of a search.
const retryBudget, mostWorkPerRetry = 8, 8000

// huntUntil calls Retry as the loop does until that many are evicted, and returns its work.
// between, which may be nil, runs after each call.
func (r *rig) huntUntil(evicted int, between func()) (work int) {
	r.t.Helper()
	r.clock = r.clock.Add(time.Minute)
	r.run()
	for more := true; len(r.stopping) < evicted; {
		if !more {
			r.t.Fatalf("%d were evicted, want %d", len(r.stopping), evicted)
		}
		calls := r.Stats().PredicateCalls
		slice := r.work(0, func() { more = r.Retry(r.clock, retryBudget) })
		if calls = r.Stats().PredicateCalls - calls; slice > mostWorkPerRetry || calls > 150 {
			r.t.Fatalf("one call did %d units of work, with %d predicate calls", slice, calls)
		}
		if work += slice; between != nil {
			between()
		}
	}
	return work
}

// newBusyCluster runs 20 asks of a core on each node, in queue hog.
func newBusyCluster(t testing.TB, nodes int, queues string, priorityOn func(node int) int32) *rig {
	r := newRig(t, queues, nodes, cores(20))
	hog := r.addApp("hog", 0)
	for n := range nodes {
		r.submit(20, msg.Ask{App: hog, Size: cores(1), Node: fmt.Sprint("n", n), Priority: priorityOn(n)})
	}
	return r
}

const hogAndOwed = "{name: hog}, {name: owed, resources: {guaranteed: {vcore: 100000}}}"

// newRefusedBacklog puts a good ask behind 200 that every node refuses, each of another size.
func newRefusedBacklog(t testing.TB, nodes int) *rig {
	r := newBusyCluster(t, nodes, hogAndOwed, func(int) int32 { return 0 })
	r.unwanted = r.addApp("owed", 0)
	for i := range int64(200) {
		r.submit(1, msg.Ask{App: r.unwanted, Size: resource.Vector{{ID: resource.VCore, Amount: 800 + i}}, MayPreempt: true})
	}
	r.submit(1, msg.Ask{App: r.addApp("owed", 0), Size: cores(1), MayPreempt: true})
	return r
}

func TestRefusedAsksDelayAGoodOneAlikeOnAnyCluster(t *testing.T) {
	bound{fixed: 70_000}.holds(t, func(nodes int) int { return newRefusedBacklog(t, nodes).huntUntil(1, nil) })
}

func TestALongLineOfLostCausesIsWalkedInTurns(t *testing.T) {
	bound{fixed: 20_000, each: 100}.holds(t, func(size int) int {
		r := newBusyCluster(t, 20, hogAndOwed, func(int) int32 { return 0 })
		for range 10 * size {
			r.submit(1, msg.Ask{App: r.addApp("owed", 0), Size: cores(21), MayPreempt: true})
		}
		r.submit(1, msg.Ask{App: r.addApp("owed", 0), Size: cores(1), MayPreempt: true})
		return r.huntUntil(1, nil)
	})
}

func TestTheLowestPriorityIsFoundOnTheLastNode(t *testing.T) {
	bound{fixed: 100, each: 25}.holds(t, func(nodes int) int {
		r := newBusyCluster(t, nodes, hogAndOwed, func(n int) int32 { return int32(nodes - n) })
		r.submit(1, msg.Ask{App: r.addApp("owed", 0), Size: cores(1), MayPreempt: true, Priority: 5000})
		work := r.huntUntil(1, nil)
		if priority := r.asks[r.stopping[0].Key].Priority; priority != 1 {
			t.Errorf("work of priority %d was evicted", priority)
		}
		return work
	})
}

// The lowest priority is on a drained node, so no search can stop early.
func TestLikeAsksShareOneSurveyOfTheNodes(t *testing.T) {
	bound{fixed: 200, each: 150}.holds(t, func(nodes int) int {
		r := newBusyCluster(t, nodes, hogAndOwed, func(n int) int32 { return int32(min(n, 1)) })
		r.Apply(r.clock, &msg.DrainNode{ID: "n0", Drained: true})
		for range nodes {
			r.submit(1, msg.Ask{App: r.addApp("owed", 0), Size: cores(1), MayPreempt: true, Priority: 1})
		}
		return r.huntUntil(nodes, nil)
	})
}

func TestASearchForQuotaIsResumable(t *testing.T) {
	bound{fixed: 2000, each: 45}.holds(t, func(nodes int) int {
		queues := fmt.Sprintf("{name: hog, resources: {max: {vcore: %d}}, properties: {preemption.within: priority}}", 20*nodes)
		r := newBusyCluster(t, nodes, queues, func(n int) int32 { return int32(min(n, 1)) })
		r.Apply(r.clock, &msg.AddNode{ID: "idle", Capacity: cores(20)})
		r.submit(1, msg.Ask{App: r.addApp("hog", 0), Size: cores(2), MayPreempt: true, Priority: 5})
		work := r.huntUntil(2, nil)
		if first, second := r.asks[r.stopping[0].Key], r.asks[r.stopping[1].Key]; first.Priority+second.Priority != 0 {
			t.Errorf("work of priorities %d and %d was evicted", first.Priority, second.Priority)
		}
		return work
	})
}

// Between the turns of the search, work ends and other work takes its place.
func TestALargeGangPreemptsWholeWhileTheClusterChanges(t *testing.T) {
	bound{fixed: 200, each: 250}.holds(t, func(nodes int) int {
		r := newBusyCluster(t, nodes, hogAndOwed, func(int) int32 { return 0 })
		r.submit(nodes, msg.Ask{App: r.addApp("owed", nodes), Size: cores(1), MayPreempt: true, TaskGroup: "w", Placeholder: true})
		random := rand.New(rand.NewPCG(1, 0))
		work := r.huntUntil(1, func() {
			for i := 0; i < 20 && len(r.stopping) == 0; i++ {
				at := random.IntN(len(r.placed))
				ended := *r.placed[at]
				r.placed = slices.Delete(r.placed, at, at+1)
				r.Apply(r.clock, &msg.Release{App: ended.App, Key: ended.Key})
				r.submit(1, ended)
			}
		})
		if r.wait(0); len(r.stopping) != nodes {
			t.Fatalf("%d were evicted for a gang of %d", len(r.stopping), nodes)
		}
		r.work(nodes, func() {
			for _, release := range r.stopping {
				r.Apply(r.clock, release)
			}
			r.run()
		})
		return work
	})
}

func TestAQueueShedsALargeExcessInTurns(t *testing.T) {
	const nodes = 500
	r := newBusyCluster(t, nodes, "{name: hog}", func(n int) int32 { return int32(n % 2) })
	file, err := config.Parse(fmt.Sprintf(`partitions: [{preemption: {quotapreemptionenabled: true}, queues: [{name: root, queues: [
  {name: hog, resources: {max: {vcore: %d}}, properties: {preemption.quota.delay: 1s}}]}]}]`, 10*nodes))
	r.must(err)
	r.must(r.Configure(r.clock, file))
	evicted := 0
	r.huntUntil(10*nodes, func() {
		if len(r.stopping) > evicted+1000 {
			t.Fatalf("one call evicted %d", len(r.stopping)-evicted)
		}
		evicted = len(r.stopping)
	})
	r.wait(time.Minute)
	if len(r.stopping) != 10*nodes || slices.ContainsFunc(r.stopping, func(v *msg.Release) bool { return r.asks[v.Key].Priority > 0 }) {
		t.Errorf("%d were evicted, want the %d of lower priority", len(r.stopping), 10*nodes)
	}
}

// BenchmarkPreemptionBehindRefusedAsks has 100,000 running. It reports the time in Retry
// until the good ask has its victim, and the longest call until all 200 have given up.
func BenchmarkPreemptionBehindRefusedAsks(b *testing.B) {
	var untilEviction, longest time.Duration
	for b.Loop() {
		r := newRefusedBacklog(b, 5000)
		r.clock = r.clock.Add(time.Minute)
		r.run()
		for more := true; more; {
			waiting, began := len(r.stopping) == 0, time.Now()
			more = r.Retry(r.clock, retryBudget)
			took := time.Since(began)
			if longest = max(longest, took); waiting {
				untilEviction += took
			}
		}
	}
	b.ReportMetric(untilEviction.Seconds()*1000/float64(b.N), "ms/eviction")
	b.ReportMetric(longest.Seconds()*1000, "ms/longest-call")
}

func newHugeGang(t *testing.T) (r *rig, app string) {
	r = newBusyCluster(t, 150, hogAndOwed, func(int) int32 { return 0 })
	app = r.addApp("owed", 2000)
	r.submit(100, msg.Ask{App: app, Size: cores(20), MayPreempt: true, TaskGroup: "w", Placeholder: true})
	return r, app
}

// Each victim ends as soon as it is told to, and another ask hunts at the same time.
func TestManyVictimsAreToldInInstalments(t *testing.T) {
	r, _ := newHugeGang(t)
	r.submit(1, msg.Ask{App: r.addApp("owed", 0), Size: cores(20), MayPreempt: true})
	r.clock = r.clock.Add(time.Minute)
	r.run()
	r.work(101, func() {
		for more, ended := true, 0; more; r.run() {
			if more = r.Retry(r.clock, retryBudget); len(r.stopping) > ended+600 {
				t.Fatalf("one call evicted %d", len(r.stopping)-ended)
			}
			for ; ended < len(r.stopping); ended++ {
				r.Apply(r.clock, r.stopping[ended])
			}
		}
	})
	if len(r.stopping) != 2020 {
		t.Errorf("%d were evicted, want 2020", len(r.stopping))
	}
}

func TestVictimsThatAreYetToBeToldAreSparedIfTheGangLeaves(t *testing.T) {
	r, app := newHugeGang(t)
	r.huntUntil(1, nil)
	told := len(r.stopping)
	r.Apply(r.clock, &msg.RemoveApp{ID: app})
	if r.wait(time.Minute); len(r.stopping) != told || told == 2000 {
		t.Errorf("%d were evicted before it left, and %d in all", told, len(r.stopping))
	}
}

// While the gang hunts, work on a drained node ends. The hog then has too little beyond its guarantee.
func TestAPlanIsDroppedIfItComesToBreakAGuarantee(t *testing.T) {
	for ended, want := range map[int]int{5: 1000, 6: 0} {
		r := newBusyCluster(t, 100, "{name: hog, resources: {guaranteed: {vcore: 995}}}, {name: owed, resources: {guaranteed: {vcore: 1000}}}", func(int) int32 { return 0 })
		r.Apply(r.clock, &msg.DrainNode{ID: "n0", Drained: true})
		r.submit(500, msg.Ask{App: r.addApp("owed", 1000), Size: cores(2), MayPreempt: true, TaskGroup: "w", Placeholder: true})
		r.clock = r.clock.Add(time.Minute)
		r.run()
		if r.Retry(r.clock, retryBudget); len(r.stopping) > 0 {
			t.Fatal("the hunt is over too soon")
		}
		for range ended {
			r.endOldest()
		}
		if r.wait(0); len(r.stopping) != want {
			t.Errorf("after %d ended, %d were evicted, want %d", ended, len(r.stopping), want)
		}
	}
}
