package usage

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// An Archive keeps the ledgers of one resource manager on a Shelf, in three kinds of volume:
//
//   - one for each month, with the accounts that used anything in it. Those that have changed are
//     written once a day;
//   - recent, with the accounts that have changed since then;
//   - clock, with the second up to which all of that is complete. While no holding changes,
//     nothing else is written.
//
// Every record has its account's holdings and the second up to which it is settled. So a later
// record replaces an earlier one and never adds to it, and a save that is cut short at any
// point charges nothing twice.
//
// An Archive runs off the engine's goroutine, and is not safe for concurrent use.
type Archive struct {
	binder     binder
	partitions map[string]*saved
}

// saved is what the shelf has of one partition.
type saved struct {
	// through is the clock, and inFull the second at which the months were last written. Each
	// is 0 until this archive has written it.
	through, inFull int64
	// owed says that a save of changes has failed.
	hasClock, owed bool
	// from is the first day whose month may be out of date.
	from day
}

const recentVolume, clockVolume = "recent", "clock"

const monthLayout = "200601"

func (m month) volume() string { return m.first().time().Format(monthLayout) }

func monthOfVolume(name string) (month, bool) {
	t, err := time.Parse(monthLayout, name)
	return dayOf(t.Unix()).month(), err == nil
}

// NewArchive returns an archive that puts at most maxPiece bytes in a piece. Load comes first.
func NewArchive(shelf Shelf, maxPiece int) *Archive {
	return &Archive{binder: binder{shelf: shelf, maxPiece: maxPiece, pieces: map[volumeKey][]string{}}, partitions: map[string]*saved{}}
}

// OnLoop calls step where the ledger may be used, with the present second, and waits for it.
type OnLoop func(step func(now int64)) error

// entriesPerStep keeps a step to a few hundred microseconds.
const entriesPerStep = 512

// Save writes what has changed in a ledger. If it fails, the next call makes up for it.
func (a *Archive) Save(partition string, l *Ledger, onLoop OnLoop) error {
	s := a.partitions[partition]
	if s == nil {
		s = &saved{from: endOfDays}
		a.partitions[partition] = s
	}
	var start int64
	var changed, running bool
	var oldest month
	if err := onLoop(func(now int64) {
		root := l.queues[rootPath]
		start, oldest, running = now, l.oldest, root != nil && root.held != nil && !root.held.IsZero()
		changed = l.changed != 0 && (l.changed >= s.through || l.unsavedFrom != endOfDays)
		s.from, l.unsavedFrom = min(s.from, l.unsavedFrom), endOfDays
	}); err != nil {
		return err
	}
	if changed = changed || s.owed; !changed && !running && s.hasClock {
		return nil
	}
	s.owed = changed
	var err error
	switch today := dayOf(start); {
	case !changed && !running:
	case s.inFull == 0 || today != dayOf(s.inFull) || s.from < today:
		if err = a.saveMonths(partition, l, onLoop, max(oldest, min(s.from, today).month()), today.month()); err == nil {
			s.inFull, s.from = start, today
			err = a.dropMonthsBefore(partition, oldest)
		}
		fallthrough
	case changed:
		if err == nil {
			err = a.saveRecent(partition, l, onLoop, s.inFull)
		}
	}
	if err == nil {
		err = a.binder.write(volumeKey{partition, clockVolume}, volume{time: start})
	}
	if err == nil {
		s.through, s.hasClock, s.owed = start, true, false
	}
	return err
}

// saveMonths writes the newest last, since that has every account's holdings.
func (a *Archive) saveMonths(partition string, l *Ledger, onLoop OnLoop, first, present month) error {
	volumes, start := make([]volume, present-first+1), present.first().start()
	err := copyOut(l, onLoop, math.MinInt64, func(e *Entry) {
		changed := e.at >= start
		e.past = e.past.since(first)
		e.settle()
		for i := range volumes {
			m := first + month(i)
			if c := e.past.chunk(m); len(c.body) > 0 || m == present && (e.OfQueue || e.holds() || changed) {
				volumes[i].add(e, e.past[c.start:c.end])
			}
		}
	})
	for i := 0; i < len(volumes) && err == nil; i++ {
		err = a.binder.write(volumeKey{partition, (first + month(i)).volume()}, volumes[i])
	}
	return err
}

func (a *Archive) saveRecent(partition string, l *Ledger, onLoop OnLoop, since int64) error {
	recent := volume{time: since}
	if err := copyOut(l, onLoop, since, func(e *Entry) {
		e.past = e.past.since(dayOf(since).month())
		e.settle()
		var days history
		for d, used := range e.past.rows(dayOf(since), endOfDays) {
			days = days.with(d, used)
		}
		recent.add(e, days)
	}); err != nil {
		return err
	}
	return a.binder.write(volumeKey{partition, recentVolume}, recent)
}

func (a *Archive) dropMonthsBefore(partition string, oldest month) error {
	for key := range a.binder.pieces {
		if m, is := monthOfVolume(key.name); is && key.partition == partition && m < oldest {
			if err := a.binder.keepOnly(key, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyOut passes the accounts that have been settled since some second, and have a use.
func copyOut(l *Ledger, onLoop OnLoop, since int64, each func(*Entry)) error {
	var now int64
	next, stop := iter.Pull(l.toStore(since, func() int64 { return now }))
	defer stop()
	for more := true; more; {
		var entries []*Entry
		if err := onLoop(func(second int64) {
			now = second
			for i := 0; i < entriesPerStep && more; i++ {
				var e *Entry
				if e, more = next(); e != nil {
					entries = append(entries, e)
				}
			}
		}); err != nil {
			return err
		}
		for _, e := range entries {
			each(e)
		}
	}
	return nil
}

// toStore yields nil for each account that it passes over, so that the caller can pace it.
func (l *Ledger) toStore(since int64, now func() int64) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, q := range l.queues {
			var e *Entry
			if q.at >= since && (len(q.columns) > 0 || q.held != nil && !q.held.IsZero()) {
				e = q.Copy(now())
			}
			if !yield(e) {
				return
			}
		}
		for a := range l.accounts() {
			var e *Entry
			if a.at >= since && (len(a.columns) > 0 || !a.Held.IsZero()) {
				a.stored, e = true, a.copy(now())
			}
			if !yield(e) {
				return
			}
		}
	}
}

type entryKey struct {
	queue, user, group string
	ofQueue            bool
}

// Load returns the stored ledgers by partition. All that was held is charged up to the stored
// clock, and is then taken to have ended: what still runs will be reported again.
func (a *Archive) Load(names *resource.Names, now int64) (map[string]*Ledger, error) {
	entries, clocks := map[string]map[entryKey]*Entry{}, map[string]int64{}
	err := a.binder.read(func(key volumeKey, v volume) error {
		s := a.partitions[key.partition]
		if s == nil {
			s = &saved{from: endOfDays}
			a.partitions[key.partition], entries[key.partition] = s, map[entryKey]*Entry{}
		}
		m, isMonth := monthOfVolume(key.name)
		switch {
		case key.name == clockVolume:
			s.hasClock, clocks[key.partition] = true, v.time
		case key.name == recentVolume:
			s.from = dayOf(v.time)
		case !isMonth:
			return fmt.Errorf("no volume is called %q", key.name)
		default: // the save that wrote it may not have reached the next
			s.from = min(s.from, m.first())
		}
		return v.each(func(e *Entry) { overlay(entries[key.partition], e, isMonth) })
	})
	if err != nil {
		return nil, err
	}
	ledgers := map[string]*Ledger{}
	for partition, byKey := range entries {
		through := cmp.Or(clocks[partition], now)
		for _, e := range byKey {
			if e.copied = e.at; e.holds() {
				e.copied = max(e.at, clocks[partition])
			}
		}
		l := Rebuild(names, slices.Collect(maps.Values(byKey)), now)
		l.resumed, ledgers[partition] = min(through, now), l
	}
	return ledgers, nil
}

// overlay takes a later record of an account: its state, and its whole months or single days.
func overlay(entries map[entryKey]*Entry, later *Entry, wholeMonths bool) {
	key := entryKey{later.Queue, later.User, later.Group, later.OfQueue}
	earlier := entries[key]
	if entries[key] = later; earlier == nil || len(earlier.columns) > len(later.columns) {
		return // with fewer columns it is a new account, and the old one has expired
	}
	past := earlier.past
	for c := range later.past.chunks() {
		if wholeMonths {
			past = past.replace(past.chunk(c.month), c.body)
			continue
		}
		for d, used := range c.rows() {
			past = past.with(d, used)
		}
	}
	later.past, later.daily = past, max(later.daily, earlier.daily)
}
