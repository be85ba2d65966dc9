package writer

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
)

// lane carries out writes until they succeed or their object is gone. A write replaces an
// earlier one of the same key that is still waiting.
type lane struct {
	queue workqueue.TypedRateLimitingInterface[string]
	log   *zap.Logger
	// pace, if set, is awaited before each write.
	pace func(context.Context)

	mu     sync.Mutex
	writes map[string]*write
}

type write struct{ do func(context.Context) error }

func newLane(log *zap.Logger, pace func(context.Context)) *lane {
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, lastRetry)
	return &lane{queue: workqueue.NewTypedRateLimitingQueue(retries), log: log, pace: pace, writes: map[string]*write{}}
}

func (l *lane) put(key string, delay time.Duration, do func(context.Context) error) {
	l.mu.Lock()
	l.writes[key] = &write{do}
	l.mu.Unlock()
	l.queue.AddAfter(key, delay)
}

func (l *lane) drop(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.writes, key)
}

func (l *lane) latest(key string) *write {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writes[key]
}

func (l *lane) work(ctx context.Context) {
	for {
		key, closed := l.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		if l.pace != nil && l.latest(key) != nil {
			l.pace(ctx)
		}
		l.try(ctx, key)
		l.queue.Done(key)
	}
}

func (l *lane) try(ctx context.Context, key string) {
	w := l.latest(key)
	if w != nil {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if err := w.do(attempt); err != nil && !apierrors.IsNotFound(err) {
			if l.queue.NumRequeues(key) == 0 && !apierrors.IsConflict(err) && ctx.Err() == nil {
				l.log.Warn("a write to the API server failed, and is tried again", zap.String("what", key), zap.Error(err))
			}
			l.queue.AddRateLimited(key)
			return
		}
	}
	l.queue.Forget(key)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writes[key] == w {
		delete(l.writes, key)
	}
}
