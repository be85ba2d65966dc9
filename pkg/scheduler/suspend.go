package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// suspensions are kept by name, so that they also hold for an application or
// queue that comes back after a restart.
type suspensions struct {
	suspendedApps, suspendedQueues map[string]bool
}

// Suspend stops placements for an application or for a queue's subtree, or lets
// them go on. Running work stays and counts.
func (s *Scheduler) Suspend(now time.Time, what msg.Suspension, suspended bool) error {
	p, err := s.operate(now, what.Partition)
	if err != nil {
		return err
	}
	what.Partition, what.Queue = p.name, strings.ToLower(what.Queue)
	was := p.suspendedApps[what.App] || p.suspendedQueues[what.Queue]
	switch {
	case (what.App == "") == (what.Queue == ""):
		return fmt.Errorf("%w: name either an application or a queue", msg.ErrInvalid)
	case !was && what.App != "" && p.apps[what.App] == nil:
		return fmt.Errorf("%w: application %q is not running", msg.ErrNotFound, what.App)
	case !was && what.Queue != "" && p.queueAt(what.Queue) == nil:
		return fmt.Errorf("%w: queue %q does not exist", msg.ErrNotFound, what.Queue)
	case was == suspended:
		return nil
	case p.journal != nil:
		if err := p.journal.SaveSuspension(what, suspended); err != nil {
			return err
		}
	}
	p.setSuspended(what, suspended)
	return nil
}

// Suspensions lists what is suspended in a partition: queues, then applications.
func (s *Scheduler) Suspensions(partition string) []msg.Suspension {
	if p := s.partition(partition); p != nil {
		return p.listSuspensions()
	}
	return nil
}

func (p *partition) listSuspensions() (list []msg.Suspension) {
	for _, path := range slices.Sorted(maps.Keys(p.suspendedQueues)) {
		list = append(list, msg.Suspension{Partition: p.name, Queue: path})
	}
	for _, id := range slices.Sorted(maps.Keys(p.suspendedApps)) {
		list = append(list, msg.Suspension{Partition: p.name, App: id})
	}
	return list
}

func (p *partition) setSuspended(what msg.Suspension, suspended bool) {
	names, name := p.suspendedApps, what.App
	if name == "" {
		names, name = p.suspendedQueues, what.Queue
	}
	if names[name] = true; !suspended {
		delete(names, name)
	}
	if app := p.apps[what.App]; app != nil {
		app.suspended = suspended
		p.touchApp(app)
		p.suspensionChanged(app)
	} else if q := p.queueAt(what.Queue); q != nil {
		q.suspended = suspended
		p.touchQueue(q)
		q.walk(func(below *queue) {
			for _, app := range below.apps.items {
				p.suspensionChanged(app)
			}
		})
	}
}

// suspensionChanged wakes the asks that wait outside the orders.
func (p *partition) suspensionChanged(app *app) {
	for a := range app.aside.all() {
		switch a.state {
		case held:
			p.wakeHold(a.extra.hold)
		case awaitingSwap:
			p.wakeSwaps(a.taskGroup())
		}
	}
}

func (p *partition) forgetSuspension(app *app) {
	if !app.suspended {
		return
	}
	// If the store fails, the suspension stays in both places, where an operator sees it.
	if p.journal == nil || p.journal.SaveSuspension(msg.Suspension{Partition: p.name, App: app.id}, false) == nil {
		delete(p.suspendedApps, app.id)
	}
}

// suspendedQueue returns the nearest suspended queue from q up, or nil.
func (q *queue) suspendedQueue() *queue {
	for q != nil && !q.suspended {
		q = q.parent
	}
	return q
}

// isHalted reports whether not even room that was promised may be taken.
func (app *app) isHalted() bool {
	return app.suspended || app.state == msg.Failing || app.queue.suspendedQueue() != nil
}
