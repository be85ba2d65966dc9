package reference

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// lasting is a gang timeout that no run reaches.
const lasting = 48 * time.Hour

var (
	nodeAccepted = newMilestone("node accepted")
	nodeRejected = newMilestone("node rejected")
	appAccepted  = newMilestone("application accepted")
	appRejected  = newMilestone("application rejected")
	askRejected  = newMilestone("ask rejected")

	appRecovered      = newMilestone("forced application put in the recovery queue")
	appInDynamicQueue = newMilestone("application put in a dynamic queue")
	appIsDuplicate    = newMilestone("application rejected: its ID is in use")
	appHasNoUser      = newMilestone("application rejected: no user")
	appHasNoLeaf      = newMilestone("application rejected: no leaf there")
	appIsTooLate      = newMilestone("application rejected: draining queue")
	gangOverMax       = newMilestone("gang rejected: over a max")

	reloaded      = newMilestone("Configure granted")
	fileInvalid   = newMilestone("queue file invalid")
	reloadRefused = newMilestone("Configure refused: a reservation's ID is taken")
)

// manager is the resource manager: it sends nodes, applications and asks, and ends work.
// It changes the model first, since effects come back during the scheduler's call.
type manager struct {
	engine       engine
	m            *model
	log          *journal
	reservations *reservationEditor
	edit         *editor
	predicates   *predicateChecks
	timeouts     *timeoutChecks
	classes      *classes
	shim         *shim
}

// playNode adds a node, or resizes the one with that name.
func (rm *manager) playNode(l line) {
	size := l.size("size")
	if n := rm.m.node(l.name()); n != nil {
		n.capacity = size
		rm.apply(&msg.ResizeNode{ID: n.id, Capacity: size.vector()})
		return
	}
	n := &node{id: l.name(), capacity: size, drained: l.has("drained"), taints: l.number("classes"), rack: l.get("rack")}
	rm.m.nodes, rm.m.nodeByID[n.id] = append(rm.m.nodes, n), n
	rm.m.mostNodes = max(rm.m.mostNodes, len(rm.m.nodes))
	rm.reservations.activateAll(filter(rm.m.reservations, func(r *reservation) bool { return r.Node == n.id }))
	for _, p := range rm.m.apps {
		if len(p.doubts) > 0 {
			p.doubts = append(p.doubts, n) // it may inherit the hint on a node that has left
		}
	}
	rm.apply(&msg.AddNode{ID: n.id, Capacity: size.vector(), Attributes: n.attributes(), Drained: n.drained}, nodeAccepted)
}

func (rm *manager) playApp(l line) {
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
	for _, tag := range topologyTags(l) {
		in.Tags[tag.Key] = tag.Value
	}
	if l.has("nameless") {
		in.User = ""
	}
	path, refusal := rm.placeApp(in, l.has("forced"))
	rm.shim.requestedQueue = in.Queue
	answers := rm.answersTo(in)
	q := rm.m.queue(path)
	expect(refusal != "" || q != nil, "%s should be in %s, which was not made", in.ID, path)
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
		rm.log.reach(refusal)
		rm.checkAnswers(in, answers, appRejected)
		return
	}
	rm.checkAnswers(in, answers, appAccepted)
	var actual string
	rm.engine.operate(func(s *scheduler.Scheduler) { actual, _ = s.QueueOf("", in.ID) })
	expect(actual == path, "%s was put in %s, not %s", in.ID, actual, path)
	rm.log.reachIf(path == recoveryQueue, appRecovered)
	rm.log.reachIf(q.dynamic, appInDynamicQueue)
	p := &app{id: in.ID, user: user, groups: in.Groups, queue: q, submitted: rm.m.now, seq: rm.m.next(), declared: declared,
		gang: l.size("gang"), hard: in.HardGang, timeout: in.GangTimeout,
		topology: topology{required: l.has("together"), preferred: l.has("near"), ofAllAsks: topologyTags(l) != nil}}
	if in.User == "" {
		p.user, p.groups = "nobody", []string{"nogroup"}
	}
	p.limits, rm.m.apps = limitsOn(p), append(rm.m.apps, p)
	rm.m.countBudgets()
}

// playAsk submits an ask. With a known key it resizes it, and places it if it is pending.
func (rm *manager) playAsk(l line) {
	in := &msg.Ask{
		App: l.get("app"), Key: l.name(), Node: l.get("on"), RequiredNode: l.get("requires"), TaskGroup: l.get("group"),
		Size: l.size("size").vector(), Priority: int32(l.number("priority")), Foreign: l.has("foreign"),
		Placeholder: l.has("placeholder"), Originator: l.has("originator"), Preemptible: !l.has("optout"), MayPreempt: l.has("preempts"),
		Class: rm.classes.classOf(l), Tags: topologyTags(l),
	}
	if runtime := l.get("runtime"); runtime != "" {
		in.Tags = append(in.Tags, msg.Tag{Key: runtimeTag, Value: runtime})
	}
	created := rm.m.now.Add(-l.duration("age"))
	if created != rm.m.now {
		if rm.m.isProxied {
			created = created.Truncate(time.Second) // all that the protocol carries
		}
		in.Created = created.UnixNano()
	}
	a, p, n, size := rm.m.ask(in.Key), rm.m.app(in.App), rm.m.node(in.Node), l.size("size")
	switch {
	case a != nil && a.App != in.App || in.Foreign && in.App != "":
		return // keys are unique across applications
	case in.Foreign && n == nil, !in.Foreign && (p == nil || size.isZero() || n == nil && in.Node != "" || in.Placeholder && in.TaskGroup == ""):
		rm.apply(in, askRejected)
		return
	case a != nil:
		if rm.edit.resize(a, size); n != nil && a.stage == swapping {
			a.undoSwap()
		}
		if n != nil && a.stage == pending {
			rm.edit.recover(a, n, rm.m.now)
		}
	default:
		a = &ask{Ask: in, line: l, app: p, size: size, created: created, seq: rm.m.next(), class: l.number("class"), loner: l.has("loner")}
		a.budgets = rm.shim.disruptions.budgetsIn(l)
		if !in.Foreign {
			declared, refusal := declaredBy(l, p.queue)
			if a.declared = cmp.Or(declared, p.declared); refusal != "" && n == nil {
				rm.log.reach(refusal)
				rm.apply(in, askRejected)
				return
			}
		}
		rm.edit.addAsk(a, n)
	}
	rm.apply(in)
}

func (rm *manager) end(appID, key string, why msg.Termination) {
	if p := rm.m.app(appID); p != nil && key == "" {
		rm.edit.releaseAll(p, why)
	} else if a := rm.m.ask(key); a != nil && a.App == appID {
		if rm.edit.release(a); why != msg.Preempted {
			rm.shim.reclaims.forget()
		}
	}
	rm.apply(&msg.Release{App: appID, Key: key, Why: why})
	if len(rm.m.reservations) > 0 || why == msg.Replaced {
		// An excess can begin with a swap, or with the end of a victim in reserved room, which
		// counts against a max even when idle.
		rm.m.tally()
		rm.edit.noteExcess(rm.m.now)
	}
}

// confirm answers a release that the scheduler started. A victim may come again.
func (rm *manager) confirm(a *ask, again bool) {
	rm.log.progress++
	if rm.end(a.App, a.Key, a.leaving); again && a.leaving == msg.Preempted && !a.overran {
		rm.playAsk(slices.DeleteFunc(slices.Clone(a.line), func(field string) bool {
			return strings.HasPrefix(field, "on=") || strings.HasPrefix(field, "age=")
		}))
	}
}

// answer is how the scheduler replies to a node, an application or an ask.
type answer = milestone

func (rm *manager) checkAnswers(input msg.Input, given []answer, due ...answer) {
	expect(slices.Equal(given, due), "%T was answered with %q, not %q", input, given, due)
	for _, a := range given {
		rm.log.reach(a)
	}
}

// placeApp returns an application's leaf, or why it has none.
func (rm *manager) placeApp(in *msg.AddApp, forced bool) (path string, refusal milestone) {
	nearest := in.Queue
	for strings.Contains(nearest, ".") && rm.m.queue(nearest) == nil {
		nearest = nearest[:strings.LastIndexByte(nearest, '.')]
	}
	switch q := rm.m.queue(nearest); {
	case rm.m.app(in.ID) != nil:
		return "", appIsDuplicate
	case in.User == "" && !forced:
		return "", appHasNoUser
	case q == nil || q.leaf != (nearest == in.Queue) || nearest == recoveryQueue:
		refusal = appHasNoLeaf
	case q.draining:
		refusal = appIsTooLate
	default:
		return in.Queue, ""
	}
	if forced {
		return recoveryQueue, ""
	}
	return "", refusal
}

// apply requires these answers to an input, and no others.
func (rm *manager) apply(input msg.Input, due ...answer) {
	rm.checkAnswers(input, rm.answersTo(input), due...)
	rm.recheck()
}

func (rm *manager) recheck() {
	for _, owed := range rm.classes.takeRechecks() {
		rm.checkAnswers(owed, rm.answersTo(owed))
	}
}

func (rm *manager) answersTo(input msg.Input) []answer {
	rm.shim.answers = nil
	rm.timeouts.noteWaitingGangs()
	rm.engine.apply(input)
	rm.shim.returned()
	return rm.shim.answers
}

func (rm *manager) runAll() {
	rm.engine.schedule(ampleBudget)
	rm.engine.retry(ampleBudget)
	rm.engine.schedule(ampleBudget)
	rm.predicates.checkRetriesCame()
}
