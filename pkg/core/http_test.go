package core_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/pkg/core"
)

// nodeShim is enough for a core that gets nodes and no work.
type nodeShim struct{ api.ResourceManagerCallback }

func (nodeShim) UpdateNode(*si.NodeResponse) error { return nil }
func (nodeShim) SendEvent([]*si.EventRecord)       {}

type exchange struct {
	path, token, body string // a body makes it a POST
	status            int
	reply             string
}

func converse(t *testing.T, options core.Options, exchanges []exchange) {
	options.HTTPAddr, options.Config = "127.0.0.1:0", "partitions: [{queues: [{name: prod}]}]"
	c, err := core.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop()
	if _, err := c.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "rm"}, nodeShim{}); err != nil {
		t.Fatal(err)
	}
	capacity := &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: 4000}}}
	if err := c.UpdateNode(&si.NodeRequest{RmID: "rm", Nodes: []*si.NodeInfo{{NodeID: "node-1", Action: si.NodeInfo_CREATE, SchedulableResource: capacity}}}); err != nil {
		t.Fatal(err)
	}
	for _, e := range exchanges {
		method := http.MethodGet
		if e.body != "" {
			method = http.MethodPost
		}
		request, err := http.NewRequest(method, "http://"+c.HTTPAddr()+"/allot/v1"+e.path, strings.NewReader(e.body))
		if err != nil {
			t.Fatal(err)
		}
		request.Close = true
		request.Header.Set("Authorization", "Bearer "+e.token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || response.StatusCode != e.status || !strings.Contains(string(reply), e.reply) {
			t.Errorf("%s %s: %d %s (%v), want %d with %s", e.path, e.body, response.StatusCode, reply, err, e.status, e.reply)
		}
	}
}

const suspendProd = `{"queue":"root.Prod"}`

func TestChangesOverHTTPNeedATokenAndAStateDirectory(t *testing.T) {
	converse(t, core.Options{StateDir: t.TempDir()}, []exchange{{"/suspend", "", suspendProd, 403, "without a token"}})
	converse(t, core.Options{Token: "key"}, []exchange{
		{"/suspend", "", suspendProd, 401, "bearer token"},
		{"/suspend", "other", suspendProd, 401, "bearer token"},
		{"/suspend", "key", suspendProd, 409, "no state directory"},
		{"/suspensions", "", "", 200, "[]"},
	})
}

func TestChangesOverHTTP(t *testing.T) {
	reserve := func(id, node, milli string) string {
		return `{"id":"` + id + `","node":"` + node + `","queue":"root.prod","resources":{"vcore":` + milli + `}}`
	}
	options := core.Options{Token: "key", StateDir: t.TempDir()}
	converse(t, options, []exchange{
		{"/reserve", "key", reserve("r", "node-1", "3000"), 204, ""},
		{"/reserve", "key", reserve("s", "node-1", "3000"), 409, "1 vcore is free"},
		{"/reserve", "key", reserve("s", "node1", "1"), 404, `did you mean \"node-1\"?`},
		{"/reserve", "key", reserve("s", "node-1", "-1"), 400, "negative"},
		{"/reserve", "key", reserve("s", "node-1", "1e99"), 400, "not the JSON object"},
		{"/unreserve", "key", `{"id":"r","resource":{"vcore":1000}}`, 400, "unknown field"},
		{"/unreserve", "key", `{"id":"r","resources":{}}`, 400, "resources is empty"},
		{"/unreserve", "key", `{"id":"r"} {}`, 400, "goes on"},
		{"/unreserve", "key", `{"id":"r","resources":{"vcore":1000}}`, 204, ""},
		{"/reservations", "", "", 200, `"idle":{"vcore":2000},"declared":false,"attached":true`},
		{"/plan", "", "partitions: [{queues: [{name: prod}], reservations: [{id: r, node: n, queue: root.prod, resources: {vcore: 1}}]}]", 400, "made at run time"},
		{"/unreserve", "key", `{"id":"x"}`, 404, `"message":"there is no reservation`},
		{"/suspend", "key", `{}`, 400, "either an application or a queue"},
		{"/suspend", "key", `{"queue":"root.prd"}`, 404, `did you mean \"root.prod\"?`},
		{"/suspend", "key", suspendProd, 204, ""},
		{"/queues", "", "", 200, `"suspended":true`},
	})
	converse(t, options, []exchange{
		{"/suspensions", "", "", 200, `[{"queue":"root.prod"}]`},
		{"/resume", "key", suspendProd, 204, ""},
		{"/unreserve", "key", `{"id":"r"}`, 204, ""},
		{"/suspensions", "", "", 200, "[]"},
		{"/reservations", "", "", 200, "[]"},
	})
}
