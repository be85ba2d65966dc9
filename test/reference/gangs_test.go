package reference

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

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
		for _, order := range []config.Order{config.FIFO, config.Fair, config.DRF, config.Random, config.Shortest, config.Usage} {
			all[order] = newMilestone("gang placed in a queue sorted by " + string(order))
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

func (a *ask) isRemainder() bool {
	return a.Placeholder && (a.app.placed > 0 && !a.app.settled || a.app.started > 0 && a.app.forming())
}

// isKnown reports whether a gang surely waits for no more placeholders.
func (p *app) isKnown() bool {
	return p.silent || !p.awaited && (!p.forming() || p.gangNeed().fitsIn(sizeOf(p.members)))
}

// isUniform reports whether the members are all alike, so that counting places is exact.
func (a *ask) isUniform() bool {
	return find(a.members(), func(b *ask) bool {
		return b.size != a.size || b.class != a.class || b.loner != a.loner || b.Class != a.Class
	}) == nil
}

// announcement is a gang whose members are being placed.
type announcement struct {
	rest  []*ask
	goals []milestone
	// rack, if set, is where all of them must go.
	rack string
}

// gangChecks require that the members of a gang, which are the pending placeholders of
// an application, start together or not at all.
type gangChecks struct {
	m     *model
	log   *journal
	quota *quotaRules
	room  *roomRules

	announcing announcement
}

// checkMember runs before a placeholder is placed. The first stands for its gang.
func (c *gangChecks) checkMember(a *ask) (isFirst bool) {
	if !slices.Contains(c.announcing.rest, a) {
		c.closeAnnouncement()
		p, members := a.app, a.members()
		expect(c.m.mayBeKnown(p) || a.hold != noHold, "%s was placed while its gang was still coming", a.Key)
		c.announcing, isFirst = announcement{rest: members}, true
		for goal, reached := range map[milestone]bool{
			gangPlaced: len(members) > 1, gangPlacedByOrder[p.queue.policy.AppOrder]: len(members) > 1, gangRestPlaced: a.isRemainder(),
			gangOfGroups:     find(members, func(b *ask) bool { return b.size != a.size && b.TaskGroup != a.TaskGroup }) != nil,
			gangOnePerNode:   len(members) > 1 && a.isUniform() && a.loner && a.Class != nil,
			gangAfterSilence: p.forming() && !p.gangNeed().fitsIn(sizeOf(members)),
			gangAmongLimits: len(members) > 1 && a.class >= firstPool && len(c.quota.boundsOn(p)) > 0 &&
				find(c.m.nodes, func(n *node) bool { return c.room.passes(a, n) && a.size.overlaps(c.m.reservedFor(p.queue, n)) }) != nil,
		} {
			if reached {
				c.announcing.goals = append(c.announcing.goals, goal)
			}
		}
	}
	c.announcing.rest = without(c.announcing.rest, a)
	return isFirst
}

// closeAnnouncement allows one cause for a gang to be partly placed: a predicate that
// depends on the members placed before, which the shim could not rehearse.
func (c *gangChecks) closeAnnouncement() {
	done := c.announcing
	if c.announcing = (announcement{}); len(done.rest) == 0 {
		for _, goal := range done.goals {
			c.log.reach(goal)
		}
		return
	}
	c.m.tally()
	c.log.reach(gangPartlyPlaced)
	hasCause := func(a *ask) bool {
		return a.loner && !c.m.rehearses && find(c.m.asksOf(a.app), func(b *ask) bool {
			return b.loner && b.Placeholder && b.stage == allocated && (c.m.isProxied || b.boundAt.Equal(c.m.now))
		}) != nil
	}
	expect(find(done.rest, func(a *ask) bool { return !hasCause(a) }) == nil, "a gang was placed without %s", keys(done.rest))
}
