package store

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Shelf is one resource manager's part of the stored usage.
type Shelf struct {
	backend Backend
	prefix  string
}

// Shelf returns that of a resource manager.
func (s *Store) Shelf(rm string) Shelf {
	s.reading.RLock()
	defer s.reading.RUnlock()
	hash := sha256.Sum256([]byte(rm))
	return Shelf{s.backend, fmt.Sprintf("%x-", hash[:6])}
}

// List passes each piece, in any order.
func (s Shelf) List(each func(name string, piece []byte) error) error {
	return s.backend.List(Usage, s.prefix, func(name string, piece []byte) error { return each(strings.TrimPrefix(name, s.prefix), piece) })
}

// Put adds or replaces a piece.
func (s Shelf) Put(name string, piece []byte) error {
	return s.backend.Put(Usage, s.prefix+name, piece)
}

// Delete drops a piece, if it is there.
func (s Shelf) Delete(name string) error { return s.backend.Delete(Usage, s.prefix+name) }
