package workload_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

type texts = simtest.Texts

// listed writes a line for each job, with all that a run reads of it.
func listed(w *workload.Workload) (lines []string) {
	for _, j := range w.Jobs {
		line := fmt.Sprintf("%s %s %s%v at %s: %d × %s for %s", j.App, w.QueueFor(j, w.QueueFiles[0]), j.User, j.Groups, w.Format(j.Submit), j.Count, w.Names.Format(j.Size), j.Duration)
		if j.Runtime > 0 {
			line += fmt.Sprint(" of ", j.Runtime)
		}
		if j.Gang != workload.NoGang {
			line += ", a gang"
		}
		if j.RecordedWait != workload.Unknown {
			line += fmt.Sprint(", waited ", j.RecordedWait)
		}
		lines = append(lines, line)
	}
	return lines
}

func expectJobs(t *testing.T, w *workload.Workload, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, listed(w)); diff != "" {
		t.Error(diff)
	}
}

// expectNotes takes a part of each note, in order.
func expectNotes(t *testing.T, w *workload.Workload, parts ...string) {
	t.Helper()
	if !cmp.Equal(w.Notes, parts, cmp.Comparer(func(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) })) {
		t.Errorf("got the notes %q, want %q", w.Notes, parts)
	}
}

const (
	fourCores = "node,vcore\nn,4\n"
	header    = "app,queue,submit,duration,vcore\n"
	oneJob    = header + "a,q,0,10,1\n"
	smallLog  = `; MaxNodes: 2
; MaxProcs: 4
1 0 -1 10  4 -1 -1 -1 -1 -1 1 7 2 -1 -1 -1 -1 -1
2 5 -1 20 -1 -1 -1  3 -1 -1 1 8 2 -1  1 -1 -1 -1
2 5 -1 12  3 -1 -1  3 -1 -1 2 8 2 -1  1 -1 -1 -1
3 6 -1 -1  2 -1 -1 -1 -1 -1 5 8 2 -1 -1 -1 -1 -1
`
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func TestBadInputNamesCauseAndPlace(t *testing.T) {
	jobs := func(text string) texts { return texts{Nodes: fourCores, Jobs: text} }
	actions := func(rows string) texts {
		return texts{Nodes: fourCores, Jobs: oneJob, Actions: "time,action,app,queue,id,node,vcore\n" + rows}
	}
	packed := gzipped(smallLog)
	for want, in := range map[string]texts{
		"--jobs is missing":                                                          {Nodes: fourCores},
		"--nodes is missing":                                                         {Jobs: oneJob},
		"jobs.csv: the file is empty":                                                jobs("\n"),
		"jobs.csv: the file has no jobs":                                             jobs(header),
		`jobs.csv: line 1: no column "app"`:                                          jobs("name;queue;submit;duration\n"),
		`line 1: the header has the column "vcore" twice`:                            jobs("app,queue,submit,duration,vcore,VCORE\n"),
		"line 2: 4 fields, but the header has 5":                                     jobs(header + "a,q,0,1\n"),
		"line 2: 6 fields, but the header has 5":                                     jobs(header + "a,q,0,1,5,1\n"),
		`line 2: field 5 holds "1", but has no name`:                                 jobs("app,queue,submit,duration,\na,q,0,1,1\n"),
		`line 2: submit "-1" is not a number of seconds`:                             jobs(header + "a,q,-1,1,1\n"),
		`line 2: duration "5 parsecs" is not a number of seconds`:                    jobs(header + "a,q,0,5 parsecs,1\n"),
		`line 2: duration "1:30" may be hours and minutes`:                           jobs(header + "a,q,0,1:30,1\n"),
		`line 2: submit "01/02/2026 10:00" does not say which`:                       jobs(header + "a,q,01/02/2026 10:00,1,1\n"),
		`line 2: submit "2026-02-30" is not a date`:                                  jobs(header + "a,q,2026-02-30,1,1\n"),
		`line 3: submit "2026-01-02" is not in the form`:                             jobs(oneJob + "b,q,2026-01-02,1,1\n"),
		`line 2: duration "1,500" may have a thousands separator`:                    jobs(header + "a,q,0,\"1,500\",1\n"),
		`line 2: duration "1.500" may have a thousands separator`:                    jobs("app;queue;submit;duration;vcore\na;q;0;1.500;1\n"),
		`line 4: extraneous or missing "`:                                            jobs("Title\n" + oneJob + "\"b,q,0,1,1\n"),
		"line 1: lines must end in LF or CRLF":                                       jobs(strings.ReplaceAll(oneJob, "\n", "\r")),
		"this is a workbook":                                                         jobs("PK\x03\x04\x14\x00"),
		"line 1 is longer than the limit":                                            jobs(strings.Repeat("a", 2<<20)),
		`a column "cpus" and the nodes one named "vcore"`:                            jobs("app,queue,submit,duration,cpus\na,q,0,1,1\n"),
		`a column "gpu" and the nodes one named "nvidia.com/gpu"`:                    {Nodes: "node,vcore,nvidia.com/gpu\nn,1,1\n", Jobs: "app,queue,submit,duration,vcore,gpu\na,q,0,1,1,1\n"},
		"they have vcore, and no fpga":                                               jobs("app,queue,submit,duration,fpga\na,q,0,1,1\n"),
		`"0.5" is not a whole number`:                                                {Nodes: "node,gpu\nn,1\n", Jobs: "app,queue,submit,duration,gpu\na,q,0,1,0.5\n"},
		`nodes.csv: line 2: column "disk" is read as a resource`:                     {Nodes: "node,vcore,disk\nn,1,2TB\n", Jobs: oneJob},
		"nodes.csv: the file has no nodes":                                           {Nodes: "node,vcore\n", Jobs: oneJob},
		`line 2: no node has the label "rack"`:                                       jobs("app,queue,submit,duration,vcore,gang,topology-required\na,q,0,1,1,yes,rack\n"),
		"line 2: a topology applies to gangs only":                                   {Nodes: "node,vcore,label:rack\nn,1,a\n", Jobs: "app,queue,submit,duration,vcore,topology-required\na,q,0,1,1,rack\n"},
		`actions.csv: line 2: there is no node or row of nodes named "m"`:            actions("0,drain,,,,m,\n"),
		"actions.csv: line 2: 2026-01-01 00:00:00 is a date, but the jobs have none": actions("2026-01-01,drain,,,,n,\n"),
		"export again with --parsable2":                                              jobs("       JobID    Account\n------------ ---------- \n1001 physics\n"),
		"the sacct export has no column Submit":                                      jobs("JobID|Elapsed|AllocTRES\n"),
		`line 2: Submit "46327.5" is not a date`:                                     jobs("JobID|Submit|Elapsed|NCPUS\n1|46327.5|01:30|1\n"),
		"has neither AllocTRES nor AllocCPUS":                                        jobs("JobID|Submit|Elapsed\n"),
		`line 2: Elapsed "90" is not a time`:                                         jobs("JobID|Submit|Elapsed|NCPUS\n1|2026-01-01T00:00:00|90|1\n"),
		`line 2: "lots" is not an amount of mem`:                                     jobs("JobID|Submit|Elapsed|AllocTRES\n1|2026-01-01T00:00:00|01:30|cpu=1,mem=lots\n"),
		"no jobs; the export has no column Account":                                  jobs("JobID|Submit|Elapsed|NCPUS|State\n1|2026-01-01T00:00:00|00:00|1|PENDING\n"),
		`line 2: duration "NaN" is not a number of seconds`:                          jobs(header + "a,q,0,NaN,1\n"),
		`line 2: duration "1e30" is not a number of seconds`:                         jobs(header + "a,q,0,1e30,1\n"),
		`line 2: column "vcore" is read as a resource`:                               jobs(header + "a,q,0,1,-1\n"),
		"line 2: the job asks for nothing":                                           jobs(header + "a,q,0,1,0\n"),
		"line 2: a field holds a control":                                            jobs(header + "a\x1b[2J,q,0,1,1\n"),
		`line 3: app "a" has another queue`:                                          jobs(oneJob + "a,other,0,1,1\n"),
		`line 2: count "0" is not a whole number`:                                    jobs("app,queue,submit,duration,vcore,count\na,q,0,1,1,0\n"),
		`line 2: gang "maybe" is not one of`:                                         jobs("app,queue,submit,duration,vcore,gang\na,q,0,1,1,maybe\n"),
		`line 2: runtime "long" is not a number of seconds`:                          jobs("app,queue,submit,duration,vcore,runtime\na,q,0,1,1,long\n"),
		`line 2: runtime "-2" is not a number of seconds`:                            jobs("app,queue,submit,duration,vcore,runtime\na,q,0,1,1,-2\n"),
		`line 1: requested time "1e30" is not a number`:                              {Log: "1 0 -1 10 4 -1 -1 -1 1e30 -1 1 7 2 -1 -1 -1 -1 -1\n"},
		`nodes.csv: line 3: node "n-2" is also on line 2`:                            {Nodes: "node,count\nn,2\nn-2,1\n", Jobs: oneJob},
		"queues.yaml: line 1":                                                        {Config: "partitons: []", Nodes: fourCores, Jobs: oneJob},
		"log.swf: line 1: 3 fields":                                                  {Log: "1 2 3\n"},
		"log.swf: the log's header has no MaxProcs":                                  {Log: smallLog[strings.Index(smallLog, "1 0"):]},
		"unexpected EOF":                                                             {Log: packed[:len(packed)-12]},
		`actions.csv: line 2: action "pause" is not one of`:                          actions("0,pause,a,,,,\n"),
		"actions.csv: line 2: suspend needs either":                                  actions("0,suspend,a,q,,,\n"),
		`actions.csv: line 2: no job belongs to the app "b"`:                         actions("0,resume,b,,,,\n"),
		"actions.csv: line 2: reserve needs an amount in a r":                        actions("0,reserve,,q,r,n,\n"),
	} {
		if _, err := in.Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "app,queue,submit,duration,vcore,gpu\na,q,0,5400.5,1500m,1\n"
	for _, jobs := range []string{
		clean,
		gzipped(clean),
		"\ufeffapp,queue,submit,duration,vcore,gpu\r\na,q,0,5400.5,1.5,1.0\r\n",
		"App, Queue, SUBMIT, Duration, VCore, GPU\n a , q , 0 , 5.4005e3 , 1500m , 1",
		"gpu,vcore,duration,submit,queue,app,\n\n,,,,,,\n1,1.5,1h30m0.5s,0,q,\"a\",\n",
		"sep=;\napp;queue;submit;duration;vcore;gpu\na;q;0;5400,5;1,5;1\n",
		";;;;;\napp;queue;submit;duration;vcore;gpu\na;q;0;5400.5;1.5;1\n",
		"app\tuser\tqueue\tsubmit\tduration\tvcore\tgpu\na\t\tq\t00:00:00\t01:30:00.5\t1.5\t1\n",
		"Jobs of \"May\", by queue\n\n# exported\n" + clean + "# that is all\n",
		",app,queue,submit,duration,vcore,gpu\n0,a,q,0,0 days 01:30:00.500000,1.5,1\n",
		clean + "app,queue,submit,duration,vcore,gpu\n",
	} {
		w := texts{Nodes: "node,vcore,gpu\nn,4,1\n", Jobs: jobs}.MustLoad(t)
		expectJobs(t, w, "a q nobody[] at 0: 1 × 1500m vcore, 1 gpu for 1h30m0.5s")
		expectNotes(t, w)
	}
}

func TestDatesSetTheClock(t *testing.T) {
	for _, date := range []string{
		"2026-11-01T14:30:00", "2026-11-01 14:30", "2026-11-01T15:30:00+01:00", "2026-11-01T14:30:00.000Z", "2026/11/1 14:30:00",
		"01.11.2026 14:30", "1 Nov 2026 14:30:00", `"Nov 1, 2026 2:30 PM"`,
	} {
		w := texts{
			Nodes:   fourCores,
			Jobs:    "app,queue,submit,start,duration,vcore\nb,q,2026-11-02,,2d,1\na,q," + date + ",2026-11-01 14:31,1-00:00:00,1\n",
			Actions: "time,action,node\n2026-11-01 15:00,drain,n\n60,undrain,n\n",
		}.MustLoad(t)
		expectJobs(t, w, "a q nobody[] at 2026-11-01 14:30:00: 1 × 1 vcore for 24h0m0s, waited 1m0s", "b q nobody[] at 2026-11-02 00:00:00: 1 × 1 vcore for 48h0m0s")
		if w.Jobs[0].Submit != 0 || w.Actions[0].At != time.Minute || w.Actions[1].At != 30*time.Minute {
			t.Errorf("%s: second 0 is not the first submission: %+v", date, w.Actions)
		}
	}
}

func TestWhatIsLeftOutIsNoted(t *testing.T) {
	w := texts{
		Nodes: "# made by hand, in May\nnode,count,vcore,room,bought\nn,2.0,1,B12,2024-05-01\nTotal,2,2,,\n",
		Jobs:  "app,queue,submit,duration,vcore,account,cost,priorty\n#17,q,0,1,1,vision,12.5,1\ntotal,q,1,1,1,,,\nTotal,,,2,2,,12.5,\n",
	}.MustLoad(t)
	expectJobs(t, w, "#17 q nobody[] at 0: 1 × 1 vcore for 1s", "total q nobody[] at 1: 1 × 1 vcore for 1s")
	expectNotes(t, w, `left out the row "Total" on line 4 of the nodes`, `"room" of the nodes is ignored`, `"bought" of the nodes is ignored`,
		`the column "account" of the jobs is ignored, since no node has such a resource`, `"cost" of the jobs is ignored`, `did you mean "priority"?`,
		`the app "total" on line 3 counts`, `left out the row "Total" on line 4 of the jobs`)
	if len(w.Nodes) != 2 {
		t.Errorf("got the nodes %v", w.Nodes)
	}
}

func TestDatesThatASpreadsheetMadeNumbersOfAreNoted(t *testing.T) {
	expectNotes(t, texts{Nodes: fourCores, Jobs: header + "a,q,46082.3333,1,1\nb,q,46094,1,1\n"}.MustLoad(t), "numbers for dates")
	expectNotes(t, texts{Nodes: fourCores, Jobs: header + "a,q,0.5,1,1\nb,q,46094,1,1\n"}.MustLoad(t))
}

func TestAResourceThatNodesHaveNoneOfIsStillAskedFor(t *testing.T) {
	w := texts{Nodes: "node,vcore,gpu,pods\nn,4,0,10\n", Jobs: "app,queue,submit,duration,gpu\na,q,0,1,1\n"}.MustLoad(t)
	expectJobs(t, w, "a q nobody[] at 0: 1 × 1 pods, 1 gpu for 1s")
	expectNotes(t, w, `"gpu", which no node has`)
}

func TestLogIsReadAsGangsWhateverItsName(t *testing.T) {
	for _, in := range []texts{{Log: smallLog}, {Log: gzipped(smallLog)}, {Jobs: smallLog}} {
		w := in.MustLoad(t)
		expectJobs(t, w, "job-1 root.default user-7[group-2] at 0: 4 × 1 vcore for 10s, a gang", "job-2 root.default user-8[group-2] at 5: 3 × 1 vcore for 20s, a gang")
		expectNotes(t, w, "left out 2 lines")
		if len(w.Nodes) != 2 || w.Names.Format(w.Capacity()) != "4 vcore" {
			t.Errorf("got the nodes %v", w.Nodes)
		}
	}
	w := texts{Log: "; MaxProcs: 4\n; UnixStartTime: 1000000000\n2 20 30 10 4 -1 -1 -1 -1 -1 1 -1 -1 -1 -1 -1 1 0\n"}.MustLoad(t)
	expectJobs(t, w, "job-2 root.default nobody[] at 2001-09-09 01:47:00: 4 × 1 vcore for 10s, a gang, waited 30s")
	expectNotes(t, w, "a preceding job for 1 job; that is ignored")
}

func TestRunTimes(t *testing.T) {
	logged := func(requested string) texts {
		return texts{Log: "; MaxProcs: 4\n1 0 -1 100 4 -1 -1 -1 " + requested + " -1 1 7 2 -1 -1 -1 -1 -1\n"}
	}
	listed := func(runtime string) texts {
		return texts{Nodes: fourCores, Jobs: "app,queue,submit,duration,vcore,Run Time\na,q,0,100,1," + runtime + "\n"}
	}
	for in, want := range map[texts]float64{
		logged("7200"): 7200, logged("60"): 100, logged("0"): 0, logged("-1"): 0,
		listed("7200"): 7200, listed("2h"): 7200, listed("1.5"): 1.5, listed("0"): 0, listed("-1"): 0, listed("-1.0"): 0, listed(""): 0,
	} {
		if got := in.MustLoad(t).Jobs[0].Runtime; got.Seconds() != want {
			t.Errorf("%s%s: got %s, want %v s", in.Log, in.Jobs, got, want)
		}
	}
}

func TestAnEmptyQueueFileIsNoted(t *testing.T) {
	w := texts{Config: "kind: ConfigMap\ndata: {queues.yaml: ''}\n", Nodes: fourCores, Jobs: oneJob}.MustLoad(t)
	if notes := w.QueueFiles[0].Notes; len(notes) != 1 || !strings.Contains(notes[0], "the queue file is empty") {
		t.Errorf("got the notes %q", notes)
	}
}
