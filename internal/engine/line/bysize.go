package line

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/pkg/sorter"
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

// bySize looks among the shapes that could run for the first in policy order.
func (s *search) bySize(br *branch) match {
	s.passedOver, s.seeker = true, seeker{search: s, leaf: br, needs: ^demand.Leftover, seconds: math.MaxUint32}
	for _, d := range br.laneOrder.Front() {
		s.seeker.needs, s.seeker.seconds = s.seeker.needs&d.Needs, min(s.seeker.seconds, d.Seconds)
	}
	br.BySize.Seek(&s.seeker)
	return s.seeker.best
}

// seeker implements demand.Seeker. It orders shapes by their applications alone.
type seeker struct {
	search *search
	leaf   *branch
	best   match
	// Every demand of the leaf has these needs, and runs for this long. The atlas lacks what
	// applications add to their shapes, and would take all work on estimates for backfill.
	needs   demand.Needs
	seconds uint32
}

func (k *seeker) Before(a, b *books.Shape) bool {
	line := k.search.line
	return slices.Compare(line.placeOf(a.App).keyInAtlas(), line.placeOf(b.App).keyInAtlas()) < 0
}

// Wants cannot go by keys under usage, where a user's rank comes before them.
func (k *seeker) Wants(first *books.Shape) bool {
	return k.best.shape == nil || k.leaf.Policy.AppOrder == config.Usage ||
		slices.Compare(k.search.line.placeOf(first.App).keyInAtlas(), k.best.place.entry.Key()) <= 0
}

func (k *seeker) AdmitsBound(d demand.Demand) bool {
	d.Needs, d.Seconds = d.Needs|k.needs, max(d.Seconds, k.seconds)
	k.search.standIn(k.leaf, ugm.Account{}, nil)
	return k.search.Admits(demand.Front{d})
}

func (k *seeker) Visit(shape *books.Shape) bool {
	s := k.search
	found := match{shape, s.line.placeOf(shape.App)}
	if found.place.lane == nil || k.best.shape != nil && !s.precedes(found, k.best) {
		s.allowance--
	} else if s.standIn(k.leaf, shape.App.Account, found.place); s.Admits(demand.Front{shape.Demand()}) {
		k.best = found
	}
	return s.allowance >= 0
}

// maxReordered is how many shapes an application may have for the atlas to follow its key.
// One with more that moves counts there as the very first from then on.
const maxReordered = 8

func (pl *place) keyInAtlas() sorter.Key {
	if pl.restless {
		return nil
	}
	return pl.entry.Key()
}

// reorderBySize tells the atlas that an application is getting another key.
func (pl *place) reorderBySize() {
	if !pl.restless {
		pl.restless = pl.entry.Key() != nil && pl.app.Shapes.Len() > maxReordered
		pl.app.ReorderBySize()
	}
}

func (s *search) precedes(a, b match) bool {
	if a.place == b.place {
		return slices.Compare(a.shape.Key(), b.shape.Key()) < 0
	}
	return slices.Compare(a.place.keyAmongLanes(&s.keyStores[0]), b.place.keyAmongLanes(&s.keyStores[1])) < 0
}
