// Package version tells which build of Allot is running.
package version

import "runtime/debug"

// String returns the module version that the Go tool stamped on the program: a tag,
// a pseudo-version that names the commit, or "(devel)".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
