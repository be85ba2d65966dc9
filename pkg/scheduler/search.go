package scheduler

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// goal says what a search looks for. The zero goal is an ask that can run now.
// Every goal also takes in suspensions, backoff, and user and group limits.
type goal struct {
	// admits must be monotone. It judges a demand as it stands inside queue q.
	admits func(q *queue, d demand.Demand) bool
	// accepts may turn down a shape that was admitted; the search then goes on.
	accepts func(*shape) bool
}

// search finds the first shape, in policy order, that meets a goal. It is the
// filter of every order that it walks, and its fields say where it stands.
type search struct {
	*partition
	goal
	queue   *queue
	account ugm.Account
	app     *app // set among an application's shapes

	// passedOver is set once a demand within its quota has found no node with room.
	passedOver bool
	rooms      nodes.Search
	// cleared is the last demand found to have quota and room. A search meets it again
	// at each level inside a leaf.
	cleared queuedDemand
}

type queuedDemand struct {
	queue *queue
	demand.Demand
}

// first searches the subtree of q. The orders must be flushed.
func (p *partition) first(q *queue, wanted goal) *shape {
	s := &p.search
	s.partition, s.goal, s.passedOver, s.cleared.queue = p, wanted, false, nil
	found := s.inQueue(q)
	s.goal = goal{}
	return found
}

func (p *partition) hasRoom(size *demand.Size) bool {
	rooms := &p.search.rooms
	has := p.index.HasRoom(size, rooms)
	p.stats.NodeChecks, rooms.Looked = p.stats.NodeChecks+uint64(rooms.Looked), 0
	return has
}

// Admits implements demand.Filter.
func (s *search) Admits(front demand.Front) bool {
	for _, d := range front {
		s.stats.DemandChecks++
		if s.admitsOne(d) {
			return true
		}
	}
	return false
}

func (s *search) admitsOne(d demand.Demand) bool {
	if s.app != nil {
		var offered bool
		if d, offered = s.app.offer(d); !offered {
			return false
		}
	}
	if s.admits != nil {
		if !s.admits(s.queue, d) {
			return false
		}
	} else if s.cleared != (queuedDemand{s.queue, d}) && !s.clear(d) {
		return false
	}
	limit := s.account.Refuser(d.Size.Vector, d.Needs&demand.AppSlot != 0)
	if limit != nil && s.app != nil {
		s.moveBehind(s.app, limit)
	}
	return limit == nil
}

func (s *search) clear(d demand.Demand) bool {
	if !s.quotaAdmits(s.queue, d) {
		return false
	}
	if d.Needs&demand.NodeRoom != 0 && !s.hasRoom(d.Size) {
		s.passedOver = true
		return false
	}
	s.cleared = queuedDemand{s.queue, d}
	return true
}

func (s *search) standIn(q *queue, account ugm.Account, app *app) {
	s.queue, s.account, s.app = q, account, app
}

func (s *search) inQueue(q *queue) *shape {
	if q.laneOrder.Len() > 0 {
		if found := s.amongLanes(q); found != nil {
			return found
		}
	}
	if q.childOrder.Len() == 0 {
		return nil
	}
	return s.amongChildren(q)
}

func (s *search) amongChildren(q *queue) (best *shape) {
	var bestKey sorter.Key
	s.standIn(q, ugm.Account{}, nil)
	q.childOrder.Each(s, func(e *sorter.Entry[*queue]) bool {
		if best != nil && slices.Compare(e.Key(), bestKey) > 0 {
			return false
		}
		s.stats.QueueVisits++
		child := e.Client
		found := s.inQueue(child)
		s.standIn(q, ugm.Account{}, nil)
		if found == nil {
			return true
		}
		if q.Policy.QueueOrder != config.DRF || len(child.drf.dominants) < 2 {
			best = found
			return false
		}
		// The child's key is only a lower bound on its rank for this leaf.
		key := child.drfKey(nil, s.parentShare(child, found.app.queue.drf.dominant.value))
		if best == nil || slices.Compare(key, bestKey) < 0 {
			best, bestKey = found, key
		}
		return true
	})
	return best
}

// amongLanes merges the lanes: it takes the best of their first matches, and stops
// at the first lane that starts behind it.
func (s *search) amongLanes(q *queue) (best *shape) {
	ahead := func(key sorter.Key) bool {
		if q.Policy.AppOrder == config.Random {
			return key[0] < best.app.entry.Key()[0]
		}
		return slices.Compare(key, best.app.entry.Key()) < 0
	}
	s.standIn(q, ugm.Account{}, nil)
	q.laneOrder.Each(s, func(e *sorter.Entry[*lane]) bool {
		if best != nil && !ahead(e.Key()) {
			return false
		}
		if found := s.inLane(e.Client); found == nil {
			s.touchLane(e.Client)
		} else if best == nil || ahead(found.app.entry.Key()) {
			best = found
		}
		s.standIn(q, ugm.Account{}, nil)
		return best == nil || ahead(e.Key())
	})
	return best
}

func (s *search) inLane(l *lane) (found *shape) {
	s.standIn(l.queue, l.account, nil)
	l.apps.Each(s, func(e *sorter.Entry[*app]) bool {
		s.stats.AppVisits++
		s.standIn(l.queue, e.Client.account, e.Client)
		e.Client.shapes.Each(s, func(e *sorter.Entry[*shape]) bool {
			if s.accepts == nil || s.accepts(e.Client) {
				found = e.Client
			}
			return found == nil
		})
		s.standIn(l.queue, l.account, nil)
		return found == nil
	})
	return found
}
