package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	// firstPause is the least time between two looks at a waiting job. After that each
	// pause is half of what it has waited, so a wait of a week takes two dozen looks.
	firstPause = time.Minute
	// longestKept is the length of Outcome.Longest.
	longestKept = 10
)

// wait samples what holds a job back. The time from one look to the next is put down to
// the blocker that the earlier one found.
type wait struct {
	causes   []cause
	current  int // in causes
	lookedAt time.Duration
}

type cause struct {
	blocker msg.Blocker
	text    string // as first seen
	time    time.Duration
}

func (w *wait) bringUpTo(now time.Duration) {
	if len(w.causes) > 0 {
		w.causes[w.current].time += now - w.lookedAt
	}
	w.lookedAt = now
}

// watch looks at the waiting jobs whose turn comes before the next instant. Nothing changes
// until then, so it looks now, and the run has no more instants for it.
func (r *run) watch(next time.Duration) {
	for r.looks.dueBefore(next) {
		p := r.looks.take()
		if !p.open || p.unstarted == 0 {
			continue
		}
		p.bringUpTo(r.now)
		blocker := r.blockerOf(p)
		if p.current = slices.IndexFunc(p.causes, func(c cause) bool { return c.blocker == blocker }); p.current < 0 {
			p.current = len(p.causes)
			p.causes = append(p.causes, cause{blocker: blocker, text: r.engine.Cause(r.clock(), r.partition, p.application.id, p.pendingKey())})
		}
		r.looks.add(max(next, r.now+min(max(firstPause, (r.now-p.Submit)/2), r.horizon-r.now)), p)
	}
}

func (r *run) blockerOf(p *progress) msg.Blocker {
	key := p.pendingKey()
	if key == "" {
		return Preempted // and set aside
	}
	return r.engine.Blocker(r.clock(), r.partition, p.application.id, key)
}

// endWait records what a job that is over mostly waited for.
func (r *run) endWait(p *progress) {
	if len(p.causes) == 0 {
		return
	}
	until := r.now
	if p.unstarted == 0 {
		until = p.Start
	}
	p.bringUpTo(until)
	chief := slices.MaxFunc(p.causes, func(a, b cause) int { return cmp.Compare(a.time, b.time) })
	p.WaitedFor, p.causes = chief.blocker, nil
	if p.Failure != nil || !r.options.Window.Contains(p.Submit) {
		return
	}
	longest, waited := r.outcome.Longest, p.Start-p.Submit
	place := len(longest)
	for place > 0 && longest[place-1].Wait < waited {
		place--
	}
	longest = slices.Insert(longest, place, LongWait{p.index, waited, chief.text})
	r.outcome.Longest = longest[:min(len(longest), longestKept)]
}
