package books

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Booking promises room from a time on: to a waiting ask or gang, or to a window that an
// operator has set. It takes nothing out of any ledger. New work is only kept from the
// part of the room that the booking will need, and only if it would not end in time.
//
// For example, a node of 8 runs 3 until noon and 2 until midnight. A booking of 5 for noon
// keeps 2 of the 3 that are free: work of 1 may run for any time, and more only until noon.
type Booking struct {
	// Owner stays in line. It is nil for a window, which has a Name and an Until instead.
	Owner *Ask
	Name  string
	// For is the queue that a window is reserved for, if any.
	For *Queue
	// Since is when it was made, and Start when its room should be free.
	Since, Start, Until Instant
	// Firm says that it trusts no estimate.
	Firm bool
	// Exclusive says that it stands for all the nodes that its owner could use: no other
	// exclusive booking is made there.
	Exclusive bool
	Stakes    collections.Roster[*Stake]
	Bets      Bets
	Upkeep    Upkeep

	books     *Books
	quotas    []*quota
	shortages [][]demand.Shortage // for each part of the owner
	scattered []demand.Shortage
	unpacked  demand.Shortage
}

// Bets counts the applications that backfilled on an estimate, on a booking's nodes or
// under its limits, and have ended there.
type Bets struct {
	Won, Lost int
	lastApp   uint64
}

func (k *Booking) settleBet(a *Ask) {
	if a.BoundAt <= k.Since || a.Spec.Placeholder || a.Declared > 0 || a.App.Seq == k.Bets.lastApp {
		return
	}
	if k.Bets.lastApp = a.App.Seq; k.books.HasBeliedItsEstimate(a) {
		k.Bets.Lost++
	} else {
		k.Bets.Won++
	}
}

// Upkeep is what the calendar keeps about the booking of an ask.
type Upkeep struct {
	// Timer fires when the start has passed, and then after Patience.
	Timer    Timer
	Patience time.Duration
	// Accepted are the nodes on which predicates have passed the owner.
	Accepted nodes.Set
	// Cost is that of its last plan, and LookedAt when one last looked beyond its own nodes.
	Cost     int
	LookedAt Instant
	// Unsampled are the bounds whose work the plan left out, since they had room for all.
	Unsampled []Bound
	// The plan stands until SteadyUntil, while the calendar's epoch is Epoch.
	SteadyUntil Instant
	Epoch       uint64
	// Slips counts the times that work which began since the one before, at SlippedAt, has
	// outlived its estimate and put the start off.
	Slips     int
	SlippedAt Instant
}

// Binds reports whether work of a term must leave the booking what it keeps.
func (k *Booking) Binds(t Term) bool { return k != t.Own && (t.End > k.Start || k.distrusts(t)) }

// distrusts reports whether the work may rely on no estimate: not its own, nor another's.
func (k *Booking) distrusts(t Term) bool {
	return t.Needs&demand.Guess != 0 && k.Firm || t.Needs&demand.Doubt != 0 && k.Owner != nil
}

// Booking returns the booking that an ask owns, or nil.
func (a *Ask) Booking() *Booking { return a.Extra().booking }

// Promise is the content of an ask's booking.
type Promise struct {
	Start           Instant
	Firm, Exclusive bool
	// Needs is empty while the owner waits for a limit: it could use no node yet.
	Needs  []NodeNeed
	Quotas []QuotaNeed
}

// NodeNeed is what the members that are to run on one node need there.
type NodeNeed struct {
	Node    *Node
	Need    resource.Vector
	Members []int64
}

// Bookings holds a partition's bookings.
type Bookings struct {
	books *Books
	// Owned are those of asks, and OnNodes those of them that have stakes.
	Owned, OnNodes collections.Roster[*Booking]
	// Ended counts the bookings, windows and holds that are over.
	Ended uint64
	// The calendar empties these. Due must be planned again. Loosened have a part of a
	// limit under which work or a hold has ended.
	Due, Loosened collections.Roster[*Booking]
	// DoubtsAll is set by the line while too much work is doubted to be told from the rest.
	DoubtsAll bool

	// stirred are the nodes on which work has begun, ended or been told to, while any had a
	// stake. One more than maxStirred stands for too many to list.
	stirred []*Node
	stakes  int
	guessed []Ending // scratch
	byBound map[Bound][]*quota
}

// AreMadeAhead reports whether the first work that cannot run is booked even while
// nothing overtakes it. A gang's timeout and the eviction of overdue work hang on that.
func (s *Bookings) AreMadeAhead() bool {
	return s.books.Gangs.InLine.Len()+s.books.Running.Overdue.Len() > 0
}

// AnyStakes reports whether any booking or window has a part of any node.
func (s *Bookings) AnyStakes() bool { return s.stakes > 0 }

const maxStirred = 32

func (s *Bookings) stir(n *Node) {
	if last := len(s.stirred) - 1; last < maxStirred && (last < 0 || s.stirred[last] != n) {
		s.stirred = append(s.stirred, n)
	}
}

// AnyStirred reports whether TakeStirred has anything to give.
func (s *Bookings) AnyStirred() bool { return len(s.stirred) > 0 }

// TakeStirred returns the nodes whose work has changed since the last call, and whether
// that is all of them. The list is valid until work changes again.
func (s *Bookings) TakeStirred() (stirred []*Node, all bool) {
	stirred, s.stirred = s.stirred, s.stirred[:0]
	return stirred, len(stirred) <= maxStirred
}

// OpenWindow returns a booking without an owner, and as yet without nodes.
func (s *Bookings) OpenWindow(name string, from, until Instant) *Booking {
	return &Booking{Name: name, Since: s.books.Env.Now, Start: from, Until: until, books: s.books}
}

// Stake gives a window an amount on a node or, with nil, the whole node.
func (s *Bookings) Stake(window *Booking, n *Node, amount resource.Vector) {
	s.Unstake(window, n)
	s.addStake(window, n, amount)
	s.books.Nodes.changed(n)
}

// Unstake takes a node out of a window, if it is in it.
func (s *Bookings) Unstake(window *Booking, n *Node) {
	if i := slices.IndexFunc(n.Stakes, func(stake *Stake) bool { return stake.Booking == window }); i >= 0 {
		s.dropStake(n.Stakes[i])
		s.books.Nodes.changed(n)
	}
}

// Book gives an ask that is in line a booking, or revises the one that it has.
func (s *Bookings) Book(a *Ask, promise *Promise) *Booking {
	b, k := s.books, a.Booking()
	if k == nil {
		k = &Booking{Owner: a, Since: b.Env.Now, books: b, shortages: make([][]demand.Shortage, max(1, len(a.Shape.Size.Parts)))}
		a.Edit().booking = k
		s.Owned.Add(k)
		s.count(k, 1)
	}
	loosens := promise.Start > k.Start || k.Firm && !promise.Firm
	k.Start, k.Firm, k.Exclusive = promise.Start, promise.Firm, promise.Exclusive
	s.restake(k, promise.Needs, loosens)
	b.Changes.Note(BookingsChanged)
	if k.Stakes.Len() > 0 {
		s.OnNodes.Add(k)
	} else {
		s.OnNodes.Remove(k)
	}
	s.dropQuotas(k)
	for _, need := range promise.Quotas {
		s.addQuota(k, need)
	}
	return k
}

// End gives up a booking or a window.
func (s *Bookings) End(k *Booking) {
	for k.Stakes.Len() > 0 {
		stake := k.Stakes.Items[k.Stakes.Len()-1]
		if s.dropStake(stake); k.Owner == nil {
			s.nodeChanged(stake.Node) // windows that overlap it need less
			s.books.Holds.wakeOn(stake.Node)
		}
	}
	s.Ended++
	if k.Owner == nil {
		s.books.Nodes.layoutChanged()
		return
	}
	for _, ended := range k.quotas {
		s.loosen(ended.bound)
	}
	s.dropQuotas(k)
	k.Owner.extra.booking = nil
	k.Upkeep.Timer.Stop()
	s.Owned.Remove(k)
	s.OnNodes.Remove(k)
	s.Due.Remove(k)
	s.Loosened.Remove(k)
	s.count(k, -1)
}

// count keeps the owner's place under maxapplications, which backfill must not take.
func (s *Bookings) count(k *Booking, step int) {
	app := k.Owner.App
	app.Holds += step
	s.books.Apps.SyncSlot(app)
	s.books.Changes.Note(AsksChanged)
}

// forget drops what predicates have said of a node that is leaving, or that has changed.
func (s *Bookings) forget(n *Node) {
	for _, k := range s.Owned.Items {
		k.Upkeep.Accepted.Remove(n.Slot)
	}
	if stake := n.Booked(); stake != nil {
		s.markDue(stake.Booking)
	}
}

func (s *Bookings) markDue(k *Booking) {
	if k.Owner != nil {
		s.Due.Add(k)
	}
}

// Doubts reports whether a booking's owner outranks a pending ask. The ask may then not
// backfill on an estimate: if that were wrong, lower priority would delay higher.
func (s *Bookings) Doubts(a *Ask) bool {
	if s.Owned.Len() == 0 || s.books.Backlog.isOfOnePriority() {
		return false
	} else if s.DoubtsAll && a.Booking() == nil {
		return true
	}
	for bound := range a.Bounds() {
		for k := range s.Under(bound) {
			if k.Owner.Outranks(a) {
				return true
			} else if !k.Owner.IsRemainder() && !s.books.Queues.useOffsets {
				break // those after it are in order of priority
			}
		}
	}
	return slices.ContainsFunc(s.OnNodes.Items, func(k *Booking) bool { return k.Owner.Outranks(a) })
}
