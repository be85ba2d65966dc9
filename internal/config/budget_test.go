package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const withBudget = `partitions:
  - queues:
      - name: root
        submitacl: "*"
        properties:
          usage.halflife: 24h
        queues:
          - name: lab
            budget:
              period: Month
              hours:
                vcore: 5k
              spent: last
            limits:
              - users: ["*"]
                budget: {period: day, hours: {memory: 1Gi}}
`

func TestBudgetsAndHalfLivesAreRead(t *testing.T) {
	file := mustParse(t, withBudget)
	lab := file.Partitions[0].Root.Children[0]
	wantEqual(t, "queue", lab.Budget, &Budget{Period: Month, Hours: Quantities{"vcore": 5_000_000}, RunsLast: true})
	wantEqual(t, "limit", lab.Limits[0].Budget, &Budget{Period: Day, Hours: Quantities{"memory": 1 << 30}})
	wantEqual(t, "half-life", DynamicPolicy(lab.Policy, nil).HalfLife, 24*time.Hour)
	wantEqual(t, "warnings", len(file.Warnings), 0)
}

func TestABadBudgetIsAnErrorWithItsLine(t *testing.T) {
	for _, c := range []struct{ good, bad, line, text string }{
		{"24h", "7d", "6", "168h for a week"},
		{"24h", "0s", "6", "a second or more"},
		{"24h", "-1h", "6", "a second or more"},
		{"Month", "monthly", "10", "day, week or month"},
		{"period: Month", "", "9", "needs a period"},
		{"5k", "-5", "12", "negative"},
		{"5k", "0", "12", "positive"},
		{"5k", "5h", "12", "not a quantity"},
		{"5k", "9E", "12", "too large"},
		{"vcore: 5k", "", "11", "at least one resource"},
		{"last", "evict", "13", "wait or last"},
		{"spent", "spend", "13", "unknown key"},
		{"period: day", "period: 1", "16", "day, week or month"},
		{"{memory: 1Gi}", "100", "16", "a mapping"},
	} {
		_, err := Parse(strings.Replace(withBudget, c.good, c.bad, 1))
		if err == nil || !strings.Contains(err.Error(), "line "+c.line+":") || !strings.Contains(err.Error(), c.text) {
			t.Errorf("%q for %q gave %v, want %q on line %s", c.bad, c.good, err, c.text, c.line)
		}
	}
}

func TestPeriodsAreThoseOfUTC(t *testing.T) {
	sundayInUTC := time.Date(2028, time.February, 28, 0, 30, 0, 0, time.FixedZone("east", 3600))
	for period, want := range map[Period]string{Day: "02-27 02-28", Week: "02-21 02-28", Month: "02-01 03-01"} {
		start, end := period.Around(sundayInUTC)
		wantEqual(t, string(period), start.Format("01-02 ")+end.Format("01-02"), want)
	}
}

func TestLimitsOfThePartitionAndItsRootMustHaveTheSameBudget(t *testing.T) {
	const limits = "limits: [{users: [ann], budget: {period: day, hours: {vcore: %d}}}]"
	file := func(onRoot int) string {
		return fmt.Sprintf("partitions: [{"+limits+", queues: [{name: root, "+limits+"}]}]", 5, onRoot)
	}
	mustParse(t, file(5))
	if _, err := Parse(file(6)); err == nil || !strings.Contains(err.Error(), "both have limits, and they differ") {
		t.Errorf("two budgets gave %v", err)
	}
}
