package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
)

func (api *allotAPI) getProbe(c *call) error {
	stuck := api.monitor.Stuck()
	if len(stuck) > 0 {
		return c.replyStatus(http.StatusServiceUnavailable, view.Probe{Problems: stuck})
	}
	return c.reply(view.Probe{OK: true, Problems: stuck})
}

func (t target) name() view.PartitionName {
	return view.PartitionName{RM: t.ID, Name: t.partition.Name}
}

func (api *allotAPI) getOverview(c *call) error {
	brief, err := c.flag("brief")
	if err != nil {
		return err
	}
	overview := &view.Overview{
		Time:        time.Now(),
		Partitions:  mapped(targetsOf(api.directory.backend()), (*target).name),
		Queues:      view.Page[view.Queue]{Items: []view.Queue{}},
		Usage:       view.Page[view.Usage]{Items: []view.Usage{}},
		Utilization: []view.Utilization{},
		Blocked:     []view.Blocked{},
		Counters:    api.monitor.Counters(),
		History:     api.monitor.Seconds(),
		Problems:    []string{},
	}
	for _, check := range api.monitor.Health().HealthChecks {
		if !check.Succeeded {
			overview.Problems = append(overview.Problems, check.Name+": "+check.DiagnosisMessage)
		}
	}
	if !api.directory.fillInPartition(c) {
		return c.reply(overview)
	}
	t, err := api.directory.target(c)
	if err != nil {
		return err
	}
	if err := t.describe(c, overview, brief); err != nil {
		return err
	}
	return c.reply(overview)
}

// describe leaves the lists empty if brief, which saves a pass over all applications.
func (t target) describe(c *call, overview *view.Overview, brief bool) error {
	totals, err := t.totals(c)
	if err != nil {
		return err
	}
	census, err := inspect.TakeCensus(c.ctx, t.Manager, t.partition.Name)
	if err != nil {
		return err
	}
	overview.Partition = &view.Partition{
		PartitionName: t.name(),
		Paused:        totals.Paused,
		Capacity:      t.amounts(totals.Capacity),
		Allocated:     t.amounts(totals.Allocated),
		Pending:       t.amounts(totals.Pending),
		Nodes:         totals.Nodes,
		DrainedNodes:  census.DrainedNodes,
		Allocations:   totals.Allocations,
		PendingAsks:   totals.PendingAsks,
		Completing:    totals.Apps[msg.Completing],
	}
	overview.Stopped = t.whyStopped(totals)
	for _, state := range []msg.AppState{msg.New, msg.Accepted, msg.Running, msg.Completing, msg.Failing, msg.Resuming} {
		overview.Partition.Applications += totals.Apps[state]
	}
	overview.Utilization = census.Utilization
	if overview.Blocked = blockedView(census.Blocked); brief {
		return nil
	}
	overview.Queues.Total = len(census.Queues)
	overview.Queues.Items = mapped(upperLevels(census.Queues, view.OverviewQueues), t.queueView)
	overview.Usage, err = listing{target: t, limit: view.OverviewUsage}.usage(c, anyKind)
	return err
}

// blockedView starts with the blocker that holds most asks.
func blockedView(counts map[msg.Blocker]int) []view.Blocked {
	blocked := []view.Blocked{}
	for blocker, asks := range counts {
		blocked = append(blocked, view.Blocked{Blocker: blocker, Asks: asks})
	}
	slices.SortFunc(blocked, func(a, b view.Blocked) int {
		return cmp.Or(cmp.Compare(b.Asks, a.Asks), cmp.Compare(a.Blocker, b.Blocker))
	})
	return blocked
}

// upperLevels keeps as many whole levels of the tree as fit, and the start of the next.
func upperLevels(queues []inspect.Queue, room int) []inspect.Queue {
	allowed := map[int]int{}
	for i := range queues {
		allowed[queues[i].Depth]++
	}
	for depth := range len(allowed) {
		allowed[depth] = min(allowed[depth], room)
		room -= allowed[depth]
	}
	return slices.DeleteFunc(queues, func(q inspect.Queue) bool {
		allowed[q.Depth]--
		return allowed[q.Depth] < 0
	})
}
