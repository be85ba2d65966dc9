// Package msg is the vocabulary between the scheduler and whoever drives it: the
// RM proxy, the simulator or a test. Inputs go in through Apply, and effects come
// out through a Shim. The scheduler keeps what it is given and changes none of it.
package msg

import (
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Input is a pointer to one of the structs in this file. In each of them
// Partition is the bare name, and empty means "default". Sizes and capacities
// hold positive amounts only.
type Input interface{ input() }

// AddNode registers a node. It is answered by NodeAccepted or NodeRejected.
type AddNode struct {
	Partition, ID string
	Capacity      resource.Vector
	Attributes    map[string]string
	Drained       bool
}

// ResizeNode replaces a node's capacity. It evicts nothing.
type ResizeNode struct {
	Partition, ID string
	Capacity      resource.Vector
	// Attributes, unless nil, replace the node's too: a rejection must leave both as they were.
	Attributes map[string]string
}

// RelabelNode replaces a node's attributes.
type RelabelNode struct {
	Partition, ID string
	Attributes    map[string]string
}

// DrainNode closes a node to new work, or opens it again.
type DrainNode struct {
	Partition, ID string
	Drained       bool
}

// RemoveNode drops a node and all that runs on it.
type RemoveNode struct{ Partition, ID string }

// AddApp submits an application. It is answered by AppAccepted or AppRejected.
type AddApp struct {
	Partition, ID, Queue string
	User                 string
	Groups               []string // empty means one group, named like the user
	Tags                 map[string]string
	// Gang is the total size of the placeholders; empty for an ordinary application.
	Gang        resource.Vector
	HardGang    bool
	GangTimeout time.Duration // zero or less means 15 minutes
	// MaxResources and Guaranteed come from the namespace tags; nil if absent.
	MaxResources, Guaranteed resource.Vector
	// Invalid, if set, rejects the application for a fault found at the edge.
	Invalid error
	// Resolved says that Groups were looked up. The user name is checked only if they were sent.
	Resolved bool
	// GroupsErr is a failed group lookup. It rejects an application that is not forced.
	GroupsErr error
}

// RemoveApp drops an application, its asks and its allocations.
type RemoveApp struct{ Partition, ID string }

// SetQuota replaces what namespace tags have given the dynamic leaf of a live application.
// Nil and zero take that part away.
type SetQuota struct {
	Partition, App           string
	MaxResources, Guaranteed resource.Vector
	MaxApps                  uint64
}

// Tag is one key and value of an ask.
type Tag struct{ Key, Value string }

// Ask requests room, reports running work (Node is set), or resizes a known key.
type Ask struct {
	Partition, App, Key string
	Node                string
	RequiredNode        string
	TaskGroup           string
	Size                resource.Vector
	Tags                []Tag
	// Class is nil if only predicates can tell where the ask may run.
	Class *Class
	// Created is in Unix nanoseconds; zero means on arrival.
	Created  int64
	Priority int32

	Placeholder, Originator bool
	// Preemptible false only ranks the allocation later among victims.
	Preemptible, MayPreempt bool
	// Foreign work takes room on its node and belongs to no application.
	Foreign, Static bool
}

// The tags, on an application or an ask, that name a node attribute whose value the members
// of a gang must or should share.
const (
	TopologyRequired  = "allot-scheduler/topology-required"
	TopologyPreferred = "allot-scheduler/topology-preferred"
)

// Termination says why an allocation ends.
type Termination uint8

// The scheduler starts all but Stopped, and frees the room only when the same
// key comes back in a Release.
const (
	Stopped Termination = iota
	TimedOut
	Preempted
	Replaced
)

// Release ends an ask or allocation. With no App it ends foreign work, and with
// no Key all of the application's work.
type Release struct {
	Partition, App, Key string
	Why                 Termination
}

// Pause stops all new decisions, or lets them go on. Inputs still apply.
type Pause struct{ Paused bool }

// SetClock tells the engine that the wall clock has been set, and that the engine's own
// time is now Skew ahead of it. Only reservations follow the wall clock.
type SetClock struct{ Skew time.Duration }

func (*AddNode) input()     {}
func (*ResizeNode) input()  {}
func (*RelabelNode) input() {}
func (*DrainNode) input()   {}
func (*RemoveNode) input()  {}
func (*AddApp) input()      {}
func (*RemoveApp) input()   {}
func (*SetQuota) input()    {}
func (*Ask) input()         {}
func (*Release) input()     {}
func (*Pause) input()       {}
func (*SetClock) input()    {}
