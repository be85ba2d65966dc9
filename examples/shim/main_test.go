package main

import (
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/pkg/core"
)

func TestRunsEveryTask(t *testing.T) {
	c, err := core.Start(core.Options{GRPCAddr: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop()
	for range 2 { // the second run is a restart under the same rmID
		var out strings.Builder
		err := run(t.Context(), c.GRPCAddr(), "root.default", 0, &out)
		if err != nil || strings.Count(out.String(), " runs on node-") != tasks || strings.Count(out.String(), " has finished") != tasks {
			t.Fatalf("%v, after:\n%s", err, &out)
		}
	}
}
