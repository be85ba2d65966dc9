package gang

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Placements are a node for each member of a gang.
type Placements []books.Placement

// chooser returns a node for the member that a trial is for, or nil. part is its index
// among the gang's parts.
type chooser func(t *fit.Trial, part int) *books.Node

// FindNodes finds a node for every member of the gang whose lead is given. If it cannot, it
// returns nil, having recorded why, so that the next search passes the gang over.
func (g *Gangs) FindNodes(lead *books.Ask) Placements {
	b, size := g.books, lead.Shape.Size
	lead.App.Gang.Clash = nil
	if plan, settled := g.findTogether(lead); settled {
		return plan
	}
	plan, failed := g.sketch(lead, func(t *fit.Trial, _ int) *books.Node { return t.FindNode() })
	if plan != nil || g.learnsFrom(failed, lead) {
		return plan
	}
	lead.App.Gang.FailedAt = b.Nodes.Index.Gains
	if !b.Gate.Admits(lead) || !b.Room.Admits(size, lead.Term()) {
		return nil // only reserved room had given hope
	}
	// Spreading one part can leave no node with room for the next.
	for _, choose := range [...]chooser{asBooked(lead.Booking()), g.tightest(lead, b.Nodes.BySlot)} {
		if plan, _ = g.sketch(lead, choose); plan != nil {
			return plan
		}
	}
	if size.Parts != nil {
		g.noteFailureToPack(lead)
	} else {
		failed.Veto()
	}
	return nil
}

// learnsFrom reports whether predicates made a trial fail, and the gang's classes now say so.
func (g *Gangs) learnsFrom(failed *fit.Trial, lead *books.Ask) bool {
	if !failed.WasRefused() {
		return false
	}
	if _, rehearses := g.books.Env.Shim.(msg.Rehearser); rehearses {
		beside := failed
		if failed = beside.Alone(); !failed.WasRefused() {
			lead.App.Gang.Clash = beside.Refusals()
			return false
		}
	}
	failed.ClassifyGroup(lead.Members())
	return true
}

// noteFailureToPack has searches pass the gang over until a node gains room or, if its
// members clash, until one of their classes is rechecked.
func (g *Gangs) noteFailureToPack(lead *books.Ask) {
	b, size := g.books, lead.Shape.Size
	if b.Room.NoteFailureToPack(size, lead.Term()); lead.App.Gang.Clash == nil {
		return
	}
	for _, part := range size.EachPart {
		if member := lead.MemberOf(part); member.Spec.Class != nil {
			b.Scopes.Refuse(member.Class(), nil, nil)
		}
	}
	if k := lead.Booking(); k != nil {
		b.Bookings.Due.Add(k)
	}
	b.Gangs.AtFront.Add(lead.App)
	g.frontChanged = true
}

// sketch tries one way of choosing nodes. It returns a plan, or the trial that failed.
func (g *Gangs) sketch(lead *books.Ask, choose chooser) (Placements, *fit.Trial) {
	sketch := g.books.Sketch()
	defer sketch.Undo()
	plan := make(Placements, 0, len(lead.Members()))
	var t fit.Trial
	for i, part := range lead.Shape.Size.EachPart {
		t = g.finder.Try(lead)
		for member := range lead.MembersOf(part) {
			t.Next(member)
			n := choose(&t, i)
			if n == nil {
				return nil, &t
			}
			t.Took(n)
			sketch.Place(member, n)
			plan = append(plan, books.Placement{Ask: member, Node: n})
		}
	}
	return plan, nil
}

// asBooked follows the packing that a booking was made for. k may be nil.
func asBooked(k *books.Booking) chooser {
	var current, at int
	var taken int64
	return func(t *fit.Trial, part int) *books.Node {
		if part != current {
			current, at, taken = part, 0, 0
		}
		for ; k != nil && at < k.Stakes.Len(); at, taken = at+1, 0 {
			if stake := k.Stakes.Items[at]; taken < stake.Members[part] && t.Takes(stake.Node) {
				taken++
				return stake.Node
			}
		}
		return nil
	}
}

// tightest fills, for each part, first the nodes that it leaves least room on.
func (g *Gangs) tightest(lead *books.Ask, among []*books.Node) chooser {
	current := -1
	var order []*books.Node
	return func(t *fit.Trial, part int) *books.Node {
		if part != current {
			current, order = part, g.byWaste(among, t.Ask.Size.Vector, lead.Term())
		}
		for ; len(order) > 0; order = order[1:] {
			if t.Takes(order[0]) {
				return order[0]
			}
		}
		return nil
	}
}

func (g *Gangs) byWaste(among []*books.Node, size resource.Vector, term books.Term) (order []*books.Node) {
	waste := map[*books.Node]float64{}
	for _, n := range among {
		if n == nil || !n.Fits(size) {
			continue
		}
		places := n.Places(size, term)
		for _, e := range size {
			waste[n] += float64(n.Room(e.ID)-places*e.Amount) / float64(e.Amount)
		}
		order = append(order, n)
	}
	g.books.Env.Stats.NodeChecks += uint64(len(among))
	slices.SortStableFunc(order, func(a, b *books.Node) int { return cmp.Compare(waste[a], waste[b]) })
	return order
}

// Announce places the members of a plan.
//
// Predicates learn of a placement only when it is announced, and may then refuse a later
// member: anti-affinity does. So each is asked about again, and those refused look for
// other nodes once the rest have theirs. If one finds none, those announced stay, since
// Apache's shim takes any released placeholder as the sign to start the real pods.
func (g *Gangs) Announce(plan Placements) {
	var refused []*books.Ask
	for i, placement := range plan {
		if t := g.finder.Try(placement.Ask); i == 0 || t.Passes(placement.Node, true) {
			g.commit(books.Proposal{Place: placement})
		} else {
			refused = append(refused, placement.Ask)
		}
	}
	for _, a := range refused {
		t := g.finder.Try(a)
		n := t.FindNode()
		if n == nil {
			if t.WasRefused() {
				t.ClassifyGroup(refused)
			}
			return
		}
		g.commit(books.Proposal{Place: books.Placement{Ask: a, Node: n}})
	}
}
