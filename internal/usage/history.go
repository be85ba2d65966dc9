package usage

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// history is the days that an account has closed, packed to about a dozen bytes each. It is
// never changed, only replaced, so readers on other goroutines may share it.
//
// It is a list of chunks, oldest first: a month, a length, and that many bytes. Those are the
// chunk's last day, and then its rows in order: a day, a count, and that many amounts, by
// column. Days are counted from the first of the month, and all numbers are varints.
type history []byte

// row is what an account used on one day, by column.
type row []Seconds

func (r row) plus(other row) row {
	for i, amount := range other {
		if i == len(r) {
			r = append(r, Seconds{})
		}
		r[i] = r[i].Plus(amount)
	}
	return r
}

func (r row) isZero() bool {
	return !slices.ContainsFunc(r, func(s Seconds) bool { return !s.IsZero() })
}

// chunk is one month of a history, which it takes up from start to end.
type chunk struct {
	month      month
	body       []byte
	start, end int
}

func (h history) chunks() iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		for in := (decoder{rest: h}); len(in.rest) > 0; {
			c := chunk{start: len(h) - len(in.rest), month: month(in.number())}
			c.body = in.bytes()
			if c.end = len(h) - len(in.rest); in.failed || !yield(c) {
				return
			}
		}
	}
}

// chunk returns that of a month, or else an empty one at the place where it would be.
func (h history) chunk(m month) chunk {
	for c := range h.chunks() {
		if c.month == m {
			return c
		} else if c.month > m {
			return chunk{month: m, start: c.start, end: c.start}
		}
	}
	return chunk{month: m, start: len(h), end: len(h)}
}

// replace returns the history with another body in a chunk's place.
func (h history) replace(c chunk, body []byte) history {
	var store [2 * binary.MaxVarintLen64]byte
	head := store[:0]
	if len(body) > 0 {
		head = binary.AppendUvarint(binary.AppendUvarint(head, uint64(c.month)), uint64(len(body)))
	}
	return slices.Concat(h[:c.start], head, body, h[c.end:])
}

// since leaves out the earlier months.
func (h history) since(m month) history { return h[h.chunk(m).start:] }

// rows yields the chunk's days. Each row is good until the next.
func (c chunk) rows() iter.Seq2[day, row] {
	return func(yield func(day, row) bool) {
		in, first := decoder{rest: c.body}, c.month.first()
		var used row
		for in.number(); len(in.rest) > 0; {
			d := first + day(in.number())
			used = used[:0]
			for range in.count() {
				used = append(used, in.seconds())
			}
			if in.failed || !yield(d, used) {
				return
			}
		}
	}
}

// rows yields the days from one up to, but not including, another.
func (h history) rows(from, until day) iter.Seq2[day, row] {
	return func(yield func(day, row) bool) {
		for c := range h.since(from.month()).chunks() {
			for d, used := range c.rows() {
				if d >= until || d >= from && !yield(d, used) {
					return
				}
			}
		}
	}
}

const endOfDays = day(math.MaxInt32)

func appendRow(body []byte, dayOfMonth day, used row) []byte {
	if len(body) == 0 {
		body = append(body, 0)
	}
	body[0] = byte(dayOfMonth)
	body = binary.AppendUvarint(append(body, byte(dayOfMonth)), uint64(len(used)))
	for _, amount := range used {
		body = appendSeconds(body, amount)
	}
	return body
}

// plus returns the history with more used on one day.
func (h history) plus(d day, used row) history { return h.merge(d, used, row.plus) }

// with returns the history with another row for one day.
func (h history) with(d day, used row) history {
	return h.merge(d, used, func(_, updated row) row { return updated })
}

func (h history) merge(d day, used row, combine func(old, updated row) row) history {
	if used.isZero() {
		return h
	}
	c := h.chunk(d.month())
	first := c.month.first()
	var store [512]byte
	body := store[:0]
	if len(c.body) == 0 || first+day(c.body[0]) < d {
		return h.replace(c, appendRow(append(body, c.body...), d-first, used))
	}
	placed := false
	for each, old := range c.rows() {
		if each == d {
			old, placed = combine(old, used), true
		} else if each > d && !placed {
			body, placed = appendRow(body, d-first, used), true
		}
		body = appendRow(body, each-first, old)
	}
	return h.replace(c, body)
}

// folded returns the history with all of a month on its first day.
func (h history) folded(m month) history {
	c := h.chunk(m)
	var total row
	for _, used := range c.rows() {
		total = total.plus(used)
	}
	if total == nil {
		return h
	}
	return h.replace(c, appendRow(nil, 0, total))
}
