// Package whatif says what a queue file would change, by comparing two trials on
// copies of a partition: one under the configuration in force, and one under the
// new file. What happens in both is not the file's doing, and is left out.
package whatif

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/internal/view"
)

// Trial is a copy of one partition under one configuration. The zero value
// stands for a partition that the configuration lacks.
type Trial struct {
	names  *resource.Names
	config *config.Partition

	// These are as they were before the copy made any decision.
	queues   map[string]*inspect.Queue
	accounts map[accountKey]*inspect.Account
	apps     map[string]*inspect.App
	budgets  []usage.BudgetStatus

	// These are as they were once it had come to rest, by application.
	started, evicted map[string]*tally
	waiting          map[askKey]*inspect.Ask
}

type accountKey struct {
	kind view.Kind
	name string
}

type askKey struct{ app, key string }

// tally adds up some of an application's asks.
type tally struct {
	count int
	total resource.Sum
	cause string
}

func count(tallies map[string]*tally, app string, size resource.Vector, cause string) {
	if tallies[app] == nil {
		tallies[app] = &tally{cause: cause}
	}
	tallies[app].count++
	tallies[app].total.Add(size)
}

// Begin notes the state of a copy that has yet to schedule.
func Begin(ctx context.Context, r inspect.Reader, names *resource.Names, partition *config.Partition) (*Trial, error) {
	t := &Trial{
		names: names, config: partition,
		queues: map[string]*inspect.Queue{}, accounts: map[accountKey]*inspect.Account{}, apps: map[string]*inspect.App{},
		started: map[string]*tally{}, evicted: map[string]*tally{}, waiting: map[askKey]*inspect.Ask{},
	}
	queues, err := r.Queues(ctx, partition.Name)
	if err != nil {
		return nil, err
	}
	for i := range queues {
		t.queues[queues[i].Path] = &queues[i]
	}
	if t.budgets, err = inspect.LedgerOf(r).Budgets(ctx, partition.Name); err != nil {
		return nil, err
	}
	accounts, err := inspect.Accounts(ctx, r, partition)
	if err != nil {
		return nil, err
	}
	for _, account := range accounts {
		t.accounts[accountKey{account.Kind, account.Name}] = account
	}
	return t, r.Apps(ctx, partition.Name, inspect.AppQuery{Stages: inspect.Active}, func(app *inspect.App) error {
		t.apps[app.ID] = app
		return nil
	})
}

// Started notes that the copy placed an ask.
func (t *Trial) Started(app string, size resource.Vector) { count(t.started, app, size, "") }

// Evicted notes that the copy preempted an allocation.
func (t *Trial) Evicted(app string, size resource.Vector, message string) {
	count(t.evicted, app, size, "would be preempted: "+message)
}

// End notes what still waits now that the copy is at rest, and why.
func (t *Trial) End(ctx context.Context, r inspect.Reader) error {
	return r.Apps(ctx, t.config.Name, inspect.AppQuery{Stages: inspect.Active, Detail: inspect.WithAsks}, func(app *inspect.App) error {
		for i := range app.Asks {
			if ask := &app.Asks[i]; ask.Reason != nil {
				t.waiting[askKey{app.ID, ask.Spec.Key}] = ask
			}
		}
		return nil
	})
}

// Compare reports false if nothing differs.
func Compare(before, after *Trial) (view.PartitionPlan, bool) {
	p := view.PartitionPlan{
		Name:     cmp.Or(after.config, before.config).Name,
		Action:   view.Changed,
		Settings: partitionSettings(before.config).changesTo(partitionSettings(after.config)),
		Queues:   queueChanges(before, after),
	}
	p.OverLimit = newExcesses(before, after)
	p.Starts = after.effects(beyond(after.started, before.started))
	p.Stops = after.effects(newlyStopped(before, after))
	p.Preemptible = after.effects(newlyPreemptible(before, after))
	if before.config == nil {
		p.Action = view.Added
	} else if after.config == nil {
		p.Action, p.Settings = view.Removed, []view.Setting{}
		p.Stops, p.Preemptible = before.losses()
	}
	return p, len(p.Settings)+len(p.Queues)+len(p.OverLimit)+len(p.Starts)+len(p.Stops)+len(p.Preemptible) > 0
}

func queueChanges(before, after *Trial) []view.QueueChange {
	old, updated := configuredQueues(before.config), configuredQueues(after.config)
	changes := []view.QueueChange{}
	for path, settings := range updated {
		change := view.QueueChange{Path: path, Action: view.Changed, Settings: old[path].changesTo(settings)}
		switch live := before.queues[path]; {
		case live == nil:
			change.Action = view.Added
		case old[path] == nil && live.Dynamic:
			change.Settings = append(change.Settings, view.Setting{Name: "state", Old: "dynamic", New: "configured"})
		case old[path] == nil:
			change.Settings = append(change.Settings, view.Setting{Name: "state", Old: "draining", New: "active"})
		case len(change.Settings) == 0:
			continue
		}
		changes = append(changes, change)
	}
	gone := view.Drained
	if after.config == nil {
		gone = view.Removed
	}
	for path := range old {
		if updated[path] == nil {
			changes = append(changes, view.QueueChange{Path: path, Action: gone, Settings: []view.Setting{}})
		}
	}
	slices.SortFunc(changes, func(a, b view.QueueChange) int { return cmp.Compare(a.Path, b.Path) })
	return changes
}

// beyond returns by how much each tally exceeds that of the baseline.
func beyond(tallies, baseline map[string]*tally) map[string]*tally {
	more := map[string]*tally{}
	for app, t := range tallies {
		base := cmp.Or(baseline[app], &tally{})
		if t.count > base.count {
			more[app] = &tally{count: t.count - base.count, cause: t.cause}
			more[app].total.Add(t.total.Vector().Minus(base.total.Vector()))
		}
	}
	return more
}

func (t *Trial) effects(tallies map[string]*tally) []view.Effect {
	effects := []view.Effect{}
	for _, id := range slices.Sorted(maps.Keys(tallies)) {
		app, tally := t.apps[id], tallies[id]
		effects = append(effects, view.Effect{
			Application: id, Queue: app.Queue, User: app.User,
			Count: tally.count, Resources: t.names.Map(tally.total.Vector()), Text: tally.cause,
		})
	}
	return effects
}

// losses lists all that waits and all that runs, for a partition that would go.
func (t *Trial) losses() (pending, running []view.Effect) {
	cause := fmt.Sprintf("partition %s would be removed, and its applications would fail", t.config.Name)
	asks, allocations := map[string]*tally{}, map[string]*tally{}
	for id, app := range t.apps {
		if app.PendingAsks > 0 {
			asks[id] = wholeOf(app.PendingAsks, app.Pending, cause)
		}
		if app.Allocations > 0 {
			allocations[id] = wholeOf(app.Allocations, app.Allocated, cause)
		}
	}
	return t.effects(asks), t.effects(allocations)
}

func wholeOf(count int, total resource.Vector, cause string) *tally {
	t := &tally{count: count, cause: cause}
	t.total.Add(total)
	return t
}

var limitBlockers = []msg.Blocker{
	msg.QueueApps, msg.UserApps, msg.GroupApps, msg.UserLimit, msg.GroupLimit, msg.QueueMax, msg.Withheld,
	msg.QueueBudget, msg.UserBudget, msg.GroupBudget,
}

// newlyStopped finds the asks that a limit holds back where none did before, and
// those that would outgrow a limit however little else ran.
func newlyStopped(before, after *Trial) map[string]*tally {
	stopped := map[string]*tally{}
	keys := slices.SortedFunc(maps.Keys(after.waiting), func(a, b askKey) int { return cmp.Compare(a.key, b.key) })
	for _, key := range keys {
		ask, earlier := after.waiting[key], before.waiting[key]
		if !slices.Contains(limitBlockers, ask.Reason.Blocker) {
			continue
		}
		wasLimited := earlier != nil && slices.Contains(limitBlockers, earlier.Reason.Blocker)
		if !wasLimited || before.couldEverRun(key.app, ask.Size) && !after.couldEverRun(key.app, ask.Size) {
			count(stopped, key.app, ask.Size, ask.Reason.Text)
		}
	}
	return stopped
}
