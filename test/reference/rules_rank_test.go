package reference

import (
	"cmp"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/usage"
)

// rank orders siblings, lowest first. Ties leave the order open.
type rank []float64

// edge picks one end of a rank that is known only within a range.
type edge uint8

const (
	earliest edge = iota
	latest
)

func askOrder(a, b *ask) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.created.Compare(b.created), cmp.Compare(a.seq, b.seq))
}

func ranked(policy config.Policy, priority int64, measure rank, ties ...float64) rank {
	if policy.SortByPriority {
		return slices.Concat(rank{-float64(priority)}, measure, ties)
	}
	return slices.Concat(measure, rank{-float64(priority)}, ties)
}

func randomRank(policy config.Policy, priority int64) rank {
	if policy.SortByPriority {
		return rank{-float64(priority)}
	}
	return rank{0}
}

// rankRules give the order of sibling queues, of applications and of nodes.
type rankRules struct {
	m *model
}

func (rs *rankRules) appRank(p *app, at edge) rank {
	policy, submitted, seq := p.queue.policy, p.submitted.Sub(epoch).Seconds(), float64(p.seq)
	switch policy.AppOrder {
	case config.Fair:
		var shares rank
		for r, amount := range p.real {
			shares = append(shares, float64(amount)/float64(max(1, p.queue.guaranteed.amounts[r])))
		}
		slices.Sort(shares)
		slices.Reverse(shares)
		return ranked(policy, p.priority, shares, submitted, seq)
	case config.DRF:
		share, _ := rs.dominantShare(p.queue, p.used())
		return ranked(policy, p.priority, rank{share}, float64(p.grants), submitted, seq)
	case config.Usage:
		held := sizeOf(filter(rs.m.asks, func(a *ask) bool {
			return a.stage == allocated && a.app != nil && a.app.queue == p.queue && a.app.user == p.user
		}))
		share := rs.usageShare(p.queue, held, at, func(by payer) bool { return by.queue == p.queue.path && by.user == p.user })
		return ranked(policy, p.priority, rank{share, submitted}, seq)
	case config.Random, config.Shortest:
		return randomRank(policy, p.priority)
	}
	return fifoRank(p)
}

func fifoRank(p *app) rank {
	return ranked(p.queue.policy, p.priority, rank{p.submitted.Sub(epoch).Seconds()}, float64(p.seq))
}

// usageShare is the dominant share of decayed usage, in an order that q keeps. It is taken at
// the end of the next tick, as if the present holdings lasted. The range allows for rounding.
func (rs *rankRules) usageShare(q *queue, held amounts, at edge, matches func(payer) bool) (share float64) {
	if !rs.m.usageIsKnown() {
		return map[edge]float64{earliest: 0, latest: math.Inf(1)}[at]
	}
	h := &rs.m.history
	now, tick := rs.m.now.Unix(), usage.Tick(h.halfLife)
	horizon := (now/tick + 2) * tick
	toCome := charge{size: held, from: now, until: horizon}
	for r, decayed := range h.decayed(horizon, matches) {
		if !q.excludes(r) {
			share = max(share, (decayed+float64(held[r])*h.secondsLeftOf(&toCome, horizon))*rs.clusterShare(r, 1))
		}
	}
	return share * map[edge]float64{earliest: 1 - 1e-6, latest: 1 + 1e-6}[at]
}

// queueRank ranks q among its siblings when it would serve leaf.
func (rs *rankRules) queueRank(q, leaf *queue, at edge) rank {
	policy := q.parent.policy
	switch policy.QueueOrder {
	case config.DRF:
		ties := rank{float64(q.grants)}
		for _, letter := range q.name {
			ties = append(ties, float64(letter))
		}
		return ranked(policy, q.priority, rank{rs.drfShare(q, leaf) / q.policy.Weight}, ties...)
	case config.Usage:
		return ranked(policy, q.priority, rank{rs.usageShare(q.parent, q.used, at, func(by payer) bool { return by.isWithin(q.path) }) / q.policy.Weight})
	case config.Random:
		return randomRank(policy, q.priority)
	}
	var ties rank
	for _, amount := range q.pending {
		ties = append(ties, -float64(amount))
	}
	return ranked(policy, q.priority, rank{rs.fairShare(q)}, append(ties, float64(q.seq))...)
}

func (rs *rankRules) fairShare(q *queue) (share float64) {
	for r, amount := range q.consumed() {
		whole := q.guaranteed
		for above := q; above != nil && !whole.names[r]; above = above.parent {
			whole = above.max
		}
		switch {
		case amount == 0:
		case !whole.names[r]:
			share = max(share, rs.clusterShare(r, amount))
		case whole.amounts[r] == 0:
			share = max(share, 1)
		default:
			share = max(share, float64(amount)/float64(whole.amounts[r]))
		}
	}
	return share
}

func (rs *rankRules) clusterShare(r int, amount int64) float64 {
	if rs.m.total[r] == 0 {
		return 0
	}
	return float64(amount) / float64(rs.m.total[r])
}

func (q *queue) excludes(r int) bool { return slices.Contains(q.policy.DRFExclude, resourceNames[r]) }

func (rs *rankRules) dominantShare(q *queue, used amounts) (largest float64, of int) {
	for r, amount := range used {
		if share := rs.clusterShare(r, amount); share > largest && !q.excludes(r) {
			largest, of = share, r
		}
	}
	return largest, of
}

// drfShare of a parent is its share of the served leaf's dominant resource or, if
// greater, what its leaves without demand hold of resources that are not used up.
func (rs *rankRules) drfShare(q, leaf *queue) float64 {
	share, dominant := rs.dominantShare(leaf, leaf.consumed())
	if q.children == 0 {
		return share
	}
	if share == 0 {
		_, dominant = rs.dominantShare(leaf, leaf.pending)
	}
	var counted amounts
	for _, other := range rs.m.queues {
		if other.children == 0 && !other.waits && other.within(q) {
			counted = counted.plus(other.consumed())
		}
	}
	for r, amount := range rs.m.queues[0].consumed() {
		if amount >= rs.m.total[r] {
			counted[r] = 0
		}
	}
	counted[dominant] = q.consumed()[dominant]
	share, _ = rs.dominantShare(q, counted)
	return share
}

func (rs *rankRules) nodeOrder(a, b *node) int {
	// The generator makes no resource spare but GPUs.
	if gpu := slices.Index(resourceNames[:], "gpu"); len(rs.m.config.Spare) > 0 && a.capacity[gpu]+b.capacity[gpu] > 0 {
		rank := func(n *node) float64 {
			if n.capacity[gpu] == 0 {
				return -1
			}
			return float64(max(0, n.free()[gpu])) / float64(n.capacity[gpu])
		}
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.id, b.id))
	}
	byUse := cmp.Compare(rs.utilisation(a), rs.utilisation(b))
	if rs.m.config.BinPacking {
		byUse = -byUse
	}
	return cmp.Or(byUse, cmp.Compare(a.id, b.id))
}

func (rs *rankRules) utilisation(n *node) float64 {
	var sum, weights float64
	for r, free := range n.free() {
		if weight := rs.m.config.NodeWeights[resourceNames[r]]; weight > 0 && n.capacity[r] > 0 {
			sum += float64(weight * (1 - float64(free)/float64(n.capacity[r])))
			weights += weight
		}
	}
	if weights == 0 {
		return 0
	}
	return sum / weights
}

// priorityAgainst counts the offsets and fences below the common ancestor.
func priorityAgainst(a, b *ask) int64 {
	priority := int64(a.Priority)
	for q := a.app.queue; !b.app.queue.within(q); q = q.parent {
		priority = q.raise(priority)
	}
	return priority
}

func outranks(a, b *ask) bool { return priorityAgainst(a, b) > priorityAgainst(b, a) }

// mayOverride reports whether a may go before b although b has a booking.
func mayOverride(a, b *ask) bool {
	return outranks(a, b) || a.app.queue == b.app.queue && a.app.queue.policy.AppOrder == config.Shortest && !outranks(b, a)
}

func isOlder(a, b *ask) bool {
	return a.created.Before(b.created) || a.created.Equal(b.created) && a.seq < b.seq
}

// hasRightOfWay reports whether a is sure to be ahead of b, or is older in one fifo queue.
func (rs *rankRules) hasRightOfWay(a, b *ask) bool {
	own, other := a.app.queue, b.app.queue
	switch {
	case a.app == b.app:
		return askOrder(a, b) < 0
	case own == other:
		return own.policy.AppOrder == config.FIFO && isOlder(a, b) && b.created.After(b.app.submitted) || slices.Compare(rs.appRank(a.app, latest), rs.appRank(b.app, earliest)) < 0
	case own.within(other) || other.within(own):
		return false
	}
	for !other.within(own.parent) {
		own = own.parent
	}
	for other.parent != own.parent {
		other = other.parent
	}
	// Under DRF a parent's rank depends on the leaf that it would serve.
	return (own.parent.policy.QueueOrder != config.DRF || own.children+other.children == 0) &&
		slices.Compare(rs.queueRank(own, a.app.queue, latest), rs.queueRank(other, b.app.queue, earliest)) < 0
}
