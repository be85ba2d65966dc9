package view

import (
	"encoding/json"
	"strings"
	"time"
)

// The routes of usage over time.
const (
	HistoryPath = UsagePath + "/history" // GET: History
	SharesPath  = UsagePath + "/shares"  // GET: Page[Share]
	BudgetsPath = UsagePath + "/budgets" // GET: Page[Budget]
)

// Hours maps resource names to amounts times hours, in base units.
type Hours = map[string]float64

// History is what queues, users or groups have used over a span of days in UTC.
type History struct {
	By Kind `json:"by"`
	// From is the first day, and Until the first that is left out.
	From  string `json:"from"`
	Until string `json:"until"`
	// Durable is false if the core forgets its history when it stops.
	Durable bool `json:"durable"`
	Page[Consumer]
}

// Consumer is one queue, user or group. A queue's figures take in its subtree.
type Consumer struct {
	Name string `json:"name"`
	// Splits says that queues below it have a part in its figures.
	Splits bool `json:"splits,omitempty"`
	Consumption
	// Days is there only if it was asked for, and leaves out idle days.
	Days []Day `json:"days,omitempty"`
}

// Day is one day of a consumer's history.
type Day struct {
	Day string `json:"day"`
	// WholeMonth says that it stands for all of its month, since a very large history keeps
	// the older months whole.
	WholeMonth bool `json:"wholeMonth,omitempty"`
	Consumption
}

// Label names the day, or the month that it stands for.
func (d *Day) Label() string {
	if d.WholeMonth {
		return strings.TrimSuffix(d.Day, "-01")
	}
	return d.Day
}

// Consumption is the same usage in two units.
type Consumption struct {
	Hours Hours `json:"hours"`
	// Seconds holds exact integers, which may need more than 64 bits.
	Seconds map[string]json.Number `json:"seconds"`
}

// Share is the decayed usage of a queue, or of a user or group in one queue.
type Share struct {
	Name string `json:"name"`
	// Queue is the parent of a queue, or the leaf of a user or group.
	Queue string `json:"queue,omitempty"`
	// Share is the dominant one, of Resource: 1 after holding all the cluster's for ever.
	Share    float64 `json:"share"`
	Resource string  `json:"resource,omitempty"`
	Weight   float64 `json:"weight"`
	// Ranked says that Queue sorts by usage, and so serves the least Share over Weight first.
	Ranked          bool    `json:"ranked"`
	HalfLifeSeconds float64 `json:"halfLifeSeconds"`
}

// Budget is a budget, and how much of it has gone in the present period.
type Budget struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Queue is where the budget is set.
	Queue string `json:"queue"`
	// Period is day, week or month.
	Period string `json:"period"`
	// WhenSpent is wait, or last if work then runs in room that nobody else wants.
	WhenSpent string    `json:"whenSpent"`
	Renews    time.Time `json:"renews"`
	Hours     Hours     `json:"hours"`
	Spent     Hours     `json:"spent"`
	// Share is the largest part spent of any resource. Running work can take it past 1.
	Share float64 `json:"share"`
	// Exhausted names the resources that have run out.
	Exhausted []string `json:"exhausted,omitempty"`
}
