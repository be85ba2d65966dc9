package usage

import (
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// Others is the user and the group of all who come once the ledger has maxAccounts.
	Others      = "(others)"
	maxAccounts = 250_000
	// Past maxHistoryBytes, the oldest months give up their days and keep their totals.
	maxHistoryBytes = 96 << 20
	rootPath        = "root"
)

// Ledger is the usage of one partition.
type Ledger struct {
	names  *resource.Names
	queues map[string]*QueueAccount
	// users has one of each ring of accounts, and size counts them all.
	users map[userKey]*Account
	size  int

	// opened is when this ledger began, and resumed is the second up to which the one before
	// it had charged all work.
	opened, resumed int64
	// changed is the last second in which an Account was added or settled; 0 if none was.
	changed int64
	// unsavedFrom is the first day that has changed other than by the passing of time, since
	// an Archive last asked.
	unsavedFrom day

	// History starts with the month oldest, and has single days from the month daily.
	oldest, daily month
	nextMonth     int64
	historyBytes  int
	// Tests lower these.
	maxAccounts, maxHistoryBytes int
}

type userKey struct {
	queue *QueueAccount
	user  string
}

// NewLedger returns an empty ledger. Holdings have the IDs of names.
func NewLedger(names *resource.Names, now int64) *Ledger {
	l := &Ledger{
		names: names, queues: map[string]*QueueAccount{}, users: map[userKey]*Account{},
		opened: now, resumed: now, unsavedFrom: endOfDays, maxAccounts: maxAccounts, maxHistoryBytes: maxHistoryBytes,
	}
	l.expire(now)
	return l
}

func (l *Ledger) queue(path string, now int64) *QueueAccount {
	q := l.queues[path]
	if q == nil {
		q = &QueueAccount{meter: meter{at: now, halfLife: 1}, ledger: l, path: path}
		l.queues[path] = q
	}
	return q
}

// OpenQueue returns the account of a queue that exists and holds held. It may be called again
// with another half-life, which is that of the parent's order.
func (l *Ledger) OpenQueue(path string, parent *QueueAccount, held *resource.Sum, halfLife time.Duration, now int64) *QueueAccount {
	q := l.queue(path, now)
	q.parent = parent
	if q.at == now && parent != nil {
		parent.Settle(now) // Settle stops at the first that is up to date
	}
	if q.halfLife != halfLife.Seconds() {
		q.Settle(now)
		q.halfLife = halfLife.Seconds()
	}
	q.held = held
	return q
}

// CloseQueue follows the removal of a queue that holds nothing. Its usage stays.
func (l *Ledger) CloseQueue(q *QueueAccount) {
	if q.held, q.parent = nil, nil; q.accounts == 0 && (len(q.columns) == 0 || len(l.queues) > l.maxAccounts) {
		delete(l.queues, q.path)
	}
}

// Open returns the account for an application, which must Close it. The half-life is that of
// the queue's own order.
func (l *Ledger) Open(q *QueueAccount, user, group string, halfLife time.Duration, now int64) *Account {
	a := l.find(q, user, group)
	if a == nil && l.size >= l.maxAccounts {
		if user, group = Others, Others; q.accounts == 0 {
			q = l.queue(rootPath, now)
		}
		a = l.find(q, user, group)
	}
	if a == nil {
		a = l.add(q, user, group, now)
	}
	a.holders++
	for each := range a.peers() {
		if each.halfLife != halfLife.Seconds() {
			each.Settle(now)
			each.halfLife = halfLife.Seconds()
		}
	}
	return a
}

// Close forgets an account that has never used anything.
func (l *Ledger) Close(a *Account) {
	if a.holders--; a.holders == 0 && len(a.past) == 0 && a.today.isZero() && !a.stored {
		l.remove(a)
	}
}

func (l *Ledger) find(q *QueueAccount, user, group string) *Account {
	if first := l.users[userKey{q, user}]; first != nil {
		for a := range first.peers() {
			if a.group == group {
				return a
			}
		}
	}
	return nil
}

func (l *Ledger) add(q *QueueAccount, user, group string, now int64) *Account {
	a := &Account{journal: journal{meter: meter{at: now, halfLife: 1}}, queue: q, user: user, group: group}
	if first := l.users[userKey{q, user}]; first != nil {
		a.peer, first.peer = first.peer, a
	} else {
		a.peer, l.users[userKey{q, user}] = a, a
	}
	l.size++
	q.accounts++
	l.changed = now
	return a
}

func (l *Ledger) remove(a *Account) {
	before := a
	for before.peer != a {
		before = before.peer
	}
	if key := (userKey{a.queue, a.user}); before == a {
		delete(l.users, key)
	} else {
		before.peer, l.users[key] = a.peer, before
	}
	l.size--
	a.queue.accounts--
}

// accounts yields them in no order. Accounts may come and go meanwhile.
func (l *Ledger) accounts() iter.Seq[*Account] {
	return func(yield func(*Account) bool) {
		var ring []*Account
		for _, first := range l.users {
			ring = slices.AppendSeq(ring[:0], first.peers())
			for _, a := range ring {
				if !yield(a) {
					return
				}
			}
		}
	}
}

// touch comes before an account is settled. It keeps the ledger within its caps.
func (l *Ledger) touch(now int64) {
	if now >= l.nextMonth {
		l.expire(now)
	}
	// A week can begin in the month before, and a budget needs its days.
	for l.historyBytes > l.maxHistoryBytes && l.daily < l.oldest+monthsKept-1 {
		l.fold()
	}
}

// expire drops the months that are no longer kept, and the accounts that have nothing left.
func (l *Ledger) expire(now int64) {
	present := dayOf(now).month()
	l.oldest, l.nextMonth = present-monthsKept, (present + 1).first().start()
	l.daily, l.historyBytes = max(l.daily, l.oldest), 0
	start := l.oldest.first().start()
	for a := range l.accounts() {
		a.past = a.past.since(l.oldest)
		if l.historyBytes += len(a.past); a.holders == 0 && len(a.past) == 0 && (a.at < start || a.today.isZero()) {
			l.remove(a)
		}
	}
	for path, q := range l.queues {
		if q.held == nil && q.accounts == 0 && q.at < start {
			delete(l.queues, path)
		}
	}
}

// fold gives up the single days of the oldest month that has them.
func (l *Ledger) fold() {
	l.historyBytes = 0
	for a := range l.accounts() {
		a.past = a.past.folded(l.daily)
		l.historyBytes += len(a.past)
	}
	l.unsavedFrom = min(l.unsavedFrom, l.daily.first())
	l.daily++
}

// SetClock follows a clock that was set from one second to another. The time between is
// neither charged nor forgiven. It visits every account.
func (l *Ledger) SetClock(from, to int64) {
	for a := range l.accounts() {
		a.look(&a.Held, l.names)
		a.advance(from)
		a.closeDay(dayOf(from))
		a.at, a.chargedUntil = to, a.chargedUntil+to-from
	}
	for _, q := range l.queues {
		q.look(q.held, l.names)
		q.decay(from)
		q.at = to
	}
	l.opened, l.resumed, l.changed = l.opened+to-from, l.resumed+to-from, to
	l.unsavedFrom = min(l.unsavedFrom, dayOf(from)-1, dayOf(to)-1)
	l.expire(to)
}
