package fit

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
)

// A bar can lapse unseen: a taint goes, or a volume is bound. So each class is probed in
// rounds, each probe asking one barred node about one member, until every pair has had
// its turn. A class whose members keep being placed is waiting for room, not for a
// predicate, and gets few probes.
const (
	probesPerRound = 1024
	// A class counts as moving for movingTime after a placement. It then gets
	// movingProbes a round, and probesPerPlacement for each placement.
	movingTime         = time.Minute
	movingProbes       = 2
	probesPerPlacement = 8
	// A class of more than fewMembers that has nodes of its own is waiting for room too.
	// Once its delay is at its longest, it gets restingProbes a round.
	fewMembers    = 32
	restingProbes = 8
	// vacatedProbes bounds the probes of a node on which work has just ended.
	vacatedProbes = 16
)

// watch makes sure that a round of probes is coming, and soon if the class is new.
func (f *Finder) watch(class *books.Class) {
	if env, probing := f.books.Env, &class.Probing; !probing.Timer.Armed() && class.Members.Len() > 0 {
		probing.Delay = nextDelay(probing.Delay)
		env.Retries.Arm(&probing.Timer, env.Now.Add(probing.Delay), func() { f.probeRound(class) })
	}
}

func (f *Finder) probeRound(class *books.Class) {
	env, probing := f.books.Env, &class.Probing
	budget := probesPerRound
	if probing.PlacedAt != 0 && env.Now.Since(probing.PlacedAt) < movingTime {
		budget = min(budget, movingProbes+probing.Earned)
	} else if f.verifyPresumed(class) {
		if class.Members.Len() > 0 {
			env.Retries.Arm(&probing.Timer, env.Now, func() { f.probeRound(class) })
		}
		return
	}
	members := class.Members.Items
	if len(members) > fewMembers && probing.Delay == lastRetryDelay && f.books.Room.CouldEverAdmit(members[0].ClassedSize()) {
		budget = min(budget, restingProbes+probing.Earned)
	}
	probing.Earned = 0
	barred := slices.Collect(nodes.Set(class.Barred).All)
	for pairs := class.Members.Len() * len(barred); min(budget, pairs) > 0 && class.Members.Len() > 0; budget, pairs = budget-1, pairs-1 {
		// Member and node both advance, so that a change on either side is met early.
		members, turn := class.Members.Items, probing.Turn
		a := members[turn%len(members)]
		probing.Turn++
		f.probe(class, a, barred[(turn%len(members)+turn/len(members))%len(barred)])
		if fresh := probing.Newcomers; len(fresh) > 0 && turn%2 == 0 && a.Class() == class {
			f.probe(class, a, fresh[turn/2%len(fresh)])
		}
		if a.Class() != class {
			pairs = class.Members.Len()*len(barred) + 1 // its leaving has shuffled the turns
		}
	}
	if len(barred) > 0 {
		f.watch(class)
	}
}

// probe asks one node about one member. If another member passes too, the cause lay with
// the nodes, and the bar is lifted for all. Else that member leaves the class.
func (f *Finder) probe(class *books.Class, a *books.Ask, slot int32) {
	n := f.books.Nodes.BySlot[slot]
	if n == nil || !class.Bars(n) || !f.passes(a, n) {
		return
	}
	if !f.passesAnother(class, a, n) {
		f.release(a)
		return
	}
	lifted := []*books.Node{n}
	for slot := range nodes.Set(class.Barred).All {
		if other := f.books.Nodes.BySlot[slot]; other != n && f.passes(a, other) {
			lifted = append(lifted, other)
		}
	}
	f.books.Classes.Amend(class, false, lifted...)
	class.Probing.Delay = 0
}

func (f *Finder) passes(a *books.Ask, n *books.Node) bool {
	if !n.Schedulable || !a.Size.FitsIn(n.Capacity) {
		return false
	}
	_, _, passed := f.verdict(a, n, n.Fits(a.Size.Vector))
	return passed
}

func (f *Finder) passesAnother(class *books.Class, a *books.Ask, n *books.Node) bool {
	members := class.Members.Items
	other := members[len(members)-1]
	if other == a {
		other = members[0]
	}
	return other != a && f.passes(other, n)
}

// release has an ask tried afresh, with nothing presumed of it.
func (f *Finder) release(a *books.Ask) {
	for _, hints := range a.App.Hints {
		if hints.Class == a.Class() {
			hints.Alike, hints.Wasted = 0, 0
		}
	}
	if a.State != books.Holding { // a hold is worth more than the class, and ends with it
		f.books.Classes.Move(a, nil)
	}
}

// verifyPresumed tries one presumed member on the barred nodes that have room, and
// reports whether there was one.
func (f *Finder) verifyPresumed(class *books.Class) bool {
	for presumed := &class.Probing.Presumed; len(*presumed) > 0; {
		a := presumed.Pop()
		if a.Class() != class {
			continue
		}
		for slot := range nodes.Set(class.Barred).All {
			if n := f.books.Nodes.BySlot[slot]; n.Fits(a.Size.Vector) && f.passes(a, n) {
				f.release(a)
				break
			}
		}
		return true
	}
	return false
}

// ProbeVacated asks the nodes on which work has just ended about the classes that they
// bar, before that room goes to later work: a host port or an anti-affinity ends with
// its pod. With few refused asks it tries each, and else the first few classes.
func (f *Finder) ProbeVacated() {
	changes := &f.books.Changes
	for _, n := range changes.Vacated {
		if f.books.Nodes.BySlot[n.Slot] == n {
			f.probeVacated(n)
		}
	}
	clear(changes.Vacated)
	changes.Vacated = changes.Vacated[:0]
}

func (f *Finder) probeVacated(n *books.Node) {
	var barring []*books.Class
	members, all := 0, f.books.Classes.All.Items
	for _, class := range all[:min(len(all), 4*vacatedProbes)] {
		if class.Bars(n) && !class.HasScope() && len(barring) < vacatedProbes {
			barring, members = append(barring, class), members+class.Members.Len()
		}
	}
	for _, class := range barring {
		asks := class.Members.Items
		if members > vacatedProbes {
			asks = asks[:1]
		}
		for _, a := range slices.Clone(asks) {
			switch {
			case !n.Fits(a.Size.Vector) || !f.passes(a, n):
			case members > vacatedProbes || class.Members.Len() == 1:
				class.Probing.Lifted.Add(n.Slot)
				f.books.Classes.Amend(class, false, n)
			default:
				f.release(a)
			}
		}
	}
}
