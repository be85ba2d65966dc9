package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

// window is how many nodes are compared once the victims' grade cannot be bettered. It
// keeps the cost of a preemption apart from the size of the cluster.
const window = 64

// survey goes through the nodes for asks of one size, and ranks those that victims could
// make room on. The likely ones come first, so that it can mostly stop early:
//
//  1. nodes that have the room, or will have
//  2. leads, which hold members of broken gangs
//  3. the sweep over all others
//  4. doubtful nodes, which have refused this ask or one like it, if no other will do
type survey struct {
	books  *books.Books
	ranked ranking[ranked]
	// looked counts the nodes that have been priced, and compared those since the first at
	// the lowest grade.
	looked, compared int

	roomy, leads collections.FIFO[*books.Node]
	// roomBatch is how many nodes with room to take from the index next; 0 once there are no more.
	roomBatch int
	// The sweep is at slot cursor, and has left slots to go.
	cursor, left  int
	seen          nodes.Set
	doubtful      nodes.Set
	amongDoubtful bool
	refused       nodes.Set
}

// ranked is a node with the toll that it had when it was last priced.
type ranked struct {
	node *books.Node
	toll toll
	// roomy says that no victim has to be on the node itself.
	roomy bool
	// seats counts the gang's members that are planned for it. Members are spread where that
	// costs nothing, since predicates cannot yet say whether they may share a node.
	seats, order int
}

func byToll(a, b ranked) int {
	return cmp.Or(a.toll.compare(b.toll), cmp.Compare(a.seats, b.seats), cmp.Compare(a.order, b.order))
}

// newSurvey takes over the storage of the last one that was left to no later hunt.
func (c *common) newSurvey() *survey {
	s := c.spareSurvey
	if s == nil {
		s = &survey{}
	}
	*s = survey{
		books: c.books, ranked: ranking[ranked]{s.ranked.items[:0], byToll}, seen: s.seen[:0],
		roomBatch: 4, cursor: c.lastWon, left: len(c.books.Nodes.BySlot),
	}
	c.spareSurvey = nil
	return s
}

// newSurveyOf has no sweep. It prices all of some nodes or, with no victims to be had, those with room.
func newSurveyOf(b *books.Books, among []*books.Node, anyVictims bool) *survey {
	s := &survey{books: b, ranked: ranking[ranked]{compare: byToll}, roomy: slices.Clone(among)}
	if anyVictims {
		s.leads = slices.Clone(among)
	}
	return s
}

// followGang makes leads of the nodes of a gang's members. Those that are leaving may free enough.
func (s *survey) followGang(members []*books.Ask) {
	s.books.Env.Stats.NodeChecks += uint64(len(members))
	for _, a := range members {
		switch {
		case a.State != books.Allocated:
		case a.Dismissed:
			s.roomy.Push(a.Node)
		default:
			s.leads.Push(a.Node)
		}
	}
}

// followClearing adds the last nodes on which work was told to stop, if that may free enough for a.
func (s *survey) followClearing(a *books.Ask) {
	changes := &s.books.Changes
	changes.Clearing = slices.DeleteFunc(changes.Clearing, func(n *books.Node) bool { return n.Leaving.IsZero() })
	for _, n := range changes.Clearing {
		if !slices.ContainsFunc(a.Size.Vector, func(e resource.Entry) bool { return e.Amount > resource.Add(n.Room(e.ID), n.Leaving.Get(e.ID)) }) {
			s.roomy.Push(n)
		}
	}
}

func (s *survey) mayFindRoom() bool { return len(s.roomy) > 0 || s.roomBatch > 0 }

// nextRoomy returns a node that may have room for a, or nil if this step found none.
func (s *survey) nextRoomy(a *books.Ask, search *nodes.Search) *books.Node {
	if len(s.roomy) > 0 {
		s.books.Env.Stats.NodeChecks++
		return s.roomy.Pop()
	}
	all, wanted := &s.books.Nodes, s.roomBatch
	if s.roomBatch = 0; !all.HasRoom(a.Size) {
		return nil
	}
	search.Start(all.Index, a.Size.Vector, s.seen, false)
	for n := search.Next(); n != nil; n = search.Next() {
		if s.visit(all.BySlot[n.Slot], a) {
			s.roomy.Push(all.BySlot[n.Slot])
		}
		if len(s.roomy) == wanted {
			s.roomBatch = 2 * wanted
			break
		}
	}
	stats := &s.books.Env.Stats
	stats.NodeChecks, search.Looked = stats.NodeChecks+uint64(search.Looked), 0
	return nil
}

// visit marks a node as seen, and reports whether it is to be priced now.
func (s *survey) visit(n *books.Node, a *books.Ask) bool {
	s.seen.Add(n.Slot)
	barred := a.IsBarredFrom(n)
	if barred && !a.IsExcludedFrom(n) {
		s.doubtful.Add(n.Slot)
	}
	return !barred
}

// nextInSweep returns nil once the sweep is over.
func (s *survey) nextInSweep(a *books.Ask) *books.Node {
	for slots := s.books.Nodes.BySlot; s.left > 0; {
		n := slots[s.cursor%len(slots)]
		switch s.cursor, s.left = s.cursor%len(slots)+1, s.left-1; {
		case n == nil:
		case s.amongDoubtful && s.doubtful.Has(n.Slot):
			s.doubtful.Remove(n.Slot)
			return n
		case !s.amongDoubtful && !s.seen.Has(n.Slot) && s.visit(n, a):
			return n
		}
	}
	return nil
}

// jumpTo has the sweep go on from a slot that it has not seen.
func (s *survey) jumpTo(slot int) {
	if slots := s.books.Nodes.BySlot; s.left > 0 && !s.amongDoubtful && slots[slot] != nil && !s.seen.Has(int32(slot)) {
		s.cursor, s.left = slot, len(slots)
	}
}

// turnToDoubtful begins a sweep of the doubtful nodes, and reports false if there has been one.
func (s *survey) turnToDoubtful() bool {
	if s.amongDoubtful || s.doubtful == nil {
		return false
	}
	s.amongDoubtful, s.left = true, len(s.books.Nodes.BySlot)
	return true
}

// doubtRefusers readies the survey for another ask, which predicates may judge otherwise.
func (s *survey) doubtRefusers() {
	for i, word := range s.refused {
		if i == len(s.doubtful) {
			s.doubtful = append(s.doubtful, 0)
		}
		s.doubtful[i] |= word
	}
	if s.refused = nil; s.amongDoubtful {
		s.amongDoubtful, s.left = false, 0
	}
}
