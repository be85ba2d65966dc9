// Package recorder writes the shim's Kubernetes events.
//
// The shim's own recorder sends every event at once on a goroutine of its own, so in a
// burst events take most of the API server's time from binds. It also folds events that
// differ only in their message into one, which hides every reason after a pod's first.
// This one writes in order, one at a time, and folds only true repeats.
package recorder

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/tools/record/util"
	"k8s.io/client-go/tools/reference"

	"github.com/apache/yunikorn-k8shim/pkg/common/constants"
)

// backlog bounds the events that wait to be written. Events are advice, so past it they
// are dropped rather than holding up the shim, which records with its locks held.
const backlog = 1 << 16

// routine holds the beginnings of the shim's formats for events that every pod gets and
// that its Scheduled event and its status already tell.
var routine = []string{
	"%s is queued and waiting",
	"Pod %s is successfully bound",
	"Task %s is completed",
}

// Recorder implements client-go's events.EventRecorder.
type Recorder struct {
	sink        record.EventSink
	log         *zap.Logger
	keepRoutine bool
	queue       chan *note
	dropped     atomic.Int64
}

// note is an event without the pod it is about, which may be large.
type note struct {
	object                *v1.ObjectReference
	at                    time.Time
	kind, reason, message string
}

// New returns a Recorder that queues events until Run writes them to sink.
func New(sink record.EventSink, keepRoutine bool, log *zap.Logger) *Recorder {
	return &Recorder{sink: sink, log: log, keepRoutine: keepRoutine, queue: make(chan *note, backlog)}
}

// Eventf queues an event. It never blocks.
func (r *Recorder) Eventf(regarding, _ runtime.Object, kind, reason, _, format string, args ...any) {
	if !r.keepRoutine && isRoutine(format) {
		return
	}
	object, err := reference.GetReference(scheme.Scheme, regarding)
	if err != nil {
		r.log.Warn("event has no object", zap.String("reason", reason), zap.Error(err))
		return
	}
	select {
	case r.queue <- &note{object, time.Now(), kind, reason, fmt.Sprintf(format, args...)}:
	default:
		r.dropped.Add(1)
	}
}

func isRoutine(format string) bool {
	for _, prefix := range routine {
		if strings.HasPrefix(format, prefix) {
			return true
		}
	}
	return false
}

// Run writes events until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	correlator := record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{SpamKeyFunc: spamKey})
	for {
		select {
		case <-ctx.Done():
			return
		case n := <-r.queue:
			if err := r.write(correlator, n.event()); err != nil {
				r.log.Warn("event not written", zap.String("object", n.object.Name), zap.String("reason", n.reason), zap.Error(err))
			}
			if len(r.queue) < backlog/2 && r.dropped.Load() > 0 {
				r.log.Warn("events dropped: the API server took them too slowly", zap.Int64("count", r.dropped.Swap(0)))
			}
		}
	}
}

// spamKey gives each reason its own allowance, so that a pod that waited long and was
// told so often still gets its Scheduled event.
func spamKey(e *v1.Event) string {
	return string(e.InvolvedObject.UID) + e.Reason
}

func (r *Recorder) write(correlator *record.EventCorrelator, event *v1.Event) error {
	result, err := correlator.EventCorrelate(event)
	if err != nil || result.Skip {
		return err
	}
	var stored *v1.Event
	repeat := result.Event.Count > 1
	if repeat {
		stored, err = r.sink.Patch(result.Event, result.Patch)
	}
	if !repeat || apierrors.IsNotFound(err) { // the first of the series may have expired
		result.Event.ResourceVersion = ""
		stored, err = r.sink.Create(result.Event)
	}
	if err == nil {
		correlator.UpdateState(stored)
	}
	return err
}

func (n *note) event() *v1.Event {
	namespace := n.object.Namespace
	if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	return &v1.Event{
		ObjectMeta:          metav1.ObjectMeta{Name: util.GenerateEventName(n.object.Name, n.at.UnixNano()), Namespace: namespace},
		InvolvedObject:      *n.object,
		Type:                n.kind,
		Reason:              n.reason,
		Message:             n.message,
		Count:               1,
		FirstTimestamp:      metav1.NewTime(n.at),
		LastTimestamp:       metav1.NewTime(n.at),
		Source:              v1.EventSource{Component: constants.SchedulerName},
		ReportingController: constants.SchedulerName,
	}
}
