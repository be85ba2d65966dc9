package books

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Reach says which room the booking of an ask or gang may count on. That is the shared room
// of a node and what is reserved there for the ask's queues, unless the ask is confined.
//
// Reserved room counts against a max even while it is idle. An ask is confined in a resource
// if the rest of that max could never hold it. For example, a queue with a max of 16 GPUs has
// 12 reserved, so an ask of 8 is confined. Its booking then counts on reserved GPUs alone,
// and takes none of the max. The zero value is the reach of a window: shared room only.
type Reach struct {
	leaf *Queue
	// confiner is the narrowest queue whose max confines the ask, or nil.
	confiner *Queue
	// confined is the ask's total in those resources, and sealed in those of them of which a
	// max leaves nothing outside reserved room.
	confined, sealed resource.Vector
}

// Reach costs the depth of the queue. The ask must be in line.
func (a *Ask) Reach() Reach {
	r := Reach{leaf: a.App.Queue}
	for q := r.leaf; q != nil && a.App.books.Pools.Count > 0; q = q.Above {
		for _, e := range a.Shape.Size.Vector {
			most, limited := q.Max.Lookup(e.ID)
			reserved := q.reserved.Get(e.ID)
			if !limited || reserved == 0 || e.Amount <= resource.Sub(most, reserved) {
				continue
			}
			if r.confined = r.confined.Max(resource.Vector{e}); reserved >= most {
				r.sealed = r.sealed.Max(resource.Vector{e})
			}
			if r.confiner == nil {
				r.confiner = q
			}
		}
	}
	return r
}

// IsConfined reports whether the ask is confined in any resource.
func (r *Reach) IsConfined() bool { return r.confiner != nil }

// ReachHasChanged reports whether a booking on nodes was measured under other maxes or reservations.
func (k *Booking) ReachHasChanged() bool {
	if k.Stakes.Len() == 0 {
		return false
	}
	then, now := &k.Stakes.Items[0].reach, k.Owner.Reach()
	return then.confiner != now.confiner || !then.confined.Equal(now.confined) || !then.sealed.Equal(now.sealed)
}

// IsPlannable is false of a confined ask that has no reserved room. It is also false if some
// of that belongs to a queue above the max, since a plan would count on it in vain.
func (r *Reach) IsPlannable() bool {
	if !r.IsConfined() {
		return true
	}
	for q := r.confiner.Above; q != nil; q = q.Above {
		if q.Pools.Len() > 0 {
			return false
		}
	}
	return r.CountPools() > 0
}

// CountPools counts the pools that the ask may draw on.
func (r *Reach) CountPools() (count int) {
	for q := r.leaf; q != nil; q = q.Above {
		count += q.Pools.Len()
	}
	return count
}

// NodeOfPool returns the node of one of those.
func (r *Reach) NodeOfPool(i int) *Node {
	q := r.leaf
	for ; i >= q.Pools.Len(); q = q.Above {
		i -= q.Pools.Len()
	}
	return q.Pools.Items[i].Node
}

// SharedOn is the shared room on a node that is within reach.
func (r *Reach) SharedOn(n *Node, id resource.ID) int64 {
	if r.confined.Get(id) > 0 {
		return min(0, n.Room(id))
	}
	return n.Room(id)
}

// FreedBy is the room within reach that the end of an allocation gives.
func (r *Reach) FreedBy(work *Ask) resource.Vector {
	freed := work.FreesFor(r.leaf)
	if r.IsConfined() {
		freed = freed.Minus(only(work.FreesFor(nil), r.confined))
	}
	return freed
}

// LackOn is what need exceeds the shared room within reach by.
func (r *Reach) LackOn(n *Node, need resource.Vector) (lack resource.Vector) {
	for _, e := range need {
		if room := r.SharedOn(n, e.ID); e.Amount > room {
			lack = append(lack, resource.Entry{ID: e.ID, Amount: resource.Sub(e.Amount, room)})
		}
	}
	return lack
}

// keptBeside returns the shared room on a node that a confined owner keeps while it wants reserved
// room there. It could use none of it, but work in its queue that was let in for that room
// would draw the reserved room instead.
func (r *Reach) keptBeside(n *Node, wanted resource.Vector) resource.Vector {
	return only(n.Capacity, only(wanted, r.confined.Minus(r.sealed)))
}

// only returns the entries of v for the resources that among has.
func only(v, among resource.Vector) resource.Vector {
	return slices.DeleteFunc(slices.Clone(v), func(e resource.Entry) bool { return among.Get(e.ID) == 0 })
}
