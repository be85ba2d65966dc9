package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// progress is the state of a job from its arrival until it is over.
type progress struct {
	*workload.Job
	*Result
	index       int32 // among the workload's jobs
	application *application
	tasks       []task
	// tags and taskGroup are shared by all its asks.
	tags      []msg.Tag
	taskGroup string
	// unstarted counts the tasks that have never run, and left those that have yet to finish.
	unstarted, left int32
	open            bool
	wait
}

type task struct {
	job *progress
	// ask is the current one, if any. During a swap, placeholder is the one before.
	ask, placeholder *ask
	started          bool
	strikes
}

// ask is a request for a task or for its placeholder, and then the allocation.
type ask struct {
	msg.Ask
	task  *task
	node  string // empty while it waits
	since time.Duration
}

// jobList holds open jobs in order of submission. It sheds closed ones when it is full.
type jobList []*progress

func (l *jobList) add(p *progress) {
	if len(*l) == cap(*l) {
		*l = slices.DeleteFunc(*l, isClosed)
		*l = slices.Grow(*l, len(*l)) // so that the next pass is as far off as this one was long
	}
	*l = append(*l, p)
}

func (l jobList) open() []*progress { return slices.DeleteFunc(slices.Clone(l), isClosed) }

func isClosed(p *progress) bool { return !p.open }

// admit submits the jobs that are due. It enrols them all first, so that a gang knows its rows.
func (r *run) admit() {
	var due []*progress
	for ; r.next < len(r.Jobs) && r.Jobs[r.next].Submit <= r.now; r.next++ {
		j := r.Jobs[r.next]
		if r.openTasks += int(j.Count); r.openTasks > workload.MaxTasks {
			r.err = fmt.Errorf("with the job on line %d, more than %d tasks wait or run at once", j.Line, workload.MaxTasks)
			return
		}
		p := &progress{Job: j, Result: &r.outcome.Results[r.next], index: int32(r.next), unstarted: j.Count, left: j.Count}
		p.Start, p.tags, p.application = workload.Unknown, r.runtimeTags(j.Runtime), r.enrol(j)
		if j.Gang != workload.NoGang {
			p.taskGroup = "line-" + strconv.Itoa(int(j.Line))
		}
		due = append(due, p)
	}
	for _, p := range due {
		r.arrive(p)
	}
}

func (r *run) arrive(p *progress) {
	app := p.application
	p.open, p.tasks, r.lastChange = true, make([]task, p.Count), r.now
	for i := range p.tasks {
		p.tasks[i].job = p
	}
	r.arrived.add(p)
	r.looks.add(r.now, p)
	app.jobs.add(p)
	app.open++
	switch app.due--; {
	case app.style == workload.NoGang:
		if r.add(app, r.describe(app)) {
			r.requestAll(p, false)
		}
	case app.due == 0:
		r.gangs.gather(app)
	}
}

// mostSharedTags bounds the run times whose tag is kept. Most logs have a few dozen.
const mostSharedTags = 4096

func (r *run) runtimeTags(runtime time.Duration) []msg.Tag {
	tags := r.sharedTags[runtime]
	if tags == nil && runtime > 0 {
		if tags = []msg.Tag{{Key: msg.RuntimeTag, Value: runtime.String()}}; len(r.sharedTags) < mostSharedTags {
			r.sharedTags[runtime] = tags
		}
	}
	return tags
}

func (r *run) requestAll(p *progress, placeholders bool) {
	for i := range p.tasks {
		r.request(&p.tasks[i], placeholders)
	}
}

func (r *run) request(t *task, placeholder bool) {
	p, app := t.job, t.job.application
	r.serial++
	t.ask = &ask{task: t, Ask: msg.Ask{
		Partition: r.partition, App: app.id, Key: app.id + "/" + strconv.Itoa(r.serial),
		Size: p.Size, Tags: p.tags, Priority: p.Priority, Placeholder: placeholder, Preemptible: true, MayPreempt: true,
	}}
	if app.together() {
		t.ask.TaskGroup = p.taskGroup
	}
	r.asks[t.ask.Key] = t.ask
	r.apply(&t.ask.Ask)
}

// pendingKey names an ask of the job that waits, or is empty. Tasks are placed in order,
// so the last is nearly always one.
func (p *progress) pendingKey() string {
	for i := len(p.tasks) - 1; i >= 0; i-- {
		if a := p.tasks[i].ask; a != nil && a.node == "" {
			return a.Key
		}
	}
	return ""
}

// began starts the clock of a task that has its allocation.
func (r *run) began(t *task) {
	p := t.job
	if !t.started {
		t.started = true
		if p.unstarted--; p.unstarted == 0 {
			p.Start = r.now
		}
	}
	r.ends.add(r.now+min(p.Duration, r.horizon-r.now), t.ask)
}

// finish ends a task, unless the allocation that was to end now has been evicted.
func (r *run) finish(a *ask) {
	p := a.task.job
	if a.task.ask != a {
		return
	}
	if r.options.KeepNodes {
		p.Nodes = append(p.Nodes, a.node)
	}
	r.release(a, msg.Stopped, false)
	r.progressed()
	if p.left--; p.left == 0 {
		r.conclude(p)
	}
}

// release ends an ask in the books and then in the engine.
func (r *run) release(a *ask, why msg.Termination, lost bool) {
	r.forget(a, lost)
	r.apply(&msg.Release{Partition: a.Partition, App: a.App, Key: a.Key, Why: why})
}

// forget ends an ask in the books. If it ran, lost says that this was in vain.
func (r *run) forget(a *ask, lost bool) {
	delete(r.asks, a.Key)
	if a.task.ask == a {
		a.task.ask = nil
	} else {
		a.task.placeholder = nil
	}
	if a.node == "" {
		return
	}
	r.lastChange = r.now
	r.charge(a, lost)
	if !a.Placeholder {
		r.running--
	}
}

// drop withdraws all that a job has asked for.
func (r *run) drop(p *progress) {
	for i := range p.tasks {
		for _, a := range []*ask{p.tasks[i].ask, p.tasks[i].placeholder} {
			if a != nil {
				r.release(a, msg.Stopped, true)
			}
		}
	}
}

// conclude closes a job, and with the last open job its application.
func (r *run) conclude(p *progress) {
	app := p.application
	r.endWait(p)
	p.open, p.tasks = false, nil
	p.Placed, p.End = cmp.Or(app.placed, workload.FullPath(app.queue)), r.now
	slices.Sort(p.Nodes)
	p.Nodes = slices.Compact(p.Nodes)
	r.openTasks -= int(p.Count)
	r.over++
	if app.open--; app.open == 0 {
		r.retire(app)
	}
}

// fail ends a job that is never going to complete.
func (r *run) fail(p *progress, reason msg.Reason) {
	if p.open {
		p.Failure = &reason
		r.drop(p)
		r.conclude(p)
	}
}

func (r *run) giveUp(app *application, reason msg.Reason) {
	app.disband()
	for _, p := range app.jobs.open() {
		r.fail(p, reason)
	}
}

// failWithGang fails a job, and the rest of its gang if it is part of one.
func (r *run) failWithGang(p *progress, reason msg.Reason) {
	if p.application.together() {
		r.giveUp(p.application, reason)
	}
	r.fail(p, reason)
}

// outlivedPrefix begins the engine's message to work that it evicts for running longer
// than its run time or its queue's runtime.max. The protocol has no other sign of that.
const outlivedPrefix = "Preempted for outliving"

// evict confirms a release that the engine started, and asks for the room again, unless
// the task ran out of time: it would only do so again.
func (r *run) evict(a *ask, why msg.Termination, message string) {
	if r.asks[a.Key] != a {
		return // it went with the rest of its gang
	}
	t := a.task
	app := t.job.application
	r.release(a, why, true)
	if why == msg.Preempted {
		t.job.Preemptions++
	}
	if (why == msg.Preempted || why == msg.Stopped) && !a.Placeholder {
		t.job.Evictions++
	}
	switch {
	case why == msg.Replaced:
	case strings.HasPrefix(message, outlivedPrefix):
		r.failWithGang(t.job, msg.Reason{Blocker: Outlived, Text: message})
	case app.together():
		r.gangs.scatter(app)
		r.retry(t.job, &app.strikes, func() { r.gangs.gather(app) })
	case !a.Placeholder:
		r.retry(t.job, &t.strikes, func() {
			if r.add(app, r.describe(app)) {
				r.request(t, false)
			}
		})
	}
}
