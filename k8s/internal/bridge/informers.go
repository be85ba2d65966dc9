package bridge

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/apache/yunikorn-k8shim/pkg/common/constants"
)

// newInformers returns the shim's view of the cluster.
func newInformers(kube kubernetes.Interface) informers.SharedInformerFactory {
	factory := informers.NewSharedInformerFactoryWithOptions(kube, 0, informers.WithTransform(dropManagedFields))
	factory.InformerFor(&v1.Pod{}, newPodInformer)
	return factory
}

// dropManagedFields saves much of a cached object's size; no scheduler reads them.
func dropManagedFields(obj any) (any, error) {
	if object, ok := obj.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	return obj, nil
}

// newPodInformer hides another scheduler's pod until it has a node. The shim tells the
// core of such a pod only if it has one when first seen, and would otherwise leave its
// room on the node unbooked.
func newPodInformer(kube kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
	pods := kube.CoreV1().Pods(metav1.NamespaceAll)
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := pods.List(ctx, options)
			if err != nil {
				return nil, err
			}
			list.Items = slices.DeleteFunc(list.Items, func(pod v1.Pod) bool { return awaitsAnotherScheduler(&pod) })
			return list, nil
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			all, err := pods.Watch(ctx, options)
			if err != nil {
				return nil, err
			}
			return watch.Filter(all, func(event watch.Event) (watch.Event, bool) {
				pod, isPod := event.Object.(*v1.Pod)
				return event, !isPod || event.Type == watch.Bookmark || !awaitsAnotherScheduler(pod)
			}), nil
		},
	}
	return cache.NewSharedIndexInformer(source, &v1.Pod{}, resync, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
}

func awaitsAnotherScheduler(pod *v1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.Spec.SchedulerName != constants.SchedulerName
}
