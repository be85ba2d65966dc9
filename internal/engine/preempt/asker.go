package preempt

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/inspect"
)

const (
	// cooldown follows a hunt that was lost.
	cooldown = 15 * time.Second
	// freshness is how long one hunt's result serves others although the books have changed.
	// It also spaces the looks at a queue that waits for a change.
	freshness = time.Second
	// minBatch is how many asks are taken from the line at a time, at least, and how many
	// are started in one turn.
	minBatch = 16
	// The oldest hunt in the background gets one turn in oldestShare.
	oldestShare = 4
	// maxShared bounds the results that a queue keeps for other asks.
	maxShared = 64
)

// asker runs the hunts of one queue. It looks at the line when an ask comes of age, and
// again only if something has changed.
//
// Asks hunt one after another, in policy order. But only a look at every node shows that
// predicates refuse an ask everywhere, so a hunt that is rebuffed goes on in the
// background, and lets the next ask start. The oldest such hunt gets a fixed share of
// the turns.
type asker struct {
	*common
	queue *books.Queue
	timer books.Timer
	// awaitChange has it look at the line again after the next change.
	awaitChange func(*asker)
	// lookAt is when to take asks from the line, and lookedAt when that was last done.
	lookAt, lookedAt books.Instant
	// coolsAt is when the cooldown of the last lost hunt ends.
	coolsAt books.Instant
	dormant bool

	batch      collections.FIFO[*books.Ask]
	deep       *deepLook
	current    *attempt
	background []*attempt
	// rotation is the background hunt that has the spare turns.
	rotation int
	turns    int
	busy     map[*books.Ask]bool // the asks that have an attempt

	hopeless []hopeless
	bequests []bequest
}

// attempt is one ask's hunts, on each ground in turn.
type attempt struct {
	*hunt
	// setback is what the ask will get if all are lost.
	setback books.Setback
	// refused says that predicates had a part in that, and peculiar that anything had
	// which may not hold for a larger ask.
	refused, peculiar bool
}

// hopeless is an ask, or a gang of equal members, for which there were no victims. It
// answers for all that need as much of the same resources, have no higher priority, and can
// use no other nodes.
type hopeless struct {
	scope    *books.Class
	member   *demand.Size
	count    int
	priority int32
	setback  *books.Setback
}

// bequest is the findings of a hunt that was won.
type bequest struct {
	*findings
	ground   ground
	size     *demand.Size
	scope    *books.Class
	priority int32
	// app is set if predicates have shaped the findings, which then serve no other.
	app *books.App
}

// scopeOf returns the class of an ask if that is known in advance, and else nil.
func scopeOf(a *books.Ask) *books.Class {
	if c := a.Class(); c != nil && c.HasScope() {
		return c
	}
	return nil
}

// takeTurn does a bounded amount of work, and arms the timer for the next turn.
func (k *asker) takeTurn() {
	now := k.books.Env.Now
	if k.isBusy() {
		k.arm(now)
		return
	}
	k.line.Flush()
	if k.turns++; k.turns%oldestShare == 0 && len(k.background) > 0 {
		k.resume(0)
	} else if !k.huntInOrder() && len(k.background) > 0 {
		k.rotation %= len(k.background)
		if k.resume(k.rotation) == rebuffed {
			k.rotation++
		}
	}
	switch {
	case k.current != nil || len(k.batch) > 0 || k.deep != nil || len(k.background) > 0:
		k.arm(now)
	case k.lookAt != books.Never:
		k.arm(k.lookAt)
	}
	if !k.timer.Armed() || k.timer.At > now {
		k.bequests = nil
		k.hopeless = slices.DeleteFunc(k.hopeless, func(failed hopeless) bool { return failed.setback.Round != k.round })
	}
}

func (k *asker) arm(at books.Instant) {
	if at = max(at, k.books.Env.Now); !k.timer.Armed() || k.timer.At > at {
		k.books.Env.Hunts.Arm(&k.timer, at, k.takeTurn)
	}
}

// huntInOrder gives the turn to the first asks that are not in the background, and reports
// whether there were any.
func (k *asker) huntInOrder() (found bool) {
	env := k.books.Env
	switch {
	case k.current != nil || len(k.batch) > 0:
	case k.lookAt <= env.Now:
		k.look()
	case k.deep != nil:
		k.lookDeeper()
	}
	found = k.current != nil || len(k.batch) > 0
	for limit, started := env.Effort()+turnEffort/2, 0; env.Effort() < limit && !k.isBusy(); {
		if k.current != nil {
			switch k.advance(k.current) {
			case unfinished:
				continue
			case rebuffed:
				k.background = append(k.background, k.current)
			}
			k.current = nil
			k.line.Flush()
		}
		if started++; len(k.batch) == 0 || started > minBatch {
			break
		}
		k.current = k.start(k.batch.Pop())
	}
	return found
}

func (k *asker) resume(i int) outcome {
	result := k.advance(k.background[i])
	if result > rebuffed {
		k.background = slices.Delete(k.background, i, i+1)
	}
	return result
}

// groundFor returns the first ground, from some on, on which a may hunt; grounds if none.
func (k *asker) groundFor(a *books.Ask, from ground) ground {
	for from < grounds && !k.mayHunt(a, from) {
		from++
	}
	return from
}

// start returns nil if the ask has no need or no hope of a hunt.
func (k *asker) start(a *books.Ask) *attempt {
	if !a.IsPending() || !k.isReady(a) {
		return nil
	}
	g, members := k.groundFor(a, 0), a.Members()
	if g == grounds {
		return nil
	}
	setback := books.Setback{MendedAt: books.Never, Round: k.round}
	if slices.ContainsFunc(members, func(m *books.Ask) bool { return !m.Spec.MayPreempt || m.Spec.RequiredNode != "" }) {
		k.setBack(a, setback, true)
		return nil
	}
	if a.Extra().Veto == nil && a.State == books.InLine && k.books.CanRun(a) {
		// The next run will place it, or find that predicates refuse it.
		a.Shape.Setback = &books.Setback{Until: k.books.Env.Now.Add(freshness)}
		k.isOver(a.Shape.Setback)
		return nil
	}
	if easier := k.hopelessBeside(members); easier != nil {
		k.setBack(a, *easier, true)
		return nil
	}
	k.busy[a] = true
	return &attempt{hunt: k.newHunt(a, g, k.inherit(a, g)), setback: setback}
}

// advance gives an attempt a turn, and ends it if that was its last.
func (k *asker) advance(t *attempt) outcome {
	meter := &k.books.Env.Meter
	began := meter.Begin(inspect.Preemption)
	result := t.takeTurn()
	meter.End(inspect.Preemption, began)
	a := t.head
	switch result {
	case unfinished, rebuffed:
		return result
	case won:
		k.bequeath(t.hunt)
	case moot:
		k.lookAt = k.books.Env.Now
	case lost:
		t.setback.MendedAt = min(t.setback.MendedAt, t.right.retryAt)
		t.refused, t.peculiar = t.refused || t.wasRefused, t.peculiar || t.isPeculiar()
		if g := k.groundFor(a, t.right.ground+1); g < grounds {
			t.hunt = k.newHunt(a, g, k.inherit(a, g))
			return unfinished
		}
		k.lose(t)
	}
	delete(k.busy, a)
	return result
}

func (k *asker) lose(t *attempt) {
	// Predicates may change their minds at any time, and a stale summary may have hidden a ground.
	if t.refused || k.queue.Policy.ReclaimShare && k.families.isStale(k.changes) {
		t.setback.MendedAt = 0
	}
	k.setBack(t.head, t.setback, !t.refused)
	first := t.members[0]
	mixed := slices.ContainsFunc(t.members, func(m *books.Ask) bool { return m.Size != first.Size || scopeOf(m) != scopeOf(first) })
	if !t.peculiar && !mixed && len(k.hopeless) < maxShared {
		k.hopeless = append(k.hopeless, hopeless{scopeOf(first), first.Size, len(t.members), t.right.lowest.Spec.Priority, t.head.Extra().Setback})
	}
}

// setBack starts the cooldown of an ask, and with alike that of all in its shape.
func (k *asker) setBack(a *books.Ask, setback books.Setback, alike bool) {
	setback.Until = k.books.Env.Now.Add(cooldown)
	if a.Edit().Setback = &setback; alike && a.Shape != nil {
		a.Shape.Setback = &setback
	}
	k.coolsAt = setback.Until
	k.isOver(&setback)
}

func (k *asker) hopelessBeside(members []*books.Ask) *books.Setback {
	for _, failed := range k.hopeless {
		if len(members) >= failed.count && !slices.ContainsFunc(members, func(m *books.Ask) bool {
			return failed.scope != nil && scopeOf(m) != failed.scope || m.Spec.Priority > failed.priority ||
				len(m.Size.Vector) != len(failed.member.Vector) || !failed.member.FitsIn(m.Size.Vector)
		}) {
			return failed.setback
		}
	}
	return nil
}

func (k *asker) bequeath(h *hunt) {
	doubted := h.survey.refused != nil || h.survey.doubtful != nil
	if f := h.bequest(); f != nil && len(k.bequests) < maxShared {
		left := bequest{findings: f, ground: h.right.ground, size: h.head.Size, scope: scopeOf(h.head), priority: h.head.Spec.Priority}
		if doubted {
			left.app = h.head.App
		}
		k.bequests = append(k.bequests, left)
	} else {
		k.spareSurvey = h.survey
	}
}

// inherit returns findings that a's hunt can go on from, or nil.
func (k *asker) inherit(a *books.Ask, g ground) (found *findings) {
	k.bequests = slices.DeleteFunc(k.bequests, func(left bequest) bool {
		if k.books.Env.Now.Since(left.since) >= freshness {
			return true
		}
		if found != nil || left.ground != g || left.size != a.Size || left.scope != scopeOf(a) || left.priority != a.Spec.Priority ||
			left.app != nil && left.app != a.App || len(a.Members()) > 1 {
			return false
		}
		found = left.findings
		return true
	})
	return found
}
