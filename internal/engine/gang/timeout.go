package gang

import (
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
)

// A gang's timeout runs from the moment that it is first in line and some member has
// room. It is first when it has a booking, or when it could have none however long it waited.

// reviewDelay spaces the looks at all waiting gangs that follow changes of nodes and limits.
const reviewDelay = 10 * time.Second

// Wake tells of changes in the books.
func (g *Gangs) Wake(kinds books.Kinds) {
	b := g.books
	g.frontChanged = true
	if kinds&(books.NodesChanged|books.SettingsChanged) != 0 && b.Gangs.InLine.Len() > 0 && !g.review.Armed() {
		b.Env.Timeouts.Arm(&g.review, b.Env.Now.Add(reviewDelay), func() {
			for _, app := range b.Gangs.InLine.Items {
				g.noteIfHopeless(app.Gang.Lead())
			}
		})
	}
}

func (g *Gangs) noteIfHopeless(lead *books.Ask) {
	if !lead.App.Gang.Timer.Armed() && !g.books.CouldEverRun(lead.App, lead.Shape.Size) {
		g.books.Gangs.AtFront.Add(lead.App)
		g.frontChanged = true
	}
}

// StartTimeouts runs when no decision is left.
func (g *Gangs) StartTimeouts() {
	front := &g.books.Gangs.AtFront
	if front.Len() == 0 || !g.frontChanged {
		return
	}
	g.frontChanged = false
	for i := front.Len() - 1; i >= 0; i-- {
		app := front.Items[i]
		lead := app.Gang.Lead()
		switch {
		case lead == nil || app.Gang.Timer.Armed():
		case !g.anyMemberHasRoom(lead):
			continue
		case lead.Booking() != nil || lead.Extra().Unbookable.Alone || lead.Clashes() || !g.books.CouldEverRun(app, lead.Shape.Size):
			g.startTimeout(app)
		}
		front.Remove(app)
	}
}

func (g *Gangs) anyMemberHasRoom(lead *books.Ask) bool {
	b := g.books
	for i, part := range lead.Shape.Size.EachPart {
		if !b.Room.HasOnePlace(i, part, lead.Term()) {
			continue
		}
		request := lead.Request()
		if request.Size, request.Waived = part.Size, request.Waived|books.Booked; lead.App.IsSchedulable() && !b.Gate.Check(&request).Refused() {
			return true
		}
	}
	return false
}
