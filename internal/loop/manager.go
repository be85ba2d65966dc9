package loop

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/engine"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// stopPatience bounds the wait for a callback that does not return.
const stopPatience = 5 * time.Second

// Manager is one registration of a resource manager, with its loop and its engine.
// Its exported methods are safe for concurrent use, unless they say otherwise.
type Manager struct {
	// These never change.
	id        string
	registry  *Registry
	log       *zap.Logger
	shim      Shim
	session   Session
	congested func() bool
	window    *window
	outbox    *outbox
	historian historian

	// ctx ends with the registration, and its cause says why.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup
	// These are closed in turn: the loop has returned, its usage is stored, and no callback runs.
	looped, saved, ended chan struct{}
	inbox                inbox

	// The rest belongs to the loop.
	engine   *engine.Engine
	settings settings
	naming   naming
	lookups  lookups
	events   events.Batch
	clock    clock
	// batch was taken from the inbox, and its first taken items are done.
	batch []Item
	taken int
	// restUntil puts off retries.
	restUntil time.Time
	// awaitsStart lasts until StartScheduling. paused is what the engine was last told.
	awaitsStart, paused bool
}

func (r *Registry) newManager(from Registration) *Manager {
	m := &Manager{
		id:        from.ID,
		registry:  r,
		log:       r.options.Logger.With(zap.String("rm", from.ID)),
		session:   from.Session,
		congested: from.Congested,
		outbox:    newOutbox(from.Listener),
		looped:    make(chan struct{}),
		saved:     make(chan struct{}),
		ended:     make(chan struct{}),
		inbox:     inbox{filled: make(chan struct{}, 1)},
		clock:     newClock(r.wall),
	}
	m.ctx, m.cancel = context.WithCancelCause(context.Background())
	m.settings.manager, m.historian = m, historian{manager: m, started: make(chan struct{}, 1)}
	m.naming = naming{manager: m, table: resource.NewNames()}
	m.lookups = lookups{manager: m, source: r.newGroupSource(), held: map[appKey][]numbered{}}
	m.shim = from.NewShim(m)
	m.engine = engine.New(engine.Options{
		Names: m.naming.table, Shim: m.shim, Seed: r.options.Seed, Events: &m.events, Journal: journal{m, r.options.Store},
	})
	m.window = newWindow(m, r.registrations.Add(1), maps.Clone(from.BuildInfo), from.Dump)
	m.naming.openEdition()
	return m
}

func (m *Manager) start() {
	m.workers.Go(func() { m.outbox.deliverEvents(m.ctx) })
	m.workers.Go(func() { m.outbox.deliverNeeds(m.ctx) })
	var saving sync.WaitGroup
	saving.Go(m.historian.keepSaving)
	go func() {
		m.loop()
		m.clock.read()
		close(m.looped)
		saving.Wait()
		m.historian.saveLast()
		close(m.saved)
		m.workers.Wait()
		close(m.ended)
	}()
}

func (m *Manager) stop(cause error) {
	m.cancel(cause)
	select {
	case <-m.ended:
	case <-time.After(stopPatience):
		m.log.Warn("stopped without waiting for a callback that has not returned")
	}
	select {
	case <-m.looped:
		<-m.saved // however slow the store, the next registration must find it
	default:
	}
}

func (m *Manager) hasLeft() bool { return m.session != nil && !m.session.Connected() }

// errEnded refuses a request that the end of the registration has overtaken.
func (m *Manager) errEnded() error {
	return fmt.Errorf("%w: %w", msg.ErrConflict, context.Cause(m.ctx))
}

// Shim returns what Registration.NewShim made.
func (m *Manager) Shim() Shim { return m.shim }

// Log returns a logger that names the resource manager.
func (m *Manager) Log() *zap.Logger { return m.log }

// Names returns the present edition of the engine's table. It is for looking up only.
func (m *Manager) Names() *resource.Names { return m.window.edition.Load().names }

// Push queues items, and takes over their inputs. It never waits for the loop.
func (m *Manager) Push(items ...Item) { m.inbox.push(items...) }

// Wake makes the loop ask again whether the shim is congested.
func (m *Manager) Wake() { signal(m.inbox.filled) }

// Report queues a need for the Listener. Needs arrive in the order of these calls.
func (m *Manager) Report(need Need) { m.outbox.addNeed(need) }

// CountRejectedAsk is for the Shim, which also rejects asks that the engine never sees.
func (m *Manager) CountRejectedAsk() { m.window.rejectedAsks.Add(1) }

// Doing shows health checks what the loop is in. Only the loop may call it.
func (m *Manager) Doing(what Activity) { m.window.heart.beat(what) }

// Timestamp returns the present in Unix nanoseconds. Only the loop may call it.
func (m *Manager) Timestamp() int64 { return m.clock.now.UnixNano() - int64(m.clock.skew) }

// Operate runs do as a barrier and returns its result. After any other error do has
// not run and never will.
func (m *Manager) Operate(ctx context.Context, do func(time.Time, *engine.Engine) error) error {
	return m.awaitBarrier(ctx, func() error {
		now := m.clock.read()
		m.followClock()
		return do(now, m.engine)
	})
}

// Settle returns once all that is queued is applied, has had one slice of decisions,
// and is answered.
func (m *Manager) Settle(ctx context.Context) error {
	return m.awaitBarrier(ctx, func() error {
		m.run()
		return nil
	})
}

func (m *Manager) pushBarrier(do func()) {
	m.Push(Item{Do: func() { m.lookups.afterHeld(do) }})
}

func (m *Manager) awaitBarrier(ctx context.Context, do func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Either the loop claims the request, or the caller does by giving up.
	var claimed atomic.Bool
	result := make(chan error, 1)
	m.pushBarrier(func() {
		if m.ctx.Err() == nil && claimed.CompareAndSwap(false, true) {
			result <- do()
			m.clock.read() // a write to the store takes a while
		}
	})
	var gaveUp error
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		gaveUp = ctx.Err()
	case <-m.ctx.Done():
		gaveUp = m.errEnded()
	}
	if claimed.CompareAndSwap(false, true) {
		return gaveUp
	}
	return <-result
}
