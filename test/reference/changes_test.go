package reference

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

const recoveryQueue = "root.@recovery@"

// editor changes the model as inputs and decisions require. It judges nothing.
type editor struct {
	m            *model
	reservations *reservationEditor
}

func (e *editor) configure(partition *config.Partition) {
	e.m.config = partition
	for _, p := range e.m.apps {
		if p.queue.policy.BackoffAsks > 0 {
			p.backoffUntil = e.m.now.Add(p.queue.policy.BackoffDelay)
		}
	}
	for _, q := range e.m.queues {
		q.draining, q.limits = !q.dynamic, nil
	}
	e.configureQueue("root", partition.Root)
	for _, q := range e.m.queues {
		if q.dynamic {
			q.derive()
		}
	}
	for _, p := range e.m.apps {
		p.limits = limitsOn(p)
	}
	e.reservations.declare(partition.Reservations)
	if h, halfLife := &e.m.history, partition.Root.Policy.HalfLife; len(h.charges) == 0 {
		h.halfLife = halfLife // transcripts set it only on the root
	} else if h.halfLife != halfLife {
		h.halfLife = 0
	}
	e.m.countBudgets()
}

func (e *editor) configureQueue(path string, listed *config.Queue) {
	q := e.m.queue(path)
	if q == nil {
		q = e.addQueue(path)
	}
	q.leaf, q.dynamic, q.draining = !listed.Parent && len(listed.Children) == 0 && q.parent != nil, false, false
	q.template, q.limits = listed.Template, listed.Limits
	q.set(listed.Settings)
	for _, child := range listed.Children {
		e.configureQueue(path+"."+child.Name, child)
	}
}

func (e *editor) addQueue(path string) *queue {
	q := &queue{path: path, seq: e.m.next()}
	if dot := strings.LastIndexByte(path, '.'); dot >= 0 {
		q.parent, q.name = e.m.queue(path[:dot]), path[dot+1:]
	}
	e.m.queues = append(e.m.queues, q)
	return q
}

func (q *queue) set(s config.Settings) {
	q.guaranteed, q.max, q.maxApps, q.policy = boundsOf(s.Guaranteed), boundsOf(s.Max), int(s.MaxApps), s.Policy
	q.budget = s.Budget
}

// derive gives a dynamic queue the settings of its template and tags.
func (q *queue) derive() {
	var s config.Settings
	if !q.leaf {
		q.template = q.parent.template
	} else if q.parent.template != nil && q.path != recoveryQueue {
		s = *q.parent.template
	}
	s.Policy = config.DynamicPolicy(q.parent.policy, s.Properties)
	if q.set(s); q.tagMax.isSet() || q.tagGuaranteed.isSet() {
		q.max, q.guaranteed = q.tagMax, q.tagGuaranteed
	}
	if q.tagApps > 0 {
		q.maxApps = q.tagApps
	}
}

// limit is a user's or group's limit on one queue.
type limit struct {
	queue   *queue
	name    string
	isGroup bool
	max     bounds
	maxApps int
	budget  *config.Budget
}

// limitsOn lists the user's limits from the leaf up, and then the charged group's.
func limitsOn(p *app) (limits []*limit) {
	add := func(q *queue, name, listedAs string, isGroup bool) bool {
		for _, l := range q.limits {
			if isGroup && slices.Contains(l.Groups, listedAs) || !isGroup && slices.Contains(l.Users, listedAs) {
				limits = append(limits, &limit{q, name, isGroup, boundsOf(l.MaxResources), int(l.MaxApps), l.Budget})
				return true
			}
		}
		return false
	}
	for q := p.queue; q != nil; q = q.parent {
		if !add(q, p.user, p.user, false) {
			add(q, p.user, config.Wildcard, false)
		}
	}
	group := chargedGroup(p)
	for q := p.queue; q != nil; q = q.parent {
		add(q, group, group, true)
	}
	return limits
}

func chargedGroup(p *app) string {
	for q := p.queue; q != nil; q = q.parent {
		for _, l := range q.limits {
			for _, group := range l.Groups {
				if group == config.Wildcard || slices.Contains(p.groups, group) {
					return group
				}
			}
		}
	}
	return ""
}

func (l *limit) covers(p *app) bool {
	return slices.ContainsFunc(p.limits, func(other *limit) bool { return *other == *l })
}

func (e *editor) allocate(a *ask, n *node, since time.Time) {
	if a.hasTopology() && e.firstBound(a.app) == nil {
		a.app.topology.anchor = n.rack
	}
	a.stage, a.node, a.boundAt, a.hold, a.held = allocated, n, since, noHold, nil
	e.reservations.draw(a)
	p := a.app
	p.grants++
	for q := p.queue; q != nil; q = q.parent {
		q.grants++
	}
	if a.Placeholder && p.deadline.IsZero() {
		p.deadline = e.m.now.Add(p.timeout)
	}
	if e.m.bookings = filter(e.m.bookings, func(k *booking) bool { return k.owner != a }); a.doubted || p.calls >= manyCalls {
		e.m.refusedPlaced = e.m.now
	}
	e.settleIfPlaced(p)
}

func (e *editor) settleIfPlaced(p *app) {
	if p.forming() {
		e.m.tally()
		p.settled = p.gangNeed().isZero()
	}
}

// recover is an allocation that the resource manager made, and must hear back of.
func (e *editor) recover(a *ask, n *node, since time.Time) {
	e.allocate(a, n, since)
	a.unannounced = true
}

func (e *editor) resize(a *ask, size amounts) {
	if size == a.size {
		return
	}
	if a.Placeholder && a.stage == pending {
		a.app.membersChanged = true
	}
	if a.size, a.hold, a.held = size, noHold, nil; a.stage == allocated && a.app != nil {
		a.undraw()
		e.reservations.draw(a)
		e.noteEnd(a)
		e.settleIfPlaced(a.app)
	}
}

func (a *ask) undoSwap() {
	a.partner.partner, a.partner, a.node, a.stage = nil, nil, nil, pending
}

// release ends an ask. A placeholder's successor takes its place.
func (e *editor) release(a *ask) {
	e.m.misdeclared = e.m.misdeclared || e.m.outlives(a, a.declared) && a.leaving == msg.Stopped && !e.m.isOverdue(a)
	e.m.asks = without(e.m.asks, a)
	if delete(e.m.askByKey, a.Key); a.loner && a.stage == allocated {
		a.node.lostLoner = true
	}
	if e.noteEnd(a); a.hasTopology() && e.firstBound(a.app) == nil {
		a.app.topology.anchor = ""
	}
	e.m.bookings = filter(e.m.bookings, func(k *booking) bool { return k.owner != a })
	if a.undraw(); a.stage == pending {
		// A gang that has claims does not wait for the silence again. The proxy tells of them too late to follow.
		mayHaveClaims := a.Placeholder && (a.hold != noHold || e.m.isProxied && a.MayPreempt && e.m.mayBeKnown(a.app))
		e.noteMembers(a)
		a.app.mayBeKnown = a.app.mayBeKnown || mayHaveClaims
	}
	if a.stage == swapping {
		a.undoSwap()
	} else if successor := a.partner; successor != nil {
		n, inPlace := cmp.Or(successor.node, a.node), successor.node == nil
		successor.inherits = a.declared
		successor.undoSwap()
		successor.vacated, successor.mayMove, successor.unannounced = n, inPlace && successor.avoids(n) && !e.m.paused, true
	}
	if p := a.app; a.Placeholder && find(e.m.asks, func(b *ask) bool { return b.app == p && b.Placeholder && b.stage == allocated }) == nil {
		p.deadline = time.Time{}
	}
}

func (e *editor) releaseAll(p *app, why msg.Termination) {
	asks := e.m.asksOf(p)
	allocations := filter(asks, func(a *ask) bool { return a.stage == allocated })
	for _, a := range asks {
		if a.stage != allocated && why != msg.TimedOut {
			e.release(a)
		}
	}
	for _, a := range allocations {
		e.release(a)
	}
}

func (e *editor) removeApp(p *app) {
	e.releaseAll(p, msg.Stopped)
	e.m.apps = without(e.m.apps, p)
	e.forgetIfUnused(p.payer())
	delete(e.m.suspended, p.id)
}

func (e *editor) removeNode(n *node) {
	for _, a := range e.m.asks {
		if a.held == n {
			a.hold, a.held = noHold, nil
		}
		if a.stage == swapping && (a.node == n || a.node == nil && a.partner.node == n) {
			a.undoSwap()
		}
	}
	for _, a := range filter(e.m.asks, func(a *ask) bool { return a.node == n }) {
		e.release(a)
	}
	for _, r := range e.m.reservations {
		if r.node == n {
			e.reservations.deactivate(r)
		}
	}
	e.m.nodes = without(e.m.nodes, n)
	delete(e.m.nodeByID, n.id)
}

// noteExcess follows every step. Only a rest is sure to show the scheduler that an
// excess has ended, so that is where overSince is reset.
func (e *editor) noteExcess(stepBegan time.Time) {
	for _, q := range e.m.queues {
		if q.overSince.IsZero() && q.isOverMax() {
			q.overSince = stepBegan
		}
	}
}

// noteMembers follows the coming of a placeholder, and the going of a pending one.
func (e *editor) noteMembers(a *ask) {
	if a.Placeholder {
		p := a.app
		hasClaims := find(p.members, func(b *ask) bool { return b.hold != noHold }) != nil
		p.lastMember, p.mayBeKnown, p.silent, p.membersChanged = e.m.now, hasClaims, false, true
	}
}

// noteKnown runs after every input. Work that covers a gang's total without being one of
// its placeholders need not end the wait for them.
func (e *editor) noteKnown() {
	for _, p := range e.m.apps {
		covered := !p.forming() || p.gangNeed().fitsIn(sizeOf(p.members))
		p.mayBeKnown, p.awaited = p.mayBeKnown || covered, !covered || p.awaited && !p.membersChanged
		p.membersChanged = false
	}
}

func (e *editor) addAsk(a *ask, n *node) {
	e.m.asks, e.m.askByKey[a.Key] = append(e.m.asks, a), a
	p := a.app
	if p == nil {
		a.stage, a.node = allocated, n
		return
	}
	if e.addTopology(p, a.line); a.Class != nil {
		p.excluded |= a.class
	}
	if a.created.Before(p.submitted) {
		p.submitted = a.created
	}
	if e.noteMembers(a); n != nil {
		e.recover(a, n, a.created)
		e.chargeUnseen(a)
	}
}

// firstBound returns the oldest running ask that an application's topology binds.
func (e *editor) firstBound(p *app) *ask {
	return find(e.m.asks, func(a *ask) bool { return a.app == p && a.stage == allocated && a.hasTopology() })
}

// addTopology follows the line of an ask. Work that runs already can become bound.
func (e *editor) addTopology(p *app, l line) {
	t, before := &p.topology, p.topology
	t.required, t.preferred = t.required || l.has("together"), t.preferred || l.has("near")
	if *t != before {
		if first := e.firstBound(p); first != nil {
			t.anchor = first.node.rack
		}
	}
}
