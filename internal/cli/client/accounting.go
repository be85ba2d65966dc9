package client

import (
	"context"
	"errors"
	"strconv"

	"github.com/allot-scheduler/allot/internal/view"
)

// HistoryQuery selects usage over time. The core chooses for what is empty.
type HistoryQuery struct {
	By, From, Until, Queue string
	Daily                  bool
}

// History returns usage by name.
func (c *Client) History(ctx context.Context, s Selection, q HistoryQuery) (history view.History, err error) {
	query := map[string]string{"by": q.By, "from": q.From, "until": q.Until, "queue": q.Queue, "daily": strconv.FormatBool(q.Daily)}
	history.Page, err = joinPages(s, query, func() (view.Page[view.Consumer], error) {
		if history, err = get[view.History](ctx, c, view.HistoryPath, query); err == nil {
			query["from"], query["until"] = history.From, history.Until // midnight may pass between pages
		}
		return history.Page, err
	})
	return history, err
}

// Shares returns the decayed usage of queues or users, the largest first. With ranked it is only of
// those that are sorted by it.
func (c *Client) Shares(ctx context.Context, s Selection, by view.Kind, ranked bool) (view.Page[view.Share], error) {
	return orNone(list[view.Share](ctx, c, view.SharesPath, s, map[string]string{"by": string(by), "ranked": strconv.FormatBool(ranked)}))
}

// Budgets returns those of one kind, the most spent first.
func (c *Client) Budgets(ctx context.Context, s Selection, kind view.Kind) (view.Page[view.Budget], error) {
	return orNone(list[view.Budget](ctx, c, view.BudgetsPath, s, map[string]string{"kind": string(kind)}))
}

// orNone lets the commands that add shares and budgets to their output work with an older
// core, which has neither.
func orNone[Item any](page view.Page[Item], err error) (view.Page[Item], error) {
	if errors.Is(err, ErrNoRoute) {
		return page, nil
	}
	return page, err
}
