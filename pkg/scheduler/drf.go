package scheduler

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// drfState ranks a queue under dominant resource fairness.
//
// A leaf's share is its largest share of the cluster. Ranking a parent the same
// way lets one child's use of CPUs starve another that wants GPUs. So a parent is
// ranked for the leaf that it would serve: by its share of that leaf's dominant
// resource or, if greater, by what its leaves without demand hold of resources
// that are not exhausted. Its key carries the least of these ranks, and a search
// works out the true one.
type drfState struct {
	// dominant is the dominant resource of a queue whose own applications wait, and
	// dominants tallies those of the subtree.
	dominant  vote[resource.ID]
	dominants tally[resource.ID]
	// rested is what a leaf without demand holds, and resting the sum below a parent.
	rested  resource.Vector
	resting resource.Sum
	name    sorter.Key
}

func (p *partition) excludes(q *queue, id resource.ID) bool {
	return len(q.Policy.DRFExclude) > 0 && slices.Contains(q.Policy.DRFExclude, p.names.Name(id))
}

// dominantShare returns the largest share of the cluster in sum, and its resource.
func (p *partition) dominantShare(q *queue, sum *resource.Sum) (largest float64, of resource.ID) {
	for id, amount := range sum.All() {
		if share := p.clusterShare(id, amount); share > largest && !p.excludes(q, id) {
			largest, of = share, id
		}
	}
	return largest, of
}

func (p *partition) appShare(app *app) float64 {
	var sum resource.Sum
	sum.AddSum(&app.used)
	sum.AddSum(&app.placeholderUsed)
	if !sum.IsZero() {
		p.floatApp(app)
	}
	share, _ := p.dominantShare(app.queue, &sum)
	return share
}

// updateDominant tells the ancestors of a queue what its own applications want or,
// if they want nothing, hold. Children of the root have no ancestor with a rank.
func (p *partition) updateDominant(q *queue) {
	if q.Depth == 0 || q.Depth == 1 && len(q.children.items) == 0 && !q.drf.dominant.cast {
		return
	}
	var dominant vote[resource.ID]
	var rested resource.Vector
	if childless := len(q.children.items) == 0; len(q.priorities) > 0 && (childless || len(q.apps.items) > 0) {
		share, id := p.dominantShare(q, q.consumed())
		if share == 0 {
			_, id = p.dominantShare(q, &q.pending)
		}
		dominant = vote[resource.ID]{id, true}
		p.floatQueue(q)
	} else if childless {
		rested = q.consumed().Vector()
	}
	for above := q; above != nil; above = above.parent {
		above.drf.dominants.replace(q.drf.dominant, dominant)
		above.drf.resting.Sub(q.drf.rested)
		above.drf.resting.Add(rested)
	}
	q.drf.dominant, q.drf.rested = dominant, rested
}

// exhaustionChanged updates the list of resources of which none is left.
func (p *partition) exhaustionChanged() bool {
	var store [8]resource.ID
	exhausted := store[:0]
	for id, amount := range p.root.consumed().All() {
		if amount >= p.index.Total.Get(id) {
			exhausted = append(exhausted, id)
		}
	}
	if slices.Equal(exhausted, p.exhausted) {
		return false
	}
	p.exhausted = append(p.exhausted[:0], exhausted...)
	return true
}

// parentShare ranks a parent for a leaf with the given dominant resource.
func (p *partition) parentShare(q *queue, dominant resource.ID) float64 {
	var share float64
	if !p.excludes(q, dominant) {
		share = p.clusterShare(dominant, q.Consumed(dominant))
	}
	for id, amount := range q.drf.resting.All() {
		if !p.excludes(q, id) && !slices.Contains(p.exhausted, id) {
			share = max(share, p.clusterShare(id, amount))
		}
	}
	return share
}

func (p *partition) leastDRFShare(q *queue) float64 {
	if !q.Used.IsZero() || !q.Idle.IsZero() {
		p.floatQueue(q)
	}
	if len(q.children.items) == 0 || len(q.drf.dominants) == 0 {
		share, _ := p.dominantShare(q, q.consumed())
		return share
	}
	least := math.Inf(1)
	for _, dominant := range q.drf.dominants {
		least = min(least, p.parentShare(q, dominant.value))
	}
	return least
}

// drfKey breaks ties by fewer allocations ever made, and then by name.
func (q *queue) drfKey(key sorter.Key, share float64) sorter.Key {
	if q.drf.name == nil {
		const bytesPerWord = 7 // the eighth would reach the sign
		q.drf.name = make(sorter.Key, len(q.Name)/bytesPerWord+1)
		for i := range len(q.Name) {
			q.drf.name[i/bytesPerWord] |= int64(q.Name[i]) << (8 * (bytesPerWord - 1 - i%bytesPerWord))
		}
	}
	return append(append(q.appendRank(key, share/q.Policy.Weight), q.grants), q.drf.name...)
}
