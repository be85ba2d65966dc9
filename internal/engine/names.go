package engine

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/resource"
)

// appendPartitionNames appends every resource name in a partition's settings.
func appendPartitionNames(names []string, listed *config.Partition) []string {
	for _, declared := range listed.Reservations {
		names = slices.AppendSeq(names, maps.Keys(declared.Resources))
	}
	names = append(names, listed.Spare...)
	return appendQueueNames(slices.AppendSeq(names, maps.Keys(listed.NodeWeights)), listed.Root)
}

func appendQueueNames(names []string, q *config.Queue) []string {
	names = appendSettingsNames(appendSettingsNames(names, &q.Settings), q.Template)
	for _, limit := range q.Limits {
		names = slices.AppendSeq(names, maps.Keys(limit.MaxResources))
		names = appendBudgetNames(names, limit.Budget)
	}
	for _, child := range q.Children {
		names = appendQueueNames(names, child)
	}
	return names
}

func appendSettingsNames(names []string, settings *config.Settings) []string {
	if settings == nil {
		return names
	}
	names = appendBudgetNames(names, settings.Budget)
	return slices.AppendSeq(slices.AppendSeq(names, maps.Keys(settings.Guaranteed)), maps.Keys(settings.Max))
}

func appendBudgetNames(names []string, budget *config.Budget) []string {
	if budget == nil {
		return names
	}
	return slices.AppendSeq(names, maps.Keys(budget.Hours))
}

// MarkNames shows a sweep every vector that came from outside. Ledgers and indexes are
// derived from these, and so hold no other name.
func (e *Engine) MarkNames(marks *resource.Marks) {
	for _, p := range e.partitions {
		p.flush()
		b := p.books
		marks.UseNames(appendPartitionNames(nil, b.Config))
		b.Queues.Root.Walk(func(q *books.Queue) {
			marks.Use(q.Guaranteed, q.Max)
			marks.UseNames(appendSettingsNames(appendBudgetNames(nil, q.Budget), q.Template)) // those of a draining queue are no longer in the file
		})
		for _, n := range b.Nodes.ByID {
			marks.Use(n.Capacity)
		}
		p.reservations.MarkNames(marks)
		markAsks(marks, b.Nodes.Foreign)
		for _, app := range b.Apps.ByID {
			markAsks(marks, app.Asks)
			markRecord(marks, app.Record)
			if g := app.Gang; g != nil {
				marks.Use(g.Total)
			}
		}
		for _, record := range b.Apps.Finished {
			markRecord(marks, record)
		}
	}
}

func markAsks(marks *resource.Marks, asks map[string]*books.Ask) {
	for _, a := range asks {
		marks.Use(a.Size.Vector, a.Spec.Size)
	}
}

func markRecord(marks *resource.Marks, r *books.Record) {
	marks.History(&r.Peak)
	for i := range r.History {
		marks.History(&r.History[i].Real, &r.History[i].Preempted, &r.History[i].Placeholder)
	}
	for _, g := range r.TaskGroups {
		marks.History(&g.Size)
	}
}
