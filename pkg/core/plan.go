package core

import (
	"context"
	"fmt"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/view"
)

// Problem is an error in a queue file, or a warning about one.
type Problem struct {
	// Line counts from 1. It is 0 if the problem concerns the whole file.
	Line    int
	Warning bool
	// Text names the queue and the cause. It is safe to print.
	Text string
}

// Validate lists the errors and warnings of a queue file, in line order. If they are all
// warnings, a core will start with it.
func Validate(queueFile string) []Problem {
	return converted(config.Check(queueFile), func(p config.Problem) Problem {
		return Problem{Line: p.Line, Warning: p.Warning, Text: p.Describe()}
	})
}

// Plan says what a queue file would do to one partition, compared with leaving it as it is.
type Plan struct {
	// Partition is the change to the partition itself.
	Partition Change
	Queues    []Change
	// OverLimit lists who would hold more than a new or changed limit allows.
	OverLimit []Excess
	// Starts lists the pending asks that would be placed, predicates permitting, and Stops
	// those that a limit would newly hold back. Preemptible lists the running work that would
	// newly be open to preemption.
	Starts, Stops, Preemptible []Effect
}

// Change is what would happen to a partition or a queue.
type Change struct {
	// Name is the partition's name, or the queue's path.
	Name string
	// Action is "added", "changed", "drained" or "removed".
	Action   string
	Settings []Setting
}

// Setting is a value that would differ, written as in a queue file. Empty is unset.
type Setting struct{ Name, Old, New string }

// Excess is a queue, user or group that would be over a limit.
type Excess struct {
	Kind Kind
	Name string
	// Queue has the limit, and Text is a sentence with the numbers.
	Queue, Text string
}

// Kind tells queues, users and groups apart.
type Kind string

// The kinds.
const (
	KindQueue Kind = "queue"
	KindUser  Kind = "user"
	KindGroup Kind = "group"
)

// Effect is what would happen to some of one application's asks or allocations.
type Effect struct {
	Application, Queue, User string
	Count                    int
	Resources                map[string]int64
	// Text gives the cause, in Stops and Preemptible.
	Text string
}

// Plan tries a queue file on a copy of a resource manager's state, and changes nothing. It
// returns a plan for each partition that would change. rm may be empty, as in [Partition].
// A file that would be refused gives ErrInvalid, with the cause.
func (c *Core) Plan(ctx context.Context, rm, queueFile string) ([]Plan, error) {
	m, _, err := c.reader(ctx, Partition{RM: rm})
	if err != nil {
		return nil, err
	}
	file, err := config.Parse(queueFile)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	plans, err := m.Plan(ctx, file)
	if err != nil {
		return nil, err
	}
	return converted(plans, planOf), nil
}

func planOf(p view.PartitionPlan) Plan {
	change := func(name string, action view.Action, settings []view.Setting) Change {
		return Change{Name: name, Action: string(action), Settings: converted(settings, func(s view.Setting) Setting {
			return Setting{Name: s.Name, Old: s.Old, New: s.New}
		})}
	}
	effect := func(e view.Effect) Effect {
		return Effect{Application: e.Application, Queue: e.Queue, User: e.User, Count: e.Count, Resources: e.Resources, Text: e.Text}
	}
	return Plan{
		Partition: change(p.Name, p.Action, p.Settings),
		Queues:    converted(p.Queues, func(q view.QueueChange) Change { return change(q.Path, q.Action, q.Settings) }),
		OverLimit: converted(p.OverLimit, func(e view.Excess) Excess {
			return Excess{Kind: Kind(e.Kind), Name: e.Name, Queue: e.Queue, Text: e.Text}
		}),
		Starts: converted(p.Starts, effect), Stops: converted(p.Stops, effect), Preemptible: converted(p.Preemptible, effect),
	}
}
