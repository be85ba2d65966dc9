package books

import (
	"fmt"
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/msg"
)

// maxIdleScopes is how many classes with a scope are kept while they have no member. Making
// one costs a look at every node, and keeping one a look for every node that changes.
const maxIdleScopes = 256

// scope is what is known of an ask's nodes before any predicate is asked: the class that
// the resource manager declared, and the topology of its gang. An ask with a scope starts
// in that scope's class.
type scope struct {
	declared *msg.Class
	// attribute, unless empty, is one that its nodes must have. If pinned, value is theirs.
	attribute, value string
	pinned           bool
}

func scopeOf(a *Ask) scope {
	s := scope{declared: a.Spec.Class}
	if t := a.Topology(); t != nil && t.Required != nil {
		s.attribute = t.Required.Attribute
		s.value, s.pinned = t.anchor[s.attribute]
	}
	return s
}

// exclusion returns why the scope leaves a node out, or "".
func (s scope) exclusion(n *Node) string {
	if !s.isOutside(n) {
		return s.declaredExclusion(n)
	}
	if _, has := n.Attributes[s.attribute]; !has {
		return fmt.Sprintf("the node has no `%s`", s.attribute)
	}
	return fmt.Sprintf("the rest of its gang runs in `%s` `%s`", s.attribute, s.value)
}

// excludes is exclusion without the cost of the words.
func (s scope) excludes(n *Node) bool { return s.isOutside(n) || s.declaredExclusion(n) != "" }

func (s scope) isOutside(n *Node) bool {
	if s.attribute == "" {
		return false
	}
	value, has := n.Attributes[s.attribute]
	return !has || s.pinned && value != s.value
}

func (s scope) declaredExclusion(n *Node) string {
	if s.declared == nil || s.declared.Excludes == nil {
		return ""
	}
	return s.declared.Excludes(n.ID)
}

// Exclusion returns why the ask cannot run on a node whatever else runs there, or "".
func (a *Ask) Exclusion(n *Node) string {
	if !a.hasScope() {
		return ""
	}
	return scopeOf(a).exclusion(n)
}

func (a *Ask) hasScope() bool { return a.Spec.Class != nil || a.App.Topology != nil }

// IsExcludedFrom reports whether no eviction could make a node take a pending ask.
func (a *Ask) IsExcludedFrom(n *Node) bool {
	if c := a.Class(); c != nil && c.scoped != nil {
		return c.scoped.excluded.Has(n.Slot)
	}
	return a.hasScope() && scopeOf(a).excludes(n)
}

// scoped is the part of a class that has a scope. The class is barred from the nodes that
// are excluded and, if it is declared, from those on which predicates have refused a member.
type scoped struct {
	scope
	excluded nodes.Set
	// refusals is what predicates said, and tally the same with the exclusions. That is
	// made when it is asked for.
	refusals, tally map[string]int
}

// HasScope reports whether the class is known in advance, and so is never probed.
func (c *Class) HasScope() bool { return c.scoped != nil }

// Scopes holds the classes that have a scope.
type Scopes struct {
	books     *Books
	byScope   map[scope]*Class
	all, idle collections.Roster[*Class]
	turn      int // which idle one goes next
	// refused are the classes that predicates have refused, by what was declared.
	refused map[*msg.Class][]*Class
}

// classOf returns the class in which a pending ask starts, or nil.
func (s *Scopes) classOf(a *Ask) *Class {
	key := scopeOf(a)
	if key == (scope{}) {
		return nil
	}
	c := s.byScope[key]
	if c != nil {
		return c
	}
	c = &Class{Class: demand.Class{ID: s.books.Env.NextSeq(), OnePerNode: key.declared != nil && key.declared.OnePerNode}, scoped: &scoped{scope: key}}
	for _, n := range s.books.Nodes.BySlot {
		if n != nil && key.excludes(n) {
			c.scoped.excluded.Add(n.Slot)
		}
	}
	s.books.Env.Stats.NodeChecks += uint64(len(s.books.Nodes.BySlot))
	c.Barred, s.byScope[key] = slices.Clone(c.scoped.excluded), c
	s.all.Add(c)
	return c
}

// rest follows the last member of a class. Its refusals go too, since the resource manager
// need not recheck a class that has no ask.
func (s *Scopes) rest(c *Class) {
	if declared := c.scoped.declared; slices.Contains(s.refused[declared], c) {
		c.Barred, c.scoped.refusals, c.scoped.tally = append(c.Barred[:0], c.scoped.excluded...), nil, nil
		if s.refused[declared] = slices.DeleteFunc(s.refused[declared], func(other *Class) bool { return other == c }); len(s.refused[declared]) == 0 {
			delete(s.refused, declared)
		}
	}
	if s.idle.Len() == maxIdleScopes {
		s.turn = (s.turn + 1) % maxIdleScopes
		oldest := s.idle.Items[s.turn]
		s.idle.Remove(oldest)
		s.all.Remove(oldest)
		delete(s.byScope, oldest.scoped.scope)
	}
	s.idle.Add(c)
}

// Refuse bars a declared class from nodes on which predicates have refused a member, until
// the resource manager has it rechecked.
func (s *Scopes) Refuse(c *Class, refused nodes.Set, messages map[string]int) {
	b := s.books
	if declared := c.scoped.declared; !slices.Contains(s.refused[declared], c) {
		s.refused[declared] = append(s.refused[declared], c)
	}
	for slot := range refused.All {
		if stake := b.Nodes.BySlot[slot].Booked(); stake != nil {
			b.Bookings.markDue(stake.Booking)
		}
	}
	if len(refused) > 0 {
		(*nodes.Set)(&c.Barred).AddAll(refused)
		c.scoped.refusals, c.scoped.tally = messages, nil
		b.Nodes.layoutChanged()
	}
}

// Recheck lifts the refusals of a declared class on one node or, with nil, on all.
func (s *Scopes) Recheck(declared *msg.Class, only *Node) {
	all := &s.books.Nodes
	for _, c := range s.refused[declared] {
		barred := nodes.Set(c.Barred)
		// A gang that was refused only beside its own members has no bar, and waits for a gain.
		witness := only
		if only == nil {
			witness = all.anyOpenTo(c)
		}
		if witness != nil {
			all.Index.Touch(&witness.Node)
		}
		if only == nil {
			for slot := range barred.Without(c.scoped.excluded).All {
				all.Index.Touch(&all.BySlot[slot].Node)
			}
			c.Barred, c.scoped.refusals = append(c.Barred[:0], c.scoped.excluded...), nil
		} else if !c.scoped.excluded.Has(only.Slot) {
			barred.Remove(only.Slot)
		}
		c.scoped.tally = nil
		all.layoutChanged()
	}
	if only == nil {
		delete(s.refused, declared)
	}
}

func (s *Nodes) anyOpenTo(c *Class) *Node {
	for _, n := range s.BySlot {
		if n != nil && n.Schedulable && !c.Bars(n) {
			return n
		}
	}
	return nil
}

// review asks every scope about a node that has joined or changed, and lifts its refusals.
func (s *Scopes) review(n *Node) {
	b, changed := s.books, false
	for _, c := range s.all.Items {
		was, excluded := c.Bars(n), c.scoped.excludes(n)
		c.scoped.excluded.Put(n.Slot, excluded)
		(*nodes.Set)(&c.Barred).Put(n.Slot, excluded)
		c.scoped.tally, changed = nil, changed || was != excluded && c.Members.Len() > 0
	}
	if changed {
		b.Nodes.reconsider(n)
	}
}

// forget follows a node that is leaving, whose slot another may take.
func (s *Scopes) forget(n *Node) {
	for _, c := range s.all.Items {
		c.scoped.excluded.Remove(n.Slot)
		nodes.Set(c.Barred).Remove(n.Slot)
		c.scoped.tally = nil
	}
}

// Refusals counts the nodes that a pending ask may not use, by the reason that was given.
// The map is for reading only.
func (a *Ask) Refusals() map[string]int {
	c := a.Class()
	if c == nil || c.scoped == nil || a.Extra().Refusals != nil {
		return a.Extra().Refusals
	}
	if s := c.scoped; s.tally == nil {
		s.tally = map[string]int{}
		maps.Copy(s.tally, s.refusals)
		for slot := range s.excluded.All {
			if why := s.exclusion(a.App.books.Nodes.BySlot[slot]); why != "" {
				CountRefusal(s.tally, why)
			}
		}
	}
	return c.scoped.tally
}

// CountRefusal adds a node to a tally of reasons, which it keeps to a few short ones.
func CountRefusal(tally map[string]int, reason string) {
	const maxReasons, maxReasonBytes = 8, 256
	if reason = reason[:min(len(reason), maxReasonBytes)]; len(tally) >= maxReasons && tally[reason] == 0 {
		reason = "other reasons"
	}
	tally[reason]++
}
