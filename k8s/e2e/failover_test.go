//go:build e2e

package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/k8s/internal/leader"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

// testFailover runs the manifests' Deployment.
func (b *bed) testFailover(t *testing.T) {
	b.SetQueues(t, testQueues(t))
	b.Kubectl(t, "create", "secret", "generic", "allot-scheduler-token", "--from-literal=token="+operatorToken+"\n")
	current := b.deploy(t, scaleUp...)
	metered := b.startMeteredWork(t)

	b.play(t, "failover", func(s scenario) {
		s.watchLimit("alice", 2)
		s.addNode("1", roomy)
		w := s.workload("app", "alice")
		waiting := 4
		s.submit(w, 2+waiting)
		s.expect(w, 2, waiting)
		// resumes frees one place and expects the next leader to fill it.
		resumes := func() {
			t.Helper()
			s.finish(s.pods(w, v1.PodRunning)[0])
			current = b.awaitLeader(t, current)
			waiting--
			s.expect(w, 2, waiting)
		}

		began := time.Now()
		current.Stop(syscall.SIGKILL)
		resumes()
		took := time.Since(began)
		t.Logf("scheduling resumed %s after the leader was killed", took)
		if took > 30*time.Second {
			t.Error("that is more than 30 s")
		}

		s.setHolder("another")
		expectFailure(t, current.Process, leader.ErrLost.Error())
		s.setHolder("")
		resumes()

		began = time.Now()
		b.Kubectl(t, "rollout", "restart", "deployment/allot-scheduler")
		b.Kubectl(t, "rollout", "status", "--timeout=1m", "deployment/allot-scheduler")
		b.awaitReplicas(t, 2) // the old pods may still be ending, and one of them leading
		if state := current.State(); !state.Success() {
			t.Errorf("the replaced leader ended with %v", state)
		}
		Must(t, current.Logged("lease released"))
		resumes()
		t.Logf("the rolling update took %s", time.Since(began))
	})
	if native {
		b.storedStateSurvives(t, current)
		metered.expectChargedOnce()
	}
}

func (s scenario) setHolder(identity string) {
	patch := fmt.Sprintf(`{"spec":{"holderIdentity":%q}}`, identity)
	_, err := s.Client.CoordinationV1().Leases(Namespace).Patch(s.Context(), leader.LeaseName, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	Must(s, err)
}

// awaitLeader waits until the Service selects just one replica, which is not former and
// schedules, while no other does. It sends further requests there.
func (b *bed) awaitLeader(t *testing.T, former *Container) (current *Container) {
	t.Helper()
	service, err := b.Client.CoreV1().Services(Namespace).Get(t.Context(), "allot-scheduler", metav1.GetOptions{})
	Must(t, err)
	Eventually(t, func() error {
		pods, err := b.Client.CoreV1().Pods(Namespace).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		selected := 0
		for _, pod := range pods.Items {
			container := b.kubelet.Container(&pod)
			if labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
				current = container
				selected++
			} else if container != nil && container.State() == nil && container.Logged("\tleading\t") == nil {
				return fmt.Errorf("%s leads but the Service does not select it", pod.Name)
			}
		}
		if selected != 1 || current == former {
			return fmt.Errorf("the Service selects %d pods; the former leader among them: %t", selected, current == former)
		}
		return current.Logged("\tscheduling\t")
	})
	b.addr = current.Addr
	return current
}
