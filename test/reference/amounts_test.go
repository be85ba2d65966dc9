package reference

import (
	"math"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The resources, in the order of their IDs. Transcripts write their initials, as
// in "v2,m1,g1".
var resourceNames = [...]string{"vcore", "memory", "pods", "gpu"}

type amounts [len(resourceNames)]int64

// bounds is a max, limit or guarantee. The zero value names nothing.
type bounds struct {
	amounts
	names [len(resourceNames)]bool
}

func parseBounds(text string) (b bounds) {
	for part := range strings.SplitSeq(text, ",") {
		if part != "" {
			r := strings.IndexByte("vmpg", part[0])
			b.amounts[r], _ = strconv.ParseInt(part[1:], 10, 64)
			b.names[r] = true
		}
	}
	return b
}

func boundsOf(quantities config.Quantities) (b bounds) {
	for r, name := range resourceNames {
		b.amounts[r], b.names[r] = quantities[name]
	}
	return b
}

func (b bounds) isSet() bool { return b != bounds{} }

// exceededBy returns the first resource of size that does not fit beside used, or -1.
func (b bounds) exceededBy(size, used amounts) int {
	for r := range size {
		if b.names[r] && size[r] > 0 && used[r]+size[r] > b.amounts[r] {
			return r
		}
	}
	return -1
}

func (b bounds) admits(size, used amounts) bool { return b.exceededBy(size, used) < 0 }

func (a amounts) isZero() bool { return a == amounts{} }

func (a amounts) plus(b amounts) amounts {
	return amounts{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}
}

func (a amounts) minus(b amounts) amounts {
	return amounts{a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]}
}

func (a amounts) atLeast(b amounts) amounts {
	return amounts{max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])}
}

func (a amounts) atMost(b amounts) amounts {
	return amounts{min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])}
}

func (a amounts) times(n int64) amounts { return amounts{a[0] * n, a[1] * n, a[2] * n, a[3] * n} }

// beyond is how far a exceeds b, where it does.
func (a amounts) beyond(b amounts) amounts { return a.minus(b).atLeast(amounts{}) }

// only keeps the resources that b has.
func (a amounts) only(b amounts) amounts {
	for i := range a {
		a[i] *= min(1, b[i])
	}
	return a
}

// fitsIn tests only the resources that a has.
func (a amounts) fitsIn(room amounts) bool {
	return a[0] <= max(0, room[0]) && a[1] <= max(0, room[1]) && a[2] <= max(0, room[2]) && a[3] <= max(0, room[3])
}

func (a amounts) overlaps(b amounts) bool {
	return min(a[0], b[0]) > 0 || min(a[1], b[1]) > 0 || min(a[2], b[2]) > 0 || min(a[3], b[3]) > 0
}

func (a amounts) vector() (v resource.Vector) {
	for r, amount := range a {
		if amount > 0 {
			v = append(v, resource.Entry{ID: resource.ID(r), Amount: amount})
		}
	}
	return v
}

func (a amounts) quantities() config.Quantities {
	quantities := config.Quantities{}
	for r, amount := range a {
		if amount > 0 {
			quantities[resourceNames[r]] = amount
		}
	}
	return quantities
}

func (a amounts) String() string {
	var parts []string
	for r, amount := range a {
		if amount != 0 {
			parts = append(parts, resourceNames[r][:1]+strconv.FormatInt(amount, 10))
		}
	}
	return strings.Join(parts, ",")
}

// copiesIn counts how many times a fits in room.
func (a amounts) copiesIn(room amounts) int64 {
	copies := int64(math.MaxInt32)
	for r, amount := range a {
		if amount > 0 {
			copies = min(copies, max(0, room[r])/amount)
		}
	}
	return copies
}

func amountsOf(v resource.Vector) (a amounts) {
	for _, e := range v {
		a[e.ID] = e.Amount
	}
	return a
}
