package perf

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
)

// shim stands in for the Kubernetes shim. One goroutine, the workload's, plans
// and sends; the core calls back on others. To stay out of the measurement it
// numbers pods and nodes, puts the number in the name, and so looks nothing up.
type shim struct {
	core     api.SchedulerAPI
	patience time.Duration
	epoch    time.Time

	// admits is the predicate; nil admits every pod everywhere. It is set before
	// the shim registers.
	admits         func(podID, nodeID) bool
	predicateCalls atomic.Int64

	resources map[string]int // a resource's place in node.free
	apps      []app

	// mu guards what follows. The workload's goroutine alone appends to sizes,
	// nodes and pods, so it reads what it put there without the lock.
	mu         sync.Mutex
	sizes      [][]amount
	nodes      []node
	pods       []pod
	placements []podID // in the order of the core's answers
	evicted    []podID // preempted, and not yet confirmed
	counts     [counters]int
	awaited    struct {
		counter counter
		count   int
	}
	err  error
	wake chan struct{}
}

// counter is a kind of answer from the core.
type counter int

const (
	nodesAccepted counter = iota
	appsAccepted
	appsCompleted
	placed
	preempted
	barriersPassed
	counters
)

func (c counter) String() string {
	return [counters]string{
		"accepted nodes", "accepted applications", "completed applications", "allocations", "preemptions", "barriers",
	}[c]
}

func newShim(core api.SchedulerAPI, patience time.Duration) *shim {
	return &shim{
		core: core, patience: patience, epoch: time.Now(),
		resources: map[string]int{}, wake: make(chan struct{}, 1),
	}
}

func (s *shim) now() time.Duration { return time.Since(s.epoch) }

func (s *shim) count(c counter) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[c]
}

// bumpLocked counts an answer, and wakes the workload only if it waits for that one.
func (s *shim) bumpLocked(c counter) {
	s.counts[c]++
	if s.awaited.counter == c && s.awaited.count == s.counts[c] {
		s.signal()
	}
}

func (s *shim) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *shim) await(c counter, count int) { s.awaitUntil(c, count, math.MaxInt64) }

// awaitUntil waits for a counter to reach count, and confirms preemptions
// meanwhile. It returns false at the deadline or after a fault.
func (s *shim) awaitUntil(c counter, count int, deadline time.Duration) bool {
	seen, giveUp := -1, time.Duration(0)
	for {
		s.mu.Lock()
		s.awaited.counter, s.awaited.count = c, count
		got, evicted, err := s.counts[c], s.evicted, s.err
		s.evicted = nil
		s.mu.Unlock()

		s.confirmPreemptions(evicted)
		now := s.now()
		switch {
		case err != nil:
			return false
		case got >= count:
			return true
		case now >= deadline:
			return false
		case got > seen:
			seen, giveUp = got, now+s.patience
		case now >= giveUp:
			s.failf("stuck at %d of %d %s for %s", got, count, c, s.patience)
			return false
		}
		select {
		case <-s.wake:
		case <-time.After(min(giveUp, deadline) - now):
		}
	}
}

func (s *shim) check(err error) {
	if err != nil {
		s.failf("%w", err)
	}
}

func (s *shim) failf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failLocked(fmt.Errorf(format, args...))
}

func (s *shim) failLocked(err error) {
	if s.err == nil {
		s.err = err
		s.signal()
	}
}

// fault returns the first thing that went wrong.
func (s *shim) fault() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
