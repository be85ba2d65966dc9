package rmproxy

import (
	"sync"

	"github.com/allot-scheduler/allot/internal/msg"
)

// item is an input for the scheduler, or something else that the loop must do in
// its turn.
type item struct {
	input msg.Input
	do    func()
}

// inbox is the one FIFO of a resource manager. It is unbounded, because a shim
// pushes while it holds locks that the loop's callbacks need.
type inbox struct {
	mu    sync.Mutex
	items []item
	// filled has a token if items may be non-empty.
	filled chan struct{}
}

// maxKeptItems caps the storage kept from a burst.
const maxKeptItems = 1 << 14

func (b *inbox) push(items ...item) {
	b.mu.Lock()
	wasEmpty := len(b.items) == 0
	b.items = append(b.items, items...)
	b.mu.Unlock()
	if wasEmpty {
		signal(b.filled)
	}
}

// swap returns all that is queued, and queues into spent from now on.
func (b *inbox) swap(spent []item) []item {
	if cap(spent) > maxKeptItems {
		spent = nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	items := b.items
	b.items = spent[:0]
	return items
}

func (b *inbox) len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.items)
}
