package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
)

// bbolt trusts the offsets in its file: a bad one ends in a memory fault or an
// endless descent, in its own checker too. It also falls back, without a word, on
// the previous transaction if the latest meta page is bad. So the page structure
// is checked here first, on a copy. The layout is that of bbolt's file format 2.
const (
	minPageSize = 1024
	minFileSize = 4 * minPageSize

	// A page, an element and a bucket each start with a header of this size.
	headerSize = 16
	// A meta page's fields, from the start of the page.
	metaPageSize, metaRoot, metaFreelist, metaPages, metaTxID, metaChecksum = 24, 32, 48, 56, 64, 72

	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
	bucketElement                      = 0x01
	// longCount in a freelist's header means that the count is its first entry.
	longCount = 0xFFFF
)

func u16(b []byte) uint64 { return uint64(binary.NativeEndian.Uint16(b)) }
func u32(b []byte) uint64 { return uint64(binary.NativeEndian.Uint32(b)) }
func u64(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

type pageWalk struct {
	image    []byte
	pageSize uint64
	seen     []bool // by page, up to the last one in use
}

// checkPages reports whether bbolt can follow every offset in image, which is
// at least minFileSize long.
func checkPages(image []byte) error {
	pageSize := u32(image[metaPageSize:])
	if !validMeta(image) || pageSize < minPageSize {
		return errors.New("page 0 fails its checksum")
	}
	if uint64(len(image)) < 2*pageSize || !validMeta(image[pageSize:]) {
		return errors.New("page 1 fails its checksum")
	}
	meta := image
	if u64(image[pageSize+metaTxID:]) > u64(image[metaTxID:]) {
		meta = image[pageSize:]
	}
	pages := u64(meta[metaPages:])
	if pages > uint64(len(image))/pageSize {
		return fmt.Errorf("it is cut short: %d bytes of %d", len(image), pages*pageSize)
	}
	w := pageWalk{image: image, pageSize: pageSize, seen: make([]bool, pages)}
	if err := w.tree(u64(meta[metaRoot:])); err != nil {
		return err
	}
	return w.freelist(u64(meta[metaFreelist:]))
}

func validMeta(page []byte) bool {
	sum := fnv.New64a()
	sum.Write(page[headerSize:metaChecksum])
	return sum.Sum64() == u64(page[metaChecksum:])
}

// claim marks a page as used, which each is only once.
func (w *pageWalk) claim(id uint64) error {
	if id < 2 || id >= uint64(len(w.seen)) || w.seen[id] {
		return fmt.Errorf("page %d is out of range or used twice", id)
	}
	w.seen[id] = true
	return nil
}

// page claims a page with its overflow and returns their bytes.
func (w *pageWalk) page(id uint64) ([]byte, error) {
	if err := w.claim(id); err != nil {
		return nil, err
	}
	page := w.image[id*w.pageSize:]
	if u64(page) != id {
		return nil, fmt.Errorf("page %d has a bad header", id)
	}
	overflow := u32(page[12:])
	for i := range overflow {
		if err := w.claim(id + 1 + i); err != nil {
			return nil, err
		}
	}
	return page[:(1+overflow)*w.pageSize], nil
}

func (w *pageWalk) tree(id uint64) error {
	page, err := w.page(id)
	if err != nil {
		return err
	}
	return w.elements(id, page, false)
}

// elements follows a branch or a leaf. An inline leaf lies within a value of page id.
func (w *pageWalk) elements(id uint64, page []byte, inline bool) error {
	malformed := fmt.Errorf("page %d is malformed", id)
	size := uint64(len(page))
	if size < headerSize {
		return malformed
	}
	kind, count := u16(page[8:]), u16(page[10:])
	isBranch := kind == branchPage && count > 0 && !inline
	if !isBranch && kind != leafPage || (1+count)*headerSize > size {
		return malformed
	}
	for i := range count {
		element := page[(1+i)*headerSize:]
		var err error
		if isBranch {
			if u32(element)+u32(element[4:]) > uint64(len(element)) {
				return malformed
			}
			err = w.tree(u64(element[8:]))
		} else {
			start := u32(element[4:]) + u32(element[8:])
			end := start + u32(element[12:])
			isBucket := u32(element)&bucketElement != 0
			if end > uint64(len(element)) || isBucket && (inline || end-start < headerSize) {
				return malformed
			}
			if isBucket {
				err = w.bucket(id, element[start:end])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *pageWalk) bucket(id uint64, value []byte) error {
	if root := u64(value); root != 0 {
		return w.tree(root)
	}
	if len(value) >= 2*headerSize && u64(value[headerSize:]) != 0 {
		return fmt.Errorf("page %d holds a bucket with a bad header", id)
	}
	return w.elements(id, value[headerSize:], true)
}

func (w *pageWalk) freelist(id uint64) error {
	page, err := w.page(id)
	if err != nil {
		return err
	}
	count, ids := u16(page[10:]), page[headerSize:]
	if count == longCount {
		count, ids = u64(ids), ids[8:]
	}
	if u16(page[8:]) != freelistPage || count > uint64(len(ids))/8 {
		return fmt.Errorf("page %d is not a list of free pages", id)
	}
	for i := range count {
		if err := w.claim(u64(ids[8*i:])); err != nil {
			return err
		}
	}
	return nil
}
