package sorter

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Clients orders named clients as the engine orders sibling queues. Amounts are by resource
// name, in any units. A change to one client costs O(log n). It is not safe for concurrent use.
type Clients struct {
	order  Order[*client]
	byName map[string]*client
	total  map[string]int64
	random bool
}

type client struct {
	entry  Entry[*client]
	name   string
	weight float64
	held   map[string]int64
	grants int64
}

// NewDRF orders clients by dominant resource fairness: the least dominant share over weight
// comes first. Shares are parts of total, and a resource that it leaves out does not count.
func NewDRF(total map[string]int64) *Clients {
	return &Clients{byName: map[string]*client{}, total: maps.Clone(total)}
}

// NewRandom orders clients by a weighted draw without replacement, made afresh for each
// call of All. What they hold does not count. The same seed gives the same draws.
func NewRandom(seed uint64) *Clients {
	c := &Clients{byName: map[string]*client{}, random: true}
	c.order.Randomize(rand.New(rand.NewPCG(seed, 0)))
	return c
}

// Put adds a client, or changes its weight, which must be positive and finite.
func (c *Clients) Put(name string, weight float64) error {
	if !(weight > 0) || math.IsInf(weight, 0) {
		return fmt.Errorf("the weight of %q must be positive and finite, not %v", name, weight)
	}
	one := c.byName[name]
	if one == nil {
		one = &client{name: name, held: map[string]int64{}}
		one.entry.Client, c.byName[name] = one, one
	}
	one.weight = weight
	c.rank(one)
	return nil
}

// Remove forgets a client, if it is known, and all that it holds.
func (c *Clients) Remove(name string) {
	if one := c.byName[name]; one != nil {
		one.entry.Remove()
		delete(c.byName, name)
	}
}

// SetTotal replaces the total, and ranks every client again.
func (c *Clients) SetTotal(total map[string]int64) {
	c.total = maps.Clone(total)
	for _, one := range c.byName {
		c.rank(one)
	}
}

// Charge grants amounts to a client. It checks no total. After an error nothing has changed.
func (c *Clients) Charge(name string, amounts map[string]int64) error {
	one, err := c.find(name, amounts)
	if err != nil {
		return err
	}
	for of, amount := range amounts {
		one.held[of] = resource.Add(one.held[of], amount)
	}
	one.grants++
	c.rank(one)
	return nil
}

// Release takes back amounts that a client holds. After an error nothing has changed.
func (c *Clients) Release(name string, amounts map[string]int64) error {
	one, err := c.find(name, amounts)
	if err != nil {
		return err
	}
	for of, amount := range amounts {
		if amount > one.held[of] {
			return fmt.Errorf("%q holds %d of %q, and cannot release %d", name, one.held[of], of, amount)
		}
	}
	for of, amount := range amounts {
		one.held[of] -= amount
	}
	c.rank(one)
	return nil
}

// All yields the clients in order, and works out no more of it than is taken. After a
// change to the clients the loop must break.
func (c *Clients) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		c.order.Each(everyone{}, func(e *Entry[*client]) bool { return yield(e.Client.name) })
	}
}

// everyone is a filter because a search without one never draws.
type everyone struct{}

func (everyone) Admits(demand.Front) bool { return true }

func (c *Clients) find(name string, amounts map[string]int64) (*client, error) {
	for of, amount := range amounts {
		if amount < 0 {
			return nil, fmt.Errorf("the amount of %q is negative: %d", of, amount)
		}
	}
	if one := c.byName[name]; one != nil {
		return one, nil
	}
	return nil, fmt.Errorf("there is no client %q", name)
}

func (c *Clients) rank(one *client) {
	key := Key{0}.BreakTies(0, one.name) // a draw is among the keys with the same first word
	if !c.random {
		var dominant Dominant[string]
		for of, amount := range one.held {
			dominant.Consider(of, amount, c.total[of])
		}
		key = Key{Share(dominant.Share / one.weight)}.BreakTies(one.grants, one.name)
	}
	c.order.Put(&one.entry, key, nil, one.weight)
}
