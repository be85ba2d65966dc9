package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/msg"
)

// groupSource is a *groups.Resolver.
type groupSource interface {
	Remember(user string, groups []string)
	Cached(kind, user string) (groups []string, err error, ok bool)
	Resolve(ctx context.Context, kind, user string) ([]string, error)
}

// lookups fills in the groups of new applications. Asking a directory takes time, so
// that runs off the loop. Meanwhile the application's inputs are held back, in order,
// and those of other applications go ahead. Only the loop may use it.
type lookups struct {
	manager *Manager
	source  groupSource
	// held has, for each application under lookup, its AddApp and then its later inputs.
	held     map[appKey][]numbered
	barriers []numbered // oldest first
	arrivals uint64
	// running counts the held inputs that report running work. While there is one the
	// engine is paused, since it would take that work's room and quota to be free.
	running int
}

type appKey struct{ partition, id string }

// numbered is an item that waits, with its place in the order of arrival.
type numbered struct {
	Item
	arrival uint64
}

func partitionOf(name string) string { return cmp.Or(name, "default") }

// appOf returns the zero key for an input that concerns no application.
func appOf(input msg.Input) appKey {
	switch in := input.(type) {
	case *msg.AddApp:
		return appKey{partitionOf(in.Partition), in.ID}
	case *msg.RemoveApp:
		return appKey{partitionOf(in.Partition), in.ID}
	case *msg.Ask:
		return appKey{partitionOf(in.Partition), in.App}
	case *msg.Release:
		return appKey{partitionOf(in.Partition), in.App}
	case *msg.SetQuota:
		return appKey{partitionOf(in.Partition), in.App}
	}
	return appKey{}
}

// holdBack reports whether it has kept an input, which it then applies later.
func (l *lookups) holdBack(item Item) bool {
	if _, isNew := item.Input.(*msg.AddApp); !isNew && len(l.held) == 0 {
		return false
	}
	if removed, ok := item.Input.(*msg.RemoveNode); ok && l.running > 0 {
		l.rejectRunningOn(removed)
	}
	l.arrivals++
	return l.hold(numbered{item, l.arrivals})
}

// runningWork returns the input if it is an ask that is on a node already, and else nil.
func runningWork(input msg.Input) *msg.Ask {
	if ask, ok := input.(*msg.Ask); ok && ask.Node != "" {
		return ask
	}
	return nil
}

// rejectRunningOn keeps held work from landing on a later node of the same name.
func (l *lookups) rejectRunningOn(node *msg.RemoveNode) {
	for key, held := range l.held {
		l.held[key] = slices.DeleteFunc(held, func(next numbered) bool {
			ask := runningWork(next.Input)
			if ask == nil || ask.Node != node.ID || key.partition != partitionOf(node.Partition) {
				return false
			}
			l.running--
			l.manager.shim.AskRejected(ask.App, ask.Key, fmt.Sprintf("node %q was removed", node.ID))
			return true
		})
	}
}

func (l *lookups) hold(next numbered) bool {
	key := appOf(next.Input)
	if l.held[key] == nil && !l.startLookup(key, next.Input) {
		return false
	}
	l.held[key] = append(l.held[key], next)
	if runningWork(next.Input) != nil {
		l.running++
		l.manager.followPause() // at once, since confirming a swap may choose a node too
	}
	return true
}

// startLookup reports false if the input needs no groups, or they were at hand.
func (l *lookups) startLookup(key appKey, input msg.Input) bool {
	added, isNew := input.(*msg.AddApp)
	if !isNew || added.User == "" || added.ID == "" {
		return false
	}
	if len(added.Groups) > 0 {
		l.source.Remember(added.User, added.Groups)
		return false
	}
	m := l.manager
	kind := m.settings.resolverOf(key.partition)
	added.Resolved = true
	var cached bool
	if added.Groups, added.GroupsErr, cached = l.source.Cached(kind, added.User); cached {
		return false
	}
	m.workers.Go(func() {
		groups, err := l.source.Resolve(m.ctx, kind, added.User)
		m.Push(Item{Do: func() {
			added.Groups, added.GroupsErr = groups, err
			l.finish(key)
		}})
	})
	return true
}

// finish applies what was held back, and runs the barriers that waited for it.
func (l *lookups) finish(key appKey) {
	held := l.held[key]
	delete(l.held, key)
	l.manager.apply(held[0].Item)
	for _, next := range held[1:] {
		if runningWork(next.Input) != nil {
			l.running--
		}
		// The same ID may have been added again, which starts another lookup.
		if !l.hold(next) {
			l.manager.apply(next.Item)
		}
	}
	l.runBarriers()
}

// afterHeld calls do as soon as all that is held back now has been applied.
func (l *lookups) afterHeld(do func()) {
	l.arrivals++
	l.barriers = append(l.barriers, numbered{Item{Do: do}, l.arrivals})
	l.runBarriers()
}

func (l *lookups) runBarriers() {
	for len(l.barriers) > 0 && !l.holdsOlderThan(l.barriers[0].arrival) {
		do := l.barriers[0].Do
		l.barriers[0], l.barriers = numbered{}, l.barriers[1:]
		do()
	}
}

func (l *lookups) holdsOlderThan(arrival uint64) bool {
	for _, held := range l.held {
		if held[0].arrival < arrival {
			return true
		}
	}
	return false
}
