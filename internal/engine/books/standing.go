package books

import "math"

// Standing says how firmly an allocation holds its room against others of its queue:
// by its protection first, and then by its priority. Queues tally the standings of their
// running work, so that a search for victims knows when it has found the lowest.
type Standing int64

// The protections, least first. An originator that has opted out has their sum.
const (
	Ordinary = iota
	Originator
	OptedOut
)

// Standing returns the standing of an allocation.
func (a *Ask) Standing() Standing {
	protection := Ordinary
	if a.Spec.Originator {
		protection += Originator
	}
	if !a.Spec.Preemptible {
		protection += OptedOut
	}
	return Standing(protection)<<32 + Standing(a.Spec.Priority) - math.MinInt32
}

// Protection returns Ordinary, Originator, OptedOut, or the sum of the last two.
func (s Standing) Protection() int { return int(s >> 32) }

// NextProtection returns the lowest standing that is better protected.
func (s Standing) NextProtection() Standing { return Standing(s.Protection()+1) << 32 }

// Priority returns the ask's own priority.
func (s Standing) Priority() int32 { return int32(s&math.MaxUint32 + math.MinInt32) }

// tallyStanding counts an allocation in, or with -1 out. Work that has been told to stop
// or that requires its node is never a victim, and is not counted.
func (s *Running) tallyStanding(a *Ask, step int) {
	if !a.Dismissed && a.Spec.RequiredNode == "" {
		standing := a.Standing()
		a.App.Queue.Standings.Add(standing, step)
		s.books.Queues.Standings.Add(standing, step)
	}
}

// MayPreemptFor reports whether the settings let any ask of a queue preempt.
func (b *Books) MayPreemptFor(q *Queue) bool {
	return b.Config.Preemption && (q.Policy.PreemptWithin || q.Policy.ReclaimShare || q.Guarantor() != nil)
}

// UseOffsets reports whether any queue may change the priorities that pass through it.
func (s *Queues) UseOffsets() bool { return s.useOffsets }
