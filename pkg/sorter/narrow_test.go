package sorter

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

type upToOneCore struct{}

func (upToOneCore) Admits(front demand.Front) bool { return front[0].Size.Get(resource.VCore) <= 1 }

func TestBlockedEntriesChangeNobodysChances(t *testing.T) {
	const blocked, rounds = 300, 6000
	var o Order[int]
	o.Randomize(rand.New(rand.NewPCG(1, 2)))
	small, large := &demand.Size{Vector: resource.Vector{{Amount: 1}}}, &demand.Size{Vector: resource.Vector{{Amount: 2}}}
	for i := range 3 + blocked {
		size := large
		if i < 3 {
			size = small
		}
		o.Put(&Entry[int]{Client: i}, Key{0, int64(i * 101 % 307)}, demand.Front{{Size: size}}, float64(1+i%3))
	}
	var firsts [3]float64
	for range rounds {
		var seen []int
		o.Each(upToOneCore{}, func(e *Entry[int]) bool { seen = append(seen, e.Client); return true })
		if len(seen) != 3 || 1<<seen[0]|1<<seen[1]|1<<seen[2] != 7 {
			t.Fatalf("a round visited %v", seen)
		}
		firsts[seen[0]]++
	}
	for i, count := range firsts {
		if want := float64(i+1) / 6; math.Abs(count/rounds-want) > 0.02 {
			t.Errorf("weight %d came first in %.3f of the rounds, want %.3f", i+1, count/rounds, want)
		}
	}
}
