// Package rmproxy implements the scheduler interface. It gives each resource
// manager an inbox, a loop and a scheduler of its own, and is the only part of the
// engine that sees the interface's messages. Programs that embed Allot use package core.
package rmproxy

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/store"
)

// Options configure a Proxy.
type Options struct {
	Logger *zap.Logger
	// Paused holds back all placements until StartScheduling.
	Paused bool
	Seed   uint64
	// Store keeps run-time reservations and suspensions; nil keeps them in memory.
	Store *store.Store
}

// Proxy is safe for concurrent use.
type Proxy struct {
	options Options
	ring    *events.Ring

	// managers is replaced whole, under registry, so that updates read it without a lock.
	managers      atomic.Pointer[map[string]*manager]
	registry      sync.Mutex
	registrations atomic.Uint64
	stopped       bool
}

var _ api.SchedulerAPI = (*Proxy)(nil)

var (
	errStopped   = errors.New("the scheduler has stopped")
	errNoRequest = errors.New("the request is nil")
)

// New returns a proxy with no resource manager, and so no goroutine.
func New(options Options) *Proxy {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	if options.Store == nil {
		options.Store = store.InMemory()
	}
	p := &Proxy{options: options, ring: events.NewRing()}
	p.managers.Store(&map[string]*manager{})
	return p
}

// RegisterResourceManager starts a resource manager afresh. If its ID is registered
// already, all of that state is dropped, unless the new configuration is refused.
func (p *Proxy) RegisterResourceManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	switch {
	case request == nil:
		return nil, errNoRequest
	case request.RmID == "":
		return nil, errors.New("the registration has no rmID")
	case callback == nil:
		return nil, errors.New("the registration has no callback")
	}
	file, err := config.Parse(request.Config)
	if err != nil {
		return nil, err
	}
	m := p.newManager(request, callback)
	m.applySettings(request.ExtraConfig)
	if err := m.configure(request.Config, file); err != nil {
		return nil, err
	}
	m.showConfig(nil)
	replaced, err := p.install(m)
	if err != nil {
		return nil, err
	}
	if replaced != nil {
		replaced.stop()
	}
	m.restore(p.options.Store)
	m.start()
	m.log.Info("resource manager registered", zap.Bool("again", replaced != nil))
	return &si.RegisterResourceManagerResponse{}, nil
}

func (p *Proxy) install(m *manager) (replaced *manager, err error) {
	p.registry.Lock()
	defer p.registry.Unlock()
	if p.stopped {
		return nil, errStopped
	}
	if p.options.Paused {
		m.inbox.push(m.awaitStart(true))
	}
	managers := maps.Clone(*p.managers.Load())
	replaced, managers[m.id] = managers[m.id], m
	p.managers.Store(&managers)
	return replaced, nil
}

func (p *Proxy) manager(id string) (*manager, error) {
	if m := (*p.managers.Load())[id]; m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("resource manager %q is not registered", id)
}

// UpdateAllocation queues asks, running work and releases. Like the other two
// updates it never waits for the loop and makes no callback.
func (p *Proxy) UpdateAllocation(request *si.AllocationRequest) error {
	if request == nil {
		return errNoRequest
	}
	m, err := p.manager(request.RmID)
	if err != nil {
		return err
	}
	var store [4]item
	items := store[:0]
	for _, allocation := range request.Allocations {
		items = append(items, m.askItem(allocation))
	}
	for _, release := range request.GetReleases().GetAllocationsToRelease() {
		if release != nil {
			items = append(items, item{input: releaseInput(release)})
		}
	}
	m.inbox.push(items...)
	return nil
}

// UpdateApplication queues additions, and then removals.
func (p *Proxy) UpdateApplication(request *si.ApplicationRequest) error {
	if request == nil {
		return errNoRequest
	}
	m, err := p.manager(request.RmID)
	if err != nil {
		return err
	}
	items := make([]item, 0, len(request.New)+len(request.Remove))
	for _, app := range request.New {
		items = append(items, item{input: m.appInput(app)})
	}
	for _, app := range request.Remove {
		items = append(items, item{input: &msg.RemoveApp{Partition: bareName(app.GetPartitionName()), ID: app.GetApplicationID()}})
	}
	m.inbox.push(items...)
	return nil
}

// UpdateNode queues changes to nodes.
func (p *Proxy) UpdateNode(request *si.NodeRequest) error {
	if request == nil {
		return errNoRequest
	}
	m, err := p.manager(request.RmID)
	if err != nil {
		return err
	}
	items := make([]item, len(request.Nodes))
	for i, node := range request.Nodes {
		items[i] = m.nodeItem(node)
	}
	m.inbox.push(items...)
	return nil
}

// UpdateConfiguration applies a queue file after all that is queued, whole or not
// at all. The extra settings are replaced either way.
func (p *Proxy) UpdateConfiguration(request *si.UpdateConfigurationRequest) error {
	if request == nil {
		return errNoRequest
	}
	m, err := p.manager(request.RmID)
	if err != nil {
		return err
	}
	file, refusal := config.Parse(request.Config)
	extra := maps.Clone(request.ExtraConfig)
	if err := m.inTurn(func() {
		m.applySettings(extra)
		if refusal == nil {
			refusal = m.configure(request.Config, file)
		}
		m.showConfig(refusal)
	}); err != nil {
		return err
	}
	if refusal != nil {
		m.log.Error("configuration refused; the old one stays", zap.Error(refusal))
	}
	return refusal
}

// StartScheduling ends the pause, after all that is queued.
func (p *Proxy) StartScheduling() {
	p.registry.Lock()
	defer p.registry.Unlock()
	p.options.Paused = false
	for _, m := range *p.managers.Load() {
		m.inbox.push(m.awaitStart(false))
	}
}

// Stop ends every loop. It may be called more than once.
func (p *Proxy) Stop() {
	p.registry.Lock()
	p.stopped = true
	managers := *p.managers.Swap(&map[string]*manager{})
	p.registry.Unlock()
	for _, m := range managers {
		m.stop()
	}
}
