package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// claimedNode is a node with all that keeps work from it.
type claimedNode struct {
	*inspect.Node
	share      float64
	claims     []view.Claim
	conditions []view.Condition
}

var nodeOrders = []order[*claimedNode]{
	{"id", func(a, b *claimedNode) int { return cmp.Compare(a.ID, b.ID) }},
	largestFirst("share", func(n *claimedNode) float64 { return n.share }),
	largestFirst("free", func(n *claimedNode) float64 { return -n.share }),
	largestFirst("allocations", func(n *claimedNode) int { return n.Allocations }),
}

// windowsByNode lists on each node the reservations and maintenance windows that have not ended.
func (t target) windowsByNode(c *call) (map[string][]view.Claim, error) {
	reservations, err := t.Reservations(c.ctx, t.partition.Name)
	claims := map[string][]view.Claim{}
	for _, r := range reservations {
		if !r.Attached && r.Phase != msg.Upcoming {
			continue
		}
		window, _ := config.ParseWindow(r.From, r.Until) // the core wrote both
		claim := view.Claim{
			Kind: view.NodeReserved, Owner: view.Owner{Queue: r.Queue}, Reservation: r.ID, Resources: r.Resources,
			From: window.From, Until: window.Until, Upcoming: r.Phase == msg.Upcoming,
		}
		if r.Queue == "" {
			claim.Kind = view.NodeMaintenance
		}
		for _, id := range (&config.Reservation{Node: r.Node, Nodes: r.Nodes}).NodeIDs() {
			claims[id] = append(claims[id], claim)
		}
	}
	return claims, err
}

func (t target) claimedNodes(c *call, query inspect.NodeQuery, keep func(*inspect.Node) bool) (nodes []*claimedNode, err error) {
	windows, err := t.windowsByNode(c)
	if err != nil {
		return nil, err
	}
	err = t.Nodes(c.ctx, t.partition.Name, query, func(node *inspect.Node) error {
		if keep(node) {
			nodes = append(nodes, t.withClaims(node, windows[node.ID]))
		}
		return nil
	})
	return nodes, err
}

func (t target) withClaims(node *inspect.Node, windows []view.Claim) *claimedNode {
	n := &claimedNode{Node: node, share: node.Share(), claims: windows}
	for _, claim := range node.Claims {
		kind := view.NodeBooked
		if claim.Start.IsZero() {
			kind = view.NodeHeld
		}
		n.claims = append(n.claims, view.Claim{Kind: kind, Owner: ownerView(claim.Owner), Resources: t.amounts(claim.Size), From: claim.Start})
	}
	for _, condition := range view.Conditions {
		if condition == view.NodeDrained && node.Drained || condition == view.NodeCordoned && node.Cordoned() ||
			slices.ContainsFunc(n.claims, func(claim view.Claim) bool { return claim.Kind == condition && !claim.Upcoming }) {
			n.conditions = append(n.conditions, condition)
		}
	}
	return n
}

func (t target) nodeView(n *claimedNode) view.Node {
	return view.Node{
		ID:          n.ID,
		Drained:     n.Drained,
		Cordoned:    n.Cordoned(),
		Capacity:    t.amounts(n.Capacity),
		Allocated:   t.amounts(n.Allocated),
		Occupied:    t.amounts(n.Occupied),
		Available:   t.amounts(n.Available()),
		Reserved:    t.amounts(n.Reserved),
		Allocations: n.Allocations,
		Held:        len(n.Holds) > 0,
		Share:       n.share,
		Conditions:  n.conditions,
		Claims:      n.claims,
	}
}

// nodeSelection is the nodes that pass a request's filters, in its order.
type nodeSelection struct {
	listing
	nodes  []*claimedNode
	counts *view.NodeCounts // nil unless they were asked for
}

func (d directory) selectNodes(c *call) (s nodeSelection, err error) {
	conditions := mapped(view.Conditions, func(condition *view.Condition) string { return string(*condition) })
	only, onlyErr := c.choice("only", append([]string{"all"}, conditions...)...)
	compare, orderErr := chooseOrder(c, nodeOrders...)
	counted, countsErr := c.flag("counts")
	s.listing, err = d.listing(c)
	label, value, paired := strings.Cut(c.query.Get("label"), "=")
	if label != "" && !paired {
		err = refuse(http.StatusBadRequest, "label must be KEY=VALUE, not %q", label)
	}
	if err = cmp.Or(onlyErr, orderErr, countsErr, err); err != nil {
		return s, err
	}
	s.nodes, err = s.claimedNodes(c, inspect.NodeQuery{}, func(node *inspect.Node) bool {
		return s.finds(node.ID) && (label == "" || node.Attributes[label] == value)
	})
	if counted {
		s.counts = countNodes(s.nodes)
	}
	s.nodes = slices.DeleteFunc(s.nodes, func(n *claimedNode) bool {
		return only != "all" && !slices.Contains(n.conditions, view.Condition(only))
	})
	slices.SortFunc(s.nodes, compare)
	return s, err
}

func countNodes(nodes []*claimedNode) *view.NodeCounts {
	counts := &view.NodeCounts{All: len(nodes), Conditions: map[view.Condition]int{}}
	seen, shared := map[[2]string]bool{}, map[string]bool{}
	for _, n := range nodes {
		for _, condition := range n.conditions {
			counts.Conditions[condition]++
		}
		for label, value := range n.Attributes {
			if pair := [2]string{label, value}; shared[label] || seen[pair] {
				shared[label] = true
			} else {
				seen[pair] = true
			}
		}
	}
	delete(shared, inspect.CordonedAttribute)
	counts.Labels = orEmpty(slices.Sorted(maps.Keys(shared)))
	return counts
}

func (api *allotAPI) listNodes(c *call) error {
	s, err := api.directory.selectNodes(c)
	if err != nil {
		return err
	}
	return c.reply(view.NodePage{Page: pageOf(s.listing, s.nodes, func(n **claimedNode) view.Node { return s.nodeView(*n) }), Counts: s.counts})
}

func (api *allotAPI) listNodeGroups(c *call) error {
	label := c.query.Get("by")
	if label == "" {
		return refuse(http.StatusBadRequest, "the query needs by, the attribute to group by")
	}
	s, err := api.directory.selectNodes(c)
	if err != nil {
		return err
	}
	members := map[string][]*claimedNode{}
	for _, n := range s.nodes {
		members[n.Attributes[label]] = append(members[n.Attributes[label]], n)
	}
	return c.reply(pageOf(s.listing, slices.Sorted(maps.Keys(members)), func(value *string) view.NodeGroup {
		return s.groupView(*value, members[*value])
	}))
}

func (t target) groupView(value string, nodes []*claimedNode) view.NodeGroup {
	var capacity, used, reserved resource.Sum
	for _, n := range nodes {
		capacity.Add(n.Capacity)
		used.Add(n.Allocated)
		used.Add(n.Occupied)
		reserved.Add(n.Reserved)
	}
	return view.NodeGroup{
		Value: value, Nodes: len(nodes),
		Capacity: t.amounts(capacity.Vector()), Used: t.amounts(used.Vector()), Reserved: t.amounts(reserved.Vector()),
		Members: mapped(nodes[:min(len(nodes), view.GroupMembers)], func(n **claimedNode) view.GroupMember {
			return view.GroupMember{ID: (*n).ID, Share: (*n).share, Conditions: (*n).conditions}
		}),
	}
}

func (api *allotAPI) getNode(c *call) error {
	id := c.query.Get("node")
	if id == "" {
		return refuse(http.StatusBadRequest, "the query needs a node")
	}
	t, err := api.directory.target(c)
	if err != nil {
		return err
	}
	nodes, err := t.claimedNodes(c, inspect.NodeQuery{ID: id}, func(*inspect.Node) bool { return true })
	if err != nil {
		return err
	} else if len(nodes) == 0 {
		return cmp.Or(t.find(c.ctx, nodeKind, id), msg.ErrNotFound)
	}
	return c.reply(view.NodeDetail{Node: t.nodeView(nodes[0]), Attributes: nodes[0].Attributes})
}
