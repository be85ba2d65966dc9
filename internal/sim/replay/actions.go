package replay

import (
	"fmt"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// cluster is the nodes that the engine has.
type cluster struct {
	present  []bool // for each of the workload's nodes
	nodes    int
	capacity resource.Sum
}

// act carries out an action. A refusal is an outcome of the run, not a fault.
func (r *run) act(a workload.Action) {
	var err error
	switch suspend := a.Verb == workload.Suspend; {
	case a.Verb == workload.Reserve:
		err = r.engine.Reserve(r.clock(), r.partition, a.Reservation)
	case a.Verb == workload.Unreserve:
		err = r.engine.Unreserve(r.clock(), r.partition, a.ID, a.Resources)
	case !suspend && a.Verb != workload.Resume:
		err = r.changeNodes(a.Verb, a.Targets)
	case a.App == "":
		err = r.engine.Suspend(r.clock(), msg.Suspension{Partition: r.partition, Queue: a.Queue}, suspend)
	default:
		r.suspended[a.App] = suspend
		for _, app := range r.appsNamed[a.App] {
			if app.live {
				r.suspend(app, suspend)
			}
		}
	}
	if err != nil {
		r.refuse("the %s on line %d of the actions was refused: %v", a.Verb, a.Line, err)
	}
}

func (r *run) refuse(format string, args ...any) {
	r.outcome.Refusals = append(r.outcome.Refusals, fmt.Sprintf(format, args...))
}

func (r *run) suspend(app *application, suspend bool) {
	if err := r.engine.Suspend(r.clock(), msg.Suspension{Partition: r.partition, App: app.id}, suspend); err != nil {
		r.refuse("%s could not be suspended or resumed: %v", app.id, err)
	}
}

// changeNodes acts on those of the nodes that it can, and fails if there are none.
func (r *run) changeNodes(verb workload.Verb, targets []int) error {
	changed, adding := false, verb == workload.Add
	for _, i := range targets {
		if r.present[i] == adding {
			continue
		}
		changed = true
		switch n := r.Nodes[i]; verb {
		case workload.Add:
			r.present[i], r.nodes = true, r.nodes+1
			r.capacity.Add(n.Capacity)
			r.apply(&msg.AddNode{Partition: r.partition, ID: n.ID, Capacity: n.Capacity, Attributes: n.Labels})
		case workload.Remove:
			r.present[i], r.nodes = false, r.nodes-1
			r.capacity.Sub(n.Capacity)
			r.apply(&msg.RemoveNode{Partition: r.partition, ID: n.ID})
		default:
			r.apply(&msg.DrainNode{Partition: r.partition, ID: n.ID, Drained: verb == workload.Drain})
		}
	}
	r.outcome.Sizes = append(r.outcome.Sizes, ClusterSize{r.now, r.nodes, r.capacity.Vector()})
	switch {
	case changed || len(targets) == 0:
		return nil
	case adding:
		return fmt.Errorf("node %q is there already; give a count to add more like it", r.Nodes[targets[0]].ID)
	}
	return fmt.Errorf("node %q has been removed", r.Nodes[targets[0]].ID)
}
