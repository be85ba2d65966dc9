package demo

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/pkg/core"
)

// spy stands between the demo and a real core, and notes what comes back.
type spy struct {
	api.SchedulerAPI
	mu sync.Mutex
	tally
	reasons strings.Builder
	live    map[string]bool
}

type tally struct {
	started, finished, preempted, swapped int
	rejectedApps, rejectedAsks, mostLive  int
}

type spyCallback struct {
	api.ResourceManagerCallback
	spy *spy
}

func (s *spy) RegisterResourceManager(r *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	return s.SchedulerAPI.RegisterResourceManager(r, spyCallback{callback, s})
}

func (s *spy) UpdateApplication(r *si.ApplicationRequest) error {
	s.mu.Lock()
	for _, removed := range r.Remove {
		delete(s.live, removed.ApplicationID)
	}
	s.mu.Unlock()
	return s.SchedulerAPI.UpdateApplication(r)
}

func (c spyCallback) UpdateApplication(r *si.ApplicationResponse) error {
	s := c.spy
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rejectedApps += len(r.Rejected)
	for _, accepted := range r.Accepted {
		s.live[accepted.ApplicationID] = true
	}
	for _, updated := range r.Updated {
		if updated.State == "Completed" {
			delete(s.live, updated.ApplicationID)
		}
	}
	s.mostLive = max(s.mostLive, len(s.live))
	return c.ResourceManagerCallback.UpdateApplication(r)
}

func (c spyCallback) UpdateAllocation(r *si.AllocationResponse) error {
	s := c.spy
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started += len(r.New)
	s.rejectedAsks += len(r.RejectedAllocations)
	for _, released := range r.Released {
		switch released.TerminationType {
		case si.TerminationType_STOPPED_BY_RM:
			s.finished++
		case si.TerminationType_PREEMPTED_BY_SCHEDULER:
			s.preempted++
		case si.TerminationType_PLACEHOLDER_REPLACED:
			s.swapped++
		}
	}
	return c.ResourceManagerCallback.UpdateAllocation(r)
}

func (c spyCallback) SendEvent(events []*si.EventRecord) {
	c.spy.mu.Lock()
	defer c.spy.mu.Unlock()
	for _, e := range events {
		if e.Type == si.EventRecord_REQUEST {
			c.spy.reasons.WriteString(e.Message + "\n")
		}
	}
}

// during lets d pass and returns what happened in it.
func (s *spy) during(d time.Duration) (tally, string) {
	time.Sleep(d)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, reasons := s.tally, s.reasons.String()
	s.tally = tally{}
	s.reasons.Reset()
	return seen, reasons
}

func startCore(t *testing.T) *core.Core {
	c, err := core.Start(core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

// watch runs the demo on a virtual clock for as long as check takes.
func watch(t *testing.T, options Options, check func(*testing.T, *spy)) {
	synctest.Test(t, func(t *testing.T) {
		s := &spy{SchedulerAPI: startCore(t), live: map[string]bool{}}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		done := make(chan error, 1)
		go func() { done <- Run(ctx, s, options) }()
		check(t, s)
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

func TestOwnQueuesShowEverything(t *testing.T) {
	watch(t, Options{Seed: 1}, func(t *testing.T, s *spy) {
		if seen, _ := s.during(time.Second); seen.started == 0 || seen.finished == 0 {
			t.Errorf("in the first second: %+v", seen)
		}
		for minutes := 0; minutes < 12; minutes += 3 {
			seen, reasons := s.during(3 * time.Minute)
			if seen.finished < 500 || seen.preempted == 0 || seen.swapped == 0 || seen.rejectedApps+seen.rejectedAsks > 0 || seen.mostLive > 250 {
				t.Errorf("from minute %d: %+v", minutes, seen)
			}
			t.Logf("%+v", seen)
			for _, want := range []string{
				"is at its max:", "is at its maxapplications", "user `analyst` is at its limit", "group `lab` is at its limit",
				"node has room", "larger than every node", errWrongArch.Error(), "is booked for the gang of application `climate-", "budget",
			} {
				if !strings.Contains(reasons, want) {
					t.Errorf("from minute %d: no reason with %q", minutes, want)
				}
			}
		}
	})
}

func expectWork(t *testing.T, text string) {
	watch(t, Options{Config: text}, func(t *testing.T, s *spy) {
		seen, _ := s.during(5 * time.Second)
		admitsAnyone := strings.Contains(text, "acl:")
		if admitsAnyone && seen.finished == 0 || !admitsAnyone && seen.rejectedApps == 0 || seen.rejectedAsks > 0 {
			t.Errorf("%+v", seen)
		}
	})
}

func TestSubmitsToAnotherConfig(t *testing.T) {
	expectWork(t, `
partitions:
  - name: default
    queues:
      - name: root
        queues:
          - name: Tiny
            submitacl: " admins"
            resources: {max: {vcore: 200m, memory: 1000}}
`)
}

func TestSubmitsToRealConfigs(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/corpus/queues/valid/*.yaml")
	if len(paths) == 0 {
		t.Skip("the corpus of queue files is absent")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { expectWork(t, string(text)) })
	}
}

func TestRefusesAConfigThatItCannotUse(t *testing.T) {
	for text, want := range map[string]string{
		"partitions: [{name: other, queues: []}]": `no partition named "default"`,
		"partitons: []": "line 1",
	} {
		if err := Run(t.Context(), startCore(t), Options{Config: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
