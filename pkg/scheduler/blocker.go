package scheduler

import (
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// blockage is what keeps an ask waiting, and where. It is worked out on demand
// from the ledgers that searches read, so it cannot be out of date.
type blockage struct {
	kind  msg.Blocker
	queue *queue
	limit *ugm.Usage
}

// blockageOf costs the depth of the ask's queue. The orders must be flushed.
// Obstacles that waiting cannot lift come before those that it can.
func (p *partition) blockageOf(a *ask) blockage {
	app, size := a.app, a.size.Vector
	required := a.spec.RequiredNode != ""
	switch {
	case p.paused:
		return blockage{kind: msg.Paused}
	case app.suspended:
		return blockage{kind: msg.Suspended}
	case app.queue.suspendedQueue() != nil:
		return blockage{kind: msg.Suspended, queue: app.queue.suspendedQueue()}
	case app.state == msg.Failing:
		return blockage{kind: msg.GangAdmission}
	case a.state == swapping:
		return blockage{kind: msg.AwaitsSwap}
	case a.state == awaitingSwap && a.peek().refusal == nil:
		return blockage{kind: msg.AwaitsSwap}
	case a.state == awaitingSwap && a.extra.refusal.messages == nil && required:
		return blockage{kind: msg.RequiredNode}
	case a.state == awaitingSwap:
		return blockage{kind: msg.Predicates}
	case a.state == held && a.extra.hold.kind != starving:
		return p.blockageOfClaim(a.extra.hold)
	case !required && len(p.nodes) > 0 && !p.capacity.anyFits(size):
		return blockage{kind: msg.TooLarge}
	}
	if b, blocked := p.limitOn(a); blocked {
		return b
	}
	d, _ := a.demand()
	hasRoom := p.hasRoom(a.size) || fitsReservedRoom(a)
	switch {
	case app.backoff.armed():
		return blockage{kind: msg.Backoff}
	case a.state == awaitingNode:
		return blockage{kind: msg.RequiredNode}
	case len(p.nodes) == 0:
		return blockage{kind: msg.NoNodes}
	case a.peek().refusal != nil && a.extra.refusal.messages != nil && (hasRoom || required) && a.state != inLine:
		return blockage{kind: msg.Predicates}
	case !hasRoom && !required:
		return blockage{kind: msg.NodeRoom}
	}
	if q := p.withholderFrom(app.queue, d); q != nil && !p.hasReservedRoom(a) {
		return blockage{kind: msg.Withheld, queue: q}
	}
	if d.Needs&demand.GangStart != 0 && (app.gang.heldBack || !p.gangFits(a)) {
		return blockage{kind: msg.GangAdmission}
	}
	return blockage{kind: msg.AwaitsTurn}
}

func (p *partition) blockageOfClaim(h *hold) blockage {
	switch {
	case h.awaitsVictims():
		return blockage{kind: msg.AwaitsVictims}
	case h.fits() && h.ask.extra.refusal != nil:
		return blockage{kind: msg.Predicates}
	case h.kind == required:
		return blockage{kind: msg.RequiredNode}
	}
	return blockage{kind: msg.AwaitsTurn}
}

// limitOn finds a maxapplications, limit or max that refuses the ask.
func (p *partition) limitOn(a *ask) (blockage, bool) {
	app := a.app
	if !app.hasSlot {
		for q := app.queue; q != nil; q = q.parent {
			if !q.CanRunApp() {
				return blockage{kind: msg.QueueApps, queue: q}, true
			}
		}
		if !app.account.CanRunApp() {
			return limitBlockage(app.account.Refuser(nil, true), msg.UserApps, msg.GroupApps), true
		}
	}
	if limit := app.account.Refuser(a.size.Vector, false); limit != nil {
		return limitBlockage(limit, msg.UserLimit, msg.GroupLimit), true
	}
	for q := app.queue; q != nil; q = q.parent {
		if !q.Admits(a.size.Vector) {
			return blockage{kind: msg.QueueMax, queue: q}, !p.hasReservedRoom(a)
		}
	}
	return blockage{}, false
}

func limitBlockage(limit *ugm.Usage, ofUser, ofGroup msg.Blocker) blockage {
	if limit.IsGroup {
		return blockage{kind: ofGroup, limit: limit}
	}
	return blockage{kind: ofUser, limit: limit}
}

// withholderFrom returns the first queue, from leaf up, in which what is withheld
// leaves too little for d.
func (p *partition) withholderFrom(leaf *queue, d demand.Demand) *queue {
	for q := leaf; q != nil; q = q.parent {
		if q.withheld == nil {
			continue
		}
		if d = q.credit(d); q.lacksBesideWithheld(d, p.roomAt(q, d)) != nil {
			return q
		}
	}
	return nil
}

func (p *partition) roomAt(q *queue, d demand.Demand) roomFunc {
	if q.parent == nil && d.Needs&demand.NodeRoom != 0 {
		return p.spare
	}
	return q.Room
}

// firstShort returns the first resource of size for which there is too little room.
func firstShort(size resource.Vector, roomFor roomFunc) resource.Entry {
	for _, e := range size {
		if room, limited := roomFor(e.ID); limited && e.Amount > room {
			return e
		}
	}
	return resource.Entry{}
}
