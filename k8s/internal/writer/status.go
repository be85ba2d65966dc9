package writer

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// The reasons of the condition PodScheduled, besides Kubernetes' own. Autoscalers pass over both.
const (
	// Skipped is YuniKorn's word for a pod that waits for something other than nodes.
	Skipped = "SchedulingSkipped"
	// Rejected pods wait for a correction, of themselves or of the configuration.
	Rejected = "Rejected"
)

const (
	maxMessageBytes = 1024
	// explainAfter spares the write for a pod that waits only a moment.
	explainAfter = 500 * time.Millisecond
)

// Status says why a pod has no node.
type Status struct{ Reason, Message, NominatedNode string }

// Explain sets the status of a pod for as long as it has no node, and adds an event.
func (w *Writer) Explain(pod *workload.Pod, status Status) {
	state, waits := w.Pods.Waiting(pod.UID)
	if !waits {
		return
	}
	key, write := "status of pod "+string(pod.UID), func(ctx context.Context) error { return w.writeStatus(ctx, pod, status) }
	if state.Unschedulable != (status.Reason == v1.PodReasonUnschedulable) || status.NominatedNode != "" {
		w.explanations.drop(key)
		w.signals.put(key, 0, write)
	} else {
		w.signals.drop(key)
		w.explanations.put(key, explainAfter, write)
	}
}

// Unexplain drops what has yet to be written about a pod that waits no longer.
func (w *Writer) Unexplain(pod *workload.Pod) {
	key := "status of pod " + string(pod.UID)
	w.signals.drop(key)
	w.explanations.drop(key)
	w.events.drop(key)
}

// statusPatch is a strategic merge patch. Its UID or resource version is a precondition.
type statusPatch struct {
	Metadata struct {
		UID             types.UID `json:"uid,omitempty"`
		ResourceVersion string    `json:"resourceVersion,omitempty"`
	} `json:"metadata"`
	Status struct {
		Conditions        []condition `json:"conditions,omitempty"`
		NominatedNodeName *string     `json:"nominatedNodeName,omitempty"`
		Phase             v1.PodPhase `json:"phase,omitempty"`
		Reason            string      `json:"reason,omitempty"`
		Message           string      `json:"message,omitempty"`
	} `json:"status"`
}

// condition leaves out a time that is not set, where v1.PodCondition would erase the pod's.
type condition struct {
	Type               v1.PodConditionType `json:"type"`
	Status             v1.ConditionStatus  `json:"status"`
	Reason             string              `json:"reason"`
	Message            string              `json:"message"`
	LastTransitionTime *metav1.Time        `json:"lastTransitionTime,omitempty"`
}

func (w *Writer) patchStatus(ctx context.Context, pod *workload.Pod, patch *statusPatch) (*v1.Pod, error) {
	body, _ := json.Marshal(patch) // these types always marshal
	return w.Kube.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, body, metav1.PatchOptions{}, "status")
}

// writeStatus names the resource version, so that it can never undo a bind's condition.
func (w *Writer) writeStatus(ctx context.Context, pod *workload.Pod, status Status) error {
	before, waits := w.Pods.Waiting(pod.UID)
	message := clip(status.Message)
	after := mirror.Waiting{
		Status: mirror.StatusDigest(status.Reason, message, status.NominatedNode), Explained: true, Unschedulable: status.Reason == v1.PodReasonUnschedulable,
	}
	if !waits || before.Status == after.Status {
		return nil
	}
	var patch statusPatch
	patch.Metadata.ResourceVersion, patch.Status.NominatedNodeName = before.ResourceVersion, &status.NominatedNode
	patch.Status.Conditions = []condition{{Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: status.Reason, Message: message}}
	if !before.Explained {
		patch.Status.Conditions[0].LastTransitionTime = new(metav1.Now())
	}
	written, err := w.patchStatus(ctx, pod, &patch)
	if err != nil {
		return w.unlessForbidden("the status of waiting pods", err)
	}
	after.ResourceVersion = written.ResourceVersion
	w.Pods.Wrote(pod.UID, before, after)

	// kubectl describe shows events, but not the message of a condition. A large backlog does
	// without them: they would double its writes.
	if w.events.queue.Len() >= burstSize || w.explanations.queue.Len()+w.signals.queue.Len() >= burstSize {
		return nil
	}
	reason := "FailedScheduling"
	if status.Reason == Rejected {
		reason = Rejected
	}
	w.events.put("status of pod "+string(pod.UID), 0, func(ctx context.Context) error {
		return w.writeEvent(ctx, Reference(pod), v1.EventTypeWarning, reason, message)
	})
	return nil
}

// Reference names a pod in an event.
func Reference(pod *workload.Pod) v1.ObjectReference {
	return v1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

// Event tells of something that has happened to an object. kind is Normal or Warning.
func (w *Writer) Event(about v1.ObjectReference, kind, reason, message string) {
	lane := w.actions // it must not wait behind the events of a backlog
	if reason == "Scheduled" {
		lane = w.events
	}
	lane.put("event "+reason+" of "+string(about.UID), 0, func(ctx context.Context) error { return w.writeEvent(ctx, about, kind, reason, message) })
}

func (w *Writer) writeEvent(ctx context.Context, about v1.ObjectReference, kind, reason, message string) error {
	now := metav1.Now()
	name := fmt.Sprintf("%s.%x", strings.TrimRight(about.Name[:min(len(about.Name), 200)], ".-"), now.UnixNano())
	_, err := w.Kube.CoreV1().Events(about.Namespace).Create(ctx, &v1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: name}, InvolvedObject: about, Type: kind, Reason: reason, Message: clip(message),
		Source: v1.EventSource{Component: workload.SchedulerName}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	return w.unlessForbidden("events", err)
}

// clip also makes one line of it, since kubectl's tables show only the first.
func clip(message string) string {
	message = strings.ReplaceAll(message, "\n", "; ")
	return strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")
}
