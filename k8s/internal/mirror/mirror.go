// Package mirror keeps a trimmed copy of the cluster. Standbys run it too, so that a new
// leader has nothing to list.
package mirror

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

const (
	reportEvery = 5 * time.Second
	// noResync is never, in effect. With zero, client-go waits on a channel of its own that
	// stops the virtual clock of tests.
	noResync = 100 * 365 * 24 * time.Hour
)

// Mirror is safe for concurrent use.
type Mirror struct {
	Pods    *Pods
	Factory informers.SharedInformerFactory
	// ConfigMaps are those of the scheduler's namespace.
	ConfigMaps, Nodes cache.SharedIndexInformer

	// The scheduler also runs without any of these.
	Namespaces, PriorityClasses, Budgets *Feature
	Volumes, VolumeLimits, Devices       *Feature
	PodGroups                            map[workload.GroupKind]*Feature

	log      *zap.Logger
	features []*Feature
}

// Feature is something that the scheduler does only if it can list certain resources. It
// goes on trying, so a permission or a definition that comes later turns the feature on.
type Feature struct {
	name      string
	informers map[string]cache.SharedIndexInformer // by resource
	refused   atomic.Bool
}

// On reports whether all of the feature's resources are listed.
func (f *Feature) On() bool {
	for _, informer := range f.informers {
		if !informer.HasSynced() {
			return false
		}
	}
	return true
}

// Informers yields those of the feature's resources.
func (f *Feature) Informers() []cache.SharedIndexInformer {
	return slices.Collect(maps.Values(f.informers))
}

// Get returns an object, by its key, of a feature that has one resource.
func Get[T any](f *Feature, key string) (object T, found bool) {
	for _, informer := range f.informers {
		stored, _, _ := informer.GetStore().GetByKey(key) // this store never fails
		object, found = stored.(T)
	}
	return object, found
}

// New returns a mirror that is empty until Start. Add other informers to its Factory before that.
func New(kube kubernetes.Interface, custom dynamic.Interface, namespace string, reader *workload.Reader, log *zap.Logger) *Mirror {
	factory := informers.NewSharedInformerFactoryWithOptions(kube, noResync, informers.WithTransform(trim))
	core, storage, devices := factory.Core().V1(), factory.Storage().V1(), factory.Resource().V1()
	m := &Mirror{
		Pods:    &Pods{client: kube.CoreV1().Pods(metav1.NamespaceAll), reader: reader, entries: map[types.UID]entry{}},
		Factory: factory, Nodes: core.Nodes().Informer(), log: log,
		ConfigMaps: factory.InformerFor(&v1.ConfigMap{}, func(kube kubernetes.Interface, _ time.Duration) cache.SharedIndexInformer {
			return coreinformers.NewFilteredConfigMapInformer(kube, namespace, noResync, nil, func(options *metav1.ListOptions) {
				options.LabelSelector = "!allot-scheduler/state" // stored state is large, and read only at a takeover
			})
		}),
	}
	type resources = map[string]cache.SharedIndexInformer
	m.Namespaces = m.optional("namespace quotas", resources{"namespaces": core.Namespaces().Informer()})
	m.PriorityClasses = m.optional("allow-preemption on priority classes", resources{"priorityclasses": factory.Scheduling().V1().PriorityClasses().Informer()})
	m.Budgets = m.optional("disruption budgets", resources{"poddisruptionbudgets": factory.Policy().V1().PodDisruptionBudgets().Informer()})
	m.VolumeLimits = m.optional("limits of attached volumes", resources{"volumeattachments": storage.VolumeAttachments().Informer()})
	m.Volumes = m.optional("pods with volume claims", resources{
		"persistentvolumeclaims": core.PersistentVolumeClaims().Informer(), "persistentvolumes": core.PersistentVolumes().Informer(),
		"storageclasses": storage.StorageClasses().Informer(), "csinodes": storage.CSINodes().Informer(),
		"csidrivers": storage.CSIDrivers().Informer(), "csistoragecapacities": storage.CSIStorageCapacities().Informer(),
	})
	m.Devices = m.optional("pods with resource claims", resources{
		"resourceclaims": devices.ResourceClaims().Informer(), "resourceslices": devices.ResourceSlices().Informer(),
		"deviceclasses": devices.DeviceClasses().Informer(),
	})
	m.PodGroups = map[workload.GroupKind]*Feature{}
	for kind, resource := range PodGroupResources {
		m.PodGroups[kind] = m.optional("PodGroups of "+resource.Group, resources{resource.GroupResource().String(): newPodGroupInformer(custom, kind)})
	}
	return m
}

func (m *Mirror) optional(name string, informers map[string]cache.SharedIndexInformer) *Feature {
	f := &Feature{name: name, informers: informers}
	for resource, informer := range informers {
		// This fails only for an informer that has started.
		_ = informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
			switch {
			case !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err):
				cache.DefaultWatchErrorHandler(ctx, r, err)
			case !f.refused.Swap(true):
				m.log.Warn("a feature is off until its resource can be listed", zap.String("feature", name), zap.String("resource", resource), zap.Error(err))
			}
		})
	}
	m.features = append(m.features, f)
	return f
}

// Start returns once everything is listed or, if it is optional, refused. The mirror
// follows the cluster until ctx ends.
func (m *Mirror) Start(ctx context.Context) error {
	m.Factory.Start(ctx.Done())
	for _, feature := range m.PodGroups {
		go feature.Informers()[0].RunWithContext(ctx)
	}
	go m.Pods.run(ctx)
	reported := time.Now()
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		missing := m.missing()
		if len(missing) > 0 && time.Since(reported) > reportEvery {
			reported = time.Now()
			m.log.Warn("start-up waits for lists from the API server; the service account must be allowed to list and watch them", zap.Strings("resources", missing))
		}
		return len(missing) == 0, nil
	})
}

func (m *Mirror) missing() (resources []string) {
	listed := map[string]bool{"pods": m.Pods.hasSeen(1), "nodes": m.Nodes.HasSynced(), "configmaps": m.ConfigMaps.HasSynced()}
	for _, f := range m.features {
		for resource, informer := range f.informers {
			listed[resource] = f.refused.Load() || informer.HasSynced()
		}
	}
	maps.DeleteFunc(listed, func(_ string, done bool) bool { return done })
	return slices.Sorted(maps.Keys(listed))
}

// trim drops what no scheduler reads. A node's images alone can be most of it.
func trim(obj any) (any, error) {
	if object, ok := obj.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	if node, ok := obj.(*v1.Node); ok {
		node.Annotations, node.OwnerReferences = nil, nil
		node.Spec = v1.NodeSpec{Taints: node.Spec.Taints, Unschedulable: node.Spec.Unschedulable}
		node.Status = v1.NodeStatus{Allocatable: node.Status.Allocatable}
	}
	return obj, nil
}

// Follow calls changed for each object that an informer has, and then for each change. old
// is nil for a new object, and now for one that is gone. The result reports whether the
// first of these are all delivered.
func Follow[T any](informer cache.SharedIndexInformer, changed func(old, now *T)) cache.InformerSynced {
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { changed(nil, obj.(*T)) },
		UpdateFunc: func(old, obj any) { changed(old.(*T), obj.(*T)) },
		DeleteFunc: func(obj any) {
			if missed, ok := obj.(cache.DeletedFinalStateUnknown); ok {
				obj = missed.Obj
			}
			changed(obj.(*T), nil)
		},
	})
	if err != nil { // the informer has stopped, so the process is ending
		return func() bool { return false }
	}
	return registration.HasSynced
}
