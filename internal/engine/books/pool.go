package books

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/queues"
)

// Pool is the active reservations of one queue on one node. Its idle room is off the
// node's shared room and counts as the queue's usage. What an allocation draws from it
// moves from there to the allocation, so it is only ever counted once.
type Pool struct {
	Queue   *Queue
	Node    *Node
	Members collections.Roster[*Reserved]
	Idle    resource.Sum
	isFresh bool // among its queue's IdlePools
}

// Reserved is the room of one active reservation.
type Reserved struct {
	ID     string
	Amount resource.Vector
	// Idle is the amount less what is refined or drawn.
	Idle resource.Vector
	// Until is when the room will be given up, or Never.
	Until Instant
	// Pool is nil once the room has been given up.
	Pool *Pool
	// Parent is the reservation that this one was carved from, if any.
	Parent      *Reserved
	Refinements collections.Roster[*Reserved]
}

// addsTo yields the queues that have more reserved for this one. Above a refinement it is
// only a part of its parent.
func (r *Reserved) addsTo(yield func(*Queue) bool) {
	for q := r.Pool.Queue; q != nil && (r.Parent == nil || q != r.Parent.Pool.Queue) && yield(q); {
		q = q.Above
	}
}

// Draw is the part of an allocation that lies in a reservation.
type Draw struct {
	From   *Reserved
	Amount resource.Vector
}

// Pools keeps the ledgers of a partition's reserved room.
type Pools struct {
	books *Books
	// Count is the number of pools. While it is 0, reservations cost a placement one branch.
	Count int
}

// Open sets amount on n aside for q, out of parent's idle room if that is not nil. It
// does so whether or not the room is free.
func (s *Pools) Open(id string, n *Node, q *Queue, amount resource.Vector, parent *Reserved) *Reserved {
	r := &Reserved{ID: id, Amount: amount, Until: Never, Pool: n.pools[q], Parent: parent}
	if r.Pool == nil {
		if n.pools == nil {
			n.pools = map[*Queue]*Pool{}
		}
		r.Pool = &Pool{Queue: q, Node: n}
		n.pools[q] = r.Pool
		q.Pools.Add(r.Pool)
		s.Count++
	}
	r.Pool.Members.Add(r)
	if parent != nil {
		parent.Refinements.Add(r)
		s.takeIdle(parent, amount)
	}
	for q := range r.addsTo {
		q.reserved.Add(amount)
	}
	s.addIdle(r, amount)
	s.books.Nodes.Index.Touch(&n.Node)
	s.books.Nodes.changed(n)
	s.books.Changes.Note(SettingsChanged)
	return r
}

// Close gives up reserved room and its refinements. Work in them runs on in shared room.
func (s *Pools) Close(r *Reserved) {
	for r.Refinements.Len() > 0 {
		s.Close(r.Refinements.Items[0])
	}
	pool := r.Pool
	if !r.Idle.Equal(r.Amount) {
		for _, a := range pool.Node.Work {
			if i := slices.IndexFunc(a.Extra().Draws, func(d Draw) bool { return d.From == r }); i >= 0 {
				s.addIdle(r, a.extra.Draws[i].Amount)
				a.extra.Draws = slices.Delete(a.extra.Draws, i, i+1)
			}
		}
	}
	s.Shrink(r, r.Amount)
	if r.Parent != nil {
		r.Parent.Refinements.Remove(r)
	}
	if pool.Members.Remove(r); pool.Members.Len() == 0 {
		delete(pool.Node.pools, pool.Queue)
		pool.Queue.Pools.Remove(pool)
		s.Count--
	}
	r.Pool, r.Parent = nil, nil
}

// Shrink returns idle room to where it came from.
func (s *Pools) Shrink(r *Reserved, amount resource.Vector) {
	r.Amount = r.Amount.Minus(amount)
	for q := range r.addsTo {
		q.reserved.Sub(amount)
	}
	s.takeIdle(r, amount)
	if r.Parent != nil {
		s.addIdle(r.Parent, amount)
	}
	s.books.Nodes.changed(r.Pool.Node)
	s.books.Changes.Note(SettingsChanged)
}

// MoveIn moves the work that already runs on n into its pools, as it would be if it
// were recovered after a restart.
func (s *Pools) MoveIn(n *Node) {
	for _, a := range n.WorkInOrder() {
		if a.App != nil && a.State == Allocated && !a.FreesRoom() {
			s.undraw(a)
			s.draw(a)
		}
	}
	s.books.Bookings.nodeChanged(n)
}

func (s *Pools) addIdle(r *Reserved, amount resource.Vector) {
	b, pool := s.books, r.Pool
	r.Idle = r.Idle.Plus(amount)
	if pool.Idle.Add(amount); len(amount) > 0 {
		pool.Queue.IdlePools.Add(pool)
	}
	b.Nodes.Index.Take(&pool.Node.Node, nodes.Reserved, amount)
	pool.Queue.Charge(queues.Idle, amount)
	b.Changes.TouchQueue(pool.Queue)
	b.Holds.wakeOn(pool.Node)
}

func (s *Pools) takeIdle(r *Reserved, amount resource.Vector) {
	pool := r.Pool
	r.Idle = r.Idle.Minus(amount)
	if pool.Idle.Sub(amount); pool.Idle.IsZero() {
		pool.Queue.IdlePools.Remove(pool)
	}
	s.books.Nodes.Index.Give(&pool.Node.Node, nodes.Reserved, amount)
	pool.Queue.Release(queues.Idle, amount)
	s.books.Changes.TouchQueue(pool.Queue)
}

// draw moves as much of an allocation as it can into the reservations of its queue, and
// then of each ancestor.
func (s *Pools) draw(a *Ask) {
	if s.Count == 0 {
		return
	}
	rest := a.Size.Vector
	for q := a.App.Queue; q != nil; q = q.Above {
		pool := a.Node.pools[q]
		for i := 0; pool != nil && i < pool.Members.Len() && len(rest) > 0; i++ {
			r := pool.Members.Items[i]
			if amount := rest.Min(r.Idle); len(amount) > 0 {
				s.takeIdle(r, amount)
				a.Edit().Draws, rest = append(a.Extra().Draws, Draw{r, amount}), rest.Minus(amount)
			}
		}
	}
}

func (s *Pools) undraw(a *Ask) {
	if len(a.Extra().Draws) == 0 {
		return
	}
	for _, d := range a.extra.Draws {
		s.addIdle(d.From, d.Amount)
	}
	s.books.Backlog.wakeRequiring(a.extra.Draws[0].From.Pool.Node.ID)
	a.extra.Draws = nil
}
