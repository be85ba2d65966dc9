package rmproxy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/inspect"
)

// Backend returns the read side of the proxy, and its events.
func (p *Proxy) Backend() (inspect.Backend, *events.Ring) {
	return func() []inspect.Manager {
		managers := *p.managers.Load()
		list := make([]inspect.Manager, 0, len(managers))
		for _, id := range slices.Sorted(maps.Keys(managers)) {
			list = append(list, managers[id].describe())
		}
		return list
	}, p.ring
}

// window is what a loop shows to other goroutines without being asked.
type window struct {
	source       inspect.Source
	registration uint64

	configured   atomic.Pointer[configured]
	changes      atomic.Uint64
	unapplied    atomic.Int64 // taken from the inbox and still waiting
	rejectedAsks atomic.Uint64
	heart        heart
}

type configured struct {
	file    *config.Config
	extra   map[string]string
	refused error
	count   uint64
}

func (m *manager) openWindow(registration uint64) {
	// A second is added so that no reading is zero.
	epoch := time.Now().Add(-time.Second)
	m.window.registration = registration
	m.window.source = m.scheduler.Inspect(m.read, func() time.Duration { return time.Since(epoch) })
	m.window.configured.Store(&configured{})
}

func (m *manager) showConfig(refused error) {
	m.window.configured.Store(&configured{m.file, m.extra, refused, m.window.configured.Load().count + 1})
}

func (m *manager) showProgress() {
	m.window.changes.Store(m.window.source.Changes())
	m.window.unapplied.Store(int64(len(m.batch) - m.taken))
	m.window.heart.beat(working)
}

func (m *manager) describe() inspect.Manager {
	w := &m.window
	c := w.configured.Load()
	busy, doing := w.heart.listen()
	described := inspect.Manager{
		Reader:    countingReader{w.source, w},
		ID:        m.id,
		Names:     m.names,
		BuildInfo: m.buildInfo,
		Config:    c.file,
		Extra:     c.extra,
		Pulse: inspect.Pulse{
			Registration: w.registration,
			Version:      w.changes.Load() + w.rejectedAsks.Load() + c.count<<48,
			Inbox:        m.inbox.len() + int(w.unapplied.Load()),
			Busy:         busy,
			Callback:     callbackNames[doing],
			Refused:      c.refused,
		},
	}
	if plugin, ok := m.callback.(api.StateDumpPlugin); ok {
		described.Dump = plugin.GetStateDump
	}
	return described
}

// countingReader adds the rejections, some of which never reach the scheduler.
type countingReader struct {
	inspect.Reader
	window *window
}

func (r countingReader) Counters(ctx context.Context) (inspect.Counters, error) {
	counters, err := r.Reader.Counters(ctx)
	counters.RejectedAsks = r.window.rejectedAsks.Load()
	return counters, err
}

// read implements inspect.Runner. Once the loop has taken a slice it needs no
// patience, since a slice makes no callback.
func (m *manager) read(ctx context.Context, slice func(time.Time)) error {
	done := make(chan struct{})
	patience := time.NewTimer(inspect.StuckAfter + time.Second)
	defer patience.Stop()
	select {
	case m.reads <- func() { slice(m.now); close(done) }:
		<-done
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-m.ctx.Done():
		return errStopped
	case <-patience.C:
		described := m.describe()
		if text := described.Stuck(); text != "" {
			return errors.New(text)
		}
		return errors.New("the scheduling loop is too busy to answer")
	}
}

// activity is what a loop is doing.
type activity uint8

const (
	asleep activity = iota
	working
	inUpdateNode
	inUpdateApplication
	inUpdateAllocation
	inPredicates
	inPreemptionPredicates
	activities
)

var callbackNames = [activities]string{
	inUpdateNode: "UpdateNode", inUpdateApplication: "UpdateApplication", inUpdateAllocation: "UpdateAllocation",
	inPredicates: "Predicates", inPreemptionPredicates: "PreemptionPredicates",
}

// heart lets listeners tell a stuck loop from a slow one. The loop only stores a
// word that differs from the last; it is the listeners who read the clock.
type heart struct {
	beats uint64 // belongs to the loop
	word  atomic.Uint64

	listening sync.Mutex
	heard     uint64
	heardAt   time.Time
}

func (h *heart) beat(doing activity) {
	h.beats++
	h.word.Store(h.beats<<8 | uint64(doing))
}

// listen returns for how long listeners have heard no new beat from a loop that is awake.
func (h *heart) listen() (silent time.Duration, doing activity) {
	h.listening.Lock()
	defer h.listening.Unlock()
	word := h.word.Load()
	if doing = activity(word); word != h.heard || doing == asleep {
		h.heard, h.heardAt = word, time.Now()
		return 0, doing
	}
	return time.Since(h.heardAt), doing
}
