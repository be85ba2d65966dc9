//go:build bench

package bench

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

// figure names what was measured. load is a benchmark's name less its last part, the scheduler.
type figure struct{ load, unit, scheduler string }

var (
	figures []figure // in the order of their first result
	results = map[figure][]float64{}
)

func caseName(b *testing.B) string { return strings.TrimPrefix(b.Name(), "Benchmark") }

// report gives a result to the testing package, and keeps it for the comparison.
func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	f := figure{path.Dir(caseName(b)), unit, path.Base(caseName(b))}
	b.Cleanup(func() {
		if b.Failed() {
			return
		}
		if results[f] == nil {
			figures = append(figures, f)
		}
		results[f] = append(results[f], value)
	})
}

// printComparison sets each of Allot's figures beside the others'. With -test.count they are
// medians.
func printComparison() {
	ours := slices.DeleteFunc(slices.Clone(figures), func(f figure) bool { return f.scheduler != Native })
	if len(ours) == 0 {
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "\ncase\tunit\t"+Native+"\tbeside\ttheirs\tratio")
	for _, our := range ours {
		for _, their := range figures {
			if their.load == our.load && their.unit == our.unit && their != our {
				a, b := median(results[our]), median(results[their])
				fmt.Fprintf(table, "%s\t%s\t%.5g\t%s\t%.5g\t%.2f\n", our.load, our.unit, a, their.scheduler, b, a/b)
			}
		}
	}
}
