// Package web serves a core over HTTP: YuniKorn's REST API under /ws/v1 and
// /debug, Allot's own routes under /allot/v1, and the dashboard.
//
// Nothing here runs on a scheduling loop. Lists are encoded while they are read,
// so a slow client holds one slice's copies, and each route serves only a few
// clients at once.
package web

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/serve/metrics"
	"github.com/allot-scheduler/allot/internal/serve/openapi"
	"github.com/allot-scheduler/allot/internal/view"
)

// Options wire a Server to its core.
type Options struct {
	Backend inspect.Backend
	Events  *events.Ring
	Logger  *zap.Logger
	// Dashboard gets every path that is not part of an API.
	Dashboard http.Handler
	// Operator is asked whether state is durable. Its other methods are not used without a Token.
	Operator view.Operator
	Token    string
	// Forget drops a resource manager that has left. It is not used without a Token.
	Forget func(rm string) error
	// ConfigError reports a queue file that never reached a resource manager.
	ConfigError func() error
	Profiling   bool
	// Metrics, unless nil, are served beside the core's own.
	Metrics prometheus.Gatherer
}

// Server is the http.Handler of one core.
type Server struct {
	router    router
	directory directory
	monitor   *metrics.Monitor
	close     context.CancelFunc
}

// yuniKornAPI reads the state for the routes under /ws/v1, in YuniKorn's formats.
type yuniKornAPI struct {
	directory directory
	monitor   *metrics.Monitor
	started   time.Time
}

// allotAPI reads the state for the routes under /allot/v1.
type allotAPI struct {
	directory directory
	monitor   *metrics.Monitor
	events    *events.Ring
	operator  *operatorAPI
}

// New returns a server that samples the core until it is closed.
func New(options Options) *Server {
	dir, monitor := directory{options.Backend}, metrics.Start(options.Backend, options.ConfigError)
	s := &Server{router: router{dashboard: options.Dashboard}, directory: dir, monitor: monitor}
	s.router.open, s.close = context.WithCancel(context.Background())

	api := &yuniKornAPI{directory: dir, monitor: monitor, started: time.Now()}
	feed := &eventFeed{ring: options.Events, instance: uuid.NewString()}
	files := &fileChecks{directory: dir, checking: make(turn, 1), planning: make(turn, 1)}
	s.addYuniKornRoutes(api, feed, files, monitor.Handler(options.Metrics))
	s.addDebugRoutes(&stateDump{directory: dir, api: api, streams: &feed.streams, log: options.Logger}, options.Profiling)
	operator := &operatorAPI{directory: dir, operator: options.Operator, forget: options.Forget, token: options.Token, log: options.Logger}
	accounting := &accountingAPI{directory: dir, operator: options.Operator}
	s.addAllotRoutes(&allotAPI{directory: dir, monitor: monitor, events: options.Events, operator: operator}, accounting, files)
	s.addOperatorRoutes(operator)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.router.ServeHTTP(w, r) }

// Close ends sampling, event streams and the reads under way.
func (s *Server) Close() {
	s.close()
	s.monitor.Stop()
}

func (s *Server) addYuniKornRoutes(api *yuniKornAPI, feed *eventFeed, files *fileChecks, scrape http.Handler) {
	const prefix, partition = "/ws/v1", "/partition/{partition}"
	get := func(path string, handle handler) {
		s.router.add(http.MethodGet, prefix+path, anyOrigin(s.directory.bounded(handle)))
	}
	get("/clusters", api.getClusters)
	get("/config", api.getConfig)
	get("/partitions", api.getPartitions)
	get(partition+"/placementrules", api.getRules)
	get(partition+"/queues", api.getQueueTree)
	get(partition+"/queue/{queue}", api.getQueue)
	get(partition+"/queue/{queue}/applications", api.getQueueApps)
	get(partition+"/queue/{queue}/applications/{state}", api.getQueueApps)
	get(partition+"/queue/{queue}/application/{id}", api.getApp)
	get(partition+"/application/{id}", api.getApp)
	get(partition+"/applications/{state}", api.getPartitionApps)
	get(partition+"/nodes", api.getNodes)
	get(partition+"/node/{id}", api.getNode)
	get(partition+"/usage/users", api.getAccounts(users))
	get(partition+"/usage/user/{name}", api.getAccount(users))
	get(partition+"/usage/groups", api.getAccounts(groups))
	get(partition+"/usage/group/{name}", api.getAccount(groups))
	get("/history/apps", func(c *call) error { return c.reply(api.appHistory()) })
	get("/history/containers", func(c *call) error { return c.reply(api.containerHistory()) })
	get("/events/batch", feed.getEventBatch)
	s.router.add(http.MethodGet, prefix+"/events/stream", anyOrigin(feed.getEventStream)) // has limits of its own
	get("/scheduler/healthcheck", func(c *call) error { return c.reply(s.monitor.Health()) })
	get("/scheduler/node-utilizations", api.getUtilizations)
	get("/scheduler/node-utilization", api.getDominantUtilization)
	s.router.add(http.MethodPost, prefix+"/validate-conf", anyOrigin(s.directory.bounded(files.postValidate)))
	s.router.add(http.MethodGet, prefix+"/metrics", s.directory.bounded(delegate(scrape)))
	for _, name := range []string{"/stack", "/fullstatedump"} {
		s.router.add(http.MethodGet, prefix+name, func(c *call) error {
			redirect(c.w, c.r, "/debug"+name)
			return nil
		})
	}
}

func (s *Server) addDebugRoutes(dump *stateDump, profiling bool) {
	s.router.add(http.MethodGet, "/debug/stack", anyOrigin(s.directory.bounded(getStack)))
	s.router.add(http.MethodGet, "/debug/fullstatedump", anyOrigin(s.directory.bounded(dump.getStateDump)))
	if profiling {
		s.router.profiles.handle = s.directory.bounded(delegate(http.HandlerFunc(serveProfile)))
	}
}

func (s *Server) addAllotRoutes(api *allotAPI, accounting *accountingAPI, files *fileChecks) {
	get := func(path string, handle handler) { s.router.add(http.MethodGet, path, s.directory.bounded(handle)) }
	get(view.StatusPath, api.getStatus)
	get(view.OverviewPath, api.getOverview)
	get(view.QueuesPath, api.listQueues)
	get(view.TreePath, api.getTree)
	get(view.UsagePath, api.listUsage)
	get(view.UsersPath, api.listAccounts)
	get(view.ApplicationsPath, api.listApps)
	get(view.ApplicationPath, api.getApp)
	get(view.NodesPath, api.listNodes)
	get(view.NodePath, api.getNode)
	get(view.NodeGroupsPath, api.listNodeGroups)
	get(view.AllocationsPath, api.listAllocations)
	get(view.BookingsPath, api.listBookings)
	get(view.WhyPath, api.getWhy)
	get(view.ReservationsPath, api.listReservations)
	get(view.SuspensionsPath, api.listSuspensions)
	get(view.HistoryPath, accounting.getHistory)
	get(view.SharesPath, accounting.listShares)
	get(view.BudgetsPath, accounting.listBudgets)
	get(openapi.Path, getOpenAPI)
	s.router.add(http.MethodGet, view.ProbePath, api.getProbe)
	s.router.add(http.MethodPost, view.PlanPath, s.directory.bounded(files.postPlan))
}

func (s *Server) addOperatorRoutes(api *operatorAPI) {
	s.router.add(http.MethodPost, view.ReservePath, change(api, api.reserve))
	s.router.add(http.MethodPost, view.UnreservePath, change(api, api.unreserve))
	s.router.add(http.MethodPost, view.SuspendPath, change(api, api.suspend(true)))
	s.router.add(http.MethodPost, view.ResumePath, change(api, api.suspend(false)))
	s.router.add(http.MethodPost, view.ForgetPath, api.postForget)
}

func getOpenAPI(c *call) error {
	document, err := openapi.JSON()
	if err != nil {
		return err
	}
	return c.reply(document)
}

// anyOrigin lets any page read the reply, as YuniKorn's routes do.
func anyOrigin(handle handler) handler {
	return func(c *call) error {
		methods := "GET, OPTIONS"
		if c.r.Method == http.MethodPost {
			methods = "OPTIONS, POST"
		}
		header := c.w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Access-Control-Allow-Methods", methods)
		header.Set("Access-Control-Allow-Headers", "X-Requested-With,Content-Type,Accept,Origin")
		return handle(c)
	}
}

func delegate(to http.Handler) handler {
	return func(c *call) error {
		to.ServeHTTP(c.w, c.r)
		return nil
	}
}
