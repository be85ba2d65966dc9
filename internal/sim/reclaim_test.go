//go:build !race

package sim

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// The log of this test is the table on reclaim in docs/scheduling.md.
func TestReclaimHelpsLightQueuesOnRealTraces(t *testing.T) {
	kth, alibaba := texts{Log: simtest.Trace(t, simtest.KTH)}, texts(simtest.Alibaba(t))
	nodes := strings.Split(alibaba.Nodes, "\n")
	withEightGPUs := slices.DeleteFunc(nodes[1:], func(row string) bool { return !strings.HasSuffix(row, ",8000") })
	alibaba.Nodes = strings.Join(append([]string{nodes[0]}, withEightGPUs[:5]...), "\n")

	for _, trace := range []struct {
		name, rule string
		texts
	}{{"KTH", "user", kth}, {"Alibaba", "provided", alibaba}} {
		lightWaits := map[string]float64{}
		for _, reclaim := range []string{"guarantee", "share"} {
			trace.Config = "partitions: [{name: default, placementrules: [{name: " + trace.rule + ", create: true}], queues: [{name: root, submitacl: '*', " +
				"properties: {queue.sort.policy: drf, preemption.reclaim: " + reclaim + "}}]}]"
			r := study(t, trace.load(t), Study{Window: workload.Always}).Runs[0].Report
			lost := r.LostHours["vcore"] / r.Hours["vcore"]
			lightWaits[reclaim] = meanWaitOfLighterHalf(r.Queues)
			t.Logf("%s, %s: %d of %d ran, mean %s, P90 %s, longest %s, lighter half %s, lost %s", trace.name, reclaim, r.Completed, r.Jobs,
				report.Span(r.Wait.Mean), report.Span(r.Wait.P90), report.Span(r.Wait.Max), report.Span(lightWaits[reclaim]), report.Percent(lost))
			expect(t, trace.name+" loses work under "+reclaim, lost > 0, reclaim == "share")
		}
		expect(t, trace.name+": light queues wait less with reclaim", lightWaits["share"] < lightWaits["guarantee"], true)
	}
}

// meanWaitOfLighterHalf is over the jobs of those queues that did least work.
func meanWaitOfLighterHalf(queues []report.Group) float64 {
	done := func(q report.Group) float64 { return q.Hours["vcore"] - q.LostHours["vcore"] }
	slices.SortStableFunc(queues, func(a, b report.Group) int { return cmp.Compare(done(a), done(b)) })
	var seconds, jobs float64
	for _, q := range queues[:len(queues)/2] {
		seconds, jobs = seconds+q.Wait.Mean*float64(q.Completed), jobs+float64(q.Completed)
	}
	return seconds / jobs
}
