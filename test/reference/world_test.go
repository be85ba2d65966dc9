package reference

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	core "github.com/allot-scheduler/allot/internal/engine"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

var terminations = map[string]msg.Termination{"timeout": msg.TimedOut, "preempted": msg.Preempted, "replaced": msg.Replaced}

var epoch = time.Unix(1_700_000_000, 0)

const ampleBudget = 10_000

// world is a scheduler and the model beside it. It plays the lines of a transcript.
type world struct {
	engine     engine
	m          *model
	log        *journal
	edit       *editor
	predicates *predicateChecks
	outcomes   *outcomeChecks
	reasons    *reasonChecks
	shim       *shim
	manager    *manager
	operator   *operator
	runner     *runner
	rest       *restChecks
}

func (w *world) play(l line) {
	name := l.name()
	switch l[0] {
	case "rehearse":
		if w.log.steps == 1 {
			w.engine.rehearse()
		}
	case "partition":
		w.operator.draft.partition = l
	case "queue":
		w.operator.draft.queues[name] = l
	case "declare":
		w.operator.draft.declared[name] = l
	case "drop":
		within := func(path string, _ line) bool { return strings.HasPrefix(path+".", name+".") }
		maps.DeleteFunc(w.operator.draft.queues, within)
		maps.DeleteFunc(w.operator.draft.declared, within)
	case "reload":
		w.operator.playReload()
	case "node":
		w.manager.playNode(l)
	case "rejoin":
		if w.m.node(name) != nil {
			w.manager.apply(&msg.AddNode{ID: name, Capacity: l.size("size").vector()}, nodeRejected)
		}
	case "drain", "open":
		if n := w.m.node(name); n != nil {
			n.drained = l[0] == "drain"
		}
		w.manager.apply(&msg.DrainNode{ID: name, Drained: l[0] == "drain"})
	case "taint":
		if n := w.m.node(name); n != nil {
			n.taints, n.fickle, n.retainted = l.number("classes"), true, true
			w.manager.recheck()
		}
	case "relabel":
		if n := w.m.node(name); n != nil {
			n.taints, n.fickle, n.hasRefused, n.labels = l.number("classes"), true, false, n.labels+1
			n.rack = l.get("rack")
			w.predicates.relabel(n)
			w.manager.apply(&msg.RelabelNode{ID: name, Attributes: n.attributes()})
		}
	case "lose":
		if n := w.m.node(name); n != nil {
			w.edit.removeNode(n)
		}
		w.manager.apply(&msg.RemoveNode{ID: name})
	case "app":
		w.manager.playApp(l)
	case "remove":
		if p := w.m.app(name); p != nil {
			w.edit.removeApp(p)
		}
		w.manager.apply(&msg.RemoveApp{ID: name})
	case "ask":
		w.manager.playAsk(l)
	case "end":
		w.manager.end(l.get("app"), name, terminations[l.get("as")])
	case "clear":
		w.manager.end(name, "", terminations[l.get("as")])
	case "confirm":
		if a := w.m.ask(name); a != nil && a.leaving != msg.Stopped {
			w.manager.confirm(a, l.has("again"))
		}
	case "allow":
		w.shim.disruptions.budget(name).Allowed = int(l.number("count"))
	case "reserve":
		w.operator.playReserve(l)
	case "close":
		w.operator.playClose(l)
	case "unreserve":
		w.operator.playUnreserve(l)
	case "suspend", "resume":
		w.operator.playSuspend(name, l[0] == "suspend")
	case "pause":
		w.m.paused = name != "off"
		w.manager.apply(&msg.Pause{Paused: w.m.paused})
	case "wait":
		d, _ := time.ParseDuration(name)
		w.engine.wait(d)
	case "schedule":
		w.engine.schedule(cmp.Or(int(l.number("budget")), ampleBudget))
	case "retry":
		w.engine.retry(cmp.Or(int(l.number("budget")), ampleBudget))
	case "why":
		w.engine.schedule(ampleBudget)
		if a := w.m.ask(name); a != nil && !w.m.isProxied && a.stage == pending && !a.doubted && (!a.Placeholder || !w.m.mayBeKnown(a.app)) {
			w.m.tally()
			w.reasons.checkReason(a)
		}
	case "run":
		d, _ := time.ParseDuration(name)
		w.runner.runUntil(w.m.now.Add(d), func() bool { return false })
	case "flow":
		if w.outcomes.flow = l; w.m.app(name) == nil || l.size("size").isZero() {
			w.outcomes.flow = nil
		}
	case "await":
		if a := w.m.ask(name); a != nil && a.app != nil {
			w.runner.await(a)
		}
	case "round":
		w.manager.runAll()
	case "rest":
		w.rest.checkAtRest(name == "deaf")
	case "empty":
		w.empty()
	default:
		failf("unknown verb %q", l[0])
	}
}

func nextDeadline(e engine) (at time.Time, armed bool) {
	e.operate(func(s *scheduler.Scheduler) { at, armed = s.NextDeadline() })
	return at, armed
}

// empty ends everything. No timer may outlive that, and no ledger keep a trace: a
// fresh queue must be able to fill every node to the brim.
func (w *world) empty() {
	w.play(parseLine("pause off"))
	for len(w.m.asks) > 0 {
		w.manager.end(w.m.asks[0].App, w.m.asks[0].Key, msg.Stopped)
	}
	w.rest.runUntilQuiet(false)
	for _, p := range w.m.apps {
		expect(p.state == msg.New || p.state == msg.Accepted, "%s has nothing left, but is %s", p.id, p.state)
		w.play(line{"remove", p.id})
	}
	w.play(parseLine("resume root"))
	w.operator.draft = newDraft()
	for _, text := range []string{"queue root.last", "reload", "app last queue=root.last"} {
		w.play(parseLine(text))
	}
	w.m.tally()
	for _, n := range w.m.nodes {
		w.play(line{"open", n.id})
		w.play(line{"ask", "last-" + n.id, "app=last", "size=" + n.shared().atLeast(amounts{}).String(), "requires=" + n.id})
	}
	w.manager.runAll()
	expect(len(w.m.pendingAsks()) == 0, "the emptied nodes have no room for %s", keys(w.m.pendingAsks()))
	w.play(parseLine("remove last"))
	for range 2 {
		w.engine.wait(100 * time.Hour)
		w.manager.runAll()
	}
	_, armed := nextDeadline(w.engine)
	expect(!armed && len(w.m.queues) == 2, "a timer or a queue outlives all work")
}

// engine is a way to reach the scheduler. Each call returns once its effects are in.
type engine interface {
	// rehearse starts afresh, with a shim that is a msg.Rehearser if there can be one.
	rehearse()
	apply(input msg.Input)
	configure(text string, file *config.Config) error
	// operate lends the scheduler to do, which must leave the model alone.
	operate(do func(*scheduler.Scheduler))
	wait(d time.Duration)
	// bookings may be called during a decision, unless the engine is the proxy.
	bookings() []core.Booking
	// schedule and retry give the scheduler a turn, unless it takes its own.
	schedule(budget int)
	retry(budget int)
	// idle lets time pass until the scheduler has made progress or the time has come.
	idle(until time.Time)
	// showHolds gives the model the holds and bookings that it could not follow, until hide is called.
	showHolds() (hide func())
}

// venue makes a world that lasts while play runs.
type venue func(trace io.Writer, play func(*world))

// fault is a broken rule. Faults of one kind share their format.
type fault struct{ kind, text string }

func failf(format string, args ...any) { panic(&fault{format, fmt.Sprintf(format, args...)}) }

func expect(holds bool, format string, args ...any) {
	if !holds {
		failf(format, args...)
	}
}

// step plays one line and checks the outcome. The world is of no use after a fault.
func (w *world) step(l line) *fault { return catch(func() { w.playAndCheck(l) }) }

func catch(do func()) (f *fault) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *fault:
			f = caught
		default:
			f = &fault{"panic", fmt.Sprintf("panic: %v\n%s", caught, debug.Stack())}
		}
	}()
	do()
	return nil
}

func (w *world) playAndCheck(l line) {
	if w.log.trace != nil {
		fmt.Fprintln(w.log.trace, l)
	}
	w.log.steps++
	w.shim.predicateCalls = 0
	w.shim.reclaims.forget()
	began := w.m.now
	w.outcomes.noteLine(l)
	w.play(l)
	checkStates(w.m)
	w.edit.noteExcess(began)
	var err error
	if w.engine.operate(func(s *scheduler.Scheduler) { err = s.Check() }); err != nil {
		failf("the scheduler's own check fails: %v", err)
	}
}
