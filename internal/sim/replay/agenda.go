package replay

import "time"

// agenda is a heap of things to do, earliest first and otherwise in the order added.
// Unlike container/heap it allocates nothing for an entry, and there are millions.
type agenda[T any] struct {
	entries []entry[T]
	added   int
}

type entry[T any] struct {
	at    time.Duration
	order int
	item  T
}

func (e entry[T]) before(other entry[T]) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

func (a *agenda[T]) add(at time.Duration, item T) {
	a.added++
	a.entries = append(a.entries, entry[T]{at, a.added, item})
	for h, i := a.entries, len(a.entries)-1; i > 0 && h[i].before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

// earliest returns the first time on the agenda, if that is before limit, or else limit.
func (a *agenda[T]) earliest(limit time.Duration) time.Duration {
	if len(a.entries) == 0 {
		return limit
	}
	return min(limit, a.entries[0].at)
}

// dueBefore reports whether take would return an item whose time is before limit.
func (a *agenda[T]) dueBefore(limit time.Duration) bool { return a.earliest(limit) < limit }

func (a *agenda[T]) take() T {
	h, last := a.entries, len(a.entries)-1
	item := h[0].item
	h[0], h[last] = h[last], entry[T]{}
	a.entries = h[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[i]) {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	return item
}
