package msg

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
}
