package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/nodes"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Configure applies a queue file, whole or not at all. Afterwards settings and
// user and group usage equal those of a fresh start with the same running work.
func (s *Scheduler) Configure(now time.Time, file *config.Config) error {
	s.advance(now)
	accounts, err := s.prepare(file)
	if err != nil {
		return err
	}
	s.running = false
	var kept []*partition
	for i, listed := range file.Partitions {
		p := s.partition(listed.Name)
		if p == nil {
			p = s.newPartition(listed.Name)
		}
		p.configure(listed, accounts[i])
		if stored := s.unplaced[p.name]; stored != nil {
			delete(s.unplaced, p.name)
			_ = p.restore(stored) // prepare has ruled out what it could refuse
		}
		kept = append(kept, p)
	}
	for _, p := range s.partitions {
		if !slices.Contains(kept, p) {
			s.unplaced[p.name] = p.dissolve()
		}
	}
	s.partitions = kept
	return nil
}

// prepare does all of a reload that can fail.
func (s *state) prepare(file *config.Config) ([]*ugm.Manager, error) {
	var names []string
	for _, listed := range file.Partitions {
		names = slices.AppendSeq(names, maps.Keys(listed.NodeWeights))
		names = appendResourceNames(names, listed.Root)
		stored := s.unplaced[listed.Name]
		if p := s.partition(listed.Name); p != nil {
			stored = p.operatorState()
		}
		taken := map[string]bool{}
		for i := 0; stored != nil && i < len(stored.reservations); i++ {
			names = slices.AppendSeq(names, maps.Keys(stored.reservations[i].Resources))
			taken[stored.reservations[i].ID] = true
		}
		for _, declared := range listed.Reservations {
			names = slices.AppendSeq(names, maps.Keys(declared.Resources))
			if taken[declared.ID] {
				return nil, fmt.Errorf("partition %q: reservation %q was made at run time; unreserve it or declare another ID", listed.Name, declared.ID)
			}
		}
	}
	if err := s.names.InternAll(names); err != nil {
		return nil, err
	}
	accounts := make([]*ugm.Manager, len(file.Partitions))
	for i, listed := range file.Partitions {
		var err error
		if accounts[i], err = ugm.NewManager(listed.Root, s.names); err != nil {
			return nil, err
		}
	}
	return accounts, nil
}

func appendResourceNames(names []string, q *config.Queue) []string {
	for _, settings := range [...]*config.Settings{&q.Settings, q.Template} {
		if settings != nil {
			names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(settings.Guaranteed)), maps.Keys(settings.Max))
		}
	}
	for _, limit := range q.Limits {
		names = slices.AppendSeq(names, maps.Keys(limit.MaxResources))
	}
	for _, child := range q.Children {
		names = appendResourceNames(names, child)
	}
	return names
}

// configure costs in proportion to the queues and applications; asks stay put.
func (p *partition) configure(listed *config.Partition, accounts *ugm.Manager) {
	p.changes++
	p.flush()
	p.config = listed
	p.tree.Configure(listed)
	p.index.SetPolicy(p.nodePolicy())
	p.reopenAccounts(accounts)
	p.resetOrders()
	p.root.walk(func(q *queue) {
		p.noteIfEmpty(q)
		p.considerAsker(q, p.now)
	})
	p.declareReservations(listed.Reservations)
	p.recheckHolds()
	p.releaseHeldBack()
	p.flush() // resets the timers of quota preemption before any can fire
	p.record(events.Event{Type: events.Queue, Change: events.Set, Detail: events.QueueConfig, Object: p.root.Path})
}

func (p *partition) nodePolicy() nodes.Policy {
	policy := nodes.Policy{BinPacking: p.config.BinPacking}
	for name, weight := range p.config.NodeWeights {
		if id, _ := p.names.Lookup(name); weight > 0 {
			policy.Weights = append(policy.Weights, nodes.Weight{ID: id, Weight: weight})
		}
	}
	slices.SortFunc(policy.Weights, func(a, b nodes.Weight) int { return cmp.Compare(a.ID, b.ID) })
	return policy
}

func (p *partition) reopenAccounts(accounts *ugm.Manager) {
	p.accounts = accounts
	for _, app := range p.apps {
		app.account = accounts.Open(app.queue.Path, app.user, app.groups)
		for u := range app.account.Levels() {
			u.Used.AddSum(&app.used)
			u.Used.AddSum(&app.placeholderUsed)
			if app.hasSlot {
				u.Apps++
			}
		}
	}
	for _, h := range p.holds.items {
		if h.kind != starving {
			for u := range h.ask.app.account.Levels() {
				u.Claimed.Add(h.ask.size.Vector)
			}
		}
	}
}

// dissolve fails the applications of a partition that is no longer listed, and
// returns what operators had set in it.
func (p *partition) dissolve() *operatorState {
	const why = "the partition was removed from the configuration"
	for _, app := range slices.SortedFunc(maps.Values(p.apps), func(a, b *app) int { return cmp.Compare(a.seq, b.seq) }) {
		p.setState(app, msg.Failing, why)
		p.releaseAll(app, msg.Stopped, why)
		p.finish(app, msg.Failed, why)
	}
	p.root.walk(func(q *queue) {
		q.asker.timer.stop()
		q.overMax.stop()
	})
	p.sweep.stop()
	p.expiry.stop()
	p.signalTimer.stop()
	return p.operatorState()
}
