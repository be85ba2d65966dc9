package line

import (
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
)

// head returns the very first shape of the line if it has quota and room, and else nil.
// Unless work is blocked that is the answer, and it costs one test where a search makes
// one at every level. Orders that draw, or that rank a parent by the leaf found, have no first.
func (s *search) head(br *branch) *books.Shape {
	for br.laneOrder.Len() == 0 {
		if br.childOrder.Len() == 0 || br.Policy.QueueOrder == config.Random {
			return nil
		}
		child := br.childOrder.First().Client
		if br.Policy.QueueOrder == config.DRF && child.drf.dominants.HasSeveral() {
			return nil
		}
		s.books.Env.Stats.QueueVisits++
		scout(&br.childOrder)
		br = child
	}
	if br.full || br.Policy.AppOrder == config.Random {
		return nil
	}
	pl := br.laneOrder.First().Client.apps.First().Client
	shape := pl.app.Shapes.First().Client
	s.books.Env.Stats.AppVisits++
	s.books.Env.Stats.DemandChecks++
	s.passedOver, s.tight = false, nil
	s.standIn(br, pl.app.Account, pl)
	if d := shape.Demand(); !s.hasQuotaAndRoom(d) || s.line.refuser(s.account, d) != nil {
		return nil
	}
	return shape
}
