// Package core starts Allot inside another program, such as a resource manager's shim.
package core

import (
	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/pkg/rmproxy"
)

// Options configure a Core. With all at zero it opens no port, writes no file and
// schedules at once.
type Options struct {
	// Logger receives the core's log; nil discards it.
	Logger *zap.Logger
	// Paused holds back all placements until StartScheduling, so that running work
	// can be replayed first.
	Paused bool
	// Seed drives the random policies.
	Seed uint64
}

// Core is a running scheduler. Two cores in one process share nothing.
type Core struct{ proxy *rmproxy.Proxy }

var _ api.SchedulerAPI = (*Core)(nil)

// Start returns a core that is ready for resource managers to register.
func Start(options Options) (*Core, error) {
	return &Core{proxy: rmproxy.New(rmproxy.Options{Logger: options.Logger, Paused: options.Paused, Seed: options.Seed})}, nil
}

// RegisterResourceManager starts a resource manager afresh, with its queue file.
func (c *Core) RegisterResourceManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	return c.proxy.RegisterResourceManager(request, callback)
}

// UpdateAllocation queues asks, running work and releases.
func (c *Core) UpdateAllocation(request *si.AllocationRequest) error {
	return c.proxy.UpdateAllocation(request)
}

// UpdateApplication queues the addition and removal of applications.
func (c *Core) UpdateApplication(request *si.ApplicationRequest) error {
	return c.proxy.UpdateApplication(request)
}

// UpdateNode queues changes to nodes.
func (c *Core) UpdateNode(request *si.NodeRequest) error { return c.proxy.UpdateNode(request) }

// UpdateConfiguration applies a queue file, whole or not at all.
func (c *Core) UpdateConfiguration(request *si.UpdateConfigurationRequest) error {
	return c.proxy.UpdateConfiguration(request)
}

// StartScheduling ends the pause that Options.Paused began, after all that is queued.
func (c *Core) StartScheduling() { c.proxy.StartScheduling() }

// Stop ends all scheduling. It may be called more than once.
func (c *Core) Stop() { c.proxy.Stop() }
