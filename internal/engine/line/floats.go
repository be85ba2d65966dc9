package line

import (
	"github.com/allot-scheduler/allot/internal/resource"
)

// floats lists the keys that were worked out from the cluster's total, and so must be worked
// out again when that changes.
//
// That can wait until a search finds something, since keys only say which of several comes
// first. Until then all keys go by the old total. So a node that leaves and returns re-keys
// nothing, unless work is placed while it is away.
type floats struct {
	// total is the one that every key goes by, and stale says that the cluster's is another.
	total resource.Sum
	stale bool
	// eager says that more than an order depends on it: an offer, or who takes over a booking.
	eager bool

	branches []*branch
	places   []*place
	lanes    []*lane
	// ifShrunk have a key that only a smaller total, or a new resource, could change.
	ifShrunk []*branch
	// overgrown says that a list has outgrown what is alive. It is then emptied as for a new
	// total, so that it keeps nothing for long.
	overgrown bool
}

func (r *ranks) floatBranch(br *branch) {
	if !br.floating {
		br.floating, r.branches = true, append(r.branches, br)
		r.overgrown = r.overgrown || len(r.branches) > 2*r.books.Queues.Len()
	}
}

func (r *ranks) floatIfShrunk(br *branch) {
	if !br.floatsIfShrunk {
		br.floatsIfShrunk, r.ifShrunk = true, append(r.ifShrunk, br)
		r.overgrown = r.overgrown || len(r.ifShrunk) > 2*r.books.Queues.Len()
	}
}

func (r *ranks) floatPlace(pl *place) {
	if !pl.floating {
		pl.floating, r.places = true, append(r.places, pl)
		r.overgrown = r.overgrown || len(r.places) > 2*len(r.books.Apps.ByID)
	}
}

func (r *ranks) floatLane(ln *lane) {
	if !ln.floating {
		ln.floating, r.lanes = true, append(r.lanes, ln)
		r.overgrown = r.overgrown || len(r.lanes) > 2*len(r.books.Apps.ByID)
	}
}

// noteTotal follows a change of the cluster's total, which is also the max of the root.
func (l *Line) noteTotal(root *branch) {
	r := &l.ranks
	l.books.Changes.Total, r.stale = false, !r.total.Equal(&l.books.Nodes.Index.Total)
	isFree := len(r.branches)+len(r.places)+len(r.lanes) == 0 && hasOnlyGrown(&r.total, &l.books.Nodes.Index.Total)
	if root.touch(); r.overgrown || r.stale && (r.eager || isFree) {
		l.touchFloating()
	}
}

// catchUp makes every key go by the present total.
func (l *Line) catchUp() {
	if l.ranks.stale {
		l.touchFloating()
		l.Flush()
	}
}

func (l *Line) touchFloating() {
	r, total := &l.ranks, &l.books.Nodes.Index.Total
	if r.overgrown || !hasOnlyGrown(&r.total, total) {
		for _, br := range r.ifShrunk {
			if br.floatsIfShrunk = false; !br.Pruned {
				br.touch()
			}
		}
		r.ifShrunk = nil
	}
	for _, br := range r.branches {
		if br.floating = false; !br.Pruned {
			br.touch()
		}
	}
	for _, pl := range r.places {
		if pl.floating = false; pl.lane != nil {
			l.books.Changes.TouchApp(pl.app)
		}
	}
	for _, ln := range r.lanes {
		ln.floating = false
		ln.touchIfWaiting()
	}
	r.floats = floats{eager: r.eager, ifShrunk: r.ifShrunk}
	r.total.AddSum(total)
}

// hasOnlyGrown reports whether there are the same resources, and no less of any.
func hasOnlyGrown(from, to *resource.Sum) bool {
	for id := range to.All() {
		if from.Get(id) == 0 {
			return false
		}
	}
	for id, amount := range from.All() {
		if to.Get(id) < amount {
			return false
		}
	}
	return true
}
