package books

import (
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A queue with guarantee.policy withhold keeps its idle guarantee free: within the max
// of each ancestor, and within the cluster. Each level covers what it can of an ask
// from its own idle guarantee. Only the rest, called the charge, has to fit beside
// what is withheld.

// UpdateWithheld brings Withheld up to date. The children's must be so already, which
// is why the line calls it as it re-keys a path from the leaf up.
func (q *Queue) UpdateWithheld() {
	withholds := q.Policy.Withhold && q.Guaranteed != nil
	if !withholds && q.Withheld == nil && q.childrenWithhold.IsZero() {
		return
	}
	withheld := q.childrenWithhold.Vector()
	if withholds {
		withheld = withheld.Max(q.Guaranteed.Minus(q.Consumption().Vector()))
	}
	if q.Above != nil {
		q.Above.childrenWithhold.Sub(q.Withheld)
		q.Above.childrenWithhold.Add(withheld)
	}
	if len(withheld) < len(q.Withheld) {
		q.books.Bookings.loosenWithin(q) // a resource is no longer limited by what is withheld
	} else if !q.Withheld.FitsIn(withheld) {
		q.books.Bookings.loosen(Bound{Queue: q, Rule: Withholding})
	}
	q.Withheld = withheld
}

// credit lowers a demand's charge by the idle guarantee that q withholds beyond what
// its children do.
func (q *Queue) credit(d demand.Demand) demand.Demand {
	if !q.Policy.Withhold || q.Guaranteed == nil {
		return d
	}
	charge := d.Charged().Minus(q.Withheld.Minus(q.childrenWithhold.Vector()))
	if d.Charge = demand.Nothing; len(charge) > 0 {
		d.Charge = &demand.Size{Vector: charge}
	}
	return d
}

// lacksBesideWithheld returns how far a demand's charge exceeds the room that is left
// beside what q withholds.
func (q *Queue) lacksBesideWithheld(d demand.Demand, roomFor RoomFunc) (lack resource.Vector) {
	for _, e := range d.Charged() {
		withheld := q.Withheld.Get(e.ID)
		if room, limited := roomFor(e.ID); limited && withheld > 0 && e.Amount > resource.Sub(room, withheld) {
			lack = append(lack, resource.Entry{ID: e.ID, Amount: resource.Sub(e.Amount, resource.Sub(room, withheld))})
		}
	}
	return lack
}
