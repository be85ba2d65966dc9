package msg

import "github.com/allot-scheduler/allot/internal/resource"

// Shim receives the scheduler's effects, in order, and answers its questions.
// It must not call back into the scheduler.
type Shim interface {
	NodeAccepted(id string)
	NodeRejected(id, reason string)

	AppAccepted(id string)
	AppRejected(id, reason string)
	AppUpdated(id string, state AppState, message string)

	// Allocated binds ask to node. size differs from ask.Size after a resize.
	Allocated(ask *Ask, size resource.Vector, node string)
	// Released reports an allocation that has ended (Stopped) or has to end.
	Released(ask *Ask, why Termination, message string)
	AskRejected(app, key, reason string)

	// Predicate returns nil if the ask may run on the node. With allocate false
	// it disregards how full the node is.
	Predicate(key, node string, allocate bool) error
	// PreemptionPredicate returns the least index, from start on, such that the
	// ask may run on the node once victims[:index+1] are gone.
	PreemptionPredicate(key, node string, victims []string, start int) (index int, ok bool)

	// NeedsNodes names, once, an ask that more nodes would help.
	NeedsNodes(app, key string)
}

// NeedWithdrawer is a Shim that can take back NeedsNodes. It stands apart because
// Shim is released, and so cannot gain a method.
type NeedWithdrawer interface {
	// NeedsNoNodes names a pending ask that more nodes would no longer help, and says
	// why. NeedsNodes may name it again later.
	NeedsNoNodes(app, key, reason string)
}

// Narrator is a Shim that hears at once, and without loss, what is otherwise only in events.
type Narrator interface {
	// Waits gives the reason of a pending ask, about a second after it has come or its
	// blocker has changed.
	Waits(ask *Ask, blocker Blocker, text string)
	// Notice gives any other sentence about an ask, but for its eviction.
	Notice(ask *Ask, text string)
}

// AppState is a stage in an application's life.
type AppState uint8

// The states, as the scheduler interface names them.
const (
	New AppState = iota
	Accepted
	Running
	Completing
	Completed
	Failing
	Failed
	Resuming
	Rejected
	Expired
	AppStates // the number of states
)

var appStateNames = [AppStates]string{
	"New", "Accepted", "Running", "Completing", "Completed", "Failing", "Failed", "Resuming", "Rejected", "Expired",
}

func (s AppState) String() string { return appStateNames[s] }
