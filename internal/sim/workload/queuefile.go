package workload

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
)

// openQueues stands in for a missing queue file.
const openQueues = `
partitions:
  - name: default
    placementrules: [{name: provided, create: true}]
    queues: [{name: root, submitacl: "*", queues: [{name: default}]}]
`

// QueueFile is one configuration to run a workload under.
type QueueFile struct {
	Path   string
	Config *config.Config
	// Partition is the one that gets the nodes and jobs.
	Partition *config.Partition
	Notes     []string
	// leaves lists the paths of the leaf queues by their last part.
	leaves map[string][]string
}

func (l *loader) readQueueFile(path string, r io.Reader) error {
	sources, err := config.Read(r)
	if err != nil {
		return err
	}
	if len(sources) > 1 {
		return fmt.Errorf("it holds %d queue files; give just one", len(sources))
	}
	f := &QueueFile{Path: path, leaves: map[string][]string{}}
	// Check counts lines in the outer file, which Parse does not.
	var faults []error
	for _, problem := range sources[0].Check() {
		if problem.Warning {
			f.note("config: %s", problem)
		} else {
			faults = append(faults, errors.New(problem.String()))
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	if f.Config, err = config.Parse(sources[0].Text); err != nil {
		return err
	}
	partitions := f.Config.Partitions
	if len(partitions) == 0 {
		return errors.New("the config has no partition")
	}
	f.Partition = partitions[max(0, slices.IndexFunc(partitions, func(p *config.Partition) bool { return p.Name == "default" }))]
	if len(partitions) > 1 {
		f.note("all nodes and jobs are in the partition %q", f.Partition.Name)
	}
	f.Walk(func(q *config.Queue, path string) {
		if !q.Parent {
			f.leaves[q.Name] = append(f.leaves[q.Name], path)
		}
	})
	f.eachResource(func(_, _, name string) { l.spellings.of(name) })
	l.QueueFiles = append(l.QueueFiles, f)
	return nil
}

func (f *QueueFile) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// Walk visits the partition's queues, parents first.
func (f *QueueFile) Walk(visit func(q *config.Queue, path string)) {
	var walk func(q *config.Queue, path string)
	walk = func(q *config.Queue, path string) {
		visit(q, path)
		for _, child := range q.Children {
			walk(child, path+"."+child.Name)
		}
	}
	walk(f.Partition.Root, "root")
}

// eachResource visits every mention of a resource in the partition's settings.
func (f *QueueFile) eachResource(visit func(place, setting, name string)) {
	for _, name := range f.Partition.Spare {
		visit("partition "+f.Partition.Name, "nodesortpolicy.spare", name)
	}
	f.Walk(func(q *config.Queue, path string) {
		each := func(setting string, amounts config.Quantities) {
			for _, name := range slices.Sorted(maps.Keys(amounts)) {
				visit("queue "+path, setting, name)
			}
		}
		eachOfBudget := func(b *config.Budget) {
			if b != nil {
				each("a budget", b.Hours)
			}
		}
		each("the max", q.Max)
		eachOfBudget(q.Budget)
		each("the guarantee", q.Guaranteed)
		for _, limit := range q.Limits {
			each("a limit", limit.MaxResources)
			eachOfBudget(limit.Budget)
		}
		if q.Template != nil {
			each("the template's max", q.Template.Max)
			each("the template's guarantee", q.Template.Guaranteed)
			eachOfBudget(q.Template.Budget)
		}
	})
}

// noteAbsentResources tells of settings on a resource that no node has, which are
// most likely spelt otherwise than the nodes' column. Each resource is noted once.
func (f *QueueFile) noteAbsentResources(names *resource.Names, largestNode resource.Vector) {
	noted := map[string]bool{}
	f.eachResource(func(place, setting, name string) {
		if id, known := names.Lookup(name); !noted[name] && (!known || largestNode.Get(id) == 0) {
			noted[name] = true
			f.note("config: %s: %s on %q has no effect: no node has that resource", place, setting, name)
		}
	})
}

// QueueFor returns the queue that a job asks for under a queue file. A log numbers its
// queues at best, so its jobs go to the only leaf if there is just one. A Slurm account
// does not say where it stands in the tree, so it means the one leaf of that name.
func (w *Workload) QueueFor(j *Job, f *QueueFile) string {
	var leaves []string
	switch {
	case w.format == sacctFormat:
		leaves = f.leaves[strings.TrimPrefix(j.Queue, "root.")]
	case w.format == swfFormat && len(f.leaves) == 1:
		for _, leaves = range f.leaves {
			break
		}
	}
	if len(leaves) == 1 {
		return leaves[0]
	}
	return j.Queue
}
