package replay

import (
	"slices"
	"strconv"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// application is what the engine knows as one. The plain rows with the same app
// share one. A gang is declared when its application is added, so the gang rows
// with the same app, submit time and style make one more.
type application struct {
	id    string
	first *workload.Job
	jobs  jobList
	style workload.GangStyle
	live  bool // added to the engine
	// queue is the one that it asks for, and placed the one that placement chose.
	queue, placed string
	// due counts the jobs of this instant that have yet to arrive, and open those that
	// have arrived and are not over.
	due, open int
	gang
}

// enrol returns the application of a job that is about to arrive.
func (r *run) enrol(j *workload.Job) *application {
	for _, app := range slices.Backward(r.appsNamed[j.App]) {
		if app.style == j.Gang && (j.Gang == workload.NoGang || app.due > 0) {
			app.due++
			return app
		}
	}
	app := &application{id: j.App, first: j, style: j.Gang, queue: r.QueueFor(j, r.options.QueueFile), due: 1}
	for r.apps[app.id] != nil {
		app.id += "#" + strconv.Itoa(int(j.Line))
	}
	r.apps[app.id], r.appsNamed[j.App] = app, append(r.appsNamed[j.App], app)
	return app
}

// retire removes an application that has no open job, and forgets it unless one is due.
func (r *run) retire(app *application) {
	if r.remove(app); app.due > 0 {
		return
	}
	name := app.first.App
	delete(r.apps, app.id)
	if r.appsNamed[name] = slices.DeleteFunc(r.appsNamed[name], func(other *application) bool { return other == app }); len(r.appsNamed[name]) == 0 {
		delete(r.appsNamed, name)
	}
}

// describe returns the request that adds app. Rules that place by a tag find the
// job's queue in it.
func (r *run) describe(app *application) *msg.AddApp {
	request := &msg.AddApp{Partition: r.partition, ID: app.id, Queue: app.queue, User: app.first.User, Groups: app.first.Groups}
	for _, rule := range r.options.QueueFile.Partition.Rules {
		if rule.Name == "tag" {
			setTag(request, rule.Value, app.queue)
		}
	}
	return request
}

func setTag(request *msg.AddApp, key, value string) {
	if value == "" {
		return
	}
	if request.Tags == nil {
		request.Tags = map[string]string{}
	}
	request.Tags[key] = value
}

// add makes sure that the engine has app, and reports whether it does. If not,
// the application's open jobs are over.
func (r *run) add(app *application, request *msg.AddApp) bool {
	if app.live {
		return true
	}
	r.rejection = ""
	r.apply(request)
	if r.rejection != "" {
		r.giveUp(app, msg.Reason{Blocker: Rejected, Text: r.rejection})
		return false
	}
	app.live = true
	app.placed, _ = r.engine.QueueOf(r.partition, app.id)
	if r.suspended[app.first.App] {
		r.suspend(app, true)
	}
	return true
}

func (r *run) remove(app *application) {
	if app.live {
		app.live = false
		r.apply(&msg.RemoveApp{Partition: r.partition, ID: app.id})
	}
}
