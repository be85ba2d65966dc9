package books

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Kinds is a set of kinds of change. A feature that has nothing to do until, say, work
// ends sleeps until the engine hands it that kind.
type Kinds uint8

// The kinds of change.
const (
	AsksChanged     Kinds = 1 << iota // an ask came, went, or now waits for something else
	WorkStarted                       // an allocation was charged
	WorkEnded                         // an allocation ended or was told to, or an application gave up its slot
	NodesChanged                      // a node came, went, or changed its size or state
	SettingsChanged                   // the queue file, a quota tag, a reservation, a suspension or the pause
	BookingsChanged                   // a booking was made or revised
)

// Changes lists what has changed in the books. Each list has one reader, who empties it.
type Changes struct {
	kinds Kinds

	// Apps may have another key or demand. The line reads them.
	Apps []*App
	// Limits have tightened or loosened. The line reads them.
	Limits []LimitChange
	// Total says that the cluster's capacity has moved. The line reads it.
	Total bool
	// Unplaced have more asks waiting, in a queue that backs off. The line reads them.
	Unplaced collections.Roster[*App]

	// Vacated are the last few nodes on which work ended while any class existed. That
	// work may have been why predicates refused. Package fit reads them.
	Vacated []*Node
	// Askers are queues that have a new ask which may preempt.
	// Preemption reads them.
	Askers []Asker
	// Clearing are the last few nodes on which work was told to stop. Preemption reads them.
	Clearing []*Node
	// Limited are applications that a user or group limit has hidden from searches while
	// the calendar books ahead. The line adds them, and the calendar reads them.
	Limited collections.Roster[*App]
	// Rekeyed are the queues with a reservation, quota preemption or a max whose usage or
	// demand has moved. The line adds them, and the engine passes them on.
	Rekeyed []*Queue

	// asking have new asks whose reasons are yet to be reported.
	asking []*App
}

// LimitChange names a queue whose ledgers have moved, or else an account whose limits
// may have loosened.
type LimitChange struct {
	Queue   *Queue
	Account ugm.Account
}

// Asker is a queue, and the time from which one of its asks may preempt.
type Asker struct {
	Queue *Queue
	From  Instant
}

const maxClearing = 16

// Note records that changes of some kinds have happened.
func (c *Changes) Note(kinds Kinds) { c.kinds |= kinds }

// TakeKinds returns the kinds noted since the last call.
func (c *Changes) TakeKinds() (kinds Kinds) {
	kinds, c.kinds = c.kinds, 0
	return kinds
}

// TouchApp has the line look at an application again.
func (c *Changes) TouchApp(app *App) {
	if !app.touched && !app.Closed {
		app.touched, c.Apps = true, append(c.Apps, app)
	}
}

// DrainApps empties Apps through read.
func (c *Changes) DrainApps(read func(*App)) {
	for i, app := range c.Apps {
		c.Apps[i], app.touched = nil, false
		read(app)
	}
	c.Apps = c.Apps[:0]
}

// TouchQueue has the line look at a queue again.
func (c *Changes) TouchQueue(q *Queue) { c.addLimit(LimitChange{Queue: q}) }

func (c *Changes) loosened(account ugm.Account) {
	if account.Limited() {
		c.addLimit(LimitChange{Account: account})
	}
}

func (c *Changes) addLimit(change LimitChange) {
	if last := len(c.Limits) - 1; last < 0 || c.Limits[last] != change {
		c.Limits = append(c.Limits, change)
	}
}

func (c *Changes) addAsker(asker Asker) {
	if last := len(c.Askers) - 1; last < 0 || c.Askers[last].Queue != asker.Queue || c.Askers[last].From > asker.From {
		c.Askers = append(c.Askers, asker)
	}
}

func (c *Changes) addClearing(n *Node) {
	if !slices.Contains(c.Clearing, n) {
		if len(c.Clearing) == maxClearing {
			c.Clearing = slices.Delete(c.Clearing, 0, 1)
		}
		c.Clearing = append(c.Clearing, n)
	}
}

const maxVacated = 16

func (c *Changes) addVacated(n *Node) {
	if len(c.Vacated) < maxVacated && !slices.Contains(c.Vacated, n) {
		c.Vacated = append(c.Vacated, n)
	}
}

// AnyAsking reports whether PopAsking has an application to give.
func (c *Changes) AnyAsking() bool { return len(c.asking) > 0 }

// PopAsking returns the application that most recently got an ask whose reason is yet
// to be reported, or nil.
func (c *Changes) PopAsking() (app *App) {
	if last := len(c.asking) - 1; last >= 0 {
		app, c.asking[last], c.asking = c.asking[last], nil, c.asking[:last]
		app.asking = false
	}
	return app
}

// addAsking sheds applications that have nothing left to report whenever they make up
// half of the list, so that it never keeps many that have ended.
func (c *Changes) addAsking(app *App, liveApps int) {
	if len(c.asking) > 2*liveApps {
		c.asking = slices.DeleteFunc(c.asking, func(listed *App) bool { return listed.Closed })
	}
	app.asking, c.asking = true, append(c.asking, app)
}
