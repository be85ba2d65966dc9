package books

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Rules is a set of the rules that the gate applies.
type Rules uint16

// The rules.
const (
	Suspension  Rules = 1 << iota // a suspended queue
	Slots                         // maxapplications of a queue, user or group
	Max                           // a queue's max, or the resources of a user or group limit
	Claims                        // within Max, what is promised to asks that have preempted
	Withholding                   // idle guarantees that are withheld
	Booked                        // what bookings keep within the other rules; waived with Max
	Originators                   // originator.max.share
	Budget                        // a spent budget whose work waits
	Leftovers                     // a spent budget whose work runs last, unless Gate.TakesLeftovers
	AllRules    = Suspension | Slots | Max | Claims | Withholding | Booked | Originators | Budget | Leftovers
)

// Refusal says which rule refuses a request, and where. The zero value refuses nothing.
type Refusal struct {
	Rule Rules
	// One of these is set. The root stands for the cluster as a whole.
	Queue *Queue
	Limit *ugm.Usage
}

// Refused reports whether any rule refused.
func (r Refusal) Refused() bool { return r.Rule != 0 }

// Request is a question to the gate: may this demand run?
type Request struct {
	demand.Demand
	// Account is tested first, and then every queue from Queue up. Either may be empty.
	Account ugm.Account
	Queue   *Queue
	// Waived are the rules to leave out.
	Waived Rules
	// Top, if set, is the last queue whose max applies.
	Top *Queue
	// On, if set, is a node whose pools the demand would draw on. What it draws from a
	// queue's pool is counted already from that queue up.
	On *Node
	// Own is the booking of the work itself, if it has one.
	Own *Booking
}

// Request returns the question whether a pending ask may run now.
func (a *Ask) Request() Request {
	request := Request{Demand: a.Demand(), Account: a.App.Account, Queue: a.App.Queue, Own: a.Booking()}
	if a.App.budgets != nil && a.IsRemainder() {
		request.Waived = Budget | Leftovers // or the members that are placed would idle
	}
	return request
}

// MemberRequest is the Request of an ask's lead, with the size of the ask alone.
func (a *Ask) MemberRequest() Request {
	request := a.Lead().Request()
	request.Size = a.ClassedSize()
	return request
}

// Gate applies the limits of queues, users and groups. The rule for each level lives
// in packages queues and ugm; the gate walks the levels. Nothing here looks at nodes.
type Gate struct {
	books *Books
	// TakesLeftovers is set while the engine, with nothing else to place, looks for work that
	// runs last. At all other times such work is refused, so it neither books nor preempts.
	TakesLeftovers bool
}

// RoomFunc gives the room for a resource at one level, and whether it is limited there.
type RoomFunc func(resource.ID) (room int64, limited bool)

// Admits reports whether a pending ask is within every limit.
func (g *Gate) Admits(a *Ask) bool {
	request := a.Request()
	return !g.Check(&request).Refused()
}

// AdmitsShared reports whether its queues would let an ask, or one member of a gang, run
// outside reserved room.
func (g *Gate) AdmitsShared(a *Ask) bool {
	request := a.MemberRequest()
	request.Account = ugm.Account{}
	return !g.Check(&request).Refused()
}

// Check returns the first refusal. It costs the depth of the queue, and needs the line
// to be flushed.
func (g *Gate) Check(r *Request) Refusal {
	if r.Account.Limited() {
		if refusal := g.checkBudgets(r); refusal.Refused() {
			return refusal
		}
		if refusal := checkAccount(r.Account, r.Demand, r.Waived); refusal.Refused() {
			return refusal
		}
		if limit := g.bookedLimit(r); limit != nil {
			return Refusal{Rule: Booked, Limit: limit}
		}
	}
	if r.Queue == nil {
		return Refusal{}
	}
	d, waived := r.Demand, r.Waived
	for q := r.Queue; q != nil; q = q.Above {
		if r.On != nil {
			// An originator in reserved room counts in full against their share.
			if d.Needs&demand.OriginatorRoom != 0 && waived&Originators == 0 && !q.admitsOriginator(r.Size.Vector) {
				return Refusal{Rule: Originators, Queue: q}
			}
			// Reserved room is no way round a budget.
			if waived&Budget == 0 && r.Size.Overlaps(q.Spent) && !q.Budget.RunsLast {
				return Refusal{Rule: Budget, Queue: q}
			}
			d = r.On.pools[q].cover(d)
		}
		var rule Rules
		if d, rule = q.judge(d, waived, r.Own); rule != 0 {
			return Refusal{Rule: rule, Queue: q}
		}
		if q == r.Top {
			waived |= Max
		}
	}
	if d.Needs&demand.Leftover != 0 && g.refusesLeftovers(r) {
		q := r.Queue
		for q.Above != nil && (!d.Size.Overlaps(q.Spent) || !q.Budget.RunsLast) {
			q = q.Above
		}
		return Refusal{Rule: Leftovers, Queue: q}
	}
	// No queue's offer depends on the cluster's spare room, so that can change without
	// waking anything.
	switch root := g.books.Queues.Root; {
	case root.Withheld == nil || d.Needs&demand.NodeRoom == 0 || waived&Withholding != 0:
	case root.lacksBesideWithheld(d, g.Spare) != nil:
		return Refusal{Rule: Withholding, Queue: root}
	case root.isBookedAgainst(Withholding, d, waived, r.Own):
		return Refusal{Rule: Booked, Queue: root}
	}
	return Refusal{}
}

// refusesLeftovers makes an exception of a queue's reserved room, which nobody else can want.
func (g *Gate) refusesLeftovers(r *Request) bool {
	return r.Waived&Leftovers == 0 && !g.TakesLeftovers && r.On == nil
}

func (g *Gate) checkBudgets(r *Request) Refusal {
	for limit := range r.Account.Limits() {
		switch {
		case limit.Spent == nil || !r.Size.Overlaps(limit.Spent):
		case !limit.Budget.RunsLast && r.Waived&Budget == 0:
			return Refusal{Rule: Budget, Limit: limit}
		case limit.Budget.RunsLast && g.refusesLeftovers(r):
			return Refusal{Rule: Leftovers, Limit: limit}
		}
	}
	return Refusal{}
}

func (g *Gate) bookedLimit(r *Request) *ugm.Usage {
	if byBound := g.books.Bookings.byBound; len(byBound) > 0 && r.Waived&(Max|Booked) == 0 && r.Needs&demand.NodeRoom != 0 {
		for limit := range r.Account.Limits() {
			if keeperOf(byBound[Bound{Limit: limit}], r.Demand, r.Own) != nil {
				return limit
			}
		}
	}
	return nil
}

func checkAccount(account ugm.Account, d demand.Demand, waived Rules) Refusal {
	size, needsSlot := d.Size.Vector, d.Needs&demand.AppSlot != 0 && waived&Slots == 0
	if waived&Max != 0 {
		size = nil
	}
	if (!needsSlot || account.CanRunApp()) && size.Within(account.Headroom()) {
		return Refusal{}
	}
	for limit := range account.Limits() {
		switch {
		case !limit.Admits(nil, needsSlot):
			return Refusal{Rule: Slots, Limit: limit}
		case !limit.Admits(size, false) && (waived&Claims == 0 || !fitsWithClaims(size, limit.Room, &limit.Claimed)):
			return Refusal{Rule: Max, Limit: limit}
		}
	}
	return Refusal{}
}

// Offer is one step of the gate's walk. It passes a demand from inside the queue to its
// parent, unless one of the queue's own settings refuses it.
func (q *Queue) Offer(d demand.Demand) (demand.Demand, bool) {
	d, rule := q.judge(d, 0, nil)
	return d, rule == 0
}

func (q *Queue) judge(d demand.Demand, waived Rules, own *Booking) (demand.Demand, Rules) {
	if q.Suspended && waived&Suspension == 0 {
		return d, Suspension
	}
	switch {
	case q.Spent == nil || !d.Size.Overlaps(q.Spent):
	case q.Budget.RunsLast:
		d.Needs |= demand.Leftover
	case waived&Budget == 0:
		return d, Budget
	}
	if d.Needs&demand.AppSlot != 0 && waived&Slots == 0 && !q.CanRunApp() {
		return d, Slots
	}
	switch {
	case d.Needs&demand.OriginatorRoom == 0 || waived&Originators != 0:
	case !q.admitsOriginator(d.Size.Vector):
		return d, Originators
	case q.isBookedAgainst(Originators, d, waived, own):
		return d, Booked
	}
	if q.Withheld != nil {
		d = q.credit(d)
	}
	switch size := d.Size.Vector; {
	case q.Max == nil:
	case waived&Max == 0 && !q.Admits(size) && (waived&Claims == 0 || !fitsWithClaims(size, q.Room, &q.Claimed)):
		return d, Max
	case q.Withheld != nil && waived&Withholding == 0 && q.lacksBesideWithheld(d, q.Room) != nil:
		return d, Withholding
	case len(q.quotas) > 0 && q.isBookedAgainst(0, d, waived, own),
		q.Withheld != nil && waived&Withholding == 0 && q.isBookedAgainst(Withholding, d, waived, own):
		return d, Booked
	}
	return d, 0
}

// isBookedAgainst reports whether bookings keep a demand out of one of the queue's bounds.
func (q *Queue) isBookedAgainst(rule Rules, d demand.Demand, waived Rules, own *Booking) bool {
	return waived&(Max|Booked) == 0 && d.Needs&demand.NodeRoom != 0 && keeperOf(q.books.Bookings.quotasOf(Bound{Queue: q, Rule: rule}), d, own) != nil
}

func fitsWithClaims(size resource.Vector, roomFor RoomFunc, claimed *resource.Sum) bool {
	return FitsBeside(size, func(id resource.ID) int64 { return -claimed.Get(id) }, roomFor)
}

// FitsBeside reports whether size fits at one level with kept set aside.
func FitsBeside(size resource.Vector, kept func(resource.ID) int64, roomFor RoomFunc) bool {
	return !slices.ContainsFunc(size, func(e resource.Entry) bool {
		room, limited := roomFor(e.ID)
		return limited && e.Amount > resource.Sub(room, kept(e.ID))
	})
}

// Spare is the RoomFunc of the cluster as a whole.
func (g *Gate) Spare(id resource.ID) (int64, bool) { return g.books.Nodes.Index.Spare.Get(id), true }

// CanRun reports whether an ask that is in line has its quota and its room now,
// predicates aside.
func (b *Books) CanRun(a *Ask) bool {
	if a.Shape != nil && b.Pools.Count == 0 && a.Shape.Size.IsPlain() && a.Shape.Needs&demand.NodeRoom != 0 && !b.Nodes.HasRoom(a.Size) {
		return false
	}
	request := a.Request()
	refusal := b.Gate.Check(&request)
	return !refusal.Refused() && b.Room.Admits(request.Size, b.TermOf(request.Demand, request.Own)) ||
		refusal.Limit == nil && b.Pools.HaveRoom(a)
}
