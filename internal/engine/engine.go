// Package engine is the state machine behind one resource manager. It has no lock,
// goroutine or clock: time and the random seed are inputs, and the same inputs give the
// same decisions.
//
// Its parts are packages of their own, and only this one knows them all. It applies
// inputs to the books, asks the features in turn for a decision, commits what they
// propose, and tells the shim. docs/architecture.md has the whole picture.
package engine

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/report"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
)

// Options are what an Engine needs from its surroundings. Package scheduler documents them.
type Options struct {
	Names   *resource.Names
	Shim    msg.Shim
	Seed    uint64
	Events  *events.Batch
	Journal msg.Journal
}

// Engine must be used from one goroutine at a time.
type Engine struct {
	env        *books.Env
	partitions []*partition
	// unplaced keeps what operators set for partitions that do not exist at present.
	unplaced map[string]*operatorState
	// idleLedgers keeps their usage.
	idleLedgers map[string]*usage.Ledger
	// running is set from the start of a run until it comes to rest.
	running bool
	turn    int // the partition that decides next
	// huntsNext makes Retry take turns between hunts and retries.
	huntsNext bool
}

// New returns an engine that has no partition until it is configured.
func New(options Options) *Engine {
	return &Engine{
		env: &books.Env{
			Names: options.Names, Shim: options.Shim, Events: options.Events, Journal: options.Journal,
			Random: rand.New(rand.NewPCG(options.Seed, 0)),
		},
		unplaced:    map[string]*operatorState{},
		idleLedgers: map[string]*usage.Ledger{},
	}
}

// Apply takes in one change and answers it. It makes no placement: call Schedule after a
// batch of them.
func (e *Engine) Apply(now time.Time, input msg.Input) {
	env := e.env
	env.Advance(now)
	env.Stats.Inputs++
	e.running = false
	switch in := input.(type) {
	case *msg.Ask:
		if p := e.partition(in.Partition); p != nil {
			p.work.updateAsk(in)
		} else {
			env.Shim.AskRejected(in.App, in.Key, report.NoPartition(in.Partition))
		}
	case *msg.Release:
		if p := e.partition(in.Partition); p != nil {
			p.work.applyRelease(in)
		}
	case *msg.Stopping:
		if p := e.partition(in.Partition); p != nil {
			p.work.noteStopping(in)
		}
	case *msg.AddApp:
		env.Meter.SubmittedApps++
		if p := e.partition(in.Partition); p != nil {
			p.entry.addApp(in)
		} else {
			env.Shim.AppRejected(in.ID, report.NoPartition(in.Partition))
		}
	case *msg.RemoveApp:
		if p := e.partition(in.Partition); p != nil && p.books.Apps.ByID[in.ID] != nil {
			p.life.remove(p.books.Apps.ByID[in.ID])
		}
	case *msg.SetQuota:
		if p := e.partition(in.Partition); p != nil {
			p.entry.setQuota(in)
		}
	case *msg.AddNode:
		if p := e.partition(in.Partition); p != nil {
			p.cluster.add(in)
		} else {
			env.Meter.FailedNodes++
			env.Shim.NodeRejected(in.ID, report.NoPartition(in.Partition))
		}
	case *msg.ResizeNode:
		if p, n := e.node(in.Partition, in.ID); n != nil {
			p.cluster.resize(n, in.Capacity)
			if in.Attributes != nil {
				p.books.Nodes.Relabel(n, in.Attributes)
			}
		}
	case *msg.RelabelNode:
		if p, n := e.node(in.Partition, in.ID); n != nil {
			p.books.Nodes.Relabel(n, in.Attributes)
		}
	case *msg.Recheck:
		if p, n := e.node(in.Partition, in.Node); p != nil && (n != nil || in.Node == "") {
			p.cluster.recheck(in.Class, n)
		}
	case *msg.DrainNode:
		if p, n := e.node(in.Partition, in.ID); n != nil {
			p.cluster.drain(n, in.Drained)
		}
	case *msg.RemoveNode:
		if p, n := e.node(in.Partition, in.ID); n != nil {
			p.cluster.remove(n)
		}
	case *msg.SetClock:
		e.setSkew(in.Skew)
		for _, p := range e.partitions {
			p.reservations.FollowClock()
		}
	case *msg.Pause:
		env.Paused = in.Paused
		for _, p := range e.partitions {
			p.books.Changes.Note(books.SettingsChanged)
		}
	}
	e.passOnChanges()
}

// Schedule fires the timers that are due and then makes decisions, until none is left or
// about budget of them are made. It reports whether it stopped early.
func (e *Engine) Schedule(now time.Time, budget int) (more bool) {
	env := e.env
	env.Advance(now)
	defer env.Meter.End(inspect.Run, env.Meter.Begin(inspect.Run))
	if !e.running {
		e.running = true
		env.Stats.Runs++
	}
	defer e.passOnChanges()
	limit := env.Effort() + uint64(max(1, budget))
	for e.passOnChanges(); env.Timers.FireOne(env.Now) || !env.Paused && env.Timeouts.FireOne(env.Now); e.passOnChanges() {
		if limit--; env.Effort() >= limit {
			return true
		}
	}
	for resting := 0; resting < len(e.partitions) && !env.Paused; e.turn++ {
		if !e.partitions[e.turn%len(e.partitions)].step() {
			resting++
			continue
		}
		resting = 0
		if limit--; env.Effort() >= limit {
			e.turn++
			return true
		}
	}
	for _, p := range e.partitions {
		p.rest()
	}
	e.running = false
	return false
}

// Retry does the work that may prove fruitless, and which the caller should therefore
// ration: asking predicates again, and looking for victims. It reports whether it
// stopped early. Call Schedule after it.
func (e *Engine) Retry(now time.Time, budget int) (more bool) {
	env := e.env
	env.Advance(now)
	for limit := env.Effort() + uint64(max(1, budget)); !env.Paused && e.fireChore(); {
		e.passOnChanges()
		if limit--; env.Effort() >= limit {
			return env.Retries.Due(env.Now) || env.Hunts.Due(env.Now)
		}
	}
	return false
}

func (e *Engine) fireChore() bool {
	env := e.env
	e.huntsNext = !e.huntsNext
	return e.huntsNext && env.Hunts.FireOne(env.Now) || env.Retries.FireOne(env.Now) || env.Hunts.FireOne(env.Now)
}

func (e *Engine) passOnChanges() {
	for _, p := range e.partitions {
		p.passOnChanges()
	}
}

// NextDeadline returns when Schedule or Retry next has timed work.
func (e *Engine) NextDeadline() (time.Time, bool) {
	at := earlier(e.Deadlines())
	return at, !at.IsZero()
}

// Deadlines returns when each of Schedule and Retry next has timed work. A zero time
// means never.
func (e *Engine) Deadlines() (schedule, retry time.Time) {
	env := e.env
	if env.Paused {
		return env.Timers.Next(), time.Time{}
	}
	return earlier(env.Timers.Next(), env.Timeouts.Next()), earlier(env.Retries.Next(), env.Hunts.Next())
}

// earlier takes a zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Stats returns counts of the work done so far.
func (e *Engine) Stats() msg.Stats { return e.env.Stats }

// QueueOf returns the path of a live application's queue.
func (e *Engine) QueueOf(partition, app string) (string, bool) {
	if p := e.partition(partition); p != nil && p.books.Apps.ByID[app] != nil {
		return p.books.Apps.ByID[app].Queue.Path, true
	}
	return "", false
}

// Why says what keeps an ask waiting or, with no key, an application's first pending
// ask. It reports false if there is no such live application or ask.
func (e *Engine) Why(now time.Time, partition, app, key string) (msg.Reason, bool) {
	e.env.Advance(now)
	if p := e.partition(partition); p != nil {
		return p.reporter.Why(app, key)
	}
	return msg.Reason{}, false
}

// Check recomputes every ledger and counter from the asks themselves, and reports each
// that differs. It takes time in proportion to all the state.
func (e *Engine) Check() error {
	var errs []error
	for _, p := range e.partitions {
		errs = append(errs, report.Check(p.books))
	}
	return errors.Join(errs...)
}

func (e *Engine) partition(name string) *partition {
	if name == "" {
		name = report.DefaultPartition
	}
	for _, p := range e.partitions {
		if p.books.Name == name {
			return p
		}
	}
	return nil
}

func (e *Engine) node(partition, id string) (*partition, *books.Node) {
	if p := e.partition(partition); p != nil {
		return p, p.books.Nodes.ByID[id]
	}
	return nil, nil
}
