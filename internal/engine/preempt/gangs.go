package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// maxBroken bounds the gangs that are remembered. The members of an older one were of no
// use to the hunts that broke the newer ones.
const maxBroken = 16

// isMember reports whether an ask belongs to its application's gang.
func isMember(a *books.Ask) bool { return a.Spec.TaskGroup != "" }

// brokenGangs are the last gangs to have lost a member to preemption, oldest first. A gang
// is of no use short-handed, so taking its other members costs nothing more.
type brokenGangs []*brokenGang

type brokenGang struct {
	app     *books.App
	members []*books.Ask // as they were when it broke
	// wholeAt is the application's count of grants once every victim has a successor.
	wholeAt int64
	// evicted are the victims that had yet to end at change checkedAt, and leaving their sum.
	evicted   []*books.Ask
	leaving   resource.Vector
	checkedAt uint64
}

func (b brokenGangs) find(app *books.App) *brokenGang {
	for _, g := range b {
		if g.app == app {
			return g
		}
	}
	return nil
}

func (b brokenGangs) has(app *books.App) bool {
	g := b.find(app)
	return g != nil && app.Grants < g.wholeAt
}

// leavingOf sums the members that have been evicted from a gang and have yet to end, as of
// some count of changes.
func (b brokenGangs) leavingOf(app *books.App, changes uint64) resource.Vector {
	g := b.find(app)
	if g == nil {
		return nil
	}
	if g.checkedAt != changes {
		var sum resource.Sum
		g.evicted = slices.DeleteFunc(g.evicted, func(a *books.Ask) bool { return a.State != books.Allocated })
		for _, a := range g.evicted {
			sum.Add(a.Size.Vector)
		}
		g.leaving, g.checkedAt = sum.Vector(), changes
	}
	return g.leaving
}

// note records the gangs that evictions have broken.
func (b *brokenGangs) note(evicted []*books.Ask) {
	b.tidy()
	for _, a := range evicted {
		if !isMember(a) {
			continue
		}
		g := b.find(a.App)
		if g == nil {
			g = &brokenGang{app: a.App, members: runningMembers(a.App), wholeAt: a.App.Grants}
			*b = append(*b, g)
		}
		g.wholeAt, g.evicted, g.checkedAt = g.wholeAt+1, append(g.evicted, a), 0
	}
	*b = slices.Delete(*b, 0, max(0, len(*b)-maxBroken))
}

// tidy forgets the gangs that have ended or are whole again.
func (b *brokenGangs) tidy() {
	*b = slices.DeleteFunc(*b, func(g *brokenGang) bool { return g.app.Closed || g.app.Grants >= g.wholeAt })
}

func runningMembers(app *books.App) []*books.Ask {
	return slices.DeleteFunc(app.AsksInOrder(), func(a *books.Ask) bool { return a.State != books.Allocated || !isMember(a) })
}
