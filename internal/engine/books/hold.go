package books

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/queues"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// HoldKind says why room is held.
type HoldKind uint8

// The kinds.
const (
	Claim    HoldKind = iota // has preempted for the room
	Required                 // can run on no other node
)

var holdMessages = [...]string{
	Claim:    "held for an ask that has preempted",
	Required: "held for an ask that requires this node",
}

// ClaimPatience is how long freed room is kept for an ask that predicates refuse: they see
// a victim until the resource manager has finished with it.
const ClaimPatience = 30 * time.Second

// Hold keeps room on a node, and quota, for a pending ask. Others may still use what the
// node has beyond that. Unlike a booking it lets nothing backfill, and gives way to nothing.
type Hold struct {
	Ask  *Ask
	Node *Node
	Kind HoldKind
	// RefusedSince is when predicates first refused the ask although its room was free.
	// The engine keeps it.
	RefusedSince Instant
	// Evicting says that some victims have yet to be told. Preemption keeps it.
	Evicting bool

	victims []*Ask // the allocations whose end it waits for
	entry   sorter.Entry[*Hold]
	due     bool
}

// Holds lists a partition's holds.
type Holds struct {
	books *Books
	All   collections.Roster[*Hold]
	// Listed orders the holds whose asks would take room on any node.
	Listed sorter.Order[*Hold]
	// Begun counts all that there have been.
	Begun uint64
	due   collections.FIFO[*Hold]
}

// Start sets a pending ask aside with a hold on n.
func (s *Holds) Start(a *Ask, n *Node, kind HoldKind) *Hold {
	b := s.books
	b.Backlog.unfile(a)
	b.Backlog.SetAside(a, Holding)
	h := &Hold{Ask: a, Node: n, Kind: kind}
	h.entry.Client, a.Edit().Hold = h, h
	n.Holds = append(n.Holds, h)
	s.All.Add(h)
	s.Begun++
	b.Nodes.Index.Take(&n.Node, nodes.Held, a.Size.Vector)
	a.App.Queue.Charge(queues.Claimed, a.Size.Vector)
	a.App.Account.Claim(a.Size.Vector)
	s.count(h, 1)
	s.List(h)
	b.Env.Record(events.Event{Type: events.Node, Change: events.Add, Detail: events.NodeReservation, Object: n.ID, Reference: a.Spec.Key,
		Message: holdMessages[kind], Resource: a.Size.Vector})
	return h
}

func (s *Holds) end(h *Hold) {
	b, a, n := s.books, h.Ask, h.Node
	h.entry.Remove()
	a.extra.Hold = nil
	b.Backlog.ForgetVeto(a)
	n.Holds = slices.DeleteFunc(n.Holds, func(other *Hold) bool { return other == h })
	s.All.Remove(h)
	b.Nodes.Index.Give(&n.Node, nodes.Held, a.Size.Vector)
	a.App.Queue.Release(queues.Claimed, a.Size.Vector)
	a.App.Account.Unclaim(a.Size.Vector)
	s.count(h, -1)
	if b.Bookings.Ended++; b.Bookings.Owned.Len() > 0 {
		b.Bookings.unclaimed(a)
	}
	b.Changes.loosened(a.App.Account)
	s.wakeOn(n)
	b.Env.Record(events.Event{Type: events.Node, Change: events.Remove, Detail: events.NodeReservation, Object: n.ID, Reference: a.Spec.Key, Resource: a.Size.Vector})
}

func (s *Holds) count(h *Hold, step int) {
	b, app := s.books, h.Ask.App
	app.Holds += step
	if h.Ask.Spec.Originator {
		chargeOriginator(h.Ask, step)
	}
	b.Apps.SyncSlot(app)
	b.Bookings.nodeChanged(h.Node)
	b.Changes.TouchApp(app)
}

// List lets a holder take room on any node, until Unlist. The members of a gang cannot,
// one by one.
func (s *Holds) List(h *Hold) {
	if a := h.Ask; h.Kind != Required && !a.Spec.Placeholder {
		s.Listed.Put(&h.entry, sorter.Key{-int64(a.Spec.Priority), int64(a.Created), int64(a.Seq)}, demand.Front{{Size: a.ClassedSize()}}, 0)
	}
}

// Unlist leaves a hold alone until it is woken.
func (s *Holds) Unlist(h *Hold) { h.entry.Remove() }

// Wake has the engine look at a hold again.
func (s *Holds) Wake(h *Hold) {
	if !h.due {
		h.due = true
		s.due.Push(h)
	}
}

func (s *Holds) wakeOn(n *Node) {
	for _, h := range n.Holds {
		s.Wake(h)
	}
}

// NextDue returns a hold that has been woken, or nil.
func (s *Holds) NextDue() *Hold {
	for len(s.due) > 0 {
		h := s.due.Pop()
		if h.due = false; h.Ask.Extra().Hold == h {
			return h
		}
	}
	return nil
}

// waivedForHolders takes in all claims, the holder's own included.
const waivedForHolders = AllRules &^ Max

// HasQuota reports whether a holder is within its limits.
func (s *Holds) HasQuota(h *Hold) bool {
	request := h.Ask.Request()
	request.Waived = waivedForHolders
	return !s.books.Gate.Check(&request).Refused()
}

// Await makes the hold wait for the end of victims.
func (h *Hold) Await(victims []*Ask) {
	h.Ask.extra.HasPreempted = true
	h.victims = append(h.victims, victims...)
	for _, victim := range victims {
		victim.Edit().claimants = append(victim.Extra().claimants, h.Ask)
	}
}

// AwaitsVictims reports whether work that stands in its way has yet to stop.
func (h *Hold) AwaitsVictims() bool {
	for len(h.victims) > 0 && h.victims[0].State == Gone {
		h.victims[0], h.victims = nil, h.victims[1:]
	}
	return h.Evicting || len(h.victims) > 0 || !h.Node.Leaving.IsZero()
}

// AwaitsQuota reports whether work that is leaving, on whichever node, still has quota that
// claims in the ask's queues count on.
func (h *Hold) AwaitsQuota() bool {
	for q := h.Ask.App.Queue; q != nil; q = q.Above {
		for id := range q.Leaving.All() {
			if room, limited := q.Room(id); limited && room < 0 {
				return true
			}
		}
	}
	return false
}

// Fits reports whether the held node has the room now. Claims share what is freed in
// any order, since there is enough for all; a required ask waits behind them.
func (h *Hold) Fits() bool {
	a, n := h.Ask, h.Node
	need, ahead := a.Size.Minus(n.ReservedFor(a.App.Queue)), h.Ahead()
	meetsWindow := h.Kind == Claim && n.MeetsWindow(a.Size.Vector, a.Term())
	return !meetsWindow && !slices.ContainsFunc(a.Size.Vector, func(e resource.Entry) bool {
		shared := need.Get(e.ID)
		return shared > 0 && shared > resource.Sub(n.Shared(e.ID), ahead.Get(e.ID)) || e.Amount > n.Free(e.ID)
	})
}

// Ahead is the room that earlier holds have preempted for and keep from this one.
func (h *Hold) Ahead() (sum resource.Vector) {
	for _, earlier := range h.Node.Holds {
		if earlier == h || h.Kind != Required {
			break
		}
		if earlier.Kind == Claim || earlier.Ask.extra.HasPreempted {
			sum = sum.Plus(earlier.Ask.Size.Vector)
		}
	}
	return sum
}

// Claimed is the room on n that holds keep even from a preemptor.
func (n *Node) Claimed() (sum resource.Vector) {
	for _, h := range n.Holds {
		sum = sum.Plus(h.Ask.Size.Vector)
	}
	return sum
}
