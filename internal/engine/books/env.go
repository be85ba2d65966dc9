package books

import (
	"math/rand/v2"
	"time"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Env is what the partitions of one engine share.
type Env struct {
	Names   *resource.Names
	Shim    msg.Shim
	Events  *events.Batch // nil if nobody listens
	Journal msg.Journal   // nil if nothing is stored
	Random  *rand.Rand

	Now    Instant
	Paused bool
	// Skew is how far Now is ahead of the wall clock. It is zero until that is set.
	Skew time.Duration
	// Timers always fire. Timeouts end running work, and so wait while the engine is paused.
	Timers, Timeouts TimerHeap
	// Retries (of predicates) and Hunts (for victims) may prove fruitless. The loop rations
	// them, so they may fire late.
	Retries, Hunts TimerHeap

	Stats msg.Stats
	Meter Meter
	seq   uint64
}

// Advance moves the clock, which never runs backwards.
func (e *Env) Advance(now time.Time) { e.Now = max(e.Now, Instant(now.UnixNano())) }

// NextSeq returns a number above all that it has returned. Every order ends on one, so
// no order has ties.
func (e *Env) NextSeq() uint64 {
	e.seq++
	return e.seq
}

// Record stamps an event with the time and publishes it.
func (e *Env) Record(event events.Event) {
	if e.Events != nil {
		event.Time = int64(e.Now)
		e.Events.Add(event)
	}
}

// Tell publishes a sentence about an ask. On Kubernetes it becomes an event on the pod.
func (e *Env) Tell(a *Ask, message string) {
	e.Record(events.Event{Type: events.Request, Object: a.Spec.Key, Reference: a.App.ID, Message: message, Resource: a.Size.Vector})
}

// Notify is Tell for what a narrator has no other way to hear.
func (e *Env) Notify(a *Ask, message string) {
	e.Tell(a, message)
	if narrator, listens := e.Shim.(msg.Narrator); listens {
		narrator.Notice(a.Spec, message)
	}
}

// Effort is the searching done so far, counted in about the cost of one decision. A
// slice of the loop ends when it has risen enough.
func (e *Env) Effort() uint64 { return e.Stats.PredicateCalls/8 + e.Stats.NodeChecks/256 }
