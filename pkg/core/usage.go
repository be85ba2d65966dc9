package core

import (
	"cmp"
	"context"
	"math/big"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/usage"
)

// UsageQuery selects from the history of usage. Its zero value gives all that is kept, by queue.
type UsageQuery struct {
	By Kind
	// From and Until are widened to whole days in UTC. Until is the first instant left out,
	// and a zero time leaves that side open.
	From, Until time.Time
	// Queue, if set, keeps only the work in that queue and its descendants.
	Queue string
	// Daily gives an entry for each day, in place of one for the whole span.
	Daily bool
}

// Usage is what one queue, user or group has used. A queue's takes in its descendants'.
type Usage struct {
	Name string
	// Day is a midnight in UTC, or zero unless the query is daily.
	Day time.Time
	// WholeMonth says that the entry covers all of Day's month, since a very large history
	// keeps the older months whole.
	WholeMonth bool
	// Seconds holds, exactly, each resource's amount in base units times the seconds that it
	// was held. A month of 4 TiB would overflow an int64.
	Seconds map[string]*big.Int
}

// Usage lists what has been used up to the present second, by name and then by day. It
// covers running work, and queues and users that have gone.
func (c *Core) Usage(ctx context.Context, in Partition, query UsageQuery) ([]Usage, error) {
	m, partition, err := c.reader(ctx, in)
	if err != nil {
		return nil, err
	}
	rows, err := inspect.LedgerOf(m.Reader).Usage(ctx, partition, usage.Query{
		By: usage.Kind(cmp.Or(query.By, KindQueue)), From: query.From, Until: query.Until, Queue: strings.ToLower(query.Queue), Daily: query.Daily,
	})
	if err != nil {
		return nil, err
	}
	return converted(rows, func(row usage.Row) Usage {
		used := Usage{Name: row.Name, Day: row.Day, WholeMonth: row.WholeMonth, Seconds: map[string]*big.Int{}}
		for name, seconds := range row.Used {
			used.Seconds[name] = seconds.Big()
		}
		return used
	}), nil
}
