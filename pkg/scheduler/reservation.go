package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// reserving tracks a partition's reservations.
type reserving struct {
	reservations map[string]*reservation
	reservedOn   map[string]*roster[*reservation] // by node, registered or not
	activePools  int
	// owners are the queues that have both a pool and waiting work. None of that
	// work could use its pools when changes stood at ownersSeen.
	owners     roster[*queue]
	nextOwner  int
	ownersSeen uint64
}

// reservation sets an amount on a node aside for a queue. It is active, and in a
// pool, while its node, its queue and what it refines are all there.
type reservation struct {
	spec     config.Reservation
	amount   resource.Vector
	declared bool
	seq      uint64

	pool        *pool
	parent      *reservation
	refinements roster[*reservation]
	// idle is the amount less what is refined or drawn.
	idle resource.Vector
}

// Reserve sets free room on a node aside for a queue or, if r refines another
// reservation, hands idle room of that one to a descendant queue.
func (s *Scheduler) Reserve(now time.Time, partition string, r config.Reservation) error {
	p, err := s.operate(now, partition)
	if err != nil {
		return err
	}
	r.Queue = strings.ToLower(r.Queue)
	if parent := p.reservations[r.Refines]; parent != nil && r.Node == "" {
		r.Node = parent.spec.Node
	}
	amount, err := p.positiveAmounts(r.Resources)
	if err == nil {
		err = p.checkReservation(r, amount)
	}
	if err != nil {
		return err
	}
	r.Resources, r.Labels = p.names.Map(amount), maps.Clone(r.Labels)
	if p.journal != nil {
		if err := p.journal.SaveReservation(p.name, r); err != nil {
			return err
		}
	}
	p.attach(p.addReservation(r, amount, false))
	return nil
}

// Unreserve gives back idle amounts of a reservation or, with none named, all of it.
// They return to the reservation that it refines, or else to the node.
func (s *Scheduler) Unreserve(now time.Time, partition, id string, amounts config.Quantities) error {
	p, err := s.operate(now, partition)
	if err != nil {
		return err
	}
	r := p.reservations[id]
	switch {
	case r == nil:
		return fmt.Errorf("%w: there is no reservation %q", msg.ErrNotFound, id)
	case r.declared:
		return fmt.Errorf("%w: reservation %q is declared in the queue file; change it there", msg.ErrConflict, id)
	}
	part := r.amount
	if len(amounts) > 0 {
		if part, err = p.positiveAmounts(amounts); err != nil {
			return err
		}
	}
	if idle := p.idleOf(r); !part.FitsIn(idle) {
		return fmt.Errorf("%w: cannot unreserve %s from %q: of its %s, %s is in use or refined and %s is idle", msg.ErrConflict,
			p.names.Format(part), id, p.names.Format(r.amount), p.names.Format(r.amount.Minus(idle)), p.names.Format(idle))
	}
	rest, spec := r.amount.Minus(part), r.spec
	spec.Resources = p.names.Map(rest)
	if p.journal != nil && len(rest) == 0 {
		err = p.journal.DeleteReservation(p.name, id)
	} else if p.journal != nil {
		err = p.journal.SaveReservation(p.name, spec)
	}
	switch {
	case err != nil:
		return err
	case len(rest) == 0:
		p.removeReservation(r)
	default:
		if r.pool != nil {
			p.giveBack(r, part)
		}
		r.spec, r.amount = spec, rest
	}
	return nil
}

// idleOf also covers an inactive reservation, whose refinements are inactive too.
func (p *partition) idleOf(r *reservation) resource.Vector {
	if r.pool != nil {
		return r.idle
	}
	idle := r.amount
	for _, other := range p.reservedOn[r.spec.Node].items {
		if other.spec.Refines == r.spec.ID {
			idle = idle.Minus(other.amount)
		}
	}
	return idle
}

// Reservations lists a partition's reservations, oldest first.
func (s *Scheduler) Reservations(partition string) ([]msg.ReservationStatus, error) {
	p := s.partition(partition)
	if p == nil {
		return nil, fmt.Errorf("%w: %s", msg.ErrNotFound, noPartition(partition))
	}
	var list []msg.ReservationStatus
	for _, r := range p.reservationsInOrder() {
		list = append(list, p.statusOf(r))
	}
	return list, nil
}

func (p *partition) statusOf(r *reservation) msg.ReservationStatus {
	status := msg.ReservationStatus{Reservation: r.spec, Declared: r.declared}
	if r.pool == nil {
		status.Inactive = p.whyInactive(r)
	} else {
		var refined resource.Vector
		for _, refinement := range r.refinements.items {
			refined = refined.Plus(refinement.amount)
		}
		status.Idle, status.Refined = p.names.Map(r.idle), p.names.Map(refined)
		status.Used = p.names.Map(r.amount.Minus(r.idle).Minus(refined))
	}
	return status
}

func (p *partition) reservationsInOrder() []*reservation {
	return slices.SortedFunc(maps.Values(p.reservations), olderReservation)
}

func olderReservation(a, b *reservation) int { return cmp.Compare(a.seq, b.seq) }

func (p *partition) positiveAmounts(amounts config.Quantities) (resource.Vector, error) {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if _, known := p.names.Lookup(name); amounts[name] < 0 {
			return nil, fmt.Errorf("%w: the amount of %q is negative", msg.ErrInvalid, name)
		} else if !known {
			return nil, fmt.Errorf("%w: no node has any %q", msg.ErrConflict, name)
		}
	}
	v, err := p.names.Vector(amounts)
	if v = v.Positive(); err == nil && len(v) == 0 {
		err = fmt.Errorf("%w: name at least one resource with a positive amount", msg.ErrInvalid)
	}
	return v, err
}

func (p *partition) checkReservation(r config.Reservation, amount resource.Vector) error {
	n, owner, parent := p.nodes[r.Node], p.queueAt(r.Queue), p.reservations[r.Refines]
	switch {
	case r.ID == "":
		return fmt.Errorf("%w: a reservation needs an ID", msg.ErrInvalid)
	case p.reservations[r.ID] != nil:
		return fmt.Errorf("%w: there is a reservation %q already", msg.ErrConflict, r.ID)
	case r.Refines != "" && parent == nil:
		return fmt.Errorf("%w: there is no reservation %q to refine", msg.ErrNotFound, r.Refines)
	case n == nil:
		return fmt.Errorf("%w: node %q is not registered", msg.ErrNotFound, r.Node)
	case owner == nil:
		return fmt.Errorf("%w: queue %q does not exist", msg.ErrNotFound, r.Queue)
	case owner.Dynamic || owner.Draining:
		return fmt.Errorf("%w: queue %s is not in the queue file, and only such queues can have reservations", msg.ErrConflict, owner.Path)
	}
	var charged *queue // from here up, the amount is counted already
	var available resource.Vector
	source := "free on node " + n.ID
	if parent == nil {
		claimed := n.claimed()
		for _, e := range amount {
			available = append(available, resource.Entry{ID: e.ID, Amount: max(0, resource.Sub(n.Shared(e.ID), claimed.Get(e.ID)))})
		}
	} else if parent.pool == nil {
		return fmt.Errorf("%w: reservation %q is inactive: %s", msg.ErrConflict, r.Refines, p.whyInactive(parent))
	} else if charged = parent.pool.queue; n != parent.pool.node || owner == charged || !owner.within(charged) {
		return fmt.Errorf("%w: a refinement of %q must be on node %s and for a queue below %s", msg.ErrInvalid, r.Refines, parent.spec.Node, charged.Path)
	} else {
		available, source = parent.idle, fmt.Sprintf("idle in reservation %q", r.Refines)
	}
	if !amount.FitsIn(available) {
		return fmt.Errorf("%w: cannot reserve %s: %s is %s", msg.ErrConflict, p.names.Format(amount), p.names.Format(available), source)
	}
	for q := owner; q != charged; q = q.parent {
		if !q.Admits(amount) {
			return fmt.Errorf("%w: cannot reserve %s: queue %s has a max of %s and counts %s already", msg.ErrConflict,
				p.names.Format(amount), q.Path, p.names.Format(q.Max), p.names.Format(q.consumed().Vector()))
		}
	}
	return nil
}

func (p *partition) addReservation(spec config.Reservation, amount resource.Vector, declared bool) *reservation {
	r := &reservation{spec: spec, amount: amount, declared: declared, seq: p.nextSeq()}
	p.reservations[spec.ID] = r
	if p.reservedOn[spec.Node] == nil {
		p.reservedOn[spec.Node] = &roster[*reservation]{}
	}
	p.reservedOn[spec.Node].add(r)
	return r
}

func (p *partition) removeReservation(r *reservation) {
	p.detach(r)
	delete(p.reservations, r.spec.ID)
	onNode := p.reservedOn[r.spec.Node]
	if onNode.remove(r); len(onNode.items) == 0 {
		delete(p.reservedOn, r.spec.Node)
	}
}

// declareReservations follows a reload. Unchanged reservations are not touched.
func (p *partition) declareReservations(declared []config.Reservation) {
	listed := map[string]config.Reservation{}
	for _, spec := range declared {
		listed[spec.ID] = spec
	}
	for _, r := range p.reservationsInOrder() {
		if r.declared && !reflect.DeepEqual(r.spec, listed[r.spec.ID]) {
			p.removeReservation(r)
		} else if r.pool != nil && r.pool.queue.Draining {
			p.detach(r)
		}
	}
	for _, spec := range declared {
		if p.reservations[spec.ID] == nil {
			amount, _ := p.names.Vector(spec.Resources) // interned by prepare
			p.addReservation(spec, amount.Positive(), true)
		}
	}
	p.attachAll(p.reservationsInOrder())
}

func (p *partition) whyInactive(r *reservation) string {
	owner, parent := p.queueAt(r.spec.Queue), p.reservations[r.spec.Refines]
	switch {
	case p.nodes[r.spec.Node] == nil:
		return fmt.Sprintf("node %q is not registered", r.spec.Node)
	case owner == nil || owner.Dynamic || owner.Draining:
		return fmt.Sprintf("queue %q is not in the queue file", r.spec.Queue)
	case r.spec.Refines == "":
		return ""
	case parent == nil || parent.pool == nil:
		return fmt.Sprintf("reservation %q, which it refines, is missing or inactive", r.spec.Refines)
	case parent.spec.Node != r.spec.Node || !owner.within(parent.pool.queue) || !r.amount.FitsIn(parent.idle):
		return fmt.Sprintf("it does not fit in reservation %q, which it refines", r.spec.Refines)
	}
	return ""
}
