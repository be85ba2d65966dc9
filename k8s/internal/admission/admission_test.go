package admission

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	authv1 "k8s.io/api/authentication/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/allot-scheduler/allot/k8s/internal/settings"
)

const (
	asAlice = `{"user":"alice","groups":["lab","staff"]}`
	asBob   = `{"user":"bob"}`
)

var (
	alice      = authv1.UserInfo{Username: "alice", Groups: []string{"lab", "staff"}}
	controller = authv1.UserInfo{Username: "system:serviceaccount:kube-system:job-controller"}
	scheduler  = authv1.UserInfo{Username: "system:serviceaccount:yunikorn:allot-scheduler"}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configMap(name string, data map[string]string) *v1.ConfigMap {
	return &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: name}, Data: data}
}

// serve returns the routes of a webhook with one setting, written as key=value.
func serve(t *testing.T, setting string) http.Handler {
	key, value, _ := strings.Cut(setting, "=")
	w, err := newWebhook(t.Context(), Options{Namespace: "yunikorn", Logger: zap.NewNop(), Client: fake.NewClientset(
		configMap(settings.Defaults, map[string]string{"admissionController." + key: value}),
		&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "opted-out", Annotations: map[string]string{enableAnnotation: "false"}}},
		&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "opted-in", Annotations: map[string]string{enableAnnotation: "true"}}},
	)})
	must(t, err)
	return w.routes()
}

// review does the API server's part: it asks, and applies the patch to object.
func review(t *testing.T, routes http.Handler, path string, user authv1.UserInfo, object, old runtime.Object) (warnings []string, refusal error) {
	t.Helper()
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	must(t, err)
	meta := object.(metav1.Object)
	request := &admissionv1.AdmissionRequest{
		UID: "1", Kind: metav1.GroupVersionKind(kinds[0]), Namespace: meta.GetNamespace(), Name: meta.GetName(), UserInfo: user,
		Operation: admissionv1.Create, Object: runtime.RawExtension{Object: object}, OldObject: runtime.RawExtension{Object: old},
	}
	if old != nil {
		request.Operation = admissionv1.Update
	}
	body, err := json.Marshal(admissionv1.AdmissionReview{Request: request})
	must(t, err)
	recorder := httptest.NewRecorder()
	routes.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body)))
	var reply admissionv1.AdmissionReview
	must(t, json.Unmarshal(recorder.Body.Bytes(), &reply))
	if !reply.Response.Allowed {
		return nil, errors.New(reply.Response.Result.Message)
	}
	if reply.Response.Patch != nil {
		patch, err := jsonpatch.DecodePatch(reply.Response.Patch)
		must(t, err)
		text, err := json.Marshal(object)
		must(t, err)
		text, err = patch.Apply(text)
		must(t, err)
		must(t, json.Unmarshal(text, object))
	}
	return reply.Response.Warnings, nil
}

func annotated(user string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: "team", Annotations: map[string]string{"other": "kept"}}
	if user != "" {
		meta.Annotations[userAnnotation] = user
	}
	return meta
}

// expectUser compares the outcome with an annotation, or with the words of a refusal after "!".
func expectUser(t *testing.T, meta metav1.ObjectMeta, refusal error, want string) {
	t.Helper()
	if words, refused := strings.CutPrefix(want, "!"); refused {
		if refusal == nil || !strings.Contains(refusal.Error(), words) {
			t.Errorf("got %v, want a refusal with %q", refusal, words)
		}
	} else if refusal != nil || meta.Annotations[userAnnotation] != want || meta.Annotations["other"] != "kept" {
		t.Errorf("got %v and %v, want the user %s", refusal, meta.Annotations, want)
	}
}

func TestUserOfNewPod(t *testing.T) {
	for name, c := range map[string]struct {
		setting     string
		requester   authv1.UserInfo
		given, want string
	}{
		"absent":                {"", alice, "", asAlice},
		"her own":               {"", alice, asAlice, asAlice},
		"another's":             {"", alice, asBob, "!may not choose"},
		"fewer groups":          {"", alice, `{"user":"alice","groups":["lab"]}`, "!may not choose"},
		"controller":            {"", controller, asBob, asBob},
		"distrusted controller": {"accessControl.trustControllers=false", controller, asBob, "!may not choose"},
		"external user":         {"accessControl.externalUsers=^x$, ^alice$", alice, asBob, asBob},
		"external group":        {"accessControl.externalGroups=^staff$", alice, asBob, asBob},
		"bypassed":              {"accessControl.bypassAuth=true", alice, asBob, asBob},
		"bad setting":           {"accessControl.externalUsers=(", alice, asBob, "!may not choose"},
		"not JSON":              {"", controller, "bob", "!not JSON"},
		"no user":               {"", controller, "{}", "!names no user"},
		"scheduler":             {"", scheduler, asBob, asBob},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &v1.Pod{ObjectMeta: annotated(c.given)}
			_, refusal := review(t, serve(t, c.setting), "/mutate", c.requester, pod, nil)
			expectUser(t, pod.ObjectMeta, refusal, c.want)
		})
	}
}

func TestUserInUpdates(t *testing.T) {
	routes := serve(t, "")
	for name, c := range map[string]struct{ former, given, ofPod, ofTemplate string }{
		"unchanged":   {asBob, asBob, asBob, asBob},
		"never set":   {"", "", "", ""},
		"left out":    {asBob, "", asBob, asBob},
		"to another":  {asAlice, asBob, "!cannot be changed", "!may not choose"},
		"to her own":  {asBob, asAlice, "!cannot be changed", asAlice},
		"added later": {"", asBob, "!cannot be changed", "!may not choose"},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &v1.Pod{ObjectMeta: annotated(c.given)}
			_, refusal := review(t, routes, "/mutate", alice, pod, &v1.Pod{ObjectMeta: annotated(c.former)})
			expectUser(t, pod.ObjectMeta, refusal, c.ofPod)
			if pod.Spec.SchedulerName != "" {
				t.Error("an update changed the scheduler, which the API server refuses")
			}

			deployment, old := &appsv1.Deployment{}, &appsv1.Deployment{}
			deployment.Spec.Template.ObjectMeta, old.Spec.Template.ObjectMeta = annotated(c.given), annotated(c.former)
			_, refusal = review(t, routes, "/mutate", alice, deployment, old)
			expectUser(t, deployment.Spec.Template.ObjectMeta, refusal, c.ofTemplate)
		})
	}
}

func TestTemplates(t *testing.T) {
	routes := serve(t, "")
	cron := &batchv1.CronJob{}
	_, refusal := review(t, routes, "/mutate", alice, cron, nil)
	if got := cron.Spec.JobTemplate.Spec.Template.Annotations[userAnnotation]; refusal != nil || got != asAlice {
		t.Errorf("a CronJob's template has the user %q: %v", got, refusal)
	}
	for want, requester := range map[string]authv1.UserInfo{asAlice: alice, "": controller} {
		replicas := &appsv1.ReplicaSet{}
		replicas.Spec.Template.ObjectMeta = annotated("")
		_, refusal = review(t, routes, "/mutate", requester, replicas, nil)
		expectUser(t, replicas.Spec.Template.ObjectMeta, refusal, want)
	}
}

func TestRouting(t *testing.T) {
	for _, c := range []struct {
		setting, namespace, app string
		routed                  bool
	}{
		{"", "team", "", true},
		{"", "kube-system", "", false},
		{"", "team", "yunikorn", false},
		{"", "opted-out", "", false},
		{"filtering.bypassNamespaces=", "kube-system", "", true},
		{"filtering.bypassNamespaces=^opted", "opted-in", "", true},
		{"filtering.processNamespaces=^batch-", "team", "", false},
		{"filtering.processNamespaces=^batch-", "batch-1", "", true},
		{"filtering.processNamespaces=^yunikorn$", "yunikorn", "", false},
	} {
		pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Labels: map[string]string{"app": c.app}}}
		_, refusal := review(t, serve(t, c.setting), "/mutate", alice, pod, nil)
		if refusal != nil || (pod.Spec.SchedulerName == schedulerName) != c.routed {
			t.Errorf("%+v: got the scheduler %q, %v", c, pod.Spec.SchedulerName, refusal)
		}
	}
}

func TestEditsOfSettings(t *testing.T) {
	const good, bad = "partitions: [{name: default, queues: [{name: root, submitacl: '*'}]}]", "partitions:\n  - name: default\n    quues: []\n"
	routes := serve(t, "")
	packed := configMap(settings.Configs, nil)
	packed.BinaryData = map[string][]byte{"queues.yaml.gz": []byte("this is plain text")}
	for i, c := range []struct {
		edited *v1.ConfigMap
		fault  string
	}{
		{configMap(settings.Configs, map[string]string{"queues.yaml": good}), ""},
		{configMap(settings.Configs, nil), ""},
		{configMap("unrelated", map[string]string{"queues.yaml": bad}), ""},
		{configMap(settings.Configs, map[string]string{"queues.yaml": bad}), "quues"},
		{configMap(settings.Defaults, map[string]string{"service.policyGroup": "other", "other.yaml": bad}), "other.yaml"},
		{configMap(settings.Configs, map[string]string{"admissionController.filtering.bypassNamespaces": "("}), "bypassNamespaces"},
		{packed, "queues.yaml.gz"},
	} {
		_, refusal := review(t, routes, "/validate-conf", alice, c.edited, nil)
		if (refusal == nil) != (c.fault == "") || refusal != nil && !strings.Contains(refusal.Error(), c.fault) {
			t.Errorf("edit %d: got %v, want the fault %q", i, refusal, c.fault)
		}
	}
}

func TestMalformedReviews(t *testing.T) {
	routes := serve(t, "")
	for _, body := range []string{"", "{}", "[", `{"request":` + strings.Repeat(" ", maxReview)} {
		recorder := httptest.NewRecorder()
		routes.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/mutate", strings.NewReader(body)))
		if recorder.Code != http.StatusBadRequest {
			t.Errorf("%.20q got status %d", body, recorder.Code)
		}
	}
}
