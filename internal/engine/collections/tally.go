package collections

import (
	"cmp"
	"slices"
)

// maxRun is the most values that a tally moves to add or drop one.
const maxRun = 128

// Tally counts how often each value occurs. The zero value is empty. It must not be copied.
type Tally[T cmp.Ordered] struct {
	// The values are in sorted runs, none of them empty. top is the highest run, and for
	// most tallies the only one.
	top run[T]
	// store holds top while that is one value, so that reading it costs no second miss of the cache.
	store [1]tallied[T]
	lower []run[T]
}

type run[T cmp.Ordered] []tallied[T]

type tallied[T cmp.Ordered] struct {
	value T
	count int
}

func (r run[T]) find(value T) (at int, found bool) {
	return slices.BinarySearchFunc(r, value, func(e tallied[T], v T) int { return cmp.Compare(e.value, v) })
}

// runFor returns the first run whose last value is not below value, or else the top.
func (t *Tally[T]) runFor(value T) (at int, r *run[T]) {
	at, _ = slices.BinarySearchFunc(t.lower, value, func(r run[T], v T) int { return cmp.Compare(r[len(r)-1].value, v) })
	if at == len(t.lower) {
		return at, &t.top
	}
	return at, &t.lower[at]
}

// Add counts value count more times, or fewer if count is negative.
func (t *Tally[T]) Add(value T, count int) {
	if last := len(t.top) - 1; last >= 0 && t.top[last].value == value && t.top[last].count != -count {
		t.top[last].count += count
		return
	}
	t.addAnywhere(value, count)
}

func (t *Tally[T]) addAnywhere(value T, count int) {
	if t.top == nil {
		t.top = t.store[:0]
	}
	at, r := t.runFor(value)
	i, found := r.find(value)
	if !found {
		*r = slices.Insert(*r, i, tallied[T]{value: value})
	}
	if (*r)[i].count += count; (*r)[i].count == 0 {
		*r = slices.Delete(*r, i, i+1)
	}
	switch {
	case len(*r) > maxRun:
		lowerHalf := slices.Clone((*r)[:maxRun/2])
		*r = slices.Delete(*r, 0, maxRun/2)
		t.lower = slices.Insert(t.lower, at, lowerHalf)
	case len(*r) > 0 || len(t.lower) == 0:
	case at == len(t.lower):
		t.top, t.lower = t.lower[at-1], t.lower[:at-1]
	default:
		t.lower = slices.Delete(t.lower, at, at+1)
	}
}

// IsEmpty reports whether nothing is counted.
func (t *Tally[T]) IsEmpty() bool { return len(t.top) == 0 }

// HasSeveral reports whether different values are counted.
func (t *Tally[T]) HasSeveral() bool { return len(t.top)+len(t.lower) > 1 }

// All yields the values, lowest first.
func (t *Tally[T]) All(yield func(T) bool) {
	for at := range len(t.lower) + 1 {
		r := t.top
		if at < len(t.lower) {
			r = t.lower[at]
		}
		for _, e := range r {
			if !yield(e.value) {
				return
			}
		}
	}
}

// Vote is the value, if any, that one member has put into a Tally.
type Vote[T cmp.Ordered] struct {
	Value T
	Cast  bool
}

// Highest returns the greatest value, or no vote if the tally is empty.
func (t *Tally[T]) Highest() Vote[T] {
	if t.IsEmpty() {
		return Vote[T]{}
	}
	return Vote[T]{t.top[len(t.top)-1].value, true}
}

// LowestFrom returns the least value that is not below from, or no vote.
func (t *Tally[T]) LowestFrom(from T) Vote[T] {
	_, r := t.runFor(from)
	if i, _ := r.find(from); i < len(*r) {
		return Vote[T]{(*r)[i].value, true}
	}
	return Vote[T]{}
}

// Replace changes one member's vote.
func (t *Tally[T]) Replace(old, with Vote[T]) {
	if old == with {
		return
	}
	if with.Cast {
		t.Add(with.Value, 1)
	}
	if old.Cast {
		t.Add(old.Value, -1)
	}
}
