package scheduler

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/k8s/internal/settings"
)

// Clients reach the API server.
type Clients struct {
	// Binds has a rate of its own. It shares the connection, which the watches keep open.
	Kube, Binds kubernetes.Interface
	Dynamic     dynamic.Interface
}

// Connect returns clients with the rates that the ConfigMaps in namespace give.
func Connect(ctx context.Context, config *rest.Config, namespace string) (Clients, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	first, err := kubernetes.NewForConfig(config)
	if err != nil {
		return Clients{}, err
	}
	keys, err := readKeys(ctx, first, namespace)
	if err != nil {
		return Clients{}, err
	}
	parsed, _ := settings.Parse(keys) // Warm reports bad values
	config.QPS, config.Burst = float32(parsed.QPS), parsed.Burst

	var c Clients
	if c.Kube, err = kubernetes.NewForConfig(config); err != nil {
		return Clients{}, err
	}
	if c.Dynamic, err = dynamic.NewForConfig(config); err != nil {
		return Clients{}, err
	}
	c.Binds, err = kubernetes.NewForConfig(config)
	return c, err
}

// readKeys leaves out a key that cannot be unpacked. The leader reports it.
func readKeys(ctx context.Context, kube kubernetes.Interface, namespace string) (map[string]string, error) {
	var found [2]*v1.ConfigMap
	for i, name := range []string{settings.Defaults, settings.Configs} {
		configMap, err := kube.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			found[i] = configMap
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading the ConfigMaps in namespace %s: %w", namespace, err)
		}
	}
	keys, _ := settings.Merge(found[0], found[1])
	return keys, nil
}
