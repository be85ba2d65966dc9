package reference

import (
	"reflect"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
)

// reservation is active while node is set. Transcripts name one by its node and
// queue, so there is never a choice of which to draw on.
type reservation struct {
	config.Reservation
	amount, idle amounts
	declared     bool
	node         *node
	queue        *queue
	parent       *reservation
}

// reservationEditor changes the model's reservations, and what work draws from them.
type reservationEditor struct {
	m *model
}

func (e *reservationEditor) addReservation(spec config.Reservation, declared bool) *reservation {
	r := &reservation{Reservation: spec, amount: boundsOf(spec.Resources).amounts, declared: declared}
	e.m.reservations = append(e.m.reservations, r)
	return r
}

func (e *reservationEditor) declare(declared []config.Reservation) {
	for _, r := range e.m.reservations {
		if r.declared && !slices.ContainsFunc(declared, func(spec config.Reservation) bool { return reflect.DeepEqual(spec, r.Reservation) }) {
			e.deactivate(r)
			e.m.reservations = without(e.m.reservations, r)
		} else if r.node != nil && r.queue.draining {
			e.deactivate(r)
		}
	}
	for _, spec := range declared {
		if e.m.reservation(spec.ID) == nil {
			e.addReservation(spec, true)
		}
	}
	e.activateAll(e.m.reservations)
}

// activateAll lets the work on each node that gains a reservation move in.
func (e *reservationEditor) activateAll(reservations []*reservation) {
	var gained []*node
	for before := -1; len(gained) > before; {
		before = len(gained)
		for _, r := range reservations {
			if e.activate(r) {
				gained = append(gained, r.node)
			}
		}
	}
	for _, a := range e.m.asks {
		if a.app != nil && a.stage == allocated && slices.Contains(gained, a.node) && (!a.freesRoom() || a.draws != nil) {
			a.undraw()
			e.draw(a)
		}
	}
}

func (e *reservationEditor) activate(r *reservation) bool {
	n, q, parent := e.m.node(r.Node), e.m.queue(r.Queue), e.m.reservation(r.Refines)
	if r.node != nil || n == nil || q == nil || q.dynamic || q.draining {
		return false
	}
	if r.Refines != "" {
		if parent == nil || parent.node != n || !q.within(parent.queue) || !r.amount.fitsIn(parent.idle) {
			return false
		}
		parent.idle = parent.idle.minus(r.amount)
	}
	r.node, r.queue, r.parent, r.idle = n, q, parent, r.amount
	return true
}

func (e *reservationEditor) deactivate(r *reservation) {
	if r.node == nil {
		return
	}
	for _, refinement := range e.m.reservations {
		if refinement.parent == r {
			e.deactivate(refinement)
		}
	}
	for _, a := range e.m.asks {
		if delete(a.draws, r); len(a.draws) == 0 {
			a.draws = nil
		}
	}
	if r.parent != nil {
		r.parent.idle = r.parent.idle.plus(r.amount)
	}
	r.node, r.queue, r.parent, r.idle = nil, nil, nil, amounts{}
}

func (e *reservationEditor) unreserve(r *reservation, part amounts) {
	if part.isZero() || part == r.amount {
		e.deactivate(r)
		e.m.reservations = without(e.m.reservations, r)
		return
	}
	if r.amount = r.amount.minus(part); r.node != nil {
		r.idle = r.idle.minus(part)
	}
	if r.parent != nil {
		r.parent.idle = r.parent.idle.plus(part)
	}
}

// draw moves an allocation into reserved room, the nearest queue's first.
func (e *reservationEditor) draw(a *ask) {
	rest := a.size
	for q := a.app.queue; q != nil; q = q.parent {
		if r := e.m.reservationOf(q, a.node); r != nil && rest.overlaps(r.idle) {
			if a.draws == nil {
				a.draws = map[*reservation]amounts{}
			}
			part := rest.atMost(r.idle)
			a.draws[r], r.idle, rest = part, r.idle.minus(part), rest.minus(part)
		}
	}
}

func (a *ask) undraw() {
	for r, part := range a.draws {
		r.idle = r.idle.plus(part)
	}
	a.draws = nil
}
