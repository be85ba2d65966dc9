package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
)

// patience is how many nodes may refuse a hunt in a row before others get a turn.
const patience = 8

// outcome says how a hunt's turn ended.
type outcome uint8

const (
	unfinished outcome = iota
	rebuffed           // unfinished, after too many refusals in a row
	won                // the victims are evicted and the room is claimed
	lost               // no victims would do
	moot               // the ask has gone or changed, or may no longer preempt
)

// hunt is one search for the victims that would let an ask, or all of a gang, run.
type hunt struct {
	chooser
	right   right
	head    *books.Ask // which stands in line for the members
	members []*books.Ask
	// seatingOrder has the first member to be seated last, and unseated is what is left of it.
	seatingOrder, unseated []*books.Ask
	// site is where they are being seated. Only a gang with a topology has a tour.
	site     site
	tour     *tour
	findings *findings
	survey   *survey // of the findings, for the next member
	sample   sample

	// hopeful says that predicates have accepted the next member somewhere. Until then they
	// are asked about every node that could be priced, to find out early if all refuse.
	hopeful bool
	// refusals counts those since predicates last accepted, or the turn began.
	refusals int
	// outdated says that the findings were begun by another hunt, or before a repair.
	outdated bool
	// awaits says that some member waits for work that is leaving already.
	awaits bool
	// checkedAt is the preemptor's count of changes when the plan was last known to hold.
	checkedAt uint64
	repairs   int
	// wasRefused says that predicates have refused a node. foundRoom says that a plan was complete,
	// or that a node had room to which the ask has no right: a larger ask may have victims there.
	wasRefused, foundRoom bool

	// These hold until the turn ends or the plan changes.
	latest          *offer
	quotaCandidates []victim
	// least is a toll that no node can better.
	least toll
}

// newHunt takes over the findings of an earlier hunt, unless they are nil.
func (c *common) newHunt(a *books.Ask, g ground, earlier *findings) *hunt {
	h := &hunt{head: a, members: a.Members(), checkedAt: c.changes}
	h.seatingOrder = c.inSeatingOrder(h.members)
	h.unseated = slices.Clone(h.seatingOrder)
	d := a.Demand()
	lowest := slices.MinFunc(h.members, func(x, y *books.Ask) int { return cmp.Compare(x.Spec.Priority, y.Spec.Priority) })
	h.right = right{books: c.books, ground: g, lowest: lowest, size: d.Size, retryAt: books.Never, prey: c.prey}
	h.chooser = chooser{common: c, warrant: &h.right, prefer: byPreference}
	if g == byShare {
		h.reclaim = &reclaim{common: c, leaf: a.App.Queue, size: d.Size.Vector, losses: &h.plan.losses, retryAt: &h.right.retryAt}
		h.right.reclaim = h.reclaim
	}
	if len(h.members) == 1 {
		h.plan.losses = c.noLosses
	}
	h.findings, h.outdated = earlier, earlier != nil
	c.books.Env.Stats.NodeChecks += uint64(len(h.members))
	return h
}

// inSeatingOrder has the largest members seated first, and those of one task group together.
func (c *common) inSeatingOrder(members []*books.Ask) []*books.Ask {
	if len(members) == 1 {
		return members
	}
	return slices.SortedFunc(slices.Values(members), func(x, y *books.Ask) int {
		larger := 0
		if x.Size != y.Size {
			larger = cmp.Compare(c.partOfCluster(x), c.partOfCluster(y))
		}
		return cmp.Or(larger, cmp.Compare(x.Spec.TaskGroup, y.Spec.TaskGroup), books.BySeq(y, x))
	})
}

// partOfCluster is the largest part that a takes of any of the cluster's resources.
func (c *common) partOfCluster(a *books.Ask) (largest float64) {
	for _, e := range a.Size.Vector {
		largest = max(largest, float64(e.Amount)/float64(max(1, c.books.Nodes.Index.Total.Get(e.ID))))
	}
	return largest
}

func (h *hunt) member() *books.Ask { return h.unseated[len(h.unseated)-1] }

// isPeculiar reports whether losing the hunt tells nothing of other asks.
func (h *hunt) isPeculiar() bool {
	app := h.head.App
	sparesOwnGang := isMember(h.head) && app.Allocations+app.Gang.Placed() > 0
	return h.wasRefused || h.foundRoom || h.repairs > 0 || h.tour == nil && h.site.required != nil || sparesOwnGang
}

// takeTurn goes on with the hunt for a bounded amount of work.
func (h *hunt) takeTurn() outcome {
	if !h.mayHunt(h.head, h.right.ground) || !slices.Equal(h.head.Members(), h.members) {
		return moot
	}
	if d := h.head.Demand(); !d.Size.Equal(h.right.size.Vector) {
		return moot
	}
	if !h.books.Nodes.AnyLargeEnough(h.member().Size.Vector) {
		return lost
	}
	if h.right.refresh(); h.reclaim != nil && h.reclaim.dueAt(h.head) > h.books.Env.Now {
		h.right.retryAt = h.reclaim.dueAt(h.head)
		return lost
	}
	if len(h.members) == 1 {
		h.site = claimedSite(h.head)
	}
	if h.survey == nil {
		h.begin()
	}
	h.survey.jumpTo(h.lastWon)
	h.refusals, h.latest, h.least = 0, nil, toll{}
	env := h.books.Env
	for limit := env.Effort() + turnEffort; env.Effort() < limit; {
		if len(h.unseated) == 1 && len(h.plan.seats) > 0 && h.checkedAt != h.changes {
			if !h.repair() {
				return lost
			}
			// This happens once in a turn. If it ended the turn, it would be due again in the next.
			limit = env.Effort() + turnEffort
		}
		if result := h.step(); result != unfinished {
			return result
		}
	}
	return unfinished
}

// step does the next small piece of work.
func (h *hunt) step() outcome {
	switch {
	case len(h.findings.census) > 0:
		h.countQueue()
	case h.tour == nil && len(h.members) > 1 && h.head.Topology() != nil:
		h.tour = h.newTour()
		return h.nextSite()
	case len(h.right.quotaLack) > 0 && !h.sample.complete:
		h.drawSample()
	case h.least == toll{}:
		if !h.findLeastToll() {
			return h.giveUp()
		}
	default:
		return h.searchNodes()
	}
	return unfinished
}

// findLeastToll reports false if the quota cannot be freed, whatever the node.
func (h *hunt) findLeastToll() bool {
	h.least = toll{worst: h.findings.floor, lostWorst: 1, lost: 1}
	quota := h.quotaToFree()
	if len(quota) == 0 {
		return true
	}
	h.quotaCandidates = h.sample.candidates(&h.chooser)
	victims, covered := h.cover(h.quotaCandidates, quota, h.right.quotaLack)
	if covered && h.least.lessThan(tollOf(victims)) {
		h.least = tollOf(victims)
	}
	return covered && h.right.entitles(h.right.quotaLack) || h.right.dependsOnNode()
}

// searchNodes prices one more node, or tries the best so far.
func (h *hunt) searchNodes() outcome {
	s, a := h.survey, h.member()
	best := s.ranked.first()
	switch {
	case best != nil && h.willDo(best):
		return h.tryBest(true)
	case best != nil && !h.hopeful:
		return h.tryBest(false)
	case s.mayFindRoom():
		if n := s.nextRoomy(a, &h.rooms); n != nil && len(h.plan.lackOn(n, a, true)) == 0 {
			h.rank(n)
		} else if n != nil {
			s.seen.Remove(n.Slot) // so that the sweep prices it
		}
	case len(s.leads) > 0:
		h.rank(s.leads.Pop())
	case s.left > 0 && (h.findings.floor != topGrade || s.amongDoubtful):
		if n := s.nextInSweep(a); n != nil {
			h.rank(n)
		}
	case best != nil:
		return h.tryBest(true)
	case !s.turnToDoubtful():
		return h.giveUp()
	}
	return unfinished
}

// willDo reports whether the nodes yet to be priced are unlikely to be cheaper than best.
func (h *hunt) willDo(best *ranked) bool {
	s, againstFloor := h.survey, best.toll.worst.compare(h.least.worst)
	switch {
	case best.roomy:
		return true
	case s.mayFindRoom():
		return false
	case len(s.leads) > 0:
		return best.toll.worst.compare(h.findings.floor) < 0
	}
	return !h.least.lessThan(best.toll) && best.seats == 0 || againstFloor <= 0 && s.compared >= window
}

func (h *hunt) rank(n *books.Node) {
	s := h.survey
	if best := s.ranked.first(); best != nil && best.toll.worst.compare(h.least.worst) <= 0 {
		s.compared++
	}
	s.looked++
	s.seen.Add(n.Slot)
	if h.latest = h.price(n); h.latest != nil {
		s.ranked.push(ranked{node: n, toll: h.latest.toll, roomy: h.latest.roomy, seats: len(h.plan.seatsOn(n)), order: s.looked})
	}
}

// tryBest asks predicates about the best node so far, and with settle takes it if they
// accept. A node whose toll turns out to have risen goes back in the ranking.
func (h *hunt) tryBest(settle bool) outcome {
	s := h.survey
	best, o := s.ranked.pop(), h.latest
	if h.latest = nil; o == nil || o.node != best.node {
		if o = h.price(best.node); o == nil {
			return unfinished
		}
	}
	if !best.toll.lessThan(o.toll) {
		if o = h.askPredicates(o); o == nil {
			s.refused.Add(best.node.Slot)
			if h.wasRefused, h.refusals = true, h.refusals+1; h.refusals == patience {
				return rebuffed
			}
			return unfinished
		}
		h.hopeful, h.refusals = true, 0
	}
	if best.toll.lessThan(o.toll) {
		best.toll, best.roomy, settle = o.toll, o.roomy && len(o.onNode) == 0, false
	}
	victims := append(slices.Clip(o.onNode), o.elsewhere...)
	if !settle || !h.listPlaceholders(victims) {
		s.ranked.push(best)
		return unfinished
	}
	h.awaits = h.awaits || o.awaits
	return h.seat(&seat{ask: h.member(), node: o.node, victims: victims, contended: o.contended})
}

// giveUp ends the hunt, unless it has relied on outdated findings or has other sites.
func (h *hunt) giveUp() outcome {
	switch {
	case h.outdated:
		h.outdated, h.findings, h.sample = false, h.newFindings(), sample{}
		h.surveyAfresh()
		return unfinished
	case h.tour != nil:
		return h.nextSite()
	}
	return lost
}
