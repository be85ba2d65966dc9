package books

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Level is a node attribute, such as a rack label, with the nodes grouped by its value.
type Level struct {
	Attribute string
	// Domains are in the order of their values.
	Domains []*Domain
	bySlot  []*Domain
	users   int
}

// Domain is the nodes that have one value of a level's attribute.
type Domain struct {
	Value string
	Nodes []*Node
}

// Of returns the domain of a node, or nil if it lacks the attribute.
func (l *Level) Of(n *Node) *Domain {
	if int(n.Slot) >= len(l.bySlot) {
		return nil
	}
	return l.bySlot[n.Slot]
}

func (l *Level) find(value string) (at int, found bool) {
	return slices.BinarySearchFunc(l.Domains, value, func(d *Domain, value string) int { return cmp.Compare(d.Value, value) })
}

func (l *Level) add(n *Node) {
	value, has := n.Attributes[l.Attribute]
	if !has {
		return
	}
	at, found := l.find(value)
	if !found {
		l.Domains = slices.Insert(l.Domains, at, &Domain{Value: value})
	}
	l.bySlot = append(l.bySlot, make([]*Domain, max(0, int(n.Slot)+1-len(l.bySlot)))...)
	l.bySlot[n.Slot], l.Domains[at].Nodes = l.Domains[at], append(l.Domains[at].Nodes, n)
}

func (l *Level) remove(n *Node) {
	d := l.Of(n)
	if d == nil {
		return
	}
	l.bySlot[n.Slot] = nil
	if d.Nodes = slices.DeleteFunc(d.Nodes, func(other *Node) bool { return other == n }); len(d.Nodes) == 0 {
		at, _ := l.find(d.Value)
		l.Domains = slices.Delete(l.Domains, at, at+1)
	}
}

// Topology says where the members of an application must or should run together.
//
// While no member runs, its gang's size names the required level, and searches look for a
// domain that holds it whole. The first member to run pins the domain, which from then on
// is part of the other members' class.
type Topology struct {
	// Either may be nil.
	Required, Preferred *Level
	// ofAllAsks is set if the application had the tags. Else its members are the asks that
	// have a tag or a task group.
	ofAllAsks bool
	// running counts the members on nodes, and anchor is the attributes of the first one's.
	running int
	anchor  map[string]string
}

// Topology returns that of the ask's application if the ask is a member, and else nil.
func (a *Ask) Topology() *Topology {
	t := a.App.Topology
	if t == nil || a.Spec.RequiredNode != "" || !t.ofAllAsks && a.Spec.TaskGroup == "" && !a.Extra().namesTopology {
		return nil
	}
	return t
}

// Anchor returns the domain of a level in which members run already, or nil.
func (t *Topology) Anchor(l *Level) *Domain {
	if value, pinned := t.anchor[l.Attribute]; pinned {
		if at, found := l.find(value); found {
			return l.Domains[at]
		}
	}
	return nil
}

// Conflict returns an error if the application has named other attributes before.
func (app *App) Conflict(tags msg.Topology) error {
	if t := app.Topology; t != nil {
		return cmp.Or(t.Required.conflict(msg.TopologyRequired, tags.Required), t.Preferred.conflict(msg.TopologyPreferred, tags.Preferred))
	}
	return nil
}

func (l *Level) conflict(tag, attribute string) error {
	if l == nil || attribute == "" || attribute == l.Attribute {
		return nil
	}
	return fmt.Errorf("%s is %.64q, but the rest of the application has %.64q", tag, attribute, l.Attribute)
}

// Levels holds the levels that live applications name.
type Levels struct {
	books  *Books
	byName map[string]*Level
}

// Within returns the level in one of whose domains all of a gang must run, or nil. It is
// nil too once a member runs, since the class of the others then keeps them in its domain.
func (s *Levels) Within(size *demand.Size) *Level {
	if size.Together == "" {
		return nil
	}
	return s.byName[size.Together]
}

// Declare gives an application a topology, or adds to the one that it has. by is the new
// ask that has the tags, or nil if the application has them. They must not conflict.
func (s *Levels) Declare(app *App, by *Ask, tags msg.Topology) {
	if by != nil {
		by.Edit().namesTopology = true
	}
	if app.Topology == nil {
		app.Topology = &Topology{ofAllAsks: by == nil}
	}
	t := app.Topology
	before := [...]*Level{t.Required, t.Preferred}
	t.Required, t.Preferred = s.acquire(t.Required, tags.Required), s.acquire(t.Preferred, tags.Preferred)
	if before == [...]*Level{t.Required, t.Preferred} {
		return
	}
	t.running, t.anchor = 0, nil
	for _, a := range app.AsksInOrder() {
		if a.State == Allocated && a.Topology() != nil {
			if t.running++; t.running == 1 {
				t.anchor = a.Node.Attributes
			}
		}
	}
	s.rescope(app)
}

func (s *Levels) acquire(held *Level, attribute string) *Level {
	if held != nil || attribute == "" {
		return held
	}
	l := s.byName[attribute]
	if l == nil {
		l = &Level{Attribute: attribute}
		s.byName[attribute] = l
		for _, n := range s.books.Nodes.BySlot {
			if n != nil {
				l.add(n)
			}
		}
	}
	l.users++
	return l
}

func (s *Levels) release(t *Topology) {
	for _, l := range [...]*Level{t.Required, t.Preferred} {
		if l == nil {
			continue
		}
		if l.users--; l.users == 0 {
			delete(s.byName, l.Attribute)
		}
	}
}

// count follows an allocation that has begun on n or, with -1, ended.
func (s *Levels) count(a *Ask, n *Node, step int) {
	t := a.Topology()
	if t == nil {
		return
	}
	switch t.running += step; {
	case t.running == 0:
		t.anchor = nil
	case t.running == 1 && step > 0:
		t.anchor = n.Attributes
	default:
		return
	}
	s.rescope(a.App)
}

// rescope moves the pending members of an application to the class of their present scope.
func (s *Levels) rescope(app *App) {
	if app.Topology.Required == nil || app.Waiting == 0 {
		return
	}
	app.Hints = nil
	for _, a := range app.AsksInOrder() {
		// A hold that is still of use is worth more than the class, which follows when it ends.
		keepsHold := a.State == Holding && a.Exclusion(a.Extra().Hold.Node) == ""
		if a.IsPending() && a.State != Loose && a.State != AwaitingSwap && a.Topology() != nil && !keepsHold {
			s.books.Classes.Move(a, nil)
			a.forgetFailures()
		}
	}
}

func (s *Levels) add(n *Node) {
	for _, l := range s.byName {
		l.add(n)
	}
}

// regroup follows a change of a node's attributes.
func (s *Levels) regroup(n *Node) {
	moved := false
	for _, l := range s.byName {
		d := l.Of(n)
		if value, has := n.Attributes[l.Attribute]; has != (d != nil) || has && value != d.Value {
			l.remove(n)
			l.add(n)
			moved = true
		}
	}
	if moved {
		s.books.Nodes.reconsider(n)
	}
}

func (s *Levels) remove(n *Node) {
	for _, l := range s.byName {
		l.remove(n)
	}
}

// MayShare reports whether its topology lets members of the ask's gang run on both nodes.
func (a *Ask) MayShare(one, other *Node) bool {
	t := a.Topology()
	return t == nil || t.Required == nil || t.Required.Of(one) != nil && t.Required.Of(one) == t.Required.Of(other)
}
