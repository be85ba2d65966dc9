// Package plugins judges pods by kube-scheduler's own plugins. No other package imports them,
// since their interfaces change with each release of Kubernetes.
//
// Most pods need none: NodeRules and room are their whole answer. For the others two things
// keep the cost down. The plugins' view of the cluster is built only when the first such pod
// comes. And equal pods share what the plugins work out before they look at single nodes,
// which is kept up to date pod by pod instead of being counted afresh.
package plugins

import (
	"context"
	"fmt"
	"iter"
	goruntime "runtime"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/parallelize"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeports"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumerestrictions"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumezone"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// Options configure a Judge.
type Options struct {
	Client kubernetes.Interface
	// Factory must not have started, and must have no informer of pods.
	Factory           informers.SharedInformerFactory
	VolumeBindTimeout time.Duration
	// These report whether the resources that each needs are listed.
	Volumes, VolumeLimits, Devices func() bool
}

// Host is the scheduler that a Judge works for.
type Host interface {
	// Placed yields every pod that has a node, and that node.
	Placed() iter.Seq2[*workload.Pod, string]
	// Later runs a function on the Judge's goroutine. It is called from others.
	Later(func())
	// Matched says that a refusal of the pod, whose devices took long to match, no longer holds.
	Matched(pod types.UID, node string)
}

// Judge must be used from one goroutine at a time.
type Judge struct {
	ctx     context.Context
	options Options
	host    Host
	view    *view
	repels  repellers

	ports, affinity, spread, restrictions, limits, binding, zone, devices filter
	scorers                                                               []scorer

	shared map[Signature]*sharedState
	claims map[types.UID]*claimState
	// binder is the store in which the volume binder looks a pod up.
	binder cache.Store
	// matching has a place for each match of devices in the background.
	matching chan struct{}
}

type filter interface {
	framework.PreFilterPlugin
	framework.FilterPlugin
}

type scorePlugin interface {
	framework.PreScorePlugin
	framework.ScorePlugin
}

type scorer struct {
	scorePlugin
	weight int64
}

var features = feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)

// New constructs the plugins, which last as long as ctx.
func New(ctx context.Context, options Options) (*Judge, error) {
	metrics.Register() // the plugins count their goroutines there
	j := &Judge{
		ctx: ctx, options: options, view: newView(), repels: repellers{byKey: map[string]*repeller{}},
		shared: map[Signature]*sharedState{}, claims: map[types.UID]*claimState{}, matching: make(chan struct{}, 1),
		binder: options.Factory.InformerFor(&v1.Pod{}, idleInformer).GetStore(),
	}
	devices := options.Factory.Resource().V1()
	slices, err := tracker.StartTracker(ctx, tracker.Options{SliceInformer: devices.ResourceSlices(), KubeClient: options.Client})
	if err != nil {
		return nil, err
	}
	claims := assumecache.NewAssumeCache(klog.FromContext(ctx), devices.ResourceClaims().Informer(), "ResourceClaim", "", nil)
	h := &handle{options: options, view: j.view, devices: dynamicresources.NewDRAManager(ctx, claims, slices, options.Factory)}

	type constructor = func(context.Context, runtime.Object, framework.Handle, feature.Features) (framework.Plugin, error)
	build := func(construct constructor, args runtime.Object) framework.Plugin {
		plugin, failure := construct(ctx, args, h, features)
		if failure != nil {
			err = fmt.Errorf("constructing a plugin of kube-scheduler: %w", failure)
		}
		return plugin
	}
	j.ports, _ = build(nodeports.New, nil).(filter)
	j.affinity, _ = build(interpodaffinity.New, &config.InterPodAffinityArgs{HardPodAffinityWeight: 1}).(filter)
	j.spread, _ = build(podtopologyspread.New, &config.PodTopologySpreadArgs{DefaultingType: config.ListDefaulting}).(filter)
	j.restrictions, _ = build(volumerestrictions.New, nil).(filter)
	j.limits, _ = build(nodevolumelimits.NewCSI, nil).(filter)
	j.binding, _ = build(volumebinding.New, &config.VolumeBindingArgs{BindTimeoutSeconds: int64(options.VolumeBindTimeout.Seconds())}).(filter)
	j.zone, _ = build(volumezone.New, nil).(filter)
	j.devices, _ = build(dynamicresources.New, &config.DynamicResourcesArgs{FilterTimeout: &metav1.Duration{Duration: longestMatch}}).(filter)
	taints, nodes := build(tainttoleration.New, nil), build(nodeaffinity.New, &config.NodeAffinityArgs{})
	if err != nil {
		return nil, err
	}
	// These are the weights of kube-scheduler's default profile.
	j.scorers = []scorer{{taints.(scorePlugin), 3}, {nodes.(scorePlugin), 2}, {j.spread.(scorePlugin), 2}, {j.affinity.(scorePlugin), 2}}
	return j, nil
}

// Serve must come before any other call.
func (j *Judge) Serve(host Host) { j.host = host }

// idleInformer has only the pods that are put in its store.
func idleInformer(_ kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc:  func(context.Context, metav1.ListOptions) (runtime.Object, error) { return &v1.PodList{}, nil },
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watch.NewFake(), nil },
	}, &v1.Pod{}, resync, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
}

// handle has the methods of framework.Handle that these plugins call.
type handle struct {
	framework.Handle
	options Options
	view    *view
	devices framework.SharedDRAManager
}

func (h *handle) ClientSet() kubernetes.Interface                        { return h.options.Client }
func (h *handle) SharedInformerFactory() informers.SharedInformerFactory { return h.options.Factory }
func (h *handle) SnapshotSharedLister() framework.SharedLister           { return h.view }
func (h *handle) SharedDRAManager() framework.SharedDRAManager           { return h.devices }

func (h *handle) Parallelizer() parallelize.Parallelizer {
	return parallelize.NewParallelizer(min(goruntime.GOMAXPROCS(0), parallelize.DefaultParallelism))
}
