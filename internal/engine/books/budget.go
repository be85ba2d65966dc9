package books

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Budgets follows the budgets of queues, users and groups. It tells the gate what is spent
// through the Spent of a queue or a limit, which it sets by timer at the very second.
type Budgets struct {
	books *Books
	byKey map[budgetKey]*budget
	// sweepAt is the size at which byKey is next cleared of what has nothing to remember.
	sweepAt int
	// RunningLast counts the spent budgets whose work runs last.
	RunningLast int
}

// budgetKey names who has a budget, and on which queue.
type budgetKey struct {
	kind        usage.Kind
	name, queue string
}

// budget outlasts the queue or the limit that it is bound to, which come and go with the work.
type budget struct {
	*usage.Spending
	budgetKey
	books *Books
	// At most one of queue and limit is set, and held is what that one uses.
	boundQueue *Queue
	boundLimit *ugm.Usage
	held       *resource.Sum
	spent      resource.Vector
	timer      Timer
	// These are the ends of the last periods in which an event said that it is low, and spent.
	toldLow, toldSpent int64
}

func (s *Budgets) find(key budgetKey, setting *config.Budget) *budget {
	k := s.byKey[key]
	if k == nil {
		env := s.books.Env
		k = &budget{Spending: usage.NewSpending(setting, env.Names, env.Second()), budgetKey: key, books: s.books, held: &resource.Sum{}}
		s.byKey[key] = k
	}
	return k
}

func keyOfLimit(name, queue string, isGroup bool) budgetKey {
	if isGroup {
		return budgetKey{usage.Group, name, queue}
	}
	return budgetKey{usage.User, name, queue}
}

// bind finds an application's budgets.
func (s *Budgets) bind(app *App) {
	app.budgets = nil
	for q := app.Queue; q != nil; q = q.Above {
		if q.Budget != nil {
			app.budgets = append(app.budgets, s.bindQueue(q))
		}
	}
	for limit := range app.Account.Limits() {
		if limit.Budget == nil {
			continue
		}
		k := s.find(keyOfLimit(limit.Name, limit.Queue, limit.IsGroup), limit.Budget)
		if app.budgets = append(app.budgets, k); k.boundLimit != limit {
			k.boundLimit, limit.Spent = limit, k.spent
			k.follow(&limit.Used)
		}
	}
	if len(s.byKey) > s.sweepAt {
		now := s.books.Env.Second()
		maps.DeleteFunc(s.byKey, func(_ budgetKey, k *budget) bool {
			return !k.isBound() && !k.timer.Armed() && k.Status(now, k.held).Fraction == 0
		})
		s.sweepAt = 2 * len(s.byKey)
	}
}

func (s *Budgets) bindQueue(q *Queue) *budget {
	k := s.find(budgetKey{usage.Queue, q.Path, q.Path}, q.Budget)
	if k.boundQueue != q {
		k.boundQueue, q.Spent = q, k.spent
		k.follow(&q.Used)
	}
	return k
}

func (k *budget) isBound() bool {
	return k.boundQueue != nil && !k.boundQueue.Pruned || k.boundLimit != nil && k.boundLimit.IsOpen()
}

func (k *budget) follow(held *resource.Sum) {
	k.Settle(k.books.Env.Second(), k.held)
	k.held = held
	k.review()
}

func (s *Budgets) stop() {
	for _, k := range s.byKey {
		k.timer.Stop()
	}
}

// Recount works every budget out anew from the ledger, so that one that has just been set
// counts from the start of its period. With any budget, it visits every account.
func (s *Budgets) Recount() {
	b, old := s.books, s.byKey
	s.stop()
	s.byKey, s.RunningLast = map[budgetKey]*budget{}, 0
	used := b.Apps.Accounts.HasBudgets()
	b.Queues.Root.Walk(func(q *Queue) {
		if used = used || q.Budget != nil || q.Template != nil && q.Template.Budget != nil; q.Spent != nil {
			q.Spent = nil
			b.Changes.TouchQueue(q)
		}
	})
	if used {
		for e := range b.Usage.Ledger.Accounts(b.Env.Second) {
			for key, setting := range s.budgetsOver(e) {
				s.find(key, setting).Include(e)
			}
		}
	}
	for key, k := range old {
		if limit := k.boundLimit; limit != nil && k.spent != nil {
			b.Changes.loosened(ugm.Account{User: limit})
		}
		if now := s.byKey[key]; now != nil && maps.Equal(now.Budget.Hours, k.Budget.Hours) {
			now.toldLow, now.toldSpent = k.toldLow, k.toldSpent
		}
	}
	s.sweepAt = 2 * len(s.byKey)
	b.Queues.Root.Walk(func(q *Queue) {
		for _, app := range q.Apps.Items {
			s.bind(app)
		}
	})
}

// budgetsOver yields the budgets that an account of the ledger counts against.
func (s *Budgets) budgetsOver(e *usage.Entry) iter.Seq2[budgetKey, *config.Budget] {
	return func(yield func(budgetKey, *config.Budget) bool) {
		b := s.books
		for path := e.Queue; path != ""; path = usage.ParentPath(path) {
			if setting := s.ofQueueAt(path, path == e.Queue); setting != nil && !yield(budgetKey{usage.Queue, path, path}, setting) {
				return
			}
		}
		for limit := range b.Apps.Accounts.BudgetsOver(e.Queue, e.User, e.Group) {
			if !yield(keyOfLimit(limit.Name, limit.Queue, limit.IsGroup), limit.Budget) {
				return
			}
		}
	}
}

// ofQueueAt returns the budget of a queue. A leaf that is gone would get that of a template.
func (s *Budgets) ofQueueAt(path string, isLeaf bool) *config.Budget {
	q := s.books.Queues.At(path)
	if q != nil {
		return q.Budget
	}
	for ; isLeaf && q == nil && path != ""; path = usage.ParentPath(path) {
		q = s.books.Queues.At(path)
	}
	if q == nil || q.Template == nil {
		return nil
	}
	return q.Template.Budget
}

// review settles the budget, and acts on what has changed.
func (k *budget) review() {
	b := k.books
	k.Settle(b.Env.Second(), k.held)
	if spent := k.Spent(); !spent.Equal(k.spent) {
		k.setSpent(spent)
	}
	switch {
	case k.spent != nil && k.toldSpent != k.Renews():
		k.toldLow, k.toldSpent = k.Renews(), k.Renews()
		k.announce("has spent")
	case k.IsLow() && k.toldLow != k.Renews():
		k.toldLow = k.Renews()
		k.announce(fmt.Sprintf("has used %.0f%% of", 100*usage.WarnAt))
	}
	k.watch()
}

// watch follows a rise in the holdings. A fall needs nothing, since a timer may fire early.
func (k *budget) watch() {
	env := k.books.Env
	if second, ever := k.Next(k.held); ever && (!k.timer.Armed() || env.startOf(second) < k.timer.At) {
		env.Timers.Arm(&k.timer, env.startOf(second), k.review)
	}
}

func (k *budget) setSpent(spent resource.Vector) {
	b := k.books
	if k.Budget.RunsLast {
		b.Budgets.RunningLast += min(1, len(spent)) - min(1, len(k.spent))
	}
	if k.spent = spent; !k.isBound() {
		return
	}
	if q := k.boundQueue; q != nil {
		q.Spent = spent
		b.Changes.TouchQueue(q)
	} else {
		k.boundLimit.Spent = spent
		b.Changes.loosened(ugm.Account{User: k.boundLimit})
	}
	b.Changes.Note(SettingsChanged)
}

func (k *budget) status() usage.BudgetStatus {
	status := k.Status(k.books.Env.Second(), k.held)
	status.Kind, status.Name, status.Queue = k.kind, k.name, k.queue
	return status
}

func (k *budget) announce(verb string) {
	status := k.status()
	event := events.Event{Type: events.Queue, Change: events.Set, Object: k.name, Message: DescribeBudget(&status, verb) + "; it renews at " + config.FormatTime(status.Renews)}
	if k.kind != usage.Queue {
		event.Type, event.Reference = events.UserGroup, k.queue
	}
	k.books.Env.Record(event)
}

// DescribeBudget gives, for example, "queue `root.lab` has spent its budget for the month: 5012 of
// 5000 nvidia.com/gpu hours".
func DescribeBudget(status *usage.BudgetStatus, verb string) string {
	where := ""
	if status.Kind != usage.Queue {
		where = " on `" + status.Queue + "`"
	}
	var amounts []string
	for _, name := range status.Resources() {
		amounts = append(amounts, fmt.Sprintf("%s of %s %s hours", hoursText(name, status.Used[name]), hoursText(name, usage.Product(status.Hours[name], 3600)), name))
	}
	return fmt.Sprintf("%s `%s` %s its budget for the %s%s: %s", status.Kind, status.Name, verb, status.Period, where, strings.Join(amounts, ", "))
}

func hoursText(name string, used usage.Seconds) string {
	hours, unit := used.Hours(name), ""
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"} {
		if name == "memory" && hours >= 1024 {
			hours, unit = hours/1024, larger
		}
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(hours, 'f', 3, 64), "0"), ".") + unit
}

// Behind returns the budget that made the gate refuse.
func (s *Budgets) Behind(queue *Queue, limit *ugm.Usage) usage.BudgetStatus {
	if limit != nil {
		return s.byKey[keyOfLimit(limit.Name, limit.Queue, limit.IsGroup)].status()
	}
	return s.byKey[budgetKey{usage.Queue, queue.Path, queue.Path}].status()
}

// All yields the budgets that are in use, and then the others that the settings name. The
// books may change between two.
func (s *Budgets) All() iter.Seq[usage.BudgetStatus] {
	return func(yield func(usage.BudgetStatus) bool) {
		b, listed := s.books, map[budgetKey]bool{}
		for key, k := range s.byKey {
			if status := k.status(); !listed[key] && (k.isBound() || status.Fraction > 0) {
				if listed[key] = true; !yield(status) {
					return
				}
			}
		}
		unused := func(key budgetKey, setting *config.Budget) bool {
			return setting == nil || listed[key] || yield(usage.Untouched(key.kind, key.name, key.queue, setting, time.Unix(b.Env.Second(), 0)))
		}
		for _, q := range b.Queues.byTreeNode {
			if !unused(budgetKey{usage.Queue, q.Path, q.Path}, q.Budget) {
				return
			}
		}
		for limit := range b.Apps.Accounts.NamedBudgets() {
			if !unused(keyOfLimit(limit.Name, limit.Queue, limit.IsGroup), limit.Budget) {
				return
			}
		}
	}
}

// IsLeftover reports whether a spent budget lets an ask run only in room that nobody else wants.
func (a *Ask) IsLeftover() bool {
	for _, k := range a.App.budgets {
		if k.Budget.RunsLast && k.spent != nil && a.Demand().Size.Overlaps(k.spent) {
			return true
		}
	}
	return false
}

// IsOverBudget reports whether any budget is spent for what the ask, or its gang, would use.
func (a *Ask) IsOverBudget() bool {
	return slices.ContainsFunc(a.App.budgets, func(k *budget) bool { return a.Lead().Demand().Size.Overlaps(k.spent) })
}
