package workload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Node is one machine.
type Node struct {
	ID       string
	Capacity resource.Vector
	Labels   map[string]string
	// Late says that it is absent until an action adds it.
	Late bool
}

// fleet turns rows into nodes, and the names in actions into the nodes that they mean.
type fleet struct {
	nodes []Node
	lines []int // of each node
	byID  map[string]int
	rows  map[string]nodeRow
	// members lists the nodes of all the rows with one name.
	members map[string][]int
}

func newFleet(rows []nodeRow) (*fleet, error) {
	f := &fleet{byID: map[string]int{}, rows: map[string]nodeRow{}, members: map[string][]int{}}
	for _, row := range rows {
		if _, err := f.grow(row, 0, false); err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
	}
	return f, nil
}

// grow makes the nodes of a row, with numbers that follow last.
func (f *fleet) grow(row nodeRow, last int, late bool) (added []int, err error) {
	if len(f.nodes)+row.count > MaxNodes {
		return nil, fmt.Errorf("more than %d nodes", MaxNodes)
	}
	for i := range row.count {
		id := row.name
		if row.numbered || last > 0 {
			id += "-" + strconv.Itoa(last+i+1)
		}
		if first, twice := f.byID[id]; twice {
			return nil, fmt.Errorf("node %q is also on line %d", id, f.lines[first])
		}
		f.byID[id], added = len(f.nodes), append(added, len(f.nodes))
		f.nodes, f.lines = append(f.nodes, Node{id, row.capacity, row.labels, late}), append(f.lines, row.line)
	}
	f.rows[row.name], f.members[row.name] = row, append(f.members[row.name], added...)
	return added, nil
}

// find returns the nodes that a cell names: rows or single nodes, with spaces between them.
func (f *fleet) find(cell string) (found []int, err error) {
	names := strings.Fields(cell)
	if _, isRow := f.rows[cell]; isRow || f.has(cell) {
		names = []string{cell} // a name may have spaces of its own
	}
	for _, name := range names {
		if _, isRow := f.rows[name]; isRow {
			found = append(found, f.members[name]...)
		} else if f.has(name) {
			found = append(found, f.byID[name])
		} else {
			return nil, fmt.Errorf("there is no node or row of nodes named %q at that time", name)
		}
	}
	return found, nil
}

func (f *fleet) has(id string) bool {
	_, found := f.byID[id]
	return found
}

// resolve works out which nodes an action concerns, and makes those that it adds.
func (f *fleet) resolve(a *Action) (err error) {
	row := a.row
	switch like, isRow := f.rows[row.name]; {
	case row.name == "":
	case a.Verb == Add && len(row.capacity) > 0:
		a.Targets, err = f.grow(row, len(f.members[row.name]), true)
	case a.Verb == Add && a.counted && isRow:
		like.line, like.count = row.line, row.count
		if row.labels != nil {
			like.labels = row.labels
		}
		a.Targets, err = f.grow(like, len(f.members[row.name]), true)
	default:
		a.Targets, err = f.find(row.name)
		if a.counted {
			a.Targets = a.Targets[max(0, len(a.Targets)-row.count):]
		}
	}
	if a.Verb != Reserve {
		return err
	}
	a.Nodes = nil
	for _, i := range a.Targets {
		a.Nodes = append(a.Nodes, f.nodes[i].ID)
	}
	if err != nil { // the scheduler refuses it, and the run goes on
		a.Nodes = strings.Fields(row.name)
	}
	return nil
}

// buildFleet sets the nodes, and those of each action.
func (w *Workload) buildFleet() error {
	f, err := newFleet(w.rows)
	if err != nil {
		return err
	}
	for i := range w.Actions {
		if err := f.resolve(&w.Actions[i]); err != nil {
			return fmt.Errorf("line %d: %w", w.Actions[i].Line, err)
		}
	}
	w.Nodes = f.nodes
	return nil
}

// Scaled returns the workload with another count in one row of the nodes.
func (w *Workload) Scaled(name string, count int) (*Workload, error) {
	i := slices.IndexFunc(w.rows, func(row nodeRow) bool { return row.name == name })
	if i < 0 {
		var names []string
		for _, row := range w.rows[:min(len(w.rows), 10)] {
			names = append(names, row.name)
		}
		return nil, fmt.Errorf("no row of the nodes is named %q; the first are %s", name, strings.Join(names, ", "))
	}
	scaled := *w
	scaled.rows, scaled.Actions = slices.Clone(w.rows), slices.Clone(w.Actions)
	scaled.rows[i].count = count
	scaled.rows[i].numbered = scaled.rows[i].numbered || count != 1
	if err := scaled.buildFleet(); err != nil {
		return nil, fmt.Errorf("with %s=%d: %w", name, count, err)
	}
	return &scaled, nil
}

// Capacity returns the total of the nodes that are there from the start.
func (w *Workload) Capacity() resource.Vector {
	var total resource.Sum
	for _, n := range w.Nodes {
		if !n.Late {
			total.Add(n.Capacity)
		}
	}
	return total.Vector()
}
