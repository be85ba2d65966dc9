package sorter

// Dominant finds a client's dominant share: the largest part that it holds of any one
// resource. R is whatever names a resource. The zero value holds nothing.
type Dominant[R any] struct {
	Share    float64
	Resource R
}

// Consider takes in how much the client holds of one resource. A resource without a total
// does not count, and of equal shares the first stays.
func (d *Dominant[R]) Consider(resource R, held, total int64) {
	if share := float64(held) / float64(total); total > 0 && share > d.Share {
		d.Share, d.Resource = share, resource
	}
}

// BreakTies appends what decides between equal dominant shares: fewer grants ever made,
// and then the name.
func (k Key) BreakTies(grants int64, name string) Key {
	const bytesPerWord = 7 // the eighth would reach the sign
	k = append(k, grants)
	for start := 0; start <= len(name); start += bytesPerWord {
		var word int64
		for i := start; i < min(start+bytesPerWord, len(name)); i++ {
			word |= int64(name[i]) << (8 * (start + bytesPerWord - 1 - i))
		}
		k = append(k, word)
	}
	return k
}
