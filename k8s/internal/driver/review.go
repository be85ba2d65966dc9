package driver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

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
