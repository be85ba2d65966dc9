package metrics

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
)

// fakeLoop is a resource manager whose state the test sets.
type fakeLoop struct {
	inspect.Reader
	inspect.LedgerReader
	inspect.WorkReader

	mu            sync.Mutex
	pulse         inspect.Pulse
	left          bool
	extra         map[string]string
	counters      inspect.Counters
	queues        []inspect.Queue
	backlogs      map[string]*inspect.Backlog
	budgets       func() []usage.BudgetStatus
	audit         inspect.Audit
	reads, audits int
}

func (f *fakeLoop) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	f.pulse.Version++
}

func (f *fakeLoop) readCount() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reads
}

func (f *fakeLoop) backend() []inspect.Manager {
	f.mu.Lock()
	defer f.mu.Unlock()
	cfg := &config.Config{Partitions: []*config.Partition{{Name: "default"}}}
	return []inspect.Manager{{Reader: f, ID: "rm", Names: resource.NewNames(), Config: cfg, Extra: f.extra, Pulse: f.pulse, Left: f.left}}
}

// read hangs, as a real read does, while the loop is busy.
func read[T any](ctx context.Context, f *fakeLoop, copyOf func() T) (T, error) {
	f.mu.Lock()
	f.reads++
	busy, value := f.pulse.Busy > 0, copyOf()
	f.mu.Unlock()
	if busy {
		<-ctx.Done()
	}
	return value, ctx.Err()
}

func (f *fakeLoop) Counters(ctx context.Context) (inspect.Counters, error) {
	return read(ctx, f, func() inspect.Counters { return f.counters })
}

func (f *fakeLoop) Partitions(ctx context.Context) ([]inspect.Partition, error) {
	return read(ctx, f, func() []inspect.Partition { return []inspect.Partition{{Allocations: int(f.counters.Allocated)}} })
}

func (f *fakeLoop) Queues(ctx context.Context, _ string) ([]inspect.Queue, error) {
	return read(ctx, f, func() []inspect.Queue { return f.queues })
}

func (f *fakeLoop) Audit(ctx context.Context) (inspect.Audit, error) {
	return read(ctx, f, func() inspect.Audit { f.audits++; return f.audit })
}

func (f *fakeLoop) Backlogs(ctx context.Context, _ string) (map[string]*inspect.Backlog, error) {
	return read(ctx, f, func() map[string]*inspect.Backlog { return f.backlogs })
}

func (f *fakeLoop) Nodes(context.Context, string, inspect.NodeQuery, func(*inspect.Node) error) error {
	return nil
}

func withMonitor(t *testing.T, test func(*testing.T, *fakeLoop, *Monitor)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeLoop{}
		m := Start(f.backend, func() error { return nil })
		defer m.Stop()
		test(t, f, m)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func scrape(m *Monitor, query string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	m.Handler(nil).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/?"+query, nil))
	return reply
}

func wantSeries(t *testing.T, m *Monitor, lines ...string) {
	t.Helper()
	reply := scrape(m, "")
	if reply.Code != http.StatusOK {
		t.Fatalf("status %d: %s", reply.Code, reply.Body)
	}
	for _, line := range lines {
		if !strings.Contains(reply.Body.String(), "\n"+line+"\n") {
			t.Errorf("no series %s", line)
		}
	}
}

func failures(m *Monitor) string {
	var texts []string
	for _, check := range m.Health().HealthChecks {
		if !check.Succeeded {
			texts = append(texts, check.Name+": "+check.DiagnosisMessage)
		}
	}
	return strings.Join(texts, "\n")
}

func TestAnIdleLoopIsNotRead(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, _ *Monitor) {
		pass(2 * time.Second)
		before := f.readCount()
		pass(time.Hour)
		if before == 0 || f.readCount() != before {
			t.Errorf("%d reads at the start, %d after an idle hour", before, f.readCount())
		}
	})
}

func TestHealthAndMetricsAnswerWhileTheLoopIsStuck(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() { f.counters.Allocated = 7 })
		pass(time.Second)
		f.change(func() { f.pulse.Busy, f.pulse.Callback, f.pulse.Inbox = time.Minute, "Predicates", 12 })
		before := f.readCount()
		pass(time.Minute)
		if waiting := f.readCount() - before; waiting > 2 {
			t.Errorf("%d reads have piled up behind the loop", waiting)
		}
		if got, want := failures(m), `Scheduling loop: the scheduling loop of "rm" has been stuck for 1m0s in the shim's Predicates callback`; got != want {
			t.Errorf("health says %q", got)
		}
		wantSeries(t, m, `yunikorn_scheduler_container_allocation_attempt_total{state="allocated"} 7`, `allot_inbox_depth{rm="rm"} 12`)
	})
}

func TestARefusedConfigShowsAtOnce(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		wantSeries(t, m, "allot_config_last_reload_successful 1")
		f.change(func() { f.pulse.Refused = errors.New("line 3: no such key") })
		if got := failures(m); !strings.HasPrefix(got, "Configuration: ") || !strings.HasSuffix(got, "line 3: no such key") || m.Health().Healthy {
			t.Errorf("health says %q", got)
		}
		wantSeries(t, m, "allot_config_last_reload_successful 0")
	})
}

func TestHealthRecoversFromARefusedInput(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() { f.counters.RejectedAsks = 1 })
		pass(4 * time.Minute)
		f.change(func() { f.counters.FailedNodes = 2 })
		pass(time.Second)
		const nodes = "Failed nodes: 2 nodes were refused since the core started, the last at 2000-01-01T00:04:01Z: it was sent to an unknown partition"
		if got := failures(m); !strings.HasPrefix(got, "Scheduling errors: 1 ask was refused") || !strings.HasSuffix(got, nodes) {
			t.Errorf("health says %q", got)
		}
		if pass(time.Minute); failures(m) != nodes {
			t.Errorf("five minutes after the ask, health says %q", failures(m))
		}
		if pass(4 * time.Minute); !m.Health().Healthy {
			t.Errorf("five minutes after the nodes, health says %q", failures(m))
		}
	})
}

func TestHealthFailsWhileAResourceManagerIsAway(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() { f.left = true })
		if got := failures(m); !strings.HasPrefix(got, `Resource managers: the resource manager "rm" has disconnected`) || len(m.Stuck()) > 0 {
			t.Errorf("health says %q, and the probe %q", got, m.Stuck())
		}
	})
}

func TestAuditsFollowTheCheckInterval(t *testing.T) {
	for interval, want := range map[string]int{"": 2, "10s": 6, "0s": 0, "soon": 2} {
		withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
			for range 60 {
				f.change(func() {
					f.extra, f.audit.NegativeNodes = map[string]string{"health.checkInterval": interval}, []string{"n1"}
				})
				pass(time.Second)
			}
			if f.audits != want || (failures(m) == "Negative resources: n1") != (want > 0) {
				t.Errorf("interval %q: %d audits, want %d; health says %q", interval, f.audits, want, failures(m))
			}
		})
	}
}

func TestCountersOutliveARegistration(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() { f.counters.Allocated = 7 })
		pass(2 * time.Second)
		f.change(func() { f.pulse.Registration, f.counters.Allocated = 1, 2 })
		pass(2 * time.Second)
		var charted float64
		for _, sample := range m.Seconds() {
			charted += sample.Allocated
		}
		if got := m.Counters().Allocated; got != 9 || charted != 9 {
			t.Errorf("counted %d and charted %v, want 9", got, charted)
		}
	})
}

func TestHistoryIsBounded(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() { f.counters.Allocated = 3 })
		pass(25 * time.Hour)
		minutes := m.Minutes()
		if len(minutes) != keptMinutes || len(m.Seconds()) != keptSeconds {
			t.Fatalf("%d minutes and %d seconds are kept", len(minutes), len(m.Seconds()))
		}
		if last := minutes[keptMinutes-1]; last.Allocations != 3 || last.Time.Sub(minutes[0].Time) != (keptMinutes-1)*time.Minute {
			t.Errorf("history runs from %v to %v", minutes[0], last)
		}
	})
}

func TestQueuesWithOneCleanedNameShareASeries(t *testing.T) {
	withMonitor(t, func(t *testing.T, f *fakeLoop, m *Monitor) {
		f.change(func() {
			f.queues = []inspect.Queue{{Path: "root.a-b", Leaf: true, Placed: 2}, {Path: "root.a_b", Leaf: true, Placed: 3}}
		})
		pass(time.Second)
		wantSeries(t, m, `yunikorn_root_a_b_queue_container{state="allocated"} 5`,
			`yunikorn_queue_resource{queue="root.a-b",resource="vcore",state="allocated"} 0`)
	})
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{"nvidia.com/gpu": "nvidia_com_gpu", "2x": "_2x", "a:b_c": "a:b_c", "é\xff": "___"} {
		if got := clean(text); got != want {
			t.Errorf("clean(%q) = %q, want %q", text, got, want)
		}
	}
}
