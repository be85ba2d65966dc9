package nodes

import "slices"

const (
	maxColumns = 7
	chunkSize  = 32
)

// outline is a rough picture of room, or of a size. Rounding to float32 keeps
// order, so an outline can admit a node wrongly but never refuse one wrongly.
type outline [maxColumns]float32

func (o *outline) cover(other *outline) {
	for i, amount := range other {
		if amount > o[i] {
			o[i] = amount
		}
	}
}

// listing is a node's row in a list. It holds no pointer, so rows move cheaply.
type listing struct {
	score float64
	tag   uint64 // see names
	room  outline
	slot  int32
}

// chunk is a run of listings in order. most is an upper bound on their room: it
// grows with each insertion, and a search that finds nothing tightens it.
type chunk struct {
	most outline
	rows []listing
}

// list is a sequence of chunks, none of them empty. most bounds all of them.
type list struct {
	most   outline
	chunks []chunk
	spare  []listing // the storage of a dropped chunk
}

// locate returns the position of the first listing that is not before row.
func (l *list) locate(x *Index, row *listing) (chunkAt, rowAt int) {
	// The node that was just used is most often the first.
	if first := &l.chunks[0].rows[0]; first.slot == row.slot {
		return 0, 0
	}
	for high := len(l.chunks) - 1; chunkAt < high; {
		mid := (chunkAt + high) / 2
		if rows := l.chunks[mid].rows; x.before(&rows[len(rows)-1], row) {
			chunkAt = mid + 1
		} else {
			high = mid
		}
	}
	rows := l.chunks[chunkAt].rows
	for high := len(rows); rowAt < high; {
		mid := (rowAt + high) / 2
		if x.before(&rows[mid], row) {
			rowAt = mid + 1
		} else {
			high = mid
		}
	}
	return chunkAt, rowAt
}

func (l *list) insert(x *Index, row *listing) {
	l.most.cover(&row.room)
	if len(l.chunks) == 0 {
		l.chunks = append(l.chunks, chunk{most: row.room, rows: append(l.newRows(), *row)})
		return
	}
	// When work is spread, the node that was just used is most often the last.
	chunkAt := len(l.chunks) - 1
	rowAt := len(l.chunks[chunkAt].rows)
	if x.before(row, &l.chunks[chunkAt].rows[rowAt-1]) {
		chunkAt, rowAt = l.locate(x, row)
	}
	if full := &l.chunks[chunkAt]; len(full.rows) == chunkSize {
		const half = chunkSize / 2
		upper := chunk{most: full.most, rows: append(l.newRows(), full.rows[half:]...)}
		full.rows = full.rows[:half]
		l.chunks = slices.Insert(l.chunks, chunkAt+1, upper)
		if rowAt > half {
			chunkAt, rowAt = chunkAt+1, rowAt-half
		}
	}
	c := &l.chunks[chunkAt]
	c.rows = c.rows[:len(c.rows)+1]
	copy(c.rows[rowAt+1:], c.rows[rowAt:])
	c.rows[rowAt] = *row
	c.most.cover(&row.room)
}

func (l *list) remove(x *Index, row *listing) {
	chunkAt, rowAt := l.locate(x, row)
	c := &l.chunks[chunkAt]
	c.rows = append(c.rows[:rowAt], c.rows[rowAt+1:]...)
	if chunkAt > 0 && len(c.rows)+len(l.chunks[chunkAt-1].rows) <= chunkSize/2 {
		previous := &l.chunks[chunkAt-1]
		previous.rows, c.rows = append(previous.rows, c.rows...), c.rows[:0]
		previous.most.cover(&c.most)
	}
	if len(c.rows) > 0 {
		return
	}
	l.spare = c.rows
	if chunkAt == 0 {
		l.chunks[0], l.chunks = chunk{}, l.chunks[1:]
	} else {
		l.chunks = slices.Delete(l.chunks, chunkAt, chunkAt+1)
	}
}

func (l *list) newRows() []listing {
	rows := l.spare
	if l.spare = nil; rows == nil {
		rows = make([]listing, 0, chunkSize)
	}
	return rows
}
