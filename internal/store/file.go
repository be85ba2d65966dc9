package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

// FileName is the store's name within a state directory.
const FileName = "allot.db"

const (
	formatVersion = 1

	metaBucket        = "meta"
	versionKey        = "version"
	digestKey         = "digest"
	reservationBucket = "reservations"
	suspensionBucket  = "suspensions"

	// lockWait lets a process that is just exiting release the file.
	lockWait = 500 * time.Millisecond
)

// Open refuses a file with one of these.
var (
	ErrDamaged = errors.New("is damaged")
	ErrNewer   = errors.New("was written by a newer release")
	ErrInUse   = errors.New("is in use by another process")
)

type file struct{ db *bbolt.DB }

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
		return nil, fmt.Errorf("state file %s %w; it is untouched: restore a backup, or move it away to start without its reservations and suspensions", path, err)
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
	case err == nil && info.Size() < minFileSize:
		err = damage("it has only %d bytes", info.Size())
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
	s := InMemory()
	if err := db.View(s.load); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.file = &file{db}
	return s, nil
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
	draft, err := os.CreateTemp(filepath.Dir(path), FileName+".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := draft.Close(); err != nil {
		return err
	}
	db, err := bbolt.Open(draft.Name(), 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(format), db.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func format(tx *bbolt.Tx) error {
	for _, name := range []string{metaBucket, reservationBucket, suspensionBucket} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	meta := tx.Bucket([]byte(metaBucket))
	return errors.Join(
		meta.Put([]byte(versionKey), []byte(strconv.Itoa(formatVersion))),
		meta.Put([]byte(digestKey), new(digest)[:]),
	)
}

// inspect checks the file under a shared lock, without the means to write it.
func inspect(path string) error {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockWait})
	if errors.Is(err, bbolterrors.ErrTimeout) || errors.Is(err, fs.ErrPermission) {
		return err
	} else if err != nil {
		return damage("%v", err)
	}
	defer db.Close()
	image, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := checkPages(image); err != nil {
		return damage("%v", err)
	}
	return db.View(func(tx *bbolt.Tx) error {
		var first error
		for fault := range tx.Check() {
			if first == nil {
				first = damage("%v", fault)
			}
		}
		if first != nil {
			return first
		}
		return InMemory().load(tx)
	})
}

func (s *Store) load(tx *bbolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		return damage("it has no format version")
	}
	version, err := strconv.Atoi(string(meta.Get([]byte(versionKey))))
	if err != nil || version < 1 {
		return damage("its format version is %q", meta.Get([]byte(versionKey)))
	}
	if version > formatVersion {
		return fmt.Errorf("%w (format version %d; this one reads up to %d)", ErrNewer, version, formatVersion)
	}
	var sum digest
	if err := s.loadBucket(tx, reservationBucket, &sum, func() record { return &reservationRecord{} }); err != nil {
		return err
	}
	if err := s.loadBucket(tx, suspensionBucket, &sum, func() record { return &suspensionRecord{} }); err != nil {
		return err
	}
	if !bytes.Equal(sum[:], meta.Get([]byte(digestKey))) {
		return damage("its records do not match their digest")
	}
	return nil
}

func (s *Store) loadBucket(tx *bbolt.Tx, name string, sum *digest, blank func() record) error {
	bucket := tx.Bucket([]byte(name))
	if bucket == nil {
		return damage("it has no bucket %q", name)
	}
	return bucket.ForEach(func(key, value []byte) error {
		if len(key) != 8 {
			return damage("%s has the key %x", name, key)
		}
		seq, r := binary.BigEndian.Uint64(key), blank()
		err := json.Unmarshal(value, r)
		if err == nil {
			err = r.load(s, seq)
		}
		if err != nil {
			return damage("record %d of %s: %v", seq, name, err)
		}
		sum.toggle(key, value)
		return nil
	})
}

// write puts or, if r is nil, deletes one record and returns once it is on disk.
func (f *file) write(name string, seq uint64, r record) error {
	err := f.db.Update(func(tx *bbolt.Tx) error {
		meta, bucket := tx.Bucket([]byte(metaBucket)), tx.Bucket([]byte(name))
		sum, key := digest(meta.Get([]byte(digestKey))), binary.BigEndian.AppendUint64(nil, seq)
		if old := bucket.Get(key); old != nil {
			sum.toggle(key, old)
		}
		if r == nil {
			return errors.Join(bucket.Delete(key), meta.Put([]byte(digestKey), sum[:]))
		}
		value, err := json.Marshal(r)
		if err != nil {
			return err
		}
		sum.toggle(key, value)
		return errors.Join(bucket.Put(key, value), meta.Put([]byte(digestKey), sum[:]))
	})
	if err != nil {
		return fmt.Errorf("writing the state file: %w", err)
	}
	return nil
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
