package testbed

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// StartServiceProxy stands in for cluster DNS and kube-proxy. It returns the URL of an HTTP
// proxy that passes a request for a Service in Namespace, unchanged, to a pod behind it.
func (k *Kubelet) StartServiceProxy(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		addr, err := k.endpoint(r.Context(), r.URL.Hostname(), r.URL.Port())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr}).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// ServeClusterIP stands in for kube-proxy on the address and first port of a Service in
// Namespace, which is where the API server calls a webhook.
func (k *Kubelet) ServeClusterIP(t testing.TB, name string) {
	t.Helper()
	service, err := k.cluster.Client.CoreV1().Services(Namespace).Get(t.Context(), name, metav1.GetOptions{})
	Must(t, err)
	port := fmt.Sprint(service.Spec.Ports[0].Port)
	listener, err := net.Listen("tcp", net.JoinHostPort(service.Spec.ClusterIP, port))
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	forward := func(client net.Conn) {
		defer client.Close()
		addr, err := k.endpoint(t.Context(), name, port)
		if err != nil {
			return
		}
		pod, err := net.Dial("tcp", addr)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(pod, client)
			pod.Close()
		}()
		_, _ = io.Copy(client, pod)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
}

// endpoint finds the address of a pod that the Service selects, that has its port and that is ready now.
func (k *Kubelet) endpoint(ctx context.Context, name, port string) (addr string, err error) {
	client := k.cluster.Client.CoreV1()
	service, err := client.Services(Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p v1.ServicePort) bool { return fmt.Sprint(p.Port) == port })
	if i < 0 {
		return "", fmt.Errorf("service %s has no port %s", name, port)
	}
	target := service.Spec.Ports[i].TargetPort.String()
	pods, err := client.Pods(Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(service.Spec.Selector)})
	if err != nil {
		return "", err
	}
	for _, pod := range pods.Items {
		spec, container := pod.Spec.Containers[0], k.Container(&pod)
		if container != nil && container.ports[target] != "" && container.Passes(spec.ReadinessProbe) {
			return container.ports[target], nil
		}
	}
	return "", fmt.Errorf("service %s has no ready pod", name)
}
