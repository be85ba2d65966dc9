// Package writer makes the scheduler's writes to the API server. No call waits for one.
//
// Binds go first. Evictions and what autoscalers read are not rationed either. Explanations
// are: they give way to binds, and only a pod's latest is written.
package writer

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"

	"github.com/allot-scheduler/allot/k8s/internal/mirror"
)

const (
	// With the watches, these stay within the 100 streams that an API server allows on one
	// connection. Explanations use all their workers only while no bind is queued.
	explanationWorkers = 64
	bindWorkers        = 64
	laneWorkers        = 4

	firstRetry     = 100 * time.Millisecond
	lastRetry      = 10 * time.Second
	requestTimeout = 30 * time.Second

	// The rates are writes a second. A burst may have burstSize.
	explanationRate = 200
	eventRate       = 10
	rateBehindBinds = 1
	burstSize       = 200
)

// Options configure a Writer.
type Options struct {
	// Binds serves nothing else, so that no other write uses up its rate.
	Kube, Binds kubernetes.Interface
	Dynamic     dynamic.Interface
	Pods        *mirror.Pods
	Logger      *zap.Logger
	// RoutineEvents gives every pod an event when it is bound, also in a burst.
	RoutineEvents bool
	// BindFailures comes from NewBindFailures.
	BindFailures *prometheus.CounterVec
}

// Writer is safe for concurrent use.
type Writer struct {
	Options
	ctx     context.Context
	cancel  context.CancelFunc
	binding sync.WaitGroup

	binds workqueue.TypedDelayingInterface[*Binding]
	// actions change what runs. signals are the statuses that autoscalers read.
	actions, signals, explanations, events *lane
	// quiet has a token while few pods are being bound.
	quiet flowcontrol.RateLimiter
	// forbidden holds the features that have said that they are off.
	forbidden sync.Map
}

// Start returns a Writer that works until Stop, or until ctx ends.
func Start(ctx context.Context, options Options) *Writer {
	w := &Writer{Options: options, binds: workqueue.NewTypedDelayingQueue[*Binding](), quiet: flowcontrol.NewTokenBucketRateLimiter(1, 20)}
	w.ctx, w.cancel = context.WithCancel(ctx)
	w.actions, w.signals = newLane(w.Logger, nil), newLane(w.Logger, nil)
	w.explanations, w.events = newLane(w.Logger, w.behindBinds(explanationRate)), newLane(w.Logger, w.behindBinds(eventRate))
	if w.RoutineEvents {
		w.events.pace = nil
	}
	for range bindWorkers {
		w.binding.Go(w.bindAll)
	}
	for l, workers := range map[*lane]int{w.actions: laneWorkers, w.signals: laneWorkers, w.explanations: explanationWorkers, w.events: 1} {
		for range workers {
			go l.work(w.ctx)
		}
		context.AfterFunc(w.ctx, l.queue.ShutDown)
	}
	context.AfterFunc(w.ctx, w.binds.ShutDown)
	return w
}

// Stop returns once every bind that was sent has its answer.
func (w *Writer) Stop() {
	w.cancel()
	w.binding.Wait()
}

// behindBinds paces a lane, and slows it further while binds are queued. Its writes go out in a
// batch each second. With many workers they share their wake-ups and system calls, and cost
// about a third less CPU than one after another.
func (w *Writer) behindBinds(rate float32) func(context.Context) {
	limiter, trickle := flowcontrol.NewTokenBucketRateLimiter(rate, burstSize), flowcontrol.NewTokenBucketRateLimiter(rateBehindBinds, 1)
	mayWrite := func() bool { return (w.binds.Len() == 0 || trickle.TryAccept()) && limiter.TryAccept() }
	return func(ctx context.Context) {
		for !mayWrite() && ctx.Err() == nil {
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		}
	}
}

// unlessForbidden gives up an optional write that is refused, and says so once for each feature.
func (w *Writer) unlessForbidden(feature string, err error) error {
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
		return err
	}
	if _, said := w.forbidden.LoadOrStore(feature, true); !said {
		w.Logger.Warn("a feature is off where the API server refuses its writes", zap.String("feature", feature), zap.Error(err))
	}
	return nil
}

// Keep makes an optional write until it succeeds or is refused. It replaces one for the same
// feature that has yet to.
func (w *Writer) Keep(feature string, write func(context.Context) error) {
	w.actions.put(feature, 0, func(ctx context.Context) error { return w.unlessForbidden(feature, write(ctx)) })
}
