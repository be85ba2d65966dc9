package reference

import (
	"fmt"
	"math/rand/v2"
)

// A pool is a class that the nodes of every other pool refuse, as with a node selector.
const (
	firstPool = 4
	poolCount = 3
	// emptyPool has no node.
	emptyPool = firstPool << poolCount
	allPools  = 2*emptyPool - firstPool

	vastNodes = 140
)

// pen writes the lines of a transcript, and draws what they have in common.
type pen struct {
	*rand.Rand
	features feature
	emit     func(line)
	serial   int
	// filler counts the asks that fill a vast cluster, which no cap on asks includes.
	filler int
	// halfLife is the field that gives the run's usage.halflife, or is empty.
	halfLife string
}

// labels draws the taints and the rack of a node.
func (g *pen) labels() string {
	rack := g.sometimes(racked, 1, "rack=x", "rack=x", "rack=x", "rack=y", "rack=y", "rack=y", "rack=z", "")
	if g.with(pools) {
		return fmt.Sprint(rack, " classes=", allPools&^(firstPool<<g.IntN(poolCount)))
	}
	return rack + g.sometimes(predicates, 2, "classes=1", "classes=2", "classes=3")
}

// class keeps most asks of an application in one pool.
func (g *pen) class(app string) string {
	declared := g.sometimes(declaring, 1, "declared", "declared", "declared", "declared choosy", "")
	if g.with(pools) && !g.oneIn(6) {
		return fmt.Sprint(declared, " class=", firstPool<<(app[len(app)-1]%poolCount))
	}
	return declared + g.sometimes(predicates, 3, "class=1", "class=2", "loner")
}

// covered draws the disruption budgets of an ask.
func (g *pen) covered() string {
	return g.sometimes(disruptable, 2, "covered=d", "covered=d", "covered=e", "covered=d,e")
}

// topology draws, one time in n, the tags of an application or an ask.
func (g *pen) topology(n int) string {
	return g.sometimes(racked, n, "together", "together", "together", "near", "near", "together near")
}

func (g *pen) with(f feature) bool { return g.features&f != 0 }

func (g *pen) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *pen) scaled(n, ifCrowded int) int {
	if g.with(crowded) {
		return n * ifCrowded
	}
	return n
}

func (g *pen) say(format string, args ...any) { g.emit(parseLine(fmt.Sprintf(format, args...))) }

func (g *pen) pick(options ...string) string { return options[g.IntN(len(options))] }

// sometimes returns one of the fields one time in n, if the feature is on.
func (g *pen) sometimes(f feature, n int, fields ...string) string {
	if g.with(f) && g.oneIn(n) {
		return " " + g.pick(fields...)
	}
	return ""
}

func anyOf[T any](g *pen, list []*T) *T {
	if len(list) == 0 {
		return nil
	}
	return list[g.IntN(len(list))]
}

func (g *pen) fresh(prefix string) string {
	g.serial++
	return fmt.Sprint(prefix, g.serial)
}

func (g *pen) nodeID() string {
	if g.with(vast) {
		return fmt.Sprint("n", g.IntN(vastNodes))
	}
	return fmt.Sprint("n", g.IntN(g.scaled(5, 40)))
}

func (g *pen) askSize() amounts {
	size := amounts{1 + g.Int64N(2)*g.Int64N(4), g.Int64N(2) * g.Int64N(g.int64Scaled(4, 3))}
	if g.oneIn(6) {
		size[0], size[3] = g.Int64N(2), 1
	}
	if g.oneIn(8) {
		size[2] = 1
	}
	if g.oneIn(16) {
		size[0] += g.Int64N(8)
	}
	return size
}

func (g *pen) int64Scaled(n, ifCrowded int) int64 { return int64(g.scaled(n, ifCrowded)) }

// runtime declares a time that has nothing to do with when the work will end.
func (g *pen) runtime() string {
	if g.oneIn(24) {
		return g.sometimes(runtimes, 1, "runtime=soon", "runtime=0s", "runtime=-5s", "runtime=20")
	}
	return g.sometimes(runtimes, 1, "runtime=2s", "runtime=5s", "runtime=20s", "runtime=45s", "runtime=10m", "runtime=3h", "", "")
}

func (g *pen) traits(app string) string {
	traits := g.sometimes(priorities, 3, "priority=1", "priority=2", "priority=-1") + g.sometimes(everything, 5, "age=1s", "age=5s", "age=40s") +
		g.class(app) + g.sometimes(preemption|quotas, 5, "optout", "originator") + g.runtime() + g.topology(16) + g.covered()
	if g.with(preemption) && !g.oneIn(4) {
		traits += " preempts"
	}
	return traits
}
