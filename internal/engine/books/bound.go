package books

import (
	"iter"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// The gate answers yes or no. What is here gives the numbers behind the answer, for
// those who work out how much fits or how much is missing.

// Bound is one limit on amounts: a user's or group's, or one of a queue's.
type Bound struct {
	// Exactly one of these is set.
	Queue *Queue
	Limit *ugm.Usage
	// Rule is 0 for a max. With Withholding it is the max, or at the root the cluster, less
	// the guarantees that are withheld. With Originators it is their share.
	Rule Rules
}

// Bounds yields all that limit an ask, narrowest first.
func (a *Ask) Bounds() iter.Seq[Bound] {
	return func(yield func(Bound) bool) {
		for limit := range a.App.Account.Limits() {
			if !yield(Bound{Limit: limit}) {
				return
			}
		}
		// A bound can vanish while a booking still has a part of it.
		bookings := &a.App.books.Bookings
		for q := a.App.Queue; q != nil; q = q.Above {
			withheld := Bound{Queue: q, Rule: Withholding}
			if a.isOriginator() && q.Policy.OriginatorShare < 1 && !yield(Bound{Queue: q, Rule: Originators}) ||
				(q.Max != nil || len(q.quotas) > 0) && !yield(Bound{Queue: q}) ||
				(q.Withheld != nil && (q.Max != nil || q.Above == nil) || bookings.quotasOf(withheld) != nil) && !yield(withheld) {
				return
			}
		}
	}
}

// isOriginator is false of a gang in line: the share never holds one back, but counts its room.
func (a *Ask) isOriginator() bool {
	return a.Spec.Originator && (!a.Spec.Placeholder || a.State == Allocated || a.State == Holding)
}

// Bounds yields an application's user and group limits, and the queues above it that have
// a max or a maxapplications.
func (app *App) Bounds() iter.Seq[Bound] {
	return func(yield func(Bound) bool) {
		for limit := range app.Account.Limits() {
			if !yield(Bound{Limit: limit}) {
				return
			}
		}
		for q := app.Queue; q != nil; q = q.Above {
			if (q.Max != nil || q.MaxApps > 0) && !yield(Bound{Queue: q}) {
				return
			}
		}
	}
}

// Room is the bound's RoomFunc.
func (b Bound) Room(id resource.ID) (int64, bool) {
	switch q := b.Queue; {
	case q == nil:
		return b.Limit.Room(id)
	case b.Rule == Originators:
		room, _ := q.OriginatorRoom(id)
		return room, q.originators.count > 0
	case b.Rule == Withholding:
		room, limited := q.Room(id)
		if q.Above == nil {
			room, limited = q.books.Gate.Spare(id)
		}
		withheld := q.Withheld.Get(id)
		return resource.Sub(room, withheld), limited && withheld > 0
	}
	return b.Queue.Room(id)
}

// Counts reports whether an ask counts against the bound.
func (b Bound) Counts(a *Ask) bool {
	if b.Queue != nil {
		return a.App.Queue.Within(b.Queue) && (b.Rule != Originators || a.isOriginator())
	}
	for limit := range a.App.Account.Limits() {
		if limit == b.Limit {
			return true
		}
	}
	return false
}

// Charge is what an ask that is in line, or its gang, would take of the bound's room. That
// is all of its size, less any idle guarantee that is withheld for its own queues, and less
// what it must find in reserved room.
func (b Bound) Charge(a *Ask) resource.Vector {
	charge := a.Shape.Size.Vector
	if b.Rule == Withholding {
		charge = b.credit(demand.Demand{Size: a.Shape.Size}, a.App.Queue).Charged()
	}
	if b.Queue != nil && b.Rule != Originators && !b.Queue.reserved.IsZero() {
		if reach := a.Reach(); reach.IsConfined() && reach.confiner.Within(b.Queue) {
			charge = charge.Minus(reach.confined)
		}
	}
	return charge
}

// credit lowers a demand's charge as the gate does on its way from leaf up to the bound.
func (b Bound) credit(d demand.Demand, leaf *Queue) demand.Demand {
	for q := leaf; b.Rule == Withholding && q != nil && q.Within(b.Queue); q = q.Above {
		if q.Withheld != nil {
			d = q.credit(d)
		}
	}
	return d
}

// FreedBy is the room that the end of an allocation gives within the bound to work in a leaf.
// What goes back to a reservation still counts against the max of that queue and those
// above, and what goes back to another queue's guarantee may be withheld.
func (b Bound) FreedBy(a *Ask, leaf *Queue) resource.Vector {
	freed := a.Size.Vector
	if b.Rule == Originators {
		return freed
	}
	for q := a.App.Queue; b.Rule == Withholding && q != nil && q.Within(b.Queue); q = q.Above {
		beyondGuarantee := func(id resource.ID) (int64, bool) {
			return resource.Sub(q.Consumed(id), q.Guaranteed.Get(id)), q.Guaranteed.Get(id) > 0
		}
		if q.Policy.Withhold && !leaf.Within(q) && !FitsBeside(freed, resource.Vector(nil).Get, beyondGuarantee) || q.Above == nil && !a.Node.Schedulable {
			return nil
		}
	}
	for _, d := range a.Extra().Draws {
		if b.Queue != nil && d.From.Pool.Queue.Within(b.Queue) {
			freed = freed.Minus(d.Amount)
		}
	}
	return freed
}

// CouldEverRun reports whether a demand of an application would have its quota and its
// places if nothing else ran.
func (b *Books) CouldEverRun(app *App, size *demand.Size) bool {
	return EverRunnable{app.Account, app.Queue}.AdmitsSize(size)
}

// EverRunnable is CouldEverRun as a filter for orders, from a queue up. The account may be empty.
type EverRunnable struct {
	Account ugm.Account
	Queue   *Queue
}

// Admits implements demand.Filter.
func (f EverRunnable) Admits(front demand.Front) bool {
	return slices.ContainsFunc(front, func(d demand.Demand) bool { return f.AdmitsSize(d.Size) })
}

// AdmitsSize judges one size.
func (f EverRunnable) AdmitsSize(size *demand.Size) bool {
	for limit := range f.Account.Limits() {
		if !size.Within(limit.Max) {
			return false
		}
	}
	for q := f.Queue; q != nil; q = q.Above {
		if !size.Within(q.Max) {
			return false
		}
	}
	return f.Queue.books.Room.CouldEverAdmit(size)
}

// Slots returns how many applications run within the bound, and how many may; 0 is unlimited.
func (b Bound) Slots() (taken, most uint64) {
	if b.Queue != nil {
		return b.Queue.RunningApps, b.Queue.MaxApps
	}
	return b.Limit.Apps, b.Limit.MaxApps
}

// Lacks yields each queue from leaf up, with what its max and its withheld guarantees
// will leave size short of once all that is leaving has left.
func (g *Gate) Lacks(leaf *Queue, size *demand.Size) iter.Seq2[*Queue, resource.Vector] {
	return func(yield func(*Queue, resource.Vector) bool) {
		d := demand.Demand{Size: size}
		for q := leaf; q != nil; q = q.Above {
			onceClear := func(id resource.ID) (int64, bool) {
				room, limited := q.Room(id)
				if q.Above == nil {
					room, limited = resource.Sub(g.books.Nodes.Index.Spare.Get(id), q.Claimed.Get(id)), q.Withheld.Get(id) > 0
				}
				return resource.Add(room, q.Leaving.Get(id)), limited
			}
			if q.Withheld != nil {
				d = q.credit(d)
			}
			lack := q.lacksBesideWithheld(d, onceClear)
			for _, e := range size.Vector {
				if room, limited := onceClear(e.ID); limited && q.Above != nil && e.Amount > room {
					lack = lack.Max(resource.Vector{{ID: e.ID, Amount: resource.Sub(e.Amount, room)}})
				}
			}
			if !yield(q, lack) {
				return
			}
		}
	}
}
