// Package resource holds amounts of named resources: immutable vectors for
// sizes and limits, and exact running sums for ledgers. An operation costs in
// proportion to the resources that its smaller operand names.
package resource

import (
	"math"
	"slices"
)

// Entry is an amount of one resource.
type Entry struct {
	ID     ID
	Amount int64
}

// Vector is a list of entries in ascending order of ID. It is never changed
// once built, so it may be shared, also between goroutines. As a size, an absent
// resource is zero; as a limit, it is unlimited.
type Vector []Entry

// Lookup returns the amount of id and whether the vector names it.
func (v Vector) Lookup(id ID) (int64, bool) {
	if int(id) < len(v) && v[id].ID == id {
		return v[id].Amount, true
	}
	return v.search(id)
}

func (v Vector) search(id ID) (int64, bool) {
	low, high := 0, min(len(v), int(id))
	for low < high {
		mid := (low + high) / 2
		switch {
		case v[mid].ID == id:
			return v[mid].Amount, true
		case v[mid].ID < id:
			low = mid + 1
		default:
			high = mid
		}
	}
	return 0, false
}

// Get returns the amount of id, or zero.
func (v Vector) Get(id ID) int64 {
	amount, _ := v.Lookup(id)
	return amount
}

// FitsIn reports whether room has at least as much of everything in v.
func (v Vector) FitsIn(room Vector) bool {
	for i, e := range v {
		// Most vectors name the same resources, and so need no lookup.
		if i < len(room) && room[i].ID == e.ID {
			if e.Amount > room[i].Amount {
				return false
			}
		} else if e.Amount > room.Get(e.ID) {
			return false
		}
	}
	return true
}

// Within reports whether v stays within limit, for the resources limit names.
func (v Vector) Within(limit Vector) bool {
	for i, e := range v {
		if i < len(limit) && limit[i].ID == e.ID { // as in FitsIn
			if e.Amount > limit[i].Amount {
				return false
			}
		} else if bound, limited := limit.Lookup(e.ID); limited && e.Amount > bound {
			return false
		}
	}
	return true
}

// Overlaps reports whether some resource is positive in both vectors.
func (v Vector) Overlaps(other Vector) bool {
	for _, e := range v {
		if e.Amount > 0 && other.Get(e.ID) > 0 {
			return true
		}
	}
	return false
}

// Equal reports whether both vectors have the same entries.
func (v Vector) Equal(other Vector) bool { return slices.Equal(v, other) }

// Positive returns the entries above zero.
func (v Vector) Positive() Vector {
	spent := func(e Entry) bool { return e.Amount <= 0 }
	if !slices.ContainsFunc(v, spent) {
		return v
	}
	return slices.DeleteFunc(slices.Clone(v), spent)
}

// Minus returns what is left of v after taking other; only positive entries stay.
func (v Vector) Minus(other Vector) Vector {
	if len(v) == 0 || len(other) == 0 && !slices.ContainsFunc(v, func(e Entry) bool { return e.Amount <= 0 }) {
		return v
	}
	var rest Vector
	for i, e := range v {
		if left := Sub(e.Amount, other.Get(e.ID)); left > 0 {
			rest = append(slices.Grow(rest, len(v)-i), Entry{e.ID, left})
		}
	}
	return rest
}

// Plus returns the saturating sum of both vectors.
func (v Vector) Plus(other Vector) Vector { return v.union(other, Add) }

// Max returns the smallest size that covers both.
func (v Vector) Max(other Vector) Vector {
	return v.union(other, func(a, b int64) int64 { return max(a, b) })
}

// Tighter returns the limit that both limits impose together.
func (v Vector) Tighter(other Vector) Vector {
	return v.union(other, func(a, b int64) int64 { return min(a, b) })
}

// Min returns the largest size that fits in both.
func (v Vector) Min(other Vector) Vector {
	var common Vector
	for _, e := range v {
		if amount := min(e.Amount, other.Get(e.ID)); amount > 0 {
			common = append(slices.Grow(common, len(v)-len(common)), Entry{e.ID, amount})
		}
	}
	return common
}

// Times returns count copies of the size v, saturating.
func (v Vector) Times(count int64) Vector {
	product := slices.Clone(v)
	for i, e := range product {
		product[i].Amount = Mul(e.Amount, count)
	}
	return product
}

func (v Vector) union(other Vector, both func(a, b int64) int64) Vector {
	if len(v) == 0 {
		return other
	}
	if len(other) == 0 {
		return v
	}
	merged := make(Vector, 0, max(len(v), len(other)))
	for len(v) > 0 && len(other) > 0 {
		switch {
		case v[0].ID < other[0].ID:
			merged, v = append(merged, v[0]), v[1:]
		case v[0].ID > other[0].ID:
			merged, other = append(merged, other[0]), other[1:]
		default:
			merged = append(merged, Entry{v[0].ID, both(v[0].Amount, other[0].Amount)})
			v, other = v[1:], other[1:]
		}
	}
	return append(append(merged, v...), other...)
}

// Add returns a + b, saturating.
func Add(a, b int64) int64 {
	sum := a + b
	if (sum^a)&(sum^b) < 0 {
		return math.MaxInt64 ^ (a >> 63)
	}
	return sum
}

// Sub returns a - b, saturating.
func Sub(a, b int64) int64 {
	difference := a - b
	if (a^b)&(a^difference) < 0 {
		return math.MaxInt64 ^ (a >> 63)
	}
	return difference
}

// Mul returns a * b, saturating. Neither may be negative.
func Mul(a, b int64) int64 {
	if b > 0 && a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}
