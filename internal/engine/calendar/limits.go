package calendar

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// To learn when a limit will have room, the oldest work under it is sampled: until
	// that covers the lack and spareSamples more, passing over at most maxSampleLooks others.
	spareSamples   = 256
	maxSampleLooks = 4096
)

// limits is what the maxes and the user and group limits say about a booking.
type limits struct {
	books  *books.Books
	leaf   *books.Queue // the owner's
	bounds []sampled
	// unsampled are those of them that have room for any other ask as well.
	unsampled []books.Bound
	// short are the bounds that lack room now, and start is when all should have it.
	short []books.Bound
	start books.Instant
	// taken says that another booking waits for one of those already.
	taken bool
	// hopeless says that withheld guarantees would leave too little even if all work ended.
	hopeless bool
}

// sampled is a bound with running work under it, soonest end first.
type sampled struct {
	books.Bound
	lack resource.Vector
	work []books.Ending
}

// measureLimits leaves room for the bookings that precede a. mayDisplace may be nil, and
// then all limits are measured.
//
// Else it goes from the narrowest limit to the first that lacks room, and beyond that only
// to those booked already: while a user waits for their own limit, the queue's is for others.
func measureLimits(b *books.Books, a *books.Ask, mayDisplace func(*books.Booking) bool) *limits {
	l := &limits{books: b, leaf: a.App.Queue, start: b.Env.Now}
	for bound := range a.Bounds() {
		size := bound.Charge(a)
		if !slices.ContainsFunc(size, func(e resource.Entry) bool { _, limited := bound.Room(e.ID); return limited }) {
			continue
		}
		need, awaited, booked := size, false, mayDisplace == nil || a.Booking() != nil && a.Booking().Stakes.Len() > 0
		for k := range b.Bookings.Under(bound) {
			booked = booked || k.Owner == a
			if k.Owner.Precedes(a) {
				need = need.Plus(bound.Charge(k.Owner))
			}
			awaited = awaited || (k.Stakes.Len() == 0 || k.Owner.Precedes(a)) && (mayDisplace == nil || !mayDisplace(k))
		}
		if l.start > b.Env.Now && !booked {
			continue
		}
		lack := lackUnder(bound, need, size)
		under := sampled{Bound: bound, lack: lack}
		if !books.FitsBeside(b.Backlog.Largest, need.Get, bound.Room) {
			under.work = l.sample(bound, a, lack)
		} else {
			l.unsampled = append(l.unsampled, bound)
		}
		if l.bounds = append(l.bounds, under); len(lack) > 0 {
			l.short, l.taken = append(l.short, bound), l.taken || awaited
			l.start = max(l.start, l.whenFreed(under))
			l.hopeless = l.hopeless || bound.Rule == books.Withholding && !under.frees(lackUnder(bound, size, size), l.leaf)
		}
	}
	return l
}

// lackUnder is what a bound has too little of for need, in the resources of size.
func lackUnder(bound books.Bound, need, size resource.Vector) (lack resource.Vector) {
	for _, e := range need {
		if room, limited := bound.Room(e.ID); limited && e.Amount > room && size.Get(e.ID) > 0 {
			lack = append(lack, resource.Entry{ID: e.ID, Amount: resource.Sub(e.Amount, room)})
		}
	}
	return lack
}

func (l *limits) sample(bound books.Bound, owner *books.Ask, lack resource.Vector) (work []books.Ending) {
	b, app := l.books, owner.App
	// Of work that runs on estimates, the oldest is expected to end first anyway.
	enough := spareSamples
	if isRough(owner) {
		enough /= 32
	}
	var found resource.Sum
	spare, looks := 0, 0
	take := func(a *books.Ask) {
		if found.Covers(lack) {
			spare++
		}
		if a.Declared > 0 {
			enough = spareSamples
		}
		found.Add(bound.FreedBy(a, l.leaf))
		work = append(work, books.Ending{Ask: a, At: b.ExpectedEnd(a)})
	}
	visit := func(q *books.Queue) {
		for a := q.Running.Head; a != nil && spare < enough && looks < maxSampleLooks; a = a.Next {
			if bound.Counts(a) && bound.FreedBy(a, l.leaf) != nil {
				take(a)
			} else {
				looks++
			}
		}
	}
	if bound.Queue != nil {
		visit(app.Queue)
		bound.Queue.Walk(func(q *books.Queue) {
			if q != app.Queue {
				visit(q)
			}
		})
	}
	// An application's asks are in no order, so it is taken whole or not at all.
	for _, other := range b.Apps.UnderLimit(bound.Limit) {
		if spare >= enough || looks > maxSampleLooks {
			break
		} else if other.Waiting > maxSampleLooks {
			continue
		}
		looks += 1 + other.Waiting
		for _, a := range other.Asks {
			if a.State == books.Allocated {
				found.Add(bound.FreedBy(a, l.leaf))
				work = append(work, books.Ending{Ask: a, At: b.ExpectedEnd(a)})
			}
		}
		if found.Covers(lack) {
			spare += other.Allocations
		}
	}
	b.Env.Stats.NodeChecks += uint64(looks + len(work))
	slices.SortFunc(work, func(a, b books.Ending) int { return cmp.Or(cmp.Compare(a.At, b.At), books.BySeq(a.Ask, b.Ask)) })
	return work
}

// whenFreed returns when the work has freed the lack or, if it cannot, all of it that it can.
func (l *limits) whenFreed(under sampled) books.Instant {
	var freed resource.Sum
	last := l.books.Env.Now + 1
	for _, end := range under.work {
		frees := under.FreedBy(end.Ask, l.leaf)
		if slices.ContainsFunc(under.lack, func(e resource.Entry) bool { return frees.Get(e.ID) > 0 && freed.Get(e.ID) < e.Amount }) {
			last = max(last, end.At)
		}
		if freed.Add(frees); freed.Covers(under.lack) {
			if !l.books.EndIsSure(end.Ask) {
				return max(end.At, l.books.Env.Now+1) // an estimate frees nothing now
			}
			return end.At
		}
	}
	return last
}

func (s *sampled) frees(lack resource.Vector, leaf *books.Queue) bool {
	var freed resource.Sum
	for _, end := range s.work {
		freed.Add(s.FreedBy(end.Ask, leaf))
	}
	return freed.Covers(lack)
}

func (l *limits) cost() (looks int) {
	for _, under := range l.bounds {
		looks += len(under.work)
	}
	return looks
}

// needsBy returns the booking's part of each bound, for a start. It counts on estimated
// ends only until they cover the lack.
func (l *limits) needsBy(start books.Instant) []books.QuotaNeed {
	needs := make([]books.QuotaNeed, len(l.bounds))
	for i, under := range l.bounds {
		needs[i].Bound = under.Bound
		var freed resource.Sum
		for _, end := range under.work {
			if end.At <= start && (!freed.Covers(under.lack) || l.canCountOn(end.Ask, start)) {
				freed.Add(under.FreedBy(end.Ask, l.leaf))
				needs[i].Ending = append(needs[i].Ending, end.Ask)
			}
		}
	}
	return needs
}

// canCountOn reports whether work is sure to have freed its quota by a start. Once that has
// come, work that is just due may yet overrun, and backfill must not take its quota meanwhile.
func (l *limits) canCountOn(work *books.Ask, start books.Instant) bool {
	b := l.books
	return b.EndIsSure(work) && (start > b.Env.Now || work.IsLeaving() || b.IsOverdue(work))
}
