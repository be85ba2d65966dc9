package books

import (
	"math"
	"slices"
	"time"
)

const (
	// unknownRuntime is expected of a user who has finished nothing in the queue.
	unknownRuntime = time.Hour
	// historiesPerAge caps what is remembered: a user who has submitted nothing to a queue
	// while twice this many others have is forgotten.
	historiesPerAge = 50_000
)

// history is how long one user's last two applications in one queue ran: for each, its
// longest allocation, in seconds.
type history struct {
	last, before uint32
	lastApp      uint64
	// overran says that one of its declared run times was lately outlived, by work that no
	// booking could evict.
	overran bool
}

type historyKey struct{ queue, user string }

// histories keeps the recently used ones in young, and drops old when young is full.
type histories struct{ young, old map[historyKey]*history }

func (s *histories) open(key historyKey) *history {
	h := s.young[key]
	if h != nil {
		return h
	}
	if h = s.old[key]; h == nil {
		h = &history{}
	}
	if s.young == nil || len(s.young) == historiesPerAge {
		s.old, s.young = s.young, map[historyKey]*history{}
	}
	s.young[key] = h
	return h
}

// Seconds rounds a run time up to whole seconds, at least one.
func Seconds(d time.Duration) uint32 {
	return uint32(min(max(d-1, 0)/time.Second+1, math.MaxUint32))
}

// learn takes in how long an allocation ran that ended of its own accord.
func (app *App) learn(ran time.Duration) {
	h := app.history
	if h.lastApp != app.Seq {
		h.before, h.last, h.lastApp = h.last, 0, app.Seq
	}
	h.last = max(h.last, Seconds(ran))
	app.reestimate()
}

// judgeDeclared follows the end of an allocation that declared a run time. Where nothing
// enforces those, a stream of work that outlives them would starve a booking. So they
// count as estimates until one is kept while no booking has been put off.
func (app *App) judgeDeclared(a *Ask) {
	b := app.books
	app.history.overran = a.DeclaredEnd().Add(time.Second) < b.Env.Now && !b.mayBeCutShort(a) ||
		app.history.overran && slices.ContainsFunc(b.Bookings.Owned.Items, func(k *Booking) bool { return k.Upkeep.Slips > 0 })
}

// reestimate updates Estimate. Only the application's own asks and ends call for it, so
// that the end of one job never re-keys a user's whole backlog.
func (app *App) reestimate() {
	policy := &app.Queue.Policy
	app.overruns = app.history.overran
	switch app.Estimate = max(app.history.last, app.history.before); {
	case policy.DefaultRuntime > 0:
		app.Estimate = Seconds(policy.DefaultRuntime)
	case app.Estimate == 0:
		app.Estimate = Seconds(unknownRuntime)
	}
	if policy.MaxRuntime > 0 {
		app.Estimate = min(app.Estimate, Seconds(policy.MaxRuntime))
	}
}

// DeclaredEnd returns when an allocation said that it would end, or Never.
func (a *Ask) DeclaredEnd() Instant {
	if a.Declared > 0 {
		return a.BoundAt.addSeconds(a.Declared)
	}
	return Never
}

// mayBeCutShort reports whether a booking may evict the allocation for outliving its
// declared run time.
func (b *Books) mayBeCutShort(a *Ask) bool {
	return a.Declared > 0 && !a.Spec.Placeholder && a.CanBeVictim() && b.Config.Preemption && !a.App.Queue.Policy.PreemptionDisabled
}

// IsOverdue reports whether a booking may evict the allocation now.
func (b *Books) IsOverdue(a *Ask) bool { return a.DeclaredEnd() < b.Env.Now && b.mayBeCutShort(a) }

// HasBeliedItsEstimate reports whether an allocation that declared no run time has run for
// more than twice what was expected.
func (b *Books) HasBeliedItsEstimate(a *Ask) bool {
	return a.State == Allocated && a.Declared == 0 && b.Env.Now.Since(a.BoundAt)/2 > time.Duration(a.App.Estimate)*time.Second
}

// Ending is an allocation and its expected end.
type Ending struct {
	Ask *Ask
	At  Instant
}

// EndIsSure reports whether an allocation's expected end is more than an estimate.
func (b *Books) EndIsSure(a *Ask) bool {
	return a.IsLeaving() || a.Declared > 0 && (a.State == Swapping || a.DeclaredEnd() >= b.Env.Now || b.IsOverdue(a))
}

// ExpectedEnd returns when work on a node should have left it. That is now for what is
// leaving or overdue. Work that has outlived any other run time is expected to run as
// long again. A plan asks this of all work in reach, so it reads beyond the ask only if it must.
func (b *Books) ExpectedEnd(a *Ask) Instant {
	now := b.Env.Now
	switch {
	case a.App == nil:
		return Never
	case a.IsLeaving() || b.IsOverdue(a):
		return now
	}
	seconds := a.Declared
	if seconds == 0 {
		seconds = a.App.Estimate
	}
	if a.State == Swapping || a.Dismissed { // its time has yet to begin, or its successor's
		return now.addSeconds(seconds)
	}
	end := a.BoundAt.addSeconds(seconds)
	if end < now {
		end = now.Add(now.Since(a.BoundAt))
	}
	if b.Queues.useMaxRuntime && a.App.Queue.Policy.MaxRuntime > 0 && !a.Spec.Placeholder {
		return max(now, min(end, a.BoundAt.Add(a.App.Queue.Policy.MaxRuntime)))
	}
	return end
}

func (t Instant) addSeconds(seconds uint32) Instant {
	return t.Add(time.Duration(seconds) * time.Second)
}
