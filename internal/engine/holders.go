package engine

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// anyRoom admits the sizes that some node has room for.
type anyRoom struct{ nodes *books.Nodes }

func (r anyRoom) Admits(front demand.Front) bool {
	return slices.ContainsFunc(front, func(d demand.Demand) bool { return r.nodes.HasRoom(d.Size) })
}

// placeHolder decides on one hold whose node has changed, or whose ask has room elsewhere.
func (p *placer) placeHolder() bool {
	holds := &p.books.Holds
	found := holds.NextDue()
	if found == nil && holds.Listed.Len() > 0 {
		holds.Listed.Each(anyRoom{&p.books.Nodes}, func(e *sorter.Entry[*books.Hold]) bool {
			found = e.Client
			return false
		})
	}
	if found != nil {
		p.tryHold(found)
	}
	return found != nil
}

// tryHold places a holder, ends a hold that can no longer serve, or leaves it to wait.
func (p *placer) tryHold(h *books.Hold) {
	if p.line.Flush(); h.Ask.Spec.Placeholder {
		p.gangs.TryClaims(h)
		return
	}
	b, a, n := p.books, h.Ask, h.Node
	t := p.finder.Try(a)
	clearing := h.AwaitsVictims()
	switch hasQuota := b.Holds.HasQuota(h); {
	case a.App.IsHalted() || !n.CouldHostAsk(a) || a.IsExcludedFrom(n) || !n.Schedulable && h.Kind != books.Required, !hasQuota && !clearing && !h.AwaitsQuota():
		b.Backlog.Requeue(a)
		return
	case !hasQuota:
		p.restHold(h, &t)
		return
	}

	fits := h.Fits()
	if fits && t.Passes(n, true) {
		p.committer.place(a, n)
		return
	}
	if h.Kind == books.Required {
		p.keepRequiredHold(h, &t, fits)
		return
	}
	elsewhere := t.FindReservedNode()
	if elsewhere == nil {
		elsewhere = t.FindSharedNode()
	}
	if elsewhere != nil {
		p.committer.place(a, elsewhere)
		return
	}
	if fits && !clearing && h.RefusedSince == 0 {
		h.RefusedSince = b.Env.Now
	}
	switch {
	case fits && !clearing && b.Env.Now.Since(h.RefusedSince) >= books.ClaimPatience:
		a.Edit().WastedRounds++
		t.Veto()
	case !fits && !clearing && h.Kind == books.Claim:
		b.Backlog.Requeue(a)
	case fits || t.Calls > 0 || b.Nodes.HasRoom(a.Size):
		p.restHold(h, &t)
	default:
		b.Holds.List(h)
	}
}

// restHold leaves a hold alone until its node changes or its retry is due.
func (p *placer) restHold(h *books.Hold, t *fit.Trial) {
	p.books.Holds.Unlist(h)
	t.RetryLater()
}

// keepRequiredHold runs when a required ask could not be placed on its held node.
func (p *placer) keepRequiredHold(h *books.Hold, t *fit.Trial, fits bool) {
	a, now := h.Ask, p.books.Env.Now
	switch {
	case fits && h.RefusedSince == 0:
		h.RefusedSince = now
		fallthrough
	case fits && a.Extra().HasPreempted && now.Since(h.RefusedSince) < books.ClaimPatience:
		p.restHold(h, t)
	case fits:
		a.Edit().WastedRounds++
		t.Veto()
	case p.preemptor.ClearRequiredNode(h, t):
		p.restHold(h, t)
	}
}
