package nodes

import "github.com/allot-scheduler/allot/internal/resource"

// Index holds the nodes of one partition.
//
// Schedulable nodes sit in policy order in one list per scarcest resource. Lists
// are cut into chunks that know their largest room, so full nodes are skipped in
// bulk. Nodes that are full in different resources are in different lists, and so
// cannot make a chunk look roomier than any of its members.
type Index struct {
	// Total is the capacity of all nodes. Spare sums the shared room, where
	// positive, of the schedulable ones.
	Total, Spare resource.Sum
	// Gains counts the times that a node gained room, starting at 1.
	Gains uint64

	policy    Policy
	bySlot    []*Node
	freeSlots []int32
	lists     [maxColumns]list
	// columns are the resources that listings carry: the well-known ones, then the
	// first widespread others to be asked for.
	columns []resource.ID
	// carriers lists, for other resources that have been asked for, the nodes that have them.
	carriers map[resource.ID][]*Node
	names    names
	gainLog  [gainLogSize]int32 // slots, by Gains
	inTrial  bool
}

const (
	unlisted    = -1
	gainLogSize = 256
)

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{Gains: 1, carriers: map[resource.ID][]*Node{}, columns: []resource.ID{resource.VCore, resource.Memory, resource.Pods}}
}

// SetPolicy re-ranks every node if the policy differs.
func (x *Index) SetPolicy(policy Policy) {
	if !policy.equal(&x.policy) {
		x.policy = policy
		x.relistAll()
	}
}

// Add takes in a node whose ID and Capacity are set. It starts out drained.
func (x *Index) Add(n *Node) {
	if last := len(x.freeSlots) - 1; last >= 0 {
		n.Slot, x.freeSlots = x.freeSlots[last], x.freeSlots[:last]
	} else {
		n.Slot, x.bySlot = int32(len(x.bySlot)), append(x.bySlot, nil)
	}
	if x.names.set(n.Slot, n.ID) {
		x.retag()
	}
	x.bySlot[n.Slot], n.class, n.listing.tag = n, unlisted, x.names.tag(n.Slot)
	x.addCarrier(n)
	n.room.Add(n.Capacity)
	x.Total.Add(n.Capacity)
}

// Remove drops a node.
func (x *Index) Remove(n *Node) {
	x.SetSchedulable(n, false)
	x.dropCarriers(n)
	x.Total.Sub(n.Capacity)
	x.bySlot[n.Slot], x.freeSlots = nil, append(x.freeSlots, n.Slot)
}

// SetSchedulable opens or drains a node.
func (x *Index) SetSchedulable(n *Node, schedulable bool) {
	if n.Schedulable == schedulable {
		return
	}
	x.countSpare(n, n.Capacity, -1)
	n.Schedulable = schedulable
	x.countSpare(n, n.Capacity, +1)
	x.relist(n)
	if schedulable {
		x.noteGain(n)
	}
}

// Resize replaces a node's capacity.
func (x *Index) Resize(n *Node, capacity resource.Vector) {
	x.countSpare(n, n.Capacity, -1)
	n.room.Sub(n.Capacity)
	x.Total.Sub(n.Capacity)
	grew := !capacity.FitsIn(n.Capacity)
	x.dropCarriers(n)
	n.Capacity = capacity
	x.addCarrier(n)
	n.room.Add(capacity)
	x.Total.Add(capacity)
	x.countSpare(n, capacity, +1)
	x.relist(n)
	if grew {
		x.noteGain(n)
	}
}

// Take books size on one of the node's ledgers, whether or not it fits.
func (x *Index) Take(n *Node, ledger Ledger, size resource.Vector) {
	if len(size) == 0 {
		return
	}
	x.book(n, ledger, size, +1)
}

// Give undoes Take.
func (x *Index) Give(n *Node, ledger Ledger, size resource.Vector) {
	if len(size) == 0 {
		return
	}
	x.book(n, ledger, size, -1)
	x.noteGain(n)
}

func (x *Index) book(n *Node, ledger Ledger, size resource.Vector, sign int64) {
	for _, e := range size {
		before := n.Shared(e.ID)
		n.taken[ledger].AddAmount(e.ID, sign*e.Amount)
		n.room.AddAmount(e.ID, -sign*e.Amount)
		if ledger == Held || ledger == Reserved {
			n.setAside = !n.taken[Held].IsZero() || !n.taken[Reserved].IsZero()
		}
		if n.Schedulable {
			x.Spare.AddAmount(e.ID, max(0, n.Shared(e.ID))-max(0, before))
		}
	}
	x.relist(n)
}

func (x *Index) countSpare(n *Node, of resource.Vector, sign int64) {
	if n.Schedulable {
		for _, e := range of {
			x.Spare.AddAmount(e.ID, sign*max(0, n.Shared(e.ID)))
		}
	}
}

func (x *Index) noteGain(n *Node) {
	if x.inTrial {
		return
	}
	x.Gains++
	x.gainLog[x.Gains%gainLogSize] = n.Slot
}

func (x *Index) relistAll() {
	for _, n := range x.bySlot {
		if n != nil {
			x.relist(n)
		}
	}
}

// relist moves a node to where its room now puts it.
func (x *Index) relist(n *Node) {
	if n.class != unlisted {
		x.lists[n.class].remove(x, &n.listing)
		n.class = unlisted
	}
	if !n.Schedulable {
		return
	}
	n.listing.slot, n.listing.score, n.class = n.Slot, x.policy.score(n), 0
	least := float32(2)
	for column, id := range x.columns {
		room := float32(n.room.Get(id))
		n.listing.room[column] = room
		if capacity := float32(n.Capacity.Get(id)); capacity > 0 && room < least*capacity {
			least, n.class = room/capacity, int8(column)
		}
	}
	x.lists[n.class].insert(x, &n.listing)
}

func (x *Index) before(a, b *listing) bool {
	if a.score != b.score {
		return a.score < b.score
	}
	if a.tag != b.tag {
		return a.tag < b.tag
	}
	return x.names.bySlot[a.slot] < x.names.bySlot[b.slot]
}

// Touch counts a node as having gained room, so that work which was kept from it is tried again.
func (x *Index) Touch(n *Node) { x.noteGain(n) }
