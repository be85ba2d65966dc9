package store

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
)

var writeFixture = flag.String("write-fixture", "", "keep the migrated file of format 2 under this `name`")

// The usage in version3.db is that of chargeAnn: two cores from an hour before a month's end, until
// two hours after it.
var monthsEnd = time.Date(2027, time.February, 1, 0, 0, 0, 0, time.UTC).Unix()

func chargeAnn(t *testing.T, s *Store) {
	names, now := resource.NewNames(), monthsEnd-3600
	archive, ledger := usage.NewArchive(s.Shelf("east"), MaxPiece), usage.NewLedger(names, now)
	var used resource.Sum
	q := ledger.OpenQueue("root.lab", ledger.OpenQueue("root", nil, &used, time.Hour, now), &used, time.Hour, now)
	ledger.Open(q, "ann", "staff", time.Hour, now).Held.AddAmount(resource.VCore, 2000)
	used.AddAmount(resource.VCore, 2000)
	for range 4 {
		must(t, archive.Save("default", ledger, func(step func(int64)) error { step(now); return nil }))
		now += 3600
	}
}

func wantAnnCharged(t *testing.T, s *Store) {
	t.Helper()
	names, now := resource.NewNames(), monthsEnd+100*3600
	ledgers, err := usage.NewArchive(s.Shelf("east"), MaxPiece).Load(names, now)
	must(t, err)
	totals, err := usage.NewTotals(usage.Query{By: usage.Group, Queue: "root.lab", Daily: true})
	must(t, err)
	for e := range ledgers["default"].Accounts(func() int64 { return now }) {
		must(t, totals.Add(e))
	}
	if rows := totals.Rows(); len(rows) != 2 || rows[0].Name != "staff" || rows[0].Used["vcore"].Hours("vcore") != 2 || rows[1].Used["vcore"].Hours("vcore") != 4 {
		t.Errorf("the usage is %+v, want 2 core-hours and then 4", rows)
	}
	if others, err := usage.NewArchive(s.Shelf("west"), MaxPiece).Load(names, now); err != nil || len(others) > 0 {
		t.Errorf("another resource manager has %v (%v)", others, err)
	}
}

func TestEarlierFormatsMigrateWithTheFirstUsage(t *testing.T) {
	for name, want := range map[string]map[string]contents{"version1.db": sample, "version2.db": sampleWith(windows...)} {
		dir := dirWith(t, read(t, "testdata", name))
		s := mustOpen(t, dir)
		chargeAnn(t, s)
		must(t, s.Close())
		if *writeFixture != "" && name == "version2.db" {
			must(t, os.WriteFile(filepath.Join("testdata", *writeFixture), read(t, dir, FileName), 0o600))
		}

		s = mustOpen(t, dir)
		wantContents(t, s, want)
		wantAnnCharged(t, s)
		must(t, s.Put("east", windows[0]))
		must(t, s.Delete("east", windows[0].Partition, windows[0].ID))
		wantVersion(t, s, "3")
	}
}

func TestStoredUsageIsReadAndChecked(t *testing.T) {
	good := read(t, "testdata", "version3.db")
	wantAnnCharged(t, mustOpen(t, dirWith(t, good)))
	for _, change := range [][2]string{{"version3", "version2"}, {"\x06recent", "\x06decent"}} {
		if _, err := Open(dirWith(t, bytes.ReplaceAll(good, []byte(change[0]), []byte(change[1])))); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q gave %v, want ErrDamaged", change, err)
		}
	}
}

func TestAttachLoadsABackend(t *testing.T) {
	s := InMemory()
	must(t, s.Attach(mustOpen(t, dirWith(t, read(t, "testdata", "version1.db"))).backend))
	if wantContents(t, s, sample); !s.IsDurable() || InMemory().IsDurable() {
		t.Error("only the store with a backend should be durable")
	}
}
