package line

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// A search in policy order is quick if much could run, or if the fronts are exact. A search
// by size is quick if little could run. Neither knows beforehand, so where fronts have merged
// they take turns, with an allowance of looks that grows, until one of them gets through.
const (
	firstAllowance = 64
	// A queue's shapes are indexed by size once a search has needed more than this.
	indexAfter = 512
	unlimited  = math.MaxInt
)

// inLeaf searches a queue's own applications.
func (s *search) inLeaf(br *branch) match {
	if s.goal.Admits != nil || s.goal.Accepts != nil || br.Policy.AppOrder == config.Random || br.BySize.IsEmpty() && br.laneOrder.Front().IsExact() {
		return s.amongLanes(br)
	}
	defer func() { s.allowance = unlimited }()
	if s.allowance = indexAfter; br.BySize.IsEmpty() {
		if found := s.amongLanes(br); s.allowance >= 0 {
			return found
		}
		br.IndexBySize()
	}
	// The way that did not get through last time is given a quarter of what the other needed,
	// in case it has become the quicker.
	inOrder, looks := !br.searchesInOrder, br.lastLooks/4
	for ; ; inOrder, looks = !inOrder, 2*max(looks, br.lastLooks, firstAllowance) {
		var found match
		if s.allowance = looks; looks < firstAllowance {
			continue
		} else if inOrder {
			found = s.amongLanes(br)
		} else {
			found = s.bySize(br)
		}
		if s.allowance >= 0 {
			if inOrder != br.searchesInOrder {
				br.searchesInOrder, br.lastLooks = inOrder, 0
			}
			br.lastLooks = max(looks-s.allowance, br.lastLooks-br.lastLooks/8)
			return found
		}
	}
}

// bySize goes through all the shapes that could run, and keeps the first in policy order.
func (s *search) bySize(br *branch) (best match) {
	s.passedOver = true
	admits := func(d demand.Demand) bool {
		s.standIn(br, ugm.Account{}, nil)
		return s.Admits(demand.Front{d})
	}
	br.BySize.Each(admits, func(shape *books.Shape) bool {
		found := match{shape, s.line.placeOf(shape.App)}
		if found.place.lane == nil {
			s.allowance--
			return s.allowance >= 0
		}
		if s.standIn(br, shape.App.Account, found.place); s.Admits(demand.Front{shape.Demand()}) && (best.shape == nil || s.precedes(found, best)) {
			best = found
		}
		return s.allowance >= 0
	})
	return best
}

func (s *search) precedes(a, b match) bool {
	if a.place == b.place {
		return slices.Compare(a.shape.Key(), b.shape.Key()) < 0
	}
	return slices.Compare(a.place.keyAmongLanes(&s.keyStores[0]), b.place.keyAmongLanes(&s.keyStores[1])) < 0
}
