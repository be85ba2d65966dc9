package driver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

const (
	// groupMembers is the engine's task group for the members of a workload.Group.
	groupMembers = "members"
	// A workload.Group waits for as long as it takes.
	noTimeout = 20 * 365 * 24 * time.Hour
	// timeoutMessage is what the engine, and YuniKorn's pods, call the failure of a Hard gang.
	timeoutMessage = "ResourceReservationTimeout"
)

// gang is an application whose first pods start together.
//
// The engine places a gang as placeholders, and none of them is a pod of its own. A member
// that exists is its own placeholder, and is bound where that is placed. One that does not
// has a seat: a task with no pod behind it, which keeps its room until the member comes.
type gang struct {
	// It has one of these.
	declared *workload.TaskGroups
	group    workload.Group

	// started says that further pods need no gang: it has been placed, or is waived.
	started bool
	// waived says that it has timed out, and its pods go on singly.
	waived bool
	// running counts the pods that are placed and not ending, and succeeded those that are done.
	running, succeeded int
	// open counts, by task group, the seats that have a node.
	open map[string]int
	// asked is how many placeholders the latest review wants.
	asked int
	// timeout is shorter than declared for a gang that started under an earlier leader.
	timeout time.Duration
	expiry  *time.Timer

	// told is the latest status of its PodGroup.
	told mirror.PodGroupStatus

	seatsMade      int
	due, statusDue bool
}

// taskGroupOf returns the engine's task group for a pod. g may be nil.
func (g *gang) taskGroupOf(pod *workload.Pod) string {
	switch {
	case g == nil:
		return ""
	case g.declared == nil:
		return groupMembers
	}
	return pod.Task
}

// needs is what must be there for a gang to start: so many members in all, and of some tasks.
type needs struct {
	total  int
	byTask map[string]int
}

// take counts a member if it is needed, and reports whether it was. Unless any task will do,
// only one of a task that is short is needed.
func (n *needs) take(task string, anyTask bool) bool {
	if n.byTask[task] <= 0 && (!anyTask || n.total <= 0) {
		return false
	}
	n.byTask[task]--
	n.total--
	return true
}

func (n *needs) missing() int {
	byTask := 0
	for _, count := range n.byTask {
		byTask += max(0, count)
	}
	return max(n.total, byTask)
}

type gangs struct {
	d *Driver
	// due have changed since their last review.
	due []*app
}

func (s *gangs) join(t *task) {
	a, pod := t.app, t.pod
	if a.gang == nil && (pod.TaskGroups != nil || pod.Group != workload.Group{}) && pod.Fault == "" {
		a.gang = &gang{declared: pod.TaskGroups, group: pod.Group, open: map[string]int{}}
		for _, earlier := range a.tasks {
			s.countMember(earlier, 1)
		}
	}
	if a.gang != nil && pod.Succeeded {
		a.gang.succeeded++
		s.d.reporter.noteGroup(a)
	}
}

func (s *gangs) leave(t *task) {
	if g := t.app.gang; g != nil {
		if t.pod.Succeeded {
			g.succeeded--
		}
		if !g.started || g.running == 0 {
			s.schedule(t.app)
		}
	}
}

// count follows a task's coming to a node, or precedes its leaving.
func (s *gangs) count(t *task, delta int) {
	if t.app != nil {
		t.app.placed += delta
		s.countMember(t, delta)
	}
}

func (s *gangs) countMember(t *task, delta int) {
	switch g := t.app.gang; {
	case g == nil || t.node == nil:
	case t.pod.Placeholder:
		g.open[t.pod.Task] += delta
	case !t.pod.Terminating:
		if g.running += delta; g.running == 0 {
			s.schedule(t.app)
		}
		s.d.reporter.noteGroup(t.app)
	}
}

func (s *gangs) schedule(a *app) {
	if !a.gang.due {
		a.gang.due, s.due = true, append(s.due, a)
		s.d.wake()
	}
}

// consider takes a gang's task that the engine does not have.
func (s *gangs) consider(t *task) {
	switch g, tasks := t.app.gang, &s.d.tasks; {
	case !g.started:
		s.schedule(t.app)
	case t.absent:
		tasks.remove(t)
	case t.node != nil:
		tasks.submitPlaced(t)
	case tasks.isReady(t):
		tasks.submit(t, false)
	}
}

func (s *gangs) reviewDue() {
	due := s.due
	s.due = nil
	for _, a := range due {
		if g := a.gang; g != nil {
			s.review(a)
			g.due = false
		}
	}
}

// roll sorts the tasks of a gang, each kind oldest first.
type roll struct {
	// placed have a node, or have succeeded. ready could be given one. seats have none yet.
	placed, ready, seats []*task
	// like has a sound pod of each task that has one, and under "" of any.
	like map[string]*workload.Pod
}

func (s *gangs) callRoll(a *app) roll {
	r := roll{like: map[string]*workload.Pod{}}
	for _, t := range slices.SortedFunc(slices.Values(a.tasks), byAge) {
		switch {
		case t.node != nil || t.pod.Succeeded:
			r.placed = append(r.placed, t)
		case t.absent:
			r.seats = append(r.seats, t)
		case t.ask != nil || s.d.tasks.isReady(t):
			r.ready = append(r.ready, t)
		}
		if pod := t.pod; !pod.Placeholder && pod.Fault == "" && !pod.Gated && !pod.Terminating && !pod.Succeeded && (t.wait == nil || !t.wait.failed) {
			r.like[pod.Task], r.like[""] = cmp.Or(r.like[pod.Task], pod), cmp.Or(r.like[""], pod)
		}
	}
	return r
}

// review decides which of a gang's tasks the engine gets, and as what. It costs a pass over
// them, and is not needed while a gang runs.
func (s *gangs) review(a *app) {
	g, tasks, r := a.gang, &s.d.tasks, s.callRoll(a)
	if r.like[""] == nil { // nothing is left that seats could be for
		g.started, g.waived = false, false
		s.dropSeats(a)
		r = s.callRoll(a)
	}
	// A gang that has lost all its members starts as a gang again.
	if g.started = g.waived || g.started && g.running > 0; g.started {
		return
	}
	n, obstacle := s.needsOf(a, r.like[""])
	for _, t := range r.placed {
		if !t.pod.Terminating {
			n.take(t.pod.Task, true)
		}
	}
	chosen := map[*task]bool{}
	for _, anyTask := range []bool{false, true} {
		for _, t := range r.ready {
			chosen[t] = chosen[t] || obstacle == "" && n.take(t.pod.Task, anyTask)
		}
	}
	maps.DeleteFunc(chosen, func(_ *task, is bool) bool { return !is })
	if missing := n.missing(); obstacle == "" && missing > 0 && g.declared == nil && g.running == 0 {
		obstacle = fmt.Sprintf("its group %s needs %d more pods that can be scheduled; they start together", g.group.Name, missing)
		clear(chosen)
	}
	var seats, spare []*task
	if spare = r.seats; obstacle == "" && r.like[""] != nil {
		seats, spare = s.seatsFor(a, r, n)
	}
	g.asked = len(chosen) + len(seats)
	g.started = g.asked == 0 && obstacle == "" && r.like[""] != nil

	for _, t := range r.placed {
		if t.ask == nil && t.node != nil {
			tasks.submitPlaced(t)
		}
	}
	for _, t := range slices.Concat(r.ready, seats) {
		wanted := chosen[t] || t.absent
		if t.ask != nil && (t.ask.Placeholder != wanted || !wanted && !g.started) {
			tasks.withdraw(t)
		}
		if !wanted && !g.started {
			s.d.reporter.hold(t, writer.Skipped, cmp.Or(obstacle, "it is not one of the members that its gang needs to start, and waits until those have"))
		} else if t.ask == nil && (!t.absent || tasks.isReady(t)) {
			tasks.submit(t, wanted)
		}
	}
	for _, t := range spare { // last, so that the engine's timeout runs on
		tasks.remove(t)
	}
	// No part of a gang may start while the engine has refused another.
	if i := slices.IndexFunc(a.tasks, func(t *task) bool { return t.absent && t.wait != nil && t.wait.rejection != "" }); i >= 0 {
		s.holdAll(a, "Its gang is rejected: task group "+a.tasks[i].pod.Task+": "+a.tasks[i].wait.rejection)
	}
}

func (s *gangs) holdAll(a *app, why string) {
	for _, t := range a.tasks {
		if t.node == nil && !t.pod.Succeeded {
			s.d.tasks.withdraw(t)
			s.d.reporter.hold(t, writer.Rejected, why)
		}
	}
}

func (s *gangs) needsOf(a *app, like *workload.Pod) (n needs, obstacle string) {
	g := a.gang
	n.byTask = map[string]int{}
	switch group, found := s.podGroupOf(a); {
	case like == nil:
	case g.declared != nil:
		for _, declared := range g.declared.Groups {
			n.byTask[declared.Name] = declared.MinMember
		}
	case g.group.Kind == workload.KueueGroup:
		n.total = like.GroupSize
	case found:
		maps.Copy(n.byTask, group.Spec.MinTaskMember)
		n.total, obstacle = group.Spec.MinMember, group.Fault
	case s.d.Mirror.PodGroups[g.group.Kind].On():
		obstacle = "its PodGroup " + g.group.Name + " does not exist"
	default:
		s.d.Writer.Event(writer.Reference(like), v1.EventTypeWarning, "PodGroupIgnored", "The pods of PodGroup "+g.group.Name+
			" are scheduled one by one, since the scheduler cannot list "+mirror.PodGroupResources[g.group.Kind].GroupResource().String())
	}
	return n, obstacle
}

func (s *gangs) podGroupOf(a *app) (*mirror.PodGroup, bool) {
	if feature := s.d.Mirror.PodGroups[a.gang.group.Kind]; feature != nil {
		return mirror.Get[*mirror.PodGroup](feature, a.key.namespace+"/"+a.gang.group.Name)
	}
	return nil, false
}

// seatsFor returns a seat for each member that is still needed, and the seats that are left over.
func (s *gangs) seatsFor(a *app, r roll, n needs) (seats, spare []*task) {
	g := a.gang
	wanted := s.promised(a, r)
	if g.declared != nil {
		wanted = slices.Clone(g.declared.Groups)
		for i := range wanted {
			wanted[i].MinMember = n.byTask[wanted[i].Name]
		}
	}
	if g.timeout = s.timeoutOf(a); g.running > 0 {
		s.limitToKept(g, r, wanted)
	}
	spare = r.seats
	for i := range wanted {
		group, count := &wanted[i], wanted[i].MinMember
		spare = slices.DeleteFunc(spare, func(t *task) bool {
			keep := t.pod.Task == group.Name && count > 0
			if keep {
				seats, count = append(seats, t), count-1
			}
			return keep
		})
		if count <= 0 {
			continue
		}
		for absent := workload.Absent(group, cmp.Or(r.like[group.Name], r.like[""])); count > 0; count-- {
			g.seatsMade++
			pod := absent
			pod.UID = types.UID("seat/" + a.id + "/" + strconv.Itoa(g.seatsMade))
			pod.Name = string(pod.UID)
			t := &task{pod: &pod, since: cmp.Or(a.origin, a.tasks[0]).since, absent: true}
			s.d.tasks.byUID[pod.UID] = t
			s.d.apps.enrol(a, t)
			seats = append(seats, t)
		}
	}
	return seats, spare
}

// promised turns what a PodGroup's minResources has beyond its pods into members like the first.
// That is how Spark's operator asks for executors.
func (s *gangs) promised(a *app, r roll) []workload.TaskGroup {
	group, found := s.podGroupOf(a)
	if !found || len(group.Spec.MinResources) == 0 || a.gang.succeeded > 0 {
		return nil
	}
	var pods []*workload.Pod
	for _, t := range slices.Concat(r.placed, r.ready) {
		pods = append(pods, t.pod)
	}
	return []workload.TaskGroup{workload.Remainder(group.Spec.MinResources, pods, r.like[""])}
}

func (s *gangs) timeoutOf(a *app) time.Duration {
	if group, found := s.podGroupOf(a); found {
		return group.Timeout()
	} else if a.gang.declared != nil {
		return a.gang.declared.Timeout
	}
	return workload.DefaultGangTimeout
}

// limitToKept is for a gang that has started under an earlier leader. It gets only the seats
// that it had then, for what is left of their time. Its members' bindings tell which.
func (s *gangs) limitToKept(g *gang, r roll, wanted []workload.TaskGroup) {
	var began int64
	kept := map[string]int{}
	for _, t := range r.placed {
		if pod := t.pod; pod.OpenSeats >= 0 {
			began = min(cmp.Or(began, pod.Bound), pod.Bound)
			if seats, known := kept[pod.Task]; !known || int(pod.OpenSeats) < seats {
				kept[pod.Task] = int(pod.OpenSeats)
			}
		}
	}
	left := g.timeout - time.Since(time.Unix(began, 0))
	for i := range wanted {
		if seats, known := kept[wanted[i].Name]; left <= 0 {
			wanted[i].MinMember = 0
		} else if known {
			wanted[i].MinMember = min(wanted[i].MinMember, seats)
		}
	}
	if left > 0 {
		g.timeout = left
	}
}

// declare completes the application of a gang.
func (s *gangs) declare(a *app, in *msg.AddApp) {
	g := a.gang
	if in.GangTimeout = noTimeout; g.declared != nil {
		in.GangTimeout, in.HardGang = cmp.Or(g.timeout, g.declared.Timeout), g.declared.Hard
	}
	// Members are counted, not measured: each has its own size, whatever its task group says.
	if !g.started && g.asked > 0 {
		in.Gang = resource.Vector{{ID: resource.Pods, Amount: int64(a.placed + g.asked)}}
	}
	if group, found := s.podGroupOf(a); found && in.Queue == "" && group.Spec.Queue != "default" { // Volcano fills that in
		in.Queue = group.Spec.Queue
	}
}

// placed follows the placement of any of a gang's placeholders.
func (s *gangs) placed(t *task) {
	a, g, tasks := t.app, t.app.gang, &s.d.tasks
	if placeholder := t.ask; !t.absent {
		s.d.later(func() {
			if t.ask == placeholder && t.dismissal == msg.Stopped {
				tasks.withdraw(t)
				tasks.submitPlaced(t)
			}
		})
	}
	if g.asked--; g.asked > 0 {
		return
	}
	g.started = true
	for _, other := range a.tasks {
		if other.ask == nil {
			tasks.touch(other)
		}
	}
	if g.expiry != nil {
		g.expiry.Stop()
	}
	g.expiry = s.d.after(g.timeout, func() {
		if a.gang == g && g.started {
			s.dropSeats(a)
		}
	})
}

// dropSeats also deletes the placeholder pods that were adopted.
func (s *gangs) dropSeats(a *app) {
	for _, t := range slices.Clone(a.tasks) {
		if t.absent {
			s.d.tasks.remove(t)
		} else if t.pod.Placeholder && !t.pod.Terminating {
			s.d.Writer.Delete(t.pod)
		}
	}
}

// timedOut follows the engine's verdict on a gang that could not start in time.
func (s *gangs) timedOut(a *app, hard bool) {
	if a.gang.waived {
		return
	}
	a.gang.waived, a.gang.started = !hard, !hard
	for _, t := range a.tasks {
		if hard && t.node == nil && !t.absent {
			t.waiting().failed = true
			s.d.Writer.Fail(t.pod, timeoutMessage, "Its gang could not start within its timeout, and its gangSchedulingStyle is Hard")
		}
		s.d.tasks.touch(t)
	}
}

func (s *gangs) podGroupChanged(old, now *mirror.PodGroup) {
	group, used := cmp.Or(now, old), false
	for a := range s.d.apps.byNamespace[group.Namespace] {
		if a.gang != nil && a.key.group == (workload.Group{Kind: group.Kind, Name: group.Name}) {
			if used = true; old != nil && now != nil && old.Spec.Queue != now.Spec.Queue {
				s.d.apps.retry(a)
			}
			if !a.gang.started {
				s.schedule(a)
			}
			s.d.reporter.noteGroup(a)
		}
	}
	if !used && now != nil && now.Kind == workload.VolcanoGroup && (now.Status.Phase == "" || now.Status.Phase == "Pending") {
		s.d.Writer.SetPodGroupStatus(now, mirror.PodGroupStatus{Phase: waitingPhases[now.Kind]})
	}
}
