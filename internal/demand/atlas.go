package demand

import (
	"math"
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// maxPins is how many different places a cell holds before it is split.
const maxPins = 8

// Atlas holds demands by their size, so that those which a filter admits are found
// without a look at the rest. Fronts in policy order cannot do that once sizes trade one
// resource against another: any few of them have a lower bound that fits everywhere.
//
// It is a binary trie over a code that interleaves the bits of the amounts, so each cell
// holds like sizes, and its lower bound is close to them all. Each cell also knows its first
// client, so a search passes by those that could not better what it has. The zero value is empty.
type Atlas[T comparable] struct{ root *cell[T] }

// Pin is one demand's place in an atlas.
type Pin[T comparable] struct {
	Client T
	demand Demand
	code   uint64
	cell   *cell[T]
	at     int
}

type cell[T comparable] struct {
	parent *cell[T]
	// A cell has either pins or two halves. The codes of the halves agree with code above
	// the bit split, and differ in it.
	pins   []*Pin[T]
	halves [2]*cell[T]
	code   uint64
	split  int
	// Unless stale, bound is no harder than any demand in the cell, and no client is before first.
	bound Demand
	first T
	stale bool
	size  Size
}

// codeOf interleaves four coordinates, each as the leading bits of a float: vcore, memory,
// all other resources but pods together, and the declared run time.
func codeOf(d Demand) (code uint64) {
	axes := [4]float64{3: float64(d.Seconds)}
	for _, e := range d.Size.member().Size.Vector {
		if e.ID != resource.Pods {
			axes[min(e.ID, 2)] += float64(e.Amount)
		}
	}
	for _, amount := range axes {
		const exponentBias, mantissaKept = 127 << 23, 10
		coordinate := uint64(math.Float32bits(float32(min(1+amount, 1<<62)))-exponentBias) >> (23 - mantissaKept)
		code <<= 1
		for bit := range 16 {
			code |= coordinate >> bit & 1 << (4 * bit)
		}
	}
	return code
}

// Add puts a demand into the atlas.
func (a *Atlas[T]) Add(client T, d Demand) *Pin[T] {
	pin := &Pin[T]{Client: client, demand: d, code: codeOf(d)}
	if a.root == nil {
		a.root = &cell[T]{}
	}
	c := a.root
	for ; c.halves[0] != nil; c = c.halves[pin.code>>c.split&1] {
		if split := bits.Len64(pin.code^c.code) - 1; split > c.split {
			above := &cell[T]{code: pin.code, split: split}
			a.replace(c, above)
			above.adopt(c.code>>split&1, c)
			above.adopt(pin.code>>split&1, &cell[T]{})
			c = above
		}
	}
	c.put(pin)
	// Equal codes cannot be told apart, so a cell of those is looked through ever more seldom.
	if count := len(c.pins) - 1; count >= maxPins && count&(count-1) == 0 {
		c.divide()
	}
	return pin
}

// Remove takes a demand out.
func (a *Atlas[T]) Remove(pin *Pin[T]) {
	c := pin.cell
	last := len(c.pins) - 1
	c.pins[pin.at], c.pins[last].at = c.pins[last], pin.at
	c.pins[last], c.pins = nil, c.pins[:last]
	switch c.spoil(); {
	case last > 0:
	case c.parent == nil:
		a.root = nil
	default:
		a.replace(c.parent, c.parent.halves[1-c.side()])
	}
}

// Reorder must be called when the client's place among the others has changed.
func (p *Pin[T]) Reorder() { p.cell.spoil() }

// IsEmpty reports whether the atlas has no demand.
func (a *Atlas[T]) IsEmpty() bool { return a.root == nil }

func (c *cell[T]) side() int { return slices.Index(c.parent.halves[:], c) }

func (a *Atlas[T]) replace(old, with *cell[T]) {
	if old.parent == nil {
		a.root, with.parent = with, nil
	} else {
		old.parent.adopt(uint64(old.side()), with)
	}
}

func (c *cell[T]) adopt(side uint64, half *cell[T]) {
	c.halves[side], half.parent = half, c
	c.stale = false // so that spoil goes on past it
	c.spoil()
}

func (c *cell[T]) put(pin *Pin[T]) {
	pin.cell, pin.at, c.pins = c, len(c.pins), append(c.pins, pin)
	c.spoil()
}

func (c *cell[T]) spoil() {
	for ; c != nil && !c.stale; c = c.parent {
		c.stale = true
	}
}

func (c *cell[T]) divide() {
	pins := c.pins
	var differing uint64
	for _, pin := range pins {
		differing |= pin.code ^ pins[0].code
	}
	if differing == 0 {
		return
	}
	c.pins, c.code, c.split = nil, pins[0].code, bits.Len64(differing)-1
	c.halves = [2]*cell[T]{{parent: c}, {parent: c}}
	for _, pin := range pins {
		c.halves[pin.code>>c.split&1].put(pin)
	}
}

// refresh makes the bound exact. What searches for room have learnt about it is kept if
// it has only grown, since what had no room then has none now.
func (c *cell[T]) refresh(s Seeker[T]) {
	var store [8]resource.Entry
	least, bound, first := resource.Vector(store[:0]), Demand{Size: &c.size}, true
	take := func(d Demand, client T) {
		size := d.Size.member().Size
		if first || s.Before(client, c.first) {
			c.first = client
		}
		if first {
			least, bound.Needs, bound.Seconds, first = append(least, size.Vector...), d.Needs, d.Seconds, false
		}
		for i := range least {
			least[i].Amount = min(least[i].Amount, size.Get(least[i].ID))
		}
		bound.Needs, bound.Seconds = bound.Needs&d.Needs, min(bound.Seconds, d.Seconds)
	}
	for _, pin := range c.pins {
		take(pin.demand, pin.Client)
	}
	for _, half := range c.halves {
		if half == nil {
			break
		}
		if half.stale {
			half.refresh(s)
		}
		take(half.bound, half.first)
	}
	least = slices.DeleteFunc(least, func(e resource.Entry) bool { return e.Amount == 0 })
	if c.bound.Size == nil || !c.size.FitsIn(least) {
		c.size = Size{merged: true}
	}
	c.size.Vector = append(c.size.store[:0], least...)
	c.bound, c.stale = bound, false
}

// Seeker looks through an atlas for the first client that it can use.
type Seeker[T comparable] interface {
	// Before orders clients, with ties. It must be the same order in every search.
	Before(a, b T) bool
	// Wants reports whether a client, or any that is not before it, could be the one.
	Wants(first T) bool
	// AdmitsBound must be monotone.
	AdmitsBound(Demand) bool
	// Visit returns false to end the search.
	Visit(T) bool
}

// Seek visits the clients of every cell that s wants and admits, the earlier cells first.
func (a *Atlas[T]) Seek(s Seeker[T]) {
	if a.root == nil {
		return
	}
	if a.root.stale {
		a.root.refresh(s)
	}
	a.root.seek(s, 0)
}

// seek hands down when no node last had room for a bound, which holds for all within it.
// So a size that has not been looked at for long is still tried only on the nodes that
// have gained room of late.
func (c *cell[T]) seek(s Seeker[T], fullAt uint64) bool {
	if c.size.FullAt = max(c.size.FullAt, fullAt); !s.AdmitsBound(c.bound) || !s.Wants(c.first) {
		return true
	}
	if fullAt = c.size.FullAt; c.halves[0] != nil {
		earlier, later := c.halves[0], c.halves[1]
		if later.first == c.first {
			earlier, later = later, earlier
		}
		return earlier.seek(s, fullAt) && later.seek(s, fullAt)
	}
	for _, pin := range c.pins {
		if fullAt > 0 {
			size := pin.demand.Size.member().Size
			size.FullAt = max(size.FullAt, fullAt)
		}
		if !s.Visit(pin.Client) {
			return false
		}
	}
	return true
}
