package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// spareVictims is how many candidates beyond the need are weighed when victims may come
// from any node.
const spareVictims = 128

// sample is the candidates from which a hunt covers a lack of quota: the best in stock
// that cover it, and some to spare.
type sample struct {
	begun, complete bool
	asks            []*books.Ask
	drawn           map[piece]bool
	// freed and losses are those of the victims that count towards the cover.
	freed  resource.Sum
	losses losses
	spare  int
}

// draw takes one step towards a complete sample. No victim is below the floor.
func (s *sample) draw(from *stock, c *chooser, r *right, floor grade) {
	covered := s.freed.Covers(r.quotaLack)
	if covered {
		floor = topGrade
	}
	v, more := from.step(c, r.quotaLack, floor, &s.losses, r.isPrey)
	if s.complete = !more || covered && s.spare >= spareVictims; v == nil || s.drawn[pieceOf(v.ask)] {
		return
	}
	if s.drawn == nil {
		s.drawn = map[piece]bool{}
	}
	s.drawn[pieceOf(v.ask)] = true
	switch {
	case helps(v, &s.freed, r.quotaLack) && r.spares(v, r.quotaLack, &s.losses):
		s.freed.Add(v.size)
		s.losses.add(v)
	case s.spare < spareVictims && r.spares(v, r.quotaLack, &losses{}):
		s.spare++
	default:
		return
	}
	s.asks = append(s.asks, v.ask)
}

// candidates returns those that can still be taken, in order of preference.
func (s *sample) candidates(c *chooser) []victim {
	c.books.Env.Stats.NodeChecks += uint64(len(s.asks))
	victims := make([]victim, 0, len(s.asks))
	for _, a := range s.asks {
		if v, allowed := c.victimOf(a); allowed {
			victims = append(victims, v)
		}
	}
	slices.SortFunc(victims, c.prefer)
	return victims
}

// drawSample takes one step, and begins with the members of broken gangs.
func (h *hunt) drawSample() {
	f := h.findings
	if f.stock == nil {
		f.stock = newStock(h.right.scope, h.prefer)
	}
	if !h.sample.begun {
		h.sample.begun = true
		for _, g := range h.broken {
			h.books.Env.Stats.NodeChecks += uint64(len(g.members))
			for _, a := range g.members {
				f.stock.offer(&h.chooser, a)
			}
		}
	}
	h.sample.draw(f.stock, &h.chooser, &h.right, f.floor)
}
