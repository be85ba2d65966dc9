package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// The most jobs that text lists one by one.
const (
	longestListed  = 3
	neverRanListed = 50
)

// String returns the report for people to read.
func (r *Report) String() string {
	var b strings.Builder
	b.WriteString(strings.Join(r.Summary(), "\n") + "\n")
	writeTables(&b, r.WaitTables()...)
	writeTables(&b, r.UseTables()...)
	writeTables(&b, r.ResourceTable())
	if r.CoreSeconds != "0" {
		fmt.Fprintf(&b, "\nAllocated: %s core-seconds.\n", amount(r.CoreSeconds))
	}
	if len(r.WaitedFor) > 0 {
		writeTables(&b, r.CauseTable())
		b.WriteString("\nLONGEST WAITS\n")
	}
	for _, j := range r.LongestWaits[:min(len(r.LongestWaits), longestListed)] {
		fmt.Fprintf(&b, "%s: %s, mostly %s\n  %s\n", j.Job, Span(j.Seconds), j.Blocker, j.Reason)
	}
	if len(r.NeverRan) > 0 {
		b.WriteString("\nNEVER RAN\n")
	}
	for _, j := range r.NeverRan[:min(len(r.NeverRan), neverRanListed)] {
		fmt.Fprintf(&b, "%s: %s\n  %s\n", j.Job, j.Blocker, j.Reason)
	}
	if more := len(r.NeverRan) - neverRanListed; more > 0 {
		fmt.Fprintf(&b, "and %s more; --json and --jobs-out list them all\n", grouped(more))
	}
	writeNotes(&b, r.Notes)
	return b.String()
}

func (j Job) String() string {
	return fmt.Sprintf("%s (line %d, %s, %s)", j.App, j.Line, j.Queue, j.User)
}

func writeNotes(b *strings.Builder, notes []string) {
	if len(notes) > 0 {
		fmt.Fprintf(b, "\nNOTES\n%s\n", strings.Join(notes, "\n"))
	}
}

// writeTables lines up the columns of all the tables: the first to the left and the
// others to the right, which text/tabwriter cannot mix.
func writeTables(b *strings.Builder, tables ...Table) {
	var rows [][]string
	for _, t := range tables {
		rows = append(append(rows, nil, t.heading()), t.Rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		for i, cell := range row {
			if i == 0 {
				fmt.Fprintf(b, "%-*s", widths[i], cell)
			} else {
				fmt.Fprintf(b, "  %*s", widths[i], cell)
			}
		}
		b.WriteByte('\n')
	}
}

// heading is the header in capitals, but for the names of runs, which are paths.
func (t Table) heading() []string {
	heading := make([]string, len(t.Header))
	for i, cell := range t.Header {
		if heading[i] = cell; i == 0 || !t.byRun {
			heading[i] = strings.ToUpper(cell)
		}
	}
	return heading
}
