package driver

import (
	"context"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	polling "k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/plugins"
)

// The plugins keep caches of their own, which hear of a change at about the same time as the
// driver. So a change of volumes or devices wakes pods once more after this long.
const claimEcho = time.Second

// follow subscribes to all but pods, and returns when the nodes and budgets are queued.
func (d *Driver) follow(ctx context.Context) error {
	m := d.Mirror
	delivered := []cache.InformerSynced{mirror.Follow(m.Nodes, func(old, now *v1.Node) {
		switch {
		case now == nil:
			d.do(func() { d.nodes.remove(old.Name) })
		case old == nil || old.UID != now.UID || !maps.Equal(old.Labels, now.Labels) ||
			!equality.Semantic.DeepEqual(old.Spec, now.Spec) || !equality.Semantic.DeepEqual(old.Status.Allocatable, now.Status.Allocatable):
			d.do(func() { d.nodes.set(now) })
		}
	})}
	budgets := mirror.Follow(m.Budgets.Informers()[0], func(old, now *policyv1.PodDisruptionBudget) { d.do(func() { d.budgets.update(old, now) }) })
	if m.Budgets.On() {
		delivered = append(delivered, budgets)
	}
	mirror.Follow(m.Namespaces.Informers()[0], func(old, now *v1.Namespace) {
		if now != nil && (old == nil || !maps.Equal(old.Annotations, now.Annotations)) {
			d.do(func() { d.apps.namespaceChanged(now, old != nil) })
		}
		if now != nil && old != nil && !maps.Equal(old.Labels, now.Labels) {
			d.do(func() {
				d.Judge.Forget()
				d.classes.recheckAll(plugins.ByNeighbors)
			})
		}
	})
	for _, feature := range m.PodGroups {
		mirror.Follow(feature.Informers()[0], func(old, now *mirror.PodGroup) { d.do(func() { d.gangs.podGroupChanged(old, now) }) })
	}
	d.followClaims(ctx)
	return polling.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(delivered, func(done cache.InformerSynced) bool { return !done() }), nil
	})
}

// followClaims passes on changes of volumes and devices one at a time, so that a burst of them
// is folded. Each names a claim or, if it may concern any, nothing.
func (d *Driver) followClaims(ctx context.Context) {
	changes := workqueue.NewTypedDelayingQueue[types.NamespacedName]()
	context.AfterFunc(ctx, changes.ShutDown)
	note := func(claim types.NamespacedName) {
		changes.Add(claim)
		changes.AddAfter(claim, claimEcho)
	}
	changed := func(old, now any) {
		switch claim := now.(type) {
		case *v1.PersistentVolumeClaim:
			note(types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name})
		case *resourcev1.ResourceClaim:
			note(types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name})
			if old != nil && old.(*resourcev1.ResourceClaim).Status.Allocation != nil && claim.Status.Allocation == nil {
				note(types.NamespacedName{})
			}
		default:
			note(types.NamespacedName{})
		}
	}
	handler := cache.ResourceEventHandlerDetailedFuncs{
		UpdateFunc: changed,
		DeleteFunc: func(old any) { changed(old, nil) },
		AddFunc: func(now any, listed bool) {
			if listed {
				now = nil
			}
			changed(nil, now)
		},
	}
	for _, feature := range []*mirror.Feature{d.Mirror.Volumes, d.Mirror.VolumeLimits, d.Mirror.Devices} {
		for _, informer := range feature.Informers() {
			_, _ = informer.AddEventHandler(handler) // fails only once the informer has stopped
		}
	}
	go func() {
		for claim, closed := changes.Get(); !closed; claim, closed = changes.Get() {
			_ = d.await(ctx, func() { d.claimChanged(claim) }) // the queue ends with ctx
			changes.Done(claim)
		}
	}()
}

// claimChanged wakes the pods that use a claim or, with no name, all that have claims.
func (d *Driver) claimChanged(claim types.NamespacedName) {
	d.Judge.ForgetClaims()
	for t := range d.tasks.awaitingClaims {
		if claim.Name == "" || t.pod.Namespace == claim.Namespace && t.pod.UsesClaim(claim.Name) {
			d.tasks.touch(t)
		}
	}
	for c := range d.classes.refused[plugins.ByClaims] {
		if claim.Name == "" || c.sample.Namespace == claim.Namespace && c.sample.UsesClaim(claim.Name) {
			d.classes.recheck(c, "")
		}
	}
}
