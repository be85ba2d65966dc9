package scheduler

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	defaultGangTimeout = 15 * time.Minute
	appCreationTag     = "yunikorn.apache.org/creationTime"
)

// gang is the part of an application that deals with placeholders. It is nil for
// one that has declared no gang and sent no task group.
type gang struct {
	total   resource.Vector
	hard    bool
	timeout time.Duration
	timer   timer
	groups  map[string]*taskGroup
	// allocated counts its placeholders on nodes, and holds those that hold one.
	allocated, holds int

	// A gang is started from its first placeholder or hold until it is settled: all
	// placed, or timed out. Meanwhile need is what it has yet to place.
	started, settled bool
	need             resource.Vector
	member           resource.Vector // covers each of its placeholders
	heldBack         bool
}

func (p *partition) newGang(in *msg.AddApp) *gang {
	if len(in.Gang) == 0 && in.GangTimeout <= 0 && !in.HardGang {
		return nil
	}
	g := &gang{total: in.Gang, hard: in.HardGang, timeout: in.GangTimeout}
	if g.timeout <= 0 {
		g.timeout = defaultGangTimeout
	}
	if seconds, err := strconv.ParseInt(in.Tags[appCreationTag], 10, 64); err == nil && seconds > 0 {
		age := time.Unix(0, int64(p.now)).Sub(time.Unix(seconds, 0))
		g.timeout = max(g.timeout-max(0, age), time.Millisecond)
	}
	return g
}

// checkGang refuses a gang that its queue could never run whole.
func (p *partition) checkGang(total resource.Vector, leaf *queue) error {
	if len(total) == 0 {
		return nil
	}
	if order := leaf.Policy.AppOrder; order != config.FIFO {
		return fmt.Errorf("queue %s sorts applications by %s, and a gang needs application.sort.policy fifo", leaf.Path, order)
	}
	for q := leaf; q != nil; q = q.parent {
		if !total.Within(q.Max) {
			return fmt.Errorf("the gang needs %s, more than the max of queue %s: %s", p.names.Format(total), q.Path, p.names.Format(q.Max))
		}
	}
	return nil
}

func (g *gang) allocatedPlaceholders() int {
	if g == nil {
		return 0
	}
	return g.allocated
}

func (g *gang) isCovered() bool { return len(g.total) > 0 && g.settled }

func (g *gang) needsAdmission() bool { return len(g.total) > 0 && !g.started && !g.settled }

func (p *partition) placeholderAllocated(a *ask) {
	app, g := a.app, a.app.gang
	if g.allocated++; !g.timer.armed() {
		p.timeouts.arm(&g.timer, p.now.add(g.timeout), func() { p.timeOutGang(app) })
	}
	p.offerPlaceholder(a)
}

// syncGang keeps the queues' record of what started gangs still need.
func (p *partition) syncGang(app *app) {
	g := app.gang
	if g == nil {
		return
	}
	if g.allocated == 0 {
		g.timer.stop()
	}
	if len(g.total) == 0 || g.settled && !g.started {
		return
	}
	need := g.total.Minus(app.placeholderUsed.Vector()).Minus(app.used.Vector())
	g.settled = g.settled || len(need) == 0
	started := !g.settled && g.allocated+g.holds > 0
	if !started {
		need = nil
	}
	step := 0
	switch {
	case started && !g.started:
		step = 1
		p.startedGangs.add(app)
	case !started && g.started:
		step = -1
		p.startedGangs.remove(app)
		p.gangsEnded++
	}
	for q := app.queue; q != nil; q = q.parent {
		q.gangNeed.Sub(g.need)
		q.gangNeed.Add(need)
		q.startedGangs += step
	}
	g.started, g.need = started, need
	p.touchApp(app)
}

// timeOutGang gives up on the placeholders. An application that has not begun to
// run fails or, if soft, goes on without them; the shim must hear which before it
// hears of any release.
func (p *partition) timeOutGang(app *app) {
	const why = "the gang's placeholders timed out"
	waiting := app.state == msg.Accepted && app.swaps == 0
	if waiting && app.gang.hard {
		p.setState(app, msg.Failing, gangTimeoutMessage)
	} else if waiting {
		p.setState(app, msg.Resuming, gangTimeoutMessage)
	}
	app.gang.settled = true
	p.syncGang(app)
	p.dismissPlaceholders(app, why)
	for _, a := range app.asksInOrder() {
		if a.isPending() && (waiting || a.spec.Placeholder) {
			if a.spec.Placeholder {
				a.taskGroup().timedOut++
			}
			p.shim.Released(a.spec, msg.TimedOut, why)
			p.release(a, events.RequestTimeout)
		}
	}
}

func (p *partition) dismissPlaceholders(app *app, why string) {
	if app.gang.allocatedPlaceholders() == 0 {
		return
	}
	staying := slices.DeleteFunc(app.asksInOrder(), func(a *ask) bool {
		return !a.spec.Placeholder || a.state != allocated || a.leaving != msg.Stopped
	})
	for _, a := range staying {
		p.dismiss(a, msg.TimedOut, why)
	}
}
