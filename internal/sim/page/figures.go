package page

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

const (
	// colours is how many the style sheet has for series.
	colours = 6
	// queuesDrawn is how many queues get a chart, by share.
	queuesDrawn = 12
)

var recordedStyle = style{Name: "as recorded", Class: "recorded", Dashed: true}

func nthStyle(i int, name string) style { return style{Name: name, Class: fmt.Sprint("c", i%colours)} }

// drawn is the runs whose courses are drawn together, one colour each.
type drawn []report.Run

// pick spreads the choice evenly from the first run to the last.
func pick(runs []report.Run, most int) (chosen drawn) {
	if len(runs) <= most {
		return runs
	}
	for i := range most {
		chosen = append(chosen, runs[i*(len(runs)-1)/(most-1)])
	}
	return chosen
}

// pickSizes chooses a few sizes under one queue file, or else the middle size under each.
func pickSizes(c *report.Comparison) drawn {
	configs := c.ByConfig()
	if len(configs) == 1 {
		return pick(c.Runs, sizesDrawn)
	}
	var middles []report.Run
	for _, runs := range configs {
		middles = append(middles, runs[len(runs)/2])
	}
	return pick(middles, colours)
}

func (d drawn) style(i int) style {
	if len(d) == 1 {
		return nthStyle(i, "simulated")
	}
	return nthStyle(i, d[i].Name)
}

func (d drawn) timeAxis() axis {
	span := d[0].Timeline.Window
	for _, run := range d {
		span = workload.Window{From: min(span.From, run.Timeline.From), Until: max(span.Until, run.Timeline.Until)}
	}
	return timeAxis(d[0].Timeline.Clock, span)
}

// overTime puts each mean at the middle of its step.
func overTime(s style, t report.Timeline, means []float64) series {
	x := make([]float64, len(means))
	for i := range x {
		x[i] = t.From.Seconds() + t.Length().Seconds()*(float64(i)+0.5)/float64(len(x))
	}
	return series{s, x, means}
}

// courses returns a series for each run that has the curve.
func (d drawn) courses(curve func(report.Timeline) []float64) (all []series) {
	for i, run := range d {
		if means := curve(run.Timeline); means != nil {
			all = append(all, overTime(d.style(i), run.Timeline, means))
		}
	}
	return all
}

// fullest is the run in which most jobs completed, and so has most of the log's own waits.
func (d drawn) fullest() report.Run {
	return slices.MaxFunc(d, func(a, b report.Run) int { return a.Completed - b.Completed })
}

func (d drawn) loadCharts(resources []string) (charts []*chart) {
	for _, name := range resources {
		all := d.courses(func(t report.Timeline) []float64 { return t.Utilisation[name] })
		charts = append(charts, lineChart("Utilisation of "+name, "Allocated part of the cluster", d.timeAxis(), parts, 1, all))
	}
	all := d.courses(func(t report.Timeline) []float64 { return t.Backlog })
	if t := d.fullest().Timeline; t.Recorded != nil {
		all = append(all, overTime(recordedStyle, t, t.Recorded))
	}
	return append(charts, lineChart("Backlog", "Jobs waiting", d.timeAxis(), counts, 0, all))
}

// shareCharts gives the largest queues a chart each, all on one scale.
func (d drawn) shareCharts() (charts []*chart, caption string) {
	largest := map[string]report.Group{}
	for _, run := range d {
		for _, q := range run.Queues {
			if q.Share > largest[q.Name].Share {
				largest[q.Name] = q
			}
		}
	}
	var queues []report.Group
	for _, name := range slices.Sorted(maps.Keys(largest)) {
		queues = append(queues, largest[name])
	}
	caption = "A queue's largest part of any resource. Dashes mark what it is entitled to while all queues are busy."
	if len(queues) > queuesDrawn {
		caption += fmt.Sprintf(" These are the %d largest of %d queues.", queuesDrawn, len(queues))
	}
	queues = report.Largest(queues, queuesDrawn)
	x, top, all := d.timeAxis(), 0.0, make([][]series, len(queues))
	for k, q := range queues {
		all[k] = d.courses(func(t report.Timeline) []float64 { return t.Shares[q.Name] })
		for i, run := range d {
			if at := slices.IndexFunc(run.Queues, func(g report.Group) bool { return g.Name == q.Name }); at >= 0 && run.Queues[at].Entitlement != nil {
				level := *run.Queues[at].Entitlement
				all[k] = append(all[k], series{style{Class: d.style(i).Class, Dashed: true}, []float64{x.low, x.high}, []float64{level, level}})
			}
		}
		for _, s := range all[k] {
			top = max(top, slices.Max(s.y))
		}
	}
	for k, q := range queues {
		c := lineChart(q.Name, "", x, parts, top, all[k])
		if len(d) == 1 {
			c.Legend, c.Caption = nil, report.Percent(q.Share)+" on average"
		}
		charts = append(charts, c)
	}
	return charts, caption
}

func (d drawn) spreadChart() *chart {
	labels := []string{"none"}
	for _, bound := range report.SpreadBounds[1:] {
		labels = append(labels, "≤ "+shortSpan(bound.Seconds()))
	}
	var all []series
	for i, run := range d {
		all = append(all, series{style: d.style(i), y: run.Spread.Simulated})
	}
	if recorded := d.fullest().Spread.Recorded; recorded != nil {
		all = append(all, series{style: recordedStyle, y: recorded})
	}
	return barChart("Spread of waits", "Part of the jobs, by how long they waited", append(labels, "longer"), parts, all)
}

// sizeChart is nil if no completed job asked for the resource.
func (d drawn) sizeChart(resource string) *chart {
	var sizes []float64
	for _, run := range d {
		for _, bin := range run.WaitsBySize[resource] {
			sizes = append(sizes, bin.UpTo)
		}
	}
	if slices.Sort(sizes); len(sizes) == 0 {
		return nil
	}
	sizes = slices.Compact(sizes)
	means := func(run report.Run, of func(report.SizeBin) *report.Waits) []float64 {
		y := slices.Repeat([]float64{math.NaN()}, len(sizes))
		for _, bin := range run.WaitsBySize[resource] {
			if waits := of(bin); waits != nil {
				y[slices.Index(sizes, bin.UpTo)] = waits.Mean
			}
		}
		return y
	}
	var all []series
	for i, run := range d {
		all = append(all, series{style: d.style(i), y: means(run, func(b report.SizeBin) *report.Waits { return &b.Wait })})
	}
	if run := d.fullest(); run.RecordedWait != nil {
		all = append(all, series{style: recordedStyle, y: means(run, func(b report.SizeBin) *report.Waits { return b.RecordedWait })})
	}
	var labels []string
	for _, size := range sizes {
		labels = append(labels, "≤ "+count(math.Round(size)))
	}
	return barChart("Waits by size in "+resource, "Mean wait, by what a whole job asks for", labels, spans, all)
}

// scaleCharts draws figures against the count of the scaled row, with a line for each queue file.
func scaleCharts(c *report.Comparison) []*chart {
	configs := c.ByConfig()
	group := c.Runs[0].Scale.Group
	x := axis{point: func(at float64) string { return group + "=" + number(at) }}
	for _, run := range pick(configs[0], 13) {
		x.marks = append(x.marks, tick{float64(run.Scale.Count), count(float64(run.Scale.Count))})
	}
	x.low, x.high = x.marks[0].At, x.marks[len(x.marks)-1].At
	against := func(title string, y unit, top float64, of func(*report.Report) float64, more ...series) *chart {
		var all []series
		for i, runs := range configs {
			s := series{style: nthStyle(i, runs[0].Config)}
			for _, run := range runs {
				s.x, s.y = append(s.x, float64(run.Scale.Count)), append(s.y, of(run.Report))
			}
			all = append(all, s)
		}
		return lineChart(title, "By the number of nodes named "+group, x, y, top, append(all, more...))
	}
	waits := func(title string, of func(report.Waits) float64) *chart {
		var more []series
		if logged := drawn(c.Runs).fullest().RecordedWait; logged != nil {
			more = append(more, series{recordedStyle, []float64{x.low, x.high}, []float64{of(*logged), of(*logged)}})
		}
		return against(title, wideSpans, 0, func(r *report.Report) float64 {
			if r.Completed == 0 {
				return math.NaN()
			}
			return of(r.Wait)
		}, more...)
	}
	charts := []*chart{
		waits("Mean wait", func(w report.Waits) float64 { return w.Mean }),
		waits("Wait within which 90% started", func(w report.Waits) float64 { return w.P90 }),
	}
	if slices.ContainsFunc(c.Runs, func(run report.Run) bool { return run.Completed < run.Jobs }) {
		charts = append(charts, against("Jobs that never ran", counts, 0, func(r *report.Report) float64 { return float64(r.Jobs - r.Completed) }))
	}
	for _, name := range c.Resources() {
		charts = append(charts, against("Mean utilisation of "+name, parts, 1, func(r *report.Report) float64 { return r.Utilisation[name] }))
	}
	return charts
}
