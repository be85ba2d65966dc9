package reference

import (
	"cmp"
	"slices"
)

// swapChecks follow real asks into the places of their placeholders.
type swapChecks struct {
	m          *model
	log        *journal
	edit       *editor
	room       *roomRules
	backfill   *backfillRules
	predicates *predicateChecks
	windows    *windowChecks
}

// canSwap reports whether a real ask could replace a placeholder now.
func (c *swapChecks) canSwap(a *ask) bool {
	return find(c.m.placeholdersFor(a), func(placeholder *ask) bool {
		return placeholder.stage == allocated && a.size.fitsIn(placeholder.size) && find(c.m.nodes, func(n *node) bool {
			return (n == placeholder.node || c.backfill.hasUnbookedRoom(a, n)) && (a.RequiredNode == "" || a.RequiredNode == n.id) && c.room.passes(a, n)
		}) != nil
	}) != nil
}

func (c *swapChecks) beginSwap(a, placeholder *ask) {
	c.log.reach(swapped)
	expect(a != nil && a.stage == pending && !c.m.paused && !c.m.isHalted(a.app) && placeholder.stage == allocated &&
		slices.Contains(c.m.placeholdersFor(a), placeholder) && a.size.fitsIn(placeholder.size), "%s may not be replaced", placeholder.Key)
	expect(len(c.predicates.passed) > 0, "%s replaces %s unchecked", a.Key, placeholder.Key)
	last := c.predicates.passed[len(c.predicates.passed)-1]
	n := last.node
	expect(last.ask == a && (a.RequiredNode == "" || a.RequiredNode == n.id), "%s replaces %s without a passing predicate", a.Key, placeholder.Key)
	if last.allocate {
		expect(c.room.hasRoom(a, n), "%s was swapped to %s without room", a.Key, n.id)
		c.windows.checkOpen(a, n)
		c.log.reach(swappedElsewhere)
		a.node = n
	} else {
		expect(n == placeholder.node, "%s replaces %s, but was checked on %s", a.Key, placeholder.Key, n.id)
		expect(!a.avoids(n) || c.m.isProxied || !c.hasOpenNode(a), "%s is swapped onto drained %s, while another node is free", a.Key, n.id)
	}
	a.stage, a.partner, placeholder.partner = swapping, placeholder, a
	c.predicates.passed, c.predicates.trying = nil, nil
}

func (a *ask) avoids(n *node) bool { return n.drained && a.RequiredNode == "" }

func (c *swapChecks) hasOpenNode(a *ask) bool {
	return !a.doubted && find(c.m.nodes, func(n *node) bool { return c.backfill.hasUnbookedRoom(a, n) && c.room.passes(a, n) }) != nil
}

// callOffExcluded follows a call. A swap is off, without a predicate call, if its node has
// come to be excluded. An ask that has met an excluded placeholder waits for its retry, even
// once that placeholder has gone.
func (c *swapChecks) callOffExcluded() {
	for _, a := range c.m.asks {
		if a.vacated != nil && a.isExcludedFrom(a.vacated) {
			a.vacated, a.unannounced = nil, false
		}
		a.metExcluded = a.stage == pending && c.m.awaitsSwap(a) && (a.metExcluded || c.hasExcludedPlaceholder(a))
	}
}

// mayAwaitRetry reports whether a real ask may have found no node for its swap.
func (c *swapChecks) mayAwaitRetry(a *ask) bool {
	return a.refused || a.RequiredNode != "" || a.metExcluded || c.hasExcludedPlaceholder(a)
}

func (c *swapChecks) hasExcludedPlaceholder(a *ask) bool {
	return find(c.m.placeholdersFor(a), func(placeholder *ask) bool { return placeholder.node != nil && a.isExcludedFrom(placeholder.node) }) != nil
}

// endSwap follows the end of a placeholder.
func (c *swapChecks) endSwap(a *ask, n *node) {
	if c.m.tally(); n != a.vacated {
		expect(a.mayMove && slices.Contains(c.predicates.passed, verdict{a, n, true}) && hasSharedRoom(a, n), "%s moved to %s without room or a passing predicate", a.Key, n.id)
	}
	expect(!a.isExcludedFrom(n) || c.m.isProxied || c.m.paused, "%s replaced its placeholder on %s, which excludes it", a.Key, n.id)
	a.vacated, c.predicates.trying, a.declared = nil, nil, cmp.Or(a.declared, a.inherits)
	c.edit.allocate(a, n, c.m.now)
}
