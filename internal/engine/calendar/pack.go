package calendar

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
)

// places counts the members of a part that fit in one row of a site.
func (p *planner) places(s *site, row, part int) int64 {
	if class := p.parts[part].Size.Class; class != nil && nodes.Set(class.Barred).Has(s.node.Slot) {
		return 0
	}
	places := p.parts[part].Count
	for i, want := range p.wants[part] {
		if room := p.amounts[row+i]; room < want && want > 0 {
			return 0
		} else if want > 0 {
			places = min(places, room/want)
		}
	}
	return p.parts[part].Size.Cap(places)
}

// earliest uses up the endings in order, until the work can be packed.
func (p *planner) earliest(notBefore books.Instant) (books.Instant, bool) {
	p.endings.arrange()
	lacking := make([]int64, len(p.parts))
	for part := range p.parts {
		lacking[part] = p.parts[part].Count
	}
	count := func(s *site, sign int64) {
		for part := range lacking {
			lacking[part] -= sign * p.places(s, s.room, part)
		}
	}
	for i := range p.sites {
		s := &p.sites[i]
		copy(p.row(s.room), p.row(s.now))
		count(s, 1)
	}
	// Each part may have its places long before all fit together. So the gaps between
	// packings that fail double.
	at, skip, gap := notBefore, 0, 0
	for {
		for len(p.endings) > 0 && p.endings[0].at <= at {
			e := p.endings.pop()
			s := &p.sites[e.site]
			count(s, -1)
			addRow(p.row(s.room), p.row(e.amount))
			count(s, 1)
			s.freedAt = e.at
		}
		last := len(p.endings) == 0
		if skip--; slices.Max(lacking) <= 0 && (skip < 0 || last) {
			if p.pack() {
				return at, true
			}
			skip, gap = gap/4, max(1, 2*gap)
		}
		if last {
			return notBefore, false
		}
		at = p.endings[0].at
	}
}

// pack gives each member a site. It prefers room that is freed last, which leaves the
// most of what is free now to other work.
func (p *planner) pack() bool {
	p.order = p.order[:0]
	for i := range p.sites {
		for part := range p.parts {
			if s := &p.sites[i]; p.places(s, s.room, part) > 0 {
				p.order = append(p.order, i)
				break
			}
		}
	}
	// The sites that are booked already come first among equals, as they were gathered.
	slices.SortFunc(p.order, func(i, j int) int { return cmp.Or(cmp.Compare(p.sites[j].freedAt, p.sites[i].freedAt), i-j) })
	if p.fill(true) {
		return true
	}
	// Another order may do for several parts: the hardest on the nodes that it wastes least of.
	waste := func(s *site) (sum float64) {
		places := p.places(s, s.room, 0)
		for i, want := range p.wants[0] {
			sum += float64(p.amounts[s.room+i]-places*want) / float64(p.columns[i].Amount)
		}
		return sum
	}
	slices.SortStableFunc(p.order, func(i, j int) int { return cmp.Compare(waste(&p.sites[i]), waste(&p.sites[j])) })
	p.cost += 2 * len(p.sites)
	return p.fill(false)
}

// fill packs the parts in turn, on the sites in order. With sparing, a first pass takes
// only the places that have yet to be freed.
func (p *planner) fill(sparing bool) bool {
	for i := range p.sites {
		s := &p.sites[i]
		copy(p.row(s.left), p.row(s.room))
		clear(p.membersOn(s))
	}
	for part := range p.parts {
		wanted := p.parts[part].Count
		for _, spare := range [...]bool{sparing, false} {
			for _, i := range p.order {
				if wanted == 0 {
					break
				}
				s := &p.sites[i]
				taken := p.places(s, s.left, part)
				if spare {
					taken -= p.places(s, s.now, part)
				}
				packed := p.amounts[s.members+part]
				taken = min(p.parts[part].Size.Cap(packed+max(0, taken))-packed, wanted)
				for column, want := range p.wants[part] {
					p.amounts[s.left+column] -= taken * want
				}
				p.amounts[s.members+part] += taken
				wanted -= taken
			}
		}
		if wanted > 0 {
			return false
		}
	}
	return true
}

func (p *planner) membersOn(s *site) []int64 { return p.amounts[s.members : s.members+len(p.parts)] }

func (p *planner) isUsed(s *site) bool { return slices.Max(p.membersOn(s)) > 0 }

// needs returns the last packing.
func (p *planner) needs() []books.NodeNeed {
	needs := make([]books.NodeNeed, 0, len(p.order))
	var last books.NodeNeed
	for _, i := range p.order {
		s := &p.sites[i]
		if !p.isUsed(s) {
			continue
		}
		if members := p.membersOn(s); !slices.Equal(members, last.Members) {
			last = books.NodeNeed{Members: slices.Clone(members)}
			for part, count := range members {
				if count > 0 {
					last.Need = last.Need.Plus(p.parts[part].Size.Times(count))
				}
			}
		}
		last.Node = s.node
		needs = append(needs, last)
	}
	return needs
}
