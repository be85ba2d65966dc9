package web

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/view"
)

func (t target) queueView(q *inspect.Queue) view.Queue {
	return view.Queue{
		Path:                q.Path,
		Depth:               q.Depth,
		Leaf:                q.Leaf,
		Dynamic:             q.Dynamic,
		Draining:            q.Draining,
		Suspended:           q.Suspended,
		Policy:              string(orderOf(q)),
		Weight:              q.Policy.Weight,
		Withhold:            q.Policy.Withhold,
		Guaranteed:          t.amounts(q.Guaranteed),
		Max:                 t.amounts(q.Max),
		Allocated:           t.amounts(q.Allocated),
		Pending:             t.amounts(q.Pending),
		RunningApplications: q.RunningApps,
		MaxApplications:     q.MaxApps,
	}
}

func (api *allotAPI) listQueues(c *call) error {
	t, err := api.directory.target(c)
	if err != nil {
		return err
	}
	queues, err := t.Queues(c.ctx, t.partition.Name)
	if err != nil {
		return err
	}
	return c.reply(mapped(queues, t.queueView))
}

// usage returns a page of the users' or groups' rows, or with kind "all" of both.
func (l listing) usage(c *call, kind view.Kind) (view.Page[view.Usage], error) {
	type row struct {
		*inspect.Account
		queue string
		share float64
	}
	accounts, err := inspect.LimitedAccounts(c.ctx, l, l.partition, inspect.AppQuery{Stages: inspect.Active})
	var rows []row
	for _, account := range accounts {
		if kind != anyKind && kind != account.Kind || !l.finds(account.Name) {
			continue
		}
		for path, holding := range account.Queues {
			if holding.Limit != nil || path == "root" {
				rows = append(rows, row{account, path, holding.Share(l.Names)})
			}
		}
	}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.queue, b.queue))
	})
	return pageOf(l, rows, func(r *row) view.Usage { return l.usageView(r.Account, r.queue) }), err
}

func (t target) usageView(account *inspect.Account, queue string) view.Usage {
	holding := account.Queues[queue]
	usage := view.Usage{
		Kind: account.Kind, Name: account.Name, Queue: queue, Share: holding.Share(t.Names),
		Used: t.amounts(holding.Used.Vector()), RunningApplications: len(holding.Running),
	}
	if holding.Limit != nil {
		usage.Max, usage.MaxApplications = holding.Limit.MaxResources, holding.Limit.MaxApps
	}
	return usage
}

const anyKind = "all"

func (api *allotAPI) listUsage(c *call) error {
	kind, err := c.choice("kind", anyKind, string(view.User), string(view.Group))
	if err != nil {
		return err
	}
	l, err := api.directory.listing(c)
	if err != nil {
		return err
	}
	page, err := l.usage(c, view.Kind(kind))
	if err != nil {
		return err
	}
	return c.reply(page)
}

func (api *allotAPI) listReservations(c *call) error {
	t, err := api.directory.target(c)
	if err != nil {
		return err
	}
	reservations, err := t.Reservations(c.ctx, t.partition.Name)
	if err != nil {
		return err
	}
	return c.reply(orEmpty(reservations))
}

func (api *allotAPI) listSuspensions(c *call) error {
	t, err := api.directory.target(c)
	if err != nil {
		return err
	}
	suspensions, err := t.Suspensions(c.ctx, t.partition.Name)
	if err != nil {
		return err
	}
	return c.reply(orEmpty(suspensions))
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
