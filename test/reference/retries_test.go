package reference

import (
	"slices"
	"time"
)

const (
	longestRetryDelay = 1600 * time.Millisecond
	// movingTime is how long after a placement refused asks may be retried less often.
	movingTime = time.Minute
	// manyCalls is less than it takes for like asks to be presumed refused.
	manyCalls  = 2048
	fewRefused = 32
)

var (
	placedOnRetry = newMilestone("ask placed on a node that had refused it")
	placedInPool  = newMilestone("ask placed in its pool, past nodes that refuse it")
	placedInOrder = newMilestone("refused ask placed when it was the only right one, with room in other pools")
	relabelled    = newMilestone("node relabelled that had refused a waiting ask")
	manyRefused   = newMilestone("more than 32 asks refused at once")
)

// predicateChecks follow what predicates have said. A refused ask keeps its place in line
// for the other nodes, and a refusal that has lapsed must be found out in time.
type predicateChecks struct {
	m        *model
	log      *journal
	backfill *backfillRules

	passed []verdict // since the last decision
	trying *ask      // the last to be refused, until it is placed or another is tried
}

func (c *predicateChecks) noteRefusal(a *ask, n *node) {
	if c.trying, a.doubted = a, true; !slices.Contains(a.app.doubts, n) {
		a.app.doubts = append(a.app.doubts, n)
	}
	if !slices.Contains(a.refusers, n) {
		a.refusers = append(a.refusers, n)
	}
	n.fickle, n.hasRefused = n.fickle || a.loner, true
}

// relabel follows a change of taints that the scheduler is told of.
func (c *predicateChecks) relabel(n *node) {
	for _, a := range c.m.asks {
		c.log.reachIf(a.stage == pending && slices.Contains(a.refusers, n), relabelled)
		a.refusers = without(a.refusers, n)
	}
}

// mayBeBarred reports whether a node that passes an ask may still be taken to refuse it.
// What a fickle node has told one refused ask may be applied to the others.
func (a *ask) mayBeBarred(n *node) bool {
	return a.app.calls >= manyCalls || a.doubted && n.fickle && n.hasRefused || slices.Contains(a.refusers, n)
}

// mayDoubt reports whether a node may be tried last, for what it said of another of the application's asks.
func (p *app) mayDoubt(n *node) bool {
	return slices.Contains(p.doubts, n) || n.taints&p.excluded != 0 || n.fickle && p.excluded != 0
}

// endTrial marks an ask that was refused and then not placed.
func (c *predicateChecks) endTrial() {
	if c.trying != nil {
		c.trying.refused, c.trying = true, nil
	}
}

// isRetried reports whether an ask has its turn when its retry comes.
func isRetried(a *ask) bool {
	return a.refused && (a.RequiredNode != "" || a.preemptions > 0) || a.RequiredNode != "" && a.Class != nil
}

// checkRetriesCame follows a full round of the scheduler's work. A refused ask that
// could run now must have been tried within the longest delay.
func (c *predicateChecks) checkRetriesCame() {
	refused := filter(c.m.asks, func(a *ask) bool { return a.refused && a.stage == pending })
	if len(refused) == 0 || c.m.paused || c.m.isProxied {
		return
	}
	c.log.reachIf(len(refused) > fewRefused, manyRefused)
	c.m.tally()
	delay := longestRetryDelay
	if len(refused) > fewRefused { // asks and nodes take turns, 8 to a round
		delay *= time.Duration(1 + max(len(refused), len(c.m.nodes))/8)
	}
	for _, a := range refused {
		isDue := c.m.now.Sub(a.asked) > delay && (a.RequiredNode != "" || c.m.now.Sub(c.m.refusedPlaced) > movingTime+longestRetryDelay)
		if isDue && a.hold == noHold && !a.Placeholder && !c.m.mayBackOff(a.app) && c.backfill.canRun(a, false) {
			failf("%s could run, but has not been retried for %v", a.Key, c.m.now.Sub(a.asked))
		}
	}
}
