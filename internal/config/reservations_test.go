package config

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"
)

// hours is a window on one day.
func hours(from, until int) string {
	return fmt.Sprintf("from: 2030-05-17T%02d:00:00Z, until: 2030-05-17T%02d:00:00Z", from, until)
}

func TestVerdictsOnWindows(t *testing.T) {
	two := func(id, window string) string {
		return "{id: " + id + ", nodes: [a, b], queue: root.eng.c, resources: {gpu: 1}, " + window + "},"
	}
	wide := "{id: wide, nodes: [a, b, c], queue: root, resources: {vcore: 4}, " + hours(1, 2) + "},"
	part := func(id, keys string) string { return "{id: " + id + ", refines: wide, queue: root.eng, " + keys + "}," }
	for list, want := range map[string]string{
		two("x", hours(1, 2)) + two("y", hours(2, 3)):                     "",
		two("x", hours(2, 4)) + two("y", hours(1, 3)):                     `with "x", the reservations exceed the max of "root.eng": gpu 10 > 8`,
		two("x", "until: 2030-05-17T02:00:00Z") + two("y", hours(1, 3)):   "gpu 10 > 8",
		"{id: x, nodes: [a, b, c], queue: root.eng, resources: {gpu: 1}}": "gpu 9 > 8",

		two("x", "from: 2030-05-17 10:00:00+02:00"): "",
		two("x", "from: '2030-05-17t10:00:00.5z'"):  "",
		two("x", "from: 2030-05-17"):                `from "2030-05-17" is not a date, a time and a zone`,
		two("x", "until: 2030-05-17T10:00:00"):      `until "2030-05-17T10:00:00" is not a date, a time and a zone`,
		two("x", "until: 2030-02-30T10:00:00Z"):     "is not a date",
		two("x", "until: 0001-01-01T00:00:00Z"):     "until must lie in the years 1970 to 2249",
		two("x", "until: 9999-12-31T00:00:00Z"):     "leave it out for no limit",
		two("x", "from: [a]"):                       "from must be text",
		two("x", hours(2, 2)):                       "is not after from",
		two("x", "node: c"):                         `both node and nodes`,

		"{id: m, nodes: [a, b], " + hours(1, 2) + "}":                                                  "",
		"{id: m, node: a}":                                                                             "warning: closes its nodes for as long as",
		"{id: m, nodes: [a, b, a], " + hours(1, 2) + "}":                                               `lists node "a" twice`,
		"{id: m, nodes: [a, ''], " + hours(1, 2) + "}":                                                 "a node with no name",
		"{id: m, nodes: [], " + hours(1, 2) + "}":                                                      "needs a node",
		"{id: m, node: a, resources: {gpu: 1}}":                                                        "needs a queue for its resources",
		"{id: m, node: a, " + hours(1, 2) + "}, {id: x, refines: m, queue: root, resources: {gpu: 1}}": "nothing to hand on",

		wide + part("p", "nodes: [a, b], resources: {vcore: 3}") + part("q", "node: c, resources: {vcore: 3}") + part("r", "resources: {vcore: 1}"): "",
		wide + part("p", "nodes: [a, b], resources: {vcore: 3}") + part("q", "node: b, resources: {vcore: 2}"):                                      "vcore 5 > 4",
		wide + part("p", "node: c, resources: {vcore: 3}") + part("q", "resources: {vcore: 2}"):                                                     "vcore 5 > 4",
		wide + part("p", "nodes: [a, d], resources: {vcore: 1}"):                                                                                    `is on node "d"`,
		wide + part("p", "resources: {vcore: 1}, "+hours(1, 2)):                                                                                     "",
		wide + part("p", "resources: {vcore: 1}, "+hours(1, 3)):                                                                                     "shares the window",
	} {
		checkVerdict(t, reservationsWith(list), want)
	}
}

func TestNodesThatRefinementsInheritCountTowardsTheLimit(t *testing.T) {
	base := "{id: all, nodes: [" + repeat(10_000, "n%d,") + "], queue: root, resources: {pods: 100}},"
	checkVerdict(t, reservationsWith(base+repeat(100, "{id: p%d, refines: all, queue: root.eng, resources: {pods: 1}},")), "limit of 1000000 nodes")
}

const windowFile = `partitions:
  - queues: [{name: a}]
    reservations:
      - id: firmware
        nodes: [n1, n2]
        from: 2030-05-17T10:00:00+02:00
        until: 2030-05-17T12:00:00Z
`

func TestAWindowIsReadAndShownAgain(t *testing.T) {
	file := mustParse(t, windowFile)
	got := file.Partitions[0].Reservations[0]
	wantEqual(t, "nodes", got.NodeIDs(), []string{"n1", "n2"})
	wantEqual(t, "window", got.Window, Window{time.Date(2030, 5, 17, 8, 0, 0, 0, time.UTC), time.Date(2030, 5, 17, 12, 0, 0, 0, time.UTC)})
	shown, err := yaml.Marshal(file.Document)
	if err != nil || !strings.Contains(string(shown), "10:00:00+02:00") {
		t.Fatalf("got %s, %v", shown, err)
	}
	wantEqual(t, "read again", mustParse(t, string(shown)).Partitions[0].Reservations[0], got)
}

func TestFaultsOfAWindowHaveTheirLines(t *testing.T) {
	for good, line := range map[string]int{"n2": 5, "2030-05-17T10:00:00+02:00": 6, "2030-05-17T12:00:00Z": 7} {
		problems := Check(strings.Replace(windowFile, good, "n1", 1))
		if len(problems) != 1 || problems[0].Line != line {
			t.Errorf("in place of %s: got %v, want a problem on line %d", good, problems, line)
		}
	}
}

func FuzzParseWindow(f *testing.F) {
	f.Add("2030-05-17T08:00:00Z", "2030-05-17 12:00:00.5+02:00")
	f.Add("", "1969-12-31t23:00:00z")
	f.Fuzz(func(t *testing.T, from, until string) {
		w, err := ParseWindow(from, until)
		if err != nil {
			return
		}
		again, err := ParseWindow(FormatTime(w.From), FormatTime(w.Until))
		if err != nil || !again.Equal(w) || w.From.IsZero() != (from == "") || w.Until.IsZero() != (until == "") {
			t.Errorf("%q came back as %q, %v", w, again, err)
		}
	})
}
