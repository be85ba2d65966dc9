package web

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

const rootQueue = "root"

// branch is a queue with what its place in the tree, and its applications, say of it.
type branch struct {
	*inspect.Queue
	parent                              *branch
	position                            int // in tree order
	children, pendingAsks, blockedAtMax int
	open                                bool
}

// belowGuarantee lists the resources that the queue waits for while it has less than its guarantee.
func (b *branch) belowGuarantee() (short []resource.ID) {
	for _, e := range b.Guaranteed {
		if b.Pending.Get(e.ID) > 0 && b.Allocated.Get(e.ID) < e.Amount {
			short = append(short, e.ID)
		}
	}
	return short
}

// shortfall is the largest fraction of a guarantee that the queue waits for.
func (b *branch) shortfall() (most float64) {
	for _, id := range b.belowGuarantee() {
		most = max(most, 1-float64(b.Allocated.Get(id))/float64(b.Guaranteed.Get(id)))
	}
	return most
}

// queueFilters are the values of the parameter only.
var queueFilters = map[string]func(*branch) bool{
	"all":             func(*branch) bool { return true },
	"pending":         func(b *branch) bool { return b.pendingAsks > 0 },
	"at-max":          func(b *branch) bool { return b.blockedAtMax > 0 },
	"below-guarantee": func(b *branch) bool { return len(b.belowGuarantee()) > 0 },
	"suspended":       func(b *branch) bool { return b.Suspended },
}

func queueOrders(root *branch) []order[*branch] {
	return []order[*branch]{
		{"tree", func(a, b *branch) int { return a.position - b.position }},
		largestFirst("share", func(b *branch) float64 { return dominantShare(b.Allocated, root.Max) }),
		largestFirst("running", func(b *branch) int { return b.RunningApps }),
		largestFirst("pending", func(b *branch) int { return b.pendingAsks }),
		largestFirst("at-max", func(b *branch) int { return b.blockedAtMax }),
		largestFirst("below-guarantee", (*branch).shortfall),
	}
}

func (api *allotAPI) getTree(c *call) error {
	only, onlyErr := c.choice("only", slices.Sorted(maps.Keys(queueFilters))...)
	l, err := api.directory.listing(c)
	if err = cmp.Or(onlyErr, err); err != nil {
		return err
	}
	under := cmp.Or(strings.ToLower(c.query.Get("queue")), rootQueue)
	branches, err := l.branches(c, under)
	if err != nil {
		return err
	}
	compare, err := chooseOrder(c, queueOrders(branches[0])...)
	if err != nil {
		return err
	}
	branches = slices.DeleteFunc(branches, func(b *branch) bool { return !inspect.Within(b.Path, under) })
	if len(branches) == 0 {
		return cmp.Or(l.find(c.ctx, queueKind, under), msg.ErrNotFound)
	}
	top := branches[0]
	branches = slices.DeleteFunc(branches, func(b *branch) bool { return !l.finds(b.Path) })
	counts := map[string]int{}
	for name, keeps := range queueFilters {
		counts[name] = 0
		for _, b := range branches {
			if keeps(b) {
				counts[name]++
			}
		}
	}
	if sorted := c.query.Get("sort") != "" && !strings.EqualFold(c.query.Get("sort"), "tree"); sorted || only != "all" || l.search != "" {
		branches = slices.DeleteFunc(branches, func(b *branch) bool { return !queueFilters[only](b) })
		slices.SortFunc(branches, compare)
	} else {
		branches = unfold(branches, l.limit, c.query["open"], c.query["close"])
	}
	return c.reply(view.Tree{
		Page: pageOf(l, branches, func(b **branch) view.Branch { return l.branchView(*b) }),
		Top:  l.branchView(top), Properties: top.Properties, Counts: counts,
	})
}

// branches returns every queue in tree order. Only the asks below under are counted.
func (t target) branches(c *call, under string) ([]*branch, error) {
	queues, err := t.Queues(c.ctx, t.partition.Name)
	if err != nil {
		return nil, err
	}
	branches, byPath := make([]*branch, len(queues)), make(map[string]*branch, len(queues))
	for i := range queues {
		b := &branch{Queue: &queues[i], parent: byPath[queues[i].Parent], position: i}
		if branches[i], byPath[b.Path] = b, b; b.parent != nil {
			b.parent.children++
		}
	}
	query := inspect.AppQuery{Stages: inspect.Active, Under: under, Detail: inspect.WithBlockages}
	return branches, t.Apps(c.ctx, t.partition.Name, query, func(app *inspect.App) error {
		for _, blockage := range app.Blockages {
			atMax := blockage.Blocker == msg.QueueMax || blockage.Blocker == msg.QueueApps
			for b := byPath[app.Queue]; b != nil; b = b.parent {
				if b.pendingAsks += blockage.Asks; atMax {
					b.blockedAtMax += blockage.Asks
				}
				atMax = atMax && b.Path != blockage.Queue
			}
		}
		return nil
	})
}

// unfold drops the queues of a subtree that lie below a closed one. The top is open, and
// so are as many whole levels as fit in room rows, unless the lists of paths say otherwise.
func unfold(subtree []*branch, room int, opened, closed []string) []*branch {
	top, levels := subtree[0], map[int]int{}
	for _, b := range subtree {
		levels[b.Depth]++
	}
	deepest := top.Depth + 1
	for rows := 1 + levels[deepest]; levels[deepest+1] > 0 && rows+levels[deepest+1] <= room; rows += levels[deepest] {
		deepest++
	}
	chosen := map[string]bool{}
	for _, path := range opened {
		chosen[path] = true
	}
	for _, path := range closed {
		chosen[path] = false
	}
	return slices.DeleteFunc(subtree, func(b *branch) bool {
		if b != top && (b.parent == nil || !b.parent.open) {
			return true
		}
		open, said := chosen[b.Path]
		b.open = b.children > 0 && (open || !said && b.Depth < deepest)
		return false
	})
}

func (t target) branchView(b *branch) view.Branch {
	v := view.Branch{
		Queue: t.queueView(b.Queue), Children: b.children, Open: b.open, Ceiling: view.Amounts{},
		PendingAsks: b.pendingAsks, BlockedAtMax: b.blockedAtMax,
	}
	for _, id := range b.belowGuarantee() {
		v.BelowGuarantee = append(v.BelowGuarantee, t.Names.Name(id))
	}
	for above := b; above != nil; above = above.parent {
		for name, amount := range t.amounts(above.Max) {
			if least, limited := v.Ceiling[name]; !limited || amount < least {
				v.Ceiling[name] = amount
			}
		}
	}
	return v
}
