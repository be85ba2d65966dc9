package usage

import (
	"math"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Scale turns amounts into shares of the cluster.
type Scale struct {
	Names *resource.Names
	Total *resource.Sum
	// Exclude names the resources that count for nothing.
	Exclude []string
}

func (s Scale) share(name string, amount float64) float64 {
	if id, known := s.Names.Lookup(name); known && s.Total.Get(id) > 0 && !slices.Contains(s.Exclude, name) {
		return amount / float64(s.Total.Get(id))
	}
	return 0
}

// Tick returns the seconds for which a Standing stays the same while the holdings do: about
// ten minutes for a half-life of a week.
func Tick(halfLife time.Duration) int64 { return max(1, int64(halfLife/time.Second)/1024) }

// Standing places an account among those with the same half-life.
type Standing struct {
	// Rank is the base-2 logarithm of the dominant decayed share over the weight, plus the
	// time in half-lives; -Inf without usage. Decay takes from the one term what time adds
	// to the other, so the rank of an account that holds nothing never changes.
	//
	// The share is taken at the end of the next tick, as if the holdings lasted until then.
	// So a placement counts at once, and equals take turns within one second.
	Rank float64
	// Held is the dominant share of the present holdings, over the weight.
	Held float64
	// Moving says that it holds something, so that Rank will change with the next tick.
	Moving bool
}

func horizon(now int64, halfLife float64) int64 {
	tick := Tick(time.Duration(halfLife * float64(time.Second)))
	return (now/tick + 2) * tick
}

// standing changes nothing. look must come first.
func (m *meter) standing(now int64, scale Scale, weight float64) Standing {
	s, at, kept, gained := Standing{Moving: m.holds()}, m.at, 1.0, 0.0
	if s.Moving {
		at = horizon(now, m.halfLife)
		kept, gained = m.over(at - m.at)
	}
	var dominant float64
	for _, c := range m.columns {
		unit := scale.share(c.name, 1)
		dominant = max(dominant, (c.decayed*kept+float64(c.held)*gained)*unit)
		s.Held = max(s.Held, float64(c.held)*unit/weight)
	}
	s.Rank = math.Log2(dominant/m.lifetime()/weight) + float64(at)/m.halfLife
	return s
}

// Standing returns that of the queue among its siblings.
func (q *QueueAccount) Standing(now int64, scale Scale, weight float64) Standing {
	q.look(q.held, scale.Names)
	return q.standing(now, scale, weight)
}

// Standing returns that of the account's user in its queue, whatever the group.
func (a *Account) Standing(now int64, scale Scale) Standing {
	a.look(&a.Held, scale.Names)
	if a.peer == a {
		return a.standing(now, scale, 1)
	}
	sum := meter{halfLife: a.halfLife}
	for each := range a.peers() {
		sum.at = max(sum.at, each.at)
	}
	for each := range a.peers() {
		each.look(&each.Held, scale.Names)
		settled := each.clone()
		settled.decay(sum.at)
		sum.merge(&settled)
	}
	return sum.standing(now, scale, 1)
}

// Halve forgives the queue half of its decayed usage. Its days are not changed.
func (q *QueueAccount) Halve(now int64) {
	q.Settle(now)
	q.halve()
}

// Halve forgives the account's user half of their decayed usage in its queue.
func (a *Account) Halve(now int64) {
	for each := range a.peers() {
		each.Settle(now)
		each.halve()
	}
}
