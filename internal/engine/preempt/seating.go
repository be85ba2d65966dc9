package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
)

// seat adds the next member to the plan, and proposes the plan if that was the last.
func (h *hunt) seat(taken *seat) outcome {
	h.lastWon, h.survey.compared = int(taken.node.Slot), 0
	if h.unseated = h.unseated[:len(h.unseated)-1]; len(h.members) == 1 {
		h.plan.seats = append(h.plan.seats, taken) // no later choice needs the ledgers
		return h.propose()
	}
	var nowBroken []*books.App
	for i := range taken.victims {
		v := &taken.victims[i]
		if v.loss > 1 && !h.plan.breaks(v.ask.App) {
			nowBroken = append(nowBroken, v.ask.App)
		}
		h.plan.addVictim(v)
	}
	h.plan.addSeat(taken)
	if h.giveBack(taken.node); len(h.unseated) == 0 {
		return h.finishSite()
	}
	h.least = toll{}
	if !areAlike(h.member(), taken.ask) {
		h.surveyAfresh()
		return unfinished
	}
	if h.survey.doubtRefusers(); len(h.quotaToFree()) == 0 {
		h.rank(taken.node)
	} else {
		h.survey.leads.Push(taken.node) // it cannot be priced before the candidates for quota are listed
	}
	for _, app := range nowBroken {
		h.followPlanned(app)
	}
	return unfinished
}

// areAlike reports whether one survey serves both members.
func areAlike(a, b *books.Ask) bool {
	return a.Spec.TaskGroup == b.Spec.TaskGroup && a.ClassedSize() == b.ClassedSize()
}

// giveBack spares the victims on a node that those of its latest seat have made needless.
func (h *hunt) giveBack(n *books.Node) {
	seats := h.plan.seatsOn(n)
	latest := seats[len(seats)-1]
	if len(latest.victims) == 0 || len(h.right.quotaLack) > 0 {
		return
	}
	for _, s := range seats[:len(seats)-1] {
		h.plan.dropVictims(s, func(v *victim) bool {
			if v.placeholders != nil || v.node != n {
				return false
			}
			h.plan.removeVictim(v)
			defer h.plan.addVictim(v)
			return h.holdsAll(n, seats)
		})
	}
}

// holdsAll reports whether n has room for its seats as the plan stands, and predicates agree.
func (h *hunt) holdsAll(n *books.Node, seats []*seat) bool {
	h.books.Env.Stats.NodeChecks += uint64(len(seats))
	return !slices.ContainsFunc(seats, func(s *seat) bool { return !h.plan.hasRoom(s) }) && !slices.ContainsFunc(seats, func(s *seat) bool {
		t := h.finder.Try(s.ask)
		taken := h.plan.takenOn(n)
		_, passed := t.ConfirmVictims(n, taken, len(taken))
		return !passed
	})
}

// followPlanned has the survey look at a gang that the plan breaks.
func (h *hunt) followPlanned(gang *books.App) {
	members := runningMembers(gang)
	h.survey.followGang(members)
	for _, a := range members {
		if h.plan.takes(a) {
			h.survey.roomy.Push(a.Node)
		}
	}
}

// surveyAfresh begins a survey for a member that is unlike the last.
func (h *hunt) surveyAfresh() {
	h.findings.survey, h.latest, h.least = nil, nil, toll{}
	h.begin()
	followed := map[*books.App]bool{}
	for _, s := range h.plan.seats {
		h.survey.roomy.Push(s.node)
		for _, v := range s.victims {
			if app := v.ask.App; isMember(v.ask) && !followed[app] {
				followed[app] = true
				h.followPlanned(app)
			}
		}
	}
}

// propose hands the engine the complete plan. With no victim and nothing to wait for, the
// plan only takes free room ahead of its turn, which needs a guarantee that covers it all.
func (h *hunt) propose() outcome {
	a := h.head
	proposal := books.Proposal{Why: msg.Preempted, Message: preemptedBy(a), Evict: make([]*books.Ask, 0, len(h.plan.taken))}
	for _, s := range h.plan.seats {
		proposal.Holds = append(proposal.Holds, books.Keep{Ask: s.ask, Node: s.node, Kind: books.Claim})
		proposal.Evict = appendAsks(proposal.Evict, s.victims)
	}
	h.foundRoom = true
	if len(proposal.Evict) == 0 && !h.awaits && !h.right.entitles(nil) || !proposal.IsSound() {
		return lost
	}
	if h.reclaim != nil {
		h.reclaim.noteYields(h.plan.seats)
	}
	if h.evict(proposal); h.right.ground == byGuarantee {
		h.yielded.noteGuarantee(h.books, h.right.guarantor, proposal.Evict)
	}
	if h.books.Holds.Wake(a.Extra().Hold); a.Spec.Placeholder {
		a.App.Gang.HasPreempted = true
	}
	return won
}
