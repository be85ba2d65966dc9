package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/view"
)

func newSuspendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Short: "Stop placing the asks of an application or queue",
		Long:  "Stop placing the asks of an application, or of a queue and those below it.\nWhat runs already goes on running." + changesState,
	}
	return remote(cmd, suspension(cmd, "suspend", (*client.Client).Suspend), func(s *screen, what view.Suspension) {
		s.line("Suspended " + subjectOf(what) + ".")
	})
}

// resumed is the outcome of a resume.
type resumed struct {
	view.Suspension
	// HeldBy lists the suspended queues above it, which keep it waiting all the same.
	HeldBy []string `json:"heldBy,omitempty"`
}

func newResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Short: "Undo a suspension",
		Long:  "Let a suspended application or queue be scheduled again." + changesState,
	}
	resume := suspension(cmd, "resume", (*client.Client).Resume)
	return remote(cmd, func(ctx context.Context, core *client.Client, args []string) (result resumed, err error) {
		if result.Suspension, err = resume(ctx, core, args); err != nil {
			return result, err
		}
		if result.HeldBy, err = suspendedAbove(ctx, core, result.Suspension); err != nil {
			err = fmt.Errorf("its own suspension is lifted, but the queues above it could not be read: %w", err)
		}
		return result, err
	}, showResumed)
}

// suspendedAbove lists the suspended queues that contain an application or queue.
func suspendedAbove(ctx context.Context, core *client.Client, what view.Suspension) (above []string, err error) {
	suspensions, err := core.Suspensions(ctx)
	if err != nil || len(suspensions) == 0 {
		return nil, err
	}
	path := strings.ToLower(what.Queue)
	if what.Application != "" {
		why, err := core.Why(ctx, what.Application, "")
		if refused(err, http.StatusNotFound) { // it has not come back after a restart
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		path = why.Application.Queue
	}
	for _, other := range suspensions {
		if other.Queue != "" && strings.HasPrefix(path+".", other.Queue+".") {
			above = append(above, other.Queue)
		}
	}
	return above, nil
}

func showResumed(s *screen, result resumed) {
	if len(result.HeldBy) == 0 {
		s.line("Resumed " + subjectOf(result.Suspension) + ".")
		return
	}
	s.line("The " + subjectOf(result.Suspension) + " has no suspension of its own now, but still waits for one above it. To lift that:")
	for _, queue := range result.HeldBy {
		s.line("  allot resume --queue " + queue)
	}
}

func newSuspensionsCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "suspensions",
		Short: "List the suspended queues and applications",
		Args:  arguments(0, 0),
	}, func(ctx context.Context, core *client.Client, _ []string) ([]view.Suspension, error) {
		return core.Suspensions(ctx)
	}, func(s *screen, all []view.Suspension) {
		showPage(s, view.Page[view.Suspension]{Total: len(all), Items: all}, "suspensions", []string{"KIND", "NAME"}, func(what view.Suspension) [][]string {
			if what.Queue != "" {
				return [][]string{{"queue", what.Queue}}
			}
			return [][]string{{"application", what.Application}}
		})
	})
}

func subjectOf(what view.Suspension) string {
	if what.Queue != "" {
		return "queue " + what.Queue
	}
	return "application " + what.Application
}

// suspension gives cmd the arguments that name an application or queue, and returns the
// call that applies act to it.
func suspension(
	cmd *cobra.Command, verb string, act func(*client.Client, context.Context, view.Suspension) error,
) func(context.Context, *client.Client, []string) (view.Suspension, error) {
	cmd.Use = verb + " {APPLICATION | --queue QUEUE}"
	cmd.Example = fmt.Sprintf("  allot %s spark-4711\n  allot %[1]s --queue root.batch", verb)
	cmd.Args = arguments(0, 1)
	queue := cmd.Flags().String("queue", "", "the queue's full `path`")
	return func(ctx context.Context, core *client.Client, args []string) (view.Suspension, error) {
		what := view.Suspension{Queue: *queue}
		if len(args) > 0 {
			what.Application = args[0]
		}
		if (what.Application == "") == (what.Queue == "") {
			return what, errors.New("name either an application, or a queue with --queue")
		}
		err := act(core, ctx, what)
		if refused(err, http.StatusNotFound) && strings.HasPrefix(what.Application+".", "root.") {
			err = fmt.Errorf("%w; for a queue, write --queue %s", err, what.Application)
		}
		return what, err
	}
}
