package sorter

import "slices"

// link inserts e by its key. Ranks are a hash of a counter, so the tree's shape
// is balanced in expectation and the same in every run.
func (o *Order[T]) link(e *Entry[T]) {
	o.inserted++
	rank := o.inserted * 0x9e3779b1
	rank = (rank ^ rank>>15) * 0x85ebca6b
	e.rank, e.below.fresh, e.left, e.right, e.parent = rank^rank>>13, false, nil, nil, nil

	place, leftmost := &o.root, true
	for *place != nil {
		e.parent = *place
		e.parent.below.swap(nil, e.own)
		if slices.Compare(e.key, e.parent.key) < 0 {
			place = &e.parent.left
		} else {
			place, leftmost = &e.parent.right, false
		}
	}
	*place = e
	if leftmost {
		o.first = e
	}
	for e.parent != nil && e.rank > e.parent.rank {
		o.raise(e)
	}
}

// unlink removes e without reading its key.
func (o *Order[T]) unlink(e *Entry[T]) {
	if o.first == e {
		o.first = e.next()
	}
	for above := e.parent; above != nil; above = above.parent {
		above.below.swap(e.own, nil)
	}
	for e.left != nil && e.right != nil {
		if e.left.rank > e.right.rank {
			o.raise(e.left)
		} else {
			o.raise(e.right)
		}
	}
	child := e.left
	if child == nil {
		child = e.right
	}
	o.replace(e, child)
	e.left, e.right, e.parent = nil, nil, nil
}

// raise rotates e above its parent.
func (o *Order[T]) raise(e *Entry[T]) {
	parent := e.parent
	o.replace(parent, e)
	var moved *Entry[T]
	if parent.left == e {
		moved = e.right
		parent.left, e.right = moved, parent
	} else {
		moved = e.left
		parent.right, e.left = moved, parent
	}
	if moved != nil {
		moved.parent = parent
	}
	parent.parent, parent.below.fresh, e.below.fresh = e, false, false
}

func (o *Order[T]) replace(old, with *Entry[T]) {
	switch {
	case old.parent == nil:
		o.root = with
	case old.parent.left == old:
		old.parent.left = with
	default:
		old.parent.right = with
	}
	if with != nil {
		with.parent = old.parent
	}
}

// keepsPlace reports whether a key that moved in direction passed no neighbour.
func (e *Entry[T]) keepsPlace(direction int) bool {
	if direction > 0 {
		next := e.next()
		return next == nil || slices.Compare(e.key, next.key) < 0
	}
	previous := e.previous()
	return previous == nil || slices.Compare(previous.key, e.key) < 0
}

func (e *Entry[T]) next() *Entry[T] {
	if e.right != nil {
		for e = e.right; e.left != nil; e = e.left {
		}
		return e
	}
	for e.parent != nil && e.parent.right == e {
		e = e.parent
	}
	return e.parent
}

func (e *Entry[T]) previous() *Entry[T] {
	if e.left != nil {
		for e = e.left; e.right != nil; e = e.right {
		}
		return e
	}
	for e.parent != nil && e.parent.left == e {
		e = e.parent
	}
	return e.parent
}
