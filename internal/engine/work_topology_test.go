package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

const nodesPerRack = 16

// newRacks returns a rig whose racks belong in turn to two node pools, and a class for each pool.
func newRacks(t *testing.T, queues string, racks int) (r *rig, pools [2]*msg.Class, rackOf map[string]int) {
	r, rackOf = newRig(t, queues, 0, nil), map[string]int{}
	for i := range racks * nodesPerRack {
		id := fmt.Sprint("n", i)
		rackOf[id] = i / nodesPerRack
		r.Apply(r.clock, &msg.AddNode{ID: id, Capacity: cores(2), Attributes: map[string]string{"rack": fmt.Sprint(rackOf[id])}})
	}
	for i := range pools {
		pools[i] = &msg.Class{Excludes: func(node string) string { return map[bool]string{true: "selector"}[rackOf[node]%2 != i] }}
	}
	return r, pools, rackOf
}

func TestADeclaredClassCostsOnePredicateCallForAPlacement(t *testing.T) {
	r, pools, rackOf := newRacks(t, "{name: q}", 50)
	r.submit(800, msg.Ask{App: r.addApp("q", 0), Size: cores(1), Class: pools[1]})
	r.run()
	if stats := r.Stats(); stats.Allocations != 800 || stats.PredicateCalls != 800 {
		t.Errorf("%d placements took %d predicate calls, want 800 of each", stats.Allocations, stats.PredicateCalls)
	}
	for key, node := range r.nodeOf {
		if rackOf[node]%2 != 1 {
			t.Fatalf("%s runs on %s, in the other pool", key, node)
		}
	}
}

func TestARefusedClassCostsNothingUntilItIsRechecked(t *testing.T) {
	r, pools, _ := newRacks(t, "{name: q}", 4)
	r.unwanted = r.addApp("q", 0)
	r.submit(1000, msg.Ask{App: r.unwanted, Size: cores(1), Class: pools[0]})
	r.wait(time.Minute)
	r.wait(time.Hour)
	if calls := r.Stats().PredicateCalls; calls != 2*nodesPerRack {
		t.Errorf("%d predicate calls, want one for each of the pool's %d nodes", calls, 2*nodesPerRack)
	}
	r.unwanted = ""
	r.Apply(r.clock, &msg.Recheck{Class: pools[0]})
	r.work(4*nodesPerRack, r.run)
}

// Racks, node pools, a queue's max, run times and a backlog, all together. The part that
// grows is the choice of the tightest rack, which counts them all once for each gang placed.
func TestAnEndIsApartFromTheGangsThatWaitForARack(t *testing.T) {
	cost := func(racks, waiting int) int {
		r, pools, rackOf := newRacks(t, fmt.Sprintf("{name: q, resources: {max: {vcore: %d}}}, {name: p}", racks*nodesPerRack), racks)
		random := rand.New(rand.NewPCG(1, 1))
		for range waiting {
			members := 2 + random.IntN(2*nodesPerRack-1)
			tags := []msg.Tag{{Key: msg.RuntimeTag, Value: fmt.Sprint(1+random.IntN(600), "m")}, {Key: msg.TopologyRequired, Value: "rack"}}
			app := r.addApp([]string{"q", "p"}[random.IntN(2)], members)
			r.submit(members, msg.Ask{App: app, Size: cores(1), TaskGroup: "workers", Placeholder: true, Tags: tags, Class: pools[random.IntN(2)]})
		}
		r.run()
		const ends = 600
		before := len(r.placed)
		work := r.effort(func() {
			for range ends {
				r.endOldest()
				r.run()
			}
		})
		if placed := len(r.placed) + ends - before; placed < ends/2 {
			t.Fatalf("%d ends let only %d members start", ends, placed)
		}
		racksOf := map[string]int{}
		for key, node := range r.nodeOf {
			if rack, known := racksOf[r.asks[key].App]; known && rack != rackOf[node] || r.asks[key].Class.Excludes(node) != "" {
				t.Fatalf("%s runs on %s, apart from its gang or outside its pool", key, node)
			}
			racksOf[r.asks[key].App] = rackOf[node]
		}
		return work / ends
	}
	small, large := cost(16, 300), cost(160, 3000)
	if t.Logf("%d units of work, and %d with ten times the racks and gangs", small, large); large > 5*small/2 {
		t.Error("that is more than two and a half times as much")
	}
}
