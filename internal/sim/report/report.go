// Package report measures the outcome of a run, and writes the figures as tables, JSON
// and CSV: for one run, or for several side by side.
package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/replay"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// Report is the figures of a run. Its JSON form is what `allot simulate --json` prints.
type Report struct {
	Nodes int `json:"nodes"`
	// Seconds is the time measured: from the first submission to the end of the last
	// allocation, less what lies outside the window.
	Seconds float64 `json:"seconds"`
	// From and Until bound that time, in the form of the jobs' own times.
	From  string `json:"from"`
	Until string `json:"until"`
	Totals
	PlaceholderCoreSeconds json.Number `json:"placeholderCoreSeconds"`
	// Utilisation is the mean allocated part, from 0 to 1, of each resource.
	Utilisation  map[string]float64   `json:"utilisation"`
	Queues       []Group              `json:"queues"`
	Parents      []Group              `json:"parents"`
	Users        []Group              `json:"users"`
	Groups       []Group              `json:"groups"`
	WaitedFor    []Cause              `json:"waitedFor"`
	WaitsBySize  map[string][]SizeBin `json:"waitsBySize"`
	LongestWaits []LongWait           `json:"longestWaits"`
	NeverRan     []Unfinished         `json:"neverRan"`
	Notes        []string             `json:"notes"`

	// Spread and Timeline are for drawing.
	Spread   Spread   `json:"-"`
	Timeline Timeline `json:"-"`
	// windowed says that part of the run is left out.
	windowed bool
}

// Totals sums up a set of jobs. Counts and waits are of the jobs that were submitted in the
// window; hours and shares are of all that was held in it.
type Totals struct {
	Jobs      int `json:"jobs"`
	Completed int `json:"completed"`
	// CoreSeconds and Hours cover all real allocations, so they include what was lost.
	CoreSeconds     json.Number `json:"coreSeconds"`
	LostCoreSeconds json.Number `json:"lostCoreSeconds"`
	// Hours are in the queue file's units: cores, bytes, or pieces.
	Hours       map[string]float64 `json:"resourceHours"`
	LostHours   map[string]float64 `json:"lostResourceHours"`
	Preemptions int                `json:"preemptions"`
	// LostSeconds adds up how much later completed jobs ended for having been evicted.
	LostSeconds float64 `json:"lostSeconds"`
	// Share is the largest mean part of any one of the cluster's resources.
	Share float64 `json:"share"`
	Wait  Waits   `json:"waitSeconds"`
	// RecordedWait is over those of the same jobs whose wait the log gives; nil if none.
	RecordedWait *Waits `json:"recordedWaitSeconds,omitempty"`
	// Slowdown is the mean over completed jobs of how many times longer a job took
	// for having waited or been evicted.
	Slowdown float64 `json:"slowdown"`
}

// Group is the jobs of one queue, user or group.
type Group struct {
	Name string `json:"name"`
	Totals
	// Entitlement is the share that the queue file gives a queue while all are busy.
	Entitlement *float64 `json:"entitlement,omitempty"`
}

// Job says which row of the jobs is meant.
type Job struct {
	App   string `json:"app"`
	Line  int    `json:"line"`
	Queue string `json:"queue"`
	User  string `json:"user"`
}

// Unfinished is a job that never ran to its end.
type Unfinished struct {
	Job
	Blocker msg.Blocker `json:"blocker"`
	Reason  string      `json:"reason"`
}

// LongWait is a job that completed, and what it mostly waited for.
type LongWait struct {
	Job
	Size    string      `json:"size"`
	Seconds float64     `json:"waitSeconds"`
	Blocker msg.Blocker `json:"blocker"`
	Reason  string      `json:"reason"`
}

// measure is a run, and the time and room that its shares are parts of.
type measure struct {
	*replay.Outcome
	span workload.Window
	// offered is capacity times time, and resources lists those that there was any of.
	offered   work
	resources []resource.ID
}

// New measures an outcome over its window.
func New(o *replay.Outcome) (*Report, error) {
	w := o.Workload
	whole := workload.Always.Clip(w.Jobs[0].Submit, o.End)
	m := &measure{Outcome: o, span: o.Window.Clip(whole.From, whole.Until)}
	if m.span.Length() == 0 && !slices.ContainsFunc(w.Jobs, func(j *workload.Job) bool { return o.Window.Contains(j.Submit) }) {
		return nil, fmt.Errorf("--from and --until leave nothing to measure: the run lasts from %s until %s", w.Format(whole.From), w.Format(whole.Until))
	}
	m.measureCluster()
	r := &Report{
		Nodes: o.Sizes[0].Nodes, Seconds: m.span.Length().Seconds(), From: w.Format(m.span.From), Until: w.Format(m.span.Until),
		Utilisation: map[string]float64{}, LongestWaits: []LongWait{}, NeverRan: []Unfinished{},
		Notes:    append([]string{}, slices.Concat(o.QueueFile.Notes, w.Notes, o.Refusals)...),
		windowed: o.Window != workload.Always,
	}
	t := m.tallies()
	r.Totals, r.PlaceholderCoreSeconds = m.totals(&t.all), t.placeholders.coreSeconds()
	r.Queues, r.Parents, r.Users, r.Groups = m.groups(t.queues), m.groups(t.parents), m.groups(t.users), m.groups(t.groups)
	for _, id := range m.resources {
		r.Utilisation[w.Names.Name(id)] = t.all.used.partOf(&m.offered, id)
	}
	m.entitle(r.Queues, r.Parents)
	r.WaitedFor, r.WaitsBySize, r.Spread, r.Timeline = m.causes(), m.waitsBySize(), spreadOf(&t.all), m.timeline(r.Queues)
	for _, long := range o.Longest {
		size := w.Names.Format(w.Jobs[long.Job].Size)
		if count := w.Jobs[long.Job].Count; count > 1 {
			size = fmt.Sprintf("%d × %s", count, size)
		}
		r.LongestWaits = append(r.LongestWaits, LongWait{m.job(int(long.Job)), size, long.Wait.Seconds(), o.Results[long.Job].WaitedFor, long.Cause})
	}
	for i, result := range o.Results {
		if result.Failure != nil && o.Window.Contains(w.Jobs[i].Submit) {
			r.NeverRan = append(r.NeverRan, Unfinished{m.job(i), result.Failure.Blocker, result.Failure.Text})
		}
	}
	return r, nil
}

func (m *measure) job(i int) Job {
	j := m.Workload.Jobs[i]
	return Job{j.App, int(j.Line), m.Results[i].Placed, j.User}
}

// eachSize visits the cluster's sizes, each with the part of the measured time that it held for.
func (m *measure) eachSize(visit func(capacity resource.Vector, during workload.Window)) {
	for i, size := range m.Sizes {
		until := m.span.Until
		if i+1 < len(m.Sizes) {
			until = m.Sizes[i+1].From
		}
		visit(size.Capacity, m.span.Clip(size.From, until))
	}
}

func (m *measure) measureCluster() {
	var largest resource.Vector
	m.eachSize(func(capacity resource.Vector, during workload.Window) {
		m.offered.add(capacity, 1, during.Length())
		largest = largest.Max(capacity)
	})
	for _, e := range largest {
		m.resources = append(m.resources, e.ID)
	}
}

// completed yields the jobs of the window that ran to their end.
func (m *measure) completed(yield func(*workload.Job, *replay.Result) bool) {
	for i, j := range m.Workload.Jobs {
		if result := &m.Results[i]; result.Failure == nil && m.Window.Contains(j.Submit) && !yield(j, result) {
			return
		}
	}
}

// timeLost is how much later a completed job ended than if nothing had evicted it.
func timeLost(j *workload.Job, r *replay.Result) time.Duration { return r.End - r.Start - j.Duration }
