package writer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// The causes of failed binds, as the metric names them.
const (
	refused     = "refused"
	conflict    = "conflict"
	unavailable = "unavailable"
	unprepared  = "volumes-or-devices"
)

// NewBindFailures returns the metric for Options.BindFailures.
func NewBindFailures() *prometheus.CounterVec {
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "allot_bind_failures_total", Help: "Attempts to bind a pod that failed."}, []string{"cause"})
	for _, cause := range []string{refused, conflict, unavailable, unprepared} {
		failures.WithLabelValues(cause)
	}
	return failures
}

// Claims are the volumes and devices that are reserved for a pod.
type Claims interface {
	// Prepare binds or allocates them, which may take minutes.
	Prepare(context.Context) error
	// Undo gives them up.
	Undo(context.Context)
}

// Binding puts a pod on a node. Success is not reported: the watch of pods shows it.
type Binding struct {
	Pod         *workload.Pod
	Node        string
	Annotations map[string]string
	Claims      Claims // may be nil
	// Patience is how many refusals are tried again on the same node.
	Patience int
	// Failed is called, on another goroutine, for each attempt that fails. Unless it is
	// final, the pod may yet be bound there and must keep its room.
	Failed func(b *Binding, err error, final bool)

	failures int
	// inDoubt says that some attempt had no clear answer.
	inDoubt bool

	mu        sync.Mutex
	abandoned bool
	// exposed says that the pod is bound, or may be.
	exposed     bool
	stopWaiting context.CancelFunc
}

// Abandon makes no further attempt. One that is under way may still succeed.
func (b *Binding) Abandon() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.abandoned = true; b.stopWaiting != nil {
		b.stopWaiting()
	}
}

// Recall abandons the binding if that is sure to leave the pod unbound, and reports whether it did.
func (b *Binding) Recall() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.abandoned = b.abandoned || !b.exposed
	return !b.exposed
}

// expose reports false for a binding that is abandoned.
func (b *Binding) expose(exposed bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.abandoned {
		b.exposed = exposed
	}
	return !b.abandoned
}

// Bind queues a binding. One with claims takes its place only when they are ready.
func (w *Writer) Bind(b *Binding) {
	if b.Claims == nil {
		w.binds.Add(b)
		return
	}
	ctx, cancel := context.WithCancel(w.ctx)
	b.stopWaiting = cancel
	go func() {
		defer cancel()
		err := b.Claims.Prepare(ctx)
		if err == nil {
			w.binds.Add(b)
			return
		}
		if w.undo(b); ctx.Err() == nil {
			w.BindFailures.WithLabelValues(unprepared).Inc()
			b.Failed(b, err, true)
		}
	}()
}

func (w *Writer) undo(b *Binding) {
	if b.Claims != nil {
		ctx, cancel := context.WithTimeout(w.ctx, requestTimeout)
		defer cancel()
		b.Claims.Undo(ctx)
	}
}

func (w *Writer) bindAll() {
	for {
		b, closed := w.binds.Get()
		if closed || w.ctx.Err() != nil {
			return
		}
		if b.expose(true) {
			w.bind(b)
		} else if !b.inDoubt {
			w.undo(b)
		}
		w.binds.Done(b)
	}
}

func (w *Writer) bind(b *Binding) {
	// Stop does not cut a request short, or the next leader could miss its outcome.
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	pod, pods := b.Pod, w.Binds.CoreV1().Pods(b.Pod.Namespace)
	err := pods.Bind(ctx, &v1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID, Annotations: b.Annotations},
		Target:     v1.ObjectReference{Kind: "Node", Name: b.Node},
	}, metav1.CreateOptions{})
	if err == nil {
		if w.RoutineEvents || w.quiet.TryAccept() {
			w.Event(Reference(pod), v1.EventTypeNormal, "Scheduled", fmt.Sprintf("Pod %s/%s is successfully bound to node %s", pod.Namespace, pod.Name, b.Node))
		}
		return
	}
	cause := causeOf(err)
	if cause == conflict || cause == refused && b.inDoubt {
		switch now, readErr := pods.Get(ctx, pod.Name, metav1.GetOptions{}); {
		case readErr != nil && !apierrors.IsNotFound(readErr):
			cause = unavailable
		case readErr == nil && now.UID == pod.UID && now.Spec.NodeName == b.Node:
			return
		case readErr != nil || now.UID != pod.UID || now.Spec.NodeName != "" || now.DeletionTimestamp != nil:
			w.undo(b) // the watch will tell what has become of the pod
			return
		}
	}
	w.BindFailures.WithLabelValues(cause).Inc()
	b.failures++
	b.inDoubt = b.inDoubt || cause == unavailable
	b.expose(b.inDoubt)
	final := cause != unavailable && b.failures > b.Patience
	if final {
		w.undo(b)
	} else {
		w.binds.AddAfter(b, Backoff(b.failures))
	}
	b.Failed(b, err, final)
}

// Backoff is the wait after so many failures in a row.
func Backoff(failures int) time.Duration { return min(firstRetry<<min(failures, 16), lastRetry) }

func causeOf(err error) string {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return unavailable
	}
	switch code := answer.Status().Code; {
	case code == http.StatusConflict || code == http.StatusNotFound:
		return conflict
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= http.StatusInternalServerError:
		return unavailable
	}
	return refused
}
