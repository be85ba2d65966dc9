package engine

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

var reclaimSeeds = flag.Int("reclaim-seeds", 60, "how many random clusters each test of share reclaim plays")

func forEachSeed(t *testing.T, play func(t *testing.T, random *rand.Rand)) {
	for seed := range uint64(*reclaimSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { play(t, rand.New(rand.NewPCG(seed, 1))) })
	}
}

func growTree(random *rand.Rand, q *tenant, levels int) {
	for range 2 + random.IntN(3) {
		if child := q.add(1 + random.IntN(3)); levels > 1 && random.IntN(2) == 0 {
			growTree(random, child, levels-1)
		}
	}
}

// divideFairly gives out a number of cores by weight, a little at a time, to whichever
// child has least and wants more.
func divideFairly(q *tenant, cores float64, wants, fair map[*tenant]float64) {
	const bit = 1.0 / 64
	for ; cores > 0; cores -= bit {
		var poorest *tenant
		for _, child := range q.children {
			if fair[child] < wants[child] && (poorest == nil || fair[child]/float64(child.weight) < fair[poorest]/float64(poorest.weight)) {
				poorest = child
			}
		}
		if poorest != nil {
			fair[poorest] += bit
		}
	}
	for _, child := range q.children {
		divideFairly(child, fair[child], wants, fair)
	}
}

// Some leaves fill the cluster, and then the others come all at once.
func TestReclaimReachesWeightedSharesWithFewEvictions(t *testing.T) {
	var evicted, needed int
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		const size = 240
		root := newRoot()
		growTree(random, root, 2)
		c, leaves, wants := newTenants(t, root), shuffled(random, root.leaves()), map[*tenant]float64{}
		c.addNodes(size/8, cores(8), "")
		early := 1 + random.IntN(len(leaves)-1)
		for i, leaf := range leaves {
			j := c.submit(job{leaf: leaf, size: cores(1), count: 1 + random.IntN([]int{10, size, size}[random.IntN(3)])})
			for q := leaf; q != nil; q = q.parent {
				wants[q] += float64(j.count)
			}
			if i < early {
				c.run()
			}
		}
		c.run()
		before := coresOf(leaves...)
		if !c.settle() {
			t.Fatal("evictions do not end")
		}
		fair := map[*tenant]float64{}
		divideFairly(root, size, wants, fair)
		for i, held := range coresOf(leaves...) {
			// A queue of weight 3 may be left one core short of each of 3 siblings, at both levels.
			if leaf := leaves[i]; math.Abs(float64(held)-fair[leaf]) > 4 {
				t.Errorf("%s has %d cores, and its fair share is %.1f", leaf.path, held, fair[leaf])
			}
			needed += int(max(0, before[i]-held))
		}
		evicted += len(c.evictions)
	})
	if t.Logf("%d were evicted, and %d had to be", evicted, needed); evicted > needed+needed/20 {
		t.Error("that is over 5% more")
	}
}

func randomSize(random *rand.Rand) resource.Vector {
	return resource.Vector{
		{ID: resource.VCore, Amount: 1000 * (1 + random.Int64N(4))}, {ID: resource.Memory, Amount: 1 << random.IntN(4)},
		{ID: resource.Pods, Amount: random.Int64N(3)},
	}.Positive()
}

// addRandomSettings gives a queue a guarantee only if none below it has one.
func addRandomSettings(random *rand.Rand, q *tenant) {
	for _, child := range q.children {
		addRandomSettings(random, child)
	}
	switch isLeaf := q.children == nil; random.IntN(12) {
	case 0, 1:
		if amount := 1 + random.Int64N(8); q.parent != nil && !slices.ContainsFunc(q.leaves(), (*tenant).hasGuarantor) {
			q.guaranteed, q.keys = sized(amount, 2*amount), fmt.Sprintf("resources: {guaranteed: {vcore: %d, memory: %d}},", amount, 2*amount)
		}
	case 2:
		if q.parent != nil && q.parent.parent == nil {
			q.keys = fmt.Sprintf("resources: {max: {vcore: %d}},", 32+random.IntN(32))
		}
	case 3:
		if isLeaf {
			q.keys = fmt.Sprintf("limits: [{users: ['*'], maxresources: {vcore: %d}}],", 4+random.IntN(12))
		}
	case 4:
		if isLeaf {
			q.properties = "preemption.within: priority,"
		}
	}
}

// newMixedTenants has everything at once: a tree with weights, guarantees and limits, two node
// pools, three resources, asks of many sizes, and gangs with and without a topology. The leaves
// come one after another.
func newMixedTenants(t *testing.T, random *rand.Rand) *tenants {
	root := newRoot()
	growTree(random, root, 1+random.IntN(3))
	addRandomSettings(random, root)
	c := newTenants(t, root)
	c.addNodes(2+random.IntN(6), sized(8, 16).Plus(resource.Vector{{ID: resource.Pods, Amount: 6}}), "small")
	c.addNodes(1+random.IntN(4), sized(12, 48).Plus(resource.Vector{{ID: resource.Pods, Amount: 3}}), "large")
	for _, leaf := range shuffled(random, root.leaves()) {
		for range 1 + random.IntN(3) {
			j := job{leaf: leaf, size: randomSize(random), count: 1 + random.IntN(20), user: fmt.Sprint(random.IntN(2)), priority: int32(random.IntN(8) / 7)}
			if j.pool = []string{"", "", "small", "large"}[random.IntN(4)]; random.IntN(5) == 0 {
				j.gang, j.count, j.tags = true, 2+random.IntN(3), []map[string]string{nil, inOnePool, {msg.TopologyPreferred: "pool"}}[random.IntN(3)]
			}
			c.submit(j)
		}
		c.run()
	}
	return c
}

func (q *tenant) hasGuarantor() bool {
	return q != nil && (q.guaranteed != nil || q.parent.hasGuarantor())
}

func TestReclaimEndsKeepsGuaranteesAndIsNeverReversed(t *testing.T) {
	reclaimed := 0
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		c := newMixedTenants(t, random)
		took, lostOtherwise := map[[2]*tenant]bool{}, map[*tenant]bool{}
		c.onEviction = func(e eviction) {
			if e.to.hasGuarantor() || e.to == e.from { // it may have had another ground
				lostOtherwise[e.from] = true
				return
			}
			for q := e.from; !e.to.within(q); q = q.parent {
				if slices.ContainsFunc(q.guaranteed, func(g resource.Entry) bool { return q.held.Get(g.ID) < g.Amount }) {
					t.Errorf("%s is left with %v of a guarantee of %v", q.path, q.held.Vector(), q.guaranteed)
				}
			}
			if took[[2]*tenant{e.to, e.from}] = true; took[[2]*tenant{e.from, e.to}] && !lostOtherwise[e.to] {
				t.Errorf("%s takes room back from %s", e.to.path, e.from.path)
			}
			reclaimed++
		}
		if !c.settle() {
			t.Fatalf("evictions do not end: %d so far", len(c.evictions))
		}
	})
	if t.Logf("%d were reclaimed", reclaimed); reclaimed < *reclaimSeeds {
		t.Error("that is too few to show anything")
	}
}

// Each pool is divided as if the other were not there.
func TestReclaimConvergesInASmallNodePool(t *testing.T) {
	root := newRoot()
	a, b, other := root.add(1), root.add(1), root.add(1)
	c := newTenants(t, root)
	c.addNodes(2, cores(4), "small")
	c.addNodes(25, cores(4), "large")
	c.submit(job{leaf: other, size: cores(1), count: 1000, pool: "large"})
	c.submit(job{leaf: a, size: cores(1), count: 100, pool: "small"})
	c.run()
	c.submit(job{leaf: b, size: cores(1), count: 100, pool: "small"})
	if !c.settle() || !slices.Equal(coresOf(a, b, other), []int64{4, 4, 100}) || len(c.evictions) != 4 {
		t.Errorf("the queues hold %v after %d evictions", coresOf(a, b, other), len(c.evictions))
	}
}

// newEvenTenants has queues that each run 4 cores and have more waiting, in applications of one ask.
func newEvenTenants(t *testing.T, queues, waiting int) (*tenants, *tenant) {
	root := newRoot()
	for range queues {
		root.add(1)
	}
	c := newTenants(t, root)
	c.addNodes(queues, cores(4), "")
	for _, leaf := range root.children {
		for range 4 + waiting {
			c.submit(job{leaf: leaf, size: cores(1), count: 1})
		}
	}
	c.pass(time.Minute)
	return c, root
}

// workAfterAChange is the cost of the minute after one more ask, in which nobody may be evicted.
func (c *tenants) workAfterAChange(leaf *tenant) int {
	c.submit(job{leaf: leaf, size: cores(1), count: 1})
	work := c.effort(func() {
		for range 60 {
			c.pass(time.Second)
		}
	})
	if len(c.evictions) > 0 {
		c.t.Fatalf("%d were evicted", len(c.evictions))
	}
	return work
}

func TestABacklogWithItsShareIsNotWalked(t *testing.T) {
	bound{fixed: 300}.holds(t, func(waiting int) int {
		c, root := newEvenTenants(t, 2, waiting)
		return c.workAfterAChange(root.children[0])
	})
}

func TestQueuesWithTheirSharesCostALookEach(t *testing.T) {
	bound{fixed: 300, each: 4}.holds(t, func(queues int) int {
		c, root := newEvenTenants(t, queues, 2)
		return c.workAfterAChange(root.children[0])
	})
}

func TestReclaimCostsTheSameForEachVictim(t *testing.T) {
	bound{fixed: 200, each: 300}.holds(t, func(nodes int) int {
		root := newRoot()
		a, b := root.add(1), root.add(1)
		c := newTenants(t, root)
		c.addNodes(nodes, cores(8), "")
		c.submit(job{leaf: a, size: cores(1), count: 20 * nodes})
		c.run()
		c.wait(24 * time.Hour)
		c.submit(job{leaf: b, size: cores(1), count: 20 * nodes})
		work := c.effort(func() { c.settle() })
		if len(c.evictions) != 4*nodes {
			t.Fatalf("the queues hold %v after %d evictions", coresOf(a, b), len(c.evictions))
		}
		return work
	})
}
