package msg

import "time"

// Blocker is the kind of thing that keeps an ask waiting. The values are stable:
// they appear in REST replies and as metric labels.
type Blocker string

// The blockers.
const (
	Paused         Blocker = "paused"
	Suspended      Blocker = "suspended"
	AwaitsSwap     Blocker = "placeholder"
	AwaitsVictims  Blocker = "preempting"
	QueueApps      Blocker = "queue-max-applications"
	UserApps       Blocker = "user-max-applications"
	GroupApps      Blocker = "group-max-applications"
	UserLimit      Blocker = "user-limit"
	GroupLimit     Blocker = "group-limit"
	QueueMax       Blocker = "queue-max"
	RequiredNode   Blocker = "required-node"
	NoNodes        Blocker = "no-nodes"
	TooLarge       Blocker = "larger-than-any-node"
	Predicates     Blocker = "predicates"
	NodeRoom       Blocker = "node-room"
	Withheld       Blocker = "withheld-guarantee"
	GangAdmission  Blocker = "gang-admission"
	Backoff        Blocker = "backoff"
	Booked         Blocker = "booked"
	Originators    Blocker = "originator-share"
	QueueBudget    Blocker = "queue-budget"
	UserBudget     Blocker = "user-budget"
	GroupBudget    Blocker = "group-budget"
	AwaitsTurn     Blocker = "in-line" // nothing blocks it; a run has yet to reach it
	NothingPending Blocker = "none"
)

// Reason answers "why is this pending?".
type Reason struct {
	Blocker Blocker
	// Text is one sentence with the numbers and what would lift the blocker.
	Text string
	// Queue is the path of the queue whose setting blocks, if any.
	Queue string
	// Refusals counts the nodes by predicate message, as of the last full try.
	Refusals map[string]int
	// Booking names what keeps it from room that is free: the ask that owns a booking, or
	// the ID of a reservation or maintenance window.
	Booking string
	// ExpectedStart is when it should have its room and quota; zero if that is not known.
	// Unless it has a booking of its own, the work ahead of it may make that later.
	ExpectedStart time.Time
}
