//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

func (b *bed) testGangs(t *testing.T) {
	b.SetQueues(t, testQueues(t))
	b.startScheduler(t, Account)
	b.playTogether(t, map[string]func(scenario){
		"gang":                gangWaitsForAll,
		"gang-timeout":        hardGangTimesOut,
		"two-gangs":           gangsTakeTurns,
		"gang-spread":         gangSpreads,
		"gang-short-of-nodes": gangShortOfNodes,
		"gang-host-port":      membersWithOnePortPart,
		"gang-pools":          stuckGangBlocksNoOtherPool,
		"gang-drf":            gangsInDRFQueue,
	})
}

// taskGroup is what the shim makes a gang's placeholders from.
type taskGroup struct {
	Name         string            `json:"name"`
	MinMember    int               `json:"minMember"`
	MinResource  v1.ResourceList   `json:"minResource"`
	NodeSelector map[string]string `json:"nodeSelector"`
	Labels       map[string]string `json:"labels,omitempty"`
	Affinity     *v1.Affinity      `json:"affinity,omitempty"`
}

// inGang makes a pod one of a Hard gang whose members have its size and keep to its nodes.
func inGang(members, timeoutSeconds int, edits ...func(*taskGroup)) func(*v1.Pod) {
	return func(pod *v1.Pod) {
		group := taskGroup{Name: "workers", MinMember: members, MinResource: pod.Spec.Containers[0].Resources.Requests, NodeSelector: pod.Spec.NodeSelector}
		for _, edit := range edits {
			edit(&group)
		}
		groups, _ := json.Marshal([]taskGroup{group}) // these types always marshal
		pod.Annotations["yunikorn.apache.org/task-group-name"] = group.Name
		pod.Annotations["yunikorn.apache.org/task-groups"] = string(groups)
		pod.Annotations["yunikorn.apache.org/schedulingPolicyParameters"] = fmt.Sprintf(
			"gangSchedulingStyle=Hard placeholderTimeoutInSeconds=%d", timeoutSeconds)
	}
}

// placeholdersOf selects by a label that only the shim uses here.
func placeholdersOf(w Workload) string { return "yunikorn.apache.org/app-id=" + w.App }

// expectSeats waits until the native scheduler keeps room for so many absent members.
func (s scenario) expectSeats(w Workload, count int) {
	s.Helper()
	Eventually(s, func() error {
		var app struct{ Allocations []struct{ Placeholder bool } }
		if err := Get(s.addr, Partition+"/application/"+w.App, &app); err != nil && count > 0 {
			return err
		}
		if got := len(slices.DeleteFunc(app.Allocations, func(a struct{ Placeholder bool }) bool { return !a.Placeholder })); got != count {
			return fmt.Errorf("%s has %d seats, want %d", w.App, got, count)
		}
		return s.CheckLedgers(s.Context(), s.addr)
	})
}

// expectPlaceholders waits until a gang has so many placeholders with a node and so many
// without, and the core's books say the same. The native scheduler's are no pods.
func (s scenario) expectPlaceholders(w Workload, bound, waiting int) {
	s.Helper()
	if native {
		s.expectSeats(w, bound)
		bound, waiting = 0, 0
	}
	Eventually(s, func() error {
		pods := s.list(metav1.ListOptions{LabelSelector: placeholdersOf(w)})
		total := len(pods)
		gotBound := len(slices.DeleteFunc(pods, func(pod v1.Pod) bool { return pod.Spec.NodeName == "" }))
		if gotBound != bound || total-gotBound != waiting {
			return fmt.Errorf("%s has %d placeholders bound and %d waiting, want %d and %d", w.App, gotBound, total-gotBound, bound, waiting)
		}
		return s.CheckLedgers(s.Context(), s.addr)
	})
}

// expectGangWaits checks that the core knows of a gang, and that the gang holds nothing.
func (s scenario) expectGangWaits(w Workload, members int) {
	s.Helper()
	s.expectPlaceholders(w, 0, members)
	s.expect(w, 0, members)
}

func (s scenario) expectGangRuns(w Workload, members int) {
	s.Helper()
	s.expect(w, members, 0)
	s.expectPlaceholders(w, 0, 0)
}

func gangWaitsForAll(s scenario) {
	s.addNode("1", twoCores)
	w := s.workload("app", "bob")
	s.submit(w, 3, inGang(3, 300))
	s.expectGangWaits(w, 3)
	if native {
		s.expectUnschedulable("applicationId="+w.App, 3)
	} else {
		s.expectUnschedulable(placeholdersOf(w), 3)
	}
	s.addNode("2", twoCores)
	s.expectGangRuns(w, 3)
}

func hardGangTimesOut(s scenario) {
	s.addNode("1", twoCores)
	w := s.workload("app", "bob")
	s.submit(w, 3, inGang(3, 5))
	Eventually(s, func() error {
		if failed := len(s.pods(w, v1.PodFailed)); failed != 3 {
			return fmt.Errorf("%d of 3 members have failed", failed)
		}
		return nil
	})
	s.expectPlaceholders(w, 0, 0)
}

// gangsTakeTurns has room for both gangs only if the tainted node is counted. Given two
// places each, neither would ever start.
func gangsTakeTurns(s scenario) {
	s.addNode("tainted", fourCores, addTaint)
	first, second := s.workload("first", "alice"), s.workload("second", "bob")
	for _, w := range []Workload{first, second} {
		w.Size.CPU = "2"
		s.submit(w, 3, inGang(3, 300))
		s.expectGangWaits(w, 3)
	}
	s.addNode("1", fourCores)
	s.addNode("2", fourCores)
	s.expectGangRuns(first, 3)
	s.expectGangWaits(second, 3)
	s.finishAll(first)
	s.expectGangRuns(second, 3)
}

// placeholdersApart repels by a label that only placeholders have. By one of the members'
// labels, each placeholder would repel the pod that is to take its place.
func placeholdersApart(group *taskGroup) {
	group.Labels = map[string]string{"place": group.Name}
	group.Affinity = awayFrom(group.Labels)
}

func gangSpreads(s scenario) {
	// But for the predicates, the big node would get every member.
	s.addNode("1", roomy)
	s.addNode("2", twoCores)
	s.addNode("3", twoCores)
	w := s.workload("app", "bob")
	s.submit(w, 3, repelOthers, inGang(3, 300, placeholdersApart))
	s.expectGangRuns(w, 3)
	s.expectNodes(w, 3)
}

// gangShortOfNodes is the one case in which a waiting gang holds nodes under the shim, which
// tells that members repel each other only once some are placed.
func gangShortOfNodes(s scenario) {
	s.addNode("1", roomy)
	s.addNode("2", twoCores)
	w := s.workload("app", "bob")
	s.submit(w, 3, repelOthers, inGang(3, 300, placeholdersApart))
	if native {
		s.expectUnschedulable("applicationId="+w.App, 3)
		s.expectSeats(w, 0)
	} else {
		s.expectPlaceholders(w, 2, 1)
	}
	s.expect(w, 0, 3)
	s.addNode("3", twoCores)
	s.expectGangRuns(w, 3)
	s.expectNodes(w, 3)
}

// membersWithOnePortPart has a task group that says nothing of the port, so that the shim's
// placeholders share a node.
func membersWithOnePortPart(s scenario) {
	s.addNode("1", fourCores)
	w := s.workload("app", "bob")
	s.submit(w, 2, useHostPort, inGang(2, 300))
	if native {
		s.expectGangWaits(w, 2)
	} else {
		s.expect(w, 1, 1)
	}
	s.addNode("2", fourCores)
	s.expectGangRuns(w, 2)
	s.expectNodes(w, 2)
}

// stuckGangBlocksNoOtherPool has two gangs in one queue. The older waits for its own pool.
func stuckGangBlocksNoOtherPool(s scenario) {
	other := s
	other.pool += "-other"
	s.addNode("1", fourCores)
	other.addNode("2", fourCores)
	filler, stuck, free := s.workload("filler", "bob"), s.workload("stuck", "bob"), s.workload("free", "bob")
	s.submit(filler, 2)
	s.expect(filler, 2, 0)
	s.submit(stuck, 3, inGang(3, 300))
	s.expectGangWaits(stuck, 3)

	other.submit(free, 4, inGang(4, 300))
	s.expectGangRuns(free, 4)
	s.expectGangWaits(stuck, 3)
	s.finishAll(filler)
	s.expectGangRuns(stuck, 3)
}

// gangsInDRFQueue would give each gang two places if shares were evened out pod by pod.
func gangsInDRFQueue(s scenario) {
	first, second := s.workload("first", "alice"), s.workload("second", "bob")
	for _, w := range []Workload{first, second} {
		s.submit(w, 3, inGang(3, 300))
		s.expectGangWaits(w, 3)
	}
	s.addNode("1", fourCores)
	s.expectGangRuns(first, 3)
	s.expectGangWaits(second, 3)
	s.finishAll(first)
	s.expectGangRuns(second, 3)
}
