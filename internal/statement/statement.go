// Package statement writes usage over time for people: in their units, and as CSV.
package statement

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// Unit returns the unit in which people count a resource's hours, and its size in base
// units: cores, GiB of what is measured in bytes, and else the resource's own.
func Unit(resourceName string) (label string, size float64) {
	switch {
	case resourceName == "vcore":
		return "core-hours", 1000
	case InBytes(resourceName):
		return "GiB-hours", 1 << 30
	}
	return "hours", 1
}

// InBytes reports whether a resource is measured in bytes, as memory is.
func InBytes(resourceName string) bool { return resource.FormatAmount(resourceName, 1<<30) == "1Gi" }

// Resources lists those that anybody used, in the order of Names.
func Resources(consumers []view.Consumer) []string {
	all := view.Hours{}
	for _, consumer := range consumers {
		maps.Copy(all, consumer.Hours)
	}
	return Names(all)
}

// Names lists the resources of a map as people expect them: vcore, memory, then the rest by name.
func Names[Amount any](amounts map[string]Amount) []string {
	leading := []string{"memory", "vcore"}
	return slices.SortedFunc(maps.Keys(amounts), func(a, b string) int {
		return cmp.Or(slices.Index(leading, b)-slices.Index(leading, a), cmp.Compare(a, b))
	})
}

// WriteCSV writes a row for each consumer or, if daily, for each day of each. Every
// resource has a column.
func WriteCSV(to io.Writer, history *view.History, daily bool) error {
	out, resources := bufio.NewWriter(to), Resources(history.Items)
	heading := []string{string(history.By), "from", "until"}
	if daily {
		heading = []string{string(history.By), "day"}
	}
	sizes := make([]float64, len(resources))
	for i, name := range resources {
		var label string
		label, sizes[i] = Unit(name)
		heading = append(heading, Text(name+" "+label))
	}
	row := func(hours view.Hours, cells ...string) {
		for i, name := range resources {
			cells = append(cells, strconv.FormatFloat(hours[name]/sizes[i], 'f', 6, 64))
		}
		_, _ = out.WriteString(strings.Join(cells, ",") + "\n") // Flush reports a failure
	}
	_, _ = out.WriteString(strings.Join(heading, ",") + "\n")
	for _, consumer := range history.Items {
		if !daily {
			row(consumer.Hours, Text(consumer.Name), history.From, history.Until)
		}
		for _, day := range consumer.Days {
			row(day.Hours, Text(consumer.Name), day.Label())
		}
	}
	return out.Flush()
}

// notText matches what a spreadsheet might take for a formula, number, truth value or
// date, even in quotes.
var notText = regexp.MustCompile(`(?i)^(\PL|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/., ]*\d[-/., \d]*$)`)

// Text makes a CSV cell that stays text. It is always quoted, which encoding/csv cannot do, so
// that a spreadsheet which also splits at semicolons cannot start a cell in the middle of it.
// Control characters become escapes, since the file may go to a terminal.
func Text(name string) string {
	var cell strings.Builder
	if cell.WriteByte('"'); notText.MatchString(name) {
		cell.WriteByte('\'')
	}
	for _, r := range name {
		switch {
		case r == '"':
			cell.WriteString(`""`)
		case strconv.IsGraphic(r):
			cell.WriteRune(r)
		default:
			cell.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return cell.String() + `"`
}
