package scheduler

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

// place turns a pending ask into an allocation.
func (p *partition) place(a *ask, n *node) {
	p.dropPending(a)
	p.meter.Wait.Observe(p.now.since(a.created))
	p.allocate(a, n, p.now)
}

// allocate books a loose ask on a node and announces it.
func (p *partition) allocate(a *ask, n *node, since instant) {
	app := a.app
	a.state, a.boundAt = allocated, since
	n.attach(a)
	app.queue.running.push(a)
	p.charge(a)
	app.grants++
	for q := app.queue; q != nil; q = q.parent {
		q.grants++
	}
	if a.spec.Placeholder {
		p.placeholderAllocated(a)
	} else {
		app.allocations++
	}
	p.syncGang(app)
	p.noteAllocation(a)
	p.syncSlot(app)
	p.stats.Allocations++
	p.record(events.Event{Type: events.App, Change: events.Add, Detail: events.AppAlloc, Object: app.id, Reference: a.spec.Key, Resource: a.size.Vector})
	p.record(events.Event{Type: events.Node, Change: events.Add, Detail: events.NodeAlloc, Object: n.ID, Reference: a.spec.Key, Resource: a.size.Vector})
	p.shim.Allocated(a.spec, a.size.Vector, n.ID)
}

func (p *partition) deallocate(a *ask, detail events.Detail) {
	app, n := a.app, a.node
	p.uncharge(a)
	n.detach(a)
	app.queue.running.remove(a)
	p.countRelease(a)
	if a.spec.Placeholder {
		app.gang.allocated--
	} else {
		app.allocations--
	}
	app.addHistory(a, n.instanceType, p.now.since(a.boundAt))
	p.wakeClaimants(a)
	p.record(events.Event{Type: events.App, Change: events.Remove, Detail: detail, Object: app.id, Reference: a.spec.Key, Resource: a.size.Vector})
	p.record(events.Event{Type: events.Node, Change: events.Remove, Detail: events.NodeAlloc, Object: n.ID, Reference: a.spec.Key, Resource: a.size.Vector})
}

// charge adds an allocation to every ledger, and uncharge takes it out of the
// same ones. Nothing else changes them, which is what keeps them exact.
func (p *partition) charge(a *ask) {
	app, size := a.app, a.size.Vector
	p.index.Take(&a.node.Node, nodes.Allocated, size)
	p.drawReserved(a)
	for q := app.queue; q != nil; q = q.parent {
		q.Used.Add(size)
	}
	for u := range app.account.Levels() {
		u.Used.Add(size)
	}
	if a.spec.Placeholder {
		app.placeholderUsed.Add(size)
	} else {
		app.used.Add(size)
		app.grown = true
	}
	p.countLeaving(a, (*resource.Sum).Add)
	p.touchApp(app)
	p.holdsMayLackQuota = true
	p.changes++
}

func (p *partition) uncharge(a *ask) {
	app, size := a.app, a.size.Vector
	p.returnReserved(a)
	p.index.Give(&a.node.Node, nodes.Allocated, size)
	for q := app.queue; q != nil; q = q.parent {
		q.Used.Sub(size)
	}
	for u := range app.account.Levels() {
		u.Used.Sub(size)
	}
	if a.spec.Placeholder {
		app.placeholderUsed.Sub(size)
	} else {
		if app.grown {
			app.peak, app.grown = app.peakUsage(), false
		}
		app.used.Sub(size)
	}
	p.countLeaving(a, (*resource.Sum).Sub)
	p.touchApp(app)
	p.wakeLanes(app.account)
	p.wakeHoldsOn(a.node)
	p.changes++
}

// freesRoom reports whether an allocation has been told to stop and will leave
// shared room behind. A replaced placeholder hands its room to its successor.
func (a *ask) freesRoom() bool {
	return (a.leaving == msg.TimedOut || a.leaving == msg.Preempted) && len(a.peek().draws) == 0
}

func (p *partition) countLeaving(a *ask, count func(*resource.Sum, resource.Vector)) {
	if a.leaving != msg.TimedOut && a.leaving != msg.Preempted {
		return
	}
	count(&a.node.leaving, a.size.Vector)
	for q := a.app.queue; q != nil; q = q.parent {
		count(&q.Leaving, a.size.Vector)
	}
}

// dismiss tells the resource manager to stop an allocation. It keeps its room
// until the release comes back.
func (p *partition) dismiss(a *ask, why msg.Termination, message string) {
	a.leaving = why
	p.countLeaving(a, (*resource.Sum).Add)
	if a.freesRoom() {
		p.noteClearing(a.node)
	}
	if a.spec.Placeholder {
		p.placeholderDismissed(a)
	}
	p.touchQueue(a.app.queue)
	p.changes++
	p.shim.Released(a.spec, why, message)
}

func (app *app) peakUsage() resource.Vector { return app.peak.Max(app.used.Vector()) }

// usageHistory is what ended allocations used on one kind of node, in
// resource-seconds.
type usageHistory struct {
	instanceType                 string
	real, preempted, placeholder resource.Vector
}

func (r *appRecord) addHistory(a *ask, instanceType string, ran time.Duration) {
	if ran = ran.Round(time.Millisecond); ran < time.Second {
		return
	}
	i := slices.IndexFunc(r.history, func(h usageHistory) bool { return h.instanceType == instanceType })
	if i < 0 {
		i, r.history = len(r.history), append(r.history, usageHistory{instanceType: instanceType})
	}
	total := &r.history[i].real
	if a.spec.Placeholder {
		total = &r.history[i].placeholder
	} else if a.leaving == msg.Preempted {
		total = &r.history[i].preempted
	}
	*total = total.Plus(a.size.Times(int64(ran / time.Second)))
}
