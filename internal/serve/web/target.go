package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
)

const defaultPartition = "default"

var errNoPartition = refuse(http.StatusNotFound, "Partition not found")

// target is one partition of one resource manager.
type target struct {
	*inspect.Manager
	partition *config.Partition
}

func (t target) amounts(v resource.Vector) map[string]int64 { return t.Names.Map(v) }

func (t target) hasLeft() bool { return t.Left }

// directory finds the resource managers and partitions that a request is about.
type directory struct{ backend inspect.Backend }

// managers returns the resource managers that the query parameter rm leaves.
func (d directory) managers(c *call) []inspect.Manager {
	rm := c.query.Get("rm")
	return slices.DeleteFunc(d.backend(), func(m inspect.Manager) bool { return rm != "" && m.ID != rm })
}

func targetsOf(managers []inspect.Manager) []target {
	var targets []target
	for i := range managers {
		for _, partition := range managers[i].Config.Partitions {
			targets = append(targets, target{&managers[i], partition})
		}
	}
	return targets
}

// responsive refuses at once what would only wait for a stuck loop.
func responsive(m *inspect.Manager) error {
	if text := m.Stuck(); text != "" {
		return refuse(http.StatusServiceUnavailable, "%s", text)
	}
	return nil
}

// everyTarget returns all the partitions that the request covers.
func (d directory) everyTarget(c *call) ([]target, error) {
	targets := targetsOf(d.managers(c))
	for _, t := range targets {
		if err := responsive(t.Manager); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// target returns the partition that the path or the query names.
func (d directory) target(c *call) (target, error) {
	name := cmp.Or(c.path["partition"], c.query.Get("partition"), defaultPartition)
	targets := slices.DeleteFunc(targetsOf(d.managers(c)), func(t target) bool { return t.partition.Name != name })
	targets = inspect.PreferPresent(targets, target.hasLeft)
	switch {
	case len(targets) == 1:
		return targets[0], responsive(targets[0].Manager)
	case len(targets) > 1:
		return target{}, ambiguous(mapped(targets, func(t *target) string { return t.ID }))
	case c.path["partition"] != "":
		return target{}, errNoPartition
	}
	managers, err := d.someManagers(c)
	if err != nil {
		return target{}, err
	}
	known := mapped(targetsOf(managers), func(t *target) string { return t.partition.Name })
	return target{}, refuse(http.StatusNotFound, "there is no partition %q; the partitions are %q", name, known)
}

// fillInPartition is for a page that has just opened, knows no names, and gets whatever
// there is. It reports false if the query names nothing and there is nothing.
func (d directory) fillInPartition(c *call) bool {
	if c.query.Get("partition") != "" {
		return true
	}
	targets := inspect.PreferPresent(targetsOf(d.managers(c)), target.hasLeft)
	if len(targets) == 0 {
		return c.query.Get("rm") != ""
	}
	first := targets[max(0, slices.IndexFunc(targets, func(t target) bool { return t.partition.Name == defaultPartition }))]
	c.query.Set("rm", first.ID)
	c.query.Set("partition", first.partition.Name)
	return true
}

func (d directory) someManagers(c *call) ([]inspect.Manager, error) {
	managers := d.managers(c)
	switch rm := c.query.Get("rm"); {
	case len(managers) > 0:
		return managers, nil
	case rm != "":
		return nil, refuse(http.StatusNotFound, "no resource manager %q is registered", rm)
	}
	return nil, refuse(http.StatusNotFound, "no resource manager has registered yet")
}

// manager returns the resource manager that the query names, or the only one that has not left.
func (d directory) manager(c *call) (*inspect.Manager, error) {
	managers, err := d.someManagers(c)
	if err != nil {
		return nil, err
	}
	managers = inspect.PreferPresent(managers, func(m inspect.Manager) bool { return m.Left })
	if len(managers) > 1 {
		return nil, ambiguous(mapped(managers, func(m *inspect.Manager) string { return m.ID }))
	}
	return &managers[0], nil
}

func ambiguous(ids []string) error {
	return refuse(http.StatusConflict, "several resource managers match; choose one of %q with rm", ids)
}

// totals returns the partition's totals.
func (t target) totals(c *call) (*inspect.Partition, error) {
	partitions, err := t.Partitions(c.ctx)
	if err != nil {
		return nil, err
	}
	for i := range partitions {
		if partitions[i].Config.Name == t.partition.Name {
			return &partitions[i], nil
		}
	}
	return nil, errNoPartition
}

// mapped converts each item. It never returns nil, which JSON would show as null.
func mapped[From, To any](items []From, convert func(*From) To) []To {
	converted := make([]To, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	return converted
}

// percentages gives, for each resource that both name, how much of whole is used, truncated.
func (t target) percentages(used, whole resource.Vector) map[string]int64 {
	var shares resource.Vector
	for _, e := range whole {
		if amount, ok := used.Lookup(e.ID); ok {
			share := 100 * float64(amount) / float64(max(e.Amount, 1))
			shares = append(shares, resource.Entry{ID: e.ID, Amount: int64(min(share, 1<<31-1))})
		}
	}
	return t.amounts(shares)
}
