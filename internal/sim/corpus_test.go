package sim

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/sim/simtest"
)

const alibabaCoreSeconds = "2512668859.688"

func TestAlibabaTrace(t *testing.T) {
	t.Parallel()
	r := texts(simtest.Alibaba(t)).run(t)
	expect(t, "nodes", r.Nodes, 1523)
	expect(t, "completed", r.Completed, 8152)
	expect(t, "core-seconds", r.CoreSeconds, alibabaCoreSeconds)
}

func TestAlibabaTraceAllAtOnceOnSixtyNodes(t *testing.T) {
	t.Parallel()
	files := simtest.Alibaba(t)
	files.Nodes = "node,count,vcore,memory,gpu-milli\nmedium,50,96,384Gi,8000\nlarge,10,128,768Gi,8000\n"
	w := files.MustLoad(t)
	for _, j := range w.Jobs {
		j.Submit = 0
	}
	r := run(t, w, 1)
	expect(t, "completed", r.Completed, 8152)
	expect(t, "core-seconds", r.CoreSeconds, alibabaCoreSeconds)
	expect(t, "contention", r.Wait.P50 > 0, true)
}
