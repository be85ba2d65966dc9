package table

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

// Row is one record. Its getters keep the first fault, so that a reader can take all its
// fields without a check after each.
type Row struct {
	Line   int
	reader *Reader
	cells  []string
	err    error
}

// Clone returns a row that stays valid after the visit.
func (r *Row) Clone() *Row {
	clone := *r
	clone.cells = slices.Clone(r.cells)
	return &clone
}

// Fail records a fault, unless there is one already.
func (r *Row) Fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("line %d: %w", r.Line, fmt.Errorf(format, args...))
	}
}

// Err returns the first fault, with its line.
func (r *Row) Err() error { return r.err }

// Text returns a cell, or "" if the file has no such column. The text shares the memory
// of its whole line.
func (r *Row) Text(column string) string {
	i, found := r.reader.columns[column]
	if !found {
		return ""
	}
	if notText(r.cells[i]) {
		r.Fail("%s", notTextAdvice)
	}
	return r.cells[i]
}

// Required returns a cell that must not be empty.
func (r *Row) Required(column string) string {
	text := r.Text(column)
	if text == "" {
		r.Fail("%s is empty", column)
	}
	return text
}

// TotalLabel returns the first filled cell if it is what a spreadsheet calls a row of sums.
func (r *Row) TotalLabel() (string, bool) {
	label := r.cells[slices.IndexFunc(r.cells, filled)]
	word := strings.TrimSuffix(label, ":")
	return label, slices.ContainsFunc([]string{"total", "totals", "subtotal", "grand total", "sum"},
		func(name string) bool { return strings.EqualFold(word, name) })
}

var (
	groupedByCommas = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?\D*$`)
	groupedByPoints = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d+)?\D*$`)
	decimalComma    = regexp.MustCompile(`^\d+,\d+\D*$`)
	decimal         = regexp.MustCompile(`^\+?(\d*\.?\d+\.?(?:[eE][-+]?\d{1,2})?)\s*([A-Za-z]*)$`)
)

// number returns a cell with a decimal comma made a point. Semicolons between fields are
// the sign of a locale in which a point may group digits.
func (r *Row) number(column string) string {
	text := r.Text(column)
	comma := strings.Contains(text, ",")
	switch {
	case comma && groupedByCommas.MatchString(text), r.reader.separator == ';' && groupedByPoints.MatchString(text):
		r.Fail("%s %q may have a thousands separator or a decimal mark; save numbers without separators, and fractions with other than three decimals", column, text)
	case comma && decimalComma.MatchString(text):
		return strings.Replace(text, ",", ".", 1)
	}
	return text
}

// Integer returns a whole number from low to high, or absent for an empty cell.
func (r *Row) Integer(column string, absent, low, high int64) int64 {
	text := r.number(column)
	if text == "" {
		return absent
	}
	n, err := strconv.ParseFloat(text, 64) // data frames write 4 as 4.0
	if err != nil || n != math.Trunc(n) || n < float64(low) || n > float64(high) {
		r.Fail("%s %.40q is not a whole number from %d to %d", column, text, low, high)
		return absent
	}
	return int64(n)
}

// Quantity returns an amount of a resource in the queue file's syntax, which it widens
// by decimals. An empty cell is zero.
func (r *Row) Quantity(column, resource string) int64 {
	text := r.number(column)
	if text == "" {
		return 0
	}
	amount, err := ParseQuantity(resource, text)
	if err != nil {
		r.Fail("column %q is read as a resource: %w", column, err)
	}
	return amount
}

// ParseQuantity reads amounts such as 4Gi, 2.0 and 1.5Gi. A fraction of a byte or of a
// thousandth of a core is rounded up; that of a thing which is counted is refused.
func ParseQuantity(resource, text string) (int64, error) {
	amount, err := config.ParseQuantity(resource, text)
	if err == nil {
		return amount, nil
	}
	parts := decimal.FindStringSubmatch(text)
	if parts == nil {
		return 0, err
	}
	unit, unitErr := config.ParseQuantity(resource, "1"+parts[2])
	exact, ok := new(big.Rat).SetString(parts[1])
	if unitErr != nil || !ok {
		return 0, err
	}
	exact.Mul(exact, big.NewRat(unit, 1))
	whole := new(big.Int).Quo(exact.Num(), exact.Denom())
	if !exact.IsInt() {
		if unit == 1 {
			return 0, fmt.Errorf("%.40q is not a whole number; count it in a smaller unit, in the nodes too", text)
		}
		whole.Add(whole, big.NewInt(1))
	}
	if !whole.IsInt64() {
		return 0, fmt.Errorf("%.40q is too large: an amount must fit in 63 bits", text)
	}
	return whole.Int64(), nil
}

// Span returns a length of time, which must be given.
func (r *Row) Span(column string) time.Duration {
	r.Required(column)
	d, err := ParseSpan(r.number(column))
	if err != nil {
		r.Fail("%s %w", column, err)
	}
	return d
}

// Instant returns a point in time, which must be given.
func (r *Row) Instant(column string) Instant {
	r.Required(column)
	at, err := ParseInstant(r.number(column))
	if err != nil {
		r.Fail("%s %w", column, err)
	}
	return at
}
