package loop

import (
	"context"
	"fmt"
	"maps"
	"time"

	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/usage"
)

// saveInterval leaves room for a slow or failed save within the minute that a crash may lose.
const saveInterval = 20 * time.Second

// historian stores the usage of one registration. It encodes and writes on a goroutine of its
// own, and takes from the loop only the time to copy the accounts that have changed.
type historian struct {
	manager *Manager
	archive *usage.Archive
	durable bool
	// started has a token once scheduling has begun, from which moment a save may be made.
	started chan struct{}
}

// load comes after the end of the previous registration, and before the loop starts.
func (h *historian) load(from *store.Store) error {
	m := h.manager
	h.archive, h.durable = usage.NewArchive(from.Shelf(m.id), store.MaxPiece), from.IsDurable()
	ledgers, err := h.archive.Load(m.naming.table, m.engine.Second(m.clock.read()))
	if err != nil {
		return fmt.Errorf("reading the stored usage: %w", err)
	}
	m.engine.RestoreUsage(ledgers)
	m.registry.WarnUnlessDurable()
	return nil
}

// WarnUnlessDurable says, once, that usage is kept only in memory. The first registration
// calls it, since a program may attach its storage until then.
func (r *Registry) WarnUnlessDurable() {
	if !r.options.Store.IsDurable() && !r.warned.Swap(true) {
		r.options.Logger.Warn("there is no storage for state, so the history of usage will not survive a restart, and budgets will then start again from zero")
	}
}

// keepSaving runs until the registration ends.
func (h *historian) keepSaving() {
	if !h.durable {
		return
	}
	m, ticker := h.manager, time.NewTicker(saveInterval)
	defer ticker.Stop()
	for {
		err := h.save(func(step func(time.Time)) error { return m.window.read(context.Background(), step) })
		if err != nil && m.ctx.Err() == nil {
			m.log.Error("usage not stored; trying again soon", zap.Error(err))
		}
		select {
		case <-ticker.C:
		case <-h.started:
		case <-m.ctx.Done():
			return
		}
	}
}

// saveLast runs once the loop and keepSaving have ended. A store in memory gets the usage only
// now, for the next registration.
func (h *historian) saveLast() {
	m := h.manager
	if !h.durable && m.registry.Stopped() {
		return
	}
	if err := h.save(func(step func(time.Time)) error { step(m.clock.now); return nil }); err != nil {
		m.log.Error("the last usage was not stored", zap.Error(err))
	}
}

// save leaves the stored clock alone while running work is being recovered, since a second
// crash would otherwise lose the time for which the rest of that work has yet to be charged.
func (h *historian) save(onLoop func(step func(time.Time)) error) error {
	m := h.manager
	var ledgers map[string]*usage.Ledger
	if err := onLoop(func(time.Time) {
		if !m.awaitsStart {
			ledgers = maps.Collect(m.engine.Ledgers())
		}
	}); err != nil {
		return err
	}
	for partition, ledger := range ledgers {
		if err := h.archive.Save(partition, ledger, func(step func(int64)) error {
			return onLoop(func(now time.Time) { step(m.engine.Second(now)) })
		}); err != nil {
			return err
		}
	}
	return nil
}
