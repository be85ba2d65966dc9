package cli

import (
	"context"
	"maps"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/cli/client"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

func newNodesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "nodes [TEXT]",
		Short: "List nodes, and how full they are",
		Long: `List nodes; with TEXT, only those whose name contains it. FOREIGN is what work
that Allot did not place takes, and RESERVED what is set aside for queues and idle.
The bars include both. The notes say what keeps new work from a node, such as a cordon.`,
		Example: "  allot nodes --fullest --limit 10",
	}
	fullest := cmd.Flags().Bool("fullest", false, "put the fullest first")
	selection := selectionFlags(cmd)
	return remote(cmd, func(ctx context.Context, core *client.Client, args []string) (view.Page[view.Node], error) {
		order := "id"
		if *fullest {
			order = "share"
		}
		return core.Nodes(ctx, selection(args), order)
	}, func(s *screen, page view.Page[view.Node]) {
		heading := []string{"NODE", "RESOURCE", "USAGE", "ALLOCATED", "FOREIGN", "RESERVED", "CAPACITY", "ALLOCATIONS", "NOTES"}
		showPage(s, page, "nodes", heading, nodeRows)
	})
}

func nodeRows(node view.Node) [][]string {
	offered := maps.Clone(node.Capacity)
	maps.DeleteFunc(offered, func(_ string, amount int64) bool { return amount == 0 })
	conditions := map[string]bool{"drained": node.Drained, "held": node.Held && node.Conditions == nil} // an older core has only these
	for _, condition := range node.Conditions {
		conditions[string(condition)] = true
	}
	return byResource([]string{node.ID}, resourceNames(offered, node.Allocated, node.Occupied), func(name string) []string {
		taken := resource.Add(resource.Add(node.Allocated[name], node.Occupied[name]), node.Reserved[name])
		return []string{
			name, bar(taken, offered[name]), amountOf(node.Allocated, name),
			optionalAmount(node.Occupied, name), optionalAmount(node.Reserved, name), amountOf(offered, name),
		}
	}, []string{strconv.Itoa(node.Allocations), marks(conditions)})
}
