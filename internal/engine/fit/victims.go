package fit

import "github.com/allot-scheduler/allot/internal/engine/books"

// ConfirmVictims asks the predicates whether the ask could run on n without some of the
// offered work. They take it in order: at least needed, and in all as many as it returns.
// What is leaving already heads their list, because they still see it.
func (t *Trial) ConfirmVictims(n *books.Node, offered []*books.Ask, needed int) (taken int, passed bool) {
	if t.Ask.IsExcludedFrom(n) {
		return 0, false
	}
	keys := make([]string, 0, len(offered))
	if !n.Leaving.IsZero() {
		for _, a := range n.Work {
			if a.FreesRoom() {
				keys = append(keys, a.Spec.Key)
			}
		}
	}
	leaving := len(keys)
	if leaving+needed == 0 {
		if passed = t.Passes(n, true); passed || len(offered) == 0 {
			return 0, passed
		}
	}
	for _, a := range offered {
		keys = append(keys, a.Spec.Key)
	}
	start := max(0, leaving+needed-1)
	t.Calls++
	t.books.Env.Stats.PredicateCalls++
	index, passed := t.books.Env.Shim.PreemptionPredicate(t.Ask.Spec.Key, n.ID, keys, start)
	if !passed || index < 0 || index >= len(keys) {
		return 0, false
	}
	return max(index, start) + 1 - leaving, true
}
