package reference

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// model is one partition as its inputs and effects describe it. Every list is in
// order of arrival. The fields of type ...Sums are derived, by tally alone.
type model struct {
	now    time.Time
	seq    int64
	paused bool
	config *config.Partition

	queues       []*queue // parents first
	nodes        []*node
	apps         []*app
	asks         []*ask // foreign work included
	reservations []*reservation
	bookings     []*booking
	windows      []*window
	suspended    map[string]bool // by application ID or queue path

	nodeByID map[string]*node
	askByKey map[string]*ask
	// mostNodes is the most that there have ever been.
	mostNodes int
	// rebookedAt is when a booking last began, ended or moved.
	rebookedAt time.Time
	// refusedPlaced is when an ask that some node had refused was last placed.
	refusedPlaced time.Time

	// misdeclared says that work has outlived a declared run time which nothing enforced.
	// Declared run times may then count as estimates.
	misdeclared bool

	history history
	// takesLeftovers is set while work that runs last is judged.
	takesLeftovers bool
	// hadBudgets says that any application has had one. scheduledAt is when Schedule last came
	// to rest, and so had surely learnt of each budget that has run out. spentAt is when one
	// was last seen to run out or renew.
	hadBudgets           bool
	scheduledAt, spentAt time.Time

	// deciding says that a call is under way in which the scheduler may make decisions.
	deciding bool
	// isProxied says that the scheduler is behind the proxy. The model then learns of holds too
	// late to follow each decision: they are checked to be safe, and all is checked at rest.
	isProxied bool
	// rehearses says that the shim is a msg.Rehearser.
	rehearses bool

	total, spare amounts
}

type queue struct {
	path, name              string
	parent                  *queue
	seq, grants             int64
	leaf, dynamic, draining bool
	guaranteed, max         bounds
	maxApps                 int
	policy                  config.Policy
	template                *config.Settings
	limits                  []config.Limit
	budget                  *config.Budget
	tagMax, tagGuaranteed   bounds
	tagApps                 int
	// overSince is no later than when it last went over its max; zero if it is not.
	overSince time.Time
	// hasYielded says that it has lost work to another queue, and so may be unable to reclaim.
	hasYielded bool
	queueSums
}

type queueSums struct {
	used, idle, claimed, leaving, pending  amounts
	withheld, childrenWithhold, originated amounts
	running, originators, children, apps   int
	// inner is the highest priority within it, and priority what its parent sees.
	inner, priority int64
	waits, halted   bool
}

type node struct {
	id       string
	capacity amounts
	drained  bool
	// taints holds a bit for each class of ask that predicates refuse here.
	taints int64
	// fickle says that its predicates may have changed their mind unannounced.
	fickle, hasRefused bool
	labels             int // counts its relabellings
	rack               string
	// retainted and lostLoner say that declared classes have yet to be rechecked on it.
	retainted, lostLoner bool
	nodeSums
}

type nodeSums struct{ allocated, foreign, reserved, drawn, held, claimed, leaving amounts }

func (n *node) free() amounts { return n.capacity.minus(n.allocated).minus(n.foreign) }

func (n *node) shared() amounts { return n.free().minus(n.reserved) }

func (n *node) room() amounts { return n.shared().minus(n.held) }

// attainable is the shared room that there would be if all allocations ended.
func (n *node) attainable() amounts { return n.shared().plus(n.allocated) }

type app struct {
	id, user    string
	groups      []string
	queue       *queue
	state       msg.AppState
	submitted   time.Time
	seq, grants int64
	limits      []*limit
	// budgets are those above it, and hasSpent says that one has ever run out.
	budgets  []*budget
	hasSpent bool
	// doubts are the nodes that may be tried last, for having refused one of its asks.
	doubts   []*node
	calls    int // of predicates
	declared time.Duration
	// backoffUntil bounds a backoff that began before a reload turned backoff off.
	backoffUntil time.Time

	// lastMember is when a placeholder last came or went. See noteKnown for the flags.
	lastMember                                  time.Time
	mayBeKnown, awaited, silent, membersChanged bool
	// roomSince is when the timeout of a gang that waits whole can first have begun.
	roomSince time.Time

	gang     amounts
	hard     bool
	timeout  time.Duration
	deadline time.Time // zero unless it has a placeholder on a node
	settled  bool      // all of the gang was placed, or it timed out
	// broken says that a member has ever been preempted, and hasPreempted that its gang has claimed room.
	broken, hasPreempted bool
	topology             topology
	// excluded has the taints that the declared class of any of its asks cannot bear.
	excluded int64
	appSums
}

type appSums struct {
	real, placeholders, claimed amounts
	waiting, allocations, holds int
	placed, started, asks       int    // placed counts placeholders, and started real members
	members                     []*ask // its pending placeholders
	priority                    int64
}

func (p *app) used() amounts { return p.real.plus(p.placeholders) }

func (p *app) gangNeed() amounts { return p.gang.beyond(p.used()) }

func (p *app) forming() bool { return !p.gang.isZero() && !p.settled }

func (p *app) hasSlot() bool {
	return p.state == msg.Running || p.state != msg.Completing && p.allocations+p.holds > 0
}

type stage uint8

const (
	pending stage = iota
	swapping
	allocated
)

type holdKind uint8

const (
	noHold holdKind = iota
	claim
	required
)

type ask struct {
	*msg.Ask
	line    line // that submitted it
	app     *app // nil for foreign work
	size    amounts
	created time.Time
	seq     int64
	// class is matched against taints. Predicates keep loners apart.
	class    int64
	loner    bool
	declared time.Duration
	// overran says that it was evicted for outliving a run time.
	overran bool
	// succeeded says that a real ask has been sent for this placeholder.
	succeeded bool

	stage   stage
	node    *node // also of a swap to another node
	boundAt time.Time
	leaving msg.Termination
	partner *ask
	// vacated is where its swap was to take it, from its placeholder's end until it is
	// announced or refused. mayMove says that this node has been drained.
	vacated *node
	mayMove bool
	// inherits is the run time that its placeholder declared.
	inherits time.Duration
	// metExcluded says that a placeholder which it waited for was on a node that excludes it.
	metExcluded bool

	draws  map[*reservation]amounts
	hold   holdKind
	held   *node
	charge *charge // its latest in the log
	// chosen is the node that its class last chose, and assumed where a plan is rehearsing it.
	chosen, assumed *node
	// budgets cover it, and breached says that its eviction broke one.
	budgets  []*msg.DisruptionBudget
	breached bool

	// refused is set once a trial of it has failed: it then waits for retries.
	refused, signalled, unannounced bool
	preemptions                     int
	// doubted is set once any predicate has refused it, and asked is its last call.
	doubted  bool
	refusers []*node
	asked    time.Time
}

func (a *ask) freesRoom() bool { return a.leaving == msg.TimedOut || a.leaving == msg.Preempted }

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

func filter[T any](list []*T, matches func(*T) bool) (found []*T) {
	for _, item := range list {
		if matches(item) {
			found = append(found, item)
		}
	}
	return found
}

func without[T any](list []*T, unwanted *T) []*T {
	return filter(list, func(item *T) bool { return item != unwanted })
}

func (m *model) next() int64 {
	m.seq++
	return m.seq
}

func (q *queue) within(ancestor *queue) bool {
	for q != nil && q != ancestor {
		q = q.parent
	}
	return q != nil
}

func (q *queue) consumed() amounts { return q.used.plus(q.idle) }

// remains is what the queue consumes once all that is leaving has left.
func (q *queue) remains() amounts { return q.consumed().minus(q.leaving) }

// raise turns a priority inside the queue into what its siblings see.
func (q *queue) raise(priority int64) int64 {
	if q.policy.PriorityFence {
		priority = 0
	}
	return priority + int64(q.policy.PriorityOffset)
}

// tally recomputes every sum.
func (m *model) tally() {
	for _, q := range m.queues {
		q.queueSums = queueSums{halted: m.suspended[q.path] || q.parent != nil && q.parent.halted}
	}
	for _, n := range m.nodes {
		n.nodeSums = nodeSums{}
	}
	for _, p := range m.apps {
		p.appSums = appSums{}
	}
	for _, a := range m.asks {
		a.tally()
	}
	for _, k := range m.bookings {
		if k.owner.stage == pending {
			k.owner.app.holds++
		}
	}
	for _, r := range m.reservations {
		if r.node != nil {
			r.node.reserved, r.queue.idle = r.node.reserved.plus(r.idle), r.queue.idle.plus(r.idle)
		}
	}
	for _, p := range m.apps {
		p.tally(m.suspended[p.id])
	}
	for _, q := range slices.Backward(m.queues) {
		q.tally(m.suspended[q.path])
	}
	m.total, m.spare = amounts{}, amounts{}
	for _, n := range m.nodes {
		if m.total = m.total.plus(n.capacity); !n.drained {
			m.spare = m.spare.plus(n.shared().atLeast(amounts{}))
		}
	}
}

func (a *ask) tally() {
	p, n := a.app, a.node
	if p == nil {
		n.foreign = n.foreign.plus(a.size)
		return
	}
	if p.asks++; n != nil {
		n.allocated = n.allocated.plus(a.size)
	}
	switch {
	case a.stage == pending:
		if p.waiting++; p.waiting == 1 || int64(a.Priority) > p.priority {
			p.priority = int64(a.Priority)
		}
		if p.queue.pending = p.queue.pending.plus(a.size); a.Placeholder {
			p.members = append(p.members, a)
		}
	case a.stage == swapping:
	case a.Placeholder:
		p.placeholders, p.placed, p.allocations = p.placeholders.plus(a.size), p.placed+1, p.allocations+1
	default:
		if p.real, p.allocations = p.real.plus(a.size), p.allocations+1; a.TaskGroup != "" {
			p.started++
		}
	}
	for _, part := range a.draws {
		n.drawn = n.drawn.plus(part)
	}
	if a.freesRoom() {
		n.leaving, p.queue.leaving = n.leaving.plus(a.size), p.queue.leaving.plus(a.size)
	}
	if a.Originator && (a.stage == allocated || a.hold != noHold) {
		p.queue.originated, p.queue.originators = p.queue.originated.plus(a.size), p.queue.originators+1
	}
	if a.hold == noHold {
		return
	}
	a.held.held = a.held.held.plus(a.size)
	a.held.claimed, p.claimed, p.holds = a.held.claimed.plus(a.size), p.claimed.plus(a.size), p.holds+1
}

func (p *app) tally(suspended bool) {
	q := p.queue
	q.used, q.claimed = q.used.plus(p.used()), q.claimed.plus(p.claimed)
	if q.apps++; p.hasSlot() {
		q.running++
	}
	if p.waiting > 0 && !suspended {
		q.vote(p.priority)
	}
}

func (q *queue) vote(priority int64) {
	if !q.waits || priority > q.inner {
		q.waits, q.inner = true, priority
	}
}

func (q *queue) tally(suspended bool) {
	if q.withheld = q.childrenWithhold; q.policy.Withhold {
		q.withheld = q.withheld.atLeast(q.guaranteed.beyond(q.consumed()))
	}
	up := q.parent
	if up == nil {
		return
	}
	if q.priority = q.raise(q.inner); q.waits && !suspended {
		up.vote(q.priority)
	}
	up.used, up.idle, up.claimed = up.used.plus(q.used), up.idle.plus(q.idle), up.claimed.plus(q.claimed)
	up.leaving, up.pending = up.leaving.plus(q.leaving), up.pending.plus(q.pending)
	up.childrenWithhold, up.originated = up.childrenWithhold.plus(q.withheld), up.originated.plus(q.originated)
	up.running, up.originators, up.children = up.running+q.running, up.originators+q.originators, up.children+1
}
