package engine

import (
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/calendar"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/engine/gang"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/internal/engine/preempt"
	"github.com/allot-scheduler/allot/internal/inspect"
)

// placer takes an ask whose turn has come to a node, or to the feature that it needs.
type placer struct {
	books     *books.Books
	line      *line.Line
	finder    *fit.Finder
	gangs     *gang.Gangs
	calendar  *calendar.Calendar
	preemptor *preempt.Preemptor
	committer *committer
}

// placeNext decides on the first ask, in policy order, that has quota and room.
func (p *placer) placeNext() bool {
	meter := &p.books.Env.Meter
	began := meter.Begin(inspect.Decision)
	s, passedOver := p.line.Next()
	if s == nil {
		return false
	}
	p.decide(s.Head, passedOver)
	meter.End(inspect.Decision, began)
	return true
}

// protect calls the calendar, to which leftover work is hidden, and so behind all other.
func (p *placer) protect(a *books.Ask, nodes []books.Placement, passedOver bool) bool {
	p.books.Gate.TakesLeftovers = false
	return p.calendar.Protect(a, nodes, passedOver)
}

// placePromised decides on work that goes before the line and can run now: the rest of a
// gang that is partly placed, and then the owner of a booking.
func (p *placer) placePromised() bool {
	b := p.books
	for lead := range p.gangs.Remainders {
		if !lead.App.IsHalted() && b.CanRun(lead) {
			p.decide(lead, false)
			return true
		}
	}
	owner := p.calendar.Ready()
	if owner == nil {
		return false
	}
	if !b.Backlog.IsOfOneRank() {
		if s, passedOver := p.line.Next(); s != nil && s.Head.Overrides(owner) {
			p.decide(s.Head, passedOver)
			return true
		}
	}
	p.decide(owner, !b.Backlog.IsOfOneRank())
	return true
}

// decide places an ask or gang that a search has found, or changes the books so that the
// next search will find another. passedOver says that an earlier ask may lack only room.
func (p *placer) decide(a *books.Ask, passedOver bool) {
	if a.Spec.Placeholder {
		if plan := p.gangs.FindNodes(a); plan != nil && !p.protect(a, plan, passedOver) {
			p.gangs.Announce(plan)
		}
		return
	}
	if a.Spec.RequiredNode != "" {
		p.placeOnRequiredNode(a)
		return
	}
	meter, t := &p.books.Env.Meter, p.finder.Try(a)
	if t.Presume() {
		return
	}
	began := meter.Begin(inspect.SearchNodes)
	n := t.FindNode()
	meter.End(inspect.SearchNodes, began)
	switch {
	case n == nil && t.WasRefused():
		t.Classify()
	case n == nil:
		t.Veto()
	case a.Booking() == nil && p.line.BackOffBefore(a), p.protect(a, []books.Placement{{Ask: a, Node: n}}, passedOver):
	default:
		p.committer.place(a, n)
	}
}

// placeOnRequiredNode decides on an ask that can run on one node only, drained or not.
// If the node is short of room, the ask holds it and preempts at once.
func (p *placer) placeOnRequiredNode(a *books.Ask) {
	n := p.books.Nodes.ByID[a.Spec.RequiredNode]
	if n == nil || !n.CouldHostAsk(a) {
		p.books.Backlog.AwaitNode(a)
		return
	}
	t := p.finder.Try(a)
	hasRoom := n.HasRoomFor(a.Size.Vector, n.ReservedFor(a.App.Queue))
	switch {
	case !t.Passes(n, hasRoom):
		t.Veto()
	case hasRoom:
		p.committer.place(a, n)
	case p.committer.commit(books.Proposal{Holds: []books.Keep{{Ask: a, Node: n, Kind: books.Required}}}):
		p.books.Holds.Wake(a.Extra().Hold)
	}
}

// retry follows the timer of an ask that predicates have vetoed.
func (p *placer) retry(a *books.Ask) {
	switch a.State {
	case books.Holding:
		p.tryHold(a.Extra().Hold)
	case books.AwaitingSwap:
		p.gangs.TrySwap(a)
	case books.Vetoed:
		p.books.Backlog.Requeue(a)
	default:
		p.books.Backlog.ForgetVeto(a)
	}
}
