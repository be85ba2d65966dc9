package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Table is figures as people read them, for a terminal or a page. Its first column names
// the rows, and the others hold numbers.
type Table struct {
	Header []string
	Rows   [][]string
	// byRun says that the columns are runs.
	byRun bool
}

// figure is one way to sum up a set of jobs.
type figure struct {
	name string
	of   func(Group) string
}

const none = "-"

// ofCompleted makes a figure that means nothing if no job completed.
func ofCompleted(name string, of func(Group) string) figure {
	return figure{name, func(g Group) string {
		if g.Completed == 0 {
			return none
		}
		return of(g)
	}}
}

func recorded(name string, of func(*Waits) float64) figure {
	return figure{name, func(g Group) string {
		if g.RecordedWait == nil {
			return none
		}
		return Span(of(g.RecordedWait))
	}}
}

var (
	jobsFigure   = figure{"jobs", func(g Group) string { return grouped(g.Jobs) }}
	ranFigure    = figure{"ran", func(g Group) string { return grouped(g.Completed) }}
	meanWait     = ofCompleted("wait mean", func(g Group) string { return Span(g.Wait.Mean) })
	p50Wait      = ofCompleted("P50", func(g Group) string { return Span(g.Wait.P50) })
	p90Wait      = ofCompleted("P90", func(g Group) string { return Span(g.Wait.P90) })
	p99Wait      = ofCompleted("P99", func(g Group) string { return Span(g.Wait.P99) })
	maxWait      = ofCompleted("max", func(g Group) string { return Span(g.Wait.Max) })
	recordedMean = recorded("recorded mean", func(w *Waits) float64 { return w.Mean })
	recordedP90  = recorded("recorded P90", func(w *Waits) float64 { return w.P90 })
	slowdown     = ofCompleted("slowdown", func(g Group) string { return fmt.Sprintf("%.1f", g.Slowdown) })
	preempted    = figure{"preempted", func(g Group) string { return grouped(g.Preemptions) }}
	lostTime     = figure{"time lost", func(g Group) string { return Span(g.LostSeconds) }}
	share        = figure{"share", func(g Group) string { return Percent(g.Share) }}
	entitled     = figure{"entitled", func(g Group) string {
		if g.Entitlement == nil {
			return none
		}
		return Percent(*g.Entitlement)
	}}
)

func hoursOf(resource string) figure {
	return figure{hoursHeading(resource), func(g Group) string { return hoursCell(resource, g.Hours[resource]) }}
}

func tableOf(title string, groups []Group, figures []figure) Table {
	t := Table{Header: []string{title}}
	for _, f := range figures {
		t.Header = append(t.Header, f.name)
	}
	for _, g := range groups {
		row := []string{g.Name}
		for _, f := range figures {
			row = append(row, f.of(g))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Resources lists the cluster's resources by name.
func (r *Report) Resources() []string { return slices.Sorted(maps.Keys(r.Utilisation)) }

// tree lists each parent before the queues in it.
func (r *Report) tree() []Group {
	return slices.SortedStableFunc(slices.Values(slices.Concat(r.Parents, r.Queues)), func(a, b Group) int { return byPath(a.Name, b.Name) })
}

// byPath keeps root.a.x ahead of root.a-b.
func byPath(a, b string) int { return slices.Compare(strings.Split(a, "."), strings.Split(b, ".")) }

// tables returns one for the queues, and one each for groups and users if the jobs name any.
func (r *Report) tables(figures, ofQueues []figure) []Table {
	tables := []Table{tableOf("queue", r.tree(), slices.Concat(figures, ofQueues))}
	if len(r.Groups) > 0 {
		tables = append(tables, tableOf("group", r.Groups, figures))
	}
	return append(tables, tableOf("user", r.Users, figures))
}

func (r *Report) hadEvictions() bool { return r.Preemptions > 0 || r.LostSeconds > 0 }

// WaitTables says who waited how long.
func (r *Report) WaitTables() []Table {
	figures := []figure{jobsFigure, ranFigure, meanWait, p50Wait, p90Wait, p99Wait, maxWait, slowdown}
	if r.RecordedWait != nil {
		figures = append(figures, recordedMean, recordedP90)
	}
	if r.hadEvictions() {
		figures = append(figures, preempted, lostTime)
	}
	return r.tables(figures, nil)
}

// UseTables says who held how much.
func (r *Report) UseTables() []Table {
	var figures []figure
	for _, resource := range r.Resources() {
		figures = append(figures, hoursOf(resource))
	}
	return r.tables(append(figures, share), []figure{entitled})
}

// CauseTable says what jobs waited for. It has no rows if none waited.
func (r *Report) CauseTable() Table {
	t := Table{Header: []string{"waited mostly for", "jobs", "wait mean", "of all waiting"}}
	for _, c := range r.WaitedFor {
		part := c.Seconds / (r.Wait.Mean * float64(r.Completed))
		t.Rows = append(t.Rows, []string{string(c.Blocker), grouped(c.Jobs), Span(c.Seconds / float64(c.Jobs)), Percent(part)})
	}
	return t
}

// Summary is the run in a few sentences.
func (r *Report) Summary() []string {
	sentences := []string{fmt.Sprintf("%s of %s ran on %s in %s of simulated time.",
		grouped(r.Completed), plural(r.Jobs, "job"), plural(r.Nodes, "node"), Span(r.Seconds))}
	add := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if r.windowed {
		add("Measured from %s until %s.", r.From, r.Until)
	}
	if r.Completed > 0 {
		add("They waited %s on average and %s at most; 90%% started within %s. Mean slowdown: %.1f.",
			Span(r.Wait.Mean), Span(r.Wait.Max), Span(r.Wait.P90), r.Slowdown)
	}
	if w := r.RecordedWait; w != nil {
		add("As recorded, they waited %s on average and %s at most; 90%% started within %s.", Span(w.Mean), Span(w.Max), Span(w.P90))
	}
	if r.LostSeconds > 0 {
		add("Evictions made jobs end %s later in all.", Span(r.LostSeconds))
	}
	return sentences
}

// ResourceTable says how much of each resource was used, and how much of that in vain.
func (r *Report) ResourceTable() Table {
	t := Table{Header: []string{"resource", "allocated", "utilisation"}}
	if r.hadEvictions() {
		t.Header = append(t.Header, "lost to evictions")
	}
	for _, name := range r.Resources() {
		row := []string{hoursHeading(name), hoursCell(name, r.Hours[name]), Percent(r.Utilisation[name]), hoursCell(name, r.LostHours[name])}
		t.Rows = append(t.Rows, row[:len(t.Header)])
	}
	return t
}
