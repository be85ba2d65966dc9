package web

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

var accountOrders = []order[view.Account]{
	{"name", func(a, b view.Account) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Kind, a.Kind)) }},
	largestFirst("share", func(a view.Account) float64 { return a.Share }),
	largestFirst("pending", func(a view.Account) int { return a.PendingAsks }),
	largestFirst("limit", func(a view.Account) float64 {
		if len(a.Limits) == 0 {
			return -1
		}
		return a.Limits[0].Share
	}),
}

func (api *allotAPI) listAccounts(c *call) error {
	kind, kindErr := c.choice("kind", anyKind, string(view.User), string(view.Group))
	compare, orderErr := chooseOrder(c, accountOrders...)
	l, err := api.directory.listing(c)
	if err = cmp.Or(kindErr, orderErr, err); err != nil {
		return err
	}
	totals, err := l.totals(c)
	if err != nil {
		return err
	}
	name, query := c.query.Get("name"), inspect.AppQuery{Stages: inspect.Active}
	if kind == string(view.User) {
		query.User = name
	}
	accounts, err := inspect.LimitedAccounts(c.ctx, l, l.partition, query)
	if err != nil {
		return err
	}
	var rows []view.Account
	for _, account := range accounts {
		if (kind == anyKind || kind == string(account.Kind)) && (name == "" || name == account.Name) && l.finds(account.Name) {
			rows = append(rows, l.accountView(account, totals.Capacity))
		}
	}
	slices.SortFunc(rows, compare)
	return c.reply(pageOf(l, rows, func(row *view.Account) view.Account { return *row }))
}

func (t target) accountView(account *inspect.Account, capacity resource.Vector) view.Account {
	whole := account.Queues[rootQueue]
	used := whole.Used.Vector()
	v := view.Account{
		Kind: account.Kind, Name: account.Name, Used: t.amounts(used), Pending: t.amounts(account.Pending.Vector()),
		RunningApplications: len(whole.Running), PendingAsks: account.PendingAsks, Share: dominantShare(used, capacity), Limits: []view.Usage{},
	}
	for path, holding := range account.Queues {
		if holding.Limit != nil {
			v.Limits = append(v.Limits, t.usageView(account, path))
		}
	}
	slices.SortFunc(v.Limits, func(a, b view.Usage) int { return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Queue, b.Queue)) })
	return v
}
