package inspect

import (
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Owner names an ask, and whose it is. For foreign work it has only the key.
type Owner struct{ Key, App, Queue, User string }

// Claim is room on one node that is held or booked for a waiting ask or gang.
type Claim struct {
	Owner
	Size resource.Vector
	// Start is when booked room should be free, by the wall clock. It is zero for a hold.
	Start time.Time
}

// Booking is room and quota promised to a waiting ask or gang. Its times go by the wall clock.
type Booking struct {
	Owner
	Members int
	Size    resource.Vector // of all the members
	// Nodes is empty while the owner waits for a limit.
	Nodes []string
	// End is when the owner should end if it starts on time. Declared says that this is no estimate.
	Since, Start, End time.Time
	Declared          bool
}

// AllocationQuery names either an application or a node.
type AllocationQuery struct{ App, Node string }

// Allocation is work on a node. Its times go by the wall clock, and are zero for foreign work.
type Allocation struct {
	Owner
	Seq             uint64
	Node, TaskGroup string
	Size            resource.Vector
	Started, End    time.Time
	// Declared says that End is no estimate, and Leaving that it has been told to stop.
	Declared, Leaving, Placeholder bool
}
