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
	if next := h.member(); next.Spec.TaskGroup != taken.ask.Spec.TaskGroup || next.ClassedSize() != taken.ask.ClassedSize() {
		h.surveyAfresh()
		return unfinished
	}
	h.survey.doubtRefusers()
	h.rank(taken.node)
	for _, app := range nowBroken {
		h.followPlanned(app)
	}
	return unfinished
}

// giveBack spares the victims on a node that those of its latest seat have made needless.
func (h *hunt) giveBack(n *books.Node) {
	seats := h.plan.seatsOn(n)
	latest := seats[len(seats)-1]
	if len(latest.victims) == 0 || len(h.right.quotaLack) > 0 {
		return
	}
	for _, s := range seats[:len(seats)-1] {
		s.victims = slices.DeleteFunc(s.victims, func(v victim) bool {
			if v.placeholders != nil || v.ask.Node != n {
				return false
			}
			h.plan.removeVictim(&v)
			needless := h.holdsAll(n, seats)
			if !needless {
				h.plan.addVictim(&v)
			}
			return needless
		})
	}
}

// holdsAll reports whether n has room for its seats as the plan stands, and predicates agree.
func (h *hunt) holdsAll(n *books.Node, seats []*seat) bool {
	h.books.Env.Stats.NodeChecks += uint64(len(seats))
	gain := &h.plan.parts[n].gain
	return !slices.ContainsFunc(seats, func(s *seat) bool {
		gain.Add(s.ask.Size.Vector)
		defer gain.Sub(s.ask.Size.Vector)
		return len(h.plan.lackOn(n, s.ask, true)) > 0
	}) && !slices.ContainsFunc(seats, func(s *seat) bool {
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

// repair builds the plan again on the books as they are now, before the last member is
// seated. Members whose seats no longer hold are seated anew. It reports false if that has
// happened too often.
func (h *hunt) repair() bool {
	seats := h.plan.seats
	h.plan, h.checkedAt, h.latest, h.least = plan{}, h.changes, nil, toll{}
	for _, s := range seats {
		if !h.reseat(s) {
			h.unseated = append(h.unseated, s.ask)
		}
	}
	if len(h.plan.seats) < len(seats) {
		h.repairs++
		h.surveyAfresh()
	}
	return h.repairs <= maxRepairs
}

// reseat enters a seat in the plan if it still holds. Victims that have ended are left out.
func (h *hunt) reseat(s *seat) bool {
	h.books.Env.Stats.NodeChecks += uint64(1 + len(s.victims))
	n := s.node
	if !h.mayUse(n, s.ask) || len(s.victims) > 0 && !h.right.entitles(s.contended) {
		return false
	}
	planned := s.victims
	s.victims = nil
	for _, old := range planned {
		v, allowed := h.victimOf(old.ask)
		if one := []victim{v}; allowed && h.right.spares(&v, s.contended, &h.plan.losses) && h.listPlaceholders(one) {
			s.victims = append(s.victims, one[0])
			h.plan.addVictim(&one[0])
		}
	}
	if len(h.plan.lackOn(n, s.ask, true)) > 0 {
		for i := range s.victims {
			h.plan.removeVictim(&s.victims[i])
		}
		return false
	}
	h.plan.addSeat(s)
	return true
}

// propose hands the engine the complete plan. With no victim and nothing to wait for, the
// plan only takes free room ahead of its turn, which needs a guarantee that covers it all.
func (h *hunt) propose() outcome {
	a := h.head
	proposal := books.Proposal{Why: msg.Preempted, Message: preemptedBy(a)}
	for _, s := range h.plan.seats {
		proposal.Holds = append(proposal.Holds, books.Keep{Ask: s.ask, Node: s.node, Kind: books.Claim})
		proposal.Evict = append(proposal.Evict, asksOf(s.victims)...)
	}
	h.foundRoom = true
	if len(proposal.Evict) == 0 && !h.awaits && !h.right.entitles(nil) || !proposal.IsSound() {
		return lost
	}
	if h.reclaim != nil {
		h.reclaim.noteYields(h.plan.seats)
	}
	h.evict(proposal)
	if h.books.Holds.Wake(a.Extra().Hold); a.Spec.Placeholder {
		a.App.Gang.HasPreempted = true
	}
	return won
}
