package report

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// scanRestPerGroup spaces scans by what they cost, so that however large the
// backlog they take about a hundredth of the loop.
const scanRestPerGroup = 20 * time.Microsecond

// forecast plays the backlog, in policy order, against a cluster without bounds.
// The asks that it can place are those that more nodes would help.
type forecast struct {
	reporter *Reporter
	books    *books.Books
	within   map[books.Bound]*foreseen
	groups   int
}

// foreseen is what the forecast has placed so far under one max or limit.
type foreseen struct {
	used resource.Sum
	apps uint64
}

// bound is one max or limit on an application.
type bound struct {
	*foreseen
	room  books.RoomFunc
	slots uint64 // 0 is unlimited
	taken uint64
}

func (p *Reporter) signalAutoscaler() {
	b, s := p.books, &p.signals
	if b.Backlog.Waiting == 0 || !s.unscanned || b.Env.Now < s.nextScan {
		return
	}
	f := forecast{reporter: p, books: b, within: map[books.Bound]*foreseen{}}
	f.visitQueue(b.Queues.Root)
	s.unscanned, s.nextScan = false, b.Env.Now.Add(time.Duration(f.groups)*scanRestPerGroup)
}

// inKeyOrder sorts clients afresh, since those that are blocked are in no order.
func inKeyOrder[T any](clients []T, waits func(T) bool, key func(sorter.Key, T) sorter.Key) []T {
	type keyed struct {
		client T
		key    sorter.Key
	}
	var waiting []keyed
	for _, client := range clients {
		if waits(client) {
			waiting = append(waiting, keyed{client, key(make(sorter.Key, 0, 8), client)})
		}
	}
	slices.SortFunc(waiting, func(a, b keyed) int { return slices.Compare(a.key, b.key) })
	sorted := make([]T, len(waiting))
	for i, w := range waiting {
		sorted[i] = w.client
	}
	return sorted
}

func (f *forecast) visitQueue(q *books.Queue) {
	for _, app := range inKeyOrder(q.Apps.Items, func(app *books.App) bool { return app.Waiting > 0 }, f.reporter.line.AppKey) {
		f.visitApp(app)
	}
	for _, child := range inKeyOrder(q.Children.Items, func(child *books.Queue) bool { return !child.Pending.IsZero() }, f.reporter.line.QueueKey) {
		f.visitQueue(child)
	}
}

func (f *forecast) visitApp(app *books.App) {
	f.groups += 4
	var bounds []bound
	for within := range app.Bounds() {
		if f.within[within] == nil {
			f.within[within] = &foreseen{}
		}
		taken, slots := within.Slots()
		bounds = append(bounds, bound{f.within[within], within.Room, slots, taken})
	}
	needsSlot := !app.HasSlot
	if app.IsHalted() || needsSlot && slices.ContainsFunc(bounds, func(b bound) bool { return b.slots > 0 && b.taken+b.apps >= b.slots }) {
		if app.Signalled > 0 {
			for first, count := range app.WaitingGroups() {
				f.withdrawFrom(first, 0, count)
			}
		}
		return
	}
	// More nodes help the members of a gang only if all of them are known and have quota.
	gangFits := app.Gang != nil && app.Gang.Lead() != nil && copiesWithin(bounds, app.Gang.Lead().Shape.Size.Vector, 1) == 1
	for first, count := range app.WaitingGroups() {
		f.groups++
		if first.Spec.RequiredNode != "" || first.State == books.AwaitingSwap || first.State == books.Holding {
			continue
		}
		if first.Spec.Placeholder && !gangFits || first.IsOverBudget() {
			f.withdrawFrom(first, 0, count)
			continue
		}
		fitting := copiesWithin(bounds, first.Size.Vector, int64(count))
		if f.withdrawFrom(first, int(fitting), count); fitting == 0 {
			continue
		}
		for _, b := range bounds {
			if b.used.Add(first.Size.Times(fitting)); needsSlot {
				b.apps++
			}
		}
		needsSlot = false
		// An ask that is backed off may have room.
		if first.State != books.InLine || !app.Backoff.Armed() || !f.books.Nodes.HasRoom(first.Shape.Size) {
			f.signalFrom(first, int(fitting))
		}
	}
}

func copiesWithin(bounds []bound, size resource.Vector, copies int64) int64 {
	for _, b := range bounds {
		for _, e := range size {
			if room, limited := b.room(e.ID); limited {
				copies = min(copies, max(0, resource.Sub(room, b.used.Get(e.ID)))/e.Amount)
			}
		}
	}
	return copies
}

// signalledFrom counts the signalled asks in the group that starts at first.
func signalledFrom(first *books.Ask) int {
	if first.Shape != nil {
		return first.Shape.Signalled
	} else if first.Signalled {
		return 1
	}
	return 0
}

// signalFrom signals the asks that start at first, until fitting of them are.
func (f *forecast) signalFrom(first *books.Ask, fitting int) {
	for a := first; signalledFrom(first) < fitting; a = a.Next {
		if !a.Signalled {
			a.SetSignalled(true)
			f.books.Env.Shim.NeedsNodes(a.App.ID, a.Spec.Key)
		}
	}
}

// withdrawFrom leaves at most fitting of the count asks that start at first signalled.
func (f *forecast) withdrawFrom(first *books.Ask, fitting, count int) {
	withdrawer, can := f.books.Env.Shim.(msg.NeedWithdrawer)
	if !can || signalledFrom(first) <= fitting {
		return
	}
	reason := "the work ahead of it will use up its quota, so more nodes would not help"
	if b := f.reporter.blockageOf(first); b.kind == msg.Suspended || b.kind == msg.GangAdmission {
		reason = f.reporter.words.sentence(first, b)
	} else if b, limited := f.reporter.limitOn(first.Lead()); limited {
		reason = f.reporter.words.sentence(first, b)
	}
	for a, kept := first, 0; count > 0 && signalledFrom(first) > fitting; a, count = a.Next, count-1 {
		if !a.Signalled {
			continue
		}
		if kept++; kept > fitting {
			a.SetSignalled(false)
			withdrawer.NeedsNoNodes(a.App.ID, a.Spec.Key, reason)
		}
	}
}
