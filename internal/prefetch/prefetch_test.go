package prefetch

import "testing"

func TestAHintReadsNothingAndAllocatesNothing(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		onStack := [100]int{7}
		Whole(&onStack)
		Whole((*[1 << 12]byte)(nil))
		Start(&onStack, 1<<16) // far beyond its end
		Start(&onStack, 0)
	})
	if allocations != 0 {
		t.Errorf("hints made %v allocations, want none", allocations)
	}
}
