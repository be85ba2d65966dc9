package usage

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Entry is a copy of an Account or a QueueAccount, for use on any goroutine. Making one is
// cheap, and the work of settling it falls to its reader.
type Entry struct {
	Queue, User, Group string
	// OfQueue marks the copy of a QueueAccount, which has no days.
	OfQueue bool
	journal
	// copied is when it was made, and daily the ledger's first month with single days.
	copied int64
	daily  month
}

// Accounts yields a copy of each account, as of what now returns at that point. The ledger
// may change between two.
func (l *Ledger) Accounts(now func() int64) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for a := range l.accounts() {
			if !yield(a.copy(now())) {
				return
			}
		}
	}
}

// Entries is like Accounts, and takes in those of queues.
func (l *Ledger) Entries(now func() int64) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, q := range l.queues {
			if !yield(q.Copy(now())) {
				return
			}
		}
		l.Accounts(now)(yield)
	}
}

func (a *Account) copy(now int64) *Entry {
	l := a.queue.ledger
	a.look(&a.Held, l.names)
	return &Entry{Queue: a.queue.path, User: a.user, Group: a.group, journal: journal{a.clone(), slices.Clone(a.today), a.past}, copied: now, daily: l.daily}
}

// Copy returns the account as of now.
func (q *QueueAccount) Copy(now int64) *Entry {
	q.look(q.held, q.ledger.names)
	return &Entry{Queue: q.path, OfQueue: true, journal: journal{meter: q.clone()}, copied: now, daily: q.ledger.daily}
}

// settle brings the copy up to when it was made, with all its days in past.
func (e *Entry) settle() {
	if e.OfQueue {
		e.decay(e.copied)
		return
	}
	e.advance(e.copied)
	e.closeDay(dayOf(e.copied))
}

// UsedSince returns what the account has used of one resource from a midnight on.
func (e *Entry) UsedSince(midnight time.Time, resourceName string) (used Seconds) {
	e.settle()
	i := slices.IndexFunc(e.columns, func(c column) bool { return c.name == resourceName })
	for _, amounts := range e.past.rows(dayOf(midnight.Unix()), dayOf(e.copied)+1) {
		if i >= 0 && i < len(amounts) {
			used = used.Plus(amounts[i])
		}
	}
	return used
}

// Rebuild returns a ledger with the usage of the entries, in which nothing is held.
func Rebuild(names *resource.Names, entries []*Entry, now int64) *Ledger {
	l := NewLedger(names, now)
	for _, e := range entries {
		e.settle()
		l.restore(e, now)
	}
	l.expire(now)
	l.changed = 0
	return l
}

// restore adds an entry that is settled.
func (l *Ledger) restore(e *Entry, now int64) {
	q, restored := l.queue(e.Queue, now), e.clone()
	restored.at = min(restored.at, now) // the clock may have been set back
	if l.daily = max(l.daily, e.daily); e.OfQueue {
		q.meter = restored
		return
	}
	a := l.add(q, e.User, e.Group, now)
	a.meter, a.past, a.stored, a.wasRunning, a.chargedUntil = restored, e.past, true, e.holds(), restored.at
}

// isWithin reports whether path is the queue ancestor or lies below it.
func isWithin(path, ancestor string) bool {
	rest, found := strings.CutPrefix(path, ancestor)
	return found && (rest == "" || rest[0] == '.')
}

// ParentPath returns the path of a queue's parent, which is empty for root.
func ParentPath(path string) string { return path[:max(0, strings.LastIndexByte(path, '.'))] }
