package rmproxy

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/groups"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// stopPatience bounds the wait for a callback that does not return.
const stopPatience = 5 * time.Second

// manager is one registration of a resource manager.
type manager struct {
	id        string
	buildInfo map[string]string
	log       *zap.Logger
	names     *resource.Names
	ring      *events.Ring
	callback  api.ResourceManagerCallback
	lastSize  atomic.Pointer[resource.Vector]
	notices   notices
	window    window

	inbox inbox
	// reads run on the loop between slices, ahead of the inbox.
	reads   chan func()
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	ended   chan struct{}

	// The rest belongs to the loop.
	scheduler *scheduler.Scheduler
	shim      *responder
	events    events.Batch
	settings  events.Settings
	extra     map[string]string
	text      string
	file      *config.Config
	now       time.Time
	batch     []item
	taken     int // items of batch that are done
	restUntil time.Time
	resolver  *groups.Resolver
	resolving map[appKey][]item
	pausing
}

func (p *Proxy) newManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) *manager {
	m := &manager{
		id:        request.RmID,
		buildInfo: maps.Clone(request.BuildInfo),
		log:       p.options.Logger.With(zap.String("rm", request.RmID)),
		names:     resource.NewNames(),
		ring:      p.ring,
		callback:  callback,
		notices:   newNotices(),
		inbox:     inbox{filled: make(chan struct{}, 1)},
		reads:     make(chan func()),
		ended:     make(chan struct{}),
		resolver:  groups.New(groups.Options{}),
		resolving: map[appKey][]item{},
	}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.shim = newResponder(m)
	m.throttled, _ = callback.(throttledCallback)
	m.scheduler = scheduler.New(scheduler.Options{
		Names: m.names, Shim: m.shim, Seed: p.options.Seed, Events: &m.events, Journal: journal{m, p.options.Store},
	})
	m.openWindow(p.registrations.Add(1))
	return m
}

func (m *manager) start() {
	m.workers.Go(m.sendEvents)
	m.workers.Go(m.sendNeeds)
	go func() {
		m.loop()
		m.workers.Wait()
		close(m.ended)
	}()
}

func (m *manager) stop() {
	m.cancel()
	select {
	case <-m.ended:
	case <-time.After(stopPatience):
		m.log.Warn("stopped without waiting for a callback that has not returned")
	}
}

// inTurn runs do on the loop, after all that is queued, and waits for it.
func (m *manager) inTurn(do func()) error {
	done := make(chan struct{})
	m.inbox.push(item{do: func() {
		defer close(done)
		do()
	}})
	select {
	case <-done:
		return nil
	case <-m.ctx.Done():
		return errStopped
	}
}

func (m *manager) applySettings(extra map[string]string) {
	m.extra = maps.Clone(extra)
	m.settings, _ = events.ParseSettings(extra)
	if m.shim.remote {
		return // the ring is shared, and a remote shim may not resize or close it for the others
	}
	if err := m.ring.Configure(extra); err != nil {
		m.log.Warn("bad event settings take their defaults", zap.Error(err))
	}
}

func (m *manager) configure(text string, file *config.Config) error {
	if m.file != nil && text == m.text {
		return nil
	}
	m.now = time.Now()
	if err := m.scheduler.Configure(m.now, file); err != nil {
		return err
	}
	m.text, m.file = text, file
	for _, warning := range file.Warnings {
		m.log.Warn("queue file", zap.Stringer("warning", warning))
	}
	m.log.Info("configuration applied", zap.String("checksum", file.Checksum))
	return nil
}
