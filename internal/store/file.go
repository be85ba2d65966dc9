package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

// FileName is the store's name within a state directory.
const FileName = "allot.db"

const (
	// A file has the lowest format that can hold its records.
	firstVersion   = 1
	windowsVersion = 2
	usageVersion   = 3

	metaBucket  = "meta"
	versionKey  = "version"
	digestKey   = "digest"
	mirroredKey = "mirrored"

	// lockWait lets a process that is just exiting release the file.
	lockWait = 500 * time.Millisecond
)

// Open refuses a file with one of these.
var (
	ErrDamaged = errors.New("is damaged")
	ErrNewer   = errors.New("was written by a newer release")
	ErrInUse   = errors.New("is in use by another process")
)

// file is the Backend of a state directory. It has a bucket for each kind.
type file struct {
	db      *bbolt.DB
	writing sync.Mutex
	// inFormat2 counts the records that need format 2.
	inFormat2 int
}

// Open loads the store in dir, creating both if need be. It reads and checks the
// whole file before it opens it for writing, so a refused file is left as it was.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, FileName)
	s, err := open(path)
	switch {
	case err == nil:
		return s, nil
	case errors.Is(err, bbolterrors.ErrTimeout):
		return nil, fmt.Errorf("state file %s %w: stop that one, or give each its own state directory", path, ErrInUse)
	case errors.Is(err, ErrDamaged):
		return nil, fmt.Errorf("state file %s %w; it is untouched: restore a backup, or move it away to start without its reservations, suspensions and usage", path, err)
	case errors.Is(err, ErrNewer):
		return nil, fmt.Errorf("state file %s %w; it is untouched: run that release", path, err)
	}
	return nil, fmt.Errorf("state file %s: %w", path, err)
}

func open(path string) (*Store, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = create(path)
	case err == nil && info.Size() == 0: // bbolt would take it for a new one
		err = damage("it is empty")
	}
	if err != nil {
		return nil, err
	}
	if err := inspect(path); err != nil {
		return nil, err
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait})
	if err != nil {
		return nil, err
	}
	// Read again: the lock was free for a moment.
	f := &file{db: db}
	if err = db.View(f.verify); err == nil {
		err = f.mirror()
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return New(f)
}

func damage(format string, args ...any) error {
	return fmt.Errorf("%w (%s)", ErrDamaged, fmt.Sprintf(format, args...))
}

// create builds an empty store under another name and links it into place, so
// that a crash never leaves a file that looks damaged.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := newDraft(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	db, err := bbolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(format), db.Close()); err != nil {
		return err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// newDraft makes an empty file beside the store, for the caller to remove.
func newDraft(dir string) (string, error) {
	draft, err := os.CreateTemp(dir, FileName+".new-*")
	if err != nil {
		return "", err
	}
	return draft.Name(), draft.Close()
}

func format(tx *bbolt.Tx) error {
	for _, name := range []string{metaBucket, string(Reservations), string(Suspensions)} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	meta := tx.Bucket([]byte(metaBucket))
	return errors.Join(
		putVersion(meta, firstVersion),
		meta.Put([]byte(digestKey), new(digest)[:]),
		markMirrored(tx),
	)
}

func putVersion(meta *bbolt.Bucket, version int) error {
	return meta.Put([]byte(versionKey), []byte(strconv.Itoa(version)))
}

// mirror commits once more, so that both of bbolt's meta pages lead to the same
// records and the loss of either loses nothing. It also replaces a bad one.
func (f *file) mirror() error {
	return f.db.Update(markMirrored)
}

func markMirrored(tx *bbolt.Tx) error {
	return tx.Bucket([]byte(metaBucket)).Put([]byte(mirroredKey), []byte("1"))
}

// verify checks the version, the records and their digest.
func (f *file) verify(tx *bbolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		return damage("it has no format version")
	}
	version, err := strconv.Atoi(string(meta.Get([]byte(versionKey))))
	if err != nil || version < firstVersion {
		return damage("its format version is %q", meta.Get([]byte(versionKey)))
	}
	if version > Format {
		return fmt.Errorf("%w (format version %d; this one reads up to %d)", ErrNewer, version, Format)
	}
	if err := meta.ForEach(checkMetaRecord); err != nil {
		return err
	}
	var sum digest
	kinds, trial := []Kind{Reservations, Suspensions}, InMemory()
	if version >= usageVersion {
		kinds = append(kinds, Usage)
	}
	for _, kind := range kinds {
		if err := f.verifyBucket(tx, kind, &sum, trial); err != nil {
			return err
		}
	}
	if !bytes.Equal(sum[:], meta.Get([]byte(digestKey))) {
		return damage("its records do not match their digest")
	}
	if version != lowestVersion(tx, f.inFormat2) { // the digest does not cover the version
		return damage("its format version, %d, does not match its records", version)
	}
	return nil
}

// checkMetaRecord stands in for the digest, which does not cover these.
func checkMetaRecord(key, value []byte) error {
	if name := string(key); name != versionKey && name != digestKey && (name != mirroredKey || string(value) != "1") {
		return damage("its bucket %q has a bad record", metaBucket)
	}
	return nil
}

// verifyBucket adds the records of one kind to sum, and tries them on a store.
func (f *file) verifyBucket(tx *bbolt.Tx, kind Kind, sum *digest, trial *Store) error {
	bucket := tx.Bucket([]byte(kind))
	if bucket == nil {
		return damage("it has no bucket %q", kind)
	}
	return bucket.ForEach(func(key, value []byte) error {
		sum.toggle(key, value)
		if kind == Usage {
			return nil
		}
		if len(key) != 8 {
			return damage("%s has the key %x", kind, key)
		}
		f.inFormat2 += needsFormat2(kind, value)
		return trial.load(kind, nameOf(kind, key), value)
	})
}

// The key of a reservation or a suspension is its sequence number, in 8 bytes.
func keyOf(kind Kind, name string) []byte {
	if kind == Usage {
		return []byte(name)
	}
	seq, _ := strconv.ParseUint(name, 10, 64)
	return binary.BigEndian.AppendUint64(nil, seq)
}

func nameOf(kind Kind, key []byte) string {
	if kind == Usage {
		return string(key)
	}
	return strconv.FormatUint(binary.BigEndian.Uint64(key), 10)
}

func (f *file) List(kind Kind, prefix string, each func(name string, value []byte) error) error {
	return f.db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(kind))
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(key, value []byte) error {
			if name := nameOf(kind, key); strings.HasPrefix(name, prefix) {
				return each(name, value)
			}
			return nil
		})
	})
}

func (f *file) Put(kind Kind, name string, value []byte) error {
	return f.write(kind, keyOf(kind, name), value)
}

func (f *file) Delete(kind Kind, name string) error { return f.write(kind, keyOf(kind, name), nil) }

func (f *file) Close() error { return f.db.Close() }

// write puts or, if value is nil, deletes one record and returns once it is on disk. The
// format version changes in the same commit, which is all of a migration: the first record
// of usage brings its bucket, and format 3.
func (f *file) write(kind Kind, key, value []byte) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	inFormat2 := f.inFormat2 + needsFormat2(kind, value)
	err := f.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(kind))
		if err != nil {
			return err
		}
		meta := tx.Bucket([]byte(metaBucket))
		sum := digest(meta.Get([]byte(digestKey)))
		if old := bucket.Get(key); old != nil {
			sum.toggle(key, old)
			inFormat2 -= needsFormat2(kind, old)
		}
		if value == nil {
			err = bucket.Delete(key)
		} else {
			sum.toggle(key, value)
			err = bucket.Put(key, value)
		}
		return errors.Join(err, meta.Put([]byte(digestKey), sum[:]), putVersion(meta, lowestVersion(tx, inFormat2)))
	})
	if err != nil {
		return fmt.Errorf("writing the state file: %w", err)
	}
	f.inFormat2 = inFormat2
	_ = f.mirror() // the change is on disk, so it has to take effect either way
	return nil
}

func lowestVersion(tx *bbolt.Tx, inFormat2 int) int {
	switch {
	case tx.Bucket([]byte(Usage)) != nil:
		return usageVersion
	case inFormat2 > 0:
		return windowsVersion
	}
	return firstVersion
}

// digest is the exclusive or of the hashes of all records. bbolt has no checksum
// for data; this one shows a changed or lost record and is updated in constant time.
type digest [sha256.Size]byte

// toggle adds a record to the digest, or takes it out again.
func (d *digest) toggle(key, value []byte) {
	for i, b := range sha256.Sum256(append(bytes.Clone(key), value...)) {
		d[i] ^= b
	}
}
