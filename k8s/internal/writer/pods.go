package writer

import (
	"context"
	"encoding/json"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// Preempt marks a pod as disrupted, which a Job's failure policy can see, and deletes it. The
// eviction API is not used: a refusal there would strand the victims that have gone already.
func (w *Writer) Preempt(pod *workload.Pod, message string) {
	var patch statusPatch
	patch.Metadata.UID = pod.UID
	patch.Status.Conditions = []condition{{
		Type: v1.DisruptionTarget, Status: v1.ConditionTrue, Reason: v1.PodReasonPreemptionByScheduler,
		Message: clip(message), LastTransitionTime: new(metav1.Now()),
	}}
	w.actions.put("deletion of pod "+string(pod.UID), 0, func(ctx context.Context) error {
		// Invalid means that the name is another pod's by now.
		if _, err := w.patchStatus(ctx, pod, &patch); err != nil && !apierrors.IsInvalid(err) {
			if err = w.unlessForbidden("the condition DisruptionTarget", err); err != nil {
				return err
			}
		}
		return w.delete(ctx, pod)
	})
	w.Event(Reference(pod), v1.EventTypeNormal, "Preempted", message)
}

// Delete deletes a pod, but no later one of its name.
func (w *Writer) Delete(pod *workload.Pod) {
	w.actions.put("deletion of pod "+string(pod.UID), 0, func(ctx context.Context) error { return w.delete(ctx, pod) })
}

func (w *Writer) delete(ctx context.Context, pod *workload.Pod) error {
	err := w.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// Fail ends a pod that has no node.
func (w *Writer) Fail(pod *workload.Pod, reason, message string) {
	w.actions.put("failure of pod "+string(pod.UID), 0, func(ctx context.Context) error {
		state, waits := w.Pods.Waiting(pod.UID)
		if !waits {
			return nil
		}
		var patch statusPatch
		patch.Metadata.ResourceVersion = state.ResourceVersion
		patch.Status.Phase, patch.Status.Reason, patch.Status.Message = v1.PodFailed, reason, message
		_, err := w.patchStatus(ctx, pod, &patch)
		return err
	})
}

// CreateStandIn creates a pod from workload.StandIn.
func (w *Writer) CreateStandIn(pod *v1.Pod) {
	w.actions.put("stand-in for "+pod.Annotations[workload.SeatAnnotation], 0, func(ctx context.Context) error {
		_, err := w.Kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		return w.unlessForbidden("showing autoscalers the members of a gang that do not exist yet", err)
	})
}

// SetPodGroupStatus writes a PodGroup's status.
func (w *Writer) SetPodGroupStatus(group *mirror.PodGroup, status mirror.PodGroupStatus) {
	patch, _ := json.Marshal(map[string]mirror.PodGroupStatus{"status": status}) // these types always marshal
	w.actions.put("status of PodGroup "+string(group.UID), 0, func(ctx context.Context) error {
		groups := w.Dynamic.Resource(mirror.PodGroupResources[group.Kind]).Namespace(group.Namespace)
		_, err := groups.Patch(ctx, group.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		if apierrors.IsNotFound(err) { // Volcano's definition has no subresource for it
			_, err = groups.Patch(ctx, group.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		return w.unlessForbidden("the status of PodGroups", err)
	})
}
