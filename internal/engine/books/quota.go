package books

import (
	"iter"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

// QuotaNeed is a booking's part of one max or limit.
type QuotaNeed struct {
	Bound Bound
	// Ending is running work under the bound that should end by the booking's start. Any
	// that is left out only makes the booking keep more.
	Ending []*Ask
}

// quota is a QuotaNeed in force. Those of one bound are in order of precedence, and each
// leaves room for the ones before it, so two owners never wait for each other.
type quota struct {
	booking *Booking
	bound   Bound
	// The work in ending frees freed, and that whose end is sure freedFirmly.
	ending             map[*Ask]countedEnd
	freed, freedFirmly resource.Sum
}

type countedEnd struct {
	freed resource.Vector
	sure  bool
}

func (s *Bookings) quotasOf(bound Bound) []*quota {
	if bound.Queue != nil && bound.Rule == 0 {
		return bound.Queue.quotas
	} else if len(s.byBound) == 0 {
		return nil
	}
	return s.byBound[bound]
}

func (s *Bookings) setQuotas(k *Booking, bound Bound, quotas []*quota) {
	if bound.Queue != nil && bound.Rule == 0 {
		bound.Queue.quotas = quotas
	} else if s.byBound[bound] = quotas; len(quotas) == 0 {
		delete(s.byBound, bound)
	}
	if bound.Queue != nil {
		s.books.Changes.TouchQueue(bound.Queue)
	} else {
		s.books.Changes.loosened(k.Owner.App.Account)
	}
}

func (s *Bookings) addQuota(k *Booking, need QuotaNeed) {
	added := &quota{booking: k, bound: need.Bound, ending: make(map[*Ask]countedEnd, len(need.Ending))}
	for _, a := range need.Ending {
		added.count(a)
	}
	quotas := s.quotasOf(need.Bound)
	at := slices.IndexFunc(quotas, func(other *quota) bool { return k.Owner.Precedes(other.booking.Owner) })
	if at < 0 {
		at = len(quotas)
	}
	k.quotas = append(k.quotas, added)
	s.setQuotas(k, need.Bound, slices.Insert(quotas, at, added))
}

func (s *Bookings) dropQuotas(k *Booking) {
	for _, dropped := range k.quotas {
		s.setQuotas(k, dropped.bound, slices.DeleteFunc(s.quotasOf(dropped.bound), func(other *quota) bool { return other == dropped }))
	}
	k.quotas = nil
}

func (q *quota) count(a *Ask) {
	end := countedEnd{q.bound.FreedBy(a, q.booking.Owner.App.Queue), q.booking.books.EndIsSure(a)}
	q.freed.Add(end.freed)
	if q.ending[a] = end; end.sure {
		q.freedFirmly.Add(end.freed)
	}
}

// Under yields the bookings that have a part of a bound, in order of precedence.
func (s *Bookings) Under(bound Bound) iter.Seq[*Booking] {
	return func(yield func(*Booking) bool) {
		for _, q := range s.quotasOf(bound) {
			if !yield(q.booking) {
				return
			}
		}
	}
}

// charged follows the start of an allocation while any ask has a booking.
func (s *Bookings) charged(a *Ask) {
	for bound := range a.Bounds() {
		quotas := s.quotasOf(bound)
		for i, uncrowded := 0, s.uncrowded(bound); i < len(quotas); i++ {
			k := quotas[i].booking
			if s.books.ExpectedEnd(a) <= k.Start {
				quotas[i].count(a)
			}
			if i >= uncrowded && slices.Contains(k.Upkeep.Unsampled, bound) {
				s.Due.Add(k) // what will end under that limit matters now
			}
		}
	}
}

// Crowds reports whether the booking's part of a bound, with the parts of those that precede
// it, could keep some other ask out.
func (k *Booking) Crowds(bound Bound) bool {
	s := &k.books.Bookings
	return slices.ContainsFunc(s.quotasOf(bound)[s.uncrowded(bound):], func(q *quota) bool { return q.booking == k })
}

// uncrowded counts the first bookings under a bound that, all together, leave room for any other ask.
func (s *Bookings) uncrowded(bound Bound) (count int) {
	var needed resource.Sum
	for k := range s.Under(bound) {
		if needed.Add(bound.Charge(k.Owner)); !FitsBeside(s.books.Backlog.Largest, needed.Get, bound.Room) {
			break
		}
		count++
	}
	return count
}

// FollowMax has the bookings in a leaf planned again that have no part of its max yet.
func (s *Bookings) FollowMax(leaf *Queue) {
	for _, k := range s.Owned.Items {
		if k.Owner.App.Queue == leaf && leaf.Max != nil && !slices.ContainsFunc(leaf.quotas, func(q *quota) bool { return q.booking == k }) {
			s.Due.Add(k)
		}
	}
}

// unclaimed follows the end of a hold, which kept quota from the owners of bookings too.
func (s *Bookings) unclaimed(a *Ask) {
	for bound := range a.Bounds() {
		s.loosen(bound)
	}
}

// loosen lists the bookings under a bound that has gained room.
func (s *Bookings) loosen(bound Bound) {
	for k := range s.Under(bound) {
		s.Loosened.Add(k)
	}
}

func (s *Bookings) loosenWithin(q *Queue) {
	for _, k := range s.Owned.Items {
		if k.Owner.App.Queue.Within(q) {
			s.Loosened.Add(k)
		}
	}
}

// uncharged follows the end of an allocation.
func (s *Bookings) uncharged(a *Ask) {
	for bound := range a.Bounds() {
		for _, q := range s.quotasOf(bound) {
			if s.Loosened.Add(q.booking); q.booking.Stakes.Len() == 0 {
				q.booking.settleBet(a)
			}
			end := q.ending[a]
			delete(q.ending, a)
			if q.freed.Sub(end.freed); end.sure {
				q.freedFirmly.Sub(end.freed)
			}
		}
	}
}

// keeperOf returns the first booking under one bound that a demand would leave short.
func keeperOf(quotas []*quota, d demand.Demand, own *Booking) *Booking {
	if len(quotas) == 0 {
		return nil
	}
	term := quotas[0].booking.books.TermOf(d, own)
	size := d.Size.Vector
	if quotas[0].bound.Rule == Withholding {
		size = d.Charged()
	}
	for _, e := range size {
		room, limited := quotas[0].bound.Room(e.ID)
		var needed int64
		for i := 0; limited && i < len(quotas) && quotas[i].booking != own; i++ {
			q := quotas[i]
			needed = resource.Add(needed, q.bound.Charge(q.booking.Owner).Get(e.ID))
			if e.Amount <= resource.Sub(room, needed) || !q.booking.Binds(term) {
				continue
			}
			freed := &q.freed
			if q.booking.distrusts(term) {
				freed = &q.freedFirmly
			}
			if e.Amount > resource.Sub(room, max(0, resource.Sub(needed, freed.Get(e.ID)))) {
				return q.booking
			}
		}
	}
	return nil
}

// KeeperOf returns a booking that keeps a pending ask out of a bound's room, or nil.
func (s *Bookings) KeeperOf(bound Bound, a *Ask) *Booking {
	return keeperOf(s.quotasOf(bound), bound.credit(a.Demand(), a.App.Queue), a.Booking())
}
