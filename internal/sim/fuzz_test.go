package sim

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/allot-scheduler/allot/internal/sim/page"
	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

const (
	fuzzNodes = "node,count,vcore,memory,gpu,label:rack\ncpu,2,8,32Gi,0,a\ngpu,1,8,32Gi,2,b\n"
	fuzzJobs  = `app,queue,user,groups,submit,duration,runtime,count,gang,topology-required,priority,vcore,gpu
a,x,ann,lab;ml,0,01:30:00,2h,3,no,,0,4,0
b,y,bob,,10,100,,2,soft,rack,1,6,
a,x,ann,lab;ml,20,1.5,-1,1,no,,0,500m,2
`
)

func FuzzJobs(f *testing.F) {
	f.Add(fuzzJobs)
	f.Add("Jobs of May\napp;queue;submit;start;duration;memory\na;q;01.11.2026 14:30;2026-11-01 14:31;1,5;1.5Gi\nTotal;;;;2;\n")
	f.Fuzz(func(t *testing.T, jobs string) {
		expectRefusalOrWholeRun(t, simtest.Texts{Nodes: fuzzNodes, Jobs: jobs})
	})
}

func FuzzSacct(f *testing.F) {
	f.Add(`JobID|JobName|User|Account|Submit|Eligible|Start|Elapsed|Timelimit|AllocTRES|State
7|a|b|ann|physics|2026-03-01T08:00:00|Unknown|2026-03-01T08:10:00|1-02:00:00|UNLIMITED|cpu=16,gres/gpu:a100=2,mem=1.5G,node=2|COMPLETED
7.0|step||physics|2026-03-01T08:10:00|None|None|10:20||cpu=1|RUNNING
8_1|c|bob|bio|2026-03-01T09:00:00|2026-03-01T09:30:00|2026-03-01T09:30:05|10:20|10:00|cpu=1,mem=4000M|TIMEOUT
`)
	f.Add("JobIDRaw,Submit,Start,End,TimelimitRaw,NNodes,NCPUS,ReqMem,AllocGRES\n1,1514764801,2018-01-01T00:01:00,2018-01-01T00:03:00,60,1,8,4Gc,gpu:2\n")
	f.Fuzz(func(t *testing.T, export string) {
		expectRefusalOrWholeRun(t, simtest.Texts{Nodes: fuzzNodes, Jobs: export})
	})
}

func FuzzSWF(f *testing.F) {
	f.Add(`; MaxNodes: 2
; MaxProcs: 4
; UnixStartTime: 1000000000
1 0 30 10 4 -1 -1 -1 60 -1 1 7 2 -1 -1 -1 -1 -1
2 5 -1 20 -1 -1 -1 3 -1 -1 1 8 2 -1 1 -1 1 0
`)
	f.Fuzz(func(t *testing.T, log string) { expectRefusalOrWholeRun(t, simtest.Texts{Log: log}) })
}

func FuzzNodesAndActions(f *testing.F) {
	f.Add(fuzzNodes, `time,action,app,queue,id,node,count,from,until,vcore
5,suspend,a,,,,,,,
15,resume,a,,,,,,,
20,reserve,,default,r,gpu,,30,90,2
25,reserve,,,m,cpu-1,,60,2h,
30,add,,,,cpu,2,,,
40,drain,,,,cpu-2 gpu,,,,
50,remove,,,,cpu,1,,,
60,undrain,,,,gpu,,,,
70,unreserve,,,r,,,,,1
`)
	f.Fuzz(func(t *testing.T, nodes, actions string) {
		expectRefusalOrWholeRun(t, simtest.Texts{Nodes: nodes, Jobs: fuzzJobs, Actions: actions})
	})
}

// expectRefusalOrWholeRun accepts an error that is safe to print. Otherwise the run must
// end with balanced books, account for every job, and give each form of report.
func expectRefusalOrWholeRun(t *testing.T, in simtest.Texts) {
	w, err := in.Load()
	if err != nil {
		expectPrintable(t, err.Error())
		return
	}
	// Larger runs are sound too, but would leave the fuzzer few tries.
	if len(w.Nodes) > 100 || slices.ContainsFunc(w.Jobs, func(j *workload.Job) bool { return j.Count > 100 || j.Duration > 1000*time.Hour }) {
		return
	}
	var rows strings.Builder
	comparison, err := Study{Window: workload.Always, Jobs: &rows}.Run(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	r := comparison.Runs[0].Report
	expect(t, "jobs accounted for", r.Completed+len(r.NeverRan), len(w.Jobs))
	expectPrintable(t, r.String())
	if written, err := csv.NewReader(strings.NewReader(rows.String())).ReadAll(); err != nil || len(written) != 1+len(w.Jobs) {
		t.Errorf("%v in the rows\n%s", err, &rows)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Error(err)
	}
	if err := page.Write(io.Discard, "fuzz", comparison); err != nil {
		t.Error(err)
	}
}

func expectPrintable(t *testing.T, text string) {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		t.Errorf("a control character in %q", text)
	}
}

func FuzzParseScale(f *testing.F) {
	f.Add("gpu=4..16")
	f.Add("a=b=0..1000:7")
	f.Fuzz(func(t *testing.T, text string) {
		scale, err := ParseScale(text)
		if n := len(scale.Counts); err == nil && (n < 2 || n > maxSizes || !slices.IsSorted(scale.Counts) || scale.Counts[n-2] == scale.Counts[n-1]) {
			t.Errorf("got the counts %v", scale.Counts)
		}
	})
}
