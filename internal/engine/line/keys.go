package line

import (
	"math"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// ranks works out the keys by which applications and queues are ordered.
type ranks struct {
	books *books.Books
	floats
	usesDRF bool
	// exhausted are the resources of which none is left, kept while usesDRF.
	exhausted []resource.ID
	// byExhaustion are the parents whose key could change with that list.
	byExhaustion collections.Roster[*branch]
}

// endOfUsage closes a list of shares in a key, so that a shorter list sorts first.
const endOfUsage = -1

// appKey appends an application's key under its queue's policy. Priority comes first
// or, where sorting by it is disabled, straight after the policy's measure.
func (r *ranks) appKey(key sorter.Key, pl *place) sorter.Key {
	app, policy := pl.app, &pl.branch.Policy
	priority := -int64(pl.priority.Value)
	if policy.SortByPriority {
		key = append(key, priority)
	}
	switch policy.AppOrder {
	case config.Fair:
		key = append(appendUsage(key, app), endOfUsage)
	case config.DRF:
		key = append(key, sorter.Share(r.appShare(pl)))
	case config.Shortest:
		app.Due = r.due(pl)
		key = append(key, int64(app.Due))
	case config.Random:
		if !policy.SortByPriority {
			key = append(key, 0)
		}
	default:
		key = append(key, int64(app.Submitted))
	}
	if !policy.SortByPriority {
		key = append(key, priority)
	}
	switch policy.AppOrder {
	case config.DRF:
		key = append(key, app.Grants, int64(app.Submitted))
	case config.Fair:
		key = append(key, int64(app.Submitted))
	}
	return append(key, int64(app.Seq))
}

// hourHandicap is the handicap of a small job of an hour.
const hourHandicap = 16 * time.Hour

// due ranks an application under shortest: by when the ask that it would start next was
// made, plus a handicap. That grows with the square root of the run time, and by up to a
// quarter with the size. It is fixed, so waiting moves an ask ahead of all newer ones in
// the end, and time passing re-keys nothing.
func (r *ranks) due(pl *place) books.Instant {
	next := pl.app.Shapes.First()
	if next == nil {
		return pl.app.Submitted
	}
	d := next.Client.Demand()
	var share float64
	for _, e := range d.Size.Vector {
		share = max(share, min(1, r.clusterShare(e.ID, e.Amount)))
	}
	r.floatPlace(pl)
	return next.Client.Head.Created.Add(time.Duration(float64(hourHandicap) * math.Sqrt(float64(d.Seconds)/3600) * (1 + share/4)))
}

// appendUsage appends what the application uses of each resource, largest first,
// relative to its queue's guarantee where there is one.
func appendUsage(key sorter.Key, app *books.App) sorter.Key {
	start := len(key)
	for id, amount := range app.Used.All() {
		key = append(key, sorter.Share(float64(amount)/float64(max(1, app.Queue.Guaranteed.Get(id)))))
	}
	slices.Sort(key[start:])
	slices.Reverse(key[start:])
	return key
}

// queueKey appends a queue's key under its parent's policy.
func (r *ranks) queueKey(key sorter.Key, br *branch) sorter.Key {
	switch br.parent.Policy.QueueOrder {
	case config.DRF:
		return br.drfKey(key, r.leastDRFShare(br))
	case config.Usage:
		return br.usageKey(key, r.standingOfQueue(br))
	case config.Random:
		return append(br.appendRank(key, 0), int64(br.Seq))
	}
	key = br.appendRank(key, r.fairShare(br))
	// More pending goes first. Comparing in this order agrees with "at least as much of
	// everything", and also ranks the queues that this leaves tied.
	pending := &br.Pending
	return append(key, -pending.Get(resource.VCore), -pending.Get(resource.Memory), -pending.Get(resource.Pods), -pending.OthersTotal(), int64(br.Seq))
}

func (br *branch) appendRank(key sorter.Key, share float64) sorter.Key {
	if br.parent.Policy.SortByPriority {
		return append(key, -int64(br.priority.Value), sorter.Share(share))
	}
	return append(key, sorter.Share(share), -int64(br.priority.Value))
}

// fairShare is the largest fraction that a queue uses of its guarantee, else of the
// nearest max, else of the cluster.
func (r *ranks) fairShare(br *branch) float64 {
	var fixed, floating float64
	var ofCluster bool
	capped := br.Queue.Queue
	for capped != nil && capped.Max == nil {
		capped = capped.Parent
	}
	for id, amount := range br.Consumption().All() {
		var whole int64
		var defined bool
		if br.Guaranteed != nil {
			whole, defined = br.Guaranteed.Lookup(id)
		}
		for above := capped; !defined && above != nil; above = above.Parent {
			whole, defined = above.Max.Lookup(id)
		}
		if defined && whole == 0 {
			fixed = max(fixed, 1)
		} else if defined {
			fixed = max(fixed, float64(amount)/float64(whole))
		} else {
			floating, ofCluster = max(floating, r.clusterShare(id, amount)), true
		}
	}
	if floating > fixed {
		r.floatBranch(br)
	} else if ofCluster {
		r.floatIfShrunk(br)
	}
	return max(fixed, floating)
}

func (r *ranks) clusterShare(id resource.ID, amount int64) float64 {
	if total := r.total.Get(id); total > 0 {
		return float64(amount) / float64(total)
	}
	return 0
}
