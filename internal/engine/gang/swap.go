package gang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/fit"
	"github.com/allot-scheduler/allot/internal/msg"
)

// SwapNext tries one real ask for which a placeholder is ready, and reports whether
// there was one.
func (g *Gangs) SwapNext() bool {
	due := &g.books.Gangs.SwapsDue
	for len(*due) > 0 {
		group := (*due)[0]
		for !group.App.IsHalted() && len(group.Reals) > 0 && group.FirstReady() != nil {
			if a := group.Reals.Pop(); a.State == books.AwaitingSwap {
				g.TrySwap(a)
				return true
			}
		}
		due.Pop().Due = false
	}
	return false
}

// TrySwap replaces a placeholder with a: on the placeholder's node if that is open and
// predicates allow, else on any other with room, and last on the placeholder's drained
// node, since without that room the gang would run short-handed. The quota is the
// placeholder's already.
func (g *Gangs) TrySwap(a *books.Ask) {
	group := a.TaskGroup()
	if a.App.IsHalted() || group.FirstReady() == nil {
		g.books.Gangs.DivertToSwap(a)
		return
	}
	t := g.finder.Try(a)
	var first *books.Ask // that is large enough
	for i := 0; a.State == books.AwaitingSwap && i < len(group.Ready); i++ {
		placeholder := group.Ready[i]
		if !placeholder.IsReadyPlaceholder() || g.dismissIfTooSmall(placeholder, a) {
			continue
		}
		if first = cmp.Or(first, placeholder); !avoids(a, placeholder.Node) {
			g.swapInPlace(&t, placeholder)
		}
	}
	switch {
	case a.State != books.AwaitingSwap:
	case first == nil:
		g.books.Gangs.DivertToSwap(a)
	case g.swapElsewhere(&t, first):
	case slices.ContainsFunc(group.Ready, func(placeholder *books.Ask) bool {
		return placeholder.IsReadyPlaceholder() && avoids(a, placeholder.Node) && g.swapInPlace(&t, placeholder)
	}):
	default:
		t.RetryLater()
	}
}

// avoids reports whether n is drained, and a could run elsewhere.
func avoids(a *books.Ask, n *books.Node) bool { return !n.Schedulable && a.Spec.RequiredNode == "" }

func (g *Gangs) dismissIfTooSmall(placeholder, a *books.Ask) bool {
	if a.Size.FitsIn(placeholder.Size.Vector) {
		return false
	}
	env := g.books.Env
	message := fmt.Sprintf("placeholder %s has %s, less than the %s that %s needs", placeholder.Spec.Key,
		env.Names.Format(placeholder.Size.Vector), env.Names.Format(a.Size.Vector), a.Spec.Key)
	env.Notify(a, message)
	return g.commit(books.Proposal{Evict: []*books.Ask{placeholder}, Why: msg.TimedOut, Message: message})
}

func (g *Gangs) swapInPlace(t *fit.Trial, placeholder *books.Ask) bool {
	required := t.Ask.Spec.RequiredNode
	return (required == "" || required == placeholder.Node.ID) && t.Passes(placeholder.Node, false) &&
		g.commit(books.Proposal{Swap: books.Swap{Real: t.Ask, Placeholder: placeholder}})
}

func (g *Gangs) swapElsewhere(t *fit.Trial, placeholder *books.Ask) bool {
	a := t.Ask
	n := g.books.Nodes.ByID[a.Spec.RequiredNode]
	if a.Spec.RequiredNode == "" {
		n = t.FindSharedNode()
	} else if n != nil && (!n.HasRoomFor(a.Size.Vector, nil) || !t.Passes(n, true)) {
		n = nil
	}
	return n != nil && g.commit(books.Proposal{Swap: books.Swap{Real: a, Placeholder: placeholder, Elsewhere: n}})
}

// Destination returns the node for a real ask whose placeholder has just left vacated, or
// nil if it must wait again. If that node was drained in the meantime, another is preferred.
//
// Predicates have not seen what was placed during the swap, such as a member with the
// same host port. So they are asked again, if anything was.
func (g *Gangs) Destination(a *books.Ask, vacated *books.Node) *books.Node {
	env, n := g.books.Env, cmp.Or(a.Node, vacated)
	if env.Paused {
		return n
	}
	t := g.finder.Try(a)
	if a.Node == nil && avoids(a, vacated) {
		if open := t.FindSharedNode(); open != nil {
			return open
		}
	}
	if a.Extra().AskedAt == env.Stats.Allocations && !a.IsExcludedFrom(n) || t.Passes(n, false) {
		return n
	}
	return nil
}
