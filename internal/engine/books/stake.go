package books

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Stake is a booking's part of one node.
type Stake struct {
	Booking *Booking
	Node    *Node
	// Need is nil for a window that closes the node. kept is what the work that should end
	// by the start does not cover of it, and keptFirmly what the work that surely will does not.
	Need, kept, keptFirmly resource.Vector
	// wanted and wantedFirmly also take in the reserved room that the owner counts on.
	wanted, wantedFirmly resource.Vector
	reach                Reach
	// Members counts, for each part of the owner, those that are to run here.
	Members []int64
}

// Closes reports whether the stake is on the whole node, its reserved room included.
func (s *Stake) Closes() bool { return s.Need == nil }

// KeptFrom is the free room that work of a term must leave, if the booking binds it.
func (s *Stake) KeptFrom(t Term) resource.Vector {
	kept, wanted := s.kept, s.wanted
	distrusted := s.Booking.distrusts(t)
	if distrusted {
		kept, wanted = s.keptFirmly, s.wantedFirmly
	}
	switch {
	case len(wanted) > 0:
		// A sketch may have drawn reserved room since the stake was measured.
		return kept.Max(wanted.Minus(s.Node.ReservedFor(s.reach.leaf)).Minus(s.reach.confined))
	case !distrusted && s.Booking.Owner == nil && len(s.Node.pools) > 0:
		return kept.Minus(s.lapsingIdle())
	}
	return kept
}

// Booked returns the stake that an ask has on the node, or nil. There is one at most.
func (n *Node) Booked() *Stake {
	for _, stake := range n.Stakes {
		if stake.Booking.Owner != nil {
			return stake
		}
	}
	return nil
}

// KeptByWindows is the room on a node that windows keep from a pending ask.
func (n *Node) KeptByWindows(a *Ask) resource.Vector {
	if n.Stakes == nil {
		return nil
	}
	return n.keptByWindows(a.Term())
}

// MeetsWindow reports whether claims of some size have waited so long that their work would
// no longer end before a window needs the room.
func (n *Node) MeetsWindow(size resource.Vector, t Term) bool {
	kept := n.keptByWindows(t)
	return slices.ContainsFunc(size, func(e resource.Entry) bool {
		return kept.Get(e.ID) > 0 && resource.Add(e.Amount, kept.Get(e.ID)) > n.Free(e.ID)
	})
}

func (n *Node) keptByWindows(t Term) (kept resource.Vector) {
	for _, stake := range n.Stakes {
		switch k := stake.Booking; {
		case k.Owner != nil || k.Until <= k.books.Env.Now || !k.Binds(t):
		case stake.Closes():
			return n.Capacity
		default:
			kept = kept.Max(stake.KeptFrom(t))
		}
	}
	return kept
}

// KeeperOf returns a booking or window that keeps size from the node although it has the
// room, counting what the work could draw from reservations. It returns nil if none does.
func (n *Node) KeeperOf(size resource.Vector, leaf *Queue, t Term) *Booking {
	shared := size.Minus(n.ReservedFor(leaf))
	for _, stake := range n.Stakes {
		if stake.Booking.Binds(t) && (stake.Closes() || n.placesBeside(shared, stake.KeptFrom(t)) == 0 || stake.keepsFromPools(size, leaf) || stake.keepsOwnersPools(size, leaf, t)) {
			return stake.Booking
		}
	}
	return nil
}

// restake changes only the stakes that differ, since each that loosens wakes searches.
func (s *Bookings) restake(k *Booking, needs []NodeNeed, loosens bool) {
	var staying nodes.Set
	for _, need := range needs {
		staying.Add(need.Node.Slot)
	}
	for i := k.Stakes.Len() - 1; i >= 0; i-- {
		if stake := k.Stakes.Items[i]; !staying.Has(stake.Node.Slot) {
			s.dropStake(stake)
		}
	}
	for _, need := range needs {
		stake := need.Node.Booked()
		if stake == nil {
			s.addStake(k, need.Node, need.Need).Members = need.Members
			continue
		}
		stake.Need, stake.Members = need.Need, need.Members
		if s.measure(stake); loosens && stake.keepsAnyRoom() {
			s.books.Nodes.Index.Touch(&need.Node.Node)
		}
	}
}

func (s *Bookings) addStake(k *Booking, n *Node, need resource.Vector) *Stake {
	stake := &Stake{Booking: k, Node: n, Need: need}
	k.Stakes.Add(stake)
	n.Stakes = append(n.Stakes, stake)
	s.stakes++
	s.measure(stake)
	s.record(stake, events.Add, "booked for an ask that would starve")
	return stake
}

func (s *Bookings) dropStake(stake *Stake) {
	n := stake.Node
	stake.Booking.Stakes.Remove(stake)
	n.Stakes = slices.DeleteFunc(n.Stakes, func(other *Stake) bool { return other == stake })
	if s.stakes--; len(n.Stakes) == 0 {
		n.Stakes = nil
	}
	if stake.keepsAnyRoom() || stake.Closes() {
		s.books.Nodes.Index.Touch(&n.Node)
	}
	s.record(stake, events.Remove, "")
}

func (s *Bookings) record(stake *Stake, change events.Change, message string) {
	if owner := stake.Booking.Owner; owner != nil {
		s.books.Env.Record(events.Event{Type: events.Node, Change: change, Detail: events.NodeReservation, Object: stake.Node.ID,
			Reference: owner.Spec.Key, Message: message, Resource: stake.Need})
	}
}

func (s *Stake) keepsAnyRoom() bool {
	return len(s.keptFirmly)+len(s.wantedFirmly) > 0 && s.Node.hasAnyRoom()
}

// hasAnyRoom is false for a node that is full in all its resources, to which a stake makes no difference.
func (n *Node) hasAnyRoom() bool {
	return slices.ContainsFunc(n.Capacity, func(e resource.Entry) bool { return n.Free(e.ID) > 0 })
}

// measure works out afresh what a stake keeps. It costs the work on the node.
//
// An ask's booking counts on estimated ends only until they cover its need. Tasks that
// began together have one estimate, but the owner can start once enough of them have ended.
// When the start has come, the same goes for all work that has not been told to stop. Else
// backfill would take the room of each victim, on the promise of the next.
func (s *Bookings) measure(stake *Stake) {
	b, k, n := s.books, stake.Booking, stake.Node
	kept, reach := stake.needAtStart(), &stake.reach
	if k.Owner != nil {
		*reach = k.Owner.Reach()
		kept = kept.Minus(n.ReservedFor(reach.leaf))
	}
	var wanted resource.Vector
	if k.Owner != nil && len(n.pools) > 0 {
		wanted = stake.Need
	}
	guessed := s.guessed[:0]
	for _, a := range n.Work {
		if end := b.ExpectedEnd(a); end > k.Start {
			continue
		} else if k.Owner == nil || b.EndIsSure(a) && (k.Start > b.Env.Now || a.IsLeaving()) {
			freed := reach.FreedBy(a)
			kept, wanted = kept.Minus(freed).Minus(k.lapsingIn(a)), wanted.Minus(freed)
		} else {
			guessed = append(guessed, Ending{a, end})
		}
	}
	keptFirmly, wantedFirmly := kept, wanted
	slices.SortFunc(guessed, func(a, b Ending) int { return cmp.Or(cmp.Compare(a.At, b.At), BySeq(a.Ask, b.Ask)) })
	shared := func(id resource.ID) (int64, bool) { return reach.SharedOn(n, id), true }
	for i := 0; i < len(guessed) && !FitsBeside(kept, resource.Vector(nil).Get, shared); i++ {
		freed := reach.FreedBy(guessed[i].Ask)
		kept, wanted = kept.Minus(freed), wanted.Minus(freed)
	}
	if clear(guessed); reach.IsConfined() {
		kept = kept.Minus(reach.confined).Max(reach.keptBeside(n, wanted))
		keptFirmly = keptFirmly.Minus(reach.confined).Max(reach.keptBeside(n, wantedFirmly))
	}
	keepsAsMuch := stake.kept.FitsIn(kept) && stake.keptFirmly.FitsIn(keptFirmly) && stake.wanted.FitsIn(wanted) && stake.wantedFirmly.FitsIn(wantedFirmly)
	if !keepsAsMuch && n.hasAnyRoom() {
		b.Nodes.Index.Touch(&n.Node)
	}
	stake.wanted, stake.wantedFirmly = wanted, wantedFirmly
	s.guessed, stake.kept, stake.keptFirmly = guessed, kept, keptFirmly
}

// workChanged follows the start or end of work on a node, while any node has a stake.
func (s *Bookings) workChanged(n *Node) {
	s.stir(n)
	for _, stake := range n.Stakes {
		s.measure(stake)
		if !stake.Booking.Exclusive {
			s.markDue(stake.Booking)
		}
	}
}

// nodeChanged follows any other change of a node.
func (s *Bookings) nodeChanged(n *Node) {
	if s.stakes > 0 {
		s.stir(n)
	}
	for _, stake := range n.Stakes {
		s.measure(stake)
		s.markDue(stake.Booking)
	}
}
