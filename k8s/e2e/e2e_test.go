//go:build e2e

// Package e2e tests the built scheduler on a real control plane. Run it with "make e2e".
package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

var (
	program = Built(Scheduler)
	native  = Scheduler == Native
)

// bed is the one control plane that all tests share.
type bed struct {
	*Cluster
	kubelet *Kubelet
	// addr is the HTTP address of the scheduler that is in charge.
	addr string
}

func TestMain(m *testing.M) { os.Exit(Isolated(m)) }

func TestKubernetes(t *testing.T) {
	b := &bed{Cluster: Start(t)}
	b.useOldSchedulerRole(t)
	b.Install(t)
	b.kubelet = b.StartKubelet(t, program)
	b.StartControllers(t, "deployment", "replicaset", "daemonset", "disruption", "resourcequota", "job")
	b.StartDefaultScheduler(t)

	t.Run("example queues", b.testExampleQueues)
	t.Run("mistyped queue", b.testMistypedQueue)
	t.Run("hidden characters", b.testHiddenCharacters)
	t.Run("YuniKorn's ConfigMaps", b.testCorpus)
	t.Run("bad start", b.testBadStart)
	t.Run("missing right", b.testMissingRight)
	t.Run("scheduling", b.testScheduling)
	t.Run("gangs", b.testGangs)
	t.Run("run times", b.testRunTimes)
	t.Run("native", b.testNative)
	t.Run("restarts", b.testRestarts)
	t.Run("failover", b.testFailover)
	t.Run("deployment", b.testDeployment)
	t.Run("first release's manifests", b.testFirstRelease)
	t.Run("admission controller", b.testAdmissionController)
}

// startScheduler runs the binary alone, as it runs after a swap of YuniKorn's image, and
// returns once it schedules.
func (b *bed) startScheduler(t *testing.T, account string, args ...string) *Process {
	t.Helper()
	b.addr = FreeAddr()
	scheduler := b.Run(t, Scheduler, b.SchedulerEnv(t, account), program, append(args, "--http="+b.addr)...)
	Eventually(t, func() error { return scheduler.Logged("\tscheduling\t") })
	return scheduler
}

// scenario has a namespace and nodes of its own, so that several can run at once.
type scenario struct {
	*bed
	*testing.T
	name string
	// pool labels the nodes that the scenario adds, and keeps its pods to them.
	pool string
}

var (
	oneCore   = Size{CPU: "1", Memory: "1Gi"}
	twoCores  = Size{CPU: "2", Memory: "64Gi"}
	fourCores = Size{CPU: "4", Memory: "64Gi"}
	roomy     = Size{CPU: "64", Memory: "256Gi"}
)

const poolLabel, scenarioLabel = "pool", "scenario"

// newScenario returns a scenario whose pods and nodes last until the test ends.
func (b *bed) newScenario(t *testing.T, name string) scenario {
	t.Helper()
	s := scenario{b, t, name, name}
	_, err := b.Client.CoreV1().Namespaces().Create(t.Context(), &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	Must(t, err)
	t.Cleanup(s.clear)
	return s
}

// play runs a scenario, compares the ledgers, removes its pods and nodes, and compares again.
func (b *bed) play(t *testing.T, name string, steps func(scenario)) {
	t.Helper()
	s := b.newScenario(t, name)
	steps(s)
	s.ledgersAgree()
	s.clear()
	s.ledgersAgree()
}

// playTogether plays scenarios at once, so that each also meets the others' nodes and backlog.
func (b *bed) playTogether(t *testing.T, scenarios map[string]func(scenario)) {
	for name, steps := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b.play(t, name, steps)
		})
	}
}

func (s scenario) clear() {
	ctx, now := context.Background(), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
	Must(s, s.Client.AppsV1().DaemonSets(s.name).DeleteCollection(ctx, now, metav1.ListOptions{}))
	Must(s, s.Client.CoreV1().Pods(s.name).DeleteCollection(ctx, now, metav1.ListOptions{}))
	Must(s, s.Client.CoreV1().Nodes().DeleteCollection(ctx, now, metav1.ListOptions{LabelSelector: scenarioLabel + "=" + s.name}))
}

func (s scenario) ledgersAgree() {
	s.Helper()
	Eventually(s, func() error { return s.CheckLedgers(s.Context(), s.addr) })
}

func (s scenario) addNode(suffix string, size Size, edits ...func(*v1.Node)) string {
	s.Helper()
	node := Node(s.name+"-"+suffix, size)
	node.Labels[poolLabel], node.Labels[scenarioLabel] = s.pool, s.name
	for _, edit := range edits {
		edit(node)
	}
	_, err := s.Client.CoreV1().Nodes().Create(s.Context(), node, metav1.CreateOptions{})
	Must(s, err)
	return node.Name
}

// workload returns an application of one-core pods in the queue named after the scenario.
func (s scenario) workload(app, user string, groups ...string) Workload {
	return Workload{App: s.name + "-" + app, Queue: "root." + s.name, User: user, Groups: groups, Size: oneCore}
}

func (s scenario) pod(w Workload, edits ...func(*v1.Pod)) *v1.Pod {
	pod := w.Pod(s.name)
	pod.Spec.NodeSelector = map[string]string{poolLabel: s.pool}
	for _, edit := range edits {
		edit(pod)
	}
	return pod
}

func (s scenario) submit(w Workload, count int, edits ...func(*v1.Pod)) {
	s.Helper()
	for range count {
		_, err := s.Client.CoreV1().Pods(s.name).Create(s.Context(), s.pod(w, edits...), metav1.CreateOptions{})
		Must(s, err)
	}
}

// pods returns those of a workload's pods that are in a phase, without its placeholders.
func (s scenario) pods(w Workload, phase v1.PodPhase) []v1.Pod {
	s.Helper()
	return s.list(metav1.ListOptions{LabelSelector: "applicationId=" + w.App, FieldSelector: "status.phase=" + string(phase)})
}

func (s scenario) list(options metav1.ListOptions) []v1.Pod {
	s.Helper()
	list, err := s.Client.CoreV1().Pods(s.name).List(s.Context(), options)
	Must(s, err)
	return list.Items
}

// expect waits until a workload has so many pods running and so many without a node, and
// the core's books say the same: it then knows of the waiting pods and has placed none.
func (s scenario) expect(w Workload, running, waiting int) {
	s.Helper()
	Eventually(s, func() error {
		if err := s.CheckLedgers(s.Context(), s.addr); err != nil {
			return err
		}
		gotRunning := len(s.pods(w, v1.PodRunning))
		gotWaiting := len(s.list(metav1.ListOptions{LabelSelector: "applicationId=" + w.App, FieldSelector: "spec.nodeName="}))
		if gotRunning != running || gotWaiting != waiting {
			return fmt.Errorf("%s has %d pods running and %d waiting, want %d and %d", w.App, gotRunning, gotWaiting, running, waiting)
		}
		return nil
	})
}

func (s scenario) finish(pod v1.Pod) {
	s.Helper()
	pod.Status.Phase, pod.ResourceVersion = v1.PodSucceeded, ""
	_, err := s.Client.CoreV1().Pods(s.name).UpdateStatus(s.Context(), &pod, metav1.UpdateOptions{})
	Must(s, err)
}

func (s scenario) finishAll(w Workload) {
	s.Helper()
	for _, pod := range s.pods(w, v1.PodRunning) {
		s.finish(pod)
	}
}

// expectEvent waits for one event of the pod that holds all the words.
func (s scenario) expectEvent(pod v1.Pod, words ...string) {
	s.Helper()
	Eventually(s, func() error {
		events, err := s.Client.CoreV1().Events(s.name).List(s.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod.Name})
		if err != nil {
			return err
		}
		var seen []string
	next:
		for _, event := range events.Items {
			seen = append(seen, event.Message)
			for _, word := range words {
				if !strings.Contains(event.Message, word) {
					continue next
				}
			}
			s.Logf("event: %s", event.Message)
			return nil
		}
		return fmt.Errorf("no event of %s has %q among %q", pod.Name, words, seen)
	})
}
