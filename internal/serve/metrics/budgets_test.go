package metrics

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/usage"
)

func (f *fakeLoop) Budgets(ctx context.Context, _ string) ([]usage.BudgetStatus, error) {
	return read(ctx, f, func() []usage.BudgetStatus {
		if f.budgets == nil {
			return nil
		}
		return f.budgets()
	})
}

// gpuBudget is one of 10 GPU-hours a day.
func gpuBudget(kind usage.Kind, name string, used time.Duration) usage.BudgetStatus {
	_, renews := config.Day.Around(time.Now())
	return usage.BudgetStatus{
		Kind: kind, Name: name, Queue: "root.a", Budget: config.Budget{Period: config.Day, Hours: config.Quantities{"gpu": 10}},
		Used: map[string]usage.Seconds{"gpu": usage.Product(1, int64(used.Seconds()))}, Fraction: used.Hours() / 10, Renews: renews,
	}
}

func TestABudgetWarnsAsRunningWorkSpendsIt(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		began, ended := time.Now(), time.Now().Add(9*time.Hour) // the virtual clock starts at midnight
		f.change(func() {
			f.counters.Allocated = 1
			f.budgets = func() []usage.BudgetStatus {
				used := min(time.Since(began), ended.Sub(began))
				if time.Since(began) >= 24*time.Hour {
					used = 0
				}
				return []usage.BudgetStatus{gpuBudget(usage.Queue, "root.a", used)}
			}
		})
		pass(8*time.Hour - time.Minute)
		wantSeries(t, m, `allot_budget_warnings{kind="queue"} 0`, `allot_budget_warnings{kind="user"} 0`)
		pass(2 * time.Minute)
		wantSeries(t, m, `allot_budget_warnings{kind="queue"} 1`)

		pass(time.Until(ended))
		f.change(func() { f.counters.Allocated = 0 })
		pass(time.Minute)
		before := f.readCount()
		pass(14 * time.Hour)
		if wantSeries(t, m, `allot_budget_spent_ratio{kind="queue",name="root.a",queue="root.a",resource="gpu"} 0.9`); f.readCount() != before {
			t.Errorf("an idle loop was read %d times", f.readCount()-before)
		}
		pass(time.Hour)
		wantSeries(t, m, `allot_budget_warnings{kind="queue"} 0`)
	})
}

func TestOnlyTheMostSpentBudgetsHaveSeries(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() {
			f.budgets = func() []usage.BudgetStatus {
				all := []usage.BudgetStatus{gpuBudget(usage.Group, "lab", 0)}
				for i := range 2 * namedBudgets {
					all = append(all, gpuBudget(usage.User, fmt.Sprint("u", i), 8*time.Hour+time.Duration(i)*time.Second))
				}
				return all
			}
		})
		pass(time.Second)
		wantSeries(t, m, `allot_budget_warnings{kind="user"} 2000`, `allot_budget_spent_ratio{kind="group",name="lab",queue="root.a",resource="gpu"} 0`)
		if body := scrape(m, "").Body.String(); !strings.Contains(body, `"u1000"`) || strings.Contains(body, `"u999"`) {
			t.Error("the users with series are not the 1,000 who have spent most")
		}
	})
}
