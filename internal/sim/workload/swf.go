package workload

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/table"
)

// Positions of the fields that matter in a line of the Standard Workload Format.
const (
	swfJob       = 0
	swfSubmit    = 1
	swfWait      = 2
	swfRunTime   = 3
	swfAllocated = 4
	swfRequested = 7
	swfTimeLimit = 8
	swfStatus    = 10
	swfUser      = 11
	swfGroup     = 12
	swfQueue     = 14
	swfPreceding = 16
	swfFields    = 18
)

var oneCore = resource.Vector{{ID: resource.VCore, Amount: 1000}}

// machine is what the header of a log says about its cluster; zero is unknown.
type machine struct {
	nodes, processors int
	start             time.Time
}

// isSWF reports whether the first line that is not a comment holds the format's numbers.
func isSWF(head string) bool {
	for line := range strings.Lines(head) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0][0] != ';' {
			_, err := parseSWFFields(fields)
			return err == nil
		}
	}
	return false
}

// readSWF reads each job as a hard gang of one-core members.
func (l *loader) readSWF(r io.Reader) error {
	lines := bufio.NewScanner(r)
	var header machine
	var line, skipped, dependent int
	for lines.Scan() {
		line++
		text := strings.TrimSpace(lines.Text())
		if strings.Contains(text, "\r") {
			return fmt.Errorf("line %d: lines must end in LF or CRLF, not in CR alone", line)
		}
		if comment, found := strings.CutPrefix(text, ";"); found {
			header.read(comment)
			continue
		}
		if text == "" {
			continue
		}
		j, depends, err := l.parseSWFJob(strings.Fields(text))
		switch {
		case err != nil && lines.Err() != nil: // the last line of a damaged file
		case err != nil:
			return fmt.Errorf("line %d: %w", line, err)
		case j == nil:
			skipped++
		default:
			j.Line = int32(line)
			if l.Jobs = append(l.Jobs, j); depends {
				dependent++
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("after line %d: %w", line, err)
	}
	l.noteCount(skipped, "line", "left out %s of the log: no submit time, run time or processors, or only a part of a job")
	l.noteCount(dependent, "job", "the log gives a preceding job for %s; that is ignored, and each arrives at its own submit time")
	if table.InRange(header.start) {
		l.Clock = Clock{Origin: header.start, Dated: true}
	}
	if l.files.Nodes != "" || len(l.Jobs) == 0 {
		return nil
	}
	row, err := header.cluster()
	l.rows = []nodeRow{row}
	return err
}

func (m *machine) read(comment string) {
	key, value, _ := strings.Cut(comment, ":")
	words := strings.Fields(value)
	if len(words) == 0 {
		return
	}
	count, err := strconv.Atoi(words[0])
	if err != nil || count < 1 {
		return
	}
	switch strings.ToLower(strings.TrimSpace(key)) {
	case "maxnodes":
		m.nodes = count
	case "maxprocs":
		m.processors = count
	case "unixstarttime":
		m.start = time.Unix(int64(count), 0).UTC()
	}
}

// cluster spreads the processors evenly over the header's nodes, or else gives
// each a node of its own.
func (m machine) cluster() (nodeRow, error) {
	if m.processors == 0 {
		m.processors = m.nodes
	}
	if m.processors == 0 || m.processors > MaxNodes {
		return nodeRow{}, fmt.Errorf("the log's header has no MaxProcs from 1 to %d, so --nodes is needed", MaxNodes)
	}
	if m.nodes == 0 || m.processors%m.nodes != 0 {
		m.nodes = m.processors
	}
	capacity := oneCore.Times(int64(m.processors / m.nodes))
	return nodeRow{name: "node", count: m.nodes, capacity: capacity, numbered: true}, nil
}

func parseSWFFields(fields []string) (values [swfFields]float64, err error) {
	if len(fields) != swfFields {
		return values, fmt.Errorf("%d fields, but the Standard Workload Format has %d, with spaces between them", len(fields), swfFields)
	}
	for i, field := range fields {
		if values[i], err = strconv.ParseFloat(field, 64); err != nil {
			return values, fmt.Errorf("field %d, %.40q, is not a number", i+1, field)
		}
	}
	return values, nil
}

// parseSWFJob returns nil for a line that is sound but describes no whole run.
func (l *loader) parseSWFJob(fields []string) (j *Job, depends bool, err error) {
	values, err := parseSWFFields(fields)
	if err != nil {
		return nil, false, err
	}
	processors := swfAllocated
	if values[processors] <= 0 {
		processors = swfRequested
	}
	// The parts of a job that was swapped out repeat what its summary line says.
	partial := slices.Contains([]float64{2, 3, 4}, values[swfStatus])
	if partial || values[swfSubmit] < 0 || values[swfRunTime] < 0 || values[processors] <= 0 {
		return nil, false, nil
	}
	count := values[processors]
	if count != math.Trunc(count) || count > MaxTasks {
		return nil, false, fmt.Errorf("processors %q is not a whole number up to %d", fields[processors], MaxTasks)
	}

	// The format writes -1 for what it does not know.
	name := func(prefix string, field int) string {
		if values[field] < 0 {
			return ""
		}
		return prefix + fields[field]
	}
	span := func(what string, field int) time.Duration {
		if values[field] < 0 {
			return Unknown
		}
		d, fault := table.ParseSpan(fields[field])
		if fault != nil && err == nil {
			err = fmt.Errorf("%s %w", what, fault)
		}
		return d
	}
	j = &Job{
		App: "job-" + fields[swfJob], Gang: HardGang, Size: oneCore, Count: int32(count),
		Owner:  l.owner(name("root.queue-", swfQueue), name("user-", swfUser), name("group-", swfGroup)),
		Submit: span("submit time", swfSubmit), Duration: span("run time", swfRunTime), RecordedWait: span("wait time", swfWait),
	}
	if limit := span("requested time", swfTimeLimit); limit > 0 {
		// The logged system let the job run this long, so it must not be evicted here.
		j.Runtime = max(limit, j.Duration)
	}
	return j, values[swfPreceding] > 0, err
}
