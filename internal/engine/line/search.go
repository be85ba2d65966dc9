package line

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Goal says what a search looks for. Every goal also takes in suspensions, backoff, and
// user and group limits.
type Goal struct {
	// Admits judges a demand as it stands inside queue q. It must be monotone: what it
	// admits, it admits in every smaller size.
	Admits func(q *books.Queue, d demand.Demand) bool
	// Accepts, if set, may turn down a shape that was admitted; the search then goes on.
	Accepts func(*books.Shape) bool
}

// maxDoubted is how many shapes a search passes over, one by one, that may not backfill
// on an estimate.
const maxDoubted = 16

// Next returns the first shape, in policy order, that has quota and room. passedOver
// says that an earlier one may lack only room.
func (l *Line) Next() (s *books.Shape, passedOver bool) {
	b, root := l.books, l.books.Queues.Root
	b.Bookings.DoubtsAll = false
	if l.ranks.stale && l.find(root, Goal{}) == nil {
		return nil, l.search.passedOver
	}
	if l.catchUp(); l.flowing {
		s = l.search.head(l.branchOf(root))
	}
	if s == nil {
		s = l.First(root, Goal{})
		l.flowing = s != nil && !l.search.passedOver
	}
	isKeptBack := func(s *books.Shape) bool {
		return s.Needs&demand.NodeRoom != 0 && b.Bookings.Doubts(s.Head) && s.Demand().Needs&demand.Guess != 0 && !b.CanRun(s.Head)
	}
	if s == nil || !isKeptBack(s) {
		return s, l.search.passedOver
	}
	// A front knows no priority, so it admits work that a booking's owner outranks. Past
	// the first few such shapes, estimates are doubted for all.
	looks := 0
	s = l.First(root, Goal{Accepts: func(s *books.Shape) bool {
		looks++
		return looks > maxDoubted || !isKeptBack(s)
	}})
	if looks > maxDoubted {
		b.Bookings.DoubtsAll, l.search.doubts = true, true
		s = l.First(root, Goal{})
		l.search.doubts = false
	}
	return s, true
}

// First returns the first shape in the subtree of q that meets a goal, or nil.
func (l *Line) First(q *books.Queue, wanted Goal) *books.Shape {
	l.catchUp()
	return l.find(q, wanted)
}

// find is First by the keys as they are.
func (l *Line) find(q *books.Queue, wanted Goal) *books.Shape {
	s := &l.search
	s.goal, s.passedOver, s.cleared.branch, s.tight, s.allowance = wanted, false, nil, nil, unlimited
	found := s.inBranch(l.branchOf(q))
	s.goal = Goal{}
	return found.shape
}

// search is the filter of every order that it walks, and its fields say where it stands.
type search struct {
	line  *Line
	books *books.Books
	goal  Goal

	branch  *branch
	account ugm.Account
	place   *place // set among an application's shapes
	// refusers are the parts of its account that have refused any of those.
	refusers ugm.Account

	// doubts has every estimate count as one that no booking of an ask trusts.
	passedOver, doubts bool
	// ownMaxOnly says that, in the present queue, nothing but its own max has refused.
	ownMaxOnly bool
	// allowance is how many more demands it may look at. Below zero it has given up.
	allowance int
	// cleared is the last demand found to have quota and room. A search meets it again at
	// each level inside a leaf.
	cleared branchDemand
	// tight is the last queue whose own max has refused, and headroom what that leaves. Most
	// demands that the search goes on to meet there are refused by it, without the gate.
	tight     *branch
	headroom  resource.Vector
	keyStores [2]sorter.Key
	seeker    seeker
}

type branchDemand struct {
	branch *branch
	demand.Demand
}

// match is what a search has found. The zero value is nothing.
type match struct {
	shape *books.Shape
	place *place
}

// Admits implements demand.Filter.
func (s *search) Admits(front demand.Front) bool {
	for _, d := range front {
		if s.allowance--; s.allowance < 0 {
			return false
		}
		s.books.Env.Stats.DemandChecks++
		if s.admitsOne(d) {
			return true
		}
	}
	return false
}

func (s *search) admitsOne(d demand.Demand) bool {
	if s.place != nil {
		d = s.place.app.Complete(d)
	}
	if s.doubts && d.Needs&demand.Guess != 0 {
		d.Needs |= demand.Doubt
	}
	if s.goal.Admits != nil {
		if !s.goal.Admits(s.branch.Queue, d) {
			return false
		}
	} else if s.cleared != (branchDemand{s.branch, d}) && !s.hasQuotaAndRoom(d) {
		return false
	}
	limit := s.line.refuser(s.account, d)
	switch {
	case limit == nil || s.place == nil:
	case limit.IsGroup:
		s.refusers.Group = s.account.Group
	default:
		s.refusers.User = s.account.User
	}
	s.ownMaxOnly = s.ownMaxOnly && limit == nil
	return limit == nil
}

func (s *search) hasQuotaAndRoom(d demand.Demand) bool {
	b := s.books
	if s.tight == s.branch && !d.Size.Within(s.headroom) {
		return false
	}
	if refusal := b.Gate.Check(&books.Request{Demand: d, Queue: s.branch.Queue}); refusal.Refused() {
		if refusal.Rule == books.Max && refusal.Queue == s.branch.Queue && refusal.Queue.Above != nil {
			s.noteTight()
		}
		s.ownMaxOnly = s.ownMaxOnly && refusal.Queue == s.branch.Queue && refusal.Queue.Above != nil && refusal.Rule&(books.Max|books.Booked) != 0
		return false
	}
	if d.Needs&demand.NodeRoom != 0 && !b.Room.Admits(d.Size, b.TermOf(d, nil)) {
		s.passedOver, s.ownMaxOnly = true, false
		return false
	}
	s.cleared = branchDemand{s.branch, d}
	return true
}

func (s *search) noteTight() {
	s.tight, s.headroom = s.branch, s.headroom[:0]
	for _, e := range s.branch.Max {
		e.Amount, _ = s.branch.Room(e.ID)
		s.headroom = append(s.headroom, e)
	}
}

func (s *search) standIn(br *branch, account ugm.Account, pl *place) {
	s.branch, s.account, s.place = br, account, pl
}

func (s *search) inBranch(br *branch) match {
	if plain := s.goal.Admits == nil; br.laneOrder.Len() > 0 && (!plain || !br.full) {
		s.ownMaxOnly = plain && !s.doubts && s.goal.Accepts == nil
		if found := s.inLeaf(br); found.shape != nil {
			return found
		}
		br.full = br.full || s.ownMaxOnly
	}
	if br.childOrder.Len() == 0 {
		return match{}
	}
	return s.amongChildren(br)
}

func (s *search) amongChildren(br *branch) (best match) {
	var bestKey sorter.Key
	s.standIn(br, ugm.Account{}, nil)
	br.childOrder.Each(s, func(e *sorter.Entry[*branch]) bool {
		if best.shape != nil && slices.Compare(e.Key(), bestKey) > 0 {
			return false
		}
		s.books.Env.Stats.QueueVisits++
		child := e.Client
		found := s.inBranch(child)
		s.standIn(br, ugm.Account{}, nil)
		if found.shape == nil {
			return true
		}
		if br.Policy.QueueOrder != config.DRF || !child.drf.dominants.HasSeveral() {
			best = found
			return false
		}
		// The child's key is only a lower bound on its rank for this leaf.
		key := child.drfKey(nil, s.line.ranks.parentShare(child, found.place.branch.drf.dominant.Value))
		if best.shape == nil || slices.Compare(key, bestKey) < 0 {
			best, bestKey = found, key
		}
		return true
	})
	return best
}

// amongLanes merges the lanes: it takes the best of their first matches, and stops at
// the first lane that starts behind it.
func (s *search) amongLanes(br *branch) (best match) {
	stores := &s.keyStores
	ahead := func(key sorter.Key) bool {
		if br.Policy.AppOrder == config.Random {
			return key[0] < best.place.entry.Key()[0]
		}
		return slices.Compare(key, best.place.keyAmongLanes(&stores[0])) < 0
	}
	s.standIn(br, ugm.Account{}, nil)
	br.laneOrder.Each(s, func(e *sorter.Entry[*lane]) bool {
		if best.shape != nil && !ahead(e.Key()) {
			return false
		}
		if found := s.inLane(e.Client); found.shape == nil {
			if !s.ownMaxOnly {
				e.Client.touch()
			}
		} else if best.shape == nil || ahead(found.place.keyAmongLanes(&stores[1])) {
			best = found
		}
		s.standIn(br, ugm.Account{}, nil)
		return best.shape == nil || ahead(e.Key())
	})
	return best
}

func (s *search) inLane(ln *lane) (found match) {
	s.standIn(ln.branch, ln.account, nil)
	ln.apps.Each(s, func(e *sorter.Entry[*place]) bool {
		s.books.Env.Stats.AppVisits++
		pl := e.Client
		s.standIn(ln.branch, pl.app.Account, pl)
		s.refusers = ugm.Account{}
		pl.app.Shapes.Each(s, func(e *sorter.Entry[*books.Shape]) bool {
			if s.goal.Accepts == nil || s.goal.Accepts(e.Client) {
				found = match{e.Client, pl}
			}
			return found.shape == nil
		})
		if s.refusers != (ugm.Account{}) {
			s.line.moveBehind(pl, s.refusers)
		}
		s.standIn(ln.branch, ln.account, nil)
		return found.shape == nil
	})
	return found
}
