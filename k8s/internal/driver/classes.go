package driver

import (
	"maps"
	"math/bits"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/k8s/internal/plugins"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

const (
	// choices is how many nodes are scored: as many as kube-scheduler scores out of 5,000.
	choices = 500
	// maxIdleClasses bounds the classes that are kept without a waiting pod.
	maxIdleClasses = 256
)

// class is the waiting tasks to which every node gives the same answer.
type class struct {
	msg.Class
	key       classKey
	rules     *rules
	sample    *workload.Pod
	neighbors plugins.Neighbors
	members   int
}

type classKey struct {
	nodeRules string
	signature plugins.Signature
	// alone is set for a task that shuns a node.
	alone   types.UID
	choices int
}

// rules remembers the answers of NodeRules, which many classes may share.
type rules struct {
	*plugins.NodeRules
	bySlot []verdict
}

type verdict struct {
	edition   uint32
	exclusion plugins.Exclusion
}

type classes struct {
	d     *Driver
	byKey map[classKey]*class
	rules map[string]*rules
	idle  int
	// refused has, by cause, the classes that the engine will not try again until told to.
	refused [plugins.Causes]map[*class]struct{}
}

func newClasses(d *Driver) classes {
	s := classes{d: d, byKey: map[classKey]*class{}, rules: map[string]*rules{}}
	for cause := range s.refused {
		s.refused[cause] = map[*class]struct{}{}
	}
	return s
}

func (s *classes) join(t *task) *class {
	pod := t.pod
	key := classKey{nodeRules: pod.NodeRules, signature: s.d.Judge.Signature(pod)}
	if pod.Prefers {
		key.choices = choices
	} else if tainted := s.d.nodes.softTainted; tainted > 0 {
		key.choices = min(choices, 1<<bits.Len(uint(tainted))) // enough to have one that is not
	}
	if t.wait != nil && t.wait.shunned != nil {
		key.alone = pod.UID
	}
	c := s.byKey[key]
	if c == nil {
		c = s.add(key, pod)
	} else if c.members == 0 {
		s.idle--
	}
	c.members++
	t.class, t.epoch = c, s.d.Judge.Epoch()
	return c
}

func (s *classes) add(key classKey, pod *workload.Pod) *class {
	if s.idle > maxIdleClasses+len(s.byKey)/2 {
		s.dropIdle()
	}
	if s.rules[key.nodeRules] == nil {
		s.rules[key.nodeRules] = &rules{NodeRules: plugins.NewNodeRules(pod.Spec)}
	}
	c := &class{key: key, rules: s.rules[key.nodeRules], sample: pod, neighbors: plugins.NeighborsOf(pod)}
	c.Excludes = func(name string) string { return s.excludes(c.rules, s.d.nodes.byName[name]) }
	if c.OnePerNode, c.Choices = c.neighbors.OnePerNode, key.choices; c.Choices > 0 {
		c.Choose = s.choose
	}
	s.byKey[key] = c
	return c
}

func (s *classes) dropIdle() {
	clear(s.rules)
	for key, c := range s.byKey {
		if c.members == 0 {
			delete(s.byKey, key)
		} else {
			s.rules[key.nodeRules] = c.rules
		}
	}
	s.idle = 0
}

func (s *classes) leave(t *task) {
	c := t.class
	if c == nil {
		return
	}
	t.class = nil
	if c.members--; c.members == 0 {
		s.idle++
		// The engine may remember its refusals for the next member, and no one would lift them.
		for cause := range s.refused {
			if _, refused := s.refused[cause][c]; refused {
				s.recheck(c, "")
			}
		}
	}
}

func (s *classes) excludes(r *rules, n *node) string {
	if n == nil || n.object == nil {
		return "node(s) are gone"
	}
	if n.slot >= len(r.bySlot) {
		r.bySlot = append(r.bySlot, make([]verdict, s.d.nodes.slots-len(r.bySlot))...)
	}
	v := &r.bySlot[n.slot]
	if v.edition != n.edition {
		*v = verdict{n.edition, r.Excludes(n.object)}
	}
	return v.exclusion.String()
}

func (s *classes) choose(key string, names []string) int {
	t := s.d.tasks.byUID[types.UID(key)]
	switch {
	case t == nil || t.class == nil:
		return 0
	case t.pod.Prefers:
		return s.d.Judge.Choose(t.pod, names)
	}
	return max(0, slices.IndexFunc(names, func(name string) bool { return !t.class.rules.Shuns(s.d.nodes.byName[name].object) }))
}

// recheck has the engine try a class again on a node or, if that is empty, on all.
func (s *classes) recheck(c *class, node string) {
	for cause := 0; node == "" && cause < len(s.refused); cause++ {
		delete(s.refused[cause], c)
	}
	s.d.later(func() { s.d.apply(&msg.Recheck{Class: &c.Class, Node: node}) })
}

func (s *classes) recheckAll(cause plugins.Cause) {
	for c := range s.refused[cause] {
		s.recheck(c, "")
	}
}

// nodeChanged wakes the classes for which a change of one node can change the answer of others.
// Labels make the domains of affinity and spreading, and spreading may leave out tainted nodes.
// old is nil for a new node, and now for one that is gone.
func (s *classes) nodeChanged(old, now *v1.Node) {
	switch {
	case old == nil || now == nil || !maps.Equal(old.Labels, now.Labels):
		s.recheckAll(plugins.ByNeighbors)
	case !equality.Semantic.DeepEqual(old.Spec.Taints, now.Spec.Taints):
		for c := range s.refused[plugins.ByNeighbors] {
			if c.sample.Spreads {
				s.recheck(c, "")
			}
		}
	}
}

// podCame wakes the classes that need such a pod near them, or spread against it.
func (s *classes) podCame(pod *workload.Pod) {
	for c := range s.refused[plugins.ByNeighbors] {
		if (c.sample.Spreads || len(c.sample.Affinity()) > 0) && c.neighbors.Selects(pod) {
			s.recheck(c, "")
		}
	}
}

// podLeft wakes the classes that the pod may have been in the way of.
func (s *classes) podLeft(pod *workload.Pod, node string) {
	for c := range s.refused[plugins.ByNeighbors] {
		selected := c.neighbors.Selects(pod)
		if repelled, widely := c.neighbors.RepelledBy(pod); widely || selected && !c.neighbors.PerNode {
			s.recheck(c, "")
		} else if repelled || selected {
			s.recheck(c, node)
		}
	}
	if pod.HostPorts {
		for c := range s.refused[plugins.ByPorts] {
			s.recheck(c, node)
		}
	}
	if pod.HasClaims() {
		for c := range s.refused[plugins.ByClaims] {
			if c.sample.Namespace == pod.Namespace { // it may be waiting for the same claim
				s.recheck(c, "")
			} else {
				s.recheck(c, node)
			}
		}
	}
}
