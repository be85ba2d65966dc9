// Package perf holds the benchmark workloads and the mock shim that drives them.
// Workloads talk to a core through api.SchedulerAPI, so the same code measures
// Allot, the floor and YuniKorn's core. Only those of gangs and from Mesos use
// Allot's scheduler directly.
//
// Every run uses the core's default settings, and fails if it ends with the
// wrong number of allocations or ever overfills a node.
package perf

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
)

// Workload is one benchmark. Unless it says otherwise, its cluster has 5,000
// nodes of 16 cores, 16G and 110 pods.
type Workload struct {
	Name string
	// PeerWindow, if set, is all the time that the peer gets: it would need hours.
	PeerWindow time.Duration
	// Network workloads use loopback sockets, so they cannot run on a virtual clock.
	Network bool

	run func(*run) Figures
}

// Workloads lists every workload, in the order in which they are reported.
func Workloads() []Workload {
	return slices.Concat(limitWorkloads(), sharingWorkloads(), usageWorkloads(), poolWorkloads(), backlogWorkloads(),
		stormWorkloads(), mesosWorkloads(), gangWorkloads(), cliffWorkloads(), growthWorkloads(), restWorkloads(), grpcWorkloads())
}

// Below MinScale some workloads lose their point, and above MaxScale their pods
// outgrow the digits in a name.
const MinScale, MaxScale = 0.025, 5.0

// Settings say how to run a workload.
type Settings struct {
	// Core is freshly started. The caller stops it.
	Core api.SchedulerAPI
	// Scale multiplies the workload's counts. Targets hold for 1.
	Scale float64
	// Patience is how long the core may make no progress before the run fails.
	Patience time.Duration
	// Window, if set, ends the measurement early, with the rate reached by then.
	Window time.Duration
	// Profile, if set, is called as the measured part begins, and the function
	// that it returns as that part ends.
	Profile func() (stop func())
}

// Run runs the workload once.
func (w Workload) Run(settings Settings) (Figures, error) {
	r := &run{Settings: settings, shim: newShim(settings.Core, settings.Patience)}
	figures := w.run(r)
	if err := r.fault(); err != nil {
		return nil, err
	}
	return figures, nil
}

// run is one execution of a workload. Its first fault sticks and turns all later
// waits into no-ops, so a workload reads as a plain list of steps.
type run struct {
	Settings
	*shim

	began       time.Duration // on the shim's clock
	placedAhead int           // allocations made before the measured part
	stopProfile func()
}

// scaled returns a count at this run's scale; it is at least one.
func (r *run) scaled(count int) int {
	return max(1, int(math.Round(float64(count)*r.Scale)))
}

// begin starts the measured part, with the garbage of the set-up collected.
func (r *run) begin() {
	runtime.GC()
	if r.Profile != nil {
		r.stopProfile = r.Profile()
	}
	r.placedAhead = r.count(placed)
	r.began = r.now()
}

func (r *run) end() {
	if r.stopProfile != nil {
		r.stopProfile()
	}
}

// finish waits until the measured part has made want allocations, checks that
// no more follow, and returns their rate and waiting times.
func (r *run) finish(want int) Figures {
	if r.Window > 0 && !r.awaitUntil(placed, r.placedAhead+want, r.began+r.Window) {
		r.end()
		figures := r.placementFigures()
		figures[Window] = (r.now() - r.began).Seconds()
		figures[Rate] = figures[Allocations] / figures[Window]
		return figures
	}
	r.await(placed, r.placedAhead+want)
	r.end()
	r.expectPlaced(want)
	return r.placementFigures()
}

// expectPlaced gives the core time to overshoot, then checks the number of
// allocations since begin.
func (r *run) expectPlaced(want int) {
	r.barrier()
	time.Sleep(300 * time.Millisecond) // three of the peer's idle polls
	if got := r.count(placed) - r.placedAhead; got != want {
		r.failf("the core made %d allocations, want %d", got, want)
	}
}

// placementFigures sums up the allocations since begin. An ask that was sent
// earlier waits from begin, when there was first room for it.
func (r *run) placementFigures() Figures {
	r.mu.Lock()
	defer r.mu.Unlock()
	var waits []time.Duration
	last, pause := r.began, time.Duration(0)
	for _, id := range r.placements[r.placedAhead:] {
		p := &r.pods[id]
		waits = append(waits, p.placedAt-max(p.sentAt, r.began))
		last, pause = p.placedAt, max(pause, p.placedAt-last)
	}
	return Figures{
		Allocations: float64(len(waits)),
		Rate:        float64(len(waits)) / (last - r.began).Seconds(),
		MedianWait:  percentile(waits, 50),
		TailWait:    percentile(waits, 99),
		Pause:       pause.Seconds(),
	}
}
