package preempt

import (
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	// turnEffort is the work of one turn of a search, as Env.Effort counts it.
	turnEffort = 8
	// maxWastedRounds ends preemption for an ask that predicates keep refusing once the
	// room is free.
	maxWastedRounds = 2
)

// common is what all searches for victims in a partition share.
type common struct {
	evictor
	line   *line.Line
	finder *fit.Finder
	// disruptor is nil if the driver keeps no disruption budgets.
	disruptor msg.Disruptor

	// changes counts the changes in the books, and round those that could give a lost hunt
	// another outcome.
	changes, round uint64
	families       families
	yielded        yielded
	// A hunt starts at the slot of the node, and at the queue, where the last found victims.
	lastWon  int
	lastPrey *books.Queue

	// The rest is scratch space. A plan of one seat leaves noLosses at zero.
	noLosses           losses
	prey               map[*books.Queue]bool
	scratch, reordered []victim
	work               []*books.Ask
	rooms              nodes.Search
	spareSurvey        *survey
}

// mayHunt reports whether a pending ask has a ground to preempt on, and nothing but other
// work keeps it from running. The limits of users and groups never lead to preemption.
func (c *common) mayHunt(a *books.Ask, g ground) bool {
	if a.State != books.InLine && a.State != books.Vetoed || !c.books.Config.Preemption || !a.App.IsSchedulable() {
		return false
	}
	d := a.Demand()
	return g.applies(c, a, d) && !c.books.Gate.Check(&books.Request{Demand: d, Account: a.App.Account, Waived: books.Booked}).Refused()
}

func preemptedBy(a *books.Ask) string {
	return "Preempted by " + a.Spec.Key + " from application " + a.App.ID + " in " + a.App.Queue.Path
}
