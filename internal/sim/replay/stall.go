package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// Two gangs can preempt each other in turns for ever, since each loses all its
// room with one member. So work that is evicted maxStrikes times while no task
// anywhere finishes is set aside until one does, and after twice as many it is
// given up. Tasks finish only so often, and so every run ends.
const maxStrikes = 5

// strikes counts the evictions since the run last made headway.
type strikes struct{ count, headway int }

// stalls is the state that brings every run to an end.
type stalls struct {
	// quiet is longer than any of the engine's delays: a cluster that was idle
	// and unchanged for this long stays so.
	quiet      time.Duration
	lastChange time.Duration
	// patientUntil is the last time known at which waiting work may get room by the
	// clock alone: the edge of a window, or the renewal of a budget.
	patientUntil time.Duration
	arrived      jobList
	headway      int
	aside        []func()
}

func newStalls(w *workload.Workload, file *workload.QueueFile) stalls {
	longest := gangTimeout
	file.Walk(func(q *config.Queue, _ string) {
		longest = max(longest, q.Policy.PreemptionDelay, q.Policy.BackoffDelay, q.Policy.MinRuntime)
		if t := q.Template; t != nil {
			longest = max(longest, t.Policy.PreemptionDelay, t.Policy.BackoffDelay, t.Policy.MinRuntime)
		}
	})
	s := stalls{quiet: min(longest, year) + time.Minute}
	awaitWindow := func(r config.Reservation) {
		s.patientUntil = max(s.patientUntil, r.Window.From.Sub(w.Origin), r.Window.Until.Sub(w.Origin))
	}
	for _, r := range file.Partition.Reservations {
		awaitWindow(r)
	}
	for _, a := range w.Actions {
		awaitWindow(a.Reservation)
	}
	return s
}

// progressed records headway, and lets in the work that was set aside.
func (r *run) progressed() {
	r.headway++
	r.reactions = append(r.reactions, r.aside...)
	r.aside = nil
}

// retry calls resubmit for evicted work of job p: at once, later or never.
func (r *run) retry(p *progress, s *strikes, resubmit func()) {
	if s.headway != r.headway {
		*s = strikes{headway: r.headway}
	}
	s.count++
	switch {
	case s.count < maxStrikes:
		resubmit()
	case s.count < 2*maxStrikes:
		r.setAside(p, resubmit)
	default:
		r.failWithGang(p, msg.Reason{Blocker: Preempted, Text: fmt.Sprintf("evicted %d times while no task finished", s.count)})
	}
}

func (r *run) setAside(p *progress, resubmit func()) {
	r.aside = append(r.aside, func() {
		if p.open {
			resubmit()
		}
	})
}

// stallsAt returns when the run counts as stalled if nothing happens before: jobs
// are open, none runs, and no operator or window is going to step in.
func (r *run) stallsAt() (time.Duration, bool) {
	if r.running > 0 || r.openTasks == 0 || len(r.todo) > 0 {
		return 0, false
	}
	return max(r.lastChange, r.patientUntil) + r.quiet, true
}

// longestPeriod is more than any budget takes to renew.
const longestPeriod = 32 * day

// unstall lets in the oldest work that was set aside, or else waits for the next midnight
// if a budget may renew then. Otherwise whatever still waits will wait for ever, since
// arrivals bring no room.
func (r *run) unstall() {
	switch open := r.arrived.open(); {
	case len(r.aside) > 0:
		r.later(r.aside[0])
		r.aside, r.lastChange = r.aside[1:], r.now
	case r.now-r.lastChange < longestPeriod && slices.ContainsFunc(open, r.awaitsBudget):
		r.patientUntil = r.clock().Truncate(day).Add(day).Sub(r.Origin)
	default:
		r.abandon(open)
		r.lastChange = r.now
	}
}

func (r *run) awaitsBudget(p *progress) bool {
	return slices.Contains([]msg.Blocker{msg.QueueBudget, msg.UserBudget, msg.GroupBudget}, r.blockerOf(p))
}

// abandon takes every reason before it withdraws anything, since that changes them.
func (r *run) abandon(jobs []*progress) {
	reasons := make([]msg.Reason, len(jobs))
	for i, p := range jobs {
		reasons[i], _ = r.engine.Why(r.clock(), r.partition, p.application.id, p.pendingKey())
	}
	for i, p := range jobs {
		r.fail(p, reasons[i])
	}
}
