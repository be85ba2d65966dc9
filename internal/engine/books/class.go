package books

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
)

// Class is the pending asks that are barred from the same nodes, such as all those that
// select one node pool. It is learnt from the refusals of predicates, or follows from a
// scope. The class is part of an ask's size, so the ask stays in line, and searches count
// only the room on other nodes.
type Class struct {
	demand.Class
	Members collections.Roster[*Ask]
	key     string // empty if another class came to have the same nodes first
	Probing Probing
	scoped  *scoped // nil if it was learnt
}

// Probing is what package fit keeps about a class, to find out when a refusal has lapsed.
type Probing struct {
	Timer Timer
	Delay time.Duration
	// Turn counts the probes made, and so says which member and node come next.
	Turn int
	// PlacedAt is when a member was last placed, and Earned the probes that placements
	// have earned since the last round.
	PlacedAt Instant
	Earned   int
	// Newcomers are the last few nodes to be barred after the rest. Lifted were barred
	// until work on them ended.
	Newcomers []int32
	Lifted    nodes.Set
	// Presumed are members that were not tried on every node.
	Presumed collections.FIFO[*Ask]
}

// Bars reports whether the class, which may be nil, is barred from a node.
func (c *Class) Bars(n *Node) bool { return c != nil && nodes.Set(c.Barred).Has(n.Slot) }

// Class returns the class of an ask, or nil if no node is known to refuse it.
func (a *Ask) Class() *Class { return a.Extra().class }

// IsBarredFrom reports whether predicates are known to refuse the ask on a node.
func (a *Ask) IsBarredFrom(n *Node) bool { return a.Class().Bars(n) }

// ClassedSize is the ask's own size, in its class.
func (a *Ask) ClassedSize() *demand.Size { return cmp.Or(a.Extra().classedSize, a.Size) }

func barredFor(size *demand.Size) nodes.Set {
	if size.Class == nil {
		return nil
	}
	return size.Class.Barred
}

// Classes holds a partition's classes, each for as long as it has members.
type Classes struct {
	books *Books
	All   collections.Roster[*Class]
	byKey map[string]*Class
}

// Of returns the class that is barred from just these nodes. A new one keeps the set, and
// must be given a member.
func (s *Classes) Of(barred nodes.Set) *Class {
	key := classKey(barred)
	c := s.byKey[key]
	if c == nil {
		c = &Class{Class: demand.Class{ID: s.books.Env.NextSeq(), Barred: barred}, key: key}
		s.byKey[key] = c
	}
	return c
}

func classKey(barred nodes.Set) string {
	for len(barred) > 0 && barred[len(barred)-1] == 0 {
		barred = barred[:len(barred)-1]
	}
	key := append(make([]byte, 0, 1+8*len(barred)), '+')
	for _, word := range barred {
		key = binary.LittleEndian.AppendUint64(key, word)
	}
	return string(key)
}

// Move puts a pending ask into a class, and back in line. With nil it keeps only its scope.
func (s *Classes) Move(a *Ask, c *Class) {
	b := s.books
	if c == nil && a.hasScope() {
		c = b.Scopes.classOf(a)
	}
	if a.Class() == c {
		return
	}
	b.Backlog.unfile(a)
	// The new class may be idle, and must not be dropped to make room for the old one.
	b.Scopes.idle.Remove(c)
	s.leave(a)
	s.join(a, c)
	b.Backlog.Requeue(a)
}

func (s *Classes) join(a *Ask, c *Class) {
	if c == nil {
		return
	}
	a.Edit().class, a.extra.classedSize = c, s.books.sizes.AcquireIn(a.Size.Vector, &c.Class)
	if c.Members.Add(a); c.Members.Len() == 1 {
		s.All.Add(c)
		s.books.Scopes.idle.Remove(c)
	}
}

// enterScope gives an ask the class of its scope, if it has none or that of a former scope.
func (s *Classes) enterScope(a *Ask) {
	if !a.hasScope() {
		return
	}
	if c := a.Class(); c == nil || c.HasScope() && c.scoped.scope != scopeOf(a) {
		s.leave(a)
		s.join(a, s.books.Scopes.classOf(a))
	}
}

func (s *Classes) leave(a *Ask) {
	c := a.Class()
	if c == nil {
		return
	}
	s.books.sizes.Release(a.extra.classedSize)
	a.extra.class, a.extra.classedSize = nil, nil
	if c.Members.Remove(a); c.Members.Len() > 0 {
		return
	}
	if s.All.Remove(c); c.HasScope() {
		s.books.Scopes.rest(c)
		return
	}
	c.Probing.Timer.Stop()
	c.Probing.Presumed = nil
	delete(s.byKey, c.key)
}

// Amend bars all members of a learnt class from some nodes, or lifts the bar.
func (s *Classes) Amend(c *Class, barred bool, which ...*Node) {
	b := s.books
	for _, n := range which {
		if set := (*nodes.Set)(&c.Barred); barred {
			set.Add(n.Slot)
		} else {
			set.Remove(n.Slot)
			b.Nodes.Index.Touch(&n.Node)
		}
	}
	delete(s.byKey, c.key)
	if c.key = classKey(c.Barred); s.byKey[c.key] == nil {
		s.byKey[c.key] = c
	} else {
		c.key = ""
	}
	b.Nodes.layoutChanged()
}

// forget lifts every learnt bar from a node that is leaving, or whose attributes have changed.
func (s *Classes) forget(n *Node) {
	for _, c := range s.All.Items {
		if c.Probing.Lifted.Remove(n.Slot); c.Bars(n) && !c.HasScope() {
			s.Amend(c, false, n)
		}
	}
}
