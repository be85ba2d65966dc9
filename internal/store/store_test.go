package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.etcd.io/bbolt"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

type contents struct {
	Reservations []Reservation
	Suspensions  []msg.Suspension
}

// sample is what testdata/version1.db holds. That file is never written again.
var sample = map[string]contents{
	"east": {
		Reservations: []Reservation{
			{"default", config.Reservation{ID: "train", Node: "n1", Queue: "root.lab",
				Resources: config.Quantities{"vcore": 8000, "memory": 1<<62 + 1}, Labels: map[string]string{"owner": "zoë"}}},
			{"default", config.Reservation{ID: "eval", Node: "n1", Queue: "root.lab.eval",
				Resources: config.Quantities{"vcore": 2000}, Refines: "train"}},
			{"gpu", config.Reservation{ID: "train", Node: "g1", Queue: "root.lab", Resources: config.Quantities{"nvidia.com/gpu": 4}}},
		},
		Suspensions: []msg.Suspension{{Partition: "default", Queue: "root.batch"}, {Partition: "default", App: "spark-1"}},
	},
	"west": {Suspensions: []msg.Suspension{{Partition: "default", App: "spark-1"}}},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func fill(t *testing.T, s *Store) {
	for rm, c := range sample {
		for _, r := range c.Reservations {
			must(t, s.Put(rm, r))
		}
		for _, suspension := range c.Suspensions {
			must(t, s.SetSuspended(rm, suspension, true))
		}
	}
}

func dump(s *Store) map[string]contents {
	all := map[string]contents{}
	for rm := range s.managers {
		all[rm] = contents{s.Reservations(rm), s.Suspensions(rm)}
	}
	return all
}

func wantContents(t *testing.T, s *Store, want map[string]contents) {
	t.Helper()
	if diff := cmp.Diff(want, dump(s)); diff != "" {
		t.Fatalf("contents (-want +got):\n%s", diff)
	}
}

func dirWith(t *testing.T, image []byte) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, FileName), image, 0o600))
	return dir
}

func read(t *testing.T, path ...string) []byte {
	image, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return image
}

func TestChangesSurviveReopening(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	s := mustOpen(t, dir)
	fill(t, s)
	east := sample["east"]
	smaller := east.Reservations[0]
	smaller.Resources = config.Quantities{"vcore": 4000}
	must(t, s.Put("east", smaller))
	must(t, s.Delete("east", "gpu", "train"))
	must(t, s.Delete("east", "gpu", "never there"))
	must(t, s.SetSuspended("east", east.Suspensions[1], false))
	must(t, s.Close())

	s = mustOpen(t, dir)
	must(t, s.Put("east", east.Reservations[2]))
	wantContents(t, s, map[string]contents{
		"east": {[]Reservation{smaller, east.Reservations[1], east.Reservations[2]}, east.Suspensions[:1]},
		"west": sample["west"],
	})
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the directory holds %v, want only the store", entries)
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	fill(t, s)
	must(t, s.Close())
	for i, err := range []error{
		s.Put("west", sample["east"].Reservations[0]),
		s.Delete("east", "default", "eval"),
		s.SetSuspended("west", sample["west"].Suspensions[0], false),
		s.SetSuspended("west", sample["east"].Suspensions[0], true),
	} {
		if err == nil {
			t.Errorf("change %d succeeded on a closed store", i)
		}
	}
	wantContents(t, s, sample)
}

func TestInUse(t *testing.T) {
	dir := t.TempDir()
	mustOpen(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrInUse) {
		t.Fatalf("got %v, want ErrInUse", err)
	}
}

func TestRefusedFilesAreUntouched(t *testing.T) {
	good := read(t, "testdata", "version1.db")
	edited := func(bucket string, key, value []byte) []byte {
		dir := dirWith(t, good)
		db, err := bbolt.Open(filepath.Join(dir, FileName), 0o600, nil)
		must(t, err)
		must(t, db.Update(func(tx *bbolt.Tx) error {
			if key == nil {
				return tx.DeleteBucket([]byte(bucket))
			}
			return tx.Bucket([]byte(bucket)).Put(key, value)
		}))
		must(t, db.Close())
		return read(t, dir, FileName)
	}
	key := binary.BigEndian.AppendUint64(nil, 99)
	for name, c := range map[string]struct {
		image []byte
		kind  error
		text  string
	}{
		"empty":          {nil, ErrDamaged, "is empty"},
		"garbage":        {bytes.Repeat([]byte("garbage "), 4096), ErrDamaged, "invalid database"},
		"truncated":      {good[:3*4096], ErrDamaged, "cut short"},
		"one byte":       {good[:1], ErrDamaged, "invalid database"},
		"zeroed pages":   {append(bytes.Clone(good[:2*4096]), make([]byte, len(good)-2*4096)...), ErrDamaged, "cannot be read"},
		"changed amount": {bytes.ReplaceAll(good, []byte("8000"), []byte("9000")), ErrDamaged, "digest"},
		"not JSON":       {edited(string(Reservations), key, []byte("{")), ErrDamaged, "record 99 of reservations"},
		"bad record":     {edited(string(Suspensions), key, []byte(`{"partition":"p"}`)), ErrDamaged, "record 99 of suspensions"},
		"no version":     {edited(metaBucket, nil, nil), ErrDamaged, "no format version"},
		"newer":          {edited(metaBucket, []byte(versionKey), []byte("4")), ErrNewer, "format version 4"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := dirWith(t, c.image)
			_, err := Open(dir)
			if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) || !strings.Contains(err.Error(), dir) {
				t.Errorf("got %v, want %q with %q and the path", err, c.kind, c.text)
			}
			if !bytes.Equal(read(t, dir, FileName), c.image) {
				t.Error("the file changed")
			}
		})
	}
}
