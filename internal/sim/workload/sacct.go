package workload

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/sim/table"
)

var (
	sacctFields = []string{
		"JobID", "JobIDRaw", "JobName", "User", "Group", "Account", "Partition", "QOS", "State",
		"Submit", "Eligible", "Start", "End", "Elapsed", "ElapsedRaw", "Timelimit", "TimelimitRaw",
		"NNodes", "AllocNodes", "AllocTRES", "ReqTRES", "AllocCPUS", "NCPUS", "ReqCPUS", "ReqMem", "AllocGRES", "ReqGRES",
	}
	sacctColumns    = table.Schema{Required: []string{"JobID"}, Optional: sacctFields, FreeText: "JobName"}
	sacctRawColumns = table.Schema{Required: []string{"JobIDRaw"}, Optional: sacctFields, FreeText: "JobName"}

	sacctForScreen = regexp.MustCompile(`(?m)\bJobID.*\n-+( -+)+ *\r?$`)
)

const sacctAdvice = "; export again with --format=JobID,User,Account,Submit,Eligible,Start,End,Elapsed,Timelimit,AllocTRES,State"

// sacct is the state of reading one export of Slurm's accounting.
type sacct struct {
	*loader
	tres *tresReader
	// places finds the last job with an ID among the jobs.
	places map[string]int
	// seen holds the values of the columns that the run cannot follow.
	seen                          map[string]map[string]bool
	steps, neverStarted, repeated int
	remarks                       []remarks // for each job
}

// remarks says how a job is replayed otherwise than it was submitted.
type remarks struct{ running, deferred, rounded bool }

func (s *sacct) count(has func(remarks) bool) (jobs int) {
	for _, r := range s.remarks {
		if has(r) {
			jobs++
		}
	}
	return jobs
}

func (l *loader) readSacct(rows *table.Reader) error {
	hasAny := func(columns ...string) bool { return slices.ContainsFunc(columns, rows.Has) }
	switch {
	case !rows.Has("Submit"):
		return errors.New("the sacct export has no column Submit" + sacctAdvice)
	case !hasAny("Elapsed", "ElapsedRaw") && (!rows.Has("Start") || !rows.Has("End")):
		return errors.New("the sacct export has neither Elapsed nor Start and End" + sacctAdvice)
	case !hasAny("AllocTRES", "ReqTRES", "AllocCPUS", "NCPUS", "ReqCPUS"):
		return errors.New("the sacct export has neither AllocTRES nor AllocCPUS" + sacctAdvice)
	}
	if !rows.Has("Account") {
		l.note("the export has no column Account, so all jobs ask for %s", defaultQueue)
	}
	if !hasAny("Timelimit", "TimelimitRaw") {
		l.note("the export has no column Timelimit, so jobs backfill on estimates only")
	}
	l.dated = true
	s := &sacct{loader: l, tres: newTRESReader(l), places: map[string]int{}, seen: map[string]map[string]bool{"Partition": {}, "QOS": {}}}
	if err := rows.Each(s.readRow); err != nil {
		return err
	}
	s.writeNotes()
	return nil
}

func (s *sacct) readRow(r *table.Row) {
	if label, isTotal := r.TotalLabel(); isTotal && r.Text("Submit") == "" {
		s.note("left out the row %q on line %d of the jobs, as a sum of the others", label, r.Line)
		return
	}
	id := cmp.Or(r.Text("JobID"), r.Text("JobIDRaw"))
	if id == "" {
		r.Fail("JobID is empty")
	}
	if strings.Contains(id, ".") {
		s.steps++
		return
	}
	duration := elapsed(r)
	if !started(r, duration) || strings.Contains(id, "[") {
		s.neverStarted++
		return
	}
	j := &Job{
		Line: int32(r.Line), App: strings.Clone(id), Owner: s.owner(accountQueue(r.Text("Account")), named("user-", r.Text("User")), named("group-", r.Text("Group"))),
		Submit: slurmTime(r, "Submit"), Duration: duration, RecordedWait: Unknown,
	}
	var rounded, deferred bool
	if j.Size, j.Count, rounded = s.tres.read(r); j.Count > 1 {
		j.Gang = HardGang
	}
	if limit := timeLimit(r); limit > 0 {
		j.Runtime = max(limit, duration) // Slurm lets a job overrun a little, so it must not be evicted here
	}
	if isSet(r.Text("Eligible")) {
		eligible := slurmTime(r, "Eligible")
		j.Submit, deferred = max(j.Submit, eligible), eligible > j.Submit
	}
	if isSet(r.Text("Start")) {
		j.RecordedWait = max(0, slurmTime(r, "Start")-j.Submit) // local time steps back once a year
	}
	for column, values := range s.seen {
		if value := r.Text(column); value != "" && !values[value] {
			values[strings.Clone(value)] = true
		}
	}
	s.add(j, remarks{running: strings.EqualFold(r.Text("State"), "RUNNING"), deferred: deferred, rounded: rounded})
}

// add lets a later line replace an earlier one of the same run, as where monthly exports
// overlap. A job that was requeued, or an ID that came round again, is a job of its own.
func (s *sacct) add(j *Job, about remarks) {
	i, twice := s.places[j.App]
	if twice && s.Jobs[i].Submit == j.Submit {
		s.repeated++
		if j.App = s.Jobs[i].App; j.Duration >= s.Jobs[i].Duration {
			s.Jobs[i], s.remarks[i] = j, about
		}
		return
	}
	if s.places[j.App] = len(s.Jobs); twice {
		j.App += "#" + strconv.Itoa(int(j.Line))
	}
	s.Jobs, s.remarks = append(s.Jobs, j), append(s.remarks, about)
}

func (s *sacct) writeNotes() {
	s.noteCount(s.steps, "job step", "left out %s, since steps are parts of their jobs")
	s.noteCount(s.neverStarted, "job", "left out %s that never started")
	s.noteCount(s.repeated, "line", "left out %s that repeated a job")
	s.noteCount(s.count(func(r remarks) bool { return r.running }), "job",
		"%s had not ended at the export; the time run until then is replayed")
	s.noteCount(s.count(func(r remarks) bool { return r.deferred }), "job",
		"%s had a dependency, hold or begin time; each arrives, and begins to wait, when it became eligible")
	if names := s.seen["Partition"]; len(names) > 1 {
		s.note("Slurm's partitions (%s) are ignored: a job may run on any node that has its resources", firstFew(names))
	}
	if names := s.seen["QOS"]; len(names) > 1 {
		s.note("Slurm's QOS levels (%s) are ignored: all jobs have the same priority", firstFew(names))
	}
	for _, name := range slices.Sorted(maps.Keys(s.tres.absent)) {
		s.note("the jobs' %s is ignored, since the nodes have no column for it", name)
	}
	s.noteCount(s.count(func(r remarks) bool { return r.rounded }), "job",
		"%s had resources that do not divide evenly among the nodes; each member's part is rounded up")
}

func firstFew(names map[string]bool) string {
	const most = 8
	sorted := slices.Sorted(maps.Keys(names))
	if len(sorted) > most {
		sorted = append(sorted[:most], "…")
	}
	return strings.Join(sorted, ", ")
}

// accountQueue also keeps Slurm's account "root" from meaning the root queue.
func accountQueue(account string) string {
	if account == "" {
		return ""
	}
	return "root." + strings.ToLower(strings.ReplaceAll(account, ".", "_dot_"))
}

// named puts a prefix before a name that starts with a digit, which the scheduler does not
// take. sacct gives the number of an account that is gone, and anonymised exports give hashes.
func named(prefix, name string) string {
	if name != "" && '0' <= name[0] && name[0] <= '9' {
		return prefix + name
	}
	return name
}

// isSet tells a value from the words that sacct writes in place of one.
func isSet(text string) bool {
	return !slices.ContainsFunc([]string{"", "Unknown", "None", "UNLIMITED", "Partition_Limit", "INVALID"},
		func(word string) bool { return strings.EqualFold(text, word) })
}

// started knows that a job which is cancelled while it waits may have a start all the same.
func started(r *table.Row, elapsed time.Duration) bool {
	state, start := strings.ToUpper(r.Text("State")), r.Text("Start")
	switch {
	case state == "PENDING", start != "" && !isSet(start):
		return false
	case elapsed > 0 || r.Text("AllocTRES") != "":
		return true
	}
	return state == "COMPLETED" || state == "FAILED"
}

func elapsed(r *table.Row) time.Duration {
	switch {
	case r.Text("ElapsedRaw") != "":
		return r.Span("ElapsedRaw")
	case isSet(r.Text("Elapsed")):
		return slurmSpan(r, "Elapsed")
	case isSet(r.Text("Start")) && isSet(r.Text("End")):
		return max(0, slurmTime(r, "End")-slurmTime(r, "Start"))
	}
	return 0
}

// timeLimit is zero for a job without one.
func timeLimit(r *table.Row) time.Duration {
	switch {
	case isSet(r.Text("Timelimit")):
		return slurmSpan(r, "Timelimit")
	case isSet(r.Text("TimelimitRaw")):
		return time.Duration(r.Integer("TimelimitRaw", 0, 0, int64(table.MaxSpan/time.Minute))) * time.Minute
	}
	return 0
}

// slurmTime returns the time since 1970 of a date, or of a Unix time as SLURM_TIME_FORMAT=%s gives.
func slurmTime(r *table.Row, column string) time.Duration {
	at := r.Instant(column)
	if at.IsDate() {
		return time.Duration(at.Date.UnixNano())
	}
	if !table.InRange(time.Unix(0, int64(at.Since))) {
		r.Fail("%s %.40q is not a date such as 2026-11-01T14:30:00; a spreadsheet may have made a number of it", column, r.Text(column))
	}
	return at.Since
}

// slurmSpan reads [[D-]HH:]MM:SS.
func slurmSpan(r *table.Row, column string) time.Duration {
	text := r.Text(column)
	whole := text
	if strings.Count(text, ":") == 1 {
		whole = "0:" + text
	}
	d, err := table.ParseSpan(whole)
	if err != nil || !strings.Contains(text, ":") {
		r.Fail("%s %.40q is not a time such as 10:48, 02:00:00 or 3-00:00:00", column, text)
	}
	return d
}
