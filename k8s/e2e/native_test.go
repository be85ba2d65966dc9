//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/view"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

func nativeQueues(t *testing.T) string {
	text, err := os.ReadFile("testdata/native.yaml")
	Must(t, err)
	return string(text)
}

// testNative has the scenarios that Apache's shim cannot pass.
func (b *bed) testNative(t *testing.T) {
	if !native {
		t.Skip("only the native scheduler does these")
	}
	b.SetQueues(t, nativeQueues(t))
	b.StartControllers(t, "persistentvolume-binder")
	plugins, volcano := b.Define(t, PluginsPodGroup), b.Define(t, VolcanoPodGroup)
	t.Run("typo and restart", b.testTypoAndRestart)
	t.Run("migration", b.testAdoptedPlaceholders)
	t.Run("large state", b.testLargeState)
	b.startScheduler(t, Account)
	// Many of these keep pods from the core, so no ledgers are compared.
	for name, steps := range map[string]func(scenario){
		"devices":       oneDeviceForThreePods,
		"volumes":       volumesChooseTheNode,
		"refused-bind":  refusedBindIsRetried,
		"disruption":    preemptionIsAnnounced,
		"preferences":   preferencesAreFollowed,
		"spreading":     podsSpreadAndAttract,
		"repelled":      plainPodIsRepelled,
		"quota":         namespaceQuotaHolds,
		"unlabelled":    unlabelledPodsKeepTheirQueues,
		"rejected":      rejectedPodsWaitForTheirQueue,
		"malformed":     malformedPodsWait,
		"autoscaler":    unschedulableWithinQuota,
		"deadline":      deadlineIsRunTime,
		"stand-ins":     absentMembersAreShown,
		"soft-gang":     softGangGoesOnSingly,
		"relabelled":    labelAndCordonWakePods,
		"tightest-rack": gangsTakeTheTightestRack,
		"kueue":         kueueGroupKeepsToOneRack,
		"plugins-group": func(s scenario) { pluginsGroupStartsWhole(s, plugins) },
		"volcano-group": func(s scenario) { volcanoGroupKeepsRoom(s, volcano) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps(b.newScenario(t, name))
		})
	}
}

// await is expect without the ledgers.
func (s scenario) await(w Workload, running, waiting int) {
	s.Helper()
	Eventually(s, func() error {
		gotRunning := len(s.pods(w, v1.PodRunning))
		gotWaiting := len(s.list(metav1.ListOptions{LabelSelector: "applicationId=" + w.App, FieldSelector: "spec.nodeName="}))
		if gotRunning != running || gotWaiting != waiting {
			return fmt.Errorf("%s has %d pods running and %d waiting, want %d and %d", w.App, gotRunning, gotWaiting, running, waiting)
		}
		return nil
	})
}

func conditionOf(pod v1.Pod, kind v1.PodConditionType) v1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return v1.PodCondition{}
}

func hasWords(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// expectWaiting waits until just so many of a workload's pods have a reason in PodScheduled, with
// all the words in its message, and returns them.
func (s scenario) expectWaiting(w Workload, count int, reason string, words ...string) (waiting []v1.Pod) {
	s.Helper()
	Eventually(s, func() error {
		var seen []string
		waiting = slices.DeleteFunc(s.pods(w, v1.PodPending), func(pod v1.Pod) bool {
			c := conditionOf(pod, v1.PodScheduled)
			seen = append(seen, c.Reason+": "+c.Message)
			return c.Reason != reason || !hasWords(c.Message, words)
		})
		if len(waiting) != count {
			return fmt.Errorf("%d pods of %s are %s with %q, want %d; they have %q", len(waiting), w.App, reason, words, count, seen)
		}
		return nil
	})
	return waiting
}

// expectWhy asks as "allot why namespace/pod" does.
func (s scenario) expectWhy(pod v1.Pod, words ...string) {
	s.Helper()
	Eventually(s, func() error {
		var why view.Why
		if err := Get(s.addr, view.WhyPath+"?pod="+pod.Namespace+"/"+pod.Name, &why); err != nil {
			return err
		}
		if !hasWords(why.Reason.Text, words) {
			return fmt.Errorf("%s waits because %q, want %q", pod.Name, why.Reason.Text, words)
		}
		return nil
	})
}

// expectOn checks how many of a workload's running pods each node has.
func (s scenario) expectOn(w Workload, want map[string]int) {
	s.Helper()
	got := map[string]int{}
	for _, pod := range s.pods(w, v1.PodRunning) {
		got[strings.TrimPrefix(pod.Spec.NodeName, s.name+"-")]++
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("%s runs on %v, want %v", w.App, got, want)
	}
}

func (s scenario) kubectl(args ...string) string {
	s.Helper()
	return s.Kubectl(s, append([]string{"--namespace=" + s.name}, args...)...)
}

func (s scenario) apply(manifest string) {
	s.Helper()
	s.kubectl("apply", "--filename", s.WriteFile(s, s.name+".yaml", manifest))
}

func labelled(key, value string) func(*v1.Node) {
	return func(node *v1.Node) { node.Labels[key] = value }
}

func annotated(key, value string) func(*v1.Pod) {
	return func(pod *v1.Pod) { pod.Annotations[key] = value }
}

func (b *bed) testTypoAndRestart(t *testing.T) {
	scheduler := b.startScheduler(t, Account)
	Eventually(t, func() error { return scheduler.Logged("kept as the last good one") })
	b.SetQueues(t, badQueues)
	defer b.SetQueues(t, nativeQueues(t))
	scheduler.Stop(syscall.SIGKILL)
	b.Kubectl(t, "delete", "events", "--field-selector=reason=InvalidQueues")

	b.startScheduler(t, Account)
	s := b.newScenario(t, "typo")
	s.addNode("1", roomy)
	w := s.workload("app", "bob")
	w.Queue = "root.small"
	s.submit(w, 2)
	s.expect(w, 1, 1)
	Eventually(t, func() error {
		if events := b.Kubectl(t, "get", "events", "--output=jsonpath={.items[*]['reason', 'message']}", "--field-selector=involvedObject.name=yunikorn-configs"); !hasWords(events, []string{"InvalidQueues", "quues"}) {
			return fmt.Errorf("no event on the ConfigMap names the mistake:\n%s", events)
		}
		return nil
	})
}
