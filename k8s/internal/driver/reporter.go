package driver

import (
	"cmp"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/plugins"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

// wait is what is known about why a task has no node.
type wait struct {
	// held is set while the driver keeps it from the engine.
	held writer.Status
	// These are the engine's word on its ask.
	text, nominated string
	needsNodes      bool
	// rejection is why the engine has refused its ask.
	rejection       string
	ignoresDeadline bool
	// failed says that its gang has timed out, and the pod is being failed.
	failed bool

	// failure is why its last bind failed, and failures counts those that cost it its room.
	failure    string
	failures   int
	backingOff bool
	shunned    *node

	// eviction is what a dismissed pod is told once it is bound, and preemptor whom it goes for.
	eviction  string
	preemptor *workload.Pod

	// reclassing is the ask that is being moved to another class.
	reclassing *msg.Ask
	rehearsed  *plugins.Claims

	// standIn is the pod that shows a seat to autoscalers. It is nil while that is on its way.
	standIn      *task
	wantsStandIn bool

	told  writer.Status
	noted bool
}

func (t *task) waiting() *wait {
	if t.wait == nil {
		t.wait = &wait{}
	}
	return t.wait
}

// heldBack returns what keeps a task waiting that the engine does not know, or "".
func (t *task) heldBack() string {
	switch w := t.wait; {
	case w == nil:
		return ""
	case w.held.Message == "" && (t.binding != nil || w.shunned != nil):
		return w.failure
	default:
		return w.held.Message
	}
}

// unbound returns why a task that the engine takes to be running has no node yet, or "".
func (t *task) unbound() string {
	switch b := t.binding; {
	case b == nil:
		return ""
	case b.Claims != nil:
		return "it is placed on node `" + b.Node + "`, and is bound there when its volumes and devices are ready"
	default:
		return "it is being bound to node `" + b.Node + "`"
	}
}

// waitingPhases are those of a PodGroup that has yet to start. Volcano creates a job's pods
// only once its group is past Pending.
var waitingPhases = map[workload.GroupKind]string{workload.PluginsGroup: "Scheduling", workload.VolcanoGroup: "Inqueue"}

var finishedPhases = map[workload.GroupKind]string{workload.PluginsGroup: "Finished", workload.VolcanoGroup: "Completed"}

// reporter tells the cluster why pods wait, and how PodGroups fare.
type reporter struct {
	d      *Driver
	noted  []*task
	groups []*app
}

func (r *reporter) note(t *task) {
	if w := t.waiting(); !w.noted {
		w.noted, r.noted = true, append(r.noted, t)
		r.d.wake()
	}
}

// hold records why the driver keeps a task from the engine. With no reason, its condition is not ours to write.
func (r *reporter) hold(t *task, reason, message string) {
	t.waiting().held = writer.Status{Reason: reason, Message: message}
	r.note(t)
}

// release undoes hold.
func (r *reporter) release(t *task) {
	if t.wait != nil {
		t.wait.held = writer.Status{}
	}
}

func (r *reporter) waits(t *task, blocker msg.Blocker, text string) {
	w := t.waiting()
	if w.text = text; blocker != msg.AwaitsVictims {
		w.nominated = ""
	}
	r.note(t)
	if blocker == msg.Predicates && t.pod.Devices {
		var candidates []*v1.Node
		for _, n := range r.d.nodes.byName {
			if r.d.classes.excludes(t.class.rules, n) == "" {
				candidates = append(candidates, n.object)
			}
		}
		r.d.Judge.FreeStuckClaim(t.pod, candidates)
	}
}

// unasked follows the end of a task's ask.
func (r *reporter) unasked(t *task) {
	if w := t.wait; w != nil {
		w.text, w.nominated, w.needsNodes = "", "", false
		r.dropStandIn(w)
	}
}

func (r *reporter) placed(t *task) {
	if r.unasked(t); t.wait != nil && t.wait.failure == "" {
		r.forget(t)
	}
}

// forget follows the end of a task's wait.
func (r *reporter) forget(t *task) {
	if w := t.wait; w != nil {
		if t.wait = nil; w.told != (writer.Status{}) {
			r.d.Writer.Unexplain(t.pod)
		}
		r.dropStandIn(w)
	}
	// Someone else has deleted a stand-in that may still be needed.
	if seat := r.d.tasks.byUID[types.UID(t.pod.Seat)]; t.gone && seat != nil && seat.wait != nil && seat.wait.standIn == t {
		seat.wait.standIn, seat.wait.wantsStandIn = nil, false
		r.note(seat)
	}
}

func (r *reporter) dropStandIn(w *wait) {
	if w.standIn != nil {
		r.d.Writer.Delete(w.standIn.pod)
	}
	w.standIn, w.wantsStandIn = nil, false
}

// adoptStandIn deletes a placeholder pod without a node, unless a seat is waiting for it.
func (r *reporter) adoptStandIn(t *task) {
	seat := r.d.tasks.byUID[types.UID(t.pod.Seat)]
	if seat == nil || seat.wait == nil || !seat.wait.wantsStandIn || cmp.Or(seat.wait.standIn, t) != t {
		r.d.Writer.Delete(t.pod)
		return
	}
	seat.wait.standIn, seat.wait.told = t, writer.Status{}
	r.note(seat)
}

// likeness is the same for asks that most likely wait for the same reason.
type likeness struct {
	app   *app
	class *class
	spec  *workload.Spec
}

func (r *reporter) flush() {
	var texts map[likeness]string
	for _, t := range r.noted {
		w := t.wait
		if w == nil || !w.noted {
			continue
		}
		// The engine rations its explanations, but an autoscaler must not wait for them.
		if w.noted = false; w.text == "" && t.class != nil && (w.needsNodes || w.nominated != "") {
			like := likeness{t.app, t.class, t.pod.Spec}
			if w.text = texts[like]; w.text == "" || w.nominated != "" {
				reason, _ := r.d.manager.Why(t.app.id, t.key())
				w.text, _, _ = strings.Cut(reason.Text, "; its earliest expected start") // which moves
			}
			if texts == nil {
				texts = map[likeness]string{}
			}
			if w.nominated == "" {
				texts[like] = w.text
			}
		}
		r.tell(t)
	}
	r.noted = nil
	for _, a := range r.groups {
		r.tellGroup(a)
	}
	r.groups = nil
}

func (r *reporter) tell(t *task) {
	w, pod := t.wait, t.pod
	status := writer.Status{Reason: writer.Skipped, Message: w.text, NominatedNode: w.nominated}
	switch {
	case w.held.Message != "":
		status = w.held
	case t.heldBack() != "":
		status = writer.Status{Reason: v1.PodReasonSchedulerError, Message: w.failure}
	case w.needsNodes && w.nominated == "":
		status.Reason = v1.PodReasonUnschedulable
	}
	if t.absent {
		if pod = r.standInFor(t, status.Reason == v1.PodReasonUnschedulable); pod == nil {
			return
		}
	}
	if status.Reason != "" && status.Message != "" && status != w.told {
		w.told = status
		r.d.Writer.Explain(pod, status)
	}
}

// standInFor makes sure that a seat has a stand-in just while it is needed, and returns it once it exists.
func (r *reporter) standInFor(seat *task, needed bool) *workload.Pod {
	w, a := seat.wait, seat.app
	switch {
	case !needed:
		r.dropStandIn(w)
	case w.standIn != nil:
		return w.standIn.pod
	case !w.wantsStandIn:
		for _, owner := range a.tasks {
			if !owner.pod.Placeholder {
				group := cmp.Or(a.gang.declared.Find(seat.pod.Task), &workload.TaskGroup{})
				r.d.Writer.CreateStandIn(workload.StandIn(seat.pod, group, a.id, owner.pod, r.d.Settings.PlaceholderImage))
				w.wantsStandIn = true
				break
			}
		}
	}
	return nil
}

func (r *reporter) noteGroup(a *app) {
	if g := a.gang; !g.statusDue && waitingPhases[g.group.Kind] != "" {
		g.statusDue, r.groups = true, append(r.groups, a)
		r.d.wake()
	}
}

func (r *reporter) tellGroup(a *app) {
	g := a.gang
	if g == nil {
		return
	}
	g.statusDue = false
	group, found := r.d.gangs.podGroupOf(a)
	if !found {
		return
	}
	status := mirror.PodGroupStatus{Phase: waitingPhases[group.Kind], Running: g.running, Succeeded: g.succeeded}
	switch {
	case g.running > 0:
		status.Phase = "Running"
	case g.succeeded > 0 && g.succeeded == len(a.tasks) && g.succeeded >= group.Spec.MinMember:
		status.Phase = finishedPhases[group.Kind]
	case len(a.tasks) == 0 && group.Status.Phase == finishedPhases[group.Kind]:
		return
	}
	// scheduler-plugins has a controller that counts too. Answering its writes would never end.
	if status != g.told && status != group.Status {
		r.d.Writer.SetPodGroupStatus(group, status)
	}
	g.told = status
}
