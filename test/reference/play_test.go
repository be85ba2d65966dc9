package reference

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// lasting is a gang timeout that no run reaches.
const lasting = 48 * time.Hour

var terminations = map[string]msg.Termination{"timeout": msg.TimedOut, "preempted": msg.Preempted, "replaced": msg.Replaced}

// play changes the model first, since effects come back during the scheduler's call.
func (w *world) play(l line) {
	name := l.name()
	switch l[0] {
	case "partition":
		w.draft.partition = l
	case "queue":
		w.draft.queues[name] = l
	case "declare":
		w.draft.declared[name] = l
	case "drop":
		within := func(path string, _ line) bool { return strings.HasPrefix(path+".", name+".") }
		maps.DeleteFunc(w.draft.queues, within)
		maps.DeleteFunc(w.draft.declared, within)
	case "reload":
		w.configureWith(w.draft.parse())
	case "node":
		w.playNode(l)
	case "drain", "open":
		if n := w.node(name); n != nil {
			n.drained = l[0] == "drain"
		}
		w.apply(&msg.DrainNode{ID: name, Drained: l[0] == "drain"})
	case "taint":
		if n := w.node(name); n != nil {
			n.taints = l.number("classes")
		}
	case "lose":
		if n := w.node(name); n != nil {
			w.removeNode(n)
		}
		w.apply(&msg.RemoveNode{ID: name})
	case "app":
		w.playApp(l)
	case "remove":
		if p := w.app(name); p != nil {
			w.removeApp(p)
		}
		w.apply(&msg.RemoveApp{ID: name})
	case "ask":
		w.playAsk(l)
	case "end":
		w.end(l.get("app"), name, terminations[l.get("as")])
	case "clear":
		w.end(name, "", terminations[l.get("as")])
	case "confirm":
		if a := w.ask(name); a != nil && a.leaving != msg.Stopped {
			w.confirm(a, l.has("again"))
		}
	case "reserve":
		w.playReserve(l)
	case "unreserve":
		w.playUnreserve(l)
	case "suspend", "resume":
		w.playSuspend(name, l[0] == "suspend")
	case "pause":
		w.paused = name != "off"
		w.apply(&msg.Pause{Paused: w.paused})
	case "wait":
		d, _ := time.ParseDuration(name)
		w.now = w.now.Add(d)
	case "schedule":
		w.schedule(cmp.Or(int(l.number("budget")), ampleBudget))
	case "retry":
		w.retry(cmp.Or(int(l.number("budget")), ampleBudget))
	case "rest":
		w.rest(name == "deaf")
	case "finish":
		w.finish()
	case "empty":
		w.empty()
	default:
		failf("unknown verb %q", l[0])
	}
}

// playNode adds a node, or resizes the one with that name.
func (w *world) playNode(l line) {
	size := l.size("size")
	if n := w.node(l.name()); n != nil {
		n.capacity = size
		w.apply(&msg.ResizeNode{ID: n.id, Capacity: size.vector()})
		return
	}
	n := &node{id: l.name(), capacity: size, drained: l.has("drained"), taints: l.number("classes")}
	w.nodes = append(w.nodes, n)
	w.activateAll(filter(w.reservations, func(r *reservation) bool { return r.Node == n.id }))
	for _, p := range w.apps {
		if len(p.doubts) > 0 {
			p.doubts = append(p.doubts, n) // it may inherit the hint on a node that has left
		}
	}
	w.apply(&msg.AddNode{ID: n.id, Capacity: size.vector(), Drained: n.drained})
}

func (w *world) playApp(l line) {
	user := cmp.Or(l.get("user"), "ann")
	in := &msg.AddApp{
		ID: l.name(), Queue: l.get("queue"), User: user, Groups: strings.Split(cmp.Or(l.get("groups"), user), ","),
		Gang: l.size("gang").vector(), HardGang: l.has("hard"), GangTimeout: cmp.Or(l.duration("timeout"), lasting),
		MaxResources: l.size("max").vector(), Guaranteed: l.size("guaranteed").vector(),
		Tags: map[string]string{"namespace.resourcemaxapps": l.get("slots")},
	}
	if l.has("forced") {
		in.Tags["application.create.force"] = "true"
	}
	w.requestedQueue = in.Queue
	if w.apply(in); w.app(in.ID) != nil {
		return
	}
	if q := w.queue(in.Queue); q != nil && q.dynamic && q.leaf {
		if in.MaxResources != nil || in.Guaranteed != nil {
			q.tagMax, q.tagGuaranteed = boundsOf(l.size("max").quantities()), boundsOf(l.size("guaranteed").quantities())
		}
		q.tagApps = cmp.Or(int(l.number("slots")), q.tagApps)
		q.derive()
	}
	if path, accepted := w.scheduler.QueueOf("", in.ID); accepted {
		p := &app{id: in.ID, user: user, groups: in.Groups, queue: w.queue(path), submitted: w.now, seq: w.next(),
			gang: l.size("gang"), hard: in.HardGang, timeout: in.GangTimeout}
		w.expect(p.queue.leaf && !p.queue.draining && (path == in.Queue || path == recoveryQueue), "%s was put in %s", p.id, path)
		p.limits, w.apps = limitsOn(p), append(w.apps, p)
	}
}

// playAsk submits an ask. With a known key it resizes it, and places it if it is pending.
func (w *world) playAsk(l line) {
	in := &msg.Ask{
		App: l.get("app"), Key: l.name(), Node: l.get("on"), RequiredNode: l.get("requires"), TaskGroup: l.get("group"),
		Size: l.size("size").vector(), Priority: int32(l.number("priority")), Foreign: l.has("foreign"),
		Placeholder: l.has("placeholder"), Originator: l.has("originator"), Preemptible: !l.has("optout"), MayPreempt: l.has("preempts"),
	}
	created := w.now.Add(-l.duration("age"))
	if created != w.now {
		in.Created = created.UnixNano()
	}
	a, p, n, size := w.ask(in.Key), w.app(in.App), w.node(in.Node), l.size("size")
	switch {
	case a != nil && a.App != in.App || in.Foreign && in.App != "":
		return // keys are unique across applications
	case in.Foreign && n == nil, !in.Foreign && (p == nil || size.isZero() || n == nil && in.Node != ""):
		w.mayReject = true
	case in.Placeholder && in.TaskGroup == "":
	case a != nil:
		if w.resize(a, size); n != nil && a.stage == swapping {
			a.undoSwap()
		}
		if n != nil && a.stage == pending {
			w.recover(a, n, w.now)
		}
	default:
		w.addAsk(&ask{Ask: in, line: l, app: p, size: size, created: created, seq: w.next(), class: l.number("class"), loner: l.has("loner")}, n)
	}
	w.apply(in)
}

func (m *model) addAsk(a *ask, n *node) {
	m.asks = append(m.asks, a)
	p := a.app
	if p == nil {
		a.stage, a.node = allocated, n
		return
	}
	if a.created.Before(p.submitted) {
		p.submitted = a.created
	}
	if a.Placeholder {
		p.member = p.member.atLeast(a.size)
	}
	if n != nil {
		m.recover(a, n, a.created)
	}
}

func (w *world) end(appID, key string, why msg.Termination) {
	if p := w.app(appID); p != nil && key == "" {
		w.releaseAll(p, why)
	} else if a := w.ask(key); a != nil && a.App == appID {
		w.release(a)
	}
	w.apply(&msg.Release{App: appID, Key: key, Why: why})
}

// confirm answers a release that the scheduler started. A victim may come again.
func (w *world) confirm(a *ask, again bool) {
	w.progress++
	if w.end(a.App, a.Key, a.leaving); again && a.leaving == msg.Preempted {
		w.playAsk(slices.DeleteFunc(slices.Clone(a.line), func(field string) bool {
			return strings.HasPrefix(field, "on=") || strings.HasPrefix(field, "age=")
		}))
	}
}

func (w *world) playReserve(l line) {
	spec, size := l.reservation(), l.size("size")
	w.tally()
	if w.scheduler.Reserve(w.now, "", spec) == nil {
		n, q, parent := w.node(spec.Node), w.queue(spec.Queue), w.reservation(spec.Refines)
		w.expect(parent != nil || size.fitsIn(n.shared().minus(n.claimed)), "%s reserves room that is not free", spec.ID)
		for ; q != nil && (parent == nil || q != parent.queue); q = q.parent {
			w.expect(q.max.admits(size, q.consumed()), "%s takes %s past its max", spec.ID, q.path)
		}
		w.expect(w.activate(w.addReservation(spec, false)), "%s cannot be reserved", spec.ID)
	}
	w.returned()
}

func (w *world) playUnreserve(l line) {
	if part := l.size("size"); w.scheduler.Unreserve(w.now, "", l.name(), part.quantities()) == nil {
		r := w.reservation(l.name())
		w.expect(!r.declared && (r.node == nil || cmp.Or(part, r.amount).fitsIn(r.idle)), "%s was unreserved while in use", r.ID)
		w.unreserve(r, part)
	}
	w.returned()
}

func (w *world) playSuspend(name string, suspended bool) {
	what := msg.Suspension{App: name}
	if strings.HasPrefix(name, "root") {
		what = msg.Suspension{Queue: name}
	}
	if w.scheduler.Suspend(w.now, what, suspended) == nil {
		w.suspended[name] = suspended
	}
	w.returned()
}
