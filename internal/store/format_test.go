package store

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// The files in testdata are never written again. Commit b7ed142 wrote version1-mirrored.db.
var (
	mirroredSample = map[string]contents{"demo": {
		Reservations: []Reservation{
			{"default", config.Reservation{ID: "launch", Node: "general-1", Queue: "root.research",
				Resources: config.Quantities{"memory": 2 << 30}, Labels: map[string]string{"owner": "lab"}}},
			{"default", config.Reservation{ID: "part", Node: "general-1", Queue: "root.research.notebooks",
				Resources: config.Quantities{"memory": 1 << 30}, Refines: "launch"}},
		},
		Suspensions: []msg.Suspension{{Partition: "default", Queue: "root.batch"}},
	}}

	morning = time.Date(2030, time.May, 17, 8, 0, 0, 500, time.UTC)
	oneCore = config.Quantities{"vcore": 1000}
	// Each of these needs format 2 for a reason of its own. version2.db is version1.db with them added.
	windows = []Reservation{
		{"default", config.Reservation{ID: "later", Node: "n1", Queue: "root.lab", Resources: oneCore, Window: config.Window{From: morning}}},
		{"default", config.Reservation{ID: "brief", Node: "n1", Queue: "root.lab", Resources: oneCore, Window: config.Window{Until: morning}}},
		{"default", config.Reservation{ID: "wide", Nodes: []string{"n2", "n1"}, Queue: "root.lab", Resources: oneCore}},
		{"default", config.Reservation{ID: "closed", Node: "n3"}},
	}
)

func sampleWith(more ...Reservation) map[string]contents {
	east := sample["east"]
	return map[string]contents{"east": {slices.Concat(east.Reservations, more), east.Suspensions}, "west": sample["west"]}
}

func wantVersion(t *testing.T, s *Store, want string) {
	t.Helper()
	must(t, s.backend.(*file).db.View(func(tx *bbolt.Tx) error {
		if got := string(tx.Bucket([]byte(metaBucket)).Get([]byte(versionKey))); got != want {
			t.Errorf("the format version is %s, want %s", got, want)
		}
		return nil
	}))
}

func TestEveryFormatOpensWhole(t *testing.T) {
	for name, want := range map[string]map[string]contents{
		"version1.db": sample, "version1-mirrored.db": mirroredSample, "version2.db": sampleWith(windows...),
		"version3.db": sampleWith(windows...),
	} {
		s := mustOpen(t, dirWith(t, read(t, "testdata", name)))
		wantContents(t, s, want)
		wantVersion(t, s, name[len("version"):][:1])
	}
}

func TestTheFormatIsTheLowestThatHoldsTheRecords(t *testing.T) {
	for _, r := range windows {
		dir := dirWith(t, read(t, "testdata", "version1.db"))
		s := mustOpen(t, dir)
		must(t, s.Put("east", r))
		must(t, s.Put("east", r))
		wantVersion(t, s, "2")
		must(t, s.Close())

		s = mustOpen(t, dir)
		wantContents(t, s, sampleWith(r))
		must(t, s.Put("east", sample["east"].Reservations[0]))
		wantVersion(t, s, "2")
		must(t, s.Delete("east", r.Partition, r.ID))
		wantVersion(t, s, "1")
		must(t, s.Close())
		wantContents(t, mustOpen(t, dir), sample)
	}
}

func TestWindowsInAFileOfFormat1AreDamage(t *testing.T) {
	image := bytes.ReplaceAll(read(t, "testdata", "version2.db"), []byte("version2"), []byte("version1"))
	if _, err := Open(dirWith(t, image)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v, want ErrDamaged", err)
	}
}
