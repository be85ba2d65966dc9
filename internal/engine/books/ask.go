package books

import (
	"cmp"
	"iter"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/prefetch"
	"github.com/allot-scheduler/allot/internal/resource"
)

// AskState says where an ask is. A pending ask is either in line or set aside, and
// then its state names what brings it back.
type AskState uint8

// The states. Those before Swapping are pending.
const (
	Loose        AskState = iota // between two other states
	InLine                       // in a shape, where searches find it
	Gathered                     // a placeholder that goes with the lead of its gang
	Vetoed                       // by predicates on the one node that it can use: a retry
	Holding                      // has a hold: room on that node or any other
	AwaitingSwap                 // a placeholder of its task group
	AwaitingNode                 // its required node joins or grows
	Swapping                     // no longer pending: its placeholder's end
	Allocated
	Gone
)

// Ask is a request for room and, once placed, the allocation.
type Ask struct {
	Spec    *msg.Ask
	App     *App         // nil for foreign work
	Size    *demand.Size // differs from Spec.Size after a resize
	Created Instant
	Seq     uint64

	// Prev and Next link it into its shape, its application's asks set aside, or its
	// queue's running work.
	Prev, Next *Ask
	Shape      *Shape // set while it is in line
	Node       *Node
	BoundAt    Instant
	extra      *Extra

	// Declared is its run time in seconds; 0 if it declared none.
	Declared  uint32
	nodeIndex int32
	// Told is the blocker last reported, and ToldAt when, in Unix seconds. The reporter keeps both.
	Told, ToldAt uint32
	State        AskState
	// Dismissed says that the allocation has been told to stop, and Dismissal why.
	Dismissed bool
	Dismissal msg.Termination
	// Signalled says that the autoscaler has heard of it.
	Signalled bool
}

// Extra holds what few asks need, to keep the others small.
type Extra struct {
	Veto    *Veto
	Hold    *Hold
	booking *Booking
	// class and classedSize are set together. Refusals counts the nodes by what their
	// predicates last said.
	class       *Class
	classedSize *demand.Size
	Refusals    map[string]int
	// namesTopology says that it has a topology tag of its own.
	namesTopology bool
	// Cutoff fires when it outlives its declared run time or runtime.max. The calendar keeps it.
	Cutoff *Timer
	// Partner links a placeholder and the real ask that is replacing it.
	Partner *Ask
	// AskedAt is the count of allocations when predicates passed the real ask.
	AskedAt uint64
	// Replaced is when the placeholder that it replaced was created; 0 if none.
	Replaced  Instant
	Draws     []Draw
	claimants []*Ask // the asks that wait for this victim

	// Unbookable is the calendar's mark of the last time that no booking could be made.
	Unbookable Unbookable
	// Setback and WastedRounds are kept by preemption. A wasted round is one after
	// which predicates still refused the ask.
	Setback      *Setback
	WastedRounds int
	HasPreempted bool
}

// Setback records a search for victims that failed.
type Setback struct {
	// Until ends the cooldown. MendedAt is when time alone could change the outcome.
	Until, MendedAt Instant
	// Round is preemption's count of changes at the time.
	Round uint64
}

// Unbookable says when a plan for an ask failed, and what that cost.
type Unbookable struct {
	Epoch uint64
	Cost  int
	// Alone says that no other booking stood in the way.
	Alone bool
}

// forgetFailures follows a change of what an ask, or its gang, needs. A plan or a search for
// victims that failed says nothing about that. Only the cooldown stays.
func (a *Ask) forgetFailures() {
	if a.extra == nil {
		return
	}
	if a.extra.Unbookable = (Unbookable{}); a.extra.Setback != nil {
		a.extra.Setback = &Setback{Until: a.extra.Setback.Until}
	}
}

// Edit returns the extra state for writing.
func (a *Ask) Edit() *Extra {
	if a.extra == nil {
		a.extra = &Extra{}
	}
	return a.extra
}

// Extra returns the extra state for reading only.
func (a *Ask) Extra() *Extra {
	if a.extra == nil {
		return &noExtra
	}
	return a.extra
}

var noExtra Extra

// Prefetch has the processor load what placing an ask that is in line will read.
func (a *Ask) Prefetch() {
	prefetch.Whole(a.Spec)
	prefetch.Whole(a.Next)
}

// IsPending reports whether the ask still waits for a decision.
func (a *Ask) IsPending() bool { return a.State < Swapping }

// OlderThan orders asks of one priority.
func (a *Ask) OlderThan(b *Ask) bool {
	return a.Created < b.Created || a.Created == b.Created && a.Seq < b.Seq
}

// BySeq orders asks by arrival.
func BySeq(a, b *Ask) int { return cmp.Compare(a.Seq, b.Seq) }

// IsLeaving reports whether an allocation has been told to stop and has no successor.
// A replaced placeholder hands its room on, and so is not leaving.
func (a *Ask) IsLeaving() bool { return a.Dismissed && a.Dismissal != msg.Replaced }

// FreesRoom reports whether an allocation is leaving, and will leave shared room behind.
func (a *Ask) FreesRoom() bool { return a.IsLeaving() && len(a.Extra().Draws) == 0 }

// CanBeVictim holds for every kind of preemption. Work in reserved room is safe: its
// end would free nothing for others.
func (a *Ask) CanBeVictim() bool {
	return a.State == Allocated && a.App != nil && !a.Dismissed && a.Spec.RequiredNode == "" && len(a.Extra().Draws) == 0
}

// FreesFor is the room that the end of an allocation gives to work in a leaf: all of it
// but what goes back to the reservations of others. leaf may be nil.
func (a *Ask) FreesFor(leaf *Queue) resource.Vector {
	freed := a.Size.Vector
	if a.Node != nil && !a.Node.HasPools() {
		return freed
	}
	for _, d := range a.Extra().Draws {
		if leaf == nil || !leaf.Within(d.From.Pool.Queue) {
			freed = freed.Minus(d.Amount)
		}
	}
	return freed
}

// Demand returns what it takes to run a pending ask, as a search would see it: for the
// lead of a gang, all of the gang.
func (a *Ask) Demand() demand.Demand {
	d := a.App.Complete(shapeKeyOf(a).demand())
	if d.Needs&demand.Guess != 0 && a.App.books.Bookings.Doubts(a) {
		d.Needs |= demand.Doubt
	}
	return d
}

// Overrides reports whether a goes before b even if b has a booking: it has a higher
// priority, or is ahead of it in one queue that is sorted by shortest.
func (a *Ask) Overrides(b *Ask) bool {
	q := a.App.Queue
	if a.IsLeftover() != b.IsLeftover() {
		return b.IsLeftover()
	}
	return a.Outranks(b) || q == b.App.Queue && q.Policy.AppOrder == config.Shortest && a.App.Due < b.App.Due && !b.Outranks(a)
}

// Precedes says which of two asks has the better claim to a booking: the rest of a gang
// that is partly placed, then the higher priority, and then the one that is due first.
func (a *Ask) Precedes(b *Ask) bool {
	if a.IsRemainder() != b.IsRemainder() {
		return a.IsRemainder()
	}
	return a.Outranks(b) || !b.Outranks(a) && (dueOf(a) < dueOf(b) || dueOf(a) == dueOf(b) && a.OlderThan(b))
}

func dueOf(a *Ask) Instant {
	if a.App.Queue.Policy.AppOrder == config.Shortest {
		return a.App.Due
	}
	return a.Created
}

// Outranks reports whether a has a higher priority than b, counting the offsets and
// fences of the queues below their common ancestor.
func (a *Ask) Outranks(b *Ask) bool {
	if !a.App.books.Queues.useOffsets {
		return a.Spec.Priority > b.Spec.Priority
	}
	return priorityAgainst(a, b) > priorityAgainst(b, a)
}

func priorityAgainst(a, other *Ask) int64 {
	raised, own := int64(a.Spec.Priority), a.App.Queue
	for q, common := own, own.CommonAncestor(other.App.Queue.Queue); q.Queue != common; q = q.Above {
		raised = q.Raise(raised)
	}
	return raised
}

// AskList links asks through their own fields, so an ask is in one list at most.
type AskList struct {
	Head, Tail *Ask
	Len        int
}

// insertAfter puts a behind at, or first if at is nil.
func (l *AskList) insertAfter(at, a *Ask) {
	a.Prev = at
	if at == nil {
		a.Next, l.Head = l.Head, a
	} else {
		a.Next, at.Next = at.Next, a
	}
	if a.Next == nil {
		l.Tail = a
	} else {
		a.Next.Prev = a
	}
	l.Len++
}

func (l *AskList) push(a *Ask) { l.insertAfter(l.Tail, a) }

func (l *AskList) remove(a *Ask) {
	if a.Prev == nil {
		l.Head = a.Next
	} else {
		a.Prev.Next = a.Next
	}
	if a.Next == nil {
		l.Tail = a.Prev
	} else {
		a.Next.Prev = a.Prev
	}
	a.Prev, a.Next = nil, nil
	l.Len--
}

// All yields the asks in order. The one just yielded may be removed.
func (l *AskList) All() iter.Seq[*Ask] {
	return func(yield func(*Ask) bool) {
		for a := l.Head; a != nil; {
			next := a.Next
			if !yield(a) {
				return
			}
			a = next
		}
	}
}
