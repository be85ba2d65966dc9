package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/pkg/core"
)

const clusterQueues = `partitions:
- name: default
  queues:
  - name: root
    submitacl: "*"
    queues:
    - name: research
      resources: {guaranteed: {vcore: 1500m}, max: {vcore: 4}}
      queues: [{name: notebooks}]
    - name: batch
      maxapplications: 5
      limits: [{limit: each, users: [bob], maxresources: {vcore: 2}}]
`

// useCore starts a core, and points the environment at it and at nothing else.
func useCore(t *testing.T, options core.Options) *core.Core {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ALLOT_") {
			t.Setenv(name, "")
		}
	}
	c := testcluster.Start(t, options)
	t.Setenv("ALLOT_SERVER", c.HTTPAddr())
	t.Setenv("ALLOT_TOKEN", options.Token)
	return c
}

// busyCluster has one application at its queue's max, and one at its user's limit.
func busyCluster(t *testing.T) testcluster.Manager {
	m := testcluster.Register(t, useCore(t, core.Options{Token: "secret", StateDir: t.TempDir()}), "rm", clusterQueues)
	m.AddNode("node-1", 16)
	m.Submit(testcluster.Job{ID: "training", Queue: "root.research.notebooks", User: "ada", Asks: 5, Cores: 1})
	m.Submit(testcluster.Job{ID: "weekly-report", Queue: "root.batch", User: "bob", Asks: 3, Cores: 1})
	awaitOutput(t, "nodes", "37% 6 16 6")
	return m
}

func allot(t *testing.T, args ...string) (output string, status int) {
	var out bytes.Buffer
	status = Run(t.Context(), args, strings.NewReader(""), &out, &out)
	return out.String(), status
}

// compare runs a command line, and looks for each part with any run of white space as one space.
func compare(t *testing.T, line string, status int, parts ...string) error {
	output, got := allot(t, strings.Split(line, " ")...)
	for _, part := range parts {
		if got != status || !strings.Contains(strings.Join(strings.Fields(output), " "), part) {
			return fmt.Errorf("allot %s: status %d and\n%swant %d and %q", line, got, output, status, part)
		}
	}
	return nil
}

func expect(t *testing.T, line string, status int, parts ...string) {
	t.Helper()
	if err := compare(t, line, status, parts...); err != nil {
		t.Error(err)
	}
}

func awaitOutput(t *testing.T, line string, parts ...string) {
	t.Helper()
	testcluster.Eventually(t, func() error { return compare(t, line, 0, parts...) })
}

func decoded[Result any](t *testing.T, args ...string) (result Result) {
	t.Helper()
	output, _ := allot(t, append(args, "--json")...)
	if err := json.Unmarshal([]byte(output), &result); err != nil {
		t.Fatalf("allot %q: %v in %s", args, err, output)
	}
	return result
}

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestQueues(t *testing.T) {
	busyCluster(t)
	const want = `QUEUE            RESOURCE  USAGE                  USED  GUARANTEED  MAX   PENDING  APPS
root             vcore     ██████░░░░░░░░░░  37%  6     -           16    2        2
│                memory    ██████░░░░░░░░░░  37%  6Gi   -           16Gi  2Gi
├─ batch         vcore     ██░░░░░░░░░░░░░░  12%  2     -           -     1        1/5
│                memory    ██░░░░░░░░░░░░░░  12%  2Gi   -           -     1Gi
└─ research      vcore     ████████████████ 100%  4     1500m       4     1        1
   │             memory    ████░░░░░░░░░░░░  25%  4Gi   -           -     1Gi
   └─ notebooks  vcore     ████████████████ 100%  4     -           -     1        1
                 memory    ████░░░░░░░░░░░░  25%  4Gi   -           -     1Gi
`
	if got, _ := allot(t, "queues"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	expect(t, "queues root.Research.notebooks --resource vcore", 0, "APPS root.research.notebooks vcore ████████████████ 100% 4 - - 1 1")
	expect(t, "queues --resource cpu", 1, `they have ["vcore" "memory"]`)
	expect(t, "queues notebooks", 1, `did you mean "root.research.notebooks"?`)
	if got := decoded[[]view.Queue](t, "queues", "root.research"); len(got) != 2 || got[0].Guaranteed["vcore"] != 1500 {
		t.Errorf("the subtree is %+v", got)
	}
}

func TestListsAndWhy(t *testing.T) {
	m := busyCluster(t)
	expect(t, "apps", 0, "training root.research.notebooks ada Running", "vcore=4,memory=4Gi 1 queue-max", "1 user-limit")
	expect(t, "apps --limit 1", 0, "1 of 2 applications")
	expect(t, "apps --user nobody", 0, "No applications found.")
	expect(t, "apps --state asleep", 1, "running")
	expect(t, "apps --queue root.bacth", 1, `did you mean "root.batch"?`)
	expect(t, "users", 0, "APPS bob user root.batch vcore ████████████████ 100% 2 2 1")
	expect(t, "nodes other", 0, "No nodes found.")
	if page := decoded[view.Page[view.Application]](t, "apps", "WEEK"); page.Total != 1 || page.Items[0].User != "bob" {
		t.Errorf("the search found %+v", page)
	}

	why := decoded[view.Why](t, "why", "training")
	cause, _, foretold := strings.Cut(why.Reason.Text, "; its earliest expected start is ")
	if wait := time.Until(why.Reason.ExpectedStart); why.Reason.Queue != "root.research" || !foretold || wait.Round(10*time.Minute) != time.Hour {
		t.Errorf("the reason is %+v", why.Reason)
	}
	expect(t, "why training", 0, why.Reason.Text, "Blocker queue-max", "Waits for vcore=1,memory=1Gi in 1 ask")
	expect(t, "why training training/4", 0, why.Reason.Text, "Ask training/4")
	expect(t, "apps --pending", 0, cause)
	expect(t, "why trainign", 1, `did you mean "training"?`)
	expect(t, "why weekly", 1, `did you mean "weekly-report"?`)
	expect(t, "why", 1, "usage: allot why {APPLICATION [ASK] | NAMESPACE/POD}")

	m.Submit(testcluster.Job{ID: "stray", Queue: "root.reserch", User: "ada"})
	awaitOutput(t, "why stray", "root.reserch", "Blocker rejected")
	expect(t, "apps --state Rejected", 0, "stray", "root.reserch")
}

func TestListLongerThanAPage(t *testing.T) {
	m := testcluster.Register(t, useCore(t, core.Options{}), "rm", clusterQueues)
	const nodes = view.MaxLimit + 1
	for i := range nodes {
		m.AddNode(fmt.Sprintf("node-%05d", i), 1)
	}
	awaitOutput(t, "nodes --limit 1", fmt.Sprintf("1 of %d nodes", nodes))
	if page := decoded[view.Page[view.Node]](t, "nodes", "--limit", "0"); len(page.Items) != nodes || page.Items[nodes-1].ID != "node-10000" {
		t.Errorf("got %d of %d nodes", len(page.Items), nodes)
	}
}

func TestReservations(t *testing.T) {
	busyCluster(t)
	expect(t, "reservations", 0, "No reservations found.")
	expect(t, "reserve launch vcore=1500m,memory=2Gi --queue root --node node-1 --label team=a", 0, "Reserved vcore=1500m,memory=2Gi on node-1 for root as launch.")
	expect(t, "reserve part memory=1Gi --queue root.batch --refines launch", 0, "out of launch")
	expect(t, "unreserve launch vcore=500m", 0, "Gave back vcore=500m of launch.")
	expect(t, "reservations", 0, "launch root node-1 vcore", "0 1 team=a", "0 1Gi 2Gi", "part root.batch node-1 memory", "1Gi launch")
	expect(t, "unreserve part", 0, "Gave back all of part.")
	if left := decoded[[]view.Reservation](t, "reservations"); len(left) != 1 || left[0].Resources["vcore"] != 1000 {
		t.Errorf("left are %+v", left)
	}

	const where = " --queue root.batch --node node-1"
	for line, want := range map[string]string{
		"reserve r vcore=1 --node node-1":                   "needs --queue",
		"reserve r vcore=1 --queue root.batch --node node1": `did you mean "node-1"?`,
		"reserve vcore=1 memory=1Gi" + where:                "ID comes first",
		"reserve r cpu=2" + where:                           "write vcore=2",
		"reserve r memory=4GB" + where:                      `did you mean "4G"?`,
		"reserve r vcore=1 vcore=2" + where:                 "given twice",
		"reserve r vcore=100" + where:                       "vcore",
		"unreserve launch vcore=0":                          "more than 0",
		"unreserve launch 2":                                "not RESOURCE=QUANTITY",
		"unreserve part":                                    "part",
	} {
		expect(t, line, 1, want)
	}
}

func TestSuspendAndResume(t *testing.T) {
	busyCluster(t)
	expect(t, "suspend training", 0, "Suspended application training.")
	expect(t, "suspend --queue root.batch", 0, "Suspended queue root.batch.")
	expect(t, "suspensions", 0, "KIND NAME queue root.batch application training")
	expect(t, "apps training", 0, "Running,suspended")
	expect(t, "queues root.batch", 0, "1/5 suspended")
	expect(t, "why weekly-report", 0, "Blocker suspended")
	expect(t, "resume --queue root.batch --json", 0, `"queue": "root.batch"`)
	awaitOutput(t, "why weekly-report", "Blocker user-limit")
	expect(t, "resume training", 0, "Resumed application training.")
	expect(t, "suspensions", 0, "No suspensions found.")
	expect(t, "suspensions --json", 0, "[]")

	expect(t, "suspend root.batch", 1, "write --queue root.batch")
	expect(t, "suspend traning", 1, `did you mean "training"?`)
	expect(t, "suspend training --queue root.batch", 1, "either")
}

func TestPlan(t *testing.T) {
	busyCluster(t)
	before, _ := allot(t, "queues")
	expect(t, "plan "+tempFile(t, clusterQueues), 0, "would change nothing")

	changed := strings.NewReplacer("max: {vcore: 4}", "max: {vcore: 8}", "maxresources: {vcore: 2}", "maxresources: {vcore: 1}").Replace(clusterQueues) + "    - name: fresh\n"
	asConfigMap := func(text string) string {
		return tempFile(t, "kind: ConfigMap\ndata:\n  queues.yaml: |\n    "+strings.ReplaceAll(text, "\n", "\n    "))
	}
	for _, path := range []string{tempFile(t, changed), asConfigMap(changed)} {
		expect(t, "plan "+path, 0, "added root.fresh", "changed root.research", "Would be over a limit:", "bob", "training root.research.notebooks ada 1 vcore=1,memory=1Gi")
	}
	if plan := decoded[view.Plan](t, "plan", tempFile(t, changed)); len(plan.Partitions) != 1 || len(plan.Partitions[0].Starts) != 1 {
		t.Errorf("the plan is %+v", plan)
	}
	expect(t, "plan "+asConfigMap(strings.Replace(clusterQueues, "1500m", "lots", 1)), 1, "file:11: error:")
	expect(t, "plan "+filepath.Join(t.TempDir(), "absent"), 1, "absent")
	if after, _ := allot(t, "queues"); after != before {
		t.Errorf("planning changed\n%sto\n%s", before, after)
	}
}

func TestPlanListsWhatWouldStopOrBeEvicted(t *testing.T) {
	m := busyCluster(t)
	m.Submit(testcluster.Job{ID: "wide", Queue: "root.batch", User: "eve", Asks: 2, Cores: 8})
	awaitOutput(t, "nodes", "87% 14 16 7")

	tighter := strings.Replace(clusterQueues, "maxapplications: 5", "resources: {max: {vcore: 12}}", 1)
	expect(t, "plan "+tempFile(t, tighter), 0, "Would stop being runnable:", "wide root.batch eve 1 vcore=8", "`root.batch`")

	guaranteed := strings.Replace(clusterQueues, "maxapplications: 5", "resources: {guaranteed: {vcore: 16}}", 1)
	guaranteed = strings.Replace(guaranteed, "guaranteed: {vcore: 1500m}, ", "", 1)
	expect(t, "plan "+tempFile(t, guaranteed), 0, "Would be open to preemption:", "training root.research.notebooks ada")
}

func TestControlCharactersAreEscaped(t *testing.T) {
	const raw, shown = "\x1b[2J\n\t\u009b\u202e\x7fé", `\x1b[2J\n\t\u009b\u202e\x7fé`
	m := busyCluster(t)
	app := testcluster.Picky + raw
	m.AddNode("node"+raw, 1)
	m.Submit(testcluster.Job{ID: app, Queue: "root.batch", User: "ada", Asks: 1, Cores: 1})
	awaitOutput(t, "why "+app, "2 nodes: "+testcluster.Picky+shown+"/0")
	for _, args := range [][]string{
		{"apps"}, {"apps", "--pending"}, {"nodes"}, {"why", app}, {"why", app + "x"}, {"suspend", app},
		{"reserve", raw, "vcore=1", "--queue", "root.batch", "--node", "node" + raw}, {"reservations"},
		{"apps", "--json"},
	} {
		output, _ := allot(t, args...)
		if strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) || !strings.Contains(output, `[2J\n\t\u009b\u202e`) {
			t.Errorf("allot %q printed %q", args, output)
		}
	}
	if got := decoded[view.Why](t, "why", app).Application.ID; got != app {
		t.Errorf("JSON turned %q into %q", app, got)
	}
}
