package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// maxRepairs ends a hunt whose plan other work keeps spoiling.
const maxRepairs = 8

// repair checks the plan against the books as they are now, before the last member is seated.
// Victims that have gone are left out, and members whose seats no longer hold are seated anew.
// It reports false if that has happened too often.
//
// This cannot be spread over turns, so it changes only what it must, and what has not changed
// costs one look.
func (h *hunt) repair() bool {
	h.checkedAt, h.latest, h.least = h.changes, nil, toll{}
	h.books.Env.Stats.NodeChecks += uint64(len(h.plan.seats) + len(h.plan.taken))
	next, waiting := h.member(), len(h.unseated)
	for _, s := range h.plan.seats {
		h.plan.dropVictims(s, func(v *victim) bool { return !v.isAsFound() })
	}
	var covered verdict
	h.unseatIf(func(s *seat) bool { return !h.mayUse(s.node, s.ask) || !h.isWarranted(s, &covered) })
	// A seat may have counted on the victims of one that is dropped.
	for h.unseatIf(func(s *seat) bool { return !h.plan.hasRoom(s) }) {
	}
	if len(h.unseated) == waiting {
		return true
	}
	if h.outdated = true; !areAlike(h.member(), next) {
		h.surveyAfresh()
	}
	h.repairs++
	return h.repairs <= maxRepairs
}

// unseatIf goes from the last seat to the first, and reports whether it dropped any.
func (h *hunt) unseatIf(fails func(*seat) bool) bool {
	seats, waiting := h.plan.seats, len(h.unseated)
	for i, s := range slices.Backward(seats) {
		if fails(s) {
			h.plan.removeSeat(s)
			h.survey.leads.Push(s.node)
			seats[i], h.unseated = nil, append(h.unseated, s.ask)
		}
	}
	h.plan.seats = slices.DeleteFunc(seats, func(s *seat) bool { return s == nil })
	return len(h.unseated) > waiting
}

// verdict is a victim that the warrant covers, and so all that are like it.
type verdict struct {
	ask       *books.Ask
	contended resource.Vector
}

func (d *verdict) holdsFor(a *books.Ask, contended resource.Vector) bool {
	return d.ask != nil && a.App == d.ask.App && a.Size == d.ask.Size && a.Standing() == d.ask.Standing() && a.BoundAt <= d.ask.BoundAt &&
		!isMember(a) && !isMember(d.ask) && !a.Extra().HasPreempted && contended.Equal(d.contended)
}

// isWarranted reports whether each victim of a seat could still be taken beside all the others.
func (h *hunt) isWarranted(s *seat, last *verdict) bool {
	if len(s.victims) > 0 && !h.right.entitles(s.contended) {
		return false
	}
	for i := range s.victims {
		v := &s.victims[i]
		if last.holdsFor(v.ask, s.contended) {
			continue
		}
		h.plan.losses.remove(v)
		_, covered := h.right.grade(v.ask)
		covered = covered && h.right.spares(v, s.contended, &h.plan.losses)
		if h.plan.losses.add(v); !covered {
			return false
		}
		*last = verdict{v.ask, s.contended}
	}
	return true
}
