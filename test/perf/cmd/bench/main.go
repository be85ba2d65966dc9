// Command bench runs the benchmark workloads on Allot and judges their targets.
package main

import "github.com/allot-scheduler/allot/test/perf/bench"

func main() { bench.Main(nil) }
