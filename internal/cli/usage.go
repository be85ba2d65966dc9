package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/statement"
	"github.com/allot-scheduler/allot/internal/view"
)

const notDurable = "The core has no state directory, so this covers only the time since it started."

func newUsageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage [TEXT]",
		Short: "Show the resource-hours that queues, users or groups have used",
		Long: `Show the resource-hours that queues, users or groups have used, running work included;
with TEXT, only of those whose name contains it. A queue's figures take in those below it.

Days are in UTC, and --until is the first day that is left out. Without --from, the span
starts with the month of its last day.`,
		Example: `  allot usage
  allot usage --by user --queue root.research --daily
  allot usage --by group --from 2030-04 --until 2030-05 --csv > april.csv`,
		Args: arguments(0, 1),
	}
	var query client.HistoryQuery
	cmd.Flags().StringVar(&query.By, "by", "queue", "the `kind` to add up by: queue, user or group")
	cmd.Flags().StringVar(&query.From, "from", "", "the first `day` or month, such as 2030-05-17 or 2030-05")
	cmd.Flags().StringVar(&query.Until, "until", "", "the first `day` or month that is left out (default tomorrow)")
	cmd.Flags().StringVar(&query.Queue, "queue", "", "only the work in this queue or below it (a full `path`)")
	cmd.Flags().BoolVar(&query.Daily, "daily", false, "give each day a row of its own")
	asCSV := cmd.Flags().Bool("csv", false, "print CSV")
	offerChoices(cmd, "by", "queue", "user", "group")
	return remote(cmd, func(ctx context.Context, core *client.Client, args []string) (view.History, error) {
		if asJSON, _ := cmd.Flags().GetBool("json"); asJSON && *asCSV {
			return view.History{}, errors.New("choose one of --csv and --json")
		}
		history, err := core.History(ctx, client.Selection{Search: strings.Join(args, "")}, query)
		if errors.Is(err, client.ErrNoRoute) {
			err = errors.New("the server keeps no usage over time; it is not an Allot core, or an older one")
		}
		return history, err
	}, func(s *screen, history view.History) {
		if !*asCSV {
			showHistory(s, &history, query.Daily)
			return
		}
		if !history.Durable {
			fmt.Fprintln(cmd.ErrOrStderr(), notDurable)
		}
		_ = statement.WriteCSV(&s.text, &history, query.Daily) // a buffer cannot fail
	})
}

func showHistory(s *screen, history *view.History, daily bool) {
	until, _ := time.Parse(time.DateOnly, history.Until)
	span := history.From + " through " + until.AddDate(0, 0, -1).Format(time.DateOnly) + ", UTC."
	if len(history.Items) == 0 {
		s.line("No usage found from " + span)
	} else {
		s.line("Usage from " + span)
		s.line("")
		s.table(historyRows(history, daily))
	}
	if !history.Durable {
		s.line("")
		s.line(notDurable)
	}
}

func historyRows(history *view.History, daily bool) [][]string {
	resources := statement.Resources(history.Items)
	heading := []string{strings.ToUpper(string(history.By)), "DAY"}
	for _, name := range resources {
		label, _ := statement.Unit(name)
		heading = append(heading, name+" "+label)
	}
	table := [][]string{heading}
	add := func(name, day string, hours view.Hours) {
		row := []string{name, day}
		for i, of := range resources {
			row = append(row, fmt.Sprintf("%*s", len(heading[2+i]), hoursText(of, hours[of]))) // right-aligned
		}
		table = append(table, row)
	}
	for _, consumer := range history.Items {
		if !daily {
			add(consumer.Name, "", consumer.Hours)
		}
		for _, day := range consumer.Days {
			add(consumer.Name, day.Label(), day.Hours)
		}
	}
	return table
}

// hoursText writes hours in people's units, and never shows some as none.
func hoursText(resource string, hours float64) string {
	_, size := statement.Unit(resource)
	if hours /= size; hours > 0 && hours < 0.005 {
		return "<0.01"
	}
	return strconv.FormatFloat(hours, 'f', 2, 64)
}

// shareText gives a decayed share, such as "31.25% of vcore".
func shareText(share *view.Share) string {
	switch percent := 100 * share.Share; {
	case percent == 0:
		return "0%"
	case percent < 0.01:
		return "<0.01% of " + share.Resource
	default:
		return fmt.Sprintf("%.2f%% of %s", percent, share.Resource)
	}
}

// showBudgets adds a table of budgets below another, if there are any.
func showBudgets(s *screen, page view.Page[view.Budget]) {
	if page.Total == 0 {
		return
	}
	s.line("")
	heading := []string{"BUDGET OF", "KIND", "QUEUE", "RESOURCE", "USAGE", "SPENT", "BUDGET", "RENEWS", "NOTES"}
	showPage(s, page, "budgets", heading, func(b view.Budget) [][]string {
		who := []string{b.Name, string(b.Kind), b.Queue}
		if b.Kind == view.QueueKind {
			who = []string{b.Name, "", ""}
		}
		var notes string
		if len(b.Exhausted) > 0 {
			notes = map[string]string{"wait": "spent: new work waits", "last": "spent: new work runs last"}[b.WhenSpent]
		}
		return byResource(who, statement.Names(b.Hours), func(name string) []string {
			const steps = 1e9 // of the whole budget
			label, size := statement.Unit(name)
			filled := int64(min(b.Spent[name]/b.Hours[name], 1e6) * steps)
			if slices.Contains(b.Exhausted, name) {
				filled = max(filled, steps)
			}
			whole := strconv.FormatFloat(b.Hours[name]/size, 'g', 10, 64)
			return []string{name, bar(filled, steps), hoursText(name, b.Spent[name]), whole + " " + label + " a " + b.Period}
		}, []string{b.Renews.Format(time.DateOnly), notes})
	})
}
