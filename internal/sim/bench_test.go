package sim

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/sim/simtest"
)

func BenchmarkKTH(b *testing.B) {
	w := texts{Log: simtest.Trace(b, simtest.KTH)}.load(b)
	b.ReportAllocs()
	for b.Loop() {
		run(b, w, 1)
	}
}
