package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
)

type appTour = tour[*inspect.App]

func (r *reader) Apps(ctx context.Context, partition string, query inspect.AppQuery, each func(*inspect.App) error) error {
	return visit(ctx, r, partition, func(t *appTour) {
		if query.IDs != nil {
			namedApps(t, &query)
			return
		}
		if query.Stages&inspect.Active != 0 {
			liveApps(t, &query)
		}
		if query.Stages != inspect.Active {
			for _, record := range slices.Clone(t.finished) {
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
		if app := t.apps[id]; app != nil {
			emitLive(t, app, query)
			continue
		}
		for i := len(t.finished) - 1; i >= 0 && query.Stages != inspect.Active; i-- {
			if t.finished[i].id == id {
				emitEnded(t, t.finished[i], query)
				break
			}
		}
	}
}

func liveApps(t *appTour, query *inspect.AppQuery) {
	if query.Queue == "" {
		for _, app := range t.apps {
			emitLive(t, app, query)
		}
	} else if q := t.queueAt(query.Queue); q != nil {
		for _, app := range slices.Clone(q.apps.items) {
			emitLive(t, app, query)
		}
	}
}

func emitEnded(t *appTour, record *appRecord, query *inspect.AppQuery) {
	stage := inspect.Completed
	if record.rejection != "" {
		stage = inspect.Rejected
	}
	if query.Stages&stage != 0 && (query.Queue == "" || query.Queue == record.queuePath) {
		t.emit(record.copy(query.Detail))
	}
	t.spend(objectWork)
}

func emitLive(t *appTour, app *app, query *inspect.AppQuery) {
	if query.Stages&inspect.Active == 0 || t.apps[app.id] != app || query.Queue != "" && query.Queue != app.queuePath {
		return
	}
	c := app.copy(query.Detail)
	c.Suspended, c.Counted = app.suspended, app.hasSlot
	c.Placeholders, c.Pending = app.placeholderUsed.Vector(), app.pending.Vector()
	c.Allocated = app.used.Vector().Plus(c.Placeholders)
	c.Allocations, c.PendingAsks = app.allocations+app.gang.allocatedPlaceholders(), app.waiting
	c.Priority = priorityOf(app.priorities.highest())
	if group := app.account.Group; group != nil {
		c.ChargedGroup = group.Name
	}
	if app.backoff.armed() {
		c.BackoffUntil = int64(app.backoff.at)
	}
	if query.Detail == inspect.WithReason && app.waiting > 0 {
		c.Reason = t.reasonOf(app.firstPending())
		t.spend(reasonWork + app.aside.length/8)
	} else if query.Detail == inspect.WithAsks {
		c.Peak, c.Asks = app.peakUsage(), copyAsks(t, app)
	}
	t.emit(c)
	t.spend(objectWork)
}

func (p *partition) reasonOf(a *ask) *msg.Reason {
	p.flush()
	reason := p.explain(a, p.blockageOf(a))
	return &reason
}

// copyAsks works out one reason for each shape, since its asks share it.
func copyAsks(t *appTour, app *app) []inspect.Ask {
	copies := make([]inspect.Ask, 0, len(app.asks))
	reasons := map[*shape]*msg.Reason{}
	for _, a := range app.asks {
		c, work := a.copy(), 1
		if a.state != allocated {
			if c.Reason = reasons[a.shape]; c.Reason == nil {
				c.Reason, work = t.reasonOf(a), reasonWork
			}
			if a.shape != nil {
				reasons[a.shape] = c.Reason
			}
		}
		copies = append(copies, c)
		t.spend(work)
	}
	return copies
}

func (a *ask) copy() inspect.Ask {
	extra := a.peek()
	c := inspect.Ask{
		Spec:        a.spec,
		Seq:         a.seq,
		Size:        a.size.Vector,
		Created:     int64(a.created),
		Requested:   int64(cmp.Or(extra.replaced, a.created)),
		Replacement: extra.replaced != 0,
		Preempted:   a.leaving == msg.Preempted,
		Holding:     a.state == held,
		Preempting:  extra.preempted,
		NeedsNodes:  a.signalled,
	}
	if a.state == allocated {
		c.Node = a.node.ID
	}
	return c
}

func (r *appRecord) copy(detail inspect.Detail) *inspect.App {
	c := &inspect.App{
		ID:        r.id,
		Queue:     r.queuePath,
		User:      r.user,
		Groups:    r.groups,
		State:     r.state,
		Message:   r.rejection,
		Submitted: int64(r.submitted),
		Started:   int64(r.started),
		Finished:  int64(r.ended),
		Peak:      r.peak,
		Priority:  inspect.NoPriority,
	}
	if detail != inspect.WithAsks {
		return c
	}
	for _, entry := range r.log {
		c.Log = append(c.Log, inspect.Transition{Time: int64(entry.at), State: entry.state})
	}
	for _, g := range r.taskGroups {
		c.TaskGroups = append(c.TaskGroups, inspect.TaskGroup{Name: g.name, Size: g.size, Count: g.count, Replaced: g.replaced, TimedOut: g.timedOut})
	}
	for _, h := range r.history {
		c.History = append(c.History, inspect.History{InstanceType: h.instanceType, Used: h.real, Preempted: h.preempted, Placeholders: h.placeholder})
	}
	return c
}

func (r *reader) Why(ctx context.Context, partition, app, key string) (reason msg.Reason, found bool, err error) {
	err = r.run(ctx, func(now time.Time) { reason, found = r.Scheduler.Why(now, partition, app, key) })
	return reason, found, err
}

func (r *reader) Blocked(ctx context.Context, partition string) (map[msg.Blocker]int, error) {
	blocked := map[msg.Blocker]int{}
	_, err := collect(ctx, r, partition, func(t *tour[struct{}]) {
		if t.waiting == 0 {
			return
		}
		count := func(a *ask, asks int) {
			t.flush()
			blocked[t.blockageOf(a).kind] += asks
		}
		for _, app := range t.apps {
			groups := app.aside.length + app.shapes.Len()
			if groups <= workPerSlice {
				for first, asks := range app.waitingGroups() {
					count(first, asks)
				}
				t.spend(1 + 2*groups)
				continue
			}
			// The groups cannot be left between slices, and these are too many for one.
			for _, a := range app.asks {
				if a.isPending() {
					count(a, 1)
				}
				t.spend(2)
			}
		}
	})
	return blocked, err
}
