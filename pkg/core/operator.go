package core

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// A refused request or question wraps one of these. After any
// error, a failure of the state directory or the end of ctx too, nothing has changed.
var (
	// ErrInvalid refuses a request that could never succeed.
	ErrInvalid = msg.ErrInvalid
	// ErrNotFound refuses an unknown resource manager, partition, node, queue,
	// application or reservation.
	ErrNotFound = msg.ErrNotFound
	// ErrConflict refuses an amount that is not free or is in use, a window that overlaps
	// too much, or an ID that is taken.
	ErrConflict = msg.ErrConflict
)

// ErrStopped is wrapped by the error of every call after Stop.
var ErrStopped = loop.ErrStopped

// Partition says where a request applies. The zero value is the partition "default"
// of the only resource manager.
type Partition struct {
	// RM is the rmID. It may be empty while just one is registered, or all others have left.
	RM string
	// Name is the bare name; empty means "default".
	Name string
}

// Reservation is an amount on each of some nodes, set aside for a queue and its
// descendants. Without Queue and Resources it is a maintenance window, which closes the
// whole of each node.
type Reservation struct {
	// ID is unique within the partition.
	ID string
	// Either Node names one node or Nodes lists them.
	Node  string
	Nodes []string
	// Queue is the full path of a queue in the queue file.
	Queue string
	// Resources are for each node, in base units: vcore in thousandths, memory in bytes.
	Resources map[string]int64
	// From and Until bound it in time; a zero time leaves that side open. Before From,
	// only work that should end by then may use the room. At Until it is removed.
	From, Until time.Time
	Labels      map[string]string
	// Refines, if set, is the ID of a reservation for an ancestor of Queue. The amount
	// comes out of that one's idle room. It shares that one's window and, unless it
	// names some of them, its nodes.
	Refines string
}

func reservationOf(r config.Reservation) Reservation {
	return Reservation{
		ID: r.ID, Node: r.Node, Nodes: slices.Clone(r.Nodes), Queue: r.Queue, Resources: maps.Clone(r.Resources),
		From: r.Window.From, Until: r.Window.Until, Labels: maps.Clone(r.Labels), Refines: r.Refines,
	}
}

// ReservationStatus is a reservation and its use.
type ReservationStatus struct {
	Reservation
	// Declared ones come from the queue file and change only with it.
	Declared bool
	// Inactive says why it holds no room at present, for instance that it has yet to
	// start or that its node has not registered. It is empty while it does.
	Inactive string
	// Missing lists the nodes that it has no effect on, unless that is all of them.
	Missing []string
	// Used, Refined and Idle are totals over its nodes while it is active, and add up to
	// Resources on each. For a maintenance window, Used is what still runs on them.
	Used, Refined, Idle map[string]int64
}

// Suspension names one application by its ID, or one queue by its full path.
type Suspension struct {
	Application string
	Queue       string
}

// Reserve sets room aside, refines a reservation, or closes nodes for maintenance. Like
// the other requests it takes its turn after all updates made before it, is stored
// before it returns, and must not be made from a callback.
func (c *Core) Reserve(ctx context.Context, in Partition, r Reservation) error {
	return c.operate(ctx, in, func(now time.Time, s *scheduler.Scheduler, partition string) error {
		return s.Reserve(now, partition, config.Reservation{
			ID: r.ID, Node: r.Node, Nodes: r.Nodes, Queue: r.Queue, Resources: r.Resources,
			Window: config.Window{From: r.From, Until: r.Until}, Labels: r.Labels, Refines: r.Refines,
		})
	})
}

// Unreserve gives back idle amounts of a reservation or, if amounts is nil, all of
// it. They return to the reservation that it refines, or else to the node.
func (c *Core) Unreserve(ctx context.Context, in Partition, id string, amounts map[string]int64) error {
	if amounts != nil && len(amounts) == 0 {
		return fmt.Errorf("%w: the list of amounts is empty; leave it out to unreserve all", ErrInvalid)
	}
	return c.operate(ctx, in, func(now time.Time, s *scheduler.Scheduler, partition string) error {
		return s.Unreserve(now, partition, id, amounts)
	})
}

// Reservations lists a partition's reservations, oldest first.
func (c *Core) Reservations(ctx context.Context, in Partition) ([]ReservationStatus, error) {
	var all []msg.ReservationStatus
	err := c.operate(ctx, in, func(_ time.Time, s *scheduler.Scheduler, partition string) (err error) {
		all, err = s.Reservations(partition)
		return err
	})
	var list []ReservationStatus
	for _, r := range all {
		list = append(list, ReservationStatus{
			Reservation: reservationOf(r.Reservation),
			Declared:    r.Declared, Inactive: r.Inactive, Missing: r.Missing, Used: r.Used, Refined: r.Refined, Idle: r.Idle,
		})
	}
	return list, err
}

// Suspend stops placements for an application, or for a queue and its descendants.
// Running work stays and counts. An application's suspension ends when it does.
func (c *Core) Suspend(ctx context.Context, in Partition, what Suspension) error {
	return c.suspend(ctx, in, what, true)
}

// Resume lifts that very suspension; one of a queue above it still holds. To suspend or
// resume twice is no error.
func (c *Core) Resume(ctx context.Context, in Partition, what Suspension) error {
	return c.suspend(ctx, in, what, false)
}

// Suspensions lists what is suspended in a partition: queues, then applications.
func (c *Core) Suspensions(ctx context.Context, in Partition) ([]Suspension, error) {
	var list []Suspension
	err := c.operate(ctx, in, func(_ time.Time, s *scheduler.Scheduler, partition string) error {
		for _, one := range s.Suspensions(partition) {
			list = append(list, Suspension{Application: one.App, Queue: one.Queue})
		}
		if len(list) > 0 {
			return nil
		}
		_, err := s.Reservations(partition) // tells an unknown partition from an empty list
		return err
	})
	return list, err
}

func (c *Core) suspend(ctx context.Context, in Partition, what Suspension, suspended bool) error {
	return c.operate(ctx, in, func(now time.Time, s *scheduler.Scheduler, partition string) error {
		return s.Suspend(now, msg.Suspension{Partition: partition, App: what.Application, Queue: what.Queue}, suspended)
	})
}

func (c *Core) operate(ctx context.Context, in Partition, do func(now time.Time, s *scheduler.Scheduler, partition string) error) error {
	in, err := c.resolve(in)
	if err != nil {
		return err
	}
	return c.proxy.Operate(ctx, in.RM, func(now time.Time, s *scheduler.Scheduler) error { return do(now, s, in.Name) })
}

// resolve fills in what a partition leaves empty.
func (c *Core) resolve(in Partition) (Partition, error) {
	if in.Name = cmp.Or(in.Name, "default"); in.RM != "" {
		return in, nil
	}
	var ids []string
	for _, m := range inspect.PreferPresent(c.registry.Describe(), func(m inspect.Manager) bool { return m.Left }) {
		ids = append(ids, m.ID)
	}
	switch {
	case len(ids) == 1:
		in.RM = ids[0]
		return in, nil
	case len(ids) > 1:
		return in, fmt.Errorf("%w: name one of the resource managers %q", ErrInvalid, ids)
	case c.registry.Stopped():
		return in, fmt.Errorf("%w: %w", ErrNotFound, ErrStopped)
	}
	return in, fmt.Errorf("%w: no resource manager is registered", ErrNotFound)
}

// operator gives the HTTP routes the same requests.
func (c *Core) operator() view.Operator { return operator{c} }

type operator struct{ core *Core }

func (o operator) Reserve(ctx context.Context, rm, partition string, r config.Reservation) error {
	return o.core.Reserve(ctx, Partition{RM: rm, Name: partition}, reservationOf(r))
}

func (o operator) Unreserve(ctx context.Context, rm, partition, id string, amounts config.Quantities) error {
	return o.core.Unreserve(ctx, Partition{RM: rm, Name: partition}, id, amounts)
}

func (o operator) Suspend(ctx context.Context, rm string, what msg.Suspension, suspended bool) error {
	return o.core.suspend(ctx, Partition{RM: rm, Name: what.Partition}, Suspension{Application: what.App, Queue: what.Queue}, suspended)
}

func (o operator) Durable() bool { return o.core.store.IsDurable() }
