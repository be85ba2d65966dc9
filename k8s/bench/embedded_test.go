//go:build bench

package bench

import (
	"fmt"
	"testing"

	"go.uber.org/zap"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	upstream "k8s.io/kubernetes/pkg/scheduler"
	upstreamprofile "k8s.io/kubernetes/pkg/scheduler/profile"

	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/scheduler"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
	"github.com/allot-scheduler/allot/pkg/core"
)

// newFakeClient has the queues and the nodes. A bind changes the pod, as watches then show.
// Events are accepted and dropped.
func newFakeClient(b *testing.B, log *bindLog) *fake.Clientset {
	watch.DefaultChanSize = int32(4**fakePodCount + 100) // a fake watch panics when it is full
	client := fake.NewSimpleClientset(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}}, &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "yunikorn-configs"}, Data: map[string]string{"queues.yaml": queues},
	})
	// kube-scheduler always has its device plugin, and Allot where the cluster has the API.
	client.Resources = []*metav1.APIResourceList{{GroupVersion: "resource.k8s.io/v1", APIResources: []metav1.APIResource{
		{Name: "resourceclaims"}, {Name: "resourceslices"}, {Name: "deviceclasses"},
	}}}
	for i := range *fakeNodeCount {
		node := Node(nodeName(i), nodeSize)
		node.UID, node.Labels[v1.LabelTopologyZone] = types.UID(node.Name), zoneName(i)
		Must(b, client.Tracker().Add(node))
	}
	// The fake gives a list no resource version. Pods are listed only before there are any.
	client.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, &v1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}, nil
	})
	client.PrependReactor("create", "events", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return true, action.(clienttesting.CreateAction).GetObject(), nil
	})
	client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		binding, ok := action.(clienttesting.CreateAction).GetObject().(*v1.Binding)
		if !ok {
			return false, nil, nil
		}
		object, err := client.Tracker().Get(action.GetResource(), metav1.NamespaceDefault, binding.Name)
		if err != nil {
			return true, nil, err
		}
		pod := object.(*v1.Pod)
		if pod.Spec.NodeName != "" {
			return true, nil, fmt.Errorf("pod %s is bound already", pod.Name)
		}
		pod.Spec.NodeName = binding.Target.Name
		log.add(pod)
		return true, binding, client.Tracker().Update(action.GetResource(), pod, pod.Namespace)
	})
	return client
}

// embedAllot does what allot-k8s does without an election.
func embedAllot(b *testing.B, client kubernetes.Interface) {
	c, err := core.Start(core.Options{Paused: true})
	Must(b, err)
	b.Cleanup(c.Stop)
	podGroups := map[schema.GroupVersionResource]string{}
	for _, resource := range mirror.PodGroupResources {
		podGroups[resource] = "PodGroupList"
	}
	clients := scheduler.Clients{Kube: client, Binds: client, Dynamic: dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), podGroups)}
	s, err := scheduler.Warm(b.Context(), scheduler.Options{Clients: clients, Namespace: Namespace, Logger: zap.NewNop()})
	Must(b, err)
	Must(b, s.Lead(b.Context(), c))
	b.Cleanup(s.Stop)
}

// embedKubeScheduler runs its default profile.
func embedKubeScheduler(b *testing.B, client kubernetes.Interface) {
	ctx := b.Context()
	informers := upstream.NewInformerFactory(client, 0)
	broadcaster := events.NewBroadcaster(&events.EventSinkImpl{Interface: client.EventsV1()})
	s, err := upstream.New(ctx, client, informers, nil, upstreamprofile.NewRecorderFactory(broadcaster))
	Must(b, err)
	Must(b, broadcaster.StartRecordingToSinkWithContext(ctx))
	informers.Start(ctx.Done())
	informers.WaitForCacheSync(ctx.Done())
	Must(b, s.WaitForHandlersSync(ctx))
	go s.Run(ctx)
	b.Cleanup(informers.Shutdown)
}
