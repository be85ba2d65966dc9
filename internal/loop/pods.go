package loop

import (
	"context"
	"errors"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
)

// PodKeeper is a Shim that knows Kubernetes pods, some of which it keeps from the engine.
// Its methods are called on the loop, and must not block.
type PodKeeper interface {
	// FindPod returns the ask that stands for a pod. The engine may not know it.
	FindPod(namespace, name string) (app, key string, found bool)
	// HeldBack says why a pod, or with an empty key any of an application's, is kept back.
	HeldBack(app, key string) (text string, held bool)
}

var _ inspect.PodReader = reader{}

func (r reader) FindPod(ctx context.Context, namespace, name string) (app, key string, found bool, err error) {
	keeper, ok := r.window.manager.shim.(PodKeeper)
	if !ok {
		return "", "", false, errors.ErrUnsupported
	}
	err = r.window.read(ctx, func(time.Time) { app, key, found = keeper.FindPod(namespace, name) })
	return app, key, found, err
}

func (r reader) HeldBack(ctx context.Context, app, key string) (text string, err error) {
	if keeper, ok := r.window.manager.shim.(PodKeeper); ok {
		err = r.window.read(ctx, func(time.Time) {
			if cause, held := keeper.HeldBack(app, key); held {
				text = cause
			}
		})
	}
	return text, err
}
