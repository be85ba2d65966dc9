package main

import (
	"context"
	"fmt"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/k8s/internal/scheduler"
	"github.com/allot-scheduler/allot/k8s/internal/state"
	"github.com/allot-scheduler/allot/pkg/core"
)

// loadState gives a core that is about to lead what the former leader stored.
func loadState(ctx context.Context, c *core.Core, options scheduler.Options) error {
	backend, err := state.Open(ctx, options.Kube.CoreV1().ConfigMaps(options.Namespace))
	if apierrors.IsForbidden(err) {
		options.Logger.Warn("reservations, suspensions and stored usage are off, since ConfigMaps cannot be written", zap.Error(err))
		return nil
	}
	if err == nil {
		err = loop.RegistryOf(c).Store().Attach(backend)
	}
	if err != nil {
		return fmt.Errorf("the state stored in namespace %s: %w", options.Namespace, err)
	}
	return nil
}
