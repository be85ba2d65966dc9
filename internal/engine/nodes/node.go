// Package nodes keeps the ledgers of a partition's nodes, and an index that finds
// the first node, in policy order, with room for a size.
package nodes

import (
	"unsafe"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Ledger names one use of a node's capacity.
type Ledger uint8

const (
	Allocated Ledger = iota
	Foreign          // work of other schedulers
	Reserved         // the idle part of reservations
	Held             // kept for waiting asks; may exceed what is free
	ledgers
)

// Node is changed only through its Index.
type Node struct {
	ID          string
	Capacity    resource.Vector
	Schedulable bool
	// Slot is a small number, unique among live nodes and reused afterwards.
	Slot int32

	// room is the capacity less every ledger. It may be negative.
	room    resource.Sum
	listing listing
	class   int8 // the list that holds it, or unlisted
	// setAside is false if nothing is held or reserved, and saves reading those ledgers.
	setAside bool
	taken    [ledgers]resource.Sum
}

// placementBytes is how much of a node a placement reads: up to the ledger of allocations.
const placementBytes = unsafe.Offsetof(Node{}.taken) + unsafe.Sizeof(resource.Sum{})

// Taken returns one of the node's ledgers, for reading only.
func (n *Node) Taken(ledger Ledger) *resource.Sum { return &n.taken[ledger] }

// Room is what any ask may use.
func (n *Node) Room(id resource.ID) int64 { return n.room.Get(id) }

// Fits reports whether any ask of this size may be placed here.
func (n *Node) Fits(size resource.Vector) bool { return n.Schedulable && n.room.Covers(size) }

// Shared is the free room outside reservations, whether held or not.
func (n *Node) Shared(id resource.ID) int64 {
	if !n.setAside {
		return n.room.Get(id)
	}
	return resource.Add(n.room.Get(id), n.taken[Held].Get(id))
}

// Free is the capacity that nothing runs on.
func (n *Node) Free(id resource.ID) int64 {
	if !n.setAside {
		return n.room.Get(id)
	}
	return resource.Add(n.Shared(id), n.taken[Reserved].Get(id))
}

// Attainable is the shared room there would be if every allocation ended.
func (n *Node) Attainable(id resource.ID) int64 {
	return resource.Add(n.Shared(id), n.taken[Allocated].Get(id))
}

// CouldHost reports whether size would fit once enough allocations ended.
func (n *Node) CouldHost(size resource.Vector) bool {
	for _, e := range size {
		if e.Amount > n.Attainable(e.ID) {
			return false
		}
	}
	return true
}
