package loop

import "github.com/allot-scheduler/allot/internal/msg"

// A Shim may keep its own state on the loop, and change it in functions that it pushes as
// Item.Do. The engine then never decides between a change of that state and the input that
// goes with it. The methods here are for those functions only, never for a callback.

// Apply gives the engine an input at once, unless it has to wait for a group lookup.
func (m *Manager) Apply(item Item) {
	if !m.lookups.holdBack(item) {
		m.apply(item)
	}
}

// Why says what keeps an ask of the default partition waiting.
func (m *Manager) Why(app, key string) (msg.Reason, bool) {
	return m.engine.Why(m.clock.now, "", app, key)
}

// QueueOf returns the path of the queue of a live application in the default partition.
func (m *Manager) QueueOf(app string) (string, bool) { return m.engine.QueueOf("", app) }

// RefuseFile is Configure for a queue file that the Shim has found bad itself: the old one
// stays, and health and metrics show why. Any goroutine may call it.
func (m *Manager) RefuseFile(cause error, extra map[string]string) {
	m.pushBarrier(func() {
		m.settings.setExtra(extra)
		_ = m.settings.show(cause)
	})
}
