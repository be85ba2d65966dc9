package report

import (
	"context"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/usage"
)

// Snapshot is enough of a partition, as of one instant, to build its like in another engine.
type Snapshot struct {
	*books.Snapshot
	// Reservations are those made at run time.
	Reservations []config.Reservation
	// Usage is copied just after that instant.
	Usage []*usage.Entry
	// Skew is how far the engine's time was ahead of the wall clock.
	Skew time.Duration
}

// Snapshot takes one in short slices, while the engine goes on.
func (r *Reader) Snapshot(ctx context.Context, partition string) (*Snapshot, error) {
	s := &Snapshot{}
	_, err := collect(ctx, r, partition, func(t *tour[struct{}]) {
		s.Snapshot, s.Reservations = t.books.Snapshot(), t.reporter.reservations.MadeAtRunTime()
		s.Skew = t.books.Env.Skew
		s.Fill(func() { t.spend(1) })
		s.End()
		for e := range t.books.Usage.Ledger.Entries(t.books.Env.Second) {
			s.Usage = append(s.Usage, e)
			t.spend(objectWork)
		}
	})
	if err != nil {
		if s.Snapshot != nil {
			// This fails only if the loop has stopped or is stuck, and then nothing is copied.
			_ = r.run(context.WithoutCancel(ctx), func(time.Time) { s.End() })
		}
		return nil, err
	}
	s.Sort()
	return s, nil
}
