package testbed

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// JudgeBinds has the API server ask judge about every bind in a namespace, until the test
// ends. An error refuses the bind with its text. judge is called concurrently.
func (c *Cluster) JudgeBinds(t testing.TB, namespace string, judge func(pod string) error) {
	t.Helper()
	var reached atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if *review.Request.DryRun {
			reached.Store(true)
		} else if err := judge(review.Request.Name); err != nil {
			review.Response.Allowed, review.Response.Result = false, &metav1.Status{Message: err.Error()}
		}
		_ = json.NewEncoder(w).Encode(review) // fails only if the API server has left
	}))
	t.Cleanup(server.Close)

	configurations := c.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	created, err := configurations.Create(t.Context(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "binds-" + strings.ToLower(rand.Text())},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "binds.example.org", AdmissionReviewVersions: []string{"v1"},
			SideEffects: new(registrationv1.SideEffectClassNone), FailurePolicy: new(registrationv1.Ignore),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1.LabelMetadataName: namespace}},
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods/binding"}},
			}},
		}},
	}, metav1.CreateOptions{})
	Must(t, err)
	t.Cleanup(func() { Must(t, configurations.Delete(context.Background(), created.Name, metav1.DeleteOptions{})) })

	Eventually(t, func() error {
		// There is no such pod, but the webhook is asked first.
		err := c.Client.CoreV1().Pods(namespace).Bind(t.Context(), Binding("absent", "absent"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !reached.Load() {
			return errors.Join(errors.New("the API server does not ask about binds yet"), err)
		}
		return nil
	})
}

// Binding returns the request that puts a pod on a node.
func Binding(pod, node string) *v1.Binding {
	return &v1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: v1.ObjectReference{Kind: "Node", Name: node}}
}
