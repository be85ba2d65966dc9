package scheduler

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/allot-scheduler/allot/internal/engine"
	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/settings"
	"github.com/allot-scheduler/allot/k8s/internal/state"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/pkg/core"
)

const namespace = "lab"

var podResource = v1.SchemeGroupVersion.WithResource("pods")

func init() { watch.DefaultChanSize = 1 << 12 } // a fake watch panics when it is full

// cluster is a fake API server with a scheduler. Use it inside synctest.Test.
type cluster struct {
	*testing.T
	kube *fake.Clientset
	core *core.Core
	stop func()

	mu sync.Mutex
	// faults decides which binds fail; nil lets all succeed.
	faults *rand.Rand
	// refused is the prefix of the pods whose binds are all refused, if it is set.
	refused string
	made    int
}

func newCluster(t *testing.T, queues string) *cluster {
	c := &cluster{T: t, kube: fake.NewSimpleClientset(
		&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: settings.Configs}, Data: map[string]string{"queues.yaml": queues}},
	)}
	c.kube.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		object := action.(clienttesting.CreateAction).GetObject()
		if binding, binds := object.(*v1.Binding); binds {
			return true, nil, c.bind(binding)
		}
		pod := object.(*v1.Pod)
		c.made++
		pod.Name = fmt.Sprintf("%s%04d", pod.GenerateName, c.made)
		pod.UID, pod.CreationTimestamp = types.UID(pod.Name), metav1.Now()
		return true, pod, c.kube.Tracker().Create(podResource, pod, namespace)
	})
	c.start()
	t.Cleanup(func() {
		c.stop()
		time.Sleep(time.Hour) // for the timers of goroutines that are ending
	})
	return c
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) start() {
	ctx, cancel := context.WithCancel(context.Background())
	lists := map[schema.GroupVersionResource]string{}
	for _, groups := range mirror.PodGroupResources {
		lists[groups] = "PodGroupList"
	}
	clients := Clients{c.kube, c.kube, dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists)}
	s, err := Warm(ctx, Options{Clients: clients, Namespace: namespace, Logger: zap.NewNop()})
	c.must(err)
	synctest.Wait() // a fake watch misses what happens before it starts
	c.core, err = core.Start(core.Options{Paused: true})
	c.must(err)
	c.must(loop.RegistryOf(c.core).Store().Attach(c.openState()))
	c.must(s.Lead(ctx, c.core))
	c.stop = func() {
		cancel()
		s.Stop()
		c.core.Stop()
		synctest.Wait()
	}
}

func (c *cluster) openState() *state.Backend {
	backend, err := state.Open(c.Context(), c.kube.CoreV1().ConfigMaps(namespace))
	c.must(err)
	return backend
}

// kill stops the scheduler as a crash would: it stores nothing more.
func (c *cluster) kill() {
	c.openState()
	c.stop()
}

// bind fails in each way that an API server can: by refusing, and by timing out before or after it has bound.
func (c *cluster) bind(binding *v1.Binding) error {
	fault := -1
	if c.faults != nil {
		fault = c.faults.IntN(12)
	}
	stored, err := c.kube.Tracker().Get(podResource, namespace, binding.Name)
	switch {
	case err != nil:
		return err
	case fault == 0 || c.refused != "" && strings.HasPrefix(binding.Name, c.refused):
		return apierrors.NewForbidden(podResource.GroupResource(), binding.Name, errors.New("not now"))
	case fault == 1:
		return apierrors.NewTimeoutError("not bound", 0)
	case stored.(*v1.Pod).Spec.NodeName != "":
		return apierrors.NewConflict(podResource.GroupResource(), binding.Name, errors.New("it is bound"))
	}
	pod := stored.(*v1.Pod)
	pod.Spec.NodeName = binding.Target.Name
	pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	for key, value := range binding.Annotations {
		pod.Annotations[key] = value
	}
	if err = c.kube.Tracker().Update(podResource, pod, namespace); fault == 2 {
		return apierrors.NewTimeoutError("bound", 0)
	}
	return err
}

// rest lets time pass, and checks the engine's books.
func (c *cluster) rest(duration time.Duration) {
	c.Helper()
	time.Sleep(duration)
	synctest.Wait()
	manager, err := loop.RegistryOf(c.core).Manager("mycluster")
	c.must(err)
	c.must(manager.Operate(c.Context(), func(_ time.Time, e *engine.Engine) error { return e.Check() }))
}

func cores(count int) v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: *resource.NewQuantity(int64(count), resource.DecimalSI)}
}

func (c *cluster) addNode(name, zone string, size int) {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, "zone": zone}}}
	node.Status.Allocatable = cores(size)
	node.Status.Allocatable[v1.ResourcePods] = resource.MustParse("110")
	_, err := c.kube.CoreV1().Nodes().Create(c.Context(), node, metav1.CreateOptions{})
	c.must(err)
}

func (c *cluster) patchNode(name, patch string) {
	_, err := c.kube.CoreV1().Nodes().Patch(c.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	c.must(err)
}

// submit creates pods of one core.
func (c *cluster) submit(app, queue string, count int, edits ...func(*v1.Pod)) {
	for range count {
		pod := &v1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, GenerateName: app + "-", Labels: map[string]string{"applicationId": app, "queue": queue}, Annotations: map[string]string{},
			},
			Spec: v1.PodSpec{SchedulerName: workload.SchedulerName, Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: cores(1)}}}},
		}
		for _, edit := range edits {
			edit(pod)
		}
		_, err := c.kube.CoreV1().Pods(namespace).Create(c.Context(), pod, metav1.CreateOptions{})
		c.must(err)
	}
}

func inTaskGroup(members int) func(*v1.Pod) {
	return func(pod *v1.Pod) {
		pod.Annotations["yunikorn.apache.org/task-group-name"] = "all"
		pod.Annotations["yunikorn.apache.org/task-groups"] = fmt.Sprintf(`[{"name": "all", "minMember": %d, "minResource": {"cpu": "1"}}]`, members)
	}
}

// pods returns, by name, those whose name has a prefix.
func (c *cluster) pods(prefix string) (bound, waiting []v1.Pod) {
	list, err := c.kube.CoreV1().Pods(namespace).List(c.Context(), metav1.ListOptions{})
	c.must(err)
	slices.SortFunc(list.Items, func(a, b v1.Pod) int { return strings.Compare(a.Name, b.Name) })
	for _, pod := range list.Items {
		switch {
		case !strings.HasPrefix(pod.Name, prefix):
		case pod.Spec.NodeName != "":
			bound = append(bound, pod)
		default:
			waiting = append(waiting, pod)
		}
	}
	return bound, waiting
}

func (c *cluster) expect(app string, bound, waiting int) {
	c.Helper()
	if gotBound, gotWaiting := c.pods(app + "-"); len(gotBound) != bound || len(gotWaiting) != waiting {
		c.Fatalf("%s has %d pods bound and %d waiting, want %d and %d", app, len(gotBound), len(gotWaiting), bound, waiting)
	}
}

func (c *cluster) delete(pods ...v1.Pod) {
	for _, pod := range pods {
		if err := c.kube.CoreV1().Pods(namespace).Delete(c.Context(), pod.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			c.must(err)
		}
	}
}
