package inspect

import (
	"context"

	"github.com/allot-scheduler/allot/internal/usage"
)

// LedgerReader reads usage over time, up to the present second. An unknown partition is
// msg.ErrNotFound, and a bad query msg.ErrInvalid.
type LedgerReader interface {
	// Usage is ordered by name, and then by day. It covers queues and users that are gone.
	Usage(ctx context.Context, partition string, query usage.Query) ([]usage.Row, error)
	// Shares lists the queues that exist, or else each user or group in each queue
	// that exists. They are ordered by name, and then by queue.
	Shares(ctx context.Context, partition string, of usage.Kind) ([]usage.Share, error)
	// Budgets lists those of queues and of named users and groups, and that of "*" for each
	// user who has used some of it or has an application. They are ordered by queue, kind and name.
	Budgets(ctx context.Context, partition string) ([]usage.BudgetStatus, error)
}

// LedgerOf returns the ledger behind the Reader of an engine or of a Manager.
func LedgerOf(r Reader) LedgerReader { return r.(LedgerReader) }
