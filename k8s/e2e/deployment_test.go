//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/k8s/internal/leader"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

const controlNode = "control"

var scaleUp = []string{"scale", "--replicas=2", "deployment/allot-scheduler"}

// deploy runs the manifests' two replicas until the test ends, by means of a kubectl
// command, and returns the leader.
func (b *bed) deploy(t *testing.T, command ...string) *Container {
	t.Helper()
	_, err := b.Client.CoreV1().Nodes().Create(t.Context(), Node(controlNode, roomy), metav1.CreateOptions{})
	Must(t, err)
	t.Cleanup(func() {
		b.Kubectl(t, "scale", "--replicas=0", "deployment/allot-scheduler")
		b.awaitReplicas(t, 0)
		b.Kubectl(t, "delete", "node", controlNode)
		b.Kubectl(t, "delete", "--ignore-not-found", "lease", leader.LeaseName)
	})
	b.Kubectl(t, command...)
	b.Kubectl(t, "rollout", "status", "--timeout=1m", "deployment/allot-scheduler")
	return b.awaitLeader(t, nil)
}

func (b *bed) awaitReplicas(t *testing.T, count int) (replicas []v1.Pod) {
	t.Helper()
	Eventually(t, func() error {
		pods, err := b.Client.CoreV1().Pods(Namespace).List(context.Background(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		if replicas = pods.Items; len(replicas) != count {
			return fmt.Errorf("the Deployment has %d pods, want %d", len(replicas), count)
		}
		return nil
	})
	return replicas
}

// testDeployment checks what the manifests put around the scheduler. That its pods exist
// at all shows that the quota admits them.
func (b *bed) testDeployment(t *testing.T) {
	b.SetQueues(t, testQueues(t))
	current := b.deploy(t, scaleUp...)
	proxy, err := url.Parse(b.kubelet.StartServiceProxy(t))
	Must(t, err)
	services := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}, Timeout: 10 * time.Second}

	t.Run("services", func(t *testing.T) {
		for _, name := range []string{"allot-scheduler", "yunikorn-service"} {
			// Only the leader has a partition.
			expectReply(t, services, "http://"+name+":9080/ws/v1/partitions", nil, `"name":"default"`)
		}
	})
	t.Run("web UI", func(t *testing.T) {
		// YuniKorn's web container proxies to localhost, and passes on the browser's headers.
		expectReply(t, http.DefaultClient, "http://"+current.Addr+"/ws/v1/partitions", proxiedAs("queues.example.org"), `"name":"default"`)
	})
	t.Run("memory limit", func(t *testing.T) {
		expectReply(t, services, "http://allot-scheduler:9080/ws/v1/metrics", nil, "go_gc_gomemlimit_bytes 2.048e+09")
	})
	t.Run("lease priority", b.testLeasePriority)
	t.Run("disruption budget", b.testDisruptionBudget)
	t.Run("stall", func(t *testing.T) { b.testStall(t, services) })
}

// proxiedAs gives a request the headers of a browser that knows the server by another name.
func proxiedAs(host string) func(*http.Request) {
	return func(r *http.Request) {
		r.Host = host
		r.Header.Set("Origin", "https://"+host)
	}
}

func expectReply(t *testing.T, client *http.Client, address string, edit func(*http.Request), want string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	Must(t, err)
	if edit != nil {
		edit(request)
	}
	response, err := client.Do(request)
	Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(t, err)
	if !strings.Contains(string(body), want) {
		t.Errorf("%s lacks %q: %s\n%.300s", address, want, response.Status, body)
	}
}

// testLeasePriority asks the API server which of its queues served a request.
func (b *bed) testLeasePriority(t *testing.T) {
	config, err := clientcmd.BuildConfigFromFlags("", b.Credentials(t, Account))
	Must(t, err)
	client, err := rest.HTTPClientFor(config)
	Must(t, err)
	level, err := b.Client.FlowcontrolV1().PriorityLevelConfigurations().Get(t.Context(), "leader-election", metav1.GetOptions{})
	Must(t, err)
	for path, want := range map[string]bool{
		"/apis/coordination.k8s.io/v1/namespaces/" + Namespace + "/leases/" + leader.LeaseName: true,
		"/api/v1/pods": false,
	} {
		response, err := client.Get(config.Host + path)
		Must(t, err)
		response.Body.Close()
		if got := response.Header.Get(flowcontrolv1.ResponseHeaderMatchedPriorityLevelConfigurationUID) == string(level.UID); got != want {
			t.Errorf("%s has the priority of leader election: %t, want %t", path, got, want)
		}
	}
}

// testDisruptionBudget drains the only node, the standby first.
func (b *bed) testDisruptionBudget(t *testing.T) {
	b.Kubectl(t, "cordon", controlNode)
	pods := b.awaitReplicas(t, 2)
	standby, leading := pods[0], pods[1]
	if standby.Labels[leader.Label] != "" {
		standby, leading = leading, standby
	}
	evict := func(pod v1.Pod) error {
		return b.Client.CoreV1().Pods(Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}})
	}
	Eventually(t, func() error { return evict(standby) })
	if err := evict(leading); !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
		t.Errorf("evicting the last replica: %v, want a refusal by the budget", err)
	}
	b.Kubectl(t, "uncordon", controlNode)
	b.Kubectl(t, "rollout", "status", "--timeout=1m", "deployment/allot-scheduler")
}

// testStall makes the shim hold up the core: it updates a pod that is binding a volume
// which nothing provisions.
func (b *bed) testStall(t *testing.T, services *http.Client) {
	if native {
		t.Skip("only the shim binds volumes on the loop")
	}
	current := b.awaitLeader(t, nil)
	s := b.newScenario(t, "stall")
	t.Cleanup(func() { current.Stop(syscall.SIGKILL) })
	s.addNode("1", roomy)
	class, err := b.Client.StorageV1().StorageClasses().Create(t.Context(), &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "never"},
		Provisioner: "example.org/never", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{})
	Must(t, err)
	claim, err := b.Client.CoreV1().PersistentVolumeClaims(s.name).Create(t.Context(), &v1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "data"},
		Spec: v1.PersistentVolumeClaimSpec{
			StorageClassName: &class.Name, AccessModes: []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce},
			Resources: v1.VolumeResourceRequirements{Requests: v1.ResourceList{v1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}, metav1.CreateOptions{})
	Must(t, err)

	// A pod that the predicates refuse keeps the core calling the shim.
	refused := s.workload("refused", "bob")
	s.submit(refused, 1, func(pod *v1.Pod) { pod.Spec.NodeSelector[poolLabel] = "none" })
	s.expect(refused, 0, 1)
	binding := s.workload("binding", "bob")
	s.submit(binding, 1, func(pod *v1.Pod) {
		pod.Spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}}}
	})
	b.Kubectl(t, "wait", "--namespace="+s.name, "--timeout=1m", "pvc/data", `--for=jsonpath={.metadata.annotations.volume\.kubernetes\.io/selected-node}=stall-1`)
	b.Kubectl(t, "annotate", "--namespace="+s.name, "pod", s.pods(binding, v1.PodPending)[0].Name, "edited=true")

	deployment, err := b.Client.AppsV1().Deployments(Namespace).Get(t.Context(), "allot-scheduler", metav1.GetOptions{})
	Must(t, err)
	Eventually(t, func() error {
		if current.Passes(deployment.Spec.Template.Spec.Containers[0].LivenessProbe) {
			return fmt.Errorf("the liveness probe of %s sees no stall", current.Addr)
		}
		return nil
	})
	expectReply(t, services, "http://allot-scheduler:9080/", nil, "<title>Allot")
	expectReply(t, services, "http://allot-scheduler:9080"+view.ProbePath, nil, `"ok":false`)
	expectReply(t, services, "http://allot-scheduler:9080/ws/v1/metrics", nil, "yunikorn_")
	expectReply(t, services, "http://allot-scheduler:9080"+view.OverviewPath, nil, "has been stuck")
}
