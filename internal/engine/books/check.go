package books

import (
	"errors"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

// CheckPromises is the part of the engine's check that covers bookings, classes, gangs in
// line and originators. It recomputes their ledgers from the asks and nodes.
func (b *Books) CheckPromises() error {
	c := promiseAudit{Books: b}
	c.checkQueue(b.Queues.Root)
	c.checkReserved(b.Queues.Root)
	for _, quotas := range b.Bookings.byBound {
		c.checkQuotas(quotas)
	}
	for _, n := range b.Nodes.ByID {
		c.checkStakes(n)
	}
	for _, class := range b.Classes.All.Items {
		c.checkClass(class)
	}
	c.compare("asks that declare a run time", b.Backlog.Declaring, c.declaring)
	c.compare("bookings", b.Bookings.Owned.Len(), c.owners)
	c.compare("bookings on nodes", b.Bookings.OnNodes.Len(), c.onNodes)
	c.compare("stakes", b.Bookings.stakes, c.stakes)
	c.compare("stakes of asks", c.ownedStakes, 0)
	c.compare("booked parts of limits", c.quotas, 0)
	c.compare("members of classes", c.classed, 0)
	c.compare("gangs in line", b.Gangs.InLine.Len(), c.leads)
	c.compare("overdue allocations", b.Running.Overdue.Len(), c.overdue)
	return errors.Join(c.errs...)
}

type promiseAudit struct {
	*Books
	declaring, owners, onNodes, stakes, leads, overdue int
	// These are counted up from one side and down from the other.
	ownedStakes, quotas, classed int
	errs                         []error
}

func (c *promiseAudit) require(holds bool, a *Ask, problem string) {
	if !holds {
		c.errs = append(c.errs, fmt.Errorf("ask %s %s", a.Spec.Key, problem))
	}
}

func (c *promiseAudit) compare(what string, counted, right int) {
	if counted != right {
		c.errs = append(c.errs, fmt.Errorf("partition %s counts %d %s, should be %d", c.Name, counted, what, right))
	}
}

func (c *promiseAudit) checkQueue(q *Queue) (right originators) {
	for _, child := range q.Children.Items {
		below := c.checkQueue(child)
		right.count += below.count
		right.used.AddSum(&below.used)
	}
	for _, app := range q.Apps.Items {
		c.checkTopology(app)
		for _, a := range app.Asks {
			if c.checkAsk(a); a.Spec.Originator && (a.State == Allocated || a.State == Holding) {
				right.count++
				right.used.Add(a.Size.Vector)
			}
		}
	}
	if q.originators.count != right.count || !q.originators.used.Equal(&right.used) {
		c.errs = append(c.errs, fmt.Errorf("queue %s counts %d originators with %s, should be %d with %s", q.Path,
			q.originators.count, c.Env.Names.Format(q.originators.used.Vector()), right.count, c.Env.Names.Format(right.used.Vector())))
	}
	c.checkQuotas(q.quotas)
	return right
}

// checkReserved adds up what is reserved from its two forms: idle, and drawn by work.
func (c *promiseAudit) checkReserved(q *Queue) (right resource.Sum) {
	for _, child := range q.Children.Items {
		below := c.checkReserved(child)
		right.AddSum(&below)
	}
	for _, pool := range q.Pools.Items {
		right.AddSum(&pool.Idle)
		for _, a := range pool.Node.Work {
			for _, d := range a.Extra().Draws {
				if d.From.Pool == pool {
					right.Add(d.Amount)
				}
			}
		}
	}
	if !q.reserved.Equal(&right) {
		c.errs = append(c.errs, fmt.Errorf("queue %s counts %s as reserved, should be %s", q.Path,
			c.Env.Names.Format(q.reserved.Vector()), c.Env.Names.Format(right.Vector())))
	}
	return right
}

func (c *promiseAudit) checkTopology(app *App) {
	if app.Topology == nil {
		return
	}
	running := 0
	for _, a := range app.Asks {
		if a.State == Allocated && a.Topology() != nil {
			running++
		}
	}
	c.compare("running members of "+app.ID, app.Topology.running, running)
}

func (c *promiseAudit) checkAsk(a *Ask) {
	if a.IsPending() && a.Declared > 0 {
		c.declaring++
	}
	if a.Extra().Cutoff != nil && c.Running.Overdue.Has(a) {
		c.overdue++
	}
	if class := a.Class(); class != nil {
		c.classed++
		c.require(a.IsPending() && class.Members.Has(a) && c.Classes.All.Has(class), a, "is not listed in its class")
		c.require(a.ClassedSize().Class == &class.Class && a.ClassedSize().Equal(a.Size.Vector), a, "has the size of another class")
	}
	if a.Spec.Placeholder && a.IsPending() {
		c.checkMember(a)
	}
	if k := a.Booking(); k != nil {
		c.checkBooking(a, k)
	}
}

func (c *promiseAudit) checkMember(a *Ask) {
	g := a.App.Gang
	switch lead := g.Lead(); lead {
	case nil:
		c.require(a.State == Holding || a.State == Gathered && (g.Silence.Armed() || c.Gangs.Unformed.Has(a.App)), a, "is in a gang that nothing will put in line")
	case a:
		var total resource.Sum
		for _, member := range g.members {
			total.Add(member.Size.Vector)
			c.require(member.IsPending(), member, "is in line with its gang, but not pending")
		}
		c.leads++
		c.require(a.State == InLine && c.Gangs.InLine.Has(a.App) && total.Vector().Equal(a.Shape.Size.Vector), a, "does not stand in line for its whole gang")
	default:
		c.require(a.State == Gathered && lead.IsPending(), a, "is not gathered behind the lead of its gang")
	}
}

func (c *promiseAudit) checkBooking(a *Ask, k *Booking) {
	c.owners, c.ownedStakes, c.quotas = c.owners+1, c.ownedStakes+k.Stakes.Len(), c.quotas+len(k.quotas)
	if c.require(k.Owner == a && a.State == InLine && c.Bookings.Owned.Has(k), a, "has a booking that is not in force"); a.State != InLine {
		return
	}
	var total resource.Sum
	for _, stake := range k.Stakes.Items {
		total.Add(stake.Need)
	}
	if k.Stakes.Len() > 0 || c.Bookings.OnNodes.Has(k) {
		c.onNodes++
	}
	// A node that has left takes its stake along, and the booking is then due.
	c.require(k.Stakes.Len() == 0 || c.Bookings.Due.Has(k) || total.Vector().Equal(a.Shape.Size.Vector), a, "has booked another amount than it needs")
}

func (c *promiseAudit) checkStakes(n *Node) {
	c.stakes += len(n.Stakes)
	for _, stake := range n.Stakes {
		if owner := stake.Booking.Owner; owner != nil {
			c.ownedStakes--
			c.require(stake == n.Booked(), owner, "has booked a node that is booked already")
			c.require(stake.Node == n && stake.Booking.Stakes.Has(stake) && owner.Booking() == stake.Booking, owner, "has a stake outside its booking")
			c.require(stake.kept.FitsIn(stake.keptFirmly) && stake.keptFirmly.FitsIn(stake.Need.Max(stake.reach.keptBeside(n, stake.Need))), owner, "keeps more of a node than it needs")
		}
	}
}

func (c *promiseAudit) checkQuotas(quotas []*quota) {
	c.quotas -= len(quotas)
	for _, q := range quotas {
		owner := q.booking.Owner
		var freed, freedFirmly resource.Sum
		for a, end := range q.ending {
			c.require(a.State == Allocated && q.bound.Counts(a), owner, "counts on the end of work that does not run under its limit")
			if freed.Add(end.freed); end.sure {
				freedFirmly.Add(end.freed)
			}
		}
		c.require(owner.Booking() == q.booking && slices.Contains(q.booking.quotas, q) && q.bound.Counts(owner), owner, "has a part of a limit outside its booking")
		c.require(freed.Equal(&q.freed) && freedFirmly.Equal(&q.freedFirmly), owner, "miscounts the work that will end under its limit")
	}
}

func (c *promiseAudit) checkClass(class *Class) {
	c.classed -= class.Members.Len()
	if s := class.scoped; s != nil {
		for _, a := range class.Members.Items {
			c.require((scopeOf(a) == s.scope || a.State == Holding || a.State == Vetoed) && nodes.Set(class.Barred).HasAll(s.excluded), a, "is in the class of another scope")
		}
	}
	if class.Members.Len() == 0 || class.key != "" && (c.Classes.byKey[class.key] != class || class.key != classKey(class.Barred)) {
		c.errs = append(c.errs, fmt.Errorf("partition %s has a class that is empty, or filed under other nodes than it bars", c.Name))
	}
}
