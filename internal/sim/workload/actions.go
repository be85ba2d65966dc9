package workload

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/sim/table"
)

var actionColumns = table.Schema{
	Required: []string{"time", "action"},
	Optional: []string{"app", "queue", "id", "node", "count", "refines", "from", "until"},
}

// Verb is a kind of action.
type Verb string

// The verbs. The last four act on nodes.
const (
	Suspend   Verb = "suspend"
	Resume    Verb = "resume"
	Reserve   Verb = "reserve"
	Unreserve Verb = "unreserve"
	Add       Verb = "add"
	Drain     Verb = "drain"
	Undrain   Verb = "undrain"
	Remove    Verb = "remove"
)

// Action is one thing that an operator does during a run.
type Action struct {
	Line int
	At   time.Duration
	Verb Verb
	App  string
	// Reservation also carries the queue to suspend or resume.
	config.Reservation
	// Targets are the nodes concerned, by their places in the workload's Nodes.
	Targets []int

	// The rest is as the file gave it: dates and names mean something only once the
	// jobs are read, and the size of the cluster is chosen.
	time        table.Instant
	from, until *table.Instant
	row         nodeRow
	counted     bool
}

func (l *loader) readActions(r *bufio.Reader) error {
	return l.readNodeTable(r, "actions", &actionColumns, l.readAction)
}

func (l *loader) readAction(r *table.Row, columns *nodeTable) {
	a := Action{Line: r.Line, time: r.Instant("time"), Verb: Verb(strings.ToLower(r.Required("action"))), App: r.Text("app")}
	a.Queue, a.Refines, a.counted = FullPath(r.Text("queue")), r.Text("refines"), r.Text("count") != ""
	a.Resources = l.Names.Map(sizeOf(r, columns.resources))
	switch a.Verb {
	case Suspend, Resume:
		if (a.App == "") == (a.Queue == "") {
			r.Fail("%s needs either an app or a queue", a.Verb)
		}
	case Reserve:
		a.ID, a.row = r.Required("id"), columns.row(r)
		a.from, a.until = optionalInstant(r, "from"), optionalInstant(r, "until")
		if a.Resources != nil {
			r.Required("queue")
		} else if a.Queue != "" {
			r.Fail("reserve needs an amount in a resource column such as vcore")
		}
	case Unreserve:
		a.ID = r.Required("id")
	case Add, Drain, Undrain, Remove:
		a.row = columns.row(r)
	default:
		r.Fail("action %q is not one of suspend, resume, reserve, unreserve, add, drain, undrain and remove", a.Verb)
	}
	l.Actions = append(l.Actions, a)
}

func optionalInstant(r *table.Row, column string) *table.Instant {
	if r.Text(column) == "" {
		return nil
	}
	return new(r.Instant(column))
}

// finishActions checks the actions against the jobs and nodes, and puts them in order.
func (l *loader) finishActions() error {
	submitted := map[string]bool{}
	for i := range l.Actions {
		a := &l.Actions[i]
		if err := a.setTimes(l.Clock); err != nil {
			return fmt.Errorf("line %d: %w", a.Line, err)
		}
		submitted[a.App] = false
	}
	for _, j := range l.Jobs {
		if _, named := submitted[j.App]; named {
			submitted[j.App] = true
		}
	}
	for _, a := range l.Actions {
		if (a.Verb == Suspend || a.Verb == Resume) && a.App != "" && !submitted[a.App] {
			return fmt.Errorf("line %d: no job belongs to the app %q", a.Line, a.App)
		}
	}
	slices.SortStableFunc(l.Actions, func(a, b Action) int { return cmp.Compare(a.At, b.At) })
	return l.buildFleet()
}

func (a *Action) setTimes(clock Clock) (err error) {
	date := func(at *table.Instant) time.Time {
		if at == nil {
			return time.Time{}
		}
		offset, offsetErr := clock.Offset(*at)
		err = cmp.Or(err, offsetErr)
		return clock.Origin.Add(offset)
	}
	a.At = date(&a.time).Sub(clock.Origin)
	if a.Window = (config.Window{From: date(a.from), Until: date(a.until)}); err == nil && a.Window.Check() != nil {
		return errors.New("until must be after from")
	}
	return err
}
