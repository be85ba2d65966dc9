package usage

import (
	"encoding/binary"
	"errors"
	"slices"
)

// volume is a time and a list of records. A record is an account's kind, queue, user and group,
// the ledger's first month with single days, the account's second and half-life, its columns,
// and some of its history.
type volume struct {
	time    int64
	records []byte
}

func (v *volume) add(e *Entry, past history) {
	var kind byte
	if e.OfQueue {
		kind = 1
	}
	out := appendBytes(appendBytes(appendBytes(append(v.records, kind), e.Queue), e.User), e.Group)
	out = appendFloat(binary.AppendUvarint(binary.AppendUvarint(out, uint64(e.daily)), uint64(e.at)), e.halfLife)
	out = binary.AppendUvarint(out, uint64(len(e.columns)))
	for _, c := range e.columns {
		out = binary.AppendUvarint(appendFloat(appendBytes(out, c.name), c.decayed), uint64(c.held))
	}
	v.records = appendBytes(out, past)
}

var errBadRecord = errors.New("a record cannot be read")

func (v *volume) each(take func(*Entry)) error {
	texts := map[string]string{} // so that equal names share their bytes
	in := decoder{rest: v.records}
	shared := func() string {
		raw := in.bytes()
		text, known := texts[string(raw)]
		if !known {
			text = string(raw)
			texts[text] = text
		}
		return text
	}
	for len(in.rest) > 0 {
		e := &Entry{OfQueue: in.number() == 1, Queue: shared(), User: string(in.bytes()), Group: shared(), daily: month(in.number())}
		e.at, e.halfLife = in.number(), in.float()
		for range in.count() {
			e.columns = append(e.columns, column{name: shared(), decayed: in.float(), held: in.number()})
		}
		if e.past = slices.Clone(in.bytes()); in.failed || e.halfLife < 1 || !e.past.fits(len(e.columns)) {
			return errBadRecord
		}
		take(e)
	}
	return nil
}

// fits reports whether no row is wider than some number of columns.
func (h history) fits(columns int) bool {
	for c := range h.chunks() {
		for _, used := range c.rows() {
			if len(used) > columns {
				return false
			}
		}
	}
	return true
}
