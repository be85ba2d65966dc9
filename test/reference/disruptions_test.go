package reference

import (
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/msg"
)

var (
	budgetSpared = newMilestone("preemption that spared cheaper work, to keep a disruption budget")
	budgetKept   = newMilestone("work evicted within its disruption budget")
	budgetBroken = newMilestone("work evicted beyond its disruption budget")
)

// disruptionChecks keep the resource manager's disruption budgets, and require that it is
// told the truth about each eviction.
type disruptionChecks struct {
	m   *model
	log *journal

	budgets map[string]*msg.DisruptionBudget
	// victim and eviction are those of the last call of Evicting, until its release.
	victim   *ask
	eviction msg.Eviction
}

// budget makes one that allows nothing if the name is new.
func (c *disruptionChecks) budget(name string) *msg.DisruptionBudget {
	if c.budgets[name] == nil {
		c.budgets[name] = &msg.DisruptionBudget{Name: name}
	}
	return c.budgets[name]
}

// budgetsIn reads a field such as covered=d,e.
func (c *disruptionChecks) budgetsIn(l line) (budgets []*msg.DisruptionBudget) {
	for name := range strings.FieldsFuncSeq(l.get("covered"), func(r rune) bool { return r == ',' }) {
		budgets = append(budgets, c.budget(name))
	}
	return budgets
}

func (c *disruptionChecks) checkEvicting(victim *ask, eviction msg.Eviction) {
	expect(victim != nil && c.victim == nil, "an eviction was announced twice, or of work that is gone")
	var broken []string
	for _, budget := range victim.budgets {
		if budget.Allowed <= 0 {
			broken = append(broken, budget.Name)
		}
		budget.Allowed = max(0, budget.Allowed-1)
	}
	expect(slices.Equal(broken, eviction.Broken), "the eviction of %s breaks %q, not %q", victim.Key, broken, eviction.Broken)
	c.log.reachIf(broken != nil, budgetBroken)
	c.log.reachIf(broken == nil && victim.budgets != nil, budgetKept)
	c.victim, c.eviction, victim.breached = victim, eviction, broken != nil
}

// checkReleased compares a release for preemption with what was announced just before.
func (c *disruptionChecks) checkReleased(victim *ask, message string) {
	if c.m.isProxied {
		return
	}
	expect(c.victim == victim, "%s was evicted unannounced", victim.Key)
	c.victim = nil
	isForNobody := strings.Contains(message, "quota change") || strings.Contains(message, "runtime.max")
	if expect((c.eviction.Preemptor == nil) == isForNobody, "the wrong preemptor was named for %s", victim.Key); isForNobody {
		return
	}
	a := c.m.ask(c.eviction.Preemptor.Key)
	expect(a != nil && a.stage == pending && a.held == c.m.node(c.eviction.Node), "%s was evicted for an ask that does not hold %q", victim.Key, c.eviction.Node)
}

func allowances(asks []*ask) map[*msg.DisruptionBudget]int {
	allowed := map[*msg.DisruptionBudget]int{}
	for _, a := range asks {
		for _, budget := range a.budgets {
			allowed[budget] = budget.Allowed
		}
	}
	return allowed
}

// breaches counts the victims that some budget would not allow.
func (h *hunt) breaches(victims []*ask) (count int) {
	taken := map[*msg.DisruptionBudget]int{}
	for _, victim := range victims {
		breaks := false
		for _, budget := range victim.budgets {
			taken[budget]++
			breaks = breaks || taken[budget] > h.allowed[budget]
		}
		if breaks {
			count++
		}
	}
	return count
}
