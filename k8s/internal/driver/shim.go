package driver

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.uber.org/zap"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

// shim takes the engine's callbacks to the parts of the driver.
//
// A callback may be about an ask that the driver has withdrawn already, since the inputs of an
// application wait while its user's groups are looked up.
type shim struct{ d *Driver }

var (
	_ loop.PodKeeper     = shim{}
	_ msg.Disruptor      = shim{}
	_ msg.Narrator       = shim{}
	_ msg.NeedWithdrawer = shim{}
	_ msg.Rehearser      = shim{}
)

var errWithdrawn = errors.New("the pod waits no longer")

func (s shim) taskOf(ask *msg.Ask) *task {
	if t := s.d.tasks.byUID[types.UID(ask.Key)]; t != nil && t.ask == ask {
		return t
	}
	return nil
}

// pending returns the task whose ask waits for a node, or nil.
func (s shim) pending(key string) *task {
	if t := s.d.tasks.byUID[types.UID(key)]; t != nil && t.class != nil {
		return t
	}
	return nil
}

func (shim) Flush()              {}
func (shim) NodeAccepted(string) {}
func (shim) AppAccepted(string)  {}

func (s shim) NodeRejected(id, reason string) {
	s.d.Logger.Warn("node rejected", zap.String("node", id), zap.String("reason", reason))
}

func (s shim) AppRejected(id, reason string) {
	if a := s.d.apps.byID[id]; a != nil {
		s.d.apps.rejected(a, reason)
	}
}

func (s shim) AppUpdated(id string, state msg.AppState, message string) {
	switch a := s.d.apps.byID[id]; {
	case a == nil || !a.isOpen:
	case state == msg.Accepted:
		a.hasAsked = true
	case (state == msg.Resuming || state == msg.Failing) && message == timeoutMessage && a.gang != nil:
		s.d.gangs.timedOut(a, state == msg.Failing)
	case state == msg.Completed || state == msg.Failed:
		s.d.apps.closed(a)
		s.d.apps.dropIfUnused(a)
	}
}

func (s shim) AskRejected(_, key, reason string) {
	if t := s.d.tasks.byUID[types.UID(key)]; t != nil && t.ask != nil {
		s.d.manager.CountRejectedAsk()
		s.d.tasks.reject(t, reason)
	}
}

func (s shim) Allocated(ask *msg.Ask, _ resource.Vector, node string) {
	if t := s.taskOf(ask); t != nil && t.node == nil {
		s.d.placer.place(t, s.d.nodes.byName[node])
	}
}

func (s shim) Released(ask *msg.Ask, why msg.Termination, message string) {
	switch t := s.taskOf(ask); {
	case t == nil:
	case t.node == nil || why == msg.Stopped:
		if why == msg.TimedOut && t.app.gang != nil && t.app.gang.running > 0 {
			s.d.gangs.timedOut(t.app, false) // the rest of a gang that runs already
		}
		s.d.tasks.dropAsk(t)
		s.d.tasks.touch(t)
	default:
		s.d.placer.dismiss(t, why, message)
	}
}

func (s shim) Predicate(key, node string, allocate bool) error {
	switch t, n := s.pending(key), s.d.nodes.byName[node]; {
	case t == nil || n == nil:
		return errWithdrawn
	case !allocate && t.app.gang != nil && !t.ask.Placeholder:
		return s.d.placer.checkSwap(t, n)
	default:
		return s.d.placer.check(t, n)
	}
}

func (s shim) PreemptionPredicate(key, node string, victims []string, start int) (int, bool) {
	if t := s.pending(key); t != nil {
		return s.d.placer.checkVictims(t, s.d.nodes.byName[node], victims, start)
	}
	return 0, false
}

func (s shim) Assume(key, node string) {
	if t := s.pending(key); t != nil && t.node == nil {
		s.d.placer.assume(t, s.d.nodes.byName[node])
	}
}

func (s shim) Forget(key, _ string) {
	if t := s.pending(key); t != nil && t.node != nil {
		s.d.placer.forget(t)
	}
}

func (s shim) NeedsNodes(_, key string) {
	if t := s.pending(key); t != nil {
		t.waiting().needsNodes = true
		s.d.reporter.note(t)
	}
}

func (s shim) NeedsNoNodes(_, key, reason string) {
	if t := s.pending(key); t != nil {
		t.waiting().needsNodes, t.wait.text = false, reason
		s.d.reporter.note(t)
	}
}

func (s shim) Waits(ask *msg.Ask, blocker msg.Blocker, text string) {
	if t := s.taskOf(ask); t != nil && t.class != nil {
		s.d.reporter.waits(t, blocker, text)
	}
}

func (s shim) Notice(ask *msg.Ask, text string) {
	if t := s.taskOf(ask); t != nil {
		if t.absent {
			t = t.app.origin
		}
		s.d.Writer.Event(writer.Reference(t.pod), v1.EventTypeNormal, "Informational", text)
	}
}

func (s shim) BudgetsOf(allocation *msg.Ask) []*msg.DisruptionBudget {
	if t := s.taskOf(allocation); t != nil && t.pod.Node != "" {
		return s.d.budgets.of(t.pod)
	}
	return nil
}

func (s shim) Evicting(victim *msg.Ask, eviction msg.Eviction) {
	for _, budget := range s.BudgetsOf(victim) {
		budget.Allowed--
	}
	t := s.taskOf(victim)
	if t == nil {
		return
	}
	if len(eviction.Broken) > 0 {
		s.d.Logger.Warn("a preemption breaks a disruption budget", zap.String("pod", t.pod.Namespace+"/"+t.pod.Name), zap.Strings("budgets", eviction.Broken))
		s.d.Writer.Event(writer.Reference(t.pod), v1.EventTypeWarning, "DisruptionBudgetBroken",
			"No other victim would do, so this preemption breaks the disruption budget "+strings.Join(eviction.Broken, ", "))
	}
	if t.waiting().preemptor = nil; eviction.Preemptor == nil {
		return
	}
	if preemptor := s.taskOf(eviction.Preemptor); preemptor != nil && preemptor.node == nil {
		t.wait.preemptor = preemptor.pod
		preemptor.waiting().nominated, preemptor.wait.text = eviction.Node, ""
		s.d.reporter.note(preemptor)
	}
}

func (s shim) FindPod(namespace, name string) (app, key string, found bool) {
	t := s.d.tasks.byName[types.NamespacedName{Namespace: namespace, Name: name}]
	if t != nil && t.isStandIn() {
		t = s.d.tasks.byUID[types.UID(t.pod.Seat)]
	}
	if t == nil || t.app == nil {
		return "", "", false
	}
	return t.app.id, t.key(), true
}

func (s shim) HeldBack(app, key string) (text string, held bool) {
	t := s.d.tasks.byUID[types.UID(key)]
	if a := s.d.apps.byID[app]; key == "" && a != nil {
		// What the engine has to say about the application's other pods comes first.
		asks := slices.ContainsFunc(a.tasks, func(t *task) bool { return t.class != nil && t.heldBack() == "" })
		if at := slices.IndexFunc(a.tasks, func(t *task) bool { return t.heldBack() != "" }); at >= 0 && !asks {
			t = a.tasks[at]
		}
	}
	if t == nil {
		return "", false
	}
	text = cmp.Or(t.heldBack(), t.unbound())
	return text, text != ""
}
