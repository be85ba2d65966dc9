package queues

import (
	"fmt"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Size is amounts of resources, in the numbering of one tree. [Tree.Size] makes one and
// [Tree.Amounts] reads it. It is never changed, and means nothing to another tree.
type Size = resource.Vector

// Application is what [Tree.Place] goes by: Queue, User, Groups and Tags.
type Application = msg.AddApp

// Load returns the queues of one partition of a queue file, with nothing charged. An empty
// name means "default". The error lists every fault of the file. A tree is not safe for
// concurrent use.
func Load(queueFile, partition string) (*Tree, error) {
	listed, err := config.ParsePartition(queueFile, partition)
	if err != nil {
		return nil, err
	}
	t := NewTree(resource.NewNames(), func(*Queue) {})
	t.Configure(listed)
	return t, nil
}

// Size converts amounts in base units: vcore in thousandths, memory in bytes. It fails for
// a negative amount, and once 4,096 resource names are in use.
func (t *Tree) Size(amounts map[string]int64) (Size, error) {
	for name, amount := range amounts {
		if amount < 0 {
			return nil, fmt.Errorf("the amount of %q is negative: %d", name, amount)
		}
	}
	size, err := t.names.Vector(amounts)
	return size.Positive(), err
}

// Amounts converts a size or a limit back.
func (t *Tree) Amounts(size Size) map[string]int64 { return t.names.Map(size) }

// Headroom returns the least room that any max leaves, from this queue up. A resource that
// it does not name is unlimited; one that is over its max is negative.
func (q *Queue) Headroom() Size {
	var headroom Size
	for ; q != nil; q = q.Parent {
		var own Size
		for _, bound := range q.Max {
			bound.Amount, _ = q.Room(bound.ID)
			own = append(own, bound)
		}
		headroom = headroom.Tighter(own)
	}
	return headroom
}

// Refuser returns the first queue, from this one up, that does not admit size and, if
// asked, one more application. It returns nil if all do.
func (q *Queue) Refuser(size Size, newApp bool) *Queue {
	for q != nil && q.Admits(size) && (!newApp || q.CanRunApp()) {
		q = q.Parent
	}
	return q
}
