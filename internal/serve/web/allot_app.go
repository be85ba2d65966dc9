package web

import (
	"cmp"
	"net/http"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
)

// latestApp returns the last application with the ID, or nil.
func (t target) latestApp(c *call, id string, detail inspect.Detail) (app *inspect.App, err error) {
	query := inspect.AppQuery{Stages: inspect.AnyStage, IDs: []string{id}, Detail: detail}
	err = t.Apps(c.ctx, t.partition.Name, query, func(found *inspect.App) error {
		app = found
		return nil
	})
	return app, err
}

func (api *allotAPI) getApp(c *call) error {
	id := c.query.Get("application")
	if id == "" {
		return refuse(http.StatusBadRequest, "the query needs an application")
	}
	t, err := api.directory.target(c)
	if err != nil {
		return err
	}
	app, err := t.latestApp(c, id, inspect.WithHistory)
	if err != nil {
		return err
	}
	story := api.storyOf(t, id)
	if app != nil {
		detail, err := t.appDetail(c, app)
		if err != nil {
			return err
		}
		detail.Events = story.events
		return c.reply(detail)
	}
	if story.removed.IsZero() {
		return cmp.Or(t.find(c.ctx, appKind, id), msg.ErrNotFound)
	}
	return c.reply(view.ApplicationDetail{
		Application: view.Application{ID: id, Queue: story.queue, State: view.RemovedState, Submitted: story.submitted},
		Finished:    story.removed, Blocked: []view.Blocked{}, Bookings: []view.Booking{}, Events: story.events,
	})
}

func (t target) appDetail(c *call, app *inspect.App) (*view.ApplicationDetail, error) {
	blocked := map[msg.Blocker]int{}
	for _, b := range app.Blockages {
		blocked[b.Blocker] += b.Asks
	}
	detail := &view.ApplicationDetail{
		Application: t.appView(app), Groups: app.Groups, Started: instant(app.Started), Finished: instant(app.Finished),
		Peak: t.amounts(app.Peak), Blocked: blockedView(blocked), Gang: t.gangView(app), Bookings: []view.Booking{},
	}
	if app.PendingAsks == 0 {
		return detail, nil
	}
	reason, found, err := t.Why(c.ctx, t.partition.Name, app.ID, "")
	if err != nil {
		return nil, err
	} else if found {
		detail.Reason = reasonView(&reason)
	}
	bookings, err := t.bookings(c, func(k *inspect.Booking) bool { return k.App == app.ID })
	detail.Bookings = mapped(bookings, t.bookingView)
	return detail, err
}

func (t target) gangView(app *inspect.App) *view.Gang {
	gang := &view.Gang{TaskGroups: mapped(app.TaskGroups, func(g *inspect.TaskGroup) view.TaskGroup {
		return view.TaskGroup{Name: g.Name, Resources: t.amounts(g.Size), Members: g.Count, Replaced: g.Replaced, TimedOut: g.TimedOut}
	})}
	if g := app.Gang; g != nil {
		gang.Total, gang.Hard, gang.Placed = t.amounts(g.Total), g.Hard, g.Placed
	}
	if len(gang.Total)+len(gang.TaskGroups) == 0 {
		return nil
	}
	return gang
}
