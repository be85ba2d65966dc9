package loop

import (
	"slices"
	"sync"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Item is either an input for the engine, or a function for the loop to call in its turn.
type Item struct {
	Input msg.Input
	// Names is the table whose IDs the input's vectors have; nil if it has no vector.
	// It is Manager.Names or, for an input with a name that is not there, one of its own.
	Names *resource.Names
	Do    func()
}

// inbox is the one FIFO of a resource manager. It is unbounded, because a shim
// pushes while it holds locks that the loop's callbacks need.
type inbox struct {
	mu    sync.Mutex
	items []Item
	// filled has a token if items may be non-empty.
	filled chan struct{}
}

// maxKeptItems caps the storage kept from a burst.
const maxKeptItems = 1 << 14

func (b *inbox) push(items ...Item) {
	b.mu.Lock()
	wasEmpty := len(b.items) == 0
	if cap(b.items)-len(b.items) < len(items) {
		// Doubling copies a burst once over; append would do so four times.
		b.items = slices.Grow(b.items, len(b.items)+len(items))
	}
	b.items = append(b.items, items...)
	b.mu.Unlock()
	if wasEmpty {
		signal(b.filled)
	}
}

// swap returns all that is queued, and queues into spent from now on.
func (b *inbox) swap(spent []Item) []Item {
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

// signal leaves a token in a channel that has room for one, unless it is there already.
func signal(token chan struct{}) {
	select {
	case token <- struct{}{}:
	default:
	}
}
