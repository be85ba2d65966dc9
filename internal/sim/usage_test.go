package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

const day = 24 * time.Hour

// hourly writes jobs that take all of fourCores for an hour, one for each hour of a span.
func hourly(queue, user string, from, until time.Duration) string {
	var rows strings.Builder
	for at := from; at < until; at += time.Hour {
		fmt.Fprintf(&rows, "%s-%.0f,%s,%s,%.0f,3600,1,,4\n", user, at.Hours(), queue, user, at.Seconds())
	}
	return rows.String()
}

func rootWith(properties, children string) string {
	return strings.Replace(queues(children), "name: root,", "name: root, properties: {"+properties+"},", 1)
}

func (in texts) measure(t *testing.T, from, until time.Duration) *report.Report {
	t.Helper()
	return study(t, in.load(t), Study{Window: workload.Window{From: from, Until: until}}).Runs[0].Report
}

func TestJobsThatTakeTheWholeClusterShareAMonthByWeight(t *testing.T) {
	const month = 30 * day
	in := texts{Nodes: fourCores, Jobs: fullHeader + hourly("a", "ann", 0, month) + hourly("b", "bob", 0, month)}
	shares := map[string]float64{}
	for _, order := range []string{"usage", "drf"} {
		in.Config = rootWith("queue.sort.policy: "+order, "{name: a}, {name: b, properties: {weight: 3}}")
		r := in.measure(t, 0, month)
		a, b := group(t, r.Queues, "root.a"), group(t, r.Queues, "root.b")
		expectNear(t, order+": the cluster is full", a.Share+b.Share, 1, 1e-9)
		expect(t, order+": entitlements", [2]float64{*a.Entitlement, *b.Entitlement}, [2]float64{0.25, 0.75})
		shares[order] = a.Share
		t.Logf("%s: %s and %s of the hours", order, report.Percent(a.Share), report.Percent(b.Share))
	}
	expectNear(t, "share of the lighter queue", shares["usage"], 0.25, 0.02)
	expect(t, "drf, which has no memory, misses that", shares["drf"] > 0.3 || shares["drf"] < 0.2, true)
}

func TestUsersOfOneQueueShareByUsage(t *testing.T) {
	// Ann's jobs are all older than Bob's, so that in order she would have the week to herself.
	jobs := fullHeader + hourly("q", "bob", time.Second, 7*day)
	for i := range 7 * 24 {
		jobs += fmt.Sprintf("ann-%d,q,ann,0,3600,1,,4\n", i)
	}
	r := texts{Config: queues("{name: q, properties: {application.sort.policy: usage}}"), Nodes: fourCores, Jobs: jobs}.measure(t, 0, 7*day)
	expectNear(t, "share of bob", group(t, r.Users, "bob").Share, 0.5, 0.02)
}

func TestAQueueThatWasIdleForAYearDoesNotShutTheOthersOut(t *testing.T) {
	const year, halfLife = 365 * day, 7 * day
	in := texts{
		Config: rootWith("queue.sort.policy: usage", "{name: busy}, {name: idle}"),
		Nodes:  fourCores,
		Jobs: fullHeader + fmt.Sprintf("year,busy,ann,0,%.0f,1,,4\n", year.Seconds()) +
			hourly("busy", "ann", year, year+28*day) + hourly("idle", "bob", year, year+28*day),
	}
	// By decay alone the newcomer's usage meets the other's after one half-life, however long it was away.
	shutOut := group(t, in.measure(t, year, year+time.Hour).Queues, "root.busy").Wait.Max
	t.Logf("the busy queue waits %s", report.Span(shutOut))
	expect(t, "the busy queue runs again within a half-life", shutOut <= (halfLife+time.Hour).Seconds(), true)
	expectNear(t, "its share of the second week", group(t, in.measure(t, year+halfLife, year+2*halfLife).Queues, "root.busy").Share, 0.5, 0.02)
}

func TestWorkWaitsForItsBudgetToRenew(t *testing.T) {
	// Each job uses 40 core-hours. The second overdraws November, and the third waits for December.
	const budget, jobs = "budget: {period: month, hours: {vcore: 50}%s}", fullHeader +
		"a,q,ann,2026-11-01,10h,1,,4\nb,q,ann,2026-11-02,10h,1,,4\nc,q,ann,2026-11-03,10h,2,yes,2\nhuge,q,ann,2026-11-03,1,1,,5\n"
	for setting, blocker := range map[string]msg.Blocker{
		budget: msg.QueueBudget, "limits: [{users: [ann], " + budget + "}]": msg.UserBudget, "limits: [{groups: [ann], " + budget + "}]": msg.GroupBudget,
	} {
		r := texts{Config: queues("{name: q, " + fmt.Sprintf(setting, "") + "}"), Nodes: fourCores, Jobs: jobs}.run(t)
		expectNeverRan(t, r, map[string]msg.Blocker{"huge": msg.TooLarge})
		expect(t, "waits", fmt.Sprint(r.WaitedFor), fmt.Sprint([]report.Cause{{Blocker: blocker, Jobs: 1, Seconds: (28 * day).Seconds()}}))
		expect(t, "preemptions", r.Preemptions, 0)

		r = texts{Config: queues("{name: q, " + fmt.Sprintf(setting, ", spent: last") + "}"), Nodes: fourCores, Jobs: jobs}.run(t)
		expect(t, "wait on room that nobody wants", r.Wait.Max, 0)
	}
}

func TestReclaimEvensOutEqualQueues(t *testing.T) {
	// a has seven of eight cores for a day when b asks for as many.
	in := texts{Nodes: twoNodes, Jobs: fullHeader + "a,a,ann,0,24h,7,,1\nb,b,bob,60,24h,7,,1\n"}
	for reclaim, want := range map[string]struct {
		share       float64
		preemptions int
	}{"guarantee": {1. / 8, 0}, "share": {0.5, 3}} {
		in.Config = rootWith("queue.sort.policy: drf, preemption.reclaim: "+reclaim, "{name: a}, {name: b}")
		expect(t, reclaim+": share of b", group(t, in.measure(t, time.Hour, 23*time.Hour).Queues, "root.b").Share, want.share)
		r := in.run(t)
		expectNeverRan(t, r, map[string]msg.Blocker{})
		expect(t, reclaim+": preemptions", r.Preemptions, want.preemptions)
	}
}

// Every job fits the cluster that is left at the end, so all have to complete, and what
// was not lost has to be what the file asked for.
func TestEverythingAtOnceCompletesWithExactTotals(t *testing.T) {
	config := rootWith("queue.sort.policy: usage, application.sort.policy: usage, usage.halflife: 6h, preemption.reclaim: share", `
  {name: q0, properties: {weight: 2}, budget: {period: day, hours: {vcore: 20}}},
  {name: q1, resources: {guaranteed: {vcore: 4}}, budget: {period: day, hours: {vcore: 10}, spent: last}},
  {name: q2, limits: [{users: ["*"], maxresources: {vcore: 6}, budget: {period: week, hours: {vcore: 30}}}]}`)
	const nodes = "node,count,vcore,label:rack\na,2,4,a\nb,2,4,b\n"
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		jobs, want := "app,queue,user,submit,duration,runtime,count,gang,topology-required,vcore\n", 0
		for i := range 60 {
			duration, count, cores := 1+random.IntN(7200), 1+random.IntN(3), 1+random.IntN(2)
			gang := []string{"no,", "hard,", "hard,rack"}[random.IntN(3)]
			jobs += fmt.Sprintf("a%d,q%d,u%d,%d,%d,%d,%d,%s,%d\n", i, i%3, i%4, random.IntN(40000), duration, random.IntN(3)*duration, count, gang, cores)
			want += duration * count * cores
		}
		actions := "time,action,node,count\n50000,add,a,\n50000,add,b,\n50001,undrain,a b,\n"
		for range 10 {
			actions += fmt.Sprintf("%d,%s,%s,1\n", random.IntN(50000), []string{"add", "drain", "undrain", "remove"}[random.IntN(4)], []string{"a", "b", "a-1"}[random.IntN(3)])
		}
		r := texts{Config: config, Nodes: nodes, Jobs: jobs, Actions: actions}.run(t)
		total, _ := r.CoreSeconds.Float64()
		lost, _ := r.LostCoreSeconds.Float64()
		if r.Completed != 60 || math.Abs(total-lost-float64(want)) > 1e-6 {
			t.Fatalf("seed %d: want %d useful core-seconds\n%s\n%s\n%s", seed, want, jobs, actions, r)
		}
	}
}
