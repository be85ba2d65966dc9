package books

import (
	"iter"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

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
		return wanted.Get(e.ID) > 0 && resource.Add(e.Amount, wanted.Get(e.ID)) > resource.Add(reserved.Get(e.ID), s.reach.SharedOn(n, e.ID))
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
	if a.State == Holding && !a.Spec.Placeholder {
		request.Waived = waivedForHolders
	}
	mayServe := func(most *Roomiest) bool { return most.MayAdmit(&request) }
	serves := func(pool *Pool) bool { return pool.Serves(a) && s.AdmitOn(pool.Node, request) && accept(pool.Node) }
	for q := a.App.Queue; q != nil; q = q.Above {
		if pool := s.FirstIdle(q, mayServe, serves); pool != nil {
			return pool.Node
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
	leaf, size := lead.App.Queue, lead.Demand().Size
	if level := s.books.Levels.Within(size); level != nil {
		return s.havePlacesWithin(level, leaf, size)
	}
	for _, part := range size.EachPart {
		for n := range nodesReservedFor(leaf) {
			if !barredFor(part.Size).Has(n.Slot) {
				part.Count -= part.Size.Cap(n.placesFor(leaf, part.Size)) - part.Size.Cap(n.placesBeside(part.Size.Vector, nil))
			}
		}
		if part.Count > 0 && !s.books.Room.HasPlaces(part) {
			return false
		}
	}
	return true
}

func (s *Pools) havePlacesWithin(level *Level, leaf *Queue, size *demand.Size) bool {
	counted := map[*Domain]bool{nil: true}
	for n := range nodesReservedFor(leaf) {
		if d := level.Of(n); !counted[d] {
			if counted[d] = true; s.books.Room.slack(d.Nodes, size, func(n *Node, member *demand.Size) int64 { return n.placesFor(leaf, member) }) >= 0 {
				return true
			}
		}
	}
	return false
}

// nodesReservedFor yields, once each, the schedulable nodes with idle room that a leaf may draw.
func nodesReservedFor(leaf *Queue) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		var seen nodes.Set
		for q := leaf; q != nil; q = q.Above {
			for _, pool := range q.IdlePools.Items {
				if n := pool.Node; n.Schedulable && !seen.Has(n.Slot) {
					if seen.Add(n.Slot); !yield(n) {
						return
					}
				}
			}
		}
	}
}

// placesFor counts the places for a size in shared room and in what is reserved for a leaf.
func (n *Node) placesFor(leaf *Queue, size *demand.Size) int64 {
	if !n.Schedulable {
		return 0
	}
	reserved, places := n.ReservedFor(leaf), int64(manyPlaces)
	for _, e := range size.Vector {
		places = min(places, resource.Add(reserved.Get(e.ID), max(0, n.Room(e.ID)))/e.Amount)
	}
	return places
}
