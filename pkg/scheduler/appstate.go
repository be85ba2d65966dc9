package scheduler

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	completingTime = 30 * time.Second
	retentionTime  = 72 * time.Hour
	// maxFinished caps the ended applications kept; past it the oldest expire early.
	maxFinished    = 10_000
	maxTransitions = 32
)

// The messages of state updates are part of the protocol.
const (
	runMessage         = "runApplication"
	completeMessage    = "completeApplication"
	expireMessage      = "expireApplication"
	gangTimeoutMessage = "ResourceReservationTimeout"
)

type transition struct {
	at    instant
	state msg.AppState
}

var stateDetails = [msg.AppStates]events.Detail{
	msg.Accepted: events.AppAccepted, msg.Running: events.AppRunning, msg.Completing: events.AppCompleting,
	msg.Completed: events.AppCompleted, msg.Failing: events.AppFailing, msg.Failed: events.AppFailed,
	msg.Resuming: events.AppResuming, msg.Rejected: events.AppReject, msg.Expired: events.AppExpired,
}

func (p *partition) logState(r *appRecord, state msg.AppState, message string) {
	if len(r.log) == maxTransitions {
		r.log = slices.Delete(r.log, 0, 1)
	}
	r.state, r.log = state, append(r.log, transition{p.now, state})
	p.meter.Entered[state]++
	p.record(events.Event{Type: events.App, Change: events.Set, Detail: stateDetails[state], Object: r.id})
	if state != msg.Rejected {
		p.shim.AppUpdated(r.id, state, message)
	}
}

func (p *partition) setState(app *app, state msg.AppState, message string) {
	app.completion.stop()
	app.overdue = false
	switch {
	case state == msg.Completing:
		p.timers.arm(&app.completion, p.now.add(completingTime), func() { p.complete(app) })
	case state == msg.Running && app.started == 0:
		app.started = p.now
	}
	p.countApp(app, -1)
	p.logState(app.appRecord, state, message)
	p.countApp(app, 1)
	p.syncSlot(app)
	p.touchApp(app)
	p.changes++
}

// noteAsk moves an application on when it gets a new ask or allocation.
func (p *partition) noteAsk(app *app) {
	switch app.state {
	case msg.New:
		p.setState(app, msg.Accepted, runMessage)
	case msg.Completing:
		p.setState(app, msg.Running, runMessage)
	}
}

func (p *partition) noteAllocation(a *ask) {
	if app := a.app; app.state == msg.Accepted && (!a.spec.Placeholder || app.gang.isCovered()) {
		p.setState(app, msg.Running, runMessage)
	}
}

// settle moves an application on after a release. Placeholders keep it running
// unless it was a real allocation that ended.
func (p *partition) settle(app *app, realEnded bool) {
	placeholders := app.gang.allocatedPlaceholders()
	switch app.state {
	case msg.Accepted, msg.Running:
		if app.waiting+app.swaps+app.allocations == 0 && (realEnded || placeholders == 0) {
			p.setState(app, msg.Completing, completeMessage)
		}
	case msg.Completing:
		if app.overdue && placeholders == 0 {
			p.finish(app, msg.Completed, completeMessage)
		}
	case msg.Resuming:
		if placeholders == 0 {
			p.setState(app, msg.Accepted, runMessage)
			if app.allocations > 0 {
				p.setState(app, msg.Running, runMessage)
			}
		}
	case msg.Failing:
		if placeholders+app.allocations == 0 {
			p.releaseAll(app, msg.Stopped, "")
			p.finish(app, msg.Failed, gangTimeoutMessage)
		}
	}
}

func (p *partition) complete(app *app) {
	app.overdue = true
	p.dismissPlaceholders(app, "the application has completed")
	p.settle(app, false)
}

func (p *partition) finish(app *app, state msg.AppState, message string) {
	p.setState(app, state, message)
	p.closeApp(app)
	p.retain(app.appRecord)
}

func (p *partition) reject(r *appRecord, reason string) {
	r.rejection = reason
	p.logState(r, msg.Rejected, "")
	p.retain(r)
	p.shim.AppRejected(r.id, reason)
}

func (p *partition) retain(r *appRecord) {
	r.ended = p.now
	if p.finished.push(r); len(p.finished) > maxFinished {
		p.finished.pop()
	}
	if !p.expiry.armed() {
		p.expire()
	}
}

func (p *partition) expire() {
	for len(p.finished) > 0 {
		if at := p.finished[0].ended.add(retentionTime); at > p.now {
			p.timers.arm(&p.expiry, at, p.expire)
			return
		}
		// An update would be taken for news of a live application with the same ID.
		if r := p.finished.pop(); p.apps[r.id] == nil {
			p.logState(r, msg.Expired, expireMessage)
		}
	}
}

// syncSlot gives an application a slot while it runs, or has room set aside.
func (p *partition) syncSlot(app *app) {
	switch app.state {
	case msg.Running:
		p.setSlot(app, true)
	case msg.Accepted, msg.Resuming, msg.Failing:
		p.setSlot(app, app.allocations+app.holds+app.gang.allocatedPlaceholders() > 0)
	default:
		p.setSlot(app, false)
	}
}

func (p *partition) setSlot(app *app, taken bool) {
	if app.hasSlot == taken {
		return
	}
	app.hasSlot = taken
	step := uint64(1)
	if !taken {
		step = -step
		p.wakeLanes(app.account)
	}
	for q := app.queue; q != nil; q = q.parent {
		q.RunningApps += step
	}
	for u := range app.account.Levels() {
		u.Apps += step
	}
	p.touchApp(app)
}
