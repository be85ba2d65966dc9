package rmproxy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// Operate runs do on a resource manager's loop, after all that is queued, and
// returns its result. After any other error do has not run and never will.
func (p *Proxy) Operate(ctx context.Context, rmID string, do func(time.Time, *scheduler.Scheduler) error) error {
	m, err := p.manager(rmID)
	if err != nil {
		return fmt.Errorf("%w: %w", msg.ErrNotFound, err)
	}
	return m.operate(ctx, func() error { return do(time.Now(), m.scheduler) })
}

func (m *manager) operate(ctx context.Context, do func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Either the loop claims the request, or the caller does by giving up.
	var claimed atomic.Bool
	result := make(chan error, 1)
	m.inbox.push(item{do: func() {
		if m.ctx.Err() == nil && claimed.CompareAndSwap(false, true) {
			result <- do()
			m.now = time.Now() // a write to the store takes a while
		}
	}})
	var gaveUp error
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		gaveUp = ctx.Err()
	case <-m.ctx.Done():
		gaveUp = m.errReplaced()
	}
	if claimed.CompareAndSwap(false, true) {
		return gaveUp
	}
	return <-result
}

func (m *manager) errReplaced() error {
	return fmt.Errorf("%w: resource manager %q has stopped or registered again", msg.ErrConflict, m.id)
}

// restore loads what the store holds. It comes after the end of the previous
// registration, which may write until then, and before the loop starts.
func (m *manager) restore(from *store.Store) {
	type stored struct {
		reservations []config.Reservation
		suspensions  []msg.Suspension
	}
	partitions := map[string]stored{}
	for _, r := range from.Reservations(m.id) {
		in := partitions[r.Partition]
		in.reservations = append(in.reservations, r.Reservation)
		partitions[r.Partition] = in
	}
	for _, s := range from.Suspensions(m.id) {
		in := partitions[s.Partition]
		in.suspensions = append(in.suspensions, s)
		partitions[s.Partition] = in
	}
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		in, log := partitions[name], m.log.With(zap.String("partition", name))
		if err := m.scheduler.Restore(time.Now(), name, in.reservations, in.suspensions); err != nil {
			log.Error("not all stored reservations apply", zap.Error(err))
		}
		log.Info("operator state restored", zap.Int("reservations", len(in.reservations)), zap.Int("suspensions", len(in.suspensions)))
	}
}

// journal writes on the loop, so that no decision falls between the check of a
// request, its record and its effect. That costs one disk sync per request.
type journal struct {
	manager *manager
	store   *store.Store
}

func (j journal) SaveReservation(partition string, r config.Reservation) error {
	return j.write("reservation set", func(rm string) error {
		return j.store.Put(rm, store.Reservation{Partition: partition, Reservation: r})
	}, zap.String("partition", partition), zap.String("id", r.ID), zap.String("node", r.Node),
		zap.String("queue", r.Queue), zap.Any("resources", r.Resources))
}

func (j journal) DeleteReservation(partition, id string) error {
	return j.write("reservation removed", func(rm string) error { return j.store.Delete(rm, partition, id) },
		zap.String("partition", partition), zap.String("id", id))
}

func (j journal) SaveSuspension(what msg.Suspension, suspended bool) error {
	return j.write("suspension changed", func(rm string) error { return j.store.SetSuspended(rm, what, suspended) },
		zap.String("partition", what.Partition), zap.String("application", what.App), zap.String("queue", what.Queue),
		zap.Bool("suspended", suspended))
}

func (j journal) write(change string, write func(rm string) error, fields ...zap.Field) error {
	m := j.manager
	if m.ctx.Err() != nil {
		return m.errReplaced()
	}
	if err := write(m.id); err != nil {
		m.log.Error("not stored, so not done: "+change, append(fields, zap.Error(err))...)
		return err
	}
	m.log.Info(change, fields...)
	return nil
}
