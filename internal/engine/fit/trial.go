// Package fit finds nodes for asks. The books know where there is room; only the
// resource manager's predicates know whether an ask may use it. This package asks them,
// as seldom as it can, and remembers what they said.
package fit

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/inspect"
)

const (
	hintLifetime   = time.Minute
	maxHintsPerApp = 16
)

// Trial is one attempt to find a node for an ask.
type Trial struct {
	Ask *books.Ask
	// Calls counts the predicate calls.
	Calls int

	finder   *Finder
	books    *books.Books
	hints    *books.Hints
	messages map[string]int // counts the refusals
	refused  nodes.Set
	// refusedAtBest says that some node has refused although its room was disregarded.
	refusedAtBest bool
	// borrowed says that a search has broken off, to start again with better hints.
	borrowed bool
	// kept are nodes with room that bookings keep from the ask. term is worked out only
	// while some node has a stake.
	kept nodes.Set
	term books.Term
}

// Try begins a trial.
func (f *Finder) Try(a *books.Ask) Trial { return Trial{Ask: a, finder: f, books: f.books} }

// Next goes on to another member of the same part of a gang, and keeps what holds for all of them.
func (t *Trial) Next(member *books.Ask) {
	t.Ask, t.Calls, t.messages, t.refused = member, 0, nil, nil
}

// Took follows the choice of a node for the present member.
func (t *Trial) Took(n *books.Node) {
	if class := t.Ask.Class(); class != nil && class.OnePerNode {
		t.kept.Add(n.Slot)
	}
}

// FindNode tries reserved room, and then shared room if the quota allows.
func (t *Trial) FindNode() *books.Node {
	if t.books.Pools.Count > 0 {
		if n := t.FindReservedNode(); n != nil || !t.books.Gate.AdmitsShared(t.Ask) {
			return n
		}
	}
	return t.FindSharedNode()
}

// FindReservedNode returns a passing node on which the ask could use reserved room.
func (t *Trial) FindReservedNode() *books.Node {
	return t.FindReservedAmong(func(*books.Node) bool { return true })
}

// FindReservedAmong is FindReservedNode among some of the nodes.
func (t *Trial) FindReservedAmong(among func(*books.Node) bool) *books.Node {
	return t.books.Pools.Find(t.Ask, func(n *books.Node) bool { return among(n) && !t.isTaken(n) && t.Passes(n, true) })
}

// isTaken reports whether the ask must have a node to itself, and an earlier member has this one.
func (t *Trial) isTaken(n *books.Node) bool {
	class := t.Ask.Class()
	return class != nil && class.OnePerNode && t.kept.Has(n.Slot)
}

// FindSharedNode returns the first node, in policy order, with room that no booking keeps
// and a passing predicate. Nodes that refused an ask like this one come last, and those
// that its class is barred from are skipped.
func (t *Trial) FindSharedNode() *books.Node {
	if t.books.Bookings.AnyStakes() && !t.Ask.Spec.Placeholder {
		// The members of a gang share one trial instead, and their room is only sketched.
		t.term = t.Ask.Term()
		memo := t.finder.keptFor(t.Ask.Size, t.term)
		t.kept = memo.nodes
		n := t.findSharedNode()
		memo.nodes, t.kept = t.kept, nil
		return n
	}
	return t.findSharedNode()
}

func (t *Trial) findSharedNode() *books.Node {
	n := t.searchByHints()
	if t.borrowed {
		t.borrowed = false
		n = t.searchByHints()
	}
	return n
}

func (t *Trial) searchByHints() *books.Node {
	class := t.Ask.Class()
	if t.hints = t.findHints(false); t.hints == nil && class == nil && t.kept == nil {
		return t.firstPassing(nil, false)
	}
	f := t.finder
	f.skipped, f.doubtful = append(f.skipped[:0], t.kept...), f.doubtful[:0]
	if class != nil {
		f.skipped.AddAll(class.Barred)
	}
	f.skipped.AddAll(t.refused)
	var anyDoubtful uint64
	if t.hints != nil {
		f.doubtful = append(f.doubtful, t.hints.Refusers...)
		for i := range f.doubtful {
			if i < len(f.skipped) {
				f.doubtful[i] &^= f.skipped[i]
			}
			anyDoubtful |= f.doubtful[i]
		}
		f.skipped.AddAll(f.doubtful)
	}
	n := t.firstPassing(f.skipped, false)
	if n == nil && anyDoubtful != 0 && !t.borrowed {
		n = t.firstPassing(f.doubtful, true)
	}
	return n
}

func (t *Trial) firstPassing(among nodes.Set, only bool) (found *books.Node) {
	all, candidates, anyStakes := &t.books.Nodes, &t.finder.candidates, t.books.Bookings.AnyStakes()
	candidates.Start(all.Index, t.Ask.Size.Vector, among, only)
	for next := candidates.Next(); next != nil; next = candidates.Next() {
		n := all.BySlot[next.Slot]
		if anyStakes && n.Stakes != nil && !t.hasRoomOn(n) {
			t.kept.Add(n.Slot)
		} else if t.passesAndLearns(n) {
			if found = n; !t.shortlists(n) {
				break
			}
		} else if t.Calls == borrowAfter && !only && t.borrowHints() {
			t.borrowed = true
			break
		}
	}
	if len(t.finder.shortlist) > 0 {
		found = t.chooseFromShortlist()
	}
	stats := &t.books.Env.Stats
	stats.NodeChecks, candidates.Looked = stats.NodeChecks+uint64(candidates.Looked), 0
	return found
}

// shortlists notes a node for an ask whose class scores nodes, and reports whether more are wanted.
func (t *Trial) shortlists(n *books.Node) bool {
	class, f := t.Ask.Spec.Class, t.finder
	if class == nil || class.Choose == nil {
		return false
	}
	f.shortlist = append(f.shortlist, n.ID)
	return len(f.shortlist) < class.Choices
}

func (t *Trial) chooseFromShortlist() *books.Node {
	shortlist, best := t.finder.shortlist, 0
	if t.finder.shortlist = shortlist[:0]; len(shortlist) > 1 {
		best = t.Ask.Spec.Class.Choose(t.Ask.Spec.Key, shortlist)
	}
	return t.books.Nodes.ByID[shortlist[best]]
}

func (t *Trial) hasRoomOn(n *books.Node) bool {
	if t.term.End == 0 {
		t.term = t.Ask.Term()
	}
	return n.Places(t.Ask.Size.Vector, t.term) > 0
}

// Takes reports whether one node has shared room for the ask, and passes it.
func (t *Trial) Takes(n *books.Node) bool {
	return !t.Ask.IsBarredFrom(n) && !t.isTaken(n) && t.hasRoomOn(n) && t.Passes(n, true)
}

func (t *Trial) findHints(create bool) *books.Hints {
	a, app, now := t.Ask, t.Ask.App, t.books.Env.Now
	if len(app.Hints) > 0 {
		app.Hints = slices.DeleteFunc(app.Hints, func(h *books.Hints) bool { return h.Expires <= now })
	}
	for _, h := range app.Hints {
		if h.Priority == a.Spec.Priority && h.TaskGroup == a.Spec.TaskGroup && (h.Size == a.Size || h.Size.Equal(a.Size.Vector)) {
			return h
		}
	}
	if !create {
		return nil
	}
	if len(app.Hints) == maxHintsPerApp {
		app.Hints = slices.Delete(app.Hints, 0, 1)
	}
	h := &books.Hints{Size: a.Size, Priority: a.Spec.Priority, TaskGroup: a.Spec.TaskGroup, Expires: now.Add(hintLifetime)}
	app.Hints = append(app.Hints, h)
	return h
}

func (t *Trial) passesAndLearns(n *books.Node) bool {
	calls := t.Calls
	passed := t.Passes(n, true)
	if t.Calls == calls {
		return passed // what is known of this ask in advance says nothing about the others
	}
	if t.hints == nil && !passed {
		t.hints = t.findHints(true)
	}
	switch {
	case !passed:
		t.hints.Refusers.Add(n.Slot)
	case t.hints != nil:
		if t.hints.Alike > 0 && t.hints.Refusers.Has(n.Slot) {
			// Every node had refused, so the cause lay with the asks and has passed.
			t.hints.Refusers, t.hints.Alike, t.hints.Wasted = nil, 0, 0
		}
		t.hints.Refusers.Remove(n.Slot)
		t.finder.notePass(t.hints, n)
	}
	return passed
}

// Passes asks the predicates whether the ask may run on n: at once if now is set, and
// else however full the node is.
func (t *Trial) Passes(n *books.Node, now bool) bool {
	why, asked, passed := t.finder.verdict(t.Ask, n, now)
	if asked {
		t.Calls++
		t.refusedAtBest = t.refusedAtBest || !passed && !now
	}
	if !passed {
		if t.refused.Add(n.Slot); t.messages == nil {
			t.messages = map[string]int{}
		}
		books.CountRefusal(t.messages, why)
	}
	return passed
}

// verdict is Passes without a trial to remember it. asked says that it took a predicate call.
func (f *Finder) verdict(a *books.Ask, n *books.Node, now bool) (why string, asked, passed bool) {
	env := f.books.Env
	if required := a.Spec.RequiredNode; required != "" && required != n.ID {
		return "it requires another node", false, false
	}
	if why = a.Exclusion(n); why != "" {
		return why, false, false
	}
	env.Stats.PredicateCalls++
	began := env.Meter.Begin(inspect.TryNode)
	if err := env.Shim.Predicate(a.Spec.Key, n.ID, now); err != nil {
		return err.Error(), true, false
	}
	env.Meter.End(inspect.TryNode, began)
	return "", true, true
}
