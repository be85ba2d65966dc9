package calendar

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// A plan looks at more nodes until they could hold the work several times over, and it
	// has seen this many nodes and allocations. So its cost follows the work, not the cluster.
	// A plain ask takes any room that comes, and makes do with a quarter. If it declares no
	// run time, and there are more than smallCluster nodes, it makes do with far less.
	enoughLooks = 1024
	enoughTimes = 4
	// It begins with up to this many nodes that have room or overdue work, beyond its need.
	promisingNodes = 128
	smallCluster   = 128
	// A gang that must share a domain looks at more domains until it has seen this many.
	enoughDomainLooks = 8 * enoughLooks
	// maxWindowRounds bounds the times that a plan is put off by yet another window.
	maxWindowRounds = 4
)

// planner finds the earliest time at which nodes should have room for an ask or gang. It
// keeps amounts in one flat table, in rows with a column for each resource that the work uses.
type planner struct {
	books *books.Books
	// The cursors are where the next plan begins to look, so that in turn all nodes are seen.
	cursor, poolCursor, domainCursor int
	search                           nodes.Search
	// cost counts the nodes and allocations that the last plan looked at.
	cost int

	ask   *books.Ask
	reach books.Reach
	// domain, unless nil, holds all the nodes of the plan.
	domain  *books.Domain
	level   *books.Level
	columns resource.Vector // the total of the work
	parts   []demand.Part
	wants   [][]int64 // for each part
	// Windows that begin before horizon stand in the way.
	horizon books.Instant

	sites   []site
	seen    nodes.Set
	endings endings
	amounts []int64 // all rows of sites and endings
	ever    []int64 // for each part, its places once all has ended
	order   []int
}

// site is a node in a plan. Its numbers are offsets of rows in amounts.
type site struct {
	node *books.Node
	// now is its room at present, room at the time being tried, and left what a packing leaves.
	now, room, left int
	// members counts, for each part, those packed here.
	members int
	// freedAt is when it last gained room, up to the time being tried.
	freedAt books.Instant
	own     bool
}

// planNodes returns the earliest start, from notBefore on, on nodes that are open. needs
// then says what goes where.
func (p *planner) planNodes(a *books.Ask, notBefore books.Instant, open func(*books.Node) bool) (start books.Instant, found bool) {
	if p.begin(a); p.level == nil {
		start, found = p.plan(notBefore, open)
	} else {
		start, found = p.planInOneDomain(notBefore, open)
	}
	p.books.Env.Stats.NodeChecks += uint64(p.cost)
	return start, found
}

// planInOneDomain plans in each domain in turn, the booked one first, and keeps the earliest.
func (p *planner) planInOneDomain(notBefore books.Instant, open func(*books.Node) bool) (start books.Instant, found bool) {
	var best *books.Domain
	try := func(d *books.Domain) {
		p.domain = d
		if at, fits := p.plan(notBefore, open); fits && (best == nil || at < start) {
			best, start = d, at
		}
	}
	var booked *books.Domain
	if k := p.ask.Booking(); k != nil && k.Stakes.Len() > 0 {
		if booked = p.level.Of(k.Stakes.Items[0].Node); booked != nil {
			try(booked)
		}
	}
	domains := p.level.Domains
	for left := len(domains); left > 0 && (best == nil || start > notBefore && p.cost < enoughDomainLooks); left-- {
		if p.domainCursor++; domains[p.domainCursor%len(domains)] != booked {
			try(domains[p.domainCursor%len(domains)])
		}
	}
	if best == nil {
		return notBefore, false
	}
	if best != p.domain {
		p.domain = best
		return p.plan(notBefore, open)
	}
	return start, true
}

func (p *planner) plan(notBefore books.Instant, open func(*books.Node) bool) (start books.Instant, found bool) {
	runtime := time.Duration(p.ask.Demand().Seconds) * time.Second
	start = notBefore
	for range maxWindowRounds {
		p.horizon = start.Add(runtime)
		sawAll := p.gather(open, false)
		if start, found = p.earliest(notBefore); !found && !sawAll {
			p.gather(open, true)
			start, found = p.earliest(notBefore)
		}
		if !found || !p.meetsAnotherWindow(start.Add(runtime)) {
			break
		}
	}
	return start, found
}

// isRough reports whether an ask's booking is planned from a small sample. Such bookings
// are many, and are made between one placement and the next.
func isRough(a *books.Ask) bool {
	return !a.Spec.Placeholder && a.Declared == 0
}

func (p *planner) begin(a *books.Ask) {
	size := a.Shape.Size
	p.ask, p.columns, p.parts, p.wants, p.cost = a, size.Vector, p.parts[:0], p.wants[:0], 0
	p.reach, p.level, p.domain = a.Reach(), p.books.Levels.Within(size), nil
	for _, part := range size.EachPart {
		want := make([]int64, len(p.columns))
		for i, column := range p.columns {
			want[i] = part.Size.Get(column.ID)
		}
		p.parts, p.wants = append(p.parts, part), append(p.wants, want)
	}
}

func (p *planner) row(at int) []int64 { return p.amounts[at : at+len(p.columns)] }

func (p *planner) newRow(width int) (at int) {
	at = len(p.amounts)
	p.amounts = append(p.amounts, make([]int64, width)...)
	return at
}

// gather chooses the nodes to plan on: those booked already, some that have room or overdue
// work, and then others in turn. It reports whether it has seen them all.
func (p *planner) gather(open func(*books.Node) bool, all bool) (sawAll bool) {
	b, k := p.books, p.ask.Booking()
	clear(p.sites)
	p.sites, p.endings, p.amounts, p.seen = p.sites[:0], p.endings[:0], p.amounts[:0], p.seen[:0]
	p.ever = append(p.ever[:0], make([]int64, len(p.parts))...)
	consider := func(n *books.Node) {
		if n != nil && !p.seen.Has(n.Slot) && (p.domain == nil || p.level.Of(n) == p.domain) && n.CouldServe(p.ask) && open(n) {
			p.seen.Add(n.Slot)
			p.addSite(n)
		}
	}
	if k != nil {
		for _, stake := range k.Stakes.Items {
			consider(stake.Node)
		}
		// A plain ask looks for a better node ever more seldom.
		if now, upkeep := b.Env.Now, &k.Upkeep; !k.Exclusive {
			if !all && len(p.sites) > 0 && now.Since(upkeep.LookedAt) <= now.Since(k.Since)/4 {
				return false
			}
			upkeep.LookedAt = now
		}
	}
	if p.domain != nil {
		return p.gatherDomain(consider, all)
	}
	for _, a := range b.Running.Overdue.Items[:min(b.Running.Overdue.Len(), promisingNodes)] {
		consider(a.Node)
	}
	bySlot := b.Nodes.BySlot
	looks, promising := enoughLooks, int64(promisingNodes)
	if isRough(p.ask) && len(bySlot) > smallCluster {
		looks, promising = looks/32, promising/32
	} else if !p.ask.Spec.Placeholder {
		looks, promising = looks/4, promising/4
	}
	count, nodeAt, cursor := len(bySlot), func(i int) *books.Node { return bySlot[i] }, &p.cursor
	if p.reach.IsConfined() {
		count, nodeAt, cursor = p.reach.CountPools(), p.reach.NodeOfPool, &p.poolCursor
	} else {
		p.gatherRoomy(consider, promising)
	}
	enoughAt := p.cost + looks
	for range count {
		if !all && p.cost >= enoughAt && p.hasPlenty() {
			return false
		}
		*cursor, p.cost = (*cursor+1)%count, p.cost+1
		consider(nodeAt(*cursor))
	}
	return true
}

// gatherDomain begins with the nodes that have room for a member.
func (p *planner) gatherDomain(consider func(*books.Node), all bool) (sawAll bool) {
	enoughAt := p.cost + enoughLooks
	for _, roomy := range [...]bool{true, false} {
		for _, n := range p.domain.Nodes {
			if !all && p.cost >= enoughAt && p.hasPlenty() {
				return false
			}
			if p.cost++; n.Fits(p.parts[0].Size.Vector) == roomy {
				consider(n)
			}
		}
	}
	return true
}

func (p *planner) gatherRoomy(consider func(*books.Node), beyondNeed int64) {
	all := &p.books.Nodes
	for _, part := range p.parts {
		var barred nodes.Set
		if part.Size.Class != nil {
			barred = part.Size.Class.Barred
		}
		p.search.Start(all.Index, part.Size.Vector, barred, false)
		for n, left := p.search.Next(), part.Count+beyondNeed; n != nil && left > 0; n, left = p.search.Next(), left-1 {
			consider(all.BySlot[n.Slot])
		}
	}
}

func (p *planner) hasPlenty() bool {
	for i, part := range p.parts {
		if p.ever[i] < enoughTimes*part.Count {
			return false
		}
	}
	return true
}

func (p *planner) addSite(n *books.Node) {
	leaf, width := p.ask.App.Queue, len(p.columns)
	stake, at := n.Booked(), p.newRow(3*width+len(p.parts))
	s := site{node: n, now: at, room: at + width, left: at + 2*width, members: at + 3*width, own: stake != nil && stake.Booking.Owner == p.ask}
	reserved := n.ReservedFor(leaf)
	for i, column := range p.columns {
		p.amounts[s.now+i] = resource.Add(p.reach.SharedOn(n, column.ID), reserved.Get(column.ID))
	}
	first := len(p.endings)
	for _, stake := range n.Stakes {
		if window := stake.Booking; window.Owner == nil && window.Start < p.horizon {
			need := stake.Need
			if stake.Closes() {
				need = n.Capacity
			}
			for i, column := range p.columns {
				p.amounts[s.now+i] = resource.Sub(p.amounts[s.now+i], need.Get(column.ID))
			}
			p.addEnding(window.Until, need)
		}
	}
	for _, a := range n.Work {
		p.addEnding(p.endOf(a, s.own), p.reach.FreedBy(a))
	}
	p.cost += len(n.Work)
	p.sites = append(p.sites, s)

	room := p.row(s.room)
	copy(room, p.row(s.now))
	for _, e := range p.endings[first:] {
		addRow(room, p.row(e.amount))
	}
	for i := range p.parts {
		p.ever[i] += p.places(&s, s.room, i)
	}
}

// endOf is warier of estimates on other nodes once a booking is firm. Else the booking
// would hop for ever to whichever node's work looks nearly done, and drain none. It still
// leaves work that has run for three quarters of its own life, which may never end.
func (p *planner) endOf(a *books.Ask, own bool) books.Instant {
	b, k := p.books, p.ask.Booking()
	end, now := b.ExpectedEnd(a), b.Env.Now
	if own || k == nil || !k.Firm || b.EndIsSure(a) {
		return end
	}
	return max(end, now.Add(now.Since(k.Since)/4*3))
}

func (p *planner) addEnding(at books.Instant, freed resource.Vector) {
	if at == books.Never {
		return
	}
	row := p.newRow(len(p.columns))
	for i, column := range p.columns {
		p.amounts[row+i] = freed.Get(column.ID)
	}
	p.endings = append(p.endings, ending{at: at, site: len(p.sites), amount: row})
}

func addRow(sum, more []int64) {
	for i, amount := range more {
		sum[i] = resource.Add(sum[i], amount)
	}
}

// meetsAnotherWindow reports whether work that ran until end would reach a window, on one
// of its nodes, that the plan took to be too far off.
func (p *planner) meetsAnotherWindow(end books.Instant) bool {
	return slices.ContainsFunc(p.sites, func(s site) bool {
		return slices.ContainsFunc(s.node.Stakes, func(stake *books.Stake) bool {
			return stake.Booking.Owner == nil && stake.Booking.Start >= p.horizon && stake.Booking.Start < end && p.isUsed(&s)
		})
	})
}
