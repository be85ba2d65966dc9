//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

const (
	skipped  = "SchedulingSkipped"
	rejected = "Rejected"
)

func refusedBindIsRetried(s scenario) {
	var allowed atomic.Bool
	s.JudgeBinds(s, s.name, func(string) error {
		if !allowed.Load() {
			return errors.New("not before the audit")
		}
		return nil
	})
	s.addNode("1", twoCores)
	plain, gang := s.workload("plain", "bob"), s.workload("gang", "bob")
	gang.Size.CPU = "500m"
	s.submit(plain, 1)
	s.submit(gang, 2, inGang(2, 300))
	s.expectWhy(s.expectWaiting(plain, 1, v1.PodReasonSchedulerError, "not before the audit")[0], "not before the audit")
	s.expectWaiting(gang, 2, v1.PodReasonSchedulerError, "not before the audit")
	expectReply(s.T, http.DefaultClient, "http://"+s.addr+"/ws/v1/metrics", nil, `allot_bind_failures_total{cause="refused"}`)
	allowed.Store(true)
	s.await(plain, 1, 0)
	s.await(gang, 2, 0)
}

const budget = `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: guarded, namespace: %s}
spec:
  minAvailable: 1
  selector: {matchLabels: {applicationId: %s}}
`

// preemptionIsAnnounced has victims with a finalizer, so that they linger as real ones do.
func preemptionIsAnnounced(s scenario) {
	node := s.addNode("1", twoCores)
	open, guarded, owner := s.workload("open", "bob"), s.workload("guarded", "bob"), s.workload("owner", "alice")
	open.Queue, guarded.Queue, owner.Queue = "root.disruption.borrower", "root.disruption.borrower", "root.disruption.owner"
	linger := func(pod *v1.Pod) { pod.Finalizers = []string{SlowToStop} }
	s.apply(fmt.Sprintf(budget, s.name, guarded.App))
	// But for its budget, the younger would be the first victim.
	for _, w := range []Workload{open, guarded} {
		s.submit(w, 1, linger)
		s.await(w, 1, 0)
	}
	for i, w := range []Workload{open, guarded} {
		s.submit(owner, 1)
		var victim v1.Pod
		Eventually(s, func() error {
			victim = s.pods(w, v1.PodRunning)[0]
			c, preemptor := conditionOf(victim, v1.DisruptionTarget), s.pods(owner, v1.PodPending)[0]
			if c.Reason != v1.PodReasonPreemptionByScheduler || victim.DeletionTimestamp == nil || preemptor.Status.NominatedNodeName != node {
				return fmt.Errorf("%s has %+v, and the preemptor is nominated for %q", victim.Name, c, preemptor.Status.NominatedNodeName)
			}
			return nil
		})
		s.expectEvent(victim, "Preempted by "+s.name+"/"+s.expectWaiting(owner, 1, skipped, "preempted work")[0].Name)
		if w.App == guarded.App {
			s.expectEvent(victim, "breaks the disruption budget", "guarded")
		}
		s.kubectl("patch", "pod", victim.Name, `--patch={"metadata":{"finalizers":null}}`)
		s.await(owner, i+1, 0)
	}
}

func preferencesAreFollowed(s scenario) {
	// But for preferences, the emptiest node would be chosen each time.
	s.addNode("1", roomy, func(node *v1.Node) {
		node.Spec.Taints = []v1.Taint{{Key: "old", Effect: v1.TaintEffectPreferNoSchedule}}
	})
	s.addNode("2", roomy)
	s.addNode("3", fourCores, labelled("disk", "fast"))
	fast, near, plain := s.workload("fast", "bob"), s.workload("near", "bob"), s.workload("plain", "bob")
	s.submit(fast, 2, func(pod *v1.Pod) {
		pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{{
			Weight: 1, Preference: v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{Key: "disk", Operator: v1.NodeSelectorOpExists}}},
		}}}}
	})
	s.await(fast, 2, 0)
	s.submit(near, 3, func(pod *v1.Pod) {
		pod.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: beside(fast)}},
		}}
	})
	s.await(near, 3, 0)
	s.submit(plain, 2)
	s.await(plain, 2, 0)
	s.expectOn(fast, map[string]int{"3": 2})
	s.expectOn(near, map[string]int{"3": 2, "2": 1})
	s.expectOn(plain, map[string]int{"2": 2})
}

func beside(w Workload) v1.PodAffinityTerm {
	return v1.PodAffinityTerm{LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"applicationId": w.App}}, TopologyKey: v1.LabelHostname}
}

func podsSpreadAndAttract(s scenario) {
	s.addNode("1", roomy, labelled("zone", "a"))
	s.addNode("2", roomy, labelled("zone", "b"))
	s.addNode("3", Size{CPU: "1", Memory: "1Gi"}, labelled("zone", "c"))
	spread, follower := s.workload("spread", "bob"), s.workload("follower", "bob")
	s.submit(follower, 1, func(pod *v1.Pod) {
		pod.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{beside(spread)}}}
		pod.Spec.Containers[0].Resources.Requests = Size{CPU: "2", Memory: "1Gi"}.Resources()
	})
	s.expectWaiting(follower, 1, v1.PodReasonUnschedulable, "pod affinity rules")
	s.submit(spread, 7, func(pod *v1.Pod) {
		pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: beside(spread).LabelSelector},
		}
	})
	s.expectWaiting(spread, 2, v1.PodReasonUnschedulable, "topology spread")
	s.await(spread, 5, 2)
	s.await(follower, 1, 0)
	s.addNode("4", roomy, labelled("zone", "c"))
	s.await(spread, 7, 0)
}

// plainPodIsRepelled has pods that wait already when an anti-affinity against some of them arrives.
func plainPodIsRepelled(s scenario) {
	unwanted, other, loner := s.workload("unwanted", "bob"), s.workload("other", "bob"), s.workload("loner", "bob")
	s.submit(unwanted, 1)
	s.submit(other, 1)
	s.expectWaiting(other, 1, v1.PodReasonUnschedulable)
	s.submit(loner, 1, func(pod *v1.Pod) {
		pod.Spec.NodeName, pod.Spec.Affinity = s.name+"-1", awayFrom(map[string]string{"applicationId": unwanted.App})
	})
	s.await(loner, 1, 0)
	s.addNode("1", roomy)
	s.await(other, 1, 0)
	s.expectWhy(s.pods(unwanted, v1.PodPending)[0], "existing pods anti-affinity")
	s.finishAll(loner)
	s.await(unwanted, 1, 0)
}

func labelAndCordonWakePods(s scenario) {
	node := s.addNode("1", roomy, cordon)
	w := s.workload("app", "bob")
	s.submit(w, 1, func(pod *v1.Pod) { pod.Spec.NodeSelector["disk"] = "fast" })
	pod := s.name + "/" + s.expectWaiting(w, 1, v1.PodReasonUnschedulable, "were unschedulable")[0].Name
	s.expectOutput([]string{"why", pod}, "were unschedulable")
	s.expectOutput([]string{"nodes", node}, "cordoned")
	s.kubectl("uncordon", node)
	s.expectWhy(s.pods(w, v1.PodPending)[0], "node affinity/selector")
	s.kubectl("label", "node", node, "disk=fast")
	s.await(w, 1, 0)
}

func namespaceQuotaHolds(s scenario) {
	s.addNode("1", roomy)
	limited := s.newScenario(s.T, s.name+"-limited")
	limited.pool = s.pool
	setQuota := func(quota string) {
		s.kubectl("annotate", "--overwrite", "namespace", limited.name, "yunikorn.apache.org/namespace.quota="+quota)
	}
	setQuota(`{"cpu": "1"}`)
	w := Workload{App: "one-id", User: "bob", Size: oneCore}
	s.submit(w, 1)
	s.await(w, 1, 0)
	limited.submit(w, 3)
	limited.expectWaiting(w, 2, skipped, "root."+limited.name, "1 of 1 vcore")
	setQuota(`{"cpu": "2"}`)
	limited.await(w, 2, 1)

	setQuota(`{"cpu": "two"}`)
	w.App = "later"
	limited.submit(w, 1)
	limited.expectWaiting(w, 1, rejected, "namespace.quota", "malformed")
	setQuota("")
	limited.await(w, 1, 0)
}

func unlabelledPodsKeepTheirQueues(s scenario) {
	s.addNode("1", roomy)
	for _, queue := range []string{"large", "small"} {
		s.submit(Workload{Queue: "root." + queue, User: "bob", Size: oneCore}, 2, func(pod *v1.Pod) { pod.GenerateName = queue + "-" })
	}
	var unlabelled Workload
	waiting := s.expectWaiting(unlabelled, 1, skipped, "root.small")
	if s.await(unlabelled, 3, 1); !strings.HasPrefix(waiting[0].Name, "small-") {
		s.Errorf("%s waits for the max of root.small", waiting[0].Name)
	}
}

func rejectedPodsWaitForTheirQueue(s scenario) {
	s.addNode("1", roomy)
	w := Workload{App: s.name, Queue: "root.later", User: "stray", Size: oneCore}
	s.submit(w, 2)
	s.expectWhy(s.expectWaiting(w, 2, rejected, "root.later")[0], "rejected", "root.later")
	s.SetQueues(s, nativeQueues(s.T)+"          - name: later\n")
	s.await(w, 2, 0)
}

func malformedPodsWait(s scenario) {
	s.addNode("1", roomy)
	for i, c := range [][2]string{
		{UserAnnotation, "bob"},
		{"yunikorn.apache.org/task-groups", `[{"name": "workers", "minMember": "two"}]`},
		{"allot-scheduler/topology-required", "a rack"},
		{runtimeLabel, "2d"},
	} {
		w := s.workload(fmt.Sprint("app-", i), "bob")
		s.submit(w, 1, annotated(c[0], c[1]))
		pod := s.expectWaiting(w, 1, rejected, c[0])[0]
		s.kubectl("annotate", "pod", pod.Name, c[0]+"-")
		s.await(w, 1, 0)
	}
}

func unschedulableWithinQuota(s scenario) {
	s.addNode("1", Size{CPU: "1", Memory: "64Gi"})
	w := s.workload("app", "bob")
	s.submit(w, 5)
	s.expectWaiting(w, 2, v1.PodReasonUnschedulable)
	s.expectWaiting(w, 2, skipped)

	// Other work uses up the quota, and then more nodes would not help.
	filler := s.workload("filler", "bob")
	s.submit(filler, 2, func(pod *v1.Pod) { pod.Spec.NodeName = s.name + "-1" })
	s.expectWaiting(w, 4, skipped, "root.autoscaler", "3 of 3 vcore")
}

func deadlineIsRunTime(s scenario) {
	s.addNode("1", roomy)
	// The queue's runtime.max is an hour. A deadline above it is only a bound, and no fault.
	for seconds, want := range map[int64]string{600: "600s", 7200: ""} {
		w := s.workload(fmt.Sprint(seconds), "bob")
		s.submit(w, 1, func(pod *v1.Pod) { pod.Spec.ActiveDeadlineSeconds = &seconds })
		s.await(w, 1, 0)
		var app struct {
			Allocations []struct{ AllocationTags map[string]string }
		}
		Must(s, Get(s.addr, Partition+"/application/"+w.App, &app))
		if got := app.Allocations[0].AllocationTags[runtimeLabel]; got != want {
			s.Errorf("a deadline of %d s gives the run time %q, want %q", seconds, got, want)
		}
	}
	w := s.workload("declared", "bob")
	s.submit(w, 1, annotated(runtimeLabel, "2h"))
	s.expectWaiting(w, 1, rejected, "runtime.max")
}
