package scheduler

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

type holdKind uint8

const (
	starving holdKind = iota // gives way to asks that outrank it
	claim                    // has preempted for the room
	required                 // can run on no other node
)

var holdMessages = [...]string{
	starving: "held for an ask that would starve",
	claim:    "held for an ask that has preempted",
	required: "held for an ask that requires this node",
}

const (
	// claimPatience is how long freed room is kept for an ask that predicates refuse:
	// they see a victim until the resource manager has finished with it.
	claimPatience = 30 * time.Second
	// holdPenalty keeps an ask whose held node refused it from holding another at once.
	holdPenalty = 10 * time.Minute
)

// hold keeps room on a node for a pending ask. Others may still use what the node
// has beyond that. Every kind but starving also keeps the ask's quota.
type hold struct {
	ask  *ask
	node *node
	kind holdKind
	// victims are the allocations whose end it waits for.
	victims []*ask
	// entry is in the order of holders, unless the hold waits for a retry.
	entry        sorter.Entry[*hold]
	due          bool
	refusedSince instant
}

// holding tracks a partition's holds.
type holding struct {
	holds roster[*hold]
	// holders finds a holder for which some other node has room.
	holders  sorter.Order[*hold]
	dueHolds fifo[*hold]
	// holdsMayLackQuota is set when usage has grown since starving holds were checked.
	holdsMayLackQuota bool
	starvation
	awaitingNode map[string]*roster[*ask] // by the node they require
}

func (p *partition) startHold(a *ask, n *node, kind holdKind) *hold {
	p.unfile(a)
	p.setAside(a, held)
	p.refused.remove(a)
	h := &hold{ask: a, node: n, kind: kind}
	h.entry.Client, a.more().hold = h, h
	n.holds = append(n.holds, h)
	p.holds.add(h)
	p.index.Take(&n.Node, nodes.Held, a.size.Vector)
	p.countHold(h, 1, (*resource.Sum).Add)
	p.listHolder(h)
	p.record(events.Event{Type: events.Node, Change: events.Add, Detail: events.NodeReservation, Object: n.ID, Reference: a.spec.Key,
		Message: holdMessages[kind], Resource: a.size.Vector})
	return h
}

func (p *partition) endHold(h *hold) {
	a, n := h.ask, h.node
	h.entry.Remove()
	a.extra.hold = nil
	p.forgetRefusal(a)
	n.holds = slices.DeleteFunc(n.holds, func(other *hold) bool { return other == h })
	p.holds.remove(h)
	p.index.Give(&n.Node, nodes.Held, a.size.Vector)
	p.countHold(h, -1, (*resource.Sum).Sub)
	p.wakeLanes(a.app.account)
	p.wakeHoldsOn(n)
	p.record(events.Event{Type: events.Node, Change: events.Remove, Detail: events.NodeReservation, Object: n.ID, Reference: a.spec.Key, Resource: a.size.Vector})
}

func (p *partition) countHold(h *hold, step int, count func(*resource.Sum, resource.Vector)) {
	a, app := h.ask, h.ask.app
	if h.kind == starving {
		p.countStarving(h, step)
	} else {
		for q := app.queue; q != nil; q = q.parent {
			count(&q.Claimed, a.size.Vector)
		}
		for u := range app.account.Levels() {
			count(&u.Claimed, a.size.Vector)
		}
	}
	app.holds += step
	if a.spec.Placeholder {
		app.gang.holds += step
		p.syncGang(app)
	}
	p.syncSlot(app)
	p.touchApp(app)
	p.holdsMayLackQuota = true
}

func (p *partition) listHolder(h *hold) {
	if a := h.ask; h.kind != required {
		p.holders.Put(&h.entry, sorter.Key{-int64(a.spec.Priority), int64(a.created), int64(a.seq)}, demand.Front{{Size: a.size}}, 0)
	}
}

func (p *partition) wakeHold(h *hold) {
	if !h.due {
		h.due = true
		p.dueHolds.push(h)
	}
}

func (p *partition) wakeHoldsOn(n *node) {
	for _, h := range n.holds {
		p.wakeHold(h)
	}
}

func (p *partition) recheckHolds() {
	for _, h := range p.holds.items {
		p.wakeHold(h)
	}
}

// anyRoom admits the sizes that some node has room for.
type anyRoom struct{ *partition }

func (r anyRoom) Admits(front demand.Front) bool {
	return slices.ContainsFunc(front, func(d demand.Demand) bool { return r.hasRoom(d.Size) })
}

// placeHolder decides on one hold whose node has changed, or whose ask has room
// elsewhere.
func (p *partition) placeHolder() bool {
	for len(p.dueHolds) > 0 {
		h := p.dueHolds.pop()
		if h.due = false; h.ask.peek().hold == h {
			p.tryHold(h)
			return true
		}
	}
	if p.holders.Len() == 0 {
		return false
	}
	var found *hold
	p.holders.Each(anyRoom{p}, func(e *sorter.Entry[*hold]) bool {
		found = e.Client
		return false
	})
	if found != nil {
		p.tryHold(found)
	}
	return found != nil
}

// tryHold places a holder, ends a hold that can no longer serve, or leaves it to wait.
func (p *partition) tryHold(h *hold) {
	p.flush()
	a, n := h.ask, h.node
	t := trial{partition: p, ask: a}
	clearing := h.awaitsVictims()
	switch hasQuota := p.holdHasQuota(h); {
	case a.app.isHalted() || !n.couldHostFor(a) || !n.Schedulable && h.kind != required, !hasQuota && !clearing:
		p.requeue(a)
		return
	case !hasQuota:
		p.restHold(h, &t)
		return
	}

	fits := h.fits()
	if fits && t.asks(n, true) {
		p.place(a, n)
		return
	}
	if h.kind == required {
		p.keepRequiredHold(h, &t, fits)
		return
	}
	elsewhere := t.findReservedNode()
	if elsewhere == nil {
		elsewhere = t.findSharedNode()
	}
	if elsewhere != nil {
		p.place(a, elsewhere)
		return
	}
	if fits && !clearing && h.refusedSince == 0 {
		h.refusedSince = p.now
	}
	switch {
	case fits && h.kind == starving:
		a.extra.noHoldUntil = p.now.add(holdPenalty)
		p.refuse(&t)
	case fits && !clearing && p.now.since(h.refusedSince) >= claimPatience:
		a.extra.wastedRounds++
		p.refuse(&t)
	case !fits && !clearing && h.kind == claim:
		p.requeue(a)
	case fits || t.asked > 0 || p.hasRoom(a.size):
		p.restHold(h, &t)
	default:
		p.listHolder(h)
	}
}

// restHold leaves a hold alone until its node changes or its retry is due.
func (p *partition) restHold(h *hold, t *trial) {
	h.entry.Remove()
	p.noteRefusal(t)
	if t.asked == 0 && !p.holdHasQuota(h) {
		h.ask.extra.refusal.triedAt = 0
	}
}

func (h *hold) awaitsVictims() bool {
	h.victims = slices.DeleteFunc(h.victims, func(victim *ask) bool { return victim.state == gone })
	return len(h.victims) > 0 || h.kind != starving && !h.node.leaving.IsZero()
}

// fits reports whether the held node has the room now. Claims share what is freed
// in any order, since there is enough for all; a required ask waits behind them.
func (h *hold) fits() bool {
	a, n := h.ask, h.node
	need, ahead := a.size.Minus(n.reservedFor(a.app.queue)), h.ahead()
	return !slices.ContainsFunc(a.size.Vector, func(e resource.Entry) bool {
		shared := need.Get(e.ID)
		return shared > 0 && shared > resource.Sub(n.Shared(e.ID), ahead.Get(e.ID)) || e.Amount > n.Free(e.ID)
	})
}

// ahead is the room that earlier holds have preempted for and keep from this one.
func (h *hold) ahead() (sum resource.Vector) {
	for _, earlier := range h.node.holds {
		if earlier == h || h.kind != required {
			break
		}
		if earlier.kind == claim || earlier.ask.extra.preempted {
			sum = sum.Plus(earlier.ask.size.Vector)
		}
	}
	return sum
}

// holdHasQuota reports whether a holder is within its limits. One that has a claim
// on them disregards all claims, its own included.
func (p *partition) holdHasQuota(h *hold) bool {
	a := h.ask
	if h.kind == starving {
		d, _ := a.demand()
		return a.accountAdmits() && p.quotaAdmits(a.app.queue, d)
	}
	exceeds := func(roomFor roomFunc, claimed *resource.Sum) bool {
		return slices.ContainsFunc(a.size.Vector, func(e resource.Entry) bool {
			room, limited := roomFor(e.ID)
			return limited && e.Amount > resource.Add(room, claimed.Get(e.ID))
		})
	}
	for q := a.app.queue; q != nil; q = q.parent {
		if exceeds(q.Room, &q.Claimed) {
			return false
		}
	}
	for u := range a.app.account.Limits() {
		if exceeds(u.Room, &u.Claimed) {
			return false
		}
	}
	return true
}
