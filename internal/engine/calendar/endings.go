package calendar

import "github.com/allot-scheduler/allot/internal/engine/books"

// ending is room that a site should gain.
type ending struct {
	at           books.Instant
	site, amount int
}

// endings is a heap, soonest first, once it is arranged. A plan mostly needs only the first
// few of many, so sorting them all would be its largest cost.
type endings []ending

func (h endings) arrange() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.sink(i)
	}
}

func (h *endings) pop() ending {
	all, last := *h, len(*h)-1
	first := all[0]
	all[0], *h = all[last], all[:last]
	h.sink(0)
	return first
}

func (h endings) sink(i int) {
	for child := 2*i + 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].at < h[child].at {
			child++
		}
		if h[i].at <= h[child].at {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}
