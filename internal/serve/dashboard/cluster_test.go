package dashboard_test

import (
	"fmt"
	"testing"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/pkg/core"
)

const queueFile = `
partitions:
- name: default
  queues:
  - name: root
    submitacl: "*"
    queues:
    - name: research
      resources: {guaranteed: {vcore: 2}, max: {vcore: 4}}
      queues: [{name: notebooks}]
    - name: batch
      limits: [{limit: each, users: [bob], maxresources: {vcore: 2}}]
    - name: planning
      resources: {guaranteed: {vcore: 8}}
      budget: {period: month, hours: {vcore: 500}}
- name: spare
  queues: [{name: root, queues: [{name: idle}]}]
`

const (
	token = "secret"
	gpu   = "nvidia.com/gpu"
)

type amounts map[string]int64

func (a amounts) wire() *si.Resource {
	r := &si.Resource{Resources: map[string]*si.Quantity{}}
	for name, amount := range a {
		r.Resources[name] = &si.Quantity{Value: amount}
	}
	return r
}

// cluster is a core that operators can change, with the resource manager "rm".
type cluster struct {
	testcluster.Manager
	t    testing.TB
	core *core.Core
	url  string
}

func newCluster(t testing.TB, file string) cluster {
	c := testcluster.Start(t, core.Options{Token: token, StateDir: t.TempDir()})
	return cluster{testcluster.Register(t, c, "rm", file), t, c, "http://" + c.HTTPAddr() + "/"}
}

func (c cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c cluster) node(id string, capacity amounts, attributes map[string]string) {
	node := &si.NodeInfo{NodeID: id, Action: si.NodeInfo_CREATE, SchedulableResource: capacity.wire(), Attributes: attributes}
	c.must(c.core.UpdateNode(&si.NodeRequest{RmID: "rm", Nodes: []*si.NodeInfo{node}}))
}

// job submits an application whose asks declare an hour. With a task group they are placeholders.
func (c cluster) job(id, queue, user string, asks int, size amounts, taskGroup string) {
	c.Submit(testcluster.Job{ID: id, Queue: queue, User: user})
	request := &si.AllocationRequest{RmID: "rm"}
	for i := range asks {
		request.Allocations = append(request.Allocations, &si.Allocation{
			AllocationKey: fmt.Sprintf("%s/%d", id, i), ApplicationID: id, ResourcePerAlloc: size.wire(),
			AllocationTags: map[string]string{"allot-scheduler/runtime": "1h"}, TaskGroupName: taskGroup, Placeholder: taskGroup != "",
		})
	}
	c.must(c.core.UpdateAllocation(request))
}

func (c cluster) release(app string) {
	releases := []*si.AllocationRelease{{ApplicationID: app, TerminationType: si.TerminationType_STOPPED_BY_RM}}
	c.must(c.core.UpdateAllocation(&si.AllocationRequest{RmID: "rm", Releases: &si.AllocationReleasesRequest{AllocationsToRelease: releases}}))
}
