//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

const badQueues = "partitions:\n  - name: default\n    quues: []\n"

func testQueues(t *testing.T) string {
	text, err := os.ReadFile("testdata/queues.yaml")
	Must(t, err)
	return string(text)
}

func (b *bed) testExampleQueues(t *testing.T) {
	b.startScheduler(t, Account, "--routine-events", "--allow-host=a.example.org,b.example.org")
	expectReply(t, http.DefaultClient, "http://"+b.addr+"/", proxiedAs("b.example.org"), "<title>Allot")
	expectReply(t, http.DefaultClient, "http://"+b.addr+"/", proxiedAs("c.example.org"), "--allow-host")
	b.play(t, "example", func(s scenario) {
		s.addNode("1", roomy)
		batch := Workload{App: "batch", Queue: "root.batch", User: "alice", Size: Size{CPU: "8", Memory: "1Gi"}}
		s.submit(batch, 3)
		// No such queue is configured; the second placement rule makes it.
		other := Workload{App: "other", Queue: "root.namespaces.example", User: "bob", Size: oneCore}
		s.submit(other, 1)
		s.expect(batch, 2, 1)
		s.expect(other, 1, 0)
		s.expectEvent(s.pods(other, v1.PodRunning)[0], "successfully bound")
	})
	b.play(t, "example-gangs", func(s scenario) {
		s.addNode("1", roomy)
		for i, queue := range []string{"root.batch", "root.services", "root.namespaces." + s.name} {
			gang := Workload{App: fmt.Sprint("gang-", i), Queue: queue, User: "alice", Size: oneCore}
			s.submit(gang, 2, inGang(2, 300))
			s.expect(gang, 2, 0)
		}
	})
}

// testMistypedQueue compares no ledgers, since those go by the queue that a pod names.
func (b *bed) testMistypedQueue(t *testing.T) {
	b.startScheduler(t, Account)
	s := b.newScenario(t, "mistyped")
	s.addNode("1", roomy)
	w := Workload{App: "mistyped", Queue: "root.bacth", User: "alice", Size: oneCore}
	s.submit(w, 1)
	b.Kubectl(t, "wait", "--namespace="+s.name, "--timeout=1m", "--for=condition=Ready", "pods", "--all")
	s.expectEvent(s.pods(w, v1.PodRunning)[0], "root.bacth", "root.namespaces.mistyped")
}

// testHiddenCharacters has an application rejected, so that both the core and the shim log
// its name.
func (b *bed) testHiddenCharacters(t *testing.T) {
	b.SetQueues(t, testQueues(t))
	b.Kubectl(t, "patch", "configmap/yunikorn-configs", `--patch={"data":{"log.shim.level":"info"}}`)
	t.Cleanup(func() {
		b.Kubectl(t, "patch", "configmap/yunikorn-configs", `--patch={"data":{"log.shim.level":null}}`)
	})
	scheduler := b.startScheduler(t, Account)
	s := b.newScenario(t, "hidden")
	s.submit(Workload{App: "hidden", User: "alice", Size: oneCore}, 1, func(pod *v1.Pod) {
		pod.Labels = nil
		pod.Annotations["yunikorn.apache.org/app-id"] = "a\u009b\u202eb"
		pod.Annotations["yunikorn.apache.org/queue"] = "root.missing"
	})
	const shown = `"a\u009b\u202eb"`
	Eventually(t, func() error { return scheduler.Logged(`"application": ` + shown) })
	if !native {
		Eventually(t, func() error { return scheduler.Logged(`"appID": ` + shown) })
	}
	for _, hidden := range []string{"\u009b", "\u202e"} {
		if scheduler.Logged(hidden) == nil {
			t.Errorf("the log holds %+q as it is", hidden)
		}
	}
}

// applyYuniKorns applies one of the manifests that come with the shim.
func (b *bed) applyYuniKorns(t *testing.T, manifest string) {
	t.Helper()
	shim, err := exec.Command("go", "list", "-m", "-f={{.Dir}}", "github.com/apache/yunikorn-k8shim").Output()
	Must(t, err)
	b.Kubectl(t, "apply", "-f", filepath.Join(strings.TrimSpace(string(shim)), "deployments/scheduler", manifest))
}

// testCorpus runs YuniKorn's own ConfigMaps under YuniKorn's own RBAC.
func (b *bed) testCorpus(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/corpus/configmaps/*.yaml")
	if len(files) == 0 {
		t.Skip("no ConfigMaps in ../shared/corpus/configmaps beside the repository")
	}
	b.applyYuniKorns(t, "yunikorn-rbac.yaml")
	b.grantVolumeAttachments(t)

	// Of three pods, as many run as the file's limits allow.
	cases := map[string]struct {
		Workload
		running int
	}{
		"default":               {Workload{Queue: "root.corpus-default", User: "alice", Size: oneCore}, 3},
		"authz-resource-limits": {Workload{Queue: "root.tenants.group-a", User: "alice", Groups: []string{"group-a"}, Size: Size{CPU: "1", Memory: "1G"}}, 2},
		"preemption":            {Workload{Queue: "root.sandbox.tenants.tenant-low", User: "alice", Size: Size{CPU: "400m", Memory: "100Mi"}}, 2},
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			b.Kubectl(t, "replace", "-f", file)
			b.startScheduler(t, "yunikorn-admin")
			b.play(t, "corpus-"+name, func(s scenario) {
				s.addNode("1", roomy)
				if c, ok := cases[name]; ok {
					c.App = name
					s.submit(c.Workload, 3)
					s.expect(c.Workload, c.running, 3-c.running)
				}
			})
		})
	}
}

func liveEdits(s scenario, scheduler *Process) {
	s.addNode("1", roomy)
	w := s.workload("app", "bob")
	s.submit(w, 4)
	s.expect(w, 1, 3)

	s.SetQueues(s, strings.Replace(testQueues(s.T), "{vcore: 1} # edited", "{vcore: 2}", 1))
	s.expect(w, 2, 2)

	s.SetQueues(s, badQueues)
	Eventually(s, func() error { return scheduler.Logged("quues") })
	s.finish(s.pods(w, v1.PodRunning)[0])
	s.expect(w, 2, 1) // still scheduling, and still under the last good file
}
