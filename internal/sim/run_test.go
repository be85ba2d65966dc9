package sim

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/replay"
	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectText(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

func group(t *testing.T, groups []report.Group, name string) report.Group {
	t.Helper()
	for _, g := range groups {
		if g.Name == name {
			return g
		}
	}
	t.Fatalf("no %s in %v", name, groups)
	return report.Group{}
}

func expectNeverRan(t *testing.T, r *report.Report, want map[string]msg.Blocker) {
	t.Helper()
	got := map[string]msg.Blocker{}
	for _, j := range r.NeverRan {
		got[j.App] = j.Blocker
	}
	if !cmp.Equal(got, want) || r.Completed != r.Jobs-len(want) {
		t.Fatalf("want these not to run: %v\n%s", want, r)
	}
}

var queues = simtest.Queues

type texts simtest.Texts

func (in texts) load(t testing.TB) *workload.Workload {
	t.Helper()
	return simtest.Texts(in).MustLoad(t)
}

func (in texts) run(t *testing.T) *report.Report {
	t.Helper()
	return run(t, in.load(t), 1)
}

func run(t testing.TB, w *workload.Workload, seed uint64) *report.Report {
	t.Helper()
	return study(t, w, Study{Seed: seed, Window: workload.Always}).Runs[0].Report
}

func study(t testing.TB, w *workload.Workload, s Study) *report.Comparison {
	t.Helper()
	comparison, err := s.Run(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	return comparison
}

const (
	fourCores   = "node,vcore\nn,4\n"
	fullHeader  = "app,queue,user,submit,duration,count,gang,vcore\n"
	timedHeader = "app,queue,user,submit,duration,runtime,count,gang,vcore\n"
)

func TestFiguresOfAPlainRun(t *testing.T) {
	// a runs from 100 to 110. b's two tasks follow, one at a time, and c takes no time.
	r := texts{Nodes: fourCores, Jobs: fullHeader + "a,x,ann,100,10,2,,2\nb,y,bob,101,4.5,2,,2500m\nc,y,bob,119,0,1,,4\n"}.run(t)
	expect(t, "completed", r.Completed, 3)
	expect(t, "seconds", r.Seconds, 19)
	expect(t, "core-seconds", r.CoreSeconds, "62.5")
	expect(t, "utilisation", r.Utilisation["vcore"], 62.5/76)
	expect(t, "share of x", group(t, r.Queues, "root.x").Share, 40.0/76)
	expect(t, "waits of bob", group(t, r.Users, "bob").Wait, report.Waits{Mean: 6.75, P90: 13.5, P99: 13.5, Max: 13.5})
	expect(t, "slowdown of bob", group(t, r.Users, "bob").Slowdown, (1.8+1)/2)
	expectText(t, r.String(), "They waited 4.5s on average and 14s at most; 90% started within 14s. Mean slowdown: 1.3.")
}

func TestRowsWithOneAppShareASlot(t *testing.T) {
	r := texts{
		Config: queues("{name: q, maxapplications: 1}"),
		Nodes:  fourCores,
		Jobs:   fullHeader + "a,q,ann,0,10,1,,1\nb,q,bob,1,10,1,,1\na,q,ann,2,10,1,,1\na,q,ann,500,10,2,yes,1\na,q,ann,600,10,1,,1\n",
	}.run(t)
	expect(t, "completed", r.Completed, 5)
	expect(t, "wait of a", group(t, r.Users, "ann").Wait.Max, 0)
	expect(t, "wait of b", group(t, r.Users, "bob").Wait.Max, 11)
}

func TestJobsThatCanNeverRun(t *testing.T) {
	r := texts{
		Config: queues("{name: q, limits: [{users: [bob], maxresources: {vcore: 1}}]}, {name: small, resources: {max: {vcore: 1}}}"),
		Nodes:  "node,count,vcore\nn,2,4\n",
		Jobs: fullHeader + "huge,q,ann,0,1,1,,5\nover,small,ann,0,1,1,,2\nlimited,q,bob,0,1,1,,2\nlost,typo,ann,0,1,1,,1\n" +
			"wide,q,ann,0,1,3,hard,3\nfine,q,ann,0,1,1,,1\nlate,q,ann,90000,1,2,hard,4\n",
	}.run(t)
	expectNeverRan(t, r, map[string]msg.Blocker{
		"huge": msg.TooLarge, "over": msg.QueueMax, "limited": msg.UserLimit, "lost": replay.Rejected, "wide": msg.NodeRoom,
	})
	expectText(t, r.String(), "its gang of 3 needs 9 vcore at once, more than the nodes")
	expect(t, "core-seconds", r.CoreSeconds, "9")
}

func TestPlacementDecidesTheQueue(t *testing.T) {
	r := texts{
		Config: `partitions: [{name: p, placementrules: [{name: user, create: true}], queues: [{name: root, submitacl: "*"}]}]`,
		Nodes:  fourCores, Jobs: fullHeader + "a,q,ann,0,10,1,,1\n",
	}.run(t)
	expect(t, "completed in root.ann", group(t, r.Queues, "root.ann").Completed, 1)
}

func TestHardGangWaitsAndSoftGangFallsApart(t *testing.T) {
	for style, seconds := range map[string]float64{"hard": 100010, "soft": 100000} {
		r := texts{Nodes: fourCores, Jobs: fullHeader + "long,q,ann,0,100000,1,,3\ngang,q,bob,1,10,2," + style + ",1\n"}.run(t)
		expect(t, style+" completed", r.Completed, 2)
		expect(t, style+" seconds", r.Seconds, seconds)
		expect(t, style+" core-seconds", r.CoreSeconds, "300020")
		expect(t, style+" placeholders", r.PlaceholderCoreSeconds, "0")
	}
}

func TestGangRowsOfOneAppStartTogether(t *testing.T) {
	r := texts{Nodes: fourCores, Jobs: fullHeader + "first,q,ann,0,50,1,,2\nspark,q,bob,1,20,1,yes,1\nspark,q,bob,1,10,3,yes,1\n"}.run(t)
	expect(t, "waits", group(t, r.Users, "bob").Wait, report.Waits{Mean: 49, P50: 49, P90: 49, P99: 49, Max: 49})
	expect(t, "seconds", r.Seconds, 70)
}

func TestPreemptedWorkIsLostAndRunsAgain(t *testing.T) {
	// At 40, after the preemption delay, urgent takes one core from batch.
	for gang, want := range map[string]struct{ lost, total string }{"no": {"40", "450"}, "yes": {"160", "570"}} {
		r := texts{
			Config: queues("{name: batch}, {name: urgent, resources: {guaranteed: {vcore: 2}}}"),
			Nodes:  fourCores,
			Jobs:   fullHeader + "b,batch,ann,0,100,4," + gang + ",1\nu,urgent,bob,10,10,1,,1\n",
		}.run(t)
		expect(t, "completed", r.Completed, 2)
		expect(t, "preemptions", r.Preemptions, 1)
		expect(t, "lost", r.LostCoreSeconds.String(), want.lost)
		expect(t, "core-seconds", r.CoreSeconds.String(), want.total)
		expect(t, "wait of urgent", group(t, r.Users, "bob").Wait.Max, 30)
	}
}

func TestGangsThatPreemptEachOtherBothFinish(t *testing.T) {
	r := texts{
		Config: queues("{name: a, resources: {guaranteed: {vcore: 2}}}, {name: b, resources: {guaranteed: {vcore: 2}}}"),
		Nodes:  fourCores,
		Jobs:   fullHeader + "a,a,ann,0,1000,3,yes,1\nb,b,bob,1,1000,3,yes,1\n",
	}.run(t)
	expectNeverRan(t, r, map[string]msg.Blocker{})
}

func TestWithheldGuaranteeAndDeclaredReservation(t *testing.T) {
	for name, config := range map[string]string{
		"withhold": queues("{name: a}, {name: b, resources: {guaranteed: {vcore: 2}}, properties: {guarantee.policy: withhold}}"),
		"reservation": `partitions: [{name: default, reservations: [{id: r, node: n, queue: root.b, resources: {vcore: 2}}],
  queues: [{name: root, submitacl: "*", queues: [{name: a}, {name: b}]}]}]`,
	} {
		r := texts{Config: config, Nodes: fourCores, Jobs: fullHeader + "a,a,ann,0,100,4,,1\nb,b,bob,10,10,2,,1\n"}.run(t)
		expect(t, name+": wait of b", group(t, r.Users, "bob").Wait.Max, 0)
		expect(t, name+": wait of a", group(t, r.Users, "ann").Wait.Max, 100)
	}
}

func TestActions(t *testing.T) {
	r := texts{
		Config: queues("{name: a}, {name: b}, {name: c}, {name: d}"),
		Nodes:  fourCores,
		Jobs:   fullHeader + "a,a,ann,10,1,1,,1\nb,b,bob,10,1,1,,1\nc,c,cat,10,1,1,,3\nd,d,dan,10,1,1,,1\n",
		Actions: "time,action,app,queue,id,node,vcore\n" +
			"0,suspend,a,,,,\n20,resume,a,,,,\n" +
			"0,suspend,,b,,,\n5000,resume,,root.b,,,\n" +
			"0,reserve,,a,r,n,3\n40,unreserve,,,r,,1\n50,unreserve,,,r,,\n" +
			"1,reserve,,b,more,n,2\n0,suspend,d,,,,\n",
	}.run(t)
	for user, wait := range map[string]float64{"ann": 10, "bob": 4990, "cat": 40} {
		expect(t, "wait of "+user, group(t, r.Users, user).Wait.Max, wait)
	}
	expectNeverRan(t, r, map[string]msg.Blocker{"d": msg.Suspended})
	expectText(t, strings.Join(r.Notes, "\n"), "the reserve on line 9 of the actions was refused")
}

func TestSeedDecidesRandomOrder(t *testing.T) {
	jobs := fullHeader
	for i := range 10 {
		jobs += fmt.Sprintf("a%d,q,u%d,0,10,1,,4\n", i, i)
	}
	w := texts{Config: queues("{name: q, properties: {application.sort.policy: random}}"), Nodes: fourCores, Jobs: jobs}.load(t)
	first := run(t, w, 1).String()
	expect(t, "same seed, same report", run(t, w, 1).String() == first, true)
	expect(t, "other seed, same report", run(t, w, 2).String() == first, false)
}

// All jobs but two gangs fit the empty cluster, so they have to complete, and what was
// not lost has to be what the file asked for.
func TestRandomWorkloadsCompleteWithExactTotals(t *testing.T) {
	config := queues(`{name: q0, resources: {guaranteed: {vcore: 5}}}, {name: q1, resources: {guaranteed: {vcore: 5}}, maxapplications: 2},
  {name: q2, limits: [{users: ["*"], maxresources: {vcore: 9}}]}`)
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		jobs, want := timedHeader, 0
		for range 25 {
			app, duration, count, cores := random.IntN(15), random.IntN(4)*random.IntN(700), 1+random.IntN(3), 1+random.IntN(3)
			gang := []string{"no", "hard", "soft"}[random.IntN(3)]
			submit := random.IntN(100)*25 + strings.Count(jobs, "\n") // no two alike, or gangs would merge
			runtime := random.IntN(3) * duration
			jobs += fmt.Sprintf("a%d,q%d,u%d,%d,%d,%d,%d,%s,%d\n", app, app%3, app%2, submit, duration, runtime, count, gang, cores)
			want += duration * count * cores
		}
		jobs += fmt.Sprintf("wide,q%d,u0,%d,1,,4,hard,3\nlimited,q2,u1,%d,1,,10,hard,1\n", seed%2, random.IntN(2500), random.IntN(2500))
		r := texts{Config: config, Nodes: "node,count,vcore\nn,3,4\n", Jobs: jobs}.run(t)
		total, _ := strconv.Atoi(r.CoreSeconds.String())
		lost, _ := strconv.Atoi(r.LostCoreSeconds.String())
		if r.Completed != 25 || r.PlaceholderCoreSeconds != "0" || total-lost != want {
			t.Fatalf("seed %d: want %d useful core-seconds\n%s\n%s", seed, want, jobs, r)
		}
	}
}

func TestExample(t *testing.T) {
	w, err := workload.Load(workload.Example())
	if err != nil {
		t.Fatal(err)
	}
	r := run(t, w, 1)
	expectNeverRan(t, r, map[string]msg.Blocker{"genome-all": msg.GroupLimit})
	if r.Preemptions == 0 || r.Wait.Max == 0 || len(r.Notes) > 0 {
		t.Errorf("want contention and no notes:\n%s", r)
	}

	ctx, cancel := context.WithCancel(t.Context())
	_, err = replay.Run(ctx, w, replay.Options{QueueFile: w.QueueFiles[0], Progress: func(int) { cancel() }})
	expect(t, "cancelled", errors.Is(err, context.Canceled), true)
}
