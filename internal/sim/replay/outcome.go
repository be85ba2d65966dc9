package replay

import (
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// Reasons of the simulator's own, beside the engine's blockers.
const (
	Rejected  msg.Blocker = "rejected"
	Preempted msg.Blocker = "preempted"
	Outlived  msg.Blocker = "outlived"
)

// Outcome is the record of one run.
type Outcome struct {
	Workload *workload.Workload
	Options
	// Results holds one for each of the workload's jobs, in the same order.
	Results []Result
	// Holdings lists the allocations that lasted any time, in the order that they ended.
	Holdings []Holding
	// Sizes lists the cluster's size at the start, and after each change.
	Sizes []ClusterSize
	// Longest lists the completed jobs of the window that waited longest, longest first.
	Longest []LongWait
	// End is when the last real allocation ended.
	End time.Duration
	// Refusals tell of the actions that were refused.
	Refusals []string
}

// Result is what became of one job.
type Result struct {
	// Placed is the queue that placement chose, or else the one asked for.
	Placed string
	// Start is when the last of its tasks first started, or workload.Unknown. End is when
	// it completed or was given up.
	Start, End time.Duration
	// WaitedFor is what held it back for most of its wait; empty if it had none.
	WaitedFor msg.Blocker
	// Failure is nil if it completed.
	Failure *msg.Reason
	// Preemptions counts the allocations that the scheduler preempted, placeholders
	// included. Evictions counts the running tasks that were preempted or lost their node.
	Preemptions, Evictions int32
	// Nodes lists where its tasks finished, if Options.KeepNodes is set.
	Nodes []string
}

// Holding is a number of a job's tasks that held their room over the same time.
type Holding struct {
	From, Until time.Duration
	Job, Tasks  int32
	// Lost work was evicted, or withdrawn with its gang.
	Lost, Placeholder bool
}

// ClusterSize is the nodes that are there, drained or not, from some time on.
type ClusterSize struct {
	From     time.Duration
	Nodes    int
	Capacity resource.Vector
}

// LongWait is a job, with the scheduler's words for what it mostly waited for.
type LongWait struct {
	Job   int32
	Wait  time.Duration
	Cause string
}

// charge records an allocation that ends now.
func (r *run) charge(a *ask, lost bool) {
	o := r.outcome
	if !a.Placeholder {
		o.End = r.now
	}
	if a.since == r.now { // as with nearly every placeholder
		return
	}
	h := Holding{From: a.since, Until: r.now, Job: a.task.job.index, Lost: lost, Placeholder: a.Placeholder}
	if len(o.Holdings) > 0 {
		last := &o.Holdings[len(o.Holdings)-1]
		if h.Tasks = last.Tasks; h == *last {
			last.Tasks++
			return
		}
	}
	h.Tasks = 1
	o.Holdings = append(o.Holdings, h)
}
