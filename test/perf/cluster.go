package perf

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// This file is the shim's own picture of the cluster. Planning adds to the
// picture and tells the core nothing, so it can precede the measured part.

type (
	sizeID int32
	nodeID int32
	appID  int32
	podID  int32
)

// quantities are in the interface's units: vcore in thousandths, memory in bytes.
type quantities map[string]int64

const (
	cores     = 1000
	megabytes = 1000 * 1000
	gigabytes = 1000 * megabytes
)

func podOf(vcore, memory int64) quantities {
	return quantities{"vcore": vcore, "memory": memory, "pods": 1}
}

func standardNode() quantities {
	return quantities{"vcore": 16 * cores, "memory": 16 * gigabytes, "pods": 110}
}

type amount struct {
	name  string
	place int
	value int64
}

type node struct {
	capacity sizeID
	free     []int64
}

type app struct{ name, queue, user string }

type podState uint8

const (
	waiting podState = iota
	running
	ended
)

// pod holds no pointer, so a million of them cost the collector nothing.
type pod struct {
	sentAt, placedAt time.Duration
	app              appID
	size             sizeID
	node             nodeID
	state            podState
}

func (s *shim) planSize(q quantities) sizeID {
	var size []amount
	for _, name := range slices.Sorted(maps.Keys(q)) {
		if _, known := s.resources[name]; !known {
			s.resources[name] = len(s.resources)
		}
		size = append(size, amount{name, s.resources[name], q[name]})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sizes = append(s.sizes, size)
	return sizeID(len(s.sizes) - 1)
}

func (s *shim) planNodes(count int, q quantities) []nodeID {
	capacity := s.planSize(q)
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := make([]nodeID, count)
	for i := range ids {
		n := node{capacity: capacity, free: make([]int64, len(s.resources))}
		for _, a := range s.sizes[capacity] {
			n.free[a.place] = a.value
		}
		ids[i] = nodeID(len(s.nodes))
		s.nodes = append(s.nodes, n)
	}
	return ids
}

func (s *shim) planApp(queue, user string) appID {
	s.apps = append(s.apps, app{fmt.Sprintf("app-%d", len(s.apps)), queue, user})
	return appID(len(s.apps) - 1)
}

func (s *shim) planPods(owner appID, count int, size sizeID) []podID {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := make([]podID, count)
	for i := range ids {
		ids[i] = podID(len(s.pods))
		s.pods = append(s.pods, pod{app: owner, size: size})
	}
	s.placements = slices.Grow(s.placements, len(s.pods)-len(s.placements))
	return ids
}

// bindLocked records an allocation, and refuses one that a kubelet would refuse.
func (s *shim) bindLocked(key, nodeName string, now time.Duration) {
	id, at := podID(numberIn(key)), nodeID(numberIn(nodeName))
	switch {
	case id < 0 || int(id) >= len(s.pods) || at < 0 || int(at) >= len(s.nodes):
		s.failLocked(fmt.Errorf("unknown allocation %q on %q", key, nodeName))
		return
	case s.pods[id].state != waiting:
		s.failLocked(fmt.Errorf("%s was allocated twice", key))
		return
	case s.admits != nil && !s.admits(id, at):
		s.failLocked(fmt.Errorf("%s was put on %s against its predicate", key, nodeName))
		return
	}
	p, free := &s.pods[id], s.nodes[at].free
	for _, a := range s.sizes[p.size] {
		if a.place >= len(free) || free[a.place] < a.value {
			s.failLocked(fmt.Errorf("%s overfills the %s of %s", key, a.name, nodeName))
			return
		}
		free[a.place] -= a.value
	}
	p.node, p.state, p.placedAt = at, running, now
	s.placements = append(s.placements, id)
	s.bumpLocked(placed)
}

// unbind frees the room of a running pod.
func (s *shim) unbind(id podID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.pods[id]
	if p.state != running {
		s.failLocked(fmt.Errorf("%s ends, but is not running", id.key()))
		return
	}
	for _, a := range s.sizes[p.size] {
		s.nodes[p.node].free[a.place] += a.value
	}
	p.state = ended
}

// placement returns the pod of the core's nth allocation, counting from zero.
func (s *shim) placement(n int) (podID, pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.placements[n], s.pods[s.placements[n]]
}

// numberWidth is how many digits end the name of a pod or node.
const numberWidth = 7

// key is as long as the pod UID that the real shim sends.
func (id podID) key() string   { return numbered("7c9e6679-7425-40de-944b-e07fc", int(id)) }
func (id podID) name() string  { return numbered("worker-", int(id)) }
func (id nodeID) name() string { return numbered("node-", int(id)) }

func numbered(prefix string, number int) string {
	var digits [numberWidth]byte
	for i := numberWidth - 1; i >= 0; i-- {
		digits[i] = '0' + byte(number%10)
		number /= 10
	}
	return prefix + string(digits[:])
}

// numberIn is the inverse of numbered. It returns -1 for any other name.
func numberIn(name string) int {
	if len(name) < numberWidth {
		return -1
	}
	number := 0
	for _, digit := range []byte(name[len(name)-numberWidth:]) {
		if digit < '0' || digit > '9' {
			return -1
		}
		number = number*10 + int(digit-'0')
	}
	return number
}
