package usage

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// meter is the part of an account that decays.
type meter struct {
	// at is the second up to which it is settled.
	at       int64
	halfLife float64 // in seconds
	// columns only ever grows, so that the history can name a resource by its position.
	columns []column
}

// column is one resource of a meter.
type column struct {
	name    string
	decayed float64
	// held is a copy of the account's holding, good only after look.
	held int64
}

// find returns the position of a resource, adding it if need be, or -1 if the meter is full.
// The search starts at from, since resources mostly come in the order of the columns.
func (m *meter) find(name string, from int) int {
	for step := range m.columns {
		if i := (from + step) % len(m.columns); m.columns[i].name == name {
			return i
		}
	}
	if len(m.columns) == resource.MaxNames {
		return -1
	}
	if len(m.columns) == cap(m.columns) {
		m.columns = slices.Grow(m.columns, 3)
	}
	m.columns = append(m.columns, column{name: name})
	return len(m.columns) - 1
}

// look copies the holdings, of which nil stands for none, into the columns.
func (m *meter) look(held *resource.Sum, names *resource.Names) {
	for i := range m.columns {
		m.columns[i].held = 0
	}
	if held == nil {
		return
	}
	next := 0
	for id, amount := range held.All() {
		if i := m.find(names.Name(id), next); i >= 0 {
			m.columns[i].held, next = amount, i+1
		}
	}
}

func (m *meter) holds() bool {
	return slices.ContainsFunc(m.columns, func(c column) bool { return c.held > 0 })
}

// lifetime is the decayed total of one unit that has been held for ever.
func (m *meter) lifetime() float64 { return m.halfLife / math.Ln2 }

// over returns what is left of a decayed total after some seconds, and what one unit that
// is held meanwhile adds to it.
func (m *meter) over(seconds int64) (kept, gained float64) {
	halvings := float64(seconds) / m.halfLife
	return math.Exp2(-halvings), -math.Expm1(-halvings*math.Ln2) * m.lifetime()
}

// decay settles the decayed totals. look must come first.
func (m *meter) decay(until int64) {
	if len(m.columns) > 0 {
		kept, gained := m.over(until - m.at)
		for i := range m.columns {
			c := &m.columns[i]
			c.decayed = c.decayed*kept + float64(c.held)*gained
		}
	}
	m.at = until
}

// addPast adds an amount that was held from an earlier second until the meter's own.
func (m *meter) addPast(name string, amount, from int64) {
	if i := m.find(name, 0); i >= 0 {
		_, gained := m.over(m.at - from)
		m.columns[i].decayed += float64(amount) * gained
	}
}

func (m *meter) halve() {
	for i := range m.columns {
		m.columns[i].decayed /= 2
	}
}

// merge adds another meter with the same half-life and time.
func (m *meter) merge(other *meter) {
	for from, c := range other.columns {
		if i := m.find(c.name, from); i >= 0 {
			m.columns[i].decayed += c.decayed
			m.columns[i].held += c.held
		}
	}
}

func (m *meter) clone() meter { return meter{m.at, m.halfLife, slices.Clone(m.columns)} }
