package testbed

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The PodGroups of scheduler-plugins and of Volcano.
var (
	PluginsPodGroup = schema.GroupVersionKind{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Kind: "PodGroup"}
	VolcanoPodGroup = schema.GroupVersionKind{Group: "scheduling.volcano.sh", Version: "v1beta1", Kind: "PodGroup"}
)

const openDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[1]s.%[2]s
spec:
  group: %[2]s
  names: {plural: %[1]s, kind: %[4]s}
  scope: Namespaced
  versions:
    - name: %[3]s
      served: true
      storage: true
      subresources: {%[5]s}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// Define adds a namespaced custom resource that takes any fields. It returns
// what Dynamic needs to reach it.
func (c *Cluster) Define(t testing.TB, kind schema.GroupVersionKind) schema.GroupVersionResource {
	t.Helper()
	resource := kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s")
	subresources := "status: {}"
	if kind == VolcanoPodGroup {
		subresources = "" // as in Volcano's own definition
	}
	c.Apply(t, fmt.Sprintf(openDefinition, resource.Resource, kind.Group, kind.Version, kind.Kind, subresources))
	Eventually(t, func() error {
		_, err := c.Client.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
		if err == nil {
			_, err = c.Dynamic.Resource(resource).List(t.Context(), metav1.ListOptions{})
		}
		return err
	})
	return resource
}

// NeedDRA skips the test on a Kubernetes without resource.k8s.io/v1, which came in 1.34.
// Otherwise it runs the controller that makes claims from templates and frees them.
func (c *Cluster) NeedDRA(t testing.TB) {
	t.Helper()
	if _, err := c.Client.Discovery().ServerResourcesForGroupVersion("resource.k8s.io/v1"); err != nil {
		t.Skip("this Kubernetes has no dynamic resource allocation:", err)
	}
	c.StartControllers(t, "resourceclaim-controller")
}
