package driver

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/k8s/internal/plugins"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

// memberPatience is how often a refused bind of a gang's member is tried again before the
// member gives up its room, which the rest of the gang is waiting on.
const memberPatience = 6

var errReclassed = errors.New("node(s) have yet to be tried against a new anti-affinity")

// placer answers the engine's questions about nodes, and binds what it has placed.
type placer struct{ d *Driver }

// check returns why a waiting task cannot run on a node, or nil.
func (p placer) check(t *task, n *node) error {
	d, c := p.d, t.class
	if excluded := d.classes.excludes(c.rules, n); excluded != "" {
		return errors.New(excluded)
	}
	if c.key.alone != "" && t.wait != nil && t.wait.shunned == n {
		return errors.New("node(s) have just failed to bind it")
	}
	signature := c.key.signature
	if t.epoch != d.Judge.Epoch() {
		if signature = d.Judge.Signature(t.pod); signature == c.key.signature {
			t.epoch = d.Judge.Epoch()
		}
	}
	if signature == (plugins.Signature{}) {
		return nil
	}
	refusal := d.Judge.Filter(t.pod, signature, n.name)
	switch {
	case refusal == nil:
		return nil
	case signature != c.key.signature:
		p.reclass(t)
		return errReclassed
	}
	d.classes.refused[refusal.Cause][c] = struct{}{}
	return refusal
}

// reclass moves a task that a new anti-affinity has set apart from its class. The others
// must not be kept from the nodes that refuse it.
func (p placer) reclass(t *task) {
	c, ask := t.class, t.ask
	if w := t.waiting(); w.reclassing != ask {
		w.reclassing = ask
		p.d.later(func() {
			if t.ask == ask && t.node == nil {
				p.d.tasks.restart(t)
			}
		})
		p.d.classes.recheck(c, "")
	}
}

// without runs do while plugins see the cluster without some placed tasks.
func (p placer) without(absent []*task, do func()) {
	if len(absent) > 0 {
		p.d.Judge.Build()
	}
	for _, t := range absent {
		p.d.Judge.Remove(t.pod, t.node.name)
	}
	do()
	for _, t := range absent {
		p.d.Judge.Add(t.pod, t.node.name)
	}
}

func (p placer) isPlain(t *task) bool { return p.d.Judge.Signature(t.pod) == plugins.Signature{} }

// checkSwap is check for a member that is to take a seat, which is not in its own way.
func (p placer) checkSwap(t *task, n *node) (err error) {
	at := slices.IndexFunc(n.tasks, func(seat *task) bool { return seat.app == t.app && seat.pod.Placeholder && seat.pod.Task == t.pod.Task })
	if at < 0 || p.isPlain(t) {
		return p.check(t, n)
	}
	p.without(n.tasks[at:at+1], func() { err = p.check(t, n) })
	return err
}

// checkVictims returns the least index, from start on, up to which the victims must go.
func (p placer) checkVictims(t *task, n *node, keys []string, start int) (int, bool) {
	if p.isPlain(t) {
		return start, p.check(t, n) == nil
	}
	var victims []*task
	for i, key := range keys {
		if victim := p.d.tasks.byUID[types.UID(key)]; victim != nil && victim.node != nil {
			victims = append(victims, victim)
		}
		passes := false
		if i >= start {
			p.without(victims, func() { passes = p.check(t, n) == nil })
		}
		if passes {
			return i, true
		}
	}
	return 0, false
}

// assume counts a gang's member as running while the engine tries a plan.
func (p placer) assume(t *task, n *node) {
	if t.pod.HasClaims() {
		t.waiting().rehearsed, _ = p.d.Judge.Reserve(t.pod, n.name) // a failure shows when it is placed
	}
	p.d.nodes.enter(t, n)
}

func (p placer) forget(t *task) {
	p.d.nodes.leave(t)
	if t.wait != nil && t.wait.rehearsed != nil {
		p.d.Judge.Unreserve(t.wait.rehearsed)
		t.wait.rehearsed = nil
	}
}

// place follows the engine's decision.
func (p placer) place(t *task, n *node) {
	d := p.d
	var claims *plugins.Claims
	var err error
	if t.pod.HasClaims() {
		claims, err = d.Judge.Reserve(t.pod, n.name)
	}
	d.classes.leave(t)
	d.tasks.occupy(t, n)
	d.reporter.placed(t)
	if t.ask.Placeholder {
		d.gangs.placed(t)
	}
	if t.absent {
		return
	}
	b := &writer.Binding{Pod: t.pod, Node: n.name, Failed: p.bindFailed}
	if t.binding = b; claims != nil {
		b.Claims = claims
	}
	switch g := t.app.gang; {
	case err != nil:
		p.bindFailed(b, err, true)
	case g == nil:
		d.Writer.Bind(b)
	default:
		d.later(func() { // when the whole gang is placed, and its seats can be counted
			b.Patience, b.Annotations = memberPatience, map[string]string{workload.OpenSeatsAnnotation: strconv.Itoa(g.open[b.Pod.Task])}
			d.Writer.Bind(b)
		})
	}
}

// bindFailed may be called from any goroutine. A task that gives up its room rests, then tries
// the other nodes, and after another rest all of them.
func (p placer) bindFailed(b *writer.Binding, err error, final bool) {
	d := p.d
	d.do(func() {
		t := d.tasks.byUID[b.Pod.UID]
		if t == nil || t.binding != b {
			return
		}
		w := t.waiting()
		if w.failure == "" {
			d.Logger.Warn("a bind failed, and is tried again", zap.String("pod", b.Pod.Namespace+"/"+b.Pod.Name), zap.String("node", b.Node), zap.Error(err))
		}
		w.failure = fmt.Sprintf("binding it to node `%s` failed, and is tried again: %v", b.Node, err)
		if d.reporter.note(t); !final {
			p.evict(t)
			return
		}
		w.failures++
		rest, failures := writer.Backoff(w.failures), w.failures
		w.backingOff, w.shunned = true, t.node
		d.tasks.restart(t)
		d.after(rest, func() {
			w.backingOff = false
			d.tasks.touch(t)
		})
		d.after(2*rest, func() {
			if w.failures == failures && t.wait == w && t.node == nil {
				w.shunned = nil
				d.tasks.restart(t)
			}
		})
	})
}

// dismiss carries out the engine's order to stop a placed task. The engine frees the room when
// the task is removed.
func (p placer) dismiss(t *task, why msg.Termination, message string) {
	switch t.dismissal = why; {
	case t.absent:
		p.d.later(func() {
			if !t.gone {
				p.d.tasks.remove(t)
			}
		})
	case t.pod.Placeholder:
		p.d.Writer.Delete(t.pod)
	default:
		if preemptor := t.waiting().preemptor; preemptor != nil {
			message = strings.Replace(message, string(preemptor.UID), preemptor.Namespace+"/"+preemptor.Name, 1)
		}
		t.wait.eviction = workload.SchedulerName + ": " + message
		p.evict(t)
	}
}

// evict deletes a dismissed pod only once it is bound. If its bind can still be stopped, it waits
// again instead. Call it again when the bind has an outcome.
func (p placer) evict(t *task) {
	switch b := t.binding; {
	case t.dismissal == msg.Stopped || t.wait == nil:
	case b == nil:
		p.d.Writer.Preempt(t.pod, t.wait.eviction)
	case b.Recall():
		p.d.later(func() {
			if t.binding == b {
				p.d.tasks.restart(t)
			}
		})
	}
}
