package scheduler

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot-scheduler/allot/pkg/core"
)

// expectCharged checks the seconds for which the pods of a queue are charged, added up.
func (c *cluster) expectCharged(queue string, least, most int64) {
	c.Helper()
	used, err := c.core.Usage(c.Context(), core.Partition{}, core.UsageQuery{Queue: queue})
	c.must(err)
	if len(used) == 0 {
		c.Fatalf("%s is charged nothing", queue)
	}
	if got := used[len(used)-1].Seconds["pods"].Int64(); got < least || got > most {
		c.Errorf("%s is charged %d s, want %d to %d", queue, got, least, most)
	}
}

func TestUsageIsChargedOnceAcrossCrashes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, queues)
		c.addNode("n1", "a", 8)
		c.rest(time.Second)
		c.submit("steady", "root.open", 1)
		c.submit("brief", "root.capped", 1)
		c.rest(95 * time.Second)
		brief, _ := c.pods("brief")
		c.delete(brief...)
		c.rest(time.Second)

		c.kill()
		time.Sleep(15 * time.Second)
		c.start()
		c.rest(9 * time.Second)
		c.expectCharged("root.open", 120, 120)
		c.expectCharged("root.capped", 95-20, 95) // usage is saved every 20 s

		// The engine is told of a gang's member twice: as a placeholder, and as running.
		c.submit("gang", "root.open", 2, inTaskGroup(2))
		c.rest(30 * time.Second)
		c.expectCharged("root.open", 150+2*30, 150+2*30)
		for range 3 { // too quickly for any of these leaders to save
			c.kill()
			c.start()
			c.rest(10 * time.Second)
		}
		c.expectCharged("root.open", 180+2*60, 180+2*60)
	})
}
