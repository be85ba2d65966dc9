package nodes

import (
	"math/bits"
	"slices"
)

// RemembersGains reports whether Gainer can name every gain since a count of them.
func (x *Index) RemembersGains(since uint64) bool { return x.Gains-since <= gainLogSize }

// Gainer returns the slot of the node that made one of the latest gains.
func (x *Index) Gainer(gain uint64) int32 { return x.gainLog[gain%gainLogSize] }

// BeginTrial stops the counting of gains until EndTrial. By then all that was taken must
// have been given back: a plan that is tried and dropped frees no room, and must wake nobody.
func (x *Index) BeginTrial() { x.inTrial = true }

// EndTrial undoes BeginTrial.
func (x *Index) EndTrial() { x.inTrial = false }

// InTrial reports whether a trial has begun and not ended.
func (x *Index) InTrial() bool { return x.inTrial }

// All yields the slots in the set, lowest first.
func (s Set) All(yield func(int32) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(int32(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// HasAll reports whether the set holds every slot of other.
func (s Set) HasAll(other Set) bool {
	for i, word := range other {
		if i < len(s) {
			word &^= s[i]
		}
		if word != 0 {
			return false
		}
	}
	return true
}

// AddAll puts every slot of other into the set.
func (s *Set) AddAll(other Set) {
	for i, word := range other {
		if i == len(*s) {
			*s = append(*s, 0)
		}
		(*s)[i] |= word
	}
}

// Put adds a slot to the set, or takes it out.
func (s *Set) Put(slot int32, in bool) {
	if in {
		s.Add(slot)
	} else {
		s.Remove(slot)
	}
}

// Without returns a copy of the set that lacks the slots of other.
func (s Set) Without(other Set) Set {
	rest := slices.Clone(s)
	for i := range min(len(rest), len(other)) {
		rest[i] &^= other[i]
	}
	return rest
}
