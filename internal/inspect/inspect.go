// Package inspect is the read side of a core: copies of scheduler state, and the
// interfaces through which HTTP routes and metrics get them.
//
// Copies are made on the scheduling loop in short slices, so a long list is not
// one instant's picture. They share only what is never changed: vectors, asks,
// attributes and configuration. Times are Unix nanoseconds, and zero is unset.
package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// Runner calls slice on the scheduling loop and waits for it. After an error,
// slice is not running and never will.
type Runner func(ctx context.Context, slice func(now time.Time)) error

// Reader reads one scheduler from any goroutine but its loop. The functions
// passed as each run on the caller's goroutine while the loop goes on, and their
// error ends the read. An unknown partition is msg.ErrNotFound.
type Reader interface {
	Counters(ctx context.Context) (Counters, error)
	// Partitions are ordered by name.
	Partitions(ctx context.Context) ([]Partition, error)
	// Queues are in tree order, children by name.
	Queues(ctx context.Context, partition string) ([]Queue, error)
	Apps(ctx context.Context, partition string, query AppQuery, each func(*App) error) error
	Nodes(ctx context.Context, partition string, query NodeQuery, each func(*Node) error) error
	// Why reports false for an unknown application or ask.
	Why(ctx context.Context, partition, app, key string) (msg.Reason, bool, error)
	// Blocked counts the pending asks.
	Blocked(ctx context.Context, partition string) (map[msg.Blocker]int, error)
	Reservations(ctx context.Context, partition string) ([]view.Reservation, error)
	Suspensions(ctx context.Context, partition string) ([]view.Suspension, error)
	Audit(ctx context.Context) (Audit, error)
	// Plan tries cfg on a copy of the state. A refusal wraps msg.ErrInvalid.
	Plan(ctx context.Context, cfg *config.Config) ([]view.PartitionPlan, error)
}

// WorkReader reads who waits and runs where. It stands apart because Reader is part of the
// released API, where an interface cannot grow.
type WorkReader interface {
	// Backlogs has an entry for the path of each queue in which asks wait.
	Backlogs(ctx context.Context, partition string) (map[string]*Backlog, error)
	// Allocations lists the work of one application or one node, in no order.
	Allocations(ctx context.Context, partition string, query AllocationQuery) ([]Allocation, error)
	// Bookings lists those of waiting asks and gangs, in no order.
	Bookings(ctx context.Context, partition string) ([]Booking, error)
}

// WorkOf returns the WorkReader behind the Reader of an engine or of a Manager.
func WorkOf(r Reader) WorkReader { return r.(WorkReader) }

// Source is a Reader as its own loop sees it.
type Source interface {
	Reader
	// Changes moves whenever the state does. Only the loop may call it.
	Changes() uint64
}

// Manager is a registered resource manager.
type Manager struct {
	Reader
	ID        string
	Names     *resource.Names
	BuildInfo map[string]string
	Config    *config.Config
	Extra     map[string]string
	Pulse     Pulse
	// Dump returns the shim's own state as JSON; nil if it has none to give.
	Dump func() (string, error)
	// Left says that it came over the network, and has no connection open.
	Left bool
}

// PreferPresent is for a request that names no resource manager. It drops the candidates
// that have left, unless all have.
func PreferPresent[T any](candidates []T, left func(T) bool) []T {
	if present := slices.DeleteFunc(slices.Clone(candidates), left); len(present) > 0 {
		return present
	}
	return candidates
}

// Backend lists the resource managers by ID, without waiting for any loop.
type Backend func() []Manager

// Pulse is what a loop shows of itself.
type Pulse struct {
	// Registration tells apart the times that one ID has registered.
	Registration uint64
	// Version changes whenever the state may have. Reading does not change it.
	Version uint64
	Inbox   int
	// Busy is how long the loop has been seen at one step; zero while it is idle.
	Busy time.Duration
	// Callback names the call into the shim that is under way, if any.
	Callback string
	// Refused is why the last configuration was not applied; nil if it was.
	Refused error
}

// StuckAfter is how long one step may take before its loop counts as stuck.
const StuckAfter = 10 * time.Second

// Stuck describes a loop that makes no progress, and is empty otherwise.
func (m *Manager) Stuck() string {
	if m.Pulse.Busy < StuckAfter {
		return ""
	}
	text := fmt.Sprintf("the scheduling loop of %q has been stuck for %s", m.ID, m.Pulse.Busy.Truncate(time.Second))
	if m.Pulse.Callback != "" {
		text += " in the shim's " + m.Pulse.Callback + " callback"
	}
	return text
}

// Absent describes a resource manager that has left, and is empty otherwise.
func (m *Manager) Absent() string {
	if !m.Left {
		return ""
	}
	return fmt.Sprintf("the resource manager %q has disconnected, so nothing starts or ends until it registers again", m.ID)
}

// Audit names the objects whose books do not add up.
type Audit struct {
	NegativePartitions, NegativeNodes         []string
	InconsistentPartitions, InconsistentNodes []string
	// OrphansOnNodes are allocations that a node has and their application lacks,
	// and OrphansOnApps the reverse.
	OrphansOnNodes, OrphansOnApps []string
	// HoldRatios has the holds per node of each partition.
	HoldRatios []float64
}
