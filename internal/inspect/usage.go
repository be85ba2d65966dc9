package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// Account is what one user or group holds in a partition.
type Account struct {
	Kind view.Kind
	Name string
	// Charges maps each application to the group that it is charged to, if any.
	Charges map[string]string
	// Queues has every queue on the path of one of the applications.
	Queues map[string]*Holding

	Pending     resource.Sum
	PendingAsks int
}

// Holding is an account's use of one queue's subtree.
type Holding struct {
	Used    resource.Sum
	Running []string
	Limit   *config.Limit // nil if none applies
}

// Share returns the largest fraction in use of any part of the limit.
func (h *Holding) Share(names *resource.Names) float64 {
	if h.Limit == nil {
		return 0
	}
	var share float64
	if h.Limit.MaxApps > 0 {
		share = float64(len(h.Running)) / float64(h.Limit.MaxApps)
	}
	for id, used := range h.Used.All() {
		if bound, limited := h.Limit.MaxResources[names.Name(id)]; limited {
			share = max(share, float64(used)/float64(max(bound, 1)))
		}
	}
	return share
}

type principal struct {
	kind view.Kind
	name string
}

// Accounts sums a partition's active applications by user and by group, so the
// loop need only keep ledgers where there are limits. They are ordered by name.
func Accounts(ctx context.Context, r Reader, partition *config.Partition) ([]*Account, error) {
	return sumAccounts(ctx, r, partition, AppQuery{Stages: Active}, true)
}

// LimitedAccounts is Accounts for the applications that a query keeps. To cost little in a
// large tree, an account has only root and the queues that limit it.
func LimitedAccounts(ctx context.Context, r Reader, partition *config.Partition, query AppQuery) ([]*Account, error) {
	return sumAccounts(ctx, r, partition, query, false)
}

func sumAccounts(ctx context.Context, r Reader, partition *config.Partition, query AppQuery, everyQueue bool) ([]*Account, error) {
	limits := map[string]map[principal]*config.Limit{}
	indexLimits(limits, partition.Root.Name, partition.Root)
	accounts := map[principal]*Account{}
	charge := func(who principal, app *App) {
		account := accounts[who]
		if account == nil {
			account = &Account{Kind: who.kind, Name: who.name, Charges: map[string]string{}, Queues: map[string]*Holding{}}
			accounts[who] = account
		}
		account.Pending.Add(app.Pending)
		account.PendingAsks += app.PendingAsks
		if app.ChargedGroup != "" {
			account.Charges[app.ID] = app.ChargedGroup
		}
		for path := app.Queue; path != ""; path = ParentPath(path) {
			holding := account.Queues[path]
			if holding == nil {
				limit := limits[path][who]
				if limit == nil && who.kind == view.User {
					limit = limits[path][principal{view.User, config.Wildcard}]
				}
				if limit == nil && !everyQueue && ParentPath(path) != "" {
					continue
				}
				holding = &Holding{Limit: limit}
				account.Queues[path] = holding
			}
			holding.Used.Add(app.Allocated)
			if app.Counted {
				holding.Running = append(holding.Running, app.ID)
			}
		}
	}
	err := r.Apps(ctx, partition.Name, query, func(app *App) error {
		charge(principal{view.User, app.User}, app)
		if app.ChargedGroup != "" {
			charge(principal{view.Group, app.ChargedGroup}, app)
		}
		return nil
	})
	return slices.SortedFunc(maps.Values(accounts), func(a, b *Account) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	}), err
}

func indexLimits(index map[string]map[principal]*config.Limit, path string, queue *config.Queue) {
	if len(queue.Limits) > 0 {
		index[path] = map[principal]*config.Limit{}
	}
	for i := range queue.Limits {
		limit := &queue.Limits[i]
		for _, name := range limit.Users {
			index[path][principal{view.User, name}] = limit
		}
		for _, name := range limit.Groups {
			index[path][principal{view.Group, name}] = limit
		}
	}
	for _, child := range queue.Children {
		indexLimits(index, path+"."+child.Name, child)
	}
}

// ParentPath returns the path of a queue's parent, which is empty for root.
func ParentPath(path string) string {
	return path[:max(strings.LastIndexByte(path, '.'), 0)]
}

// Within reports whether path is the queue ancestor or lies below it.
func Within(path, ancestor string) bool {
	rest, found := strings.CutPrefix(path, ancestor)
	return found && (rest == "" || rest[0] == '.')
}
