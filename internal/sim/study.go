// Package sim is the simulator. It runs one workload under each of its queue files, and on
// each size of cluster that is asked for, and gathers the reports.
//
// Its parts stand in the order that data passes them: table and workload read the files,
// replay drives the real scheduler, report measures the outcome, and page draws it.
package sim

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/allot-scheduler/allot/internal/sim/replay"
	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// Study is the runs to make of one workload.
type Study struct {
	// Seed drives the random sort policies.
	Seed   uint64
	Window workload.Window
	Scale  Scale
	// Jobs, if set, receives CSV with a row for each job of each run.
	Jobs io.Writer
	// Progress, if set, counts the work done. It may be read meanwhile.
	Progress *Progress
}

// Progress counts over all the runs of a study.
type Progress struct{ Runs, RunsDone, Jobs, JobsDone atomic.Int64 }

// trial is one run of a study.
type trial struct {
	*report.Run
	file *workload.QueueFile
	// done is closed once it and all before it have written their jobs.
	done chan struct{}
}

// Run makes the runs, one on each processor at a time. Their results do not depend on that.
func (s Study) Run(ctx context.Context, w *workload.Workload) (*report.Comparison, error) {
	comparison, trials, err := s.plan(w)
	if err != nil {
		return nil, err
	}
	var jobs *report.JobWriter
	if s.Jobs != nil {
		if jobs, err = report.NewJobWriter(s.Jobs, len(trials) > 1); err != nil {
			return nil, err
		}
	}
	if s.Progress == nil {
		s.Progress = &Progress{}
	}
	s.Progress.Runs.Store(int64(len(trials)))
	s.Progress.Jobs.Store(int64(len(trials) * len(w.Jobs)))

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var running sync.WaitGroup
	places := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, t := range trials {
		places <- struct{}{}
		running.Go(func() {
			defer func() { close(t.done); <-places }()
			outcome, err := s.try(ctx, w, t)
			if err == nil && jobs != nil {
				if i > 0 {
					<-trials[i-1].done
				}
				if err = ctx.Err(); err == nil {
					err = jobs.Write(t.Name, outcome)
				}
			}
			if err != nil && len(trials) > 1 {
				err = fmt.Errorf("%s: %w", t.Name, err)
			}
			if err != nil {
				cancel(err)
			}
		})
	}
	running.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return comparison, nil
}

func (s Study) plan(w *workload.Workload) (*report.Comparison, []trial, error) {
	scales := []*report.Scale{nil}
	if s.Scale.Group != "" {
		scales = nil
		for _, count := range s.Scale.Counts {
			if _, err := w.Scaled(s.Scale.Group, count); err != nil {
				return nil, nil, fmt.Errorf("--scale: %w", err)
			}
			scales = append(scales, &report.Scale{Group: s.Scale.Group, Count: count})
		}
	}
	comparison := &report.Comparison{Runs: make([]report.Run, len(w.QueueFiles)*len(scales))}
	var trials []trial
	for i, file := range w.QueueFiles {
		if slices.ContainsFunc(w.QueueFiles[:i], func(other *workload.QueueFile) bool { return other.Path == file.Path }) {
			return nil, nil, fmt.Errorf("--config names %s twice", file.Path)
		}
		for _, scale := range scales {
			var name []string
			if scale == nil || len(w.QueueFiles) > 1 {
				name = append(name, file.Path)
			}
			if scale != nil {
				name = append(name, fmt.Sprintf("%s=%d", scale.Group, scale.Count))
			}
			run := &comparison.Runs[len(trials)]
			*run = report.Run{Name: strings.Join(name, ", "), Config: file.Path, Scale: scale}
			trials = append(trials, trial{run, file, make(chan struct{})})
		}
	}
	return comparison, trials, nil
}

// try makes one run, and fills in its report.
func (s Study) try(ctx context.Context, w *workload.Workload, t trial) (outcome *replay.Outcome, err error) {
	if t.Scale != nil {
		if w, err = w.Scaled(t.Scale.Group, t.Scale.Count); err != nil {
			return nil, err
		}
	}
	counted := 0
	outcome, err = replay.Run(ctx, w, replay.Options{
		QueueFile: t.file, Seed: s.Seed, Window: s.Window, KeepNodes: s.Jobs != nil,
		Progress: func(over int) {
			s.Progress.JobsDone.Add(int64(over - counted))
			counted = over
		},
	})
	if err != nil {
		return nil, err
	}
	t.Report, err = report.New(outcome)
	s.Progress.RunsDone.Add(1)
	return outcome, err
}
