package usage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

// Totals answers a Query from the entries that it is given.
type Totals struct {
	query       Query
	from, until day
	rows        map[rowKey]*Row
}

type rowKey struct {
	name string
	day  day
}

// NewTotals fails for a query that makes no sense.
func NewTotals(query Query) (*Totals, error) {
	if query.By != Queue && query.By != User && query.By != Group {
		return nil, fmt.Errorf("usage goes by queue, user or group, not by %q", query.By)
	}
	if !query.Until.IsZero() && !query.Until.After(query.From) {
		return nil, fmt.Errorf("until %s is not after from %s", config.FormatTime(query.Until), config.FormatTime(query.From))
	}
	if query.Queue = strings.ToLower(query.Queue); query.By == Queue {
		query.Name = strings.ToLower(query.Name)
	}
	t := &Totals{query: query, from: dayOf(query.From.Unix()), until: endOfDays, rows: map[rowKey]*Row{}}
	if !query.Until.IsZero() {
		t.until = dayOf(query.Until.Add(24*time.Hour - 1).Unix())
	}
	return t, nil
}

// Add counts an account. It fails if the query asks for days that are kept only by month.
func (t *Totals) Add(e *Entry) error {
	oldest, daily := (dayOf(e.copied).month() - monthsKept).first(), e.daily.first()
	for _, d := range [...]day{t.from, t.until} {
		if d > oldest && d < daily && d != d.month().first() {
			return fmt.Errorf("the history is so large that usage before %s is kept by month: start and end on the first of a month", daily.time().Format(time.DateOnly))
		}
	}
	names := t.namesOf(e)
	if len(names) == 0 {
		return nil
	}
	e.settle()
	var total row
	for d, used := range e.past.rows(max(t.from, oldest), t.until) {
		switch {
		case !t.query.Daily:
			total = total.plus(used)
		case d < daily:
			t.count(names, d.month().first(), e, used)
		default:
			t.count(names, d, e, used)
		}
	}
	t.count(names, 0, e, total)
	return nil
}

// namesOf returns the rows that an account counts for.
func (t *Totals) namesOf(e *Entry) (names []string) {
	scope := cmp.Or(t.query.Queue, rootPath)
	switch {
	case !isWithin(e.Queue, scope):
	case t.query.By == User:
		names = []string{e.User}
	case t.query.By == Group:
		names = []string{e.Group}
	default:
		for path := e.Queue; len(path) >= len(scope); path = ParentPath(path) {
			names = append(names, path)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || t.query.Name != "" && name != t.query.Name || t.query.Names != nil && !t.query.Names[name]
	})
}

func (t *Totals) count(names []string, d day, e *Entry, used row) {
	if used.isZero() {
		return
	}
	for _, name := range names {
		r := t.rows[rowKey{name, d}]
		if r == nil {
			r = &Row{Name: name, Used: map[string]Seconds{}}
			if t.rows[rowKey{name, d}] = r; t.query.Daily {
				r.Day, r.WholeMonth = d.time(), d < e.daily.first()
			}
		}
		for i, amount := range used {
			if !amount.IsZero() {
				r.Used[e.columns[i].name] = r.Used[e.columns[i].name].Plus(amount)
			}
		}
	}
}

// Rows returns the answer, by name and then by day.
func (t *Totals) Rows() []Row {
	rows := make([]Row, 0, len(t.rows))
	for _, r := range t.rows {
		rows = append(rows, *r)
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Day.Compare(b.Day)) })
	return rows
}

// Add counts an account's decayed usage towards the share, and finds its dominant resource anew.
func (s *Share) Add(e *Entry, scale Scale) {
	e.decay(e.copied)
	if s.Decayed == nil {
		s.Decayed = map[string]float64{}
	}
	lifetime := (&meter{halfLife: s.HalfLife.Seconds()}).lifetime()
	for _, c := range e.columns {
		if c.decayed == 0 {
			continue
		}
		s.Decayed[c.name] += c.decayed
		if share := scale.share(c.name, s.Decayed[c.name]/lifetime); share > s.Share || share == s.Share && share > 0 && c.name > s.Resource {
			s.Share, s.Resource = share, c.name
		}
	}
}
