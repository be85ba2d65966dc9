package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// tenants drives an engine with work that never ends and never gives up: what is evicted is
// submitted again, and a gang that loses a member starts over. It keeps its own account of
// what each queue holds.
type tenants struct {
	driver
	t     testing.TB
	total resource.Sum
	// poolOf names the pool of each node that is in one.
	poolOf map[string]string
	jobs   map[string]*job // by application
	asks   map[string]*msg.Ask
	nodeOf map[string]string // by the key of an ask that runs and has not been told to stop
	// replies are sent once the engine has returned.
	replies []func()
	made    int

	budgetsOf func(*msg.Ask) []*msg.DisruptionBudget
	evictions []eviction
	// onEviction sees the account as it is without the victim.
	onEviction func(eviction)
}

type eviction struct {
	msg.Eviction
	victim *msg.Ask
	// from is the leaf of the victim, and to that of the preemptor.
	from, to *tenant
}

// tenant is a queue.
type tenant struct {
	path       string
	parent     *tenant
	children   []*tenant
	weight     int
	guaranteed resource.Vector
	// keys and properties are more of its settings, in YAML's flow style.
	keys, properties string
	held             resource.Sum
}

type job struct {
	leaf       *tenant
	size       resource.Vector
	count      int
	priority   int32
	gang       bool
	user, pool string
	tags       map[string]string

	app string
	// placeholders counts those of a gang that have been placed.
	placeholders int
}

func newRoot() *tenant {
	return &tenant{path: "root", weight: 1, keys: "submitacl: '*',", properties: "queue.sort.policy: drf, preemption.reclaim: share,"}
}

func (q *tenant) add(weight int) *tenant {
	child := &tenant{path: fmt.Sprint(q.path, ".q", len(q.children)), parent: q, weight: weight}
	q.children = append(q.children, child)
	return child
}

func (q *tenant) leaves() (all []*tenant) {
	for _, child := range q.children {
		all = append(all, child.leaves()...)
	}
	if all == nil {
		return []*tenant{q}
	}
	return all
}

func (q *tenant) within(ancestor *tenant) bool {
	return q != nil && (q == ancestor || q.parent.within(ancestor))
}

func (q *tenant) yaml() string {
	var children []string
	for _, child := range q.children {
		children = append(children, child.yaml())
	}
	return fmt.Sprintf("{name: %s, %s properties: {%s weight: %d}, queues: [%s]}",
		q.path[strings.LastIndexByte(q.path, '.')+1:], q.keys, q.properties, q.weight, strings.Join(children, ", "))
}

func newTenants(t testing.TB, root *tenant) *tenants {
	c := &tenants{t: t, poolOf: map[string]string{}, jobs: map[string]*job{}, asks: map[string]*msg.Ask{}, nodeOf: map[string]string{}}
	c.start(c)
	file, err := config.Parse("partitions: [{queues: [" + root.yaml() + "]}]")
	if err == nil {
		err = c.Configure(c.clock, file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *tenants) addNodes(count int, capacity resource.Vector, pool string) {
	for range count {
		id := fmt.Sprint("n", len(c.poolOf))
		c.poolOf[id] = pool
		c.total.Add(capacity)
		c.Apply(c.clock, &msg.AddNode{ID: id, Capacity: capacity, Attributes: map[string]string{"pool": pool}})
	}
}

func (c *tenants) submit(j job) *job {
	c.made++
	j.app, j.placeholders = fmt.Sprint("app", c.made), 0
	c.jobs[j.app] = &j
	app := &msg.AddApp{ID: j.app, Queue: j.leaf.path, User: "u" + j.user, Tags: j.tags}
	if j.gang {
		app.Gang, app.GangTimeout = j.size.Times(int64(j.count)), 1000*time.Hour
	}
	c.Apply(c.clock, app)
	c.ask(&j, j.count, j.gang)
	return &j
}

func (c *tenants) ask(j *job, count int, placeholder bool) {
	for range count {
		c.made++
		ask := &msg.Ask{App: j.app, Key: fmt.Sprint("ask", c.made), Size: j.size, Priority: j.priority, Placeholder: placeholder, Preemptible: true, MayPreempt: true}
		if j.gang {
			ask.TaskGroup = "workers"
		}
		c.asks[ask.Key] = ask
		c.Apply(c.clock, ask)
	}
}

func (c *tenants) AppRejected(string, string)         {}
func (c *tenants) AskRejected(string, string, string) {}

func (c *tenants) Allocated(ask *msg.Ask, _ resource.Vector, node string) {
	j := c.jobs[ask.App]
	c.nodeOf[ask.Key] = node
	for q := j.leaf; q != nil; q = q.parent {
		q.held.Add(ask.Size)
	}
	if ask.Placeholder {
		if j.placeholders++; j.placeholders == j.count {
			c.replies = append(c.replies, func() { c.ask(j, j.count, false) })
		}
	}
}

func (c *tenants) uncount(ask *msg.Ask) {
	if c.nodeOf[ask.Key] != "" {
		delete(c.nodeOf, ask.Key)
		for q := c.jobs[ask.App].leaf; q != nil; q = q.parent {
			q.held.Sub(ask.Size)
		}
	}
}

func (c *tenants) Released(ask *msg.Ask, why msg.Termination, _ string) {
	j := c.jobs[ask.App]
	if why == msg.Stopped {
		c.uncount(ask)
		return
	}
	c.replies = append(c.replies, func() {
		c.uncount(ask)
		c.Apply(c.clock, &msg.Release{App: ask.App, Key: ask.Key, Why: why})
		switch {
		case why == msg.Replaced || j.count == 0:
		case j.gang:
			c.Apply(c.clock, &msg.RemoveApp{ID: j.app})
			c.submit(*j)
			j.count = 0
		default:
			c.ask(j, 1, false)
		}
	})
}

func (c *tenants) BudgetsOf(ask *msg.Ask) []*msg.DisruptionBudget {
	if c.budgetsOf == nil {
		return nil
	}
	return c.budgetsOf(ask)
}

func (c *tenants) Evicting(victim *msg.Ask, told msg.Eviction) {
	e := eviction{Eviction: told, victim: victim, from: c.jobs[victim.App].leaf}
	if told.Preemptor != nil {
		e.to = c.jobs[told.Preemptor.App].leaf
	}
	for _, budget := range c.BudgetsOf(victim) {
		budget.Allowed--
	}
	c.uncount(victim)
	if c.evictions = append(c.evictions, e); c.onEviction != nil {
		c.onEviction(e)
	}
}

func (c *tenants) Predicate(key, node string, _ bool) error {
	if pool := c.jobs[c.asks[key].App].pool; pool != "" && pool != c.poolOf[node] {
		return errRefused
	}
	return nil
}

func (c *tenants) PreemptionPredicate(key, node string, _ []string, start int) (int, bool) {
	return start, c.Predicate(key, node, false) == nil
}

// pass lets time go by, and then answers the engine until it has no more to say.
func (c *tenants) pass(span time.Duration) {
	for c.wait(span); len(c.replies) > 0; c.wait(0) {
		replies := c.replies
		c.replies = nil
		for _, reply := range replies {
			reply()
		}
	}
}

// settle reports whether, within an hour, two minutes went by without an eviction.
func (c *tenants) settle() bool {
	const step = 10 * time.Second
	quiet := time.Duration(0)
	for end := c.clock.Add(time.Hour); quiet < 2*time.Minute && c.clock.Before(end); {
		before := len(c.evictions)
		if c.pass(step); len(c.evictions) > before {
			quiet = 0
		} else {
			quiet += step
		}
	}
	if err := c.Check(); err != nil {
		c.t.Fatal(err)
	}
	return quiet >= 2*time.Minute
}

// coresOf lists what some queues hold.
func coresOf(queues ...*tenant) (held []int64) {
	for _, q := range queues {
		held = append(held, q.held.Get(resource.VCore)/1000)
	}
	return held
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
