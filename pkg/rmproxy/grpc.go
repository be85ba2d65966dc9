package rmproxy

import (
	"context"

	"github.com/allot-scheduler/allot/internal/msg"
)

// throttledCallback is a remote callback that can fall behind. While it is
// congested the loop applies updates but makes no decision.
type throttledCallback interface{ Congested() bool }

// pausing holds the two causes of a pause, and what the scheduler was last told.
type pausing struct {
	throttled       throttledCallback // nil for a shim in process
	waiting, paused bool              // waiting is Options.Paused
}

// followPause is called before every run.
func (m *manager) followPause() {
	if paused := m.waiting || m.throttled != nil && m.throttled.Congested(); paused != m.paused {
		m.paused = paused
		m.scheduler.Apply(m.now, &msg.Pause{Paused: paused})
	}
}

// awaitStart is an item that begins or ends the wait for StartScheduling.
func (m *manager) awaitStart(waiting bool) item {
	return item{do: func() {
		m.waiting = waiting
		m.followPause()
	}}
}

// Wake tells a resource manager's loop that its callback may no longer be congested.
func (p *Proxy) Wake(rmID string) {
	if m, err := p.manager(rmID); err == nil {
		signal(m.inbox.filled)
	}
}

// Settle returns once all that is queued is applied, has had one slice of an
// allocation run, and is answered.
func (p *Proxy) Settle(ctx context.Context, rmID string) error {
	m, err := p.manager(rmID)
	if err != nil {
		return err
	}
	return m.operate(ctx, func() error {
		m.run()
		return nil
	})
}
