package web

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// listing is a request for one page of a partition's objects.
type listing struct {
	target
	offset, limit int
	search        string // in lower case
}

func (d directory) listing(c *call) (listing, error) {
	offset, err := c.number("offset", 0)
	if err != nil {
		return listing{}, err
	}
	limit, err := c.number("limit", view.DefaultLimit)
	if err != nil {
		return listing{}, err
	}
	if limit > view.MaxLimit {
		return listing{}, refuse(http.StatusBadRequest, "limit may be at most %d", view.MaxLimit)
	}
	t, err := d.target(c)
	return listing{t, int(min(offset, math.MaxInt32)), int(limit), strings.ToLower(c.query.Get("search"))}, err
}

// finds reports whether the search text is part of any of the names.
func (l listing) finds(names ...string) bool {
	return l.search == "" || slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(strings.ToLower(name), l.search)
	})
}

// pageOf converts only the items that the listing asks for.
func pageOf[From, To any](l listing, items []From, convert func(*From) To) view.Page[To] {
	rest := items[min(l.offset, len(items)):]
	return view.Page[To]{Total: len(items), Offset: l.offset, Items: mapped(rest[:min(l.limit, len(rest))], convert)}
}

// choice reads a query parameter that is one of the values, in any case. If it is
// absent, it is the first.
func (c *call) choice(name string, values ...string) (string, error) {
	value := strings.ToLower(c.query.Get(name))
	if value == "" {
		return values[0], nil
	}
	if !slices.Contains(values, value) {
		return "", refuse(http.StatusBadRequest, "%s must be one of %s, not %q", name, strings.Join(values, ", "), value)
	}
	return value, nil
}

// flag reads a query parameter that is true or false. If it is absent, it is false.
func (c *call) flag(name string) (bool, error) {
	value, err := c.choice(name, "false", "true")
	return value == "true", err
}

// order is a value of the query parameter sort.
type order[T any] struct {
	name    string
	compare func(a, b T) int
}

// largestFirst orders by a figure.
func largestFirst[T any, Figure cmp.Ordered](name string, figure func(T) Figure) order[T] {
	return order[T]{name, func(a, b T) int { return cmp.Compare(figure(b), figure(a)) }}
}

// chooseOrder returns the order that the query names. The first is the default, and breaks ties.
func chooseOrder[T any](c *call, orders ...order[T]) (func(a, b T) int, error) {
	names := mapped(orders, func(o *order[T]) string { return o.name })
	name, err := c.choice("sort", names...)
	if err != nil {
		return nil, err
	}
	chosen := orders[slices.Index(names, name)]
	return func(a, b T) int {
		if outcome := chosen.compare(a, b); outcome != 0 {
			return outcome
		}
		return orders[0].compare(a, b)
	}, nil
}

// dominantShare returns the largest fraction of any resource of whole that part is.
func dominantShare(part, whole resource.Vector) (share float64) {
	for _, e := range part {
		if total := whole.Get(e.ID); total > 0 {
			share = max(share, float64(e.Amount)/float64(total))
		}
	}
	return share
}
