package driver

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"
	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

const (
	recoveryQueue = "root.@recovery@"
	// A rejection can also lapse unseen, as when a directory of groups comes back.
	retryRejectionAfter = 5 * time.Minute
)

// app is the pods that make one application of the engine.
type app struct {
	key appKey
	id  string
	// tasks are in no order. origin is the first of them, and may have left.
	tasks  []*task
	origin *task
	gang   *gang
	// placed counts the tasks that have a node.
	placed int

	// isOpen says that the engine has it, for queue and user. hasAsked says that the engine
	// will complete it by itself.
	isOpen, hasAsked bool
	queue, user      string
	// rejection is why the engine has refused it, and wasForced whether it had running pods then.
	rejection string
	wasForced bool
	retry     *time.Timer
}

// appKey keeps apart the pods that have one ID but must not share a queue.
type appKey struct {
	namespace, id string
	group         workload.Group
	// queue and user are set for the ID that all unlabelled pods of a namespace get.
	queue, user string
}

type apps struct {
	d           *Driver
	byKey       map[appKey]*app
	byID        map[string]*app
	byNamespace map[string]map[*app]struct{}
}

func (s *apps) join(t *task) {
	pod := t.pod
	id, shared := pod.AppID(s.d.Settings.UniqueAppIDs)
	key := appKey{namespace: pod.Namespace, id: id, group: pod.Group}
	if shared {
		key.queue, key.user = pod.Queue, pod.User
	}
	a := s.byKey[key]
	if a == nil {
		a = s.add(key)
	}
	if len(a.tasks) == 0 && a.isOpen && (a.queue != pod.Queue || a.user != pod.User || a.gang != nil || pod.TaskGroups != nil) {
		s.close(a) // the ID is being used again
	}
	if len(a.tasks) == 0 {
		a.origin, a.gang = nil, nil
	}
	if a.origin == nil && !pod.Placeholder && pod.Fault == "" {
		a.origin = t
	}
	s.enrol(a, t)
	s.d.gangs.join(t)
}

func (s *apps) enrol(a *app, t *task) {
	t.app, t.appIndex = a, int32(len(a.tasks))
	a.tasks = append(a.tasks, t)
}

func (s *apps) add(key appKey) *app {
	a := &app{key: key, id: key.id}
	if s.byID[a.id] != nil {
		a.id += "~" + cmp.Or(key.group.Name, key.queue, key.user, key.namespace)
	}
	for stem, n := a.id, 2; s.byID[a.id] != nil; n++ {
		a.id = stem + "~" + strconv.Itoa(n)
	}
	if s.byNamespace[key.namespace] == nil {
		s.byNamespace[key.namespace] = map[*app]struct{}{}
	}
	s.byKey[key], s.byID[a.id], s.byNamespace[key.namespace][a] = a, a, struct{}{}
	return a
}

func (s *apps) leave(t *task) {
	a, last := t.app, len(t.app.tasks)-1
	moved := a.tasks[last]
	a.tasks[t.appIndex], moved.appIndex = moved, t.appIndex
	a.tasks[last], a.tasks = nil, a.tasks[:last]
	s.d.gangs.leave(t)
	t.app = nil
	if a.origin == t && !a.isOpen { // the next pod may name another queue
		a.origin = nil
		s.retry(a)
	}
	if len(a.tasks) == 0 {
		if a.isOpen && !a.hasAsked {
			s.close(a)
		}
		s.dropIfUnused(a)
	}
}

func (s *apps) dropIfUnused(a *app) {
	if len(a.tasks) > 0 || a.isOpen || s.byKey[a.key] != a {
		return
	}
	delete(s.byKey, a.key)
	delete(s.byID, a.id)
	if delete(s.byNamespace[a.key.namespace], a); len(s.byNamespace[a.key.namespace]) == 0 {
		delete(s.byNamespace, a.key.namespace)
	}
}

// open makes sure that the engine has the application. Otherwise it returns the reason for
// its pods' condition, and why.
func (s *apps) open(a *app) (reason, obstacle string) {
	// Running pods must be counted, whatever the configuration has come to say.
	forced := a.placed > 0
	if a.isOpen {
		return "", ""
	}
	if a.rejection == "" || forced && !a.wasForced {
		var quota workload.Quota
		var fault error
		namespace, known := s.d.namespace(a.key.namespace)
		if known {
			quota, fault = workload.QuotaOf(namespace)
		}
		switch {
		case forced:
		case fault != nil:
			return writer.Rejected, "The pod is rejected: " + fault.Error()
		case !known && s.d.Mirror.Namespaces.On():
			return writer.Skipped, "its namespace, which may have a quota, is not known yet"
		}
		s.submit(a, quota, forced)
	}
	if !a.isOpen {
		return writer.Rejected, "Its application " + a.id + " is rejected: " + a.rejection
	}
	return "", ""
}

func (s *apps) submit(a *app, quota workload.Quota, forced bool) {
	if a.origin == nil {
		// Placeholders name no user, and a malformed pod may name the wrong one.
		sound := slices.DeleteFunc(slices.Clone(a.tasks), func(t *task) bool { return t.pod.Placeholder || t.pod.Fault != "" })
		if len(sound) == 0 {
			sound = a.tasks
		}
		a.origin = slices.MinFunc(sound, byAge)
	}
	pod := a.origin.pod
	in := &msg.AddApp{
		ID: a.id, Queue: pod.Queue, User: pod.User, Groups: pod.Groups, MaxResources: quota.Max, Guaranteed: quota.Guaranteed,
		Tags: map[string]string{"namespace": pod.Namespace, "application.create.force": strconv.FormatBool(forced)},
	}
	if quota.ParentQueue != "" {
		in.Tags["namespace.parentqueue"] = quota.ParentQueue
	}
	if quota.MaxApps > 0 {
		in.Tags["namespace.resourcemaxapps"] = strconv.FormatUint(quota.MaxApps, 10)
	}
	if a.gang != nil {
		s.d.gangs.declare(a, in)
	}
	a.isOpen, a.hasAsked, a.queue, a.user, a.rejection, a.wasForced = true, false, pod.Queue, pod.User, "", forced
	s.d.manager.Apply(loop.Item{Input: in, Names: quota.Names})
}

// close takes an application from the engine. Its tasks will open it again.
func (s *apps) close(a *app) {
	s.d.apply(&msg.RemoveApp{ID: a.id})
	s.closed(a)
}

// closed follows the end of an application in the engine.
func (s *apps) closed(a *app) {
	a.isOpen = false
	for _, t := range a.tasks {
		s.d.tasks.dropAsk(t)
		s.d.tasks.touch(t)
	}
}

func (s *apps) rejected(a *app, reason string) {
	s.d.Logger.Info("application rejected", zap.String("application", a.id), zap.String("reason", reason))
	a.rejection = reason
	s.closed(a)
	s.dropIfUnused(a)
	if a.retry == nil {
		a.retry = s.d.after(retryRejectionAfter, func() {
			a.retry = nil
			s.retry(a)
		})
	}
}

func (s *apps) retry(a *app) {
	if !a.isOpen {
		a.rejection = ""
		s.closed(a)
	}
}

func (s *apps) retryAll() {
	for _, a := range s.byID {
		if queue, live := s.d.manager.QueueOf(a.id); a.isOpen && live && queue == recoveryQueue {
			s.close(a)
		}
		s.retry(a)
	}
}

func (s *apps) namespaceChanged(namespace *v1.Namespace, edited bool) {
	quota, fault := workload.QuotaOf(namespace)
	if fault != nil {
		s.d.Logger.Warn("a namespace's quota cannot be read; no new application starts there", zap.Error(fault))
	}
	for a := range s.byNamespace[namespace.Name] {
		if s.retry(a); a.isOpen && edited && fault == nil {
			s.d.manager.Apply(loop.Item{Input: &msg.SetQuota{App: a.id, MaxResources: quota.Max, Guaranteed: quota.Guaranteed, MaxApps: quota.MaxApps}, Names: quota.Names})
		}
	}
}
