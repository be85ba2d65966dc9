//go:build e2e

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

const (
	poolLabel = "pool"
	// gangPrefix starts the name of a gang and of its pods, and sizeLabel gives their number.
	gangPrefix, sizeLabel = "gang-", "members"
)

// load plays the users and their programs. Each user submits one application at a time,
// waits until it has run, and submits the next.
type load struct {
	*Cluster
	t    *testing.T
	pods cache.Store

	stopSubmitting context.CancelFunc
	// running has the name of each application that has not ended.
	running sync.Map
}

// application is one round of a user's.
type application struct {
	*load
	Workload
	random *rand.Rand
}

func startLoad(t *testing.T, c *Cluster, pods cache.Store) *load {
	submitting, stop := context.WithCancel(t.Context())
	l := &load{Cluster: c, t: t, pods: pods, stopSubmitting: stop}
	var users sync.WaitGroup
	t.Cleanup(users.Wait)
	for i, user := range []struct {
		prefix, queue, name string
		run                 func(application)
	}{
		{"plain-", "borrower", "bob", func(a application) { a.runPlain(12, 12*time.Second) }},
		{"job-", "borrower", "bob", application.runJob},
		{"plain-", "owner", "carol", func(a application) { a.runPlain(10, 2*time.Second); a.pause(8 * time.Second) }},
		{"plain-", "limited", "alice", func(a application) { a.runPlain(4, 2*time.Second) }},
		{"plain-", "limited", "alice", func(a application) { a.runPlain(4, 2*time.Second) }},
		{gangPrefix, "gangs", "dan", application.runTaskGroup},
		{gangPrefix, "gangs", "dan", application.runDriverAndExecutors},
		{gangPrefix, "gangs", "erin", application.runPodGroup},
		{gangPrefix, "gangs", "erin", application.runKueueGroup},
	} {
		users.Go(func() {
			random := rand.New(rand.NewPCG(*seed, uint64(1+i)))
			for round := 0; submitting.Err() == nil; round++ {
				w := Workload{App: fmt.Sprint(user.prefix, i, "-", round), Queue: "root." + user.queue, User: user.name, Size: Size{CPU: "1", Memory: "1Gi"}}
				l.running.Store(w.App, true)
				user.run(application{l, w, random})
				l.running.Delete(w.App)
			}
		})
	}
	return l
}

// done returns an error that describes whatever is left, stand-ins too.
func (l *load) done() error {
	var left []string
	for name := range l.running.Range {
		left = append(left, fmt.Sprint("application ", name))
	}
	for _, pod := range l.podsOf("") {
		left = append(left, fmt.Sprintf("pod %s on %q, %s, deleted %v: %v", pod.Name, pod.Spec.NodeName, pod.Status.Phase, pod.DeletionTimestamp, pod.Status.Conditions))
	}
	if len(left) > 0 {
		slices.Sort(left)
		return fmt.Errorf("stranded:\n%s", strings.Join(left, "\n"))
	}
	return nil
}

// podsOf returns the pods of an application, or for "" every pod in the namespace.
func (l *load) podsOf(app string) (pods []*v1.Pod) {
	for _, obj := range l.pods.List() {
		if pod := obj.(*v1.Pod); pod.Namespace == namespace && (app == "" || pod.Labels["applicationId"] == app && !IsPlaceholder(pod)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// check passes over a pod that a preemption has just taken, and over the end of the test.
func (l *load) check(err error) {
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && l.t.Context().Err() == nil {
		l.t.Error(err)
	}
}

func (a application) pause(upTo time.Duration) {
	time.Sleep(time.Duration(a.random.Int64N(int64(upTo))))
}

// until polls the application's pods.
func (a application) until(holds func([]*v1.Pod) bool) {
	_ = wait.PollUntilContextCancel(a.t.Context(), 100*time.Millisecond, true, func(context.Context) (bool, error) {
		return holds(a.podsOf(a.App)), nil
	})
}

func (a application) pod() *v1.Pod {
	pod := a.Pod(namespace)
	pod.Spec.NodeSelector, pod.Spec.RestartPolicy = map[string]string{poolLabel: "work"}, v1.RestartPolicyNever
	return pod
}

// submit returns once the watch has had the pods.
func (a application) submit(count int, edit func(*v1.Pod)) {
	var last string
	for range count {
		pod := a.pod()
		edit(pod)
		created, err := a.Client.CoreV1().Pods(namespace).Create(a.t.Context(), pod, metav1.CreateOptions{})
		a.check(err)
		last = created.Name
	}
	// A pod is not evicted within a poll of its creation.
	a.until(func(pods []*v1.Pod) bool {
		return slices.ContainsFunc(pods, func(pod *v1.Pod) bool { return pod.Name == last })
	})
}

// work lets each pod succeed after it has run for a while, until finished.
func (a application) work(upTo time.Duration, finished func([]*v1.Pod) bool) {
	ends := map[string]time.Time{}
	a.until(func(pods []*v1.Pod) bool {
		for _, pod := range pods {
			if pod.Status.Phase != v1.PodRunning || pod.DeletionTimestamp != nil {
				continue
			}
			if end, known := ends[pod.Name]; !known {
				ends[pod.Name] = time.Now().Add(upTo/2 + rand.N(upTo/2))
			} else if time.Now().After(end) {
				pod = pod.DeepCopy()
				pod.Status.Phase = v1.PodSucceeded
				_, err := a.Client.CoreV1().Pods(namespace).UpdateStatus(a.t.Context(), pod, metav1.UpdateOptions{})
				a.check(err)
			}
		}
		return finished(pods)
	})
}

func (a application) remove() {
	for _, pod := range a.podsOf(a.App) {
		a.check(a.Client.CoreV1().Pods(namespace).Delete(a.t.Context(), pod.Name, metav1.DeleteOptions{}))
	}
}

func allEnded(pods []*v1.Pod) bool {
	return !slices.ContainsFunc(pods, func(pod *v1.Pod) bool { return !Ended(pod) })
}

func (a application) runPlain(count int, upTo time.Duration) {
	a.submit(count, func(*v1.Pod) {})
	a.work(upTo, allEnded)
	a.remove()
}

// runJob has no retries, so a victim that lacks DisruptionTarget fails it.
func (a application) runJob() {
	pod, jobs := a.pod(), a.Client.BatchV1().Jobs(namespace)
	_, err := jobs.Create(a.t.Context(), &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: a.App}, Spec: batchv1.JobSpec{
		Parallelism: new(int32(5)), Completions: new(int32(8)), BackoffLimit: new(int32(0)),
		PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
			Action:          batchv1.PodFailurePolicyActionIgnore,
			OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: v1.DisruptionTarget, Status: v1.ConditionTrue}},
		}}},
		Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec},
	}}, metav1.CreateOptions{})
	a.check(err)
	a.work(5*time.Second, func([]*v1.Pod) bool {
		job, err := jobs.Get(a.t.Context(), a.App, metav1.GetOptions{})
		a.check(err)
		if job.Status.Failed > 0 {
			a.t.Errorf("job %s has a failed pod: %v", a.App, job.Status.Conditions)
		}
		return job.Status.CompletionTime != nil || job.Status.Failed > 0
	})
	a.check(jobs.Delete(a.t.Context(), a.App, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}

func (a application) gangSize() int { return 3 + a.random.IntN(5) }

func isRunning(pod *v1.Pod) bool { return pod.Status.Phase == v1.PodRunning }

// runGang works only once every member runs. It gives up when one is evicted.
func (a application) runGang(size int) {
	a.until(func(pods []*v1.Pod) bool {
		return len(pods) < size || !slices.ContainsFunc(pods, func(pod *v1.Pod) bool { return !isRunning(pod) })
	})
	a.work(3*time.Second, func(pods []*v1.Pod) bool { return len(pods) < size || allEnded(pods) })
	a.remove()
}

func inTaskGroup(name string, size int, groups string) func(*v1.Pod) {
	return func(pod *v1.Pod) {
		pod.Labels[sizeLabel] = fmt.Sprint(size)
		pod.Annotations["yunikorn.apache.org/task-group-name"] = name
		pod.Annotations["yunikorn.apache.org/task-groups"] = "[" + groups + "]"
	}
}

func taskGroup(name string, members int) string {
	return fmt.Sprintf(`{"name": %q, "minMember": %d, "minResource": {"cpu": "1", "memory": "1Gi"}, "nodeSelector": {"pool": "work"}}`, name, members)
}

func (a application) runTaskGroup() {
	size := a.gangSize()
	a.submit(size, inTaskGroup("workers", size, taskGroup("workers", size)))
	a.runGang(size)
}

// runDriverAndExecutors is Spark: the driver creates the executors some time after it starts.
func (a application) runDriverAndExecutors() {
	size := a.gangSize()
	groups := taskGroup("driver", 1) + "," + taskGroup("executors", size-1)
	a.submit(1, inTaskGroup("driver", size, groups))
	a.until(func(pods []*v1.Pod) bool { return len(pods) == 0 || isRunning(pods[0]) })
	a.pause(4 * time.Second)
	if len(a.podsOf(a.App)) > 0 {
		a.submit(size-1, inTaskGroup("executors", size, groups))
		a.runGang(size)
	}
}

func (a application) runPodGroup() {
	size, kind := a.gangSize(), []schema.GroupVersionKind{PluginsPodGroup, VolcanoPodGroup}[a.random.IntN(2)]
	groups := a.Dynamic.Resource(kind.GroupVersion().WithResource("podgroups")).Namespace(namespace)
	group := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"minMember": int64(size)}}}
	group.SetGroupVersionKind(kind)
	group.SetName(a.App)
	_, err := groups.Create(a.t.Context(), group, metav1.CreateOptions{})
	a.check(err)
	a.submit(size, func(pod *v1.Pod) {
		if pod.Labels[sizeLabel] = fmt.Sprint(size); kind == PluginsPodGroup {
			pod.Labels["scheduling.x-k8s.io/pod-group"] = a.App
		} else {
			pod.Annotations["scheduling.k8s.io/group-name"] = a.App
		}
	})
	a.runGang(size)
	a.check(groups.Delete(a.t.Context(), a.App, metav1.DeleteOptions{}))
}

func (a application) runKueueGroup() {
	size := a.gangSize()
	a.submit(size, func(pod *v1.Pod) {
		pod.Labels[sizeLabel], pod.Labels["kueue.x-k8s.io/pod-group-name"] = fmt.Sprint(size), a.App
		pod.Annotations["kueue.x-k8s.io/pod-group-total-count"] = fmt.Sprint(size)
	})
	a.runGang(size)
}
