package mirror

import (
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// PodGroupResources are the two kinds of PodGroup.
var PodGroupResources = map[workload.GroupKind]schema.GroupVersionResource{
	workload.PluginsGroup: {Group: "scheduling.x-k8s.io", Version: "v1alpha1", Resource: "podgroups"},
	workload.VolcanoGroup: {Group: "scheduling.volcano.sh", Version: "v1beta1", Resource: "podgroups"},
}

// PodGroup is what the scheduler reads of either kind.
type PodGroup struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              PodGroupSpec   `json:"spec"`
	Status            PodGroupStatus `json:"status"`

	Kind workload.GroupKind `json:"-"`
	// Fault says why the spec cannot be used.
	Fault string `json:"-"`
}

// PodGroupSpec has the fields of both kinds.
type PodGroupSpec struct {
	MinMember              int             `json:"minMember"`
	MinTaskMember          map[string]int  `json:"minTaskMember"`
	MinResources           v1.ResourceList `json:"minResources"`
	Queue                  string          `json:"queue"`
	ScheduleTimeoutSeconds int32           `json:"scheduleTimeoutSeconds"`
}

// PodGroupStatus has the fields that the scheduler writes, which both kinds share.
type PodGroupStatus struct {
	Phase     string `json:"phase"`
	Running   int    `json:"running"`
	Succeeded int    `json:"succeeded"`
}

// Timeout is how long room is kept for members that the group's minResources promise.
func (g *PodGroup) Timeout() time.Duration {
	if g.Spec.ScheduleTimeoutSeconds > 0 {
		return time.Duration(g.Spec.ScheduleTimeoutSeconds) * time.Second
	}
	return workload.DefaultGangTimeout
}

func newPodGroupInformer(client dynamic.Interface, kind workload.GroupKind) cache.SharedIndexInformer {
	informer := dynamicinformer.NewFilteredDynamicInformer(client, PodGroupResources[kind], metav1.NamespaceAll, noResync, nil, nil).Informer()
	_ = informer.SetTransform(func(obj any) (any, error) { // fails only for an informer that has started
		raw, isRaw := obj.(*unstructured.Unstructured)
		if !isRaw {
			return obj, nil
		}
		group := &PodGroup{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, group); err != nil {
			group = &PodGroup{Fault: fmt.Sprintf("PodGroup %s is malformed: %v", raw.GetName(), err)}
		}
		group.Kind = kind
		group.ObjectMeta = metav1.ObjectMeta{Namespace: raw.GetNamespace(), Name: raw.GetName(), UID: raw.GetUID(), ResourceVersion: raw.GetResourceVersion()}
		return group, nil
	})
	return informer
}
