package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
)

var damages = flag.Int("damages", 200, "how many damaged files TestRandomDamage tries")

// layout is what bbolt says of a good file.
type layout struct {
	image               []byte
	pageSize, olderMeta int
	branch, freeList    int
}

func layoutOf(t *testing.T, image []byte) (l layout) {
	db, err := bbolt.Open(filepath.Join(dirWith(t, image), FileName), 0o600, nil)
	must(t, err)
	defer db.Close()
	must(t, db.View(func(tx *bbolt.Tx) error {
		l = layout{image: image[:tx.Size()], pageSize: db.Info().PageSize, olderMeta: (tx.ID() + 1) % 2}
		for id := range len(l.image) / l.pageSize {
			if page, _ := tx.Page(id); page.Type == "branch" {
				l.branch = id
			} else if page.Type == "freelist" {
				l.freeList = id
			}
		}
		return nil
	}))
	return l
}

func (l layout) changed(id int, change func(page []byte)) []byte {
	image := bytes.Clone(l.image)
	change(image[id*l.pageSize:][:l.pageSize])
	return image
}

// written returns a file with the sample and further reservations, and its contents.
func written(t *testing.T, further int) (layout, map[string]contents) {
	dir := t.TempDir()
	s := mustOpen(t, dir)
	s.backend.(*file).db.NoSync = true
	fill(t, s)
	for i := range further {
		r := sample["east"].Reservations[0]
		r.ID = fmt.Sprint("r", i)
		must(t, s.Put("west", r))
	}
	must(t, s.Close())
	return layoutOf(t, read(t, dir, FileName)), dump(s)
}

func wantDamaged(t *testing.T, image []byte, text string) {
	t.Helper()
	if _, err := Open(dirWith(t, image)); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want damage with %q", err, text)
	}
}

func spoilChecksum(meta []byte) { meta[72] ^= 1 }
func zero(page []byte)          { clear(page) }

func TestEitherMetaPageMayBeLost(t *testing.T) {
	good, want := written(t, 0)
	for _, spoil := range []func([]byte){spoilChecksum, zero} {
		for id := range 2 {
			dir := dirWith(t, good.changed(id, spoil))
			wantContents(t, mustOpen(t, dir), want)
			// Opening has mended the page, so now the other can go.
			mended := layoutOf(t, read(t, dir, FileName))
			wantContents(t, mustOpen(t, dirWith(t, mended.changed(1-id, spoil))), want)
		}
	}
}

func TestUnmirroredFileNeverGoesBackInTime(t *testing.T) {
	good := layoutOf(t, read(t, "testdata", "version1.db"))
	wantContents(t, mustOpen(t, dirWith(t, good.changed(good.olderMeta, spoilChecksum))), sample)
	wantDamaged(t, good.changed(1-good.olderMeta, spoilChecksum), "may have held the last change")
	wantDamaged(t, good.changed(1-good.olderMeta, zero), "may have held the last change")
}

func TestLinksThatLeadAstray(t *testing.T) {
	good, _ := written(t, 60)
	branch := good.branch
	for _, target := range []uint64{uint64(branch), 0, 1 << 30, 1 << 63} {
		wantDamaged(t, good.changed(branch, func(page []byte) { binary.NativeEndian.PutUint64(page[24:], target) }), "does not belong")
	}
	for _, keySize := range []uint32{0, 7} {
		wantDamaged(t, good.changed(branch, func(page []byte) { binary.NativeEndian.PutUint32(page[20:], keySize) }), "the key of no record")
	}
}

func TestEndlessListOfFreePages(t *testing.T) {
	good, _ := written(t, 0)
	wantDamaged(t, good.changed(good.freeList, func(page []byte) { copy(page[10:], bytes.Repeat([]byte{0xff}, 12)) }), "too long")
}

// Damage either lies in unused space or is found. It never crashes the process and
// never yields other contents.
func TestRandomDamage(t *testing.T) {
	good, want := written(t, 60) // enough for a branch page
	dir, random, refused := t.TempDir(), rand.New(rand.NewPCG(1, 2)), 0
	for round := range *damages {
		image := good.changed(random.IntN(len(good.image)/good.pageSize), func(page []byte) {
			at := random.IntN(16 << random.IntN(7)) // mostly in headers
			switch run := page[at:][:1+random.IntN(16)]; random.IntN(6) {
			case 0:
				clear(run)
			case 1:
				copy(run, bytes.Repeat([]byte{0xff}, len(run)))
			case 2:
				copy(run, good.image[random.IntN(len(good.image)):])
			default:
				page[at] ^= 1 << random.IntN(8)
			}
		})
		must(t, os.WriteFile(filepath.Join(dir, FileName), image, 0o600))
		s, err := Open(dir)
		if err != nil {
			refused++
			if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer) || !bytes.Equal(read(t, dir, FileName), image) {
				t.Fatalf("round %d: got %v, want a refusal that leaves the file alone", round, err)
			}
			continue
		}
		wantContents(t, s, want)
		s.backend.(*file).db.NoSync = true
		must(t, s.Put("east", sample["east"].Reservations[0]))
		must(t, s.Put("west", sample["east"].Reservations[0]))
		must(t, s.Delete("west", "default", "r0"))
		must(t, s.Close())
		if err := inspect(filepath.Join(dir, FileName)); err != nil {
			t.Fatalf("round %d: after more changes the file %v", round, err)
		}
	}
	if entries, _ := os.ReadDir(dir); refused == 0 || len(entries) != 1 {
		t.Errorf("%d files were refused, and the directory holds %v", refused, entries)
	}
}

// A file with any bytes overwritten is refused, or else opens with all of its contents.
func FuzzOpen(f *testing.F) {
	f.Add(uint16(8), []byte{0xff})
	f.Add(uint16(3*4096+16), []byte("\x00\x00\x01"))
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		image := read(t, "testdata", "version3.db")
		copy(image[int(at)%len(image):], patch)
		s, err := Open(dirWith(t, image))
		if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) {
			return
		}
		must(t, err)
		defer s.Close()
		wantContents(t, s, sampleWith(windows...))
		wantAnnCharged(t, s)
	})
}
