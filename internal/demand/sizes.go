package demand

import (
	"encoding/binary"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Sizes interns the sizes of one partition. The zero value is ready for use. Each
// Acquire of any kind needs one Release.
type Sizes struct {
	byKey map[string]*Size
	last  *Size // the last plain one
	key   []byte
}

// Acquire returns the shared Size of v.
func (t *Sizes) Acquire(v resource.Vector) *Size {
	if t.last == nil || !t.last.Equal(v) {
		t.last = t.intern(&Size{Vector: v})
	}
	t.last.users++
	return t.last
}

// AcquireIn returns the shared Size of v in a class.
func (t *Sizes) AcquireIn(v resource.Vector, class *Class) *Size {
	s := t.intern(&Size{Vector: v, Class: class})
	s.users++
	return s
}

// AcquireGang returns the shared Size of a gang. The caller holds the sizes of the parts
// for as long as it holds this.
func (t *Sizes) AcquireGang(parts []Part, together string) *Size {
	s := parts[0].Size
	if len(parts) > 1 || parts[0].Count > 1 {
		wanted := Size{Parts: parts, Together: together}
		for _, part := range parts {
			wanted.Vector = wanted.Plus(part.Size.Times(part.Count))
		}
		s = t.intern(&wanted)
	}
	s.users++
	return s
}

func (t *Sizes) intern(wanted *Size) *Size {
	key := t.keyOf(wanted)
	s := t.byKey[string(key)]
	if s == nil {
		if t.byKey == nil {
			t.byKey = map[string]*Size{}
		}
		s = &Size{Vector: wanted.Vector, Class: wanted.Class, Parts: wanted.Parts, Together: wanted.Together}
		if len(s.Vector) <= len(s.store) {
			s.Vector = slices.Clip(append(s.store[:0], s.Vector...))
		}
		t.byKey[string(key)] = s
	}
	return s
}

// Release forgets the size once nobody uses it.
func (t *Sizes) Release(s *Size) {
	if s.users--; s.users == 0 {
		delete(t.byKey, string(t.keyOf(s)))
		if t.last == s {
			t.last = nil
		}
	}
}

// Len is the number of distinct sizes in use.
func (t *Sizes) Len() int { return len(t.byKey) }

func (t *Sizes) keyOf(s *Size) []byte {
	t.key = append(binary.AppendUvarint(t.key[:0], uint64(len(s.Together))), s.Together...)
	if s.Parts == nil {
		t.appendKey(s, 1)
	}
	for _, part := range s.Parts {
		t.appendKey(part.Size, part.Count)
	}
	return t.key
}

func (t *Sizes) appendKey(s *Size, count int64) {
	var class uint64
	if s.Class != nil {
		class = s.Class.ID
	}
	t.key = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(t.key, class), uint64(count)), uint64(len(s.Vector)))
	for _, e := range s.Vector {
		t.key = binary.LittleEndian.AppendUint16(t.key, uint16(e.ID))
		t.key = binary.LittleEndian.AppendUint64(t.key, uint64(e.Amount))
	}
}
