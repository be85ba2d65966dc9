package usage

import (
	"encoding/binary"
	"math"
)

// An amount is mostly whole cores or mebibytes times some seconds. So it is written as a
// multiple of one of these, with the position in the low two bits. The fourth position says
// that two words follow.
var amountUnits = [...]uint64{1 << 20, 1000, 1}

const wideAmount = uint64(len(amountUnits))

func appendSeconds(out []byte, s Seconds) []byte {
	for i, unit := range amountUnits {
		if s.high == 0 && s.low%unit == 0 && s.low/unit < 1<<62 {
			return binary.AppendUvarint(out, s.low/unit<<2|uint64(i))
		}
	}
	return binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(out, wideAmount), s.high), s.low)
}

func appendBytes[T string | []byte | history](out []byte, text T) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

func appendFloat(out []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(out, math.Float64bits(f))
}

// decoder reads what these and binary.AppendUvarint write. After a fault it gives zeros.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) word() uint64 {
	value, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return value
}

// number reads one that is not negative.
func (d *decoder) number() int64 {
	value := d.word()
	if value > math.MaxInt64 {
		d.fail()
		return 0
	}
	return int64(value)
}

// count reads how many items follow, each of a byte or more.
func (d *decoder) count() int {
	n := d.number()
	if n > int64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) bytes() (taken []byte) {
	n := d.count()
	taken, d.rest = d.rest[:n], d.rest[n:]
	return taken
}

// float reads one that is finite and not negative.
func (d *decoder) float() float64 {
	if len(d.rest) >= 8 {
		f := math.Float64frombits(binary.LittleEndian.Uint64(d.rest))
		if d.rest = d.rest[8:]; f >= 0 && f <= math.MaxFloat64 {
			return f
		}
	}
	d.fail()
	return 0
}

func (d *decoder) seconds() Seconds {
	word := d.word()
	if word&3 == wideAmount {
		return Seconds{high: d.word(), low: d.word()}
	}
	return Seconds{low: word >> 2 * amountUnits[word&3]}
}
