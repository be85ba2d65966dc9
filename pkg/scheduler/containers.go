package scheduler

import (
	"cmp"
	"iter"
	"slices"
)

// roster is a set with O(1) changes whose order, unlike a map's, is the same in
// every run. The zero value is empty.
type roster[T comparable] struct {
	items []T
	index map[T]int
}

func (r *roster[T]) has(item T) bool {
	_, member := r.index[item]
	return member
}

func (r *roster[T]) add(item T) {
	if r.has(item) {
		return
	}
	if r.index == nil {
		r.index = map[T]int{}
	}
	r.index[item], r.items = len(r.items), append(r.items, item)
}

func (r *roster[T]) remove(item T) {
	i, member := r.index[item]
	if !member {
		return
	}
	var none T
	last := len(r.items) - 1
	r.items[i], r.index[r.items[last]] = r.items[last], i
	r.items[last], r.items = none, r.items[:last]
	delete(r.index, item)
}

// fifo is a queue that lets go of what it has handed out.
type fifo[T any] []T

func (f *fifo[T]) push(item T) { *f = append(*f, item) }

func (f *fifo[T]) pop() T {
	var none T
	item := (*f)[0]
	if (*f)[0], *f = none, (*f)[1:]; len(*f) == 0 {
		*f = nil
	}
	return item
}

// askList links asks through their own fields, so an ask is in one list at most.
type askList struct {
	head, tail *ask
	length     int
}

// insertAfter puts a behind at, or first if at is nil.
func (l *askList) insertAfter(at, a *ask) {
	a.prev = at
	if at == nil {
		a.next, l.head = l.head, a
	} else {
		a.next, at.next = at.next, a
	}
	if a.next == nil {
		l.tail = a
	} else {
		a.next.prev = a
	}
	l.length++
}

func (l *askList) push(a *ask) { l.insertAfter(l.tail, a) }

func (l *askList) remove(a *ask) {
	if a.prev == nil {
		l.head = a.next
	} else {
		a.prev.next = a.next
	}
	if a.next == nil {
		l.tail = a.prev
	} else {
		a.next.prev = a.prev
	}
	a.prev, a.next = nil, nil
	l.length--
}

// all yields the asks in order. The one just yielded may be removed.
func (l *askList) all() iter.Seq[*ask] {
	return func(yield func(*ask) bool) {
		for a := l.head; a != nil; {
			next := a.next
			if !yield(a) {
				return
			}
			a = next
		}
	}
}

// tally counts how often each value occurs. It suits few distinct values.
type tally[T cmp.Ordered] []tallied[T]

type tallied[T cmp.Ordered] struct {
	value T
	count int
}

func (t *tally[T]) add(value T, count int) {
	i := len(*t) - 1
	if i < 0 || (*t)[i].value != value {
		var found bool
		if i, found = slices.BinarySearchFunc(*t, value, func(e tallied[T], v T) int { return cmp.Compare(e.value, v) }); !found {
			*t = slices.Insert(*t, i, tallied[T]{value: value})
		}
	}
	if (*t)[i].count += count; (*t)[i].count == 0 {
		*t = slices.Delete(*t, i, i+1)
	}
}

// vote is the value, if any, that one member has put into a tally.
type vote[T cmp.Ordered] struct {
	value T
	cast  bool
}

func (t tally[T]) highest() vote[T] {
	if len(t) == 0 {
		return vote[T]{}
	}
	return vote[T]{t[len(t)-1].value, true}
}

func (t *tally[T]) replace(old, with vote[T]) {
	if old == with {
		return
	}
	if with.cast {
		t.add(with.value, 1)
	}
	if old.cast {
		t.add(old.value, -1)
	}
}
