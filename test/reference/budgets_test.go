package reference

import (
	"context"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/usage"
)

var (
	budgetAgreed     = newMilestone("budget agreed with the log of allocations")
	budgetRenewed    = newMilestone("ask placed under a budget that had been spent, and has renewed")
	ranLast          = newMilestone("ask placed last, since its budget is spent")
	ranBesideSpent   = newMilestone("ask placed that uses nothing of what its budget has spent")
	blockersOfBudget = map[usage.Kind]msg.Blocker{usage.Queue: msg.QueueBudget, usage.User: msg.UserBudget, usage.Group: msg.GroupBudget}
)

// budget is that of one queue, or of a user or group on one queue, as it stands.
type budget struct {
	*config.Budget
	kind        usage.Kind
	name, queue string
	used        amounts
	// spent is positive for each resource that has run out.
	spent amounts
}

func (m *model) countBudget(setting *config.Budget, kind usage.Kind, name, path string) *budget {
	b := &budget{Budget: setting, kind: kind, name: name, queue: path}
	start, end := setting.Period.Around(m.now)
	b.used = m.history.total(start.Unix(), end.Unix(), func(p payer) bool {
		return p.isWithin(path) && slices.Contains(p.names(kind), name) && (kind != usage.Group || m.groupChargedFor(p) == name)
	})
	for r, hours := range boundsOf(setting.Hours).amounts {
		if hours > 0 && b.used[r] >= hours*3600 {
			b.spent[r] = 1
		}
	}
	return b
}

// groupChargedFor differs from a payer's group where a nearer limit takes in all other groups.
func (m *model) groupChargedFor(p payer) string {
	path := p.queue
	for m.queue(path) == nil {
		path = path[:strings.LastIndexByte(path, '.')]
	}
	return chargedGroup(&app{queue: m.queue(path), groups: []string{p.group}})
}

// countBudgets follows every change of the time, the log, the queue file or the applications.
func (m *model) countBudgets() {
	for _, p := range m.apps {
		before := p.budgets
		p.budgets = nil
		for q := p.queue; q != nil; q = q.parent {
			if q.budget != nil {
				p.budgets = append(p.budgets, m.countBudget(q.budget, usage.Queue, q.path, q.path))
			}
		}
		for _, l := range p.limits {
			if l.budget != nil {
				p.budgets = append(p.budgets, m.countBudget(l.budget, map[bool]usage.Kind{false: usage.User, true: usage.Group}[l.isGroup], l.name, l.queue.path))
			}
		}
		if len(before) == len(p.budgets) && !slices.EqualFunc(before, p.budgets, func(a, b *budget) bool { return a.spent == b.spent }) {
			m.spentAt = m.now
		}
		m.hadBudgets = m.hadBudgets || p.budgets != nil
		p.hasSpent = p.hasSpent || find(p.budgets, func(b *budget) bool { return !b.spent.isZero() }) != nil
	}
}

// isSpentFor reports whether a budget has run out of something that an ask or its gang needs.
func (b *budget) isSpentFor(a *ask) bool {
	return !b.spent.isZero() && a.whole().size.overlaps(b.spent)
}

func (a *ask) isOverBudget() bool {
	return find(a.app.budgets, func(b *budget) bool { return b.isSpentFor(a) }) != nil
}

// runsLast reports whether an ask may have only room that nobody else wants.
func (a *ask) runsLast() bool { return a.isOverBudget() && !a.isRemainder() && a.hold == noHold }

// withinBudgets lets the rest of a gang through, or the members that are placed would idle.
func (rs *quotaRules) withinBudgets(a *ask) bool {
	return find(a.app.budgets, func(b *budget) bool { return b.isSpentFor(a) && (!b.RunsLast || !rs.m.takesLeftovers) }) == nil || a.isRemainder() || a.hold != noHold
}

// withLeftovers judges as the scheduler does when it has nothing else to place, until end is called.
func (m *model) withLeftovers() (end func()) {
	m.takesLeftovers = true
	return func() { m.takesLeftovers = false }
}

// checkBudget runs before an ask is placed. Work that runs last must find no other waiting
// that could run, unless it goes to its queue's reserved room.
func (c *placementChecks) checkBudget(a *ask, n *node) {
	if !a.runsLast() {
		isSpent := find(a.app.budgets, func(b *budget) bool { return !b.spent.isZero() }) != nil
		c.log.reachIf(isSpent && !a.isOverBudget(), ranBesideSpent)
		c.log.reachIf(!isSpent && a.app.hasSpent && a.app.budgets != nil, budgetRenewed)
		return
	}
	c.log.reach(ranLast)
	for _, b := range c.m.pendingAsks() {
		if b.hold == noHold && !c.m.mayBeAside(b) && !a.size.overlaps(c.m.reservedFor(a.app.queue, n)) && c.backfill.canRun(b, true) {
			failf("%s has spent its budget, but went before %s", a.Key, b.Key)
		}
	}
}

func judgeBudget(a *ask, reason msg.Reason) (holds bool, phrase string) {
	b := find(a.app.budgets, func(b *budget) bool {
		return blockersOfBudget[b.kind] == reason.Blocker && b.queue == reason.Queue && b.isSpentFor(a)
	})
	if b == nil {
		return false, ""
	}
	return true, "`" + b.name + "` has spent its budget"
}

func (c *ledgerChecks) checkBudgets() {
	listed := read(c, func(ctx context.Context, l inspect.LedgerReader) ([]usage.BudgetStatus, error) {
		return l.Budgets(ctx, "")
	})
	for _, status := range listed {
		b := c.m.countBudget(&status.Budget, status.Kind, status.Name, status.Queue)
		_, renews := b.Period.Around(c.m.now)
		for r, name := range resourceNames {
			expect(b.Hours[name] == 0 || secondsOf(status.Used)[r] == b.used[r] && slices.Contains(status.Spent, name) == (b.spent[r] > 0) && status.Renews.Equal(renews),
				"the budget of %s on %s has used %v, but is given as %+v", b.name, b.queue, b.used, status)
		}
		c.log.reachIf(!b.used.isZero(), budgetAgreed)
	}
	for _, p := range c.m.apps {
		for _, b := range p.budgets {
			expect(slices.ContainsFunc(listed, func(status usage.BudgetStatus) bool {
				return status.Kind == b.kind && status.Name == b.name && status.Queue == b.queue
			}),
				"the budget of %s on %s is not listed", b.name, b.queue)
		}
	}
}
