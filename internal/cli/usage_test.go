package cli

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/pkg/core"
)

const budgetedQueues = `partitions:
- name: default
  queues:
  - name: root
    submitacl: "*"
    properties: {queue.sort.policy: usage, application.sort.policy: usage}
    queues:
    - name: lab
      properties: {weight: "3"}
      budget: {period: month, hours: {vcore: 5000, memory: 20000Gi}}
    - name: ops
      limits:
      - {limit: each, users: ["*"], budget: {period: week, hours: {vcore: 1m}, spent: last}}
      - {limit: all, groups: [lab], budget: {period: day, hours: {vcore: 70}}}
`

// everDays keeps a test that runs at midnight, or at the turn of a month, from losing its usage.
const everDays = " --from 2000-01"

func TestUsageBudgetsAndShares(t *testing.T) {
	c := useCore(t, core.Options{StateDir: t.TempDir()})
	m := testcluster.Register(t, c, "rm", budgetedQueues)
	expect(t, "usage", 0, "No usage found from "+time.Now().UTC().Format("2006-"))
	m.AddNode("node-1", 10_000)
	m.Submit(testcluster.Job{ID: "train", Queue: "root.lab", User: "ada", Asks: 1, Cores: 3600})
	m.Submit(testcluster.Job{ID: "report", Queue: "root.ops", User: "_bob", Asks: 1, Cores: 7})
	awaitOutput(t, "users", "spent: new work runs last") // after one second
	expect(t, "users", 0, "USER QUEUE RECENT SHARE ada root.lab", "_bob user root.ops vcore ████████████████", "0.001 core-hours a week", "lab group root.ops", "70 core-hours a day")
	if output, _ := allot(t, "users", "--kind", "group"); strings.Contains(output, "_bob") || !strings.Contains(output, "a day") {
		t.Errorf("the groups are\n%s", output)
	}
	expect(t, "queues", 0, "RECENT SHARE WEIGHT", " 3 │", "% of vcore 1", "5000 core-hours a month", "20000 GiB-hours a month")
	if got := decoded[[]queueStanding](t, "queues", "root.lab"); len(got) != 1 || got[0].Budget.Hours["vcore"] != 5e6 || got[0].Share.Share <= 0 {
		t.Errorf("the queue is %+v", got)
	}

	// Once the work has ended, every way to read gives the same figures. It used a core-hour a second.
	m.Remove("train")
	m.Remove("report")
	rows, err := c.Usage(t.Context(), core.Partition{}, core.UsageQuery{By: core.KindUser, Queue: "root.Lab"})
	if err != nil || len(rows) != 1 || rows[0].Name != "ada" {
		t.Fatalf("Go gives %+v, %v", rows, err)
	}
	exact := rows[0].Seconds["vcore"]
	hours := exact.Int64() / 3_600_000
	history := decoded[view.History](t, "usage", "--by", "user", "--daily", "--from", "2000-01", "AD")
	if ada := history.Items[0]; hours < 1 || history.Total != 1 || ada.Seconds["vcore"].String() != exact.String() || ada.Hours["vcore"] != float64(1000*hours) || len(ada.Days) == 0 {
		t.Errorf("Go gives %v seconds, and JSON %+v", exact, history)
	}
	expect(t, "usage"+everDays, 0, "Usage from 2000-01-01 through", "QUEUE vcore core-hours memory GiB-hours root ", fmt.Sprintf("root.lab %d.00 %[1]d.00 root.ops", hours))
	expect(t, "usage --by group --daily"+everDays, 0, "GROUP DAY vcore", "lab 20")

	output, _ := allot(t, strings.Fields("usage --by user --csv"+everDays)...)
	table, err := csv.NewReader(strings.NewReader(output)).ReadAll()
	if err != nil || len(table) != 3 || table[1][0] != "'_bob" || table[2][3] != fmt.Sprintf("%d.000000", hours) {
		t.Errorf("the CSV is %q, %v", output, err)
	}
	response, err := http.Get("http://" + c.HTTPAddr() + view.HistoryPath + "?by=user&format=csv&from=2000-01&until=" + table[1][2])
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if served, _ := io.ReadAll(response.Body); string(served) != output {
		t.Errorf("HTTP gives\n%s", served)
	}

	expect(t, "usage --until 2001-03", 0, "No usage found from 2001-02-01 through 2001-02-28")
	for line, want := range map[string]string{
		"--by node": "queue, user, group", "--from 17.5.2030": "2030-05-17", "--until 2030-02-30": "until must be a day", "--from 0001-01": "from must be a day",
		"--from 2030-05 --until 2030-05-01": "left out", "--from 2999-01": "after today", "--csv --json": "choose one",
		"--queue root.lba": `did you mean "root.lab"?`, "--partition other": "no partition",
	} {
		expect(t, "usage "+line, 1, want)
	}
}

func TestUsageSaysThatItWillNotSurvive(t *testing.T) {
	testcluster.Register(t, useCore(t, core.Options{}), "rm", budgetedQueues)
	expect(t, "usage", 0, notDurable)
	expect(t, "usage --csv", 0, notDurable)
}

func TestACoreWithoutHistoryStillShowsItsQueues(t *testing.T) {
	busyCluster(t)
	current := "http://" + os.Getenv("ALLOT_SERVER")
	older := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, view.UsagePath+"/") {
			http.NotFound(w, r)
		} else if response, err := http.Get(current + r.URL.RequestURI()); err == nil {
			defer response.Body.Close()
			_, _ = io.Copy(w, response.Body)
		}
	}))
	defer older.Close()
	t.Setenv("ALLOT_SERVER", older.URL)
	expect(t, "queues", 0, "notebooks")
	expect(t, "users", 0, "bob user root.batch")
	expect(t, "usage", 1, "an older one")
}

func TestTheRoutesFilterAndSortForTheDashboard(t *testing.T) {
	c := useCore(t, core.Options{})
	m := testcluster.Register(t, c, "rm", budgetedQueues)
	m.AddNode("node-1", 1000)
	m.Submit(testcluster.Job{ID: "small", Queue: "root.lab", User: "ada", Asks: 1, Cores: 1})
	m.Submit(testcluster.Job{ID: "large", Queue: "root.ops", User: "bob", Asks: 1, Cores: 500})
	awaitOutput(t, "usage"+everDays, "root.lab", "root.ops")
	for address, want := range map[string]string{
		"/history?from=2000-01&parent=root&sort=vcore":                 "2: root.ops root.lab",
		"/history?from=2000-01&parent=ROOT&daily=true&offset=1":        "2: root.ops",
		"/history?from=2000-01&by=user&sort=memory&daily=true&limit=1": "2: bob",
		"/history?from=2000-01&name=root.Lab":                          "1: root.lab",
		"/history?from=2000-01&limit=2":                                "3: root+ root.lab",
		"/shares?parent=root":                                          "2: root.ops root.lab",
		"/shares?by=user&name=ada":                                     "1: ada",
		"/budgets":                                                     "3: bob lab root.lab",
		"/budgets?kind=group&name=lab":                                 "1: lab",
	} {
		response, err := http.Get("http://" + c.HTTPAddr() + view.UsagePath + address)
		if err != nil {
			t.Fatal(err)
		}
		var page view.Page[struct {
			Name   string
			Splits bool
		}]
		err = errors.Join(json.NewDecoder(response.Body).Decode(&page), response.Body.Close())
		got := fmt.Sprint(page.Total, ":")
		for _, item := range page.Items {
			if got += " " + item.Name; item.Splits {
				got += "+"
			}
		}
		if err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", address, got, err, want)
		}
	}
}
