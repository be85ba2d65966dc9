package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
)

func reasonView(reason *msg.Reason) *view.Reason {
	if reason == nil {
		return nil
	}
	return &view.Reason{Blocker: reason.Blocker, Text: reason.Text, Queue: reason.Queue, Refusals: reason.Refusals,
		Booking: reason.Booking, ExpectedStart: reason.ExpectedStart}
}

func (t target) appView(app *inspect.App) view.Application {
	v := view.Application{
		ID:          app.ID,
		Queue:       app.Queue,
		User:        app.User,
		State:       app.State.String(),
		Suspended:   app.Suspended,
		Submitted:   instant(app.Submitted),
		Allocated:   t.amounts(app.Allocated),
		Pending:     t.amounts(app.Pending),
		Allocations: app.Allocations,
		PendingAsks: app.PendingAsks,
		Reason:      reasonView(app.Reason),
	}
	if app.State == msg.Rejected {
		v.Reason = &view.Reason{Blocker: view.Rejected, Text: app.Message}
	}
	return v
}

// appFilter is what the query asks of an application.
type appFilter struct {
	// query has the queue and the user, which the loop tests before it copies.
	query   inspect.AppQuery
	states  [msg.AppStates]bool
	group   string
	blocker msg.Blocker
	pending bool
}

var appStates = slices.Concat([]string{"active", "all"}, activeStatuses, []string{"completed", "failed", "rejected"})

func (l listing) appFilter(c *call) (f appFilter, err error) {
	f = appFilter{
		query: inspect.AppQuery{Under: strings.ToLower(c.query.Get("queue")), User: c.query.Get("user")},
		group: c.query.Get("group"), blocker: msg.Blocker(strings.ToLower(c.query.Get("blocker"))),
	}
	wanted := cmp.Or(strings.ToLower(c.query.Get("state")), "active")
	for name := range strings.SplitSeq(wanted, ",") {
		if !slices.Contains(appStates, name) {
			return f, refuse(http.StatusBadRequest, "state must be one of %s, not %q", strings.Join(appStates, ", "), name)
		}
		for state := range msg.AppStates {
			own := strings.ToLower(state.String())
			active := slices.Contains(activeStatuses, own)
			if name != "all" && name != own && (name != "active" || !active) {
				continue
			}
			if f.states[state], f.query.Stages = true, f.query.Stages|inspect.Active; !active {
				f.query.Stages = inspect.AnyStage
			}
		}
	}
	if f.blocker != "" {
		f.query.Detail = inspect.WithBlockages
	}
	if f.pending, err = c.flag("pending"); err == nil && wanted == "active" {
		// Finished applications may have outlived their queue.
		err = l.find(c.ctx, queueKind, f.query.Under)
	}
	return f, err
}

// admits tests how an application stands, rather than whose it is.
func (f *appFilter) admits(app *inspect.App) bool {
	return f.states[app.State] && (!f.pending || app.PendingAsks > 0) &&
		(f.blocker == "" || slices.ContainsFunc(app.Blockages, func(b inspect.Blockage) bool { return b.Blocker == f.blocker }))
}

func oldestFirst(a, b *inspect.App) int {
	if a.Submitted != b.Submitted {
		return cmp.Compare(a.Submitted, b.Submitted)
	}
	return cmp.Compare(a.ID, b.ID)
}

var appOrders = []order[*inspect.App]{
	{"oldest", oldestFirst},
	{"newest", func(a, b *inspect.App) int { return oldestFirst(b, a) }},
	{"id", func(a, b *inspect.App) int { return cmp.Compare(a.ID, b.ID) }},
	largestFirst("pending", func(app *inspect.App) int { return app.PendingAsks }),
	largestFirst("allocations", func(app *inspect.App) int { return app.Allocations }),
}

// appTally counts the applications that a list could show under another state or blocker.
type appTally struct {
	states  [msg.AppStates]int
	waiting int
	blocked map[msg.Blocker]int
}

func (t *appTally) add(app *inspect.App) {
	if t.states[app.State]++; app.PendingAsks > 0 {
		t.waiting++
	}
	for _, b := range app.Blockages {
		t.blocked[b.Blocker] += b.Asks
	}
}

func (t *appTally) view() *view.ApplicationCounts {
	counts := &view.ApplicationCounts{States: map[string]int{}, Waiting: t.waiting, Blocked: blockedView(t.blocked)}
	for state, count := range t.states {
		if count > 0 {
			counts.States[msg.AppState(state).String()] = count
		}
	}
	return counts
}

func (api *allotAPI) listApps(c *call) error {
	l, err := api.directory.listing(c)
	if err != nil {
		return err
	}
	filter, filterErr := l.appFilter(c)
	compare, orderErr := chooseOrder(c, appOrders...)
	counted, err := c.flag("counts")
	if err = cmp.Or(filterErr, orderErr, err); err != nil {
		return err
	}
	if counted {
		filter.query.Stages, filter.query.Detail = inspect.AnyStage, inspect.WithBlockages
	}
	tally := appTally{blocked: map[msg.Blocker]int{}}
	leaders := leaders[*inspect.App]{room: l.offset + l.limit, compare: compare}
	err = l.Apps(c.ctx, l.partition.Name, filter.query, func(app *inspect.App) error {
		if l.finds(app.ID, app.Queue, app.User) && (filter.group == "" || filter.group == app.ChargedGroup || slices.Contains(app.Groups, filter.group)) {
			if tally.add(app); filter.admits(app) {
				leaders.offer(app)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	page := view.ApplicationPage{Page: pageOf(l, leaders.sorted(), func(app **inspect.App) view.Application { return l.appView(*app) })}
	if page.Total = leaders.offered; counted {
		page.Counts = tally.view()
	}
	if err := l.addReasons(c, page.Items); err != nil {
		return err
	}
	return c.reply(page)
}

// addReasons reads the waiting applications again, this time with their reasons,
// so that the loop explains only what is shown.
func (t target) addReasons(c *call, apps []view.Application) error {
	waiting := map[string]*view.Application{}
	query := inspect.AppQuery{Stages: inspect.Active, Detail: inspect.WithReason}
	for i := range apps {
		if app := &apps[i]; app.PendingAsks > 0 {
			waiting[app.ID], query.IDs = app, append(query.IDs, app.ID)
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	return t.Apps(c.ctx, t.partition.Name, query, func(app *inspect.App) error {
		*waiting[app.ID] = t.appView(app)
		return nil
	})
}
