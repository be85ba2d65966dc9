//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/allot-scheduler/allot/k8s/internal/leader"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

var helmInstall = []string{"upgrade", "--install", "--create-namespace", "allot", "../chart", "--values=testdata/values.yaml"}

// TestChart installs the chart, with all that is optional, on a control plane of its own.
func TestChart(t *testing.T) {
	if Scheduler != Native {
		t.Skip("the chart runs " + Native)
	}
	b := &bed{Cluster: Start(t)}
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
		b.Define(t, schema.GroupVersionKind{Group: "monitoring.coreos.com", Version: "v1", Kind: kind})
	}
	_, err := b.Client.CoreV1().Nodes().Create(t.Context(), Node(controlNode, roomy), metav1.CreateOptions{})
	Must(t, err)
	b.kubelet = b.StartKubelet(t, Built(Native))
	b.StartControllers(t, "deployment", "replicaset", "job", "resourcequota")
	b.StartDefaultScheduler(t)
	b.Kubectl(t, "create", "namespace", "team")
	b.Kubectl(t, "create", "clusterrolebinding", "lab", "--clusterrole=cluster-admin", "--group=lab")

	// The webhook fails closed and nothing answers it yet, so these pods must get by without it.
	b.Helm(t, append(helmInstall, "--wait", "--timeout=1m")...)
	current := b.awaitLeader(t, nil)
	if _, err := b.Client.CoreV1().Pods("team").Create(t.Context(), Workload{App: "early", Size: oneCore}.Pod("team"), metav1.CreateOptions{}); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
		t.Fatalf("a pod got %v while the webhook was out of reach", err)
	}
	b.kubelet.ServeClusterIP(t, "allot-scheduler-admission")

	t.Run("rights", b.testChartRights)
	t.Run("webhook", b.testWebhook)
	t.Run("monitoring", b.testMonitoring)
	t.Run("upgrade", func(t *testing.T) {
		certificate := func() string {
			return b.Kubectl(t, "get", "secret/allot-scheduler-admission", "--output=jsonpath={.data}")
		}
		before := certificate()
		b.Helm(t, append(helmInstall, "--set=podLabels.release=next")...)
		b.Kubectl(t, "rollout", "status", "--timeout=1m", "deployment/allot-scheduler")
		b.awaitReplicas(t, 2)
		b.awaitLeader(t, current)
		if certificate() != before {
			t.Error("the upgrade replaced the webhook's certificate")
		}
		b.asAlice(t, "create", "job", "later", "--image=none")
		b.expectPodsOfAlice(t, "job-name=later", 1)
	})
	t.Run("uninstall", func(t *testing.T) {
		b.Helm(t, "uninstall", "allot")
		Eventually(t, func() error {
			_, err := b.Client.CoreV1().Pods("team").Create(t.Context(), Workload{App: "late", Size: oneCore}.Pod("team"), metav1.CreateOptions{})
			return err
		})
	})
}

// testChartRights keeps the chart and the manifests from drifting apart, since the other
// scenarios run under the manifests' rights.
func (b *bed) testChartRights(t *testing.T) {
	rights := func(source ...string) []string {
		const output = `--output=jsonpath={.kind} {.metadata.name} {.rules} {.roleRef} {.subjects} {.spec.rules}{"\n"}`
		lines := strings.Split(b.Kubectl(t, append([]string{"create", "--dry-run=client", output}, source...)...), "\n")
		slices.Sort(lines)
		return slices.DeleteFunc(lines, func(line string) bool { return !regexp.MustCompile(`^\w*(Role|FlowSchema)`).MatchString(line) })
	}
	chart, manifests := rights("--filename", b.WriteFile(t, "chart.yaml", b.Helm(t, "get", "manifest", "allot"))), rights("--kustomize", "../deploy")
	if len(chart) == 0 || !slices.Equal(chart, manifests) {
		t.Errorf("the chart grants\n%s\nand the manifests\n%s", strings.Join(chart, "\n"), strings.Join(manifests, "\n"))
	}
}

// testMonitoring checks that the alerts and the dashboard name only metrics that exist.
func (b *bed) testMonitoring(t *testing.T) {
	var queries string
	for _, file := range []string{"alerts.yaml", "dashboard.json"} {
		text, err := os.ReadFile("../chart/files/" + file)
		Must(t, err)
		queries += string(text)
	}
	for _, pod := range b.awaitReplicas(t, 2) {
		want := []string{"allot_leader 0"}
		if pod.Labels[leader.Label] != "" {
			want = append(regexp.MustCompile(`allot_\w+`).FindAllString(queries, -1), "allot_leader 1")
		}
		Eventually(t, func() error { return hasSeries(b.kubelet.Container(&pod).Addr, want) })
	}
	rules := b.Kubectl(t, "get", "prometheusrule/allot-scheduler", "--output=jsonpath={..expr}")
	if !strings.Contains(rules, `{namespace="yunikorn"}) > 21600`) {
		t.Errorf("the alerts lack the release's namespace or the longest wait: %s", rules)
	}
	monitored := b.Kubectl(t, "get", "servicemonitor/allot-scheduler", `--output=go-template={{range $k, $v := .spec.selector.matchLabels}}{{$k}}={{$v}},{{end}}`)
	if got := b.Kubectl(t, "get", "services", "--output=name", "--selector="+strings.TrimSuffix(monitored, ",")); got != "service/allot-scheduler-metrics\n" {
		t.Errorf("the ServiceMonitor selects %q", got)
	}
}

func hasSeries(addr string, prefixes []string) error {
	response, err := http.Get("http://" + addr + "/ws/v1/metrics")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	for _, prefix := range prefixes {
		if !strings.Contains(string(metrics), "\n"+prefix) {
			err = errors.Join(err, fmt.Errorf("%s serves no %s", addr, prefix))
		}
	}
	return err
}

func (b *bed) asAlice(t *testing.T, args ...string) {
	t.Helper()
	b.Kubectl(t, append(args, "--namespace=team", "--as=alice", "--as-group=lab")...)
}

// expectPodsOfAlice waits for pods that the webhook has routed and that run in her name.
func (b *bed) expectPodsOfAlice(t *testing.T, selector string, running int) {
	t.Helper()
	Eventually(t, func() error {
		pods, err := b.Client.CoreV1().Pods("team").List(t.Context(), metav1.ListOptions{LabelSelector: selector, FieldSelector: "status.phase=" + string(v1.PodRunning)})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if user := pod.Annotations[UserAnnotation]; pod.Spec.SchedulerName != "yunikorn" || user != `{"user":"alice","groups":["lab","system:authenticated"]}` {
				t.Fatalf("%s has the scheduler %q and the user %s", pod.Name, pod.Spec.SchedulerName, user)
			}
		}
		if len(pods.Items) != running {
			return fmt.Errorf("%d pods with %s run, want %d", len(pods.Items), selector, running)
		}
		return nil
	})
}
