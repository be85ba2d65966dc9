package engine

import (
	"iter"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/usage"
)

var _ inspect.LedgerReader = (*reader)(nil)

// Second returns the time by which usage is charged: the wall clock, in Unix seconds.
func (e *Engine) Second(now time.Time) int64 {
	e.env.Advance(now)
	return e.env.Second()
}

// RestoreUsage takes over the stored ledgers of some partitions, before any work is reported.
func (e *Engine) RestoreUsage(ledgers map[string]*usage.Ledger) {
	for name, ledger := range ledgers {
		if p := e.partition(name); p != nil {
			p.books.Usage.Attach(ledger)
		} else {
			e.idleLedgers[name] = ledger
		}
	}
}

// Ledgers yields that of each partition, also of those that are no longer listed.
func (e *Engine) Ledgers() iter.Seq2[string, *usage.Ledger] {
	return func(yield func(string, *usage.Ledger) bool) {
		for _, p := range e.partitions {
			if !yield(p.books.Name, p.books.Usage.Ledger) {
				return
			}
		}
		for name, ledger := range e.idleLedgers {
			if !yield(name, ledger) {
				return
			}
		}
	}
}

// setSkew follows a wall clock that was set. Days and periods go by the new time, and the jump
// itself is not charged.
func (e *Engine) setSkew(skew time.Duration) {
	if skew == e.env.Skew {
		return
	}
	from := e.env.Second()
	e.env.Skew = skew
	for _, ledger := range e.Ledgers() {
		ledger.SetClock(from, e.env.Second())
	}
	for _, p := range e.partitions {
		p.books.Budgets.Recount()
		p.line.FollowClock()
	}
}
