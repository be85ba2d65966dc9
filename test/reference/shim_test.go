package reference

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// verdict is a predicate call that passed.
type verdict struct {
	ask      *ask
	node     *node
	allocate bool
}

var errRefused = errors.New("refused")

var (
	terminationNames = [...]string{msg.Stopped: "stopped", msg.TimedOut: "timeout", msg.Preempted: "preempted", msg.Replaced: "replaced"}
	questions        = map[bool]string{true: "as it is", false: "if it had room"}
)

var entered = func() (all [msg.AppStates]milestone) {
	for _, state := range []msg.AppState{msg.Accepted, msg.Running, msg.Completing, msg.Completed, msg.Failing, msg.Failed, msg.Resuming, msg.Expired} {
		all[state] = newMilestone("application became " + state.String())
	}
	return all
}()

const maxPredicateCalls = 1_000_000 // in one step

// shim takes the scheduler's calls, and hands each to its checks. Each call first catches up
// with the events, so that the model sees holds and effects in the order in which they happened.
type shim struct {
	m           *model
	log         *journal
	edit        *editor
	quota       *quotaRules
	room        *roomRules
	predicates  *predicateChecks
	windows     *windowChecks
	bookings    *bookingChecks
	gangs       *gangChecks
	swaps       *swapChecks
	timeouts    *timeoutChecks
	placements  *placementChecks
	evictions   *evictionChecks
	overruns    *overrunChecks
	autoscaler  *autoscalerChecks
	disruptions *disruptionChecks
	reclaims    *reclaimChecks

	events events.Batch
	// These describe the call into the scheduler that is under way.
	answers        []answer
	requestedQueue string
	starting       *app
	unheld         []endedHold // since the last decision or predicate call
	predicateCalls int
	assumptions    int // of a rehearsal
	changedModel   bool
}

func (sh *shim) NodeAccepted(id string) { sh.answered(nodeAccepted, id, "") }

func (sh *shim) NodeRejected(id, reason string) { sh.answered(nodeRejected, id, reason) }

func (sh *shim) AppAccepted(id string) { sh.answered(appAccepted, id, "") }

func (sh *shim) AppRejected(id, reason string) { sh.answered(appRejected, id, reason) }

func (sh *shim) AskRejected(_, key, reason string) { sh.answered(askRejected, key, reason) }

func (sh *shim) answered(with answer, name, reason string) {
	sh.effect(string(with)+":", name, reason)
	expect(!sh.m.deciding, "%s came unasked, for %s", with, name)
	sh.answers = append(sh.answers, with)
}

func (sh *shim) AppUpdated(id string, state msg.AppState, message string) {
	sh.effect("app", id, state.String(), message)
	sh.log.progress++
	sh.log.reach(entered[state])
	p := sh.m.app(id)
	switch {
	case state == msg.Expired:
		expect(p == nil, "live application %s expired", id)
	case p == nil:
		failf("%s, which has ended, became %s", id, state)
	case state == msg.Running && sh.m.deciding:
		sh.starting = p // its slot is checked with the allocation that follows
	case state == msg.Completed || state == msg.Failed:
		left := find(sh.m.asks, func(a *ask) bool { return a.app == p && (state == msg.Completed || a.stage == allocated) })
		expect(left == nil, "%s became %s with work left", id, state)
		sh.edit.removeApp(p)
	case state == msg.Failing || state == msg.Resuming:
		sh.timeouts.checkGivingUp(p, state)
		fallthrough
	default:
		p.state = state
	}
}

func (sh *shim) Allocated(spec *msg.Ask, size resource.Vector, nodeID string) {
	sh.effect(spec.Key, "->", nodeID)
	a, n := sh.m.ask(spec.Key), sh.m.node(nodeID)
	expect(a != nil && n != nil && slices.Equal(size, a.size.vector()), "%s was placed on %s, but there is no such ask, size or node", spec.Key, nodeID)
	sh.log.progress++
	if a.vacated != nil {
		sh.swaps.endSwap(a, n)
	}
	if a.unannounced {
		expect(a.node == n, "%s was announced on %s, but is on %s", a.Key, n.id, a.node.id)
		a.unannounced = false
		return
	}
	expect((sh.m.deciding || sh.m.isProxied) && !sh.m.paused && a.stage == pending, "%s was placed out of the blue", a.Key)
	// The decision was made before the holds that it ends: its own, and those outside the rack that it pins.
	undone := slices.DeleteFunc(sh.unheld, func(ended endedHold) bool { return ended.ask != a && (ended.ask.app != a.app || !a.requiresRack()) })
	for _, ended := range undone {
		ended.ask.hold, ended.ask.held = ended.kind, ended.node
	}
	sh.placements.checkPlacement(a, n)
	for _, ended := range undone {
		ended.ask.hold, ended.ask.held = noHold, nil
	}
	if sh.starting == a.app {
		a.app.state = msg.Running
	}
	sh.starting, sh.predicates.passed, sh.predicates.trying, sh.unheld = nil, nil, nil, nil
	sh.edit.allocate(a, n, sh.m.now)
}

func (sh *shim) Released(spec *msg.Ask, why msg.Termination, message string) {
	sh.effect(spec.Key, "released as", terminationNames[why]+":", message)
	a := sh.m.ask(spec.Key)
	if why == msg.Stopped {
		expect(a == nil, "%s was stopped, but should still run", spec.Key)
		return
	}
	expect(a != nil && a.leaving == msg.Stopped, "%s was told to stop, but is not running", spec.Key)
	sh.log.progress++
	sh.gangs.closeAnnouncement()
	sh.m.tally()
	switch why {
	case msg.Preempted:
		sh.disruptions.checkReleased(a, message)
		if !sh.overruns.checkOverrun(a, message) {
			sh.overruns.closeCut()
			sh.evictions.checkEviction(a, message)
		}
	case msg.Replaced:
		sh.swaps.beginSwap(sh.m.ask(strings.TrimPrefix(message, "replaced by ")), a)
	default:
		sh.timeouts.checkTimeout(a)
	}
	if sh.evictions.hunt == nil {
		sh.reclaims.forget()
	}
	if a.leaving = why; a.stage != allocated {
		sh.edit.release(a)
	}
}

func (sh *shim) BudgetsOf(spec *msg.Ask) []*msg.DisruptionBudget {
	if a := sh.m.ask(spec.Key); a != nil {
		return a.budgets
	}
	return nil
}

func (sh *shim) Evicting(spec *msg.Ask, eviction msg.Eviction) {
	sh.catchUp()
	sh.disruptions.checkEvicting(sh.m.ask(spec.Key), eviction)
}

func (sh *shim) Predicate(key, nodeID string, allocate bool) error {
	a, n := sh.beginPredicate(key, nodeID)
	if a.vacated == n && !allocate && !sh.room.accepts(a, n) {
		a.vacated, a.unannounced = nil, false // its swap is off
	}
	if !sh.room.accepts(a, n) {
		sh.log.note(key, "refused by", nodeID, questions[allocate])
		sh.log.reachIf(sh.assumptions > 0 && a.loner && find(a.members(), func(b *ask) bool { return b.assumed == n }) != nil, rehearsalRefused)
		sh.predicates.noteRefusal(a, n)
		return errRefused
	}
	if sh.assumptions == 0 && sh.m.deciding {
		sh.bookings.followBookings() // every decision ends on a predicate that passes
	}
	sh.log.note(key, "passed by", nodeID, questions[allocate])
	sh.predicates.passed = append(sh.predicates.passed, verdict{a, n, allocate})
	return nil
}

func (sh *shim) PreemptionPredicate(key, nodeID string, victims []string, start int) (int, bool) {
	a, n := sh.beginPredicate(key, nodeID)
	if sh.log.trace != nil {
		sh.log.note(key, "asked of", nodeID, fmt.Sprint("without ", victims, " from ", start))
	}
	expect(start >= 0 && start < len(victims), "start %d is outside the %d victims for %s", start, len(victims), key)
	var gone []*ask
	for i, victim := range victims {
		gone = append(gone, sh.m.ask(victim))
		expect(gone[i] != nil && gone[i].node == n, "victim %s is not on %s", victim, nodeID)
		if i >= start && sh.room.accepts(a, n, gone...) {
			sh.bookings.followBookings()
			return i, true
		}
	}
	sh.predicates.trying, a.doubted = a, true
	return -1, false
}

func (sh *shim) beginPredicate(key, nodeID string) (*ask, *node) {
	sh.catchUp()
	sh.evictions.closeHunt()
	sh.overruns.closeCut()
	a, n := sh.m.ask(key), sh.m.node(nodeID)
	expect(a != nil && n != nil && a.stage == pending, "predicates were asked of %s on %s, which is not pending or not there", key, nodeID)
	expect(a.Class == nil || n.taints&a.class == 0, "predicates were asked of %s on %s, which its class excludes", key, nodeID)
	if sh.predicateCalls++; sh.predicateCalls > maxPredicateCalls {
		failf("predicates are called without end")
	}
	if sh.predicates.trying != a {
		sh.predicates.endTrial()
	}
	sh.unheld, a.asked = nil, sh.m.now
	a.app.calls++
	return a, n
}

func (sh *shim) NeedsNodes(_, key string) {
	sh.effect(key, "needs", "nodes")
	sh.overruns.closeCut()
	sh.bookings.followBookings()
	sh.autoscaler.checkSignal(sh.m.ask(key))
}

func (sh *shim) NeedsNoNodes(_, key, reason string) {
	sh.effect(key, "needs no nodes:", reason)
	sh.overruns.closeCut()
	sh.bookings.followBookings()
	sh.autoscaler.checkWithdrawal(sh.m.ask(key))
}

// endedHold is a hold that has just ended. A holder's placement follows it at once.
type endedHold struct {
	ask  *ask
	kind holdKind
	node *node
}

func (sh *shim) catchUp() {
	for _, e := range sh.events.Events {
		sh.changedModel = sh.changedModel || e.Detail == events.NodeReservation || e.Type == events.Queue
		switch {
		case e.Detail == events.NodeReservation && isBooking(e.Message):
		case e.Detail == events.NodeReservation && e.Change == events.Add:
			sh.log.note(e.Reference, "holds", e.Object, e.Message)
			sh.evictions.closeHunt()
			sh.beginHold(sh.m.ask(e.Reference), sh.m.node(e.Object))
		case e.Detail == events.NodeReservation:
			if a := sh.m.ask(e.Reference); a != nil && a.hold != noHold {
				sh.log.note(e.Reference, "lets go of", e.Object)
				sh.log.progress++ // the room may start a gang's timeout
				sh.evictions.closeHunt()
				sh.unheld, a.hold, a.held = append(sh.unheld, endedHold{a, a.hold, a.held}), noHold, nil
			}
		case e.Type == events.Queue && e.Change == events.Add && e.Detail == events.QueueDynamic:
			q := sh.edit.addQueue(e.Object)
			q.dynamic, q.leaf = true, e.Object == sh.requestedQueue || e.Object == recoveryQueue
			q.derive()
		case e.Type == events.Queue && e.Change == events.Remove && e.Detail != events.QueueApp:
			sh.m.tally()
			q := sh.m.queue(e.Object)
			expect(q.apps+q.children == 0 && (q.dynamic || q.draining), "queue %s was removed while in use", q.path)
			sh.m.queues, sh.log.progress = without(sh.m.queues, q), sh.log.progress+1
		}
	}
	sh.events.Reset()
}

// isBooking tells apart the events of bookings and of holds, which share their kind.
func isBooking(message string) bool { return strings.HasPrefix(message, "booked") }

func kindOfHold(a *ask) holdKind {
	if a.RequiredNode != "" {
		return required
	}
	return claim
}

func (sh *shim) beginHold(a *ask, n *node) {
	sh.m.tally()
	kind := kindOfHold(a)
	// When one hold replaces another, the application keeps its slot.
	if slices.ContainsFunc(sh.unheld, func(ended endedHold) bool { return ended.ask.app == a.app }) {
		a.app.holds++
	}
	expect(!sh.m.paused && a.stage == pending && a.hold == noHold && !sh.m.isHalted(a.app) && !sh.m.awaitsSwap(a) && sh.quota.canHaveSlot(a.app),
		"%s took a hold, but may not start", a.Key)
	switch kind {
	case claim:
		sh.windows.checkOpen(a, n)
		if sh.evictions.openHunt(a, n); sh.evictions.hunt != nil && len(sh.m.windowsOn(nil)) > 0 {
			sh.evictions.hunt.rivals = nil // they may be on nodes that close
		}
	default:
		expect(n.id == a.RequiredNode && (sh.quota.hasQuota(a, nil, false) || sh.quota.hasQuota(a, n, false)), "%s holds %s without quota, or requires another node", a.Key, n.id)
	}
	a.hold, a.held, sh.unheld = kind, n, nil
}

func (sh *shim) effect(words ...string) {
	expect(sh.assumptions == 0, "an effect came during a rehearsal")
	sh.catchUp()
	sh.log.note(words...)
	sh.changedModel = true
}

// returned follows every call into the scheduler.
func (sh *shim) returned() {
	expect(sh.assumptions == 0, "a rehearsal was left unfinished")
	sh.catchUp()
	sh.evictions.closeHunt()
	sh.overruns.closeCut()
	sh.gangs.closeAnnouncement()
	sh.swaps.callOffExcluded()
	sh.predicates.endTrial()
	sh.timeouts.checkTimeoutsCame()
	sh.bookings.followBookings()
	if sh.changedModel {
		sh.timeouts.noteWaitingGangs()
	}
	sh.changedModel = false
	sh.m.deciding, sh.autoscaler.scan, sh.predicates.passed, sh.unheld = false, nil, nil, nil
}
