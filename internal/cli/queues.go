package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/suggest"
	"github.com/allot-scheduler/allot/internal/view"
)

func newQueuesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "queues [QUEUE]",
		Short: "Show the queue tree, with usage against guarantee and max",
		Long: `Show the queue tree, or the part from QUEUE down. A bar is the share in use of the
least max on the way up to root, whose max is the capacity of the partition.
Queues that are sorted by usage show their share of recent usage. Budgets follow the tree.`,
		Example: "  allot queues\n  allot queues root.research --resource vcore",
		Args:    arguments(0, 1),
	}
	only := cmd.Flags().StringSlice("resource", nil, "show these `resources`, and no others")
	var tree queueTree
	return remote(cmd, func(ctx context.Context, core *client.Client, args []string) ([]queueStanding, error) {
		queues, err := core.Queues(ctx)
		if err != nil {
			return nil, err
		}
		if err := checkResources(queues, *only); err != nil {
			return nil, err
		}
		tree = newQueueTree(queues, *only)
		if len(args) > 0 {
			top := strings.ToLower(args[0])
			if tree.byPath[top] == nil {
				return nil, tree.unknown(top)
			}
			queues = slices.DeleteFunc(slices.Clone(queues), func(q view.Queue) bool { return !strings.HasPrefix(q.Path+".", top+".") })
		}
		return withStandings(ctx, core, queues)
	}, func(s *screen, queues []queueStanding) {
		tree.show(s, queues)
		var budgets []view.Budget
		for _, q := range queues {
			if q.Budget != nil {
				budgets = append(budgets, *q.Budget)
			}
		}
		showBudgets(s, view.Page[view.Budget]{Total: len(budgets), Items: budgets})
	})
}

// queueStanding is a queue, and what it has used over time.
type queueStanding struct {
	view.Queue
	Share  *view.Share  `json:"share,omitempty"`
	Budget *view.Budget `json:"budget,omitempty"`
}

func withStandings(ctx context.Context, core *client.Client, queues []view.Queue) ([]queueStanding, error) {
	all, byPath := make([]queueStanding, len(queues)), map[string]*queueStanding{}
	for i, q := range queues {
		all[i].Queue, byPath[q.Path] = q, &all[i]
	}
	shares, err := core.Shares(ctx, client.Selection{}, view.QueueKind, false)
	if err != nil {
		return nil, err
	}
	for _, share := range shares.Items {
		if q := byPath[share.Name]; q != nil {
			q.Share = &share
		}
	}
	budgets, err := core.Budgets(ctx, client.Selection{}, view.QueueKind)
	for _, budget := range budgets.Items {
		if q := byPath[budget.Name]; q != nil {
			q.Budget = &budget
		}
	}
	return all, err
}

// resourcesIn has an entry for each resource that any of the queues names.
func resourcesIn(queues []view.Queue) view.Amounts {
	known := view.Amounts{}
	for _, q := range queues {
		for _, amounts := range []view.Amounts{q.Allocated, q.Pending, q.Guaranteed, q.Max} {
			maps.Copy(known, amounts)
		}
	}
	return known
}

// checkResources keeps a mistyped name from showing as an idle resource.
func checkResources(queues []view.Queue, names []string) error {
	known := resourcesIn(queues)
	for _, name := range names {
		if _, ok := known[name]; !ok {
			return fmt.Errorf("no queue has the resource %q; they have %q", name, resourceNames(known))
		}
	}
	return nil
}

// queueTree knows the whole tree, even when only a part is shown.
type queueTree struct {
	byPath    map[string]*view.Queue
	lastChild map[string]string
	resources []string // empty for all
}

func newQueueTree(queues []view.Queue, resources []string) queueTree {
	t := queueTree{map[string]*view.Queue{}, map[string]string{}, resources}
	for i, q := range queues {
		parent, _ := splitPath(q.Path)
		t.byPath[q.Path], t.lastChild[parent] = &queues[i], q.Path
	}
	return t
}

func splitPath(path string) (parent, name string) {
	dot := strings.LastIndexByte(path, '.')
	return path[:max(dot, 0)], path[dot+1:]
}

func (t queueTree) unknown(path string) error {
	paths := slices.Sorted(maps.Keys(t.byPath))
	meant := suggest.Closest(path, paths)
	if i := slices.IndexFunc(paths, func(p string) bool { return strings.HasSuffix(p, "."+path) }); i >= 0 {
		meant = paths[i]
	}
	if meant == "" {
		return fmt.Errorf("there is no queue %q", path)
	}
	return fmt.Errorf("there is no queue %q; did you mean %q?", path, meant)
}

// ceiling is the least max from the queue up to root, or 0 if there is none.
func (t queueTree) ceiling(path, resource string) int64 {
	var limits []int64
	for ; t.byPath[path] != nil; path, _ = splitPath(path) {
		if limit, ok := t.byPath[path].Max[resource]; ok {
			limits = append(limits, limit)
		}
	}
	if len(limits) == 0 {
		return 0
	}
	return slices.Min(limits)
}

func (t queueTree) show(s *screen, queues []queueStanding) {
	table := [][]string{{"QUEUE", "RESOURCE", "USAGE", "USED", "GUARANTEED", "MAX", "PENDING", "APPS", "RECENT SHARE", "WEIGHT", "NOTES"}}
	// stems holds, by path, the lines that pass on the left of a queue's children.
	stems := map[string]string{}
	for i, q := range queues {
		label := q.Path
		if parent, name := splitPath(q.Path); i > 0 && t.lastChild[parent] == q.Path {
			label, stems[q.Path] = stems[parent]+"└─ "+name, stems[parent]+"   "
		} else if i > 0 {
			label, stems[q.Path] = stems[parent]+"├─ "+name, stems[parent]+"│  "
		}
		rows := t.rows(q, label)
		for _, row := range rows[1:] {
			if row[0] = stems[q.Path]; t.lastChild[q.Path] != "" {
				row[0] += "│"
			}
		}
		table = append(table, rows...)
	}
	s.table(table)
}

func (t queueTree) rows(q queueStanding, label string) [][]string {
	names := t.resources
	if len(names) == 0 {
		names = worthShowing([]view.Amounts{q.Allocated, q.Pending}, q.Guaranteed, q.Max)
	}
	notes := marks(map[string]bool{"dynamic": q.Dynamic, "draining": q.Draining, "suspended": q.Suspended, "withholds": q.Withhold})
	var share, weight string
	if q.Share != nil && q.Share.Ranked {
		share, weight = shareText(q.Share), strconv.FormatFloat(q.Share.Weight, 'g', -1, 64)
	}
	return byResource([]string{label}, names, func(name string) []string {
		return []string{
			name, bar(q.Allocated[name], t.ceiling(q.Path, name)), amountOf(q.Allocated, name),
			quantity(q.Guaranteed, name), quantity(q.Max, name), quantity(q.Pending, name),
		}
	}, []string{slots(q.RunningApplications, q.MaxApplications), share, weight, notes})
}
