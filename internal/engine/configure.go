package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Configure applies a queue file, whole or not at all. Afterwards settings and user and
// group usage equal those of a fresh start with the same running work.
func (e *Engine) Configure(now time.Time, file *config.Config) error {
	e.env.Advance(now)
	accounts, err := e.prepare(file)
	if err != nil {
		return err
	}
	e.running = false
	var kept []*partition
	for i, listed := range file.Partitions {
		p := e.partition(listed.Name)
		if p == nil {
			p = newPartition(e.env, listed.Name)
			if ledger := e.idleLedgers[listed.Name]; ledger != nil {
				delete(e.idleLedgers, listed.Name)
				p.books.Usage.Attach(ledger)
			}
		}
		p.configure(listed, accounts[i])
		if stored := e.unplaced[listed.Name]; stored != nil {
			delete(e.unplaced, listed.Name)
			_ = p.restore(stored) // prepare has ruled out what it could refuse
		}
		kept = append(kept, p)
	}
	for _, p := range e.partitions {
		if !slices.Contains(kept, p) {
			e.unplaced[p.books.Name], e.idleLedgers[p.books.Name] = p.dissolve(), p.books.Usage.Ledger
		}
	}
	e.partitions = kept
	e.passOnChanges()
	return nil
}

// prepare does all of a reload that can fail.
func (e *Engine) prepare(file *config.Config) ([]*ugm.Manager, error) {
	var names []string
	for _, listed := range file.Partitions {
		names = appendPartitionNames(names, listed)
		stored := e.unplaced[listed.Name]
		if p := e.partition(listed.Name); p != nil {
			stored = p.operatorState()
		}
		taken := map[string]bool{}
		for i := 0; stored != nil && i < len(stored.reservations); i++ {
			names = slices.AppendSeq(names, maps.Keys(stored.reservations[i].Resources))
			taken[stored.reservations[i].ID] = true
		}
		for _, declared := range listed.Reservations {
			if taken[declared.ID] {
				return nil, fmt.Errorf("partition %q: reservation %q was made at run time; unreserve it or declare another ID", listed.Name, declared.ID)
			}
		}
	}
	if err := e.env.Names.InternAll(names); err != nil {
		return nil, err
	}
	accounts := make([]*ugm.Manager, len(file.Partitions))
	for i, listed := range file.Partitions {
		var err error
		if accounts[i], err = ugm.NewManager(listed.Root, e.env.Names); err != nil {
			return nil, err
		}
	}
	return accounts, nil
}

func (p *partition) configure(listed *config.Partition, accounts *ugm.Manager) {
	b := p.books
	p.flush()
	maxRuntimes := map[*books.Queue]time.Duration{}
	if root := b.Queues.Root; root != nil {
		root.Walk(func(q *books.Queue) {
			if q.Policy.MaxRuntime > 0 {
				maxRuntimes[q] = q.Policy.MaxRuntime
			}
		})
	}
	b.Configure(listed, accounts)
	p.line.Reset()
	b.Queues.Root.Walk(func(q *books.Queue) {
		p.pruner.noteIfEmpty(q)
		if q.Policy.MaxRuntime != maxRuntimes[q] {
			for a := range q.Running.All() {
				p.calendar.Watch(a)
			}
		}
		p.preemptor.Consider(q, b.Env.Now)
	})
	p.reservations.Declare(listed.Reservations)
	for _, h := range b.Holds.All.Items {
		b.Holds.Wake(h)
	}
	p.flush()
	b.Queues.Root.Walk(p.preemptor.WatchMax) // before a timer with the old delay can fire
	b.Env.Record(events.Event{Type: events.Queue, Change: events.Set, Detail: events.QueueConfig, Object: b.Queues.Root.Path})
}

// dissolve fails the applications of a partition that is no longer listed, and returns
// what operators had set in it.
func (p *partition) dissolve() *operatorState {
	for _, app := range slices.SortedFunc(maps.Values(p.books.Apps.ByID), func(a, b *books.App) int { return cmp.Compare(a.Seq, b.Seq) }) {
		p.life.fail(app, "the partition was removed from the configuration")
	}
	p.books.Queues.Root.Walk(p.preemptor.Forget)
	p.pruner.sweep.Stop()
	p.life.expiry.Stop()
	p.reporter.Stop()
	p.gangs.Stop()
	p.reservations.Stop()
	p.books.Usage.Detach()
	return p.operatorState()
}
