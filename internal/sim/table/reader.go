// Package table reads files of rows and columns as people save them: with any common
// separator, a title above the header, empty rows, and times and numbers in several
// spellings. What could be read in two ways is refused, with its line.
package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	separators = ",;\t|"
	// maxTitleLines is how far down the header is looked for, comments aside.
	maxTitleLines = 50
	maxLineBytes  = 1 << 20
)

// Schema names the columns that a kind of file is known by. A header may write them in
// any letter case, and with or without spaces, hyphens and underscores.
type Schema struct {
	Required, Optional []string
	// FreeText, if set, says that a file with | between its fields quotes nothing, and
	// names the column that may hold a | of its own.
	FreeText string
}

// Reader reads the rows below a header.
type Reader struct {
	// Schema is the one that the header matched.
	Schema *Schema
	// Others are the columns that the schema does not name, as the header spells them.
	Others []string

	lines     *lines
	separator rune
	header    []string
	columns   map[string]int
	unnamed   []int
}

// Open finds the header: the first line with all the required columns of one of the
// schemas. If there is none, the error speaks of the first schema.
func Open(r io.Reader, schemas ...*Schema) (*Reader, error) {
	source := &lines{Reader: bufio.NewReaderSize(r, maxLineBytes)}
	var nearest candidate
	for seen := 0; seen < maxTitleLines; {
		text, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if strings.Contains(text, "\r") {
			return nil, fmt.Errorf("line %d: lines must end in LF or CRLF, not in CR alone", source.number)
		}
		if trimmed := strings.TrimSpace(text); trimmed == "" || trimmed[0] == '#' {
			continue
		}
		seen++
		for i, schema := range schemas {
			c := schema.match(text, source.number)
			if len(c.missing) == 0 {
				return c.open(schema, source)
			}
			if i == 0 && (nearest.line == 0 || len(c.missing) < len(nearest.missing)) {
				nearest = c
			}
		}
	}
	return nil, nearest.refusal(schemas[0])
}

// candidate is a line, read as if it were the header.
type candidate struct {
	line           int
	text           string
	separator      rune
	cells, missing []string
}

// match tries each separator, and keeps the one that finds most of the required columns.
func (s *Schema) match(text string, line int) (best candidate) {
	for _, separator := range separators {
		c := candidate{line: line, text: text, separator: separator}
		c.cells, _ = newCSV(strings.NewReader(text), separator).Read()
		trim(c.cells)
		for _, name := range s.Required {
			if !slices.ContainsFunc(c.cells, spells(name)) {
				c.missing = append(c.missing, name)
			}
		}
		if best.line == 0 || len(c.missing) < len(best.missing) || len(c.missing) == len(best.missing) && len(c.cells) > len(best.cells) {
			best = c
		}
	}
	return best
}

var punctuation = strings.NewReplacer(" ", "", "_", "", "-", "")

func spells(name string) func(cell string) bool {
	name = punctuation.Replace(name)
	return func(cell string) bool { return strings.EqualFold(punctuation.Replace(cell), name) }
}

func (c candidate) refusal(s *Schema) error {
	switch {
	case c.line == 0:
		return fmt.Errorf("the file is empty; it needs a header with the columns %s", strings.Join(s.Required, ","))
	case strings.HasPrefix(c.text, "PK\x03\x04"):
		return errors.New("this is a workbook or a zip archive; save the sheet as CSV")
	case notText(c.text):
		return fmt.Errorf("line %d: %s", c.line, notTextAdvice)
	}
	return fmt.Errorf("line %d: no column %q in the header %.80q; it must name the columns %s, with commas, semicolons, tabs or | between them",
		c.line, c.missing[0], c.text, strings.Join(s.Required, ","))
}

func (c candidate) open(s *Schema, source *lines) (*Reader, error) {
	if notText(c.text) {
		return nil, fmt.Errorf("line %d: %s", c.line, notTextAdvice)
	}
	r := &Reader{Schema: s, lines: source, separator: c.separator, header: c.cells, columns: map[string]int{}}
	known, seen := slices.Concat(s.Required, s.Optional), map[string]bool{}
	for i, name := range c.cells {
		if name == "" {
			r.unnamed = append(r.unnamed, i)
			continue
		}
		if k := slices.IndexFunc(known, spells(name)); k >= 0 {
			name = known[k]
		} else {
			r.Others = append(r.Others, name)
		}
		folded := strings.ToLower(name)
		if seen[folded] {
			return nil, fmt.Errorf("line %d: the header has the column %q twice", c.line, folded)
		}
		seen[folded], r.columns[name] = true, i
	}
	// Data frames save their row numbers in a first column that has no name.
	r.unnamed = slices.DeleteFunc(r.unnamed, func(i int) bool { return i == 0 })
	return r, nil
}

// Has reports whether the header has the column.
func (r *Reader) Has(column string) bool {
	_, found := r.columns[column]
	return found
}

// Each calls visit for every row of data. It stops at the first fault, and names the
// line. The row is valid during the call only.
func (r *Reader) Each(visit func(*Row)) error {
	next := r.quotedRecords()
	if r.separator == '|' && r.Schema.FreeText != "" {
		next = r.plainRecord
	}
	row := &Row{reader: r}
	for {
		var err error
		if row.cells, row.Line, err = next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if trim(row.cells); r.isData(row.cells) && r.check(row) {
			visit(row)
		}
		if err := row.Err(); err != nil {
			return err
		}
	}
}

// isData passes over empty rows, comments, and the header of a second file that was appended.
func (r *Reader) isData(cells []string) bool {
	// A whole row is data even if it starts with #, as in the job name #17.
	comment := strings.HasPrefix(cells[0], "#") && len(cells) < len(r.header)
	return !comment && slices.ContainsFunc(cells, filled) && !slices.Equal(cells, r.header)
}

func (r *Reader) check(row *Row) bool {
	cells, width := row.cells, len(r.header)
	if len(cells) < width || slices.ContainsFunc(cells[width:], filled) {
		row.Fail("%d fields, but the header has %d; the line starts with %.40q", len(cells), width, cells[0])
		return false
	}
	for _, i := range r.unnamed {
		if cells[i] != "" {
			row.Fail("field %d holds %.40q, but has no name in the header", i+1, cells[i])
		}
	}
	return row.err == nil
}

func (r *Reader) quotedRecords() func() (cells []string, line int, err error) {
	records, above := newCSV(r.lines, r.separator), r.lines.number
	return func() ([]string, int, error) {
		cells, err := records.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, 0, fmt.Errorf("line %d: %w", above+fault.StartLine, fault.Err)
		} else if err != nil {
			return nil, 0, err
		}
		line, _ := records.FieldPos(0)
		return cells, above + line, nil
	}
}

func (r *Reader) plainRecord() (cells []string, line int, err error) {
	text, err := r.lines.next()
	cells = strings.Split(text, "|")
	if i, found := r.columns[r.Schema.FreeText]; found && len(cells) > len(r.header) {
		end := i + 1 + len(cells) - len(r.header)
		cells = slices.Replace(cells, i, end, strings.Join(cells[i:end], "|"))
	}
	for i, cell := range cells { // quotes that a spreadsheet has added
		if last := len(cell) - 1; last > 0 && cell[0] == '"' && cell[last] == '"' {
			cells[i] = cell[1:last]
		}
	}
	return cells, r.lines.number, err
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(r)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t' // or it would swallow empty fields
	return records
}

// lines reads a line at a time, and counts them.
type lines struct {
	*bufio.Reader
	number int
}

func (l *lines) next() (string, error) {
	text, err := l.ReadSlice('\n')
	l.number++
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return "", fmt.Errorf("line %d is longer than the limit of %d bytes", l.number, maxLineBytes)
	case errors.Is(err, io.EOF) && len(text) > 0:
		err = nil
	}
	return strings.TrimRight(string(text), "\r\n"), err
}

func trim(cells []string) {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
}

func filled(cell string) bool { return cell != "" }

const notTextAdvice = "a field holds a control character or is not UTF-8; save the file as UTF-8 with LF or CRLF line ends"

// notText keeps control characters out of names, and so off the terminal.
func notText(cell string) bool {
	return !utf8.ValidString(cell) ||
		strings.ContainsFunc(cell, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}
