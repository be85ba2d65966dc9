package engine

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
)

// evict tells the victims of a proposal to stop, once its holds or its booking stand.
func (c *committer) evict(p *books.Proposal) {
	env := c.books.Env
	disruptor, listens := env.Shim.(msg.Disruptor)
	for _, victim := range p.Evict {
		if p.Why == msg.Preempted {
			env.Stats.Preemptions++
			victim.App.Queue.Headcount.Service.Preempted++
			if env.Tell(victim, p.Message); listens {
				disruptor.Evicting(victim.Spec, evictionOf(victim, p, disruptor.BudgetsOf(victim.Spec)))
			}
		}
		c.dismiss(victim, p.Why, p.Message)
	}
}

func evictionOf(victim *books.Ask, p *books.Proposal, budgets []*msg.DisruptionBudget) (eviction msg.Eviction) {
	for _, budget := range budgets {
		if budget.Allowed <= 0 {
			eviction.Broken = append(eviction.Broken, budget.Name)
		}
	}
	switch {
	case len(p.Holds) > 0:
		hold, here := p.Holds[0].Ask.Extra().Hold, victim.Node.Holds
		if i := slices.IndexFunc(here, func(h *books.Hold) bool { return h.Ask.App == hold.Ask.App }); i >= 0 && hold.Ask.Spec.Placeholder {
			hold = here[i]
		}
		eviction.Preemptor, eviction.Node = hold.Ask.Spec, hold.Node.ID
	case p.Book.Owner != nil:
		eviction.Preemptor = p.Book.Owner.Spec
	}
	return eviction
}

// noteStopping ignores what is not running, or has been told to stop already.
func (w *work) noteStopping(in *msg.Stopping) {
	if app := w.books.Apps.ByID[in.App]; app != nil {
		if a := app.Asks[in.Key]; a != nil && a.State == books.Allocated && !a.Dismissed {
			w.books.Running.Dismiss(a, msg.Stopped)
		}
	}
}
