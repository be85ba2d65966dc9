package msg

// DisruptionBudget limits how many of the allocations that it covers should be evicted. The
// driver owns it, and the scheduler tells budgets apart by their address.
type DisruptionBudget struct {
	Name string
	// Allowed is how many more may go now. The driver counts it down in Evicting.
	Allowed int
}

// Eviction says for whom an allocation is preempted.
type Eviction struct {
	// Preemptor is the ask that the room is for: of a gang, a member on the victim's node if
	// there is one. It is nil where a queue's max or runtime.max is enforced.
	Preemptor *Ask
	// Node is held for the Preemptor. It need not be the victim's, and is empty if the
	// Preemptor has only a booking.
	Node string
	// Broken names the victim's budgets that allow no more disruption.
	Broken []string
}

// Disruptor is a Shim that keeps disruption budgets, and hears more about each eviction. It
// stands apart because Shim is released, and so cannot gain a method.
type Disruptor interface {
	// BudgetsOf returns the budgets that cover an allocation. It is called for every
	// candidate of a search, so it should look up a list and not build one.
	BudgetsOf(allocation *Ask) []*DisruptionBudget
	// Evicting comes just before each Released for the reason Preempted.
	Evicting(victim *Ask, eviction Eviction)
}

// Stopping reports an allocation that is on its way out although the scheduler has not asked for
// that. Its room counts as being freed, so nobody is evicted in its place. A Release must follow.
type Stopping struct{ Partition, App, Key string }

func (*Stopping) input() {}
