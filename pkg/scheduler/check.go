package scheduler

import (
	"errors"
	"fmt"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Check recomputes every ledger and counter from the asks themselves, and reports
// each that differs. It takes time in proportion to all the state.
func (s *Scheduler) Check() error {
	var errs []error
	for _, p := range s.partitions {
		a := audit{partition: p, sums: map[*resource.Sum]*resource.Sum{}, slots: map[*uint64]uint64{}}
		a.run()
		errs = append(append(errs, a.errs...), p.index.Check())
	}
	return errors.Join(errs...)
}

// audit adds up what each ledger should hold, keyed by the ledger itself.
type audit struct {
	*partition
	sums  map[*resource.Sum]*resource.Sum
	slots map[*uint64]uint64
	errs  []error
}

func (c *audit) expect(ledger *resource.Sum, size resource.Vector) {
	if c.sums[ledger] == nil {
		c.sums[ledger] = &resource.Sum{}
	}
	c.sums[ledger].Add(size)
}

func (c *audit) compare(what, name string, ledgers map[string]*resource.Sum) {
	for label, ledger := range ledgers {
		if c.expect(ledger, nil); !ledger.Equal(c.sums[ledger]) {
			c.failf("%s %s: %s is %s, should be %s", what, name, label, c.names.Format(ledger.Vector()), c.names.Format(c.sums[ledger].Vector()))
		}
	}
}

func (c *audit) failf(format string, args ...any) {
	c.errs = append(c.errs, fmt.Errorf(format, args...))
}

func (c *audit) run() {
	waiting, onNodes := 0, len(c.foreign)
	for _, app := range c.apps {
		waiting += app.waiting
		onNodes += c.addApp(app)
	}
	for _, a := range c.foreign {
		c.expect(a.node.Taken(nodes.Foreign), a.size.Vector)
	}
	for _, r := range c.reservations {
		if r.pool != nil {
			c.addReservation(r)
		}
	}
	for _, n := range c.nodes {
		onNodes -= len(n.asks)
		c.compare("node", n.ID, map[string]*resource.Sum{
			"allocated": n.Taken(nodes.Allocated), "foreign": n.Taken(nodes.Foreign), "reserved": n.Taken(nodes.Reserved),
			"held": n.Taken(nodes.Held), "leaving": &n.leaving,
		})
	}
	if waiting != c.waiting || onNodes != 0 {
		c.failf("partition %s: %d asks pending, counted %d; %d more on nodes than the nodes list", c.name, waiting, c.waiting, onNodes)
	}
	c.root.walk(func(q *queue) {
		c.compare("queue", q.Path, map[string]*resource.Sum{
			"used": &q.Used, "pending": &q.pending, "idle": &q.Idle, "claimed": &q.Claimed, "leaving": &q.Leaving, "gang need": &q.gangNeed,
		})
		if q.RunningApps != c.slots[&q.RunningApps] {
			c.failf("queue %s counts %d running applications, should be %d", q.Path, q.RunningApps, c.slots[&q.RunningApps])
		}
	})
	for u := range c.accounts.All() {
		c.checkUsage(u)
	}
}

func (c *audit) checkUsage(u *ugm.Usage) {
	c.compare("user or group", u.Name+" in "+u.Queue, map[string]*resource.Sum{"used": &u.Used, "claimed": &u.Claimed})
	if apps, open := c.slots[&u.Apps]; !open || u.Apps != apps {
		c.failf("%s in %s counts %d running applications, should be %d (has any: %t)", u.Name, u.Queue, u.Apps, apps, open)
	}
}

// addApp returns how many of the application's asks are on nodes.
func (c *audit) addApp(app *app) (onNodes int) {
	var waiting, swaps, allocations, placeholders, holds, filed int
	for _, a := range app.asks {
		switch {
		case a.state == loose || a.state == gone:
			c.failf("ask %s of %s is in no state", a.spec.Key, app.id)
		case a.isPending():
			waiting++
		case a.state == swapping:
			swaps++
		case a.spec.Placeholder:
			placeholders++
		default:
			allocations++
		}
		if a.state == held {
			holds++
		}
		if a.node != nil {
			onNodes++
		}
		c.addAsk(a)
	}
	for _, count := range app.waitingGroups() {
		filed += count
	}
	counted := [...]int{app.waiting, app.waiting, app.swaps, app.allocations, app.gang.allocatedPlaceholders(), app.holds}
	if found := [...]int{waiting, filed, swaps, allocations, placeholders, holds}; found != counted {
		c.failf("application %s counts %v asks by state, should be %v", app.id, counted, found)
	}
	c.compare("application", app.id, map[string]*resource.Sum{"used": &app.used, "placeholders": &app.placeholderUsed, "pending": &app.pending})

	var slot uint64
	if app.state == msg.Running || app.state != msg.Completing && allocations+placeholders+holds > 0 {
		slot = 1
	}
	for q := app.queue; q != nil; q = q.parent {
		if c.slots[&q.RunningApps] += slot; app.gang != nil {
			c.expect(&q.gangNeed, app.gang.need)
		}
	}
	for u := range app.account.Levels() {
		c.slots[&u.Apps] += slot
	}
	return onNodes
}

func (c *audit) addAsk(a *ask) {
	app, size := a.app, a.size.Vector
	claims := a.state == held && a.extra.hold.kind != starving
	leaving := a.leaving == msg.TimedOut || a.leaving == msg.Preempted
	expectIf := func(counts bool, ledger *resource.Sum) {
		if counts {
			c.expect(ledger, size)
		}
	}
	if a.node != nil {
		c.expect(a.node.Taken(nodes.Allocated), size)
		expectIf(leaving, &a.node.leaving)
	}
	if a.state == held {
		c.expect(a.extra.hold.node.Taken(nodes.Held), size)
	}
	expectIf(a.isPending(), &app.pending)
	expectIf(a.state == allocated && a.spec.Placeholder, &app.placeholderUsed)
	expectIf(a.state == allocated && !a.spec.Placeholder, &app.used)
	for q := app.queue; q != nil; q = q.parent {
		expectIf(a.isPending(), &q.pending)
		expectIf(a.state == allocated, &q.Used)
		expectIf(leaving, &q.Leaving)
		expectIf(claims, &q.Claimed)
	}
	for u := range app.account.Levels() {
		expectIf(a.state == allocated, &u.Used)
		expectIf(claims, &u.Claimed)
	}
}

func (c *audit) addReservation(r *reservation) {
	var idle resource.Sum
	idle.Add(r.amount)
	for _, refinement := range r.refinements.items {
		idle.Sub(refinement.amount)
	}
	for _, a := range r.pool.node.asks {
		for _, d := range a.peek().draws {
			if d.from == r {
				idle.Sub(d.amount)
			}
		}
	}
	if !idle.Vector().Equal(r.idle) {
		c.failf("reservation %s has %s idle, should be %s", r.spec.ID, c.names.Format(r.idle), c.names.Format(idle.Vector()))
	}
	c.expect(r.pool.node.Taken(nodes.Reserved), r.idle)
	for q := r.pool.queue; q != nil; q = q.parent {
		c.expect(&q.Idle, r.idle)
	}
}
