//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

// expectPlaceholderPods waits until the scenario has just so many, all with a reason in PodScheduled.
func (s scenario) expectPlaceholderPods(count int, reason string) {
	s.Helper()
	Eventually(s, func() error {
		pods := slices.DeleteFunc(s.list(metav1.ListOptions{}), func(pod v1.Pod) bool { return !IsPlaceholder(&pod) })
		if len(pods) != count || slices.ContainsFunc(pods, func(pod v1.Pod) bool { return conditionOf(pod, v1.PodScheduled).Reason != reason }) {
			return fmt.Errorf("there are %d placeholder pods, want %d that are %q", len(pods), count, reason)
		}
		return nil
	})
}

// absentMembersAreShown is how Spark starts: only the driver exists until it runs.
func absentMembersAreShown(s scenario) {
	s.addNode("1", twoCores)
	w, other := s.workload("app", "bob"), s.workload("other", "alice")
	s.submit(w, 1, inGang(4, 300))
	s.expectWaiting(w, 1, v1.PodReasonUnschedulable, "gang of 4")
	s.expectPlaceholderPods(3, v1.PodReasonUnschedulable)

	s.addNode("2", twoCores)
	s.await(w, 1, 0)
	s.expectPlaceholderPods(0, "")
	s.submit(other, 1)
	s.expectWaiting(other, 1, v1.PodReasonUnschedulable)
	s.submit(w, 3, inGang(4, 300))
	s.await(w, 4, 0)
	s.await(other, 0, 1)
}

func softGangGoesOnSingly(s scenario) {
	s.addNode("1", twoCores)
	w := s.workload("app", "bob")
	s.submit(w, 3, inGang(3, 300), annotated("yunikorn.apache.org/schedulingPolicyParameters", "placeholderTimeoutInSeconds=2"))
	s.await(w, 2, 1)
}

// testAdoptedPlaceholders starts with what Apache's shim leaves of a gang that runs and of one that waits.
func (b *bed) testAdoptedPlaceholders(t *testing.T) {
	s := b.newScenario(t, "migration")
	node := s.addNode("1", fourCores)
	started, waiting := s.workload("started", "bob"), s.workload("waiting", "alice")
	onNode := func(pod *v1.Pod) { pod.Spec.NodeName = node }
	placeholder := func(pod *v1.Pod) {
		pod.Annotations["internal.yunikorn.apache.org/placeholder"] = "true"
		pod.Labels = map[string]string{"yunikorn.apache.org/app-id": pod.Labels["applicationId"], "yunikorn.apache.org/queue": pod.Labels["queue"]}
		delete(pod.Annotations, UserAnnotation)
	}
	s.submit(started, 2, inGang(3, 300), placeholder, onNode)
	s.submit(started, 1, inGang(3, 300), onNode)
	s.submit(waiting, 2, inGang(2, 300), placeholder)
	s.submit(waiting, 2, inGang(2, 300))

	b.startScheduler(t, Account)
	s.expectWaiting(waiting, 2, v1.PodReasonUnschedulable)
	s.expectPlaceholderPods(2, "")
	s.submit(started, 2, inGang(3, 300))
	s.expect(started, 3, 0)
	s.expectPlaceholderPods(0, "")
	s.finishAll(started)
	s.expect(waiting, 2, 0)
}

func inKueueGroup(size int) func(*v1.Pod) {
	return func(pod *v1.Pod) {
		pod.Labels["kueue.x-k8s.io/pod-group-name"] = "group"
		pod.Annotations["kueue.x-k8s.io/pod-group-total-count"] = fmt.Sprint(size)
	}
}

func kueueGroupKeepsToOneRack(s scenario) {
	s.addNode("1", twoCores, labelled("rack", s.name+"-a"))
	s.addNode("2", twoCores, labelled("rack", s.name+"-b"))
	w, oneRack := s.workload("app", "bob"), annotated("kueue.x-k8s.io/podset-required-topology", "rack")
	s.submit(w, 2, inKueueGroup(3), oneRack)
	s.expectWaiting(w, 2, skipped, "needs 1 more")
	s.submit(w, 1, inKueueGroup(3), oneRack)
	s.expectWaiting(w, 3, v1.PodReasonUnschedulable, "rack")
	s.addNode("3", Size{CPU: "1", Memory: "1Gi"}, labelled("rack", s.name+"-b"))
	s.await(w, 3, 0)
	s.expectOn(w, map[string]int{"2": 2, "3": 1})
}

func gangsTakeTheTightestRack(s scenario) {
	for rack, nodes := range map[string]int{"a": 3, "b": 2, "c": 1} {
		for i := range nodes {
			s.addNode(fmt.Sprint(rack, i), twoCores, labelled("rack", s.name+"-"+rack))
		}
	}
	// Nodes and pods come by separate watches, and a gang takes the best rack that it knows of.
	s.expectOutput([]string{"nodes", s.name}, "-a0", "-a1", "-a2", "-b0", "-b1", "-c0")
	required, preferred := s.workload("required", "bob"), s.workload("preferred", "bob")
	s.submit(required, 4, inGang(4, 300), annotated("allot-scheduler/topology-required", "rack"))
	s.await(required, 4, 0)
	s.expectOn(required, map[string]int{"b0": 2, "b1": 2})
	// No rack holds this one, and a preference keeps no gang waiting.
	s.submit(preferred, 7, inKueueGroup(7), annotated("kueue.x-k8s.io/podset-preferred-topology", "rack"))
	s.await(preferred, 7, 0)
	s.expectOn(preferred, map[string]int{"a0": 2, "a1": 2, "a2": 2, "c0": 1})
}

const podGroup = `
apiVersion: %s
kind: PodGroup
metadata: {name: group, namespace: %s}
spec: %s
`

func (s scenario) expectPhase(groups schema.GroupVersionResource, want string) {
	s.Helper()
	Eventually(s, func() error {
		group, err := s.Dynamic.Resource(groups).Namespace(s.name).Get(s.Context(), "group", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if phase, _, _ := unstructured.NestedString(group.Object, "status", "phase"); phase != want {
			return fmt.Errorf("the PodGroup is %q, want %s", phase, want)
		}
		return nil
	})
}

func pluginsGroupStartsWhole(s scenario, groups schema.GroupVersionResource) {
	s.addNode("1", twoCores)
	w := s.workload("app", "bob")
	s.submit(w, 5, func(pod *v1.Pod) { pod.Labels["scheduling.x-k8s.io/pod-group"] = "group" })
	s.expectWaiting(w, 5, skipped, "PodGroup group does not exist")
	s.apply(fmt.Sprintf(podGroup, groups.GroupVersion(), s.name, "{minMember: 3}"))
	s.expectWaiting(w, 3, v1.PodReasonUnschedulable, "gang of 3")
	s.expectPhase(groups, "Scheduling")

	s.addNode("2", twoCores)
	s.await(w, 4, 1)
	s.expectPhase(groups, "Running")
	// The last pod is too few for a gang, but those that have succeeded count.
	s.kubectl("cordon", s.name+"-1", s.name+"-2")
	s.finishAll(w)
	s.addNode("3", twoCores)
	s.await(w, 1, 0)
	s.finishAll(w)
	s.expectPhase(groups, "Finished")
}

// volcanoGroupKeepsRoom has the group that Spark's operator makes: one member, and resources for all.
func volcanoGroupKeepsRoom(s scenario, groups schema.GroupVersionResource) {
	s.addNode("1", twoCores)
	s.apply(fmt.Sprintf(podGroup, groups.GroupVersion(), s.name, `{minMember: 1, minResources: {cpu: "3"}, queue: large}`))
	s.expectPhase(groups, "Inqueue")
	w, other, member := s.workload("app", "bob"), s.workload("other", "alice"), annotated("scheduling.k8s.io/group-name", "group")
	w.Queue = ""
	s.submit(w, 1, member)
	s.expectWaiting(w, 1, v1.PodReasonUnschedulable, "gang of 3")
	s.addNode("2", Size{CPU: "1", Memory: "1Gi"})
	s.await(w, 1, 0)
	s.expectPhase(groups, "Running")

	s.submit(other, 1)
	s.expectWaiting(other, 1, v1.PodReasonUnschedulable)
	s.submit(w, 2, member)
	s.await(w, 3, 0)
	var app struct{ QueueName string }
	if Must(s, Get(s.addr, Partition+"/application/"+w.App, &app)); app.QueueName != "root.large" {
		s.Errorf("the group runs in %s, want its own queue", app.QueueName)
	}
}
