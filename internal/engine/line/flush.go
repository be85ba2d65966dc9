package line

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/inspect"
)

// Flush brings the orders up to date with the books. Every search, and every question
// to the gate, needs that first.
func (l *Line) Flush() {
	b := l.books
	if b.Queues.Root == nil {
		return
	}
	if len(b.Changes.Limits) > 0 {
		l.readLimits()
	}
	root := l.branchOf(b.Queues.Root)
	if l.ranks.usesDRF {
		l.ranks.followExhaustion()
	}
	if b.Changes.Total || l.ranks.overgrown {
		l.noteTotal(root)
	}
	if l.ticks.first != 0 {
		l.ticks.expire(b.Env.Second())
	}
	if len(b.Changes.Apps) > 0 {
		b.Changes.DrainApps(l.refreshApp)
	}
	if root.dirty {
		began := b.Env.Meter.Begin(inspect.SortQueues)
		l.refreshBranch(root)
		b.Env.Meter.End(inspect.SortQueues, began)
	}
}

func (l *Line) readLimits() {
	changes := &l.books.Changes
	for _, change := range changes.Limits {
		if change.Queue != nil {
			l.branchOf(change.Queue).touch()
		} else {
			l.wakeLanes(change.Account)
		}
	}
	clear(changes.Limits)
	changes.Limits = changes.Limits[:0]
}

func (br *branch) touch() {
	for ; br != nil && !br.dirty; br = br.parent {
		if br.dirty = true; br.parent != nil {
			br.parent.dirtyChildren = append(br.parent.dirtyChildren, br)
		}
	}
}

func (l *Line) refreshApp(app *books.App) {
	env := l.books.Env
	began := env.Meter.Begin(inspect.SortApps)
	env.Stats.Rekeys++
	l.refreshPlace(l.placeOf(app))
	if app.Closed {
		l.places[app.Index] = nil
	}
	env.Meter.End(inspect.SortApps, began)
}

func (l *Line) refreshPlace(pl *place) {
	app, br := pl.app, pl.branch
	priority := app.Priorities.Highest()
	if app.Suspended {
		priority = collections.Vote[int32]{}
	}
	br.priorities.Replace(pl.priority, priority)
	pl.priority = priority
	br.touch()
	if br.Policy.AppOrder == config.Usage {
		l.followUser(pl)
	}

	l.front = l.front[:0]
	if app.IsSchedulable() {
		for _, d := range app.Shapes.Front() {
			l.front = l.front.With(app.Complete(d))
		}
	}
	if pl.lane != nil && (len(l.front) == 0 || pl.lane.account != pl.limitedBy) {
		pl.entry.Remove()
		pl.lane.touch()
		pl.lane = nil
	}
	if len(l.front) == 0 {
		return
	}
	if pl.lane == nil {
		pl.lane = l.laneFor(pl)
	}
	if l.key = l.ranks.appKey(l.key[:0], pl); !br.BySize.IsEmpty() && !slices.Equal(l.key, pl.entry.Key()) {
		pl.reorderBySize()
	}
	if pl.lane.apps.Put(&pl.entry, l.key, l.front, 1) {
		pl.lane.touch()
	}
}

func (l *Line) refreshBranch(br *branch) {
	b := l.books
	b.Env.Stats.Rekeys++
	for i, child := range br.dirtyChildren {
		br.dirtyChildren[i] = nil
		l.refreshBranch(child)
	}
	for i, ln := range br.dirtyLanes {
		br.dirtyLanes[i] = nil
		l.refreshLane(ln)
	}
	br.dirty, br.dirtyChildren, br.dirtyLanes = false, br.dirtyChildren[:0], br.dirtyLanes[:0]
	br.full = false
	if l.ranks.byExhaustion.Len() > 0 {
		l.ranks.byExhaustion.Remove(br)
	}
	if br.usage.servedQueue != nil || br.usage.servedApp != nil {
		l.relieve(br)
	}
	br.UpdateWithheld()
	if br.Policy.QuotaPreemptionDelay > 0 || br.Pools.Len() > 0 || br.HidesWork() && b.Bookings.AreMadeAhead() {
		b.Changes.Rekeyed = append(b.Changes.Rekeyed, br.Queue)
	}
	if l.ranks.usesDRF {
		l.ranks.updateDominant(br)
	}
	if br.parent == nil {
		return
	}

	if br.Policy.OriginatorShare < 1 {
		l.ranks.floatBranch(br)
	}
	priority := br.offsetPriority()
	br.parent.priorities.Replace(br.priority, priority)
	br.priority = priority
	l.front = l.front[:0].MergeOffers(br.laneOrder.Front(), br.Offer).MergeOffers(br.childOrder.Front(), br.Offer)
	byUsage := br.parent.Policy.QueueOrder == config.Usage
	if byUsage {
		l.followQueue(br, len(l.front) > 0)
	}
	switch {
	case len(l.front) == 0:
		br.entry.Remove()
		return
	case byUsage:
		l.key = l.rankQueue(l.key[:0], br)
	default:
		l.key = l.ranks.queueKey(l.key[:0], br)
	}
	br.parent.childOrder.Put(&br.entry, l.key, l.front, br.Policy.Weight)
}
