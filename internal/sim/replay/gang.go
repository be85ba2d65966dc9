package replay

import (
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// gangTimeout is the scheduler's default. A soft gang falls apart when it has been
// first in line, with room for some member, for this long.
const gangTimeout = 15 * time.Minute

// gang is the state of an application whose tasks start together.
type gang struct {
	// attempt tells a step of this try from one of an earlier try.
	attempt int
	members int
	// held counts the placeholders that have a node, and swapped the tasks that do.
	held, swapped int
	// disbanded is set once the members go their own ways.
	disbanded bool
	strikes
}

func (app *application) together() bool { return app.style != workload.NoGang && !app.disbanded }

func (app *application) disband() { app.disbanded = true }

// unfinished returns the jobs that the gang consists of now: a row that finished
// before a restart stays finished.
func (app *application) unfinished() []*progress { return app.jobs.open() }

// gangs plays the shim's part for gangs: placeholders first, and then the tasks in their place.
type gangs struct{ run *run }

func (g gangs) describeGang(app *application) *msg.AddApp {
	request := g.run.describe(app)
	for _, p := range app.unfinished() {
		request.Gang = request.Gang.Plus(p.Size.Times(int64(p.Count)))
		if t := p.Topology; t != nil {
			setTag(request, msg.TopologyRequired, t.Required)
			setTag(request, msg.TopologyPreferred, t.Preferred)
		}
	}
	request.GangTimeout = gangTimeout
	if app.style == workload.HardGang {
		request.HardGang, request.GangTimeout = true, g.run.horizon-g.run.now
	}
	return request
}

// gather submits a gang and its placeholders.
func (g gangs) gather(app *application) {
	if !g.run.add(app, g.describeGang(app)) {
		return
	}
	app.members = 0
	for _, p := range app.unfinished() {
		app.members += int(p.Count)
		g.run.requestAll(p, true)
	}
}

// scatter gives back all that a gang holds, so that it can start anew.
func (g gangs) scatter(app *application) {
	app.attempt++
	app.held, app.swapped = 0, 0
	for _, p := range app.unfinished() {
		g.run.drop(p)
	}
	g.run.remove(app)
}

// during wraps a step that is void once the gang's current try is over.
func (app *application) during(step func()) func() {
	attempt := app.attempt
	return func() {
		if app.attempt == attempt && app.together() {
			step()
		}
	}
}

// placeholderPlaced holds the real asks back until every placeholder has a node,
// as the Kubernetes shim does.
func (g gangs) placeholderPlaced(app *application) {
	if app.held++; app.held == app.members {
		g.run.later(app.during(func() { g.swap(app) }))
	}
}

func (g gangs) swap(app *application) {
	for _, p := range app.unfinished() {
		for i := range p.tasks {
			t := &p.tasks[i]
			t.placeholder = t.ask
			g.run.request(t, false)
		}
	}
}

// memberPlaced starts all members once the last one has its node.
func (g gangs) memberPlaced(app *application) {
	if app.swapped++; app.swapped < app.members {
		return
	}
	for _, p := range app.unfinished() {
		for i := range p.tasks {
			g.run.began(&p.tasks[i])
		}
	}
}

// fallApart turns a soft gang that has timed out into single tasks.
func (g gangs) fallApart(app *application) {
	app.disband()
	jobs := app.unfinished()
	for _, p := range jobs {
		g.run.drop(p)
	}
	for _, p := range jobs {
		g.run.requestAll(p, false)
	}
}
