// Package cli holds the commands of allot, each in a file of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/version"
)

// errReported fails a command that has already said why.
var errReported = errors.New("failure already reported")

// Run executes one command line and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, "allot:", err)
	}
	return 1
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "allot",
		Short:         "Check queue files, simulate workloads and operate an Allot scheduler",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(newValidateCommand())
	root.AddCommand(newSimulateCommand())
	root.AddCommand(newQueuesCommand(), newAppsCommand(), newNodesCommand(), newUsersCommand(), newUsageCommand(), newWhyCommand(), newPlanCommand())
	root.AddCommand(newReserveCommand(), newUnreserveCommand(), newReservationsCommand(), newSuspendCommand(), newResumeCommand(), newSuspensionsCommand())
	root.AddCommand(newForgetCommand())
	return root
}
