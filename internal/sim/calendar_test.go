package sim

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/replay"
	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

const twoNodes = "node,count,vcore\nn,2,4\n"

func expectWaits(t *testing.T, r *report.Report, want map[string]float64) {
	t.Helper()
	for user, wait := range want {
		expect(t, "wait of "+user, group(t, r.Users, user).Wait.Max, wait)
	}
}

func TestOverlappingSmallJobsDoNotStarveAGang(t *testing.T) {
	for _, queue := range []string{"x", "y"} {
		jobs := fullHeader + "gang,x,ann,30,100,2,yes,4\n"
		for i := range 12 {
			jobs += fmt.Sprintf("small%d,%s,bob,%d,2000,1,no,1\n", i, queue, 1500*i)
		}
		r := texts{Nodes: twoNodes, Jobs: jobs}.run(t)
		expectNeverRan(t, r, map[string]msg.Blocker{})
		expectWaits(t, r, map[string]float64{"ann": 1970}) // until the job that was there ends
	}
}

func TestOnlyWorkThatEndsInTimePassesAGang(t *testing.T) {
	r := texts{Nodes: twoNodes, Jobs: timedHeader +
		"first,x,ann,0,200,240,1,no,4\n" +
		"gang,x,bob,10,70,90,2,yes,4\n" +
		"short,y,cat,20,15,40,1,no,1\n" +
		"long,y,dan,30,900,1000,1,no,1\n",
	}.run(t)
	expectWaits(t, r, map[string]float64{"ann": 0, "bob": 190, "cat": 0, "dan": 240})
	expect(t, "preemptions", r.Preemptions, 0)
}

func TestWorkThatRunsOutOfTimeIsNotResubmitted(t *testing.T) {
	for _, gang := range []string{"no", "hard", "soft"} {
		// Were it resubmitted, the steady work would keep it from ever being given up.
		jobs := timedHeader + "slow,q,ann,0,5000,,2," + gang + ",1\ngreedy,q,ann,0,10,3601,1," + gang + ",1\n"
		for i := range 20 {
			jobs += fmt.Sprintf("steady%d,q,bob,%d,3600,,1,no,1\n", i, 2000*i)
		}
		r := texts{Config: queues("{name: q, properties: {runtime.max: 1h}}"), Nodes: twoNodes, Jobs: jobs}.run(t)
		expectNeverRan(t, r, map[string]msg.Blocker{"slow": replay.Outlived, "greedy": replay.Rejected})
		expectText(t, r.String(), "outliving the runtime.max of queue root.q")
		expect(t, gang+": lost", r.LostCoreSeconds, "7202")
		expect(t, gang+": preemptions", r.Preemptions, 1)
	}
}

func TestWorkOutlivesItsRunTimeOnlyInNobodysWay(t *testing.T) {
	const liar = timedHeader + "liar,q,ann,0,5000,100,2,yes,4\n"
	expectNeverRan(t, texts{Nodes: twoNodes, Jobs: liar}.run(t), map[string]msg.Blocker{})

	r := texts{Nodes: twoNodes, Jobs: liar + "next,q,bob,10,10,10,1,no,4\n"}.run(t)
	expectNeverRan(t, r, map[string]msg.Blocker{"liar": replay.Outlived})
	expectText(t, r.String(), "outliving its declared run time")
	expectWaits(t, r, map[string]float64{"bob": 91})
}

func TestRunEndsInFewStepsWhileGangsWaitForYears(t *testing.T) {
	jobs := fullHeader + "endless,q,ann,0,1e9,1,no,1\npatient,q,bob,1,10,2,hard,4\n"
	want := map[string]msg.Blocker{}
	for i := range 50 {
		jobs += fmt.Sprintf("wide%d,q,cat,2,10,3,hard,4\n", i)
		want[fmt.Sprint("wide", i)] = msg.NodeRoom
	}
	w, steps := texts{Nodes: twoNodes, Jobs: jobs}.load(t), 0
	outcome, err := replay.Run(t.Context(), w, replay.Options{QueueFile: w.QueueFiles[0], Window: workload.Always, Progress: func(int) { steps++ }})
	if err != nil {
		t.Fatal(err)
	}
	r, err := report.New(outcome)
	if err != nil {
		t.Fatal(err)
	}
	expectNeverRan(t, r, want)
	expect(t, "causes", strings.Count(r.String(), "could ever hold"), 50)
	expectWaits(t, r, map[string]float64{"bob": 1e9 - 1})
	if steps > 200 {
		t.Errorf("the run took %d steps", steps)
	}
}
