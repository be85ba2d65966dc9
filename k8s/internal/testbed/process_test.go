package testbed

import "testing"

// The kernel draws from a few thousand ports, so a thousand draws would repeat one.
func TestFreeAddrNeverRepeats(t *testing.T) {
	given := map[string]bool{}
	for range 1000 {
		addr := FreeAddr()
		if given[addr] {
			t.Fatalf("%s was given out twice", addr)
		}
		given[addr] = true
	}
}
