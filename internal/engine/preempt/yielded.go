package preempt

import (
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// comeback is how long after an eviction a new ask is taken for the victim's successor.
const comeback = 10 * time.Minute

// yielded remembers the leaves that have lost work to a reclaim.
//
// Levels alone would let room go round in a tree of queues, because a move inside a parent
// changes the parent's level too. So a leaf that has yielded reclaims only from within its own
// side, until something happens that is no echo of the loss: it comes to hold less than it was
// left with, the queue file changes, or after the comeback it gets an ask or (with no eviction
// meanwhile) any work ends or a node changes.
//
// That ends every ring. A leaf that won for ever would have to lose for ever, to one that
// meets it higher in the tree. So would that one, and the tree has a top.
type yielded map[*books.Queue]*yield

type yield struct {
	at     books.Instant
	config *config.Partition
	// left is what the leaf was left with, and depth that of its deepest side that lost.
	left  resource.Vector
	depth int
}

// note records a loss.
func (y yielded) note(b *books.Books, leaf, side *books.Queue, left resource.Vector) {
	latest := &yield{at: b.Env.Now, config: b.Config, left: left, depth: side.Depth}
	if earlier := y[leaf]; earlier != nil && earlier.config == b.Config {
		latest.left, latest.depth = left.Min(earlier.left), max(side.Depth, earlier.depth)
	}
	y[leaf] = latest
}

// depthOf returns the depth that a side of the leaf must exceed to reclaim.
func (y yielded) depthOf(b *books.Books, leaf *books.Queue) int {
	last := y[leaf]
	if last == nil {
		return 0
	}
	if last.config != b.Config || !last.left.FitsIn(holdings(leaf)) {
		delete(y, leaf)
		return 0
	}
	return last.depth
}

// noteAsk reports whether an ask frees its leaf to reclaim again.
func (y yielded) noteAsk(asker books.Asker) bool {
	last := y[asker.Queue]
	if last == nil || asker.From.Since(last.at)-asker.Queue.Policy.PreemptionDelay < comeback {
		return false
	}
	delete(y, asker.Queue)
	return true
}
