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

func (m *model) reservation(id string) *reservation {
	return find(m.reservations, func(r *reservation) bool { return r.ID == id })
}

func (m *model) addReservation(spec config.Reservation, declared bool) *reservation {
	r := &reservation{Reservation: spec, amount: boundsOf(spec.Resources).amounts, declared: declared}
	m.reservations = append(m.reservations, r)
	return r
}

func (m *model) declare(declared []config.Reservation) {
	for _, r := range m.reservations {
		if r.declared && !slices.ContainsFunc(declared, func(spec config.Reservation) bool { return reflect.DeepEqual(spec, r.Reservation) }) {
			m.deactivate(r)
			m.reservations = without(m.reservations, r)
		} else if r.node != nil && r.queue.draining {
			m.deactivate(r)
		}
	}
	for _, spec := range declared {
		if m.reservation(spec.ID) == nil {
			m.addReservation(spec, true)
		}
	}
	m.activateAll(m.reservations)
}

// activateAll lets the work on each node that gains a reservation move in.
func (m *model) activateAll(reservations []*reservation) {
	var gained []*node
	for before := -1; len(gained) > before; {
		before = len(gained)
		for _, r := range reservations {
			if m.activate(r) {
				gained = append(gained, r.node)
			}
		}
	}
	for _, a := range m.asks {
		if a.app != nil && a.stage == allocated && slices.Contains(gained, a.node) && (!a.freesRoom() || a.draws != nil) {
			a.undraw()
			m.draw(a)
		}
	}
}

func (m *model) activate(r *reservation) bool {
	n, q, parent := m.node(r.Node), m.queue(r.Queue), m.reservation(r.Refines)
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

func (m *model) deactivate(r *reservation) {
	if r.node == nil {
		return
	}
	for _, refinement := range m.reservations {
		if refinement.parent == r {
			m.deactivate(refinement)
		}
	}
	for _, a := range m.asks {
		if delete(a.draws, r); len(a.draws) == 0 {
			a.draws = nil
		}
	}
	if r.parent != nil {
		r.parent.idle = r.parent.idle.plus(r.amount)
	}
	r.node, r.queue, r.parent, r.idle = nil, nil, nil, amounts{}
}

func (m *model) unreserve(r *reservation, part amounts) {
	if part.isZero() || part == r.amount {
		m.deactivate(r)
		m.reservations = without(m.reservations, r)
		return
	}
	if r.amount = r.amount.minus(part); r.node != nil {
		r.idle = r.idle.minus(part)
	}
	if r.parent != nil {
		r.parent.idle = r.parent.idle.plus(part)
	}
}

func (m *model) reservationOf(q *queue, n *node) *reservation {
	return find(m.reservations, func(r *reservation) bool { return r.queue == q && r.node == n })
}

// reservedFor is the idle room on n that work in a leaf may use.
func (m *model) reservedFor(leaf *queue, n *node) (idle amounts) {
	for _, r := range m.reservations {
		if r.node == n && leaf.within(r.queue) {
			idle = idle.plus(r.idle)
		}
	}
	return idle
}

// draw moves an allocation into reserved room, the nearest queue's first.
func (m *model) draw(a *ask) {
	rest := a.size
	for q := a.app.queue; q != nil; q = q.parent {
		if r := m.reservationOf(q, a.node); r != nil && rest.overlaps(r.idle) {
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
