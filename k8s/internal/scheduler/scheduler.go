// Package scheduler puts the Kubernetes scheduler together: a mirror of the cluster, which
// every replica keeps, and on the leader a driver for the core.
package scheduler

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/k8s/internal/driver"
	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/plugins"
	"github.com/allot-scheduler/allot/k8s/internal/settings"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
	"github.com/allot-scheduler/allot/pkg/core"
)

// Options configure a Scheduler.
type Options struct {
	Clients
	// Namespace has the ConfigMaps. Pod is this replica's, and is needed only if it may stand by.
	Namespace, Pod string
	Logger         *zap.Logger
	// RoutineEvents gives every pod an event when it is bound, also in a burst.
	RoutineEvents bool
	// BindFailures comes from NewBindFailures. It may be nil.
	BindFailures *prometheus.CounterVec
}

// NewBindFailures returns the metric allot_bind_failures_total.
func NewBindFailures() *prometheus.CounterVec { return writer.NewBindFailures() }

// Scheduler is one replica. It is safe for concurrent use.
type Scheduler struct {
	options  Options
	settings settings.Settings
	mirror   *mirror.Mirror
	judge    *plugins.Judge
	queues   *queueFile
	writer   atomic.Pointer[writer.Writer]
}

// Warm returns once the replica has a copy of the cluster, which it keeps until ctx ends.
func Warm(ctx context.Context, options Options) (*Scheduler, error) {
	if options.BindFailures == nil {
		options.BindFailures = NewBindFailures()
	}
	keys, err := readKeys(ctx, options.Kube, options.Namespace)
	if err != nil {
		return nil, err
	}
	s := &Scheduler{options: options}
	if s.settings, err = settings.Parse(keys); err != nil {
		options.Logger.Warn("bad settings take their defaults", zap.Error(err))
	}
	m := mirror.New(options.Kube, options.Dynamic, options.Namespace, workload.NewReader(s.settings.NoGangs), options.Logger)
	s.mirror, s.queues = m, newQueueFile(options, s.settings, m.ConfigMaps)
	s.judge, err = plugins.New(ctx, plugins.Options{
		Client: options.Kube, Factory: m.Factory, VolumeBindTimeout: s.settings.VolumeBindTimeout,
		Volumes: m.Volumes.On, VolumeLimits: m.VolumeLimits.On, Devices: m.Devices.On,
	})
	if err != nil {
		return nil, err
	}
	if err := m.Start(ctx); err != nil {
		return nil, err
	}
	options.Logger.Info("standing by")
	return s, nil
}

// Settings returns the present keys of both ConfigMaps.
func (s *Scheduler) Settings() map[string]string {
	keys, _ := s.queues.keys() // the leader reports one that cannot be unpacked
	return keys
}

// Lead starts scheduling with a core that is paused, and returns. Call it once. Scheduling goes
// on until Stop, or until ctx ends.
func (s *Scheduler) Lead(ctx context.Context, c *core.Core) error {
	o, began := s.options, time.Now()
	if o.Pod != "" {
		if err := s.catchUp(ctx); err != nil {
			return err
		}
	}
	w := writer.Start(ctx, writer.Options{
		Kube: o.Kube, Binds: o.Binds, Dynamic: o.Dynamic, Pods: s.mirror.Pods, Logger: o.Logger, RoutineEvents: o.RoutineEvents, BindFailures: o.BindFailures,
	})
	s.writer.Store(w)
	d := driver.New(driver.Options{Mirror: s.mirror, Judge: s.judge, Writer: w, Settings: s.settings, Logger: o.Logger})
	registration := loop.Registration{ID: s.settings.ClusterID, BuildInfo: map[string]string{"buildVersion": version.String()}, NewShim: d.Attach}
	if err := s.queues.lead(ctx, loop.RegistryOf(c), registration, w, d.Reconfigured); err != nil {
		return err
	}
	if err := d.Start(ctx); err != nil {
		return err
	}
	c.StartScheduling()
	o.Logger.Info("scheduling", zap.Duration("recovery", time.Since(began)))
	return nil
}

// catchUp returns once the mirror has every bind of the former leader. The watch of pods is in
// order, so that is when it shows a write that this replica makes now.
func (s *Scheduler) catchUp(ctx context.Context) error {
	o := s.options
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"allot-scheduler/leading-since":%q}}}`, time.Now().UTC().Format(time.RFC3339Nano))
		pod, err := o.Kube.CoreV1().Pods(o.Namespace).Patch(ctx, o.Pod, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			o.Logger.Warn("scheduling waits until this replica can annotate its own pod", zap.Error(err))
			return false, nil
		}
		return true, s.mirror.Pods.Await(ctx, pod.ResourceVersion)
	})
}

// Stop makes no more writes, and returns once every bind that was sent has its answer.
func (s *Scheduler) Stop() {
	if w := s.writer.Load(); w != nil {
		w.Stop()
	}
}
