package testbed

import (
	"context"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

// SlowToStop is a finalizer. A deleted pod goes on running for as long as it has it.
const SlowToStop = "example.org/slow-to-stop"

// Kubelet stands in for every node's kubelet. It marks bound pods as running and ends
// deleted ones. The pods of the manifests' Deployment it really runs, as processes.
type Kubelet struct {
	// Informer sees every pod.
	Informer cache.SharedIndexInformer

	cluster *Cluster
	program string

	mu         sync.Mutex
	containers map[types.UID]*Container
}

// StartKubelet needs the tests Isolated. program stands in for the scheduler's image.
func (c *Cluster) StartKubelet(t testing.TB, program string) *Kubelet {
	t.Helper()
	factory := informers.NewSharedInformerFactory(c.Client, 0)
	pods := factory.Core().V1().Pods()
	k := &Kubelet{Informer: pods.Informer(), cluster: c, program: program, containers: map[types.UID]*Container{}}
	factory.Start(t.Context().Done())
	var loop sync.WaitGroup
	loop.Go(func() {
		// Whatever fails in one round is tried again in the next.
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			all, _ := pods.Lister().List(labels.Everything())
			for _, pod := range all {
				if err := k.sync(ctx, pod); err != nil && ctx.Err() == nil {
					t.Errorf("starting pod %s: %v", pod.Name, err)
				}
			}
		}, 50*time.Millisecond)
	})
	t.Cleanup(func() {
		loop.Wait()
		for _, container := range k.containers {
			container.Stop(syscall.SIGKILL)
		}
	})
	return k
}

// Container returns the latest process of one of the Deployment's pods, or nil.
func (k *Kubelet) Container(pod *v1.Pod) *Container {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.containers[pod.UID]
}

func (k *Kubelet) sync(ctx context.Context, pod *v1.Pod) error {
	if pod.Spec.NodeName == "" {
		return nil
	}
	client := k.cluster.Client.CoreV1().Pods(pod.Namespace)
	container := k.Container(pod)
	alive := container != nil && container.State() == nil
	switch {
	case pod.DeletionTimestamp != nil && alive:
		container.Stop(syscall.SIGTERM)
	case pod.DeletionTimestamp != nil && slices.Contains(pod.Finalizers, SlowToStop):
	case pod.DeletionTimestamp != nil && !Ended(pod): // a Job waits for that before it replaces the pod
		pod = pod.DeepCopy()
		pod.Status.Phase = v1.PodFailed
		_, _ = client.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	case pod.DeletionTimestamp != nil:
		_ = client.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	case pod.Spec.ServiceAccountName == Account && !alive:
		return k.startContainer(ctx, pod)
	case pod.Status.Phase == v1.PodPending && (container == nil || container.ready(pod)):
		pod = pod.DeepCopy()
		pod.Status.Phase = v1.PodRunning
		pod.Status.Conditions = append(pod.Status.Conditions, v1.PodCondition{Type: v1.PodReady, Status: v1.ConditionTrue, LastTransitionTime: metav1.Now()})
		_, _ = client.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
	return nil
}
