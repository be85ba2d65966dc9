package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

var inOnePool = map[string]string{msg.TopologyRequired: "pool"}

// Each node runs one allocation that may be taken, or one that outranks the gang. So it is
// easy to say which racks could hold the gang, and what the cheapest costs.
func TestAGangEvictsInTheCheapestRackThatHoldsIt(t *testing.T) {
	won := 0
	for seed := range uint64(100) {
		random, root := rand.New(rand.NewPCG(seed, 2)), newRoot()
		hog, owed := root.add(1), root.add(100)
		c, members, cheapest := newTenants(t, root), 2+random.IntN(4), -1
		for rack := range 2 + random.IntN(6) {
			free, takeable := 0, 0
			for range 1 + random.IntN(6) {
				node := fmt.Sprint("n", len(c.poolOf))
				c.addNodes(1, cores(2), fmt.Sprint(rack))
				switch random.IntN(6) {
				case 0:
					free++
				case 1:
					c.running(job{leaf: hog, size: cores(2), priority: 1}, node)
				default:
					takeable++
					c.running(job{leaf: hog, size: cores(2)}, node)
				}
			}
			if cost := max(0, members-free); cost <= takeable && (cheapest < 0 || cost < cheapest) {
				cheapest = cost
			}
		}
		c.addNodes(1, cores(1), "more")
		c.running(job{leaf: hog, size: cores(1), priority: 1}, fmt.Sprint("n", len(c.poolOf)-1))
		gang := c.submit(job{leaf: owed, size: cores(2), count: members, gang: true, tags: inOnePool})
		c.settle()
		racks := map[string]bool{}
		for key, node := range c.nodeOf {
			if c.asks[key].App == gang.app {
				racks[c.poolOf[node]] = true
			}
		}
		if runs := gang.placeholders == members; runs != (cheapest >= 0) || len(racks) > 1 || len(c.evictions) != max(0, cheapest) {
			t.Errorf("seed %d: %d members run in %d racks after %d evictions; the least is %d", seed, gang.placeholders, len(racks), len(c.evictions), cheapest)
		}
		won += min(1, len(c.evictions))
	}
	if won < 30 {
		t.Errorf("only %d gangs preempted", won)
	}
}

// running reports one allocation as running on a node.
func (c *tenants) running(j job, node string) {
	app := c.submit(j).app
	c.asks[app] = &msg.Ask{App: app, Key: app, Node: node, Size: j.size, Priority: j.priority, Preemptible: true}
	c.Apply(c.clock, c.asks[app])
}

// Every rack but the last has one node that the gang cannot have.
func TestATourOfRacksLooksAtEachNodeAFewTimes(t *testing.T) {
	bound{fixed: 500, each: 15}.holds(t, func(nodes int) int {
		root := newRoot()
		hog, owed := root.add(1), root.add(1)
		c := newTenants(t, root)
		for n := range nodes {
			c.addNodes(1, cores(2), fmt.Sprintf("%04d", n/10))
			j := job{leaf: hog, size: cores(2)}
			if n%10 == 0 && n < nodes-10 {
				j.priority = 1
			}
			c.running(j, fmt.Sprint("n", n))
		}
		c.submit(job{leaf: owed, size: cores(2), count: 10, gang: true, tags: inOnePool})
		c.run()
		work := c.effort(func() { c.wait(time.Minute) })
		if len(c.evictions) != 10 {
			t.Fatalf("%d were evicted", len(c.evictions))
		}
		return work
	})
}
