// Package workload reads what a simulation runs on: nodes, jobs, operators' actions and
// queue files. Jobs come as CSV, as an export of Slurm's sacct, or as a log in the
// Standard Workload Format.
package workload

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/table"
)

const (
	// MaxNodes bounds the nodes of a run.
	MaxNodes = 1_000_000
	// MaxTasks bounds the tasks that wait or run at once, and with them memory.
	MaxTasks = 2_000_000
	// Unknown stands for a time that there is no record of.
	Unknown time.Duration = -1

	defaultUser  = "nobody"
	defaultQueue = "root.default"
)

// Workload is all that a run needs. Runs do not change it, so several may share it.
type Workload struct {
	Names *resource.Names
	Clock
	// Nodes holds those that are there from the start, and then those that actions add.
	Nodes   []Node
	Jobs    []*Job   // in order of submission
	Actions []Action // in order of time
	// QueueFiles holds one for each that was given, or else one with open queues.
	QueueFiles []*QueueFile
	// Notes tell of input that was left out, or that is allowed but probably not meant.
	Notes []string

	rows   []nodeRow
	format format
}

type format uint8

const (
	csvFormat format = iota
	swfFormat
	sacctFormat
)

// GangStyle says whether the tasks of a job start together.
type GangStyle uint8

// The styles.
const (
	NoGang GangStyle = iota
	// HardGang is rigid: it waits as long as it takes for all members to fit.
	HardGang
	// SoftGang runs as single tasks if it is not complete in time.
	SoftGang
)

// Job is one row of a jobs file: Count tasks of the same size and duration. There may be
// millions, so what they have in common is shared.
type Job struct {
	App string
	*Owner
	Size             resource.Vector
	Topology         *Topology // nil if it asks for none
	Submit, Duration time.Duration
	// Runtime is the longest that a task says it will run; zero if it does not say.
	Runtime time.Duration
	// RecordedWait is how long it waited on the system that logged it, or Unknown.
	RecordedWait          time.Duration
	Line, Count, Priority int32
	Gang                  GangStyle
}

// Owner is who submits a job, and to which queue. Equal owners are one pointer.
type Owner struct {
	Queue, User string
	Groups      []string
}

// Topology names the node labels whose value a gang's members must, or should, share.
type Topology struct{ Required, Preferred string }

// Clock ties the seconds of a run to the calendar.
type Clock struct {
	// Origin is second 0.
	Origin time.Time
	// Dated says that the jobs gave the origin. Otherwise it is arbitrary, and is not shown.
	Dated bool
}

var undated = Clock{Origin: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}

// Offset returns the time from second 0 to an instant.
func (c Clock) Offset(at table.Instant) (time.Duration, error) {
	switch {
	case !at.IsDate():
		return at.Since, nil
	case !c.Dated:
		return 0, fmt.Errorf("%s is a date, but the jobs have none; give it in seconds, as they do", at.Date.Format(time.DateTime))
	}
	return at.Date.Sub(c.Origin), nil
}

// Format writes a time in the form that the jobs gave theirs.
func (c Clock) Format(at time.Duration) string {
	if c.Dated {
		return c.Origin.Add(at).Format("2006-01-02 15:04:05.999999")
	}
	return strconv.FormatFloat(at.Seconds(), 'f', -1, 64)
}

// Window is the part of a run that is measured: from From up to, but not including, Until.
type Window struct{ From, Until time.Duration }

// Always is the window that leaves nothing out.
var Always = Window{Until: math.MaxInt64}

// Contains reports whether the instant is measured.
func (w Window) Contains(at time.Duration) bool { return w.From <= at && at < w.Until }

// Clip returns the part of the window that lies between two times. It may be empty.
func (w Window) Clip(from, until time.Duration) Window {
	from = max(from, w.From)
	return Window{from, max(from, min(until, w.Until))}
}

// Length is zero for an empty window.
func (w Window) Length() time.Duration { return w.Until - w.From }

// FullPath reads a queue name as the provided placement rule does.
func FullPath(queue string) string {
	if queue != "" && queue != "root" && !strings.HasPrefix(queue, "root.") {
		queue = "root." + strings.ReplaceAll(queue, ".", "_dot_")
	}
	return strings.ToLower(queue)
}
