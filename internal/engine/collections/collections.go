// Package collections holds the engine's small containers. Each iterates in the same
// order in every run, which a map does not, and its zero value is empty.
package collections

// Roster is a set with O(1) changes.
type Roster[T comparable] struct {
	// Items is for reading. A removal moves the last item into the gap.
	Items []T
	index map[T]int
}

// Len is the number of items.
func (r *Roster[T]) Len() int { return len(r.Items) }

// Has reports whether item is in the set.
func (r *Roster[T]) Has(item T) bool {
	_, member := r.index[item]
	return member
}

// Add puts item last, unless it is there already.
func (r *Roster[T]) Add(item T) {
	if r.Has(item) {
		return
	}
	if r.index == nil {
		r.index = map[T]int{}
	}
	r.index[item], r.Items = len(r.Items), append(r.Items, item)
}

// Remove takes item out, if it is there.
func (r *Roster[T]) Remove(item T) {
	i, member := r.index[item]
	if !member {
		return
	}
	var none T
	last := len(r.Items) - 1
	r.Items[i], r.index[r.Items[last]] = r.Items[last], i
	r.Items[last], r.Items = none, r.Items[:last]
	delete(r.index, item)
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
