package resource

import (
	"iter"
	"math"
	"slices"
)

// Sum is a ledger that vectors are added to and taken from. It is exact beyond
// the range of int64, so taking out what was put in always returns it to zero;
// only readings saturate. The zero value is empty.
type Sum struct {
	common [wellKnown]total
	// others is sorted by ID and holds no zero.
	others []namedTotal
}

// total is low + carry * 2^64.
type total struct{ low, carry int64 }

type namedTotal struct {
	id ID
	total
}

func (t *total) add(amount int64) {
	sum := t.low + amount
	if (sum^t.low)&(sum^amount) < 0 {
		t.carry += 1 | amount>>63
	}
	t.low = sum
}

func (t *total) plus(other total) {
	t.add(other.low)
	t.carry += other.carry
}

func (t total) negated() total {
	negated := total{low: ^t.low, carry: -t.carry}
	negated.add(1)
	return negated
}

func (t total) read() int64 {
	if t.carry != 0 {
		return math.MaxInt64 ^ (t.carry >> 63)
	}
	return t.low
}

// Add puts v into the sum.
func (s *Sum) Add(v Vector) {
	for _, e := range v {
		if e.ID < wellKnown {
			s.common[e.ID].add(e.Amount)
		} else {
			s.addOther(e.ID, total{low: e.Amount})
		}
	}
}

// Sub takes v out of the sum, which may go below zero.
func (s *Sum) Sub(v Vector) {
	for _, e := range v {
		if e.ID < wellKnown {
			s.common[e.ID].add(-e.Amount)
		} else {
			s.addOther(e.ID, total{low: -e.Amount})
		}
	}
}

// AddAmount puts an amount of one resource, of either sign, into the sum.
func (s *Sum) AddAmount(id ID, amount int64) {
	if id < wellKnown {
		s.common[id].add(amount)
	} else if amount != 0 {
		s.addOther(id, total{low: amount})
	}
}

// SubSum takes all of other out of the sum, exactly.
func (s *Sum) SubSum(other *Sum) {
	for id := range s.common {
		s.common[id].plus(other.common[id].negated())
	}
	for _, t := range other.others {
		s.addOther(t.id, t.negated())
	}
}

// AddSum puts all of other into the sum, exactly.
func (s *Sum) AddSum(other *Sum) {
	for id := range s.common {
		s.common[id].plus(other.common[id])
	}
	for _, t := range other.others {
		s.addOther(t.id, t.total)
	}
}

// Equal reports whether both sums hold exactly the same amounts.
func (s *Sum) Equal(other *Sum) bool {
	return s.common == other.common && slices.Equal(s.others, other.others)
}

// find is written out, since it is on the path of every GPU and a comparison function
// would cost more than the search.
func (s *Sum) find(id ID) (at int, found bool) {
	for high := len(s.others); at < high; {
		if mid := (at + high) / 2; s.others[mid].id < id {
			at = mid + 1
		} else {
			high = mid
		}
	}
	return at, at < len(s.others) && s.others[at].id == id
}

func (s *Sum) addOther(id ID, amount total) {
	i, found := s.find(id)
	if !found {
		s.others = slices.Insert(s.others, i, namedTotal{id: id})
	}
	if s.others[i].plus(amount); s.others[i].total == (total{}) {
		s.others = slices.Delete(s.others, i, i+1)
	}
}

// Get returns the amount of id.
func (s *Sum) Get(id ID) int64 {
	if id < wellKnown {
		return s.common[id].read()
	}
	return s.getOther(id)
}

func (s *Sum) getOther(id ID) int64 {
	if i, found := s.find(id); found {
		return s.others[i].read()
	}
	return 0
}

// OthersTotal adds up the amounts of all resources but vcore, memory and pods.
func (s *Sum) OthersTotal() (sum int64) {
	for i := range s.others {
		sum = Add(sum, s.others[i].read())
	}
	return sum
}

// Covers reports whether the sum has at least as much of everything in size.
func (s *Sum) Covers(size Vector) bool {
	for _, e := range size {
		if e.Amount > s.Get(e.ID) {
			return false
		}
	}
	return true
}

// IsZero reports whether every amount is zero.
func (s *Sum) IsZero() bool {
	var bits int64 // cheaper than comparing the array, which is a call
	for i := range s.common {
		bits |= s.common[i].low | s.common[i].carry
	}
	return bits == 0 && len(s.others) == 0
}

// All yields the amounts that are not zero, in order of ID.
func (s *Sum) All() iter.Seq2[ID, int64] {
	return func(yield func(ID, int64) bool) {
		for i := range len(s.common) + len(s.others) {
			if id, amount := s.at(i); amount != 0 && !yield(id, amount) {
				return
			}
		}
	}
}

func (s *Sum) at(i int) (ID, int64) {
	if i < len(s.common) {
		return ID(i), s.common[i].read()
	}
	other := &s.others[i-len(s.common)]
	return other.id, other.read()
}

// Vector returns a copy of the amounts that are not zero.
func (s *Sum) Vector() Vector {
	if s.IsZero() {
		return nil
	}
	v := make(Vector, 0, len(s.common)+len(s.others))
	for id, amount := range s.All() {
		v = append(v, Entry{id, amount})
	}
	return v
}
