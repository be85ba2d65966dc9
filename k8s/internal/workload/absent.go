package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/allot-scheduler/allot/internal/msg"
)

// Absent returns the record, without UID and name, of a member of a task group that does
// not exist yet. like is a pod of the gang. If it is of the same task group, the member
// also has its labels and host ports, and its constraints where the group states none.
func Absent(group *TaskGroup, like *Pod) Pod {
	from := &like.Trimmed.Spec
	spec := v1.PodSpec{
		Containers:   []v1.Container{{Name: "pause", Resources: v1.ResourceRequirements{Requests: group.MinResource}}},
		NodeSelector: group.NodeSelector, Tolerations: group.Tolerations, Affinity: group.Affinity,
		TopologySpreadConstraints: group.TopologySpreadConstraints,
		Priority:                  from.Priority, PriorityClassName: from.PriorityClassName, PreemptionPolicy: from.PreemptionPolicy,
	}
	meta := *like.Meta
	meta.Labels, meta.Task, meta.Runtime, meta.Placeholder = map[string]string{}, group.Name, group.Runtime, true
	meta.Tags = slices.DeleteFunc(slices.Clone(like.Tags), func(tag msg.Tag) bool { return strings.HasPrefix(tag.Key, "kubernetes.io/label/") })
	if like.Task == group.Name {
		maps.Copy(meta.Labels, like.Labels)
		meta.Runtime = cmp.Or(group.Runtime, like.Runtime)
		inherit(&spec, from)
	}
	maps.Copy(meta.Labels, group.Labels)
	return Pod{Meta: &meta, Spec: newSpec(&v1.Pod{Spec: spec}), Created: like.Created, OpenSeats: -1}
}

func inherit(spec, from *v1.PodSpec) {
	spec.Affinity, spec.ActiveDeadlineSeconds = cmp.Or(spec.Affinity, from.Affinity), from.ActiveDeadlineSeconds
	if spec.NodeSelector == nil {
		spec.NodeSelector = from.NodeSelector
	}
	if spec.Tolerations == nil {
		spec.Tolerations = from.Tolerations
	}
	if spec.TopologySpreadConstraints == nil {
		spec.TopologySpreadConstraints = from.TopologySpreadConstraints
	}
	for _, container := range from.Containers {
		spec.Containers[0].Ports = append(spec.Containers[0].Ports, container.Ports...)
	}
}

// StandIn returns a pod that shows an absent member to autoscalers. It is never bound. It
// has only the labels of its task group, or the controller of the real members would adopt it.
func StandIn(absent *Pod, group *TaskGroup, app string, owner *Pod, image string) *v1.Pod {
	pod := absent.Trimmed.DeepCopy()
	pod.ObjectMeta = metav1.ObjectMeta{
		Namespace: absent.Namespace, GenerateName: "tg-" + strings.TrimRight(owner.Name[:min(len(owner.Name), 48)], ".") + "-",
		Labels:          group.Labels,
		Annotations:     map[string]string{placeholderKey: "true", appKey: app, taskGroupKey: group.Name, SeatAnnotation: string(absent.UID)},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: owner.Name, UID: owner.UID}},
	}
	spec, container := &pod.Spec, &pod.Spec.Containers[0]
	spec.SchedulerName, spec.RestartPolicy = SchedulerName, v1.RestartPolicyNever
	spec.Priority, spec.PreemptionPolicy = nil, nil // they follow from the priority class
	spec.TerminationGracePeriodSeconds, spec.AutomountServiceAccountToken = new(int64(0)), new(false)
	// These satisfy the strictest of the Pod Security Standards.
	container.Image, container.Resources.Limits = image, container.Resources.Requests
	container.SecurityContext = &v1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &v1.Capabilities{Drop: []v1.Capability{"ALL"}},
		SeccompProfile: &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault},
	}
	return pod
}

// Remainder returns as many members of like's size as fit in what total has beyond some pods.
func Remainder(total v1.ResourceList, pods []*Pod, like *Pod) TaskGroup {
	requests := func(pod *Pod) v1.ResourceList {
		return resourcehelper.PodRequests(pod.Trimmed, resourcehelper.PodResourcesOptions{})
	}
	group := TaskGroup{Name: like.Task, MinResource: requests(like)}
	left, each := inEngineUnits(total), inEngineUnits(group.MinResource)
	for _, pod := range pods {
		for name, amount := range inEngineUnits(requests(pod)) {
			if _, named := left[name]; named {
				left[name] = max(0, left[name]-amount)
			}
		}
	}
	var counts []int64
	for name, amount := range left {
		if each[name] > 0 {
			counts = append(counts, amount/each[name])
		}
	}
	if len(counts) > 0 {
		group.MinMember = int(min(slices.Min(counts), MaxMembers))
	}
	return group
}
