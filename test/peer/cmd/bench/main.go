// Command bench runs the benchmark workloads on Allot and on YuniKorn's core, and
// judges the ratios.
package main

import (
	"github.com/allot-scheduler/allot/test/peer"
	"github.com/allot-scheduler/allot/test/perf/bench"
)

func main() { bench.Main(peer.Start) }
