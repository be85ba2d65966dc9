package gang

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
)

// maxDomainsTried bounds the domains in which a gang that only prefers one is sketched.
const maxDomainsTried = 8

// site is nodes that a gang could be put on, with the places that it would leave there.
type site struct {
	nodes []*books.Node
	slack int64
}

// findTogether is FindNodes for a gang with a topology. It takes the tightest domain that
// holds the gang, so that roomier ones are left for larger gangs. It reports false if the
// gang is to be placed like any other.
func (g *Gangs) findTogether(lead *books.Ask) (plan Placements, settled bool) {
	b, size, topology := g.books, lead.Shape.Size, lead.Topology()
	if topology == nil {
		return nil, false
	}
	level := b.Levels.Within(size)
	var sites []site
	if topology.Preferred != nil {
		sites = g.preferredSites(lead, level)
	}
	if level != nil {
		sites = append(sites, g.requiredSites(lead, level)...)
	}
	for _, s := range sites {
		plan, failed := g.sketch(lead, g.onSite(lead, s.nodes))
		if plan != nil || g.learnsFrom(failed, lead) {
			return plan, true
		}
	}
	if level == nil {
		return nil, false
	}
	if k := lead.Booking(); k != nil && b.Gate.Admits(lead) && !slices.ContainsFunc(k.Stakes.Items, func(s *books.Stake) bool { return !lead.MayShare(s.Node, k.Stakes.Items[0].Node) }) {
		if plan, _ = g.sketch(lead, asBooked(k)); plan != nil {
			return plan, true
		}
	}
	if lead.App.Gang.FailedAt = b.Nodes.Index.Gains; b.Gate.Admits(lead) && b.Room.Admits(size, lead.Term()) {
		g.noteFailureToPack(lead)
	}
	return nil, true
}

// requiredSites returns the domains that may hold the gang, tightest first. Those that are
// short of shared room, but have reserved room for it, come before them all.
func (g *Gangs) requiredSites(lead *books.Ask, level *books.Level) (sites []site) {
	size, term, leaf := lead.Shape.Size, lead.Term(), lead.App.Queue
	for _, d := range level.Domains {
		s := site{d.Nodes, g.books.Room.Slack(d.Nodes, size, term)}
		if s.slack >= 0 || g.books.Pools.Count > 0 && slices.ContainsFunc(d.Nodes, func(n *books.Node) bool { return len(n.ReservedFor(leaf)) > 0 }) {
			sites = append(sites, s)
		}
	}
	slices.SortStableFunc(sites, tighterFirst)
	return sites
}

func tighterFirst(a, b site) int { return cmp.Compare(a.slack, b.slack) }

// preferredSites returns the ways to keep a gang close, best first: the domain in which
// members run already, the tightest that hold it, and last as few domains as will do. Each
// lies within one domain of required, unless that is nil.
func (g *Gangs) preferredSites(lead *books.Ask, required *books.Level) (sites []site) {
	if required == nil {
		return g.sitesAmong(lead, g.books.Nodes.BySlot)
	}
	var spanning []site
	for _, outer := range g.requiredSites(lead, required) {
		for _, s := range g.sitesAmong(lead, outer.nodes) {
			if preferred := lead.Topology().Preferred; preferred.Of(s.nodes[0]) == preferred.Of(s.nodes[len(s.nodes)-1]) {
				sites = append(sites, s)
			} else {
				spanning = append(spanning, s)
			}
		}
	}
	slices.SortStableFunc(sites, tighterFirst)
	return append(sites[:min(len(sites), maxDomainsTried)], spanning[:min(len(spanning), 1)]...)
}

func (g *Gangs) sitesAmong(lead *books.Ask, among []*books.Node) []site {
	topology, size, term := lead.Topology(), lead.Shape.Size, lead.Term()
	var parts []site
	at := map[*books.Domain]int{}
	for _, n := range among {
		if n == nil || topology.Preferred.Of(n) == nil {
			continue
		}
		i, known := at[topology.Preferred.Of(n)]
		if !known {
			i, at[topology.Preferred.Of(n)], parts = len(parts), len(parts), append(parts, site{})
		}
		parts[i].nodes = append(parts[i].nodes, n)
	}
	for i := range parts {
		parts[i].slack = g.books.Room.Slack(parts[i].nodes, size, term)
	}
	var sites []site
	if i, runs := at[topology.Anchor(topology.Preferred)]; runs && parts[i].slack >= 0 {
		sites = append(sites, parts[i])
	}
	slices.SortStableFunc(parts, tighterFirst)
	if whole := slices.IndexFunc(parts, func(s site) bool { return s.slack >= 0 }); whole >= 0 {
		return append(sites, parts[whole:min(len(parts), whole+maxDomainsTried)]...)
	}
	if spanning := g.span(parts, size, term); spanning != nil {
		sites = append(sites, site{nodes: spanning})
	}
	return sites
}

// span joins domains, none of which holds a gang alone: the roomiest, until the rest fits
// in one, and then the tightest that takes the rest. parts come tightest first.
func (g *Gangs) span(parts []site, size *demand.Size, term books.Term) (joined []*books.Node) {
	// Slack is places less need, so with no node it is the need of the largest part.
	need := -g.books.Room.Slack(nil, size, term)
	for left := need; len(parts) > 0; parts = parts[:len(parts)-1] {
		i, _ := slices.BinarySearchFunc(parts, site{slack: left - need}, tighterFirst)
		if i < len(parts) {
			if all := append(slices.Clip(joined), parts[i].nodes...); g.books.Room.Slack(all, size, term) >= 0 {
				return all
			}
		}
		roomiest := parts[len(parts)-1]
		joined, left = append(joined, roomiest.nodes...), left-(roomiest.slack+need)
	}
	return nil
}

// onSite chooses among some nodes: reserved room first, and then the tightest.
func (g *Gangs) onSite(lead *books.Ask, site []*books.Node) chooser {
	shared := g.tightest(lead, site)
	if g.books.Pools.Count == 0 {
		return shared
	}
	var members nodes.Set
	for _, n := range site {
		members.Add(n.Slot)
	}
	return func(t *fit.Trial, part int) *books.Node {
		if n := t.FindReservedAmong(func(n *books.Node) bool { return members.Has(n.Slot) }); n != nil || !g.books.Gate.AdmitsShared(t.Ask) {
			return n
		}
		return shared(t, part)
	}
}
