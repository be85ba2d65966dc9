package usage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	hour = 3600
	week = config.DefaultHalfLife
)

var newYear = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()

// cluster drives a ledger as the engine does.
type cluster struct {
	*Ledger
	now  int64
	tree map[string]*treeNode
}

type treeNode struct {
	*QueueAccount
	used resource.Sum
}

type job struct {
	queue, user, group string
	size               resource.Vector
	started            int64
	account            *Account
}

func newCluster() *cluster {
	return &cluster{NewLedger(resource.NewNames(), newYear), newYear, map[string]*treeNode{}}
}

func (c *cluster) node(path string) *treeNode {
	if c.tree[path] == nil {
		n := &treeNode{}
		var parent *QueueAccount
		if path != rootPath {
			parent = c.node(ParentPath(path)).QueueAccount
		}
		n.QueueAccount, c.tree[path] = c.OpenQueue(path, parent, &n.used, week, c.now), n
	}
	return c.tree[path]
}

func (c *cluster) change(j *job, apply func(*resource.Sum, resource.Vector)) {
	j.account.Settle(c.now)
	c.node(j.queue).Settle(c.now)
	for path := j.queue; path != ""; path = ParentPath(path) {
		apply(&c.node(path).used, j.size)
	}
}

func (c *cluster) start(j *job) *job {
	j.account = c.Open(c.node(j.queue).QueueAccount, j.user, j.group, week, c.now)
	c.change(j, (*resource.Sum).Add)
	j.account.Held.Add(j.size)
	return j
}

func (c *cluster) end(j *job) {
	c.change(j, (*resource.Sum).Sub)
	j.account.Release(j.size)
	c.Close(j.account)
}

func (c *cluster) run(j *job, seconds int64) {
	c.start(j)
	c.now += seconds
	c.end(j)
}

func (c *cluster) second() int64 { return c.now }

func (c *cluster) onLoop(step func(int64)) error { step(c.now); return nil }

func (c *cluster) query(query Query) ([]Row, error) {
	totals, err := NewTotals(query)
	for e := range c.Accounts(c.second) {
		if err == nil {
			err = totals.Add(e)
		}
	}
	if err != nil {
		return nil, err
	}
	return totals.Rows(), nil
}

// table gives the answer to a query as "name day resource" to amount.
func (c *cluster) table(t *testing.T, query Query) map[string]Seconds {
	t.Helper()
	rows, err := c.query(query)
	if err != nil {
		t.Fatal(err)
	}
	table := map[string]Seconds{}
	for _, r := range rows {
		for name, used := range r.Used {
			table[fmt.Sprint(r.Name, " ", r.Day.Format(time.DateOnly), " ", name)] = used
		}
	}
	return table
}

func cores(count int64) resource.Vector {
	return resource.Vector{{ID: resource.VCore, Amount: 1000 * count}}
}

func TestDaysAreExactBeyond64Bits(t *testing.T) {
	c := newCluster()
	c.now += 23 * hour
	c.run(&job{queue: "root.a.x", user: "ann", group: "lab", size: resource.Vector{{ID: resource.Memory, Amount: math.MaxInt64}}}, 26*hour)
	got := c.table(t, Query{By: Queue, Name: "ROOT.A", Daily: true})
	for day, want := range map[string]string{"01": "33204139332677192905200", "02": "796899343984252629724800", "03": "33204139332677192905200"} {
		if used := got["root.a 2027-01-"+day+" memory"]; used.String() != want || len(got) != 3 {
			t.Errorf("day %s has %s, want %s, in %v", day, used, want, got)
		}
	}
	noon := time.Unix(newYear+36*hour, 0)
	if got := c.table(t, Query{By: Group, From: noon, Until: noon.Add(time.Second), Daily: true}); len(got) != 1 || got["lab 2027-01-02 memory"].IsZero() {
		t.Errorf("one instant of the second day selects %v", got)
	}
	for _, bad := range []Query{{By: "node"}, {By: User, From: noon, Until: noon}} {
		if _, err := c.query(bad); err == nil {
			t.Errorf("%+v was answered", bad)
		}
	}
}

func TestRankOfAnIdleAccountNeverMoves(t *testing.T) {
	c, total := newCluster(), &resource.Sum{}
	total.Add(cores(4))
	scale := Scale{Names: c.names, Total: total}
	c.run(&job{queue: "root.a", user: "ann", size: cores(4)}, 168*hour)
	a := c.node("root.a")
	rank := a.Standing(c.now, scale, 1).Rank
	for _, want := range []float64{0.5, 0.25, 0.125} {
		share := Share{HalfLife: week}
		if share.Add(a.Copy(c.now), scale); math.Abs(share.Share-want) > 1e-9 || share.Resource != "vcore" || a.Standing(c.now, scale, 1).Rank != rank {
			t.Errorf("the share is %+v, want %v at the same rank", share, want)
		}
		c.now += 168 * hour
	}
}

func TestThirteenMonthsAreKept(t *testing.T) {
	c := newCluster()
	c.run(&job{queue: "root.gone", user: "ann", size: cores(1)}, hour)
	c.CloseQueue(c.node("root.gone").QueueAccount)
	c.now = time.Date(2028, time.February, 29, 23, 0, 0, 0, time.UTC).Unix()
	c.run(&job{queue: "root.a", user: "bob", size: cores(1)}, 60)
	if got := c.table(t, Query{By: User}); len(got) != 2 {
		t.Errorf("13 months after the end of January, the users are %v", got)
	}
	c.run(&job{queue: "root.a", user: "bob", size: cores(1)}, hour)
	if got := c.table(t, Query{By: User}); len(got) != 1 || c.size != 1 || c.queues["root.gone"] != nil {
		t.Errorf("a month later they are %v, in %d accounts", got, c.size)
	}
}

func TestPastItsCapsTheTotalsStayExact(t *testing.T) {
	c := newCluster()
	c.maxAccounts, c.maxHistoryBytes = 10, 4000
	for i := range 20 {
		c.start(&job{queue: "root.a", user: fmt.Sprint("user", i), size: cores(1)})
	}
	for range 200 {
		c.now += 24 * hour
		for a := range c.accounts() {
			a.Settle(c.now)
		}
	}
	got := c.table(t, Query{By: User})
	if len(got) != 11 || got[Others+" 0001-01-01 vcore"] != Product(10*1000, 200*24*hour) || c.historyBytes > c.maxHistoryBytes {
		t.Errorf("%d bytes hold %v", c.historyBytes, got)
	}
	rows, _ := c.query(Query{By: Queue, Name: "root", Daily: true})
	if first, last := rows[0], rows[len(rows)-1]; !first.WholeMonth || first.Used["vcore"] != Product(20*1000, 31*24*hour) || last.WholeMonth {
		t.Errorf("the rows run from %+v to %+v", first, last)
	}
	if _, err := c.query(Query{By: User, From: time.Unix(newYear+24*hour, 0)}); err == nil || !strings.Contains(err.Error(), "by month") {
		t.Errorf("a part of a folded month gave %v", err)
	}
}

// shelf fails from its last allowed write on, which may itself take effect or not.
type shelf struct {
	pieces  map[string][]byte
	allowed int
	writes  int
}

var errCrashed = errors.New("crashed")

func (s *shelf) List(each func(string, []byte) error) error {
	for name, piece := range s.pieces {
		if err := each(name, piece); err != nil {
			return err
		}
	}
	return nil
}

func (s *shelf) Put(name string, piece []byte) error {
	return s.write(func() { s.pieces[name] = piece })
}
func (s *shelf) Delete(name string) error { return s.write(func() { delete(s.pieces, name) }) }

func (s *shelf) write(do func()) error {
	if s.writes++; s.writes <= s.allowed || s.writes == s.allowed+1 && s.allowed%2 == 0 {
		do()
	}
	if s.writes > s.allowed {
		return errCrashed
	}
	return nil
}

func restart(t *testing.T, c *cluster, from *shelf, maxPiece int) *Archive {
	t.Helper()
	archive := NewArchive(from, maxPiece)
	ledgers, err := archive.Load(c.names, c.now)
	if err != nil {
		t.Fatal(err)
	}
	c.Ledger, c.tree = cmp.Or(ledgers["p"], NewLedger(c.names, c.now)), map[string]*treeNode{}
	return archive
}

// Work comes and goes over months, and the process crashes at any write of a save. Jobs that
// end do so just before a save that succeeds, so nothing at all may be lost, or charged twice.
func TestCrashesLoseNothingAndDoubleNothing(t *testing.T) {
	for seed := range uint64(6) {
		const maxPiece = 160
		random, c, s := rand.New(rand.NewPCG(seed, 0)), newCluster(), &shelf{pieces: map[string][]byte{}, allowed: math.MaxInt}
		twin, archive := newCluster(), restart(t, c, s, maxPiece)
		var running, twins []*job
		save := func() {
			if err := archive.Save("p", c.Ledger, c.onLoop); err != nil {
				t.Fatal(err)
			}
		}
		pass := func(seconds int64) { c.now, twin.now = c.now+seconds, c.now+seconds }
		save()
		for range 60 {
			pass(random.Int64N([]int64{2, 600, 5 * 24 * hour}[random.IntN(3)]))
			if i := random.IntN(6); i < len(running) {
				c.end(running[i])
				twin.end(twins[i])
				running, twins = slices.Delete(running, i, i+1), slices.Delete(twins, i, i+1)
			}
			save()
			j := job{queue: fmt.Sprint("root.q", random.IntN(2)), user: fmt.Sprint("u", random.IntN(3)), group: fmt.Sprint("g", random.IntN(2)), started: c.now}
			j.size = resource.Vector{{ID: resource.ID(random.IntN(3)), Amount: 1 + random.Int64N(1<<40)}}
			running, twins = append(running, c.start(new(j))), append(twins, twin.start(new(j)))
			if pass(random.Int64N(20)); random.IntN(3) > 0 {
				continue
			}
			s.writes, s.allowed = 0, random.IntN(12)
			failure := archive.Save("p", c.Ledger, c.onLoop)
			if s.allowed = math.MaxInt; failure != nil && random.IntN(3) == 0 {
				continue // it was only the store that failed
			}
			pass(random.Int64N(2 * 24 * hour))
			archive = restart(t, c, s, maxPiece)
			for _, j := range running {
				c.start(j)
				j.account.ChargePast(c.node(j.queue).QueueAccount, j.size, j.account.UnchargedSince(j.started, c.now), c.now)
			}
		}
		for _, by := range []Kind{Queue, User, Group} {
			if got, want := c.table(t, Query{By: by, Daily: true}), twin.table(t, Query{By: by, Daily: true}); !maps.Equal(got, want) {
				maps.DeleteFunc(got, func(key string, used Seconds) bool { return want[key] == used })
				t.Fatalf("seed %d, by %s: these differ from a ledger that never crashed: %v", seed, by, got)
			}
		}
		for name, piece := range s.pieces {
			if len(piece) > maxPiece {
				t.Errorf("piece %s has %d bytes", name, len(piece))
			}
		}
	}
}

func TestWhatASaveWrites(t *testing.T) {
	c, s := newCluster(), &shelf{pieces: map[string][]byte{}, allowed: math.MaxInt}
	archive := restart(t, c, s, 1<<20)
	wantWrites := func(when string, want int) {
		t.Helper()
		s.writes, c.now = 0, c.now+20
		if err := archive.Save("p", c.Ledger, c.onLoop); err != nil || s.writes != want {
			t.Errorf("%s: %d writes, want %d (%v)", when, s.writes, want, err)
		}
		c.now++
	}
	wantWrites("at first", 1)
	wantWrites("while nothing has run", 0)
	j := c.start(&job{queue: "root.a", user: "ann", size: cores(1)})
	wantWrites("for the day's first change", 3)
	wantWrites("while work runs", 1)
	c.end(j)
	wantWrites("for another change", 2)
	wantWrites("at rest", 0)

	c.now += 430 * 24 * hour
	c.run(j, 1)
	if err := archive.Save("p", c.Ledger, c.onLoop); err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(s.pieces)), func(name string) bool { return strings.HasSuffix(name, "202701") }) {
		t.Errorf("the month that has expired is still stored (%v)", err)
	}
	for name, piece := range s.pieces {
		piece[len(piece)-6] ^= 1
		if _, err := NewArchive(s, 1<<20).Load(c.names, c.now); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("a changed %s gave %v", name, err)
		}
		piece[len(piece)-6] ^= 1
	}
}

func FuzzVolume(f *testing.F) {
	c, v := newCluster(), volume{}
	c.run(&job{queue: "root.a", user: "ann", size: cores(1)}, 50*hour)
	for e := range c.Entries(c.second) {
		e.settle()
		v.add(e, e.past)
	}
	f.Add(v.records)
	f.Fuzz(func(t *testing.T, records []byte) {
		entries := map[entryKey]*Entry{}
		if (&volume{records: records}).each(func(e *Entry) { e.copied = e.at; overlay(entries, e, len(records)%2 == 0) }) == nil {
			c.Ledger = Rebuild(c.names, slices.Collect(maps.Values(entries)), c.now)
			_, _ = c.query(Query{By: Queue, Daily: true})
		}
	})
}

// BenchmarkLargeHistory has 100,000 users, in 10,000 queues, each run a job on one day in five for
// 14 months; and then a tenth of them, under a tenth of the cap, on every day. It reports the
// ledger's memory at its highest, and the bytes stored.
func BenchmarkLargeHistory(b *testing.B) {
	for _, load := range []struct{ every, users int }{{5, 100_000}, {1, 10_000}} {
		every := load.every
		b.Run(fmt.Sprintf("every-%d-days", every), func(b *testing.B) {
			jobs, random := make([]job, load.users), rand.New(rand.NewPCG(1, 2))
			for i := range jobs {
				jobs[i] = job{queue: fmt.Sprint("root.q", i/10), user: fmt.Sprint("user", i), group: "staff", size: make(resource.Vector, 3)}
			}
			heap := func() float64 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return float64(stats.HeapAlloc) / (1 << 20)
			}
			before, peak, c := heap(), 0.0, newCluster()
			c.maxHistoryBytes /= 100_000 / load.users
			for day := range 424 {
				c.now = newYear + int64(day)*24*hour
				for i := day % every; i < len(jobs); i += every {
					count := 1 + random.Int64N(32)
					copy(jobs[i].size, resource.Vector{{ID: resource.VCore, Amount: 1000 * count}, {ID: resource.Memory, Amount: count << 32}, {ID: resource.Pods, Amount: 1}})
					c.start(&jobs[i])
				}
				for i := day % every; i < len(jobs); i += every {
					c.now = newYear + int64(day)*24*hour + 1 + int64(i*80_000/load.users)
					c.end(&jobs[i])
				}
				if day%5 == 3 {
					peak = max(peak, heap()-before)
				}
			}
			s, stored := &shelf{pieces: map[string][]byte{}, allowed: math.MaxInt}, 0
			c.unsavedFrom = 0
			if err := NewArchive(s, 768<<10).Save("p", c.Ledger, c.onLoop); err != nil {
				b.Fatal(err)
			}
			for _, piece := range s.pieces {
				stored += len(piece)
			}
			b.ReportMetric(peak, "MiB-memory")
			b.ReportMetric(float64(stored)/(1<<20), "MiB-stored")
			b.ReportMetric(float64(c.oldest+monthsKept+1-c.daily), "months-by-day")
		})
	}
}
