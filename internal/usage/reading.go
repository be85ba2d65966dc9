package usage

import (
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

// Kind says whose usage is meant.
type Kind string

// Each application counts for its queue and those above, its user, and one group.
const (
	Queue Kind = "queue"
	User  Kind = "user"
	Group Kind = "group"
)

// Query selects from the history.
type Query struct {
	By Kind
	// From and Until are widened to whole days in UTC. Until is the first instant left
	// out, and a zero time leaves that side open.
	From, Until time.Time
	// Queue, if set, keeps only the work in that queue's subtree.
	Queue string
	// Name, if set, keeps only the rows with that name.
	Name string
	// Names, unless nil, keeps only the rows with one of these names.
	Names map[string]bool
	// Daily gives a row for each day, in place of one for the whole span.
	Daily bool
}

// Row is what one queue, user or group has used. A queue's row takes in its subtree.
type Row struct {
	Name string
	// Day is a midnight in UTC, or zero unless the query is daily.
	Day time.Time
	// WholeMonth marks a row for all the month that starts on Day. A very large history
	// keeps its oldest months so.
	WholeMonth bool
	// Used holds no zero.
	Used map[string]Seconds
}

// Share is the decayed usage of a queue, or of a user in one queue.
type Share struct {
	Kind Kind
	// Name is a queue's path or a user's name. Queue is the queue that ranks it: the
	// parent, or the user's leaf. It is empty for root.
	Name, Queue string
	// Decayed holds resource-seconds, each worth half as much after every HalfLife.
	Decayed  map[string]float64
	HalfLife time.Duration
	// Share is the dominant one, of Resource: 1 after holding all the cluster's for ever.
	Share    float64
	Resource string
	// Weight is 1 for a user. Under a usage order, the least Share over Weight goes first.
	Weight float64
	// Ranked says whether Queue does sort by usage.
	Ranked bool
}

// WarnAt is the part of a budget at which a warning is given.
const WarnAt = 0.8

// BudgetStatus is a budget, and how much of it has gone in the present period.
type BudgetStatus struct {
	Kind Kind
	// Name is a queue's path, or a user or group. Queue is where the budget is set.
	Name, Queue string
	config.Budget
	// Used has an entry for each resource in Hours.
	Used map[string]Seconds
	// Fraction is the largest part used of any resource. Running work can take it past 1.
	Fraction float64
	// Spent names, in order, the resources that have run out.
	Spent  []string
	Renews time.Time
}

// Untouched returns the status of a budget of which nothing has been used.
func Untouched(kind Kind, name, queue string, budget *config.Budget, now time.Time) BudgetStatus {
	status := BudgetStatus{Kind: kind, Name: name, Queue: queue, Budget: *budget, Used: map[string]Seconds{}}
	_, status.Renews = budget.Period.Around(now)
	for name := range budget.Hours {
		status.Used[name] = Seconds{}
	}
	return status
}

// Resources names, in order, those that the budget limits.
func (s *BudgetStatus) Resources() []string { return slices.Sorted(maps.Keys(s.Hours)) }
