//go:build !race

package replay

import (
	"context"
	"math/big"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
	"github.com/allot-scheduler/allot/internal/usage"
)

// account is one resource of one queue, user or group.
type account struct {
	Kind           usage.Kind
	Name, Resource string
}

type totals map[account]*big.Int

func (t totals) add(a account, amount *big.Int) {
	if t[a] == nil {
		t[a] = new(big.Int)
	}
	t[a].Add(t[a], amount)
}

// totalsOfTrace multiplies out the jobs as they were read. It knows nothing of a run.
func totalsOfTrace(w *workload.Workload) totals {
	sums := totals{}
	for _, j := range w.Jobs {
		group := j.User
		if len(j.Groups) > 0 {
			group = j.Groups[0]
		}
		for _, e := range j.Size {
			amount := big.NewInt(e.Amount)
			if amount.Mul(amount, big.NewInt(int64(j.Count)*int64(j.Duration/time.Second))); amount.Sign() == 0 {
				continue
			}
			name := w.Names.Name(e.ID)
			sums.add(account{usage.Queue, "root", name}, amount)
			sums.add(account{usage.Queue, w.QueueFor(j, w.QueueFiles[0]), name}, amount)
			sums.add(account{usage.User, j.User, name}, amount)
			sums.add(account{usage.Group, group, name}, amount)
		}
	}
	return sums
}

func totalsOfLedger(t *testing.T, r *run, daily bool) totals {
	t.Helper()
	ledger := inspect.LedgerOf(r.engine.Inspect(func(_ context.Context, slice func(time.Time)) error {
		slice(r.clock())
		return nil
	}, nil))
	sums := totals{}
	for _, kind := range []usage.Kind{usage.Queue, usage.User, usage.Group} {
		rows, err := ledger.Usage(t.Context(), r.partition, usage.Query{By: kind, Daily: daily})
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			for name, seconds := range row.Used {
				sums.add(account{kind, row.Name, name}, seconds.Big())
			}
		}
	}
	return sums
}

func TestTheLedgerEqualsTheTraces(t *testing.T) {
	for name, c := range map[string]struct {
		trace func(testing.TB) simtest.Texts
		// milliCoreSeconds is the total that comes with the corpus.
		milliCoreSeconds string
	}{
		"Alibaba": {simtest.Alibaba, "2512668859688"},
		"KTH":     {func(t testing.TB) simtest.Texts { return simtest.Texts{Log: simtest.Trace(t, simtest.KTH)} }, "2024618666000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := c.trace(t).MustLoad(t)
			r, err := start(w, Options{QueueFile: w.QueueFiles[0], Window: workload.Always})
			if err != nil {
				t.Fatal(err)
			}
			if err := r.toTheEnd(t.Context()); err != nil {
				t.Fatal(err)
			}
			want := totalsOfTrace(w)
			if got := want[account{usage.Queue, "root", "vcore"}]; got.String() != c.milliCoreSeconds {
				t.Errorf("the jobs add up to %s, want %s", got, c.milliCoreSeconds)
			}
			for _, daily := range []bool{false, true} {
				if diff := cmp.Diff(want, totalsOfLedger(t, r, daily), cmp.Transformer("decimal", (*big.Int).String)); diff != "" {
					t.Errorf("daily %v: %s", daily, diff)
				}
			}
		})
	}
}
