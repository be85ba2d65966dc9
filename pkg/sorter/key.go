package sorter

import "math"

// Key places an entry in an Order. Keys compare word by word, lowest first, and
// must be unique within an order. FIFO, fair and DRF orders differ only in the
// words that they put here.
type Key []int64

// Share returns the word for a share, which must not be negative or NaN.
func Share(share float64) int64 { return int64(math.Float64bits(share)) }
