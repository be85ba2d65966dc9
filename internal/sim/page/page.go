// Package page draws the runs of a simulation as one HTML page. The page has no script and
// loads nothing, so it can be mailed.
package page

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/allot-scheduler/allot/internal/sim/report"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	styleSheet string

	layout = template.Must(template.New("page").Funcs(template.FuncMap{"span": report.Span}).Parse(markup))
)

const (
	// sizesDrawn is how many sizes of cluster have their course drawn; more would be a tangle.
	sizesDrawn = 3
	// rowsListed bounds each table, so that a browser can open the page.
	rowsListed = 500
)

type page struct {
	Title          string
	Style          template.CSS
	Summary, Notes []string
	Overview       []table
	Sections       []section
	Runs           []details
}

// section is charts and tables under one heading.
type section struct {
	Title, Caption string
	Charts         []*chart
	Tables         []table
}

type table struct {
	report.Table
	More int // rows left out
}

// details is the tables of one run.
type details struct {
	// Name is empty if it is the only run.
	Name         string
	Summary      []string
	Causes       table
	LongestWaits []report.LongWait
	NeverRan     []report.Unfinished
	MoreNeverRan int
	Sections     []section
}

// Write draws one run, or several side by side. The title says whose jobs they are.
func Write(w io.Writer, title string, c *report.Comparison) error {
	p := page{Title: title, Style: template.CSS(styleSheet), Summary: c.Summary(), Notes: c.Notes(), Overview: tables(c.Overview())}
	runs := pick(c.Runs, colours)
	switch {
	case len(c.Runs) == 1:
		p.Summary, p.Overview = c.Runs[0].Summary(), tables(c.Runs[0].ResourceTable())
	case c.Scaled():
		runs = pickSizes(c)
		p.Sections = append(p.Sections, section{Title: "Against the size of the cluster", Caption: "Waits are on a logarithmic scale.", Charts: scaleCharts(c)})
	default:
		p.Sections = append(p.Sections, section{Title: "Queues side by side", Tables: tables(c.QueueTables()...)})
	}
	waits := section{Title: "Waits", Charts: []*chart{runs.spreadChart()}}
	for _, resource := range c.Resources() {
		if sizes := runs.sizeChart(resource); sizes != nil {
			waits.Charts = append(waits.Charts, sizes)
		}
	}
	p.Sections = append(p.Sections, section{Title: "Load over time", Charts: runs.loadCharts(c.Resources())}, waits)
	if charts, caption := runs.shareCharts(); len(charts) > 0 {
		p.Sections = append(p.Sections, section{Title: "Each queue's share", Caption: caption, Charts: charts})
	}
	for _, run := range c.Runs {
		d := details{
			Summary: run.Summary(), Causes: tables(run.CauseTable())[0], LongestWaits: run.LongestWaits,
			NeverRan: run.NeverRan[:min(len(run.NeverRan), rowsListed)], MoreNeverRan: max(0, len(run.NeverRan)-rowsListed),
			Sections: []section{{Title: "Who waited", Tables: tables(run.WaitTables()...)}, {Title: "Who held what", Tables: tables(run.UseTables()...)}},
		}
		if len(c.Runs) > 1 {
			d.Name = run.Name
		}
		p.Runs = append(p.Runs, d)
	}
	return layout.Execute(w, p)
}

func tables(all ...report.Table) (listed []table) {
	for _, t := range all {
		more := max(0, len(t.Rows)-rowsListed)
		t.Rows = t.Rows[:len(t.Rows)-more]
		listed = append(listed, table{t, more})
	}
	return listed
}
