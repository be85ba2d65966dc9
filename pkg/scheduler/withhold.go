package scheduler

import (
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A queue with guarantee.policy withhold keeps its idle guarantee free: within the
// max of each ancestor, and within the cluster. Each level covers what it can of an
// ask from its own idle guarantee; only the rest, the charge, has to fit beside
// what is withheld.

func (q *queue) updateWithheld() {
	withholds := q.Policy.Withhold && q.Guaranteed != nil
	if !withholds && q.withheld == nil && q.childrenWithhold.IsZero() {
		return
	}
	withheld := q.childrenWithhold.Vector()
	if withholds {
		withheld = withheld.Max(q.Guaranteed.Minus(q.consumed().Vector()))
	}
	if q.parent != nil {
		q.parent.childrenWithhold.Sub(q.withheld)
		q.parent.childrenWithhold.Add(withheld)
	}
	q.withheld = withheld
}

// credit lowers a demand's charge by the idle guarantee that q withholds beyond
// what its children do.
func (q *queue) credit(d demand.Demand) demand.Demand {
	if !q.Policy.Withhold || q.Guaranteed == nil {
		return d
	}
	charge := d.Charged().Minus(q.withheld.Minus(q.childrenWithhold.Vector()))
	if d.Charge = demand.Nothing; len(charge) > 0 {
		d.Charge = &demand.Size{Vector: charge}
	}
	return d
}

// lacksBesideWithheld returns how far a demand's charge exceeds the room that is
// left beside what q withholds.
func (q *queue) lacksBesideWithheld(d demand.Demand, roomFor roomFunc) (lack resource.Vector) {
	for _, e := range d.Charged() {
		withheld := q.withheld.Get(e.ID)
		if room, limited := roomFor(e.ID); limited && withheld > 0 && e.Amount > resource.Sub(room, withheld) {
			lack = append(lack, resource.Entry{ID: e.ID, Amount: resource.Sub(e.Amount, resource.Sub(room, withheld))})
		}
	}
	return lack
}
