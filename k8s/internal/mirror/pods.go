package mirror

import (
	"context"
	"hash/maphash"
	"strconv"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// pageSize bounds the whole pods that are in memory at once.
const pageSize = 500

// Pods keeps a record of every pod that takes room or waits for this scheduler. Unlike an
// informer it keeps no pod objects, not even while it lists them.
type Pods struct {
	client corev1.PodInterface

	mu      sync.Mutex
	reader  *workload.Reader
	entries map[types.UID]entry
	// listing numbers the lists, so that pods which one has not met can be dropped.
	listing uint32
	// version is the latest resource version seen; 0 before the first list has ended.
	version uint64
	// changes wait for Take. notify is nil until there is a follower.
	changes []PodChange
	notify  func()
}

type entry struct {
	pod     *workload.Pod
	waiting *Waiting // nil once it is bound
	listing uint32
}

// Waiting is the state of a pod without a node, as far as writing its status needs it.
type Waiting struct {
	ResourceVersion string
	// Status is a StatusDigest.
	Status uint64
	// Explained says that it has the condition PodScheduled, and Unschedulable that it has that reason.
	Explained, Unschedulable bool
}

var digestSeed = maphash.MakeSeed()

// StatusDigest stands for what a waiting pod's status says.
func StatusDigest(reason, message, nominatedNode string) uint64 {
	return maphash.Comparable(digestSeed, [3]string{reason, message, nominatedNode})
}

// PodChange is a pod's new record or, if it is Gone, its last.
type PodChange struct {
	Pod  *workload.Pod
	Gone bool
}

func (p *Pods) run(ctx context.Context) {
	source := &cache.ListWatch{ListWithContextFunc: p.list, WatchFuncWithContext: p.client.Watch}
	cache.NewNamedReflector("pods", source, &v1.Pod{}, podStore{p}, noResync).RunWithContext(ctx)
}

// list takes in the pods page by page, and leaves the reflector only the resource version.
func (p *Pods) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	p.mu.Lock()
	p.listing++
	p.mu.Unlock()
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := p.client.List(ctx, options)
		if err != nil {
			return nil, err
		}
		p.mu.Lock()
		for i := range page.Items {
			p.set(&page.Items[i])
		}
		p.mu.Unlock()
		if options.Continue = page.Continue; page.Continue == "" {
			return &v1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: page.ResourceVersion}}, nil
		}
	}
}

func (p *Pods) set(pod *v1.Pod) {
	record, matters := p.reader.Read(pod)
	if !matters {
		p.drop(pod.UID)
		return
	}
	e := entry{pod: p.entries[pod.UID].pod, listing: p.listing}
	if record.Node == "" {
		e.waiting = &Waiting{ResourceVersion: pod.ResourceVersion}
		if c := workload.ScheduledCondition(pod); c != nil {
			e.waiting.Status = StatusDigest(c.Reason, c.Message, pod.Status.NominatedNodeName)
			e.waiting.Explained, e.waiting.Unschedulable = true, c.Reason == v1.PodReasonUnschedulable
		}
	}
	if e.pod != nil {
		record.Reuse(e.pod)
	}
	if e.pod == nil || *e.pod != record {
		e.pod = new(record)
		p.publish(PodChange{Pod: e.pod})
	}
	p.entries[record.UID] = e
}

func (p *Pods) drop(uid types.UID) {
	if e, known := p.entries[uid]; known {
		delete(p.entries, uid)
		p.publish(PodChange{Pod: e.pod, Gone: true})
	}
}

func (p *Pods) publish(change PodChange) {
	if p.notify == nil {
		return
	}
	if p.changes = append(p.changes, change); len(p.changes) == 1 {
		p.notify()
	}
}

// Follow has notify called whenever Take has something new. Its first batch is every pod.
// notify must not block.
func (p *Pods) Follow(notify func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notify = notify
	for _, e := range p.entries {
		p.changes = append(p.changes, PodChange{Pod: e.pod})
	}
	notify()
}

// Take returns the changes since it was last called, in order.
func (p *Pods) Take() []PodChange {
	p.mu.Lock()
	defer p.mu.Unlock()
	changes := p.changes
	p.changes = nil
	return changes
}

// Waiting reports false for a pod that is bound or gone.
func (p *Pods) Waiting(uid types.UID) (Waiting, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiting := p.entries[uid].waiting; waiting != nil {
		return *waiting, true
	}
	return Waiting{}, false
}

// Wrote records a pod's state after a write, unless the watch has moved on from before it.
func (p *Pods) Wrote(uid types.UID, before, after Waiting) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiting := p.entries[uid].waiting; waiting != nil && *waiting == before {
		*waiting = after
	}
}

// Await returns once every change up to that of the given resource version is recorded.
func (p *Pods) Await(ctx context.Context, resourceVersion string) error {
	wanted, err := strconv.ParseUint(resourceVersion, 10, 64)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, func(context.Context) (bool, error) { return p.hasSeen(wanted), nil })
}

func (p *Pods) hasSeen(version uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.version >= version
}

// podStore is Pods as the reflector sees it.
type podStore struct{ *Pods }

func (s podStore) Add(obj any) error { return s.Update(obj) }

func (s podStore) Update(obj any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(obj.(*v1.Pod))
	return nil
}

func (s podStore) Delete(obj any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(obj.(*v1.Pod).UID)
	return nil
}

// Replace ends a list.
func (s podStore) Replace(_ []any, resourceVersion string) error {
	s.mu.Lock()
	for uid, e := range s.entries {
		if e.listing != s.listing {
			s.drop(uid)
		}
	}
	s.mu.Unlock()
	s.UpdateResourceVersion(resourceVersion)
	return nil
}

// UpdateResourceVersion follows every event of the watch.
func (s podStore) UpdateResourceVersion(resourceVersion string) {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64) // one that is no number only fails Await
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = max(s.version, version, 1)
}

func (podStore) Resync() error { return nil }
