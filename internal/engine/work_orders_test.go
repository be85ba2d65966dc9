package engine

import (
	"fmt"
	"testing"

	"github.com/allot-scheduler/allot/internal/msg"
)

// wantFlat sets a case up at a size and at ten times that, and compares the work of its change.
func wantFlat(t *testing.T, size int, setUp func(size int) (*harness, func())) {
	t.Helper()
	var work [2]int
	for i, times := range [...]int{1, 10} {
		c, change := setUp(times * size)
		repeat := func(rounds int) {
			for range rounds {
				change()
				c.run()
			}
		}
		c.run()
		repeat(2 * times * size)
		work[i] = c.effort(func() { repeat(100) })
	}
	if work[1] > 2*work[0] {
		t.Errorf("100 changes take %d steps at %d, and %d at ten times that", work[0], size, work[1])
	}
}

// replaceOldest ends an allocation, whose application then asks for its like again.
func (c *harness) replaceOldest() {
	ended := c.placed[0]
	c.endOldest()
	c.ask(ended.App, 1, ended.Size)
}

func TestUsingUpAResourceRekeysNoOtherQueueOrApplication(t *testing.T) {
	for _, spread := range []int{0, 1} {
		wantFlat(t, 50, func(size int) (*harness, func()) {
			c := newHarness(t, "properties: {queue.sort.policy: drf, application.sort.policy: drf}, queues: ["+manyQueues(size, "")+"]")
			c.addNodes(size/2, sized(4, 0))
			for i := range size {
				c.ask(c.addApp(fmt.Sprint("q", i*spread), "ann"), 4, sized(1, 0))
			}
			return c, c.replaceOldest
		})
	}
}

func TestARandomOrderSkipsWhatFitsNowhere(t *testing.T) {
	wantFlat(t, 100, func(size int) (*harness, func()) {
		c := newHarness(t, "properties: {application.sort.policy: random}, queues: [{name: a}]")
		c.addNodes(1, sized(4, 0))
		for range size {
			c.ask(c.addApp("a", "ann"), 1, sized(8, 0))
		}
		c.ask(c.addApp("a", "ann"), 8, sized(1, 0))
		return c, c.replaceOldest
	})
}

func TestTheUsersOfAFullGroupWaitAsOne(t *testing.T) {
	wantFlat(t, 50, func(size int) (*harness, func()) {
		c := newHarness(t, fmt.Sprintf("properties: {application.sort.policy: drf}, queues: [{name: a, limits: [{groups: [staff], maxresources: {vcore: %d}}, {users: ['*'], maxresources: {vcore: 1}}]}]", size/2))
		c.addNodes(size/10, sized(10, 0))
		for i := range size {
			c.ask(c.addApp("a", fmt.Sprint("user", i)), 3, sized(1, 0))
		}
		return c, c.replaceOldest
	})
}

func TestANodeThatLeavesAndReturnsRekeysNoQueue(t *testing.T) {
	for _, policy := range []string{"fair", "drf", "usage"} {
		wantFlat(t, 50, func(size int) (*harness, func()) {
			c := newHarness(t, "properties: {queue.sort.policy: "+policy+"}, queues: ["+manyQueues(2*size, "")+"]")
			c.addNodes(size, sized(4, 0))
			for i := range size {
				c.ask(c.addApp(fmt.Sprint("q", i), "ann"), 8, sized(4, 0))
			}
			c.Apply(c.clock, &msg.AddNode{ID: "flaky", Capacity: sized(4, 0)})
			return c, func() {
				c.Apply(c.clock, &msg.RemoveNode{ID: "flaky"})
				c.run()
				c.Apply(c.clock, &msg.AddNode{ID: "flaky", Capacity: sized(4, 0)})
			}
		})
	}
}

func TestAPriorityForEachApplicationCostsNoMore(t *testing.T) {
	wantFlat(t, 100, func(size int) (*harness, func()) {
		c := newHarness(t, "queues: [{name: a}]")
		c.addNodes(size/20, sized(4, 0))
		submit := func() {
			app := c.addApp("a", "ann")
			c.Apply(c.clock, &msg.Ask{App: app, Key: app, Size: sized(1, 0), Priority: int32(c.made * 7919 % 100_003)})
		}
		for range size {
			submit()
		}
		return c, func() { c.endOldest(); submit() }
	})
}
