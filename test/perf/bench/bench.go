// Package bench is the command line of the benchmarks. It runs each workload in a
// process of its own, and prints figures and targets as Markdown tables.
package bench

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"

	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/test/perf"
)

type options struct {
	pattern                *regexp.Regexp
	count                  int
	scale                  float64
	timeout                time.Duration
	cpuProfile, memProfile string
	save, reuse, chart     string
	one                    string
	list                   bool
}

// Main runs the command and exits. Given startPeer it compares Allot with that
// core; given nil it runs every workload on Allot alone. The exit status is 1 if
// a run failed, but not if a target was missed.
func Main(startPeer func() api.SchedulerAPI) {
	o := options{pattern: regexp.MustCompile("")}
	flag.Func("run", "run only the workloads whose names match this `regexp`", func(text string) (err error) {
		o.pattern, err = regexp.Compile(text)
		return err
	})
	flag.BoolVar(&o.list, "list", false, "print the workloads' names")
	flag.IntVar(&o.count, "count", 3, "report the median of this many runs; the peer runs once")
	flag.Float64Var(&o.scale, "scale", 1, "multiply the workloads' sizes; targets hold for 1")
	flag.DurationVar(&o.timeout, "timeout", time.Hour, "fail a run that takes longer")
	flag.StringVar(&o.cpuProfile, "cpuprofile", "", "profile the measured part of each run into `prefix`.core.workload.run")
	flag.StringVar(&o.memProfile, "memprofile", "", "likewise, for the heap as that part ends")
	flag.StringVar(&o.save, "save", "", "write all figures to this JSON `file` as they come in")
	flag.StringVar(&o.reuse, "reuse", "", "take the peer's figures from a `file` that -save wrote")
	flag.StringVar(&o.chart, "chart", "", "draw rate against backlog into this SVG `file`")
	flag.StringVar(&o.one, "one", "", "run one `core:workload` in this process and print its figures as JSON")
	showVersion := flag.Bool("version", false, "print the version")
	flag.Parse()

	if *showVersion {
		fmt.Println("bench version", version.String())
		return
	}
	if err := o.run(os.Stdout, startPeer); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) run(out io.Writer, startPeer func() api.SchedulerAPI) error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; -run chooses workloads", flag.Arg(0))
	case o.count < 1:
		return errors.New("-count must be at least 1")
	case !(o.scale >= perf.MinScale && o.scale <= perf.MaxScale):
		return fmt.Errorf("-scale must be between %v and %v", perf.MinScale, perf.MaxScale)
	case o.one != "":
		return o.runHere(out, startPeer)
	}

	var chosen []string
	for _, w := range perf.Workloads() {
		if o.pattern.MatchString(w.Name) {
			chosen = append(chosen, w.Name)
		}
	}
	if len(chosen) == 0 {
		return fmt.Errorf("no workload matches %q; -list names them", o.pattern)
	}
	if o.list {
		for _, name := range chosen {
			fmt.Fprintln(out, name)
		}
		return nil
	}

	results, err := newResults(o, startPeer != nil)
	if err != nil {
		return err
	}
	printMachine(out, o)
	if startPeer == nil {
		results.choose(append(headlineTargets(), otherTargets()...), chosen)
		printFigures(out, results, allotTrials(chosen))
		printTargets(out, results)
	} else {
		results.choose(headlineTargets(), chosen)
		printTargets(out, results)
		printBacklog(out, results, chosen)
		printFigures(out, results, results.order)
	}
	if o.chart != "" {
		results.note(writeChart(o.chart, results))
	}
	return errors.Join(results.faults...)
}

func allotTrials(workloads []string) []trial {
	trials := make([]trial, len(workloads))
	for i, name := range workloads {
		trials[i] = trial{allot, name}
	}
	return trials
}
