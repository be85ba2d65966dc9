package books

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
)

// Slack returns the places that some nodes have for a gang beyond its need, counted for
// the part that has fewest to spare. It is negative if they cannot hold the gang.
func (r *Room) Slack(among []*Node, size *demand.Size, t Term) int64 {
	var why demand.Shortage
	return r.slack(among, size, func(n *Node, member *demand.Size) int64 { return n.countPlaces(member.Vector, t, &why) })
}

func (r *Room) slack(among []*Node, size *demand.Size, placesOn func(*Node, *demand.Size) int64) int64 {
	least := int64(math.MaxInt64)
	for _, part := range size.EachPart {
		barred, slack := barredFor(part.Size), -part.Count
		for _, n := range among {
			if !barred.Has(n.Slot) {
				slack += part.Size.Cap(placesOn(n, part.Size))
			}
		}
		r.books.Env.Stats.NodeChecks += uint64(len(among))
		least = min(least, slack)
	}
	return least
}

// fitsOneDomain reports whether some domain of a level has the places for each part of a
// gang. Once the answer is no, only the domains of nodes that have gained room are counted.
func (r *Room) fitsOneDomain(l *Level, size *demand.Size, t Term) bool {
	all, known := &r.books.Nodes, &size.Scattered
	if t.Own != nil {
		known = &t.Own.scattered
	}
	for i := len(*known) - 1; i >= 0; i-- {
		if s := &(*known)[i]; holdsFor(s, t) && r.isStillScattered(s, l, size, t.Own) {
			return false
		}
	}
	found := demand.Shortage{Gains: all.Index.Gains, After: -1}
	placesOn := func(n *Node, member *demand.Size) int64 { return n.countPlaces(member.Vector, t, &found) }
	for i := range l.Domains {
		// The witness of a gang is the domain that last held it.
		if at := (int(size.Witness) + i) % len(l.Domains); r.slack(l.Domains[at].Nodes, size, placesOn) >= 0 {
			size.Witness = int32(at)
			return true
		}
	}
	remember(known, found)
	return false
}

func (r *Room) isStillScattered(s *demand.Shortage, l *Level, size *demand.Size, own *Booking) bool {
	all := &r.books.Nodes
	if !all.Index.RemembersGains(s.Gains) {
		return false
	}
	easiest := Term{End: Instant(s.After + 1), Needs: s.Needs, Own: own}
	var counted []*Domain
	for ; s.Gains < all.Index.Gains; s.Gains++ {
		n := all.BySlot[all.Index.Gainer(s.Gains+1)]
		if n == nil || l.Of(n) == nil || slices.Contains(counted, l.Of(n)) {
			continue
		}
		if counted = append(counted, l.Of(n)); r.Slack(l.Of(n).Nodes, size, easiest) >= 0 {
			return false
		}
	}
	return true
}

// couldEverFitOneDomain is CouldEverAdmit for a gang that must run within a level.
func (r *Room) couldEverFitOneDomain(l *Level, size *demand.Size, crowds []demand.Part) bool {
	return slices.ContainsFunc(l.Domains, func(d *Domain) bool {
		return r.slack(d.Nodes, size, (*Node).mostPlaces) >= 0 && (crowds == nil || r.slack(d.Nodes, &demand.Size{Parts: crowds}, (*Node).mostPlaces) >= 0)
	})
}
