package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/report"
	"github.com/allot-scheduler/allot/internal/engine/whatif"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// Plan keeps the loop only to copy the state. Both trials run on the caller's goroutine.
func (r *reader) Plan(ctx context.Context, file *config.Config) ([]view.PartitionPlan, error) {
	names, err := r.PartitionNames(ctx)
	if err != nil {
		return nil, err
	}
	var snapshots []*report.Snapshot
	var now time.Time
	var skew time.Duration
	current := &config.Config{}
	for _, name := range names {
		snapshot, err := r.Snapshot(ctx, name)
		if err != nil {
			return nil, err
		}
		snapshots, current.Partitions, now = append(snapshots, snapshot), append(current.Partitions, snapshot.Config), snapshot.At.Time()
		skew = snapshot.Skew
	}

	var trials [2]map[string]*whatif.Trial
	for i, tried := range []*config.Config{current, file} {
		s := newScratch(r.engine.env.Names.Clone(), now)
		s.engine.Apply(now, &msg.SetClock{Skew: skew})
		if trials[i], err = s.try(ctx, current, snapshots, tried); err != nil {
			return nil, err
		}
	}
	names = slices.AppendSeq(names, maps.Keys(trials[1]))
	slices.Sort(names)
	var plans []view.PartitionPlan
	for _, name := range slices.Compact(names) {
		if p, differs := whatif.Compare(cmp.Or(trials[0][name], &whatif.Trial{}), cmp.Or(trials[1][name], &whatif.Trial{})); differs {
			plans = append(plans, p)
		}
	}
	return plans, nil
}

// scratch is an engine for a trial, and the shim that answers it: every
// predicate passes, and what is told to stop does so at once.
type scratch struct {
	engine *Engine
	now    time.Time
	// trials is nil while the state is being rebuilt.
	trials   map[string]*whatif.Trial
	stopping []*msg.Release
	effects  int
}

func newScratch(names *resource.Names, now time.Time) *scratch {
	s := &scratch{now: now}
	s.engine = New(Options{Names: names, Shim: s})
	return s
}

func (s *scratch) try(ctx context.Context, current *config.Config, snapshots []*report.Snapshot, tried *config.Config) (map[string]*whatif.Trial, error) {
	if err := s.engine.Configure(s.now, current); err != nil {
		return nil, err
	}
	for _, snapshot := range snapshots {
		if err := s.engine.partition(snapshot.Config.Name).rebuild(snapshot); err != nil {
			return nil, err
		}
	}
	if err := s.engine.Configure(s.now, tried); err != nil {
		return nil, fmt.Errorf("%w: %w", msg.ErrInvalid, err)
	}
	reader := s.engine.Inspect(func(ctx context.Context, slice func(time.Time)) error {
		if ctx.Err() == nil {
			slice(s.now)
		}
		return ctx.Err()
	}, nil)
	s.trials = map[string]*whatif.Trial{}
	for _, listed := range tried.Partitions {
		var err error
		if s.trials[listed.Name], err = whatif.Begin(ctx, reader, s.engine.env.Names, listed); err != nil {
			return nil, err
		}
	}
	s.play(ctx)
	for _, trial := range s.trials {
		if err := trial.End(ctx, reader); err != nil {
			return nil, err
		}
	}
	return s.trials, nil
}

// maxLeaps bounds a trial whose queues keep making a little progress.
const maxLeaps = 100

// play schedules, and then leaps past every delay until that changes nothing more. The
// wall clock stands still meanwhile, so no reservation starts, ends or comes nearer.
func (s *scratch) play(ctx context.Context) {
	leap := time.Minute
	for _, p := range s.engine.partitions {
		p.books.Queues.Root.Walk(func(q *books.Queue) {
			leap = max(leap, q.Policy.PreemptionDelay, q.Policy.QuotaPreemptionDelay, q.Policy.MinRuntime, q.Policy.BackoffDelay)
		})
	}
	s.settle(ctx)
	// The first leap may do no more than start a delay.
	for leaps, idle := 0, 0; leaps < maxLeaps && idle < 2; leaps++ {
		s.now = s.now.Add(leap)
		s.engine.env.Skew += leap // beforehand, so that the leap is not charged as usage
		s.engine.Apply(s.now, &msg.SetClock{Skew: s.engine.env.Skew})
		if idle++; s.settle(ctx) {
			idle = 0
		}
	}
}

// settle does all that is due at this instant, and reports whether anything was.
func (s *scratch) settle(ctx context.Context) bool {
	const budget = 1024
	start := s.effects
	for more := true; more && ctx.Err() == nil; {
		before := s.effects
		more = s.engine.Schedule(s.now, budget) || s.engine.Retry(s.now, budget) || s.effects != before
		stopping := s.stopping
		s.stopping = nil
		for _, release := range stopping {
			s.engine.Apply(s.now, release)
		}
	}
	return s.effects != start
}

func (s *scratch) Allocated(ask *msg.Ask, size resource.Vector, _ string) {
	if trial := s.trials[ask.Partition]; trial != nil {
		trial.Started(ask.App, size)
		s.effects++
	}
}

func (s *scratch) Released(ask *msg.Ask, why msg.Termination, message string) {
	if why == msg.Stopped {
		return
	}
	s.effects++
	s.stopping = append(s.stopping, &msg.Release{Partition: ask.Partition, App: ask.App, Key: ask.Key, Why: why})
	if trial := s.trials[ask.Partition]; trial != nil && why == msg.Preempted {
		trial.Evicted(ask.App, ask.Size, message)
	}
}

func (*scratch) Predicate(string, string, bool) error { return nil }

func (*scratch) PreemptionPredicate(_, _ string, _ []string, start int) (int, bool) {
	return start, true
}

func (*scratch) NodeAccepted(string)                     {}
func (*scratch) NodeRejected(string, string)             {}
func (*scratch) AppAccepted(string)                      {}
func (*scratch) AppRejected(string, string)              {}
func (*scratch) AppUpdated(string, msg.AppState, string) {}
func (*scratch) AskRejected(string, string, string)      {}
func (*scratch) NeedsNodes(string, string)               {}
