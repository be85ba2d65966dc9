package core

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

const labQueues = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: web
          - name: lab
            queues:
              - name: train
              - name: eval
`

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startCore(t *testing.T, options Options) *Core {
	t.Helper()
	c, err := Start(options)
	noError(t, err)
	t.Cleanup(c.Stop)
	return c
}

// embedded is a shim in process. It notes what is placed and what is rejected.
type embedded struct {
	api.ResourceManagerCallback
	t    *testing.T
	core *Core
	id   string

	mu      sync.Mutex
	answers []string
}

func embed(t *testing.T, c *Core, id, queues string) *embedded {
	t.Helper()
	e := &embedded{t: t, core: c, id: id}
	_, err := c.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: id, Config: queues}, e)
	noError(t, err)
	return e
}

func (e *embedded) note(answer string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answers = append(e.answers, answer)
}

func (e *embedded) UpdateAllocation(r *si.AllocationResponse) error {
	for _, a := range r.New {
		e.note(a.AllocationKey)
	}
	return nil
}

func (e *embedded) UpdateApplication(r *si.ApplicationResponse) error {
	for _, a := range r.Rejected {
		e.note("rejected " + a.ApplicationID)
	}
	return nil
}

func (*embedded) UpdateNode(*si.NodeResponse) error                                        { return nil }
func (*embedded) Predicates(*si.PredicatesArgs) error                                      { return nil }
func (*embedded) SendEvent([]*si.EventRecord)                                              {}
func (*embedded) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}

func wireCores(n int64) *si.Resource {
	return &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: n * 1000}}}
}

func nodeRequest(rmID, id string, cores int64) *si.NodeRequest {
	return &si.NodeRequest{RmID: rmID, Nodes: []*si.NodeInfo{{NodeID: id, Action: si.NodeInfo_CREATE, SchedulableResource: wireCores(cores)}}}
}

func appRequest(rmID, id, queue string) *si.ApplicationRequest {
	return &si.ApplicationRequest{RmID: rmID, New: []*si.AddApplicationRequest{
		{ApplicationID: id, QueueName: queue, Ugi: &si.UserGroupInformation{User: "ann"}},
	}}
}

func (e *embedded) node(id string, cores int64) {
	noError(e.t, e.core.UpdateNode(nodeRequest(e.id, id, cores)))
}

// job submits an application with one ask, both under the same name.
func (e *embedded) job(name, queue string, cores int64) {
	noError(e.t, e.core.UpdateApplication(appRequest(e.id, name, queue)))
	noError(e.t, e.core.UpdateAllocation(&si.AllocationRequest{RmID: e.id, Allocations: []*si.Allocation{
		{AllocationKey: name, ApplicationID: name, ResourcePerAlloc: wireCores(cores)},
	}}))
}

// expect compares the answers since its last call, once the core is at rest. It
// needs a synctest bubble.
func (e *embedded) expect(want ...string) {
	e.t.Helper()
	synctest.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	if slices.Sort(e.answers); !slices.Equal(e.answers, want) {
		e.t.Fatalf("%s got %q, want %q", e.id, e.answers, want)
	}
	e.answers = nil
}
