package recovery

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/pager"

	"github.com/apache/yunikorn-k8shim/pkg/common/constants"
)

const (
	pollEvery = 20 * time.Millisecond
	// relistAfter is how long the wait goes without progress before it asks whether the
	// missing pods still run.
	relistAfter = 2 * time.Second

	runningPods = "spec.schedulerName=" + constants.SchedulerName + ",spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
)

// Wait returns once the core has answered for every pod of ours that holds a node, going
// by the API server rather than a cache, or with an error when ctx ends first. Call it
// after the shim's Run, which has by then queued the nodes and other schedulers' pods.
func (g *Guard) Wait(ctx context.Context, client corev1.PodsGetter) error {
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.answered = nil
	}()
	return await(ctx, func(ctx context.Context) (map[types.UID]string, error) { return listRunning(ctx, client) }, g.accountedFor)
}

func await(ctx context.Context, list func(context.Context) (map[types.UID]string, error), accountedFor func(types.UID) bool) error {
	var (
		missing  map[types.UID]string // names; nil until a list has succeeded
		progress time.Time
		listErr  error
	)
	for {
		if time.Since(progress) >= relistAfter {
			var listed map[types.UID]string
			if listed, listErr = list(ctx); listErr == nil {
				missing = listed
			}
			progress = time.Now()
		}
		before := len(missing)
		maps.DeleteFunc(missing, func(uid types.UID, _ string) bool { return accountedFor(uid) })
		if missing != nil && len(missing) == 0 {
			return nil
		}
		if len(missing) < before {
			progress = time.Now()
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			if missing == nil {
				return fmt.Errorf("listing the running pods: %w", listErr)
			}
			names := slices.Sorted(maps.Values(missing))
			return fmt.Errorf("%d running pods are not accounted for, among them %s", len(names), names[0])
		}
	}
}

// accountedFor includes pods on nodes that no longer exist, which the shim never reports.
func (g *Guard) accountedFor(uid types.UID) bool {
	g.mu.Lock()
	answered := g.answered[string(uid)]
	g.mu.Unlock()
	return answered || g.shim.GetSchedulerCache().IsPodOrphaned(string(uid))
}

func listRunning(ctx context.Context, client corev1.PodsGetter) (map[types.UID]string, error) {
	running := map[types.UID]string{}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.Pods(metav1.NamespaceAll).List(ctx, options)
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{FieldSelector: runningPods}, func(obj runtime.Object) error {
		pod := obj.(*v1.Pod)
		running[pod.UID] = pod.Namespace + "/" + pod.Name
		return nil
	})
	return running, err
}
