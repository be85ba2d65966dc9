package nodes

import (
	"encoding/binary"
	"strings"
)

// names breaks ties between nodes by their IDs. Equal nodes tie all the time, and reading two
// strings would miss the cache twice. So each listing carries the tag of its ID: the first
// bytes after the stem with which all IDs begin. Only equal tags need the strings.
type names struct {
	bySlot []string
	stem   string
}

// set reports whether the stem has changed, and with it every tag. It can only shrink.
func (s *names) set(slot int32, id string) (restemmed bool) {
	if len(s.bySlot) == 0 {
		s.stem = id
	}
	if int(slot) == len(s.bySlot) {
		s.bySlot = append(s.bySlot, "")
	}
	for s.bySlot[slot] = id; !strings.HasPrefix(id, s.stem); restemmed = true {
		s.stem = s.stem[:len(s.stem)-1]
	}
	return restemmed
}

func (s *names) tag(slot int32) uint64 {
	var first [8]byte
	copy(first[:], s.bySlot[slot][len(s.stem):])
	return binary.BigEndian.Uint64(first[:])
}

// retag changes no order, so the rows stay where they are.
func (x *Index) retag() {
	for _, n := range x.bySlot {
		if n != nil {
			n.listing.tag = x.names.tag(n.Slot)
		}
	}
	for class := range x.lists {
		for _, c := range x.lists[class].chunks {
			for i := range c.rows {
				c.rows[i].tag = x.names.tag(c.rows[i].slot)
			}
		}
	}
}
