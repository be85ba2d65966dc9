// Package calendar keeps waiting work from starving without leaving room idle. The first
// ask or gang that cannot run gets a booking: the nodes and quota that it will use, and the
// time by which the work that runs now should have freed them. Later work backfills.
//
// The books apply a booking to every search. This package chooses who gets one
// (rivals.go), plans it (book.go, planner.go, limits.go), and keeps it true (revise.go).
package calendar

import (
	"iter"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// Planning is counted in nodes and allocations looked at. A plan that is not forced
	// is paid for out of credit, which is earned between two decisions if anything has changed.
	creditPerChange = 512
	maxCredit       = 1 << 20
	// At most one node in nodesPerBooking is booked for plain asks, and from one to maxPlainBookings.
	nodesPerBooking  = 10
	maxPlainBookings = 64
)

// Calendar makes and keeps the bookings of one partition.
type Calendar struct {
	books   *books.Books
	line    *line.Line
	finder  *fit.Finder
	commit  books.Commit
	planner planner
	// remainders are the leads of the gangs that are partly placed. The line can hide them.
	remainders iter.Seq[*books.Ask]

	credit, earned int
	// stale is how many bookings on nodes have yet to be revised since work last began or
	// ended, and turn says which is next.
	stale, turn int
	staleAt     books.Instant
	staleFor    resource.Vector // the backlog's largest at that time
	// mayBeReady and mayBookAhead say that something has changed since those were tried.
	mayBeReady, mayBookAhead bool
	readyAt                  uint64 // the index's count of gains at that time
	// revisesFirst follows a reload, which leaves bookings without their quota until they are revised.
	revisesFirst bool
	settings     uint64 // counts their changes
	// queuesToBook have a bound that may hide work from a search of the whole tree.
	queuesToBook collections.Roster[*books.Queue]
	// largest is the backlog's, with what searches for room have learnt about it.
	largest demand.Size
	churn   churn
	// protecting is the storage of Protect, which runs before every placement.
	protecting scan
}

// New returns the calendar of books.
func New(b *books.Books, l *line.Line, finder *fit.Finder, commit books.Commit, remainders iter.Seq[*books.Ask]) *Calendar {
	return &Calendar{books: b, line: l, finder: finder, commit: commit, planner: planner{books: b}, remainders: remainders}
}

// Wake tells of changes in the books.
func (c *Calendar) Wake(kinds books.Kinds) {
	if kinds &^= books.BookingsChanged; kinds == 0 {
		return
	}
	c.mayBookAhead = true
	// The passing of time counts too, since it puts off the ends that have been outlived.
	if now := c.books.Env.Now; kinds&^books.AsksChanged != 0 || now.Since(c.staleAt) >= time.Second || !c.staleFor.Equal(c.books.Backlog.Largest) {
		c.earned, c.stale = creditPerChange, c.books.Bookings.OnNodes.Len()
		c.staleAt, c.staleFor = now, c.books.Backlog.Largest
	}
	c.mayBeReady = c.mayBeReady || kinds&^books.WorkStarted != 0
	if kinds&books.SettingsChanged != 0 {
		c.revisesFirst = true
		c.settings++
	}
	if kinds&(books.SettingsChanged|books.NodesChanged) != 0 {
		for _, k := range c.books.Bookings.Owned.Items {
			c.books.Bookings.Loosened.Add(k)
			k.Upkeep.SteadyUntil = 0
		}
	}
}

// WatchMax follows a queue whose usage or demand has moved.
func (c *Calendar) WatchMax(q *books.Queue) {
	if q.HidesWork() && c.books.Bookings.AreMadeAhead() {
		c.queuesToBook.Add(q)
	}
}

// epoch moves when a plan that failed might succeed.
func (c *Calendar) epoch() uint64 { return c.books.Bookings.Ended + c.books.Nodes.Layout + c.settings }

// ExpectedStart returns the earliest time at which an ask that is in line should have its
// room and quota. Unless it has a booking, that leaves out the work that waits ahead of it.
func (c *Calendar) ExpectedStart(a *books.Ask) (books.Instant, bool) {
	k := a.Booking()
	if k != nil && (c.stale == 0 || !k.Exclusive) {
		return max(k.Start, c.books.Env.Now), true
	}
	limits := measureLimits(c.books, a, nil)
	if limits.hopeless || !c.books.CouldEverRun(a.App, a.Shape.Size) {
		return 0, false
	}
	// A planner of its own, so that asking changes no later plan.
	p := planner{books: c.books}
	return p.planNodes(a, limits.start, func(n *books.Node) bool {
		return k == nil || k.Stakes.Len() == 0 || k.Upkeep.Accepted.Has(n.Slot) || n.Booked() == nil
	})
}
