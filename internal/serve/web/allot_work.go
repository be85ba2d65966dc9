package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/view"
)

func ownerView(o inspect.Owner) view.Owner {
	return view.Owner{Ask: o.Key, Application: o.App, Queue: o.Queue, User: o.User}
}

func (api *allotAPI) listAllocations(c *call) error {
	query := inspect.AllocationQuery{App: c.query.Get("application"), Node: c.query.Get("node")}
	if (query.App == "") == (query.Node == "") {
		return refuse(http.StatusBadRequest, "name either an application or a node")
	}
	l, err := api.directory.listing(c)
	if err != nil {
		return err
	}
	all, err := inspect.WorkOf(l.Reader).Allocations(c.ctx, l.partition.Name, query)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(a inspect.Allocation) bool { return !l.finds(a.Key, a.App, a.Node) })
	slices.SortFunc(all, func(a, b inspect.Allocation) int { return cmp.Compare(a.Seq, b.Seq) })
	return c.reply(pageOf(l, all, func(a *inspect.Allocation) view.Allocation {
		return view.Allocation{
			Owner: ownerView(a.Owner), Node: a.Node, Resources: l.amounts(a.Size), TaskGroup: a.TaskGroup, Placeholder: a.Placeholder,
			Started: a.Started, ExpectedEnd: a.End, Declared: a.Declared, Leaving: a.Leaving,
		}
	}))
}

// bookings returns those that keep takes, by start.
func (t target) bookings(c *call, keep func(*inspect.Booking) bool) ([]inspect.Booking, error) {
	all, err := inspect.WorkOf(t.Reader).Bookings(c.ctx, t.partition.Name)
	all = slices.DeleteFunc(all, func(k inspect.Booking) bool { return !keep(&k) })
	slices.SortFunc(all, func(a, b inspect.Booking) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.App, b.App), cmp.Compare(a.Key, b.Key))
	})
	return all, err
}

func (t target) bookingView(k *inspect.Booking) view.Booking {
	slices.Sort(k.Nodes)
	return view.Booking{
		Owner: ownerView(k.Owner), Members: k.Members, Resources: t.amounts(k.Size), Nodes: orEmpty(k.Nodes),
		Since: k.Since, Start: k.Start, ExpectedEnd: k.End, Declared: k.Declared,
	}
}

func (api *allotAPI) listBookings(c *call) error {
	l, err := api.directory.listing(c)
	if err != nil {
		return err
	}
	all, err := l.bookings(c, func(k *inspect.Booking) bool { return l.finds(k.App, k.Queue, k.User) || l.finds(k.Nodes...) })
	if err != nil {
		return err
	}
	return c.reply(pageOf(l, all, l.bookingView))
}
