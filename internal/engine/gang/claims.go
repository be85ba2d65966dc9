package gang

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/resource"
)

// TryClaims decides on a gang that has preempted, and so holds a node for each member. It
// places them once all the room is free, and drops all the claims if one cannot be met.
// woken is the hold that has changed.
func (g *Gangs) TryClaims(woken *books.Hold) {
	b, app := g.books, woken.Ask.App
	var plan Placements
	var total resource.Sum
	var term books.Term // of the member that runs longest
	needs := map[*books.Node]resource.Vector{}
	for a := range app.Aside.All() {
		h := a.Extra().Hold
		if h == nil || !a.Spec.Placeholder {
			continue
		}
		if app.IsHalted() || !h.Node.Schedulable || !h.Node.CouldHostAsk(a) || a.IsExcludedFrom(h.Node) || !a.MayShare(h.Node, woken.Node) {
			b.Backlog.Requeue(a)
			return
		}
		if h.AwaitsVictims() {
			return // the end of a victim wakes that hold
		}
		plan, needs[h.Node] = append(plan, books.Placement{Ask: a, Node: h.Node}), needs[h.Node].Plus(a.Size.Vector)
		total.Add(a.Size.Vector)
		own := a.Term()
		term.End, term.Needs = max(term.End, own.End), term.Needs|own.Needs
	}
	request := woken.Ask.Request()
	request.Size, request.Waived = &demand.Size{Vector: total.Vector()}, books.AllRules&^books.Max
	refused := b.Gate.Check(&request).Refused()
	if t := g.finder.Try(plan[0].Ask); refused && woken.AwaitsQuota() {
		t.RetryLater()
		return
	}
	if refused || slices.ContainsFunc(plan, func(p books.Placement) bool {
		return !hasFree(p.Node, needs[p.Node], app.Queue) || p.Node.MeetsWindow(needs[p.Node], term)
	}) {
		b.Backlog.Requeue(woken.Ask)
		return
	}
	for _, placement := range plan {
		if t := g.finder.Try(placement.Ask); !t.Passes(placement.Node, true) {
			g.awaitPredicates(plan, &t)
			return
		}
	}
	g.Announce(plan)
}

func hasFree(n *books.Node, need resource.Vector, leaf *books.Queue) bool {
	reserved := n.ReservedFor(leaf)
	return !slices.ContainsFunc(need, func(e resource.Entry) bool {
		return e.Amount > min(n.Free(e.ID), resource.Add(max(0, n.Shared(e.ID)), reserved.Get(e.ID)))
	})
}

func (g *Gangs) awaitPredicates(plan Placements, t *fit.Trial) {
	h, now := t.Ask.Extra().Hold, g.books.Env.Now
	if h.RefusedSince = cmp.Or(h.RefusedSince, now); now.Since(h.RefusedSince) < books.ClaimPatience {
		t.RetryLater()
		return
	}
	for _, placement := range plan {
		placement.Ask.Edit().WastedRounds++
	}
	g.books.Backlog.Requeue(t.Ask)
}
