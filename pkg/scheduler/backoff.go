package scheduler

// With application.unschedasks.backoff N, an application is left alone for a while
// once N of its asks are within quota but find no node, and more asks follow.

func (p *partition) noteForBackoff(app *app) {
	if app.queue.Policy.BackoffAsks > 0 {
		p.mayBackOff.add(app)
	}
}

// backOffBefore starts the backoff in place of a placement, if the asks that were
// passed over on the way to a call for it.
func (p *partition) backOffBefore(a *ask) bool {
	return a.app.queue.Policy.BackoffAsks > 0 && p.backOffIfDue(a.app, a)
}

func (p *partition) backOffUnschedulable() {
	if len(p.mayBackOff.items) == 0 || p.paused {
		return
	}
	apps := p.mayBackOff.items
	p.mayBackOff = roster[*app]{}
	for _, app := range apps {
		if limit := app.queue.Policy.BackoffAsks; limit > 0 && uint64(app.waiting+app.allocations) > limit {
			p.backOffIfDue(app, nil)
		}
	}
}

// backOffIfDue counts the unschedulable asks ahead of next, or all if it is nil.
func (p *partition) backOffIfDue(app *app, next *ask) bool {
	if !app.isSchedulable() || app.waiting == 0 {
		return false
	}
	var unschedulable uint64
	for a, count := range app.waitingGroups() {
		if a == next {
			break
		}
		if next != nil && (a.spec.Priority < next.spec.Priority || a.spec.Priority == next.spec.Priority && next.olderThan(a)) {
			continue
		}
		foundNoNode := a.state == refused || a.state == inLine && !p.hasRoom(a.size) && p.index.Spare.Covers(a.size.Vector)
		if d, offered := a.demand(); foundNoNode && offered && a.accountAdmits() && p.quotaAdmits(app.queue, d) {
			unschedulable += uint64(count)
		}
	}
	// An application that has just served its time gets one run before the next count.
	if unschedulable < app.queue.Policy.BackoffAsks || next != nil && app.backoff.at != 0 && app.backoffEnded == p.stats.Runs {
		return false
	}
	p.timers.arm(&app.backoff, p.now.add(app.queue.Policy.BackoffDelay), func() {
		app.backoffEnded = p.stats.Runs
		p.touchApp(app)
		p.changes++
	})
	p.touchApp(app)
	p.changes++
	return true
}
