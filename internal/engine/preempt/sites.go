package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// site is where all the members of a gang could be seated. The zero value is the whole cluster.
type site struct {
	// Its nodes are in both domains. Either may be nil.
	required, preferred *books.Domain
	// nodes is nil if there is no point in listing them, and a survey covers the cluster.
	nodes []*books.Node
	reach reach
	// slack is the places that it has free, less those that the gang needs.
	slack int64
}

// reach says how well a site keeps a gang together, best first.
type reach uint8

const (
	besideMembers reach = iota // the preferred domain in which members run already
	onePreferred
	anyAllowed
)

// tour takes a gang with a topology through its sites. It is planned whole in each, and only
// the best of those plans is proposed.
type tour struct {
	// ahead has the next site last.
	ahead []site
	best  *draft
	// compared counts the nodes of the sites at this reach since best was found at the floor.
	compared int
	// settled says that the hunt's plan is best, made again.
	settled bool
}

// draft is a complete plan in one site.
type draft struct {
	site   site
	plan   plan
	toll   toll
	awaits bool
}

// isBetterThan lets a preference for one domain cost more victims, but no worse ones.
func (d *draft) isBetterThan(other *draft) bool {
	return cmp.Or(cmp.Compare(d.toll.breaches, other.toll.breaches), d.toll.worst.compare(other.toll.worst),
		cmp.Compare(d.site.reach, other.site.reach), d.toll.compare(other.toll)) < 0
}

func (s *site) has(n *books.Node, t *books.Topology) bool {
	return (s.required == nil || t.Required.Of(n) == s.required) && (s.preferred == nil || t.Preferred.Of(n) == s.preferred)
}

// claimedSite keeps a plain ask in the required domain where another of its application has a
// claim. Whichever starts first will pin that domain.
func claimedSite(a *books.Ask) site {
	if t := a.Topology(); t != nil && t.Required != nil && a.App.Holds > 0 {
		for other := range a.App.Aside.All() {
			if h := other.Extra().Hold; h != nil && other.Topology() != nil {
				return site{required: t.Required.Of(h.Node)}
			}
		}
	}
	return site{}
}

// newTour lists the sites that are large enough for the gang: by reach, and then those with most
// room first, since they should need the fewest victims. It costs a look at every node.
func (h *hunt) newTour() *tour {
	b, t, size := h.books, h.head.Topology(), h.right.size
	sites := []site{{reach: anyAllowed}}
	if level := b.Levels.Within(size); level != nil {
		sites = sites[:0]
		for _, d := range level.Domains {
			sites = append(sites, site{required: d, nodes: slices.Clone(d.Nodes), reach: anyAllowed})
		}
	}
	for _, outer := range sites {
		sites = append(sites, h.preferredSites(outer, t)...)
	}
	sites = slices.DeleteFunc(sites, func(s site) bool { return s.nodes != nil && !couldHold(s.nodes, size.Vector) })
	for i := range sites {
		sites[i].slack = b.Room.Slack(sites[i].nodes, size, books.Term{})
	}
	slices.SortStableFunc(sites, func(a, b site) int { return cmp.Or(cmp.Compare(a.reach, b.reach), cmp.Compare(b.slack, a.slack)) })
	slices.Reverse(sites)
	return &tour{ahead: sites}
}

// preferredSites divides a site by the preferred level.
func (h *hunt) preferredSites(outer site, t *books.Topology) (sites []site) {
	if t.Preferred == nil {
		return nil
	}
	among, at, anchor := outer.nodes, map[*books.Domain]int{}, t.Anchor(t.Preferred)
	if among == nil {
		among = h.books.Nodes.BySlot
	}
	for _, n := range among {
		if n == nil || t.Preferred.Of(n) == nil {
			continue
		}
		d := t.Preferred.Of(n)
		i, known := at[d]
		if !known {
			i, at[d], sites = len(sites), len(sites), append(sites, site{required: outer.required, preferred: d, reach: onePreferred})
			if d == anchor {
				sites[i].reach = besideMembers
			}
		}
		sites[i].nodes = append(sites[i].nodes, n)
	}
	return sites
}

func couldHold(among []*books.Node, size resource.Vector) bool {
	var capacity resource.Sum
	return slices.ContainsFunc(among, func(n *books.Node) bool {
		capacity.Add(n.Capacity)
		return capacity.Covers(size)
	})
}

// finishSite follows a plan that has seated every member.
func (h *hunt) finishSite() outcome {
	t := h.tour
	if t == nil || t.settled {
		return h.propose()
	}
	var victims [][]victim
	for _, s := range h.plan.seats {
		victims = append(victims, s.victims)
	}
	h.foundRoom = true
	made := &draft{site: h.site, plan: h.plan, toll: tollOf(victims...), awaits: h.awaits}
	if t.best == nil || made.isBetterThan(t.best) {
		t.best = made
	}
	if t.skipNeedless(h.site.reach, h.findings.floor); len(t.ahead) == 0 && t.best == made {
		return h.propose()
	}
	return h.nextSite()
}

// skipNeedless drops the sites that are unlikely to be cheaper than the best: all if it needs no
// victim, and after a window of nodes the others at the present reach.
func (t *tour) skipNeedless(present reach, floor grade) {
	switch {
	case t.best == nil || t.best.toll.worst.compare(floor) > 0:
		t.compared = 0
	case t.best.toll.lost == 0:
		t.ahead = nil
	case t.compared >= window:
		t.ahead, t.compared = slices.DeleteFunc(t.ahead, func(s site) bool { return s.reach == present }), 0
	}
}

// nextSite drops the hunt's plan and begins one in the next site. After the last it takes the
// best plan up again, but for its last seat, and checks it against the books as they are now.
func (h *hunt) nextSite() outcome {
	t := h.tour
	t.skipNeedless(h.site.reach, h.findings.floor)
	h.plan, h.checkedAt, h.awaits, h.outdated = plan{}, h.changes, false, false
	h.right.refresh()
	switch last := len(t.ahead) - 1; {
	case last >= 0:
		h.site, t.ahead, h.unseated = t.ahead[last], t.ahead[:last], slices.Clone(h.seatingOrder)
		t.compared += len(h.site.nodes)
		h.books.Env.Stats.NodeChecks += uint64(len(h.members))
	case t.best == nil || t.settled:
		return lost
	default:
		h.site, h.plan, h.awaits, t.settled = t.best.site, t.best.plan, t.best.awaits, true
		final := h.plan.seats[len(h.plan.seats)-1]
		h.unseated = nil
		h.unseatIf(func(s *seat) bool { return s == final })
		h.right.refresh()
		h.repair()
	}
	h.surveyAfresh()
	return unfinished
}
