package scheduler

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// lane holds those applications of a queue that the same user and group limits
// have refused, so that a limit parks and wakes all of them in one step. Every
// application starts in the lane of the empty account.
//
// A lane's offer may be too generous, since the limit can tighten through work
// elsewhere; a search that is let down marks it. It is never too mean: a limit
// that cuts the offer wakes the lane when it loosens.
type lane struct {
	queue   *queue
	account ugm.Account
	apps    sorter.Order[*app]
	// entry has the key of the first application, a lower bound for all of them.
	entry   sorter.Entry[*lane]
	waitsOn []*ugm.Usage
	dirty   bool
}

func (p *partition) laneFor(app *app) *lane {
	q := app.queue
	l := q.lanes[app.limitedBy]
	if l == nil {
		l = &lane{queue: q, account: app.limitedBy}
		l.entry.Client = l
		l.apps.Randomize(p.sourceFor(q.Policy.AppOrder))
		if q.lanes == nil {
			q.lanes = map[ugm.Account]*lane{}
		}
		q.lanes[l.account] = l
	}
	return l
}

// moveBehind sends an application to the lane of a limit that has refused it.
func (p *partition) moveBehind(app *app, limit *ugm.Usage) {
	if limit.IsGroup {
		app.limitedBy.Group = app.account.Group
	} else {
		app.limitedBy.User = app.account.User
	}
	if app.limitedBy != app.lane.account {
		p.touchApp(app)
	}
}

func (p *partition) touchLane(l *lane) {
	if !l.dirty {
		l.dirty, l.queue.dirtyLanes = true, append(l.queue.dirtyLanes, l)
		p.touchQueue(l.queue)
	}
}

// wakeLanes is called when an account's limits may have loosened.
func (p *partition) wakeLanes(account ugm.Account) {
	for limit := range account.Limits() {
		for _, l := range p.laneWaiters[limit] {
			l.waitsOn = slices.DeleteFunc(l.waitsOn, func(u *ugm.Usage) bool { return u == limit })
			if l.apps.Len() > 0 {
				p.touchLane(l)
			}
		}
		delete(p.laneWaiters, limit)
	}
}

func (p *partition) refreshLane(l *lane) {
	p.stats.Rekeys++
	l.dirty = false
	p.front = p.front[:0]
	for _, d := range l.apps.Front() {
		limit := l.account.Refuser(d.Size.Vector, d.Needs&demand.AppSlot != 0)
		if limit == nil {
			p.front = append(p.front, d)
		} else if !slices.Contains(l.waitsOn, limit) {
			l.waitsOn, p.laneWaiters[limit] = append(l.waitsOn, limit), append(p.laneWaiters[limit], l)
		}
	}
	if len(p.front) > 0 {
		l.queue.laneOrder.Put(&l.entry, l.apps.First().Key(), p.front, float64(l.apps.Len()))
		return
	}
	l.entry.Remove()
	if l.apps.Len() == 0 && l.account != (ugm.Account{}) && l.queue.lanes[l.account] == l {
		delete(l.queue.lanes, l.account)
	}
}
