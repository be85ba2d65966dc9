package testbed

import (
	"cmp"
	"os"
)

// The two schedulers that "make build" puts in bin.
const (
	Native = "allot-k8s"
	Shim   = "allot-k8shim"
)

// Scheduler is the one under test: $ALLOT_SCHEDULER, or else Native.
var Scheduler = cmp.Or(os.Getenv("ALLOT_SCHEDULER"), Native)

// Built returns the path of a program in bin, as seen from a test's folder.
func Built(program string) string { return "../bin/" + program }
