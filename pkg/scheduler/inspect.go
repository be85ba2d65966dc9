package scheduler

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Inspect returns a view of the scheduler for other goroutines, which reach it
// through run. From now on a sample of its steps is timed with stopwatch, unless
// that is nil; no decision depends on it.
func (s *Scheduler) Inspect(run inspect.Runner, stopwatch func() time.Duration) inspect.Source {
	s.meter.stopwatch = stopwatch
	return &reader{s, run}
}

type reader struct {
	*Scheduler
	run inspect.Runner
}

func (r *reader) Changes() uint64 {
	changes := r.stats.Inputs
	for _, p := range r.partitions {
		changes += p.changes
	}
	return changes
}

// The work of a read is counted in about the cost of copying one ask, and a slice
// of it takes a few hundred microseconds.
const (
	workPerSlice = 2048
	objectWork   = 4  // an application, node or queue
	reasonWork   = 16 // one sentence
)

// tour is a read of one partition. It is written as a plain loop, but runs as a
// coroutine that hands the scheduler back whenever a slice's work is spent. So
// across a call to spend it may range over a map or by index, but must hold no
// position in an order or list, and what it has seen may since have ended.
type tour[T any] struct {
	*partition
	pause func(struct{}) bool
	work  int
	found []T
}

// abandoned unwinds a tour that will not be resumed. That happens off the loop,
// so nothing in a tour may be deferred.
type abandoned struct{}

func (t *tour[T]) spend(work int) {
	if t.work += work; t.work >= workPerSlice {
		if t.work = 0; !t.pause(struct{}{}) {
			panic(abandoned{})
		}
	}
}

func (t *tour[T]) emit(item T) { t.found = append(t.found, item) }

// visit runs walk on the loop, and passes what it emits to each between the slices.
func visit[T any](ctx context.Context, r *reader, partition string, walk func(*tour[T]), each func(T) error) error {
	t := &tour[T]{}
	resume, stop := iter.Pull(func(pause func(struct{}) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (abandoned{}) {
				panic(cause)
			}
		}()
		t.pause = pause
		walk(t)
	})
	defer stop()
	for more := true; more; {
		var gone bool
		err := r.run(ctx, func(now time.Time) {
			r.advance(now)
			p := r.partition(partition)
			if gone = p == nil || t.partition != nil && t.partition != p; !gone {
				t.partition = p
				_, more = resume()
			}
		})
		if err != nil {
			return err
		} else if gone {
			return fmt.Errorf("%w: %s", msg.ErrNotFound, noPartition(partition))
		}
		for _, item := range t.found {
			if err := each(item); err != nil {
				return err
			}
		}
		t.found = t.found[:0]
	}
	return nil
}

func collect[T any](ctx context.Context, r *reader, partition string, walk func(*tour[T])) (all []T, err error) {
	err = visit(ctx, r, partition, walk, func(item T) error {
		all = append(all, item)
		return nil
	})
	return all, err
}

// eachQueue yields the queues that are still there at their turn, parents first.
func (t *tour[T]) eachQueue() iter.Seq[*queue] {
	return func(yield func(*queue) bool) {
		for ahead := []*queue{t.root}; len(ahead) > 0; ahead = ahead[1:] {
			q := ahead[0]
			if t.spend(objectWork); t.queues[q.Queue] != q {
				continue
			}
			if ahead = append(ahead, q.children.items...); !yield(q) {
				return
			}
		}
	}
}

// eachNode yields the nodes in an order that stays the same from read to read.
func (t *tour[T]) eachNode() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for slot := 0; slot < len(t.bySlot); slot++ {
			if n := t.bySlot[slot]; n != nil && !yield(n) {
				return
			}
			t.spend(objectWork)
		}
	}
}

func (r *reader) partitionNames(ctx context.Context) (names []string, err error) {
	err = r.run(ctx, func(time.Time) {
		for _, p := range r.partitions {
			names = append(names, p.name)
		}
	})
	slices.Sort(names)
	return names, err
}
