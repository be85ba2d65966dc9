package books

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Apps holds a partition's applications.
type Apps struct {
	books    *Books
	ByID     map[string]*App
	Accounts *ugm.Manager
	// Finished are the ended ones that are still kept, oldest first. The engine keeps it.
	Finished collections.FIFO[*Record]
	indexes  collections.Slots
	// underLimit is nil until UnderLimit is first called, since few clusters ever need it.
	underLimit map[*ugm.Usage][]*App
}

// Open adds an application to a queue.
func (s *Apps) Open(record *Record, q *Queue, g *Gang) *App {
	b := s.books
	record.QueuePath = q.Path
	app := &App{
		Record:    record,
		Queue:     q,
		Account:   s.Accounts.Open(q.Path, record.User, record.Groups),
		Seq:       b.Env.NextSeq(),
		Index:     s.indexes.Take(),
		Suspended: b.Suspensions.apps[record.ID],
		Asks:      map[string]*Ask{},
		Gang:      g,
		books:     b,
		history:   b.histories.open(historyKey{q.Path, record.User}),
	}
	app.reestimate()
	b.Usage.open(app)
	b.Budgets.bind(app)
	s.ByID[app.ID] = app
	q.Apps.Add(app)
	s.count(app, 1)
	b.Changes.Note(AsksChanged)
	b.Env.Record(events.Event{Type: events.App, Change: events.Add, Detail: events.AppNew, Object: app.ID})
	b.Env.Record(events.Event{Type: events.Queue, Change: events.Add, Detail: events.QueueApp, Object: q.Path, Reference: app.ID})
	return app
}

// Close forgets an application that has no ask left.
func (s *Apps) Close(app *App) {
	b := s.books
	b.preserveApp(app)
	app.Completion.Stop()
	app.Backoff.Stop()
	if app.Gang != nil {
		b.Gangs.close(app)
	}
	if app.Topology != nil {
		b.Levels.release(app.Topology)
	}
	s.setSlot(app, false)
	b.Changes.loosened(app.Account)
	s.Accounts.Close(app.Account)
	b.Usage.Ledger.Close(app.Usage)
	b.Changes.TouchApp(app)
	b.Changes.Note(AsksChanged)
	app.Closed = true
	delete(s.ByID, app.ID)
	s.indexes.Give(app.Index)
	s.count(app, -1)
	app.Queue.Apps.Remove(app)
	b.Suspensions.forget(app)
	b.Env.Record(events.Event{Type: events.Queue, Change: events.Remove, Detail: events.QueueApp, Object: app.Queue.Path, Reference: app.ID})
}

// SetState moves a live application to another state.
func (s *Apps) SetState(app *App, state msg.AppState) {
	s.books.preserveApp(app)
	s.count(app, -1)
	app.Enter(state, s.books.Env.Now)
	s.count(app, 1)
	s.SyncSlot(app)
	s.books.Changes.TouchApp(app)
	s.books.Changes.Note(AsksChanged)
}

// count adds an application under its present state, or with -1 takes it out.
func (s *Apps) count(app *App, step int) {
	if step > 0 || app.State != msg.Completed && app.State != msg.Failed {
		s.books.Headcount.AppsIn[app.State] += step
		app.Queue.Headcount.AppsIn[app.State] += step
	}
}

// SyncSlot gives an application a slot while it runs, or has room set aside.
func (s *Apps) SyncSlot(app *App) {
	switch app.State {
	case msg.Running:
		s.setSlot(app, true)
	case msg.Accepted, msg.Resuming, msg.Failing:
		s.setSlot(app, app.Allocations+app.Holds+app.Gang.Placed() > 0)
	default:
		s.setSlot(app, false)
	}
}

func (s *Apps) setSlot(app *App, taken bool) {
	// One that is completing has no slot, but may still have placeholders.
	if holds := taken || app.Gang.Placed() > 0; holds != app.holdsQuota {
		if app.holdsQuota = holds; s.underLimit != nil {
			s.listUnderLimits(app)
		}
	}
	if app.HasSlot == taken {
		return
	}
	step := 1
	if app.HasSlot = taken; !taken {
		step = -1
		s.books.Changes.loosened(app.Account)
		s.books.Changes.Note(WorkEnded)
	}
	app.Queue.CountApps(step)
	app.Account.CountApps(step)
	s.books.Changes.TouchApp(app)
}

// UnderLimit returns the applications that have a slot or work under a user or group limit, about
// oldest first. The first call after a reload visits every application.
func (s *Apps) UnderLimit(limit *ugm.Usage) []*App {
	if s.underLimit == nil && limit != nil {
		s.underLimit = map[*ugm.Usage][]*App{}
		s.books.Queues.Root.Walk(func(q *Queue) {
			for _, app := range q.Apps.Items {
				if app.holdsQuota {
					s.listUnderLimits(app)
				}
			}
		})
	}
	return s.underLimit[limit]
}

func (s *Apps) listUnderLimits(app *App) {
	for limit := range app.Account.Limits() {
		apps := s.underLimit[limit]
		if app.holdsQuota {
			s.underLimit[limit] = append(apps, app)
		} else if i := slices.Index(apps, app); len(apps) == 1 {
			delete(s.underLimit, limit)
		} else { // most often it is among the oldest, so the first takes its place
			apps[i], apps[0] = apps[0], nil
			s.underLimit[limit] = apps[1:]
		}
	}
}

func (s *Apps) reopenAccounts(accounts *ugm.Manager) {
	s.Accounts, s.underLimit = accounts, nil
	var apps []*App
	s.books.Queues.Root.Walk(func(q *Queue) { apps = append(apps, q.Apps.Items...) })
	for _, app := range apps {
		app.Account = accounts.Open(app.Queue.Path, app.User, app.Groups)
		app.reestimate()
		app.Account.ChargeSum(&app.Used)
		app.Account.ChargeSum(&app.PlaceholderUsed)
		if app.HasSlot {
			app.Account.CountApps(1)
		}
	}
	for _, h := range s.books.Holds.All.Items {
		h.Ask.App.Account.Claim(h.Ask.Size.Vector)
	}
}

// NewAsk makes a loose ask. With a nil app it is foreign work.
func (s *Apps) NewAsk(in *msg.Ask, app *App) *Ask {
	b := s.books
	a := &Ask{Spec: in, App: app, Size: b.sizes.Acquire(in.Size), Created: Instant(in.Created), Seq: b.Env.NextSeq()}
	if in.Created == 0 {
		a.Created = b.Env.Now
	}
	if app != nil {
		app.Asks[in.Key] = a
		app.Submitted = min(app.Submitted, a.Created)
	}
	return a
}

// ForgetAsk drops an ask that is neither pending nor charged any more.
func (s *Apps) ForgetAsk(a *Ask) {
	a.State = Gone
	delete(a.App.Asks, a.Spec.Key)
	s.books.sizes.Release(a.Size)
}

// Resize gives an ask, in any state, another size. It checks no limit.
func (s *Apps) Resize(a *Ask, size resource.Vector) {
	b := s.books
	b.preserveAsk(a)
	swapSize := func() {
		b.sizes.Release(a.Size)
		a.Size = b.sizes.Acquire(size)
	}
	switch {
	case a.State == Allocated:
		b.Running.uncharge(a)
		swapSize()
		b.Running.charge(a)
		b.Bookings.nodeChanged(a.Node)
		b.Gangs.Sync(a.App)
	case a.State == Swapping && a.Node != nil:
		b.Nodes.Index.Give(&a.Node.Node, nodes.Allocated, a.Size.Vector)
		swapSize()
		b.Nodes.Index.Take(&a.Node.Node, nodes.Allocated, a.Size.Vector)
	case a.State == Swapping:
		swapSize()
	default:
		b.Backlog.Drop(a)
		swapSize()
		b.Backlog.Add(a)
	}
}
