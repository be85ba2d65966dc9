package workload

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Spec is the part of a pod's spec and status that decides where it can run.
type Spec struct {
	// Trimmed has no metadata, and only the fields that a scheduler reads.
	Trimmed *v1.Pod
	Size    Amounts
	// NodeRules is the same for pods with equal node selectors, required node affinity and tolerations.
	NodeRules string

	Gated     bool
	HostPorts bool
	// Affine pods have required pod affinity or anti-affinity, and Spreads hard spreading.
	Affine, Spreads bool
	// Prefers says that the pod states preferences, and so needs scores.
	Prefers          bool
	Volumes, Devices bool
	// OwnClaims says that the pod's name or UID decides which claims it has or may use.
	OwnClaims bool

	key string
}

// HasClaims reports whether volumes or devices restrict the pod.
func (s *Spec) HasClaims() bool { return s.Volumes || s.Devices }

// AntiAffinity returns the terms by which the pod keeps others away.
func (s *Spec) AntiAffinity() []v1.PodAffinityTerm {
	if affinity := s.Trimmed.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		return affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// Affinity returns the terms that name the pods which this one must be near.
func (s *Spec) Affinity() []v1.PodAffinityTerm {
	if affinity := s.Trimmed.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		return affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// specTable finds a Spec by the protobuf encoding of the trimmed pod.
type specTable struct {
	byKey map[string]*Spec
	// These are reused, so that a known pod costs next to no allocation.
	scratch v1.Pod
	key     []byte
}

func (t *specTable) share(pod *v1.Pod, affinity *v1.Affinity) *Spec {
	t.trim(pod, affinity)
	size := t.scratch.Size()
	t.key = slices.Grow(t.key[:0], size)[:size]
	_, _ = t.scratch.MarshalToSizedBuffer(t.key) // these types always marshal
	spec := t.byKey[string(t.key)]
	if spec == nil {
		if len(t.byKey) >= maxShared {
			clear(t.byKey)
		}
		spec = newSpec(t.scratch.DeepCopy())
		spec.key = string(t.key)
		t.byKey[spec.key] = spec
	}
	return spec
}

func (t *specTable) trim(pod *v1.Pod, affinity *v1.Affinity) {
	from, old := &pod.Spec, &t.scratch.Spec
	t.scratch.Spec = v1.PodSpec{
		Containers:     trimContainers(old.Containers[:0], from.Containers),
		InitContainers: trimContainers(old.InitContainers[:0], from.InitContainers),
		Volumes:        trimVolumes(old.Volumes[:0], from.Volumes),
		Resources:      from.Resources, Overhead: from.Overhead, ResourceClaims: from.ResourceClaims,
		NodeSelector: from.NodeSelector, Affinity: affinity, Tolerations: from.Tolerations,
		TopologySpreadConstraints: from.TopologySpreadConstraints, SchedulingGates: from.SchedulingGates,
		Priority: from.Priority, PriorityClassName: from.PriorityClassName, PreemptionPolicy: from.PreemptionPolicy,
		ActiveDeadlineSeconds: from.ActiveDeadlineSeconds,
	}
	status := &t.scratch.Status
	*status = v1.PodStatus{
		ResourceClaimStatuses: pod.Status.ResourceClaimStatuses,
		ContainerStatuses:     resizing(from.Containers, pod.Status.ContainerStatuses),
		InitContainerStatuses: resizing(from.InitContainers, pod.Status.InitContainerStatuses),
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1.PodResizePending {
			status.Conditions = []v1.PodCondition{{Type: condition.Type, Reason: condition.Reason}}
		}
	}
}

func trimContainers(trimmed, containers []v1.Container) []v1.Container {
	for i := range containers {
		from := &containers[i]
		kept := v1.Container{Name: from.Name, Resources: v1.ResourceRequirements{Requests: from.Resources.Requests}, RestartPolicy: from.RestartPolicy}
		for _, port := range from.Ports {
			if port.HostPort > 0 {
				kept.Ports = append(kept.Ports, port)
			}
		}
		trimmed = append(trimmed, kept)
	}
	return trimmed
}

// trimVolumes drops the kinds of volume that any node can mount.
func trimVolumes(trimmed, volumes []v1.Volume) []v1.Volume {
	for i := range volumes {
		if v := &volumes[i]; v.Projected == nil && v.ConfigMap == nil && v.Secret == nil && v.EmptyDir == nil &&
			v.DownwardAPI == nil && v.HostPath == nil && v.Image == nil && v.NFS == nil && v.CSI == nil {
			trimmed = append(trimmed, *v)
		}
	}
	return trimmed
}

// resizing returns the amounts of the containers that have other than they ask for.
func resizing(containers []v1.Container, statuses []v1.ContainerStatus) (kept []v1.ContainerStatus) {
	for i := range statuses {
		status := &statuses[i]
		at := slices.IndexFunc(containers, func(c v1.Container) bool { return c.Name == status.Name })
		if at < 0 || status.Resources == nil {
			continue
		}
		differs := func(has v1.ResourceList) bool {
			return !maps.EqualFunc(has, containers[at].Resources.Requests, resource.Quantity.Equal)
		}
		if differs(status.Resources.Requests) || status.AllocatedResources != nil && differs(status.AllocatedResources) {
			kept = append(kept, v1.ContainerStatus{
				Name: status.Name, AllocatedResources: status.AllocatedResources, Resources: &v1.ResourceRequirements{Requests: status.Resources.Requests},
			})
		}
	}
	return kept
}

func newSpec(trimmed *v1.Pod) *Spec {
	from := &trimmed.Spec
	requests := resourcehelper.PodRequests(trimmed, resourcehelper.PodResourcesOptions{UseStatusResources: true})
	requests[v1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	hasPorts := func(c v1.Container) bool { return len(c.Ports) > 0 }
	s := &Spec{
		Trimmed: trimmed, Size: AmountsOf(requests), Gated: len(from.SchedulingGates) > 0,
		HostPorts: slices.ContainsFunc(from.Containers, hasPorts) || slices.ContainsFunc(from.InitContainers, hasPorts),
		Volumes:   len(from.Volumes) > 0, Devices: len(from.ResourceClaims) > 0,
	}
	s.OwnClaims = s.Devices || slices.ContainsFunc(from.Volumes, func(v v1.Volume) bool { return v.Ephemeral != nil })
	s.Affine = len(s.Affinity())+len(s.AntiAffinity()) > 0
	for _, constraint := range from.TopologySpreadConstraints {
		hard := constraint.WhenUnsatisfiable == v1.DoNotSchedule
		s.Spreads, s.Prefers = s.Spreads || hard, s.Prefers || !hard
	}
	rules := v1.PodSpec{NodeSelector: from.NodeSelector, Tolerations: from.Tolerations}
	if a := from.Affinity; a != nil {
		s.Prefers = s.Prefers || a.NodeAffinity != nil && len(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
			a.PodAffinity != nil && len(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
			a.PodAntiAffinity != nil && len(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0
		if a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
			rules.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
			}}
		}
	}
	key, _ := rules.Marshal() // these types always marshal
	s.NodeRules = string(key)
	return s
}
