package engine

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/usage"
)

const (
	byUsage    = "properties: {queue.sort.policy: usage, application.sort.policy: usage}"
	oneToThree = byUsage + ", queues: [{name: a}, {name: b, properties: {weight: 3}}]"
)

func (c *harness) source() inspect.Source {
	return c.Inspect(func(_ context.Context, slice func(time.Time)) error { slice(c.clock); return nil }, nil)
}

// coreHours returns the ledger's totals by name.
func (c *harness) coreHours(by usage.Kind) map[string]float64 {
	rows, err := inspect.LedgerOf(c.source()).Usage(c.t.Context(), "", usage.Query{By: by})
	if err != nil {
		c.t.Fatal(err)
	}
	hours := map[string]float64{}
	for _, r := range rows {
		hours[r.Name] = r.Used["vcore"].Hours("vcore")
	}
	return hours
}

// rivalry keeps two jobs waiting for each rival, on two nodes of 4 cores.
type rivalry struct {
	*harness
	length time.Duration
	// submit adds a job and returns its application.
	submit func(rival string) string
	owner  map[string]string
	ends   map[string]time.Time
}

func newRivalry(t *testing.T, root string, length time.Duration, submit func(c *harness, rival string) string) *rivalry {
	c := newHarness(t, root)
	c.addNodes(2, sized(4, 0))
	return &rivalry{c, length, func(rival string) string { return submit(c, rival) }, map[string]string{}, map[string]time.Time{}}
}

func (r *rivalry) join(rival string) {
	for range 3 {
		r.owner[r.submit(rival)] = rival
	}
}

// play returns the longest time for which each rival started nothing.
func (r *rivalry) play(span time.Duration) map[string]time.Duration {
	last, longest := map[string]time.Time{}, map[string]time.Duration{}
	for _, rival := range r.owner {
		last[rival] = r.clock
	}
	for end := r.clock.Add(span); r.clock.Before(end); r.wait(r.length / 2) {
		for app, at := range r.ends {
			if !at.After(r.clock) {
				r.Apply(r.clock, &msg.RemoveApp{ID: app})
				r.owner[r.submit(r.owner[app])] = r.owner[app]
				delete(r.ends, app)
			}
		}
		r.run()
		for _, a := range r.placed {
			r.ends[a.App], last[r.owner[a.App]] = r.clock.Add(r.length), r.clock
		}
		r.placed = nil
		for rival, at := range last {
			longest[rival] = max(longest[rival], r.clock.Sub(at))
		}
	}
	return longest
}

func wholeCluster(c *harness, queue string) string {
	app := c.addApp(queue, "ann")
	c.ask(app, 2, sized(4, 0))
	return app
}

func wholeGang(c *harness, queue string) string {
	c.made++
	app := fmt.Sprint("gang", c.made)
	c.Apply(c.clock, &msg.AddApp{ID: app, Queue: "root." + queue, User: "ann", Gang: sized(8, 0), GangTimeout: 1000 * time.Hour})
	for i := range 2 {
		c.Apply(c.clock, &msg.Ask{App: app, Key: fmt.Sprint(app, "/", i), Size: sized(4, 0), Placeholder: true, TaskGroup: "all"})
	}
	return app
}

func TestUsageSharesAMonthByWeight(t *testing.T) {
	for name, job := range map[string]struct {
		length time.Duration
		submit func(*harness, string) string
	}{"hours": {time.Hour, wholeCluster}, "gangs": {time.Hour, wholeGang}, "shifts": {8 * time.Hour, wholeCluster}} {
		r := newRivalry(t, oneToThree, job.length, job.submit)
		r.join("a")
		r.join("b")
		r.play(30 * 24 * time.Hour)
		if hours := r.coreHours(usage.Queue); hours["root"] != 8*30*24 || math.Abs(hours["root.a"]/hours["root"]-0.25) > 0.02 {
			t.Errorf("%s: the core-hours are %v, want a quarter for a", name, hours)
		}
	}
}

func TestUsageSharesALeafAmongUsers(t *testing.T) {
	r := newRivalry(t, byUsage+", queues: [{name: a}]", time.Hour, func(c *harness, user string) string {
		app := c.addApp("a", user)
		c.ask(app, 2, sized(4, 0))
		return app
	})
	for range 5 {
		r.join("eager")
	}
	r.play(30 * 24 * time.Hour)
	before := r.coreHours(usage.User)["eager"]
	r.join("modest")
	if longest := r.play(30 * 24 * time.Hour); longest["eager"] > 3*24*time.Hour || longest["modest"] > 3*time.Hour {
		t.Errorf("the longest waits are %v", longest)
	}
	if hours := r.coreHours(usage.User); math.Abs((hours["eager"]-before)/(8*30*24)-0.47) > 0.03 {
		t.Errorf("the core-hours are %v after %v, want just under half of the second month for eager", hours, before)
	}
}

func TestAQueueThatWasIdleShutsNobodyOutForLong(t *testing.T) {
	for weight, most := range map[int]time.Duration{1: 60 * time.Hour, 3: 84 * time.Hour, 20: 6 * 24 * time.Hour} {
		r := newRivalry(t, fmt.Sprintf("%s, queues: [{name: a}, {name: b, properties: {weight: %d}}]", byUsage, weight), 2*time.Hour, wholeCluster)
		r.join("a")
		r.play(365 * 24 * time.Hour)
		r.join("b")
		longest := r.play(21 * 24 * time.Hour)["a"]
		if t.Logf("weight %d: %s", weight, longest); longest < 24*time.Hour || longest > most {
			t.Errorf("against a weight of %d, a started nothing for %s, want a day to %s", weight, longest, most)
		}
	}
}

// crowd fills a cluster and leaves a backlog. Each of a queue's ten users has five applications.
func crowd(t *testing.T, root, leaf string, queues int) *harness {
	c := newHarness(t, root+", queues: ["+manyQueues(queues, leaf)+"]")
	c.addNodes(queues, sized(10, 0))
	for i := range 50 * queues {
		c.ask(c.addApp(fmt.Sprint("q", i%queues), fmt.Sprint("user", i%(10*queues))), 2, sized(1, 0))
	}
	c.run()
	return c
}

func TestWorkUnderUsageIsLikeThatUnderFair(t *testing.T) {
	const rounds, budgets = 600, "budget: {period: month, hours: {vcore: 1M}}, limits: [{users: ['*'], budget: {period: day, hours: {vcore: 1k}}}]"
	cost := func(root, leaf string, queues int) int {
		c := crowd(t, root, leaf, queues)
		return c.effort(func() {
			c.env.Events = nil // and so no scans for the autoscaler
			for range rounds {
				c.clock = c.clock.Add(100 * time.Millisecond)
				c.endOldest()
				c.run()
			}
		}) / rounds
	}
	for _, queues := range []int{20, 200} {
		fair := cost("properties: {application.sort.policy: fair}", "", queues)
		if plain, budgeted := cost(byUsage, "", queues), cost(byUsage, budgets, queues); max(plain, budgeted) > 2*fair {
			t.Errorf("with %d queues a placement takes %d steps, %d with budgets, and %d under fair", queues, plain, budgeted, fair)
		}
	}
}

func TestOneUsersManyApplicationsAreRekeyedAsOne(t *testing.T) {
	c := newHarness(t, byUsage+", queues: [{name: a}]")
	c.env.Events = nil
	c.addNodes(1, sized(4, 0))
	for i := range 4000 {
		c.ask(c.addApp("a", fmt.Sprint("user", i%2)), 1, sized(1, 0))
	}
	c.expectCheap(200, 60, func() {
		c.clock = c.clock.Add(time.Hour)
		c.endOldest()
	})
}

func TestTimeAloneCostsNothingUnderUsage(t *testing.T) {
	c := crowd(t, byUsage, "", 20)
	for range 5 {
		c.wait(time.Minute)
	}
	if at, due := c.NextDeadline(); due {
		t.Errorf("the engine wants to wake after %s", at.Sub(c.clock))
	}
}

func TestBudgetWarnsOnceAndIsReadExactly(t *testing.T) {
	const root = "queues: [{name: a, budget: {period: week, hours: {vcore: 10}}}], limits: [{users: [bob], budget: {period: day, hours: {vcore: 1}}}]"
	c := newHarness(t, root)
	c.addNodes(1, sized(4, 0))
	c.ask(c.addApp("a", "ann"), 1, sized(2, 0))
	c.run()
	start := c.clock
	var told []string
	for c.clock.Sub(start) < 6*time.Hour {
		c.clock, _ = c.NextDeadline()
		c.load(root)
		for c.Schedule(c.clock, 1000) {
		}
		for _, e := range c.batch.Events {
			if strings.Contains(e.Message, "budget") {
				told = append(told, fmt.Sprint(c.clock.Sub(start), " ", e.Message))
			}
		}
		if c.batch.Reset(); len(told) == 2 {
			break
		}
	}
	if got, want := strings.Join(told, "\n"), "4h0m0s queue `root.a` has used 80% of its budget for the week: 8 of 10 vcore hours; it renews at 1970-01-19T00:00:00Z\n"+
		"5h0m0s queue `root.a` has spent its budget for the week: 10 of 10 vcore hours; it renews at 1970-01-19T00:00:00Z"; got != want {
		t.Errorf("the events are\n%s\nwant\n%s", got, want)
	}
	c.clock = c.clock.Add(time.Hour)
	budgets, err := inspect.LedgerOf(c.source()).Budgets(t.Context(), "")
	if err != nil || len(budgets) != 2 || budgets[0].Name != "bob" || budgets[0].Fraction != 0 || budgets[1].Fraction != 1.2 || len(c.stopping) > 0 {
		t.Errorf("the budgets are %+v (%v), and %d were evicted", budgets, err, len(c.stopping))
	}
}

func TestWorkThatIsReportedAgainIsChargedOnce(t *testing.T) {
	c := newHarness(t, "queues: [{name: a}]")
	app, created := c.addApp("a", "ann"), c.clock.Add(-100*time.Hour)
	for range 3 {
		c.addNodes(1, sized(4, 0))
		c.Apply(c.clock, &msg.Ask{App: app, Key: "pod", Size: sized(1, 0), Node: "n0", Created: created.UnixNano()})
		c.clock = c.clock.Add(time.Hour)
		c.Apply(c.clock, &msg.RemoveNode{ID: "n0"})
		c.clock = c.clock.Add(time.Hour)
	}
	if got := c.coreHours(usage.Group)["staff"]; got != 5 {
		t.Errorf("it is charged %v hours, want the 5 from the ledger's start until it was last seen", got)
	}
}

func TestSettingTheClockIsNotCharged(t *testing.T) {
	c := newHarness(t, oneToThree)
	c.addNodes(1, sized(4, 0))
	c.ask(c.addApp("a", "ann"), 2, sized(4, 0))
	for _, skew := range []time.Duration{-100 * time.Hour, 50 * time.Hour, -200 * time.Hour} {
		c.run()
		c.wait(time.Hour)
		c.Apply(c.clock, &msg.SetClock{Skew: skew})
	}
	if got := c.coreHours(usage.User)["ann"]; got != 12 {
		t.Errorf("three hours of 4 cores are charged as %v", got)
	}
}

func TestPlanShowsWhomABudgetWouldStop(t *testing.T) {
	c := newHarness(t, "queues: [{name: a}]")
	c.addNodes(1, sized(4, 0))
	c.ask(c.addApp("a", "ann"), 2, sized(4, 0))
	c.run()
	c.wait(3 * time.Hour)
	for hours, stops := range map[int]int{12: 1, 13: 0} {
		file, err := config.Parse(fmt.Sprintf("partitions: [{placementrules: [{name: provided, create: true}], queues: [{name: root, submitacl: '*', queues: [{name: a, budget: {period: month, hours: {vcore: %d}}, properties: {preemption.delay: 1h}}]}]}]", hours))
		if err != nil {
			t.Fatal(err)
		}
		plans, err := c.source().Plan(t.Context(), file)
		if err != nil || len(plans) != 1 || len(plans[0].Stops) != stops || len(plans[0].OverLimit) != stops ||
			plans[0].Queues[0].Settings[0].New != fmt.Sprintf("%d vcore hours a month, then wait", hours) {
			t.Fatalf("the plan for %d hours is %+v (%v)", hours, plans, err)
		}
		for _, excess := range plans[0].OverLimit {
			if want := "queue root.a would have spent its budget for the month: 12 of 12 vcore hours"; excess.Text != want {
				t.Errorf("the plan says %q, not %q", excess.Text, want)
			}
		}
	}
}
