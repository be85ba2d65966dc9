package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// shapesPerLook is how many shapes, or applications, an asker goes through in one turn.
const shapesPerLook = 1024

// deepLook goes through all the applications of a queue, over several turns. A search of
// the line cannot be resumed, so this takes over when one has passed too many shapes.
type deepLook struct {
	// unranked counts the queue's applications that are yet to be put in order.
	unranked int
	apps     ranking[keyedApp]
	// again says that asks may have come meanwhile which it will not see.
	again bool
}

type keyedApp struct {
	app *books.App
	key sorter.Key
}

// look fills the batch with the first asks in line that may hunt.
func (k *asker) look() {
	b, q := k.books, k.queue
	k.lookAt, k.lookedAt = books.Never, b.Env.Now
	if !b.MayPreemptFor(q) || q.Pending.IsZero() {
		k.deep = nil
		return
	}
	k.awaitChange(k)
	k.hopeless = slices.DeleteFunc(k.hopeless, func(failed hopeless) bool {
		age := cooldown - failed.setback.Until.Since(b.Env.Now)
		return age >= cooldown || age >= freshness && failed.setback.Round != k.round
	})
	// The quota that a booking keeps can hide its own owner from the line.
	for _, booking := range b.Bookings.Owned.Items {
		if a := booking.Owner; a.App.Queue == q && a.Spec.MayPreempt && k.groundFor(a, 0) < grounds && k.isReady(a) {
			k.batch.Push(a)
		}
	}
	shapes, full := 0, false
	onlyByPriority := q.Guarantor() == nil && !q.Policy.ReclaimShare && q.Policy.SortByPriority && q.Children.Len() == 0
	k.line.First(q, line.Goal{
		Admits: func(leaf *books.Queue, d demand.Demand) bool {
			return leaf == q && (byGuarantee.admits(k.common, q, d) || byShare.admits(k.common, q, d) || byPriority.admits(k.common, q, d))
		},
		Accepts: func(s *books.Shape) bool {
			if onlyByPriority && !mayOutrank(q, s.App.Priorities.Highest().Value) {
				return true // nor can any behind it
			}
			shapes++
			full = k.takeFrom(s, max(minBatch, shapes/2))
			return full || shapes == shapesPerLook
		},
	})
	if q.Policy.ReclaimShare && k.families.isStale(k.changes) {
		k.hasCome(k.families.since.Add(freshness))
	}
	switch {
	case full:
		k.lookAt = b.Env.Now
	case shapes < shapesPerLook:
	case k.deep != nil:
		k.deep.again = true
	default:
		k.deep = &deepLook{unranked: q.Apps.Len()}
		k.deep.apps.compare = func(a, b keyedApp) int { return slices.Compare(a.key, b.key) }
	}
}

// takeFrom adds the asks of a shape that may hunt, and reports whether it stopped because
// the batch had that many. It takes at least as many as it had to pass over, so that a long
// run of lost causes is walked only a few times.
func (k *asker) takeFrom(s *books.Shape, enough int) (full bool) {
	stats := &k.books.Env.Stats
	if stats.NodeChecks++; !s.MayPreempt || s.Needs&demand.NodeRoom == 0 || !k.isOver(s.Setback) || k.groundFor(s.Head, 0) == grounds {
		return false
	}
	for a, passed := s.Head, 0; a != nil && k.isOfAge(a); a = a.Next {
		if !k.isReady(a) {
			passed++
			stats.NodeChecks++
		} else if k.batch.Push(a); len(k.batch) >= max(enough, passed) {
			return true
		}
	}
	return false
}

// lookDeeper takes one turn of a deep look. It ranks the applications from the last down,
// since one that ends has the last moved into its place.
func (k *asker) lookDeeper() {
	deep, apps := k.deep, k.queue.Apps.Items
	for range shapesPerLook {
		k.books.Env.Stats.NodeChecks++
		switch deep.unranked = min(deep.unranked, len(apps)); {
		case deep.unranked > 0:
			deep.unranked--
			if app := apps[deep.unranked]; app.Waiting > 0 {
				deep.apps.push(keyedApp{app, k.line.AppKey(nil, app)})
			}
		case deep.apps.Len() == 0:
			if k.deep = nil; deep.again {
				k.lookAt = k.books.Env.Now
			}
			return
		default:
			full := false
			deep.apps.first().app.Shapes.Each(nil, func(e *sorter.Entry[*books.Shape]) bool {
				full = k.takeFrom(e.Client, shapesPerLook)
				return !full
			})
			if full {
				return
			}
			deep.apps.pop()
		}
	}
}

// hasCome reports whether a time has come, and if not plans a look for then.
func (k *asker) hasCome(at books.Instant) bool {
	if at > k.books.Env.Now {
		k.lookAt = min(k.lookAt, at)
	}
	return at <= k.books.Env.Now
}

func (k *asker) isOver(last *books.Setback) bool {
	switch {
	case last == nil:
		return true
	case last.Round == k.round:
		return k.hasCome(max(last.Until, last.MendedAt))
	}
	return k.hasCome(last.Until)
}

func (k *asker) isOfAge(a *books.Ask) bool {
	return k.hasCome(a.Created.Add(k.queue.Policy.PreemptionDelay))
}

func (k *asker) isReady(a *books.Ask) bool {
	return !k.busy[a] && a.Extra().WastedRounds < maxWastedRounds && k.isOfAge(a) && k.isOver(a.Extra().Setback) &&
		(a.Shape == nil || k.isOver(a.Shape.Setback))
}
