package reference

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/msg"
)

// choices is how many nodes a choosy class picks from.
const choices = 3

var (
	placedInClass    = newMilestone("ask of a declared class placed, past nodes that it excludes")
	placedOnRecheck  = newMilestone("ask of a declared class placed on a node that had refused it")
	placedByChoice   = newMilestone("ask placed on the node that its class chose")
	gangOnePerNode   = newMilestone("gang placed with a node for each member, as its class declares")
	rehearsalRefused = newMilestone("member refused beside one that is only rehearsed")
)

// classKey is all that the answers for a declared class depend on.
type classKey struct {
	taints        int64
	loner, choosy bool
}

// classes is the part of a resource manager that declares classes of asks. It owes the
// scheduler a Recheck whenever an answer changes.
type classes struct {
	m    *model
	room *roomRules

	keys     []classKey // in order of first use
	declared map[classKey]*msg.Class
}

// classOf returns nil unless the line of an ask declares a class.
func (cs *classes) classOf(l line) *msg.Class {
	if !l.has("declared") {
		return nil
	}
	key := classKey{l.number("class"), l.has("loner"), l.has("choosy")}
	if class := cs.declared[key]; class != nil {
		return class
	}
	class := &msg.Class{OnePerNode: key.loner, Excludes: func(id string) string {
		if n := cs.m.node(id); n != nil && n.taints&key.taints != 0 {
			return errRefused.Error()
		}
		return ""
	}}
	if key.choosy {
		class.Choose, class.Choices = cs.chooseLast, choices
	}
	cs.keys, cs.declared[key] = append(cs.keys, key), class
	return class
}

func (cs *classes) chooseLast(key string, ids []string) int {
	a := cs.m.ask(key)
	expect(len(ids) >= 2 && len(ids) <= choices, "%s was offered %d nodes to choose from", key, len(ids))
	for i, id := range ids {
		expect(cs.room.passes(a, cs.m.node(id)) && slices.Index(ids, id) == i, "%s was offered %s, which it may not use, or twice", key, id)
	}
	a.chosen = cs.m.node(ids[len(ids)-1])
	return len(ids) - 1
}

// takeRechecks returns those that are owed since the last call.
func (cs *classes) takeRechecks() (owed []*msg.Recheck) {
	for _, n := range cs.m.nodes {
		if n.retainted && len(cs.keys) > 0 {
			owed = append(owed, &msg.Recheck{Node: n.id})
		}
		for _, key := range cs.keys {
			if n.lostLoner && key.loner {
				owed = append(owed, &msg.Recheck{Class: cs.declared[key], Node: n.id})
			}
		}
		n.retainted, n.lostLoner = false, false
	}
	return owed
}

// rehearsingShim is a shim whose predicates also see the members that a plan has placed so far.
type rehearsingShim struct{ *shim }

func (sh rehearsingShim) Assume(key, nodeID string) {
	a := sh.m.ask(key)
	expect(a != nil && a.stage == pending && a.assumed == nil, "%s is assumed to run, but is not pending or is assumed already", key)
	a.assumed, sh.assumptions = sh.m.node(nodeID), sh.assumptions+1
}

func (sh rehearsingShim) Forget(key, nodeID string) {
	a := sh.m.ask(key)
	expect(a != nil && a.assumed == sh.m.node(nodeID), "%s is forgotten on %s, where it was not assumed", key, nodeID)
	a.assumed, sh.assumptions = nil, sh.assumptions-1
}
