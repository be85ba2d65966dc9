package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/view"
)

func newWhyCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "why {APPLICATION [ASK] | NAMESPACE/POD}",
		Short: "Say why an application, ask or pod is pending",
		Long: `Say what keeps an ask from running, and what would lift it. Without ASK it is the
application's first pending ask. In Kubernetes, name a pod with its namespace.`,
		Example: "  allot why spark-4711\n  allot why research/train-worker-3",
		Args:    arguments(1, 2),
	}, func(ctx context.Context, core *client.Client, args []string) (view.Why, error) {
		if len(args) == 2 {
			return core.Why(ctx, args[0], args[1])
		}
		// An application's ID may have a slash too, and then wins.
		why, err := core.Why(ctx, args[0], "")
		if !refused(err, http.StatusNotFound) || strings.Count(args[0], "/") != 1 {
			return why, err
		}
		why, podErr := core.WhyPod(ctx, args[0])
		if refused(podErr, http.StatusNotFound) && podErr.Error() != err.Error() {
			podErr = fmt.Errorf("%w. Also, %w", podErr, err)
		}
		return why, podErr
	}, showWhy)
}

func showWhy(s *screen, why view.Why) {
	app, refusals := why.Application, why.Reason.Refusals
	s.line(oneLine(why.Reason.Text))
	for _, message := range slices.SortedFunc(maps.Keys(refusals), func(a, b string) int {
		return cmp.Or(refusals[b]-refusals[a], cmp.Compare(a, b))
	}) {
		s.line("  " + counted(refusals[message], "node") + ": " + oneLine(message))
	}
	s.line("")
	facts := [][]string{
		{"Application", app.ID},
		{"Ask", why.Ask},
		{"Blocker", string(why.Reason.Blocker)},
	}
	if app.State != "" { // else only its resource manager knows it
		facts = append(facts, [][]string{
			{"Queue", app.Queue},
			{"User", app.User},
			{"State", stateOf(app) + ", submitted " + age(time.Since(app.Submitted)) + " ago"},
			{"Holds", holding(app.Allocations, "allocation", app.Allocated)},
			{"Waits for", holding(app.PendingAsks, "ask", app.Pending)},
		}...)
	}
	s.table(slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))
}

func holding(n int, noun string, amounts view.Amounts) string {
	if n == 0 {
		return "nothing"
	}
	return formatAmounts(amounts) + " in " + counted(n, noun)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
