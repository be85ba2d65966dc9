package reference

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

var (
	reserved           = newRuling("Reserve granted", nil)
	refined            = newRuling("Reserve granted: a refinement", nil)
	reserveNothing     = newRuling("Reserve refused: no amount", msg.ErrInvalid)
	reserveTwice       = newRuling("Reserve refused: its ID is taken", msg.ErrConflict)
	reserveUnknown     = newRuling("Reserve refused: no such node, queue or reservation", msg.ErrNotFound)
	reserveUnlisted    = newRuling("Reserve refused: the queue is not in the file", msg.ErrConflict)
	reserveOutside     = newRuling("Reserve refused: outside what it refines", msg.ErrInvalid)
	reserveWithoutRoom = newRuling("Reserve refused: no room", msg.ErrConflict)
	reserveOverMax     = newRuling("Reserve refused: over a max", msg.ErrConflict)

	unreserved        = newRuling("Unreserve granted", nil)
	unreserveUnknown  = newRuling("Unreserve refused: no such reservation", msg.ErrNotFound)
	unreserveDeclared = newRuling("Unreserve refused: declared in the file", msg.ErrConflict)
	unreserveInUse    = newRuling("Unreserve refused: not idle", msg.ErrConflict)

	suspensionChanged = map[bool]ruling{true: newRuling("Suspend granted", nil), false: newRuling("Resume granted", nil)}
	suspensionUnknown = map[bool]ruling{
		true:  newRuling("Suspend refused: no such application or queue", msg.ErrNotFound),
		false: newRuling("Resume refused: no such application or queue", msg.ErrNotFound),
	}
)

var blankFile = sync.OnceValues(func() (*config.Config, error) { return config.Parse(newDraft().text()) })

// operator reloads the queue file, reserves and suspends. It says beforehand which
// requests must be refused. All others must be granted.
type operator struct {
	engine       engine
	m            *model
	log          *journal
	reservations *reservationEditor
	edit         *editor
	shim         *shim

	draft, applied draft
}

func (op *operator) playReload() {
	text := op.draft.text()
	file, err := config.Parse(text)
	if err != nil {
		op.log.reach(fileInvalid)
		op.log.note("invalid:", err.Error())
		op.draft = op.applied.clone()
		return
	}
	taken := slices.ContainsFunc(file.Partitions[0].Reservations, func(declared config.Reservation) bool {
		r := op.m.reservation(declared.ID)
		return r != nil && !r.declared
	})
	if taken {
		op.log.reach(reloadRefused)
		op.draft = op.applied.clone()
	} else {
		op.log.reach(reloaded)
		op.applied = op.draft.clone()
		op.edit.configure(file.Partitions[0])
	}
	op.shim.timeouts.noteWaitingGangs()
	err = op.engine.configure(text, file)
	expect(taken == (err != nil), "Configure returned %v, but a reservation's ID being taken is %v", err, taken)
	op.shim.returned()
}

// ruling is the outcome of an operator's request: nil, or what its error must wrap.
type ruling struct {
	milestone
	err error
}

func newRuling(text string, err error) ruling { return ruling{newMilestone(text), err} }

func (op *operator) request(due ruling, do func(*scheduler.Scheduler) error) {
	var err error
	op.shim.timeouts.noteWaitingGangs()
	op.engine.operate(func(s *scheduler.Scheduler) { err = do(s) })
	op.shim.returned()
	if err != nil {
		op.log.note("refused:", err.Error())
	}
	if !errors.Is(err, due.err) {
		failf("the request returned %v, but is due this: "+string(due.milestone), err)
	}
	op.log.reach(due.milestone)
}

func (op *operator) playReserve(l line) {
	op.m.tally()
	spec, now := l.reservation(), op.m.now
	due := op.ruleOnReserve(spec, l.size("size"))
	if due.err == nil {
		op.reservations.activate(op.reservations.addReservation(spec, false))
	}
	op.request(due, func(s *scheduler.Scheduler) error { return s.Reserve(now, "", spec) })
}

func (op *operator) ruleOnReserve(spec config.Reservation, size amounts) ruling {
	n, owner, parent := op.m.node(spec.Node), op.m.queue(spec.Queue), op.m.reservation(spec.Refines)
	switch {
	case size.isZero():
		return reserveNothing
	case op.m.reservation(spec.ID) != nil:
		return reserveTwice
	case n == nil || owner == nil || spec.Refines != "" && parent == nil:
		return reserveUnknown
	case owner.dynamic || owner.draining:
		return reserveUnlisted
	}
	granted, room, counted := reserved, n.shared().minus(n.claimed), (*queue)(nil)
	if parent != nil {
		granted, room, counted = refined, parent.idle, parent.queue
		if parent.Node != n.id || parent.node != nil && (owner == counted || !owner.within(counted)) {
			return reserveOutside
		}
	}
	if !size.fitsIn(room) {
		return reserveWithoutRoom
	}
	for q := owner; q != counted; q = q.parent {
		if !q.max.admits(size, q.consumed().plus(q.claimed)) {
			return reserveOverMax
		}
	}
	return granted
}

func (op *operator) playUnreserve(l line) {
	r, part, now, due := op.m.reservation(l.name()), l.size("size"), op.m.now, unreserved
	switch {
	case r == nil:
		due = unreserveUnknown
	case r.declared:
		due = unreserveDeclared
	case !cmp.Or(part, r.amount).fitsIn(op.idleOf(r)):
		due = unreserveInUse
	default:
		op.reservations.unreserve(r, part)
	}
	op.request(due, func(s *scheduler.Scheduler) error { return s.Unreserve(now, "", l.name(), part.quantities()) })
}

// idleOf an inactive reservation is what none of its refinements names.
func (op *operator) idleOf(r *reservation) amounts {
	if r.node != nil {
		return r.idle
	}
	idle := r.amount
	for _, other := range op.m.reservations {
		if other.Refines == r.ID && other.Node == r.Node {
			idle = idle.beyond(other.amount)
		}
	}
	return idle
}

func (op *operator) playSuspend(name string, suspended bool) {
	what, now, due := msg.Suspension{App: name}, op.m.now, suspensionUnknown[suspended]
	if strings.HasPrefix(name, "root") {
		what = msg.Suspension{Queue: name}
	}
	if op.m.suspended[name] || op.m.app(name) != nil || op.m.queue(name) != nil {
		op.m.suspended[name], due = suspended, suspensionChanged[suspended]
	}
	op.request(due, func(s *scheduler.Scheduler) error { return s.Suspend(now, what, suspended) })
}

func (op *operator) playClose(l line) {
	closing := &window{l.name(), strings.Split(l.get("nodes"), ","), op.m.now.Add(l.duration("from")), op.m.now.Add(l.duration("from") + l.duration("for"))}
	if !closing.until.After(closing.from) || slices.ContainsFunc(closing.nodes, func(id string) bool { return op.m.node(id) == nil }) {
		return
	}
	op.m.windows = append(op.m.windows, closing)
	spec, now := config.Reservation{ID: closing.id, Nodes: closing.nodes, Window: config.Window{From: closing.from, Until: closing.until}}, op.m.now
	op.request(reserved, func(s *scheduler.Scheduler) error { return s.Reserve(now, "", spec) })
}

func (op *operator) configureBlank() {
	file, err := blankFile()
	if err != nil {
		panic(err)
	}
	op.applied = op.draft.clone()
	op.edit.configure(file.Partitions[0])
}
