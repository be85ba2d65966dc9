package reference

import (
	"slices"
	"time"
)

// roomRules say which nodes could take work, whatever is booked.
type roomRules struct {
	m *model
}

// plainPlaces counts where members surely fit, however they are packed: each is taken to
// be as large as any, and as choosy as all. places counts on one node.
func (rs *roomRules) plainPlaces(a *ask, places func(n *node, size amounts) int64) (most int64) {
	members := a.members()
	var size amounts
	for _, member := range members {
		size = size.atLeast(member.size)
	}
	for _, site := range rs.m.sitesFor(a) {
		var count int64
		for _, n := range site {
			if find(members, func(b *ask) bool { return !rs.passes(b, n) || b.RequiredNode != "" && b.RequiredNode != n.id }) != nil {
				continue
			}
			if here := places(n, size); find(members, func(b *ask) bool { return b.loner }) != nil {
				count += min(1, here)
			} else {
				count += here
			}
		}
		most = max(most, count)
	}
	return most
}

// mayFit reports whether the members of each size would have their places, were they alone.
func (rs *roomRules) mayFit(a *ask, places func(member *ask, n *node) int64) bool {
	return slices.ContainsFunc(rs.m.sitesFor(a), func(site []*node) bool {
		return find(a.members(), func(member *ask) bool {
			lacking := int64(len(filter(a.members(), func(b *ask) bool { return b.size == member.size && b.class == member.class && b.Class == member.Class })))
			for _, n := range site {
				if lacking <= 0 {
					break
				} else if member.Class != nil && member.Class.OnePerNode {
					lacking -= min(1, places(member, n))
				} else {
					lacking -= places(member, n)
				}
			}
			return lacking > 0
		}) == nil
	})
}

// hasRoom counts the reserved room that the ask may use, and the room it holds.
func (rs *roomRules) hasRoom(a *ask, n *node) bool {
	if a.RequiredNode != "" && a.RequiredNode != n.id || a.RequiredNode == "" && n.drained {
		return false
	}
	room := n.room()
	if a.held == n {
		room = room.plus(a.size)
	}
	return a.size.fitsIn(n.free()) && a.size.beyond(rs.m.reservedFor(a.app.queue, n)).fitsIn(room)
}

func hasSharedRoom(a *ask, n *node) bool {
	return !n.drained && a.size.fitsIn(n.room())
}

// passes reports whether topology and predicates allow a node, with the given work gone.
func (rs *roomRules) passes(a *ask, n *node, gone ...*ask) bool {
	return a.mayUseRackOf(n) && rs.accepts(a, n, gone...)
}

// accepts is the predicate.
func (rs *roomRules) accepts(a *ask, n *node, gone ...*ask) bool {
	return n.taints&a.class == 0 && (!a.loner || find(rs.m.asks, func(b *ask) bool {
		return b.loner && b != a && (b.node == n && b.stage == allocated || b.assumed == n) && !slices.Contains(gone, b)
	}) == nil)
}

// placesFor counts the asks of a size that a node has room for, whatever is booked.
func (rs *roomRules) placesFor(a *ask, n *node) int64 {
	if !rs.hasRoom(a, n) {
		return 0
	}
	return max(1, a.size.copiesIn(n.room().atLeast(amounts{}).plus(rs.m.reservedFor(a.app.queue, n)).atMost(n.free())))
}

func (rs *roomRules) hasPlacesOnceEmpty(a *ask) bool {
	return rs.plainPlaces(a, func(n *node, size amounts) int64 {
		if n.drained || find(a.members(), func(b *ask) bool { return b.mayBeBarred(n) }) != nil {
			return 0
		}
		return size.copiesIn(n.attainable().minus(n.held).minus(n.drawn))
	}) >= int64(len(a.members()))
}

// closes reports whether a window is sure to keep an ask off its nodes, and whether it may.
func (rs *roomRules) closes(k *window, a *ask) (must, may bool) {
	if a.RequiredNode != "" {
		return false, false
	}
	runtime, guessed := a.runtime()
	if guessed {
		runtime = max(runtime, a.app.queue.estimate(), time.Second)
	}
	must = rs.m.now.Add(runtime).After(k.from)
	return must, must || rs.m.misdeclared || guessed && a.app.queue.estimate() == 0
}

func (rs *roomRules) isClosed(n *node, a *ask) (must, may bool) {
	for _, k := range rs.m.windowsOn(n) {
		mustHere, mayHere := rs.closes(k, a)
		must, may = must || mustHere, may || mayHere
	}
	return must, may
}
