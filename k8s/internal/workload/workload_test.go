package workload

import (
	"maps"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/resource"
)

type pairs = map[string]string

func cores(amount string) v1.ResourceRequirements {
	return v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: apiresource.MustParse(amount)}}
}

func newPod(labels, annotations pairs) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: "pod", UID: "uid", Labels: labels, Annotations: annotations},
		Spec:       v1.PodSpec{SchedulerName: SchedulerName, Containers: []v1.Container{{Name: "main", Resources: cores("1")}}},
	}
}

func read(t *testing.T, r *Reader, pod *v1.Pod) *Pod {
	t.Helper()
	record, matters := r.Read(pod)
	if !matters {
		t.Fatalf("%s is of no concern", pod.Name)
	}
	return &record
}

func TestSiblingsShareTheirParts(t *testing.T) {
	r := NewReader(false)
	daemon := func(node string) *v1.Pod {
		pod := newPod(pairs{"app": "agent"}, pairs{"example.org/own": node})
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet"}}
		pod.Spec.Volumes = []v1.Volume{{Name: "token-" + node, VolumeSource: v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{}}}}
		pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{
			NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchFields: []v1.NodeSelectorRequirement{{Key: "metadata.name", Operator: v1.NodeSelectorOpIn, Values: []string{node}}}}},
		}}}
		return pod
	}
	a, b := read(t, r, daemon("a")), read(t, r, daemon("b"))
	if a.Meta != b.Meta || a.Spec != b.Spec || a.RequiredNode != "a" || b.RequiredNode != "b" || a.Volumes {
		t.Errorf("got %+v and %+v", a, b)
	}
	if other := read(t, r, newPod(pairs{"app": "other"}, nil)); other.Meta == a.Meta || other.Spec == a.Spec {
		t.Error("an unlike pod shares a part")
	}
}

func TestSize(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*v1.Pod)
		vcore int64
	}{
		"init container": {func(pod *v1.Pod) { pod.Spec.InitContainers = []v1.Container{{Resources: cores("3")}} }, 3000},
		"sidecar": {func(pod *v1.Pod) {
			pod.Spec.InitContainers = []v1.Container{{Resources: cores("3"), RestartPolicy: new(v1.ContainerRestartPolicyAlways)}}
		}, 4000},
		"overhead":  {func(pod *v1.Pod) { pod.Spec.Overhead = cores("250m").Requests }, 1250},
		"pod level": {func(pod *v1.Pod) { pod.Spec.Resources = new(cores("5")) }, 5000},
		"shrinking": {func(pod *v1.Pod) {
			pod.Status.ContainerStatuses = []v1.ContainerStatus{{Name: "main", Resources: new(cores("2"))}}
		}, 2000},
		"huge": {func(pod *v1.Pod) { pod.Spec.Containers[0].Resources = cores("9E") }, maxAmount},
	} {
		pod := newPod(nil, nil)
		c.edit(pod)
		if size := read(t, NewReader(false), pod).Size.Vector; size.Get(resource.VCore) != c.vcore || size.Get(resource.Pods) != 1 {
			t.Errorf("%s: got %v, want %d vcore and one pod", name, size, c.vcore)
		}
	}
}

func TestAppID(t *testing.T) {
	for _, c := range []struct {
		labels, annotations pairs
		unique              bool
		want                string
	}{
		{pairs{appKey: "a", "applicationId": "c"}, pairs{appKey: "b"}, false, "a"},
		{pairs{"applicationId": "c"}, pairs{appKey: "b"}, false, "b"},
		{pairs{"spark-app-selector": "d"}, nil, true, "d"},
		{nil, nil, false, "yunikorn-lab-autogen"},
		{nil, nil, true, "lab-uid"},
		{pairs{"applicationId": "lab-uniqueautogen"}, nil, false, "lab-uid"},
		// An admission controller's ID must not split or merge a group.
		{pairs{"applicationId": "lab-uniqueautogen"}, pairs{volcanoGroupKey: "g"}, false, "lab-g"},
		{pairs{"applicationId": "yunikorn-lab-autogen"}, pairs{volcanoGroupKey: "g"}, false, "lab-g"},
	} {
		if got, shared := read(t, NewReader(false), newPod(c.labels, c.annotations)).AppID(c.unique); got != c.want || shared != (got == "yunikorn-lab-autogen") {
			t.Errorf("%v and %v give %s (shared: %t), want %s", c.labels, c.annotations, got, shared, c.want)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	const workers = `{"name": "workers", "minMember": 2, "minResource": {"cpu": "1"}}`
	for _, c := range [][3]string{
		{taskGroupsKey, `[` + workers, "unexpected end"},
		{taskGroupsKey, `[` + workers + `,` + workers + `]`, "declared twice"},
		{taskGroupsKey, `[{"minMember": 1}]`, "no name"},
		{taskGroupsKey, `[{"name": "workers", "minMember": 1}]`, "no minResource"},
		{taskGroupsKey, `[{"name": "workers", "minMember": 1000000000, "minResource": {}}]`, "from 1 to 50000"},
		{taskGroupsKey, `[{"name": "workers", "minMember": 1, "minResource": {"cpu": "-1"}}]`, "negative"},
		{taskGroupKey, "wrokers", "no group"},
		{parametersKey, "gangSchedulingStyle=Firm", "not Hard or Soft"},
		{parametersKey, "placeholderTimeoutInSeconds=1m", "not a number"},
		{userKey, "alice", "invalid character"},
		{RuntimeKey, "2d", "not a positive duration"},
		{kueue + "podset-required-topology", "", "not the key of a node label"},
	} {
		annotations := pairs{taskGroupsKey: `[` + workers + `]`}
		maps.Copy(annotations, pairs{c[0]: c[1]})
		if fault := read(t, NewReader(false), newPod(nil, annotations)).Fault; !strings.Contains(fault, c[0]) || !strings.Contains(fault, c[2]) {
			t.Errorf("%s: %s gives %q, want the key and %q", c[0], c[1], fault, c[2])
		}
	}
}

func TestQuota(t *testing.T) {
	for _, c := range []struct {
		annotations pairs
		vcore       int64
		fault       bool
	}{
		{pairs{yunikorn + "namespace.quota": `{"cpu": "1500m", "nvidia.com/gpu": 2}`, yunikorn + "namespace.max.cpu": "9"}, 1500, false},
		{pairs{yunikorn + "namespace.max.cpu": "2"}, 2000, false},
		{pairs{yunikorn + "namespace.quota": `{"cpu": "0"}`}, 0, false},
		{pairs{yunikorn + "namespace.quota": `cpu: 1`}, 0, true},
		{pairs{yunikorn + "namespace.maxApps": "-1"}, 0, true},
	} {
		quota, err := QuotaOf(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: c.annotations}})
		if quota.Max.Get(resource.VCore) != c.vcore || (quota.Max == nil) != (c.vcore == 0) || (err != nil) != c.fault {
			t.Errorf("%v gives %v, %v", c.annotations, quota.Max, err)
		}
	}
}
