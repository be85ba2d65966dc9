package reference

import (
	"io"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// newWorld puts the parts together. Each is given just the parts that it uses, and all
// of those come before it.
func newWorld(engine engine, now time.Time, trace io.Writer) *world {
	m := &model{now: now, suspended: map[string]bool{}, nodeByID: map[string]*node{}, askByKey: map[string]*ask{}, history: history{lastEnd: map[payer]int64{}}}
	log := &journal{m: m, reached: counts{}, trace: trace}
	reservations := &reservationEditor{m: m}
	edit := &editor{m: m, reservations: reservations}

	// Rules read a fresh tally of the model, and change nothing.
	quota := &quotaRules{m: m}
	room := &roomRules{m: m}
	backfill := &backfillRules{m: m, quota: quota, room: room}
	ranks := &rankRules{m: m}
	turns := &turnRules{m: m, quota: quota, room: room, backfill: backfill, ranks: ranks}
	victims := &victimRules{m: m, quota: quota, room: room}
	shares := &shareRules{m: m, quota: quota, room: room, ranks: ranks, victims: victims}

	// Checks hold what the scheduler does against the rules, and panic with a fault.
	predicates := &predicateChecks{m: m, log: log, backfill: backfill}
	windows := &windowChecks{m: m, log: log, room: room}
	outcomes := &outcomeChecks{m: m, log: log, quota: quota, turns: turns}
	bookings := &bookingChecks{engine: engine, m: m, log: log, backfill: backfill, outcomes: outcomes}
	starvation := &starvationChecks{m: m, room: room, backfill: backfill, ranks: ranks}
	gangs := &gangChecks{m: m, log: log, quota: quota, room: room}
	swaps := &swapChecks{m: m, log: log, edit: edit, room: room, backfill: backfill, predicates: predicates, windows: windows}
	timeouts := &timeoutChecks{m: m, log: log, edit: edit, quota: quota, room: room, backfill: backfill}
	topology := &topologyChecks{m: m, log: log, room: room}
	placements := &placementChecks{
		m: m, log: log, quota: quota, room: room, backfill: backfill, ranks: ranks, turns: turns,
		predicates: predicates, windows: windows, outcomes: outcomes, bookings: bookings, starvation: starvation, gangs: gangs, swaps: swaps, topology: topology,
	}
	reclaims := &reclaimChecks{m: m, log: log, shares: shares}
	evictions := &evictionChecks{m: m, log: log, room: room, victims: victims, reclaims: reclaims}
	overruns := &overrunChecks{engine: engine, m: m, log: log, quota: quota, bookings: bookings, evictions: evictions}
	disruptions := &disruptionChecks{m: m, log: log, budgets: map[string]*msg.DisruptionBudget{}}
	reasons := &reasonChecks{engine: engine, m: m, log: log, quota: quota, room: room, backfill: backfill, turns: turns}
	ledger := &ledgerChecks{engine: engine, m: m, log: log}
	autoscaler := &autoscalerChecks{m: m, log: log, quota: quota, backfill: backfill}

	// The rest is the scheduler's surroundings: what it calls, and what calls it.
	shim := &shim{
		m: m, log: log, edit: edit, quota: quota, room: room, predicates: predicates, windows: windows, bookings: bookings, gangs: gangs,
		swaps: swaps, timeouts: timeouts, placements: placements, evictions: evictions, overruns: overruns, autoscaler: autoscaler,
		disruptions: disruptions, reclaims: reclaims,
	}
	classes := &classes{m: m, room: room, declared: map[classKey]*msg.Class{}}
	manager := &manager{engine: engine, m: m, log: log, reservations: reservations, edit: edit, predicates: predicates, timeouts: timeouts, classes: classes, shim: shim}
	operator := &operator{engine: engine, m: m, log: log, reservations: reservations, edit: edit, shim: shim, draft: newDraft()}
	runner := &runner{engine: engine, m: m, log: log, quota: quota, room: room, backfill: backfill, ranks: ranks, outcomes: outcomes, manager: manager}
	rest := &restChecks{
		engine: engine, m: m, log: log, backfill: backfill, victims: victims, shares: shares, bookings: bookings, swaps: swaps,
		timeouts: timeouts, overruns: overruns, reasons: reasons, autoscaler: autoscaler, ledger: ledger, manager: manager, shim: shim,
	}
	return &world{
		engine: engine, m: m, log: log, edit: edit, predicates: predicates, outcomes: outcomes, reasons: reasons,
		shim: shim, manager: manager, operator: operator, runner: runner, rest: rest,
	}
}

func newGenerator(w *world, pen *pen) *generator {
	return &generator{
		m: w.m, log: w.log, operator: w.operator, pen: pen,
		queues:   &queueWriter{m: w.m, log: w.log, operator: w.operator, pen: pen},
		cluster:  &clusterWriter{m: w.m, pen: pen},
		work:     &workWriter{m: w.m, pen: pen},
		scenes:   &sceneWriter{m: w.m, pen: pen},
		contests: &contestWriter{m: w.m, pen: pen},
	}
}
