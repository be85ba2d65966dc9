package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

// inspect checks a copy of the file that bbolt makes. The copy has two good meta
// pages, which matters because bbolt's checker gives up at a bad one.
func inspect(path string) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damage("a page cannot be read: %v", cause)
		}
	}()
	copyPath, err := newDraft(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer os.Remove(copyPath)
	m, err := copyFile(path, copyPath)
	if err != nil {
		return err
	}
	return checkCopy(copyPath, m)
}

// copyFile reads under a shared lock, without the means to write. It closes the
// original, whose records a bad offset in the copy could otherwise reach in memory.
func copyFile(path, copyPath string) (image, error) {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockWait})
	if errors.Is(err, bbolterrors.ErrTimeout) || errors.Is(err, fs.ErrPermission) {
		return image{}, err
	} else if err != nil {
		return image{}, damage("%v", err)
	}
	defer db.Close()
	content, err := os.ReadFile(path)
	if err != nil {
		return image{}, err
	}
	m := image{content, db.Info().PageSize}
	return m, db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > int64(len(content)) {
			return damage("it is cut short: %d bytes of %d", len(content), tx.Size())
		}
		if m.freePages(tx.ID()%2) > uint64(len(content)/m.pageSize) { // bbolt would allocate that many
			return damage("its list of free pages is too long")
		}
		return tx.CopyFile(copyPath, 0o600)
	})
}

// checkLatest refuses to go back in time. Commits use the two meta pages in turn,
// and bbolt takes the other without a word when one is bad. In a mirrored file that
// loses nothing. In any other, the unused page must still say that it is the older.
func checkLatest(tx *bbolt.Tx, m image) error {
	unused := (tx.ID() + 1) % 2
	if m.commit(unused) != tx.ID()-1 && tx.Bucket([]byte(metaBucket)).Get([]byte(mirroredKey)) == nil {
		return damage("page %d is bad and may have held the last change", unused)
	}
	return nil
}

// checkCopy ends with bbolt's checker. That trusts the file's offsets and has a
// goroutine of its own, where a memory fault would end the process. So all that it
// reads is first read on this goroutine, where inspect has made a fault a panic.
func checkCopy(path string, m image) error {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, PreLoadFreelist: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		reader := trialReader{tx, m, map[int]bool{}}
		if err := reader.all(); err != nil {
			return err
		}
		err := new(file).verify(tx)
		if err != nil {
			return err
		}
		err = checkLatest(tx, m)
		for fault := range tx.Check(bbolt.WithKVStringer(withoutContents{})) {
			if err == nil {
				err = damage("%v", fault)
			}
		}
		return err
	})
}

// withoutContents keeps the checker from printing a key whose length may be the damage.
type withoutContents struct{}

func (withoutContents) KeyToString([]byte) string   { return "…" }
func (withoutContents) ValueToString([]byte) string { return "…" }

// trialReader reads a whole file, and refuses what would make bbolt run without end.
type trialReader struct {
	tx    *bbolt.Tx
	image image
	seen  map[int]bool
}

func (r trialReader) all() error {
	free := 0
	for id, end := 2, int(r.tx.Size())/r.image.pageSize; id < end; id++ {
		page, err := r.tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type == "free" {
			free++
		} else if id += page.OverflowCount; id >= end {
			return damage("page %d runs past the end", page.ID)
		}
	}
	if free != r.tx.DB().Stats().FreePageN {
		return damage("its list of free pages is wrong")
	}
	return r.bucket(r.tx.Cursor().Bucket())
}

func (r trialReader) bucket(b *bbolt.Bucket) error {
	linkKeys := map[string]bool{}
	if b.Root() != 0 {
		if err := r.tree(int(b.Root()), linkKeys); err != nil {
			return err
		}
	} else if b.Stats().InlineBucketInuse == 0 { // a small bucket lies within its parent's page
		return damage("a bucket has a bad header")
	}
	for key := range linkKeys { // bbolt finds a link by its key when it next writes
		if found, _ := b.Cursor().Seek([]byte(key)); key == "" || string(found) != key {
			return damage("a link has the key of no record")
		}
	}
	return b.ForEach(func(key, value []byte) error {
		if len(key)+len(value) > len(r.image.bytes) {
			return damage("a record is longer than the file")
		}
		if value != nil {
			return nil
		}
		if b.Root() == 0 {
			return damage("a record is marked as a bucket")
		}
		return r.bucket(b.Bucket(key))
	})
}

// tree finds a link that leads back up, which bbolt would follow until memory runs
// out, and collects the links' keys.
func (r trialReader) tree(id int, linkKeys map[string]bool) error {
	page, err := r.tx.Page(id)
	if err != nil || page == nil || r.seen[id] || page.Type != "leaf" && (page.Type != "branch" || page.Count == 0) {
		return damage("page %d does not belong where it is linked", id)
	}
	r.seen[id] = true
	if page.Type == "leaf" {
		return nil
	}
	for i := range page.Count {
		child, key := r.image.link(id, i)
		linkKeys[key] = true
		if err := r.tree(child, linkKeys); err != nil {
			return err
		}
	}
	return nil
}
