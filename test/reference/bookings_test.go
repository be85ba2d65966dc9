package reference

import (
	"fmt"
	"maps"
	"slices"
	"time"

	core "github.com/allot-scheduler/allot/internal/engine"
)

type booking struct {
	owner        *ask
	since, start time.Time
	firm         bool
	needs        map[*node]amounts
	// promised says that nothing may put it off, and backfilled that other work has started on its nodes.
	promised, backfilled bool
}

var (
	booked            = newMilestone("nodes booked for an ask")
	bookedForGang     = newMilestone("nodes booked for a gang")
	bookedAmongMany   = newMilestone("nodes booked among more than 128")
	bookedQuota       = newMilestone("quota booked")
	ownerPlaced       = newMilestone("owner of a booking placed")
	backfilled        = newMilestone("work backfilled: it declares that it ends in time")
	backfilledOnGuess = newMilestone("work backfilled on an estimate")
	backfilledBeside  = newMilestone("work backfilled: it leaves the booking enough")
	estimateDoubted   = newMilestone("lower priority kept from backfilling on an estimate")
)

// bookingChecks do not choose bookings. They read them from the scheduler, and judge
// whether each may stand and whether other work respects it.
type bookingChecks struct {
	engine   engine
	m        *model
	log      *journal
	backfill *backfillRules
	outcomes *outcomeChecks
}

// readBookings brings the model's copy up to date.
func (c *bookingChecks) readBookings(listed []core.Booking) {
	if len(listed)+len(c.m.bookings) == 0 {
		return
	}
	before := c.m.bookings
	c.m.bookings = nil
	for _, l := range listed {
		k := &booking{owner: c.m.ask(l.Key), since: l.Since, start: l.Start, firm: l.Firm, needs: map[*node]amounts{}}
		expect(k.owner != nil && k.owner.stage == pending, "%s has a booking, but is not pending", l.Key)
		for id, need := range l.Needs {
			expect(c.m.node(id) != nil, "%s has a booking on %s, which is gone", l.Key, id)
			k.needs[c.m.node(id)] = amountsOf(need)
		}
		c.m.bookings = append(c.m.bookings, k)
	}
	for _, k := range c.m.bookings {
		old := find(before, func(old *booking) bool { return old.owner == k.owner && old.since.Equal(k.since) })
		if c.log.trace != nil && (old == nil || old.String() != k.String()) {
			c.log.note(k.String())
		}
		if old == nil || !maps.Equal(old.needs, k.needs) {
			c.m.rebookedAt = c.m.now
		}
		if c.outcomes.followPromise(old, k); old == nil || len(old.needs) == 0 && len(k.needs) > 0 {
			c.checkNewBooking(k)
		}
	}
	for _, old := range before {
		if c.m.bookingOf(old.owner) == nil {
			c.log.note(old.owner.Key, "has no booking")
			c.m.rebookedAt = c.m.now
		}
	}
}

func (k *booking) String() string {
	var needs []string
	for n, need := range k.needs {
		needs = append(needs, n.id+"="+need.String())
	}
	slices.Sort(needs)
	return fmt.Sprint(k.owner.Key, " has booked ", needs, " from ", k.start.Sub(epoch), ", firm: ", k.firm)
}

func (c *bookingChecks) checkNewBooking(k *booking) {
	a := k.owner
	c.m.tally()
	c.log.reachIf(len(k.needs) == 0, bookedQuota)
	c.log.reachIf(len(k.needs) > 0 && !a.Placeholder, booked)
	c.log.reachIf(len(k.needs) > 1, bookedForGang)
	c.log.reachIf(len(k.needs) > 0 && len(c.m.nodes) > manyNodes, bookedAmongMany)
	if !c.m.isProxied {
		c.checkBooking(k)
	}
}

// checkBooking holds when a booking is made, and at rest.
func (c *bookingChecks) checkBooking(k *booking) {
	a := k.owner
	expect(!c.m.isHalted(a.app) && !c.m.awaitsSwap(a) && a.hold == noHold, "%s has a booking, but may not start", a.Key)
	expect(!a.Placeholder || c.m.mayBeKnown(a.app), "%s has a booking while its gang is still coming", a.Key)
	expect(c.backfill.mayEverRun(a), "%s has a booking, but could never run", a.Key)
	confined, _ := c.backfill.quota.confinement(a)
	if nodes := slices.Collect(maps.Keys(k.needs)); a.requiresRack() && a.isUniform() {
		expect(shareRack(nodes) && (nodes == nil || a.mayUseRackOf(nodes[0])), "%s has booked nodes outside one rack that it may use", a.Key)
		c.log.reachIf(len(nodes) > 1, bookedInRack)
	}
	var total amounts
	for n, need := range k.needs {
		total = total.plus(need)
		expect(need.only(confined).fitsIn(c.m.reservedInAll(a.app.queue, n)), "%s has booked shared room on %s, for which it could never have the quota", a.Key, n.id)
		expect(!n.drained && need.fitsIn(n.capacity.minus(n.foreign)), "%s has booked %s, which cannot host it", a.Key, n.id)
		expect(n.fickle && a.Class == nil || find(a.members(), func(b *ask) bool { return n.taints&b.class == 0 }) != nil, "%s has booked %s, which refuses it", a.Key, n.id)
	}
	expect(len(k.needs) == 0 || total == a.whole().size, "%s needs %v, but has booked %v", a.Key, a.whole().size, total)
}

// checkBackfill runs before an ask without a hold is placed.
func (c *bookingChecks) checkBackfill(a *ask, n *node) {
	k := find(c.m.bookings, func(k *booking) bool { return k != c.m.bookingOf(a) && k.needs[n].overlaps(a.size) })
	if k == nil || a.RequiredNode != "" {
		return
	}
	least, _ := c.backfill.keptOn(a, n)
	expect(a.size.beyond(c.m.reservedFor(a.app.queue, n)).fitsIn(n.room().minus(least)), "%s took room on %s that is booked for %s", a.Key, n.id, k.owner.Key)
	must, _ := c.backfill.yields(a, k)
	_, guessed := a.runtime()
	needsIt := !a.size.fitsIn(n.room().minus(k.needs[n]))
	c.log.reachIf(must, backfilledBeside)
	c.log.reachIf(!must && needsIt && !guessed, backfilled)
	c.log.reachIf(!must && needsIt && guessed, backfilledOnGuess)
}

// followBookings leaves the proxy's to be read at rest.
func (c *bookingChecks) followBookings() {
	if !c.m.isProxied {
		c.readBookings(c.engine.bookings())
	}
}
