package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/view"
)

// remote completes a command that talks to a running core. call gets the result,
// which is printed as JSON or handed to show.
func remote[Result any](
	cmd *cobra.Command,
	call func(ctx context.Context, core *client.Client, args []string) (Result, error),
	show func(*screen, Result),
) *cobra.Command {
	var conn connection
	cmd.Flags().SortFlags = false // the command's own come first
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	conn.addFlags(cmd.Flags())
	addCompletions(cmd, &conn)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := conn.options()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), conn.timeout)
		defer cancel()
		result, err := call(ctx, client.New(options), args)
		if errors.Is(err, errReported) {
			return err
		} else if err != nil {
			return errors.New(printable(advise(err, options).Error()))
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), result)
		}
		var s screen
		show(&s, result)
		_, err = s.text.WriteTo(cmd.OutOrStdout())
		return err
	}
	return cmd
}

// arguments accepts from least to most arguments, and otherwise shows the usage line.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s (see %s --help)", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}

// selectionFlags returns the selection of a list command, whose argument is the search text.
func selectionFlags(cmd *cobra.Command) func(args []string) client.Selection {
	cmd.Args = arguments(0, 1)
	limit := cmd.Flags().Uint32("limit", view.DefaultLimit, "show at most this `many`; 0 shows all")
	return func(args []string) client.Selection {
		s := client.Selection{Limit: int(*limit)}
		if len(args) > 0 {
			s.Search = args[0]
		}
		return s
	}
}

// showPage prints a table, and says so if it is not the whole list.
func showPage[Item any](s *screen, page view.Page[Item], noun string, heading []string, rows func(Item) [][]string) {
	if page.Total == 0 {
		s.line("No " + noun + " found.")
		return
	}
	table := [][]string{heading}
	for _, item := range page.Items {
		table = append(table, rows(item)...)
	}
	s.table(table)
	if len(page.Items) < page.Total {
		s.line(strconv.Itoa(len(page.Items)) + " of " + strconv.Itoa(page.Total) + " " + noun + "; --limit 0 shows all.")
	}
}
