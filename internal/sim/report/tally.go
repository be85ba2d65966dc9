package report

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// tally adds up a set of jobs.
type tally struct {
	jobs, preemptions     int
	used, lost            work
	waits, recorded       []time.Duration
	slowdown, lostSeconds float64 // sums
}

func (t *tally) addAll(other *tally) {
	t.jobs, t.preemptions = t.jobs+other.jobs, t.preemptions+other.preemptions
	t.used.addAll(&other.used)
	t.lost.addAll(&other.lost)
	t.waits, t.recorded = append(t.waits, other.waits...), append(t.recorded, other.recorded...)
	t.slowdown, t.lostSeconds = t.slowdown+other.slowdown, t.lostSeconds+other.lostSeconds
}

type tallyByName map[string]*tally

func (m tallyByName) add(name string, part *tally) {
	if m[name] == nil {
		m[name] = &tally{}
	}
	m[name].addAll(part)
}

// tallies is a run, summed up in each of the ways that a report lists.
type tallies struct {
	all                            tally
	queues, parents, users, groups tallyByName
	placeholders                   work
}

// cell is the jobs of one owner in one queue. Jobs are added to cells, and cells, which are
// few, to everything else.
type cell struct {
	*workload.Owner
	placed string
}

func (m *measure) tallies() *tallies {
	jobs := m.Workload.Jobs
	t := &tallies{queues: tallyByName{}, parents: tallyByName{}, users: tallyByName{}, groups: tallyByName{}}
	cells := map[cell]*tally{}
	var order []cell // sums of floats depend on it
	cellOf := func(job int) *tally {
		c := cell{jobs[job].Owner, m.Results[job].Placed}
		if cells[c] == nil {
			cells[c], order = &tally{}, append(order, c)
		}
		return cells[c]
	}
	for i, j := range jobs {
		if !m.Window.Contains(j.Submit) {
			continue
		}
		c, result := cellOf(i), &m.Results[i]
		c.jobs++
		if c.preemptions += int(result.Preemptions); result.Failure != nil {
			continue
		}
		if c.waits = append(c.waits, result.Start-j.Submit); j.RecordedWait != workload.Unknown {
			c.recorded = append(c.recorded, j.RecordedWait)
		}
		c.slowdown += Slowdown(result.End-j.Submit, j.Duration)
		c.lostSeconds += timeLost(j, result).Seconds()
	}
	for _, h := range m.Holdings {
		switch size, held := jobs[h.Job].Size, m.Window.Clip(h.From, h.Until).Length(); {
		case held == 0:
		case h.Placeholder:
			t.placeholders.add(size, h.Tasks, held)
		default:
			c := cellOf(int(h.Job))
			if c.used.add(size, h.Tasks, held); h.Lost {
				c.lost.add(size, h.Tasks, held)
			}
		}
	}
	for _, c := range order {
		t.addCell(c, cells[c])
	}
	return t
}

func (t *tallies) addCell(c cell, part *tally) {
	t.all.addAll(part)
	t.queues.add(c.placed, part)
	for path := parentOf(c.placed); path != "root" && path != ""; path = parentOf(path) {
		t.parents.add(path, part)
	}
	t.users.add(c.User, part)
	for i, group := range c.Groups {
		if slices.Index(c.Groups, group) == i {
			t.groups.add(group, part)
		}
	}
}

// parentOf is empty for the root.
func parentOf(path string) string { return path[:max(0, strings.LastIndex(path, "."))] }

func (m *measure) groups(tallies tallyByName) []Group {
	groups := []Group{}
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		groups = append(groups, Group{Name: name, Totals: m.totals(tallies[name])})
	}
	return groups
}

func (m *measure) totals(t *tally) Totals {
	totals := Totals{
		Jobs: t.jobs, Completed: len(t.waits), Preemptions: t.preemptions,
		CoreSeconds: t.used.coreSeconds(), LostCoreSeconds: t.lost.coreSeconds(), LostSeconds: t.lostSeconds,
		Hours: map[string]float64{}, LostHours: map[string]float64{},
		Wait: Summarise(t.waits), Slowdown: t.slowdown / float64(max(1, len(t.waits))),
	}
	if len(t.recorded) > 0 {
		totals.RecordedWait = new(Summarise(t.recorded))
	}
	for _, id := range m.resources {
		name := m.Workload.Names.Name(id)
		totals.Hours[name], totals.LostHours[name] = t.used.hours(id), t.lost.hours(id)
		totals.Share = max(totals.Share, t.used.partOf(&m.offered, id))
	}
	return totals
}
