// Package ugm tracks what users and groups use in each queue, against their
// limits. Allot's engine runs it, and [Load] gives any other program the same rules.
package ugm

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Manager holds the limits and usage of one partition. Its limits are fixed: a
// reload makes a new Manager and charges the running work to it, so the result
// equals a fresh start.
type Manager struct {
	limits     map[string]*queueLimits // by queue path
	usages     map[usageKey]*Usage
	hasBudgets bool
}

type limit struct {
	resources resource.Vector
	apps      uint64
	budget    *config.Budget
}

type queueLimits struct {
	users, groups map[string]limit
	// groupRank is each named group's position in the queue file.
	groupRank map[string]int
}

type usageKey struct {
	name, queue string
	group       bool
}

// NewManager reads the limits of the queues below and including root.
func NewManager(root *config.Queue, names *resource.Names) (*Manager, error) {
	m := &Manager{limits: map[string]*queueLimits{}, usages: map[usageKey]*Usage{}}
	return m, m.read(root, root.Name, names)
}

func (m *Manager) read(q *config.Queue, path string, names *resource.Names) error {
	if len(q.Limits) > 0 {
		limits := &queueLimits{users: map[string]limit{}, groups: map[string]limit{}, groupRank: map[string]int{}}
		for _, entry := range q.Limits {
			resources, err := names.Vector(entry.MaxResources)
			if err != nil {
				return err
			}
			m.hasBudgets = m.hasBudgets || entry.Budget != nil
			for _, user := range entry.Users {
				limits.users[user] = limit{resources, entry.MaxApps, entry.Budget}
			}
			for _, group := range entry.Groups {
				limits.groups[group] = limit{resources, entry.MaxApps, entry.Budget}
				limits.groupRank[group] = len(limits.groupRank)
			}
		}
		m.limits[path] = limits
	}
	for _, child := range q.Children {
		if err := m.read(child, path+"."+child.Name, names); err != nil {
			return err
		}
	}
	return nil
}

// Open returns the account of one application in a queue. Close it when the
// application ends.
func (m *Manager) Open(queue, user string, groups []string) Account {
	account := Account{User: m.acquire(usageKey{name: user, queue: queue})}
	if group, charged := m.chargedGroup(queue, groups); charged {
		account.Group = m.acquire(usageKey{name: group, queue: queue, group: true})
	}
	return account
}

// Close forgets the usage records that only this account kept alive.
func (m *Manager) Close(account Account) {
	for _, u := range [...]*Usage{account.User, account.Group} {
		for ; u != nil; u = u.parent {
			if u.holders--; u.holders > 0 {
				break
			}
			delete(m.usages, usageKey{u.Name, u.Queue, u.IsGroup})
		}
	}
}

// All yields every usage record, in no order.
func (m *Manager) All() iter.Seq[*Usage] { return maps.Values(m.usages) }

// chargedGroup walks up from the queue. At each level it takes the first group of
// the file that the user is in, and else the wildcard, which is one shared pool.
func (m *Manager) chargedGroup(queue string, groups []string) (string, bool) {
	for ; queue != ""; queue = parentPath(queue) {
		limits := m.limits[queue]
		if limits == nil {
			continue
		}
		first, firstRank := "", -1
		for _, group := range groups {
			if rank, named := limits.groupRank[group]; named && (firstRank < 0 || rank < firstRank) {
				first, firstRank = group, rank
			}
		}
		if firstRank >= 0 {
			return first, true
		}
		if _, pooled := limits.groups[config.Wildcard]; pooled {
			return config.Wildcard, true
		}
	}
	return "", false
}

func (m *Manager) acquire(key usageKey) *Usage {
	u := m.usages[key]
	if u == nil {
		u = &Usage{Name: key.name, Queue: key.queue, IsGroup: key.group}
		if above := parentPath(key.queue); above != "" {
			u.parent = m.acquire(usageKey{key.name, above, key.group})
			u.limited = u.parent.limited
		}
		if l, limited := m.limitFor(key); limited {
			u.Max, u.MaxApps, u.Budget = l.resources, l.apps, l.budget
			u.limited = slices.Concat([]*Usage{u}, u.limited)
		}
		m.usages[key] = u
	}
	u.holders++
	return u
}

func (m *Manager) limitFor(key usageKey) (limit, bool) {
	limits := m.limits[key.queue]
	if limits == nil {
		return limit{}, false
	}
	if key.group {
		l, named := limits.groups[key.name]
		return l, named
	}
	l, named := limits.users[key.name]
	if !named {
		l, named = limits.users[config.Wildcard]
	}
	return l, named
}

func parentPath(path string) string { return path[:max(0, strings.LastIndexByte(path, '.'))] }
