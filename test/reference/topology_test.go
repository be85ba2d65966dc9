package reference

import (
	"slices"
	"strconv"

	"github.com/allot-scheduler/allot/internal/msg"
)

// rackAttribute is the one node attribute that transcripts use for topology.
const rackAttribute = "rack"

var (
	gangInRack       = newMilestone("gang of several placed in the one rack that it requires")
	gangInTightest   = newMilestone("gang placed in the tightest of several racks that would hold it")
	gangInPreferred  = newMilestone("gang placed in one rack, as it prefers")
	gangAcrossRacks  = newMilestone("gang that prefers one rack placed across several")
	joinedItsRack    = newMilestone("ask placed in the rack where the rest of its application runs")
	bookedInRack     = newMilestone("several nodes of one rack booked for a gang")
	preemptedForRack = newMilestone("work evicted for a gang that requires one rack")
)

// topology says which asks of an application must or should run in one rack.
type topology struct {
	required, preferred bool
	// ofAllAsks is set if the application had the tags. Else the asks with a tag or a task group are bound.
	ofAllAsks bool
	// anchor is the rack that the first of them to run was in, for as long as any runs.
	anchor string
}

// topologyTags reads the flags "together" and "near".
func topologyTags(l line) (tags []msg.Tag) {
	if l.has("together") {
		tags = append(tags, msg.Tag{Key: msg.TopologyRequired, Value: rackAttribute})
	}
	if l.has("near") {
		tags = append(tags, msg.Tag{Key: msg.TopologyPreferred, Value: rackAttribute})
	}
	return tags
}

func (n *node) attributes() map[string]string {
	all := map[string]string{"version": strconv.Itoa(n.labels)}
	if n.rack != "" {
		all[rackAttribute] = n.rack
	}
	return all
}

func (a *ask) hasTopology() bool {
	if a.app == nil {
		return false
	}
	t := &a.app.topology
	return (t.required || t.preferred) && a.RequiredNode == "" && (t.ofAllAsks || a.TaskGroup != "" || topologyTags(a.line) != nil)
}

func (a *ask) requiresRack() bool { return a.app.topology.required && a.hasTopology() }

// mayUseRackOf reports whether topology lets an ask run on a node, the other members aside.
func (a *ask) mayUseRackOf(n *node) bool {
	anchor := a.app.topology.anchor
	return !a.requiresRack() || n.rack != "" && (anchor == "" || anchor == n.rack)
}

// isExcludedFrom reports whether a node is ruled out without a predicate call.
func (a *ask) isExcludedFrom(n *node) bool {
	return !a.mayUseRackOf(n) || a.Class != nil && n.taints&a.class != 0
}

// racks groups the nodes that are in one, in order of arrival.
func (m *model) racks() (racks [][]*node) {
	for _, n := range m.nodes {
		if i := slices.IndexFunc(racks, func(rack []*node) bool { return rack[0].rack == n.rack }); i >= 0 {
			racks[i] = append(racks[i], n)
		} else if n.rack != "" {
			racks = append(racks, []*node{n})
		}
	}
	return racks
}

// sitesFor returns the sets of nodes, one of which must hold all of an ask's gang.
func (m *model) sitesFor(a *ask) [][]*node {
	if find(a.members(), (*ask).requiresRack) != nil {
		return m.racks()
	}
	return [][]*node{m.nodes}
}

func shareRack(nodes []*node) bool {
	return find(nodes, func(n *node) bool { return n.rack == "" || n.rack != nodes[0].rack }) == nil
}

// topologyChecks judge the choice of a rack. That a required one is kept to is part of roomRules.
type topologyChecks struct {
	m    *model
	log  *journal
	room *roomRules
}

// checkRack runs before an ask is placed on n. It returns whether all of a gang that begins
// with it must then be in one rack.
func (c *topologyChecks) checkRack(a *ask, n *node, isFirst bool) (inOneRack bool) {
	if !a.hasTopology() {
		return false
	}
	expect(a.mayUseRackOf(n), "%s was placed on %s, outside the rack that it requires", a.Key, n.id)
	members, t := a.members(), a.app.topology
	c.log.reachIf(t.required && t.anchor != "" && isFirst, joinedItsRack)
	c.log.reachIf(t.required && isFirst && len(members) > 1, gangInRack)
	// Places are counted exactly only where nothing is promised and no refusal is yet to be learnt.
	if !isFirst || len(members) == 1 || t.anchor != "" || c.m.isProxied || !a.isUniform() || a.loner || a.class != 0 && a.Class == nil || a.hold != noHold ||
		find(members, func(b *ask) bool { return !b.hasTopology() }) != nil || len(c.m.bookings)+len(c.m.reservations)+len(c.m.windowsOn(nil)) > 0 {
		return false
	}
	var enough []int64
	var chosen int64
	for _, rack := range c.m.racks() {
		var places int64
		for _, other := range rack {
			if c.room.passes(a, other) {
				places += c.room.placesFor(a, other)
			}
		}
		if places >= int64(len(members)) {
			enough = append(enough, places)
		}
		if rack[0].rack == n.rack {
			chosen = places
		}
	}
	if enough == nil {
		c.log.reach(gangAcrossRacks)
		return false
	}
	expect(chosen == slices.Min(enough), "%s went to a rack with %d places, but the tightest that holds its gang has %d", a.Key, chosen, slices.Min(enough))
	c.log.reachIf(chosen < slices.Max(enough), gangInTightest)
	c.log.reachIf(!t.required, gangInPreferred)
	return true
}
