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
		a := audit{partition: p, onNode: make([]nodeSums, len(p.bySlot)), inUsage: make(map[*ugm.Usage]*usageSums, 2*len(p.apps))}
		a.run()
		errs = append(append(errs, a.errs...), p.index.Check())
	}
	return errors.Join(errs...)
}

// audit adds up what each ledger should hold.
type audit struct {
	*partition
	onNode  []nodeSums // by slot
	inUsage map[*ugm.Usage]*usageSums
	errs    []error
}

type nodeSums struct {
	allocated, foreign, reserved, held, leaving resource.Sum
	asks                                        int
}

type usageSums struct {
	used, claimed resource.Sum
	slots         uint64
}

// workSums cover an application or a queue's subtree.
type workSums struct {
	usageSums
	pending, idle, leaving, gangNeed resource.Sum
	apps, waiting                    int
}

func (u *usageSums) add(other *usageSums) {
	u.used.AddSum(&other.used)
	u.claimed.AddSum(&other.claimed)
	u.slots += other.slots
}

func (w *workSums) add(other *workSums) {
	w.usageSums.add(&other.usageSums)
	w.pending.AddSum(&other.pending)
	w.idle.AddSum(&other.idle)
	w.leaving.AddSum(&other.leaving)
	w.gangNeed.AddSum(&other.gangNeed)
	w.apps, w.waiting = w.apps+other.apps, w.waiting+other.waiting
}

func (c *audit) compare(what, name string, ledger, right *resource.Sum) {
	if !ledger.Equal(right) {
		c.failf("%s %s is %s, should be %s", what, name, c.names.Format(ledger.Vector()), c.names.Format(right.Vector()))
	}
}

func (c *audit) failf(format string, args ...any) {
	c.errs = append(c.errs, fmt.Errorf(format, args...))
}

func (c *audit) run() {
	if all := c.checkQueue(c.root); all.waiting != c.waiting || all.apps != len(c.apps) {
		c.failf("partition %s counts %d pending asks in %d applications, should be %d in %d", c.name, c.waiting, len(c.apps), all.waiting, all.apps)
	}
	for _, a := range c.foreign {
		c.onNode[a.node.Slot].foreign.Add(a.size.Vector)
		c.onNode[a.node.Slot].asks++
	}
	for _, n := range c.nodes {
		c.checkNode(n, &c.onNode[n.Slot])
	}
	for u := range c.accounts.All() {
		c.checkUsage(u, c.inUsage[u])
	}
}

func (c *audit) checkNode(n *node, right *nodeSums) {
	c.compare("allocated on node", n.ID, n.Taken(nodes.Allocated), &right.allocated)
	c.compare("foreign on node", n.ID, n.Taken(nodes.Foreign), &right.foreign)
	c.compare("reserved on node", n.ID, n.Taken(nodes.Reserved), &right.reserved)
	c.compare("held on node", n.ID, n.Taken(nodes.Held), &right.held)
	c.compare("leaving node", n.ID, &n.leaving, &right.leaving)
	if len(n.asks) != right.asks {
		c.failf("node %s lists %d asks, should be %d", n.ID, len(n.asks), right.asks)
	}
}

func (c *audit) checkUsage(u *ugm.Usage, right *usageSums) {
	if right == nil {
		c.failf("%s in %s is tracked, but has no application", u.Name, u.Queue)
	} else if !u.Used.Equal(&right.used) || !u.Claimed.Equal(&right.claimed) || u.Apps != right.slots {
		name := u.Name + " in " + u.Queue
		c.compare("used by", name, &u.Used, &right.used)
		c.compare("claimed by", name, &u.Claimed, &right.claimed)
		c.compareSlots(name, u.Apps, right.slots)
	}
}

func (c *audit) compareSlots(name string, counted, right uint64) {
	if counted != right {
		c.failf("%s counts %d running applications, should be %d", name, counted, right)
	}
}

func (c *audit) checkQueue(q *queue) (right workSums) {
	for _, child := range q.children.items {
		below := c.checkQueue(child)
		right.add(&below)
	}
	for _, app := range q.apps.items {
		own := c.checkApp(app)
		right.add(&own)
	}
	for _, pl := range q.pools.items {
		for _, r := range pl.members.items {
			c.checkIdle(r)
			right.idle.Add(r.idle)
		}
	}
	c.compare("used in queue", q.Path, &q.Used, &right.used)
	c.compare("pending in queue", q.Path, &q.pending, &right.pending)
	c.compare("idle in queue", q.Path, &q.Idle, &right.idle)
	c.compare("claimed in queue", q.Path, &q.Claimed, &right.claimed)
	c.compare("leaving queue", q.Path, &q.Leaving, &right.leaving)
	c.compare("gang need in queue", q.Path, &q.gangNeed, &right.gangNeed)
	c.compareSlots(q.Path, q.RunningApps, right.slots)
	return right
}

func (c *audit) checkApp(app *app) (right workSums) {
	var swaps, allocations, placeholders, holds, filed int
	var realUsed, placeholderUsed resource.Sum
	for _, a := range app.asks {
		switch {
		case a.state == loose || a.state == gone:
			c.failf("ask %s of %s is in no state", a.spec.Key, app.id)
		case a.isPending():
			right.waiting++
			right.pending.Add(a.size.Vector)
		case a.state == swapping:
			swaps++
		case a.spec.Placeholder:
			placeholders++
			placeholderUsed.Add(a.size.Vector)
		default:
			allocations++
			realUsed.Add(a.size.Vector)
		}
		if a.state == held {
			holds++
		}
		c.addRoomOf(a, &right)
	}
	for _, count := range app.waitingGroups() {
		filed += count
	}
	counted := [...]int{app.waiting, app.waiting, app.swaps, app.allocations, app.gang.allocatedPlaceholders(), app.holds}
	if found := [...]int{right.waiting, filed, swaps, allocations, placeholders, holds}; found != counted {
		c.failf("application %s counts %v asks by state, should be %v", app.id, counted, found)
	}
	c.compare("used by application", app.id, &app.used, &realUsed)
	c.compare("placeholders of application", app.id, &app.placeholderUsed, &placeholderUsed)
	c.compare("pending in application", app.id, &app.pending, &right.pending)

	right.apps = 1
	right.used.AddSum(&realUsed)
	right.used.AddSum(&placeholderUsed)
	if app.gang != nil && app.gang.started {
		right.gangNeed.Add(app.gang.total.Minus(right.used.Vector()))
	}
	if app.state == msg.Running || app.state != msg.Completing && allocations+placeholders+holds > 0 {
		right.slots = 1
	}
	for u := range app.account.Levels() {
		sums := c.inUsage[u]
		if sums == nil {
			sums = &usageSums{}
			c.inUsage[u] = sums
		}
		sums.add(&right.usageSums)
	}
	return right
}

// addRoomOf counts the room that an ask has or holds on a node.
func (c *audit) addRoomOf(a *ask, work *workSums) {
	size := a.size.Vector
	if a.node != nil {
		sums := &c.onNode[a.node.Slot]
		sums.asks++
		if sums.allocated.Add(size); a.leaving == msg.TimedOut || a.leaving == msg.Preempted {
			sums.leaving.Add(size)
			work.leaving.Add(size)
		}
	}
	if a.state == held {
		if c.onNode[a.extra.hold.node.Slot].held.Add(size); a.extra.hold.kind != starving {
			work.claimed.Add(size)
		}
	}
}

func (c *audit) checkIdle(r *reservation) {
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
	c.onNode[r.pool.node.Slot].reserved.Add(r.idle)
}
