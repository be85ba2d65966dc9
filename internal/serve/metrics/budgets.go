package metrics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/usage"
)

// namedBudgets is the most budgets of each kind that have series. One "*" in a queue file
// gives every user a budget.
const namedBudgets = 1000

// budgetSample is the budgets of one registration. It is never changed.
type budgetSample struct {
	mostSpent []usage.BudgetStatus
	warnings  map[usage.Kind]int
	taken     time.Time
	// renews is the earliest that any does, and zero if there is no budget.
	renews time.Time
}

// outdated reports whether time alone has changed the budgets: running work spends them,
// and periods end, without any change that the loop would show.
func (s *budgetSample) outdated(now time.Time, workRuns bool) bool {
	return !s.renews.IsZero() && (workRuns && now.Sub(s.taken) >= maxRest || !now.Before(s.renews))
}

func sampleBudgets(ctx context.Context, manager *inspect.Manager) (budgetSample, error) {
	s := budgetSample{warnings: map[usage.Kind]int{}, taken: time.Now()}
	var all []usage.BudgetStatus
	for _, partition := range manager.Config.Partitions {
		budgets, err := inspect.LedgerOf(manager.Reader).Budgets(ctx, partition.Name)
		if err != nil {
			return s, err
		}
		all = append(all, budgets...)
	}
	slices.SortStableFunc(all, func(a, b usage.BudgetStatus) int { return cmp.Compare(b.Fraction, a.Fraction) })
	seen := map[usage.Kind]int{}
	for _, budget := range all {
		if seen[budget.Kind]++; seen[budget.Kind] <= namedBudgets {
			s.mostSpent = append(s.mostSpent, budget)
		}
		if budget.Fraction >= usage.WarnAt {
			s.warnings[budget.Kind]++
		}
		if s.renews.IsZero() || budget.Renews.Before(s.renews) {
			s.renews = budget.Renews
		}
	}
	return s, nil
}

func (e *exposition) budgets(samples []budgetSample) {
	warnings := e.gauge("allot_budget_warnings", "Budgets of which 80% or more is spent.", "kind")
	spent := e.gauge("allot_budget_spent_ratio", "The part of a budget that is spent in the present period.", "kind", "name", "queue", "resource")
	for _, kind := range []usage.Kind{usage.Queue, usage.User, usage.Group} {
		warnings.add(0, string(kind))
		for _, s := range samples {
			warnings.add(float64(s.warnings[kind]), string(kind))
		}
	}
	for _, s := range samples {
		for _, b := range s.mostSpent {
			for name, hours := range b.Hours {
				spent.raise(b.Used[name].Float()/(float64(hours)*time.Hour.Seconds()), string(b.Kind), b.Name, b.Queue, name)
			}
		}
	}
}
