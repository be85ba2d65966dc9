package perf

import (
	"math"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// direct drives Allot's scheduler without the proxy, for workloads that need
// operations or counters that the scheduler interface lacks. It keeps its picture
// of the cluster in a mock shim of its own, and so makes the same checks.
type direct struct {
	*shim
	engine *scheduler.Scheduler
	names  *resource.Names
	batch  events.Batch
	ring   *events.Ring
	// ending is the key of the last pod that the workload has ended.
	ending string
	// A workload that changes one thing at a time counts its ends, and the time in the scheduler.
	ended int
	busy  time.Duration
}

// newDirect returns nil after a fault.
func (r *run) newDirect(root queue) *direct {
	d := &direct{shim: newShim(nil, 0), names: resource.NewNames(), ring: events.NewRing()}
	d.engine = scheduler.New(scheduler.Options{Names: d.names, Shim: d, Events: &d.batch})
	cfg, err := config.Parse(r.queueFile(root))
	if err == nil {
		err = d.engine.Configure(d.epoch, cfg)
	}
	if r.check(err); r.fault() != nil {
		return nil
	}
	return d
}

// verify passes d's faults on to the run, and checks the number of allocations.
func (r *run) verify(d *direct, want int) {
	r.check(d.fault())
	r.check(d.engine.Check())
	if got := d.count(placed); got != want {
		r.failf("the scheduler made %d allocations, want %d", got, want)
	}
}

func (d *direct) vector(size sizeID) resource.Vector {
	amounts := map[string]int64{}
	for _, a := range d.sizes[size] {
		amounts[a.name] = a.value
	}
	vector, err := d.names.Vector(amounts)
	d.check(err)
	return vector
}

func (d *direct) nodeInputs(count int, capacity quantities) []msg.Input {
	var inputs []msg.Input
	for _, id := range d.planNodes(count, capacity) {
		inputs = append(inputs, &msg.AddNode{ID: id.name(), Capacity: d.vector(d.nodes[id].capacity)})
	}
	return inputs
}

// appInputs returns a new application, followed by its asks.
func (d *direct) appInputs(queue string, asks int, size sizeID) []msg.Input {
	owner := d.planApp(queue, "nobody")
	return append([]msg.Input{&msg.AddApp{ID: d.apps[owner].name, Queue: queue, User: "nobody"}}, d.askInputs(owner, asks, size)...)
}

func (d *direct) askInputs(owner appID, asks int, size sizeID) (inputs []msg.Input) {
	for _, id := range d.planPods(owner, asks, size) {
		inputs = append(inputs, &msg.Ask{App: d.apps[owner].name, Key: id.key(), Size: d.vector(size)})
	}
	return inputs
}

func (d *direct) apply(inputs []msg.Input) {
	for _, input := range inputs {
		d.engine.Apply(d.epoch, input)
	}
}

// schedule makes every decision that can be made, and stores the events.
func (d *direct) schedule() {
	for more := true; more; {
		more = d.engine.Schedule(d.epoch, math.MaxInt)
	}
	d.storeEvents()
}

func (d *direct) storeEvents() {
	d.ring.Append(d.names, d.batch.Events)
	d.batch.Reset()
}

func timed(work func()) time.Duration {
	started := time.Now()
	work()
	return time.Since(started)
}

// The rest is direct's msg.Shim.

func (d *direct) Allocated(ask *msg.Ask, _ resource.Vector, node string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bindLocked(ask.Key, node, 0)
}

func (d *direct) NodeRejected(id, reason string) { d.failf("%s was rejected: %s", id, reason) }
func (d *direct) AppRejected(id, reason string)  { d.failf("%s was rejected: %s", id, reason) }
func (d *direct) AskRejected(_, key, reason string) {
	d.failf("ask %s was rejected: %s", key, reason)
}

func (d *direct) Released(ask *msg.Ask, _ msg.Termination, message string) {
	if ask.Key != d.ending {
		d.failf("%s was released: %s", ask.Key, message)
	}
}

func (*direct) PreemptionPredicate(_, _ string, _ []string, start int) (int, bool) {
	return start, true
}

func (*direct) Predicate(string, string, bool) error    { return nil }
func (*direct) NodeAccepted(string)                     {}
func (*direct) AppAccepted(string)                      {}
func (*direct) AppUpdated(string, msg.AppState, string) {}
func (*direct) NeedsNodes(string, string)               {}
