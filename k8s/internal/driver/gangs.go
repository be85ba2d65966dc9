package driver

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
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

func (s *gangs) podGroupOf(a *app) (*mirror.PodGroup, bool) {
	if feature := s.d.Mirror.PodGroups[a.gang.group.Kind]; feature != nil {
		return mirror.Get[*mirror.PodGroup](feature, a.key.namespace+"/"+a.gang.group.Name)
	}
	return nil, false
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
