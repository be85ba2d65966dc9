package engine

import (
	"math"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/report"
	"github.com/allot-scheduler/allot/internal/usage"
)

// rebuild fills a partition that has a snapshot's configuration and nothing else. It
// leaves out what has been told to stop, and what predicates refuse: a trial has no
// predicates, and would place it.
func (p *partition) rebuild(from *report.Snapshot) error {
	b := p.books
	b.Usage.Attach(usage.Rebuild(b.Env.Names, from.Usage, b.Env.Second()))
	for i := range from.Unlisted {
		b.Queues.Tree.Graft(&from.Unlisted[i])
	}
	for _, n := range from.Nodes {
		p.cluster.add(n)
	}
	if err := p.restore(&operatorState{from.Reservations, from.Suspensions}); err != nil {
		return err
	}
	for _, c := range from.Apps {
		var g *books.Gang
		if c.HasGang {
			// A trial skips ahead in time, and must not time gangs out by doing so.
			g = &books.Gang{Total: c.GangTotal, Settled: c.GangSettled, Timeout: math.MaxInt64}
		}
		b.Apps.Open(&c.Record, b.Queues.At(c.Record.QueuePath), g)
	}
	for _, c := range from.Asks {
		if c.Leaving || c.Vetoed {
			continue
		}
		spec, n := withSize(c.Spec, c.Size), b.Nodes.ByID[c.Node]
		spec.Partition, spec.Node, spec.Created = b.Name, c.Node, int64(c.Created)
		if spec.Foreign {
			p.work.updateForeign(spec, n)
			continue
		}
		a := b.Apps.NewAsk(spec, b.Apps.ByID[spec.App])
		p.work.addAsk(a, n, c.Declared)
		a.BoundAt = c.BoundAt
	}
	return nil
}
