package preempt

import (
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Preemptor makes the evictions of one partition.
type Preemptor struct {
	common
	askers  map[*books.Queue]*asker
	shedder shedder
	// dormant are the askers that have looked at the line since change dormantSince.
	dormant      []*asker
	dormantSince uint64
	// holds is how many there were at the last change.
	holds int
}

// New returns the preemptor of books.
func New(b *books.Books, l *line.Line, finder *fit.Finder, commit books.Commit) *Preemptor {
	p := &Preemptor{askers: map[*books.Queue]*asker{}}
	p.common = common{evictor: evictor{books: b, commit: commit}, line: l, finder: finder, noLosses: newLosses(), prey: map[*books.Queue]bool{}, families: families{books: b}, yielded: yielded{}}
	p.disruptor, _ = b.Env.Shim.(msg.Disruptor)
	p.shedder = shedder{common: &p.common, over: map[*books.Queue]*overMax{}}
	return p
}

// Wake tells of changes in the books. Asks that come and go bring no victim within reach,
// unless one gives up a claim.
func (p *Preemptor) Wake(kinds books.Kinds) {
	p.changes++
	holds := p.books.Holds.All.Len()
	if kinds&^books.AsksChanged != 0 || holds < p.holds {
		p.round++
	}
	if kinds&(books.WorkEnded|books.NodesChanged) != 0 && len(p.yielded) > 0 && p.books.Env.Now.Since(p.lastAt) >= comeback {
		p.yielded = yielded{}
	}
	p.holds = holds
	changes := &p.books.Changes
	for _, asker := range changes.Askers {
		if p.yielded.noteAsk(asker) {
			p.round++
		}
		p.Consider(asker.Queue, asker.From)
	}
	clear(changes.Askers)
	changes.Askers = changes.Askers[:0]
}

// Rest runs when no decision is left, and arms what was waiting for a change.
func (p *Preemptor) Rest() {
	if len(p.dormant) > 0 && p.dormantSince != p.changes {
		for _, k := range p.dormant {
			if k.dormant = false; p.askers[k.queue] == k {
				p.Consider(k.queue, max(k.lookedAt.Add(freshness), k.coolsAt))
			}
		}
		p.dormant = nil
	}
	p.shedder.rewatch()
	if len(p.broken) > 0 {
		p.broken.tidy()
	}
}

func (p *Preemptor) awaitChange(k *asker) {
	if len(p.dormant) == 0 {
		p.dormantSince = p.changes
	}
	if !k.dormant {
		k.dormant, p.dormant = true, append(p.dormant, k)
	}
}

// Consider makes sure that the asks of q are looked at no later than at.
func (p *Preemptor) Consider(q *books.Queue, at books.Instant) {
	if q.Apps.Len() == 0 || !p.books.MayPreemptFor(q) {
		return
	}
	k := p.askers[q]
	if k == nil {
		k = &asker{common: &p.common, awaitChange: p.awaitChange, queue: q, lookAt: books.Never, busy: map[*books.Ask]bool{}}
		p.askers[q] = k
	}
	k.lookAt = min(k.lookAt, at)
	k.arm(at)
}

// WatchMax follows a change of the usage or the max of a queue.
func (p *Preemptor) WatchMax(q *books.Queue) { p.shedder.watch(q) }

// Forget drops a queue that is gone.
func (p *Preemptor) Forget(q *books.Queue) {
	if k := p.askers[q]; k != nil {
		k.timer.Stop()
		delete(p.askers, q)
	}
	delete(p.noLosses.queues, q)
	delete(p.yielded, q)
	p.shedder.forget(q)
}
