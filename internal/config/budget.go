package config

import (
	"cmp"
	"strings"
	"time"
)

// Budget caps what a queue, user or group may use in each period.
type Budget struct {
	Period Period
	// Hours holds positive amounts, each of which may be held for one hour.
	Hours Quantities
	// RunsLast lets work go on, once the budget is spent, in room that nobody else wants.
	RunsLast bool
}

// Period is a span of the calendar in UTC.
type Period string

// A week starts on Monday.
const (
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
)

// Around returns the start of the period that holds t, and the start of the next.
func (p Period) Around(t time.Time) (start, end time.Time) {
	year, month, day := t.UTC().Date()
	start = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	switch p {
	case Month:
		start = start.AddDate(0, 0, 1-day)
		return start, start.AddDate(0, 1, 0)
	case Week:
		start = start.AddDate(0, 0, -(int(start.Weekday())+6)%7)
		return start, start.AddDate(0, 0, 7)
	}
	return start, start.AddDate(0, 0, 1)
}

func (b *treeBuilder) budget(d *BudgetDoc, where position) *Budget {
	if d == nil {
		return nil
	}
	spent := cmp.Or(strings.ToLower(d.Spent), "wait")
	budget := &Budget{Period: Period(strings.ToLower(d.Period)), Hours: b.amounts.quantities(d.Hours, where.in("hours")), RunsLast: spent == "last"}
	switch budget.Period {
	case Day, Week, Month:
	case "":
		b.report.errorf(where, "a budget needs a period: day, week or month")
	default:
		b.report.errorf(where.in("period"), "a budget's period must be day, week or month, not %s", quoted(d.Period)).like(d.Period, "day", "week", "month")
	}
	if spent != "wait" && spent != "last" {
		b.report.errorf(where.in("spent"), "a budget's spent must be wait or last, not %s", quoted(d.Spent)).like(d.Spent, "wait", "last")
	}
	if len(d.Hours) == 0 {
		b.report.errorf(where.in("hours"), "a budget needs the hours of at least one resource, such as hours: {vcore: 5000}")
	}
	for _, name := range sortedKeys(budget.Hours) {
		if budget.Hours[name] == 0 {
			b.report.errorf(where.in("hours", name), "the hours of %s must be positive; to forbid a resource, give it a max of 0", shown(name))
		}
	}
	return budget
}
