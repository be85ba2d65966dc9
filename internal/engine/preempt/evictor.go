package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
)

const (
	// instalment is how many victims are told to stop in one turn, and evictionChecks what
	// each counts for in the statistics.
	instalment     = 512
	evictionChecks = 4
)

// evictor commits proposals. One with many victims gets all its claims at once, and has the
// victims told in instalments. No search runs meanwhile: the books would show it room that is
// claimed and not being freed.
type evictor struct {
	books  *books.Books
	commit books.Commit
	broken brokenGangs
	// lastAt is when it last evicted.
	lastAt books.Instant

	// rest has the victims that are yet to be told, and hold waits for them.
	rest  books.Proposal
	hold  *books.Hold
	timer books.Timer
}

func (e *evictor) isBusy() bool { return e.hold != nil }

// evict commits a proposal that is sound.
func (e *evictor) evict(p books.Proposal) {
	if len(p.Evict) <= instalment || len(p.Holds) == 0 {
		e.apply(p)
		return
	}
	e.rest, p.Evict = p, nil
	e.apply(p)
	e.rest.Holds, e.hold = p.Holds[:1], p.Holds[0].Ask.Extra().Hold
	e.hold.Evicting = true
	e.takeTurn()
}

func (e *evictor) apply(p books.Proposal) {
	if e.commit(p) {
		e.broken.note(p.Evict)
		e.lastAt = e.books.Env.Now
	}
}

// takeTurn spares the rest if the claim has been given up.
func (e *evictor) takeTurn() {
	env, next, count := e.books.Env, e.rest, min(instalment, len(e.rest.Evict))
	if e.hold.Ask.Extra().Hold == e.hold {
		env.Stats.NodeChecks += uint64(count * evictionChecks)
		next.Evict = slices.DeleteFunc(next.Evict[:count], func(a *books.Ask) bool { return !a.CanBeVictim() })
		e.apply(next)
		if e.rest.Evict = e.rest.Evict[count:]; len(e.rest.Evict) > 0 {
			env.Hunts.Arm(&e.timer, env.Now, e.takeTurn)
			return
		}
		e.books.Holds.Wake(e.hold)
	}
	e.hold.Evicting = false
	e.rest, e.hold = books.Proposal{}, nil
}
