package line

import (
	"iter"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// A lane groups the applications of one queue that the same user or group limit has
// refused, so that the search can skip all of them with one test. Every application
// starts in the lane of the empty account, which nothing limits.
//
// A lane's offer may be too generous, since the limit can tighten through work in
// another queue; a search that finds nothing in it has it refreshed. The offer is never
// too mean: a limit that cuts it wakes the lane when it loosens.
type lane struct {
	branch  *branch
	account ugm.Account
	apps    sorter.Order[*place]
	// entry has the key of the first application, a lower bound for all of them.
	entry   sorter.Entry[*lane]
	waitsOn []*ugm.Usage
	dirty   bool
	// Under usage every user has a lane, so that a change of their rank re-keys one entry.
	rank     int64
	floating bool
	turn
}

func (l *Line) laneFor(pl *place) *lane {
	br := pl.branch
	ln := br.lanes[pl.limitedBy]
	if ln == nil {
		ln = &lane{branch: br, account: pl.limitedBy}
		ln.entry.Client = ln
		ln.apps.Randomize(l.sourceFor(br.Policy.AppOrder))
		if br.lanes == nil {
			br.lanes = map[ugm.Account]*lane{}
		}
		br.lanes[ln.account] = ln
		if br.Policy.AppOrder == config.Usage {
			br.usage.addLane(ln)
		}
	}
	return ln
}

// moveBehind sends an application to the lane of the limits that have just refused it, and of
// no others. So the users of a full group share one lane, whatever their own limits did before.
func (l *Line) moveBehind(pl *place, refusers ugm.Account) {
	if pl.limitedBy = refusers; pl.branch.Policy.AppOrder == config.Usage {
		pl.limitedBy.User = pl.app.Account.User
	}
	if pl.limitedBy != pl.lane.account {
		l.books.Changes.TouchApp(pl.app)
	}
}

func (ln *lane) touch() {
	if !ln.dirty {
		ln.dirty, ln.branch.dirtyLanes = true, append(ln.branch.dirtyLanes, ln)
		ln.branch.touch()
	}
}

// wakeLanes is called when an account's limits may have loosened.
func (l *Line) wakeLanes(account ugm.Account) {
	for limit := range account.Limits() {
		for _, ln := range l.laneWaiters[limit] {
			ln.waitsOn = slices.DeleteFunc(ln.waitsOn, func(u *ugm.Usage) bool { return u == limit })
			if ln.apps.Len() > 0 {
				ln.touch()
			}
		}
		delete(l.laneWaiters, limit)
	}
}

// refuser returns the user or group limit that refuses a demand, or nil.
func (l *Line) refuser(account ugm.Account, d demand.Demand) *ugm.Usage {
	if !account.Limited() {
		return nil
	}
	return l.books.Gate.Check(&books.Request{Demand: d, Account: account}).Limit
}

func (l *Line) awaitLimit(ln *lane, limit *ugm.Usage) {
	if !slices.Contains(ln.waitsOn, limit) {
		ln.waitsOn, l.laneWaiters[limit] = append(ln.waitsOn, limit), append(l.laneWaiters[limit], ln)
	}
}

func (l *Line) refreshLane(ln *lane) {
	l.books.Env.Stats.Rekeys++
	ln.dirty = false
	l.front = l.front[:0]
	for _, d := range ln.apps.Front() {
		limit := l.refuser(ln.account, d)
		if limit == nil {
			l.front = append(l.front, d)
			continue
		}
		if l.awaitLimit(ln, limit); limit.Spent == nil {
			continue
		}
		// Work that a budget sends last is offered as such, unless another limit refuses it too.
		if other := l.books.Gate.Check(&books.Request{Demand: d, Account: ln.account, Waived: books.Leftovers}).Limit; other != nil {
			l.awaitLimit(ln, other)
		} else {
			d.Needs |= demand.Leftover
			l.front = append(l.front, d)
		}
	}
	if len(ln.waitsOn) > 0 && ln.apps.Len() > 0 && l.books.Bookings.AreMadeAhead() {
		l.books.Changes.Limited.Add(ln.apps.First().Client.app)
	}
	if len(l.front) > 0 {
		ln.branch.laneOrder.Put(&ln.entry, l.laneKey(ln), l.front, float64(ln.apps.Len()))
		return
	}
	ln.entry.Remove()
	ln.since = 0
	if ln.apps.Len() == 0 && ln.account != (ugm.Account{}) && ln.branch.lanes[ln.account] == ln {
		delete(ln.branch.lanes, ln.account)
		ln.branch.usage.dropLane(ln)
	}
}

// lanesBehind bounds the lanes, and appsBehind the applications of each, that Behind yields.
const lanesBehind, appsBehind = 8, 4

// Behind yields an application, and then the first few others that one of its user or
// group limits has refused. No search finds what the limit refuses. Work that could never
// run is left out, or it would hide the rest.
func (l *Line) Behind(app *books.App, limit *ugm.Usage) iter.Seq[*books.App] {
	return func(yield func(*books.App) bool) {
		own, waiters := l.branchOf(app.Queue).lanes, l.laneWaiters[limit]
		lanes := append([]*lane{own[ugm.Account{User: app.Account.User}], own[ugm.Account{Group: app.Account.Group}], own[app.Account]},
			waiters[:min(len(waiters), lanesBehind)]...)
		more := yield(app)
		for i, ln := range lanes {
			if !more || ln == nil || ln.account == (ugm.Account{}) || slices.Contains(lanes[:i], ln) {
				continue
			}
			left := appsBehind
			ln.apps.Each(books.EverRunnable{Account: ln.account, Queue: ln.branch.Queue}, func(e *sorter.Entry[*place]) bool {
				left--
				more = e.Client.app == app || yield(e.Client.app)
				return more && left > 0
			})
		}
	}
}
