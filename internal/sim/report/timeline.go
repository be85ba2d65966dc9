package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

const (
	// timelineSteps is the number of means in a curve.
	timelineSteps = 120
	// timelineQueues is how many queues get a curve, by share.
	timelineQueues = 48
)

// Timeline is the course of a run, as means over equal steps of the measured time.
type Timeline struct {
	workload.Clock
	workload.Window
	Utilisation map[string][]float64
	// Backlog counts the jobs that wait, of those that completed. Recorded is the same by
	// the log's own waits; nil if it gives none.
	Backlog, Recorded []float64
	// Shares holds each queue's largest part of any resource.
	Shares map[string][]float64
}

// curve integrates levels over the steps of a window, at a constant cost for each level.
type curve struct {
	window workload.Window
	// rises holds the change of level at the start of each step, and parts what the steps
	// hold besides.
	rises, parts [timelineSteps + 1]float64
}

func (c *curve) add(level float64, from, until time.Duration) {
	if during := c.window.Clip(from, until); during.Length() > 0 {
		c.rise(level, during.From)
		c.rise(-level, during.Until)
	}
}

func (c *curve) rise(by float64, at time.Duration) {
	position := float64(at-c.window.From) / float64(c.window.Length()) * timelineSteps
	step := int(position)
	c.rises[step] += by
	c.parts[step] -= by * (position - float64(step))
}

func (c *curve) means() []float64 {
	means, level := make([]float64, timelineSteps), 0.0
	for i := range means {
		level += c.rises[i]
		means[i] = max(0, level+c.parts[i])
	}
	return means
}

// curves is one curve for each resource.
type curves map[resource.ID]*curve

func (m *measure) newCurves() curves {
	all := curves{}
	for _, id := range m.resources {
		all[id] = &curve{window: m.span}
	}
	return all
}

func (c curves) add(size resource.Vector, count int32, from, until time.Duration) {
	for _, e := range size {
		if of := c[e.ID]; of != nil {
			of.add(float64(e.Amount)*float64(count), from, until)
		}
	}
}

func (c curves) partOf(whole curves, id resource.ID) []float64 {
	parts := c[id].means()
	for i, capacity := range whole[id].means() {
		parts[i] = min(1, parts[i]/max(1, capacity))
	}
	return parts
}

func (m *measure) timeline(queues []Group) Timeline {
	w := m.Workload
	t := Timeline{Clock: w.Clock, Window: m.span, Utilisation: map[string][]float64{}, Shares: map[string][]float64{}}
	offered, held, byQueue := m.newCurves(), m.newCurves(), map[string]curves{}
	m.eachSize(func(capacity resource.Vector, during workload.Window) {
		offered.add(capacity, 1, during.From, during.Until)
	})
	for _, q := range Largest(queues, timelineQueues) {
		byQueue[q.Name] = m.newCurves()
	}
	for _, h := range m.Holdings {
		if size := w.Jobs[h.Job].Size; !h.Placeholder {
			held.add(size, h.Tasks, h.From, h.Until)
			byQueue[m.Results[h.Job].Placed].add(size, h.Tasks, h.From, h.Until)
		}
	}
	for _, id := range m.resources {
		t.Utilisation[w.Names.Name(id)] = held.partOf(offered, id)
	}
	for name, ofQueue := range byQueue {
		shares := make([]float64, timelineSteps)
		for _, id := range m.resources {
			for i, part := range ofQueue.partOf(offered, id) {
				shares[i] = max(shares[i], part)
			}
		}
		t.Shares[name] = shares
	}
	t.Backlog, t.Recorded = m.backlog()
	return t
}

func (m *measure) backlog() (simulated, recorded []float64) {
	waiting, logged, anyLogged := curve{window: m.span}, curve{window: m.span}, false
	for i, j := range m.Workload.Jobs {
		if result := &m.Results[i]; result.Failure == nil {
			waiting.add(1, j.Submit, result.Start)
			logged.add(1, j.Submit, j.Submit+j.RecordedWait)
			anyLogged = anyLogged || j.RecordedWait != workload.Unknown
		}
	}
	if anyLogged {
		recorded = logged.means()
	}
	return waiting.means(), recorded
}

// Largest returns at most n of the groups, largest share first.
func Largest(groups []Group, n int) []Group {
	sorted := slices.SortedStableFunc(slices.Values(groups), func(a, b Group) int { return cmp.Compare(b.Share, a.Share) })
	return sorted[:min(n, len(sorted))]
}
