package scheduler

import (
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/pkg/queues"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// partition is a set of nodes, a queue tree and the work in it. Each mechanism
// keeps its own state in a struct that is declared beside its code.
type partition struct {
	*state
	name    string
	config  *config.Partition
	created instant
	// changes counts all that could alter a decision, so that a scan which found
	// nothing need not run again until it moves.
	changes uint64

	tree     *queues.Tree
	root     *queue
	queues   map[*queues.Queue]*queue
	emptied  roster[*queue] // to be pruned if they stay empty
	sweep    timer
	accounts *ugm.Manager

	apps     map[string]*app
	finished fifo[*appRecord] // oldest first
	expiry   timer
	sizes    demand.Sizes

	index    *nodes.Index
	nodes    map[string]*node
	bySlot   []*node
	foreign  map[string]*ask
	joins    uint64 // counts the times a node opened or grew
	capacity capacities

	backlog
	ordering
	refusals
	holding
	gangs
	preemption
	reserving
	suspensions
	signals
	headcount
}

func (s *state) newPartition(name string) *partition {
	p := &partition{
		state:   s,
		name:    name,
		created: s.now,
		queues:  map[*queues.Queue]*queue{},
		apps:    map[string]*app{},
		index:   nodes.NewIndex(),
		nodes:   map[string]*node{},
		foreign: map[string]*ask{},
	}
	p.tree = queues.NewTree(s.names, p.adoptQueue)
	p.laneWaiters = map[*ugm.Usage][]*lane{}
	p.awaitingNode = map[string]*roster[*ask]{}
	p.reservations = map[string]*reservation{}
	p.reservedOn = map[string]*roster[*reservation]{}
	p.suspendedApps, p.suspendedQueues = map[string]bool{}, map[string]bool{}
	return p
}

// step makes one decision and reports whether there was one to make. Work that
// was promised room goes first, then the policy order, and last what must never
// delay it.
func (p *partition) step() bool {
	p.wakeRefused()
	p.wakeGangs()
	p.flush()
	return p.takeOverHold() || p.placeHolder() || p.startSwap() || p.placeNext() ||
		p.dropHoldsWithoutQuota() || p.reconsiderGangs() || p.placeInReservedRoom() || p.signal() || p.tryPostponed()
}

// rest runs when no decision is left, and arms what waits for a change.
func (p *partition) rest() {
	p.flush()
	p.backOffUnschedulable()
	p.wakeDormantAskers()
	p.rewatchMax()
	p.armSignals()
}
