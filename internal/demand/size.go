package demand

import (
	"encoding/binary"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Size is a vector that equal asks share, so that they also share what the node
// index has learnt about it.
type Size struct {
	resource.Vector
	// FullAt is the index's count of gains when no node had room; 0 if never.
	FullAt uint64
	// Witness is the slot of the node that last had room.
	Witness int32

	users  int32
	merged bool // a lower bound for several sizes, which no ask has
}

// Nothing is the empty size. It is shared and must never reach a node index.
var Nothing = &Size{}

// Sizes interns the sizes of one partition. The zero value is ready for use.
type Sizes struct {
	byKey map[string]*Size
	last  *Size
	key   []byte
}

// Acquire returns the shared Size of v. Each call needs one Release.
func (t *Sizes) Acquire(v resource.Vector) *Size {
	if t.last == nil || !t.last.Equal(v) {
		key := t.keyOf(v)
		if t.last = t.byKey[string(key)]; t.last == nil {
			if t.byKey == nil {
				t.byKey = map[string]*Size{}
			}
			t.last = &Size{Vector: v}
			t.byKey[string(key)] = t.last
		}
	}
	t.last.users++
	return t.last
}

// Release forgets the size once nobody uses it.
func (t *Sizes) Release(s *Size) {
	if s.users--; s.users == 0 {
		delete(t.byKey, string(t.keyOf(s.Vector)))
		if t.last == s {
			t.last = nil
		}
	}
}

// Len is the number of distinct sizes in use.
func (t *Sizes) Len() int { return len(t.byKey) }

func (t *Sizes) keyOf(v resource.Vector) []byte {
	t.key = t.key[:0]
	for _, e := range v {
		t.key = binary.LittleEndian.AppendUint16(t.key, uint16(e.ID))
		t.key = binary.LittleEndian.AppendUint64(t.key, uint64(e.Amount))
	}
	return t.key
}
