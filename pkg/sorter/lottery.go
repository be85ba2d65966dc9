package sorter

import (
	"math/rand/v2"
	"slices"

	"github.com/allot-scheduler/allot/internal/demand"
)

// lottery draws entries without replacement, on demand and in two steps: a group
// of equal weight, in proportion to its weight times its members left, and then
// one of those members. A draw costs O(distinct weights); nothing is shuffled.
type lottery[T any] struct {
	source  *rand.Rand
	classes map[int64]*class[T]
}

// class holds the entries whose keys start with the same word.
type class[T any] struct {
	word   int64
	groups []*weightGroup[T]
}

type weightGroup[T any] struct {
	class   *class[T]
	weight  float64
	members []*Entry[T]
	left    int // members[:left] have not been drawn in this round
}

type ticket[T any] struct {
	group *weightGroup[T]
	index int
}

func (l *lottery[T]) enter(e *Entry[T], weight float64) {
	if t := e.ticket; t != nil && t.group.weight == weight && t.group.class.word == e.key[0] {
		return
	}
	e.leaveLottery()
	c := l.classes[e.key[0]]
	if c == nil {
		c = &class[T]{word: e.key[0]}
		l.classes[c.word] = c
	}
	i := slices.IndexFunc(c.groups, func(g *weightGroup[T]) bool { return g.weight == weight })
	if i < 0 {
		i, c.groups = len(c.groups), append(c.groups, &weightGroup[T]{class: c, weight: weight})
	}
	g := c.groups[i]
	e.ticket = &ticket[T]{group: g, index: len(g.members)}
	g.members = append(g.members, e)
}

func (e *Entry[T]) leaveLottery() {
	if e.ticket == nil {
		return
	}
	g := e.ticket.group
	last := len(g.members) - 1
	g.swap(e.ticket.index, last)
	g.members[last], g.members, e.ticket = nil, g.members[:last], nil
	if last == 0 {
		c := g.class
		if c.groups = slices.DeleteFunc(c.groups, func(other *weightGroup[T]) bool { return other == g }); len(c.groups) == 0 {
			delete(e.order.lottery.classes, c.word)
		}
	}
}

func (g *weightGroup[T]) swap(i, j int) {
	g.members[i], g.members[j] = g.members[j], g.members[i]
	g.members[i].ticket.index, g.members[j].ticket.index = i, j
}

// drawEach lets the tree find each class that has an admitted member, so that no
// draw is spent on a class that is blocked as a whole.
func (o *Order[T]) drawEach(filter demand.Filter, visit func(*Entry[T]) bool) {
	var drawn *class[T]
	o.root.each(filter, nil, func(found *Entry[T]) bool {
		if found.ticket.group.class == drawn {
			return true
		}
		drawn = found.ticket.group.class
		for _, g := range drawn.groups {
			g.left = len(g.members)
		}
		misses, patience := 0, firstPatience
		for e := drawn.draw(o.lottery.source); e != nil; e = drawn.draw(o.lottery.source) {
			if filter.Admits(e.own) {
				if !visit(e) {
					return false
				}
			} else if misses++; misses == patience {
				o.narrow(drawn, filter, patience)
				patience *= 2
			}
		}
		return true
	})
}

// firstPatience is how many draws may miss before the tree is first asked.
const firstPatience = 4

// narrow leaves in the round only those that the filter admits, if the tree finds at most
// limit. Drawing is quick where many are admitted and the tree where few are, so the two take
// turns. Neither changes the chances of those that are admitted.
func (o *Order[T]) narrow(c *class[T], filter demand.Filter, limit int) {
	var admitted []*Entry[T]
	o.root.each(filter, nil, func(e *Entry[T]) bool {
		if t := e.ticket; t.group.class == c && t.index < t.group.left {
			admitted = append(admitted, e)
		}
		return len(admitted) <= limit && e.key[0] <= c.word
	})
	if len(admitted) > limit {
		return
	}
	for _, g := range c.groups {
		g.left = 0
	}
	for _, e := range admitted {
		g := e.ticket.group
		g.swap(e.ticket.index, g.left)
		g.left++
	}
}

func (c *class[T]) draw(source *rand.Rand) *Entry[T] {
	var total float64
	for _, g := range c.groups {
		total += g.weight * float64(g.left)
	}
	point := source.Float64() * total
	var chosen *weightGroup[T]
	for _, g := range c.groups {
		if g.left == 0 {
			continue
		}
		chosen = g
		if point -= g.weight * float64(g.left); point < 0 {
			break
		}
	}
	if chosen == nil {
		return nil
	}
	chosen.swap(source.IntN(chosen.left), chosen.left-1)
	chosen.left--
	return chosen.members[chosen.left]
}
