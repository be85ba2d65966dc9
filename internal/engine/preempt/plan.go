package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// plan is a set of evictions and claims that is not yet proposed, and the difference that
// it would make to the books. The zero value is empty.
type plan struct {
	seats  []*seat
	losses losses
	// freed sums the sizes of the victims.
	freed resource.Sum

	taken map[piece]bool
	gangs map[*books.App]int // counts the victims in each gang
	parts map[*books.Node]*part
}

// seat is a node for one ask, and the victims that it takes.
type seat struct {
	ask     *books.Ask
	node    *books.Node
	victims []victim
	// contended is what the victims are taken for.
	contended resource.Vector
}

// part is what a plan does on one node.
type part struct {
	seats []*seat
	// gain is what the victims free, less what the seats take.
	gain resource.Sum
}

func (p *plan) takes(a *books.Ask) bool { return len(p.taken) > 0 && p.taken[pieceOf(a)] }

func (p *plan) breaks(gang *books.App) bool { return p.gangs[gang] > 0 }

func (p *plan) seatsOn(n *books.Node) []*seat {
	if s := p.parts[n]; s != nil {
		return s.seats
	}
	return nil
}

func (p *plan) takenOn(n *books.Node) []*books.Ask {
	if p.parts[n] == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Work), func(a *books.Ask) bool { return !p.takes(a) })
}

// lackOn is what n would be short of for a beside the plan, the claims and the windows:
// once all that is leaving has left, or with onceClear false at once.
func (p *plan) lackOn(n *books.Node, a *books.Ask, onceClear bool) (lack resource.Vector) {
	kept, planned := n.KeptByWindows(a.Lead()), p.parts[n]
	for _, e := range a.Size.Vector {
		room := resource.Sub(n.Room(e.ID), kept.Get(e.ID))
		if onceClear {
			room = resource.Add(room, n.Leaving.Get(e.ID))
		}
		if planned != nil {
			room = resource.Add(room, planned.gain.Get(e.ID))
		}
		if e.Amount > room {
			lack = append(lack, resource.Entry{ID: e.ID, Amount: resource.Sub(e.Amount, room)})
		}
	}
	return lack
}

func (p *plan) partOn(n *books.Node) *part {
	if p.parts == nil {
		p.taken, p.gangs, p.parts = map[piece]bool{}, map[*books.App]int{}, map[*books.Node]*part{}
	}
	if p.parts[n] == nil {
		p.parts[n] = &part{}
	}
	return p.parts[n]
}

// addSeat enters a seat whose victims are entered already.
func (p *plan) addSeat(s *seat) {
	on := p.partOn(s.node)
	on.gain.Sub(s.ask.Size.Vector)
	p.seats, on.seats = append(p.seats, s), append(on.seats, s)
}

// removeSeat takes out a seat and its victims, but leaves it in seats.
func (p *plan) removeSeat(s *seat) {
	p.dropVictims(s, func(*victim) bool { return true })
	on := p.parts[s.node]
	on.gain.Add(s.ask.Size.Vector)
	on.seats = slices.DeleteFunc(on.seats, func(other *seat) bool { return other == s })
}

// hasRoom reports whether the node of a seat in the plan has room for it beside the others.
func (p *plan) hasRoom(s *seat) bool {
	gain := &p.parts[s.node].gain
	gain.Add(s.ask.Size.Vector)
	defer gain.Sub(s.ask.Size.Vector)
	return len(p.lackOn(s.node, s.ask, true)) == 0
}

func (p *plan) addVictim(v *victim) {
	for found := range v.allocations {
		p.partOn(found.node).gain.Add(found.ranAs.Vector)
	}
	if p.taken[pieceOf(v.ask)] = true; isMember(v.ask) {
		p.gangs[v.ask.App]++
	}
	p.freed.Add(v.size)
	p.losses.add(v)
}

func (p *plan) removeVictim(v *victim) {
	for found := range v.allocations {
		p.parts[found.node].gain.Sub(found.ranAs.Vector)
	}
	if delete(p.taken, pieceOf(v.ask)); isMember(v.ask) {
		p.gangs[v.ask.App]--
	}
	p.freed.Sub(v.size)
	p.losses.remove(v)
}

func (p *plan) dropVictims(s *seat, needless func(*victim) bool) {
	for i := 0; i < len(s.victims); i++ {
		if needless(&s.victims[i]) {
			p.removeVictim(&s.victims[i])
			s.victims = slices.Delete(s.victims, i, i+1)
			i--
		}
	}
}
