package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/statement"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/internal/view"
)

// accountingAPI serves usage over time.
type accountingAPI struct {
	directory directory
	operator  view.Operator
}

// day reads a query parameter that is a day or a month. It is zero if absent.
func (c *call) day(name string) (time.Time, error) {
	text := c.query.Get(name)
	for _, layout := range []string{time.DateOnly, "2006-01"} {
		if day, err := time.Parse(layout, text); err == nil && day.Year() >= 1970 || text == "" {
			return day, nil
		}
	}
	return time.Time{}, refuse(http.StatusBadRequest, "%s must be a day such as 2030-05-17 or a month such as 2030-05, not %q", name, text)
}

// span reads from and until. Without until it runs through today, and without from it
// starts with the month of its last day.
func (c *call) span(now time.Time) (from, until time.Time, err error) {
	from, fromErr := c.day("from")
	until, untilErr := c.day("until")
	if err := cmp.Or(fromErr, untilErr); err != nil {
		return from, until, err
	}
	if until.IsZero() {
		if until = now.UTC().Truncate(24*time.Hour).AddDate(0, 0, 1); !from.Before(until) {
			return from, until, refuse(http.StatusBadRequest, "from is after today, which in UTC is %s", now.UTC().Format(time.DateOnly))
		}
	}
	if from.IsZero() {
		last := until.AddDate(0, 0, -1)
		from = last.AddDate(0, 0, 1-last.Day())
	}
	if !from.Before(until) {
		err = refuse(http.StatusBadRequest, "until is the first day that is left out, so it must come after from")
	}
	return from, until, err
}

// nameOf reads the parameter name. Only a queue's may be in any case.
func nameOf(c *call, kind string) string {
	if kind == string(usage.Queue) {
		return strings.ToLower(c.query.Get("name"))
	}
	return c.query.Get("name")
}

func (api *accountingAPI) getHistory(c *call) error {
	by, byErr := c.choice("by", string(usage.Queue), string(usage.User), string(usage.Group))
	daily, dailyErr := c.flag("daily")
	format, formatErr := c.choice("format", "json", "csv")
	from, until, spanErr := c.span(time.Now())
	l, err := api.directory.listing(c)
	if err := cmp.Or(byErr, dailyErr, formatErr, spanErr, err); err != nil {
		return err
	}
	if format == "csv" && c.query.Get("limit") == "" {
		l.limit = math.MaxInt // a file cannot say that it is only a page
	}
	query := usage.Query{
		By: usage.Kind(by), From: from, Until: until, Queue: strings.ToLower(c.query.Get("queue")), Name: nameOf(c, by), Daily: daily,
	}
	history := &view.History{By: view.Kind(by), From: from.Format(time.DateOnly), Until: until.Format(time.DateOnly), Durable: api.operator.Durable()}
	if history.Page, err = l.consumers(c, query); err != nil {
		return err
	}
	if history.Total == 0 && query.Queue != "" {
		// A queue that has gone still has its history, so only an empty one can be a slip.
		if err := l.find(c.ctx, queueKind, query.Queue); err != nil {
			return err
		}
	}
	if format == "json" {
		return c.reply(history)
	}
	c.w.Header().Set("Content-Type", "text/csv; charset=UTF-8")
	c.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="usage-by-%s-%s-%s.csv"`, by, history.From, history.Until))
	return statement.WriteCSV(c.w, history, query.Daily)
}

// keeps applies the filters that the ledger does not.
func (l listing) keeps(c *call, name string) bool {
	parent := c.query.Get("parent")
	return l.finds(name) && (parent == "" || strings.EqualFold(inspect.ParentPath(name), parent))
}

// consumers chooses a page by the totals, and only then reads its days: those of everybody
// could be millions of rows.
func (l listing) consumers(c *call, query usage.Query) (page view.Page[view.Consumer], err error) {
	ledger, whole := inspect.LedgerOf(l.Reader), query
	whole.Daily = false
	rows, err := ledger.Usage(c.ctx, l.partition.Name, whole)
	if err != nil {
		return page, err
	}
	parents := map[string]bool{}
	for i := 0; query.By == usage.Queue && i < len(rows); i++ {
		parents[inspect.ParentPath(rows[i].Name)] = true
	}
	rows = slices.DeleteFunc(rows, func(row usage.Row) bool { return !l.keeps(c, row.Name) })
	if by := c.query.Get("sort"); by != "" {
		slices.SortStableFunc(rows, func(a, b usage.Row) int { return cmp.Compare(b.Used[by].Float(), a.Used[by].Float()) })
	}
	page = pageOf(l, rows, func(row *usage.Row) view.Consumer {
		return view.Consumer{Name: row.Name, Splits: parents[row.Name], Consumption: consumptionOf(row.Used)}
	})
	if !query.Daily || len(page.Items) == 0 {
		return page, nil
	}
	query.Names = map[string]bool{}
	for _, consumer := range page.Items {
		query.Names[consumer.Name] = true
	}
	rows, err = ledger.Usage(c.ctx, l.partition.Name, query)
	days := map[string][]usage.Row{}
	for _, row := range rows {
		days[row.Name] = append(days[row.Name], row)
	}
	for i := range page.Items {
		setDays(&page.Items[i], days[page.Items[i].Name])
	}
	return page, err
}

// setDays also replaces the totals, so that they add up although a second may have passed.
func setDays(consumer *view.Consumer, days []usage.Row) {
	total := map[string]usage.Seconds{}
	for _, row := range days {
		for name, used := range row.Used {
			total[name] = total[name].Plus(used)
		}
		consumer.Days = append(consumer.Days, view.Day{Day: row.Day.UTC().Format(time.DateOnly), WholeMonth: row.WholeMonth, Consumption: consumptionOf(row.Used)})
	}
	consumer.Consumption = consumptionOf(total)
}

func consumptionOf(used map[string]usage.Seconds) view.Consumption {
	consumption := view.Consumption{Hours: hoursOf(used), Seconds: map[string]json.Number{}}
	for name, seconds := range used {
		consumption.Seconds[name] = json.Number(seconds.String())
	}
	return consumption
}

func hoursOf(used map[string]usage.Seconds) view.Hours {
	hours := view.Hours{}
	for name, seconds := range used {
		hours[name] = seconds.Float() / time.Hour.Seconds()
	}
	return hours
}

func (api *accountingAPI) listShares(c *call) error {
	by, byErr := c.choice("by", string(usage.Queue), string(usage.User), string(usage.Group))
	ranked, rankedErr := c.flag("ranked")
	l, err := api.directory.listing(c)
	if err := cmp.Or(byErr, rankedErr, err); err != nil {
		return err
	}
	shares, err := inspect.LedgerOf(l.Reader).Shares(c.ctx, l.partition.Name, usage.Kind(by))
	if err != nil {
		return err
	}
	name := nameOf(c, by)
	shares = slices.DeleteFunc(shares, func(s usage.Share) bool {
		return name != "" && s.Name != name || !l.keeps(c, s.Name) || ranked && !s.Ranked
	})
	slices.SortStableFunc(shares, func(a, b usage.Share) int { return cmp.Compare(b.Share, a.Share) })
	return c.reply(pageOf(l, shares, func(s *usage.Share) view.Share {
		return view.Share{
			Name: s.Name, Queue: s.Queue, Share: s.Share, Resource: s.Resource, Weight: s.Weight, Ranked: s.Ranked, HalfLifeSeconds: s.HalfLife.Seconds(),
		}
	}))
}

func (api *accountingAPI) listBudgets(c *call) error {
	kind, kindErr := c.choice("kind", anyKind, string(usage.Queue), string(usage.User), string(usage.Group))
	l, err := api.directory.listing(c)
	if err := cmp.Or(kindErr, err); err != nil {
		return err
	}
	budgets, err := inspect.LedgerOf(l.Reader).Budgets(c.ctx, l.partition.Name)
	if err != nil {
		return err
	}
	name := nameOf(c, kind)
	budgets = slices.DeleteFunc(budgets, func(b usage.BudgetStatus) bool {
		return kind != anyKind && b.Kind != usage.Kind(kind) || name != "" && b.Name != name || !l.finds(b.Name)
	})
	slices.SortStableFunc(budgets, func(a, b usage.BudgetStatus) int { return cmp.Compare(b.Fraction, a.Fraction) })
	return c.reply(pageOf(l, budgets, budgetView))
}

func budgetView(b *usage.BudgetStatus) view.Budget {
	budget := view.Budget{
		Kind: view.Kind(b.Kind), Name: b.Name, Queue: b.Queue, Period: string(b.Period), WhenSpent: "wait", Renews: b.Renews.UTC(),
		Hours: view.Hours{}, Spent: hoursOf(b.Used), Share: b.Fraction, Exhausted: b.Spent,
	}
	if b.RunsLast {
		budget.WhenSpent = "last"
	}
	for name, hours := range b.Hours {
		budget.Hours[name] = float64(hours)
	}
	return budget
}
