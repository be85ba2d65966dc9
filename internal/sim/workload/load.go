package workload

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/table"
)

// Files holds the paths of a workload's files. Only Jobs is always needed.
type Files struct {
	Configs              []string
	Nodes, Jobs, Actions string
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Disk, if set, stands in for the file system.
	Disk fs.FS
}

// Paths lists the files that are given.
func (f Files) Paths() []string {
	return slices.DeleteFunc(append([]string{f.Nodes, f.Jobs, f.Actions}, f.Configs...), func(path string) bool { return path == "" })
}

//go:embed example
var example embed.FS

// Example is the built-in workload: one busy morning on a small cluster.
func Example() Files {
	return Files{Configs: []string{"example/queues.yaml"}, Nodes: "example/nodes.csv", Jobs: "example/jobs.csv", Disk: example}
}

type loader struct {
	Workload
	files     Files
	spellings spellings
	// offered holds the resources that the nodes have a column for, even if it is all zeros.
	offered []string
	owners  map[ownerKey]*Owner
	// timed is set by the first submit time. If that is a date, so is dated, and the jobs'
	// times count from 1970 until finishJobs moves them.
	timed, dated bool
}

// Load reads and checks a workload.
func Load(files Files) (*Workload, error) {
	paths := files.Paths()
	switch first := slices.Index(paths, "-"); {
	case files.Jobs == "":
		return nil, errors.New("--jobs is missing: give a CSV file with the columns app,queue,submit,duration " +
			"and one for each resource (and --nodes), an export of sacct, or a log in the Standard Workload Format")
	case first >= 0 && slices.Contains(paths[first+1:], "-"):
		return nil, errors.New("only one file can be read from standard input")
	}
	l := &loader{
		Workload:  Workload{Names: resource.NewNames(), Clock: undated},
		files:     files,
		spellings: spellings{"vcore": "vcore", "memory": "memory", "pods": "pods"},
		owners:    map[ownerKey]*Owner{},
	}
	if err := l.readAll(); err != nil {
		return nil, err
	}
	if err := l.finishJobs(); err != nil {
		return nil, inFile(files.Jobs, err)
	}
	if err := l.finishActions(); err != nil {
		return nil, inFile(files.Actions, err)
	}
	for _, file := range l.QueueFiles {
		file.noteAbsentResources(l.Names, l.largestNode())
	}
	w := l.Workload // a copy, so that the loader's tables can be freed
	return &w, nil
}

// readAll takes the jobs last, since the other files say which of their columns are resources.
func (l *loader) readAll() error {
	for _, path := range l.files.Configs {
		if err := l.readFile(path, func(r *bufio.Reader) error { return l.readQueueFile(path, r) }); err != nil {
			return err
		}
	}
	if len(l.QueueFiles) == 0 {
		if err := l.readQueueFile("open queues", strings.NewReader(openQueues)); err != nil {
			return err
		}
	}
	if err := l.readFile(l.files.Nodes, l.readNodes); err != nil {
		return err
	}
	if err := l.readFile(l.files.Actions, l.readActions); err != nil {
		return err
	}
	return l.readFile(l.files.Jobs, l.readJobs)
}

func inFile(path string, err error) error {
	if path == "-" {
		path = "standard input"
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (f Files) open(path string) (io.ReadCloser, error) {
	switch {
	case path == "-":
		return io.NopCloser(f.Stdin), nil
	case f.Disk != nil:
		return f.Disk.Open(path)
	}
	return os.Open(path)
}

// headBytes is how much of a file is looked at to tell its format.
const headBytes = 64 << 10

func (l *loader) readFile(path string, read func(*bufio.Reader) error) error {
	if path == "" {
		return nil
	}
	file, err := l.files.open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	raw := bufio.NewReader(file)
	var content io.Reader = raw
	if magic, _ := raw.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		if content, err = gzip.NewReader(raw); err != nil {
			return inFile(path, err)
		}
	}
	if err := read(bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), headBytes)); err != nil {
		return inFile(path, err)
	}
	return nil
}

// readJobs tells the format by the file's name or else by its first lines.
func (l *loader) readJobs(r *bufio.Reader) error {
	head, _ := r.Peek(headBytes) // a fault comes again when the file is read
	if strings.HasSuffix(strings.TrimSuffix(strings.ToLower(l.files.Jobs), ".gz"), ".swf") || isSWF(string(head)) {
		l.format = swfFormat
		return l.readSWF(r)
	}
	if sacctForScreen.Match(head) {
		return errors.New("this is sacct's layout for the screen, which cuts values short; export again with --parsable2")
	}
	rows, err := table.Open(r, &jobColumns, &sacctColumns, &sacctRawColumns)
	switch {
	case err != nil:
		return err
	case l.files.Nodes == "":
		return errors.New("--nodes is missing: give a CSV file with the columns node,count and one for each resource, such as vcore,memory,gpu")
	case rows.Schema == &jobColumns:
		return l.readCSVJobs(rows)
	}
	l.format = sacctFormat
	return l.readSacct(rows)
}

func (l *loader) note(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// noteCount writes a note about a number of things, unless there are none.
func (l *loader) noteCount(n int, noun, format string) {
	if n != 1 {
		noun += "s"
	}
	if n > 0 {
		l.note(format, fmt.Sprintf("%d %s", n, noun))
	}
}

type ownerKey struct{ queue, user, groups string }

// owner fills in the defaults. It copies the names, which may be parts of a long line.
func (l *loader) owner(queue, user, groups string) *Owner {
	key := ownerKey{cmp.Or(queue, defaultQueue), cmp.Or(user, defaultUser), groups}
	o := l.owners[key]
	if o == nil {
		key = ownerKey{strings.Clone(key.queue), strings.Clone(key.user), strings.Clone(groups)}
		o = &Owner{key.queue, key.user, strings.FieldsFunc(key.groups, func(c rune) bool { return strings.ContainsRune(",;| \t", c) })}
		l.owners[key] = o
	}
	return o
}

// submitTime takes the form of the first job's time for that of all.
func (l *loader) submitTime(r *table.Row, column string) time.Duration {
	at := r.Instant(column)
	if !l.timed {
		l.timed, l.dated = true, at.IsDate()
	}
	if at.IsDate() != l.dated {
		r.Fail("%s %q is not in the form of the first job's submit time; give all as dates, or all in seconds", column, r.Text(column))
	}
	if l.dated {
		return time.Duration(at.Date.UnixNano())
	}
	return at.Since
}

// finishJobs puts the jobs in order, and sets the clock by the first.
func (l *loader) finishJobs() error {
	if len(l.Jobs) == 0 {
		return errors.New(strings.Join(append([]string{"the file has no jobs"}, l.Notes...), "; "))
	}
	slices.SortStableFunc(l.Jobs, func(a, b *Job) int { return cmp.Compare(a.Submit, b.Submit) })
	if first := l.Jobs[0].Submit; l.dated {
		l.Clock = Clock{Origin: time.Unix(0, int64(first)).UTC(), Dated: true}
		for _, j := range l.Jobs {
			j.Submit -= first
		}
	}
	if l.timesLookLikeDays() {
		l.note("the submit times are read as seconds, but look like a spreadsheet's numbers for dates; if they are, format the column as dates")
	}
	largest, noted := l.largestNode(), map[resource.ID]bool{}
	onePod := resource.Vector{{ID: resource.Pods, Amount: 1}}
	for _, j := range l.Jobs {
		if largest.Get(resource.Pods) > 0 && j.Size.Get(resource.Pods) == 0 {
			j.Size = j.Size.Max(onePod)
		}
		for _, e := range j.Size {
			if largest.Get(e.ID) == 0 && !noted[e.ID] {
				noted[e.ID] = true
				l.note("jobs ask for the resource %q, which no node has", l.Names.Name(e.ID))
			}
		}
	}
	if slices.Contains(l.offered, "cpu") {
		l.note(`"cpu" is a resource like any other; core-seconds are counted from "vcore"`)
	}
	return nil
}

// timesLookLikeDays reports whether the sorted jobs' times have fractions, and would all lie
// in this century if they counted days from 1900.
func (l *loader) timesLookLikeDays() bool {
	const year2000, year2100 = 36526 * time.Second, 73051 * time.Second
	return l.Jobs[0].Submit >= year2000 && l.Jobs[len(l.Jobs)-1].Submit < year2100 &&
		slices.ContainsFunc(l.Jobs, func(j *Job) bool { return j.Submit%time.Second != 0 })
}

// spellings maps resource names in lower case to the spelling that was seen first, so
// that a header in capitals means the resource of the other files.
type spellings map[string]string

func (s spellings) of(name string) string {
	folded := strings.ToLower(name)
	if _, seen := s[folded]; !seen {
		s[folded] = name
	}
	return s[folded]
}
