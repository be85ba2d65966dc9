package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/view"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Say what a queue file would do to a running core",
		Long: `Ask a running core what a queue file, or a ConfigMap that wraps one, would do to it.
Nothing is changed. The file - is standard input.

The exit status is 1 if the core would refuse the file.`,
		Example: "  allot plan queues.yaml",
		Args:    arguments(1, 1),
	}
	return remote(cmd, func(ctx context.Context, core *client.Client, args []string) (view.Plan, error) {
		text, err := readPlanned(cmd, args[0])
		if err != nil {
			return view.Plan{}, err
		}
		return core.Plan(ctx, text)
	}, showPlan)
}

// readPlanned checks the file here, as validate does: only here are the lines
// of a ConfigMap known. That leaves the core's warnings nothing to add.
func readPlanned(cmd *cobra.Command, path string) (string, error) {
	sources, err := readSources(path, cmd.InOrStdin())
	switch {
	case err != nil:
		return "", err
	case len(sources) > 1:
		return "", fmt.Errorf("%s holds %d queue files, and a plan takes one", path, len(sources))
	}
	problems := sources[0].Check()
	if len(problems) > 0 && !printProblems(cmd.ErrOrStderr(), path, problems) {
		return "", errReported
	}
	return sources[0].Text, nil
}

func showPlan(s *screen, plan view.Plan) {
	if len(plan.Partitions) == 0 {
		s.line("This file would change nothing.")
		return
	}
	for _, p := range plan.Partitions {
		s.line(fmt.Sprintf("Partition %s of %s would be %s.", p.Name, plan.RM, p.Action))
		showSettings(s, "  ", p.Settings)
		if len(p.Queues) > 0 {
			s.line("")
			s.line("Queues:")
		}
		for _, q := range p.Queues {
			s.line(fmt.Sprintf("  %-7s %s", q.Action, q.Path))
			showSettings(s, "            ", q.Settings)
		}
		if len(p.OverLimit) > 0 {
			s.line("")
			s.line("Would be over a limit:")
		}
		for _, excess := range p.OverLimit {
			s.line("  " + excess.Text)
		}
		showEffects(s, "Would start:", "ASKS", p.Starts)
		showEffects(s, "Would stop being runnable:", "ASKS", p.Stops)
		showEffects(s, "Would be open to preemption:", "ALLOCATIONS", p.Preemptible)
		s.line("")
		if len(p.OverLimit)+len(slices.Concat(p.Starts, p.Stops, p.Preemptible)) == 0 {
			s.line("No work that runs or waits now would be affected.")
		}
	}
	s.line("This is a plan: nothing has been changed.")
}

func showSettings(s *screen, indent string, settings []view.Setting) {
	for _, setting := range settings {
		s.line(fmt.Sprintf("%s%s: %s -> %s", indent, setting.Name, cmp.Or(setting.Old, "unset"), cmp.Or(setting.New, "unset")))
	}
}

func showEffects(s *screen, title, counts string, effects []view.Effect) {
	if len(effects) == 0 {
		return
	}
	s.line("")
	s.line(title)
	table := [][]string{{"  APPLICATION", "QUEUE", "USER", counts, "RESOURCES", "CAUSE"}}
	for _, e := range effects {
		table = append(table, []string{"  " + e.Application, e.Queue, e.User, strconv.Itoa(e.Count), formatAmounts(e.Resources), e.Text})
	}
	s.table(table)
}
