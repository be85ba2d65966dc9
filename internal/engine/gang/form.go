package gang

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Silence is how long a gang waits for the rest of its declared placeholders. If none
// comes in that time, what has come is the gang.
const Silence = 5 * time.Second

// Form puts in line the gangs whose members have changed and are all known. It costs in
// proportion to those members.
func (g *Gangs) Form() {
	for unformed := &g.books.Gangs.Unformed; unformed.Len() > 0; {
		for _, app := range slices.Clone(unformed.Items) {
			g.form(app)
			unformed.Remove(app)
		}
	}
}

func (g *Gangs) form(app *books.App) {
	b, state := g.books, app.Gang
	var members []*books.Ask
	var known resource.Sum
	gathered := false
	for a := range app.Aside.All() {
		if a.Spec.Placeholder {
			members, gathered = append(members, a), gathered || a.State == books.Gathered
			known.Add(a.Size.Vector)
		}
	}
	if g.remainders.Remove(app); !gathered {
		// They all have claims, and may have waited only for the victims of one that has gone.
		if len(members) > 0 && members[0].State == books.Holding {
			state.Silent = true
			b.Holds.Wake(members[0].Extra().Hold)
		}
		return
	}
	// Claims that no longer cover the whole gang are of no use to it.
	for _, a := range members {
		b.Backlog.Requeue(a)
	}
	known.AddSum(&app.PlaceholderUsed)
	known.AddSum(&app.Used)
	if !known.Covers(state.Total) && !state.Settled && !state.Silent {
		if !state.Silence.Armed() {
			b.Env.Timeouts.Arm(&state.Silence, b.Env.Now.Add(Silence), func() {
				state.Silent = true
				b.Gangs.Unformed.Add(app)
			})
		}
		return
	}
	state.Silent = true
	state.Silence.Stop()
	slices.SortFunc(members, func(a, b *books.Ask) int {
		return cmp.Or(cmp.Compare(b.Spec.Priority, a.Spec.Priority), cmp.Compare(a.Created, b.Created), books.BySeq(a, b))
	})
	lead := b.Gangs.Form(members)
	if lead.IsRemainder() {
		g.remainders.Add(app)
	}
	g.noteIfHopeless(lead)
}

// Remainders yields the leads of the gangs that are partly placed. They go before the line.
func (g *Gangs) Remainders(yield func(*books.Ask) bool) {
	for _, app := range g.remainders.Items {
		if lead := app.Gang.Lead(); lead != nil && lead.IsRemainder() && !yield(lead) {
			return
		}
	}
}
