// Package demo is a simulated resource manager that runs in real time. It gives a
// scheduler a small cluster and an endless supply of jobs, so that there is
// something to look at: work that runs, waits for all kinds of reasons, starts
// as a gang, backfills, spends a budget, is preempted and finishes. It speaks the
// scheduler interface and nothing else.
package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// ID is the name under which the demo registers as a resource manager.
const ID = "demo"

const (
	partition = "default"
	tick      = 200 * time.Millisecond
)

// Options configure Run.
type Options struct {
	// Config is the text of a queue file. Empty means the demo's own queues. Its
	// ACLs hold for the demo too, so one that admits nobody gets only rejections.
	Config string
	Seed   uint64
}

// Run registers with the scheduler and submits jobs until ctx ends, when it
// returns nil. It fails if the scheduler refuses the config, a node or a call.
func Run(ctx context.Context, scheduler api.SchedulerAPI, options Options) error {
	text, streams := ownQueues(time.Now()), ownStreams()
	if options.Config != "" {
		var err error
		if streams, err = streamsFor(options.Config); err != nil {
			return fmt.Errorf("demo: %w", err)
		}
		text = options.Config
	}
	replies := &mailbox{}
	registration := &si.RegisterResourceManagerRequest{RmID: ID, PolicyGroup: "queues", Config: text}
	if _, err := scheduler.RegisterResourceManager(registration, replies); err != nil {
		return fmt.Errorf("demo: %w", err)
	}
	if err := scheduler.UpdateNode(&si.NodeRequest{RmID: ID, Nodes: nodes()}); err != nil {
		return fmt.Errorf("demo: %w", err)
	}

	m := &manager{scheduler: scheduler, streams: streams, random: rand.New(rand.NewPCG(options.Seed, 0))}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		// A scheduler that is being stopped may refuse the last calls.
		if err := m.step(time.Now(), replies.take()); err != nil && ctx.Err() == nil {
			return fmt.Errorf("demo: %w", err)
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	return nil
}
