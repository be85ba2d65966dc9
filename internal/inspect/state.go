package inspect

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// NoPriority is the priority of what has nothing pending.
const NoPriority = math.MinInt32

// Partition holds a partition's totals.
type Partition struct {
	Config  *config.Partition
	Created int64
	Paused  bool

	Capacity, Allocated, Pending resource.Vector

	Nodes, Allocations, PendingAsks int
	// Apps counts the active applications and the finished ones still kept.
	Apps [msg.AppStates]int
}

// Queue is one queue. Amounts and RunningApps cover the subtree.
type Queue struct {
	Path, Parent string
	Depth        int

	Leaf, Dynamic, Draining, Suspended bool

	Properties map[string]string
	Policy     config.Policy
	Template   *config.Settings

	// Max is the queue's own, and on root the partition's capacity.
	Guaranteed, Max                resource.Vector
	Allocated, Pending, Preempting resource.Vector

	MaxApps     uint64
	RunningApps int
	Priority    int32
	// Starting lists the applications that count against MaxApps while Accepted.
	Starting []string

	// Apps counts the queue's own applications: those now in each active state,
	// and all that ever reached each final one.
	Apps [msg.AppStates]int
	// Placed and Released count the queue's own allocations since it was made.
	Placed, Released uint64
	Service          Service
	// Seq orders queues by when they were made.
	Seq uint64
}

// Detail says how much of an application or node is copied.
type Detail uint8

// The levels. Each includes the totals.
const (
	Totals        Detail = iota
	WithReason           // of an application's first pending ask
	WithAsks             // every ask and allocation, and an application's history
	WithBlockages        // what holds an application's pending asks
	WithHistory          // an application's history and gang, and its blockages
)

// Stage is a set of the lists in which a partition keeps applications.
type Stage uint8

// The lists. Completed holds the failed applications too.
const (
	Active Stage = 1 << iota
	Completed
	Rejected
	AnyStage = Active | Completed | Rejected
)

// AppQuery selects applications.
type AppQuery struct {
	Stages Stage
	// Queue, if set, keeps only the applications of that very queue.
	Queue string
	// Under and User, if set, keep only those of that subtree, and of that user.
	Under, User string
	// IDs, if not nil, keeps only the latest application with each ID.
	IDs    []string
	Detail Detail
}

// Admits reports whether the query keeps an application of the queue and user.
func (q *AppQuery) Admits(queue, user string) bool {
	return (q.Queue == "" || q.Queue == queue) && (q.Under == "" || Within(queue, q.Under)) && (q.User == "" || q.User == user)
}

// App is one application.
type App struct {
	ID, Queue, User string
	Groups          []string
	// ChargedGroup is the group whose limits apply, if any.
	ChargedGroup string
	State        msg.AppState
	Message      string // why it was rejected
	Suspended    bool
	// Counted is set while it takes one of its user's and group's application slots.
	Counted bool

	Submitted, Started, Finished, BackoffUntil int64

	// Allocated includes Placeholders.
	Allocated, Placeholders, Peak, Pending resource.Vector

	Allocations, PendingAsks int
	Priority                 int32

	Reason    *msg.Reason
	Blockages []Blockage
	Gang      *Gang

	Asks       []Ask
	Log        []Transition
	TaskGroups []TaskGroup
	History    []History
}

// Blockage counts the pending asks of one application that the same thing holds.
type Blockage struct {
	Blocker msg.Blocker
	// Queue is the queue whose own setting blocks, if any.
	Queue string
	Asks  int
}

// Gang is what a live application declared of its gang, and how many placeholders have a node.
type Gang struct {
	Total  resource.Vector
	Hard   bool
	Placed int
}

// Transition is an application's entry into a state.
type Transition struct {
	Time  int64
	State msg.AppState
}

// TaskGroup counts the placeholders of one part of a gang.
type TaskGroup struct {
	Name                      string
	Size                      resource.Vector
	Count, Replaced, TimedOut int
}

// History holds amount times seconds of the work that has ended on one kind of node.
type History struct {
	InstanceType                  string
	Used, Preempted, Placeholders resource.Vector
}

// Ask is a pending ask, an allocation (Node is set) or foreign work.
type Ask struct {
	Spec    *msg.Ask
	Seq     uint64 // orders asks by arrival
	Size    resource.Vector
	Node    string
	Created int64
	// Requested is Created, or that of the placeholder which the ask replaced.
	Requested int64

	// Replacement took a placeholder's room; Preempted has been told to leave.
	Replacement, Preempted bool
	// These describe a pending ask.
	Holding, Preempting, NeedsNodes bool
	Reason                          *msg.Reason
}

// NodeQuery selects nodes: the one with the ID, or all.
type NodeQuery struct {
	ID     string
	Detail Detail
}

// CordonedAttribute, with the value "true", is how a resource manager says that it lets no
// new work onto a node. It only informs: predicates do the refusing.
const CordonedAttribute = "allot-scheduler/cordoned"

// Node is one node.
type Node struct {
	ID         string
	Attributes map[string]string
	Drained    bool

	Capacity, Allocated, Occupied resource.Vector
	// Reserved is the idle part of its reservations.
	Reserved resource.Vector

	Allocations int
	// Holds has the keys of the asks that the node is kept for, and Claims says more of each.
	Holds  []string
	Claims []Claim
	Asks   []Ask
}

// Cordoned reports whether the node has the CordonedAttribute.
func (n *Node) Cordoned() bool { return n.Attributes[CordonedAttribute] == "true" }

// Share returns the largest fraction of any resource that is in use or reserved.
func (n *Node) Share() (share float64) {
	for _, capacity := range n.Capacity {
		share = max(share, float64(resource.Add(n.Used(capacity.ID), n.Reserved.Get(capacity.ID)))/float64(capacity.Amount))
	}
	return share
}

// Used returns how much of a resource the node has in use, foreign work included.
func (n *Node) Used(id resource.ID) int64 {
	return resource.Add(n.Allocated.Get(id), n.Occupied.Get(id))
}

// Available returns the capacity less all that is used, which may be negative.
func (n *Node) Available() resource.Vector {
	available := slices.Clone(n.Capacity)
	for i, e := range available {
		available[i].Amount = resource.Sub(e.Amount, n.Used(e.ID))
	}
	return available
}

// Tenth returns in which of ten buckets, each with its upper bound, the node's
// use of one entry of its capacity falls. An overfull node is in the last.
func (n *Node) Tenth(capacity resource.Entry) int {
	tenths := math.Ceil(10 * float64(n.Used(capacity.ID)) / float64(capacity.Amount))
	return int(min(max(tenths, 1), 10)) - 1
}
