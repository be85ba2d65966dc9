package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
)

type appTour = tour[*inspect.App]

// Apps implements inspect.Reader.
func (r *Reader) Apps(ctx context.Context, partition string, query inspect.AppQuery, each func(*inspect.App) error) error {
	return visit(ctx, r, partition, func(t *appTour) {
		if query.IDs != nil {
			namedApps(t, &query)
			return
		}
		if query.Stages&inspect.Active != 0 {
			liveApps(t, &query)
		}
		if query.Stages != inspect.Active {
			for _, record := range slices.Clone(t.books.Apps.Finished) {
				emitEnded(t, record, &query)
			}
		}
	}, func(app *inspect.App) error {
		slices.SortFunc(app.Asks, func(a, b inspect.Ask) int { return cmp.Compare(a.Seq, b.Seq) })
		return each(app)
	})
}

func namedApps(t *appTour, query *inspect.AppQuery) {
	for _, id := range query.IDs {
		if app := t.books.Apps.ByID[id]; app != nil {
			emitLive(t, app, query)
			continue
		}
		for i := len(t.books.Apps.Finished) - 1; i >= 0 && query.Stages != inspect.Active; i-- {
			if t.books.Apps.Finished[i].ID == id {
				emitEnded(t, t.books.Apps.Finished[i], query)
				break
			}
		}
	}
}

func liveApps(t *appTour, query *inspect.AppQuery) {
	if query.Queue == "" {
		for _, app := range t.books.Apps.ByID {
			emitLive(t, app, query)
		}
	} else if q := t.books.Queues.At(query.Queue); q != nil {
		for _, app := range slices.Clone(q.Apps.Items) {
			emitLive(t, app, query)
		}
	}
}

func emitEnded(t *appTour, record *books.Record, query *inspect.AppQuery) {
	stage := inspect.Completed
	if record.Rejection != "" {
		stage = inspect.Rejected
	}
	if query.Stages&stage != 0 && query.Admits(record.QueuePath, record.User) {
		t.emit(copyRecord(record, query.Detail))
	}
	t.spend(objectWork)
}

func emitLive(t *appTour, app *books.App, query *inspect.AppQuery) {
	if query.Stages&inspect.Active == 0 || !query.Admits(app.QueuePath, app.User) || t.books.Apps.ByID[app.ID] != app {
		t.spend(1)
		return
	}
	c := copyRecord(app.Record, query.Detail)
	c.Suspended, c.Counted = app.Suspended, app.HasSlot
	c.Placeholders, c.Pending = app.PlaceholderUsed.Vector(), app.Pending.Vector()
	c.Allocated = app.Used.Vector().Plus(c.Placeholders)
	c.Allocations, c.PendingAsks = app.Allocations+app.Gang.Placed(), app.Waiting
	c.Priority = priorityOf(app.Priorities.Highest())
	if group := app.Account.Group; group != nil {
		c.ChargedGroup = group.Name
	}
	if app.Backoff.Armed() {
		c.BackoffUntil = int64(app.Backoff.At)
	}
	if query.Detail == inspect.WithReason && app.Waiting > 0 {
		c.Reason = t.reporter.reasonOf(app.FirstPending())
		t.spend(reasonWork + app.Aside.Len/8)
	} else if query.Detail == inspect.WithAsks {
		c.Peak, c.Asks = app.PeakUsage(), copyAsks(t, app)
	} else if query.Detail == inspect.WithBlockages {
		c.Blockages = copyBlockages(t, app)
	} else if query.Detail == inspect.WithHistory {
		if g := app.Gang; g != nil {
			c.Gang = &inspect.Gang{Total: g.Total, Hard: g.Hard, Placed: g.Placed()}
		}
		c.Peak, c.Blockages = app.PeakUsage(), copyBlockages(t, app)
	}
	t.emit(c)
	t.spend(objectWork)
}

func (p *Reporter) reasonOf(a *books.Ask) *msg.Reason {
	p.line.Flush()
	reason := p.explain(a, p.blockageOf(a))
	return &reason
}

// copyAsks works out one reason for each shape, since its asks share it.
func copyAsks(t *appTour, app *books.App) []inspect.Ask {
	copies := make([]inspect.Ask, 0, len(app.Asks))
	reasons := map[*books.Shape]*msg.Reason{}
	for _, a := range app.Asks {
		c, work := copyAsk(a), 1
		if a.State != books.Allocated {
			if c.Reason = reasons[a.Shape]; c.Reason == nil {
				c.Reason, work = t.reporter.reasonOf(a), reasonWork
			}
			if a.Shape != nil {
				reasons[a.Shape] = c.Reason
			}
		}
		copies = append(copies, c)
		t.spend(work)
	}
	return copies
}

func copyAsk(a *books.Ask) inspect.Ask {
	extra := a.Extra()
	c := inspect.Ask{
		Spec:        a.Spec,
		Seq:         a.Seq,
		Size:        a.Size.Vector,
		Created:     int64(a.Created),
		Requested:   int64(cmp.Or(extra.Replaced, a.Created)),
		Replacement: extra.Replaced != 0,
		Preempted:   a.Dismissed && a.Dismissal == msg.Preempted,
		Holding:     a.State == books.Holding || a.Lead().Booking() != nil,
		Preempting:  extra.HasPreempted,
		NeedsNodes:  a.Signalled,
	}
	if a.State == books.Allocated {
		c.Node = a.Node.ID
	}
	return c
}

func copyRecord(r *books.Record, detail inspect.Detail) *inspect.App {
	c := &inspect.App{
		ID:        r.ID,
		Queue:     r.QueuePath,
		User:      r.User,
		Groups:    r.Groups,
		State:     r.State,
		Message:   r.Rejection,
		Submitted: int64(r.Submitted),
		Started:   int64(r.Started),
		Finished:  int64(r.Ended),
		Peak:      r.Peak,
		Priority:  inspect.NoPriority,
	}
	if detail != inspect.WithAsks && detail != inspect.WithHistory {
		return c
	}
	for _, entry := range r.Log {
		c.Log = append(c.Log, inspect.Transition{Time: int64(entry.At), State: entry.State})
	}
	for _, g := range r.TaskGroups {
		c.TaskGroups = append(c.TaskGroups, inspect.TaskGroup{Name: g.Name, Size: g.Size, Count: g.Count, Replaced: g.Replaced, TimedOut: g.TimedOut})
	}
	for _, h := range r.History {
		c.History = append(c.History, inspect.History{InstanceType: h.InstanceType, Used: h.Real, Preempted: h.Preempted, Placeholders: h.Placeholder})
	}
	return c
}

// Why implements inspect.Reader.
func (r *Reader) Why(ctx context.Context, partition, app, key string) (reason msg.Reason, found bool, err error) {
	err = r.run(ctx, func(now time.Time) {
		r.env.Advance(now)
		if p := r.partition(partition); p != nil {
			reason, found = p.Why(app, key)
		}
	})
	return reason, found, err
}

func copyBlockages(t *appTour, app *books.App) (copies []inspect.Blockage) {
	eachBlockage(t, app, func(b blockage, _ *books.Ask, asks int) {
		c := inspect.Blockage{Blocker: b.kind, Asks: asks}
		if b.queue != nil {
			c.Queue = b.queue.Path
		}
		if i := slices.IndexFunc(copies, func(o inspect.Blockage) bool { return o.Blocker == c.Blocker && o.Queue == c.Queue }); i >= 0 {
			copies[i].Asks += asks
		} else {
			copies = append(copies, c)
		}
	})
	return copies
}

// eachBlockage passes count what holds each run of an application's pending asks, and its oldest.
func eachBlockage[T any](t *tour[T], app *books.App, count func(b blockage, oldest *books.Ask, asks int)) {
	look := func(a *books.Ask, asks int) {
		t.reporter.line.Flush()
		count(t.reporter.blockageOf(a), a, asks)
	}
	if groups := app.Aside.Len + app.Shapes.Len(); groups <= workPerSlice {
		for first, asks := range app.WaitingGroups() {
			look(first, asks)
		}
		t.spend(1 + 2*groups)
		return
	}
	// The groups cannot be left between slices, and these are too many for one.
	for _, a := range app.Asks {
		if a.IsPending() {
			look(a, 1)
		}
		t.spend(2)
	}
}
