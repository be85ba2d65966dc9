package scheduler

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/queues"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

const sweepInterval = 10 * time.Second

// queue is a queue of the tree with the work that waits and runs in it.
type queue struct {
	*queues.Queue
	parent   *queue
	children roster[*queue]
	apps     roster[*app]
	seq      uint64

	pending resource.Sum // of the subtree
	running askList      // allocations of its own applications, oldest first
	grants  int64        // allocations ever made in the subtree

	// entry is in the parent's order while the queue has something to offer.
	entry      sorter.Entry[*queue]
	childOrder sorter.Order[*queue]
	laneOrder  sorter.Order[*lane]
	lanes      map[ugm.Account]*lane
	// priorities holds those of its applications and children; priority is its own
	// in the parent's, offset included.
	priorities tally[int32]
	priority   vote[int32]

	dirty, floating bool
	dirtyChildren   []*queue
	dirtyLanes      []*lane
	suspended       bool

	// withheld is the idle guarantee that the subtree keeps from others, and
	// childrenWithhold the sum of the children's.
	withheld         resource.Vector
	childrenWithhold resource.Sum
	// gangNeed is what the gangs that have started in the subtree have yet to place.
	gangNeed     resource.Sum
	startedGangs int

	drf       drfState
	asker     askerState
	overMax   timer
	overSince instant
	pools     roster[*pool]
	nextPool  int
	headcount
}

func (p *partition) adoptQueue(created *queues.Queue) {
	q := &queue{Queue: created, parent: p.queues[created.Parent], seq: p.nextSeq(), suspended: p.suspendedQueues[created.Path]}
	q.entry.Client = q
	p.queues[created] = q
	if q.parent == nil {
		p.root = q
	} else {
		q.parent.children.add(q)
	}
	p.applyPolicy(q)
	p.record(events.Event{Type: events.Queue, Change: events.Add, Detail: q.origin(), Object: q.Path})
}

func (q *queue) origin() events.Detail {
	if q.Dynamic {
		return events.QueueDynamic
	}
	return events.NoDetail
}

func (p *partition) queueAt(path string) *queue { return p.queues[p.tree.Lookup(path)] }

// walk visits the subtree, parents first.
func (q *queue) walk(visit func(*queue)) {
	visit(q)
	for _, child := range q.children.items {
		child.walk(visit)
	}
}

// within reports whether q is ancestor or lies below it.
func (q *queue) within(ancestor *queue) bool {
	for q.Depth > ancestor.Depth {
		q = q.parent
	}
	return q == ancestor
}

// noteIfEmpty lists a dynamic or draining queue without work for the next sweep.
func (p *partition) noteIfEmpty(q *queue) {
	if !q.Dynamic && !q.Draining || len(q.apps.items)+len(q.children.items) > 0 {
		return
	}
	p.emptied.add(q)
	if !p.sweep.armed() {
		p.timers.arm(&p.sweep, p.now.add(sweepInterval), p.pruneQueues)
	}
}

func (p *partition) pruneQueues() {
	p.flush()
	emptied := slices.Clone(p.emptied.items)
	p.emptied = roster[*queue]{}
	for _, q := range emptied {
		for ; len(q.apps.items) == 0 && p.tree.Prune(q.Queue); q = q.parent {
			delete(p.queues, q.Queue)
			q.parent.children.remove(q)
			q.parent.childrenWithhold.Sub(q.withheld)
			q.withheld = nil
			q.asker.timer.stop()
			q.overMax.stop()
			p.touchQueue(q.parent)
			p.flush() // the parent may go next, and must not be refreshed after that
			p.changes++
			p.record(events.Event{Type: events.Queue, Change: events.Remove, Detail: q.origin(), Object: q.Path})
		}
	}
}
