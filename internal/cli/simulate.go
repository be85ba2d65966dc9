package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/sim"
	"github.com/allot-scheduler/allot/internal/sim/page"
	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/table"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

const exampleIntroduction = `This is the built-in example: four queues compete for five nodes.
To replay your own workload, see allot simulate --help.

`

// simulation is the flags of allot simulate.
type simulation struct {
	files         workload.Files
	seed          uint64
	from, until   string
	scales        []string
	asJSON        bool
	jobsOut, html string
}

func newSimulateCommand() *cobra.Command {
	var s simulation
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Replay a workload through the scheduler on a virtual clock",
		Long: `Replay a workload through the scheduler on a virtual clock, and report waits, shares,
resource-hours and the jobs that never ran. With no files it runs a built-in example.

The files are CSV with these columns, and one for each resource, such as vcore (2, 500m)
or memory (16Gi). Times are seconds, HH:MM:SS or dates.

  nodes    node [count label:KEY]
  jobs     app queue submit duration [user groups count priority gang runtime start
           topology-required topology-preferred]
  actions  time action [app queue id node count refines from until]

Jobs may also be an export of Slurm's sacct --parsable2, or a log in the Standard
Workload Format, which needs no other file. The file - is standard input or output.`,
		Example: `  allot simulate
  allot simulate --config queues.yaml --nodes nodes.csv --jobs jobs.csv
  allot simulate --nodes nodes.csv --jobs sacct.txt --config old.yaml --config new.yaml --html report.html
  allot simulate --nodes nodes.csv --jobs sacct.txt --scale gpu=4..16
  allot simulate --jobs log.swf.gz --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; name files with --jobs, --nodes and --config", args[0])
			}
			return s.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&s.files.Configs, "config", nil, "queue `file`, ConfigMap or Helm values; repeat it to compare (default: open queues, created as named)")
	flags.StringVar(&s.files.Nodes, "nodes", "", "nodes as a CSV `file`")
	flags.StringVar(&s.files.Jobs, "jobs", "", "jobs as a CSV, sacct or SWF `file`")
	flags.StringVar(&s.files.Actions, "actions", "", "CSV `file` of timed actions: suspend, resume, reserve, unreserve, add, drain, undrain, remove")
	flags.StringArrayVar(&s.scales, "scale", nil, "try several counts for one row of the nodes, as `GROUP=FROM..TO[:STEP]`")
	flags.StringVar(&s.from, "from", "", "measure from this `time`: a date, seconds, or a span such as 7d")
	flags.StringVar(&s.until, "until", "", "measure up to this `time`")
	flags.Uint64Var(&s.seed, "seed", 1, "seed of the random sort policies")
	flags.BoolVar(&s.asJSON, "json", false, "print the report as JSON")
	flags.StringVar(&s.jobsOut, "jobs-out", "", "write a row for each job to this CSV `file`")
	flags.StringVar(&s.html, "html", "", "write the report with charts to this HTML `file`")
	return cmd
}

func (s simulation) run(cmd *cobra.Command) error {
	title, introduction := filepath.Base(s.files.Jobs), ""
	switch s.files.Stdin = cmd.InOrStdin(); {
	case len(s.files.Paths()) == 0:
		s.files, title, introduction = workload.Example(), "The built-in example", exampleIntroduction
	case s.files.Jobs == "-":
		title = "Jobs from standard input"
	}
	s.files.Configs = slices.DeleteFunc(s.files.Configs, func(path string) bool { return path == "" })
	if err := s.checkOutputs(); err != nil {
		return err
	}
	study, w, err := s.prepare()
	if err != nil {
		return err
	}
	stdout := cmd.OutOrStdout()
	jobs, html := &outputFile{path: s.jobsOut, stdout: stdout}, &outputFile{path: s.html, stdout: stdout}
	if s.jobsOut != "" {
		study.Jobs = jobs
	}
	stopProgress := showProgress(cmd.ErrOrStderr(), study.Progress)
	comparison, err := study.Run(cmd.Context(), w)
	stopProgress()
	if err == nil && s.html != "" {
		err = page.Write(html, title, comparison)
	}
	if err = cmp.Or(err, jobs.Close(), html.Close()); err != nil || s.jobsOut == "-" || s.html == "-" {
		return err
	}
	return s.print(stdout, introduction, comparison)
}

// prepare reads the files, and the flags that depend on them.
func (s simulation) prepare() (study sim.Study, w *workload.Workload, err error) {
	study = sim.Study{Seed: s.seed, Window: workload.Always, Progress: &sim.Progress{}}
	if len(s.scales) > 1 {
		return study, nil, errors.New("--scale varies one row of the nodes; give it once")
	}
	for _, text := range s.scales {
		if study.Scale, err = sim.ParseScale(text); err != nil {
			return study, nil, fmt.Errorf("--scale %s: %w", text, err)
		}
	}
	if w, err = workload.Load(s.files); err != nil {
		return study, nil, err
	}
	if err = cmp.Or(readEdge(w, "--from", s.from, &study.Window.From), readEdge(w, "--until", s.until, &study.Window.Until)); err != nil {
		return study, nil, err
	}
	if s.from != "" && study.Window.From >= study.Window.Until {
		return study, nil, errors.New("--until must be after --from")
	}
	study.Window.From = max(0, study.Window.From)
	return study, w, nil
}

// readEdge leaves the edge of the window as it is if the flag is not given.
func readEdge(w *workload.Workload, flag, text string, edge *time.Duration) error {
	if text == "" {
		return nil
	}
	at, err := table.ParseInstant(text)
	if err == nil {
		*edge, err = w.Offset(at)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// print writes a single run as itself, and not as a comparison of one.
func (s simulation) print(out io.Writer, introduction string, comparison *report.Comparison) error {
	var result fmt.Stringer = comparison
	if len(comparison.Runs) == 1 {
		result = comparison.Runs[0].Report
	}
	if s.asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	_, err := fmt.Fprint(out, introduction, result)
	return err
}
