package workload

import (
	"bufio"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/table"
)

var nodeColumns = table.Schema{Required: []string{"node"}, Optional: []string{"count"}}

const labelPrefix = "label:"

// nodeRow is a number of equal nodes.
type nodeRow struct {
	line     int
	name     string
	count    int
	capacity resource.Vector
	labels   map[string]string
	// numbered rows name their nodes name-1, name-2 and so on, even if there is only one.
	numbered bool
}

func (l *loader) readNodes(r *bufio.Reader) error {
	err := l.readNodeTable(r, "nodes", &nodeColumns, func(r *table.Row, columns *nodeTable) { l.rows = append(l.rows, columns.row(r)) })
	if err != nil {
		return err
	}
	if len(l.rows) == 0 {
		return errors.New("the file has no nodes")
	}
	_, err = newFleet(l.rows)
	return err
}

// nodeTable says what the free columns of a file that describes nodes are.
type nodeTable struct {
	resources []resourceColumn
	labels    []string
}

// readNodeTable reads the whole file first, since only its cells tell a column of remarks
// from a resource.
func (l *loader) readNodeTable(r *bufio.Reader, file string, schema *table.Schema, visit func(*table.Row, *nodeTable)) error {
	reader, err := table.Open(r, schema)
	if err != nil {
		return err
	}
	var rows []*table.Row
	err = reader.Each(func(r *table.Row) {
		if label, isTotal := r.TotalLabel(); isTotal {
			l.note("left out the row %q on line %d of the %s, as a sum of the others", label, r.Line, file)
		} else if rows = append(rows, r.Clone()); len(rows) > MaxNodes {
			r.Fail("more than %d rows", MaxNodes)
		}
	})
	if err != nil {
		return err
	}
	var columns nodeTable
	for _, column := range reader.Others {
		switch {
		case strings.HasPrefix(strings.ToLower(column), labelPrefix):
			columns.labels = append(columns.labels, column)
		case !l.isResource(column) && holdsWords(rows, column):
			l.note("the column %q of the %s is ignored; name it %s%s to make it a label", column, file, labelPrefix, column)
		default:
			c, err := l.resourceColumn(column)
			if err != nil {
				return err
			}
			if columns.resources = append(columns.resources, c); !slices.Contains(l.offered, c.name) {
				l.offered = append(l.offered, c.name)
			}
		}
	}
	for _, r := range rows {
		if visit(r, &columns); r.Err() != nil {
			return r.Err()
		}
	}
	return nil
}

// isResource reports whether a queue file or the nodes have named the column's resource.
func (l *loader) isResource(column string) bool { return l.spellings[strings.ToLower(column)] != "" }

// holdsWords reports whether a column has text or dates, and nothing meant as an amount.
func holdsWords(rows []*table.Row, column string) (words bool) {
	for _, r := range rows {
		text := r.Clone().Text(column) // what is ignored may be in any encoding
		if at, _ := table.ParseInstant(text); text != "" && strings.ContainsRune("0123456789+-.", rune(text[0])) && !at.IsDate() {
			return false
		}
		words = words || text != ""
	}
	return words
}

func (t *nodeTable) row(r *table.Row) nodeRow {
	row := nodeRow{line: r.Line, name: r.Required("node"), count: int(r.Integer("count", 1, 0, MaxNodes)), capacity: sizeOf(r, t.resources)}
	row.numbered = row.count != 1
	for _, column := range t.labels {
		if value := r.Text(column); value != "" {
			if row.labels == nil {
				row.labels = map[string]string{}
			}
			row.labels[strings.TrimSpace(column[len(labelPrefix):])] = value
		}
	}
	return row
}

// resourceColumn is a column of amounts.
type resourceColumn struct {
	header, name string
	id           resource.ID
}

func (l *loader) resourceColumn(header string) (resourceColumn, error) {
	name := l.spellings.of(header)
	id, err := l.Names.Intern(name)
	return resourceColumn{header, name, id}, err
}

// sizeOf returns the row's amounts that are neither empty nor zero.
func sizeOf(r *table.Row, columns []resourceColumn) (size resource.Vector) {
	for _, c := range columns {
		if amount := r.Quantity(c.header, c.name); amount > 0 {
			size = append(size, resource.Entry{ID: c.id, Amount: amount})
		}
	}
	slices.SortFunc(size, func(a, b resource.Entry) int { return cmp.Compare(a.ID, b.ID) })
	return size
}

// everyRow lists the rows of the nodes, and those that actions add.
func (w *Workload) everyRow() []nodeRow {
	rows := slices.Clone(w.rows)
	for _, a := range w.Actions {
		if a.Verb == Add {
			rows = append(rows, a.row)
		}
	}
	return rows
}

// largestNode returns the most that any node has of each resource.
func (w *Workload) largestNode() (largest resource.Vector) {
	for _, row := range w.everyRow() {
		largest = largest.Max(row.capacity)
	}
	return largest
}
