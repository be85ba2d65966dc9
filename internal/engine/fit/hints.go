package fit

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
)

// Hints are learnt application by application, so each new one of a node pool would ask
// every other node again. Instead, one that has had borrowAfter refusals in a row takes
// over the hints of a recent one with which a sample of nodes agrees.
const (
	borrowAfter = 64
	maxLenders  = 8
)

// lender is hints that predicates have proved worth having, and the last nodes that passed.
type lender struct {
	hints  *books.Hints
	passed [allowedSamples]int32
	passes int
}

// notePass follows a node that has passed an ask which has hints.
func (f *Finder) notePass(hints *books.Hints, n *books.Node) {
	i := slices.IndexFunc(f.lenders[:], func(l lender) bool { return l.hints == hints })
	if i < 0 {
		f.oldestLender = (f.oldestLender + 1) % maxLenders
		i, f.lenders[f.oldestLender] = f.oldestLender, lender{hints: hints}
	}
	l := &f.lenders[i]
	l.passed[l.passes%allowedSamples], l.passes = n.Slot, l.passes+1
}

// borrowHints reports whether the ask's hints have gained the refusers of another application.
func (t *Trial) borrowHints() bool {
	if len(t.books.Nodes.BySlot) <= surveyedWhole || t.Ask.Spec.Class != nil {
		return false
	}
	for i := range t.finder.lenders {
		l := &t.finder.lenders[i]
		if l.passes >= allowedSamples && l.hints != t.hints && l.hints.Expires > t.books.Env.Now && l.hints.Refusers.HasAll(t.refused) && t.agreesWith(l) {
			t.hints.Refusers.AddAll(l.hints.Refusers)
			// What is borrowed lapses when it would have, so that an error is not handed on for ever.
			t.hints.Expires = l.hints.Expires
			return true
		}
	}
	return false
}

func (t *Trial) agreesWith(l *lender) bool {
	bySlot := t.books.Nodes.BySlot
	for _, slot := range l.passed {
		if n := bySlot[slot]; t.couldAsk(n) && !t.Passes(n, false) {
			return false
		}
	}
	for range sampledNodes {
		if n := t.finder.sample(); t.couldAsk(n) && l.hints.Refusers.Has(n.Slot) && t.Passes(n, false) {
			return false
		}
	}
	return true
}

// sample returns another node each time, or nil for an empty slot. The stride is prime, so
// that it falls in step with no way of numbering nodes.
func (f *Finder) sample() *books.Node {
	f.sampled += 7919
	return f.books.Nodes.BySlot[f.sampled%len(f.books.Nodes.BySlot)]
}
