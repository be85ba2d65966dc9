package demand

import (
	"github.com/allot-scheduler/allot/internal/resource"
)

// Size is the room that an ask or a gang wants, and on which nodes. Equal asks share
// one, so that they also share what searches for room have learnt about it.
type Size struct {
	// Vector is, for a gang, the total.
	resource.Vector
	// store holds a short vector, so that reading it costs no second miss of the cache.
	store [3]resource.Entry
	// Class is nil if no node is known to refuse the ask. A gang's are in its parts.
	Class *Class
	// FullAt is the index's count of gains when no node had room; 0 if never.
	FullAt uint64
	// Witness is the slot of the node that last had room.
	Witness int32
	users   int32
	// Parts is nil unless this is a gang of two or more.
	Parts  []Part
	merged bool // a lower bound for several sizes, which no ask has
	// Together, unless empty, is a node attribute whose value all of the gang must share.
	Together string

	// Shortages are the latest counts of places that fell short. For a gang it is the
	// latest failure to pack its parts together.
	Shortages []Shortage
	// Scattered are the latest findings that no one domain had the places for a gang.
	Scattered []Shortage
	// Ceiling is how many would fit if nothing ran.
	Ceiling Ceiling
}

// Part is the members of a gang that have one size and class.
type Part struct {
	Size  *Size
	Count int64
}

// Class stands for the asks that the same nodes have refused.
type Class struct {
	// ID is unique, and not 0.
	ID uint64
	// Barred has a bit for the slot of each such node.
	Barred []uint64
	// OnePerNode says that no two of them can share a node.
	OnePerNode bool
}

// Shortage says that the nodes had at most Places for a size when the index's count of
// gains was Gains. It holds for work that would end after After (in Unix nanoseconds),
// and that has at least the Guess and Doubt in Needs.
type Shortage struct {
	Gains         uint64
	Places, After int64
	Needs         Needs
}

// Ceiling says that the nodes, as of one Layout of the cluster, could hold Places of a
// size or, unless Exact, more.
type Ceiling struct {
	Layout uint64
	Places int64
	Exact  bool
}

// Nothing is the empty size. It is shared and must never reach a node index.
var Nothing = &Size{}

// IsPlain reports whether any one node with the room will do.
func (s *Size) IsPlain() bool { return s.Class == nil && s.Parts == nil }

// Cap returns how many of the places that one node has room for can be used together.
func (s *Size) Cap(places int64) int64 {
	if s.Class != nil && s.Class.OnePerNode {
		return min(places, 1)
	}
	return places
}

// EachPart yields the parts of a gang, and any other size as a part of one.
func (s *Size) EachPart(yield func(int, Part) bool) {
	if s.Parts == nil {
		yield(0, Part{s, 1})
	}
	for i, part := range s.Parts {
		if !yield(i, part) {
			return
		}
	}
}

func (s *Size) member() Part {
	if s.Parts == nil {
		return Part{s, 1}
	}
	return s.Parts[0]
}

// noHarderThan compares two sizes that are not the same one. Whether several parts can
// be packed says nothing about another gang, so such a gang answers only for itself.
func (s *Size) noHarderThan(other *Size) bool {
	switch {
	case len(s.Parts) > 1 || !s.FitsIn(other.Vector) || s.Together != "" && s.Together != other.Together:
		return false
	case s.Parts == nil && other.Parts == nil:
		return s.Class == nil || s.Class == other.Class
	}
	own := s.member()
	for _, part := range other.EachPart {
		if own.Count <= part.Count && (own.Size == part.Size || own.Size.noHarderThan(part.Size)) {
			return true
		}
	}
	return false
}

func (s *Size) lowerBound(other *Size) *Size {
	a, b := s.member(), other.member()
	bound := &Size{merged: true}
	bound.Vector = bound.store[:0]
	for _, e := range a.Size.Vector {
		if e.Amount = min(e.Amount, b.Size.Get(e.ID)); e.Amount > 0 {
			bound.Vector = append(bound.Vector, e)
		}
	}
	if a.Size.Class == b.Size.Class {
		bound.Class = a.Size.Class
	}
	count := min(a.Count, b.Count)
	if count == 1 {
		return bound
	}
	if a.Size == b.Size {
		bound = a.Size
	}
	whole := &Size{Vector: bound.Times(count), Parts: []Part{{bound, count}}, merged: true}
	if s.Together == other.Together {
		whole.Together = s.Together
	}
	return whole
}
