package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
)

func newAppsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apps [TEXT]",
		Short: "List applications, and what they wait for",
		Long: `List applications, oldest first. With TEXT, only those whose ID, queue or user contains it.
With --pending, or for rejected ones, the whole reason takes the place of the amounts.`,
		Example: "  allot apps --pending\n  allot apps --queue root.research --user ada\n  allot apps --state rejected",
		Aliases: []string{"applications"},
	}
	var filter client.ApplicationFilter
	cmd.Flags().BoolVar(&filter.Pending, "pending", false, "only those with pending asks")
	cmd.Flags().StringVar(&filter.Queue, "queue", "", "only those in this queue or below it (a full `path`)")
	cmd.Flags().StringVar(&filter.User, "user", "", "only those of the user with this `name`")
	cmd.Flags().StringVar(&filter.State, "state", "active", "active, all, or one `state` such as running, completed or rejected")
	offerChoices(cmd, "state", "active", "all", "new", "accepted", "running", "completing", "completed", "failed", "rejected")
	selection := selectionFlags(cmd)
	return remote(cmd, func(ctx context.Context, core *client.Client, args []string) (view.Page[view.Application], error) {
		return core.Applications(ctx, selection(args), filter)
	}, func(s *screen, page view.Page[view.Application]) {
		heading := []string{"APPLICATION", "QUEUE", "USER", "STATE", "AGE", "HOLDS", "ASKS", "REASON"}
		inFull := filter.Pending || strings.EqualFold(filter.State, "rejected")
		showPage(s, page, "applications", heading, func(app view.Application) [][]string {
			state, holds, reason := stateOf(app), formatAmounts(app.Allocated), ""
			if app.Reason != nil && app.Reason.Blocker != msg.NothingPending {
				reason = string(app.Reason.Blocker)
			}
			if inFull {
				if state, holds = "", ""; app.Reason != nil {
					reason = app.Reason.Text
				}
			}
			return [][]string{{app.ID, app.Queue, app.User, state, age(time.Since(app.Submitted)), holds, strconv.Itoa(app.PendingAsks), reason}}
		})
	})
}

func stateOf(app view.Application) string {
	if app.Suspended {
		return app.State + ",suspended"
	}
	return app.State
}

// age keeps the two largest units. The core's clock may be ahead of this one.
func age(d time.Duration) string {
	hours, minutes, seconds := int(d.Hours()), int(d.Minutes()), max(int(d.Seconds()), 0)
	switch {
	case hours >= 24:
		return fmt.Sprintf("%dd%dh", hours/24, hours%24)
	case hours > 0:
		return fmt.Sprintf("%dh%dm", hours, minutes%60)
	case minutes > 0:
		return fmt.Sprintf("%dm%ds", minutes, seconds%60)
	}
	return fmt.Sprintf("%ds", seconds)
}
