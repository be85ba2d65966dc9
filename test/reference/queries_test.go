package reference

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// What can be read off the model without any rule.

func (m *model) queue(path string) *queue {
	return find(m.queues, func(q *queue) bool { return q.path == path })
}

func (m *model) node(id string) *node { return m.nodeByID[id] }

func (m *model) app(id string) *app { return find(m.apps, func(p *app) bool { return p.id == id }) }

func (m *model) ask(key string) *ask { return m.askByKey[key] }

func (m *model) asksOf(p *app) []*ask { return filter(m.asks, func(a *ask) bool { return a.app == p }) }

func (m *model) pendingAsks() []*ask {
	return filter(m.asks, func(a *ask) bool { return a.stage == pending })
}

func (m *model) reservation(id string) *reservation {
	return find(m.reservations, func(r *reservation) bool { return r.ID == id })
}

func (m *model) bookingOf(a *ask) *booking {
	return find(m.bookings, func(k *booking) bool {
		return k.owner == a || k.owner.app == a.app && k.owner.Placeholder && a.Placeholder && a.stage == pending
	})
}

func (m *model) hasReservedRoom(a *ask) bool {
	return find(m.nodes, func(n *node) bool { return a.whole().size.overlaps(m.reservedFor(a.app.queue, n)) }) != nil
}

// fellowMembers returns the asks that must run together with a, itself included.
func (m *model) fellowMembers(a *ask) []*ask {
	return filter(m.asks, func(b *ask) bool {
		return b == a || a.Placeholder && b.Placeholder && b.app == a.app && b.stage == pending
	})
}

// withholds reports whether a withheld guarantee may add to what is contended, which the
// model does not work out.
func (m *model) withholds() bool {
	return find(m.queues, func(q *queue) bool { return q.policy.Withhold && q.guaranteed.isSet() }) != nil
}

func (m *model) mayBeKnown(p *app) bool {
	return p.mayBeKnown || p.gangNeed().fitsIn(sizeOf(p.members)) || m.now.Sub(p.lastMember) >= silence
}

func (m *model) hasReservation(q *queue) bool {
	return find(m.reservations, func(r *reservation) bool { return r.queue.within(q) }) != nil
}

func (m *model) reservationOf(q *queue, n *node) *reservation {
	return find(m.reservations, func(r *reservation) bool { return r.queue == q && r.node == n })
}

// reservedFor is the idle room on n that work in a leaf may use.
func (m *model) reservedFor(leaf *queue, n *node) (idle amounts) {
	for _, r := range m.reservations {
		if r.node == n && leaf.within(r.queue) {
			idle = idle.plus(r.idle)
		}
	}
	return idle
}

// reservedInAll is what reservedFor would be if no work ran.
func (m *model) reservedInAll(leaf *queue, n *node) (all amounts) {
	for _, r := range m.reservations {
		if r.node != n {
			continue
		}
		if leaf.within(r.queue) {
			all = all.plus(r.amount)
		}
		if r.parent != nil && leaf.within(r.parent.queue) {
			all = all.minus(r.amount)
		}
	}
	return all
}

// mayBeAside reports whether an ask may be waiting for a retry or the end of a backoff.
func (m *model) mayBeAside(a *ask) bool { return isRetried(a) || m.mayBackOff(a.app) }

func (m *model) mayBackOff(p *app) bool {
	return p.queue.policy.BackoffAsks > 0 || m.now.Before(p.backoffUntil)
}

func (m *model) isHalted(p *app) bool {
	return m.suspended[p.id] || p.queue.halted || p.state == msg.Failing
}

func (m *model) placeholdersFor(a *ask) []*ask {
	if a.TaskGroup == "" || a.Placeholder {
		return nil
	}
	return filter(m.asks, func(b *ask) bool {
		return b.app == a.app && b.Placeholder && b.TaskGroup == a.TaskGroup && b.leaving == msg.Stopped
	})
}

func (m *model) awaitsSwap(a *ask) bool { return len(m.placeholdersFor(a)) > 0 }

func (m *model) outlives(a *ask, runtime time.Duration) bool {
	return runtime > 0 && a.stage == allocated && !a.Placeholder && m.now.Sub(a.boundAt) > runtime
}

func (m *model) isOverdue(a *ask) bool {
	return canBeVictim(a) && m.outlives(a, a.declared) && m.config.Preemption && !a.app.queue.policy.PreemptionDisabled
}

// windowsOn returns those that are not over, for a node or, with nil, for any.
func (m *model) windowsOn(n *node) []*window {
	return filter(m.windows, func(k *window) bool { return k.until.After(m.now) && (n == nil || slices.Contains(k.nodes, n.id)) })
}
