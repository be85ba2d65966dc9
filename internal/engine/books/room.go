package books

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Term is what bookings ask of new work: when it would end, and how sure that is. The
// zero value passes every booking and window.
type Term struct {
	End   Instant
	Needs demand.Needs // only Guess and Doubt
	// Own is the booking of the work itself, if it has one.
	Own *Booking
}

// TermOf returns the term of a demand that would start now.
func (b *Books) TermOf(d demand.Demand, own *Booking) Term {
	return Term{End: b.Env.Now.addSeconds(d.Seconds), Needs: d.Needs & (demand.Guess | demand.Doubt), Own: own}
}

// Term returns the term of a pending ask, or of its gang.
func (a *Ask) Term() Term {
	d := a.Lead().Demand()
	return a.App.books.TermOf(d, a.Lead().Booking())
}

// manyPlaces stands for any number, and keeps sums of places from overflowing.
const manyPlaces = math.MaxInt32

// Places counts the asks of a size and term that a node has room for.
func (n *Node) Places(size resource.Vector, t Term) int64 {
	var why demand.Shortage
	return n.countPlaces(size, t, &why)
}

// countPlaces narrows why to the terms that the same stakes would bind.
func (n *Node) countPlaces(size resource.Vector, t Term, why *demand.Shortage) int64 {
	if !n.Fits(size) {
		return 0
	}
	places := n.placesBeside(size, nil)
	for _, stake := range n.Stakes {
		k := stake.Booking
		if !k.Binds(t) {
			continue
		}
		if left := n.placesBeside(size, stake.KeptFrom(t)); left < places || stake.Closes() {
			if places = left; stake.Closes() {
				places = 0
			}
			if k.distrusts(t) {
				why.Needs |= t.Needs
			} else {
				why.After = max(why.After, int64(k.Start))
			}
		}
	}
	return places
}

func (n *Node) placesBeside(size, kept resource.Vector) int64 {
	places := int64(manyPlaces)
	for _, e := range size {
		places = min(places, max(0, resource.Sub(n.Room(e.ID), kept.Get(e.ID)))/e.Amount)
	}
	return places
}

// Room answers whether the nodes have room for a demand. It asks no predicate. Once the
// answer is no, only the nodes that have gained room since are looked at.
type Room struct {
	books  *Books
	search nodes.Search
}

// maxShortages is how many are kept for one size: a few run times, declared and guessed.
const maxShortages = 6

// Admits reports whether each part of a size has enough places, outside reserved room,
// on nodes that are not barred to it, and beside what bookings keep from the term.
func (r *Room) Admits(size *demand.Size, t Term) bool {
	b := r.books
	if size.IsPlain() {
		has := b.Nodes.Index.HasRoom(size, &r.search)
		if r.countLooks(); !has || b.Bookings.stakes == 0 {
			return has
		}
	}
	if size.Parts != nil && (!b.Nodes.Index.Spare.Covers(size.Vector) || r.failedToPack(size, t)) {
		return false
	}
	for i, part := range size.EachPart {
		known := &part.Size.Shortages
		if t.Own != nil {
			known = &t.Own.shortages[i]
		}
		if !r.hasPlaces(part, t, known) {
			return false
		}
	}
	level := b.Levels.Within(size)
	return level == nil || r.fitsOneDomain(level, size, t)
}

func (r *Room) countLooks() {
	stats := &r.books.Env.Stats
	stats.NodeChecks, r.search.Looked = stats.NodeChecks+uint64(r.search.Looked), 0
}

func holdsFor(s *demand.Shortage, t Term) bool {
	return int64(t.End) > s.After && s.Needs&^t.Needs == 0
}

func (r *Room) hasPlaces(part demand.Part, t Term, known *[]demand.Shortage) bool {
	all, size, barred := &r.books.Nodes, part.Size, barredFor(part.Size)
	if int(size.Witness) < len(all.BySlot) && !barred.Has(size.Witness) {
		if n := all.BySlot[size.Witness]; n != nil && size.Cap(n.Places(size.Vector, t)) >= part.Count {
			return true
		}
	}
	for i := len(*known) - 1; i >= 0; i-- {
		if s := &(*known)[i]; holdsFor(s, t) && r.isStillShort(s, part, t.Own) {
			return false
		}
	}
	found := demand.Shortage{Gains: all.Index.Gains, After: -1}
	defer r.countLooks()
	r.search.Start(all.Index, size.Vector, barred, false)
	for n := r.search.Next(); n != nil; n = r.search.Next() {
		if found.Places += size.Cap(all.BySlot[n.Slot].countPlaces(size.Vector, t, &found)); found.Places >= part.Count {
			size.Witness = n.Slot
			return true
		}
	}
	remember(known, found)
	return false
}

func remember(known *[]demand.Shortage, found demand.Shortage) {
	*known = slices.DeleteFunc(*known, func(s demand.Shortage) bool { return s.After == found.After && s.Needs == found.Needs })
	*known = append(slices.Delete(*known, 0, max(0, len(*known)+1-maxShortages)), found)
}

// isStillShort adds to a shortage all the places on the nodes that have gained room
// since. That overcounts, so a yes is sure and a no calls for a fresh count.
func (r *Room) isStillShort(s *demand.Shortage, part demand.Part, own *Booking) bool {
	all, barred := &r.books.Nodes, barredFor(part.Size)
	if !all.Index.RemembersGains(s.Gains) {
		return false
	}
	easiest := Term{End: Instant(s.After + 1), Needs: s.Needs, Own: own}
	for ; s.Gains < all.Index.Gains && s.Places < part.Count; s.Gains++ {
		r.books.Env.Stats.NodeChecks++
		if n := all.BySlot[all.Index.Gainer(s.Gains+1)]; n != nil && !barred.Has(n.Slot) {
			s.Places += part.Size.Cap(n.Places(part.Size.Vector, easiest))
		}
	}
	return s.Places < part.Count
}

// HasPlaces reports whether one part has its places, bookings aside.
func (r *Room) HasPlaces(part demand.Part) bool {
	return r.hasPlaces(part, Term{}, &part.Size.Shortages)
}

// HasOnePlace reports whether a single member of a size's ith part has room.
func (r *Room) HasOnePlace(i int, part demand.Part, t Term) bool {
	known := &part.Size.Shortages
	if t.Own != nil {
		known = &t.Own.shortages[i]
	}
	return r.hasPlaces(demand.Part{Size: part.Size, Count: 1}, t, known)
}

// Keeper returns a booking or window that keeps places from a size, or nil.
func (r *Room) Keeper(size *demand.Size, t Term) *Booking {
	all := &r.books.Nodes
	defer r.countLooks()
	for _, part := range size.EachPart {
		r.search.Start(all.Index, part.Size.Vector, barredFor(part.Size), false)
		for next := r.search.Next(); next != nil; next = r.search.Next() {
			n := all.BySlot[next.Slot]
			for _, stake := range n.Stakes {
				if stake.Booking.Binds(t) && (stake.Closes() || n.placesBeside(part.Size.Vector, stake.KeptFrom(t)) < n.placesBeside(part.Size.Vector, nil)) {
					return stake.Booking
				}
			}
		}
	}
	return nil
}

// NoteFailureToPack has Admits refuse a gang whose parts each have their places, but not
// all at once, until a node gains room.
func (r *Room) NoteFailureToPack(size *demand.Size, t Term) {
	failure := demand.Shortage{Gains: r.books.Nodes.Index.Gains, After: -1}
	if r.books.Bookings.stakes > 0 {
		failure.After, failure.Needs = int64(t.End)-1, t.Needs
	}
	if t.Own != nil {
		t.Own.unpacked = failure
	}
	size.Shortages = append(slices.DeleteFunc(size.Shortages, func(s demand.Shortage) bool { return s.Gains != failure.Gains }), failure)
}

func (r *Room) failedToPack(size *demand.Size, t Term) bool {
	gains := r.books.Nodes.Index.Gains
	if t.Own != nil {
		return t.Own.unpacked.Gains == gains && holdsFor(&t.Own.unpacked, t)
	}
	return slices.ContainsFunc(size.Shortages, func(s demand.Shortage) bool { return s.Gains == gains && holdsFor(&s, t) })
}

// CouldEverAdmit reports whether each part of a size would have enough places if only
// foreign work ran.
func (r *Room) CouldEverAdmit(size *demand.Size) bool {
	all := &r.books.Nodes
	if size.Parts != nil && !all.Index.Total.Covers(size.Vector) {
		return false
	}
	for _, part := range size.EachPart {
		ceiling := &part.Size.Ceiling
		if ceiling.Layout != all.Layout || ceiling.Places < part.Count && !ceiling.Exact {
			*ceiling = r.countCeiling(part)
		}
		if ceiling.Places < part.Count {
			return false
		}
	}
	level := r.books.Levels.Within(size)
	if level == nil && len(size.Parts) < 2 {
		return true
	}
	if size.Ceiling.Layout != all.Layout {
		size.Ceiling = demand.Ceiling{Layout: all.Layout}
		crowds := crowdsIn(size)
		if !slices.ContainsFunc(crowds, func(crowd demand.Part) bool { return r.countCeiling(crowd).Places < crowd.Count }) &&
			(level == nil || r.couldEverFitOneDomain(level, size, crowds)) {
			size.Ceiling.Places = 1
		}
	}
	return size.Ceiling.Places > 0
}

// crowdsIn keeps the parts of a gang from each counting the same places. A member takes at least
// one place of every size that is no larger than its own, so a crowd is all that want one size.
func crowdsIn(gang *demand.Size) (crowds []demand.Part) {
	for _, part := range gang.Parts {
		count, barredToAll := int64(0), barredFor(part.Size)
		for _, other := range gang.Parts {
			if part.Size.FitsIn(other.Size.Vector) {
				count, barredToAll = count+other.Count, barredToAll.Without(barredToAll.Without(barredFor(other.Size)))
			}
		}
		if count > part.Count {
			crowds = append(crowds, demand.Part{Size: &demand.Size{Vector: part.Size.Vector, Class: &demand.Class{Barred: barredToAll}}, Count: count})
		}
	}
	return crowds
}

func (r *Room) countCeiling(part demand.Part) demand.Ceiling {
	all, barred := &r.books.Nodes, barredFor(part.Size)
	ceiling := demand.Ceiling{Layout: all.Layout, Exact: true}
	if !all.AnyLargeEnough(part.Size.Vector) {
		return ceiling
	}
	for _, n := range all.BySlot {
		if n == nil || !n.Schedulable || barred.Has(n.Slot) {
			continue
		}
		r.books.Env.Stats.NodeChecks++
		if ceiling.Places += part.Size.Cap(n.mostPlaces(part.Size)); ceiling.Places >= part.Count {
			ceiling.Exact = false
			break
		}
	}
	return ceiling
}

// mostPlaces counts the places for a size if only foreign work ran.
func (n *Node) mostPlaces(size *demand.Size) int64 {
	if !n.Schedulable {
		return 0
	}
	places := int64(manyPlaces)
	for _, e := range size.Vector {
		places = min(places, max(0, resource.Sub(n.Capacity.Get(e.ID), n.Taken(nodes.Foreign).Get(e.ID)))/e.Amount)
	}
	return places
}

// CouldUse reports whether some part of a size could run on a node once work there has ended.
func (n *Node) CouldUse(size *demand.Size) bool {
	for _, part := range size.EachPart {
		if n.Schedulable && !barredFor(part.Size).Has(n.Slot) && n.CouldHost(part.Size.Vector) {
			return true
		}
	}
	return false
}
