package loop

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// window is how other goroutines see a loop. A few figures are kept up to date for
// them. For all else they send a function, which the loop calls between two steps.
type window struct {
	manager      *Manager
	registration uint64
	buildInfo    map[string]string
	dump         func() (string, error)
	reads        chan func()
	edition      atomic.Pointer[edition]

	settings     atomic.Pointer[shownSettings]
	changes      atomic.Uint64
	unapplied    atomic.Int64 // taken from the inbox and still waiting
	rejectedAsks atomic.Uint64
	skew         atomic.Int64 // as of the last read
	heart        heart
}

type shownSettings struct {
	file        *config.Config
	usesDefault bool
	extra       map[string]string
	refused     error
	count       uint64 // how often settings have been shown
}

func newWindow(m *Manager, registration uint64, buildInfo map[string]string, dump func() (string, error)) *window {
	w := &window{manager: m, registration: registration, buildInfo: buildInfo, dump: dump, reads: make(chan func())}
	w.settings.Store(&shownSettings{})
	return w
}

// stopwatch adds a second, so that no reading is zero.
func (w *window) stopwatch() time.Duration { return time.Since(w.manager.clock.start) + time.Second }

func (w *window) showProgress(unapplied int) {
	w.changes.Store(w.edition.Load().source.Changes())
	w.unapplied.Store(int64(unapplied))
	w.heart.beat(Working)
}

func (w *window) describe() inspect.Manager {
	m, settings, current := w.manager, w.settings.Load(), w.edition.Load()
	busy, doing := w.heart.listen()
	return inspect.Manager{
		Reader:    reader{current.source, inspect.LedgerOf(current.source), inspect.WorkOf(current.source), w},
		ID:        m.id,
		Names:     current.names,
		BuildInfo: w.buildInfo,
		Config:    settings.file,
		Extra:     settings.extra,
		Dump:      w.dump,
		Left:      m.hasLeft(),
		Pulse: inspect.Pulse{
			Registration: w.registration,
			Version:      w.changes.Load() + w.rejectedAsks.Load() + settings.count<<48,
			Inbox:        m.inbox.len() + int(w.unapplied.Load()),
			Busy:         busy,
			Callback:     callbackNames[doing],
			Refused:      settings.refused,
		},
	}
}

// read calls copyState on the loop, and waits for it. Once the loop has taken a function it needs no
// patience, since a read makes no callback.
func (w *window) read(ctx context.Context, copyState func(time.Time)) error {
	m, done := w.manager, make(chan struct{})
	patience := time.NewTimer(inspect.StuckAfter + time.Second)
	defer patience.Stop()
	select {
	case w.reads <- func() {
		w.skew.Store(int64(m.clock.skew))
		copyState(m.clock.now)
		close(done)
	}:
		<-done
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-m.ctx.Done():
		return context.Cause(m.ctx)
	case <-patience.C:
		described := w.describe()
		if text := described.Stuck(); text != "" {
			return errors.New(text)
		}
		return errors.New("the scheduling loop is too busy to answer")
	}
}

// reader adds to the engine's copies what only the loop knows.
type reader struct {
	inspect.Reader
	inspect.LedgerReader
	inspect.WorkReader
	window *window
}

// Counters adds the rejections, some of which never reach the engine.
func (r reader) Counters(ctx context.Context) (inspect.Counters, error) {
	counters, err := r.Reader.Counters(ctx)
	counters.RejectedAsks = r.window.rejectedAsks.Load()
	return counters, err
}

// Partitions gives their times by the wall clock. So do Apps and Nodes.
func (r reader) Partitions(ctx context.Context) ([]inspect.Partition, error) {
	partitions, err := r.Reader.Partitions(ctx)
	for i := range partitions {
		r.skew().toWall(&partitions[i].Created)
	}
	return partitions, err
}

func (r reader) Apps(ctx context.Context, partition string, query inspect.AppQuery, each func(*inspect.App) error) error {
	return r.Reader.Apps(ctx, partition, query, func(app *inspect.App) error {
		r.skew().appToWall(app)
		return each(app)
	})
}

func (r reader) Nodes(ctx context.Context, partition string, query inspect.NodeQuery, each func(*inspect.Node) error) error {
	return r.Reader.Nodes(ctx, partition, query, func(node *inspect.Node) error {
		r.skew().asksToWall(node.Asks)
		return each(node)
	})
}

// Plan makes room for the file's resource names, as applying it would. Its result has
// no IDs, so any edition will do, as long as it lasts from the start to the end.
func (r reader) Plan(ctx context.Context, file *config.Config) (plans []view.PartitionPlan, err error) {
	w := r.window
	for depth := resource.KeepHistory; ; depth++ {
		current := w.edition.Load()
		plans, err = current.source.Plan(ctx, file)
		if w.edition.Load() != current {
			return nil, errRenumbered
		}
		if !errors.Is(err, resource.ErrTooManyNames) || depth > resource.TrimHistory {
			return plans, err
		}
		if err := w.read(ctx, func(time.Time) { w.manager.naming.sweep(depth) }); err != nil {
			return nil, err
		}
	}
}

func (r reader) skew() skew { return skew(r.window.skew.Load()) }
