package usage

import (
	"math/big"
	"math/bits"
)

// Seconds is an exact count of resource-seconds, in the unit of the resource: thousandths
// for vcore, bytes for memory. It has 128 bits, since a month of 4 TiB overflows 64.
type Seconds struct{ high, low uint64 }

// Product returns an amount held for some seconds. Neither may be negative.
func Product(amount, seconds int64) Seconds {
	high, low := bits.Mul64(uint64(amount), uint64(seconds))
	return Seconds{high, low}
}

// Plus returns s + other.
func (s Seconds) Plus(other Seconds) Seconds {
	low, carry := bits.Add64(s.low, other.low, 0)
	return Seconds{s.high + other.high + carry, low}
}

// Minus returns s - other, or zero if other is the greater.
func (s Seconds) Minus(other Seconds) Seconds {
	low, borrow := bits.Sub64(s.low, other.low, 0)
	high, borrow := bits.Sub64(s.high, other.high, borrow)
	if borrow != 0 {
		return Seconds{}
	}
	return Seconds{high, low}
}

// IsZero reports whether nothing was used.
func (s Seconds) IsZero() bool { return s == Seconds{} }

// Float returns the nearest float.
func (s Seconds) Float() float64 { return float64(s.high)*0x1p64 + float64(s.low) }

// Hours returns resource-hours as people count them: vcore in cores, all else in its own unit.
func (s Seconds) Hours(resourceName string) float64 {
	if resourceName == "vcore" {
		return s.Float() / (1000 * 3600)
	}
	return s.Float() / 3600
}

// Big returns the exact count.
func (s Seconds) Big() *big.Int {
	n := new(big.Int).SetUint64(s.high)
	return n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(s.low))
}

// String gives the exact count in decimal.
func (s Seconds) String() string { return s.Big().String() }

// MarshalJSON gives the exact count as a number.
func (s Seconds) MarshalJSON() ([]byte, error) { return s.Big().MarshalJSON() }
