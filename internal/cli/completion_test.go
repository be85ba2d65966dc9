package cli

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
)

// offered returns what a shell gets for the last word of line, with the directive last.
func offered(t *testing.T, line string) string {
	var out bytes.Buffer
	Run(t.Context(), strings.Split("__complete "+line, " "), strings.NewReader(""), &out, io.Discard)
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestCompletion(t *testing.T) {
	m := busyCluster(t)
	m.AddNode("node-2", 1)
	for _, id := range []string{"tr$(date)", "tr\nail", "tr ee", "retrain"} {
		m.Submit(testcluster.Job{ID: id, Queue: "root.research.notebooks", User: "ada"})
	}
	expect(t, "reserve launch vcore=1 --queue root --node node-2", 0, "Reserved")
	expect(t, "suspend training", 0, "Suspended")
	expect(t, "suspend --queue root.batch", 0, "Suspended")
	for line, want := range map[string]string{
		"queues root.r":               "root.research root.research.notebooks",
		"queues --resource vcore,m":   "vcore,memory",
		"why tr":                      "training",
		"why training ":               "",
		"apps --queue root.b":         "root.batch",
		"apps --user ":                "ada bob",
		"apps week":                   "weekly-report",
		"nodes ":                      "node-1 node-2",
		"users --kind ":               "user group",
		"reserve r --node node-1":     "node-1",
		"reserve r --nodes node-1,no": "node-1,node-1 node-1,node-2",
		"reserve r --refines ":        "launch",
		"reserve r --queue root.b":    "root.batch",
		"unreserve l":                 "launch",
		"suspend --queue root.b":      "root.batch",
		"resume ":                     "training",
		"resume --queue ":             "root.batch",
		"why --partition other tr":    "",
		"why --server ftp:// tr":      "",
	} {
		if got := offered(t, line); got != strings.TrimSpace(want+" :4") { // 4: offer no files
			t.Errorf("allot %s: offered %q, want %q", line, got, want)
		}
	}
	if got := offered(t, "plan "); got != ":0" {
		t.Errorf("plan takes a file, but offered %q", got)
	}
}

func TestCompletionsNameRealCommandsAndFlags(t *testing.T) {
	for name, c := range completions {
		cmd, _, err := newRootCommand().Find([]string{name})
		if err != nil {
			t.Fatal(err)
		}
		for flag := range c.flags {
			if _, ok := cmd.GetFlagCompletionFunc(flag); !ok {
				t.Errorf("allot %s --%s has no completion", name, flag)
			}
		}
	}
}
