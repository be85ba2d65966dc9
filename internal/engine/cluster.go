package engine

import (
	"fmt"
	"strconv"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/reserve"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// cluster takes in the changes of nodes.
type cluster struct {
	books        *books.Books
	reservations *reserve.Table
	life         *lifecycle
	committer    *committer
}

func (c *cluster) add(in *msg.AddNode) {
	b := c.books
	switch {
	case in.ID == "":
		b.Env.Shim.NodeRejected(in.ID, "the node has no ID")
		return
	case b.Nodes.ByID[in.ID] != nil:
		b.Env.Shim.NodeRejected(in.ID, fmt.Sprintf("node %q is already registered", in.ID))
		return
	}
	n := b.Nodes.Add(in)
	c.reservations.NodeAdded(n.ID)
	b.Nodes.Open(n, !in.Drained)
	b.Env.Record(events.Event{Type: events.Node, Change: events.Add, Object: n.ID, Message: "Node added to the scheduler", Resource: n.Capacity})
	b.Env.Shim.NodeAccepted(n.ID)
}

func (c *cluster) resize(n *books.Node, capacity resource.Vector) {
	if !capacity.Equal(n.Capacity) {
		c.books.Nodes.Resize(n, capacity)
		c.books.Env.Record(events.Event{Type: events.Node, Change: events.Set, Detail: events.NodeCapacity, Object: n.ID, Resource: capacity})
	}
}

// recheck takes nil for any class, or for every node.
func (c *cluster) recheck(class *msg.Class, n *books.Node) {
	if class != nil {
		c.books.Scopes.Recheck(class, n)
	} else if n != nil {
		c.books.Nodes.Recheck(n)
	}
}

func (c *cluster) drain(n *books.Node, drained bool) {
	if n.Schedulable == drained {
		c.books.Nodes.Open(n, !drained)
		c.books.Env.Record(events.Event{Type: events.Node, Change: events.Set, Detail: events.NodeSchedulable, Object: n.ID,
			Message: "schedulable: " + strconv.FormatBool(!drained)})
	}
}

func (c *cluster) remove(n *books.Node) {
	const why = "the node was removed"
	b := c.books
	b.Nodes.Open(n, false)
	for len(n.Holds) > 0 {
		b.Backlog.Requeue(n.Holds[0].Ask)
	}
	onNode := n.WorkInOrder()
	// Swaps that need this node are undone first, so that none completes onto it.
	for _, a := range onNode {
		if a.State == books.Swapping {
			c.committer.undoSwap(a)
		} else if real := a.Extra().Partner; real != nil && real.Node == nil {
			c.committer.undoSwap(real)
		}
	}
	for _, a := range onNode {
		if a.Spec.Foreign {
			b.Nodes.RemoveForeign(a)
		} else if a.Node == n {
			b.Env.Shim.Released(a.Spec, msg.Stopped, why)
			c.committer.release(a, events.AllocNodeRemoved)
			c.life.noteRelease(a.App, !a.Spec.Placeholder)
		}
	}
	c.reservations.NodeLeaving(n.ID)
	b.Nodes.Remove(n)
	b.Env.Meter.RemovedNodes++
	b.Env.Record(events.Event{Type: events.Node, Change: events.Remove, Detail: events.NodeDecommission, Object: n.ID,
		Message: "Node removed from the scheduler"})
}
