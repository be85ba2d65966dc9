package perf

import (
	"runtime"
	"slices"
	"syscall"
	"time"
)

// Figures are what one run measured.
type Figures map[Metric]float64

// Metric names a figure. Times are in seconds.
type Metric string

// The figures of the workloads that use the scheduler interface.
const (
	Allocations    Metric = "allocations"
	Rate           Metric = "rate" // allocations a second
	MedianWait     Metric = "median wait"
	TailWait       Metric = "p99 wait"
	Pause          Metric = "longest pause" // between two allocations
	Window         Metric = "stopped after" // only in a run that was cut short
	PredicateCalls Metric = "predicate calls per allocation"
	MedianRefill   Metric = "median refill" // from a release to its successor
	TailRefill     Metric = "p99 refill"
	RestingCPU     Metric = "CPU at rest" // in cores
	HeapPerAsk     Metric = "heap per ask"
	HeapHalfway    Metric = "heap halfway"
	HeapAtEnd      Metric = "heap at the end"
	PreemptionCost Metric = "time per preemption"
	EndCost        Metric = "time per pod's end"
	Steps          Metric = "steps of work per change"
	GangTime       Metric = "time per gang"
	ReloadTime     Metric = "time per reload"
)

// The figures of the workloads that come from Mesos.
const (
	PairCost       Metric = "time per pair" // an unreserve and a reserve
	AddAppsTime    Metric = "adding applications"
	AddAppsCost    Metric = "time per application or ask"
	AddAppsRuns    Metric = "runs to add applications"
	AddNodesTime   Metric = "adding nodes"
	AddNodesCost   Metric = "time per node"
	AddNodesRuns   Metric = "runs to add nodes"
	ResumeTime     Metric = "resuming"
	ResumeCost     Metric = "time per resume"
	ResumeRuns     Metric = "runs to resume"
	AllocationCost Metric = "time per allocation"
	EmptyRunTime   Metric = "empty run"
	EmptyRunVisits Metric = "queues visited by the empty run"
)

// percentile sorts times and returns the given percentile, in seconds.
func percentile(times []time.Duration, percent int) float64 {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[len(times)*percent/100].Seconds()
}

// liveHeap returns the bytes that are reachable in this process.
func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // a sync.Pool keeps its contents through one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// cpuTime returns the processor time that this process has used.
func (r *run) cpuTime() time.Duration {
	var usage syscall.Rusage
	r.check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
