package reference

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// backfillRules say what bookings keep from other work, and so whether it can run now.
//
// They know no learned estimate. So what a booking keeps is a range: less than the least
// is sure to delay the owner, and more than the most is sure not to.
type backfillRules struct {
	m     *model
	quota *quotaRules
	room  *roomRules
}

// mayEverRun is false for work that would lack quota or places if nothing else ran.
func (rs *backfillRules) mayEverRun(a *ask) bool {
	return !slices.ContainsFunc(rs.quota.boundsOn(a.app), func(b bound) bool { return !b.max.admits(a.whole().size, amounts{}) }) &&
		rs.room.mayFit(a, func(member *ask, n *node) int64 {
			if n.drained {
				return 0
			}
			return member.size.copiesIn(n.capacity.minus(n.foreign))
		})
}

// runtime is the longest that the members declare, and whether any declares none.
func (a *ask) runtime() (declared time.Duration, guessed bool) {
	for _, member := range a.members() {
		declared, guessed = max(declared, member.declared), guessed || member.declared == 0
	}
	return declared, guessed
}

// estimate is 0 unless the queue says what to expect.
func (q *queue) estimate() time.Duration {
	return min(q.policy.DefaultRuntime, cmp.Or(q.policy.MaxRuntime, q.policy.DefaultRuntime))
}

// yields reports whether an ask is sure to have to leave a booking its part, and whether it may have to.
func (rs *backfillRules) yields(a *ask, k *booking) (must, may bool) {
	if k == rs.m.bookingOf(a) || a.RequiredNode != "" && !a.Placeholder {
		return false, false
	}
	runtime, guessed := a.runtime()
	if guessed {
		runtime = max(runtime, a.app.queue.estimate(), time.Second)
	}
	must = rs.m.now.Add(runtime).After(k.start) || guessed && (k.firm || rs.outranksAll(k.owner, a))
	return must, must || rs.m.misdeclared || guessed && (a.app.queue.estimate() == 0 || rs.anyOwnerOutranks())
}

// outranksAll compares with every member of a gang, also while they are being placed.
func (rs *backfillRules) outranksAll(owner, a *ask) bool {
	return outranks(owner, a) && (!a.Placeholder || find(rs.m.asksOf(a.app), func(b *ask) bool { return b.Placeholder && !outranks(owner, b) }) == nil)
}

// anyOwnerOutranks says that there is work which may not rely on estimates. Nor need the work behind it.
func (rs *backfillRules) anyOwnerOutranks() bool {
	return find(rs.m.bookings, func(k *booking) bool {
		return find(rs.m.asks, func(a *ask) bool { return a.stage == pending && outranks(k.owner, a) }) != nil
	}) != nil
}

// endsBy reports whether running work is sure to end by a booking's start, and whether
// an ask may count on that.
func (rs *backfillRules) endsBy(work, a *ask, k *booking) (sure, may bool) {
	if work.app == nil {
		return false, false
	}
	if work.stage == swapping || work.leaving != msg.Stopped {
		return false, true
	}
	end, most := work.boundAt.Add(work.declared), work.app.queue.policy.MaxRuntime
	if _, guessed := a.runtime(); work.declared == 0 {
		return false, !guessed || !rs.outranksAll(k.owner, a)
	}
	may = !end.After(k.start) || most > 0 && !work.boundAt.Add(most).After(k.start)
	// Once the start has come, work that is just due may yet overrun, and its room is not lent.
	return k.start.After(rs.m.now) && !end.After(k.start) && !end.Before(rs.m.now) && work.draws == nil, may
}

// freedBy sums the work that endsBy counts, of that which matches.
func (rs *backfillRules) freedBy(a *ask, k *booking, matches func(*ask) bool) (sure, may amounts) {
	for _, work := range rs.m.asks {
		if work.node == nil || work.app == nil || !matches(work) {
			continue
		}
		isSure, isPossible := rs.endsBy(work, a, k)
		if isSure {
			sure = sure.plus(work.size)
		}
		if isPossible {
			may = may.plus(work.size)
		}
	}
	return sure, may
}

// keptOn is the free room on a node that its booking and windows keep from an ask.
func (rs *backfillRules) keptOn(a *ask, n *node) (least, most amounts) {
	for _, k := range rs.m.bookings {
		need, isBooked := k.needs[n]
		if !isBooked {
			continue
		}
		must, may := rs.yields(a, k)
		surelyFreed, mayBeFreed := rs.freedBy(a, k, func(work *ask) bool { return work.node == n })
		confined, _ := rs.quota.confinement(k.owner)
		if must {
			least = need.beyond(confined).beyond(rs.m.reservedFor(k.owner.app.queue, n)).beyond(mayBeFreed)
		}
		if may {
			most = need.beyond(surelyFreed).atLeast(n.capacity.only(confined))
		}
	}
	if _, may := rs.room.isClosed(n, a); may {
		most = n.capacity
	}
	return least, most
}

// leastSample is how much of the work under a limit a plan is sure to look at.
const leastSample = 8

// quotaKept returns a booking whose quota an ask is sure to take, and one whose quota it may.
func (rs *backfillRules) quotaKept(a *ask) (sure, may *booking) {
	if len(rs.m.bookings) == 0 {
		return nil, nil
	}
	size, own := a.whole().size, rs.m.bookingOf(a)
	// What withheld guarantees leave and the originators' share are booked too, by amounts
	// that only the transcripts check.
	for _, k := range rs.m.bookings {
		if k != own && (rs.m.withholds() || a.Originator && k.owner.Originator) {
			may = k
		}
	}
	for _, b := range rs.quota.boundsOn(a.app) {
		under := filter(rs.m.bookings, func(k *booking) bool { return k != own && b.covers(k.owner.app) })
		var all amounts
		for _, k := range under {
			all = all.plus(k.owner.whole().size)
		}
		for _, k := range under {
			must, might := rs.yields(a, k)
			isUnder := func(work *ask) bool { return work.stage == allocated && work.app != nil && b.covers(work.app) }
			surelyFreed, mayBeFreed := rs.freedBy(a, k, isUnder)
			if len(filter(rs.m.asks, isUnder)) > leastSample {
				surelyFreed = amounts{}
			}
			// One that waits for a narrower limit leaves the wider ones alone. One whose owner a reload
			// has left no way to run is about to end.
			if must && own == nil && rs.mayEverRun(k.owner) && (len(k.needs) > 0 || b.isFirstFor(k.owner.app) && !k.owner.Originator && !rs.m.withholds()) && !b.max.admits(size, b.used.plus(rs.quota.charge(k.owner, b).beyond(mayBeFreed))) {
				sure = k
			}
			if might && !b.max.admits(size, b.used.plus(all.beyond(surelyFreed))) {
				may = k
			}
		}
	}
	return sure, may
}

// canRun reports whether an ask, or all of its gang, could run now and delay no booking.
// With sharedOnly it may not need reserved room, nor a node that it may be barred from.
func (rs *backfillRules) canRun(a *ask, sharedOnly bool) bool {
	if _, k := rs.quotaKept(a); k != nil || !rs.quota.mayStart(a) || a.Placeholder && !a.app.isKnown() {
		return false
	}
	members, hasQuota := a.members(), rs.quota.hasQuota(a.whole(), nil, a.hold != noHold)
	if !hasQuota && (sharedOnly || len(members) > 1) {
		return false
	}
	return rs.room.plainPlaces(a, func(n *node, size amounts) int64 {
		_, kept := rs.keptOn(a, n)
		_, isClosed := rs.room.isClosed(n, a)
		switch {
		case isClosed, sharedOnly && find(members, func(b *ask) bool { return b.mayBeBarred(n) }) != nil:
			return 0
		case len(members) > 1 || sharedOnly && a.RequiredNode == "":
			if n.drained {
				return 0
			}
			return size.copiesIn(n.room().minus(kept))
		case rs.room.hasRoom(a, n) && rs.quota.hasQuota(a, n, a.hold != noHold) && (!kept.overlaps(size) || size.fitsIn(n.room().minus(kept))):
			return 1
		}
		return 0
	}) >= int64(len(members))
}

func (rs *backfillRules) hasUnbookedRoom(a *ask, n *node) bool {
	_, kept := rs.keptOn(a, n)
	return !n.drained && a.size.fitsIn(n.room().minus(kept))
}

// lacksOnlyRoom reports whether an ask or gang surely cannot run now, and surely could on emptier nodes.
func (rs *backfillRules) lacksOnlyRoom(a *ask) bool {
	return a.RequiredNode == "" && rs.quota.mayStart(a) && (!a.Placeholder || a.app.isKnown()) && rs.quota.hasQuota(a.whole(), nil, false) &&
		!rs.room.mayFit(a, rs.room.placesFor) && rs.room.hasPlacesOnceEmpty(a)
}
