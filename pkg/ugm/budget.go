package ugm

import (
	"iter"

	"github.com/allot-scheduler/allot/internal/config"
)

// IsOpen reports whether any account still charges the record.
func (u *Usage) IsOpen() bool { return u.holders > 0 }

// HasBudgets reports whether any limit has a budget.
func (m *Manager) HasBudgets() bool { return m.hasBudgets }

// BudgetsOver yields a blank record for each limit with a budget that would cover the work
// of a user and a group in a queue.
func (m *Manager) BudgetsOver(queue, user, group string) iter.Seq[*Usage] {
	return func(yield func(*Usage) bool) {
		if !m.hasBudgets {
			return
		}
		group, charged := m.chargedGroup(queue, []string{group})
		for ; queue != ""; queue = parentPath(queue) {
			if !m.yieldBudget(usageKey{user, queue, false}, yield) || charged && !m.yieldBudget(usageKey{group, queue, true}, yield) {
				return
			}
		}
	}
}

// NamedBudgets yields a blank record for each user or group that is named with a budget,
// and for each pool of groups. They come in no order.
func (m *Manager) NamedBudgets() iter.Seq[*Usage] {
	return func(yield func(*Usage) bool) {
		for queue, limits := range m.limits {
			for user := range limits.users {
				if user != config.Wildcard && !m.yieldBudget(usageKey{user, queue, false}, yield) {
					return
				}
			}
			for group := range limits.groups {
				if !m.yieldBudget(usageKey{group, queue, true}, yield) {
					return
				}
			}
		}
	}
}

func (m *Manager) yieldBudget(key usageKey, yield func(*Usage) bool) (more bool) {
	l, _ := m.limitFor(key)
	return l.budget == nil || yield(&Usage{Name: key.name, Queue: key.queue, IsGroup: key.group, Budget: l.budget})
}
