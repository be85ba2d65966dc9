package core

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
)

// Reason says why work is pending.
type Reason struct {
	// Blocker is the kind of cause, such as "queue-max" or "node-room". Its values are stable.
	// It is "none" if nothing is pending, and "rejected" if the application was.
	Blocker string
	// Text is one sentence with the numbers, and what would lift the blocker.
	Text string
	// Queue is the queue whose setting blocks, if any.
	Queue string
	// Refusals counts the nodes by what their predicates said.
	Refusals map[string]int
	// Booking names the ask, reservation or maintenance window that keeps it from free room.
	Booking string
	// ExpectedStart is when it should have its room and quota; zero if that is not known.
	ExpectedStart time.Time
}

// Queue is one queue. Its amounts and counts cover its subtree.
type Queue struct {
	Path string
	Leaf bool
	// Dynamic queues were made by a placement rule. Draining ones have left the queue file.
	Dynamic, Draining bool
	// Suspended is set on the queue that was named, not on its descendants.
	Suspended bool
	// Max is the queue's own, and on the root the capacity of the partition. A resource that
	// it leaves out is unlimited.
	Guaranteed, Max    map[string]int64
	Allocated, Pending map[string]int64

	RunningApplications int
	MaxApplications     uint64 // 0 is unlimited
}

// Application is one application.
type Application struct {
	ID, Queue, User string
	// State is named as in the scheduler interface: "Accepted", "Running", "Completed" and so on.
	State     string
	Suspended bool
	Submitted time.Time
	// Allocated includes placeholders.
	Allocated, Pending       map[string]int64
	Allocations, PendingAsks int
}

// ApplicationFilter narrows a list of applications. Its zero value keeps all the active ones.
type ApplicationFilter struct {
	// Queue keeps those of that queue and its descendants, and User those of that user.
	Queue, User string
	// Finished adds the completed, failed and rejected ones that are still remembered.
	Finished bool
}

// Node is one node.
type Node struct {
	ID         string
	Attributes map[string]string
	Drained    bool
	// Foreign is taken by work that Allot did not place. Reserved is set aside for queues, and idle.
	Capacity, Allocated, Foreign, Reserved map[string]int64
	Allocations                            int
}

// Why says what keeps an ask pending or, if ask is empty, the application's first pending ask.
//
// Like the other questions it sees all updates made before it, and must not be asked from a
// callback. Scheduling goes on meanwhile, so a long list is not one instant's picture. The
// results are the caller's own, and their amounts are in base units.
func (c *Core) Why(ctx context.Context, in Partition, application, ask string) (Reason, error) {
	m, partition, err := c.reader(ctx, in)
	if err != nil {
		return Reason{}, err
	}
	_, r, err := inspect.Explain(ctx, m.Reader, partition, application, ask)
	return Reason{
		Blocker: string(r.Blocker), Text: r.Text, Queue: r.Queue, Refusals: maps.Clone(r.Refusals), Booking: r.Booking, ExpectedStart: r.ExpectedStart,
	}, err
}

// Queues lists a partition's queues: each parent, then its children's subtrees by name.
func (c *Core) Queues(ctx context.Context, in Partition) ([]Queue, error) {
	m, partition, err := c.reader(ctx, in)
	if err != nil {
		return nil, err
	}
	queues, err := m.Queues(ctx, partition)
	if err != nil {
		return nil, err
	}
	return converted(queues, func(q inspect.Queue) Queue {
		return Queue{
			Path: q.Path, Leaf: q.Leaf, Dynamic: q.Dynamic, Draining: q.Draining, Suspended: q.Suspended,
			Guaranteed: m.Names.Map(q.Guaranteed), Max: m.Names.Map(q.Max), Allocated: m.Names.Map(q.Allocated), Pending: m.Names.Map(q.Pending),
			RunningApplications: q.RunningApps, MaxApplications: q.MaxApps,
		}
	}), nil
}

// Applications lists a partition's applications, oldest first.
func (c *Core) Applications(ctx context.Context, in Partition, filter ApplicationFilter) ([]Application, error) {
	m, partition, err := c.reader(ctx, in)
	if err != nil {
		return nil, err
	}
	query := inspect.AppQuery{Stages: inspect.Active, Under: strings.ToLower(filter.Queue), User: filter.User}
	if filter.Finished {
		query.Stages = inspect.AnyStage
	}
	var list []Application
	if err := m.Apps(ctx, partition, query, func(app *inspect.App) error {
		list = append(list, Application{
			ID: app.ID, Queue: app.Queue, User: app.User, State: app.State.String(), Suspended: app.Suspended, Submitted: time.Unix(0, app.Submitted),
			Allocated: m.Names.Map(app.Allocated), Pending: m.Names.Map(app.Pending), Allocations: app.Allocations, PendingAsks: app.PendingAsks,
		})
		return nil
	}); err != nil {
		return nil, err
	}
	slices.SortFunc(list, func(a, b Application) int { return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID)) })
	return list, nil
}

// Nodes lists a partition's nodes by ID.
func (c *Core) Nodes(ctx context.Context, in Partition) ([]Node, error) {
	m, partition, err := c.reader(ctx, in)
	if err != nil {
		return nil, err
	}
	var list []Node
	if err := m.Nodes(ctx, partition, inspect.NodeQuery{}, func(n *inspect.Node) error {
		list = append(list, Node{
			ID: n.ID, Attributes: maps.Clone(n.Attributes), Drained: n.Drained, Allocations: n.Allocations,
			Capacity: m.Names.Map(n.Capacity), Allocated: m.Names.Map(n.Allocated), Foreign: m.Names.Map(n.Occupied), Reserved: m.Names.Map(n.Reserved),
		})
		return nil
	}); err != nil {
		return nil, err
	}
	slices.SortFunc(list, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	return list, nil
}

// reader waits until the loop has applied all that is queued, and returns the way to read it.
func (c *Core) reader(ctx context.Context, in Partition) (m *inspect.Manager, partition string, err error) {
	if in, err = c.resolve(in); err != nil {
		return nil, "", err
	}
	running, err := c.registry.Manager(in.RM)
	if err != nil {
		return nil, "", fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	if err := running.Settle(ctx); err != nil {
		return nil, "", err
	}
	managers := c.registry.Describe()
	if i := slices.IndexFunc(managers, func(m inspect.Manager) bool { return m.ID == in.RM }); i >= 0 {
		return &managers[i], in.Name, nil
	}
	if c.registry.Stopped() {
		return nil, "", ErrStopped
	}
	return nil, "", fmt.Errorf("%w: resource manager %q was forgotten", ErrNotFound, in.RM)
}

func converted[From, To any](items []From, convert func(From) To) []To {
	var list []To
	for _, item := range items {
		list = append(list, convert(item))
	}
	return list
}
