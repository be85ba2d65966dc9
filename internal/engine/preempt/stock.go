package preempt

import (
	"container/heap"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// stock yields the victims in a subtree of queues, on whichever node, a step at a time.
// It serves where it is quota that is lacking.
type stock struct {
	queues queueWalk
	leaf   *books.Queue
	// trail is what has been seen of the leaf's work, newest first. The scan goes on from
	// the last of it that still runs.
	trail []*books.Ask
	found ranking[victim]
}

func newStock(top *books.Queue, prefer func(a, b victim) int) *stock {
	return &stock{queues: queueWalk{top}, found: ranking[victim]{compare: prefer}}
}

// step yields the best victim found so far, if that is of grade good or lower or the scan
// is over. Otherwise it looks at one more allocation, and yields nothing. It reports
// false once nothing is left. A queue's own work is skipped unless it is open. A victim that
// would break a budget on top of earlier losses goes back, behind those that would not.
func (s *stock) step(c *chooser, wanted resource.Vector, good grade, earlier *losses, open func(*books.Queue) bool) (next *victim, more bool) {
	c.books.Env.Stats.NodeChecks++
	over := s.leaf == nil && len(s.queues) == 0
	if best := s.found.first(); best != nil && (over || best.grade.compare(good) <= 0) {
		listed := s.found.pop()
		v, allowed := c.victimOf(listed.ask)
		if !allowed {
			return nil, true
		}
		if v.grade.breaksBudget = earlier.breaksBudget(&v); v.grade.compare(listed.grade) > 0 {
			s.found.push(v)
			return nil, true
		}
		return &v, true
	}
	switch {
	case over:
	case s.leaf == nil:
		if q := s.queues.next(); open(q) {
			s.leaf = q
		}
	default:
		if a := s.nextInLeaf(); a != nil && a.Size.Overlaps(wanted) {
			s.offer(c, a)
		}
	}
	return nil, !over
}

// offer adds an allocation out of turn. It may then be yielded twice.
func (s *stock) offer(c *chooser, a *books.Ask) {
	if v, allowed := c.victimOf(a); allowed {
		s.found.push(v)
	}
}

func (s *stock) nextInLeaf() *books.Ask {
	for len(s.trail) > 0 && s.trail[len(s.trail)-1].State != books.Allocated {
		s.trail = s.trail[:len(s.trail)-1]
	}
	a := s.leaf.Running.Tail
	if len(s.trail) > 0 {
		a = s.trail[len(s.trail)-1].Prev
	}
	if s.trail = append(s.trail, a); a == nil {
		s.leaf, s.trail = nil, s.trail[:0]
	}
	return a
}

// queueWalk is a stack of the subtrees that are yet to be visited.
type queueWalk []*books.Queue

func (w *queueWalk) next() *books.Queue {
	last := len(*w) - 1
	q := (*w)[last]
	*w = append((*w)[:last], q.Children.Items...)
	return q
}

// ranking is a heap, least first.
type ranking[T any] struct {
	items   []T
	compare func(a, b T) int
}

func (r *ranking[T]) first() *T {
	if len(r.items) == 0 {
		return nil
	}
	return &r.items[0]
}

func (r *ranking[T]) push(item T) {
	r.items = append(r.items, item)
	heap.Fix(r, len(r.items)-1)
}

func (r *ranking[T]) pop() T {
	item, last := r.items[0], len(r.items)-1
	if r.items[0], r.items = r.items[last], r.items[:last]; last > 0 {
		heap.Fix(r, 0)
	}
	return item
}

// These implement heap.Interface. push and pop do without its last two, which allocate.

func (r *ranking[T]) Len() int           { return len(r.items) }
func (r *ranking[T]) Less(i, j int) bool { return r.compare(r.items[i], r.items[j]) < 0 }
func (r *ranking[T]) Swap(i, j int)      { r.items[i], r.items[j] = r.items[j], r.items[i] }
func (r *ranking[T]) Push(item any)      { r.items = append(r.items, item.(T)) }

func (r *ranking[T]) Pop() any {
	last := len(r.items) - 1
	item := r.items[last]
	r.items = r.items[:last]
	return item
}
