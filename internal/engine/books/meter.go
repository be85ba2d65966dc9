package books

import (
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Meter counts for the metrics. No decision reads it.
type Meter struct {
	inspect.Counters
	// Stopwatch times a sample of the steps; nil times none.
	Stopwatch func() time.Duration
	begun     [inspect.Steps]uint32
}

// timedEvery keeps the clock off the hot path: one step in this many is timed.
const timedEvery = 64

// Lap is when a step began, or 0 if it is not timed.
type Lap time.Duration

// Begin starts a step.
func (m *Meter) Begin(step inspect.Step) Lap {
	if m.begun[step]++; m.begun[step]%timedEvery != 1 || m.Stopwatch == nil {
		return 0
	}
	return Lap(m.Stopwatch())
}

// End finishes a step.
func (m *Meter) End(step inspect.Step, began Lap) {
	if began != 0 {
		m.observe(step, began)
	}
}

func (m *Meter) observe(step inspect.Step, began Lap) {
	m.Timings[step].Observe(m.Stopwatch() - time.Duration(began))
}

// Headcount is kept for each partition and for each queue's own work.
type Headcount struct {
	// AppsIn counts the live applications by state, and those that ever ended in one.
	AppsIn   [msg.AppStates]int
	Released uint64
	// Service is kept for queues only.
	Service inspect.Service
}

// NoteWait counts the wait of an ask that is being allocated.
func (m *Meter) NoteWait(a *Ask, now Instant) {
	waited := now.Since(a.Created)
	m.Wait.Observe(waited)
	a.App.Queue.Headcount.Service.Waited(waited)
}
