package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync/atomic"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
)

const (
	schedulerName = "yunikorn"
	// enableAnnotation on a namespace overrides both lists of namespaces.
	enableAnnotation = "yunikorn.apache.org/namespace.enableYuniKorn"
)

// podAt says where each kind holds its pod or pod template.
var podAt = map[metav1.GroupKind][]string{
	{Kind: "Pod"}:                        nil,
	{Kind: "ReplicationController"}:      {"spec", "template"},
	{Group: "apps", Kind: "Deployment"}:  {"spec", "template"},
	{Group: "apps", Kind: "ReplicaSet"}:  {"spec", "template"},
	{Group: "apps", Kind: "StatefulSet"}: {"spec", "template"},
	{Group: "apps", Kind: "DaemonSet"}:   {"spec", "template"},
	{Group: "batch", Kind: "Job"}:        {"spec", "template"},
	{Group: "batch", Kind: "CronJob"}:    {"spec", "jobTemplate", "spec", "template"},
}

type webhook struct {
	namespace  string
	client     kubernetes.Interface
	configMaps listers.ConfigMapNamespaceLister
	namespaces listers.NamespaceLister
	// rules are the last good ones.
	rules atomic.Pointer[rules]
	log   *zap.Logger
}

// podMeta is the labels and annotations of a pod or a pod template.
type podMeta struct{ labels, annotations map[string]string }

func readMeta(object []byte, at []string) (meta podMeta, err error) {
	if len(object) == 0 {
		return meta, nil
	}
	var fields map[string]any
	if err := json.Unmarshal(object, &fields); err != nil {
		return meta, err
	}
	// The API server has checked the types, so what is not a map of strings is absent.
	meta.labels, _, _ = unstructured.NestedStringMap(fields, append(at, "metadata", "labels")...)
	meta.annotations, _, _ = unstructured.NestedStringMap(fields, append(at, "metadata", "annotations")...)
	return meta, nil
}

// mutate reviews a pod or a workload.
func (w *webhook) mutate(ctx context.Context, request *admissionv1.AdmissionRequest) (v verdict, err error) {
	at, known := podAt[metav1.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind}]
	// Nothing may stand between the scheduler and its own pods, or those that it makes.
	own := request.Namespace == w.namespace || strings.HasPrefix(request.UserInfo.Username, "system:serviceaccount:"+w.namespace+":")
	if !known || own {
		return v, nil
	}
	meta, err := readMeta(request.Object.Raw, at)
	if err != nil {
		return v, err
	}
	old, err := readMeta(request.OldObject.Raw, at)
	if err != nil {
		return v, err
	}
	isPod := at == nil
	if _, mirror := meta.annotations[v1.MirrorPodAnnotationKey]; mirror && isPod && request.Operation == admissionv1.Create &&
		strings.HasPrefix(request.UserInfo.Username, "system:node:") {
		return v, nil // a kubelet's copy of a pod that it runs already
	}

	rules := w.rules.Load()
	// The user counts in every namespace, since any pod may name the scheduler itself.
	user, err := rules.userToWrite(request, meta, old, isPod)
	if err != nil {
		return v, err
	}
	if user != "" {
		annotations := map[string]string{}
		maps.Copy(annotations, meta.annotations)
		annotations[userAnnotation] = user
		v.patch = append(v.patch, set("/"+strings.Join(append(at, "metadata", "annotations"), "/"), annotations))
	}
	// YuniKorn's own pods have the label, wherever they run.
	if isPod && request.Operation == admissionv1.Create && meta.labels["app"] != schedulerName && w.routesPodsOf(ctx, request.Namespace, rules) {
		v.patch = append(v.patch, set("/spec/schedulerName", schedulerName))
	}
	return v, nil
}

// userToWrite returns the user annotation that the object must be given, or "" if it is
// right as it is.
func (r *rules) userToWrite(request *admissionv1.AdmissionRequest, meta, old podMeta, isPod bool) (string, error) {
	given, has := meta.annotations[userAnnotation]
	former, had := old.annotations[userAnnotation]
	updating := request.Operation == admissionv1.Update
	switch {
	case r.bypassAuth, updating && has == had && given == former:
		return "", nil
	case updating && !has:
		return former, nil // "kubectl replace" with the file that made it
	case updating && isPod:
		return "", fmt.Errorf("a pod's annotation %s cannot be changed", userAnnotation)
	case has:
		return "", r.checkClaim(given, request.UserInfo)
	case request.Kind.Kind == "ReplicaSet" && r.controllers.match(request.UserInfo.Username):
		// A Deployment makes ReplicaSets without end until one has exactly its template.
		return "", nil
	}
	return annotationFor(request.UserInfo), nil
}

func (w *webhook) routesPodsOf(ctx context.Context, name string, rules *rules) bool {
	namespace, err := w.namespaces.Get(name)
	if err != nil { // it may be a moment old
		namespace, err = w.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	}
	if err == nil {
		if enabled, err := strconv.ParseBool(namespace.Annotations[enableAnnotation]); err == nil {
			return enabled
		}
	}
	return rules.routes(name)
}
