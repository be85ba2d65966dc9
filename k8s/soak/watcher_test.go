//go:build e2e

package soak

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

// longestPartialGang allows for several kills in a row, and for binds that are refused again
// and again.
const longestPartialGang = 90 * time.Second

// watcher sees every change of a pod in the API server's order, so no excess is too brief for it.
type watcher struct {
	t *testing.T

	mu sync.Mutex
	// holding has the pods that have a node and have not ended, terminating ones too.
	holding map[types.UID]*v1.Pod
	// bound and evicted are the pods that ever were.
	bound, evicted map[types.UID]bool
	gangs          map[string]*gang
	// full has the accounts that have reached their limit.
	full map[string]bool
}

type gang struct {
	size, bound int
	first, last time.Time
	// broken says that a member was evicted, after which the rest need not come.
	broken bool
}

func newWatcher(t *testing.T, pods cache.SharedIndexInformer) *watcher {
	w := &watcher{
		t: t, holding: map[types.UID]*v1.Pod{}, bound: map[types.UID]bool{}, evicted: map[types.UID]bool{},
		gangs: map[string]*gang{}, full: map[string]bool{},
	}
	registration, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { w.observe(obj, true) },
		UpdateFunc: func(_, obj any) { w.observe(obj, true) },
		DeleteFunc: func(obj any) { w.observe(obj, false) },
	})
	Must(t, err)
	t.Cleanup(func() { Must(t, pods.RemoveEventHandler(registration)) })
	return w
}

func (w *watcher) observe(obj any, exists bool) {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	pod := obj.(*v1.Pod)
	if pod.Namespace != namespace || pod.Spec.NodeName == "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.holding, pod.UID)
	if exists && !Ended(pod) {
		w.holding[pod.UID] = pod
	}
	if !w.bound[pod.UID] {
		w.bound[pod.UID] = true
		w.checkBind(pod)
	}
	if slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Type == v1.DisruptionTarget }) {
		w.evicted[pod.UID] = true
		if g := w.gangs[pod.Labels["applicationId"]]; g != nil {
			g.broken = true
		}
	}
}

func (w *watcher) checkBind(pod *v1.Pod) {
	check := func(account string, limit int, shares func(*v1.Pod) bool) {
		var names []string
		for _, other := range w.holding {
			if shares(other) {
				names = append(names, other.Name)
			}
		}
		if len(names) > limit {
			w.t.Errorf("%s: binding %s puts %s over its limit of %d: %s", time.Now().Format(time.StampMilli), pod.Name, account, limit, strings.Join(names, " "))
		}
		if len(names) == limit {
			w.full[account] = true
		}
	}
	check(pod.Spec.NodeName, coresPerNode, func(other *v1.Pod) bool { return other.Spec.NodeName == pod.Spec.NodeName })
	// Only alice uses root.limited.
	queue := pod.Labels["queue"]
	if limit, limited := map[string]int{"root.gangs": gangsMax, "root.limited": aliceMax}[queue]; limited {
		check(queue, limit, func(other *v1.Pod) bool { return other.Labels["queue"] == queue })
	}
	if pod.Spec.NodeName == "node-0" || IsPlaceholder(pod) {
		w.t.Errorf("%s is bound to %s", pod.Name, pod.Spec.NodeName)
	}

	if size, err := strconv.Atoi(pod.Labels[sizeLabel]); err == nil {
		name := pod.Labels["applicationId"]
		if w.gangs[name] == nil {
			w.gangs[name] = &gang{size: size, first: time.Now()}
		}
		w.gangs[name].bound++
		w.gangs[name].last = time.Now()
	}
}

// report fails a run in which a gang stayed incomplete, or which did not reach what it is for.
func (w *watcher) report(refusals int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var longest time.Duration
	broken := 0
	for name, g := range w.gangs {
		took := g.last.Sub(g.first)
		longest = max(longest, took)
		if g.broken {
			broken++
		} else if g.bound != g.size || took > longestPartialGang {
			w.t.Errorf("%s had %d of %d members bound, the first at %s and the last %s later", name, g.bound, g.size, g.first.Format(time.StampMilli), took)
		}
	}
	w.t.Logf("%d kills, %d pods bound, %d evicted, %d binds refused; %d gangs, %d of them evicted; at most %s from a gang's first bind to its last",
		*kills, len(w.bound), len(w.evicted), refusals, len(w.gangs), broken, longest.Round(time.Second))
	if len(w.evicted) == 0 || refusals == 0 || len(w.gangs) == 0 || !w.full["root.limited"] || !w.full["node-1"] {
		w.t.Errorf("the run was too short to meet evictions, refused binds, gangs and limits; these were reached: %v", w.full)
	}
}
