package scheduler

import (
	"context"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
)

// meter counts for the metrics. Nothing else reads it.
type meter struct {
	inspect.Counters
	stopwatch func() time.Duration
	begun     [inspect.Steps]uint32
}

// timedEvery keeps the clock off the hot path: one step in this many is timed.
const timedEvery = 64

// lap is when a step began, or 0 if it is not timed.
type lap time.Duration

func (m *meter) begin(step inspect.Step) lap {
	if m.begun[step]++; m.begun[step]%timedEvery != 1 || m.stopwatch == nil {
		return 0
	}
	return lap(m.stopwatch())
}

func (m *meter) end(step inspect.Step, began lap) {
	if began != 0 {
		m.observe(step, began)
	}
}

func (m *meter) observe(step inspect.Step, began lap) {
	m.Timings[step].Observe(m.stopwatch() - time.Duration(began))
}

// headcount is kept for each partition and for each queue's own work.
type headcount struct {
	// appsIn counts the live applications by state, and those that ever ended in one.
	appsIn   [msg.AppStates]int
	released uint64
}

// countApp adds an application under its present state, or with -1 takes it out.
func (p *partition) countApp(app *app, step int) {
	if step > 0 || app.state != msg.Completed && app.state != msg.Failed {
		p.appsIn[app.state] += step
		app.queue.appsIn[app.state] += step
	}
}

func (p *partition) countRelease(a *ask) {
	p.meter.Released++
	p.released++
	a.app.queue.released++
}

func (r *reader) Counters(ctx context.Context) (counters inspect.Counters, err error) {
	err = r.run(ctx, func(time.Time) {
		counters = r.meter.Counters
		counters.Inputs, counters.Runs = r.stats.Inputs, r.stats.Runs
		counters.Allocated, counters.Preempted = r.stats.Allocations, r.stats.Preemptions
	})
	return counters, err
}
