// Package workload turns pods into the small records that the scheduler keeps, and reads
// what their labels and annotations declare.
//
// Most of a pod is the same as in its siblings. A record therefore points to a Spec and a
// Meta that equal pods share, and that are parsed once. All three are never changed.
package workload

import (
	"strconv"
	"unique"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// SchedulerName is YuniKorn's, so that workloads need no change.
const SchedulerName = "yunikorn"

// The scheduler writes these annotations itself. They differ from pod to pod.
const (
	// OpenSeatsAnnotation says for how many more members of a pod's task group room was
	// kept when the pod was bound.
	OpenSeatsAnnotation = "allot-scheduler/open-seats"
	// SeatAnnotation names the absent member that a stand-in shows to autoscalers.
	SeatAnnotation = "allot-scheduler/seat"
)

// Pod is what the scheduler needs of a pod. Records of equal pods are equal by ==.
type Pod struct {
	*Meta
	*Spec
	UID  types.UID
	Name string
	// Node is empty until the pod is bound.
	Node string
	// RequiredNode is the node that a DaemonSet has made the pod for.
	RequiredNode string
	// Seat is the value of SeatAnnotation.
	Seat string
	// Created and Bound are Unix seconds.
	Created, Bound int64
	// OpenSeats is the value of OpenSeatsAnnotation, or -1.
	OpenSeats   int32
	Terminating bool
	// Succeeded pods take no room. They are kept only while they count towards a gang.
	Succeeded bool
}

// maxShared bounds each of a Reader's tables. Sharing only saves work, so a full one starts afresh.
const maxShared = 4096

// Reader makes records. It is not safe for concurrent use.
type Reader struct {
	metas metaTable
	specs specTable
}

// NewReader returns a Reader that ignores all gang declarations if noGangs is set.
func NewReader(noGangs bool) *Reader {
	return &Reader{metas: newMetaTable(noGangs), specs: specTable{byKey: map[string]*Spec{}}}
}

// Read returns a pod's record, or false if the pod is of no concern: it waits for another
// scheduler, was deleted before it had a node, or has ended.
func (r *Reader) Read(pod *v1.Pod) (Pod, bool) {
	ours, bound := pod.Spec.SchedulerName == SchedulerName, pod.Spec.NodeName != ""
	succeeded := pod.Status.Phase == v1.PodSucceeded
	if pod.Status.Phase == v1.PodFailed || !bound && (!ours || succeeded || pod.DeletionTimestamp != nil) ||
		succeeded && groupOf(pod.Labels, pod.Annotations) == (Group{}) {
		return Pod{}, false
	}
	record := Pod{
		Meta: r.metas.share(pod), UID: pod.UID, Name: pod.Name, Seat: pod.Annotations[SeatAnnotation],
		Created: pod.CreationTimestamp.Unix(), OpenSeats: -1, Terminating: pod.DeletionTimestamp != nil, Succeeded: succeeded,
	}
	if succeeded && record.Group == (Group{}) {
		return Pod{}, false
	}
	affinity := pod.Spec.Affinity
	if record.owner == "DaemonSet" {
		record.RequiredNode, affinity = splitRequiredNode(affinity)
	}
	record.Spec = r.specs.share(pod, affinity)
	if bound {
		record.Node, record.Bound = unique.Make(pod.Spec.NodeName).Value(), record.Created
		if scheduled := ScheduledCondition(pod); scheduled != nil && scheduled.Status == v1.ConditionTrue && !scheduled.LastTransitionTime.IsZero() {
			record.Bound = scheduled.LastTransitionTime.Unix()
		}
	}
	if text, written := pod.Annotations[OpenSeatsAnnotation]; written && bound {
		if seats, err := strconv.ParseInt(text, 10, 32); err == nil {
			record.OpenSeats = int32(seats)
		}
	}
	return record, true
}

// Reuse takes what has not changed from an earlier record of the pod. The two are then equal
// by == even if the Reader has since forgotten the shared parts.
func (p *Pod) Reuse(old *Pod) {
	p.UID, p.Name = old.UID, old.Name
	if p.Meta != old.Meta && p.equal(old.Meta) {
		p.Meta = old.Meta
	}
	if p.key == old.key {
		p.Spec = old.Spec
	}
}

// ScheduledCondition returns a pod's condition PodScheduled, or nil.
func ScheduledCondition(pod *v1.Pod) *v1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == v1.PodScheduled {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// splitRequiredNode takes out the node affinity by which the DaemonSet controller names a
// node, so that the pods of one DaemonSet share a Spec.
func splitRequiredNode(affinity *v1.Affinity) (node string, rest *v1.Affinity) {
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return "", affinity
	}
	terms := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	if len(terms) != 1 || len(terms[0].MatchFields) != 1 {
		return "", affinity
	}
	field := terms[0].MatchFields[0]
	switch {
	case field.Key != "metadata.name" || field.Operator != v1.NodeSelectorOpIn || len(field.Values) != 1:
		return "", affinity
	case len(terms[0].MatchExpressions) > 0:
		return field.Values[0], affinity
	}
	return field.Values[0], &v1.Affinity{PodAffinity: affinity.PodAffinity, PodAntiAffinity: affinity.PodAntiAffinity}
}

// Object returns as much of the pod as kube-scheduler's plugins read. It shares its maps and
// slices with the record.
func (p *Pod) Object() *v1.Pod {
	pod := *p.Trimmed
	pod.Namespace, pod.Name, pod.UID, pod.Labels = p.Namespace, p.Name, p.UID, p.Labels
	return &pod
}

// UsesClaim reports whether the pod names a volume claim or a resource claim of its namespace.
func (p *Pod) UsesClaim(name string) bool {
	for _, volume := range p.Trimmed.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && claim.ClaimName == name || volume.Ephemeral != nil && p.Name+"-"+volume.Name == name {
			return true
		}
	}
	for _, claim := range p.Trimmed.Spec.ResourceClaims {
		if claim.ResourceClaimName != nil && *claim.ResourceClaimName == name {
			return true
		}
	}
	for _, made := range p.Trimmed.Status.ResourceClaimStatuses {
		if made.ResourceClaimName != nil && *made.ResourceClaimName == name {
			return true
		}
	}
	return false
}
