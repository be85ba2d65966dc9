package usage

import (
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// QueueAccount has the decayed usage of a queue's subtree. Its days are those of the
// accounts in it.
type QueueAccount struct {
	meter
	ledger *Ledger
	path   string
	// held and parent are set while the queue exists.
	held   *resource.Sum
	parent *QueueAccount
	// accounts counts those of its own applications.
	accounts int
}

// Settle must be called before the queue's holdings change. It settles those above it too.
func (q *QueueAccount) Settle(now int64) {
	if q.at != now {
		q.settle(now)
	}
}

func (q *QueueAccount) settle(now int64) {
	q.ledger.touch(now)
	for ; q != nil && q.at != now; q = q.parent {
		q.look(q.held, q.ledger.names)
		q.decay(now)
	}
}

// journal is a meter with the days behind it.
type journal struct {
	meter
	// today is what it has used on the day of at.
	today row
	past  history
}

// advance settles the days and the decayed totals. look must come first.
func (j *journal) advance(until int64) {
	holds := j.holds()
	if holds && len(j.today) < len(j.columns) {
		j.today = slices.Concat(j.today, make(row, len(j.columns)-len(j.today)))
	}
	for from := j.at; from < until; {
		today := dayOf(from)
		to := min(until, (today + 1).start())
		for i := 0; holds && i < len(j.columns); i++ {
			j.today[i] = j.today[i].Plus(Product(j.columns[i].held, to-from))
		}
		if from = to; dayOf(to) != today {
			j.closeDay(today)
		}
		if !holds {
			break
		}
	}
	j.decay(until)
}

func (j *journal) closeDay(d day) {
	j.past = j.past.plus(d, j.today)
	clear(j.today)
}

// Account has the usage of one user and group in one queue.
type Account struct {
	journal
	// Held is what it holds now. Settle must be called before that changes.
	Held        resource.Sum
	queue       *QueueAccount
	user, group string
	// peer is the next in the ring of the user's accounts in this queue.
	peer *Account
	// chargedUntil is the second up to which work that is no longer held has been charged.
	chargedUntil int64
	holders      int32
	// stored says that an Archive may have it, and wasRunning that it held something when
	// the ledger was last stored, before a restart.
	stored, wasRunning bool
}

// Settle must be called before Held changes.
func (a *Account) Settle(now int64) {
	if a.at != now {
		a.settle(now)
	}
}

func (a *Account) settle(now int64) {
	l := a.queue.ledger
	l.touch(now)
	l.changed = now
	l.historyBytes -= len(a.past)
	a.look(&a.Held, l.names)
	a.advance(now)
	l.historyBytes += len(a.past)
}

// Release takes size out of Held.
func (a *Account) Release(size resource.Vector) {
	a.Held.Sub(size)
	a.chargedUntil = a.at
}

func (a *Account) peers() iter.Seq[*Account] {
	return func(yield func(*Account) bool) {
		for each := a; yield(each) && each.peer != a; each = each.peer {
		}
	}
}

// recoveryTime is how long after a restart work that gives no start is taken to be recovered.
const recoveryTime = int64(10 * time.Minute / time.Second)

// UnchargedSince returns the second from which work that is found running is still to be
// charged. started is when it began, or 0 if that is not known. No time is charged twice, even
// if the same work is released and reported again.
func (a *Account) UnchargedSince(started, now int64) int64 {
	l := a.queue.ledger
	if started == 0 && (!a.wasRunning || now > l.opened+recoveryTime) {
		return now
	}
	return min(now, max(started, l.resumed, a.chargedUntil))
}

// ChargePast charges work that ran unseen, in a queue, from an earlier second until now.
func (a *Account) ChargePast(in *QueueAccount, size resource.Vector, from, now int64) {
	l := a.queue.ledger
	a.Settle(now)
	in.Settle(now)
	for _, e := range size {
		a.addPast(l.names.Name(e.ID), e.Amount, from)
		for q := in; q != nil; q = q.parent {
			q.addPast(l.names.Name(e.ID), e.Amount, from)
		}
	}
	l.historyBytes -= len(a.past)
	from = max(from, l.oldest.first().start())
	l.unsavedFrom = min(l.unsavedFrom, dayOf(from))
	for used := make(row, len(a.columns)); from < now; from = (dayOf(from) + 1).start() {
		for _, e := range size {
			if i := a.find(l.names.Name(e.ID), 0); i >= 0 {
				used[i] = Product(e.Amount, min(now, (dayOf(from)+1).start())-from)
			}
		}
		if dayOf(from) == dayOf(now) {
			a.today = a.today.plus(used)
		} else {
			a.past = a.past.plus(dayOf(from), used)
		}
	}
	l.historyBytes += len(a.past)
}
