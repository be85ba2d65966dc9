package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// naming keeps the engine's table of resource names. Only the loop adds to it. When
// it is full, a sweep frees the IDs that the engine does not use, and they get new
// names. So each vector outside the engine travels with a table that is right for it:
// an Item and an event each have one, and a reader has the edition it started with.
type naming struct {
	manager *Manager
	table   *resource.Names
	// fullAt is the engine's count of changes when a sweep last freed nothing. Until
	// that moves, the next would not either.
	fullAt uint64
}

// edition is the table from one sweep to the next, and the reader whose copies it fits.
type edition struct {
	names  *resource.Names
	source inspect.Source
}

var errRenumbered = errors.New("unused resource names were freed during this read; try again")

func (n *naming) openEdition() {
	w, opened := n.manager.window, &edition{names: n.table.Edition()}
	opened.source = n.manager.engine.Inspect(func(ctx context.Context, copyState func(time.Time)) error {
		refusal := errRenumbered
		if err := w.read(ctx, func(now time.Time) {
			if w.edition.Load() == opened {
				refusal = nil
				copyState(now)
			}
		}); err != nil {
			return err
		}
		return refusal
	}, w.stopwatch)
	w.edition.Store(opened)
}

// sweep reports whether it freed a name. It costs a pass over the engine's state.
func (n *naming) sweep(depth resource.Depth) bool {
	m := n.manager
	old := m.window.edition.Load()
	changes := old.source.Changes()
	if changes == n.fullAt {
		return false
	}
	m.publishEvents() // while the edition still fits them
	if !n.table.Sweep(old.source.(resource.Holder), depth) {
		if depth == resource.TrimHistory {
			n.fullAt = changes
		}
		return false
	}
	n.openEdition()
	m.registry.ring.Detach(old.names)
	m.outbox.detach(old.names)
	return true
}

// withRoom calls intern again after a sweep if the table is full. History is kept if
// it can be. A sweep frees what an earlier call interned, so each must start afresh.
func (n *naming) withRoom(intern func() error) error {
	err := intern()
	for depth := resource.KeepHistory; depth <= resource.TrimHistory && errors.Is(err, resource.ErrTooManyNames); depth++ {
		if n.sweep(depth) {
			err = intern()
		}
	}
	return err
}

// renumber gives all of the vectors the engine's IDs, or none of them.
func (n *naming) renumber(from *resource.Names, vectors ...*resource.Vector) error {
	return n.withRoom(func() (err error) {
		translated := make([]resource.Vector, len(vectors))
		for i, v := range vectors {
			if translated[i], err = n.table.Translate(from, *v); err != nil {
				return err
			}
		}
		for i, v := range vectors {
			*v = translated[i]
		}
		return nil
	})
}

// translate gives an input the engine's IDs. If its names do not fit the table, it
// rejects the input and reports false.
func (n *naming) translate(item Item) bool {
	var err error
	switch m := n.manager; in := item.Input.(type) {
	case *msg.Ask:
		if err = n.renumber(item.Names, &in.Size); err != nil {
			m.shim.AskRejected(in.App, in.Key, err.Error())
		}
	case *msg.AddNode:
		if err = n.renumber(item.Names, &in.Capacity); err != nil {
			m.shim.NodeRejected(in.ID, err.Error())
		}
	case *msg.ResizeNode:
		if err = n.renumber(item.Names, &in.Capacity); err != nil {
			m.shim.NodeRejected(in.ID, err.Error())
		}
	case *msg.AddApp:
		n.translateApp(item.Names, in)
	case *msg.SetQuota:
		if err = n.renumber(item.Names, &in.MaxResources, &in.Guaranteed); err != nil {
			m.log.Warn("namespace quota ignored", zap.String("application", in.App), zap.Error(err))
		}
	}
	return err == nil
}

// translateApp leaves a rejection to the engine, which keeps a record of it. A quota
// that cannot be read counts as absent, here as for any other cause.
func (n *naming) translateApp(from *resource.Names, in *msg.AddApp) {
	tooMany := n.renumber(from, &in.Gang, &in.MaxResources, &in.Guaranteed)
	if tooMany == nil {
		return
	}
	in.MaxResources, in.Guaranteed = nil, nil
	if err := n.renumber(from, &in.Gang); err != nil {
		in.Gang, in.Invalid = nil, fmt.Errorf("placeholderAsk: %w", err)
	} else {
		n.manager.log.Warn("namespace quota ignored", zap.String("application", in.ID), zap.Error(tooMany))
	}
}
