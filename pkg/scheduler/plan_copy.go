package scheduler

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/queues"
)

// blueprint is enough of a partition to build its like in another scheduler. It
// is copied in slices, so work whose node or queue it missed is left out.
type blueprint struct {
	config   *config.Partition
	operator *operatorState
	// unlisted are the dynamic and draining queues, parents first.
	unlisted []queues.Queue
	nodes    []*msg.AddNode
	apps     []*appBlueprint
	asks     []*askBlueprint
}

type appBlueprint struct {
	record appRecord
	seq    uint64
	gang   *gang
}

type askBlueprint struct {
	spec             *msg.Ask
	size             resource.Vector
	node             string
	seq              uint64
	created, boundAt instant
}

func (r *reader) blueprintOf(ctx context.Context, partition string) (*blueprint, error) {
	b := &blueprint{}
	_, err := collect(ctx, r, partition, func(t *tour[struct{}]) {
		b.config, b.operator = t.config, t.operatorState()
		for q := range t.eachQueue() {
			if q.Dynamic || q.Draining {
				b.unlisted = append(b.unlisted, *q.Queue)
			}
		}
		for n := range t.eachNode() {
			b.nodes = append(b.nodes, &msg.AddNode{ID: n.ID, Capacity: n.Capacity, Drained: !n.Schedulable})
		}
		for _, a := range t.foreign {
			b.addAsk(a)
			t.spend(1)
		}
		for _, app := range t.apps {
			b.addApp(app)
			for _, a := range app.asks {
				b.addAsk(a)
				t.spend(1)
			}
			t.spend(objectWork)
		}
	})
	slices.SortFunc(b.apps, func(a, b *appBlueprint) int { return cmp.Compare(a.seq, b.seq) })
	slices.SortFunc(b.asks, func(a, b *askBlueprint) int { return cmp.Compare(a.seq, b.seq) })
	return b, err
}

func (b *blueprint) addApp(app *app) {
	c := &appBlueprint{seq: app.seq}
	c.record = appRecord{id: app.id, queuePath: app.queuePath, user: app.user, groups: app.groups, state: app.state, submitted: app.submitted}
	if g := app.gang; g != nil {
		// A trial skips ahead in time, and must not time gangs out by doing so.
		c.gang = &gang{total: g.total, settled: g.settled, timeout: math.MaxInt64}
	}
	b.apps = append(b.apps, c)
}

// addAsk leaves out what has been told to stop, and what predicates refuse: a
// trial has no predicates, and would place it.
func (b *blueprint) addAsk(a *ask) {
	if a.leaving != msg.Stopped && a.partner() == nil || a.state == refused || a.state == deferred {
		return
	}
	c := &askBlueprint{spec: a.spec, size: a.size.Vector, seq: a.seq, created: a.created, boundAt: a.boundAt}
	if a.state == allocated {
		c.node = a.node.ID
	}
	b.asks = append(b.asks, c)
}

// build fills a partition that has the blueprint's configuration and nothing else.
func (b *blueprint) build(p *partition) error {
	for i := range b.unlisted {
		p.tree.Graft(&b.unlisted[i])
	}
	for _, n := range b.nodes {
		p.addNode(n)
	}
	if err := p.restore(b.operator); err != nil {
		return err
	}
	for _, c := range b.apps {
		if q := p.queueAt(c.record.queuePath); q != nil && p.apps[c.record.id] == nil {
			record := c.record
			var g *gang
			if c.gang != nil {
				g = new(*c.gang)
			}
			p.openApp(&record, q, g)
		}
	}
	for _, c := range b.asks {
		c.build(p)
	}
	return nil
}

func (c *askBlueprint) build(p *partition) {
	spec, app, n := withSize(c.spec, c.size), p.apps[c.spec.App], p.nodes[c.node]
	spec.Partition, spec.Node, spec.Created = p.name, c.node, int64(c.created)
	switch {
	case spec.Foreign:
		p.updateForeign(spec)
	case app != nil && app.asks[spec.Key] == nil && (n != nil || c.node == ""):
		a := p.newAsk(spec, app)
		p.addAsk(a, n)
		a.boundAt = c.boundAt
	}
}
