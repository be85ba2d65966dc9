package books

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/queues"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Pool is the active reservations of one queue on one node. Its idle room is off the
// node's shared room and counts as the queue's usage. What an allocation draws from it
// moves from there to the allocation, so it is only ever counted once.
type Pool struct {
	Queue   *Queue
	Node    *Node
	Members collections.Roster[*Reserved]
	Idle    resource.Sum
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
	if a.extra == nil {
		return
	}
	for _, d := range a.extra.Draws {
		s.addIdle(d.From, d.Amount)
	}
	a.extra.Draws = nil
}

// ReservedFor is the idle room on n that work in a leaf may draw.
func (n *Node) ReservedFor(leaf *Queue) (idle resource.Vector) {
	for q := leaf; q != nil && len(n.pools) > 0; q = q.Above {
		if pool := n.pools[q]; pool != nil {
			idle = idle.Plus(pool.Idle.Vector())
		}
	}
	return idle
}

// HasPools reports whether any room on the node is reserved.
func (n *Node) HasPools() bool { return len(n.pools) > 0 }

// CouldServe is CouldUse for an ask that is in line, counting the room that is reserved for it.
func (n *Node) CouldServe(a *Ask) bool {
	if !n.HasPools() {
		return n.CouldUse(a.Shape.Size)
	}
	reserved := n.ReservedFor(a.App.Queue)
	for _, part := range a.Shape.Size.EachPart {
		if n.Schedulable && !barredFor(part.Size).Has(n.Slot) && n.CouldHost(part.Size.Minus(reserved)) {
			return true
		}
	}
	return false
}

// keepsOwnersPools reports whether work in a leaf would draw reserved room that the owner
// of the stake could use too, and leave it short.
func (s *Stake) keepsOwnersPools(size resource.Vector, leaf *Queue, t Term) bool {
	n, wanted := s.Node, s.wanted
	if s.Booking.distrusts(t) {
		wanted = s.wantedFirmly
	}
	if len(wanted) == 0 || leaf == nil {
		return false
	}
	owners := s.Booking.Owner.App.Queue
	for q := leaf; !owners.Within(q); q = q.Above {
		if pool := n.pools[q]; pool != nil {
			size = size.Minus(pool.Idle.Vector())
		}
	}
	reserved := n.ReservedFor(owners)
	return slices.ContainsFunc(size, func(e resource.Entry) bool {
		return wanted.Get(e.ID) > 0 && resource.Add(e.Amount, wanted.Get(e.ID)) > resource.Add(reserved.Get(e.ID), n.Room(e.ID))
	})
}

// HasRoomFor reports whether size fits in reserved room topped up with unheld shared
// room. A node that has shrunk can have less free than it has reserved.
func (n *Node) HasRoomFor(size, reserved resource.Vector) bool {
	return !slices.ContainsFunc(size, func(e resource.Entry) bool {
		return e.Amount > resource.Add(reserved.Get(e.ID), max(0, n.Room(e.ID))) || e.Amount > n.Free(e.ID)
	})
}

// cover returns the part of a demand that the pool, which may be nil, leaves.
func (p *Pool) cover(d demand.Demand) demand.Demand {
	if p != nil {
		idle := p.Idle.Vector()
		d.Charge, d.Size = &demand.Size{Vector: d.Charged().Minus(idle)}, &demand.Size{Vector: d.Size.Minus(idle)}
	}
	return d
}

// Serves reports whether the pool has anything idle that a could use.
func (p *Pool) Serves(a *Ask) bool {
	return (a.Spec.RequiredNode == "" || a.Spec.RequiredNode == p.Node.ID) &&
		slices.ContainsFunc(a.Size.Vector, func(e resource.Entry) bool { return p.Idle.Get(e.ID) > 0 })
}

// AdmitOn reports whether a request has room on n and is within its queues' quota, counting
// what it would draw from the pools there. It must be that of one ask.
func (s *Pools) AdmitOn(n *Node, r Request) bool {
	d, reserved := r.Demand, n.ReservedFor(r.Queue)
	if !n.HasRoomFor(d.Size.Vector, reserved) || barredFor(d.Size).Has(n.Slot) {
		return false
	}
	if d.Needs&demand.NodeRoom != 0 && (!n.Schedulable || n.KeeperOf(d.Size.Vector, r.Queue, s.books.TermOf(d, r.Own)) != nil) {
		return false
	}
	r.Account, r.On = ugm.Account{}, n
	return !s.books.Gate.Check(&r).Refused()
}

// Find returns the first node that accept takes, of those on which a could run wholly
// or partly in reserved room.
func (s *Pools) Find(a *Ask, accept func(*Node) bool) *Node {
	if s.Count == 0 {
		return nil
	}
	request := a.MemberRequest()
	for q := a.App.Queue; q != nil; q = q.Above {
		for i := range q.IdlePools.Items {
			at := (q.NextPool + i) % q.IdlePools.Len()
			if pool := q.IdlePools.Items[at]; pool.Serves(a) && s.AdmitOn(pool.Node, request) && accept(pool.Node) {
				q.NextPool = at
				return pool.Node
			}
		}
	}
	return nil
}

// HaveRoom reports whether reserved room would let a run, predicates aside. For the lead
// of a gang only a trial can tell, so it reports whether one is worth making.
func (s *Pools) HaveRoom(a *Ask) bool {
	if s.Count == 0 {
		return false
	}
	found := func(member *Ask) bool { return s.Find(member, func(*Node) bool { return true }) != nil }
	if !a.leads() {
		return found(a)
	}
	b, g := s.books, a.App.Gang
	reserved := func(id resource.ID) int64 { return -b.Queues.Root.Idle.Get(id) }
	if g.FailedAt == b.Nodes.Index.Gains || !FitsBeside(g.size.Vector, reserved, b.Gate.Spare) {
		return false
	}
	unreserved := g.size.Vector
	for q := a.App.Queue; q != nil; q = q.Above {
		for _, pool := range q.IdlePools.Items {
			unreserved = unreserved.Minus(pool.Idle.Vector())
		}
		if !q.Admits(unreserved) {
			return false
		}
	}
	draws := false
	for _, part := range g.size.EachPart {
		if member := a.MemberOf(part); found(member) {
			draws = true
		} else if !b.Gate.AdmitsShared(member) {
			return false
		}
	}
	return draws && s.HavePlaces(a)
}

// HavePlaces reports whether each part of a gang has its places in reserved and shared
// room together, bookings aside.
func (s *Pools) HavePlaces(lead *Ask) bool {
	for _, part := range lead.Demand().Size.EachPart {
		if part.Count -= placesOnlyInPools(lead.App.Queue, part.Size); part.Count > 0 && !s.books.Room.HasPlaces(part) {
			return false
		}
	}
	return true
}

// placesOnlyInPools counts the places for a size that reserved room adds for work in a leaf.
func placesOnlyInPools(leaf *Queue, size *demand.Size) (added int64) {
	var seen nodes.Set
	for q := leaf; q != nil; q = q.Above {
		for _, pool := range q.IdlePools.Items {
			n := pool.Node
			if seen.Has(n.Slot) || !n.Schedulable || barredFor(size).Has(n.Slot) {
				continue
			}
			seen.Add(n.Slot)
			reserved, places := n.ReservedFor(leaf), int64(manyPlaces)
			for _, e := range size.Vector {
				places = min(places, resource.Add(reserved.Get(e.ID), max(0, n.Room(e.ID)))/e.Amount)
			}
			added += size.Cap(places) - size.Cap(n.placesBeside(size.Vector, nil))
		}
	}
	return added
}
