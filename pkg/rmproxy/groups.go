package rmproxy

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/msg"
)

type appKey struct{ partition, id string }

func keyOf(partition, id string) appKey { return appKey{cmp.Or(partition, "default"), id} }

// awaitsGroups fills in the groups of a new application. If that takes a lookup,
// which runs off the loop, it keeps that input and the application's later ones
// back, in order, and reports true. Other applications are not delayed.
func (m *manager) awaitsGroups(next item) bool {
	added, isNew := next.input.(*msg.AddApp)
	if !isNew && len(m.resolving) == 0 {
		return false
	}
	var key appKey
	switch in := next.input.(type) {
	case *msg.AddApp:
		key = keyOf(in.Partition, in.ID)
	case *msg.RemoveApp:
		key = keyOf(in.Partition, in.ID)
	case *msg.Ask:
		key = keyOf(in.Partition, in.App)
	case *msg.Release:
		key = keyOf(in.Partition, in.App)
	}
	if waiting, resolving := m.resolving[key]; resolving {
		m.resolving[key] = append(waiting, next)
		return true
	}
	if !isNew || added.User == "" || added.ID == "" {
		return false
	}
	if len(added.Groups) > 0 {
		m.resolver.Remember(added.User, added.Groups)
		return false
	}
	kind := m.resolverOf(key.partition)
	added.Resolved = true
	var cached bool
	if added.Groups, added.GroupsErr, cached = m.resolver.Cached(kind, added.User); !cached {
		m.resolving[key] = nil
		m.workers.Go(func() { m.resolve(kind, key, added) })
	}
	return !cached
}

func (m *manager) resolverOf(partition string) string {
	for _, listed := range m.file.Partitions {
		if listed.Name == partition {
			return listed.Resolver
		}
	}
	return ""
}

func (m *manager) resolve(kind string, key appKey, added *msg.AddApp) {
	added.Groups, added.GroupsErr = m.resolver.Resolve(m.ctx, kind, added.User)
	m.inbox.push(item{do: func() {
		waiting := m.resolving[key]
		delete(m.resolving, key)
		m.scheduler.Apply(m.now, added)
		for _, next := range waiting {
			m.handle(next)
		}
	}})
}
