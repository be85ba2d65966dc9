package preempt

import (
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// requirement is the warrant of an ask that can run on one node only. It covers all work
// up to the ask's priority, whatever guarantees and fences say.
type requirement struct{ priority int32 }

func (r requirement) grade(a *books.Ask) (grade, bool) {
	return forcedGrade(a), a.Spec.Priority <= r.priority
}

func (requirement) spares(*victim, resource.Vector, *losses) bool { return true }

// forcedGrade serves where no queue is weighed against another. Unlike between queues, an
// originator is taken later than work that has opted out.
func forcedGrade(a *books.Ask) grade {
	g := grade{protection: 1, priority: a.Spec.Priority}
	switch {
	case a.Spec.Originator:
		g.protection = 3
	case !a.Spec.Preemptible:
		g.protection = 2
	}
	return g
}

// ClearRequiredNode evicts what the held node is short of once all that is leaving has
// left. It reports whether something stood in the way that only the clock can lift.
func (p *Preemptor) ClearRequiredNode(h *books.Hold, t *fit.Trial) (retry bool) {
	if p.isBusy() {
		return true
	}
	a, n := h.Ask, h.Node
	lack := n.LackOnceClear(a.Size.Minus(n.ReservedFor(a.App.Queue)), h.Ahead())
	if len(lack) == 0 || a.Extra().WastedRounds >= maxWastedRounds {
		return false
	}
	c := chooser{common: &p.common, warrant: requirement{a.Spec.Priority}, prefer: smallerFirst}
	// Each round but the last rules out the placeholders of one gang.
	for {
		candidates := c.candidatesOn(n, a.Size.Vector, lack)
		victims, covered := c.cover(candidates, lack, lack)
		if !covered {
			return c.immovable != nil
		}
		victims, passed := c.confirm(t, n, victims, candidates, lack)
		if !passed {
			return true
		}
		if c.listPlaceholders(victims) {
			p.evict(books.Proposal{
				Holds: []books.Keep{{Ask: a, Node: n, Kind: books.Required}},
				Evict: appendAsks(nil, victims), Why: msg.Preempted,
				Message: preemptedBy(a) + ", which requires this node",
			})
			return false
		}
	}
}
