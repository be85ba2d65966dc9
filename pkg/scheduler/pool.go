package scheduler

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/internal/resource"
)

// pool is the active reservations of one queue on one node. Its idle room is off
// the node's shared room and counts as the queue's usage; what an allocation draws
// from it moves from there to the allocation, so it is only ever counted once.
type pool struct {
	queue   *queue
	node    *node
	members roster[*reservation]
	idle    resource.Sum
}

// draw is the part of an allocation that lies in a reservation.
type draw struct {
	from   *reservation
	amount resource.Vector
}

func (p *partition) addIdle(r *reservation, amount resource.Vector) {
	r.idle = r.idle.Plus(amount)
	r.pool.idle.Add(amount)
	p.index.Take(&r.pool.node.Node, nodes.Reserved, amount)
	for q := r.pool.queue; q != nil; q = q.parent {
		q.Idle.Add(amount)
	}
	p.touchQueue(r.pool.queue)
	p.wakeHoldsOn(r.pool.node)
	p.holdsMayLackQuota = true
}

func (p *partition) takeIdle(r *reservation, amount resource.Vector) {
	r.idle = r.idle.Minus(amount)
	r.pool.idle.Sub(amount)
	p.index.Give(&r.pool.node.Node, nodes.Reserved, amount)
	for q := r.pool.queue; q != nil; q = q.parent {
		q.Idle.Sub(amount)
	}
	p.touchQueue(r.pool.queue)
}

// giveBack returns idle room to where it came from.
func (p *partition) giveBack(r *reservation, amount resource.Vector) {
	p.takeIdle(r, amount)
	if r.parent != nil {
		p.addIdle(r.parent, amount)
	}
	p.wakeHoldsOn(r.pool.node)
	p.wakeRequiring(r.spec.Node)
}

func (p *partition) attachReservationsOn(nodeID string) {
	if onNode := p.reservedOn[nodeID]; onNode != nil {
		p.attachAll(slices.SortedFunc(slices.Values(onNode.items), olderReservation))
	}
}

func (p *partition) detachReservationsOn(nodeID string) {
	if onNode := p.reservedOn[nodeID]; onNode != nil {
		for _, r := range onNode.items {
			p.detach(r)
		}
	}
}

// attachAll activates what it can, whether or not the room is free. Work that
// already runs moves in, as it would when recovered after a restart.
func (p *partition) attachAll(reservations []*reservation) {
	var gained roster[*node]
	for progress := true; progress; {
		progress = false
		for _, r := range reservations {
			if r.pool == nil && p.whyInactive(r) == "" {
				p.attach(r)
				gained.add(r.pool.node)
				progress = true
			}
		}
	}
	for _, n := range gained.items {
		for _, a := range slices.SortedFunc(slices.Values(n.asks), bySeq) {
			if a.app != nil && a.state == allocated && !a.freesRoom() {
				p.returnReserved(a)
				p.drawReserved(a)
			}
		}
	}
}

func (p *partition) attach(r *reservation) {
	n, q := p.nodes[r.spec.Node], p.queueAt(r.spec.Queue)
	if r.pool = n.pools[q]; r.pool == nil {
		if n.pools == nil {
			n.pools = map[*queue]*pool{}
		}
		r.pool = &pool{queue: q, node: n}
		n.pools[q] = r.pool
		q.pools.add(r.pool)
		p.activePools++
	}
	r.pool.members.add(r)
	if r.parent = p.reservations[r.spec.Refines]; r.parent != nil {
		r.parent.refinements.add(r)
		p.takeIdle(r.parent, r.amount)
	}
	p.addIdle(r, r.amount)
	p.index.Touch(&n.Node)
	p.wakeRequiring(n.ID)
}

// detach deactivates a reservation and its refinements. Work in them runs on in
// shared room.
func (p *partition) detach(r *reservation) {
	if r.pool == nil {
		return
	}
	for len(r.refinements.items) > 0 {
		p.detach(r.refinements.items[0])
	}
	pl := r.pool
	if !r.idle.Equal(r.amount) {
		for _, a := range pl.node.asks {
			if i := slices.IndexFunc(a.peek().draws, func(d draw) bool { return d.from == r }); i >= 0 {
				p.addIdle(r, a.extra.draws[i].amount)
				a.extra.draws = slices.Delete(a.extra.draws, i, i+1)
			}
		}
	}
	p.giveBack(r, r.amount)
	if r.parent != nil {
		r.parent.refinements.remove(r)
	}
	if pl.members.remove(r); len(pl.members.items) == 0 {
		delete(pl.node.pools, pl.queue)
		pl.queue.pools.remove(pl)
		p.activePools--
	}
	r.pool, r.parent = nil, nil
}

// drawReserved moves as much of an allocation as it can into the reservations of
// its queue, and then of each ancestor.
func (p *partition) drawReserved(a *ask) {
	if p.activePools == 0 {
		return
	}
	rest := a.size.Vector
	for q := a.app.queue; q != nil; q = q.parent {
		pl := a.node.pools[q]
		for i := 0; pl != nil && i < len(pl.members.items) && len(rest) > 0; i++ {
			r := pl.members.items[i]
			if amount := rest.Min(r.idle); len(amount) > 0 {
				p.takeIdle(r, amount)
				a.more().draws, rest = append(a.peek().draws, draw{r, amount}), rest.Minus(amount)
			}
		}
	}
}

func (p *partition) returnReserved(a *ask) {
	if a.extra == nil {
		return
	}
	for _, d := range a.extra.draws {
		p.addIdle(d.from, d.amount)
	}
	a.extra.draws = nil
}

// reservedFor is the idle room on n that work in a leaf may draw.
func (n *node) reservedFor(leaf *queue) (idle resource.Vector) {
	for q := leaf; q != nil && len(n.pools) > 0; q = q.parent {
		if pl := n.pools[q]; pl != nil {
			idle = idle.Plus(pl.idle.Vector())
		}
	}
	return idle
}

// hasRoomFor reports whether size fits in reserved room topped up with unheld
// shared room. A node that has shrunk can have less free than it has reserved.
func (n *node) hasRoomFor(size, reserved resource.Vector) bool {
	return !slices.ContainsFunc(size, func(e resource.Entry) bool {
		return e.Amount > resource.Add(reserved.Get(e.ID), max(0, n.Room(e.ID))) || e.Amount > n.Free(e.ID)
	})
}

// admitsOn is quotaAdmits and a test of room, for a demand that would draw on the
// pools of n. What it draws from a queue's pool is no new usage from there up.
func (p *partition) admitsOn(n *node, from *queue, d demand.Demand) bool {
	if !n.Schedulable && d.Needs&demand.NodeRoom != 0 || !n.hasRoomFor(d.Size.Vector, n.reservedFor(from)) {
		return false
	}
	for q := from; q != nil; q = q.parent {
		var offered bool
		if pl := n.pools[q]; pl != nil {
			idle := pl.idle.Vector()
			d.Charge, d.Size = &demand.Size{Vector: d.Charged().Minus(idle)}, &demand.Size{Vector: d.Size.Minus(idle)}
		}
		if d, offered = q.offer(d); !offered {
			return false
		}
	}
	return p.clusterAdmits(d)
}

// eachReservedNode visits the nodes on which a could run, wholly or partly in
// reserved room, until visit returns true. It returns that node.
func (p *partition) eachReservedNode(a *ask, visit func(*node) bool) *node {
	d, offered := a.demand()
	for q := a.app.queue; q != nil && offered && p.activePools > 0; q = q.parent {
		for i := range q.pools.items {
			at := (q.nextPool + i) % len(q.pools.items)
			if pl := q.pools.items[at]; pl.serves(a) && p.admitsOn(pl.node, a.app.queue, d) && visit(pl.node) {
				q.nextPool = at
				return pl.node
			}
		}
	}
	return nil
}

func (pl *pool) serves(a *ask) bool {
	return (a.spec.RequiredNode == "" || a.spec.RequiredNode == pl.node.ID) &&
		slices.ContainsFunc(a.size.Vector, func(e resource.Entry) bool { return pl.idle.Get(e.ID) > 0 })
}

func (t *trial) findReservedNode() *node {
	return t.eachReservedNode(t.ask, func(n *node) bool { return t.asks(n, true) })
}

func (p *partition) hasReservedRoom(a *ask) bool {
	return p.eachReservedNode(a, func(*node) bool { return true }) != nil
}

// fitsReservedRoom is hasReservedRoom without regard to quota or gangs.
func fitsReservedRoom(a *ask) bool {
	for q := a.app.queue; q != nil; q = q.parent {
		for _, pl := range q.pools.items {
			if pl.serves(a) && pl.node.Schedulable && pl.node.hasRoomFor(a.size.Vector, pl.node.reservedFor(a.app.queue)) {
				return true
			}
		}
	}
	return false
}

func (p *partition) noteOwner(q *queue) {
	if len(q.pools.items) > 0 && q.laneOrder.Len()+q.childOrder.Len() > 0 {
		p.owners.add(q)
	} else if len(p.owners.items) > 0 {
		p.owners.remove(q)
	}
}

// placeInReservedRoom decides on an ask that only reserved room lets run. Others
// were found by the search of the whole tree, and went to reserved room first too.
func (p *partition) placeInReservedRoom() bool {
	if p.activePools == 0 || p.ownersSeen == p.changes {
		return false
	}
	for _, h := range p.holds.items {
		if h.kind != required && h.ask.extra.refusal == nil && p.hasReservedRoom(h.ask) {
			p.tryHold(h)
			return true
		}
	}
	for range p.owners.items {
		p.nextOwner %= len(p.owners.items)
		if s := p.firstForPools(p.owners.items[p.nextOwner]); s != nil {
			p.decide(s.head, false)
			return true
		}
		p.nextOwner++
	}
	p.ownersSeen = p.changes
	return false
}

func (p *partition) firstForPools(owner *queue) *shape {
	for i := range owner.pools.items {
		at := (owner.nextPool + i) % len(owner.pools.items)
		pl := owner.pools.items[at]
		if pl.idle.IsZero() {
			continue
		}
		if s := p.first(owner, goal{
			admits:  func(q *queue, d demand.Demand) bool { return p.admitsOn(pl.node, q, d) },
			accepts: func(s *shape) bool { return pl.serves(s.head) },
		}); s != nil {
			owner.nextPool = at
			return s
		}
	}
	return nil
}
