package report

import (
	"context"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/inspect"
)

func ownerOf(a *books.Ask) inspect.Owner {
	if a.App == nil {
		return inspect.Owner{Key: a.Spec.Key}
	}
	return inspect.Owner{Key: a.Spec.Key, App: a.App.ID, Queue: a.App.QueuePath, User: a.App.User}
}

func (p *Reporter) copyClaims(n *books.Node) (claims []inspect.Claim) {
	if stake := n.Booked(); stake != nil {
		claims = append(claims, inspect.Claim{Owner: ownerOf(stake.Booking.Owner), Size: slices.Clone(stake.Need), Start: p.words.wallTime(stake.Booking.Start)})
	}
	for _, h := range n.Holds {
		claims = append(claims, inspect.Claim{Owner: ownerOf(h.Ask), Size: h.Ask.Size.Vector})
	}
	return claims
}

// Bookings implements inspect.WorkReader.
func (r *Reader) Bookings(ctx context.Context, partition string) ([]inspect.Booking, error) {
	return collect(ctx, r, partition, func(t *tour[inspect.Booking]) {
		for _, k := range slices.Clone(t.books.Bookings.Owned.Items) {
			if k.Owner.Booking() == k {
				t.emit(t.reporter.copyBooking(k))
			}
			t.spend(objectWork + k.Stakes.Len())
		}
	})
}

func (p *Reporter) copyBooking(k *books.Booking) inspect.Booking {
	d := k.Owner.Demand()
	c := inspect.Booking{
		Owner: ownerOf(k.Owner), Members: len(k.Owner.Members()), Size: d.Size.Vector,
		Since: p.words.wallTime(k.Since), Start: p.words.wallTime(k.Start), Declared: d.Needs&demand.Guess == 0,
	}
	c.End = p.words.wallTime(max(k.Start, p.books.Env.Now).Add(time.Duration(d.Seconds) * time.Second))
	for _, stake := range k.Stakes.Items {
		c.Nodes = append(c.Nodes, stake.Node.ID)
	}
	return c
}

// Allocations implements inspect.WorkReader.
func (r *Reader) Allocations(ctx context.Context, partition string, query inspect.AllocationQuery) ([]inspect.Allocation, error) {
	return collect(ctx, r, partition, func(t *tour[inspect.Allocation]) {
		look := func(a *books.Ask) {
			if a.State == books.Allocated {
				t.emit(t.reporter.copyAllocation(a))
			}
			t.spend(1)
		}
		if n := t.books.Nodes.ByID[query.Node]; n != nil {
			for _, a := range slices.Clone(n.Work) {
				look(a)
			}
		} else if app := t.books.Apps.ByID[query.App]; app != nil && app.Allocations+app.Gang.Placed() > 0 {
			for _, a := range app.Asks {
				look(a)
			}
		}
	})
}

func (p *Reporter) copyAllocation(a *books.Ask) inspect.Allocation {
	c := inspect.Allocation{
		Owner: ownerOf(a), Seq: a.Seq, Node: a.Node.ID, TaskGroup: a.Spec.TaskGroup, Size: a.Size.Vector,
		Leaving: a.IsLeaving(), Placeholder: a.Spec.Placeholder,
	}
	if a.App != nil {
		c.Started, c.End, c.Declared = p.words.wallTime(a.BoundAt), p.words.wallTime(p.books.ExpectedEnd(a)), p.books.EndIsSure(a)
	}
	return c
}
