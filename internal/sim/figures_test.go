package sim

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

func expectNear(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s: got %v, want %v ± %v", what, got, want, within)
	}
}

func TestHoursOfEveryResource(t *testing.T) {
	r := texts{
		Config: queues("{name: lab, queues: [{name: x}, {name: y}]}"),
		Nodes:  "node,count,vcore,memory,gpu\nn,2,8,64Gi,4\n",
		Jobs: "app,queue,user,groups,submit,duration,count,memory,gpu\n" +
			"a,root.lab.x,ann,ml;staff;ml,0,3600,1,,4\nb,root.lab.y,bob,staff,0,3600,2,3Gi,1\n",
	}.run(t)
	for name, c := range map[string]struct {
		among []report.Group
		hours float64
	}{
		"root.lab.x": {r.Queues, 4}, "root.lab.y": {r.Queues, 2}, "root.lab": {r.Parents, 6},
		"ann": {r.Users, 4}, "ml": {r.Groups, 4}, "staff": {r.Groups, 6},
	} {
		expect(t, "GPU-hours of "+name, group(t, c.among, name).Hours["gpu"], c.hours)
	}
	expect(t, "byte-hours", r.Hours["memory"], 6<<30)
	expect(t, "core-seconds in the text", strings.Contains(r.String(), "core-seconds"), false)
}

func TestAVictimLosesTheTimeUntilItRunsAgain(t *testing.T) {
	r := texts{
		Config: queues("{name: x, resources: {guaranteed: {vcore: 4}}}, {name: y}"),
		Nodes:  fourCores, Jobs: fullHeader + "victim,y,ann,0,3600,1,,4\nowner,x,bob,3000,86400,1,,4\n",
	}.run(t)
	victim := group(t, r.Queues, "root.y")
	expect(t, "wait", victim.Wait.Max, 0)
	expect(t, "time lost", victim.LostSeconds, 3030+86400)
	expect(t, "hours lost", victim.LostHours["vcore"], 4*3030.0/3600)
	expect(t, "slowdown", victim.Slowdown, (3030.0+86400+3600)/3600)
	expectText(t, r.String(), "Evictions made jobs end 1d00h later")
}

func TestWindowCountsArrivalsAndClipsHours(t *testing.T) {
	// The jobs run one after another, for 100 s each.
	w := texts{Nodes: fourCores, Jobs: fullHeader + "a,x,ann,0,100,1,,4\nb,y,bob,60,100,1,,4\nc,z,cat,150,100,1,,4\n"}.load(t)
	r := study(t, w, Study{Window: workload.Window{From: 50 * time.Second, Until: 150 * time.Second}}).Runs[0]
	expect(t, "jobs", r.Jobs, 1)
	expect(t, "mean wait", r.Wait.Mean, 40)
	expect(t, "seconds", r.Seconds, 100)
	expect(t, "core-seconds", r.CoreSeconds, "400")
	expect(t, "share of what came before", group(t, r.Queues, "root.x").Share, 0.5)
	expect(t, "queues", len(r.Queues), 2)
	expect(t, "longest waits", len(r.LongestWaits), 1)

	_, err := Study{Window: workload.Window{From: time.Hour, Until: 2 * time.Hour}}.Run(t.Context(), w)
	expectText(t, fmt.Sprint(err), "the run lasts from 0 until 300")
}

func TestEntitlements(t *testing.T) {
	const byWeight = "{name: p, properties: {queue.sort.policy: drf}, "
	for children, want := range map[string][3]float64{
		"{name: p, queues: [{name: a}, {name: b}, {name: c}, {name: idle}]}":                                                                    {1. / 3, 1. / 3, 1. / 3},
		byWeight + "queues: [{name: a, properties: {weight: 6}}, {name: b, properties: {weight: 3}}, {name: c}]}":                               {0.6, 0.3, 0.1},
		byWeight + "queues: [{name: a, properties: {weight: 6}, resources: {max: {vcore: 2}}}, {name: b, properties: {weight: 3}}, {name: c}]}": {0.2, 0.6, 0.2},
		"{name: p, queues: [{name: a, resources: {guaranteed: {vcore: 8}}}, {name: b}, {name: c}]}":                                             {0.8, 0.1, 0.1},
		"{name: p, queues: [{name: a, resources: {guaranteed: {vcore: 3}}}, {name: b, resources: {guaranteed: {vcore: 1}}}, " +
			"{name: c, resources: {guaranteed: {vcore: 1}}}]}": {0.6, 0.2, 0.2},
		"{name: p, resources: {max: {vcore: 3}}, queues: [{name: a}, {name: b}, {name: c}]}": {0.1, 0.1, 0.1},
	} {
		r := texts{
			Config: queues(children), Nodes: "node,vcore\nn,10\n",
			Jobs: fullHeader + "a,root.p.a,u,0,1,1,,1\nb,root.p.b,u,0,1,1,,1\nc,root.p.c,u,0,1,1,,1\nd,typo,u,0,1,1,,1\n",
		}.run(t)
		for i, name := range []string{"root.p.a", "root.p.b", "root.p.c"} {
			expectNear(t, children+": "+name, *group(t, r.Queues, name).Entitlement, want[i], 1e-9)
		}
		expect(t, "a queue that does not exist", group(t, r.Queues, "root.typo").Entitlement, nil)
	}
}

func TestWhatAJobMostlyWaitedFor(t *testing.T) {
	// late is suspended for a while, and then waits for the node until second 10,000.
	for resumed, want := range map[int]msg.Blocker{2000: msg.NodeRoom, 8000: msg.Suspended} {
		jobs := fullHeader + "first,q,ann,0,10000,1,,4\nlate,q,bob,1,10,1,,4\n"
		for i := range 50 { // instants at which to look
			jobs += fmt.Sprintf("tick%d,q,cat,%d,0,1,,5\n", i, 200*i)
		}
		r := texts{Nodes: fourCores, Jobs: jobs, Actions: fmt.Sprintf("time,action,app\n0,suspend,late\n%d,resume,late\n", resumed)}.run(t)
		expect(t, "causes", fmt.Sprint(r.WaitedFor), fmt.Sprint([]report.Cause{{Blocker: want, Jobs: 1, Seconds: 9999}}))
		expect(t, "longest", r.LongestWaits[0].App, "late")
		expectText(t, r.LongestWaits[0].Reason, map[msg.Blocker]string{msg.NodeRoom: "no schedulable node has room", msg.Suspended: "is suspended"}[want])
	}
}

func TestRecordedWaitsSizesAndCurves(t *testing.T) {
	r := texts{Nodes: fourCores, Jobs: "app,queue,submit,start,duration,count,vcore\na,x,0,30,60,1,3\nb,y,0,90,60,4,500m\nc,y,0,,0,1,1\n"}.run(t)
	expect(t, "recorded", *r.RecordedWait, report.Waits{Mean: 60, P50: 30, P90: 90, P99: 90, Max: 90})
	var sizes []float64
	for _, bin := range r.WaitsBySize["vcore"] {
		sizes = append(sizes, bin.UpTo)
	}
	expect(t, "sizes", fmt.Sprint(sizes), "[1 2 4]")
	// A step is one second: a and half of b run for the first 60, and the other half for the rest.
	curves := r.Timeline
	for step, want := range map[int][4]float64{0: {1, 0.25, 2, 2}, 59: {1, 0.25, 2, 1}, 60: {0.25, 0.25, 0, 1}, 119: {0.25, 0.25, 0, 0}} {
		expect(t, fmt.Sprint("step ", step), [4]float64{curves.Utilisation["vcore"][step], curves.Shares["root.y"][step], curves.Backlog[step], curves.Recorded[step]}, want)
	}
}

func TestARowForEachJob(t *testing.T) {
	var out strings.Builder
	w := texts{
		Nodes: twoNodes,
		Jobs: "app,queue,user,submit,start,duration,count,gang,vcore\n" +
			"1001,q,ann,2026-05-01 08:00,2026-05-01 08:05,60,2,yes,4\n\"=cmd|\"\"x\"\",1\",q,bob,2026-05-01 08:00:10,,60,1,,4\nhuge,q,@cy,2026-05-01 08:00:20,,1,1,,5\n",
		Actions: "time,action,node\n70,remove,n-1\n",
	}.load(t)
	study(t, w, Study{Window: workload.Always, Jobs: &out})
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join(row, ";"))
	}
	if diff := cmp.Diff([]string{
		"app;line;queue;user;groups;count;size;submit;start;end;wait;recorded_wait;time_lost;evictions;waited_for;outcome;nodes",
		"1001;2;root.q;ann;;2;4 vcore;2026-05-01 08:00:00;2026-05-01 08:00:00;2026-05-01 08:01:00;0;300;0;0;;completed;n-1 n-2",
		`'=cmd|"x",1;3;root.q;bob;;1;4 vcore;2026-05-01 08:00:10;2026-05-01 08:01:00;2026-05-01 08:02:10;50;;10;1;node-room;completed;n-2`,
		"huge;4;root.q;'@cy;;1;5 vcore;2026-05-01 08:00:20;;;;;;0;larger-than-any-node;larger-than-any-node;",
	}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestScaleShowsWaitsAgainstSize(t *testing.T) {
	jobs := fullHeader
	for i := range 12 {
		jobs += fmt.Sprintf("j%d,q,ann,0,100,1,,4\n", i)
	}
	scale, err := ParseScale("n=0..6:2")
	if err != nil {
		t.Fatal(err)
	}
	var rows strings.Builder
	progress := &Progress{}
	c := study(t, texts{Nodes: twoNodes, Jobs: jobs}.load(t), Study{Window: workload.Always, Scale: scale, Jobs: &rows, Progress: progress})
	var got []string
	for _, run := range c.Runs {
		got = append(got, fmt.Sprint(run.Name, " ", run.Nodes, run.Completed, run.Wait.Max))
	}
	expect(t, "runs", strings.Join(got, "; "), "n=0 0 0 0; n=2 2 12 500; n=4 4 12 200; n=6 6 12 100")
	expectText(t, c.String(), "n=0: 12 jobs never ran")
	expect(t, "progress", [2]int64{progress.RunsDone.Load(), progress.JobsDone.Load()}, [2]int64{4, 48})
	lines := strings.Split(strings.TrimSpace(rows.String()), "\n")[1:]
	expect(t, "rows, in the order of the runs", len(lines) == 48 && slices.IsSortedFunc(lines, func(a, b string) int { return strings.Compare(a[:5], b[:5]) }), true)
}

func TestScaleSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"gpu=2..5": "{gpu [2 3 4 5]}", "a=b=1..10:4": "{a=b [1 5 9 10]}", "n=10..70": "{n [10 15 20 25 30 35 40 45 50 55 60 65 70]}",
		"gpu=4": "such as gpu=4..16", "gpu=8..4": "must rise", "gpu=1..9:0": "limit of 200", "gpu=1..999:1": "limit of 200", "n=1..2000000": "1000000 nodes",
	} {
		scale, err := ParseScale(text)
		expectText(t, fmt.Sprint(scale, err), want)
	}
}
