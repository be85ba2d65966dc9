package statement

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/view"
)

func written(t *testing.T, daily bool, consumers ...view.Consumer) string {
	var out strings.Builder
	history := &view.History{By: view.User, From: "2030-05-01", Until: "2030-06-01", Page: view.Page[view.Consumer]{Items: consumers}}
	if err := WriteCSV(&out, history, daily); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCSVIsInPeoplesUnits(t *testing.T) {
	ann := view.Consumer{Name: "ann", Consumption: view.Consumption{Hours: view.Hours{"vcore": 1500, "memory": 3 << 29}}}
	bob := view.Consumer{Name: "bob", Consumption: view.Consumption{Hours: view.Hours{"a.com/gpu": 1.0 / 3600}}}
	want := `user,from,until,"vcore core-hours","memory GiB-hours","a.com/gpu hours"
"ann",2030-05-01,2030-06-01,1.500000,1.500000,0.000000
"bob",2030-05-01,2030-06-01,0.000000,0.000000,0.000278
`
	if got := written(t, false, ann, bob); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	bob.Days = []view.Day{{Day: "2030-05-17", Consumption: bob.Consumption}}
	if got, want := written(t, true, bob), "user,day,\"a.com/gpu hours\"\n\"bob\",2030-05-17,0.000278\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "\t=1": `'\t=1`, "＝1": "'＝1",
		"007": "'007", "1e5": "'1e5", "TRUE": "'TRUE", "mar-1": "'mar-1", "Sept2": "'Sept2", "'a": "''a",
		"ann": "ann", "marta": "marta", "émile": "émile", "a;=1": "a;=1", `a",=1`: `a",=1`, "a\n=1\x1b": `a\n=1\x1b`,
	} {
		rows, err := csv.NewReader(strings.NewReader(written(t, false, view.Consumer{
			Name: name, Consumption: view.Consumption{Hours: view.Hours{"=cmd": 1}},
		}))).ReadAll()
		if err != nil || len(rows) != 2 || rows[1][0] != want || rows[0][3] != "'=cmd hours" {
			t.Errorf("%q gave %q, %v", name, rows, err)
		}
	}
}
