package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/internal/resource"
)

// tradedSizes returns a harness with a few nodes, and a source of sizes that trade cores
// against memory, so that none is smaller than another.
func tradedSizes(t *testing.T, policy string) (*harness, func() resource.Vector) {
	const whole = 1 << 20
	c := newHarness(t, "properties: {application.sort.policy: "+policy+"}, queues: [{name: a}]")
	c.addNodes(8, sized(2*whole, 2*whole))
	random := rand.New(rand.NewPCG(1, 2))
	return c, func() resource.Vector {
		part := 1 + random.Int64N(whole-1)
		return sized(part, whole-part)
	}
}

func TestSizesThatTradeResourcesCostTheSameInAnyBacklog(t *testing.T) {
	wantFlat(t, 300, func(asks int) (*harness, func()) {
		c, size := tradedSizes(t, "fifo")
		submit := func() { c.ask(c.addApp("a", "ann"), 1, size()) }
		for range asks {
			submit()
		}
		return c, func() { c.endOldest(); submit() }
	})
}

func TestASearchBySizeFindsWhatOneInOrderDoes(t *testing.T) {
	for _, policy := range []string{"fifo", "fair", "drf", "shortest", "usage"} {
		c, size := tradedSizes(t, policy)
		var apps []string
		for i := range 400 {
			apps = append(apps, c.addApp("a", fmt.Sprint("user", i%7)))
			for range 1 + i%13 {
				c.ask(apps[i], 1, size())
			}
		}
		p := c.partitions[0]
		root, indexed := p.books.Queues.Root, 0
		for round := range 300 {
			c.run()
			c.endOldest()
			c.ask(apps[round*7%len(apps)], 1, size())
			p.flush()
			inOrder := p.line.First(root, line.Goal{Accepts: func(*books.Shape) bool { return true }})
			if found := p.line.First(root, line.Goal{}); found != inOrder {
				t.Fatalf("%s, round %d: found %v, want %v", policy, round, found, inOrder)
			}
			if !p.books.Queues.At("root.a").BySize.IsEmpty() {
				indexed++
			}
		}
		if indexed < 100 {
			t.Errorf("%s: only %d searches could go by size", policy, indexed)
		}
	}
}
