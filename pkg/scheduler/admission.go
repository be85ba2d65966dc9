package scheduler

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// gangs keeps gangs from deadlocking on partial holdings. While any has started,
// another may start only if it fits beside all that they still need: in the
// cluster, and within each max and limit that they share.
type gangs struct {
	startedGangs roster[*app]
	// heldBack are out of line until room is gained or a started gang ends.
	heldBack   []*app
	gangsEnded uint64
	seenByGang [2]uint64
	// reconsidered is the count of changes when they last had another look.
	reconsidered uint64
	swapsDue     fifo[*taskGroup]
}

// fitsBesideGangs reports whether size fits at one level beside the started gangs.
func (q *queue) fitsBesideGangs(size resource.Vector, roomFor roomFunc) bool {
	return q.startedGangs == 0 || fitsBeside(size, q.gangNeed.Get, roomFor)
}

func fitsBeside(size resource.Vector, kept func(resource.ID) int64, roomFor roomFunc) bool {
	return !slices.ContainsFunc(size, func(e resource.Entry) bool {
		room, limited := roomFor(e.ID)
		return limited && e.Amount > resource.Sub(room, kept(e.ID))
	})
}

// admitGang holds back the gang of a placeholder that may not start yet.
func (p *partition) admitGang(a *ask) bool {
	if !a.spec.Placeholder || !a.app.gang.needsAdmission() || p.gangFits(a) {
		return true
	}
	if len(p.heldBack) == 0 {
		p.seenByGang = p.gangEpoch()
	}
	a.app.gang.heldBack, p.heldBack = true, append(p.heldBack, a.app)
	p.touchApp(a.app)
	return false
}

func (p *partition) gangEpoch() [2]uint64 { return [2]uint64{p.index.Gains, p.gangsEnded} }

func (p *partition) wakeGangs() {
	if len(p.heldBack) > 0 && p.seenByGang != p.gangEpoch() {
		p.releaseHeldBack()
	}
}

// reconsiderGangs catches the rarer changes that admit a gang, such as a new quota
// or progress by a started gang. It waits until nothing else is to be done.
func (p *partition) reconsiderGangs() bool {
	if len(p.heldBack) == 0 || p.reconsidered == p.changes {
		return false
	}
	p.reconsidered = p.changes
	p.releaseHeldBack()
	return true
}

func (p *partition) releaseHeldBack() {
	for _, app := range p.heldBack {
		if app.gang.heldBack = false; app.waiting > 0 {
			p.touchApp(app)
		}
	}
	p.heldBack = nil
}

// gangFits reports whether the gang of placeholder a may start.
func (p *partition) gangFits(a *ask) bool {
	if len(p.startedGangs.items) == 0 {
		return true
	}
	app := a.app
	total := app.gang.total.Minus(app.used.Vector())
	for q := app.queue; q != nil; q = q.parent {
		if !q.fitsBesideGangs(total, q.Room) {
			return false
		}
	}
	for limit := range app.account.Limits() {
		if need := p.gangNeedUnder(limit); need != nil && !fitsBeside(total, need.Get, limit.Room) {
			return false
		}
	}
	return p.root.fitsBesideGangs(total, p.spare) && p.nodesHoldGang(a.size.Vector, total)
}

func (p *partition) gangNeedUnder(limit *ugm.Usage) (need resource.Vector) {
	for _, started := range p.startedGangs.items {
		for shared := range started.account.Limits() {
			if shared == limit {
				need = need.Plus(started.gang.need)
			}
		}
	}
	return need
}

// nodesHoldGang guards against room that is there but in pieces too small. It
// counts the places for members of this size, less the most that the started
// gangs' remaining members could spoil.
func (p *partition) nodesHoldGang(member, total resource.Vector) bool {
	wanted := copiesToCover(total, member)
	for _, started := range p.startedGangs.items {
		g := started.gang
		wanted = resource.Add(wanted, resource.Mul(copiesToCover(g.need, g.member), copiesToCover(g.member, member)))
	}
	candidates := &p.candidates
	candidates.Start(p.index, member, nil, false)
	for n := candidates.Next(); n != nil && wanted > 0; n = candidates.Next() {
		places := wanted
		for _, e := range member {
			places = min(places, n.Room(e.ID)/e.Amount)
		}
		wanted -= places
	}
	return wanted <= 0
}

// copiesToCover is how many of unit it takes to cover amount, in unit's resources.
func copiesToCover(amount, unit resource.Vector) (copies int64) {
	for _, e := range unit {
		if wanted := amount.Get(e.ID); wanted > 0 {
			copies = max(copies, (wanted-1)/e.Amount+1)
		}
	}
	return copies
}
