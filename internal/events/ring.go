package events

import (
	"sync"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Record is a stored event, with the table that names its resources.
type Record struct {
	Event
	Names *resource.Names
}

// chunkSize is the step in which a ring takes memory, and the most that a reader
// copies while it keeps a writer waiting.
const chunkSize = 1024

type chunk [chunkSize]Record

// Ring keeps the latest events, numbered from zero. It is safe for concurrent use.
type Ring struct {
	mu       sync.Mutex
	settings Settings
	// The records low to next-1 are kept; chunks[0] holds low.
	low, next uint64
	chunks    []*chunk
	spare     *chunk
	// grown is closed by the next Append; nil while nobody waits.
	grown chan struct{}
}

// NewRing returns an empty ring with the default settings.
func NewRing() *Ring { return &Ring{settings: defaults()} }

// Configure replaces the settings as ParseSettings reads them. They apply even
// if there is an error, which only names the values that were ignored.
func (r *Ring) Configure(extra map[string]string) error {
	settings, err := ParseSettings(extra)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settings = settings
	r.trim()
	return err
}

// Settings returns the settings in force.
func (r *Ring) Settings() Settings {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.settings
}

// Append copies the events into the ring, unless tracking is off.
func (r *Ring) Append(names *resource.Names, events []Event) {
	if len(events) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.settings.Enabled {
		return
	}
	for len(events) > 0 {
		if r.next%chunkSize == 0 {
			r.grow()
		}
		free := r.chunks[len(r.chunks)-1][r.next%chunkSize:]
		n := min(len(free), len(events))
		for i := range n {
			free[i].Event, free[i].Names = events[i], names
		}
		events = events[n:]
		r.next += uint64(n)
		r.trim()
	}
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
}

func (r *Ring) grow() {
	if r.spare == nil {
		r.spare = new(chunk)
	}
	r.chunks, r.spare = append(r.chunks, r.spare), nil
}

func (r *Ring) trim() {
	capacity := uint64(r.settings.Capacity)
	if r.next-r.low <= capacity {
		return
	}
	low := r.next - capacity
	if spent := low/chunkSize - r.low/chunkSize; spent > 0 {
		r.spare = r.chunks[0]
		clear(r.chunks[:spent])
		r.chunks = r.chunks[spent:]
	}
	r.low = low
}

// Bounds returns the ID of the oldest record kept and the ID that the next one will get.
func (r *Ring) Bounds() (low, next uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.low, r.next
}

// Read returns up to count consecutive records from the ID start on. It returns
// none if start has been overwritten or is yet to come.
func (r *Ring) Read(start uint64, count int) []Record {
	var records []Record
	buffer := make([]Record, min(count, chunkSize))
	for len(records) < count {
		n := r.copyOut(buffer[:min(len(buffer), count-len(records))], start+uint64(len(records)))
		if n == 0 {
			break
		}
		records = append(records, buffer[:n]...)
	}
	return records
}

func (r *Ring) copyOut(into []Record, start uint64) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if start < r.low || start >= r.next {
		return 0
	}
	stored := r.chunks[start/chunkSize-r.low/chunkSize][start%chunkSize:]
	return copy(into, stored[:min(uint64(len(stored)), r.next-start)])
}

// Wait returns a channel that is closed once the record id exists, or sooner.
func (r *Ring) Wait(id uint64) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id < r.next {
		done := make(chan struct{})
		close(done)
		return done
	}
	if r.grown == nil {
		r.grown = make(chan struct{})
	}
	return r.grown
}
