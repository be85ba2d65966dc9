package web_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/serve/web"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/pkg/rmproxy"
)

const testQueues = `
partitions:
  - name: default
    placementrules:
      - {name: provided, create: true, filter: {users: [eve]}}
      - {name: provided}
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: open
          - name: team
            resources: {max: {vcore: 4}}
            limits:
              - {users: [ann], maxresources: {vcore: 2}}
            queues:
              - name: a/b
`

// cluster is a real scheduler behind a server, on a virtual clock.
type cluster struct {
	*testing.T
	proxy  *rmproxy.Proxy
	server *web.Server
	shim   *shim
	rm     string
}

// shim confirms every release, and refuses the asks whose key starts with "picky".
type shim struct {
	proxy *rmproxy.Proxy
	rm    string
	// gate, if set, holds up predicates until it is closed.
	gate atomic.Pointer[chan struct{}]
}

func (s *shim) UpdateAllocation(response *si.AllocationResponse) error {
	var confirmed []*si.AllocationRelease
	for _, release := range response.Released {
		if release.TerminationType != si.TerminationType_STOPPED_BY_RM {
			confirmed = append(confirmed, release)
		}
	}
	return s.proxy.UpdateAllocation(&si.AllocationRequest{RmID: s.rm, Releases: &si.AllocationReleasesRequest{AllocationsToRelease: confirmed}})
}

func (s *shim) Predicates(args *si.PredicatesArgs) error {
	if gate := s.gate.Load(); gate != nil {
		<-*gate
	}
	if strings.HasPrefix(args.AllocationKey, "picky") {
		return errors.New("untolerated taint")
	}
	return nil
}

func (*shim) PreemptionPredicates(args *si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return &si.PreemptionPredicatesResponse{Success: true, Index: args.StartIndex}
}

func (*shim) GetStateDump() (string, error)                                            { return `{"cache":{"pods":3}}`, nil }
func (*shim) UpdateApplication(*si.ApplicationResponse) error                          { return nil }
func (*shim) UpdateNode(*si.NodeResponse) error                                        { return nil }
func (*shim) SendEvent([]*si.EventRecord)                                              {}
func (*shim) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}

// inMemory is the operator of a core with no state directory, which refuses all changes.
type inMemory struct{ view.Operator }

func (inMemory) Durable() bool { return false }

// serve starts the server that requests go to from now on.
func (c *cluster) serve(options web.Options) {
	options.Backend, options.Events = c.proxy.Backend()
	options.Logger, options.Operator, options.ConfigError = zap.NewNop(), inMemory{}, func() error { return nil }
	options.Dashboard = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "dashboard") })
	c.server = web.New(options)
	c.Cleanup(c.server.Close)
}

// withCluster registers "mycluster" with the queues, unless they are empty.
func withCluster(t *testing.T, queues string, test func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{T: t, proxy: rmproxy.New(rmproxy.Options{Store: store.InMemory()})}
		defer c.proxy.Stop()
		c.serve(web.Options{})
		if queues != "" {
			c.register("mycluster", queues)
		}
		test(c)
	})
}

// must also lets the loop come to rest.
func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
	synctest.Wait()
}

func (c *cluster) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (c *cluster) register(rm, queues string) {
	c.rm, c.shim = rm, &shim{proxy: c.proxy, rm: rm}
	_, err := c.proxy.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: rm, Config: queues, BuildInfo: map[string]string{"arch": "arm"}}, c.shim)
	c.must(err)
}

func (c *cluster) configure(queues string, extra map[string]string) error {
	defer synctest.Wait()
	return c.proxy.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: c.rm, Config: queues, ExtraConfig: extra})
}

func size(milli, gibibytes, pods int64) *si.Resource {
	return &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: milli}, "memory": {Value: gibibytes << 30}, "pods": {Value: pods}}}
}

// addNodes adds node-0 and so on, with four cores each.
func (c *cluster) addNodes(count int) {
	request := &si.NodeRequest{RmID: c.rm}
	for i := range count {
		id := fmt.Sprint("node-", i)
		request.Nodes = append(request.Nodes, &si.NodeInfo{
			NodeID: id, Action: si.NodeInfo_CREATE, SchedulableResource: size(4000, 16, 110), Attributes: map[string]string{"si.io/hostname": id},
		})
	}
	c.must(c.proxy.UpdateNode(request))
}

func (c *cluster) addApp(id, queue, user string, groups ...string) {
	c.must(c.proxy.UpdateApplication(&si.ApplicationRequest{RmID: c.rm, New: []*si.AddApplicationRequest{
		{ApplicationID: id, QueueName: queue, Ugi: &si.UserGroupInformation{User: user, Groups: groups}},
	}}))
	c.pass(time.Millisecond)
}

// ask sends app-0 and so on, of one core each unless edited.
func (c *cluster) ask(app string, count int, edits ...func(*si.Allocation)) {
	request := &si.AllocationRequest{RmID: c.rm}
	for i := range count {
		a := &si.Allocation{
			AllocationKey: fmt.Sprint(app, "-", i), ApplicationID: app, ResourcePerAlloc: size(1000, 1, 1), Originator: i == 0,
			AllocationTags:   map[string]string{"kubernetes.io/meta/podName": app},
			PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptSelf: true, AllowPreemptOther: true},
		}
		for _, edit := range edits {
			edit(a)
		}
		request.Allocations = append(request.Allocations, a)
	}
	c.must(c.proxy.UpdateAllocation(request))
}

func cores(milli int64) func(*si.Allocation) {
	return func(a *si.Allocation) { a.ResourcePerAlloc = size(milli, 1, 1) }
}

func (c *cluster) release(app, key string) {
	c.must(c.proxy.UpdateAllocation(&si.AllocationRequest{RmID: c.rm, Releases: &si.AllocationReleasesRequest{
		AllocationsToRelease: []*si.AllocationRelease{{ApplicationID: app, AllocationKey: key, TerminationType: si.TerminationType_STOPPED_BY_RM}},
	}}))
}

func (c *cluster) do(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	c.server.ServeHTTP(reply, request)
	return reply
}

func decode[T any](c *cluster, reply *httptest.ResponseRecorder) (body T) {
	c.Helper()
	if err := json.Unmarshal(reply.Body.Bytes(), &body); err != nil || reply.Code != http.StatusOK {
		c.Fatalf("status %d, %v: %s", reply.Code, err, reply.Body)
	}
	return body
}

func get[T any](c *cluster, path string) T {
	c.Helper()
	return decode[T](c, c.do(http.MethodGet, path, ""))
}

func (c *cluster) wantRefusal(reply *httptest.ResponseRecorder, status int, text string) {
	c.Helper()
	var body view.Error
	err := json.Unmarshal(reply.Body.Bytes(), &body)
	if err != nil || reply.Code != status || body.StatusCode != status || body.Description != body.Message || !strings.Contains(body.Message, text) {
		c.Errorf("got %d %s, want %d with %q", reply.Code, reply.Body, status, text)
	}
}

func (c *cluster) wantText(path string, parts ...string) {
	c.Helper()
	body := c.do(http.MethodGet, path, "").Body.String()
	for _, part := range parts {
		if !strings.Contains(body, part) {
			c.Errorf("%s lacks %s in\n%.1500s", path, part, body)
		}
	}
}
