// Package testcluster starts a real core on loopback and plays its resource
// managers, for the tests of what operators see.
package testcluster

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/pkg/core"
)

// patience only ends a test that would otherwise hang.
const patience = time.Minute

// Start serves HTTP on a free port, unless the options name one, until the test ends.
func Start(t testing.TB, options core.Options) *core.Core {
	t.Helper()
	options.HTTPAddr = cmp.Or(options.HTTPAddr, "127.0.0.1:0")
	c, err := core.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Stop() })
	return c
}

// Eventually repeats check until it returns nil. Sockets and browsers cannot run on a virtual clock.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(patience); ; <-ticker.C {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// Manager is a resource manager that works in the partition "default".
type Manager struct {
	t         testing.TB
	scheduler api.SchedulerAPI
	id        string
}

// Register adds a resource manager with the given queue file.
func Register(t testing.TB, scheduler api.SchedulerAPI, id, queueFile string) Manager {
	t.Helper()
	m := Manager{t, scheduler, id}
	_, err := scheduler.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: id, PolicyGroup: "queues", Config: queueFile}, callback{})
	m.check(err)
	return m
}

func (m Manager) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// cores gives each core 1Gi of memory.
func cores(n int64) *si.Resource {
	return &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: n * 1000}, "memory": {Value: n << 30}}}
}

// AddNode adds a node with as many Gi of memory as cores.
func (m Manager) AddNode(id string, size int64) {
	node := &si.NodeInfo{NodeID: id, Action: si.NodeInfo_CREATE, SchedulableResource: cores(size)}
	m.check(m.scheduler.UpdateNode(&si.NodeRequest{RmID: m.id, Nodes: []*si.NodeInfo{node}}))
}

// Job is an application of a user in the group "lab". Its asks have the keys
// ID/0, ID/1 and so on, and as many Gi of memory as cores.
type Job struct {
	ID, Queue, User string
	Asks            int
	Cores           int64
}

// Submit adds the application and its asks.
func (m Manager) Submit(job Job) {
	m.check(m.scheduler.UpdateApplication(&si.ApplicationRequest{RmID: m.id, New: []*si.AddApplicationRequest{{
		ApplicationID: job.ID, PartitionName: "default", QueueName: job.Queue,
		Ugi: &si.UserGroupInformation{User: job.User, Groups: []string{"lab"}},
	}}}))
	asks := &si.AllocationRequest{RmID: m.id}
	for i := range job.Asks {
		asks.Allocations = append(asks.Allocations, &si.Allocation{
			AllocationKey: fmt.Sprintf("%s/%d", job.ID, i), ApplicationID: job.ID, PartitionName: "default", ResourcePerAlloc: cores(job.Cores),
		})
	}
	m.check(m.scheduler.UpdateAllocation(asks))
}

// Remove ends an application.
func (m Manager) Remove(id string) {
	m.check(m.scheduler.UpdateApplication(&si.ApplicationRequest{RmID: m.id, Remove: []*si.RemoveApplicationRequest{{ApplicationID: id, PartitionName: "default"}}}))
}

// Picky starts the ID of an application that every node refuses, with the ask's key as the message.
const Picky = "picky"

type callback struct{ core.NopCallback }

func (callback) Predicates(args *si.PredicatesArgs) error {
	if strings.HasPrefix(args.AllocationKey, Picky) {
		return errors.New(args.AllocationKey)
	}
	return nil
}

func (callback) PreemptionPredicates(*si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return &si.PreemptionPredicatesResponse{}
}
