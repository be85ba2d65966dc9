package reference

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

// The rules for placing a gang: its members are the pending placeholders of an
// application, and they start together or not at all.

// silence is how long a gang waits for the rest of what it declared.
const silence = 5 * time.Second

var (
	gangPlaced        = newMilestone("gang of several placed whole")
	gangOfGroups      = newMilestone("gang of several sizes placed whole")
	gangAfterSilence  = newMilestone("gang placed with less than it declared")
	gangAmongLimits   = newMilestone("gang placed in its pool, under a limit, with reserved room")
	gangPartlyPlaced  = newMilestone("gang partly placed: its members refuse each other")
	gangRestPlaced    = newMilestone("rest of a gang placed")
	gangPlacedByOrder = func() map[config.Order]milestone {
		all := map[config.Order]milestone{}
		for i, order := range []config.Order{config.FIFO, config.Fair, config.DRF, config.Random, config.Shortest} {
			all[order] = newMilestone("gang placed in a queue sorted by " + []string{"fifo", "fair", "drf", "random", "shortest"}[i])
		}
		return all
	}()
)

// gangRefusal says why a leaf could never run a gang, or is empty.
func gangRefusal(whole amounts, leaf *queue) milestone {
	for q := leaf; q != nil; q = q.parent {
		if !q.max.admits(whole, amounts{}) {
			return gangOverMax
		}
	}
	return ""
}

// members returns the asks that start together with a pending one, itself included.
func (a *ask) members() []*ask {
	if a.Placeholder && a.stage == pending {
		return a.app.members
	}
	return []*ask{a}
}

// lead is the member that stands in line for them all.
func (a *ask) lead() *ask { return slices.MinFunc(a.members(), askOrder) }

// whole returns what limits are asked about: for a member, one ask the size of its gang.
func (a *ask) whole() *ask {
	if len(a.members()) == 1 {
		return a
	}
	all := *a.lead()
	all.size = sizeOf(a.members())
	return &all
}

func (a *ask) isRemainder() bool { return a.Placeholder && a.app.placed > 0 && a.app.forming() }

// noteMembers follows the coming of a placeholder, and the going of a pending one.
func (m *model) noteMembers(a *ask) {
	if a.Placeholder {
		p := a.app
		p.lastMember, p.mayBeKnown, p.silent, p.membersChanged = m.now, false, false, true
	}
}

// isKnown reports whether a gang surely waits for no more placeholders.
func (p *app) isKnown() bool {
	return p.silent || !p.awaited && (!p.forming() || p.gangNeed().fitsIn(sizeOf(p.members)))
}

// noteKnown runs after every input. Work that covers a gang's total without being one of
// its placeholders need not end the wait for them.
func (m *model) noteKnown() {
	for _, p := range m.apps {
		covered := !p.forming() || p.gangNeed().fitsIn(sizeOf(p.members))
		p.mayBeKnown, p.awaited = p.mayBeKnown || covered, !covered || p.awaited && !p.membersChanged
		p.membersChanged = false
	}
}

func (m *model) mayBeKnown(p *app) bool { return p.mayBeKnown || m.now.Sub(p.lastMember) >= silence }

// plainPlaces counts where members surely fit, however they are packed: each is taken to
// be as large as any, and as choosy as all. places counts on one node.
func (m *model) plainPlaces(a *ask, places func(n *node, size amounts) int64) (count int64) {
	members := a.members()
	var size amounts
	for _, member := range members {
		size = size.atLeast(member.size)
	}
	for _, n := range m.nodes {
		if find(members, func(b *ask) bool { return !m.passes(b, n) || b.RequiredNode != "" && b.RequiredNode != n.id }) != nil {
			continue
		}
		if here := places(n, size); find(members, func(b *ask) bool { return b.loner }) != nil {
			count += min(1, here)
		} else {
			count += here
		}
	}
	return count
}

// mayFit reports whether the members of each size would have their places, were they alone.
func (m *model) mayFit(a *ask, places func(member *ask, n *node) int64) bool {
	return find(a.members(), func(member *ask) bool {
		lacking := int64(len(filter(a.members(), func(b *ask) bool { return b.size == member.size && b.class == member.class })))
		for _, n := range m.nodes {
			lacking -= places(member, n)
		}
		return lacking > 0
	}) == nil
}

// isUniform reports whether the members are all alike, so that counting places is exact.
func (a *ask) isUniform() bool {
	return find(a.members(), func(b *ask) bool { return b.size != a.size || b.class != a.class || b.loner != a.loner }) == nil
}

// announcement is a gang whose members are being placed.
type announcement struct {
	rest  []*ask
	goals []milestone
}

// checkMember runs before a placeholder is placed. The first stands for its gang.
func (w *world) checkMember(a *ask) (isFirst bool) {
	if !slices.Contains(w.announcing.rest, a) {
		w.closeAnnouncement()
		p, members := a.app, a.members()
		// A gang keeps its claims when a member is withdrawn. The proxy tells of them too late to follow.
		w.expect(w.mayBeKnown(p) || a.hold != noHold || w.proxy != nil && p.hasPreempted, "%s was placed while its gang was still coming", a.Key)
		w.announcing, isFirst = announcement{rest: members}, true
		for goal, reached := range map[milestone]bool{
			gangPlaced: len(members) > 1, gangPlacedByOrder[p.queue.policy.AppOrder]: len(members) > 1, gangRestPlaced: a.isRemainder(),
			gangOfGroups:     find(members, func(b *ask) bool { return b.size != a.size && b.TaskGroup != a.TaskGroup }) != nil,
			gangAfterSilence: p.forming() && !p.gangNeed().fitsIn(sizeOf(members)),
			gangAmongLimits: len(members) > 1 && a.class >= firstPool && len(w.boundsOn(p)) > 0 &&
				find(w.nodes, func(n *node) bool { return w.passes(a, n) && a.size.overlaps(w.reservedFor(p.queue, n)) }) != nil,
		} {
			if reached {
				w.announcing.goals = append(w.announcing.goals, goal)
			}
		}
	}
	w.announcing.rest = without(w.announcing.rest, a)
	return isFirst
}

// closeAnnouncement allows one cause for a gang to be partly placed: a predicate that
// depends on the members placed before.
func (w *world) closeAnnouncement() {
	done := w.announcing
	if w.announcing = (announcement{}); len(done.rest) == 0 {
		for _, goal := range done.goals {
			w.reach(goal)
		}
		return
	}
	w.tally()
	w.reach(gangPartlyPlaced)
	hasCause := func(a *ask) bool {
		return a.loner && find(w.asksOf(a.app), func(b *ask) bool {
			return b.loner && b.Placeholder && b.stage == allocated && (w.proxy != nil || b.boundAt.Equal(w.now))
		}) != nil
	}
	w.expect(find(done.rest, func(a *ask) bool { return !hasCause(a) }) == nil, "a gang was placed without %s", keys(done.rest))
}
