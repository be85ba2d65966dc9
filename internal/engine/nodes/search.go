package nodes

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/prefetch"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Set is a set of node slots. The zero value is empty.
type Set []uint64

// Has reports whether the set holds slot.
func (s Set) Has(slot int32) bool {
	word := uint(slot) / 64 // unsigned, so that it compiles to a shift
	return word < uint(len(s)) && s[word]&(1<<(uint(slot)%64)) != 0
}

// Add puts slot into the set.
func (s *Set) Add(slot int32) {
	if missing := int(slot/64) + 1 - len(*s); missing > 0 {
		*s = append(*s, make(Set, missing)...)
	}
	(*s)[slot/64] |= 1 << (slot % 64)
}

// Remove takes slot out of the set.
func (s Set) Remove(slot int32) {
	if s.Has(slot) {
		s[slot/64] &^= 1 << (slot % 64)
	}
}

// Search yields the nodes with room for a size, in policy order. It is valid
// until the index changes.
type Search struct {
	index *Index
	size  resource.Vector
	// Nodes in among are the only ones yielded if only is set, and else are left out.
	among Set
	only  bool

	// few holds the nodes yet to be yielded, if the size needs a scarce resource.
	few    []*Node
	scarce bool

	wants   [maxColumns]want
	wanted  int
	cursors [maxColumns]cursor
	// Looked counts the listings and chunks examined.
	Looked int
}

type want struct {
	column int
	amount float32
}

type cursor struct {
	chunk, row int
	found      *listing // the next to yield from this list, once known
	yielded    bool
}

// Start begins a search among the nodes outside a set, or (with only) inside it.
func (s *Search) Start(x *Index, size resource.Vector, among Set, only bool) {
	s.index, s.size, s.among, s.only = x, size, among, only
	s.wanted, s.scarce, s.cursors = 0, false, [maxColumns]cursor{}
	for _, e := range size {
		column := int(e.ID) // the well-known resources come first
		if e.ID > resource.Pods {
			column = slices.Index(x.columns, e.ID)
		}
		if column < 0 {
			if carriers := x.carriersOf(e.ID); len(carriers) <= fewCarriers {
				s.startAmong(carriers)
				return
			}
			column = x.addColumn(e.ID)
		}
		if column >= 0 {
			s.wants[s.wanted] = want{column, float32(e.Amount)}
			s.wanted++
		}
	}
}

// Next returns the next node, or nil.
func (s *Search) Next() *Node {
	if s.scarce {
		return s.nextOfFew()
	}
	var best *cursor
	for class := range s.index.columns {
		at := &s.cursors[class]
		if l := &s.index.lists[class]; at.found == nil && at.chunk < len(l.chunks) {
			s.advance(l, at)
		}
		if at.found != nil && (best == nil || s.index.before(at.found, best.found)) {
			best = at
		}
	}
	if best == nil {
		return nil
	}
	n := s.index.bySlot[best.found.slot]
	best.found, best.yielded = nil, true
	return n
}

func (s *Search) admits(room *outline) bool {
	s.Looked++
	for _, w := range s.wants[:s.wanted] {
		if room[w.column] < w.amount {
			return false
		}
	}
	return true
}

func (s *Search) advance(l *list, at *cursor) {
	if !s.admits(&l.most) {
		at.chunk = len(l.chunks)
		return
	}
	for ; at.chunk < len(l.chunks); at.chunk, at.row = at.chunk+1, 0 {
		c := &l.chunks[at.chunk]
		if !s.admits(&c.most) {
			continue
		}
		tighten := at.row == 0
		for at.row < len(c.rows) {
			row := &c.rows[at.row]
			at.row++
			eligible := s.among.Has(row.slot) == s.only
			if eligible && !s.admits(&row.room) {
				continue
			}
			if tighten = false; eligible && s.index.bySlot[row.slot].room.Covers(s.size) {
				at.found = row
				if at.row < len(c.rows) { // the next search is likely to end there
					prefetch.Start(s.index.bySlot[c.rows[at.row].slot], placementBytes)
				}
				return
			}
		}
		if tighten {
			c.most = outline{}
			for i := range c.rows {
				c.most.cover(&c.rows[i].room)
			}
		}
	}
	if !at.yielded {
		l.most = outline{}
		for i := range l.chunks {
			l.most.cover(&l.chunks[i].most)
		}
	}
}

// HasRoom reports whether any node has room for size, using search if it must.
// Once the answer is no, only nodes that have gained room since are looked at.
func (x *Index) HasRoom(size *demand.Size, search *Search) bool {
	if size.FullAt == x.Gains {
		return false
	}
	if int(size.Witness) < len(x.bySlot) {
		if n := x.bySlot[size.Witness]; n != nil && n.Fits(size.Vector) {
			return true
		}
	}
	if size.FullAt != 0 && x.Gains-size.FullAt <= gainLogSize/8 {
		for ; size.FullAt < x.Gains; size.FullAt++ {
			if n := x.bySlot[x.gainLog[(size.FullAt+1)%gainLogSize]]; n != nil && n.Fits(size.Vector) {
				size.Witness = n.Slot
				return true
			}
		}
		return false
	}
	if n := x.any(size.Vector, search); n != nil {
		size.Witness = n.Slot
		return true
	}
	size.FullAt = x.Gains
	return false
}

// any returns some node with room. It tries the end of each list first, since
// that node is the last that the policy will fill, and so a lasting witness.
func (x *Index) any(size resource.Vector, search *Search) *Node {
	for class := range x.columns {
		if chunks := x.lists[class].chunks; len(chunks) > 0 {
			rows := chunks[len(chunks)-1].rows
			if n := x.bySlot[rows[len(rows)-1].slot]; n.Fits(size) {
				return n
			}
		}
	}
	search.Start(x, size, nil, false)
	return search.Next()
}
