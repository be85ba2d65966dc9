package scheduler

import (
	"errors"
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// operatorState is what operators have set in one partition at run time.
type operatorState struct {
	reservations []config.Reservation
	suspensions  []msg.Suspension
}

// operate begins an operator's request.
func (s *state) operate(now time.Time, partition string) (*partition, error) {
	s.advance(now)
	s.stats.Inputs++
	s.running = false
	if p := s.changing(partition); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("%w: %s", msg.ErrNotFound, noPartition(partition))
}

// Restore loads what a journal has stored, without writing to it. Each item takes
// effect when what it names appears, the partition included. The error lists
// reservations that were left out.
func (s *Scheduler) Restore(now time.Time, partition string, reservations []config.Reservation, suspensions []msg.Suspension) error {
	s.advance(now)
	stored := &operatorState{reservations, suspensions}
	if p := s.changing(partition); p != nil {
		return p.restore(stored)
	}
	s.unplaced[partition] = stored
	return nil
}

func (p *partition) restore(stored *operatorState) error {
	var errs []error
	for _, spec := range stored.reservations {
		amount, err := p.names.Vector(spec.Resources)
		if err == nil && p.reservations[spec.ID] != nil {
			err = errors.New("the queue file declares the same ID")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("stored reservation %q is left out: %w", spec.ID, err))
			continue
		}
		p.addReservation(spec, amount.Positive(), false)
	}
	p.attachAll(p.reservationsInOrder())
	for _, what := range stored.suspensions {
		p.setSuspended(what, true)
	}
	return errors.Join(errs...)
}

func (p *partition) operatorState() *operatorState {
	stored := &operatorState{suspensions: p.listSuspensions()}
	for _, r := range p.reservationsInOrder() {
		if !r.declared {
			stored.reservations = append(stored.reservations, r.spec)
		}
	}
	return stored
}
