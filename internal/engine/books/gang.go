package books

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/resource"
)

// DefaultGangTimeout applies where an application gives none.
const DefaultGangTimeout = 15 * time.Minute

// Gang is the part of an application that deals with placeholders.
//
// Its pending placeholders are its members. They wait as one: the lead is in line, with
// the size of them all, and the others are set aside. Any change among them takes the
// lead out of line, until package gang forms them up again.
type Gang struct {
	// Total is what the application declared; empty if it only sent task groups.
	Total   resource.Vector
	Hard    bool
	Timeout time.Duration
	// Created is when the resource manager first saw the application; 0 if it did not say.
	Created Instant
	Timer   Timer
	// Settled says that all that was declared has been placed, or has timed out.
	Settled bool
	// HasPreempted says that its members have claimed room. Preemption keeps it.
	HasPreempted bool
	// Silence runs while members are awaited, and Silent says that no more are, until one
	// comes or goes. FailedAt is the index's count of gains at the last failure to place the
	// members. Package gang keeps the three.
	Silence  Timer
	Silent   bool
	FailedAt uint64
	// Clash is what predicates said at the last trial, if they refused a member only beside
	// the others.
	Clash map[string]int

	// members, the lead first, and what follows are set while the gang is in line.
	members  []*Ask
	size     *demand.Size
	declared uint32 // the longest run time that a member declares
	guessed  bool   // some member declares none

	groups map[string]*TaskGroup
	// placed counts its placeholders on nodes, and started its real members there.
	placed, started int
}

// Placed counts the placeholders on nodes. g may be nil.
func (g *Gang) Placed() int {
	if g == nil {
		return 0
	}
	return g.placed
}

// IsCovered reports whether a declared gang waits for no more placeholders.
func (g *Gang) IsCovered() bool { return len(g.Total) > 0 && g.Settled }

// Lead returns the member that is in line, or nil.
func (g *Gang) Lead() *Ask {
	if g.members == nil {
		return nil
	}
	return g.members[0]
}

// Lead returns the ask that stands in line for a: itself, or the lead of its gang.
func (a *Ask) Lead() *Ask {
	if a.State == Gathered {
		return cmp.Or(a.App.Gang.Lead(), a)
	}
	return a
}

// Members returns, for reading only, the asks that run together with one that is in
// line, itself included.
func (a *Ask) Members() []*Ask {
	if a.leads() {
		return a.App.Gang.members
	}
	return []*Ask{a}
}

func (a *Ask) leads() bool { return a.Spec.Placeholder && a.App.Gang.Lead() == a }

// Clashes reports whether a lead's gang has the room, and only lacks a way to place its
// members that predicates accept. No booking could help it.
func (a *Ask) Clashes() bool {
	if !a.leads() || a.App.Gang.Clash == nil {
		return false
	}
	return !slices.ContainsFunc(a.App.Gang.size.Parts, func(part demand.Part) bool { return !a.App.books.Room.HasPlaces(part) })
}

// IsRemainder reports whether the ask is a member of a gang that is partly placed. After a
// restart, that part may be real members that run already.
func (a *Ask) IsRemainder() bool {
	g := a.App.Gang
	return a.Spec.Placeholder && !g.Settled && (g.placed > 0 || g.started > 0 && len(g.Total) > 0)
}

// Gangs keeps the ledgers of gangs and their task groups.
type Gangs struct {
	books *Books
	// InLine have a lead, and Sizes counts them by the size of all their members.
	InLine collections.Roster[*App]
	Sizes  map[*demand.Size]int
	// Package gang empties the rest. Unformed have had a change among their members.
	// AtFront have no more gangs ahead of them. SwapsDue have both a placed placeholder
	// and a real ask.
	Unformed, AtFront collections.Roster[*App]
	SwapsDue          collections.FIFO[*TaskGroup]
}

// Form puts an application's gathered members in line as one, and returns the lead.
func (s *Gangs) Form(members []*Ask) *Ask {
	b, lead := s.books, members[0]
	g := lead.App.Gang
	var parts []demand.Part
	g.declared, g.guessed = 0, false
	at := map[*demand.Size]int{}
	for _, a := range members {
		size := a.ClassedSize()
		i, known := at[size]
		if !known {
			i, at[size], parts = len(parts), len(parts), append(parts, demand.Part{Size: size})
		}
		parts[i].Count++
		g.declared, g.guessed = max(g.declared, a.Declared), g.guessed || a.Declared == 0
	}
	slices.SortStableFunc(parts, func(a, b demand.Part) int { return s.harderFirst(a.Size, b.Size) })
	b.Backlog.unfile(lead)
	s.Unformed.Remove(lead.App)
	lead.forgetFailures()
	g.members, g.size, g.FailedAt = members, b.sizes.AcquireGang(parts, levelWithin(lead)), 0
	s.InLine.Add(lead.App)
	s.Sizes[g.size]++
	b.Backlog.Largest = b.Backlog.Largest.Max(g.size.Vector)
	b.Backlog.enterLine(lead)
	return lead
}

// levelWithin returns the attribute whose value a lead's gang must share, if no member has fixed it yet.
func levelWithin(a *Ask) string {
	if scope := scopeOf(a); !scope.pinned {
		return scope.attribute
	}
	return ""
}

// harderFirst is the order in which parts are packed: those with fewer nodes to choose
// from, and then the larger.
func (s *Gangs) harderFirst(a, b *demand.Size) int {
	hardness := func(size *demand.Size) (barred int, share float64) {
		for _, word := range barredFor(size) {
			barred += bits.OnesCount64(word)
		}
		for _, e := range size.Vector {
			share = max(share, float64(e.Amount)/float64(max(1, s.books.Nodes.Index.Total.Get(e.ID))))
		}
		return barred, share
	}
	barredA, shareA := hardness(a)
	barredB, shareB := hardness(b)
	return cmp.Or(barredB-barredA, cmp.Compare(shareB, shareA))
}

// MembersOf returns the members of a lead's gang that make up one of its parts.
func (a *Ask) MembersOf(part demand.Part) iter.Seq[*Ask] {
	return func(yield func(*Ask) bool) {
		for _, member := range a.Members() {
			if member.ClassedSize() == part.Size && !yield(member) {
				return
			}
		}
	}
}

// MemberOf returns the first of MembersOf.
func (a *Ask) MemberOf(part demand.Part) *Ask {
	members := a.Members()
	return members[slices.IndexFunc(members, func(member *Ask) bool { return member.ClassedSize() == part.Size })]
}

// unform follows a new placeholder, and any change of a pending one, which has left its own place.
func (s *Gangs) unform(changed *Ask) {
	app, g := changed.App, changed.App.Gang
	s.Unformed.Add(app)
	lead := g.Lead()
	if lead == nil {
		return
	}
	size := g.size
	g.members, g.size, g.Clash = nil, nil, nil
	s.InLine.Remove(app)
	if s.Sizes[size]--; s.Sizes[size] == 0 {
		delete(s.Sizes, size)
	}
	if lead != changed {
		s.books.Backlog.SetAside(lead, Gathered)
	}
	s.books.sizes.Release(size)
}

// Sync follows a change in what an application with a Gang has placed.
func (s *Gangs) Sync(app *App) {
	g := app.Gang
	if g == nil || g.Settled || len(g.Total) == 0 {
		return
	}
	g.Settled = !slices.ContainsFunc(g.Total, func(e resource.Entry) bool {
		return e.Amount > resource.Add(app.PlaceholderUsed.Get(e.ID), app.Used.Get(e.ID))
	})
}

// close forgets the gang of an application that has ended.
func (s *Gangs) close(app *App) {
	app.Gang.Timer.Stop()
	app.Gang.Silence.Stop()
	s.Unformed.Remove(app)
	s.AtFront.Remove(app)
}
