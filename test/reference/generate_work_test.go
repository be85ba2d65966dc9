package reference

import (
	"cmp"
	"fmt"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// workWriter writes the comings and goings of applications and asks.
type workWriter struct {
	m   *model
	pen *pen

	// ended are lines that released something, to be played again late.
	ended []line
}

// submit sends an application with a gang or, for no members, one ask. It returns the last key.
func (g *workWriter) submit(id string, size amounts, members int, traits string) (key string) {
	q := anyOf(g.pen, filter(g.m.queues, func(q *queue) bool { return q.leaf && q.path != recoveryQueue }))
	if q == nil {
		return "none"
	}
	g.pen.say("app %s queue=%s user=%s groups=%s gang=%v%s", id, q.path, g.pen.pick("ann", "ann", "bob"), g.pen.pick("dev", "dev", "ops"), size.times(int64(members)), g.pen.topology(2))
	if members > 0 {
		traits += " group=t placeholder"
	}
	for range max(1, members) {
		key = g.pen.fresh("k")
		g.pen.say("ask %s app=%s size=%v %s", key, id, size, traits)
	}
	return key
}

func (g *workWriter) addApp() {
	if len(g.m.apps) >= g.pen.scaled(8, 5) {
		g.pen.say("remove %s", anyOf(g.pen, g.m.apps).id)
		return
	}
	path := "root.d"
	if q := anyOf(g.pen, filter(g.m.queues, func(q *queue) bool { return q.leaf })); q != nil && q.path != recoveryQueue {
		path = q.path
	}
	if q := anyOf(g.pen, filter(g.m.queues, func(q *queue) bool { return !q.leaf })); g.pen.with(dynamicQueues) && g.pen.oneIn(4) {
		path = q.path + g.pen.pick(".d", ".d", ".b", ".x", ".e.f")
	}
	id := g.pen.fresh("a")
	fields := fmt.Sprintf("%s queue=%s user=%s groups=%s", id, path, g.pen.pick("ann", "bob", "cy"), g.pen.pick("dev", "ops", "ops,dev", "lab")) +
		g.pen.sometimes(recovery, 10, "forced") + g.pen.sometimes(dynamicQueues, 3, "max=v4", "max=v9,m6", "guaranteed=v3", "guaranteed=v4 max=v6", "slots=1", "slots=3")
	if fields += g.pen.topology(2); g.pen.oneIn(4) {
		fields += g.pen.runtime()
	}
	if g.pen.with(gangs) && !g.pen.oneIn(3) {
		g.addGang(id, fields)
	} else {
		g.pen.say("app %s", fields)
	}
}

// addGang sends a gang of one to three task groups. A few come short of what they declare.
func (g *workWriter) addGang(id, fields string) {
	var total amounts
	var members []string
	for _, group := range []string{"t", "u", "w"}[:1+g.pen.IntN(2)*g.pen.IntN(3)] {
		size, traits := g.pen.askSize(), g.pen.traits(id)
		for range 1 + g.pen.IntN(4)/(1+len(members)/2) {
			total, members = total.plus(size), append(members, fmt.Sprintf("size=%v group=%s placeholder%s", size, group, traits))
		}
	}
	g.pen.say("app %s gang=%v%s%s", fields, total, g.pen.sometimes(gangs, 2, "hard"), g.pen.sometimes(gangs, 2, "timeout=10s", "timeout=40s"))
	if g.pen.oneIn(8) {
		members = members[1:]
	}
	for i := 0; i < len(members) && g.m.app(id) != nil; i++ {
		if g.pen.say("ask %s app=%s %s", g.pen.fresh("p"), id, members[i]); g.pen.oneIn(4) {
			g.pen.say("why p%d", g.pen.serial)
		}
	}
}

// provokeBackoff asks for more than any one node has.
func (g *workWriter) provokeBackoff() {
	if p := anyOf(g.pen, filter(g.m.apps, func(p *app) bool { return p.queue.policy.BackoffAsks == 1 })); p != nil {
		g.pen.say("ask %s app=%s size=v9 priority=3", g.pen.fresh("k"), p.id)
		g.pen.say("ask %s app=%s size=v1", g.pen.fresh("k"), p.id)
		g.pen.say("why k%d", g.pen.serial)
	}
}

// race submits a long job and then a short one.
func (g *workWriter) race() {
	q := anyOf(g.pen, filter(g.m.queues, func(q *queue) bool { return q.leaf && q.policy.AppOrder == config.Shortest }))
	for _, runtime := range []string{"20s", "5s"} {
		if id := g.pen.fresh("a"); q != nil && len(g.m.apps) < g.pen.scaled(10, 5) {
			g.pen.say("app %s queue=%s", id, q.path)
			g.pen.say("ask %s app=%s size=v1 runtime=%s", g.pen.fresh("k"), id, runtime)
		}
	}
}

func (g *workWriter) addAsks() {
	p := anyOf(g.pen, g.m.apps)
	if p == nil || len(g.m.asks)-g.pen.filler >= g.pen.scaled(30, 20) {
		g.endWork()
		return
	}
	fields := fmt.Sprintf("app=%s size=%v%s", p.id, g.pen.askSize(), g.pen.traits(p.id)) +
		g.pen.sometimes(requiredNodes, 8, "requires="+g.pen.nodeID()) + g.pen.sometimes(recovery, 12, "on="+g.pen.nodeID())
	for range 1 + g.pen.IntN(2)*g.pen.IntN(g.pen.scaled(4, 10)) {
		g.pen.say("ask %s %s", g.pen.fresh("k"), fields)
	}
}

// addMember sends a real ask for a placeholder or, rarely, one more placeholder.
func (g *workWriter) addMember() {
	placeholder := anyOf(g.pen, filter(g.m.asks, func(a *ask) bool { return a.Placeholder }))
	if placeholder == nil {
		return
	}
	size := placeholder.size
	if g.pen.oneIn(6) {
		size = g.pen.askSize()
	}
	g.pen.say("ask %s app=%s size=%v group=%s%s%s", g.pen.fresh("r"), placeholder.App, size, placeholder.TaskGroup, g.pen.traits(placeholder.App),
		cmp.Or(g.pen.sometimes(recovery, 8, "placeholder", "placeholder on="+g.pen.nodeID()), g.pen.sometimes(requiredNodes, 12, "requires="+g.pen.nodeID())))
}

func (g *workWriter) endWork() {
	a := anyOf(g.pen, g.m.asks)
	if running := anyOf(g.pen, filter(g.m.asks, func(a *ask) bool { return a.stage == allocated && !a.Placeholder })); running != nil && g.pen.oneIn(2) {
		a = running
	}
	switch {
	case a == nil:
	case g.pen.oneIn(12) && a.app != nil:
		g.pen.say("clear %s%s", a.App, g.pen.sometimes(gangs, 3, "as=timeout"))
	case g.pen.oneIn(12) && len(g.ended) > 0:
		g.pen.emit(g.ended[g.pen.IntN(len(g.ended))])
	default:
		g.pen.say("end %s app=%s%s", a.Key, a.App, g.pen.sometimes(gangs|preemption, 10, "as=timeout", "as=preempted", "as=replaced"))
	}
}

func (g *workWriter) confirmOne() {
	if a := anyOf(g.pen, filter(g.m.asks, func(a *ask) bool { return a.leaving != msg.Stopped })); a != nil {
		g.ended = append(g.ended, line{"end", a.Key, "app=" + a.App, g.pen.pick("as=timeout", "as=preempted", "as=replaced")})
		g.pen.say("confirm %s%s", a.Key, g.pen.sometimes(preemption, 2, "again"))
	}
}

func (g *workWriter) changeAsk() {
	switch a := anyOf(g.pen, g.m.asks); {
	case a == nil || g.pen.oneIn(3):
		g.pen.say("ask %s foreign size=%v on=%s", g.pen.pick("f1", "f2", "f3"), g.pen.askSize(), g.pen.nodeID())
	case a.app == nil:
	case g.pen.oneIn(3):
		g.pen.say("ask %s app=%s size=%v on=%s", a.Key, a.App, a.size, g.pen.nodeID())
	default:
		g.pen.say("ask %s app=%s size=%v", a.Key, a.App, g.pen.askSize())
	}
}
