package scheduler

import (
	"container/heap"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// instant is a time in Unix nanoseconds.
type instant int64

func (t instant) add(d time.Duration) instant { return instant(resource.Add(int64(t), int64(d))) }

func (t instant) since(earlier instant) time.Duration {
	return time.Duration(resource.Sub(int64(t), int64(earlier)))
}

// timer is embedded in what it belongs to. Its zero value is not armed.
type timer struct {
	at    instant
	seq   uint64
	fire  func()
	heap  *timerHeap // nil unless armed
	index int
}

func (t *timer) armed() bool { return t.heap != nil }

func (t *timer) stop() {
	if t.heap != nil {
		heap.Remove(t.heap, t.index)
	}
}

// timerHeap orders timers by deadline, and then by when they were armed.
type timerHeap struct {
	timers []*timer
	armed  uint64
}

func (h *timerHeap) arm(t *timer, at instant, fire func()) {
	t.stop()
	h.armed++
	t.at, t.seq, t.fire = at, h.armed, fire
	heap.Push(h, t)
}

func (h *timerHeap) due(now instant) bool { return len(h.timers) > 0 && h.timers[0].at <= now }

func (h *timerHeap) fireOne(now instant) bool {
	if !h.due(now) {
		return false
	}
	t := h.timers[0]
	t.stop()
	t.fire()
	return true
}

func (h *timerHeap) next() time.Time {
	if len(h.timers) == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(h.timers[0].at))
}

// earlier takes a zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func (h *timerHeap) Len() int { return len(h.timers) }

func (h *timerHeap) Less(i, j int) bool {
	a, b := h.timers[i], h.timers[j]
	return a.at < b.at || a.at == b.at && a.seq < b.seq
}

func (h *timerHeap) Swap(i, j int) {
	h.timers[i], h.timers[j] = h.timers[j], h.timers[i]
	h.timers[i].index, h.timers[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*timer)
	t.heap, t.index, h.timers = h, len(h.timers), append(h.timers, t)
}

func (h *timerHeap) Pop() any {
	last := len(h.timers) - 1
	t := h.timers[last]
	t.heap, h.timers[last], h.timers = nil, nil, h.timers[:last]
	return t
}
