package reference

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/pkg/scheduler"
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
		w.playReload()
	case "node":
		w.playNode(l)
	case "rejoin":
		if w.node(name) != nil {
			w.apply(&msg.AddNode{ID: name, Capacity: l.size("size").vector()}, nodeRejected)
		}
	case "drain", "open":
		if n := w.node(name); n != nil {
			n.drained = l[0] == "drain"
		}
		w.apply(&msg.DrainNode{ID: name, Drained: l[0] == "drain"})
	case "taint":
		if n := w.node(name); n != nil {
			n.taints, n.fickle = l.number("classes"), true
		}
	case "relabel":
		if n := w.node(name); n != nil {
			n.taints, n.fickle, n.hasRefused, n.labels = l.number("classes"), true, false, n.labels+1
			w.relabel(n)
			w.apply(&msg.RelabelNode{ID: name, Attributes: map[string]string{"version": strconv.Itoa(n.labels)}})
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
	case "close":
		w.playClose(l)
	case "unreserve":
		w.playUnreserve(l)
	case "suspend", "resume":
		w.playSuspend(name, l[0] == "suspend")
	case "pause":
		w.paused = name != "off"
		w.apply(&msg.Pause{Paused: w.paused})
	case "wait":
		d, _ := time.ParseDuration(name)
		w.engine.wait(d)
	case "schedule":
		w.engine.schedule(cmp.Or(int(l.number("budget")), ampleBudget))
	case "retry":
		w.engine.retry(cmp.Or(int(l.number("budget")), ampleBudget))
	case "why":
		w.engine.schedule(ampleBudget)
		if a := w.ask(name); a != nil && w.proxy == nil && a.stage == pending && !a.doubted && (!a.Placeholder || !w.mayBeKnown(a.app)) {
			w.tally()
			w.checkReason(a)
		}
	case "run":
		d, _ := time.ParseDuration(name)
		w.runUntil(w.now.Add(d), func() bool { return false })
	case "flow":
		if w.flow = l; w.app(name) == nil || l.size("size").isZero() {
			w.flow = nil
		}
	case "await":
		if a := w.ask(name); a != nil && a.app != nil {
			w.await(a)
		}
	case "round":
		w.runAll()
	case "rest":
		w.rest(name == "deaf")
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
	w.nodes, w.nodeByID[n.id] = append(w.nodes, n), n
	w.mostNodes = max(w.mostNodes, len(w.nodes))
	w.activateAll(filter(w.reservations, func(r *reservation) bool { return r.Node == n.id }))
	for _, p := range w.apps {
		if len(p.doubts) > 0 {
			p.doubts = append(p.doubts, n) // it may inherit the hint on a node that has left
		}
	}
	w.apply(&msg.AddNode{ID: n.id, Capacity: size.vector(), Drained: n.drained}, nodeAccepted)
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
	if runtime := l.get("runtime"); runtime != "" {
		in.Tags[runtimeTag] = runtime
	}
	if l.has("nameless") {
		in.User = ""
	}
	path, refusal := w.placeApp(in, l.has("forced"))
	w.requestedQueue = in.Queue
	answers := w.answersTo(in)
	q := w.queue(path)
	w.expect(refusal != "" || q != nil, "%s should be in %s, which was not made", in.ID, path)
	if q != nil && q.dynamic && path != recoveryQueue {
		if in.MaxResources != nil || in.Guaranteed != nil {
			q.tagMax, q.tagGuaranteed = boundsOf(l.size("max").quantities()), boundsOf(l.size("guaranteed").quantities())
		}
		q.tagApps = cmp.Or(int(l.number("slots")), q.tagApps)
		q.derive()
	}
	var declared time.Duration
	if refusal == "" {
		var problem milestone
		if declared, problem = declaredBy(l, q); !l.has("forced") {
			refusal = cmp.Or(problem, gangRefusal(l.size("gang"), q))
		}
	}
	if refusal != "" {
		w.reach(refusal)
		w.checkAnswers(in, answers, appRejected)
		return
	}
	w.checkAnswers(in, answers, appAccepted)
	var actual string
	w.engine.operate(func(s *scheduler.Scheduler) { actual, _ = s.QueueOf("", in.ID) })
	w.expect(actual == path, "%s was put in %s, not %s", in.ID, actual, path)
	w.reachIf(path == recoveryQueue, appRecovered)
	w.reachIf(q.dynamic, appInDynamicQueue)
	p := &app{id: in.ID, user: user, groups: in.Groups, queue: q, submitted: w.now, seq: w.next(), declared: declared,
		gang: l.size("gang"), hard: in.HardGang, timeout: in.GangTimeout}
	if in.User == "" {
		p.user, p.groups = "nobody", []string{"nogroup"}
	}
	p.limits, w.apps = limitsOn(p), append(w.apps, p)
}

// playAsk submits an ask. With a known key it resizes it, and places it if it is pending.
func (w *world) playAsk(l line) {
	in := &msg.Ask{
		App: l.get("app"), Key: l.name(), Node: l.get("on"), RequiredNode: l.get("requires"), TaskGroup: l.get("group"),
		Size: l.size("size").vector(), Priority: int32(l.number("priority")), Foreign: l.has("foreign"),
		Placeholder: l.has("placeholder"), Originator: l.has("originator"), Preemptible: !l.has("optout"), MayPreempt: l.has("preempts"),
	}
	if runtime := l.get("runtime"); runtime != "" {
		in.Tags = []msg.Tag{{Key: runtimeTag, Value: runtime}}
	}
	created := w.now.Add(-l.duration("age"))
	if created != w.now {
		if w.proxy != nil {
			created = created.Truncate(time.Second) // all that the protocol carries
		}
		in.Created = created.UnixNano()
	}
	a, p, n, size := w.ask(in.Key), w.app(in.App), w.node(in.Node), l.size("size")
	switch {
	case a != nil && a.App != in.App || in.Foreign && in.App != "":
		return // keys are unique across applications
	case in.Foreign && n == nil, !in.Foreign && (p == nil || size.isZero() || n == nil && in.Node != "" || in.Placeholder && in.TaskGroup == ""):
		w.apply(in, askRejected)
		return
	case a != nil:
		if w.resize(a, size); n != nil && a.stage == swapping {
			a.undoSwap()
		}
		if n != nil && a.stage == pending {
			w.recover(a, n, w.now)
		}
	default:
		a = &ask{Ask: in, line: l, app: p, size: size, created: created, seq: w.next(), class: l.number("class"), loner: l.has("loner")}
		if !in.Foreign {
			declared, refusal := declaredBy(l, p.queue)
			if a.declared = cmp.Or(declared, p.declared); refusal != "" && n == nil {
				w.reach(refusal)
				w.apply(in, askRejected)
				return
			}
		}
		w.addAsk(a, n)
	}
	w.apply(in)
}

func (m *model) addAsk(a *ask, n *node) {
	m.asks, m.askByKey[a.Key] = append(m.asks, a), a
	p := a.app
	if p == nil {
		a.stage, a.node = allocated, n
		return
	}
	if a.created.Before(p.submitted) {
		p.submitted = a.created
	}
	if m.noteMembers(a); n != nil {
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
	if len(w.reservations) > 0 {
		// Reserved room counts against a max even when idle, so the end of a victim in it can begin an excess.
		w.tally()
		w.noteExcess(w.now)
	}
}

// confirm answers a release that the scheduler started. A victim may come again.
func (w *world) confirm(a *ask, again bool) {
	w.progress++
	if w.end(a.App, a.Key, a.leaving); again && a.leaving == msg.Preempted && !a.overran {
		w.playAsk(slices.DeleteFunc(slices.Clone(a.line), func(field string) bool {
			return strings.HasPrefix(field, "on=") || strings.HasPrefix(field, "age=")
		}))
	}
}
