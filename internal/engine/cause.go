package engine

import (
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// Blocker is the kind of reason that Why would give for a pending ask, at the cost of the
// depth of its queue.
func (e *Engine) Blocker(now time.Time, partition, app, key string) msg.Blocker {
	e.env.Advance(now)
	if p := e.partition(partition); p != nil {
		return p.reporter.Blocker(app, key)
	}
	return msg.NothingPending
}

// Cause is the sentence that Why would give for a pending ask, less the expected start,
// which may cost a plan.
func (e *Engine) Cause(now time.Time, partition, app, key string) string {
	e.env.Advance(now)
	if p := e.partition(partition); p != nil {
		return p.reporter.Cause(app, key)
	}
	return ""
}
