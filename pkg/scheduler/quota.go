package scheduler

import (
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

// offer passes a demand from inside a queue to its parent, unless one of the
// queue's own settings refuses it.
func (q *queue) offer(d demand.Demand) (demand.Demand, bool) {
	if q.suspended || d.Needs&demand.AppSlot != 0 && !q.CanRunApp() {
		return d, false
	}
	if q.withheld != nil {
		d = q.credit(d)
	}
	if q.Max == nil {
		return d, true
	}
	return d, q.Admits(d.Size.Vector) &&
		(q.withheld == nil || q.lacksBesideWithheld(d, q.Room) == nil) &&
		(d.Needs&demand.GangStart == 0 || q.fitsBesideGangs(d.Size.Vector, q.Room))
}

// quotaAdmits reports whether a demand passes every queue from q up, and the
// cluster as a whole.
func (p *partition) quotaAdmits(q *queue, d demand.Demand) bool {
	for ; q != nil; q = q.parent {
		var offered bool
		if d, offered = q.offer(d); !offered {
			return false
		}
	}
	return p.clusterAdmits(d)
}

// clusterAdmits applies what the root keeps back. No offer depends on it, so the
// cluster's spare room can change without waking anything.
func (p *partition) clusterAdmits(d demand.Demand) bool {
	if d.Needs&demand.NodeRoom == 0 {
		return true
	}
	return (p.root.withheld == nil || p.root.lacksBesideWithheld(d, p.spare) == nil) &&
		(d.Needs&demand.GangStart == 0 || p.root.fitsBesideGangs(d.Size.Vector, p.spare))
}

// roomFunc gives the room for a resource at one level, and whether it is limited there.
type roomFunc func(resource.ID) (room int64, limited bool)

func (p *partition) spare(id resource.ID) (int64, bool) { return p.index.Spare.Get(id), true }

// demand returns what it takes to run a pending ask, as a search would see it.
func (a *ask) demand() (demand.Demand, bool) {
	return a.app.offer(demand.Demand{Size: a.size, Needs: a.shapeKey().needs})
}

// accountAdmits reports whether the ask's user and group have room for it.
func (a *ask) accountAdmits() bool {
	return a.app.account.Refuser(a.size.Vector, !a.app.hasSlot) == nil
}
