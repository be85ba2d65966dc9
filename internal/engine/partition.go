package engine

import (
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/calendar"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/engine/gang"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/internal/engine/preempt"
	"github.com/allot-scheduler/allot/internal/engine/report"
	"github.com/allot-scheduler/allot/internal/engine/reserve"
)

// partition wires the parts of the engine to one set of books.
type partition struct {
	books        *books.Books
	line         *line.Line
	finder       *fit.Finder
	gangs        *gang.Gangs
	calendar     *calendar.Calendar
	preemptor    *preempt.Preemptor
	reservations *reserve.Table
	reporter     *report.Reporter

	// These take inputs in.
	entry   entry
	work    work
	cluster cluster
	// These carry decisions out.
	placer    placer
	committer committer
	life      lifecycle
	pruner    pruner
}

func newPartition(env *books.Env, name string) *partition {
	b := books.New(env, name)
	p := &partition{books: b, line: line.New(b)}
	commit := p.committer.commit
	p.finder = fit.New(b, p.placer.retry)
	p.gangs = gang.New(b, p.finder, commit, p.life.startGangTimeout)
	p.calendar = calendar.New(b, p.line, p.finder, commit, p.gangs.Remainders)
	p.preemptor = preempt.New(b, p.line, p.finder, commit)
	p.reservations = reserve.New(b, p.line)
	p.reporter = report.New(b, p.line, p.calendar, p.reservations)

	p.pruner = pruner{books: b, line: p.line, preemptor: p.preemptor}
	p.life = lifecycle{books: b, committer: &p.committer, pruner: &p.pruner}
	p.committer = committer{books: b, finder: p.finder, gangs: p.gangs, calendar: p.calendar, life: &p.life}
	p.placer = placer{books: b, line: p.line, finder: p.finder, gangs: p.gangs, calendar: p.calendar, preemptor: p.preemptor, committer: &p.committer}
	p.entry = entry{books: b, gangs: p.gangs, preemptor: p.preemptor, life: &p.life, pruner: &p.pruner}
	p.work = work{books: b, life: &p.life, committer: &p.committer}
	p.cluster = cluster{books: b, reservations: p.reservations, life: &p.life, committer: &p.committer}
	return p
}

// step makes one decision and reports whether there was one to make. Work that was
// promised room goes first, then the policy order, and last what must never delay it.
func (p *partition) step() bool {
	p.finder.ProbeVacated()
	p.gangs.Form()
	p.flush()
	return p.placer.placeHolder() || p.gangs.SwapNext() || p.placer.placePromised() || p.calendar.Revise() || p.placer.placeNext() ||
		p.placeInReservedRoom() || p.calendar.BookAhead() ||
		p.books.Budgets.RunningLast > 0 && p.placeLeftover() || p.reporter.Signal()
}

func (p *partition) placeInReservedRoom() bool {
	a := p.reservations.Next()
	switch {
	case a == nil:
	case a.State == books.Holding:
		p.placer.tryHold(a.Extra().Hold)
	default:
		p.placer.decide(a, true)
	}
	return a != nil
}

// placeLeftover decides on work that a spent budget has sent to the very end of the line.
func (p *partition) placeLeftover() bool {
	p.flush()
	p.books.Gate.TakesLeftovers = true
	s, _ := p.line.Next()
	if s != nil {
		p.placer.decide(s.Head, true)
	}
	decided := s != nil || p.placeInReservedRoom()
	p.books.Gate.TakesLeftovers = false
	return decided
}

// rest runs when no decision is left, and arms what waits for a change.
func (p *partition) rest() {
	p.flush()
	p.gangs.StartTimeouts()
	p.line.BackOffUnplaced()
	p.passOnChanges()
	p.preemptor.Rest()
	p.reporter.Rest()
}

func (p *partition) flush() {
	p.line.Flush()
	p.passOnChanges()
}

// passOnChanges wakes the features with what has changed in the books.
func (p *partition) passOnChanges() {
	changes := &p.books.Changes
	if len(changes.Rekeyed) > 0 {
		for _, q := range changes.Rekeyed {
			p.preemptor.WatchMax(q)
			p.reservations.WatchOwner(q)
			p.calendar.WatchMax(q)
		}
		clear(changes.Rekeyed)
		changes.Rekeyed = changes.Rekeyed[:0]
	}
	if kinds := changes.TakeKinds(); kinds != 0 {
		p.gangs.Wake(kinds)
		p.calendar.Wake(kinds)
		p.preemptor.Wake(kinds)
		p.reservations.Wake(kinds)
		p.reporter.Wake()
	}
}
