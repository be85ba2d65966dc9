// Package prefetch asks the processor to load memory that is about to be used. In a large
// cluster a decision spends most of its time waiting for memory, and the orders say well in
// advance what the next decisions will read. A hint changes no result and never faults. It is
// given on amd64 only, where its gain is measured.
package prefetch

import "unsafe"

// Start hints at the first bytes of a value. p may be nil.
func Start[T any](p *T, bytes uintptr) { lines(unsafe.Pointer(p), bytes) }

// Whole hints at all of a value. p may be nil.
func Whole[T any](p *T) { lines(unsafe.Pointer(p), unsafe.Sizeof(*p)) }
