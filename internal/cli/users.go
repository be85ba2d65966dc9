package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/view"
)

// standings are what users and groups hold now, and what they have used over time.
type standings struct {
	view.Page[view.Usage]
	Shares  view.Page[view.Share]  `json:"shares"`
	Budgets view.Page[view.Budget] `json:"budgets"`
}

func newUsersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "users [TEXT]",
		Short: "List users and groups against their limits and budgets",
		Long: `List users and groups, nearest to a limit first; with TEXT, only those whose name
contains it. Each has an entry for root, and one for every queue that limits them.
Then come their shares of recent usage in the queues that sort by it, and their budgets.`,
		Example: "  allot users\n  allot users --kind group",
	}
	kind := cmd.Flags().String("kind", "", "only this `kind`: user or group")
	offerChoices(cmd, "kind", "user", "group")
	selection := selectionFlags(cmd)
	return remote(cmd, func(ctx context.Context, core *client.Client, args []string) (standings, error) {
		return readStandings(ctx, core, selection(args), view.Kind(strings.ToLower(*kind)))
	}, func(s *screen, all standings) {
		heading := []string{"NAME", "KIND", "QUEUE", "RESOURCE", "USAGE", "USED", "LIMIT", "APPS"}
		showPage(s, all.Page, "users or groups", heading, usageRows)
		if all.Shares.Total > 0 {
			s.line("")
			showPage(s, all.Shares, "shares", []string{"USER", "QUEUE", "RECENT SHARE"}, func(share view.Share) [][]string {
				return [][]string{{share.Name, share.Queue, shareText(&share)}}
			})
		}
		showBudgets(s, all.Budgets)
	})
}

func readStandings(ctx context.Context, core *client.Client, s client.Selection, only view.Kind) (all standings, err error) {
	if all.Page, err = core.Usage(ctx, s, only); err != nil {
		return all, err
	}
	all.Shares.Items, all.Budgets.Items = []view.Share{}, []view.Budget{}
	if only != view.Group {
		if all.Shares, err = core.Shares(ctx, s, view.User, true); err != nil {
			return all, err
		}
	}
	for _, kind := range []view.Kind{view.User, view.Group} {
		if only != kind && (only == view.User || only == view.Group) {
			continue
		}
		page, err := core.Budgets(ctx, s, kind)
		if err != nil {
			return all, err
		}
		all.Budgets.Total, all.Budgets.Items = all.Budgets.Total+page.Total, append(all.Budgets.Items, page.Items...)
	}
	slices.SortStableFunc(all.Budgets.Items, func(a, b view.Budget) int { return cmp.Compare(b.Share, a.Share) })
	if s.Limit > 0 {
		all.Budgets.Items = all.Budgets.Items[:min(s.Limit, len(all.Budgets.Items))]
	}
	return all, nil
}

func usageRows(u view.Usage) [][]string {
	return byResource([]string{u.Name, string(u.Kind), u.Queue}, worthShowing([]view.Amounts{u.Used}, u.Max), func(name string) []string {
		return []string{name, bar(u.Used[name], u.Max[name]), amountOf(u.Used, name), quantity(u.Max, name)}
	}, []string{slots(u.RunningApplications, u.MaxApplications)})
}
