package reference

import (
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	// quietTime is longer than any delay in a transcript, but for a lasting gang's.
	quietTime = 50 * time.Second
	maxRounds = 2000
)

// runUntilQuiet follows the deadlines until there has been no progress for
// quietTime. Unless the resource manager is deaf, it confirms every release and
// submits each victim again.
func (w *world) runUntilQuiet(deaf bool) {
	quietAt, evictions := w.now.Add(quietTime), w.counts.evictions
	for round := 0; ; round++ {
		w.expect(round < maxRounds, "the scheduler never comes to rest")
		before := w.progress
		w.runAll()
		if !deaf {
			for _, a := range filter(w.asks, func(a *ask) bool { return a.leaving != msg.Stopped }) {
				w.confirm(a, true)
			}
		}
		w.expect(w.counts.evictions-evictions <= 20+5*len(w.asks), "evictions do not come to an end")
		if w.progress != before {
			quietAt = w.now.Add(quietTime)
			continue
		}
		at, armed := w.scheduler.NextDeadline()
		if !armed || at.After(quietAt) {
			w.now = quietAt
			return
		}
		// Retries are many and alike, so the clock moves a second or more at a time.
		w.now = w.now.Add(max(at.Sub(w.now), time.Second))
	}
}

// rest lets the scheduler do all that it will, and checks what it leaves.
func (w *world) rest(deaf bool) {
	w.runUntilQuiet(deaf)
	w.tally()
	w.counts.rests++
	waiting, mayTick := w.pendingAsks(), false
	for _, a := range w.asks {
		if a.app == nil {
			continue
		}
		backedOff := w.checkReason(a) == msg.Backoff
		if a.stage != pending || w.paused {
			continue
		}
		mayTick = mayTick || a.refused || a.RequiredNode != "" && w.awaitsSwap(a) || w.mayBackOff(a.app) || a.hold > starving && deaf
		if backedOff {
			continue
		}
		if n := w.nodeFor(a); n != nil {
			failf("%s waits, but could run on %s", a.Key, n.id)
		}
		w.expect(w.isHalted(a.app) || !w.canSwap(a), "%s waits, but could replace a placeholder", a.Key)
		if w.mayBackOff(a.app) {
			continue
		}
		if victim := w.missedVictim(a); victim != nil {
			failf("%s waits, but could evict %s", a.Key, victim.Key)
		}
		w.expect(!w.couldClear(a), "%s waits, but could clear the node it requires", a.Key)
		w.expect(a.signalled || !w.wantsNodes(a) || !w.fitTogether(a, waiting), "the autoscaler has not heard of %s", a.Key)
		w.expect(a.hold == noHold || !w.isHalted(a.app), "%s is suspended, but keeps its hold", a.Key)
	}
	for _, q := range w.queues {
		if victim := w.couldShed(q); victim != nil && !w.paused {
			failf("%s stays over its max, but could shed %s", q.path, victim.Key)
		}
	}
	if at, armed := w.scheduler.NextDeadline(); armed && !mayTick {
		w.expect(at.Sub(w.now) > time.Minute, "the clock ticks on with nothing to retry")
	}
	w.checkReservations()
}

func (w *world) checkReservations() {
	listed, _ := w.scheduler.Reservations("")
	w.expect(len(listed) == len(w.reservations), "there are %d reservations, not %d", len(listed), len(w.reservations))
	for _, status := range listed {
		r := w.reservation(status.ID)
		w.expect(r != nil && boundsOf(status.Idle).amounts == r.idle && (status.Inactive == "") == (r.node != nil), "reservation %s is wrong: %+v", status.ID, status)
	}
}

// finish ends all work as soon as it runs, but for gangs that are not yet whole.
// Unless room was taken from them, no two of those may be left waiting for each other.
func (w *world) finish() {
	for ended := true; ended; {
		w.runUntilQuiet(false)
		w.tally()
		ended = false
		for _, a := range filter(w.asks, func(a *ask) bool { return a.stage == allocated && (a.app == nil || !a.Placeholder || !a.app.forming()) }) {
			w.end(a.App, a.Key, msg.Stopped)
			ended = true
		}
	}
	w.tally()
	stuck := filter(w.apps, func(p *app) bool {
		var asked amounts
		for _, a := range w.asksOf(p) {
			if a.stage == pending && a.Placeholder {
				asked = asked.plus(a.size)
			}
		}
		return p.started() && p.gangNeed().fitsIn(asked)
	})
	if len(stuck) > 1 {
		failf("gangs %s and %s are deadlocked", stuck[0].id, stuck[1].id)
	}
}

// empty ends everything. No timer may outlive that, and no ledger keep a trace: a
// fresh queue must be able to fill every node to the brim.
func (w *world) empty() {
	w.play(parseLine("pause off"))
	for len(w.asks) > 0 {
		w.end(w.asks[0].App, w.asks[0].Key, msg.Stopped)
	}
	w.runUntilQuiet(false)
	for _, p := range w.apps {
		w.expect(p.state == msg.New || p.state == msg.Accepted, "%s has nothing left, but is %s", p.id, p.state)
		w.play(line{"remove", p.id})
	}
	w.play(parseLine("resume root"))
	w.draft = newDraft()
	for _, text := range []string{"queue root.last", "reload", "app last queue=root.last"} {
		w.play(parseLine(text))
	}
	w.tally()
	for _, n := range w.nodes {
		w.play(line{"open", n.id})
		w.play(line{"ask", "last-" + n.id, "app=last", "size=" + n.shared().atLeast(amounts{}).String(), "requires=" + n.id})
	}
	w.runAll()
	w.expect(len(w.pendingAsks()) == 0, "the emptied nodes have no room for %s", keys(w.pendingAsks()))
	w.play(parseLine("remove last"))
	for range 2 {
		w.now = w.now.Add(100 * time.Hour)
		w.runAll()
	}
	_, armed := w.scheduler.NextDeadline()
	w.expect(!armed && len(w.queues) == 2, "a timer or a queue outlives all work")
}
