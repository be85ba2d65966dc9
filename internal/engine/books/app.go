package books

import (
	"iter"
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// App is a live application.
type App struct {
	*Record
	books   *Books
	Queue   *Queue
	Account ugm.Account
	// Usage is its account in the ledger of usage over time, and budgets are those that cover it.
	Usage   *usage.Account
	budgets []*budget
	Seq     uint64
	// Index is a small number, unique among live applications, for tables about them.
	Index int32
	// HasSlot says that it counts against every maxapplications above it.
	HasSlot           bool
	Suspended, Closed bool
	holdsQuota        bool // whether Apps.UnderLimit lists it
	touched, asking   bool // whether it is in those lists of Changes

	Asks                           map[string]*Ask
	Pending, Used, PlaceholderUsed resource.Sum
	// These count its asks by state. Allocations leaves out placeholders, Holds takes in
	// bookings, and Signalled counts only pending asks.
	Waiting, Swaps, Allocations, Holds, Signalled int
	// Grants counts the allocations that it has ever had.
	Grants int64
	grown  bool // Used has risen since Peak was updated

	Shapes     sorter.Order[*Shape]
	lastShape  *Shape
	openShapes map[ShapeKey]*Shape // besides lastShape
	Aside      AskList             // pending asks that are in no shape
	Priorities collections.Tally[int32]

	// Declared is the run time of its asks that declare none themselves, and Estimate is
	// expected of them if that is 0. Both are in seconds.
	Declared, Estimate uint32
	history            *history
	overruns           bool // its declared run times count as estimates
	// Due is its rank in a queue that is sorted by shortest. The line keeps it.
	Due Instant

	// Gang is nil if it has declared no gang and sent no task group.
	Gang *Gang
	// Topology is nil if neither it nor any of its asks has named one.
	Topology *Topology
	// Hints are kept by the search for nodes.
	Hints []*Hints
	// Backoff is armed while the line leaves it alone. BackoffEnded is the run in which
	// it last fired.
	Backoff      Timer
	BackoffEnded uint64
	// The engine keeps the rest. Overdue says that Completion has fired, and only
	// placeholders are left. Diversion says why it is not in the queue that it named,
	// until its first ask has been told.
	Completion Timer
	Overdue    bool
	Diversion  string
}

// AsksInOrder returns all its asks and allocations, by arrival.
func (app *App) AsksInOrder() []*Ask { return slices.SortedFunc(maps.Values(app.Asks), BySeq) }

// IsSchedulable reports whether the application itself lets searches find its asks.
func (app *App) IsSchedulable() bool {
	return !app.Suspended && !app.Backoff.Armed() && app.State != msg.Failing
}

// IsHalted reports whether not even room that was promised may be taken.
func (app *App) IsHalted() bool {
	return app.Suspended || app.State == msg.Failing || app.Queue.SuspendedBy() != nil
}

// Complete adds to the demand of one of its shapes what is the application's own: its need
// of a slot, and its estimate.
func (app *App) Complete(d demand.Demand) demand.Demand {
	if !app.HasSlot {
		d.Needs |= demand.AppSlot
	}
	if app.overruns {
		d.Needs |= demand.Guess
	}
	if d.Needs&demand.Guess != 0 {
		d.Seconds = max(d.Seconds, app.Estimate)
	}
	return d
}

// WaitingGroups yields the pending asks as runs that wait for the same thing: the first
// ask of each, and how many follow from it. Asks that are set aside come first, one by
// one, and then the shapes in order.
func (app *App) WaitingGroups() iter.Seq2[*Ask, int] {
	return func(yield func(*Ask, int) bool) {
		for a := range app.Aside.All() {
			if !yield(a, 1) {
				return
			}
		}
		app.Shapes.Each(nil, func(e *sorter.Entry[*Shape]) bool { return yield(e.Client.Head, e.Client.Len) })
	}
}

// FirstPending returns the pending ask of highest priority and age, or nil.
func (app *App) FirstPending() (first *Ask) {
	if e := app.Shapes.First(); e != nil {
		first = e.Client.Head
	}
	for a := range app.Aside.All() {
		if first == nil || a.Spec.Priority > first.Spec.Priority || a.Spec.Priority == first.Spec.Priority && a.OlderThan(first) {
			first = a
		}
	}
	return first
}

// PeakUsage returns the most that it has used of each resource.
func (app *App) PeakUsage() resource.Vector { return app.Peak.Max(app.Used.Vector()) }
