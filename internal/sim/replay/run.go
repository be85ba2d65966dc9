// Package replay runs a workload through the real scheduler, on a virtual clock that jumps
// to the next event. It plays the shim's part, and records what became of each job. It
// keeps state only for the jobs that wait or run.
package replay

import (
	"context"
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/engine"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// endOfTime stops the virtual clock while Unix nanoseconds still fit an int64.
var endOfTime = time.Date(2250, time.January, 1, 0, 0, 0, 0, time.UTC)

const (
	day  = 24 * time.Hour
	year = 365 * day
	// budget is how many decisions the engine makes between two looks at its effects.
	budget = 1 << 16
)

// Options configure a run.
type Options struct {
	QueueFile *workload.QueueFile
	// Seed drives the random sort policies.
	Seed uint64
	// Window is what will be measured. The run itself is the same for any.
	Window workload.Window
	// KeepNodes has each result list its nodes.
	KeepNodes bool
	// Progress, if set, is called after each instant of virtual time with the
	// number of jobs that are over.
	Progress func(over int)
}

// run is one replay.
type run struct {
	*workload.Workload
	options      Options
	partition    string
	engine       *engine.Engine
	now, horizon time.Duration
	outcome      *Outcome
	err          error

	// What is yet to come.
	next      int // the job that arrives next
	todo      []workload.Action
	ends      agenda[*ask]
	looks     agenda[*progress]
	reactions []func() // to effects of the engine, which must not be called back

	apps       map[string]*application
	appsNamed  map[string][]*application
	suspended  map[string]bool
	asks       map[string]*ask
	sharedTags map[time.Duration][]msg.Tag
	serial     int // numbers keys
	// running counts real allocations, and over the jobs that completed or never will.
	running, over int
	openTasks     int
	rejection     string // of the application that is being added

	gangs gangs
	cluster
	stalls
}

// Run replays the workload to its end.
func Run(ctx context.Context, w *workload.Workload, options Options) (*Outcome, error) {
	r, err := start(w, options)
	if err != nil {
		return nil, err
	}
	if err := r.toTheEnd(ctx); err != nil {
		return nil, err
	}
	return r.outcome, nil
}

func start(w *workload.Workload, options Options) (*run, error) {
	r := &run{
		Workload:   w,
		options:    options,
		partition:  options.QueueFile.Partition.Name,
		horizon:    endOfTime.Sub(w.Origin),
		outcome:    &Outcome{Workload: w, Options: options, Results: make([]Result, len(w.Jobs)), Holdings: make([]Holding, 0, len(w.Jobs))},
		todo:       w.Actions,
		apps:       map[string]*application{},
		appsNamed:  map[string][]*application{},
		suspended:  map[string]bool{},
		asks:       map[string]*ask{},
		sharedTags: map[time.Duration][]msg.Tag{},
		cluster:    cluster{present: make([]bool, len(w.Nodes))},
		stalls:     newStalls(w, options.QueueFile),
	}
	r.gangs = gangs{r}
	// The names are cloned, so that the IDs in one run do not depend on another beside it.
	r.engine = engine.New(engine.Options{Names: w.Names.Clone(), Shim: shim{run: r}, Seed: options.Seed})
	if err := r.engine.Configure(r.clock(), options.QueueFile.Config); err != nil {
		return nil, err
	}
	var first []int
	for i, n := range w.Nodes {
		if !n.Late {
			first = append(first, i)
		}
	}
	return r, r.changeNodes(workload.Add, first)
}

func (r *run) toTheEnd(ctx context.Context) error {
	for r.over < len(r.Jobs) && r.err == nil {
		if err := ctx.Err(); err != nil {
			return err
		}
		r.advance()
		r.settle()
		if r.options.Progress != nil {
			r.options.Progress(r.over)
		}
	}
	if r.err != nil {
		return r.err
	}
	if err := r.engine.Check(); err != nil {
		return fmt.Errorf("the scheduler's books do not balance: %w", err)
	}
	return nil
}

func (r *run) clock() time.Time { return r.Origin.Add(r.now) }

func (r *run) apply(input msg.Input) { r.engine.Apply(r.clock(), input) }

// advance jumps to the next instant at which anything is due and gives the engine
// all of it, as one batch: ends first, then actions, then arrivals.
func (r *run) advance() {
	next, stalled := r.nextInstant()
	if next >= r.horizon {
		r.err = fmt.Errorf("the workload runs for more than %d years", r.horizon/year)
		return
	}
	next = max(r.now, next)
	r.watch(next)
	if r.now = next; stalled {
		r.unstall()
	}
	for r.ends.dueBefore(r.now + 1) {
		r.finish(r.ends.take())
	}
	for ; len(r.todo) > 0 && r.todo[0].At <= r.now; r.todo = r.todo[1:] {
		r.act(r.todo[0])
		r.lastChange = r.now
	}
	r.admit()
}

func (r *run) nextInstant() (next time.Duration, stalled bool) {
	next = r.ends.earliest(r.horizon)
	if len(r.todo) > 0 {
		next = min(next, r.todo[0].At)
	}
	if r.next < len(r.Jobs) {
		next = min(next, r.Jobs[r.next].Submit)
	}
	if deadline, ok := r.engine.NextDeadline(); ok {
		next = min(next, deadline.Sub(r.Origin))
	}
	if at, ok := r.stallsAt(); ok && at < next {
		return at, true
	}
	return next, false
}

// settle lets the engine and the shim answer each other until both are quiet. No
// virtual time passes: confirmations are immediate.
func (r *run) settle() {
	for r.err == nil {
		r.react()
		if r.engine.Schedule(r.clock(), budget) || len(r.reactions) > 0 {
			continue
		}
		more := r.engine.Retry(r.clock(), budget)
		if !r.engine.Schedule(r.clock(), budget) && !more && len(r.reactions) == 0 {
			return
		}
	}
}

func (r *run) later(reaction func()) { r.reactions = append(r.reactions, reaction) }

func (r *run) react() {
	for i := 0; i < len(r.reactions); i++ { // a reaction may add more
		r.reactions[i]()
	}
	clear(r.reactions)
	r.reactions = r.reactions[:0]
}
