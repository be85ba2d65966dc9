package reference

import (
	"maps"
	"slices"
	"strings"
)

// clusterWriter writes what happens to nodes, and what an operator does.
type clusterWriter struct {
	m   *model
	pen *pen
}

func (g *clusterWriter) addNode() {
	id := g.pen.nodeID()
	if g.m.node(id) == nil || g.pen.with(nodeChanges) {
		size := amounts{2 + 2*g.pen.Int64N(4), 4 + 4*g.pen.Int64N(3), 1 + g.pen.Int64N(4), g.pen.Int64N(3)}
		g.pen.say("node %s size=%v%s%s", id, size, g.pen.sometimes(nodeChanges, 8, "drained"), g.pen.labels())
	}
}

func (g *clusterWriter) closeNodes() {
	nodes := slices.Compact([]string{g.pen.nodeID(), g.pen.nodeID()}[:1+g.pen.IntN(2)])
	g.pen.say("close %s nodes=%s from=%s for=%s", g.pen.fresh("w"), strings.Join(nodes, ","), g.pen.pick("0s", "4s", "30s", "2m"), g.pen.pick("5s", "40s", "100s"))
}

func (g *clusterWriter) changeNode() {
	if a := anyOf(g.pen, filter(g.m.asks, func(a *ask) bool { return a.Placeholder && a.stage == allocated })); a != nil && g.pen.oneIn(3) {
		g.pen.say("drain %s", a.node.id)
	} else if g.pen.oneIn(2) {
		g.addNode()
	} else {
		g.pen.say("%s %s", g.pen.pick("lose", "drain", "open", "open"), g.pen.nodeID())
	}
}

func (g *clusterWriter) changeReservation() {
	r, q := anyOf(g.pen, g.m.reservations), anyOf(g.pen, g.m.queues)
	switch {
	case r != nil && g.pen.oneIn(3):
		g.pen.say("unreserve %s%s", r.ID, g.pen.sometimes(reserving, 2, "size=v1"))
	case r != nil && q.path != r.Queue && strings.HasPrefix(q.path, r.Queue):
		g.pen.say("reserve %s/%s size=v1 refines=%s", r.Node, q.path, r.ID)
	default:
		g.pen.say("reserve %s/%s size=%v", g.pen.nodeID(), q.path, g.pen.askSize())
	}
}

func (g *clusterWriter) changeSuspension() {
	suspended := slices.DeleteFunc(slices.Sorted(maps.Keys(g.m.suspended)), func(name string) bool { return !g.m.suspended[name] })
	switch p := anyOf(g.pen, g.m.apps); {
	case g.m.paused:
		g.pen.say("pause off")
	case len(suspended) > 0 && !g.pen.oneIn(3):
		g.pen.say("resume %s", g.pen.pick(suspended...))
	case g.pen.oneIn(8) && !g.m.isProxied:
		g.pen.say("pause on")
	case p != nil && g.pen.oneIn(2):
		g.pen.say("suspend %s", p.id)
	default:
		g.pen.say("suspend %s", anyOf(g.pen, g.m.queues).path)
	}
}

// misstep makes a request that is likely to be refused.
func (g *clusterWriter) misstep() {
	p, q, r := anyOf(g.pen, g.m.apps), anyOf(g.pen, g.m.queues), anyOf(g.pen, g.m.reservations)
	switch kind := g.pen.IntN(8); {
	case kind == 0 && p != nil:
		g.pen.say("app %s queue=%s", p.id, p.queue.path)
	case kind == 1 && p != nil:
		g.pen.say("ask %s app=%s", g.pen.fresh("k"), g.pen.pick(p.id, "gone size=v1", p.id+" size=v1 on=gone", p.id+" size=v1 placeholder"))
	case kind == 2 && q.parent != nil && q.path != recoveryQueue:
		g.pen.say("app %s queue=%s%s", g.pen.fresh("a"), q.path, g.pen.pick("", " nameless", g.pen.sometimes(dynamicQueues, 1, "forced")))
	case kind == 3:
		g.pen.say("%s %s", g.pen.pick("suspend", "resume"), g.pen.pick("gone", "root.gone"))
	case kind == 4 && g.pen.with(reserving):
		g.pen.say("%s %s/%s", g.pen.pick("reserve", "unreserve"), g.pen.nodeID(), q.path)
	case kind > 5 && r != nil:
		g.pen.say("reserve %s/%s size=v1 refines=%s", g.pen.nodeID(), q.path, r.ID)
	default:
		g.pen.say("rejoin %s size=v9", g.pen.nodeID())
	}
}
