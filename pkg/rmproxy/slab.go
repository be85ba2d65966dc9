package rmproxy

// slabSize is small, since a shim that keeps one message keeps its whole slab alive.
const slabSize = 16

// slab hands out fresh values, allocated several at a time. None is ever used again, so a
// shim may keep what it was given.
type slab[T any] struct{ unused []T }

func (s *slab[T]) take() *T {
	if len(s.unused) == 0 {
		s.unused = make([]T, slabSize)
	}
	fresh := &s.unused[0]
	s.unused = s.unused[1:]
	return fresh
}
