package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
)

// Partitions implements inspect.Reader.
func (r *Reader) Partitions(ctx context.Context) (copies []inspect.Partition, err error) {
	err = r.run(ctx, func(time.Time) {
		for _, p := range r.reporters() {
			copies = append(copies, p.copyTotals())
		}
	})
	slices.SortFunc(copies, func(a, b inspect.Partition) int { return cmp.Compare(a.Config.Name, b.Config.Name) })
	return copies, err
}

func (p *Reporter) copyTotals() inspect.Partition {
	totals := inspect.Partition{
		Config:      p.books.Config,
		Created:     int64(p.books.Created),
		Paused:      p.books.Env.Paused,
		Capacity:    p.books.Nodes.Index.Total.Vector(),
		Allocated:   p.books.Queues.Root.Used.Vector(),
		Pending:     p.books.Queues.Root.Pending.Vector(),
		Nodes:       len(p.books.Nodes.ByID),
		Allocations: int(p.books.Queues.Root.Grants) - int(p.books.Headcount.Released),
		PendingAsks: p.books.Backlog.Waiting,
		Apps:        p.books.Headcount.AppsIn,
	}
	totals.Apps[msg.Completed], totals.Apps[msg.Failed] = 0, 0
	for _, record := range p.books.Apps.Finished {
		totals.Apps[record.State]++
	}
	return totals
}

// Queues implements inspect.Reader.
func (r *Reader) Queues(ctx context.Context, partition string) ([]inspect.Queue, error) {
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

func copyQueue(t *tour[*inspect.Queue], q *books.Queue) *inspect.Queue {
	t.reporter.line.Flush()
	c := &inspect.Queue{
		Path:        q.Path,
		Parent:      inspect.ParentPath(q.Path),
		Depth:       q.Depth,
		Leaf:        q.Leaf,
		Dynamic:     q.Dynamic,
		Draining:    q.Draining,
		Suspended:   q.Suspended,
		Properties:  q.Properties,
		Policy:      q.Policy,
		Template:    q.Template,
		Guaranteed:  q.Guaranteed,
		Max:         q.Max,
		Allocated:   q.Used.Vector(),
		Pending:     q.Pending.Vector(),
		Preempting:  q.Leaving.Vector(),
		MaxApps:     q.MaxApps,
		RunningApps: int(q.RunningApps),
		Priority:    priorityOf(t.reporter.line.Priority(q)),
		Apps:        q.Headcount.AppsIn,
		Placed:      q.Headcount.Released + uint64(q.Running.Len),
		Released:    q.Headcount.Released,
		Service:     q.Headcount.Service,
		Seq:         q.Seq,
	}
	if q.Above == nil {
		c.Max = t.books.Nodes.Index.Total.Vector()
	}
	if c.RunningApps > c.Apps[msg.Running] {
		for i := 0; i < len(q.Apps.Items); i++ {
			if app := q.Apps.Items[i]; app.HasSlot && app.State == msg.Accepted {
				c.Starting = append(c.Starting, app.ID)
			}
			t.spend(1)
		}
	}
	return c
}

func priorityOf(highest collections.Vote[int32]) int32 {
	if !highest.Cast {
		return inspect.NoPriority
	}
	return highest.Value
}

// Nodes implements inspect.Reader.
func (r *Reader) Nodes(ctx context.Context, partition string, query inspect.NodeQuery, each func(*inspect.Node) error) error {
	return visit(ctx, r, partition, func(t *tour[*inspect.Node]) {
		if query.ID == "" {
			for n := range t.eachNode() {
				t.emit(t.reporter.copyNode(n, query.Detail))
				if query.Detail == inspect.WithAsks {
					t.spend(len(n.Work))
				}
			}
		} else if n := t.books.Nodes.ByID[query.ID]; n != nil {
			t.emit(t.reporter.copyNode(n, query.Detail))
		}
	}, each)
}

func (p *Reporter) copyNode(n *books.Node, detail inspect.Detail) *inspect.Node {
	c := &inspect.Node{
		ID:          n.ID,
		Attributes:  n.Attributes,
		Drained:     !n.Schedulable,
		Capacity:    n.Capacity,
		Allocated:   n.Taken(nodes.Allocated).Vector(),
		Occupied:    n.Taken(nodes.Foreign).Vector(),
		Reserved:    n.Taken(nodes.Reserved).Vector(),
		Allocations: len(n.Work),
		Claims:      p.copyClaims(n),
	}
	for _, claim := range c.Claims {
		c.Holds = append(c.Holds, claim.Key)
	}
	if c.Occupied != nil {
		for _, a := range n.Work {
			if a.App == nil {
				c.Allocations--
			}
		}
	}
	if detail == inspect.WithAsks {
		c.Asks = make([]inspect.Ask, 0, len(n.Work))
		for _, a := range n.Work {
			if a.State == books.Allocated {
				c.Asks = append(c.Asks, copyAsk(a))
			}
		}
	}
	return c
}

// Reservations implements inspect.Reader.
func (r *Reader) Reservations(ctx context.Context, partition string) ([]view.Reservation, error) {
	var list []view.Reservation
	err := visit(ctx, r, partition, func(t *tour[msg.ReservationStatus]) {
		for status := range t.reporter.reservations.All() {
			t.emit(status)
			t.spend(reasonWork + len(status.Nodes))
		}
	}, func(s msg.ReservationStatus) error {
		list = append(list, view.ReservationOf(s))
		return nil
	})
	slices.SortFunc(list, func(a, b view.Reservation) int { return cmp.Compare(a.ID, b.ID) })
	return list, err
}

// Suspensions implements inspect.Reader.
func (r *Reader) Suspensions(ctx context.Context, partition string) ([]view.Suspension, error) {
	return collect(ctx, r, partition, func(t *tour[view.Suspension]) {
		for _, what := range t.books.Suspensions.List() {
			t.emit(view.Suspension{Application: what.App, Queue: what.Queue})
		}
	})
}
