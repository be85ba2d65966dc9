//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

func TestVersionNeedsNoCluster(t *testing.T) {
	cmd := exec.Command(program, "--version")
	cmd.Env = []string{}
	out, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(`^`+Scheduler+` version (v\S+|\(devel\))\n$`).Match(out) {
		t.Errorf("got %q, %v", out, err)
	}
}

func (b *bed) testBadStart(t *testing.T) {
	b.SetQueues(t, badQueues)
	b.Kubectl(t, "delete", "--ignore-not-found", "configmap", "allot-last-good-queues")
	for cause, args := range map[string][]string{"quues": nil, "POD_NAME": {"--leader-elect"}, `"stray"`: {"stray"}} {
		scheduler := b.Run(t, "allot-k8s", b.SchedulerEnv(t, Account), program, append([]string{"--http=" + FreeAddr()}, args...)...)
		expectFailure(t, scheduler, cause)
	}
}

func expectFailure(t *testing.T, p *Process, cause string) {
	t.Helper()
	Eventually(t, func() error {
		if state := p.State(); state == nil || state.ExitCode() <= 0 {
			return fmt.Errorf("the scheduler has not exited with an error about %s: %v", cause, state)
		}
		return nil
	})
	Must(t, p.Logged(cause))
}

// useOldSchedulerRole takes from the built-in role what it lacks before Kubernetes 1.32, so
// that no test passes only on a newer cluster.
func (b *bed) useOldSchedulerRole(t *testing.T) {
	roles := b.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(t.Context(), "system:kube-scheduler", metav1.GetOptions{})
	Must(t, err)
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "volumeattachments") })
	_, err = roles.Update(t.Context(), role, metav1.UpdateOptions{})
	Must(t, err)
}

// grantVolumeAttachments is what the migration guide has YuniKorn's users do on such a cluster.
func (b *bed) grantVolumeAttachments(t *testing.T) {
	const name = "yunikorn-volumeattachments"
	b.Kubectl(t, "create", "clusterrole", name, "--verb=get,list,watch", "--resource=volumeattachments")
	b.Kubectl(t, "create", "clusterrolebinding", name, "--clusterrole="+name, "--serviceaccount=yunikorn:yunikorn-admin")
	t.Cleanup(func() { b.Kubectl(t, "delete", "clusterrole,clusterrolebinding", name) })
}

func (b *bed) testMissingRight(t *testing.T) {
	b.SetQueues(t, testQueues(t))
	b.applyYuniKorns(t, "yunikorn-rbac.yaml")
	if native {
		b.testFeaturesOff(t)
		return
	}
	env := b.SchedulerEnv(t, "yunikorn-admin")
	stopped := b.Run(t, "allot-k8s", env, program, "--http="+FreeAddr())
	granted := b.Run(t, "allot-k8s", env, program, "--http="+FreeAddr())
	for _, scheduler := range []*Process{stopped, granted} {
		Eventually(t, func() error { return scheduler.Logged(`{"resources": ["volumeattachments"]}`) })
	}

	stopped.Signal(syscall.SIGTERM)
	Eventually(t, func() error {
		if state := stopped.State(); state == nil || !state.Success() {
			return fmt.Errorf("the waiting scheduler has not ended cleanly on SIGTERM: %v", state)
		}
		return nil
	})
	b.grantVolumeAttachments(t)
	Eventually(t, func() error { return granted.Logged("\tscheduling\t") })
}

// testFeaturesOff runs under YuniKorn's RBAC, which knows nothing of PodGroups.
func (b *bed) testFeaturesOff(t *testing.T) {
	scheduler := b.startScheduler(t, "yunikorn-admin")
	for _, resource := range []string{"volumeattachments", "podgroups.scheduling.volcano.sh", "podgroups.scheduling.x-k8s.io"} {
		expectSaidOnce(t, scheduler, `"resource": "`+resource+`"`)
	}
	s := b.newScenario(t, "features-off")
	s.addNode("1", roomy)
	plain, grouped := s.workload("plain", "bob"), s.workload("grouped", "bob")
	s.submit(plain, 1)
	s.expect(plain, 1, 0)
	s.submit(grouped, 1, func(pod *v1.Pod) { pod.Labels["scheduling.x-k8s.io/pod-group"] = "group" })
	s.expect(grouped, 1, 0)
	s.expectEvent(s.pods(grouped, v1.PodRunning)[0], "cannot list podgroups.scheduling.x-k8s.io")
}

func expectSaidOnce(t *testing.T, p *Process, text string) {
	t.Helper()
	Eventually(t, func() error { return p.Logged(text) })
	log, err := p.Log()
	if Must(t, err); strings.Count(log, text) != 1 {
		t.Errorf("the log has %q more than once:\n%s", text, log)
	}
}

// testFirstRelease changes nothing but the image under the first release's Deployment and
// rights, which allow no writing of ConfigMaps and know no PodGroups. It leaves those in place.
func (b *bed) testFirstRelease(t *testing.T) {
	if !native {
		t.Skip("the shim needs a right that these manifests lack before Kubernetes 1.32")
	}
	b.SetQueues(t, testQueues(t))
	b.Kubectl(t, "delete", "--ignore-not-found", "configmap", "allot-last-good-queues")
	current := b.deploy(t, "apply", "--filename", "testdata/first-release.yaml")
	for _, off := range []string{"stored usage are off", `"feature": "the last good queue file"`, `"resource": "podgroups.scheduling.volcano.sh"`} {
		expectSaidOnce(t, current.Process, off)
	}
	b.play(t, "first-release", func(s scenario) {
		s.addNode("1", twoCores)
		gang := s.workload("gang", "bob")
		s.submit(gang, 3, inGang(3, 300))
		s.expect(gang, 0, 3)
		current.Stop(syscall.SIGTERM)
		b.awaitLeader(t, current)
		s.addNode("2", twoCores)
		s.expect(gang, 3, 0)
	})
}
