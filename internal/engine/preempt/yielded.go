package preempt

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// comeback is how long after an eviction a new ask is taken for the victim's successor.
const comeback = 10 * time.Minute

// yielded remembers the leaves that have lost work to other queues.
//
// Levels alone would let room go round in a tree of queues, because a move inside a parent
// changes the parent's level too. So a leaf that has yielded reclaims only from within its own
// side, until something happens that is no echo of the loss: it comes to hold less than it was
// left with, the queue file changes, or after the comeback it gets an ask or (with no eviction
// meanwhile) any work ends or a node changes.
//
// That ends every ring. A leaf that won for ever would have to lose for ever, to one that
// meets it higher in the tree. So would that one, and the tree has a top.
//
// For as long, a leaf that has lost work to a guarantee does not reclaim from that guarantor.
// Its victim there could evict the winner by priority, who would then win again.
type yielded map[*books.Queue]*yield

type yield struct {
	at     books.Instant
	config *config.Partition
	// left is what the leaf was left with, and depth that of its deepest side that lost.
	left  resource.Vector
	depth int
	// guarantors have taken from it.
	guarantors []*books.Queue
}

func (y yielded) note(b *books.Books, leaf *books.Queue, left resource.Vector) *yield {
	last := y[leaf]
	left = left.Minus(leaf.Claimed.Vector()) // a gang's claim can lapse as an echo of the loss
	if last == nil || last.config != b.Config {
		last = &yield{config: b.Config, left: left}
		y[leaf] = last
	}
	last.at, last.left = b.Env.Now, left.Min(last.left)
	return last
}

// noteReclaim records a loss to another queue's share.
func (y yielded) noteReclaim(b *books.Books, leaf, side *books.Queue, left resource.Vector) {
	last := y.note(b, leaf, left)
	last.depth = max(last.depth, side.Depth)
}

// noteGuarantee follows evictions for a guarantee.
func (y yielded) noteGuarantee(b *books.Books, guarantor *books.Queue, victims []*books.Ask) {
	for i, a := range victims {
		if leaf := a.App.Queue; leaf.Policy.ReclaimShare && (i == 0 || leaf != victims[i-1].App.Queue) {
			if last := y.note(b, leaf, holdings(leaf)); !slices.Contains(last.guarantors, guarantor) {
				last.guarantors = append(last.guarantors, guarantor)
			}
		}
	}
}

// bars reports whether a leaf's losses keep it from reclaiming from another leaf.
func (y yielded) bars(b *books.Books, leaf, other *books.Queue) bool {
	return sideOf(leaf, other).Depth <= y.depthOf(b, leaf) || y[leaf] != nil && slices.ContainsFunc(y[leaf].guarantors, other.Within)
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
