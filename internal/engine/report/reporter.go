// Package report says what is going on in a partition: why an ask waits, whether more
// nodes would help, what the books hold and whether they add up. It decides nothing.
package report

import (
	"cmp"
	"fmt"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/calendar"
	"github.com/allot-scheduler/allot/internal/engine/line"
	"github.com/allot-scheduler/allot/internal/engine/reserve"
)

// DefaultPartition is the partition that an empty name stands for.
const DefaultPartition = "default"

// NoPartition words the refusal of a partition that does not exist.
func NoPartition(name string) string {
	return fmt.Sprintf("partition %q does not exist", cmp.Or(name, DefaultPartition))
}

// Reporter reports on one partition.
type Reporter struct {
	books        *books.Books
	line         *line.Line
	calendar     *calendar.Calendar
	reservations *reserve.Table
	words        wording
	signals      signals
	version      uint64

	lastGang         gangAsked
	lastGangBlockage blockage
}

// New returns the reporter of books.
func New(b *books.Books, l *line.Line, bookings *calendar.Calendar, reservations *reserve.Table) *Reporter {
	return &Reporter{books: b, line: l, calendar: bookings, reservations: reservations, words: wording{b}}
}

// Version moves whenever what it would report does.
func (p *Reporter) Version() uint64 { return p.version }
