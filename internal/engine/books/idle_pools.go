package books

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

// maxFreshPools is how many pools stay fresh, besides those on nodes that are booked.
const maxFreshPools = 8

// IdlePools are the pools of one queue that have any idle room. Mostly that is a remnant
// which nothing can use, such as the cores of a node whose GPUs are taken. So they are kept in
// two groups, and a search skips a group whose roomiest node is too full. The fresh ones have
// gained room lately; they are few, and are measured again after each gain.
type IdlePools struct {
	collections.Roster[*Pool]
	fresh           []*Pool // oldest first
	ofFresh, ofRest Roomiest
	// gains is the index's count up to which those hold.
	gains uint64
	// next is where a search of the rest begins: at the last one that had enough.
	next int
}

// Roomiest is at least the free room, and the idle reserved room, of each node of some pools.
type Roomiest struct{ free, idle resource.Sum }

func (m *Roomiest) include(pool *Pool) {
	n := pool.Node
	for _, e := range n.Capacity {
		m.free.AddAmount(e.ID, max(0, resource.Sub(n.Free(e.ID), m.free.Get(e.ID))))
		m.idle.AddAmount(e.ID, max(0, n.Taken(nodes.Reserved).Get(e.ID)-m.idle.Get(e.ID)))
	}
}

// MayAdmit is false only if Pools.AdmitOn is, for each of the nodes.
func (m *Roomiest) MayAdmit(r *Request) bool {
	if !m.free.Covers(r.Size.Vector) {
		return false
	}
	for q := r.Queue; q != nil && r.Waived&(Max|Claims) == 0; q = q.Above {
		for _, e := range r.Size.Vector {
			if room, limited := q.Room(e.ID); limited && e.Amount > resource.Add(max(0, room), m.idle.Get(e.ID)) {
				return false
			}
		}
	}
	return true
}

// FirstIdle returns one of a queue's idle pools that serves, or nil. It skips a group of them
// for which mayServe is false.
func (s *Pools) FirstIdle(q *Queue, mayServe func(*Roomiest) bool, serves func(*Pool) bool) *Pool {
	idle, index, stats := &q.IdlePools, s.books.Nodes.Index, &s.books.Env.Stats
	if idle.Len() == 0 {
		return nil
	}
	// A trial has taken room only for the moment, so nothing is measured during one.
	if idle.gains != index.Gains && !index.InTrial() {
		s.catchUp(q)
	}
	outdated := idle.gains != index.Gains
	if outdated || !idle.ofRest.idle.IsZero() && mayServe(&idle.ofRest) {
		for i := range idle.Items {
			at := (idle.next + i) % idle.Len()
			if stats.NodeChecks++; !idle.Items[at].isFresh && serves(idle.Items[at]) {
				idle.next = at
				return idle.Items[at]
			}
		}
		if !index.InTrial() {
			idle.measureRest()
		}
	}
	if outdated || len(idle.fresh) > 0 && mayServe(&idle.ofFresh) {
		for _, pool := range idle.fresh {
			if stats.NodeChecks++; !pool.Idle.IsZero() && serves(pool) {
				return pool
			}
		}
	}
	return nil
}

// catchUp makes fresh the pools whose nodes have gained room, and puts the oldest with the rest.
func (s *Pools) catchUp(q *Queue) {
	idle, all := &q.IdlePools, &s.books.Nodes
	freshen := func(pool *Pool) {
		if pool != nil && !pool.isFresh {
			pool.isFresh, idle.fresh = true, append(idle.fresh, pool)
		}
	}
	if all.Index.RemembersGains(idle.gains) && all.Index.Gains-idle.gains <= uint64(idle.Len()) {
		for gain := idle.gains + 1; gain <= all.Index.Gains; gain++ {
			if n := all.BySlot[all.Index.Gainer(gain)]; n != nil {
				freshen(n.pools[q])
			}
		}
	} else {
		for _, pool := range idle.Items {
			freshen(pool)
		}
		idle.ofRest = Roomiest{}
	}
	idle.gains, idle.ofFresh = all.Index.Gains, Roomiest{}
	excess := len(idle.fresh) - maxFreshPools
	idle.fresh = slices.DeleteFunc(idle.fresh, func(pool *Pool) bool {
		// A booked node gathers room that little may use, and would make the rest look roomy.
		excess--
		pool.isFresh = !pool.Idle.IsZero() && (excess < 0 || pool.Node.Booked() != nil)
		if pool.isFresh {
			idle.ofFresh.include(pool)
		} else if !pool.Idle.IsZero() {
			idle.ofRest.include(pool)
		}
		return !pool.isFresh
	})
}

func (p *IdlePools) measureRest() {
	p.ofRest = Roomiest{}
	for _, pool := range p.Items {
		if !pool.isFresh {
			p.ofRest.include(pool)
		}
	}
}
