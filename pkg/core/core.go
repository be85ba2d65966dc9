// Package core starts Allot inside another program, such as a resource manager's shim.
package core

import (
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/serve/loglevel"
	"github.com/allot-scheduler/allot/internal/serve/rpc"
	"github.com/allot-scheduler/allot/internal/serve/web"
	"github.com/allot-scheduler/allot/internal/store"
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
	// Config is the text of the queue file for shims that send none. Empty means one
	// open partition with a queue per namespace.
	Config string
	// StateDir keeps run-time reservations, suspensions and usage across restarts. Without it
	// they last as long as the Core, and the HTTP routes that make the first two refuse.
	StateDir string

	// HTTPAddr is the host:port of REST, metrics and the dashboard, and GRPCAddr that
	// of the scheduler interface. Port 0 picks a free one. An address beyond loopback
	// needs TLS, with Token or with tls.RequireAndVerifyClientCert.
	HTTPAddr, GRPCAddr string
	// TLS applies to both addresses.
	TLS *tls.Config
	// Token is the bearer token for gRPC and for the HTTP routes that change state,
	// which are off without one. Where it protects an address beyond loopback, the
	// routes that read need it too.
	Token string
	// PlainHTTP serves HTTP without TLS on any address. Anyone may then read, but only
	// a caller on loopback may change state.
	PlainHTTP bool
	// AllowedHosts names the proxies and pages that may use an HTTPAddr on loopback,
	// which refuses any other Host or Origin than this host's own. Commas
	// separate the names.
	AllowedHosts string
	// Insecure allows both addresses beyond loopback without any protection.
	Insecure bool
	// Profiling serves /debug/pprof.
	Profiling bool
	// Metrics, if set, are the program's own, and are served along with the core's. They
	// must leave out the Go runtime's and the process's, which the core has.
	Metrics prometheus.Gatherer
}

// Core is a running scheduler. It is safe for concurrent use, and two cores in one
// process share nothing.
type Core struct {
	holder

	options  Options
	log      *zap.Logger
	levels   *loglevel.Levels
	store    *store.Store
	proxy    *rmproxy.Proxy
	registry *loop.Registry

	http               *http.Server // nil without HTTPAddr
	web                *web.Server  // likewise
	grpc               *rpc.Server  // nil without GRPCAddr
	httpAddr, grpcAddr string
	serving            sync.WaitGroup
	stop               sync.Once
}

// holder gives the embedded field a name that is not exported.
type holder = loop.Holder

var _ api.SchedulerAPI = (*Core)(nil)

// Start returns a core that is ready for resource managers to register. It fails,
// and leaves nothing running, for a bad Config, a state directory that is damaged
// or in use, or an address that is taken or unprotected.
func Start(options Options) (*Core, error) {
	if strings.ContainsFunc(options.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token must be one word of printable ASCII, since it is sent in a header")
	}
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	c := &Core{options: options, store: store.InMemory()}
	c.log, c.levels = loglevel.Wrap(options.Logger)
	c.log = c.log.Named("core")
	var err error
	if options.StateDir != "" {
		if c.store, err = store.Open(options.StateDir); err != nil {
			return nil, err
		}
	}
	c.registry, err = loop.NewRegistry(loop.Options{
		Logger: c.log.Named("scheduler"), Paused: options.Paused, Seed: options.Seed, Store: c.store,
		Config: options.Config, ApplyExtra: c.setLogLevels,
	})
	if err != nil {
		return nil, errors.Join(err, c.store.Close())
	}
	c.holder, c.proxy = c.registry.Holder(), (*rmproxy.Proxy)(c.registry.Ref())
	if err = c.serveHTTP(); err == nil {
		err = c.serveGRPC()
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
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

// StartScheduling ends the pause that Options.Paused began, after all that is queued.
func (c *Core) StartScheduling() { c.proxy.StartScheduling() }

// Stop closes the listeners, ends all scheduling and releases the state directory.
// It may be called more than once.
func (c *Core) Stop() {
	c.stop.Do(func() {
		c.stopServing()
		c.proxy.Stop()
		if err := c.store.Close(); err != nil {
			c.log.Error("closing the state file", zap.Error(err))
		}
	})
}
