package inspect

import (
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// Counters only rise, from the moment that a resource manager registers.
type Counters struct {
	Inputs, Runs uint64

	Allocated, Released, Preempted uint64
	// RejectedAsks were malformed, or named something unknown.
	RejectedAsks uint64
	// FailedNodes were sent to an unknown partition.
	FailedNodes, RemovedNodes uint64

	SubmittedApps uint64
	// Entered counts the applications that came into each state.
	Entered [msg.AppStates]uint64

	// Wait runs from an ask's creation to its allocation.
	Wait    Histogram
	Timings [Steps]Histogram
}

// Add adds other to c.
func (c *Counters) Add(other *Counters) {
	c.Inputs += other.Inputs
	c.Runs += other.Runs
	c.Allocated += other.Allocated
	c.Released += other.Released
	c.Preempted += other.Preempted
	c.RejectedAsks += other.RejectedAsks
	c.FailedNodes += other.FailedNodes
	c.RemovedNodes += other.RemovedNodes
	c.SubmittedApps += other.SubmittedApps
	for state, count := range other.Entered {
		c.Entered[state] += count
	}
	c.Wait.add(&other.Wait)
	for step := range other.Timings {
		c.Timings[step].add(&other.Timings[step])
	}
}

// Step is a part of scheduling that is timed.
type Step uint8

// The steps.
const (
	Run         Step = iota // one slice of an allocation run
	Decision                // one attempt to place an ask
	SortApps                // putting an application back in order
	SortQueues              // putting the queues above it back in order
	TryNode                 // one trial of a node that succeeded
	SearchNodes             // one whole search for a node
	Preemption              // one search for victims
	Steps                   // the number of steps
)

// Bounds are a histogram's upper bounds: 100 µs to 1,000 s.
var Bounds = [...]time.Duration{1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12}

// Histogram counts durations. It is a plain value, so observing takes no lock.
type Histogram struct {
	// Counts is not cumulative; the last one is for what exceeds every bound.
	Counts  [len(Bounds) + 1]uint64
	Seconds float64
}

// Observe counts a duration.
func (h *Histogram) Observe(d time.Duration) {
	i := 0
	for i < len(Bounds) && d > Bounds[i] {
		i++
	}
	h.Counts[i]++
	h.Seconds += float64(max(d, 0)) * 1e-9
}

func (h *Histogram) add(other *Histogram) {
	for i, count := range other.Counts {
		h.Counts[i] += count
	}
	h.Seconds += other.Seconds
}
