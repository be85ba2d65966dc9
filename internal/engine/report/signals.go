package report

import (
	"hash/crc32"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	signalInterval = time.Second
	// A reason is reported when it changes, and for one ask at most this often.
	retellSeconds = 15
	// These bound one round of reports, in all and for each application.
	reportsPerRound = 400
	reportsPerApp   = 100
	looksPerRound   = 4000
)

// signals is the state of what is told to the resource manager about asks that wait:
// their reasons, and whether more nodes would help. It runs at rest, and only after a change.
type signals struct {
	timer books.Timer
	due   bool
	// unscanned and unswept say that something has changed since the last scan for the
	// autoscaler, and since the last sweep over all reasons began.
	unscanned, unswept bool
	nextScan           books.Instant
	// sweeping is the rest of that sweep. Applications with new asks go before it.
	sweeping collections.FIFO[*books.App]
}

// Wake tells of a change in the books.
func (p *Reporter) Wake() {
	p.version++
	p.lastGangBlockage = blockage{}
	p.signals.unscanned, p.signals.unswept = true, true
}

// Rest runs when no decision is left, and arms the next round of signals if any is owed.
func (p *Reporter) Rest() {
	b, s := p.books, &p.signals
	if b.Backlog.Waiting == 0 {
		for b.Changes.PopAsking() != nil {
		}
		s.sweeping = nil
		return
	}
	behind := s.unswept || s.unscanned || len(s.sweeping) > 0 || b.Changes.AnyAsking()
	if b.Env.Events != nil && behind && !b.Env.Paused && !s.timer.Armed() {
		b.Env.Timers.Arm(&s.timer, b.Env.Now.Add(signalInterval), func() { s.due = true })
	}
}

// Stop ends the signals of a partition that is gone.
func (p *Reporter) Stop() { p.signals.timer.Stop() }

// Signal sends a round of signals if one is due. That is no decision, so it reports false.
func (p *Reporter) Signal() bool {
	if p.signals.due {
		p.signals.due = false
		p.signalAutoscaler()
		p.reportReasons()
		p.Rest()
	}
	return false
}

func (p *Reporter) reportReasons() {
	b, s := p.books, &p.signals
	if len(s.sweeping) == 0 && s.unswept {
		s.unswept = false
		b.Queues.Root.Walk(func(q *books.Queue) {
			if !q.Pending.IsZero() {
				s.sweeping = append(s.sweeping, q.Apps.Items...)
			}
		})
	}
	reports, looks := 0, 0
	for reports < reportsPerRound && looks < looksPerRound && (b.Changes.AnyAsking() || len(s.sweeping) > 0) {
		app := b.Changes.PopAsking()
		if app == nil {
			app = s.sweeping.Pop()
		}
		sent, looked, done := p.reportReasonsOf(app)
		if reports, looks = reports+sent, looks+looked+1; !done {
			s.unswept = true // the next round comes back to it
		}
	}
}

// reportReasonsOf reports those of an application's asks whose blocker has changed.
func (p *Reporter) reportReasonsOf(app *books.App) (sent, looked int, done bool) {
	done = true
	narrator, narrates := p.books.Env.Shim.(msg.Narrator)
	second := uint32(p.books.Env.Now / books.Instant(time.Second))
	for first, count := range app.WaitingGroups() {
		looked++
		b := p.blockageOf(first)
		if b.kind == msg.AwaitsTurn || b.kind == msg.AwaitsSwap {
			continue
		}
		fingerprint := b.fingerprint()
		if first.Told == fingerprint && (count == 1 || first.Shape.Tail.Told == fingerprint) {
			continue
		}
		text := p.words.sentence(first, b)
		for a := first; count > 0; a, count = a.Next, count-1 {
			switch {
			case a.Told == fingerprint:
			case sent == reportsPerApp:
				return sent, looked, false
			case a.Told != 0 && second-a.ToldAt < retellSeconds:
				done = false
			default:
				a.Told, a.ToldAt = fingerprint, second
				sent++
				if p.books.Env.Tell(a, text); narrates {
					narrator.Waits(a.Spec, b.kind, text)
				}
			}
		}
	}
	return sent, looked, done
}

// fingerprint identifies a blocker without its numbers. It is never zero.
func (b blockage) fingerprint() uint32 {
	where := ""
	if b.queue != nil {
		where = b.queue.Path
	} else if b.limit != nil {
		where = b.limit.Queue
	}
	return crc32.ChecksumIEEE([]byte(string(b.kind)+where)) | 1
}
