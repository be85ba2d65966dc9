package usage

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Spending follows one budget through its periods. Like an account, it is settled only when
// its holdings change, and what lies between is known in advance: Next says when to look.
type Spending struct {
	Budget *config.Budget
	// The present period runs from start to end, and it is settled up to at.
	start, end, at int64
	lines          []budgetLine // by name
}

type budgetLine struct {
	name              string
	id                resource.ID
	used, warn, limit Seconds
}

// NewSpending returns a spending of nothing. The budget's resources must be interned.
func NewSpending(budget *config.Budget, names *resource.Names, now int64) *Spending {
	s := &Spending{Budget: budget}
	for _, name := range slices.Sorted(maps.Keys(budget.Hours)) {
		id, _ := names.Lookup(name)
		s.lines = append(s.lines, budgetLine{name: name, id: id, warn: Product(budget.Hours[name], WarnAt*3600), limit: Product(budget.Hours[name], 3600)})
	}
	s.renew(now)
	s.at = now
	return s
}

func (s *Spending) renew(now int64) {
	start, end := s.Budget.Period.Around(time.Unix(now, 0))
	s.start, s.end, s.at = start.Unix(), end.Unix(), start.Unix()
	for i := range s.lines {
		s.lines[i].used = Seconds{}
	}
}

// Include adds what an account has used in the present period.
func (s *Spending) Include(e *Entry) {
	for i := range s.lines {
		line := &s.lines[i]
		line.used = line.used.Plus(e.UsedSince(time.Unix(s.start, 0), line.name))
	}
}

// Settle must be called before held changes.
func (s *Spending) Settle(now int64, held *resource.Sum) {
	if now == s.at {
		return
	}
	if now >= s.end {
		s.renew(now)
	}
	for i := range s.lines {
		line := &s.lines[i]
		line.used = line.used.Plus(Product(held.Get(line.id), now-s.at))
	}
	s.at = now
}

// ChargePast adds work that ran unseen from an earlier second until the last Settle.
func (s *Spending) ChargePast(size resource.Vector, from int64) {
	for i := range s.lines {
		line := &s.lines[i]
		line.used = line.used.Plus(Product(size.Get(line.id), s.at-max(from, s.start)))
	}
}

// Spent returns the resources that have run out, each with an amount of 1.
func (s *Spending) Spent() (spent resource.Vector) {
	for _, line := range s.lines {
		if line.limit.Minus(line.used).IsZero() {
			spent = spent.Plus(resource.Vector{{ID: line.id, Amount: 1}})
		}
	}
	return spent
}

// IsLow reports whether any resource has reached WarnAt.
func (s *Spending) IsLow() bool {
	return slices.ContainsFunc(s.lines, func(line budgetLine) bool { return line.warn.Minus(line.used).IsZero() })
}

// Renews returns the second at which the next period begins.
func (s *Spending) Renews() int64 { return s.end }

// Next returns a second no later than the one in which Spent or IsLow will next change, if
// held stays as it is. It reports false if they never will.
func (s *Spending) Next(held *resource.Sum) (at int64, ever bool) {
	at = s.end
	for _, line := range s.lines {
		rate := held.Get(line.id)
		ever = ever || rate > 0 || line.limit.Minus(line.used).IsZero()
		left := line.warn.Minus(line.used)
		if left.IsZero() {
			left = line.limit.Minus(line.used)
		}
		if rate > 0 && !left.IsZero() {
			// The float may be a hair too large, and a look that comes early costs little.
			wait := math.Ceil(left.Float() / float64(rate) * (1 - 1e-12))
			at = min(at, s.at+int64(min(wait, float64(s.end-s.at))))
		}
	}
	return at, ever
}

// Status reads the spending as of now, and changes nothing. The caller names it.
func (s *Spending) Status(now int64, held *resource.Sum) BudgetStatus {
	settled := *s
	settled.lines = slices.Clone(s.lines)
	settled.Settle(now, held)
	status := BudgetStatus{Budget: *s.Budget, Used: map[string]Seconds{}, Renews: time.Unix(settled.end, 0).UTC()}
	for _, line := range settled.lines {
		status.Used[line.name] = line.used
		status.Fraction = max(status.Fraction, line.used.Float()/line.limit.Float())
		if line.limit.Minus(line.used).IsZero() {
			status.Spent = append(status.Spent, line.name)
		}
	}
	return status
}
