package fit

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
)

const (
	// Once two or more asks of one application, size and priority have ended in one class
	// at a cost of this many predicate calls, the next are presumed to belong there too.
	wastedCallsLimit = 2048
	maxNewcomers     = 16
	// In a cluster of more than surveyedWhole nodes, an ask is taken to belong to one of the
	// first maxKnown classes if they agree on all nodes with room, on sampledNodes others,
	// and on a few that the class is allowed.
	surveyedWhole  = 256
	maxKnown       = 64
	sampledNodes   = 64
	allowedSamples = 4
)

// WasRefused reports whether any node has refused the ask in this trial.
func (t *Trial) WasRefused() bool { return t.refused != nil }

// Classify follows a trial that predicates made fail. It puts the ask into the class of
// the nodes that refuse it, and leaves it in line for the others.
func (t *Trial) Classify() {
	a, classes := t.Ask, &t.books.Classes
	old := a.Class()
	if a.Spec.Class != nil {
		t.barDeclared()
		return
	}
	if a.Edit().Refusals == nil || old == nil {
		a.Edit().Refusals = maps.Clone(t.messages)
	}
	if old != nil && t.barAgain(old) {
		return
	}
	var barred nodes.Set
	var known *books.Class
	if old != nil {
		barred = slices.Clone(old.Barred)
	} else if known = t.recognise(); known == nil {
		t.survey()
	}
	class := known
	if known == nil {
		barred.AddAll(t.refused)
		class = classes.Of(barred)
	} else if !a.Spec.Placeholder {
		class.Probing.Presumed.Push(a)
	}
	if a.Extra().Refusals == nil {
		a.Edit().Refusals = t.messages
	}
	if probing := &class.Probing; old != nil && class.Members.Len() == 0 {
		newcomers := slices.AppendSeq(slices.Clone(old.Probing.Newcomers), t.refused.All)
		probing.Newcomers, probing.PlacedAt = newcomers[max(0, len(newcomers)-maxNewcomers):], old.Probing.PlacedAt
	}
	classes.Move(a, class)
	t.finder.watch(class)

	hints := t.findHints(true)
	if hints.Class != class {
		hints.Class, hints.Refusals, hints.Alike = class, a.Extra().Refusals, 0
	}
	hints.Alike, hints.Wasted = hints.Alike+1, hints.Wasted+t.Calls
}

// barDeclared is Classify where the resource manager has said which asks are alike, and
// will say when a refusal lapses. A refusal that disregards room comes from planning a
// booking, and the other nodes are asked now, or each would cost a plan of its own.
func (t *Trial) barDeclared() {
	if t.refusedAtBest {
		t.survey()
	}
	t.books.Scopes.Refuse(t.Ask.Class(), t.refused, t.messages)
	t.books.Backlog.Requeue(t.Ask)
}

// Alone follows the trial of a member of a gang that was rehearsed. Predicates may have
// refused it only beside the members placed before it, which says nothing about its class.
// So it returns a trial of the same nodes without them.
func (t *Trial) Alone() *Trial {
	alone := t.finder.Try(t.Ask)
	for slot := range t.refused.All {
		alone.Passes(t.books.Nodes.BySlot[slot], true)
	}
	return &alone
}

// Refusals counts the nodes that have refused in this trial, by what was said.
func (t *Trial) Refusals() map[string]int { return t.messages }

// recognise returns the class that a sample of nodes says the ask belongs to, or nil. It
// spares a busy cluster a survey for each new application of a node pool.
func (t *Trial) recognise() *books.Class {
	all, bySlot := t.books.Classes.All.Items, t.books.Nodes.BySlot
	if len(bySlot) <= surveyedWhole {
		return nil
	}
	known := slices.DeleteFunc(slices.Clone(all[:min(len(all), maxKnown)]), func(class *books.Class) bool {
		return class.HasScope() || !nodes.Set(class.Barred).HasAll(t.refused)
	})
	for i := 0; i < sampledNodes && len(known) > 0; i++ {
		if n := t.finder.sample(); t.couldAsk(n) {
			passed := t.Passes(n, false)
			known = slices.DeleteFunc(known, func(class *books.Class) bool { return class.Bars(n) == passed })
		}
	}
	for _, class := range known[:min(len(known), allowedSamples)] {
		if t.passesSomeAllowedTo(class) && nodes.Set(class.Barred).HasAll(t.refused) {
			return class
		}
	}
	return nil
}

func (t *Trial) passesSomeAllowedTo(class *books.Class) bool {
	bySlot, asked := t.books.Nodes.BySlot, 0
	for i := 0; i < len(bySlot) && asked < allowedSamples; i++ {
		if n := bySlot[(t.finder.sampled+i)%len(bySlot)]; t.couldAsk(n) && !class.Bars(n) {
			if asked++; !t.Passes(n, false) {
				return false
			}
		}
	}
	return asked > 0
}

// couldAsk reports whether n is a node that could ever take the ask, and has yet to refuse it.
func (t *Trial) couldAsk(n *books.Node) bool {
	return n != nil && n.Schedulable && !t.refused.Has(n.Slot) && t.Ask.Size.FitsIn(n.Capacity)
}

// survey asks the nodes that the trial has not, so that asks with one selector get one
// class whichever nodes are full just now.
func (t *Trial) survey() {
	for _, n := range t.books.Nodes.BySlot {
		if t.couldAsk(n) && !t.Ask.IsBarredFrom(n) {
			t.Passes(n, false)
		}
	}
}

// barAgain handles nodes that refuse once more after the end of some work there had them
// pass. With anti-affinity that follows each placement, and holds for the whole class.
func (t *Trial) barAgain(class *books.Class) bool {
	var again []*books.Node
	for slot := range t.refused.All {
		if !class.Probing.Lifted.Has(slot) {
			return false
		}
		again = append(again, t.books.Nodes.BySlot[slot])
	}
	for _, n := range again {
		class.Probing.Lifted.Remove(n.Slot)
	}
	t.books.Classes.Amend(class, true, again...)
	t.finder.watch(class)
	return true
}

// Presume puts the ask into the class that others like it ended in, if trying each of them
// everywhere has become too dear and one of that class's nodes refuses this one too.
func (t *Trial) Presume() bool {
	a := t.Ask
	if len(a.App.Hints) == 0 || a.Spec.Class != nil {
		return false
	}
	hints := t.findHints(false)
	if hints == nil || hints.Alike < 2 || hints.Wasted < wastedCallsLimit || hints.Class == a.Class() || hints.Class.Members.Len() == 0 {
		return false
	}
	n := t.witnessFor(hints)
	if n == nil || t.Passes(n, n.Fits(a.Size.Vector)) {
		hints.Alike, hints.Wasted = 0, 0
		return false
	}
	hints.Alike, hints.Expires = hints.Alike+1, t.books.Env.Now.Add(hintLifetime)
	a.Edit().Refusals = hints.Refusals
	t.books.Classes.Move(a, hints.Class)
	if !a.Spec.Placeholder { // the protocol has the members of a task group alike
		hints.Class.Probing.Presumed.Push(a)
	}
	return true
}

// witnessFor returns a node that tells the hinted class from the ask's own, another each time.
func (t *Trial) witnessFor(hints *books.Hints) *books.Node {
	bySlot := t.books.Nodes.BySlot
	for i := range bySlot {
		if n := bySlot[(hints.Alike+i)%len(bySlot)]; n != nil && hints.Class.Bars(n) && !t.Ask.IsBarredFrom(n) {
			return n
		}
	}
	return nil
}

// ClassifyGroup is Classify for a member of a gang. It also classifies the members like
// it, which would otherwise fail the gang's next trials one at a time.
func (t *Trial) ClassifyGroup(members []*books.Ask) {
	failed := t.Ask
	old, refused := failed.Class(), slices.Clone(t.refused)
	t.Classify()
	for _, a := range members {
		if failed.Class() == old || !a.IsPending() || a.Class() != old || a.Size != failed.Size || a.Spec.TaskGroup != failed.Spec.TaskGroup {
			continue
		}
		other := t.finder.Try(a)
		if other.Presume() {
			continue
		}
		for slot := range refused.All {
			n := t.books.Nodes.BySlot[slot]
			other.Passes(n, n.Fits(a.Size.Vector))
		}
		if other.WasRefused() {
			other.Classify()
		}
	}
}

// NotePlacement is called when a pending ask is about to be placed. Only a learnt class
// counts as moving: asks that share a scope need not be refused alike.
func (f *Finder) NotePlacement(a *books.Ask) {
	if class := a.Class(); class != nil && !class.HasScope() {
		class.Probing.PlacedAt = f.books.Env.Now
		class.Probing.Earned += probesPerPlacement
	}
}
