//go:build !race

package sim

import (
	"fmt"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/simtest"
)

// setting is one way to run a log, with the textbook rule that is its yardstick.
type setting struct {
	name     string
	runTimes bool
	order    string
	rule     textbook
}

var (
	byDefault  = setting{"defaults", true, "fifo", easy}
	noRunTimes = setting{"no run times", false, "fifo", easy}
	shortest   = setting{"shortest", true, "shortest", easyShortest}
)

// compare runs a log through the scheduler and through the setting's rule, with all
// submit times multiplied by pace, and logs both results.
func (s setting) compare(t *testing.T, log string, pace float64) (allot, model report.Totals) {
	t.Helper()
	w := texts{
		Config: queues("{name: q, properties: {application.sort.policy: " + s.order + "}}"),
		Log:    simtest.Trace(t, log),
	}.load(t)
	if !s.runTimes {
		withoutRunTimes(w)
	}
	for _, j := range w.Jobs {
		j.Submit = time.Duration(float64(j.Submit) * pace).Round(time.Second)
	}
	allot, model = run(t, w, 1).Totals, s.rule.replay(w)
	expect(t, "completed", allot.Completed, len(w.Jobs))
	expect(t, "preemptions", allot.Preemptions, 0)

	table := fmt.Sprintf("%5s %9s %9s %9s %9s %9s\n", "", "slowdown", "mean", "median", "P90", "longest")
	for i, of := range []report.Totals{allot, model} {
		table += fmt.Sprintf("%-5s %9.1f %9.0f %9.0f %9.0f %9.0f\n", []string{"Allot", "EASY"}[i], of.Slowdown, of.Wait.Mean, of.Wait.P50, of.Wait.P90, of.Wait.Max)
	}
	t.Logf("%s, %s, submit times × %v\n%s", log, s.name, pace, table)
	return allot, model
}

func expectAtMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if got > limit {
		t.Errorf("%s: got %.0f, want at most %.0f", what, got, limit)
	}
}

func TestWaitsOnKTH(t *testing.T) {
	t.Parallel()
	for s, most := range map[setting]report.Waits{
		byDefault:  {Mean: 7200, P90: 22700, Max: 390_000},
		noRunTimes: {Mean: 7800, P90: 22700, Max: 1_000_000},
		shortest:   {Mean: 5450, P90: 14000, Max: 520_000},
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			got, _ := s.compare(t, simtest.KTH, 1)
			expectAtMost(t, "mean wait", got.Wait.Mean, most.Mean)
			expectAtMost(t, "90th percentile", got.Wait.P90, most.P90)
			expectAtMost(t, "longest wait", got.Wait.Max, most.Max)
			if s == shortest {
				expectAtMost(t, "slowdown", got.Slowdown, 50)
			}
		})
	}
}

// A policy that suited one log alone would fall behind the textbook on these.
func TestWaitsUnderOtherLoads(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		log      string
		pace     float64
		settings []setting
		// slack bounds the mean wait, as a multiple of the textbook's.
		slack float64
	}{
		{simtest.KTH, 0.9, []setting{byDefault, noRunTimes, shortest}, 1.1},
		{simtest.KTH, 1.1, []setting{byDefault, noRunTimes, shortest}, 1.1},
		// This log has no requested times, and gives the times at which jobs
		// started, so that hardly any waits unless it is compressed.
		{simtest.NASA, 1, []setting{noRunTimes}, 1.1},
		// Here the scheduler does fall behind, by about a third. The bound keeps that from growing.
		{simtest.NASA, 0.7, []setting{noRunTimes}, 1.4},
	} {
		for _, s := range c.settings {
			t.Run(fmt.Sprintf("%.4s %v %s", c.log, c.pace, s.name), func(t *testing.T) {
				t.Parallel()
				allot, model := s.compare(t, c.log, c.pace)
				expectAtMost(t, "mean wait", allot.Wait.Mean, c.slack*model.Wait.Mean+10)
				expectAtMost(t, "longest wait", allot.Wait.Max, 2*model.Wait.Max)
			})
		}
	}
}
