package collections

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestATallyAgreesWithASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var tally Tally[int]
	var list []int
	for step := range 6000 {
		// It grows to many runs, and then shrinks to nothing.
		if len(list) == 0 || random.IntN(6000) > step {
			value := random.IntN(2000)
			at, _ := slices.BinarySearch(list, value)
			list = slices.Insert(list, at, value)
			tally.Add(value, 1)
		} else {
			at := max(random.IntN(len(list)), random.IntN(2)*(len(list)-1))
			tally.Add(list[at], -1)
			list = slices.Delete(list, at, at+1)
		}
		var highest, lowest Vote[int]
		from := random.IntN(2000)
		if at, _ := slices.BinarySearch(list, from); at < len(list) {
			lowest = Vote[int]{list[at], true}
		}
		if len(list) > 0 {
			highest = Vote[int]{list[len(list)-1], true}
		}
		if tally.Highest() != highest || tally.LowestFrom(from) != lowest || tally.HasSeveral() != (len(list) > 0 && list[0] != highest.Value) {
			t.Fatalf("step %d: highest %v and lowest from %d %v, want %v and %v", step, tally.Highest(), from, tally.LowestFrom(from), highest, lowest)
		}
		if step%100 == 0 && !slices.Equal(slices.Collect(tally.All), slices.Compact(slices.Clone(list))) {
			t.Fatalf("step %d: the tally has other values than the list", step)
		}
	}
}
