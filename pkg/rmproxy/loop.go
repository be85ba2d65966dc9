package rmproxy

import (
	"time"
)

const (
	// The loop drains the inbox, makes one run for all of it, and retries. Each takes
	// at most its slice, so that none starves another.
	drainSlice = 25 * time.Millisecond
	runSlice   = 10 * time.Millisecond
	retrySlice = time.Millisecond
	// Within a slice, the clock is read and readers are served after this much work.
	inputsPerStep    = 256
	decisionsPerStep = 128
	retriesPerStep   = 8
	// After retries that achieved nothing, the loop leaves them alone this many times
	// as long as they took.
	restFactor = 4
)

func (m *manager) loop() {
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	for m.ctx.Err() == nil {
		busy := m.drain()
		busy = m.run() || busy
		if !m.retry() && !busy {
			m.sleep(alarm)
		}
	}
}

// step ends a piece of work, and reports whether a slice that began at start has
// time for another.
func (m *manager) step(start time.Time, slice time.Duration) bool {
	m.shim.flush()
	m.publishEvents()
	m.showProgress()
	select {
	case read := <-m.reads:
		read()
	default:
	}
	m.now = time.Now()
	return m.now.Sub(start) < slice && m.ctx.Err() == nil
}

// drain reports whether it left anything in the inbox.
func (m *manager) drain() (more bool) {
	m.now = time.Now()
	for start := m.now; ; {
		if m.taken == len(m.batch) {
			if m.batch, m.taken = m.inbox.swap(m.batch), 0; len(m.batch) == 0 {
				return false
			}
		}
		for end := min(len(m.batch), m.taken+inputsPerStep); m.taken < end; m.taken++ {
			next := m.batch[m.taken]
			m.batch[m.taken] = item{}
			m.handle(next)
		}
		if !m.step(start, drainSlice) {
			return true
		}
	}
}

func (m *manager) handle(next item) {
	if next.do != nil {
		next.do()
	} else if !m.awaitsGroups(next) {
		// Inputs of one batch keep their order of arrival in their timestamps.
		m.now = m.now.Add(time.Nanosecond)
		m.scheduler.Apply(m.now, next.input)
	}
}

// run reports whether decisions are left.
func (m *manager) run() (more bool) {
	for start := m.now; ; {
		m.followPause()
		more = m.scheduler.Schedule(m.now, decisionsPerStep)
		if !m.step(start, runSlice) || !more {
			return more
		}
	}
}

// retry reports whether it did anything.
func (m *manager) retry() bool {
	if due := m.retryDeadline(); due.IsZero() || due.After(m.now) {
		return false
	}
	start, before := m.now, m.scheduler.Stats()
	for more := true; more; {
		more = m.scheduler.Retry(m.now, retriesPerStep)
		more = m.step(start, retrySlice) && more && m.inbox.len() == 0
	}
	if after := m.scheduler.Stats(); after.Allocations == before.Allocations && after.Preemptions == before.Preemptions {
		m.restUntil = m.now.Add(restFactor * m.now.Sub(start))
	}
	return true
}

func (m *manager) retryDeadline() time.Time {
	_, due := m.scheduler.Deadlines()
	if !due.IsZero() && due.Before(m.restUntil) {
		return m.restUntil
	}
	return due
}

// sleep returns when there may be work. Readers are served meanwhile.
func (m *manager) sleep(alarm *time.Timer) {
	wake, _ := m.scheduler.Deadlines()
	if retry := m.retryDeadline(); wake.IsZero() || !retry.IsZero() && retry.Before(wake) {
		wake = retry
	}
	if wake.IsZero() {
		alarm.Stop()
	} else {
		alarm.Reset(time.Until(wake))
	}
	m.window.heart.beat(asleep)
	defer m.window.heart.beat(working)
	for {
		select {
		case read := <-m.reads:
			m.now = time.Now()
			read()
			continue
		case <-m.inbox.filled:
		case <-alarm.C:
		case <-m.ctx.Done():
		}
		return
	}
}
