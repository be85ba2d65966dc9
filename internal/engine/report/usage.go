package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
)

// Usage implements inspect.LedgerReader. The loop only copies the accounts.
func (r *Reader) Usage(ctx context.Context, partition string, query usage.Query) ([]usage.Row, error) {
	totals, err := usage.NewTotals(query)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", msg.ErrInvalid, err)
	}
	err = visit(ctx, r, partition, func(t *tour[*usage.Entry]) {
		for e := range t.books.Usage.Ledger.Accounts(r.env.Second) {
			t.emit(e)
			t.spend(objectWork)
		}
	}, func(e *usage.Entry) error {
		if err := totals.Add(e); err != nil {
			return fmt.Errorf("%w: %w", msg.ErrInvalid, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return totals.Rows(), nil
}

// sharePart is an account, with the share that it counts for and what that is measured against.
type sharePart struct {
	share usage.Share
	entry *usage.Entry
	scale usage.Scale
}

// Shares implements inspect.LedgerReader.
func (r *Reader) Shares(ctx context.Context, partition string, of usage.Kind) ([]usage.Share, error) {
	if of != usage.Queue && of != usage.User && of != usage.Group {
		return nil, fmt.Errorf("%w: shares go by queue, user or group, not by %q", msg.ErrInvalid, of)
	}
	shares, positions := []usage.Share{}, map[[2]string]int{}
	err := visit(ctx, r, partition, func(t *tour[sharePart]) { emitShareParts(t, of) }, func(part sharePart) error {
		key := [2]string{part.share.Name, part.share.Queue}
		if _, known := positions[key]; !known {
			positions[key], shares = len(shares), append(shares, part.share)
		}
		shares[positions[key]].Add(part.entry, part.scale)
		return nil
	})
	slices.SortFunc(shares, func(a, b usage.Share) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Queue, b.Queue)) })
	return shares, err
}

func emitShareParts(t *tour[sharePart], of usage.Kind) {
	b, total := t.books, &resource.Sum{}
	total.AddSum(&b.Nodes.Index.Total)
	names := b.Env.Names.Edition()
	emit := func(share usage.Share, e *usage.Entry, rankedBy *books.Queue) {
		share.Kind, share.HalfLife = of, rankedBy.Policy.HalfLife
		t.emit(sharePart{share, e, usage.Scale{Names: names, Total: total, Exclude: rankedBy.Policy.DRFExclude}})
	}
	if of == usage.Queue {
		for q := range t.eachQueue() {
			share := usage.Share{Name: q.Path, Queue: usage.ParentPath(q.Path), Weight: q.Policy.Weight, Ranked: q.Above != nil && q.Above.Policy.QueueOrder == config.Usage}
			emit(share, q.Usage.Copy(b.Env.Second()), cmp.Or(q.Above, q))
		}
		return
	}
	for e := range b.Usage.Ledger.Accounts(b.Env.Second) {
		name := e.User
		if of == usage.Group {
			name = e.Group
		}
		if q := b.Queues.At(e.Queue); q != nil && name != "" {
			emit(usage.Share{Name: name, Queue: q.Path, Weight: 1, Ranked: of == usage.User && q.Policy.AppOrder == config.Usage}, e, q)
		}
		t.spend(objectWork)
	}
}

// Budgets implements inspect.LedgerReader.
func (r *Reader) Budgets(ctx context.Context, partition string) ([]usage.BudgetStatus, error) {
	all, err := collect(ctx, r, partition, func(t *tour[usage.BudgetStatus]) {
		for status := range t.books.Budgets.All() {
			t.emit(status)
			t.spend(reasonWork)
		}
	})
	slices.SortFunc(all, func(a, b usage.BudgetStatus) int {
		return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return all, err
}

func (w wording) budgetSentence(b blockage) string {
	status := w.books.Budgets.Behind(b.queue, b.limit)
	lift := "it starts when the budget renews at %s, or is raised"
	if status.RunsLast {
		lift = "until the budget renews at %s, it runs only on room that nobody else wants"
	}
	return books.DescribeBudget(&status, "has spent") + "; " + fmt.Sprintf(lift, config.FormatTime(status.Renews))
}
