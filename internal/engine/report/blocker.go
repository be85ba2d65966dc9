package report

import (
	"cmp"
	"iter"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// blockage is what keeps an ask waiting, and where. It is worked out on demand
// from the ledgers that searches read, so it cannot be out of date.
type blockage struct {
	kind    msg.Blocker
	queue   *books.Queue
	limit   *ugm.Usage
	booking *books.Booking
}

// blockageOf costs the depth of the ask's queue. The orders must be flushed.
// Obstacles that waiting cannot lift come before those that it can.
func (p *Reporter) blockageOf(a *books.Ask) blockage {
	app, size := a.App, a.Size.Vector
	required := a.Spec.RequiredNode != "" && !a.Spec.Placeholder
	switch {
	case p.books.Env.Paused:
		return blockage{kind: msg.Paused}
	case app.Suspended:
		return blockage{kind: msg.Suspended}
	case app.Queue.SuspendedBy() != nil:
		return blockage{kind: msg.Suspended, queue: app.Queue.SuspendedBy()}
	case app.State == msg.Failing:
		return blockage{kind: msg.GangAdmission}
	case a.State == books.Swapping:
		return blockage{kind: msg.AwaitsSwap}
	case a.State == books.AwaitingSwap && a.Extra().Veto == nil:
		return blockage{kind: msg.AwaitsSwap}
	case a.State == books.AwaitingSwap && a.Extra().Refusals == nil && required:
		return blockage{kind: msg.RequiredNode}
	case a.State == books.AwaitingSwap:
		return blockage{kind: msg.Predicates}
	case a.State == books.Holding:
		return p.blockageOfClaim(a.Extra().Hold)
	case !required && len(p.books.Nodes.ByID) > 0 && !p.books.Nodes.AnyLargeEnough(size):
		return blockage{kind: msg.TooLarge}
	}
	if a = a.Lead(); a.State == books.Gathered {
		return blockage{kind: msg.GangAdmission}
	}
	if !a.Spec.Placeholder {
		return p.blockageInLine(a)
	}
	// The members of a gang are asked about one after another, and share the answer.
	if asked := (gangAsked{a.Seq, p.version, p.books.Env.Now}); p.lastGang != asked {
		p.lastGang, p.lastGangBlockage = asked, p.blockageInLine(a)
	}
	return p.lastGangBlockage
}

// gangAsked names a lead and a state of the books.
type gangAsked struct {
	lead, version uint64
	at            books.Instant
}

func (p *Reporter) blockageInLine(a *books.Ask) blockage {
	app, required := a.App, a.Spec.RequiredNode != "" && !a.Spec.Placeholder
	if b, blocked := p.limitOn(a); blocked {
		return b
	}
	request := a.Request()
	hasRoom := p.books.Nodes.HasRoom(request.Size) || fitsReservedRoom(a, false) && (!a.Spec.Placeholder || p.gangFitsReservedRoom(a))
	switch {
	case app.Backoff.Armed():
		return blockage{kind: msg.Backoff}
	case a.State == books.AwaitingNode:
		return blockage{kind: msg.RequiredNode}
	case len(p.books.Nodes.ByID) == 0:
		return blockage{kind: msg.NoNodes}
	case a.State == books.Vetoed && a.Extra().Refusals != nil, !hasRoom && (refusedMember(p.books, a) != nil || a.Clashes()):
		return blockage{kind: msg.Predicates}
	case !hasRoom && !required:
		return blockage{kind: msg.NodeRoom}
	case p.books.CanRun(a) && (!a.Spec.Placeholder || p.books.Gate.Admits(a)): // only a trial tells what reserved room does for a gang
		return blockage{kind: msg.AwaitsTurn}
	}
	return p.promiseAgainst(a, &request)
}

// promiseAgainst finds what keeps an ask from room and quota that are there.
func (p *Reporter) promiseAgainst(a *books.Ask, request *books.Request) blockage {
	b := p.books
	switch refusal := b.Gate.Check(request); refusal.Rule {
	case books.Withholding:
		return blockage{kind: msg.Withheld, queue: refusal.Queue}
	case books.Booked:
		for bound := range a.Bounds() {
			if k := b.Bookings.KeeperOf(bound, a); k != nil {
				return blockage{kind: msg.Booked, queue: bound.Queue, limit: bound.Limit, booking: k}
			}
		}
	}
	if request.Needs&demand.NodeRoom == 0 {
		return blockage{kind: msg.AwaitsTurn}
	}
	if k := cmp.Or(b.Room.Keeper(request.Size, a.Term()), keeperOfReservedRoom(a)); k != nil {
		return blockage{kind: msg.Booked, booking: k}
	} else if a.Clashes() {
		return blockage{kind: msg.Predicates}
	}
	return blockage{kind: msg.NodeRoom}
}

// refusedMember returns the ask, or a member of its gang, that would have room but for predicates.
func refusedMember(b *books.Books, lead *books.Ask) *books.Ask {
	d := lead.Demand()
	for _, part := range d.Size.EachPart {
		if part.Size.Class == nil || b.Room.HasPlaces(part) {
			continue
		}
		member := lead.MemberOf(part)
		unbarred := member.Size
		if part.Size.Class.OnePerNode {
			unbarred = &demand.Size{Vector: member.Size.Vector, Class: &demand.Class{OnePerNode: true}}
		}
		if b.Room.HasPlaces(demand.Part{Size: unbarred, Count: part.Count}) || fitsReservedRoom(member, true) {
			return member
		}
	}
	return nil
}

func (p *Reporter) blockageOfClaim(h *books.Hold) blockage {
	switch {
	case h.AwaitsVictims() || h.AwaitsQuota() || h.Ask.Spec.Placeholder && gangAwaitsVictims(h.Ask.App):
		return blockage{kind: msg.AwaitsVictims}
	case h.Fits() && h.Ask.Extra().Veto != nil:
		return blockage{kind: msg.Predicates}
	case h.Kind == books.Required:
		return blockage{kind: msg.RequiredNode}
	}
	return blockage{kind: msg.AwaitsTurn}
}

func gangAwaitsVictims(app *books.App) bool {
	for a := range app.Aside.All() {
		if h := a.Extra().Hold; h != nil && a.Spec.Placeholder && h.AwaitsVictims() {
			return true
		}
	}
	return false
}

// firstShort returns the first resource of size for which there is too little room.
func firstShort(size resource.Vector, roomFor books.RoomFunc) resource.Entry {
	for _, e := range size {
		if room, limited := roomFor(e.ID); limited && e.Amount > room {
			return e
		}
	}
	return resource.Entry{}
}

// limitOn finds a budget, maxapplications, limit or max that refuses the ask, in that order. A
// budget whose work runs last comes after them.
func (p *Reporter) limitOn(a *books.Ask) (blockage, bool) {
	app := a.App
	own := a.Request()
	d, ofRemainder := own.Demand, own.Waived
	for _, step := range [...]struct {
		request          books.Request
		ofQueue, ofGroup msg.Blocker
		ofUser           msg.Blocker
	}{
		{request: books.Request{Demand: d, Account: app.Account, Queue: app.Queue, Waived: books.AllRules&^books.Budget | ofRemainder},
			ofQueue: msg.QueueBudget, ofUser: msg.UserBudget, ofGroup: msg.GroupBudget},
		{request: books.Request{Demand: d, Queue: app.Queue, Waived: books.AllRules &^ books.Slots}, ofQueue: msg.QueueApps},
		{request: books.Request{Demand: d, Account: app.Account, Waived: books.AllRules &^ books.Slots}, ofUser: msg.UserApps, ofGroup: msg.GroupApps},
		{request: books.Request{Demand: d, Account: app.Account, Queue: app.Queue, Waived: books.AllRules &^ (books.Max | books.Claims)},
			ofQueue: msg.QueueMax, ofUser: msg.UserLimit, ofGroup: msg.GroupLimit},
		{request: books.Request{Demand: d, Queue: app.Queue, Waived: books.AllRules &^ books.Originators}, ofQueue: msg.Originators},
		{request: books.Request{Demand: d, Account: app.Account, Queue: app.Queue, Waived: books.AllRules&^books.Leftovers | ofRemainder},
			ofQueue: msg.QueueBudget, ofUser: msg.UserBudget, ofGroup: msg.GroupBudget},
	} {
		switch refusal := p.books.Gate.Check(&step.request); {
		case !refusal.Refused(), refusal.Queue != nil && refusal.Rule == books.Max && p.books.Pools.HaveRoom(a):
		case refusal.Queue != nil:
			return blockage{kind: step.ofQueue, queue: refusal.Queue}, true
		case refusal.Limit.IsGroup:
			return blockage{kind: step.ofGroup, limit: refusal.Limit}, true
		default:
			return blockage{kind: step.ofUser, limit: refusal.Limit}, true
		}
	}
	return blockage{}, false
}

// reservedRoomFor yields the nodes on which reserved room would hold the ask, whatever its quota.
func reservedRoomFor(a *books.Ask) iter.Seq[*books.Node] {
	return func(yield func(*books.Node) bool) {
		for q := a.App.Queue; q != nil; q = q.Above {
			for _, pool := range q.IdlePools.Items {
				n := pool.Node
				if pool.Serves(a) && n.Schedulable && n.HasRoomFor(a.Size.Vector, n.ReservedFor(a.App.Queue)) && !yield(n) {
					return
				}
			}
		}
	}
}

// fitsReservedRoom looks either at the nodes that the ask is barred from, or at the others.
func fitsReservedRoom(a *books.Ask, barred bool) bool {
	for n := range reservedRoomFor(a) {
		if a.IsBarredFrom(n) == barred {
			return true
		}
	}
	return false
}

// gangFitsReservedRoom also counts the reserved room that a booking, a window or a withheld
// guarantee keeps from the gang.
func (p *Reporter) gangFitsReservedRoom(lead *books.Ask) bool {
	return p.books.Pools.HaveRoom(lead) || (keeperOfReservedRoom(lead) != nil || !p.books.Gate.Admits(lead)) && p.books.Pools.HavePlaces(lead)
}

func keeperOfReservedRoom(a *books.Ask) *books.Booking {
	for n := range reservedRoomFor(a) {
		if k := n.KeeperOf(a.Size.Vector, a.App.Queue, a.Term()); k != nil {
			return k
		}
	}
	return nil
}
