// Package simtest gives the simulator's tests their workloads.
package simtest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// The public logs in the corpus.
const (
	KTH  = "KTH-SP2-1996.swf.gz"
	NASA = "NASA-iPSC-1993-3.1-cln.swf.gz"
)

// Texts holds the contents of a workload's files; empty ones are not given. Log is a file
// of jobs whose name ends in .swf.
type Texts struct{ Config, Nodes, Jobs, Log, Actions string }

// Load reads the texts as files.
func (in Texts) Load() (*workload.Workload, error) {
	disk := fstest.MapFS{}
	add := func(name, text string) string {
		if text == "" {
			return ""
		}
		disk[name] = &fstest.MapFile{Data: []byte(text)}
		return name
	}
	files := workload.Files{
		Nodes: add("nodes.csv", in.Nodes), Jobs: add("jobs.csv", in.Jobs) + add("log.swf", in.Log), Actions: add("actions.csv", in.Actions), Disk: disk,
	}
	if in.Config != "" {
		files.Configs = []string{add("queues.yaml", in.Config)}
	}
	return workload.Load(files)
}

// MustLoad fails the test if the texts are refused.
func (in Texts) MustLoad(t testing.TB) *workload.Workload {
	t.Helper()
	w, err := in.Load()
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// Queues wraps the children of an open root, in flow style, in a queue file.
func Queues(children string) string {
	return `partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [` + children + `]}]}]`
}

// Trace returns the contents of a file in the corpus beside the checkout, or skips the test.
func Trace(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	text, err := os.ReadFile(filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", "corpus", "traces", name))
	if err != nil {
		t.Skipf("the corpus of traces is absent: %v", err)
	}
	return string(text)
}

// Alibaba returns the trace of Alibaba's GPU cluster, or skips the test.
func Alibaba(t testing.TB) Texts {
	t.Helper()
	return Texts{Config: Trace(t, "alibaba-queues.yaml"), Nodes: Trace(t, "alibaba-nodes.csv"), Jobs: Trace(t, "alibaba-jobs.csv")}
}
