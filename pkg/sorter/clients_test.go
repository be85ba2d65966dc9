package sorter

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
)

type amounts = map[string]int64

// grantAll gives one task at a time to the first client whose task fits, until none does.
func grantAll(t *testing.T, c *Clients, free amounts, tasks map[string]amounts) (grants string) {
	for granted := true; granted; {
		granted = false
		for name := range c.All() {
			granted = true
			for of, amount := range tasks[name] {
				granted = granted && amount <= free[of]
			}
			if !granted {
				continue
			}
			for of, amount := range tasks[name] {
				free[of] -= amount
			}
			if grants += name; c.Charge(name, tasks[name]) != nil {
				t.Fatal("the charge failed")
			}
			break
		}
	}
	return grants
}

func TestDRFGrantsAsMesosDoes(t *testing.T) {
	cpu, both := amounts{"cpu": 1}, amounts{"cpu": 1, "gpu": 1}
	for name, test := range map[string]struct {
		total   amounts
		weights []float64
		tasks   map[string]amounts
		want    string
	}{
		"weights":   {amounts{"cpu": 12}, []float64{1, 2, 3}, map[string]amounts{"a": cpu, "b": cpu, "c": cpu}, "abccbcabccbc"},
		"ties":      {amounts{"cpu": 12, "gpu": 2}, []float64{1, 1}, map[string]amounts{"a": both, "b": cpu}, "abbbbbbabbbb"},
		"exclusion": {amounts{"cpu": 12}, []float64{1, 1}, map[string]amounts{"a": both, "b": cpu}, "ababbbbbbbbb"},
	} {
		c := NewDRF(test.total)
		for i, weight := range test.weights {
			if err := c.Put(string(rune('a'+i)), weight); err != nil {
				t.Fatal(err)
			}
		}
		if got := grantAll(t, c, amounts{"cpu": 12, "gpu": 2}, test.tasks); got != test.want {
			t.Errorf("%s: the grants are %s, want %s", name, got, test.want)
		}
	}
}

func TestClientsFollowEveryChange(t *testing.T) {
	c := NewDRF(amounts{"cpu": 10, "gpu": 10})
	want := func(order string, errs ...error) {
		t.Helper()
		if got := strings.Join(slices.Collect(c.All()), " "); got != order || errors.Join(errs...) != nil {
			t.Errorf("the order is %q, want %q; errors: %v", got, order, errs)
		}
	}
	want("a-long-name a-long-name-too b", c.Put("b", 1), c.Put("a-long-name-too", 1), c.Put("a-long-name", 1))
	c.Remove("a-long-name-too")
	c.Remove("unknown")
	want("b a-long-name", c.Charge("a-long-name", amounts{"gpu": 4}), c.Charge("b", amounts{"cpu": 3}))
	c.SetTotal(amounts{"cpu": 10, "gpu": 20})
	want("a-long-name b")
	want("b a-long-name", c.Put("b", 2))
	want("a-long-name b", c.Release("a-long-name", amounts{"gpu": 3}))

	for _, err := range []error{
		c.Put("c", 0), c.Put("c", math.NaN()), c.Put("c", math.Inf(1)), c.Charge("c", nil),
		c.Charge("a-long-name", amounts{"cpu": 9, "gpu": -1}), c.Release("b", amounts{"cpu": 3, "gpu": 1}),
	} {
		if err == nil {
			t.Error("bad input was taken")
		}
	}
	want("a-long-name b")
}

func TestARandomOrderHasEveryClientOnce(t *testing.T) {
	c := NewRandom(7)
	if err := errors.Join(c.Put("a", 1), c.Put("b", 1), c.Put("c", 5), c.Charge("a", amounts{"cpu": 1})); err != nil {
		t.Fatal(err)
	}
	orders := map[string]bool{}
	for range 500 {
		order := slices.Collect(c.All())
		if orders[strings.Join(order, "")] = true; !slices.Equal(slices.Sorted(slices.Values(order)), []string{"a", "b", "c"}) {
			t.Fatalf("drew %q", order)
		}
	}
	if len(orders) != 6 {
		t.Errorf("drew only %v", orders)
	}
}
