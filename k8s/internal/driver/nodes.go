package driver

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/k8s/internal/plugins"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// node is a node of the cluster, or one that is gone while pods still name it.
type node struct {
	name   string
	object *v1.Node // nil if it is gone
	tasks  []*task
	// slot is a small number that no other existing node has.
	slot int
	// edition is never the same for two objects, whether of one node or of two.
	edition uint32
}

type nodes struct {
	d         *Driver
	byName    map[string]*node
	slots     int
	freeSlots []int
	editions  uint32
	// softTainted counts the nodes that pods should avoid if they can.
	softTainted int
}

func (s *nodes) named(name string) *node {
	if s.byName[name] == nil {
		s.byName[name] = &node{name: name}
	}
	return s.byName[name]
}

func (s *nodes) set(object *v1.Node) {
	d, n := s.d, s.named(object.Name)
	capacity, attributes, isNew := workload.AmountsOf(object.Status.Allocatable), s.attributes(object), n.object == nil
	s.replace(n, object)
	if !isNew {
		d.manager.Apply(loop.Item{Input: &msg.ResizeNode{ID: n.name, Capacity: capacity.Vector, Attributes: attributes}, Names: capacity.Names})
		d.apply(&msg.Recheck{Node: n.name})
		return
	}
	if last := len(s.freeSlots) - 1; last >= 0 {
		n.slot, s.freeSlots = s.freeSlots[last], s.freeSlots[:last]
	} else {
		n.slot, s.slots = s.slots, s.slots+1
	}
	d.manager.Apply(loop.Item{Input: &msg.AddNode{ID: n.name, Capacity: capacity.Vector, Attributes: attributes}, Names: capacity.Names})
	for _, t := range n.tasks {
		d.tasks.touch(t)
	}
}

func (s *nodes) replace(n *node, object *v1.Node) {
	if plugins.HasSoftTaint(n.object) {
		s.softTainted--
	}
	if plugins.HasSoftTaint(object) {
		s.softTainted++
	}
	s.d.classes.nodeChanged(n.object, object)
	s.editions++
	n.object, n.edition = object, s.editions
	s.d.Judge.SetNode(n.name, object)
}

// attributes are the node's labels, which topology reads, and what YuniKorn's API shows.
func (s *nodes) attributes(object *v1.Node) map[string]string {
	attributes := make(map[string]string, len(object.Labels)+3)
	maps.Copy(attributes, object.Labels)
	attributes["si.io/hostname"], attributes["si.io/rackname"] = object.Name, "/rack-default"
	if kind := object.Labels[s.d.Settings.InstanceTypeLabel]; kind != "" {
		attributes["si/instance-type"] = kind
	}
	// A cordon is no drain to the engine, since a pod may tolerate it.
	if object.Spec.Unschedulable {
		attributes[inspect.CordonedAttribute] = "true"
	}
	return attributes
}

// remove has the engine release all that is on the node. Bound pods stay with it until they
// are deleted, and the others wait again.
func (s *nodes) remove(name string) {
	n := s.byName[name]
	if n == nil || n.object == nil {
		return
	}
	s.d.apply(&msg.RemoveNode{ID: name})
	s.replace(n, nil)
	s.freeSlots = append(s.freeSlots, n.slot)
	for _, t := range slices.Clone(n.tasks) {
		if t.pod.Node == "" {
			s.d.tasks.restart(t)
		}
		t.ask = nil // the engine does not name the foreign pods that it drops
	}
	s.dropIfUnused(n)
}

func (s *nodes) dropIfUnused(n *node) {
	if n.object == nil && len(n.tasks) == 0 {
		delete(s.byName, n.name)
	}
}

// enter puts a task on a node, as far as plugins are concerned.
func (s *nodes) enter(t *task, n *node) {
	t.node, t.nodeIndex = n, int32(len(n.tasks))
	n.tasks = append(n.tasks, t)
	s.d.Judge.Add(t.pod, n.name)
}

// leave undoes enter.
func (s *nodes) leave(t *task) {
	n, last := t.node, len(t.node.tasks)-1
	moved := n.tasks[last]
	n.tasks[t.nodeIndex], moved.nodeIndex = moved, t.nodeIndex
	n.tasks[last], n.tasks, t.node = nil, n.tasks[:last], nil
	s.d.Judge.Remove(t.pod, n.name)
}
