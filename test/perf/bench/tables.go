package bench

import (
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/test/perf"
)

// Each table prints a row as soon as the runs behind it have finished.

const failed = "failed"

func printMachine(out io.Writer, o options) {
	fmt.Fprintf(out, "%s on %s/%s, %d cores; scale %v; Allot's figures are medians of %d.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), o.scale, o.count)
	if o.reuse != "" {
		fmt.Fprintf(out, "The peer's figures in %s come from an earlier run.\n", o.reuse)
	}
}

// table prints its header with its first row, so an empty one prints nothing.
type table struct {
	out    io.Writer
	header []string
}

func (t *table) row(cells ...string) {
	if t.header != nil {
		fmt.Fprintf(t.out, "\n| %s |\n|%s\n", strings.Join(t.header, " | "), strings.Repeat("---|", len(t.header)))
		t.header = nil
	}
	fmt.Fprintf(t.out, "| %s |\n", strings.Join(cells, " | "))
}

func printFigures(out io.Writer, r *results, trials []trial) {
	columns := []perf.Metric{perf.Allocations, perf.Rate, perf.MedianWait, perf.TailWait}
	t := table{out, []string{"Run", "Allocations", "Rate", "Median wait", "p99 wait", "Other figures"}}
	for _, trial := range trials {
		figures := r.get(trial)
		cells := []string{trial.String()}
		for _, metric := range columns {
			cell := ""
			if value, measured := figures[metric]; measured {
				cell = formatFigure(metric, value)
			}
			cells = append(cells, cell)
		}
		var others []string
		for _, metric := range slices.Sorted(maps.Keys(figures)) {
			if !slices.Contains(columns, metric) {
				others = append(others, fmt.Sprintf("%s: %s", metric, formatFigure(metric, figures[metric])))
			}
		}
		if figures == nil {
			others = []string{failed}
		}
		t.row(append(cells, strings.Join(others, "; "))...)
	}
}

func printTargets(out io.Writer, r *results) {
	t := table{out, []string{"Workload", "Allot", "Compared with", "Ratio", "Target", "Verdict"}}
	for _, target := range r.targets {
		t.row(judge(r, target)...)
	}
}

// judge returns a target's row.
func judge(r *results, t target) []string {
	value, text, ok := read(r, t.subject)
	baseText, ratioText, limitText := "", "", formatFigure(t.subject.metric, t.bound.limit)
	if t.base != nil {
		base, text, baseOK := read(r, *t.base)
		baseText, limitText = describeBase(*t.base)+": "+text, formatRatio(t.bound.limit)
		if ok = ok && baseOK; ok {
			value /= base
			ratioText = formatRatio(value)
		}
	}
	targetText, verdict := "", ""
	if t.bound != (bound{}) {
		targetText, verdict = t.bound.relation+" "+limitText, "**missed**"
		if t.bound.admits(value) {
			verdict = "met"
		}
	}
	if !ok {
		verdict = "**" + failed + "**"
	}
	return []string{t.label, text, baseText, ratioText, targetText, verdict}
}

// read returns a figure and its text, or false if its run failed.
func read(r *results, f figure) (value float64, text string, ok bool) {
	figures := r.get(f.trial)
	if value, ok = figures[f.metric]; !ok {
		return 0, failed, false
	}
	text = formatFigure(f.metric, value)
	if window, cut := figures[perf.Window]; cut {
		text += fmt.Sprintf(" over its first %.0f s", window)
	}
	return value, text, true
}

func describeBase(f figure) string {
	switch f.core {
	case peer:
		return peerTitle
	case floor:
		return "the floor"
	default:
		return "`" + f.workload + "`"
	}
}

func printBacklog(out io.Writer, r *results, chosen []string) {
	t := table{out, []string{"Asks waiting", "Allot", peerTitle, "Ratio"}}
	for _, asks := range perf.Backlogs() {
		if name := perf.BacklogName(asks); slices.Contains(chosen, name) {
			cells := judge(r, againstPeer(formatCount(float64(asks)*r.scale), name, perf.Rate, bound{}))
			t.row(cells[0], cells[1], strings.TrimPrefix(cells[2], peerTitle+": "), cells[3])
		}
	}
}
