package scheduler

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// ordering keeps the orders up to date. A change only marks what it touches;
// flush then re-keys each marked path once, however many changes there were.
type ordering struct {
	dirtyApps []*app
	// laneWaiters lists, under each limit, the lanes whose offer it has cut.
	laneWaiters map[*ugm.Usage][]*lane
	// Floating queues and applications have keys that depend on the cluster's total.
	floatingQueues []*queue
	floatingApps   []*app
	totalChange    totalChange
	// usesDRF and usesOffsets say whether any queue has such a policy.
	usesDRF, usesOffsets bool
	exhausted            []resource.ID

	search search
	key    sorter.Key
	front  demand.Front
}

type totalChange uint8

const (
	sameTotal  totalChange = iota
	totalGrew              // only floating keys can have changed
	totalOther             // any key can have
)

func (p *partition) totalWillChange(from, to resource.Vector) {
	p.totalChange = max(p.totalChange, totalGrew)
	if !from.FitsIn(to) || slices.ContainsFunc(to, func(e resource.Entry) bool { return p.index.Total.Get(e.ID) == 0 }) {
		p.totalChange = totalOther
	}
}

func (p *partition) touchApp(app *app) {
	if !app.dirty {
		app.dirty, p.dirtyApps = true, append(p.dirtyApps, app)
	}
}

func (p *partition) touchQueue(q *queue) {
	for ; q != nil && !q.dirty; q = q.parent {
		if q.dirty = true; q.parent != nil {
			q.parent.dirtyChildren = append(q.parent.dirtyChildren, q)
		}
	}
}

func (p *partition) flush() {
	if p.root == nil {
		return
	}
	if p.usesDRF && p.exhaustionChanged() {
		p.totalChange = max(p.totalChange, totalGrew)
	}
	if p.totalChange != sameTotal {
		p.touchFloating()
	}
	for i, app := range p.dirtyApps {
		p.dirtyApps[i], app.dirty = nil, false
		began := p.meter.begin(inspect.SortApps)
		p.refreshApp(app)
		p.meter.end(inspect.SortApps, began)
	}
	p.dirtyApps = p.dirtyApps[:0]
	if p.root.dirty {
		began := p.meter.begin(inspect.SortQueues)
		p.refreshQueue(p.root)
		p.meter.end(inspect.SortQueues, began)
	}
}

func (p *partition) touchFloating() {
	if p.totalChange == totalOther {
		p.root.walk(p.touchQueue)
	}
	for _, q := range p.floatingQueues {
		if q.floating = false; p.queues[q.Queue] == q {
			p.touchQueue(q)
		}
	}
	for _, app := range p.floatingApps {
		if app.floating = false; app.lane != nil {
			p.touchApp(app)
		}
	}
	p.floatingQueues, p.floatingApps, p.totalChange = nil, nil, sameTotal
}

// floatQueue notes that a key has been computed from the cluster's total. The lists
// are emptied when they outgrow what is alive, so that they keep nothing for long.
func (p *partition) floatQueue(q *queue) {
	if !q.floating {
		if q.floating, p.floatingQueues = true, append(p.floatingQueues, q); len(p.floatingQueues) > 2*len(p.queues) {
			p.totalChange = max(p.totalChange, totalGrew)
		}
	}
}

func (p *partition) floatApp(app *app) {
	if !app.floating {
		if app.floating, p.floatingApps = true, append(p.floatingApps, app); len(p.floatingApps) > 2*len(p.apps) {
			p.totalChange = max(p.totalChange, totalGrew)
		}
	}
}

func (p *partition) refreshApp(app *app) {
	p.stats.Rekeys++
	q := app.queue
	priority := app.priorities.highest()
	if app.suspended {
		priority = vote[int32]{}
	}
	q.priorities.replace(app.priority, priority)
	app.priority = priority
	p.touchQueue(q)

	p.front = p.front[:0]
	if app.isSchedulable() {
		p.front = p.front.MergeOffers(app.shapes.Front(), app.offer)
	}
	if app.lane != nil && (len(p.front) == 0 || app.lane.account != app.limitedBy) {
		app.entry.Remove()
		p.touchLane(app.lane)
		app.lane = nil
	}
	if len(p.front) == 0 {
		return
	}
	if app.lane == nil {
		app.lane = p.laneFor(app)
	}
	if p.key = p.appKey(p.key[:0], app); app.lane.apps.Put(&app.entry, p.key, p.front, 1) {
		p.touchLane(app.lane)
	}
}

func (app *app) isSchedulable() bool {
	return !app.suspended && !app.backoff.armed() && app.state != msg.Failing
}

// offer adds to the demand of one of its shapes what the application itself needs.
func (app *app) offer(d demand.Demand) (demand.Demand, bool) {
	if !app.hasSlot {
		d.Needs |= demand.AppSlot
	}
	if d.Needs&demand.GangStart != 0 {
		if !app.gang.needsAdmission() {
			d.Needs &^= demand.GangStart
		} else if app.gang.heldBack {
			return d, false
		}
	}
	return d, true
}

func (p *partition) refreshQueue(q *queue) {
	p.stats.Rekeys++
	for i, child := range q.dirtyChildren {
		q.dirtyChildren[i] = nil
		p.refreshQueue(child)
	}
	for i, l := range q.dirtyLanes {
		q.dirtyLanes[i] = nil
		p.refreshLane(l)
	}
	q.dirty, q.dirtyChildren, q.dirtyLanes = false, q.dirtyChildren[:0], q.dirtyLanes[:0]
	q.updateWithheld()
	p.watchMax(q)
	p.noteOwner(q)
	if p.usesDRF {
		p.updateDominant(q)
	}
	if q.parent == nil {
		return
	}

	priority := q.offsetPriority()
	q.parent.priorities.replace(q.priority, priority)
	q.priority = priority
	p.front = p.front[:0].MergeOffers(q.laneOrder.Front(), q.offer).MergeOffers(q.childOrder.Front(), q.offer)
	if len(p.front) == 0 {
		q.entry.Remove()
		return
	}
	p.key = p.queueKey(p.key[:0], q)
	q.parent.childOrder.Put(&q.entry, p.key, p.front, q.Policy.Weight)
}

func (q *queue) offsetPriority() vote[int32] {
	priority := q.priorities.highest()
	if !priority.cast || q.suspended {
		return vote[int32]{}
	}
	priority.value = int32(min(max(q.raise(int64(priority.value)), math.MinInt32), math.MaxInt32))
	return priority
}

// raise returns a priority from inside the queue as its siblings see it.
func (q *queue) raise(priority int64) int64 {
	if q.Policy.PriorityFence {
		priority = 0
	}
	return priority + int64(q.Policy.PriorityOffset)
}

// applyPolicy sets up the empty orders of a queue.
func (p *partition) applyPolicy(q *queue) {
	q.childOrder.Randomize(p.sourceFor(q.Policy.QueueOrder))
	q.laneOrder.Randomize(p.sourceFor(q.Policy.AppOrder))
	q.drf = drfState{}
	p.usesOffsets = p.usesOffsets || q.Policy.PriorityFence || q.Policy.PriorityOffset != 0
	if q.Policy.QueueOrder == config.DRF {
		p.usesDRF = true
	}
	p.touchQueue(q)
}

func (p *partition) sourceFor(order config.Order) *rand.Rand {
	if order == config.Random {
		return p.random
	}
	return nil
}

// resetOrders empties the orders above the shapes, for flush to fill them again
// under new settings.
func (p *partition) resetOrders() {
	clear(p.laneWaiters)
	p.usesDRF, p.usesOffsets = false, false
	p.root.walk(func(q *queue) {
		for _, child := range q.children.items {
			child.entry.Remove()
		}
		for _, app := range q.apps.items {
			app.entry.Remove()
			app.lane, app.limitedBy = nil, ugm.Account{}
			p.touchApp(app)
		}
		for _, l := range q.lanes {
			l.entry.Remove()
		}
		q.lanes = nil
		p.applyPolicy(q)
	})
}
