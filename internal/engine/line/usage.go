package line

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/pkg/sorter"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// usageState is a queue's part in the orders by usage over time: as a member of its parent's,
// and as the keeper of those of its children and its users.
type usageState struct {
	turn
	grants int64 // as last seen
	// lanes lists those of each user. There are several only if group limits have split them.
	lanes map[*ugm.Usage][]*lane
	// servedQueue and servedApp have just started work, and nextRelief is when that next
	// calls for a look at the others.
	servedQueue *branch
	servedApp   *books.App
	nextRelief  int64
}

// turn is what a queue or a lane has as a member of an order by usage.
type turn struct {
	// since is the second from which it has waited and started nothing; 0 while it offers nothing.
	since int64
	// ticking says that it is listed in ticks.
	ticking bool
}

func (u *usageState) addLane(ln *lane) {
	if u.lanes == nil {
		u.lanes = map[*ugm.Usage][]*lane{}
	}
	u.lanes[ln.account.User] = append(u.lanes[ln.account.User], ln)
}

func (u *usageState) dropLane(ln *lane) {
	if lanes := u.lanes[ln.account.User]; len(lanes) > 1 {
		u.lanes[ln.account.User] = slices.DeleteFunc(lanes, func(other *lane) bool { return other == ln })
	} else {
		delete(u.lanes, ln.account.User)
	}
}

// leastRank is below the logarithm of any float.
const leastRank = -2048

func rankValue(s usage.Standing) float64 { return max(0, s.Rank-leastRank) }

func rankWord(s usage.Standing) int64 { return sorter.Share(rankValue(s)) }

// rankPosition is where the user's rank goes in the key of an application: after its priority,
// if that comes first.
func rankPosition(q *books.Queue) int {
	if q.Policy.SortByPriority {
		return 1
	}
	return 0
}

func (r *ranks) scale(orderedBy *books.Queue) usage.Scale {
	return usage.Scale{Names: r.books.Env.Names, Total: &r.total, Exclude: orderedBy.Policy.DRFExclude}
}

func (r *ranks) standingOfQueue(br *branch) usage.Standing {
	return br.Usage.Standing(r.books.Env.Second(), r.scale(br.Above), br.Policy.Weight)
}

func (r *ranks) standingOfUser(app *books.App) usage.Standing {
	return app.Usage.Standing(r.books.Env.Second(), r.scale(app.Queue))
}

func (br *branch) usageKey(key sorter.Key, s usage.Standing) sorter.Key {
	return br.appendRank(key, rankValue(s)).BreakTies(br.Grants, br.Name)
}

// rankQueue is usageKey for a queue that takes its place in the order, and must be re-keyed
// when its rank moves.
func (l *Line) rankQueue(key sorter.Key, br *branch) sorter.Key {
	s := l.ranks.standingOfQueue(br)
	if math.IsInf(s.Rank, -1) {
		l.ranks.floatIfShrunk(br)
	} else {
		l.ranks.floatBranch(br)
	}
	if s.Moving && !br.usage.ticking {
		due := l.dueAfterTick(br.parent.Policy.HalfLife)
		br.usage.ticking, due.branches = true, append(due.branches, br)
	}
	return br.usageKey(key, s)
}

// laneKey returns the key of a lane that has applications.
func (l *Line) laneKey(ln *lane) sorter.Key {
	first, b := ln.apps.First().Client, l.books
	if ln.branch.Policy.AppOrder != config.Usage {
		return first.entry.Key()
	}
	s := l.ranks.standingOfUser(first.app)
	if ln.rank = rankWord(s); ln.since == 0 {
		ln.since = b.Env.Second()
	}
	l.ranks.floatLane(ln)
	if s.Moving && !ln.ticking {
		due := l.dueAfterTick(ln.branch.Policy.HalfLife)
		ln.ticking, due.lanes = true, append(due.lanes, ln)
	}
	return first.keyAmongLanes(&l.key)
}

// keyAmongLanes returns the application's key with its user's rank, if the queue has any. It
// may use store.
func (pl *place) keyAmongLanes(store *sorter.Key) sorter.Key {
	if pl.branch.Policy.AppOrder != config.Usage {
		return pl.entry.Key()
	}
	key, at := pl.entry.Key(), rankPosition(pl.branch.Queue)
	*store = append(append(append((*store)[:0], key[:at]...), pl.lane.rank), key[at:]...)
	return *store
}

// followUser keeps an application in its user's lane, and re-keys that, since the user's
// holdings may have changed.
func (l *Line) followUser(pl *place) {
	app, u := pl.app, &pl.branch.usage
	pl.limitedBy.User = app.Account.User
	served := pl.grants != app.Grants
	if served && !app.Closed {
		pl.grants, u.servedApp = app.Grants, app
	}
	for _, ln := range u.lanes[app.Account.User] {
		if ln.touch(); served {
			ln.since = 0
		}
	}
}

// followQueue keeps the time for which a queue has been passed over.
func (l *Line) followQueue(br *branch, offers bool) {
	u := &br.usage
	served := u.grants != br.Grants
	if served {
		u.grants, br.parent.usage.servedQueue = br.Grants, br
	}
	if !offers {
		u.since = 0
	} else if served || u.since == 0 {
		u.since = l.books.Env.Second()
	}
}

func (ln *lane) touchIfWaiting() {
	if ln.apps.Len() > 0 {
		ln.touch()
	}
}

// ticks lists the members of orders by usage that hold something, by the length of their tick.
// They are re-keyed by the first Flush of the next one, so time alone wakes nothing.
type ticks struct {
	byLength map[int64]*tickEnd
	// first is the earliest end; 0 if there is none.
	first int64
}

type tickEnd struct {
	at       int64
	branches []*branch
	lanes    []*lane
}

func (l *Line) dueAfterTick(halfLife time.Duration) *tickEnd {
	t, length, now := &l.ticks, usage.Tick(halfLife), l.books.Env.Second()
	due := t.byLength[length]
	if due == nil {
		if due = (&tickEnd{at: (now/length + 1) * length}); t.byLength == nil {
			t.byLength = map[int64]*tickEnd{}
		}
		t.byLength[length] = due
	}
	if len(due.branches)+len(due.lanes) > 2*(l.books.Queues.Len()+len(l.books.Apps.ByID)) {
		due.at = max(1, now) // most of them are gone, and a tick can be long
	}
	if t.first == 0 || due.at < t.first {
		t.first = due.at
	}
	return due
}

func (t *ticks) expire(now int64) {
	if now < t.first {
		return
	}
	t.first = 0
	for _, length := range slices.Sorted(maps.Keys(t.byLength)) {
		due := t.byLength[length]
		if due.at > now {
			t.first = min(cmp.Or(t.first, due.at), due.at)
			continue
		}
		delete(t.byLength, length)
		for _, br := range due.branches {
			if br.usage.ticking = false; !br.Pruned {
				br.touch()
			}
		}
		for _, ln := range due.lanes {
			ln.ticking = false
			ln.touchIfWaiting()
		}
	}
}

// FollowClock follows a wall clock that was set, which moves every rank by usage.
func (l *Line) FollowClock() {
	l.ticks.expire(math.MaxInt64)
	l.touchFloating()
	for _, br := range l.branches {
		if br != nil {
			br.usage.since, br.usage.nextRelief = 0, 0
			for _, ln := range br.lanes {
				ln.since = 0
			}
		}
	}
}

// Whoever returns from a long rest has no usage, and would keep the others out until theirs had
// decayed: for two half-lives, if its weight is three times theirs. So one that has been passed
// over for a patience-th of a half-life is forgiven half. An order is looked through for such
// members at most reliefs times in a half-life.
const patience, reliefs = 8, 64

// relieve follows the start of work in one of a queue's children or applications.
func (l *Line) relieve(br *branch) {
	u, r, now := &br.usage, &l.ranks, l.books.Env.Second()
	child, app, halfLife := u.servedQueue, u.servedApp, int64(br.Policy.HalfLife/time.Second)
	if u.servedQueue, u.servedApp = nil, nil; now < u.nextRelief {
		return
	}
	u.nextRelief = now + max(1, halfLife/reliefs)
	longAgo := now - max(1, halfLife/patience)
	if child != nil {
		served := r.standingOfQueue(child)
		for _, other := range members(&br.childOrder, func(other *branch) bool { return other.usage.since <= longAgo }) {
			if isShutOut(r.standingOfQueue(other), served) {
				other.Usage.Halve(now)
				other.usage.since = now
				l.refreshBranch(other)
			}
		}
	}
	if app != nil {
		served := r.standingOfUser(app)
		for _, ln := range members(&br.laneOrder, func(ln *lane) bool { return ln.since <= longAgo }) {
			if other := ln.apps.First().Client.app; ln.since <= longAgo && isShutOut(r.standingOfUser(other), served) {
				other.Usage.Halve(now)
				for _, own := range slices.Clone(u.lanes[ln.account.User]) {
					own.since = 0
					l.refreshLane(own)
				}
			}
		}
	}
}

// isShutOut reports whether one member is behind the other for its past alone, and by more than
// a factor of two.
func isShutOut(waiting, served usage.Standing) bool {
	return waiting.Held < served.Held && waiting.Rank > served.Rank+1
}

func members[T any](order *sorter.Order[T], keep func(T) bool) (kept []T) {
	order.Each(nil, func(e *sorter.Entry[T]) bool {
		if keep(e.Client) {
			kept = append(kept, e.Client)
		}
		return true
	})
	return kept
}
