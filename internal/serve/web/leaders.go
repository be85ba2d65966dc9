package web

import "slices"

// leaders keeps the first items of a list in some order, so that a page of a million
// needs neither their memory nor a sort of them all.
type leaders[T any] struct {
	room    int
	compare func(a, b T) int
	offered int
	items   []T
	// full says that the first room items are sorted, and that nothing behind them can lead.
	full bool
}

func (l *leaders[T]) offer(item T) {
	if l.offered++; l.room == 0 || l.full && l.compare(item, l.items[l.room-1]) >= 0 {
		return
	}
	if l.items = append(l.items, item); len(l.items)/2 >= l.room {
		l.items, l.full = l.sorted(), true
	}
}

func (l *leaders[T]) sorted() []T {
	slices.SortFunc(l.items, l.compare)
	return l.items[:min(l.room, len(l.items))]
}
