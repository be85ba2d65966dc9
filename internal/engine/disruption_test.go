package engine

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// newBudgeted has two leaves, of which the second is guaranteed half of the cluster. Their
// parent's keys may give both a max.
func newBudgeted(t *testing.T, nodes, coresEach int, parentKeys string) (c *tenants, hog, owed *tenant, covered map[string][]*msg.DisruptionBudget) {
	root := newRoot()
	root.properties = ""
	parent := root.add(1)
	hog, owed = parent.add(1), parent.add(1)
	parent.keys, owed.keys = parentKeys, fmt.Sprintf("resources: {guaranteed: {vcore: %d}},", nodes*coresEach/2)
	c, covered = newTenants(t, root), map[string][]*msg.DisruptionBudget{}
	c.budgetsOf = func(a *msg.Ask) []*msg.DisruptionBudget { return covered[a.App] }
	c.addNodes(nodes, cores(coresEach), "")
	return c, hog, owed, covered
}

// toll counts the victims of an application, and the evictions that broke a budget.
func (c *tenants) toll(j *job) (victims, breaches int) {
	for _, e := range c.evictions {
		if e.victim.App == j.app {
			victims++
		}
		if len(e.Broken) > 0 {
			breaches++
		}
	}
	return victims, breaches
}

// The budget covers the work of lowest priority, which would otherwise be all that is taken.
func TestABudgetIsUsedUpAndThenSpared(t *testing.T) {
	for _, lacks := range []string{"room", "quota"} {
		for name, asks := range map[string]job{
			"asks": {size: cores(1), count: 6}, "one ask": {size: cores(6), count: 1}, "a gang": {size: cores(1), count: 6, gang: true},
		} {
			t.Run(name+" short of "+lacks, func(t *testing.T) {
				keys, each := "", 400
				if lacks == "quota" {
					keys, each = "resources: {max: {vcore: 400}},", 200
				}
				c, hog, owed, covered := newBudgeted(t, 50, 16, keys)
				cheap := c.submit(job{leaf: hog, size: cores(1), count: each, priority: 1})
				c.run()
				c.submit(job{leaf: hog, size: cores(1), count: each, priority: 2})
				c.run()
				covered[cheap.app] = []*msg.DisruptionBudget{{Name: "web", Allowed: 2}}
				asks.leaf, asks.priority = owed, 2
				c.submit(asks)
				c.pass(time.Minute)
				if victims, breaches := c.toll(cheap); victims != 2 || breaches > 0 || len(c.evictions) != 6 {
					t.Errorf("of %d victims, %d were under the budget and %d broke it", len(c.evictions), victims, breaches)
				}
			})
		}
	}
}

func TestABudgetIsBrokenIfNothingElseWillDo(t *testing.T) {
	c, hog, owed, covered := newBudgeted(t, 2, 4, "")
	web := c.submit(job{leaf: hog, size: cores(1), count: 8})
	covered[web.app] = []*msg.DisruptionBudget{{Name: "roomy", Allowed: 5}, {Name: "tight", Allowed: 1}}
	c.run()
	large := c.submit(job{leaf: owed, size: cores(3), count: 1})
	c.pass(time.Minute)
	var broken []string
	for _, e := range c.evictions {
		if broken = append(broken, fmt.Sprint(e.Broken)); e.Preemptor.App != large.app || e.Node != c.nodeOf[e.Preemptor.Key] {
			t.Errorf("%s was evicted for %s on %q", e.victim.Key, e.Preemptor.Key, e.Node)
		}
	}
	if !slices.Equal(broken, []string{"[]", "[tight]", "[tight]"}) {
		t.Errorf("the victims broke %v", broken)
	}
}

func TestEachVictimOfAGangNamesTheMemberOnItsNode(t *testing.T) {
	c, hog, owed, _ := newBudgeted(t, 6, 2, "")
	c.submit(job{leaf: hog, size: cores(1), count: 12})
	c.run()
	ranOn := maps.Clone(c.nodeOf)
	c.submit(job{leaf: owed, size: cores(2), count: 3, gang: true})
	c.pass(time.Minute)
	members := map[*msg.Ask]int{}
	for _, e := range c.evictions {
		if members[e.Preemptor]++; e.Node != ranOn[e.victim.Key] {
			t.Errorf("a victim on %s made room on %q", ranOn[e.victim.Key], e.Node)
		}
	}
	if len(c.evictions) != 6 || len(members) != 3 {
		t.Errorf("%d were evicted for %d members", len(c.evictions), len(members))
	}
}

func TestNobodyIsEvictedInPlaceOfWorkThatIsStopping(t *testing.T) {
	c, hog, owed, _ := newBudgeted(t, 2, 1, "")
	c.submit(job{leaf: hog, size: cores(1), count: 2})
	c.run()
	old := c.asks[slices.Min(slices.Collect(maps.Keys(c.nodeOf)))]
	for range 2 {
		c.Apply(c.clock, &msg.Stopping{App: old.App, Key: old.Key})
	}
	c.submit(job{leaf: owed, size: cores(1), count: 1})
	c.pass(time.Minute)
	c.Apply(c.clock, &msg.Release{App: old.App, Key: old.Key})
	if !c.settle() || len(c.evictions) > 0 || !slices.Equal(coresOf(hog, owed), []int64{1, 1}) {
		t.Errorf("the queues hold %v after %d evictions", coresOf(hog, owed), len(c.evictions))
	}
}

// Only a look at every node shows that each victim breaks a budget. Like asks share that look.
func TestLikeAsksShareOneSearchForVictimsWithinBudget(t *testing.T) {
	bound{fixed: 500, each: 100}.holds(t, func(nodes int) int {
		c, hog, owed, covered := newBudgeted(t, nodes, 4, "")
		covered[c.submit(job{leaf: hog, size: cores(1), count: 4 * nodes}).app] = []*msg.DisruptionBudget{{Name: "spent"}}
		c.run()
		c.submit(job{leaf: owed, size: cores(1), count: nodes})
		work := c.effort(func() { c.pass(time.Minute) })
		if len(c.evictions) != nodes {
			t.Fatalf("%d were evicted", len(c.evictions))
		}
		return work
	})
}
