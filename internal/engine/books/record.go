package books

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

const usualTransitions, maxTransitions = 4, 32

// Record is the part of an application that is kept, for a while, after it ends.
type Record struct {
	ID, QueuePath, User string
	Groups              []string
	State               msg.AppState
	// Submitted is the earliest of its arrival and the creation of any of its asks.
	Submitted, Started, Ended Instant
	// Log holds its last changes of state.
	Log        []Transition
	Rejection  string
	Peak       resource.Vector
	History    []UsageHistory
	TaskGroups []*TaskGroupRecord
}

// Transition is an application's entry into a state.
type Transition struct {
	At    Instant
	State msg.AppState
}

// UsageHistory is what ended allocations used on one kind of node, in resource-seconds.
type UsageHistory struct {
	InstanceType                 string
	Real, Preempted, Placeholder resource.Vector
}

// TaskGroupRecord is what is reported of a task group's placeholders.
type TaskGroupRecord struct {
	Name                      string
	Size                      resource.Vector
	Count, Replaced, TimedOut int
}

// Enter sets and logs a state. A live application goes through Apps.SetState.
func (r *Record) Enter(state msg.AppState, now Instant) {
	if r.Log == nil {
		r.Log = make([]Transition, 0, usualTransitions)
	} else if len(r.Log) == maxTransitions {
		r.Log = slices.Delete(r.Log, 0, 1)
	}
	r.State, r.Log = state, append(r.Log, Transition{now, state})
}

func (r *Record) addHistory(a *Ask, instanceType string, ran time.Duration) {
	if ran = ran.Round(time.Millisecond); ran < time.Second {
		return
	}
	i := slices.IndexFunc(r.History, func(h UsageHistory) bool { return h.InstanceType == instanceType })
	if i < 0 {
		i, r.History = len(r.History), append(r.History, UsageHistory{InstanceType: instanceType})
	}
	total := &r.History[i].Real
	if a.Spec.Placeholder {
		total = &r.History[i].Placeholder
	} else if a.Dismissed && a.Dismissal == msg.Preempted {
		total = &r.History[i].Preempted
	}
	*total = total.Plus(a.Size.Times(int64(ran / time.Second)))
}
