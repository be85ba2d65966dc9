//go:build !race

package sim

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/sim/simtest"
)

// A replay has one goroutine, so the race detector would add nothing to the
// 620,000 allocations of this one but most of a minute.
func TestNASALog(t *testing.T) {
	t.Parallel()
	r := texts{Log: simtest.Trace(t, simtest.NASA)}.run(t)
	expect(t, "nodes", r.Nodes, 128)
	expect(t, "users", len(r.Users), 69)
	expect(t, "completed", r.Completed, 18239)
	expect(t, "core-seconds", r.CoreSeconds, "474238015")
}
