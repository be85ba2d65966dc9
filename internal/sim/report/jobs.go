package report

import (
	"bufio"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/sim/replay"
	"github.com/allot-scheduler/allot/internal/sim/workload"
	"github.com/allot-scheduler/allot/internal/statement"
)

// JobWriter writes CSV with a row for each job of each run.
type JobWriter struct {
	out   *bufio.Writer
	byRun bool
}

// NewJobWriter writes the header. With byRun, a first column tells the runs apart.
func NewJobWriter(w io.Writer, byRun bool) (*JobWriter, error) {
	jobs := &JobWriter{bufio.NewWriter(w), byRun}
	return jobs, jobs.write(strings.Fields("run app line queue user groups count size submit start end wait recorded_wait time_lost evictions waited_for outcome nodes"))
}

// write takes cells that are quoted already.
func (w *JobWriter) write(row []string) error {
	if !w.byRun {
		row = row[1:]
	}
	_, err := w.out.WriteString(strings.Join(row, ",") + "\n")
	return err
}

// Write adds the jobs that were submitted in the outcome's window.
func (w *JobWriter) Write(run string, o *replay.Outcome) error {
	clock := o.Workload.Clock
	seconds := func(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }
	for i, j := range o.Workload.Jobs {
		if !o.Window.Contains(j.Submit) {
			continue
		}
		var start, end, wait, recorded, lost string
		r, outcome := &o.Results[i], "completed"
		if r.Start != workload.Unknown {
			start, end, wait = clock.Format(r.Start), clock.Format(r.End), seconds(r.Start-j.Submit)
		}
		if j.RecordedWait != workload.Unknown {
			recorded = seconds(j.RecordedWait)
		}
		if r.Failure != nil {
			outcome = string(r.Failure.Blocker)
		} else {
			lost = seconds(timeLost(j, r))
		}
		err := w.write([]string{
			text(run), text(j.App), strconv.Itoa(int(j.Line)), text(r.Placed), text(j.User), text(strings.Join(j.Groups, " ")),
			strconv.Itoa(int(j.Count)), `"` + strings.ReplaceAll(o.Workload.Names.Format(j.Size), `"`, `""`) + `"`, clock.Format(j.Submit), start, end, wait, recorded, lost,
			strconv.Itoa(int(r.Evictions)), string(r.WaitedFor), outcome, text(strings.Join(r.Nodes, " ")),
		})
		if err != nil {
			return err
		}
	}
	return w.out.Flush()
}

// jobNumber matches the IDs that Slurm gives, which a spreadsheet keeps whole.
var jobNumber = regexp.MustCompile(`^[1-9]\d{0,9}(_\d+)?$`)

// text keeps a name from being read as a formula, and leaves job numbers fit to be joined on.
func text(name string) string {
	if name == "" || jobNumber.MatchString(name) {
		return name
	}
	return statement.Text(name)
}
