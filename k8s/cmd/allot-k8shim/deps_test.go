package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The shim uses two helper packages of YuniKorn's core. Nothing else of it may be linked.
func TestYuniKornsSchedulerIsNotLinked(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	deps := strings.Fields(string(out))
	for _, want := range []string{"github.com/apache/yunikorn-k8shim/pkg/shim", "github.com/allot-scheduler/allot/pkg/scheduler"} {
		if !slices.Contains(deps, want) {
			t.Errorf("%s is not linked", want)
		}
	}
	for _, dep := range deps {
		if pkg, ok := strings.CutPrefix(dep, "github.com/apache/yunikorn-core/"); ok && pkg != "pkg/locking" && pkg != "pkg/log" {
			t.Errorf("%s is linked", dep)
		}
	}
}
