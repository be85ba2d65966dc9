package view

import (
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// An overview holds no more than this many queues, and rows of usage.
const (
	OverviewQueues = 1000
	OverviewUsage  = 200
)

// Overview is one partition at a glance. Its size is bounded.
type Overview struct {
	Time time.Time `json:"time"`
	// Partitions lists those of every resource manager.
	Partitions []PartitionName `json:"partitions"`
	// Partition is the one that the rest describes: the one asked for, else
	// "default", else the first. It is null while there is none.
	Partition *Partition `json:"partition"`
	// Queues is in tree order. Of a larger tree it holds the upper levels.
	Queues Page[Queue] `json:"queues"`
	// Usage starts with the rows nearest to their limit.
	Usage Page[Usage] `json:"usage"`
	// Utilization has one entry for each resource that nodes offer, by name.
	Utilization []Utilization `json:"utilization"`
	// Blocked starts with the blocker that holds most asks.
	Blocked []Blocked `json:"blocked"`
	// Counters and History cover the whole core.
	Counters Counters `json:"counters"`
	// History has a sample a second for the last five minutes, oldest first.
	History []Sample `json:"history"`
	// Problems has a sentence for each failing health check.
	Problems []string `json:"problems"`
	// Stopped says why nothing is being scheduled in the partition, if that is so.
	Stopped string `json:"stopped,omitempty"`
}

// PartitionName identifies a partition within a core.
type PartitionName struct {
	RM   string `json:"rm"`
	Name string `json:"name"`
}

// Partition holds a partition's totals.
type Partition struct {
	PartitionName
	Paused    bool    `json:"paused"`
	Capacity  Amounts `json:"capacity,omitempty"`
	Allocated Amounts `json:"allocated,omitempty"`
	Pending   Amounts `json:"pending,omitempty"`

	Nodes        int `json:"nodes"`
	DrainedNodes int `json:"drainedNodes"`
	Applications int `json:"applications"` // active ones
	Allocations  int `json:"allocations"`
	PendingAsks  int `json:"pendingAsks"`
	// Completing counts those of Applications that have no work left, and are about to end.
	Completing int `json:"completing"`
}

// Utilization says how full the nodes are in one resource, foreign work included.
type Utilization struct {
	Resource string `json:"resource"`
	Capacity int64  `json:"capacity"`
	Used     int64  `json:"used"`
	// Reserved is set aside for queues, and idle.
	Reserved int64 `json:"reserved"`
	// Nodes counts the nodes by tenths: up to 10%, up to 20%, and so on.
	Nodes [10]int `json:"nodes"`
}

// Blocked counts the pending asks that wait on one kind of blocker.
type Blocked struct {
	Blocker msg.Blocker `json:"blocker"`
	Asks    int         `json:"asks"`
}

// Counters are totals since the core started, but for Inbox.
type Counters struct {
	Inputs    uint64 `json:"inputs"` // updates applied
	Runs      uint64 `json:"runs"`   // allocation runs
	Allocated uint64 `json:"allocated"`
	Released  uint64 `json:"released"`
	Preempted uint64 `json:"preempted"`
	Inbox     int    `json:"inbox"` // updates waiting now
}

// Sample holds the rates of one second, and the asks pending at its end.
type Sample struct {
	Time        time.Time `json:"time"`
	Allocated   float64   `json:"allocated"`
	Released    float64   `json:"released"`
	PendingAsks int       `json:"pendingAsks"`
}
