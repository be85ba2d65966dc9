// Package sorter keeps clients in order as their keys change, and finds the first
// one that has work which could run. Allot's engine runs [Order] itself; other programs
// start with [NewDRF] or [NewRandom].
package sorter

import (
	"math/rand/v2"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
)

// Entry is one client's place in at most one Order. It must not be copied.
type Entry[T any] struct {
	// What a move reads of the entries on its way comes first, to span the fewest cache lines.
	left, right, parent *Entry[T]
	key                 Key
	keyStore            [7]int64 // enough for the usual keys
	rank                uint32   // heap order of the treap
	below               digest   // of the subtree; made only when a search needs it

	Client   T
	order    *Order[T]
	own      demand.Front
	ownStore [1]demand.Demand
	ticket   *ticket[T]
}

// Key returns the key last given to Put. The caller must not change it.
func (e *Entry[T]) Key() Key { return e.key }

// Remove takes the entry out of its order, if it is in one.
func (e *Entry[T]) Remove() {
	if o := e.order; o != nil {
		e.leaveLottery()
		o.unlink(e)
		o.all.swap(e.own, nil)
		o.size--
		e.order = nil
	}
}

// Order is a search tree of clients in which each subtree knows its smallest
// demands. An update costs O(log n), and so does finding the first client that a
// filter admits, however many before it are blocked. The zero value is an empty
// order by key.
type Order[T any] struct {
	root, first *Entry[T]
	size        int
	inserted    uint32
	lottery     *lottery[T]
	// all outlives the moves that spoil the digests of subtrees.
	all digest
}

// Len is the number of entries.
func (o *Order[T]) Len() int { return o.size }

// First returns the entry with the lowest key, or nil.
func (o *Order[T]) First() *Entry[T] { return o.first }

// Randomize makes Each draw, by weight and from source, among the entries whose
// keys share their first word. A nil source restores the order by key. The order
// must be empty.
func (o *Order[T]) Randomize(source *rand.Rand) {
	o.lottery = nil
	if source != nil {
		o.lottery = &lottery[T]{source: source, classes: map[int64]*class[T]{}}
	}
}

// Put adds or updates an entry, and reports whether its demand or key changed.
// It copies key and front. Only a random order reads weight.
func (o *Order[T]) Put(e *Entry[T], key Key, front demand.Front, weight float64) (changed bool) {
	if e.order != o {
		e.Remove()
		if e.key == nil {
			e.key, e.own = e.keyStore[:0], e.ownStore[:0]
		}
		e.key, e.own = append(e.key[:0], key...), append(e.own[:0], front...)
		e.order = o
		o.size++
		o.link(e)
		o.all.swap(nil, front)
		changed = true
	}
	if !slices.Equal(e.own, front) {
		o.all.swap(e.own, front)
		for above := e; above != nil; above = above.parent {
			above.below.swap(e.own, front)
		}
		e.own = append(e.own[:0], front...)
		changed = true
	}
	if direction := slices.Compare(key, e.key); direction != 0 {
		e.key = append(e.key[:0], key...)
		if !e.keepsPlace(direction) {
			o.unlink(e)
			o.link(e)
		}
		changed = true
	}
	if o.lottery != nil {
		o.lottery.enter(e, weight)
	}
	return changed
}

// Front summarises all entries. It is valid until the order changes.
func (o *Order[T]) Front() demand.Front {
	switch {
	case o.size == 0:
		o.all.fresh = false
		return nil
	case o.size == 1:
		o.all.fresh = false
		return o.root.own
	case !o.all.fresh:
		o.all.reset()
		o.all.front = o.all.front.Merge(o.root.summary())
	}
	return o.all.front
}

// Each visits, in order, the entries whose demand filter admits, until visit
// returns false. A nil filter admits all. visit must not change the order.
func (o *Order[T]) Each(filter demand.Filter, visit func(*Entry[T]) bool) {
	switch {
	case o.root == nil:
	case filter == nil:
		for e := o.first; e != nil && visit(e); e = e.next() {
		}
	case o.lottery != nil:
		o.drawEach(filter, visit)
	case filter.Admits(o.first.own) && !visit(o.first):
	case o.size > 1:
		o.root.each(filter, o.first, visit)
	}
}

func (e *Entry[T]) each(filter demand.Filter, skip *Entry[T], visit func(*Entry[T]) bool) bool {
	for ; e != nil && filter.Admits(e.summary()); e = e.right {
		if !e.left.each(filter, skip, visit) || e != skip && filter.Admits(e.own) && !visit(e) {
			return false
		}
	}
	return true
}

func (e *Entry[T]) summary() demand.Front {
	below := &e.below
	if e.left == nil && e.right == nil {
		below.fresh = false
		return e.own
	}
	if !below.fresh {
		below.reset()
		if e.left != nil {
			below.front = below.front.Merge(e.left.summary())
		}
		if e.right != nil {
			below.front = below.front.Merge(e.right.summary())
		}
		below.front = below.front.Merge(e.own)
	}
	return below.front
}
