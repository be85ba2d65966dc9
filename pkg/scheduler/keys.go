package scheduler

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// endOfUsage closes a list of shares in a key, so that a shorter list sorts first.
const endOfUsage = -1

// appKey appends an application's key under its queue's policy. Priority comes
// first or, where sorting by it is disabled, straight after the policy's measure.
func (p *partition) appKey(key sorter.Key, app *app) sorter.Key {
	policy := &app.queue.Policy
	priority := -int64(app.priority.value)
	if policy.SortByPriority {
		key = append(key, priority)
	}
	switch policy.AppOrder {
	case config.Fair:
		key = append(app.appendUsage(key), endOfUsage)
	case config.DRF:
		key = append(key, sorter.Share(p.appShare(app)))
	case config.Random:
		if !policy.SortByPriority {
			key = append(key, 0)
		}
	default:
		key = append(key, int64(app.submitted))
	}
	if !policy.SortByPriority {
		key = append(key, priority)
	}
	switch policy.AppOrder {
	case config.DRF:
		key = append(key, app.grants, int64(app.submitted))
	case config.Fair:
		key = append(key, int64(app.submitted))
	}
	return append(key, int64(app.seq))
}

// appendUsage appends what the application uses of each resource, largest first,
// relative to its queue's guarantee where there is one.
func (app *app) appendUsage(key sorter.Key) sorter.Key {
	start := len(key)
	for id, amount := range app.used.All() {
		key = append(key, sorter.Share(float64(amount)/float64(max(1, app.queue.Guaranteed.Get(id)))))
	}
	slices.Sort(key[start:])
	slices.Reverse(key[start:])
	return key
}

// queueKey appends a queue's key under its parent's policy.
func (p *partition) queueKey(key sorter.Key, q *queue) sorter.Key {
	switch q.parent.Policy.QueueOrder {
	case config.DRF:
		return q.drfKey(key, p.leastDRFShare(q))
	case config.Random:
		return append(q.appendRank(key, 0), int64(q.seq))
	}
	key = q.appendRank(key, p.fairShare(q))
	// More pending goes first. Comparing in this order agrees with "at least as much
	// of everything", and also ranks the queues that this leaves tied.
	var others int64
	for id, amount := range q.pending.All() {
		if id > resource.Pods {
			others = resource.Add(others, amount)
		}
	}
	return append(key, -q.pending.Get(resource.VCore), -q.pending.Get(resource.Memory), -q.pending.Get(resource.Pods), -others, int64(q.seq))
}

func (q *queue) appendRank(key sorter.Key, share float64) sorter.Key {
	if q.parent.Policy.SortByPriority {
		return append(key, -int64(q.priority.value), sorter.Share(share))
	}
	return append(key, sorter.Share(share), -int64(q.priority.value))
}

// consumed returns the ledger that counts towards a queue's share.
func (q *queue) consumed() *resource.Sum {
	if q.Idle.IsZero() {
		return &q.Used
	}
	sum := &resource.Sum{}
	sum.AddSum(&q.Used)
	sum.AddSum(&q.Idle)
	return sum
}

// fairShare is the largest fraction that a queue uses of its guarantee, else of
// the nearest max, else of the cluster.
func (p *partition) fairShare(q *queue) float64 {
	var fixed, floating float64
	for id, amount := range q.consumed().All() {
		whole, defined := q.Guaranteed.Lookup(id)
		for above := q; !defined && above != nil; above = above.parent {
			whole, defined = above.Max.Lookup(id)
		}
		if defined && whole == 0 {
			fixed = max(fixed, 1)
		} else if defined {
			fixed = max(fixed, float64(amount)/float64(whole))
		} else {
			floating = max(floating, p.clusterShare(id, amount))
		}
	}
	if floating > fixed {
		p.floatQueue(q)
	}
	return max(fixed, floating)
}

func (p *partition) clusterShare(id resource.ID, amount int64) float64 {
	if total := p.index.Total.Get(id); total > 0 {
		return float64(amount) / float64(total)
	}
	return 0
}
