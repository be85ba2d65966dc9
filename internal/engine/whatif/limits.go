package whatif

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// newExcesses leaves out who is just as far over the same limit already.
func newExcesses(before, after *Trial) []view.Excess {
	known := map[view.Excess]bool{}
	for _, excess := range before.excesses() {
		known[excess] = true
	}
	excesses := slices.DeleteFunc(after.excesses(), func(e view.Excess) bool { return known[e] })
	slices.SortFunc(excesses, func(a, b view.Excess) int {
		return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Text, b.Text))
	})
	return excesses
}

func (t *Trial) excesses() []view.Excess {
	excesses := []view.Excess{}
	for path, q := range t.queues {
		if over := t.over(q.Allocated, t.ownMax(q), q.RunningApps, q.MaxApps); over != "" {
			text := fmt.Sprintf("queue %s would be over its max: %s", path, over)
			excesses = append(excesses, view.Excess{Kind: view.QueueKind, Name: path, Queue: path, Text: text})
		}
	}
	for who, account := range t.accounts {
		for path, h := range account.Queues {
			if h.Limit == nil {
				continue
			}
			if over := t.over(h.Used.Vector(), h.Limit.MaxResources, len(h.Running), h.Limit.MaxApps); over != "" {
				text := fmt.Sprintf("%s %s would be over its limit on %s: %s", who.kind, who.name, path, over)
				excesses = append(excesses, view.Excess{Kind: who.kind, Name: who.name, Queue: path, Text: text})
			}
		}
	}
	for _, b := range t.budgets {
		if len(b.Spent) > 0 {
			text := strings.ReplaceAll(books.DescribeBudget(&b, "would have spent"), "`", "")
			excesses = append(excesses, view.Excess{Kind: view.Kind(b.Kind), Name: b.Name, Queue: b.Queue, Text: text})
		}
	}
	return excesses
}

// ownMax is nil for root, whose max is the cluster and no setting.
func (t *Trial) ownMax(q *inspect.Queue) config.Quantities {
	if q.Depth == 0 {
		return nil
	}
	return t.names.Map(q.Max)
}

// over lists the parts of a limit that are exceeded, and is empty if none is.
func (t *Trial) over(used resource.Vector, limit config.Quantities, apps int, maxApps uint64) string {
	var parts []string
	for _, e := range used {
		name := t.names.Name(e.ID)
		if bound, limited := limit[name]; limited && e.Amount > bound {
			parts = append(parts, fmt.Sprintf("%s of %s %s in use", resource.FormatAmount(name, e.Amount), resource.FormatAmount(name, bound), name))
		}
	}
	if maxApps > 0 && uint64(apps) > maxApps {
		parts = append(parts, fmt.Sprintf("%d of %d applications running", apps, maxApps))
	}
	return join(", ", parts...)
}

// couldEverRun reports whether an ask of the application fits every limit on its own.
func (t *Trial) couldEverRun(id string, size resource.Vector) bool {
	app := t.apps[id]
	for q := t.queues[app.Queue]; q != nil; q = t.queues[q.Parent] {
		if q.Depth > 0 && !size.Within(q.Max) {
			return false
		}
		for _, who := range []accountKey{{view.User, app.User}, {view.Group, app.ChargedGroup}} {
			if account := t.accounts[who]; account != nil {
				if limit := account.Queues[q.Path].Limit; limit != nil && t.over(size, limit.MaxResources, 0, 0) != "" {
					return false
				}
			}
		}
	}
	return true
}
