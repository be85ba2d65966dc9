// Package collections holds the engine's small containers. Each iterates in the same
// order in every run, which a map does not, and its zero value is empty.
package collections

import "slices"

// Roster is a set with O(1) changes.
type Roster[T comparable] struct {
	// Items is for reading. A removal moves the last item into the gap.
	Items []T
	// index is made once there are more than fewItems. Most rosters never need it.
	index map[T]int
}

const fewItems = 8

// find returns the position of item, or -1.
func (r *Roster[T]) find(item T) int {
	if r.index == nil {
		return slices.Index(r.Items, item)
	} else if i, member := r.index[item]; member {
		return i
	}
	return -1
}

// Len is the number of items.
func (r *Roster[T]) Len() int { return len(r.Items) }

// Has reports whether item is in the set.
func (r *Roster[T]) Has(item T) bool { return r.find(item) >= 0 }

// Add puts item last, unless it is there already.
func (r *Roster[T]) Add(item T) {
	if r.Has(item) {
		return
	}
	r.Items = append(r.Items, item)
	switch {
	case r.index != nil:
		r.index[item] = len(r.Items) - 1
	case len(r.Items) > fewItems:
		r.index = make(map[T]int, len(r.Items))
		for i, each := range r.Items {
			r.index[each] = i
		}
	}
}

// Remove takes item out, if it is there.
func (r *Roster[T]) Remove(item T) {
	i := r.find(item)
	if i < 0 {
		return
	}
	var none T
	last := len(r.Items) - 1
	if r.Items[i] = r.Items[last]; r.index != nil {
		r.index[r.Items[i]] = i
		delete(r.index, item)
	}
	r.Items[last], r.Items = none, r.Items[:last]
}

// Take empties the set and returns what it held.
func (r *Roster[T]) Take() []T {
	items := r.Items
	*r = Roster[T]{}
	return items
}

// FIFO is a queue that lets go of what it has handed out.
type FIFO[T any] []T

// Push puts item last.
func (f *FIFO[T]) Push(item T) { *f = append(*f, item) }

// Pop takes the first item. There must be one.
func (f *FIFO[T]) Pop() T {
	var none T
	item := (*f)[0]
	if (*f)[0], *f = none, (*f)[1:]; len(*f) == 0 {
		*f = nil
	}
	return item
}

// Slots hands out small numbers and reuses those given back, so that a slice can
// stand in for a map.
type Slots struct {
	next int32
	free []int32
}

// Take returns a number that is not in use.
func (s *Slots) Take() (slot int32) {
	if last := len(s.free) - 1; last >= 0 {
		slot, s.free = s.free[last], s.free[:last]
		return slot
	}
	s.next++
	return s.next - 1
}

// Give frees a number.
func (s *Slots) Give(slot int32) { s.free = append(s.free, slot) }
