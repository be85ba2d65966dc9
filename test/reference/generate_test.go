package reference

import (
	"math/rand/v2"
)

type feature uint

const (
	policies feature = 1 << iota
	priorities
	quotas
	userLimits
	withholding
	suspension
	reserving
	reloads
	dynamicQueues
	nodeChanges
	recovery // also resizes and foreign work
	predicates
	gangs
	requiredNodes
	preemption
	backoff
	runtimes
	maintenance
	crowded     // many nodes and asks, to fill the indexes
	vast        // more nodes than any window of the scheduler
	exact       // all work runs for as long as it declares, and nothing else changes
	pools       // predicates confine each application to a third of the nodes
	declaring   // the resource manager declares classes, and may rehearse gangs
	racked      // nodes are in racks, which some applications require or prefer
	disruptable // disruption budgets cover some of the work
	reclaiming  // queues may preempt up to their share
	metered     // queues and users are sorted by their usage over time
	budgeted    // queues, users and groups have budgets, and hours pass

	ordering   = policies | priorities | quotas | userLimits | withholding | suspension | reserving | reloads | dynamicQueues | nodeChanges | recovery
	everything = crowded - 1
)

// profile returns the features of a run. Few at a time go deep, and all at once
// find what they do to each other.
func profile(seed uint64, random *rand.Rand) feature {
	features := baseProfile(seed, random)
	if features&(predicates|pools) != 0 && random.IntN(3) == 0 {
		features |= declaring
	}
	if features&(gangs|exact) != 0 && random.IntN(3) == 0 {
		features |= racked
	}
	if features&preemption != 0 && random.IntN(3) == 0 {
		features |= disruptable
	}
	if features&preemption != 0 && random.IntN(3) == 0 {
		features |= reclaiming
	}
	if features&(exact|crowded|vast) == 0 {
		features |= [...]feature{metered, budgeted, metered | budgeted, 7: 0}[random.IntN(8)]
	}
	return features
}

func baseProfile(seed uint64, random *rand.Rand) feature {
	some := feature(random.Uint64())
	if seed%128 == 127 {
		return some&everything | crowded
	}
	if seed%128 == 63 {
		return some&(policies|priorities|nodeChanges|gangs|requiredNodes) | predicates | preemption | pools | vast
	}
	var pooled feature
	if seed%5 == 4 && seed%8 > 1 {
		pooled = predicates | pools
	}
	if seed%16 == 15 {
		pooled = predicates | pools | quotas | userLimits | reserving
	}
	if seed%16 == 8 || seed%16 == 9 {
		return some&(policies|priorities|quotas|userLimits|reserving|maintenance|pools) | exact
	}
	return pooled | [...]feature{
		ordering,
		ordering&some | policies,
		everything,
		everything&some | predicates | requiredNodes,
		everything&some&^suspension | preemption | quotas,
		everything&some&feature(random.Uint64())&^suspension | preemption,
		everything&some | gangs,
		(policies|priorities|quotas|userLimits|reserving)&some | gangs | runtimes,
	}[seed%8]
}

const linesPerRun = 250

// generator writes a transcript, looking at the model to make its lines count.
type generator struct {
	m        *model
	log      *journal
	operator *operator
	pen      *pen
	queues   *queueWriter
	cluster  *clusterWriter
	work     *workWriter
	contests *contestWriter
	scenes   *sceneWriter
}

func (g *generator) run() {
	if g.pen.with(declaring) && g.pen.oneIn(2) {
		g.pen.say("rehearse")
	}
	g.pen.halfLife = g.pen.sometimes(metered, 1, "halflife=2m", "halflife=2h", "halflife=2h", "halflife=24h", "")
	g.queues.configureAll()
	if g.pen.oneIn(16) {
		g.work.addApp()
		g.work.addAsks()
		g.pen.say("rest") // with no node
	}
	var extra int
	if g.pen.with(racked) {
		extra = 3
	}
	for range g.pen.scaled(1+g.pen.IntN(4), 40) + extra {
		g.cluster.addNode()
	}
	if !g.pen.with(crowded | vast | exact) {
		if g.pen.with(gangs) && g.pen.with(racked|declaring) {
			g.scenes.placeGangs()
		}
		if g.pen.with(preemption) && (g.pen.with(racked|reclaiming) || g.pen.oneIn(2)) {
			g.scenes.contest()
		} else if g.pen.with(reserving) && g.pen.oneIn(3) {
			g.scenes.dedicate()
		}
	}
	lines := g.pen.scaled(linesPerRun, 4)
	if g.pen.with(vast) {
		g.fillVast()
		lines += g.log.steps
	}
	if g.pen.with(exact) {
		g.runExactly()
	}
	for g.log.steps < lines && !g.pen.with(exact) {
		g.act()
	}
	if !g.pen.with(crowded|vast) && !g.m.isProxied && g.pen.oneIn(3) {
		g.starve()
	}
	g.pen.say("rest")
	if !g.m.isProxied {
		g.pen.say("empty")
	}
}

func (g *generator) act() {
	actions := [...]struct {
		weight int
		needs  feature
		do     func()
	}{
		{14, everything, g.work.addApp},
		{g.pen.scaled(44, 3), everything, g.work.addAsks},
		{36, everything, g.work.endWork},
		{50, everything, func() { g.pen.say("schedule%s", g.pen.sometimes(everything, 4, "budget=1", "budget=2")) }},
		{6, predicates, func() { g.pen.say("round") }},
		{14, predicates | preemption, func() { g.pen.say("retry%s", g.pen.sometimes(everything, 4, "budget=1")) }},
		{20, everything, func() { g.pen.say("wait %s", g.pen.pick("100ms", "1s", "1s", "3s", "3s", "16s", "31s")) }},
		{20, gangs | preemption | requiredNodes | runtimes, g.work.confirmOne},
		{4, everything, func() { g.pen.say("rest%s", g.pen.sometimes(everything, 3, "deaf")) }},
		{6, nodeChanges, g.cluster.changeNode},
		{6, predicates, func() { g.pen.say("%s %s%s", g.pen.pick("taint", "relabel"), g.pen.nodeID(), g.pen.labels()) }},
		{8, recovery, g.work.changeAsk},
		{3, reloads, g.queues.reconfigure},
		{8, reserving, g.cluster.changeReservation},
		{5, suspension, g.cluster.changeSuspension},
		{14, gangs, g.work.addMember},
		{8, preemption, g.contests.flood},
		{14, preemption, g.contests.reclaim},
		{8, preemption, g.contests.crowd},
		{2, preemption, g.queues.squeeze},
		{6, disruptable, func() { g.pen.say("allow %s count=%d", g.pen.pick("d", "e"), g.pen.IntN(3)) }},
		{5, budgeted, func() { g.pen.say("wait %s", g.pen.pick("5m", "10m", "20m", "45m")) }},
		{6, runtimes, g.work.race},
		{3, maintenance, g.cluster.closeNodes},
		{5, backoff, g.work.provokeBackoff},
		{4, everything, g.cluster.misstep},
	}
	for {
		if action := actions[g.pen.IntN(len(actions))]; g.pen.with(action.needs) && g.pen.IntN(g.pen.scaled(50, 3)) < action.weight {
			action.do()
			return
		}
	}
}
