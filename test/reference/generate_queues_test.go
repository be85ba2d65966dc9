package reference

import (
	"fmt"
	"slices"
	"strings"
)

var queuePaths = []string{"root.a", "root.b", "root.c", "root.a.x", "root.a.y", "root.b.x", "root.b.y", "root.a.x.i", "root.a.x.j"}

// queueWriter writes queue files. The amounts fall with depth, so that nearly all are valid.
type queueWriter struct {
	m        *model
	log      *journal
	operator *operator
	pen      *pen
}

func (g *queueWriter) configureAll() {
	for g.log.reached[reloaded] == 0 {
		g.setPartition()
		g.setQueue("root")
		for i, path := range queuePaths {
			if i < 2 || g.pen.IntN(5) < 2 {
				g.setQueue(path)
			}
		}
		g.pen.say("reload")
	}
}

func (g *queueWriter) reconfigure() {
	for range 1 + g.pen.IntN(2) {
		switch path := g.pen.pick(queuePaths...); {
		case g.pen.oneIn(8):
			g.setPartition()
		case g.pen.oneIn(8):
			g.setQueue("root")
		case g.pen.oneIn(5) && !g.m.isProxied:
			g.pen.say("drop %s", path)
		case g.pen.with(reserving) && g.pen.oneIn(3):
			g.pen.say("%s %s/%s size=%v", g.pen.pick("declare", "declare", "drop"), g.pen.nodeID(), anyOf(g.pen, g.m.queues).path, g.pen.askSize())
		case g.pen.with(reserving) && len(g.m.reservations) > 0 && g.pen.oneIn(4):
			g.pen.say("declare %s size=v1", anyOf(g.pen, g.m.reservations).ID)
		case g.pen.oneIn(2):
			g.setQueue(path)
		default:
			if q := anyOf(g.pen, g.m.queues); q.path != recoveryQueue {
				g.setQueue(q.path)
			}
		}
	}
	g.pen.say("reload")
}

// squeeze halves the max of a busy leaf, which must then shed work.
func (g *queueWriter) squeeze() {
	g.m.tally()
	if q := anyOf(g.pen, filter(g.m.queues, func(q *queue) bool { return q.leaf && !q.dynamic && q.used[0] > 2 })); q != nil {
		g.pen.say("%v shedding", slices.DeleteFunc(slices.Clone(g.operator.draft.partition), func(field string) bool { return field == "shedding" }))
		g.pen.say("queue %s max=v%d shed=%s%s", q.path, q.used[0]/2, g.pen.pick("1s", "10s"), g.pen.sometimes(preemption, 3, "guaranteed=v1"))
		g.pen.say("reload")
	}
}

func (g *queueWriter) setPartition() {
	g.pen.say("partition%s%s%s%s%s", g.pen.sometimes(policies, 2, "binpacking"), g.pen.sometimes(policies, 3, "weights=v1", "weights=v1,m3", "weights=m1,g4"),
		g.pen.sometimes(policies, 3, "spare"), g.pen.sometimes(preemption, 2, "shedding"), g.pen.sometimes(preemption, 12, "peaceful"))
}

func (g *queueWriter) setQueue(path string) {
	depth := min(3, strings.Count(path, "."))
	fields := g.pen.sometimes(policies, 3, "apps=fifo", "apps=fair", "apps=drf", "apps=random", "apps=shortest") +
		g.pen.sometimes(policies, 2+depth, "queues=fair", "queues=drf", "queues=drf", "queues=random") +
		g.pen.sometimes(policies, 3, "weight=2", "weight=0.5", "weight=3") + g.pen.sometimes(policies, 10, "exclude=gpu", "exclude=vcore,pods") +
		g.pen.sometimes(priorities, 6, "priorities=disabled") + g.pen.sometimes(priorities, 6, "priority=fence") + g.pen.sometimes(priorities, 5, "offset=1", "offset=-2") +
		g.pen.sometimes(withholding, 4, "idle=withhold", "idle=withhold", "idle=lend") + g.pen.sometimes(backoff, 8, "backoff=1", "backoff=3") +
		g.pen.sometimes(preemption, 8, "preemption=fence", "preemption=disabled") + g.pen.sometimes(preemption, 2, "delay=1s", "delay=5s") +
		g.pen.sometimes(preemption, 4, "within=priority", "within=priority", "within=none") +
		g.pen.sometimes(preemption, 8, "runtime=10s") + g.pen.sometimes(preemption, 2, "shed=1s", "shed=10s") +
		g.pen.sometimes(dynamicQueues, 4, "child.max=v4", "child.guaranteed=v1 child.delay=1s", "child.apps=fair", "child.slots=1") +
		g.pen.sometimes(dynamicQueues, 10, "parent") + g.pen.sometimes(quotas, 5, "originators=0", "originators=0.25", "originators=0.5") +
		g.pen.sometimes(runtimes, 4, "expect=3s", "expect=30s") + g.pen.sometimes(runtimes, 10, "longest=30s", "longest=1h")
	// A later field takes the place of an earlier one.
	fields += g.pen.sometimes(metered, 2, "apps=usage") + g.pen.sometimes(metered, 1+depth, "queues=usage")
	if g.pen.with(budgeted) && g.pen.oneIn(3) {
		fields += g.pen.pick(" budget=", " budget=", " budget=", " child.budget=") + g.budget()
	}
	if depth == 0 {
		fields += g.pen.halfLife + g.pen.sometimes(reclaiming, 1, "reclaim=share", "reclaim=share", "")
	}
	fields += g.pen.sometimes(reclaiming, 5, "reclaim=share", "reclaim=share", "reclaim=guarantee") + g.pen.sometimes(reclaiming, 4, "weight=2", "weight=4")
	if depth > 0 {
		fields += g.quota(depth, !g.hasChildren(path))
	}
	if g.pen.with(userLimits) && g.pen.oneIn(3) {
		fields += g.limits(depth)
	} else if g.pen.with(budgeted) && g.pen.oneIn(3) {
		fields += " " + g.pen.pick("user:ann", "user:*", "group:dev", "group:ops") + "=+" + g.budget()
	}
	g.pen.say("queue %s%s", path, fields)
}

func (g *queueWriter) budget() string {
	return g.pen.pick("v1", "v1", "v2", "m1", "g1", "v3,m1") + g.pen.pick("/day", "/day", "/week", "/month") + g.pen.pick("/wait", "/last")
}

func (g *queueWriter) hasChildren(path string) bool {
	for other := range g.operator.draft.queues {
		if strings.HasPrefix(other, path+".") {
			return true
		}
	}
	return false
}

func (g *queueWriter) quota(depth int, childless bool) (fields string) {
	scale := g.pen.int64Scaled(1, 20)
	most := scale * ([...]int64{1: 7, 2: 4, 3: 2}[depth] + g.pen.Int64N(4))
	owed := scale * ([...]int64{1: 3, 2: 1, 3: 1}[depth] + g.pen.Int64N(int64(7-2*depth)))
	if childless && depth == 1 && g.log.reached[reloaded] > 0 {
		most = max(owed, most-4*scale)
	}
	fields = g.pen.sometimes(quotas, 3, fmt.Sprintf("max=v%d", most), fmt.Sprintf("max=v%d,m%d", most, most), fmt.Sprintf("max=v%d,g0", most), "max=g1")
	if g.pen.with(preemption) && depth == 1 && g.pen.oneIn(3) || g.pen.with(preemption|withholding) && g.pen.oneIn(3) || g.pen.with(quotas) && g.pen.oneIn(3) {
		fields += " guaranteed=" + g.pen.pick(fmt.Sprint("v", owed), fmt.Sprint("v", owed), fmt.Sprintf("v%d,m%d", owed, owed), fmt.Sprint("m", owed), fmt.Sprintf("v%d,g1", owed))
	}
	if childless && (depth > 1 || g.log.reached[reloaded] > 0 || g.pen.oneIn(3)) {
		fields += g.pen.sometimes(quotas, 4, "slots=1", "slots=2")
	}
	return fields
}

func (g *queueWriter) limits(depth int) (fields string) {
	most := g.pen.int64Scaled(1, 10) * (6 - int64(depth))
	amount := func() string {
		return g.pen.pick(fmt.Sprint("v", most), fmt.Sprintf("v%d/1", most), fmt.Sprintf("m%d/1", most), "/1")
	}
	for _, names := range [...][]string{{"user:ann", "user:*"}, {"group:dev", "group:ops", "group:*"}} {
		for _, name := range names {
			if g.pen.oneIn(2) && (name != "group:*" || strings.Contains(fields, "group:")) {
				fields += " " + name + "=" + amount()
			}
		}
	}
	return fields
}
