package sorter

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
)

// maxSlack is how many losses an inexact digest takes before it is made afresh.
// Making one costs many times more than a search that it misleads.
const maxSlack = 16

// digest caches the front of a set of entries. While fresh it is a lower bound for
// every one of them, and exact unless the front has merged demands.
type digest struct {
	fresh bool
	slack uint8
	front demand.Front
	store [1]demand.Demand
}

func (d *digest) reset() {
	if d.front == nil {
		d.front = d.store[:]
	}
	d.front, d.fresh, d.slack = d.front[:0], true, 0
}

// swap follows a member whose demands change from old to with; either may be empty.
func (d *digest) swap(old, with demand.Front) {
	if d.fresh {
		d.update(old, with)
	}
}

func (d *digest) update(old, with demand.Front) {
	if len(old) > 0 && !d.front.IsExact() {
		d.slack++
		d.fresh = d.slack < maxSlack
	} else {
		d.fresh = !slices.ContainsFunc(old, func(lost demand.Demand) bool {
			return slices.Contains(d.front, lost) && !slices.Contains(with, lost)
		})
	}
	if d.fresh {
		d.front = d.front.Merge(with)
	}
}
