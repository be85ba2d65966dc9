package driver

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/plugins"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

// task is a pod, or a seat: the place of a gang's member that does not exist yet.
type task struct {
	pod *workload.Pod
	// app is nil for another scheduler's pod, and for a stand-in.
	app *app
	// ask is what the engine has of it, or nil.
	ask *msg.Ask
	// class is set while the ask is pending, and holds for the judge's epoch.
	class *class
	epoch uint32
	// node is where it is bound, or is being bound by binding.
	node    *node
	binding *writer.Binding
	// wait is set only for a task that has had to wait.
	wait *wait
	// since is when it began to wait, in Unix nanoseconds.
	since               int64
	nodeIndex, appIndex int32
	// dismissal is why the engine has told it to stop, or Stopped if it has not.
	dismissal msg.Termination

	absent, touched, gone bool
}

func (t *task) key() string { return string(t.pod.UID) }

// isStandIn also finds the placeholders that Apache's shim has left without a node.
func (t *task) isStandIn() bool { return t.pod.Placeholder && !t.absent && t.pod.Node == "" }

func byAge(a, b *task) int {
	return cmp.Or(cmp.Compare(a.since, b.since), strings.Compare(a.pod.Name, b.pod.Name))
}

// tasks keeps the engine's asks in line with the pods.
type tasks struct {
	d      *Driver
	byUID  map[types.UID]*task
	byName map[types.NamespacedName]*task
	// touched may have to be submitted.
	touched []*task
	// These are held back until their claims, or the configuration, change.
	awaitingClaims, rejected map[*task]struct{}
	// live is false for the first batch, whose pods were there before this scheduler led.
	live bool
}

func (s *tasks) update(changes []mirror.PodChange) {
	if !s.live {
		slices.SortFunc(changes, func(a, b mirror.PodChange) int {
			return cmp.Or(cmp.Compare(a.Pod.Created, b.Pod.Created), strings.Compare(a.Pod.Name, b.Pod.Name))
		})
	}
	now := time.Now().UnixNano()
	for i, change := range changes {
		switch t, pod := s.byUID[change.Pod.UID], change.Pod; {
		case t == nil && change.Gone:
		case t == nil && s.live:
			s.add(&task{pod: pod, since: now + int64(i)})
		case t == nil:
			s.add(&task{pod: pod, since: pod.Created * int64(time.Second)})
		case change.Gone:
			s.remove(t)
		default:
			s.change(t, pod)
		}
	}
	s.live = true
}

func (s *tasks) add(t *task) {
	s.byUID[t.pod.UID], s.byName[types.NamespacedName{Namespace: t.pod.Namespace, Name: t.pod.Name}] = t, t
	s.enlist(t)
}

func (s *tasks) enlist(t *task) {
	if t.pod.Ours && !t.isStandIn() {
		s.d.apps.join(t)
	}
	if t.pod.Node != "" && !t.pod.Succeeded {
		s.occupy(t, s.d.nodes.named(t.pod.Node))
	}
	s.touch(t)
}

func (s *tasks) remove(t *task) {
	t.gone = true
	s.delist(t)
	delete(s.byUID, t.pod.UID)
	if name := (types.NamespacedName{Namespace: t.pod.Namespace, Name: t.pod.Name}); s.byName[name] == t {
		delete(s.byName, name)
	}
	s.d.reporter.forget(t)
}

func (s *tasks) delist(t *task) {
	s.vacate(t)
	s.withdraw(t)
	delete(s.awaitingClaims, t)
	delete(s.rejected, t)
	if t.app != nil {
		s.d.apps.leave(t)
	}
}

func (s *tasks) change(t *task, pod *workload.Pod) {
	d, old, n := s.d, t.pod, t.node
	if n == nil || pod.Succeeded || pod.Node != "" && pod.Node != n.name {
		// It waits and was edited, someone else has bound it, or it has ended.
		s.delist(t)
		d.reporter.forget(t)
		t.pod = pod
		s.enlist(t)
		return
	}
	if pod.Node != "" && t.binding != nil {
		t.binding = nil
		d.placer.evict(t)
		d.reporter.forget(t)
	}
	if plugins.LooksAlike(old, pod) {
		t.pod = pod
		return
	}
	// A placed pod stays in its application, whatever its labels come to say.
	d.gangs.count(t, -1)
	d.nodes.leave(t)
	t.pod = pod
	d.nodes.enter(t, n)
	d.gangs.count(t, 1)
	d.classes.podLeft(old, n.name)
	d.classes.podCame(pod)
	if t.ask != nil && (!old.Size.Vector.Equal(pod.Size.Vector) || pod.Size.Names != nil) {
		resized := *t.ask
		resized.Node, resized.Size = n.name, pod.Size.Vector
		d.manager.Apply(loop.Item{Input: &resized, Names: pod.Size.Names})
	}
	s.noteStopping(t)
}

func (s *tasks) noteStopping(t *task) {
	if t.pod.Terminating && t.ask != nil && t.app != nil && t.dismissal == msg.Stopped {
		s.d.apply(&msg.Stopping{App: t.app.id, Key: t.key()})
	}
}

func (s *tasks) occupy(t *task, n *node) {
	s.d.nodes.enter(t, n)
	s.d.gangs.count(t, 1)
	s.d.classes.podCame(t.pod)
}

func (s *tasks) vacate(t *task) {
	n := t.node
	if n == nil {
		return
	}
	if t.binding != nil {
		t.binding.Abandon()
		if t.binding.Claims != nil { // they are given up in the background
			s.d.after(claimEcho, func() { s.d.claimChanged(types.NamespacedName{}) })
		}
		t.binding = nil
	}
	s.d.gangs.count(t, -1)
	s.d.nodes.leave(t)
	s.d.nodes.dropIfUnused(n)
	s.d.classes.podLeft(t.pod, n.name)
}

// withdraw takes a task's ask from the engine.
func (s *tasks) withdraw(t *task) {
	if ask := t.ask; ask != nil {
		why := t.dismissal
		s.dropAsk(t)
		s.d.apply(&msg.Release{App: ask.App, Key: ask.Key, Why: why})
	}
}

// dropAsk is for an ask that the engine has dropped.
func (s *tasks) dropAsk(t *task) {
	t.ask, t.dismissal = nil, msg.Stopped
	s.d.classes.leave(t)
	s.d.reporter.unasked(t)
}

// restart makes a task that is not bound wait afresh.
func (s *tasks) restart(t *task) {
	s.vacate(t)
	s.withdraw(t)
	s.touch(t)
}

func (s *tasks) touch(t *task) {
	if !t.touched {
		t.touched, s.touched = true, append(s.touched, t)
		s.d.wake()
	}
}

func (s *tasks) submitTouched() {
	touched := s.touched
	s.touched = nil
	for _, t := range touched {
		t.touched = false
		switch {
		case t.gone || t.ask != nil:
		case t.isStandIn():
			s.d.reporter.adoptStandIn(t)
		case t.app != nil && t.app.gang != nil:
			s.d.gangs.consider(t)
		case t.node != nil:
			s.submitPlaced(t)
		case s.isReady(t):
			s.submit(t, false)
		}
	}
}

// isReady reports whether a task without a node could be given to the engine. If not, it
// holds it back with the reason.
func (s *tasks) isReady(t *task) bool {
	pod, hold := t.pod, s.d.reporter.hold
	delete(s.awaitingClaims, t)
	switch w := t.wait; {
	case pod.Succeeded || w != nil && w.failed:
	case pod.Gated:
		hold(t, "", "it has scheduling gates; it starts when they are removed")
	case pod.Fault != "":
		hold(t, writer.Rejected, "The pod is rejected: "+pod.Fault)
	case w != nil && w.rejection != "":
		hold(t, writer.Rejected, "The pod is rejected: "+w.rejection)
	case w != nil && w.backingOff:
		hold(t, v1.PodReasonSchedulerError, w.failure)
	case !pod.HasClaims():
		return true
	default:
		obstacle := s.d.Judge.Admit(pod)
		if obstacle == "" {
			return true
		}
		s.awaitingClaims[t] = struct{}{}
		hold(t, writer.Skipped, obstacle)
	}
	return false
}

// submit asks for a node, as one of a gang's placeholders or not.
func (s *tasks) submit(t *task, placeholder bool) {
	if reason, obstacle := s.d.apps.open(t.app); obstacle != "" {
		s.d.reporter.hold(t, reason, obstacle)
		return
	}
	ask := s.newAsk(t)
	ask.Placeholder, ask.Created, ask.Class = placeholder, t.since, &s.d.classes.join(t).Class
	ask.Originator = ask.Originator && !placeholder
	s.d.reporter.release(t)
	s.send(t, ask)
}

// submitPlaced reports a task that has a node.
func (s *tasks) submitPlaced(t *task) {
	if t.node.object == nil {
		return
	}
	if t.app != nil {
		if _, obstacle := s.d.apps.open(t.app); obstacle != "" {
			return
		}
	}
	ask := s.newAsk(t)
	ask.Node, ask.Created = t.node.name, t.pod.Bound*int64(time.Second)
	ask.Placeholder = t.pod.Placeholder && ask.TaskGroup != ""
	s.send(t, ask)
	s.noteStopping(t)
}

func (s *tasks) send(t *task, ask *msg.Ask) {
	t.ask = ask
	s.d.manager.Apply(loop.Item{Input: ask, Names: t.pod.Size.Names})
}

func (s *tasks) newAsk(t *task) *msg.Ask {
	pod, spec := t.pod, &t.pod.Trimmed.Spec
	ask := &msg.Ask{Key: t.key(), Size: pod.Size.Vector, RequiredNode: pod.RequiredNode}
	if spec.Priority != nil {
		ask.Priority = *spec.Priority
	}
	name := msg.Tag{Key: "kubernetes.io/meta/podName", Value: pod.Name}
	if t.app == nil {
		ask.Foreign, ask.Static, ask.Tags = true, pod.IsStatic(), slices.Concat(pod.Tags, []msg.Tag{name})
		return ask
	}
	own := []msg.Tag{name, {Key: workload.RuntimeKey, Value: runtimeOf(t)}}
	if own[1].Value == "" {
		own = own[:1]
	}
	ask.App, ask.Tags, ask.Originator = t.app.id, slices.Concat(pod.Tags, own), t.app.origin == t
	ask.TaskGroup = t.app.gang.taskGroupOf(pod)
	ask.Preemptible, ask.MayPreempt = s.isPreemptible(pod), spec.PreemptionPolicy == nil || *spec.PreemptionPolicy != v1.PreemptNever
	return ask
}

func runtimeOf(t *task) string {
	if t.pod.Runtime != "" {
		return t.pod.Runtime
	}
	if g := t.app.gang; g != nil {
		if group := g.declared.Find(t.pod.Task); group != nil && group.Runtime != "" {
			return group.Runtime
		}
	}
	if deadline := t.pod.Trimmed.Spec.ActiveDeadlineSeconds; deadline != nil && (t.wait == nil || !t.wait.ignoresDeadline) {
		return strconv.FormatInt(*deadline, 10) + "s"
	}
	return ""
}

func (s *tasks) isPreemptible(pod *workload.Pod) bool {
	allowed := pod.AllowPreemption
	if name := pod.Trimmed.Spec.PriorityClassName; allowed != "true" && allowed != "false" && name != "" {
		if class, found := mirror.Get[*schedulingv1.PriorityClass](s.d.Mirror.PriorityClasses, name); found {
			allowed = class.Annotations[workload.AllowPreemptionKey]
		}
	}
	return allowed != "false"
}

// reject follows the engine's refusal of an ask.
func (s *tasks) reject(t *task, reason string) {
	s.dropAsk(t)
	s.rejected[t] = struct{}{}
	if t.node != nil {
		return
	}
	// A deadline is only an upper bound, so one above the queue's runtime.max is no fault.
	w, declared := t.waiting(), runtimeOf(t)
	if w.ignoresDeadline = true; runtimeOf(t) == declared {
		w.rejection = reason
	}
	s.touch(t)
}

func (s *tasks) retryRejected() {
	for t := range s.rejected {
		if t.wait != nil {
			t.wait.rejection = ""
		}
		s.touch(t)
	}
	clear(s.rejected)
}
