package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/internal/view"
)

func (r *reader) Partitions(ctx context.Context) (copies []inspect.Partition, err error) {
	err = r.run(ctx, func(time.Time) {
		for _, p := range r.partitions {
			copies = append(copies, p.copyTotals())
		}
	})
	slices.SortFunc(copies, func(a, b inspect.Partition) int { return cmp.Compare(a.Config.Name, b.Config.Name) })
	return copies, err
}

func (p *partition) copyTotals() inspect.Partition {
	totals := inspect.Partition{
		Config:      p.config,
		Created:     int64(p.created),
		Paused:      p.paused,
		Capacity:    p.index.Total.Vector(),
		Allocated:   p.root.Used.Vector(),
		Pending:     p.root.pending.Vector(),
		Nodes:       len(p.nodes),
		Allocations: int(p.root.grants) - int(p.released),
		PendingAsks: p.waiting,
		Apps:        p.appsIn,
	}
	totals.Apps[msg.Completed], totals.Apps[msg.Failed] = 0, 0
	for _, record := range p.finished {
		totals.Apps[record.state]++
	}
	return totals
}

func (r *reader) Queues(ctx context.Context, partition string) ([]inspect.Queue, error) {
	copies, err := collect(ctx, r, partition, func(t *tour[*inspect.Queue]) {
		for q := range t.eachQueue() {
			t.emit(copyQueue(t, q))
		}
	})
	slices.SortFunc(copies, func(a, b *inspect.Queue) int { return inTreeOrder(a.Path, b.Path) })
	queues := make([]inspect.Queue, len(copies))
	for i, q := range copies {
		queues[i] = *q
	}
	return queues, err
}

// inTreeOrder compares paths level by level: "a.b" comes before "a-b".
func inTreeOrder(a, b string) int {
	for a != "" && b != "" {
		var nameA, nameB string
		nameA, a, _ = strings.Cut(a, ".")
		nameB, b, _ = strings.Cut(b, ".")
		if nameA != nameB {
			return cmp.Compare(nameA, nameB)
		}
	}
	return cmp.Compare(a, b)
}

func copyQueue(t *tour[*inspect.Queue], q *queue) *inspect.Queue {
	t.flush()
	c := &inspect.Queue{
		Path:        q.Path,
		Parent:      inspect.ParentPath(q.Path),
		Depth:       q.Depth,
		Leaf:        q.Leaf,
		Dynamic:     q.Dynamic,
		Draining:    q.Draining,
		Suspended:   q.suspended,
		Properties:  q.Properties,
		Policy:      q.Policy,
		Template:    q.Template,
		Guaranteed:  q.Guaranteed,
		Max:         q.Max,
		Allocated:   q.Used.Vector(),
		Pending:     q.pending.Vector(),
		Preempting:  q.Leaving.Vector(),
		MaxApps:     q.MaxApps,
		RunningApps: int(q.RunningApps),
		Priority:    priorityOf(q.offsetPriority()),
		Apps:        q.appsIn,
		Placed:      q.released + uint64(q.running.length),
		Released:    q.released,
	}
	if q.parent == nil {
		c.Max = t.index.Total.Vector()
	}
	if c.RunningApps > c.Apps[msg.Running] {
		for i := 0; i < len(q.apps.items); i++ {
			if app := q.apps.items[i]; app.hasSlot && app.state == msg.Accepted {
				c.Starting = append(c.Starting, app.id)
			}
			t.spend(1)
		}
	}
	return c
}

func priorityOf(highest vote[int32]) int32 {
	if !highest.cast {
		return inspect.NoPriority
	}
	return highest.value
}

func (r *reader) Nodes(ctx context.Context, partition string, query inspect.NodeQuery, each func(*inspect.Node) error) error {
	return visit(ctx, r, partition, func(t *tour[*inspect.Node]) {
		if query.ID == "" {
			for n := range t.eachNode() {
				t.emit(n.copy(query.Detail))
				if query.Detail == inspect.WithAsks {
					t.spend(len(n.asks))
				}
			}
		} else if n := t.nodes[query.ID]; n != nil {
			t.emit(n.copy(query.Detail))
		}
	}, each)
}

func (n *node) copy(detail inspect.Detail) *inspect.Node {
	c := &inspect.Node{
		ID:          n.ID,
		Attributes:  n.attributes,
		Drained:     !n.Schedulable,
		Capacity:    n.Capacity,
		Allocated:   n.Taken(nodes.Allocated).Vector(),
		Occupied:    n.Taken(nodes.Foreign).Vector(),
		Allocations: len(n.asks),
	}
	for _, h := range n.holds {
		c.Holds = append(c.Holds, h.ask.spec.Key)
	}
	if c.Occupied != nil {
		for _, a := range n.asks {
			if a.app == nil {
				c.Allocations--
			}
		}
	}
	if detail == inspect.WithAsks {
		c.Asks = make([]inspect.Ask, 0, len(n.asks))
		for _, a := range n.asks {
			if a.state == allocated {
				c.Asks = append(c.Asks, a.copy())
			}
		}
	}
	return c
}

func (r *reader) Reservations(ctx context.Context, partition string) ([]view.Reservation, error) {
	var list []view.Reservation
	err := visit(ctx, r, partition, func(t *tour[msg.ReservationStatus]) {
		for _, reservation := range t.reservations {
			t.emit(t.statusOf(reservation))
			t.spend(reasonWork)
		}
	}, func(s msg.ReservationStatus) error {
		list = append(list, view.Reservation{
			Reserve: view.Reserve{ID: s.ID, Node: s.Node, Queue: s.Queue, Resources: s.Resources, Labels: s.Labels, Refines: s.Refines},
			Used:    s.Used, Refined: s.Refined, Idle: s.Idle, Declared: s.Declared, Attached: s.Inactive == "", Inactive: s.Inactive,
		})
		return nil
	})
	slices.SortFunc(list, func(a, b view.Reservation) int { return cmp.Compare(a.ID, b.ID) })
	return list, err
}

func (r *reader) Suspensions(ctx context.Context, partition string) ([]view.Suspension, error) {
	return collect(ctx, r, partition, func(t *tour[view.Suspension]) {
		for _, what := range t.listSuspensions() {
			t.emit(view.Suspension{Application: what.App, Queue: what.Queue})
		}
	})
}
