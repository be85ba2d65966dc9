package books

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Node is a node of the index with the work on it.
type Node struct {
	// Work is its allocations, foreign work and incoming swaps, in no order. It comes
	// first, to share a cache line with what else a placement reads.
	Work []*Ask
	nodes.Node
	Attributes map[string]string
	kind       *demand.Size // the capacity, shared with equal nodes
	Holds      []*Hold      // oldest first
	Stakes     []*Stake     // of bookings and windows
	Leaving    resource.Sum // allocations that have been told to stop
	pools      map[*Queue]*Pool

	instanceType string
}

// usualWork is what a node's list starts with room for, to spare it the first doublings.
const usualWork = 16

func (n *Node) attach(a *Ask) {
	if n.Work == nil {
		n.Work = make([]*Ask, 0, usualWork)
	}
	a.Node, a.nodeIndex, n.Work = n, int32(len(n.Work)), append(n.Work, a)
}

func (n *Node) detach(a *Ask) {
	last := len(n.Work) - 1
	n.Work[a.nodeIndex], n.Work[last].nodeIndex = n.Work[last], a.nodeIndex
	n.Work[last], n.Work, a.Node = nil, n.Work[:last], nil
}

// Lists reports whether a is in Work, where it should be.
func (n *Node) Lists(a *Ask) bool { return int(a.nodeIndex) < len(n.Work) && n.Work[a.nodeIndex] == a }

// WorkInOrder returns a copy of Work, by arrival.
func (n *Node) WorkInOrder() []*Ask { return slices.SortedFunc(slices.Values(n.Work), BySeq) }

func (n *Node) setAttributes(attributes map[string]string) {
	n.Attributes, n.instanceType = attributes, attributes["si/instance-type"]
}

// CouldHostAsk is CouldHost, counting the room that is reserved for the ask.
func (n *Node) CouldHostAsk(a *Ask) bool {
	return a.Size.FitsIn(n.Capacity) && n.CouldHost(a.Size.Minus(n.ReservedFor(a.App.Queue)))
}

// LackOnceClear is what n will be short of for size when all that is leaving has left,
// with kept set aside.
func (n *Node) LackOnceClear(size, kept resource.Vector) (lack resource.Vector) {
	for _, e := range size {
		room := resource.Sub(resource.Add(n.Shared(e.ID), n.Leaving.Get(e.ID)), kept.Get(e.ID))
		if e.Amount > room {
			lack = append(lack, resource.Entry{ID: e.ID, Amount: resource.Sub(e.Amount, room)})
		}
	}
	return lack
}

// Nodes holds a partition's nodes.
type Nodes struct {
	books  *Books
	Index  *nodes.Index
	ByID   map[string]*Node
	BySlot []*Node // nil where a node has left
	// Foreign is the work of other schedulers, by key.
	Foreign map[string]*Ask
	// Layout moves whenever what could ever run on the nodes may have changed.
	Layout uint64
	// Kinds counts nodes by capacity, of which a cluster has few distinct ones.
	Kinds map[*demand.Size]int
	kinds demand.Sizes
}

// HasRoom reports whether the nodes have unheld shared room for size, bookings aside.
func (s *Nodes) HasRoom(size *demand.Size) bool { return s.books.Room.Admits(size, Term{}) }

// Relabel replaces a node's attributes, on which predicates may depend.
func (s *Nodes) Relabel(n *Node, attributes map[string]string) {
	if !maps.Equal(n.Attributes, attributes) {
		n.setAttributes(attributes)
		s.books.Levels.regroup(n)
		s.Recheck(n)
	}
}

// Recheck follows a change of a node that predicates or scopes may care about.
func (s *Nodes) Recheck(n *Node) {
	s.books.Classes.forget(n)
	s.books.Bookings.forget(n)
	s.books.Scopes.review(n)
	if s.books.Gangs.InLine.Len() > 0 {
		s.Index.Touch(&n.Node) // members that clashed may no longer
	}
}

// reconsider wakes what has counted on a node, or could now, although its room is the same.
func (s *Nodes) reconsider(n *Node) {
	if stake := n.Booked(); stake != nil {
		s.books.Bookings.markDue(stake.Booking)
	}
	s.Index.Touch(&n.Node)
	s.books.Holds.wakeOn(n)
	s.layoutChanged()
}

// AnyLargeEnough reports whether size is within the capacity of some node.
func (s *Nodes) AnyLargeEnough(size resource.Vector) bool {
	for kind := range s.Kinds {
		if size.FitsIn(kind.Vector) {
			return true
		}
	}
	return false
}

// Add takes in a node, which stays drained until Open.
func (s *Nodes) Add(in *msg.AddNode) *Node {
	n := &Node{Node: nodes.Node{ID: in.ID, Capacity: in.Capacity}}
	n.setAttributes(in.Attributes)
	s.books.Changes.Total = true
	s.Index.Add(&n.Node)
	if int(n.Slot) == len(s.BySlot) {
		s.BySlot = append(s.BySlot, nil)
	}
	s.ByID[n.ID], s.BySlot[n.Slot] = n, n
	s.addKind(n)
	s.books.Levels.add(n)
	s.books.Scopes.review(n)
	return n
}

// Open opens a node to new work, or drains it.
func (s *Nodes) Open(n *Node, schedulable bool) {
	s.Index.SetSchedulable(&n.Node, schedulable)
	s.changed(n)
}

// Resize replaces a node's capacity. It evicts nothing.
func (s *Nodes) Resize(n *Node, capacity resource.Vector) {
	s.books.Changes.Total = true
	s.dropKind(n)
	s.Index.Resize(&n.Node, capacity)
	s.addKind(n)
	s.changed(n)
}

// Remove drops a node that has no work, hold or pool left.
func (s *Nodes) Remove(n *Node) {
	for len(n.Stakes) > 0 {
		s.books.Bookings.markDue(n.Stakes[0].Booking)
		s.books.Bookings.dropStake(n.Stakes[0])
	}
	s.books.Classes.forget(n)
	s.books.Bookings.forget(n)
	s.books.Scopes.forget(n)
	s.books.Levels.remove(n)
	s.books.Changes.Total = true
	s.dropKind(n)
	s.Index.Remove(&n.Node)
	s.BySlot[n.Slot] = nil
	delete(s.ByID, n.ID)
	s.layoutChanged()
}

// changed wakes what waits for this node, or for any new one.
func (s *Nodes) changed(n *Node) {
	s.books.Backlog.wakeRequiring(n.ID)
	s.books.Holds.wakeOn(n)
	s.books.Bookings.nodeChanged(n)
	s.layoutChanged()
}

func (s *Nodes) layoutChanged() {
	s.Layout++
	s.books.Changes.Note(NodesChanged)
}

func (s *Nodes) addKind(n *Node) {
	n.kind = s.kinds.Acquire(n.Capacity)
	n.Capacity = n.kind.Vector // equal, and more likely to be in the cache
	s.Kinds[n.kind]++
}

func (s *Nodes) dropKind(n *Node) {
	if s.Kinds[n.kind]--; s.Kinds[n.kind] == 0 {
		delete(s.Kinds, n.kind)
	}
	s.kinds.Release(n.kind)
}

// AddForeign counts work of another scheduler against its node, and nothing else.
func (s *Nodes) AddForeign(in *msg.Ask, n *Node) {
	a := s.books.Apps.NewAsk(in, nil)
	a.State = Allocated
	s.Foreign[in.Key] = a
	n.attach(a)
	s.Index.Take(&n.Node, nodes.Foreign, in.Size)
	s.changed(n)
}

// RemoveForeign undoes AddForeign.
func (s *Nodes) RemoveForeign(a *Ask) {
	b, n := s.books, a.Node
	b.preserveAsk(a)
	n.detach(a)
	s.Index.Give(&n.Node, nodes.Foreign, a.Size.Vector)
	b.sizes.Release(a.Size)
	delete(s.Foreign, a.Spec.Key)
	if b.Classes.All.Len() > 0 {
		b.Changes.addVacated(n)
	}
	s.changed(n)
}
