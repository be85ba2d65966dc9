package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

func TestEachQueueHasItsWaits(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() {
			served := inspect.Service{Preempted: 1}
			served.Waited(time.Minute)
			served.Waited(100 * time.Hour)
			f.queues = []inspect.Queue{{Path: "root.a", Leaf: true, Placed: 2, Service: served}, {Path: "root.b", Leaf: true}}
			f.backlogs = map[string]*inspect.Backlog{"root.b": {Blocked: map[msg.Blocker]int{msg.QueueMax: 3, msg.NodeRoom: 1}, Oldest: time.Minute}}
		})
		pass(time.Second)
		pass(time.Hour) // nothing changes, so the loop is not read again
		wantSeries(t, m,
			`allot_queue_oldest_wait_seconds{queue="root.a"} 0`, `allot_queue_oldest_wait_seconds{queue="root.b"} 3660`,
			`allot_queue_pending_asks{blocker="queue-max",queue="root.b"} 3`, `allot_pending_asks{blocker="node-room"} 1`,
			`allot_queue_preemptions_total{queue="root.a"} 1`, `allot_queue_ask_wait_seconds_sum{queue="root.a"} 360060`,
			`allot_queue_ask_wait_seconds_bucket{queue="root.a",le="10"} 0`, `allot_queue_ask_wait_seconds_bucket{queue="root.a",le="60"} 1`,
			`allot_queue_ask_wait_seconds_bucket{queue="root.a",le="172800"} 1`, `allot_queue_ask_wait_seconds_bucket{queue="root.a",le="+Inf"} 2`)
	})
}

// tenants makes dynamic parents with one leaf each, in which one core runs and an ask waits.
// They were made in the reverse of tree order, and root.static after them all.
func (f *fakeLoop) tenants(count int) {
	core := resource.Vector{{ID: resource.VCore, Amount: 1000}}
	f.queues, f.backlogs = []inspect.Queue{{Path: "root"}}, map[string]*inspect.Backlog{}
	for i := range count {
		parent, seq := fmt.Sprintf("root.n%05d", i), uint64(2*(count-i))
		leaf := inspect.Queue{Path: parent + ".jobs", Parent: parent, Depth: 2, Seq: seq + 1, Dynamic: true, Leaf: true, Allocated: core, Placed: 2}
		leaf.Apps[msg.Running], leaf.Apps[msg.Completed] = 1, 1
		f.queues = append(f.queues, inspect.Queue{Path: parent, Parent: "root", Depth: 1, Seq: seq, Dynamic: true, Allocated: core}, leaf)
		f.backlogs[leaf.Path] = &inspect.Backlog{Blocked: map[msg.Blocker]int{msg.NodeRoom: 1}, Oldest: time.Duration(i) * time.Second}
	}
	f.queues = append(f.queues, inspect.Queue{Path: "root.static", Parent: "root", Depth: 1, Seq: 1 << 40, Leaf: true, Placed: 1})
}

func TestAScrapeDoesNotGrowWithDynamicQueues(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		lines := map[int]int{}
		for _, count := range []int{600, 6000} {
			f.change(func() { f.tenants(count) })
			pass(time.Second)
			lines[count] = strings.Count(scrape(m, "").Body.String(), "root")
		}
		if lines[600] != lines[6000] {
			t.Errorf("the lines about queues, by tenants: %v", lines)
		}
		wantSeries(t, m, "allot_folded_queues 11000",
			`yunikorn_root_n05500_jobs_queue_container{state="allocated"} 2`, `yunikorn_root_static_queue_container{state="allocated"} 1`,
			`yunikorn_queue_resource{queue="root.*",resource="vcore",state="allocated"} 5.5e+06`,
			`yunikorn_queue_app{queue="root.*",state="running"} 5500`,
			`allot_queue_pending_asks{blocker="node-room",queue="root.*"} 5500`, `allot_queue_oldest_wait_seconds{queue="root.*"} 5499`)
	})
}

func TestAScrapeChoosesHowManyDynamicQueuesItNames(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() { f.tenants(3) })
		pass(time.Second)
		for query, parts := range map[string]map[string]bool{
			"dynamicQueues=all":  {"allot_folded_queues 0\n": true, ".*": false},
			"dynamicQueues=0":    {"allot_folded_queues 6\n": true, "root.n0": false, `queue="root.*",state="completed"`: false},
			"dynamicQueues=3":    {`yunikorn_queue_app{queue="root.n00001.*",state="running"} 1`: true, "root.n00002.jobs": true, "root.n00000": false},
			"dynamicQueues=-1":   {"must be a whole number or all": true},
			"dynamicQueues=many": {"must be a whole number or all": true},
		} {
			body := scrape(m, query).Body.String()
			for part, want := range parts {
				if strings.Contains(body, part) != want {
					t.Errorf("%s: has %q is not %v", query, part, want)
				}
			}
		}
	})
}

// The series skip the registry, so here its checks are run on them.
func TestAScrapeIsConsistent(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() {
			f.tenants(3)
			f.queues = append(f.queues, f.queues...) // as from two partitions
		})
		pass(time.Second)
		if _, err := (prometheus.Gatherers{prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return m.gather(3), nil })}).Gather(); err != nil {
			t.Error(err)
		}
		own, reply := prometheus.NewRegistry(), httptest.NewRecorder()
		own.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "embedders_own"}))
		m.Handler(own).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
		for _, part := range []string{"\nembedders_own 0\n", "\ngo_goroutines ", "\nallot_inputs_total 0\n"} {
			if !strings.Contains(reply.Body.String(), part) {
				t.Errorf("the scrape lacks %q", part)
			}
		}
	})
}
