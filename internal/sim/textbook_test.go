//go:build !race

package sim

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// textbook is a plain model of a batch scheduler, to judge the real one by. It knows
// one pool of processors and one line of rigid jobs, and shares no code with the
// engine. The zero value is first come, first served.
type textbook struct {
	// backfill makes it EASY (Lifka, 1995): a job may pass the first in line if
	// that, going by run times, does not delay it.
	backfill bool
	// shortest orders the line by (wait + run time) / run time, largest first,
	// and backfills the shortest first.
	shortest bool
}

var (
	firstComeFirstServed = textbook{}
	easy                 = textbook{backfill: true}
	easyShortest         = textbook{backfill: true, shortest: true}
)

// rigid is a job in the model.
type rigid struct {
	*workload.Job
	start time.Duration
	// expected is its run time if it has one, and else a guess.
	expected time.Duration
}

func (j *rigid) end() time.Duration { return j.start + j.Duration }

// pool is the state of one replay by a textbook rule.
type pool struct {
	textbook
	now           time.Duration
	free          int32
	line, running []*rigid
	// lastRuns holds how long each user's last two jobs ran.
	lastRuns map[string][2]time.Duration
	waits    []time.Duration
	slowdown float64 // summed
}

// replay runs a log, whose jobs are gangs of one-core members.
func (rule textbook) replay(w *workload.Workload) report.Totals {
	p := &pool{textbook: rule, free: int32(w.Capacity().Get(resource.VCore) / 1000), lastRuns: map[string][2]time.Duration{}}
	for arrivals := w.Jobs; len(arrivals)+len(p.running) > 0; p.schedule() {
		p.now = math.MaxInt64
		if len(arrivals) > 0 {
			p.now = arrivals[0].Submit
		}
		for _, j := range p.running {
			p.now = min(p.now, j.end())
		}
		p.running = slices.DeleteFunc(p.running, p.finishIfDue)
		for ; len(arrivals) > 0 && arrivals[0].Submit == p.now; arrivals = arrivals[1:] {
			p.line = append(p.line, &rigid{Job: arrivals[0]})
		}
	}
	return report.Totals{Jobs: len(w.Jobs), Completed: len(p.waits), Wait: report.Summarise(p.waits), Slowdown: p.slowdown / float64(len(p.waits))}
}

// expect guesses, for a job without a run time, the longer of its user's last two
// jobs, or else an hour.
func (p *pool) expect(j *workload.Job) time.Duration {
	last := p.lastRuns[j.User]
	return cmp.Or(j.Runtime, max(last[0], last[1]), time.Hour)
}

func (p *pool) finishIfDue(j *rigid) bool {
	if j.end() > p.now {
		return false
	}
	p.free += j.Count
	p.lastRuns[j.User] = [2]time.Duration{j.Duration, p.lastRuns[j.User][0]}
	p.waits, p.slowdown = append(p.waits, j.start-j.Submit), p.slowdown+report.Slowdown(j.end()-j.Submit, j.Duration)
	return true
}

func (p *pool) begin(j *rigid) {
	j.start, p.free, p.running = p.now, p.free-j.Count, append(p.running, j)
}

func (p *pool) schedule() {
	for _, j := range p.line {
		j.expected = p.expect(j.Job)
	}
	if p.shortest {
		urgency := func(j *rigid) float64 { return float64(p.now-j.Submit) / float64(j.expected) }
		slices.SortStableFunc(p.line, func(a, b *rigid) int { return cmp.Compare(urgency(b), urgency(a)) })
	}
	for ; len(p.line) > 0 && p.line[0].Count <= p.free; p.line = p.line[1:] {
		p.begin(p.line[0])
	}
	if len(p.line) == 0 || !p.backfill {
		return
	}
	booked, extra := p.book(p.line[0])
	if p.shortest {
		slices.SortStableFunc(p.line, func(a, b *rigid) int { return cmp.Compare(a.expected, b.expected) })
	}
	p.line = slices.DeleteFunc(p.line, func(j *rigid) bool {
		endsInTime := p.now+j.expected <= booked
		if j.Count > p.free || !endsInTime && j.Count > extra {
			return false
		}
		if !endsInTime {
			extra -= j.Count
		}
		p.begin(j)
		return true
	})
}

// book returns when the first in line should start, and how many processors it
// will leave free. A guess that is outlived becomes twice the time run.
func (p *pool) book(first *rigid) (at time.Duration, extra int32) {
	for _, j := range p.running {
		if ran := p.now - j.start; ran >= j.expected {
			j.expected = 2 * ran
		}
	}
	byEnd := slices.SortedStableFunc(slices.Values(p.running), func(a, b *rigid) int {
		return cmp.Compare(a.start+a.expected, b.start+b.expected)
	})
	extra = p.free - first.Count
	for _, j := range byEnd {
		if extra >= 0 && j.start+j.expected > at {
			break
		}
		at, extra = j.start+j.expected, extra+j.Count
	}
	return at, extra
}

func kth(t testing.TB) *workload.Workload {
	t.Helper()
	return texts{Log: simtest.Trace(t, simtest.KTH)}.load(t)
}

func withoutRunTimes(w *workload.Workload) *workload.Workload {
	for _, j := range w.Jobs {
		j.Runtime = 0
	}
	return w
}

// The figures come from another, independent model of each rule.
func TestTextbookRulesOnKTH(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rule textbook
		log  *workload.Workload
		want [5]float64 // slowdown; mean, median, 90th percentile and longest wait
	}{
		"first come, first served": {firstComeFirstServed, kth(t), [5]float64{7519, 389892, 476475, 813007, 1018341}},
		"EASY":                     {easy, kth(t), [5]float64{91, 6856, 0, 21618, 262194}},
		"EASY, shortest":           {easyShortest, kth(t), [5]float64{52, 5165, 0, 13610, 479420}},
	} {
		got := c.rule.replay(c.log)
		expect(t, name+": completed", got.Completed, 28489)
		expect(t, name, [5]float64{math.Round(got.Slowdown), math.Round(got.Wait.Mean), got.Wait.P50, got.Wait.P90, got.Wait.Max}, c.want)
	}
	// The rule leaves open when a guess is revised, so two models of it differ a little.
	got := easy.replay(withoutRunTimes(kth(t)))
	for want, figure := range map[float64]float64{83: got.Slowdown, 7368: got.Wait.Mean, 18466: got.Wait.P90} {
		if math.Abs(figure/want-1) > 0.02 {
			t.Errorf("EASY, no run times: got %.0f, want within 2%% of %.0f", figure, want)
		}
	}
}
