package metrics_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/pkg/core"
)

const queuesOnDemand = `partitions:
- name: default
  placementrules: [{name: provided, create: true}]
  queues:
  - name: root
    submitacl: "*"
    queues:
    - {name: sure, resources: {guaranteed: {vcore: 2}}, properties: {preemption.delay: 1ms}}
`

// awaitScrape returns the first scrape that has all the lines.
func awaitScrape(t testing.TB, c *core.Core, query string, lines ...string) (body []byte) {
	testcluster.Eventually(t, func() error {
		response, err := (&http.Client{Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true}}).
			Get("http://" + c.HTTPAddr() + "/ws/v1/metrics?" + query)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
		for _, line := range lines {
			if !bytes.Contains(body, []byte("\n"+line)) {
				err = errors.Join(err, fmt.Errorf("no series %s", line))
			}
		}
		return err
	})
	return body
}

// acceptsVictims registers a callback whose predicates agree to any preemption.
type acceptsVictims struct{ *core.Core }

func (c acceptsVictims) RegisterResourceManager(request *si.RegisterResourceManagerRequest, _ api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	return c.Core.RegisterResourceManager(request, core.NopCallback{})
}

func TestARealQueueReportsItsWaitsAndLosses(t *testing.T) {
	c := testcluster.Start(t, core.Options{})
	m := testcluster.Register(t, acceptsVictims{c}, "rm", queuesOnDemand)
	m.AddNode("node", 2)
	m.Submit(testcluster.Job{ID: "greedy", Queue: "root.greedy", User: "ann", Asks: 5, Cores: 1})
	m.Submit(testcluster.Job{ID: "claimant", Queue: "root.sure", User: "bob"})
	awaitScrape(t, c, "", `allot_queue_ask_wait_seconds_count{queue="root.greedy"} 2`, `allot_queue_pending_asks{blocker="node-room",queue="root.greedy"} 3`)
	anHourAgo := fmt.Sprint(time.Now().Add(-time.Hour).Unix())
	if err := c.UpdateAllocation(&si.AllocationRequest{RmID: "rm", Allocations: []*si.Allocation{{
		ApplicationID: "claimant", AllocationKey: "claim", ResourcePerAlloc: &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: 1000}}},
		PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptOther: true}, AllocationTags: map[string]string{"creationTime": anHourAgo},
	}}}); err != nil {
		t.Fatal(err)
	}
	awaitScrape(t, c, "", `allot_queue_preemptions_total{queue="root.greedy"} 1`, `allot_queue_oldest_wait_seconds{queue="root.sure"} 36`)
}

// BenchmarkScrape gives each dynamic queue one running application.
func BenchmarkScrape(b *testing.B) {
	for _, queues := range []int{2000, 20_000} {
		c := testcluster.Start(b, core.Options{})
		m := testcluster.Register(b, c, "rm", queuesOnDemand)
		m.AddNode("node", int64(queues))
		for i := range queues {
			m.Submit(testcluster.Job{ID: fmt.Sprint(i), Queue: fmt.Sprintf("root.namespace-%d", i), User: "ann", Asks: 1, Cores: 1})
		}
		awaitScrape(b, c, "dynamicQueues=0", `yunikorn_queue_resource{queue="root",resource="vcore",state="allocated"} `+fmt.Sprint(float64(1000*queues)))
		for _, query := range []string{"", "dynamicQueues=all"} {
			b.Run(fmt.Sprintf("%d/%s", queues, query), func(b *testing.B) {
				for b.Loop() {
					b.ReportMetric(float64(len(awaitScrape(b, c, query)))/1e6, "MB")
				}
			})
		}
		c.Stop()
	}
}
