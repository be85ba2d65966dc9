package reference

import (
	"fmt"
)

// runExactly submits jobs that all run for as long as they declare, faster than they end.
func (g *generator) runExactly() {
	for range 3 {
		if g.pen.with(reserving) {
			g.cluster.changeReservation()
		}
		if g.pen.with(maintenance) {
			g.cluster.closeNodes()
		}
	}
	for g.log.steps < linesPerRun {
		if g.pen.oneIn(3) || len(g.m.asks) > 30 {
			g.pen.say("run %ds", 1+g.pen.IntN(12))
			continue
		}
		id := g.pen.fresh("a")
		traits := fmt.Sprintf("runtime=%ds%s", 2+g.pen.IntN(6)*g.pen.IntN(8), g.pen.sometimes(priorities, 6, "priority=1", "priority=-1"))
		if g.pen.with(pools) {
			traits += fmt.Sprint(" class=", firstPool<<g.pen.IntN(poolCount), g.pen.sometimes(declaring, 1, "declared"))
		}
		g.work.submit(id, g.pen.askSize(), g.pen.IntN(2)*g.pen.IntN(5), traits)
	}
	g.pen.say("run 1m")
}

// starve starts an endless flow of small work whose run times are misjudged, and then
// submits large asks and gangs.
func (g *generator) starve() {
	if g.pen.oneIn(2) {
		g.pen.say("%v expect=1s", g.operator.draft.queues["root"])
		g.pen.say("reload")
	}
	id := g.pen.fresh("a")
	g.work.submit(id, amounts{1}, 0, "lasts=1s")
	g.pen.say("flow %s size=%s lasts=%s%s%s", id, g.pen.pick("v1", "v1", "v1,m1", "v2"), g.pen.pick("1s", "4s", "12s"),
		g.pen.pick("", "", " runtime=1s", " runtime=3s", " runtime=10m"), g.pen.sometimes(priorities, 3, "priority=-1"))
	for range 2 {
		g.pen.say("run 9s")
		members, size := g.pen.IntN(2)*(2+g.pen.IntN(3)), amounts{1 + g.pen.Int64N(2)}
		if members == 0 {
			size[0] = 2 + g.pen.Int64N(5)
		}
		target := g.pen.fresh("a")
		g.pen.say("await %s", g.work.submit(target, size, members, g.pen.runtime()+g.pen.class(target)))
	}
	g.pen.say("flow off")
}
