package sim

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/allot-scheduler/allot/internal/config"
)

// schema names the fixed columns of a CSV file. Every other column is a resource.
type schema struct{ required, optional []string }

// spellings maps resource names in lower case to the spelling that was seen
// first, so that a header in capitals means the resource of the other files.
type spellings map[string]string

func (s spellings) of(name string) string {
	folded := strings.ToLower(name)
	if _, seen := s[folded]; !seen {
		s[folded] = name
	}
	return s[folded]
}

// row is the current record of a CSV file. Its getters keep the first fault in
// err, so that a reader can take all its fields and then check once.
type row struct {
	columns   map[string]int
	resources []string
	cells     []string
	line      int
	err       error
}

// readTable calls each for every row that is not blank. It stops at the first
// fault, and names the line.
func readTable(r io.Reader, s schema, known spellings, each func(*row)) error {
	reader := csv.NewReader(r)
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = true
	current := &row{}
	width := 0
	for {
		cells, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF) && current.columns == nil:
			return fmt.Errorf("the file is empty; it needs a header with the columns %s", strings.Join(s.required, ","))
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, new(*csv.ParseError)):
			return fmt.Errorf("not a comma-separated file: %w", err)
		case err != nil:
			return err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		// A whole row is data even if it starts with #, as in the job name #17.
		comment := strings.HasPrefix(cells[0], "#") && (width == 0 || len(cells) < width)
		if comment || !slices.ContainsFunc(cells, filled) {
			continue
		}
		current.cells = cells
		current.line, _ = reader.FieldPos(0)
		switch {
		case slices.ContainsFunc(cells, notText):
			current.fail("a field holds a control character or is not UTF-8; save the file as UTF-8 with LF or CRLF line ends")
		case current.columns == nil:
			current.readHeader(s, known)
			width = len(cells)
		case len(cells) < width || slices.ContainsFunc(cells[width:], filled):
			current.fail("%d fields, but the header has %d", len(cells), width)
		default:
			current.checkUnnamed()
			each(current)
		}
		if current.err != nil {
			return fmt.Errorf("line %d: %w", current.line, current.err)
		}
	}
}

func filled(cell string) bool { return cell != "" }

// notText keeps control characters out of names, and so off the terminal.
func notText(cell string) bool {
	return !utf8.ValidString(cell) ||
		strings.ContainsFunc(cell, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

func (r *row) readHeader(s schema, known spellings) {
	r.columns = map[string]int{}
	for i, cell := range r.cells {
		name := strings.ToLower(cell)
		if name == "" {
			continue
		}
		if !slices.Contains(s.required, name) && !slices.Contains(s.optional, name) {
			name = known.of(cell)
			r.resources = append(r.resources, name)
		}
		if _, twice := r.columns[name]; twice {
			r.fail("the header has the column %q twice", name)
		}
		r.columns[name] = i
	}
	for _, name := range s.required {
		if _, found := r.columns[name]; !found {
			r.fail("no column %q in the header %.80q; the first line must name the columns, with commas between them",
				name, strings.Join(r.cells, ","))
		}
	}
}

// checkUnnamed allows a column without a name only if it is empty.
func (r *row) checkUnnamed() {
	unnamed := slices.Clone(r.cells)
	for _, i := range r.columns {
		unnamed[i] = ""
	}
	if i := slices.IndexFunc(unnamed, filled); i >= 0 {
		r.fail("field %d holds %q, but has no name in the header", i+1, unnamed[i])
	}
}

func (r *row) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// text returns a cell, or "" if the file has no such column.
func (r *row) text(column string) string {
	if i, found := r.columns[column]; found {
		return r.cells[i]
	}
	return ""
}

func (r *row) required(column string) string {
	text := r.text(column)
	if text == "" {
		r.fail("%s is empty", column)
	}
	return text
}

func (r *row) integer(column string, absent, low, high int64) int64 {
	text := r.text(column)
	if text == "" {
		return absent
	}
	n, err := strconv.ParseFloat(text, 64) // data frames write 4 as 4.0
	if err != nil || n != math.Trunc(n) || n < float64(low) || n > float64(high) {
		r.fail("%s %q is not a whole number from %d to %d", column, text, low, high)
		return absent
	}
	return int64(n)
}

func (r *row) seconds(column string) time.Duration {
	d, err := parseSeconds(r.required(column))
	if err != nil {
		r.fail("%s %w", column, err)
	}
	return d
}

// parseSeconds rounds to microseconds, which a float64 holds exactly up to maxTime.
func parseSeconds(text string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(seconds) || seconds < 0 || seconds > maxTime.Seconds() {
		return 0, fmt.Errorf("%q is not a number of seconds from 0 to %.0f, such as 90 or 1.5", text, maxTime.Seconds())
	}
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond, nil
}

// quantities returns the row's resources that are neither empty nor zero.
func (r *row) quantities() config.Quantities {
	amounts := make(config.Quantities, len(r.resources))
	for _, name := range r.resources {
		text := r.text(name)
		if text == "" {
			continue
		}
		amount, err := config.ParseQuantity(name, text)
		if err != nil {
			r.fail("column %q is read as a resource: %w", name, err)
		} else if amount > 0 {
			amounts[name] = amount
		}
	}
	return amounts
}
