package line

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// drfState ranks a queue under dominant resource fairness.
//
// A leaf's share is its largest share of the cluster. Ranking a parent the same way lets
// one child's use of CPUs starve another that wants GPUs. So a parent is ranked for the
// leaf that it would serve: by its share of that leaf's dominant resource or, if
// greater, by what its leaves without demand hold of resources that are not exhausted.
// Its key carries the least of these ranks, and a search works out the true one.
type drfState struct {
	// dominant is the dominant resource of a queue whose own applications wait, and
	// dominants tallies those of the subtree.
	dominant  collections.Vote[resource.ID]
	dominants collections.Tally[resource.ID]
	// rested is what a leaf without demand holds, and resting the sum below a parent.
	rested  resource.Vector
	resting resource.Sum
}

func (r *ranks) excludes(br *branch, id resource.ID) bool {
	return len(br.Policy.DRFExclude) > 0 && slices.Contains(br.Policy.DRFExclude, r.books.Env.Names.Name(id))
}

// dominantShare returns the largest share of the cluster in sum, and its resource.
func (r *ranks) dominantShare(br *branch, sum *resource.Sum) (largest float64, of resource.ID) {
	var dominant sorter.Dominant[resource.ID]
	for id, amount := range sum.All() {
		if !r.excludes(br, id) {
			dominant.Consider(id, amount, r.total.Get(id))
		}
	}
	return dominant.Share, dominant.Resource
}

func (r *ranks) appShare(pl *place) float64 {
	var sum resource.Sum
	sum.AddSum(&pl.app.Used)
	sum.AddSum(&pl.app.PlaceholderUsed)
	if !sum.IsZero() {
		r.floatPlace(pl)
	}
	share, _ := r.dominantShare(pl.branch, &sum)
	return share
}

// updateDominant tells the ancestors of a queue what its own applications want or, if
// they want nothing, hold. Children of the root have no ancestor with a rank.
func (r *ranks) updateDominant(br *branch) {
	childless := br.Children.Len() == 0
	if br.Depth == 0 || br.Depth == 1 && childless && !br.drf.dominant.Cast {
		return
	}
	var dominant collections.Vote[resource.ID]
	var rested resource.Vector
	if !br.priorities.IsEmpty() && (childless || br.Apps.Len() > 0) {
		share, id := r.dominantShare(br, br.Consumption())
		if share == 0 {
			_, id = r.dominantShare(br, &br.Pending)
		}
		dominant = collections.Vote[resource.ID]{Value: id, Cast: true}
		r.floatBranch(br)
	} else if childless {
		rested = br.Consumption().Vector()
	}
	for above := br; above != nil; above = above.parent {
		above.drf.dominants.Replace(br.drf.dominant, dominant)
		above.drf.resting.Sub(br.drf.rested)
		above.drf.resting.Add(rested)
	}
	br.drf.dominant, br.drf.rested = dominant, rested
}

// followExhaustion updates the list of resources of which none is left, and the keys that read it.
func (r *ranks) followExhaustion() {
	var store [8]resource.ID
	exhausted := store[:0]
	for id, total := range r.books.Nodes.Index.Total.All() {
		if r.books.Queues.Root.Consumed(id) >= total {
			exhausted = append(exhausted, id)
		}
	}
	if slices.Equal(exhausted, r.exhausted) {
		return
	}
	r.exhausted = append(r.exhausted[:0], exhausted...)
	for _, br := range r.byExhaustion.Take() {
		br.touch()
	}
}

// parentShare ranks a parent for a leaf with the given dominant resource.
func (r *ranks) parentShare(br *branch, dominant resource.ID) float64 {
	var share float64
	if !r.excludes(br, dominant) {
		share = r.clusterShare(dominant, br.Consumed(dominant))
	}
	for id, amount := range br.drf.resting.All() {
		if !r.excludes(br, id) && !slices.Contains(r.exhausted, id) {
			share = max(share, r.clusterShare(id, amount))
		}
	}
	return share
}

func (r *ranks) leastDRFShare(br *branch) float64 {
	if !br.Used.IsZero() || !br.Idle.IsZero() {
		r.floatBranch(br)
	}
	if br.Children.Len() == 0 || br.drf.dominants.IsEmpty() {
		share, _ := r.dominantShare(br, br.Consumption())
		return share
	}
	if !br.drf.resting.IsZero() {
		r.byExhaustion.Add(br)
	}
	least := math.Inf(1)
	for dominant := range br.drf.dominants.All {
		least = min(least, r.parentShare(br, dominant))
	}
	return least
}

func (br *branch) drfKey(key sorter.Key, share float64) sorter.Key {
	return br.appendRank(key, share/br.Policy.Weight).BreakTies(br.Grants, br.Name)
}
