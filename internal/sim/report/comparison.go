package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Comparison is runs of the same jobs under several queue files, or on several sizes of
// cluster. Its JSON form is what `allot simulate --json` prints then.
type Comparison struct {
	// Runs are in the order of the queue files, and for each in order of size.
	Runs []Run `json:"runs"`
}

// Run is one of the runs that are compared.
type Run struct {
	// Name tells it from the others.
	Name   string `json:"name"`
	Config string `json:"config"`
	Scale  *Scale `json:"scale,omitempty"`
	*Report
}

// Scale is the count that one row of the nodes was given.
type Scale struct {
	Group string `json:"group"`
	Count int    `json:"count"`
}

// Scaled reports whether the runs differ in size.
func (c *Comparison) Scaled() bool { return c.Runs[0].Scale != nil }

// ByConfig splits the runs by their queue file.
func (c *Comparison) ByConfig() (parts [][]Run) {
	for i, run := range c.Runs {
		if i == 0 || run.Config != c.Runs[i-1].Config {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], run)
	}
	return parts
}

// Resources lists those that any run has.
func (c *Comparison) Resources() []string {
	names := map[string]float64{}
	for _, run := range c.Runs {
		maps.Copy(names, run.Utilisation)
	}
	return slices.Sorted(maps.Keys(names))
}

// Summary says what was compared.
func (c *Comparison) Summary() []string {
	first := c.Runs[0]
	sentences := []string{fmt.Sprintf("%s on %s, under %s.", plural(first.Jobs, "job"), plural(first.Nodes, "node"), plural(len(c.Runs), "queue file"))}
	if c.Scaled() {
		sentences[0] = fmt.Sprintf("%s, with %s to %s named %s.",
			plural(first.Jobs, "job"), grouped(first.Scale.Count), plural(c.Runs[len(c.Runs)-1].Scale.Count, "node"), first.Scale.Group)
	}
	if first.windowed {
		until := first.Until
		if slices.ContainsFunc(c.Runs, func(run Run) bool { return run.Until != until }) {
			until = "each run's end, or the window's if that is sooner"
		}
		sentences = append(sentences, fmt.Sprintf("Measured from %s until %s.", first.From, until))
	}
	return sentences
}

// Overview has a row for each run, and one for the log's own waits.
func (c *Comparison) Overview() Table {
	var groups []Group
	var logged *Run
	figures := []figure{ranFigure, meanWait, p50Wait, p90Wait, p99Wait, maxWait, slowdown}
	for i, run := range c.Runs {
		groups = append(groups, Group{Name: run.Name, Totals: run.Totals})
		if run.RecordedWait != nil && (logged == nil || run.Completed > logged.Completed) {
			logged = &c.Runs[i]
		}
	}
	if slices.ContainsFunc(c.Runs, Run.hadEvictions) {
		figures = append(figures, preempted, lostTime)
	}
	t := tableOf("run", groups, figures)
	for _, name := range c.Resources() {
		t.Header = append(t.Header, name+" used")
		for i, run := range c.Runs {
			t.Rows[i] = append(t.Rows[i], Percent(run.Utilisation[name]))
		}
	}
	if logged != nil {
		w := logged.RecordedWait
		row := []string{"as recorded", none, Span(w.Mean), Span(w.P50), Span(w.P90), Span(w.P99), Span(w.Max)}
		t.Rows = append(t.Rows, append(row, slices.Repeat([]string{none}, len(t.Header)-len(row))...))
	}
	return t
}

// QueueTables sets the queues' figures side by side, with a column for each run. Sizes are
// too many for that, and have none.
func (c *Comparison) QueueTables() []Table {
	if c.Scaled() {
		return nil
	}
	rows := map[string][]*Group{}
	for i, run := range c.Runs {
		for _, g := range run.tree() {
			if rows[g.Name] == nil {
				rows[g.Name] = make([]*Group, len(c.Runs))
			}
			rows[g.Name][i] = &g
		}
	}
	against := figure{"share (entitled)", func(g Group) string { return share.of(g) + " (" + entitled.of(g) + ")" }}
	var tables []Table
	for _, f := range []figure{meanWait, {"wait P90", p90Wait.of}, against} {
		t := Table{Header: []string{f.name}, byRun: true}
		for _, run := range c.Runs {
			t.Header = append(t.Header, run.Name)
		}
		for _, name := range slices.SortedFunc(maps.Keys(rows), byPath) {
			row := []string{name}
			for _, g := range rows[name] {
				if row = append(row, none); g != nil {
					row[len(row)-1] = f.of(*g)
				}
			}
			t.Rows = append(t.Rows, row)
		}
		tables = append(tables, t)
	}
	return tables
}

// Notes gives each note once, and says whom it concerns unless that is every run.
func (c *Comparison) Notes() (notes []string) {
	var order []string
	runs := map[string][]string{}
	for _, run := range c.Runs {
		own := run.Notes
		if len(run.NeverRan) > 0 && len(c.Runs) > 1 {
			first := run.NeverRan[0]
			own = append(slices.Clip(own), fmt.Sprintf("%s never ran, and so count in no wait; the first is %s: %s", plural(len(run.NeverRan), "job"), first.Job, first.Blocker))
		}
		for _, note := range own {
			if runs[note] = append(runs[note], run.Name); len(runs[note]) == 1 {
				order = append(order, note)
			}
		}
	}
	for _, note := range order {
		if names := slices.Compact(runs[note]); len(names) < len(c.Runs) {
			note = strings.Join(names, "; ") + ": " + note
		}
		notes = append(notes, note)
	}
	return notes
}

// String returns the comparison for people to read.
func (c *Comparison) String() string {
	var b strings.Builder
	b.WriteString(strings.Join(c.Summary(), "\n") + "\n")
	writeTables(&b, c.Overview())
	writeTables(&b, c.QueueTables()...)
	writeNotes(&b, c.Notes())
	return b.String()
}
