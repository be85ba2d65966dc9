package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// Census is what metrics and the overview show of a partition beyond its totals.
type Census struct {
	Names        *resource.Names
	Queues       []Queue
	Nodes        int
	DrainedNodes int
	// Utilization is ordered by resource name.
	Utilization []view.Utilization
	// Blocked adds up the counts of Backlogs, which go by queue.
	Blocked  map[msg.Blocker]int
	Backlogs map[string]*Backlog
}

// TakeCensus visits every queue, node and group of pending asks.
func TakeCensus(ctx context.Context, m *Manager, partition string) (*Census, error) {
	census := &Census{Names: m.Names, Utilization: []view.Utilization{}}
	var err error
	if census.Queues, err = m.Queues(ctx, partition); err != nil {
		return nil, err
	}
	if census.Backlogs, err = WorkOf(m.Reader).Backlogs(ctx, partition); err != nil {
		return nil, err
	}
	census.Blocked = CountBlocked(census.Backlogs)
	slots := map[resource.ID]int{}
	err = m.Nodes(ctx, partition, NodeQuery{}, func(node *Node) error {
		census.Nodes++
		if node.Drained {
			census.DrainedNodes++
		}
		for _, capacity := range node.Capacity {
			slot, known := slots[capacity.ID]
			if !known {
				slot, slots[capacity.ID] = len(slots), len(slots)
				census.Utilization = append(census.Utilization, view.Utilization{Resource: m.Names.Name(capacity.ID)})
			}
			u := &census.Utilization[slot]
			u.Capacity = resource.Add(u.Capacity, capacity.Amount)
			u.Used = resource.Add(u.Used, node.Used(capacity.ID))
			u.Reserved = resource.Add(u.Reserved, node.Reserved.Get(capacity.ID))
			u.Nodes[node.Tenth(capacity)]++
		}
		return nil
	})
	slices.SortFunc(census.Utilization, func(a, b view.Utilization) int { return cmp.Compare(a.Resource, b.Resource) })
	return census, err
}
