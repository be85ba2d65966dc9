package books

import (
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/pkg/queues"
)

// Queue is a queue of the tree with the work that waits and runs in it.
type Queue struct {
	*queues.Queue
	// Above is the parent, or nil for the root.
	Above    *Queue
	Children collections.Roster[*Queue]
	Apps     collections.Roster[*App]
	Seq      uint64
	// Index is a small number, unique among live queues, for tables about them.
	Index             int32
	Suspended, Pruned bool

	Pending resource.Sum // of the subtree
	Running AskList      // allocations of its own applications, oldest first
	// Usage has what the subtree has used over time.
	Usage  *usage.QueueAccount
	Grants int64 // allocations ever made in the subtree
	// BySize has all the shapes of its applications, or none. The line fills it when it needs it.
	BySize demand.Atlas[*Shape]
	// Standings counts those in Running that could be victims.
	Standings collections.Tally[Standing]

	// Withheld is the idle guarantee that the subtree keeps from others, and
	// childrenWithhold the sum of the children's.
	Withheld         resource.Vector
	childrenWithhold resource.Sum
	quotas           []*quota // what bookings have of its max
	originators      originators
	books            *Books

	Pools     collections.Roster[*Pool]
	IdlePools IdlePools
	// reserved is the room that is reserved in the subtree, in use or not.
	reserved  resource.Sum
	Headcount Headcount
}

// Walk visits the subtree, parents first.
func (q *Queue) Walk(visit func(*Queue)) {
	visit(q)
	for _, child := range q.Children.Items {
		child.Walk(visit)
	}
}

// Within reports whether q is ancestor or lies below it.
func (q *Queue) Within(ancestor *Queue) bool {
	for q.Depth > ancestor.Depth {
		q = q.Above
	}
	return q == ancestor
}

// HidesWork reports whether the queue has a bound that can refuse work below it: a max or, at
// the root, what withheld guarantees leave of the cluster.
func (q *Queue) HidesWork() bool { return q.Max != nil || q.Above == nil && q.Withheld != nil }

// SuspendedBy returns the nearest suspended queue from q up, or nil.
func (q *Queue) SuspendedBy() *Queue {
	for q != nil && !q.Suspended {
		q = q.Above
	}
	return q
}

// Guarantor returns the nearest queue from q up that has a guarantee, or nil.
func (q *Queue) Guarantor() *Queue {
	for q != nil && q.Guaranteed == nil {
		q = q.Above
	}
	return q
}

// Raise returns a priority from inside the queue as its siblings see it.
func (q *Queue) Raise(priority int64) int64 {
	if q.Policy.PriorityFence {
		priority = 0
	}
	return priority + int64(q.Policy.PriorityOffset)
}

// Consumption returns, for reading only, what counts towards the queue's share: what it
// uses and what is reserved for it.
func (q *Queue) Consumption() *resource.Sum {
	if q.Idle.IsZero() {
		return &q.Used
	}
	sum := &resource.Sum{}
	sum.AddSum(&q.Used)
	sum.AddSum(&q.Idle)
	return sum
}

// Queues holds a partition's queues.
type Queues struct {
	books      *Books
	Tree       *queues.Tree
	Root       *Queue
	byTreeNode map[*queues.Queue]*Queue
	indexes    collections.Slots
	// These say whether any queue may change the priorities that pass through it, is sorted
	// by shortest, or has a runtime.max.
	useOffsets, useShortest, useMaxRuntime bool
	// Standings sums those of all queues.
	Standings collections.Tally[Standing]
}

// Len is the number of queues.
func (s *Queues) Len() int { return len(s.byTreeNode) }

// Of returns the queue for a node of the tree.
func (s *Queues) Of(treeNode *queues.Queue) *Queue { return s.byTreeNode[treeNode] }

// At returns the queue with a path, in any case, or nil.
func (s *Queues) At(path string) *Queue { return s.byTreeNode[s.Tree.Lookup(path)] }

func (s *Queues) adopt(created *queues.Queue) {
	b := s.books
	q := &Queue{
		Queue: created, Above: s.byTreeNode[created.Parent], Seq: b.Env.NextSeq(), Index: s.indexes.Take(), books: b,
		Suspended: b.Suspensions.queues[created.Path],
	}
	s.byTreeNode[created] = q
	s.notePolicy(q)
	b.Usage.openQueue(q)
	if q.Above == nil {
		s.Root = q
	} else {
		q.Above.Children.Add(q)
	}
	b.Changes.TouchQueue(q)
	b.Env.Record(events.Event{Type: events.Queue, Change: events.Add, Detail: q.origin(), Object: q.Path})
}

func (s *Queues) notePolicy(q *Queue) {
	s.useOffsets = s.useOffsets || q.Policy.PriorityFence || q.Policy.PriorityOffset != 0
	s.useShortest = s.useShortest || q.Policy.AppOrder == config.Shortest
	s.useMaxRuntime = s.useMaxRuntime || q.Policy.MaxRuntime > 0
}

// Prune deletes a dynamic or draining queue that is empty, and reports whether it did.
// The line must be flushed before and after.
func (s *Queues) Prune(q *Queue) bool {
	if q.Apps.Len() > 0 || !s.Tree.Prune(q.Queue) {
		return false
	}
	b := s.books
	delete(s.byTreeNode, q.Queue)
	s.indexes.Give(q.Index)
	b.Usage.Ledger.CloseQueue(q.Usage)
	q.Above.Children.Remove(q)
	q.Above.childrenWithhold.Sub(q.Withheld)
	q.Withheld, q.Pruned = nil, true
	b.Changes.TouchQueue(q.Above)
	b.Changes.Note(SettingsChanged)
	b.Env.Record(events.Event{Type: events.Queue, Change: events.Remove, Detail: q.origin(), Object: q.Path})
	return true
}

func (q *Queue) origin() events.Detail {
	if q.Dynamic {
		return events.QueueDynamic
	}
	return events.NoDetail
}
