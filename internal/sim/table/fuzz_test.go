package table

import (
	"strconv"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// A cell that is read at all is in range, and is read the same when it is written plainly.
func FuzzCell(f *testing.F) {
	for _, cell := range []string{
		"90", "1.5", "01:30:00", "2-12:00:00", "0 days 01:30:00.5", "1h30m", "7d", "1:30", "NaN", "-1",
		"2026-11-01T14:30:00+01:00", "01.11.2026", "Nov 1, 2026 2:30 PM", "01/11/2026", "500m", "1.5Gi", "5e3",
	} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if span, err := ParseSpan(cell); err == nil {
			again, err := ParseSpan(strconv.FormatFloat(span.Seconds(), 'f', -1, 64))
			if span < 0 || span > MaxSpan || err != nil || again != span {
				t.Errorf("the span %s came back as %s, %v", span, again, err)
			}
		}
		if at, err := ParseInstant(cell); err == nil && at.IsDate() {
			again, err := ParseInstant(at.Date.Format(time.RFC3339Nano))
			if !InRange(at.Date) || err != nil || !again.Date.Equal(at.Date) {
				t.Errorf("the date %s came back as %s, %v", at.Date, again.Date, err)
			}
		}
		for _, name := range []string{"vcore", "memory", "gpu"} {
			if amount, err := ParseQuantity(name, cell); err == nil {
				again, err := ParseQuantity(name, resource.FormatAmount(name, amount))
				if amount < 0 || err != nil || again != amount {
					t.Errorf("%d of %s came back as %d, %v", amount, name, again, err)
				}
			}
		}
	})
}
