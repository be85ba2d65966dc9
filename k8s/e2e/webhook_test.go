//go:build e2e

package e2e

import (
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

const plainDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: none, resources: {requests: {cpu: 1}}}]
`

// testWebhook runs under the chart, whose queue admits only the group lab and gives alice two
// cores. No workload names a scheduler or a user.
func (b *bed) testWebhook(t *testing.T) {
	file := b.WriteFile(t, "web.yaml", plainDeployment)
	b.asAlice(t, "create", "--filename", file)
	b.expectPodsOfAlice(t, "app=web", 2)
	// The file lacks the annotation. Losing it would start a rollout in the controller's name.
	b.asAlice(t, "replace", "--filename", file)
	if got := b.Kubectl(t, "get", "--namespace=team", "deployment/web", "--output=jsonpath={.spec.template.metadata.annotations}"); !strings.Contains(got, "alice") {
		t.Errorf("replacing a Deployment with its own file left the annotations %s", got)
	}
	b.asAlice(t, "create", "cronjob", "nightly", "--image=none", "--schedule=@daily")
	b.asAlice(t, "patch", "cronjob/nightly", `--patch={"spec":{"suspend":true}}`)
	b.Kubectl(t, "create", "--namespace=team", "job", "tonight", "--from=cronjob/nightly", "--as=system:serviceaccount:kube-system:cronjob-controller", "--as-group=lab")
	b.expectPodsOfAlice(t, "job-name=tonight", 1)
	b.asAlice(t, "run", "single", "--image=none")
	b.asAlice(t, "label", "pod/single", "edited=true")
	b.expectPodsOfAlice(t, "run=single", 1)

	refused := func(words string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("got %v, want a refusal with %q", err, words)
			}
		}
	}
	const asBob = `{"metadata":{"annotations":{"` + UserAnnotation + `":"{\"user\":\"bob\"}"}}}`
	ctx, pods := t.Context(), b.Client.CoreV1().Pods("team")
	refused("may not choose")(pods.Create(ctx, Workload{App: "other", User: "bob", Size: oneCore}.Pod("team"), metav1.CreateOptions{}))
	refused("cannot be changed")(pods.Patch(ctx, "single", types.MergePatchType, []byte(asBob), metav1.PatchOptions{}))
	refused("may not choose")(b.Client.AppsV1().Deployments("team").Patch(ctx, "web", types.MergePatchType, []byte(`{"spec":{"template":`+asBob+`}}`), metav1.PatchOptions{}))

	configs := &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "yunikorn-configs"}, Data: map[string]string{"queues.yaml": badQueues}}
	refused("quues")(b.Client.CoreV1().ConfigMaps(Namespace).Create(ctx, configs, metav1.CreateOptions{}))
	configs.Data["queues.yaml"] = testQueues(t)
	_, err := b.Client.CoreV1().ConfigMaps(Namespace).Create(ctx, configs, metav1.CreateOptions{DryRun: dryRun})
	Must(t, err)
}
