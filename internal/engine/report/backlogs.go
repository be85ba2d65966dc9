package report

import (
	"context"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
)

var _ inspect.WorkReader = (*Reader)(nil)

// Blocked implements inspect.Reader.
func (r *Reader) Blocked(ctx context.Context, partition string) (map[msg.Blocker]int, error) {
	backlogs, err := r.Backlogs(ctx, partition)
	return inspect.CountBlocked(backlogs), err
}

// Backlogs implements inspect.WorkReader. It looks once at each group of equal asks.
func (r *Reader) Backlogs(ctx context.Context, partition string) (map[string]*inspect.Backlog, error) {
	backlogs := map[string]*inspect.Backlog{}
	_, err := collect(ctx, r, partition, func(t *tour[struct{}]) {
		if t.books.Backlog.Waiting == 0 {
			return
		}
		for _, app := range t.books.Apps.ByID {
			eachBlockage(t, app, func(b blockage, oldest *books.Ask, asks int) {
				backlog := backlogs[app.QueuePath]
				if backlog == nil {
					backlog = &inspect.Backlog{Blocked: map[msg.Blocker]int{}}
					backlogs[app.QueuePath] = backlog
				}
				backlog.Blocked[b.kind] += asks
				backlog.Oldest = max(backlog.Oldest, r.env.Now.Since(oldest.Created))
			})
		}
	})
	return backlogs, err
}
