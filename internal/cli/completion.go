package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/view"
)

const (
	// A shell hangs while it waits for completions.
	completionTimeout = 3 * time.Second
	mostCompletions   = 1000
)

// lister gets names from a core. It may leave out those that lack part.
type lister func(ctx context.Context, core *client.Client, part string) ([]string, error)

// completer offers what a core knows. It reaches the core as the command line so far says,
// and offers nothing if that fails: an error would only garble the prompt.
func completer(conn *connection, list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		options, err := conn.options()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), min(conn.timeout, completionTimeout))
		defer cancel()
		names, _ := list(ctx, client.New(options), typed)
		// Whoever submits work chooses names, and some shells expand what they are offered.
		return slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, typed) || printable(name) != name || strings.ContainsAny(name, "$`\\\"'()<>|&;!*?[]{}~ ")
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// completion says what a command's first argument and flags name.
type completion struct {
	argument lister
	flags    map[string]lister
}

// completions go by the command's name.
var completions = map[string]completion{
	"queues":    {argument: queuePaths, flags: map[string]lister{"resource": inList(resourcesOfQueues)}},
	"apps":      {argument: applicationIDs, flags: map[string]lister{"queue": queuePaths, "user": userNames}},
	"nodes":     {argument: nodeIDs},
	"users":     {argument: userNames},
	"usage":     {flags: map[string]lister{"queue": queuePaths}},
	"why":       {argument: applicationIDs},
	"suspend":   {argument: applicationIDs, flags: map[string]lister{"queue": queuePaths}},
	"resume":    {argument: suspendedApplications, flags: map[string]lister{"queue": suspendedQueues}},
	"reserve":   {flags: map[string]lister{"queue": queuePaths, "node": nodeIDs, "nodes": inList(nodeIDs), "refines": reservationIDs}},
	"unreserve": {argument: reservationIDs},
}

// addCompletions leaves a command's arguments to the shell only if they are files.
func addCompletions(cmd *cobra.Command, conn *connection) {
	c := completions[cmd.Name()]
	for name, list := range c.flags {
		_ = cmd.RegisterFlagCompletionFunc(name, completer(conn, list)) // a test covers the names
	}
	if strings.HasSuffix(cmd.Use, " FILE") {
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if c.argument == nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completer(conn, c.argument)(cmd, args, typed)
	}
}

// offerChoices completes a flag with fixed words.
func offerChoices(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// inList completes the last of several names that commas separate.
func inList(list lister) lister {
	return func(ctx context.Context, core *client.Client, typed string) ([]string, error) {
		before := typed[:strings.LastIndexByte(typed, ',')+1]
		names, err := list(ctx, core, typed[len(before):])
		return namesOf(names, func(name string) string { return before + name }), err
	}
}

// namesOf returns the names that are not empty, in order and once each.
func namesOf[Item any](items []Item, name func(Item) string) []string {
	var names []string
	for _, item := range items {
		if name := name(item); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func matching(part string) client.Selection {
	return client.Selection{Search: part, Limit: mostCompletions}
}

func queuePaths(ctx context.Context, core *client.Client, _ string) ([]string, error) {
	queues, err := core.Queues(ctx)
	return namesOf(queues, func(q view.Queue) string { return q.Path }), err
}

func resourcesOfQueues(ctx context.Context, core *client.Client, _ string) ([]string, error) {
	queues, err := core.Queues(ctx)
	return resourceNames(resourcesIn(queues)), err
}

func applicationIDs(ctx context.Context, core *client.Client, part string) ([]string, error) {
	page, err := core.Applications(ctx, matching(part), client.ApplicationFilter{})
	return namesOf(page.Items, func(app view.Application) string { return app.ID }), err
}

func nodeIDs(ctx context.Context, core *client.Client, part string) ([]string, error) {
	page, err := core.Nodes(ctx, matching(part), "id")
	return namesOf(page.Items, func(node view.Node) string { return node.ID }), err
}

func userNames(ctx context.Context, core *client.Client, part string) ([]string, error) {
	page, err := core.Usage(ctx, matching(part), view.User)
	return namesOf(page.Items, func(u view.Usage) string { return u.Name }), err
}

func reservationIDs(ctx context.Context, core *client.Client, _ string) ([]string, error) {
	all, err := core.Reservations(ctx)
	return namesOf(all, func(r view.Reservation) string { return r.ID }), err
}

func suspendedApplications(ctx context.Context, core *client.Client, _ string) ([]string, error) {
	all, err := core.Suspensions(ctx)
	return namesOf(all, func(s view.Suspension) string { return s.Application }), err
}

func suspendedQueues(ctx context.Context, core *client.Client, _ string) ([]string, error) {
	all, err := core.Suspensions(ctx)
	return namesOf(all, func(s view.Suspension) string { return s.Queue }), err
}
