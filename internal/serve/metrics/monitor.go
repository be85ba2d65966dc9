// Package metrics keeps what must be answerable while a scheduling loop is stuck:
// Prometheus metrics, health and history. A Monitor samples each loop in the
// background, and readers see only the samples.
package metrics

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	sampleEvery = time.Second
	// A census is followed by a rest this many times its own length, so on a
	// large cluster it is taken less often instead of slowing the loop.
	restFactor = 20
	maxRest    = 15 * time.Second

	defaultAuditEvery = 30 * time.Second
)

// Monitor watches the resource managers of one core.
type Monitor struct {
	backend     inspect.Backend
	configError func() error
	stop        context.CancelFunc
	running     sync.WaitGroup

	mu      sync.Mutex
	watches map[uint64]*watch // by registration
	// retired keeps the counters from falling when a registration ends.
	retired     inspect.Counters
	lastRefused refusalTimes
	history     history
}

// watch holds the latest samples of one registration, under the monitor's lock.
type watch struct {
	// sampling is set while a sampler waits for the loop, and surveying likewise.
	sampling, surveying bool

	counters   inspect.Counters
	partitions []inspect.Partition
	sampled    stamp

	surveys  []*survey
	counted  stamp
	restEnds time.Time
	budgets  budgetSample

	audit     inspect.Audit
	audited   stamp
	auditedAt time.Time
}

// stamp is the version of the state that a sample was taken from.
type stamp struct {
	taken   bool
	version uint64
}

func stampOf(manager *inspect.Manager) stamp { return stamp{true, manager.Pulse.Version} }

// Start begins sampling. configError reports a queue file that was refused before
// it reached any resource manager.
func Start(backend inspect.Backend, configError func() error) *Monitor {
	ctx, stop := context.WithCancel(context.Background())
	m := &Monitor{backend: backend, configError: configError, stop: stop, watches: map[uint64]*watch{}}
	m.history.start(time.Now())
	m.running.Go(func() {
		ticker := time.NewTicker(sampleEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-ticker.C:
				m.tick(ctx, now)
			}
		}
	})
	return m
}

// Stop ends sampling and waits for the samplers.
func (m *Monitor) Stop() {
	m.stop()
	m.running.Wait()
}

// tick samples the loops whose state has changed, each on a goroutine of its own
// so that one stuck loop hides no other. An idle loop is not woken.
func (m *Monitor) tick(ctx context.Context, now time.Time) {
	managers := m.backend()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.history.record(now, m.sum())

	watches := make(map[uint64]*watch, len(managers))
	for i := range managers {
		manager := &managers[i]
		w := m.watches[manager.Pulse.Registration]
		if w == nil {
			w = &watch{}
		}
		delete(m.watches, manager.Pulse.Registration)
		watches[manager.Pulse.Registration] = w

		current := stampOf(manager)
		if !w.sampling && w.sampled != current {
			w.sampling = true
			m.running.Go(func() { m.sample(ctx, manager, w) })
		}
		count := w.counted != current && !now.Before(w.restEnds)
		audit := w.audited != current && auditDue(manager, now.Sub(w.auditedAt))
		workRuns := slices.ContainsFunc(w.partitions, func(p inspect.Partition) bool { return p.Allocations > 0 })
		if due := (chores{count, count || w.budgets.outdated(now, workRuns), audit}); !w.surveying && due != (chores{}) {
			w.surveying = true
			m.running.Go(func() { m.survey(ctx, manager, w, due) })
		}
	}
	for _, ended := range m.watches {
		m.retired.Add(&ended.counters)
	}
	m.watches = watches
}

func auditDue(manager *inspect.Manager, since time.Duration) bool {
	every, err := time.ParseDuration(manager.Extra["health.checkInterval"])
	if err != nil {
		every = defaultAuditEvery
	}
	return every > 0 && since >= every
}

// sample reads the totals. Like survey, it keeps the last result if the read
// fails, and the next tick tries again.
func (m *Monitor) sample(ctx context.Context, manager *inspect.Manager, w *watch) {
	counters, err := manager.Counters(ctx)
	var partitions []inspect.Partition
	if err == nil {
		partitions, err = manager.Partitions(ctx)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	w.sampling = false
	if err == nil {
		m.lastRefused.follow(&w.counters, &counters, time.Now())
		w.counters, w.partitions, w.sampled = counters, partitions, stampOf(manager)
	}
}

// chores are the reads whose cost grows with the cluster.
type chores struct{ count, budgets, audit bool }

func (m *Monitor) survey(ctx context.Context, manager *inspect.Manager, w *watch, due chores) {
	began := time.Now()
	if due.budgets {
		if budgets, err := sampleBudgets(ctx, manager); err == nil {
			m.mu.Lock()
			w.budgets = budgets
			m.mu.Unlock()
		}
	}
	if due.count {
		if surveys, err := takeSurveys(ctx, manager); err == nil {
			m.mu.Lock()
			w.surveys, w.counted = surveys, stampOf(manager)
			w.restEnds = time.Now().Add(min(restFactor*time.Since(began), maxRest))
			m.mu.Unlock()
		}
	}
	if due.audit {
		if result, err := manager.Audit(ctx); err == nil {
			m.mu.Lock()
			w.audit, w.audited, w.auditedAt = result, stampOf(manager), time.Now()
			m.mu.Unlock()
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	w.surveying = false
}

// survey is the sample of one partition. It is never changed.
type survey struct {
	*inspect.Census
	taken time.Time
}

func takeSurveys(ctx context.Context, manager *inspect.Manager) ([]*survey, error) {
	var surveys []*survey
	for _, partition := range manager.Config.Partitions {
		census, err := inspect.TakeCensus(ctx, manager, partition.Name)
		if err != nil {
			return nil, err
		}
		surveys = append(surveys, &survey{Census: census, taken: time.Now()})
	}
	return surveys, nil
}

// totals are the latest samples of all resource managers, added up.
type totals struct {
	inspect.Counters
	apps                     [msg.AppStates]int
	allocations, pendingAsks int
	surveys                  []*survey
	budgets                  []budgetSample
	lastRefused              refusalTimes
}

// sum needs the lock.
func (m *Monitor) sum() *totals {
	t := &totals{Counters: m.retired, lastRefused: m.lastRefused}
	for _, w := range m.watches {
		t.Add(&w.counters)
		t.surveys = append(t.surveys, w.surveys...)
		t.budgets = append(t.budgets, w.budgets)
		for i := range w.partitions {
			partition := &w.partitions[i]
			t.allocations += partition.Allocations
			t.pendingAsks += partition.PendingAsks
			for state, count := range partition.Apps {
				t.apps[state] += count
			}
		}
	}
	return t
}

func (m *Monitor) totals() *totals {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sum()
}
