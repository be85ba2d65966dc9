package inspect

import (
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// WaitBounds are the upper bounds of a queue's waits. They reach further than Bounds,
// since batch work can wait for days.
var WaitBounds = [...]time.Duration{
	time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 12 * time.Hour, 48 * time.Hour,
}

// Service is how a queue's own asks have fared since the queue was made. It only rises.
type Service struct {
	// Waits counts the allocations by how long they waited. It is not cumulative, and the
	// last one is for what exceeds every bound.
	Waits       [len(WaitBounds) + 1]uint64
	WaitSeconds float64
	// Preempted counts the allocations that the queue has lost.
	Preempted uint64
}

// Waited counts an allocation that came after the given wait.
func (s *Service) Waited(d time.Duration) {
	i := 0
	for i < len(WaitBounds) && d > WaitBounds[i] {
		i++
	}
	s.Waits[i]++
	s.WaitSeconds += float64(max(d, 0)) * 1e-9
}

// Backlog is what waits in one queue, its children aside.
type Backlog struct {
	// Blocked counts the pending asks.
	Blocked map[msg.Blocker]int
	// Oldest is how long the oldest of them had waited when it was read.
	Oldest time.Duration
}

// CountBlocked adds up the pending asks of all queues.
func CountBlocked(backlogs map[string]*Backlog) map[msg.Blocker]int {
	blocked := map[msg.Blocker]int{}
	for _, backlog := range backlogs {
		for blocker, asks := range backlog.Blocked {
			blocked[blocker] += asks
		}
	}
	return blocked
}
