package usage

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Shelf keeps named pieces. Each call is atomic, and none spans two pieces.
type Shelf interface {
	List(each func(name string, piece []byte) error) error
	Put(name string, piece []byte) error
	Delete(name string) error
}

// binder makes the writing of a volume atomic, though it may take many pieces. A volume that
// fits one piece replaces it. A larger one gets new names, and counts only once all are there.
//
// A piece has its partition, volume, edition, position and the count of pieces, and then its
// part of the volume in gzip. Editions rise with each write of any volume.
type binder struct {
	shelf    Shelf
	maxPiece int
	edition  int64
	// pieces names all that the shelf may have of each volume.
	pieces map[volumeKey][]string
}

type volumeKey struct{ partition, name string }

func (b *binder) write(key volumeKey, v volume) error {
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // nothing here can fail
	_, _ = zip.Write(binary.AppendUvarint(nil, uint64(v.time)))
	_, _ = zip.Write(v.records)
	_ = zip.Close()

	b.edition++
	head := binary.AppendUvarint(appendBytes(appendBytes(nil, key.partition), key.name), uint64(b.edition))
	room := b.maxPiece - len(head) - 2*binary.MaxVarintLen32
	if room <= 0 {
		return fmt.Errorf("a partition name of %d bytes is too long to store", len(key.partition))
	}
	parts, hash := slices.Collect(slices.Chunk(packed.Bytes(), room)), sha256.Sum256([]byte(key.partition))
	var names []string
	for i, part := range parts {
		name := fmt.Sprintf("%x-%s", hash[:6], key.name)
		if len(parts) > 1 {
			name += fmt.Sprintf("-%d-%d", b.edition, i)
		}
		if names = append(names, name); !slices.Contains(b.pieces[key], name) {
			b.pieces[key] = append(b.pieces[key], name) // a Put that fails may still have taken effect
		}
		position := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(i)), uint64(len(parts)))
		if err := b.shelf.Put(name, slices.Concat(head, position, part)); err != nil {
			return err
		}
	}
	return b.keepOnly(key, names)
}

func (b *binder) keepOnly(key volumeKey, names []string) error {
	for _, name := range b.pieces[key] {
		if !slices.Contains(names, name) {
			if err := b.shelf.Delete(name); err != nil {
				return err
			}
		}
	}
	if b.pieces[key] = names; names == nil {
		delete(b.pieces, key)
	}
	return nil
}

// copyOfVolume is the pieces of one edition.
type copyOfVolume struct {
	key            volumeKey
	edition, count int64
	parts          map[int64][]byte
}

// read passes the latest whole edition of each volume, in the order of their writing.
func (b *binder) read(each func(volumeKey, volume) error) error {
	type editionKey struct {
		volumeKey
		edition int64
	}
	copies, latest := map[editionKey]*copyOfVolume{}, map[volumeKey]*copyOfVolume{}
	if err := b.shelf.List(func(name string, piece []byte) error {
		in := decoder{rest: piece}
		key := editionKey{volumeKey{string(in.bytes()), string(in.bytes())}, in.number()}
		position, count := in.number(), in.number()
		if in.failed || position >= count {
			return fmt.Errorf("piece %s has a bad header", name)
		}
		b.pieces[key.volumeKey], b.edition = append(b.pieces[key.volumeKey], name), max(b.edition, key.edition)
		c := copies[key]
		if c == nil {
			c = &copyOfVolume{key.volumeKey, key.edition, count, map[int64][]byte{}}
			copies[key] = c
		}
		c.parts[position] = slices.Clone(in.rest)
		if known := latest[c.key]; int64(len(c.parts)) == c.count && (known == nil || known.edition < c.edition) {
			latest[c.key] = c
		}
		return nil
	}); err != nil {
		return err
	}
	for _, c := range slices.SortedFunc(maps.Values(latest), func(a, b *copyOfVolume) int { return cmp.Compare(a.edition, b.edition) }) {
		v, err := c.unpack()
		if err == nil {
			err = each(c.key, v)
		}
		if err != nil {
			return fmt.Errorf("volume %s of partition %q is damaged: %w", c.key.name, c.key.partition, err)
		}
	}
	return nil
}

func (c *copyOfVolume) unpack() (volume, error) {
	var parts []io.Reader
	for position := range c.count {
		parts = append(parts, bytes.NewReader(c.parts[position]))
	}
	zip, err := gzip.NewReader(io.MultiReader(parts...))
	if err != nil {
		return volume{}, err
	}
	content, err := io.ReadAll(zip)
	in := decoder{rest: content}
	v := volume{time: in.number()}
	v.records = in.rest
	return v, err
}
