package books

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/pkg/queues"
)

// Sketch places asks on trial: each takes its room on its node and its quota, so that
// the search for the next one sees it. Nothing else may happen until Undo.
type Sketch struct {
	books  *Books
	placed []*Ask
	// rehearser is nil unless the shim is one.
	rehearser msg.Rehearser
}

// Sketch begins one.
func (b *Books) Sketch() Sketch {
	b.Nodes.Index.BeginTrial()
	rehearser, _ := b.Env.Shim.(msg.Rehearser)
	return Sketch{books: b, rehearser: rehearser}
}

// Place takes room for a pending ask. Until Undo its Node is n.
func (s *Sketch) Place(a *Ask, n *Node) {
	a.Node, s.placed = n, append(s.placed, a)
	s.books.Nodes.Index.Take(&n.Node, nodes.Allocated, a.Size.Vector)
	s.books.Pools.draw(a)
	if s.rehearser != nil {
		s.rehearser.Assume(a.Spec.Key, n.ID)
	}
	a.App.Queue.Charge(queues.Used, a.Size.Vector)
	s.updateWithheld(a.App.Queue)
}

// Lift takes back one placement.
func (s *Sketch) Lift(a *Ask) {
	if s.rehearser != nil {
		s.rehearser.Forget(a.Spec.Key, a.Node.ID)
	}
	s.books.Pools.undraw(a)
	s.books.Nodes.Index.Give(&a.Node.Node, nodes.Allocated, a.Size.Vector)
	a.App.Queue.Release(queues.Used, a.Size.Vector)
	s.updateWithheld(a.App.Queue)
	a.Node = nil
}

// updateWithheld keeps the members of a gang from each counting on the same idle guarantee.
// They pass the gate one by one only where there is reserved room.
func (s *Sketch) updateWithheld(leaf *Queue) {
	for q := leaf; q != nil && s.books.Pools.Count > 0; q = q.Above {
		q.UpdateWithheld()
	}
}

// Undo leaves the books as they were.
func (s *Sketch) Undo() {
	for _, a := range slices.Backward(s.placed) {
		if a.Node != nil {
			s.Lift(a)
		}
	}
	s.books.Nodes.Index.EndTrial()
}
